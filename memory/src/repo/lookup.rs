//! Finding a text or a note's index line at a cost that does not grow with the number of notes.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use unicode_normalization::UnicodeNormalization;

use super::edit::points_at;
use super::{Snapshot, index_of};
use crate::format::link::Pointer;
use crate::format::{Document, Entry, Fact, Kind};
use crate::{RepoPath, Scope};

pub(super) struct Parsed {
    pub document: Arc<Document>,
    /// The place of the first block with each text.
    facts: OnceCell<HashMap<Fact, usize>>,
    /// The places of its index lines, by the name of the note that each may list.
    lines: OnceCell<HashMap<String, Vec<usize>>>,
}

impl Parsed {
    pub fn of(document: Document) -> Self {
        Self { document: Arc::new(document), facts: OnceCell::new(), lines: OnceCell::new() }
    }

    fn facts(&self) -> &HashMap<Fact, usize> {
        let blocks = self.document.blocks().iter().enumerate().rev();
        self.facts.get_or_init(|| {
            blocks.filter(|(_, block)| block.kind.is_stated()).map(|(at, block)| (block.fact, at)).collect()
        })
    }

    fn lines(&self) -> &HashMap<String, Vec<usize>> {
        self.lines.get_or_init(|| {
            let mut lines: HashMap<String, Vec<usize>> = HashMap::new();
            for (at, line) in self.document.blocks().iter().enumerate().filter(|(_, line)| line.kind == Kind::IndexLine)
            {
                if let Some(pointer) = Pointer::parse(&line.text) {
                    lines.entry(bare_name(pointer.target)).or_default().push(at);
                }
            }
            lines
        })
    }
}

/// What all spellings of a link to one note have in common.
fn bare_name(target: &str) -> String {
    target.rsplit('/').next().unwrap_or_default().trim_end_matches(".md").nfc().collect()
}

/// Which notes have had each text, for the scopes that have been searched.
#[derive(Default)]
pub(super) struct Holders(RefCell<HashMap<Scope, InScope>>);

#[derive(Default)]
struct InScope {
    inboxes: BTreeSet<RepoPath>,
    /// The notes that are new or edited since `holders` was last added to.
    unread: BTreeSet<RepoPath>,
    holders: HashMap<Fact, BTreeSet<RepoPath>>,
}

impl InScope {
    fn add(&mut self, path: &RepoPath) {
        let list = if path.is_inbox() && !path.is_archived() { &mut self.inboxes } else { &mut self.unread };
        list.insert(path.clone());
    }
}

/// Most clones are never searched.
impl Clone for Holders {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Holders {
    pub fn note_edit(&mut self, path: &RepoPath) {
        self.0.get_mut().get_mut(&path.scope()).into_iter().for_each(|scope| scope.add(path));
    }

    pub fn release(&self, scope: &Scope) {
        self.0.borrow_mut().remove(scope);
    }
}

impl Snapshot {
    /// An entry or index line of a scope that has this text. Inboxes, where most are found, are tried first.
    pub fn find(&self, scope: &Scope, fact: Fact) -> Result<Option<Entry>> {
        let mut scopes = self.holders.0.borrow_mut();
        let known = scopes.entry(scope.clone()).or_insert_with(|| {
            let mut known = InScope::default();
            self.notes(scope).for_each(|path| known.add(path));
            known
        });
        if let Some(entry) = self.find_among(&known.inboxes, fact)? {
            return Ok(Some(entry));
        }
        while let Some(path) = known.unread.first().cloned() {
            if let Some(Ok(parsed)) = self.parsed(&path)? {
                parsed.facts().keys().for_each(|fact| _ = known.holders.entry(*fact).or_default().insert(path.clone()));
            }
            known.unread.pop_first();
        }
        known.holders.get(&fact).map_or(Ok(None), |notes| self.find_among(notes, fact))
    }

    fn find_among(&self, notes: &BTreeSet<RepoPath>, fact: Fact) -> Result<Option<Entry>> {
        notes.iter().find_map(|note| self.find_in(note, fact).transpose()).transpose()
    }

    /// The entry or index line with this text in one note.
    pub fn find_in(&self, note: &RepoPath, fact: Fact) -> Result<Option<Entry>> {
        let Some(Ok(parsed)) = self.parsed(note)? else { return Ok(None) };
        Ok(parsed.facts().get(&fact).map(|&index| Entry {
            path: note.clone(),
            document: parsed.document.clone(),
            index,
        }))
    }

    /// Every line that lists a note in its index.
    pub fn index_lines(&self, note: &RepoPath) -> Result<Vec<Entry>> {
        let path = index_of(note);
        let Some(Ok(parsed)) = self.parsed(&path)? else { return Ok(Vec::new()) };
        let places = parsed.lines().get(&bare_name(note.as_str())).into_iter().flatten();
        let lines = places.map(|&index| Entry { path: path.clone(), document: parsed.document.clone(), index });
        Ok(lines.filter(|line| points_at(line, note)).collect())
    }
}
