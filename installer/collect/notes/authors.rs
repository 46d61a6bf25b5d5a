//! What a harness may change in a note, and marking what it writes in somebody else's.

use std::collections::BTreeSet;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Authors, Block, Document, Kind, Piece};

use super::NoteCollector;
use crate::app::App;
use crate::collect::learned_from;
use crate::native::has;
use crate::render::Gate;

#[derive(Clone, Copy, PartialEq)]
pub enum Rights {
    /// It began the note, and so may rename it and change its frontmatter and its index line.
    Owner,
    /// It may write entries and headings.
    Guest,
    /// It may write only entries, since nothing else can carry a source, by which the gate would keep it out of prompts.
    Untrusted,
}

impl Rights {
    /// `note` is the repo's version. A trusted harness may look after one that names no source.
    pub fn of(app: &App, harness: &str, note: Option<&Document>) -> Self {
        let Some(note) = note else { return Self::Owner };
        let authors = Authors::of_note(&note.frontmatter());
        let is_trusted = Gate::of_authors(&app.config).trusts_name(harness);
        if authors.includes(harness) || (authors.is_empty() && is_trusted) {
            Self::Owner
        } else if is_trusted {
            Self::Guest
        } else {
            Self::Untrusted
        }
    }

    /// The harness's version of a note, with what it may not change as `before` has it.
    pub fn permitted(self, version: Document, before: Option<&Document>) -> Result<Document> {
        let Some(before) = before.filter(|_| self != Self::Owner) else { return Ok(version) };
        let as_it_was = |old: &Block| Piece { kind: old.kind, bytes: before.raw(old).to_vec() };
        Ok(Document::parse(version.rewrite(|_, block| {
            if block.kind == Kind::Frontmatter {
                return Some(
                    before.blocks().iter().take(1).filter(|old| old.kind == block.kind).map(as_it_was).collect(),
                );
            } else if self == Self::Guest {
                return None;
            }
            match before.blocks().iter().find(|old| old.fact == block.fact) {
                Some(old) => (old.meta != block.meta).then(|| vec![as_it_was(old)]),
                None => (!block.kind.is_entry()).then(Vec::new),
            }
        }))?)
    }
}

impl NoteCollector<'_, '_> {
    /// `taken` with this harness as the source of each entry that it has written since `base`, unless the note says
    /// that for them. Text that it has only moved here keeps its authors.
    pub(super) fn signed(&self, path: &RepoPath, base: Option<&Document>, taken: &Document) -> Result<Document> {
        let tip = &self.repo().tip;
        let front = if tip.exists(path) { tip.frontmatter(path)? } else { taken.frontmatter() };
        let is_own_note = Authors::of_note(&front).only(self.harness);
        let mut written = BTreeSet::new();
        for entry in taken.entries().filter(|entry| !is_own_note && !base.is_some_and(|base| has(base, entry.fact))) {
            let is_moved = self.moved.contains(&entry.fact) && tip.find(&self.folder.scope, entry.fact)?.is_some();
            if !is_moved && tip.find_in(path, entry.fact)?.is_none() {
                written.insert(entry.fact);
            }
        }
        let gate = Gate::of_authors(&self.cx.app.config);
        let sign = |entry: &Block| {
            let mut meta = learned_from(self.harness, &entry.meta);
            gate.attribute(self.harness, &mut meta);
            vec![taken.retagged(entry, &meta)]
        };
        Ok(Document::parse(taken.rewrite(|_, block| written.contains(&block.fact).then(|| sign(block))))?)
    }
}
