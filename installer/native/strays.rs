//! Folders of notes that no checkout saves in by itself: a moved checkout's, a work tree's, one for all projects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_adapters::{ChosenBy, ProjectFolder};
use memrepo_memory::atomic;
use memrepo_memory::folder::Folder;
use memrepo_memory::format::hash;
use memrepo_memory::project::Checkout;

use super::Harness;
use crate::app::{App, resolved, routing};
use crate::report::{Notice, Stray};
use crate::repos::Repos;
use crate::state::ledger::State;

impl Harness {
    /// The folders that the harness once used for a project that is here. It names those whose project is unknown.
    pub(super) fn former_folders(&mut self, app: &App, repos: &Repos) -> Result<Vec<ProjectFolder>> {
        let mut former = Vec::new();
        let mut unknown = Vec::new();
        for dir in self.strays() {
            if self.layout.shared.contains(&dir) {
                unknown.push((dir, Stray::Shared));
            } else if let Some(present) = self.heir_of(&dir, app, repos)? {
                let is_inside = resolved(&dir).starts_with(resolved(&self.record.root.dir));
                let chosen_by = if is_inside { ChosenBy::Harness } else { ChosenBy::User };
                former.push(ProjectFolder { dir, chosen_by, marker: None, ..present.clone() });
            } else if !self.was_excluded(&dir, app) {
                unknown.push((dir, Stray::Unknown));
            }
        }
        for (dir, checkout) in &self.layout.in_checkouts {
            if !routing::is_excluded(app, checkout) {
                unknown.push((dir.clone(), Stray::Inside(checkout.root.clone())));
            }
        }
        for (dir, kind) in unknown {
            if !self.is_in_repo(&dir) {
                self.report.note(Notice::Stray { dir, kind });
            }
        }
        Ok(former)
    }

    fn strays(&self) -> BTreeSet<PathBuf> {
        let served: BTreeSet<&PathBuf> = self.layout.projects.iter().map(|folder| &folder.dir).collect();
        let left = self.record.owners.keys().filter(|dir| !served.contains(dir) && !notes_in(dir).is_empty());
        // A link may give a folder that is served a second name.
        let is_served = |dir: &&PathBuf| served.iter().any(|other| resolved(other) == resolved(dir));
        let is_linked = |dir: &Path| dir.is_symlink() || dir.with_file_name("").is_symlink();
        let left = left.filter(|dir| !(is_linked(dir) && is_served(dir)));
        self.layout.unmatched.iter().chain(left).cloned().collect()
    }

    /// The present folder of the project that a stray one was for.
    fn heir_of(&self, dir: &Path, app: &App, repos: &Repos) -> Result<Option<&ProjectFolder>> {
        let mut present = self.layout.projects.iter();
        if let Some([key, _]) = self.record.owners.get(dir) {
            let projects = repos.own().projects()?;
            let scope = projects.with_any_key(std::slice::from_ref(key));
            let is_its =
                |checkout: &Checkout| checkout.has_key(key) || (scope.is_some() && projects.find(checkout) == scope);
            return Ok(present.find(|folder| is_its(&folder.checkout)));
        }
        let places = self.adapter().worked_in(dir);
        let roots: BTreeSet<Option<PathBuf>> = places.iter().map(|place| project_around(place)).collect();
        let (Some(Some(root)), 1) = (roots.first(), roots.len()) else { return Ok(None) };
        let is_allowed = |checkout| places.iter().all(|place| !routing::is_excluded_at(app, checkout, place));
        Ok(present.find(|folder| folder.checkout.root == *root && is_allowed(&folder.checkout)))
    }

    /// The exclusion that once covered a folder of notes, if it is still in the config and the user has not overruled it.
    pub(super) fn was_excluded_by(&self, dir: &Path, app: &App) -> Option<&String> {
        let stands = |pattern: &&String| app.config.exclusions().any(|held| held == *pattern);
        self.record.excluded.get(dir).filter(|pattern| stands(pattern) && !app.allows_folder(dir))
    }

    /// Whether a stray folder is known to have been an excluded project's.
    fn was_excluded(&self, dir: &Path, app: &App) -> bool {
        let is_excluded = |place: &PathBuf| routing::exclusion_of_place(app, place).is_some();
        self.record.owners.get(dir).is_some_and(|[key, _]| routing::excludes_key(app, key))
            || self.was_excluded_by(dir, app).is_some()
            || self.adapter().worked_in(dir).iter().any(is_excluded)
    }

    /// Whether all that a folder holds was imported, or was collected while the folder was served.
    fn is_in_repo(&self, dir: &Path) -> bool {
        if self.record.imported.get(dir) == Some(&version_of(dir)) {
            return true;
        }
        let is_collected = |file: &PathBuf| {
            let now = atomic::read(file).ok().flatten().as_deref().map(hash);
            if let Some(note) = self.record.notes.get(file) {
                return note.ignored == now || note.agreed.as_ref().map(|agreed| agreed.hash) == now;
            }
            let index = self.record.files.iter().find(|record| record.path == *file).map(|record| &record.state);
            index.is_some_and(|index| {
                Some(index.hash) == now && index.seen.iter().all(|seen| seen.state != State::Waiting)
            })
        };
        notes_in(dir).iter().all(is_collected)
    }

    /// Makes a stray folder that one project saved in a former folder of this checkout. Says whether it was such.
    pub fn assign(&mut self, path: &Path, checkout: &Checkout, app: &App, repos: &Repos) -> Result<bool> {
        let Some(dir) = self.strays().into_iter().find(|dir| resolved(dir) == path) else { return Ok(false) };
        let is_free = !self.layout.shared.contains(&dir)
            && path.starts_with(resolved(&self.record.root.dir))
            && !self.was_excluded(&dir, app)
            && self.heir_of(&dir, app, repos)?.is_none_or(|heir| heir.checkout.key() == checkout.key());
        let is_served = self.layout.projects.iter().any(|folder| folder.checkout.key() == checkout.key());
        let Some(repo) = repos.of_project(app, checkout).filter(|_| is_free && is_served) else { return Ok(false) };
        let owner = [checkout.key(), repos[repo].projects()?.scope(checkout).prefix()];
        if self.record.owners.insert(dir.clone(), owner).is_some_and(|[former, _]| former != checkout.key()) {
            // What was agreed with another project says nothing about this one.
            for note in self.record.notes.within(&dir) {
                self.record.notes.remove(&note);
            }
            self.record.files.retain(|file| !file.path.starts_with(&dir));
        }
        Ok(true)
    }

    /// Records that the strays at or below a path have been imported as they now are.
    pub fn mark_imported(&mut self, path: &Path) {
        let in_checkouts = self.layout.in_checkouts.iter().map(|(dir, _)| dir.clone());
        for dir in self.strays().into_iter().chain(in_checkouts).filter(|dir| resolved(dir).starts_with(path)) {
            self.report.notices.retain(|notice| !matches!(notice, Notice::Stray { dir: named, .. } if *named == dir));
            self.record.imported.insert(dir.clone(), version_of(&dir));
        }
    }
}

/// The project that a folder is in. Claude Code deletes the work trees that it makes under `.claude/worktrees/`.
fn project_around(place: &Path) -> Option<PathBuf> {
    let made_by_harness = place.ancestors().find(|above| above.ends_with(".claude/worktrees"));
    Checkout::root_of(made_by_harness.and_then(|trees| trees.ancestors().nth(2)).unwrap_or(place))
}

fn notes_in(dir: &Path) -> Vec<PathBuf> {
    let files = Folder::list(dir).map(|folder| folder.files).unwrap_or_default();
    files.iter().filter(|file| file.is_markdown()).map(|file| file.to_path(dir)).collect()
}

/// A value that changes when any note in a folder does.
fn version_of(dir: &Path) -> u64 {
    let notes = notes_in(dir).into_iter().filter_map(|file| atomic::read(&file).ok().flatten());
    notes.fold(0, |all, bytes| all ^ hash(&bytes))
}
