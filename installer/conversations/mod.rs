//! The conversations that the served harnesses keep, less all that the user keeps out.

pub mod cache;
mod screen;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_adapters::{Role, Said, Store};
use memrepo_memory::project::Checkout;

use self::cache::Cache;
pub use self::screen::Screen;
use crate::app::{App, resolved, routing};
use crate::native::discover::{self, Search};
use crate::state::ledger::Ledger;

/// One conversation, as far as it was held in one project.
pub struct Talk {
    pub harness: &'static str,
    pub id: String,
    /// None for one in the home folder or in no folder.
    pub project: Option<Checkout>,
    /// The further repo that the project is routed to.
    pub repo: Option<String>,
    /// Oldest first.
    pub messages: Vec<Said>,
}

impl Talk {
    /// What an entry that was learned from it gives as its source.
    pub fn source(&self) -> String {
        format!("{}:{}", self.harness, self.id)
    }

    pub fn typed(&self) -> impl Iterator<Item = &Said> {
        self.messages.iter().filter(|said| said.role == Role::User)
    }
}

#[derive(Default)]
pub struct Talks {
    pub all: Vec<Talk>,
    /// How many records were torn or in an unknown form.
    pub skipped: usize,
    /// How many messages hold a secret, hidden characters or an order to an agent.
    pub screened: usize,
}

impl Talks {
    pub fn read(app: &App) -> Result<Self> {
        let stores = stores(app)?;
        let transcripts = Cache::of(app).read(&stores.iter().map(|(_, store)| store).collect::<Vec<_>>());
        let mut talks = Self::default();
        let mut projects: HashMap<PathBuf, Option<Option<Checkout>>> = HashMap::new();
        let mut places: HashMap<(&str, String, Option<PathBuf>), usize> = HashMap::new();
        let mut have_files = HashSet::new();
        for ((harness, store), read) in stores.iter().zip(transcripts) {
            talks.skipped += read.transcript.skipped;
            talks.screened += read.screened;
            for part in read.transcript.conversations {
                if !store.is_history {
                    have_files.insert((*harness, part.id.clone()));
                } else if have_files.contains(&(*harness, part.id.clone())) {
                    continue;
                }
                let project = match part.dir {
                    Some(dir) => projects.entry(dir).or_insert_with_key(|dir| project_at(app, dir)).clone(),
                    None => Some(None),
                };
                let Some(project) = project else { continue };
                let key = (*harness, part.id.clone(), project.as_ref().map(|project| project.root.clone()));
                let at = *places.entry(key).or_insert_with(|| {
                    let repo = project.as_ref().and_then(|project| routing::route(app, project)).map(str::to_owned);
                    talks.all.push(Talk { harness, id: part.id, project, repo, messages: Vec::new() });
                    talks.all.len() - 1
                });
                talks.all[at].messages.extend(part.messages);
            }
        }
        Ok(talks)
    }
}

/// Those of every served harness that is not excluded. A history comes after the files that it repeats.
pub fn stores(app: &App) -> Result<Vec<(&'static str, Store)>> {
    let (ledger, _) = if app.is_installed() { Ledger::load(app)? } else { Default::default() };
    let mut stores = Vec::new();
    for harness in discover::harnesses(app, &ledger, |_| Search::Known)? {
        let adapter = harness.adapter();
        if harness.is_ready() && !app.config.excludes(adapter.name(), &harness.report.label) {
            let found = adapter.conversations(&harness.record.root, &app.env);
            stores.extend(found.into_iter().filter(|store| store.path.is_file()).map(|store| (adapter.name(), store)));
        }
    }
    Ok(stores)
}

/// The project that a conversation in a folder belongs to, if any. `None` if it is kept out.
fn project_at(app: &App, dir: &Path) -> Option<Option<Checkout>> {
    let Some(checkout) = Checkout::of(dir, &app.ssh_hosts) else {
        // A folder that has gone no longer shows its remote, so any pattern might have covered it.
        let above = dir.ancestors().find_map(|dir| Checkout::of(dir, &app.ssh_hosts)).filter(|above| above.is_git);
        let gone = above.unwrap_or_else(|| Checkout { root: dir.to_owned(), ..Checkout::default() });
        return (!routing::sets_projects_apart(app)).then_some(Some(gone));
    };
    let is_excluded = routing::is_excluded_at(app, &checkout, dir);
    (!is_excluded && !app.is_memory(&checkout.root)).then(|| as_project(app, checkout))
}

/// The home folder is no project.
pub fn as_project(app: &App, checkout: Checkout) -> Option<Checkout> {
    Some(checkout).filter(|checkout| checkout.is_git || checkout.root != resolved(&app.env.home))
}
