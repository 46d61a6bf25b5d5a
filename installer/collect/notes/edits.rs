//! What a harness has done to a note since it last agreed with the repo.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Block, Document, Entry, Fact, Piece};
use memrepo_memory::history::{Change, changes};
use memrepo_memory::wording::{Neighbours, is_rewording};

use crate::native::{Note, as_files, has};
use crate::state::ledger::{Absence, NoteRecord};

pub struct Edits {
    pub changes: Vec<Change>,
    /// Entries that the note has in other words, each with its new text.
    reworded: Vec<(Entry, Fact)>,
    /// Entries that it no longer has in any words, each with the text that stands in its place.
    deleted: Vec<(Entry, Option<Fact>)>,
    /// Somebody else's entries that it has in other words, each with its new text. The repo keeps both.
    disputed: Vec<(Entry, Option<Fact>)>,
}

impl Edits {
    pub fn new(
        path: &RepoPath,
        base: Option<&Arc<Document>>,
        now: &Arc<Document>,
        record: &NoteRecord,
        moved: &BTreeSet<Fact>,
    ) -> Self {
        // The file has been gone in between, so this may be another note by the same name.
        let was_absent = record.absence.is_some();
        let changes = changes(&as_files(path, base), &as_files(path, Some(now)));
        let none = Neighbours::default();
        let neighbours: Neighbours = now.entries().map(|entry| entry.text.as_str()).collect();
        let (mut reworded, mut deleted) = (Vec::new(), Vec::new());
        for (old, new) in changes.iter().map(Change::sides) {
            let Some(old) = old.filter(|old| old.kind.is_entry()) else { continue };
            // A value that is changed back waits in its place, and must go on doing so whatever the note gains.
            let neighbours = if record.reworded.contains(&old.fact) { &none } else { &neighbours };
            match new {
                Some(new) if new.fact == old.fact => {}
                Some(new) if moved.contains(&old.fact) || moved.contains(&new.fact) => {
                    deleted.push((old.clone(), None))
                }
                Some(new) if !was_absent && is_rewording(&old.text, &new.text, neighbours) => {
                    reworded.push((old.clone(), new.fact))
                }
                _ => deleted.push((old.clone(), new.map(|new| new.fact))),
            }
        }
        Self { changes, reworded, deleted, disputed: Vec::new() }
    }

    /// Makes the rewordings with these new texts stand beside the old ones, and not in their place.
    pub fn dispute(&mut self, rivals: &[Fact]) {
        let disputed = self.reworded.extract_if(.., |(_, new)| rivals.contains(new));
        self.disputed.extend(disputed.map(|(old, new)| (old, Some(new))));
    }

    /// The old and the new text of each of those.
    pub fn rivals(&self) -> impl Iterator<Item = (Fact, Fact)> {
        self.disputed.iter().filter_map(|(old, new)| Some((old.fact, (*new)?)))
    }

    /// The entry that `new` is a rewording of.
    pub fn origin_of(&self, new: Fact) -> Option<&Entry> {
        self.reworded.iter().find(|(_, fact)| *fact == new).map(|(old, _)| old)
    }

    /// The base and the harness's side for a merge that leaves in the repo what `taken` lacks.
    /// Deleted entries go before what replaced them, so that a "Why" below stays with the new text.
    pub fn for_merge(&self, base: &Document, taken: &Document) -> Result<[Arc<Document>; 2]> {
        let unworded = self.reworded.iter().filter(|(old, new)| !has(taken, old.fact) && !has(taken, *new));
        let mut lacking: Vec<usize> = unworded.map(|(old, _)| old.index).collect();
        let mut put_back: BTreeMap<usize, Vec<Piece>> = BTreeMap::new();
        let deleted = self.deleted.chunk_by(|(one, _), (next, _)| one.index + 1 == next.index);
        for run in deleted.chain(self.disputed.chunks(1)) {
            let olds = run.iter().map(|(old, _)| old);
            match taken.blocks().iter().position(|block| run.iter().any(|(_, new)| *new == Some(block.fact))) {
                Some(at) => put_back.entry(at).or_default().extend(olds.map(|old| piece(base, old))),
                None => lacking.extend(olds.map(|old| old.index)),
            }
        }
        let base = base.rewrite(|index, _| lacking.contains(&index).then(Vec::new));
        let taken = taken.rewrite(|index, block| Some([put_back.get(&index)?, &[piece(taken, block)][..]].concat()));
        Ok([Arc::new(Document::parse(base)?), Arc::new(Document::parse(taken)?)])
    }

    /// Notes what was deleted, to be judged once all notes are read, and what was reworded.
    pub fn record(&self, taken: &Document, note: &mut Note) {
        let record = &mut note.record;
        // What went with the file, before this one was written, has been judged already.
        if record.absence.is_none() {
            note.lost.extend(self.deleted.iter().map(|(old, _)| old.fact));
        }
        let absence = record.absence.unwrap_or(Absence::Gone);
        record.declined.extend(self.deleted.iter().map(|(old, _)| (old.fact, absence)));
        record.declined.retain(|fact, _| !has(taken, *fact));
        record.reworded.extend(self.reworded.iter().map(|(_, new)| *new));
        record.reworded.retain(|fact| has(taken, *fact));
    }
}

pub fn piece(note: &Document, block: &Block) -> Piece {
    Piece { kind: block.kind, bytes: note.raw(block).to_vec() }
}
