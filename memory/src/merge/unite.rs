//! Making one folder of the several that hold one project's memory.
//!
//! The result depends on the repo alone, so machines that do this at the same time agree.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::{merge, side_by_side};
use crate::format::link::Pointer;
use crate::format::{Entry, Fact, Identity};
use crate::history::{Action, Files, Removals};
use crate::project::{Split, keys_in, relinked, set_keys};
use crate::repo::{Repo, Snapshot};
use crate::{RepoPath, Scope};

impl Snapshot {
    /// The folders under `projects/` that have no `MEMORY.md`, as when one machine wrote to a folder that another moved.
    pub fn stray_folders(&self) -> Vec<Scope> {
        let mut folders: Vec<Scope> =
            self.paths().filter(|path| path.as_str().starts_with("projects/")).map(RepoPath::scope).collect();
        folders.dedup();
        folders.retain(|scope| *scope != Scope::User && !self.exists(&scope.memory_file()));
        folders
    }

    /// Moves one folder's files into the other. Notes with one name are merged, and other files kept side by side.
    pub fn unite(&mut self, Split { from, into }: &Split) -> Result<()> {
        let keys = |scope: &Scope| self.editable(&scope.memory_file()).map(|index| keys_in(&index.frontmatter()));
        let keys = [keys(into)?, keys(from)?].concat();
        let line = self.index_line(&from.memory_file())?;
        let is_bare = |line: &Entry| Pointer::parse(&line.text).is_some_and(|pointer| pointer.rest.is_empty());
        if self.index_line(&into.memory_file())?.is_some() {
            self.edit(line.filter(is_bare).as_slice(), |_| Vec::new())?;
        }
        for path in self.paths().filter(|path| !path.is_archived()).cloned().collect::<Vec<_>>() {
            let Some(document) = self.document(&path)? else { continue };
            if let Ok(text) = str::from_utf8(document.bytes()) {
                self.write(&path, relinked(text, from, into))?;
            }
        }

        let (held, mut moved) = (self.documents(self.notes(into))?, Files::new());
        for old in self.paths().filter(|path| path.scope() == *from).cloned().collect::<Vec<_>>() {
            let new = into.join(old.within_scope())?;
            match self.document(&old)?.filter(|_| held.contains_key(&new) || !self.exists(&new)) {
                Some(document) => _ = moved.insert(new, Arc::clone(&document)),
                None => {
                    let bytes = self.read(&old)?.unwrap_or_default();
                    let is_taken = self.read(&new)?.is_some_and(|other| other != bytes);
                    let new = if is_taken { side_by_side(&new, &bytes) } else { new };
                    match self.blob(&old).filter(|_| !self.exists(&new)) {
                        Some(blob) => self.write(&new, bytes).map(|()| self.put(&new, Some(blob)))?,
                        None => self.write(&new, bytes)?,
                    }
                }
            }
            self.delete(&old);
        }
        for (path, bytes) in merge(&Files::new(), &moved, &held, None).files {
            match bytes {
                Some(bytes) => self.write(&path, bytes)?,
                None if self.exists(&path) => self.delete(&path),
                None => {}
            }
        }
        let mut front = self.editable(&into.memory_file())?.frontmatter();
        if let Some(main) = keys.first() {
            set_keys(&mut front, main, keys.clone());
        }
        self.set_frontmatter(&into.memory_file(), &front)
    }
}

impl Repo {
    /// The entries that somebody removed from one of the two folders, and that the other has merely collected.
    /// Uniting the two must not bring them back.
    pub fn overruled(&self, tip: &Snapshot, Split { from, into }: &Split, removals: &Removals) -> Result<Vec<Entry>> {
        let mut suspects: Vec<(Entry, &Scope)> = Vec::new();
        for (own, other) in [(from, into), (into, from)] {
            for path in tip.notes(own) {
                for entry in tip.entries_in(path)? {
                    if removals.get(own, entry.fact).is_some() && tip.find(other, entry.fact_in(other))?.is_none() {
                        suspects.push((entry, other));
                    }
                }
            }
        }
        let Some(head) = tip.commit().filter(|_| !suspects.is_empty()) else { return Ok(Vec::new()) };
        let texts: HashSet<Fact> = suspects.iter().map(|(entry, _)| entry.fact_in(into)).collect();
        let is_suspect = |entry: &&Entry| {
            removals.aliases().are_one(into, &entry.path.scope()) && texts.contains(&entry.fact_in(into))
        };
        let (mut removed, mut chosen) = (BTreeMap::<Fact, Vec<Entry>>::new(), HashSet::new());
        for commit in self.commits(None, head)? {
            let revision = self.revision(commit)?;
            let (action, parent) = (revision.message.action, revision.parents.first().copied());
            if !action.is_deliberate() || action == Action::Decline || revision.parents.len() > 1 {
                continue;
            }
            for change in self.changes_roughly(parent, commit)? {
                let (old, new) = change.sides();
                // Taking out one of two copies forgets nothing.
                if let Some(old) = old.filter(is_suspect).filter(|old| new.is_none_or(|new| new.fact != old.fact))
                    && self.snapshot(Some(commit))?.find(&old.path.scope(), old.fact)?.is_none()
                {
                    removed.entry(old.fact_in(into)).or_default().push(old.clone());
                }
                if let Some(new) = new.filter(is_suspect) {
                    removed.remove(&new.fact_in(into));
                    chosen.insert((new.path.scope(), new.fact));
                }
            }
        }
        let is_overruled = |(entry, other): &(Entry, &Scope)| {
            let is_same = |old: &Entry| {
                old.path.scope() == **other
                    && old.identity().same_as(Identity { fact: old.identity().fact, ..entry.identity() })
            };
            !chosen.contains(&(entry.path.scope(), entry.fact))
                && removed.get(&entry.fact_in(into)).is_some_and(|olds| olds.iter().any(is_same))
        };
        Ok(suspects.into_iter().filter(is_overruled).map(|(entry, _)| entry).collect())
    }
}
