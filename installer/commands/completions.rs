use anyhow::Result;
use clap::CommandFactory;

use super::Outcome;
use crate::app::App;
use crate::app::output::Output;
use crate::cli::Cli;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo completions bash > ~/.local/share/bash-completion/completions/memrepo")]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self, _: &mut App) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "memrepo", &mut script);
        Output::raw(&script);
        Ok(Outcome::Done)
    }
}
