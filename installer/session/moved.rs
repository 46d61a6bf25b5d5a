//! Knowing a checkout without a remote again after it has moved. Its key in the repo comes from its path.

use std::path::Path;

use anyhow::Result;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::project::Checkout;

use super::Session;
use crate::app::routing;
use crate::repos::RepoId;
use crate::state::ledger::LocalProject;

impl Session<'_> {
    /// Gives each such checkout the memory that it had in its old place.
    pub(super) fn follow_moved_checkouts(&mut self) -> Result<()> {
        for checkout in self.checkouts.iter().filter(|checkout| checkout.remote.is_none()) {
            let Some(id) = self.repos.of_project(self.app, checkout) else { continue };
            let repo = &mut self.repos[id];
            if id != RepoId::OWN || repo.projects()?.find(checkout).is_some() {
                continue;
            }
            let now = identity(&checkout.root);
            let is_this = |root: &Path, known: &LocalProject| {
                root == checkout.root || (now.is_some() && known.identity == now && !root.exists())
            };
            let former = self.ledger.local_projects.iter().find(|(root, known)| is_this(root, known));
            let Some((_, known)) = former.filter(|_| !routing::is_excluded(self.app, checkout)) else { continue };
            if let Some(scope) = repo.projects()?.with_any_key(std::slice::from_ref(&known.key)).cloned() {
                repo.tip.add_project_key(&scope, &checkout.key())?;
                repo.commit(&Message::new(Action::Lint, format!("Follow the checkout of {}", scope.prefix())))?;
                let root = self.app.show(&checkout.root);
                self.app
                    .out
                    .note(format!("The project at {root} has moved, and keeps its memory, {}.", scope.prefix()));
            }
        }
        Ok(())
    }

    pub(super) fn record_local_projects(&mut self) -> Result<()> {
        let projects = self.repos.own().projects()?;
        let has_memory = |checkout: &&Checkout| checkout.remote.is_none() && projects.find(checkout).is_some();
        for checkout in self.checkouts.iter().filter(has_memory) {
            let known = LocalProject { key: checkout.key(), identity: identity(&checkout.root) };
            self.ledger.local_projects.insert(checkout.root.clone(), known);
        }
        Ok(())
    }
}

/// A folder's number and time of creation. The number alone is given out again once a folder is deleted.
fn identity(dir: &Path) -> Option<String> {
    let found = dir.metadata().ok()?;
    let created = found.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&found);
    #[cfg(not(unix))]
    let number = 0;
    Some(format!("{number}:{}", created.as_nanos()))
}
