//! The command line.

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::app::{App, Options};
use crate::commands::{self, Outcome};

/// One Git repository of Markdown as the memory of every coding agent on every machine
#[derive(Parser)]
#[command(
    name = "memrepo",
    version,
    after_help = "A harness is an agent program, such as Claude Code or Codex. An entry is one fact in the repo. To collect is to\n\
        copy into the repo what a harness has saved by itself.\n\n\
        Example:\n  memrepo install\n  memrepo remember \"Prefers metric units\"\n  memrepo recall units"
)]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Install(commands::install::Args),
    Restore(commands::restore::Args),
    Sync(commands::sync::Args),
    Run(commands::run::Args),
    Remember(commands::remember::Args),
    Recall(commands::recall::Args),
    Forget(commands::forget::Args),
    Move(commands::relocate::Args),
    Status(commands::status::Args),
    Show(commands::show::Args),
    Why(commands::why::Args),
    View(commands::view::Args),
    Log(commands::log::Args),
    Review(commands::review::Args),
    Undo(commands::undo::Args),
    Dream(commands::dream::Args),
    Import(commands::import::Args),
    Commit(commands::commit::Args),
    Lint(commands::lint::Args),
    Harmless(commands::harmless::Args),
    Remote(commands::remote::Args),
    Repo(commands::repo::Args),
    Adapt(commands::adapt::Args),
    Uninstall(commands::uninstall::Args),
    Completions(commands::completions::Args),
    Man(commands::man::Args),
}

impl Command {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        match self {
            Self::Install(args) => args.run(app),
            Self::Restore(args) => args.run(app),
            Self::Adapt(args) => args.run(app),
            Self::Uninstall(args) => args.run(app),
            Self::Remember(args) => args.run(app),
            Self::Forget(args) => args.run(app),
            Self::Move(args) => args.run(app),
            Self::Recall(args) => args.run(app),
            Self::Lint(args) => args.run(app),
            Self::Sync(args) => args.run(app),
            Self::Run(args) => args.run(app),
            Self::Remote(args) => args.run(app),
            Self::Repo(args) => args.run(app),
            Self::Status(args) => args.run(app),
            Self::Show(args) => args.run(app),
            Self::Why(args) => args.run(app),
            Self::View(args) => args.run(app),
            Self::Review(args) => args.run(app),
            Self::Harmless(args) => args.run(app),
            Self::Import(args) => args.run(app),
            Self::Log(args) => args.run(app),
            Self::Undo(args) => args.run(app),
            Self::Commit(args) => args.run(app),
            Self::Dream(args) => args.run(app),
            Self::Completions(args) => args.run(app),
            Self::Man(args) => args.run(app),
        }
    }
}
