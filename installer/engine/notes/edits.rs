//! What a harness has done to a note since it last agreed with the repo.

use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Document, Entry, Fact};
use memrepo_memory::history::{Change, Files, changes};
use memrepo_memory::merge::is_rewording;

use crate::state::ledger::{Absence, NoteRecord};

/// One version of a note, as the merge takes it.
pub fn side(path: &RepoPath, document: Option<&Arc<Document>>) -> Files {
    document.map(|document| (path.clone(), document.clone())).into_iter().collect()
}

pub struct Edits {
    pub changes: Vec<Change>,
    /// Entries that the note has in other words, each with its new text.
    reworded: Vec<(Entry, Fact)>,
    /// Entries that it no longer has in any words.
    deleted: Vec<Entry>,
}

impl Edits {
    /// With `was_absent`, the file has been gone in between, so this may be another note by the same name.
    pub fn new(path: &RepoPath, base: Option<&Arc<Document>>, now: &Arc<Document>, was_absent: bool) -> Self {
        let changes = changes(&side(path, base), &side(path, Some(now)));
        let lost: Vec<(&Entry, Option<&Entry>)> = changes
            .iter()
            .filter_map(|change| Some((change.sides().0?, change.sides().1)))
            .filter(|(old, new)| old.kind.is_entry() && new.is_none_or(|new| new.fact != old.fact))
            .collect();
        let rewording = |(old, new): &(&Entry, Option<&Entry>)| {
            new.filter(|new| !was_absent && is_rewording(&old.text, &new.text)).map(|new| ((*old).clone(), new.fact))
        };
        // Once one entry has simply gone, which of the others took whose place is a guess.
        let (reworded, deleted) = match lost.iter().map(rewording).collect() {
            Some(reworded) => (reworded, Vec::new()),
            None => (Vec::new(), lost.iter().map(|(old, _)| (*old).clone()).collect()),
        };
        Self { changes, reworded, deleted }
    }

    /// The entry that `new` is a rewording of.
    pub fn origin_of(&self, new: Fact) -> Option<&Entry> {
        self.reworded.iter().find(|(_, fact)| *fact == new).map(|(old, _)| old)
    }

    /// The base for merging `taken`. What that lacks is left out, so that the merge leaves it in the repo.
    pub fn base_for(&self, base: &Document, taken: &Document) -> Result<Arc<Document>> {
        let unworded = self.reworded.iter().filter(|(old, new)| !has(taken, old.fact) && !has(taken, *new));
        let lacking: Vec<usize> = unworded.map(|(old, _)| old).chain(&self.deleted).map(|old| old.index).collect();
        Ok(Arc::new(Document::parse(base.rewrite(|index, _| lacking.contains(&index).then(Vec::new)))?))
    }

    /// Notes what was deleted, to be asked about, and what was reworded.
    pub fn record(&self, taken: &Document, record: &mut NoteRecord) {
        let absence = record.absence.filter(|absence| *absence == Absence::Declined).unwrap_or(Absence::Gone);
        record.declined.extend(self.deleted.iter().map(|old| (old.fact, absence)));
        record.declined.retain(|fact, _| !has(taken, *fact));
        record.reworded.extend(self.reworded.iter().map(|(_, new)| *new));
        record.reworded.retain(|fact| has(taken, *fact));
    }
}

pub fn has(note: &Document, fact: Fact) -> bool {
    note.entries().any(|entry| entry.fact == fact)
}
