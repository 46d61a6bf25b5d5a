//! Forgetting, with the other wordings that dreams have left of the same thing.

use std::collections::HashSet;

use anyhow::Result;

use super::archive::{live_heirs, scope_of};
use crate::format::{Entry, Fact};
use crate::repo::Snapshot;
use crate::{RepoPath, Scope};

/// What is to go from one repo.
#[derive(Default)]
pub struct Forgetting {
    pub entries: Vec<Entry>,
    pub notes: Vec<RepoPath>,
    pub projects: Vec<Scope>,
}

impl Forgetting {
    /// Returns every entry that went.
    pub fn carry_out(&self, tip: &mut Snapshot) -> Result<Vec<Entry>> {
        let mut files = self.notes.clone();
        files.extend(tip.paths().filter(|path| self.projects.contains(&path.scope())).cloned());
        let mut gone = self.entries.clone();
        for file in &files {
            gone.extend(tip.entries_in(file)?);
        }
        gone.extend(self.archived_with(tip, &gone, &files)?);
        for archived in self.entries.iter().filter(|entry| entry.path.is_archived()) {
            gone.extend(live_heirs(tip, archived)?);
        }

        let mut places = HashSet::new();
        gone.retain(|entry| places.insert((entry.path.clone(), entry.index)));
        let (mut gone, single): (Vec<_>, Vec<_>) = gone.into_iter().partition(|entry| files.contains(&entry.path));
        gone.extend(tip.forget(&single)?);
        tip.remove_files(&files)?;
        Ok(gone)
    }

    /// What the archive has from these files, and the earlier wordings of these entries through any number of dreams.
    fn archived_with(&self, tip: &Snapshot, gone: &[Entry], files: &[RepoPath]) -> Result<Vec<Entry>> {
        let mut archive = Vec::new();
        for path in tip.paths().filter(|path| path.is_archived()) {
            archive.extend(tip.entries_in(path)?);
        }
        let text_of = |entry: &Entry| entry.fact.within(&scope_of(entry));
        let mut texts: HashSet<Fact> = gone.iter().map(text_of).collect();
        let mut found = Vec::new();
        loop {
            let belongs = |copy: &mut Entry| {
                self.projects.contains(&scope_of(copy))
                    || files.contains(&super::archive::homes(copy)[0])
                    || copy.heirs().iter().any(|heir| texts.contains(heir))
            };
            let next: Vec<Entry> = archive.extract_if(.., belongs).collect();
            if next.is_empty() {
                return Ok(found);
            }
            texts.extend(next.iter().map(text_of));
            found.extend(next);
        }
    }
}
