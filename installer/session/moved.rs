//! Knowing a checkout again after its key in the repo has changed: it has moved and has no remote, or has another remote.

use std::path::Path;

use anyhow::Result;
use memrepo_memory::Scope;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::project::{self, Checkout};

use super::Session;
use crate::app::routing;
use crate::repos::RepoId;
use crate::state::ledger::LocalProject;

impl Session<'_> {
    /// Gives each such checkout the memory that it had, or says where that is.
    pub(super) fn follow_moved_checkouts(&mut self) -> Result<()> {
        for checkout in self.checkouts.clone() {
            if self.repos.of_project(self.app, &checkout) != Some(RepoId::OWN) {
                continue;
            }
            let projects = self.repos.own().projects()?;
            let has_own = !projects.all_of(&checkout).is_empty();
            let found = projects.find(&checkout).cloned();
            match found {
                Some(_) if has_own || checkout.kin.is_empty() => {}
                Some(scope) => self.follow(&checkout, &scope, "is a fork")?,
                None => self.look_for_former(&checkout)?,
            }
            if self.app.runs_in(&checkout) {
                self.mention_routed_kin(&checkout);
            }
        }
        Ok(())
    }

    fn look_for_former(&mut self, checkout: &Checkout) -> Result<()> {
        let Some(key) = self.former_key(checkout) else { return Ok(()) };
        let Some(scope) = self.repos.own().projects()?.with_any_key(&[key]).cloned() else { return Ok(()) };
        if checkout.remote.is_none() {
            return self.follow(checkout, &scope, "has moved");
        }
        // A new remote may be the old one renamed, or the start of another project.
        if self.app.runs_in(checkout) {
            self.app.out.warn(format!(
                "this checkout has a new remote, and its memory is still under the old one. If it is the same project, put `project: {}` in {} and run `memrepo commit`",
                checkout.key(),
                self.app.show(&scope.memory_file().to_path(&self.app.repo))
            ));
        }
        Ok(())
    }

    /// The key that a checkout had when it was last seen with memory.
    fn former_key(&self, checkout: &Checkout) -> Option<String> {
        let known = &self.ledger.local_projects;
        if checkout.remote.is_some() && !known.contains_key(&checkout.root) {
            return None;
        }
        let now = identity(&checkout.root);
        for (root, known) in known {
            let is_same_folder = now.is_some() && known.identity == now;
            let is_this = match *root == checkout.root {
                true => is_same_folder || (checkout.remote.is_none() && project::is_local(&known.key)),
                false => is_same_folder && !root.exists(),
            };
            if is_this {
                return Some(known.key.clone());
            }
        }
        None
    }

    /// Adds the checkout's key to a project, so that every machine finds it by that.
    fn follow(&mut self, checkout: &Checkout, scope: &Scope, what_happened: &str) -> Result<()> {
        if routing::is_excluded(self.app, checkout) {
            return Ok(());
        }
        let repo = &mut self.repos[RepoId::OWN];
        repo.tip.add_project_key(scope, &checkout.key())?;
        repo.commit(&Message::new(Action::Lint, format!("Follow the checkout of {}", scope.prefix())))?;
        let root = self.app.show(&checkout.root);
        self.app.out.note(format!("The project at {root} {what_happened}, and keeps its memory, {}.", scope.prefix()));
        Ok(())
    }

    /// A fork is not routed with its upstream, since the team may be no party to what is done in it.
    fn mention_routed_kin(&self, checkout: &Checkout) {
        if let Some(team) = routing::route_by_keys(self.app, &checkout.kin, &[]) {
            self.app.out.warn(format!(
                "this fork's upstream has its memory in the repo {team}. To use that here, add \"{}\" to `projects` under `[repos.{team}]` in config.toml",
                checkout.key()
            ));
        }
    }

    pub(super) fn record_local_projects(&mut self) -> Result<()> {
        let projects = self.repos.own().projects()?;
        for checkout in &self.checkouts {
            let may_have_changed = checkout.remote.is_none() || self.app.runs_in(checkout);
            let is_new = !self.ledger.local_projects.contains_key(&checkout.root);
            if (may_have_changed || is_new) && projects.find(checkout).is_some() {
                let known = LocalProject { key: checkout.key(), identity: identity(&checkout.root) };
                self.ledger.local_projects.insert(checkout.root.clone(), known);
            }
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
