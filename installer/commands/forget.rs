use std::collections::BTreeMap;

use anyhow::Result;
use memrepo_memory::format::Entry;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::repo::summary;
use serde_json::json;

use super::{Outcome, entry_json};
use crate::app::App;
use crate::app::output::count;
use crate::repos::RepoId;
use crate::session::Session;

/// Remove facts from the repo and from every agent's memory. Git history keeps them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo recall \"old address\"\n  memrepo forget 3f9a1c20be47")]
pub struct Args {
    /// Ids, as `recall` shows them
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// The repo to remove it from, if several hold the entry
    #[arg(long, value_name = "REPO")]
    from: Option<String>,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut session = Session::edit(app)?;
        let mut named: BTreeMap<RepoId, Vec<Entry>> = BTreeMap::new();
        for id in &self.ids {
            let (at, entries) = session.entries_to_edit(id, self.from.as_deref())?;
            session.repos[at].require_writable()?;
            let named = named.entry(at).or_default();
            for entry in entries {
                if !named.iter().any(|held| (&held.path, held.index) == (&entry.path, entry.index)) {
                    named.push(entry);
                }
            }
        }
        let mut forgotten = Vec::new();
        for (at, entries) in &named {
            let repo = &mut session.repos[*at];
            let gone = repo.tip.forget(entries)?;
            // The subject does not repeat the text, which would be one more place to erase it from.
            repo.commit(&Message {
                by: session.app.caller().map(str::to_owned),
                ..Message::new(Action::Forget, format!("Forget {}", count(gone.len(), "entry", "entries")))
            })?;
            for entry in &gone {
                session.app.out.say(format!(
                    "{} {} from {}: {}",
                    if session.preview { "Would forget" } else { "Forgot" },
                    entry.id(),
                    repo.label(&entry.path),
                    summary(&entry.text)
                ));
            }
            forgotten.extend(gone.iter().map(entry_json));
        }
        session.app.out.say("Git history keeps what is forgotten. `memrepo undo` brings it back. The manual's privacy page tells how to erase it.");
        let repos: Vec<RepoId> = named.into_keys().collect();
        super::saving::finish(session, &repos, false, json!({ "forgotten": forgotten }))
    }
}
