//! What the harnesses have saved since the last collect, for a `recall` that writes nothing.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::folder::Folder;
use memrepo_memory::project::Projects;
use memrepo_memory::repo::{Repo, Snapshot};

use super::{Purpose, Session};
use crate::app::{App, config};
use crate::native::FileKind;
use crate::render::digest::shared_notes;
use crate::state::watch::Watch;

#[derive(Default)]
pub struct Fresh {
    /// Each repo that a collect would add to, by its folder, with those edits made.
    pub tips: Vec<(PathBuf, Snapshot)>,
    /// The notes of projects that are searched from any folder.
    pub shared: Vec<RepoPath>,
    /// How many entries a collect would add.
    pub uncollected: usize,
}

impl Fresh {
    /// Collects in memory if anything has changed, so the same exclusions, screens and forgotten text hold as in a sync.
    pub fn find(app: &mut App) -> Result<Self> {
        if !app.is_installed() {
            return Self::of_plain_folder(app);
        }
        if let Some(watch) = Watch::if_quiet(&app.state_dir)
            // In a home that was copied, it watches the old one.
            && watch.places.contains(&app.config_dir.join(config::FILE))
            && Repo::peek(&app.repo)?.head().ok().flatten().is_some_and(|head| head.to_string() == watch.commit)
        {
            return Ok(Self { shared: watch.shared, ..Self::default() });
        }
        let session = Session::glance(app)?;
        let own = session.repos.own();
        let shared = shared_notes(session.app, &own.tip, own.projects()?, &session.checkouts)?;
        let edited = session.repos.iter().filter(|repo| repo.tip.edited().next().is_some());
        Ok(Self {
            tips: edited.map(|repo| (repo.root.clone(), repo.tip.clone())).collect(),
            shared: shared.into_iter().map(|(note, _)| note).collect(),
            uncollected: session.reports().map(|report| report.total_collected()).sum(),
        })
    }

    /// No harness is served from it, and it may have no Git.
    fn of_plain_folder(app: &App) -> Result<Self> {
        let mut folder = Folder::list_where(&app.repo, |dir| dir.as_str().split('/').next() == Some("projects"))?;
        folder.files.retain(|path| path.is_markdown() && path.as_str().starts_with("projects/"));
        let (files, _) = folder.snapshot()?;
        let shared = shared_notes(app, &files, &Projects::of(&files)?, &[])?;
        Ok(Self { shared: shared.into_iter().map(|(note, _)| note).collect(), ..Self::default() })
    }
}

impl Session<'_> {
    /// Lets a later `recall` see that nothing is new. That holds only if every harness was collected from.
    pub(super) fn save_watch(&self) {
        let is_whole = self
            .harnesses
            .iter()
            .enumerate()
            .all(|(at, harness)| !harness.is_ready() || self.collected.contains_key(&at));
        let Some(commit) = self.repos.own().tip.commit() else { return };
        if self.lock.is_none() || !is_whole {
            return;
        }
        let mut places = BTreeSet::from([self.app.config_dir.join(config::FILE)]);
        for (at, collected) in &self.collected {
            let watched = &self.harnesses[*at].layout.watched;
            let is_watched = |path: &PathBuf| watched.iter().any(|place| Watch::covers(place, path));
            let files = collected.files.iter().filter(|file| file.kind == FileKind::Plain).map(|file| &file.spec.path);
            let folders = collected.dirs();
            places.extend(files.chain(folders).filter(|path| !is_watched(path)).chain(watched).cloned());
        }
        let config = self.app.config_dir.join(config::FILE);
        let time_of = |path: &PathBuf| Some((path.clone(), crate::state::stamp::changed_at(&path.metadata().ok()?)?));
        let may_have_written_config = self.purpose == Purpose::Install || !self.written.is_empty();
        let written = self.written.iter().chain(may_have_written_config.then_some(&config));
        let watch = Watch {
            places,
            written: written.filter_map(time_of).collect(),
            commit: commit.to_string(),
            shared: self.shared_notes.clone(),
        };
        let files = self.collected.values().flat_map(|collected| &collected.files).map(|file| &file.spec.path);
        let folders = self.collected.values().flat_map(|collected| &collected.folders).map(|folder| &folder.dir);
        let read: Vec<&PathBuf> = files.chain(folders).chain([&config]).collect();
        watch.save(&self.app.state_dir, self.collected_at, &read);
    }
}
