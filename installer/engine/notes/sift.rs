//! Which blocks of a changed note may go to the repo, and which wait for review.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Block, Document, Entry, Fact, Kind, Piece};
use memrepo_memory::history::Change;
use memrepo_memory::screen::suspect;

use super::edits::Edits;
use super::{Note, OpenFolder, Withheld};
use crate::engine::{Cause, Context, Item, Report};
use crate::shelf::Standing;
use crate::templates::SIGNATURE;

pub struct Sifted {
    /// The note without the blocks that wait or were dropped.
    pub sound: Document,
    /// What the user has just chosen to keep.
    pub kept: Vec<Fact>,
}

/// A changed note, with all that its blocks are judged by.
pub struct Sieve<'a> {
    pub folder: &'a OpenFolder,
    pub cx: &'a Context<'a>,
    pub file: &'a Path,
    /// Its place in the repo.
    pub path: &'a RepoPath,
    pub native: &'a Document,
    /// The repo's version.
    pub known: &'a Document,
    pub edits: &'a Edits,
    /// How it differs from the versions that other repos have.
    pub foreign: &'a [Change],
}

impl Sieve<'_> {
    /// Sets aside in `note` what must wait. `None` if that is its name or frontmatter, and so all of it.
    pub(super) fn sift(&self, note: &mut Note, report: &mut Report) -> Result<Option<Sifted>> {
        if !self.admits_head(note, report) {
            return Ok(None);
        }
        let stale_edits = std::mem::take(&mut note.record.stale_edits);
        let (mut out, mut kept) = (BTreeMap::new(), Vec::new());
        let blocks = self.native.blocks().iter().enumerate();
        for (index, block) in blocks.filter(|(_, block)| block.kind != Kind::Frontmatter) {
            let fact = self.folder.fact_of(block);
            let cause = self.suspicion(block).map_or_else(|| self.staleness(block, &stale_edits), |c| Ok(Some(c)))?;
            let item = cause.clone().map(|cause| self.item(block, cause, &self.text(block)));
            let verdict = item.as_ref().map(|item| self.cx.decided(item.id));
            match verdict {
                Some(Some(false)) => note.has_dropped = true,
                Some(None) => {
                    note.record.stale_edits.extend((cause == Some(Cause::StaleEdit)).then_some(fact));
                    report.items.extend(item);
                }
                _ if block.damaged => report.note_damage(&self.cx.app.show(self.file), block.line),
                _ => {
                    kept.extend(verdict.map(|_| fact));
                    continue;
                }
            }
            let origin = self.stand_in(fact, cause.as_ref(), note)?;
            if verdict != Some(Some(false)) {
                let piece = Piece { kind: block.kind, bytes: self.native.raw(block).to_vec() };
                note.withheld.push(Withheld { piece, stands_for: origin.map(|old| old.fact) });
            }
            note.is_stale |= matches!(cause, Some(Cause::Stale | Cause::StaleEdit));
            out.insert(index, origin);
        }
        note.has_kept = !kept.is_empty();
        Ok(Some(Sifted { sound: self.without(&out, note.is_stale)?, kept }))
    }

    /// Whether the note's name and frontmatter may go to the repo.
    fn admits_head(&self, note: &mut Note, report: &mut Report) -> bool {
        let Some(first) = self.native.blocks().first() else { return true };
        let front = Some(first).filter(|first| first.kind == Kind::Frontmatter);
        let item = match suspect(&note.name).filter(|_| self.known.blocks().is_empty()) {
            Some(suspicion) => Some(self.item(first, Cause::Suspect(suspicion), &note.name)),
            None => front.and_then(|front| Some(self.item(front, self.suspicion(front)?, &self.text(front)))),
        };
        let item = item.or_else(|| self.folder.personal_item(note, self.file, self.native));
        match item.as_ref().map(|item| self.cx.decided(item.id)) {
            Some(None) => report.items.extend(item),
            Some(Some(false)) => note.record.ignored = note.hash(),
            _ if front.is_some_and(|front| front.damaged) => report.note(format!(
                "the frontmatter of {} is not valid UTF-8, so the note is not collected: retype it",
                self.cx.app.show(self.file)
            )),
            _ => return true,
        }
        false
    }

    fn text(&self, block: &Block) -> String {
        String::from_utf8_lossy(self.native.raw(block)).into_owned()
    }

    fn item(&self, block: &Block, cause: Cause, text: &str) -> Item {
        Item::held(self.file, block.fact.0, block.line, cause, text)
    }

    /// What the screens find in a block that the repo does not have.
    fn suspicion(&self, block: &Block) -> Option<Cause> {
        let (text, fact) = (self.text(block), self.folder.fact_of(block));
        let is_same =
            |old: &Block| self.known.raw(old) == text.as_bytes() || (old.fact == fact && old.meta == block.meta);
        suspect(&text).filter(|_| !self.known.blocks().iter().any(is_same)).map(Cause::Suspect)
    }

    fn standing(&self, fact: Fact) -> Result<Standing> {
        self.cx.shelves[self.folder.shelf].standing_in(self.path, fact)
    }

    /// Why a new or changed entry must wait, apart from what the screens find.
    fn staleness(&self, block: &Block, stale_edits: &BTreeSet<Fact>) -> Result<Option<Cause>> {
        let fact = self.folder.fact_of(block);
        let mut changes = self.foreign.iter().chain(&self.edits.changes).map(Change::sides);
        let edit = changes.find(|(_, new)| new.is_some_and(|new| new.fact == fact));
        let Some((old, _)) = edit.filter(|(old, _)| block.kind.is_entry() && old.is_none_or(|old| old.fact != fact))
        else {
            return Ok(None);
        };
        Ok(match self.standing(fact)? {
            Standing::Current(_) => None,
            Standing::Removed | Standing::Declined => Some(Cause::Stale),
            Standing::Unknown if block.text.contains(SIGNATURE) => Some(Cause::EditedFraming),
            Standing::Unknown => {
                let old = old.map(|old| self.standing(old.fact)).transpose()?;
                let is_stale = stale_edits.contains(&fact)
                    || old.is_some_and(|old| !matches!(old, Standing::Current(_)))
                    || self.cx.is_elsewhere(self.folder.shelf, &self.folder.scope, fact)?;
                is_stale.then_some(Cause::StaleEdit)
            }
        })
    }

    /// The entry that a waiting block rewords. The note counts as still having that, so it is not written back,
    /// and keeping the block corrects it. But a correction made elsewhere does reach an old copy.
    fn stand_in(&self, fact: Fact, cause: Option<&Cause>, note: &Note) -> Result<Option<&Entry>> {
        let Some(old) = self.edits.origin_of(fact) else { return Ok(None) };
        let is_old_copy = cause == Some(&Cause::Stale) && !note.record.reworded.contains(&old.fact);
        Ok((!is_old_copy && matches!(self.standing(old.fact)?, Standing::Current(_))).then_some(old))
    }

    /// The note with some blocks left out, or put back as they were.
    fn without(&self, out: &BTreeMap<usize, Option<&Entry>>, is_stale: bool) -> Result<Document> {
        let as_it_was = |old: &Entry| Piece {
            kind: old.kind,
            bytes: self.folder.links.to_native(&String::from_utf8_lossy(old.raw())).into_bytes(),
        };
        Ok(Document::parse(self.native.rewrite(|index, block| match block.kind {
            // The description of an old copy repeats what was forgotten, so the repo's stands.
            Kind::Frontmatter if is_stale => {
                let mut front = self.native.frontmatter();
                front.copy("description", &self.known.frontmatter());
                Some(vec![Piece { kind: block.kind, bytes: front.to_string().into_bytes() }])
            }
            _ => out.get(&index).map(|old| old.map(as_it_was).into_iter().collect()),
        }))?)
    }
}
