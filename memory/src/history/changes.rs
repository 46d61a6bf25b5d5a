//! The difference between two versions, by entry.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use git2::Oid;

use super::abridge::abridged;
use super::{Action, Change};
use super::{Alignment, renames};
use crate::RepoPath;
use crate::format::{Document, Entry, Frontmatter, Kind, decode};
use crate::repo::{Blob, Repo, Revision};

/// Markdown files by their paths. Comparing two versions needs only the files that differ.
pub type Files = BTreeMap<RepoPath, Arc<Document>>;

pub(crate) fn blocks(files: &Files) -> Vec<Entry> {
    files.iter().flat_map(|(path, document)| Entry::blocks_of(path, document)).collect()
}

/// Whatever stands in an entry's place counts as its correction.
pub fn changes(old: &Files, new: &Files) -> Vec<Change> {
    changes_by(Action::Correct, old, new)
}

/// Unless the action itself says what replaces what, a correction is a rewording.
pub fn changes_by(action: Action, old: &Files, new: &Files) -> Vec<Change> {
    let by_words = !matches!(action, Action::Correct | Action::Undo | Action::Decline);
    let (old, new) = (blocks(old), blocks(new));
    let mut alignment = Alignment::by_text(&old, &new);
    // Text that went to another scope, such as a project's into the archive, is no correction of anything.
    alignment.pair_by(|block| block.kind.is_entry().then_some(block.fact));
    let mut renames = renames::by_entries(&old, &new, &alignment.forward);
    renames::add_by_words(&old, &new, &mut renames);
    alignment.pair_edits(Kind::is_stated, &renames, by_words);
    let mut changes = Vec::new();
    for (from, partner) in old.iter().zip(&alignment.forward).filter(|(from, _)| from.kind.is_stated()) {
        let (from, to) = (from.clone(), partner.map(|at| new[at].clone()));
        match to {
            None => changes.push(Change::Removed(from)),
            Some(to) if from.fact != to.fact => changes.push(Change::Corrected { from, to }),
            Some(to) if from.path != to.path || from.headings.sections != to.headings.sections => {
                changes.push(Change::Moved { from, to })
            }
            Some(to) if from.meta != to.meta => changes.push(Change::Retagged { from, to }),
            Some(_) => {}
        }
    }
    let added = new.iter().zip(&alignment.backward).filter(|(to, partner)| partner.is_none() && to.kind.is_stated());
    changes.extend(added.map(|(to, _)| Change::Added(to.clone())));
    changes
}

/// A Markdown file that two commits hold differently.
pub(super) type Difference = (RepoPath, Option<Blob>, Option<Blob>);

impl Repo {
    /// What happened between two commits; `None` is the empty repo.
    pub fn changes(&self, old: Option<Oid>, new: Oid) -> Result<Vec<Change>> {
        self.compare(&self.changed_notes(old, new)?, self.revision(new)?.message.action, false)
    }

    /// The same, but faster over a long history, since the entries' line numbers and neighbours may be wrong.
    pub fn changes_roughly(&self, old: Option<Oid>, new: Oid) -> Result<Vec<Change>> {
        self.compare(&self.changed_notes(old, new)?, self.revision(new)?.message.action, true)
    }

    /// The notes that a commit gave another description, each with the old and the new.
    pub fn descriptions_changed(&self, revision: &Revision) -> Result<Vec<(RepoPath, [String; 2])>> {
        let [parent] = revision.parents[..] else { return Ok(Vec::new()) };
        let mut changed = Vec::new();
        for (path, old, new) in self.changed_notes(Some(parent), revision.id)? {
            let readable = |blob: Option<Blob>| blob.filter(|blob| blob.is_regular() && blob.obstacle().is_none());
            let Some((old, new)) = readable(old).zip(readable(new)).filter(|_| !path.is_inbox()) else { continue };
            let description = |blob: Blob| {
                let front = Frontmatter::at_start_of(&decode(&self.objects.read(&path, blob)?));
                anyhow::Ok(front.get("description").unwrap_or_default())
            };
            let texts = [description(old)?, description(new)?];
            if texts[0] != texts[1] {
                changed.push((path, texts));
            }
        }
        Ok(changed)
    }

    pub(super) fn changed_notes(&self, old: Option<Oid>, new: Oid) -> Result<Vec<Difference>> {
        Ok(self.differences(old, Some(new))?.into_iter().filter(|(path, ..)| path.is_markdown()).collect())
    }

    pub(super) fn compare(&self, notes: &[Difference], action: Action, roughly: bool) -> Result<Vec<Change>> {
        let (mut before, mut after) = (Files::new(), Files::new());
        for (path, old, new) in notes {
            if [old, new].into_iter().flatten().any(|blob| blob.obstacle().is_some()) {
                continue;
            }
            let read = |blob: Option<Blob>| {
                blob.filter(|blob| blob.is_regular()).map(|blob| self.objects.read(path, blob)).transpose()
            };
            let (old, new) = (read(*old)?, read(*new)?);
            let whole = [&old, &new].map(|blob| blob.as_deref().unwrap_or_default());
            // A file that cannot be read on either side says nothing about its entries.
            if let [Ok(old), Ok(new)] =
                if roughly { abridged(whole) } else { whole.map(Vec::from) }.map(Document::parse)
            {
                before.insert(path.clone(), Arc::new(old));
                after.insert(path.clone(), Arc::new(new));
            }
        }
        Ok(changes_by(action, &before, &after))
    }
}
