use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use memrepo_memory::dream::Forgetting;
use memrepo_memory::format::Entry;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::repo::summary;
use memrepo_memory::{RepoPath, shell};
use serde_json::json;

use super::relocate::Load;
use super::{Outcome, entry_json};
use crate::app::App;
use crate::app::output::count;
use crate::repos::RepoId;
use crate::session::Session;

/// Remove facts from the repo and from every agent's memory. Git history keeps them
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  memrepo recall \"old address\"\n  memrepo forget 3f9a1c20be47\n  memrepo forget projects/shop-1a2b3c"
)]
pub struct Args {
    /// Ids of entries, or paths in the repo of notes or of a project's folder, as `recall` shows them
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// The repo to remove it from, if several hold the entry
    #[arg(long, value_name = "REPO")]
    from: Option<String>,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut session = Session::edit(app)?;
        let mut named: BTreeMap<(RepoId, bool), Forgetting> = BTreeMap::new();
        for name in &self.ids {
            let load = Load::find(&session, name, self.from.as_deref())?;
            session.repos[load.repo].require_writable()?;
            if load.project.is_some() || !load.notes.is_empty() {
                session.app.require_outside_grant(&format!("forget {}", shell::word(name)))?;
            }
            let named = named.entry((load.repo, is_excluded_harnesses_file(session.app, name))).or_default();
            named.entries.extend(load.entries);
            named.notes.extend(load.notes);
            named.projects.extend(load.project);
        }
        let (mut forgotten, mut undos) = (Vec::new(), Vec::new());
        for (&(at, keeps_originals), forgetting) in &named {
            let action = if keeps_originals { Action::Decline } else { Action::Forget };
            let repo = &mut session.repos[at];
            let gone = forgetting.carry_out(&mut repo.tip)?;
            let with_entries: HashSet<&RepoPath> = gone.iter().map(|entry| &entry.path).collect();
            let is_other =
                |file: &&RepoPath| !repo.tip.exists(file) && !file.is_inbox() && !with_entries.contains(file);
            let other_files: Vec<RepoPath> = repo.tip.edited().filter(is_other).cloned().collect();
            // The subject does not repeat the text, which would be one more place to erase it from.
            let commit = repo.commit(&Message {
                by: session.app.caller().map(str::to_owned),
                ..Message::new(action, format!("Forget {}", count(gone.len(), "entry", "entries")))
            })?;
            undos.extend(commit.map(|id| format!("`memrepo undo {id:.7}`")));
            let (out, verb) = (session.app.out, if session.preview { "Would forget" } else { "Forgot" });
            for entry in &gone {
                out.say(format!("{verb} {} from {}: {}", entry.id(), repo.label(&entry.path), summary(&entry.text)));
            }
            for file in &other_files {
                out.say(format!("{verb} the file {}", repo.label(file)));
            }
            if keeps_originals {
                out.say("The excluded harness keeps its own memory.");
            }
            forgotten.extend(gone.iter().map(entry_json));
        }
        mention_copies(&session, named.values().flat_map(|named| &named.entries))?;
        let undo = if undos.len() > 1 { undos.join(" with ") } else { "`memrepo undo`".to_owned() };
        session.app.out.say(format!(
            "Git history keeps what is forgotten. {undo} brings it back. The manual's privacy page tells how to erase it."
        ));
        let mut repos: Vec<RepoId> = named.into_keys().map(|(repo, _)| repo).collect();
        repos.dedup();
        super::saving::finish(session, &repos, false, json!({ "forgotten": forgotten }))
    }
}

/// Removing all that an excluded harness gave ends the sharing, and says nothing against the facts.
fn is_excluded_harnesses_file(app: &App, name: &str) -> bool {
    let file = RepoPath::new(&format!("{}.md", name.trim_end_matches(".md")));
    file.is_ok_and(|file| file.learned_from().is_some_and(|harness| app.config.excludes(harness, harness)))
}

/// A shared repo loses an entry only when it is named, since others read it too.
fn mention_copies<'a>(session: &Session, forgotten: impl Iterator<Item = &'a Entry> + Clone) -> Result<()> {
    for repo in session.repos.iter() {
        let Some(name) = &repo.name else { continue };
        for entry in forgotten.clone() {
            if let Some(copy) = repo.tip.find(&entry.path.scope(), entry.fact)? {
                let command = format!("memrepo forget {} --from {}", copy.id(), shell::word(name));
                session.app.out.note(format!("The repo `{name}` has it too. To remove it there: `{command}`"));
            }
        }
    }
    Ok(())
}
