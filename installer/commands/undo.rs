use anyhow::{Context, Result};
use memrepo_memory::history::{Action, Change, Event, Message};
use serde_json::json;

use super::log::print_events;
use super::{Outcome, Within};
use crate::app::App;
use crate::app::output::count;
use crate::session::{Opening, Session};

/// Take back what one commit did, with a new commit. Later changes stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo undo\n  memrepo undo 9c41e07")]
pub struct Args {
    /// A commit, as `log` shows it [default: the last one made on this machine]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    #[command(flatten)]
    within: Within,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut session = Session::open(app, Opening::default())?;
        let at = self.within.writable(&session)?;
        // Collecting may make a commit of its own, which is not the one that the user means.
        let revision = session.repos[at].repo()?.undoable(self.revision.as_deref())?;
        session.collect()?;

        let repo = &mut session.repos[at];
        let git = repo.repo.as_ref().context("there is no repo")?;
        let replayed = git.revert(&revision, &mut repo.tip)?;
        let (id, undone) = (revision.id, revision.message.action);
        let action = if matches!(undone, Action::Collect | Action::Import) { Action::Decline } else { Action::Undo };
        // The old subject may quote the entry, and would be one more place to erase it from.
        let commit = repo.commit(&Message {
            body: format!("This reverts commit {id}."),
            by: session.app.caller().map(str::to_owned),
            ..Message::new(action, format!("Undo {} {id:.7}", undone.name()))
        })?;

        let (out, events) = (session.app.out, Event::all(&replayed.changes, action));
        if commit.is_none() && repo.tip.edited().next().is_none() {
            out.say(format!("Nothing to undo: what {id:.7} did is no longer in effect."));
        } else {
            out.say(format!("{} {id:.7} ({})", if session.preview { "Would undo" } else { "Undid" }, undone.name()));
            print_events(out, &events, events.len());
            if action == Action::Decline {
                out.say("The originals stay where they were, and will not be collected again.");
            }
        }
        if replayed.disputes > 0 {
            let entries = count(replayed.disputes, "entry was", "entries were");
            out.warn(format!("{entries} changed again since, and kept as disputed: settle with `memrepo review`"));
        }
        for change in &replayed.changes {
            if let Change::Added(entry) | Change::Corrected { to: entry, .. } = change {
                session.welcome(entry.fact);
            }
        }
        let commit = commit.map(|id| id.to_string());
        // As JSON the events of a large commit take more memory than the repo does.
        let events = if out.json { events } else { Vec::new() };
        session.finish(
            json!({ "undone": id.to_string(), "commit": commit, "entries": events, "disputes": replayed.disputes }),
        )
    }
}
