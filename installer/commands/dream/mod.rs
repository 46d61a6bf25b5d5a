mod budgets;
pub mod conversations;
mod finish;
mod headless;
mod report;
mod start;

use std::num::NonZeroUsize;

use anyhow::Result;
use jiff::Timestamp;
use memrepo_memory::dream::{self, Leads, Workspace};
use memrepo_memory::format::{Entry, today};
use memrepo_memory::history::{Action, Message};
use memrepo_memory::repo::Snapshot;
use serde_json::json;

use super::log::period;
use super::{Outcome, Within};
use crate::app::{App, resolved};
use crate::render::Gate;
use crate::session::Session;
use crate::state::recalled;

/// Tidy memory: merge duplicates, repair links, archive what has expired, and list what needs judgement
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  memrepo dream --dry-run\n  memrepo dream\n  memrepo dream --with claude-code --conversations"
)]
pub struct Args {
    #[command(subcommand)]
    step: Option<Step>,
    /// Have claude-code or codex do the part that needs judgement, in a copy of the repo
    #[arg(long, value_name = "HARNESS")]
    with: Option<String>,
    /// Have the harness read all that you typed to your agents and no dream has read, a batch at a time
    #[arg(long, requires = "with")]
    conversations: bool,
    /// Only what you typed since then, such as 2w or 2026-03-01
    #[arg(long, value_name = "WHEN", requires = "conversations", value_parser = period::start)]
    since: Option<Timestamp>,
    /// Stop the harness after this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 1800, requires = "with")]
    timeout: u64,
    #[command(flatten)]
    within: Within,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Make a copy of the repo for an agent to tidy, with instructions
    #[command(after_help = "Example:\n  memrepo dream start --conversations")]
    Start {
        /// Add the next batch of what you typed to your agents and no dream has read
        #[arg(long)]
        conversations: bool,
        /// Only what you typed since then, such as 2w or 2026-03-01
        #[arg(long, value_name = "WHEN", requires = "conversations", value_parser = period::start)]
        since: Option<Timestamp>,
    },
    /// Check the agent's work, show it, and merge it into the repo
    #[command(after_help = "Example:\n  memrepo dream finish --dry-run\n  memrepo dream finish --yes")]
    Finish {
        /// Also take results that are no plain extracts of their origins. `--yes` alone leaves those out
        #[arg(long)]
        accept_rewordings: bool,
    },
    /// Delete that copy, with any work in it
    #[command(after_help = "Example:\n  memrepo dream discard")]
    Discard,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let workspace = workspace(app, &self.within.root(app)?);
        let dream = Dream { within: self.within, workspace };
        match (self.step, self.with) {
            (Some(_), Some(_)) => anyhow::bail!("`--with` runs both steps itself: leave out `--with`, or the step"),
            (Some(Step::Start { conversations, since }), None) => {
                dream.start(app, conversations.then_some(Reading { since }))
            }
            (Some(Step::Finish { accept_rewordings }), None) => dream.finish(app, app.caller(), accept_rewordings),
            (Some(Step::Discard), None) => dream.discard(app),
            (None, Some(harness)) => {
                let reading = self.conversations.then_some(Reading { since: self.since });
                dream.with(app, &harness, reading, self.timeout)
            }
            (None, None) => dream.tidy(app),
        }
    }
}

/// Which of the unread conversations a dream is given.
#[derive(Clone, Copy)]
struct Reading {
    since: Option<Timestamp>,
}

/// The repo that is dreamt about, and where an agent does that.
struct Dream {
    within: Within,
    workspace: Workspace,
}

impl Dream {
    /// The dream that needs no model.
    fn tidy(&self, app: &mut App) -> Result<Outcome> {
        let mut session = Session::edit(app)?;
        let at = self.within.writable(&session)?;
        let (app, repo) = (&*session.app, &mut session.repos[at]);
        let gate = Gate::of_authors(&app.config);
        let max_lines = app.config.dream.max_lines.map(NonZeroUsize::get);
        let tidied = dream::tidy(&mut repo.tip, today(), max_lines, &|entry| gate.trusts(entry))?;
        let leads = leads(app, &repo.tip, |_| true)?;
        let (subject, done) = report::tidied(&tidied);
        let body = [done, report::leads(&leads, report::SHOWN)].concat();
        let by = app.caller().map(str::to_owned);
        let commit = repo.commit(&Message { body: body.clone(), by, ..Message::new(Action::Dream, &subject) })?;
        match commit {
            Some(id) => app.out.say(format!("{subject}. `memrepo undo {id:.7}` reverses it.")),
            None if repo.tip.edited().next().is_some() => app.out.say(format!("{subject}, if this were no dry run.")),
            None => app.out.say("Nothing to tidy."),
        }
        if !body.is_empty() {
            app.out.say(format!("\n{}", body.trim_end()));
        }
        let commit = commit.map(|id| id.to_string());
        session
            .finish(json!({ "commit": commit, "repairs": tidied.repairs, "archived": tidied.archived, "leads": leads }))
    }

    fn discard(&self, app: &App) -> Result<Outcome> {
        let checkout = self.workspace.checkout();
        let exists = checkout.exists();
        if exists {
            app.confirm(&format!("Delete {} and the work in it?", app.show(&checkout)))?;
        }
        if !app.dry_run {
            self.workspace.discard()?;
        }
        app.out.say(match (exists, app.dry_run) {
            (false, _) => "No dream is under way.",
            (true, true) => "Would discard the dream.",
            (true, false) => "Discarded the dream. The repo is as it was.",
        });
        app.out.emit(json!({ "discarded": exists && !app.dry_run }));
        Ok(Outcome::Done)
    }

    /// The command for another step, with the options that choose this repo.
    fn command(&self, app: &App, step: &str) -> String {
        let repo = if app.is_installed() {
            String::new()
        } else {
            format!(" --repo {}", memrepo_memory::shell::path(&app.repo))
        };
        let within = self.within.name.as_ref().map(|name| format!(" --in {name}")).unwrap_or_default();
        format!("`memrepo dream {step}{repo}{within}`")
    }
}

fn leads(app: &App, tip: &Snapshot, wanted: impl Fn(&Entry) -> bool) -> Result<Leads> {
    let recalled = recalled::last_days(&app.state_dir);
    Leads::of(tip, today(), wanted, |id| recalled.get(&id.to_string()).copied())
}

pub fn workspace(app: &App, repo: &std::path::Path) -> Workspace {
    Workspace::of(&resolved(&app.state_dir).join("dreams"), repo)
}
