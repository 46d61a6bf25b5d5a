//! Which blocks of a changed note go to the repo, and which stay behind.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Block, Document, Entry, Fact, Kind, Piece};
use memrepo_memory::history::Change;
use memrepo_memory::screen::{Suspicion, secret_below, suspect};

use super::edits::{Edits, piece};
use crate::collect::Context;
use crate::collect::loss::is_own;
use crate::collect::review::Answer;
use crate::collect::rules::{Evidence, InRepo, Replaced, Source, Verdict, decide};
use crate::native::contents::is_signed;
use crate::native::{NativeFolder, Note, Withheld};
use crate::report::{Cause, Item, Notice, Report};
use crate::repos::Standing;
use crate::state::ledger::NoteRecord;

pub struct Sifted {
    /// The note without the blocks that wait or were dropped.
    pub sound: Document,
    /// What the user has just chosen to keep.
    pub kept: Vec<Fact>,
    /// The rewordings of somebody else's entries.
    pub disputed: Vec<Fact>,
    /// The archive's copies of the entries that the harness has written again.
    pub revived: Vec<Entry>,
}

/// A changed note, with all that its blocks are judged by.
pub struct ChangedNote<'a> {
    pub folder: &'a NativeFolder,
    pub cx: &'a Context<'a>,
    pub harness: &'static str,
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

impl ChangedNote<'_> {
    /// Sets aside in `note` what must wait. `None` if that is its name or frontmatter, and so all of it.
    pub(super) fn sift(&self, note: &mut Note, report: &mut Report) -> Result<Option<Sifted>> {
        if !self.admits_head(note, report) {
            return Ok(None);
        }
        let earlier = note.record.clone();
        note.record.stale_edits.clear();
        note.record.unwound.clear();
        let mut behind = BTreeMap::new();
        let mut kept = Vec::new();
        let mut disputed = Vec::new();
        let mut revived = Vec::new();
        let blocks = self.native.blocks().iter().enumerate();
        for (index, block) in blocks.filter(|(_, block)| block.kind != Kind::Frontmatter) {
            let fact = self.folder.fact_of(block);
            let (cause, answer) = match decide(&self.evidence(block, fact, &earlier, &mut revived)?) {
                Verdict::Hold(cause) => {
                    let answer = self.cx.reviews.ask(self.item(block, cause.clone(), &self.text(block)), report);
                    (Some(cause), answer)
                }
                Verdict::Wait(_) => {
                    report.note(Notice::DamagedEntry { file: self.file.to_owned(), line: block.line });
                    (None, Answer::Pending)
                }
                Verdict::Dispute => {
                    disputed.push(fact);
                    continue;
                }
                _ => continue,
            };
            if answer == Answer::Keep {
                kept.push(fact);
                continue;
            }
            revived.retain(|copy| copy.fact != fact);
            let origin = self.stand_in(fact, cause.as_ref(), note)?;
            if answer == Answer::Drop {
                note.has_dropped = true;
            } else {
                let piece = piece(self.native, block);
                note.withheld.push(Withheld { piece, stands_for: origin.map(|old| old.fact) });
                match cause {
                    Some(Cause::StaleEdit) => _ = note.record.stale_edits.insert(fact),
                    Some(Cause::Unwound) => _ = note.record.unwound.insert(fact),
                    _ => {}
                }
            }
            note.is_stale |= matches!(cause, Some(Cause::Stale | Cause::StaleEdit | Cause::Unwound));
            behind.insert(index, origin);
        }
        note.has_kept = !kept.is_empty();
        Ok(Some(Sifted { sound: self.without(&behind, note.is_stale)?, kept, disputed, revived }))
    }

    /// Whether the note's name and frontmatter may go to the repo. They are judged as one text.
    fn admits_head(&self, note: &mut Note, report: &mut Report) -> bool {
        let Some(first) = self.native.blocks().first() else { return true };
        let front = (first.kind == Kind::Frontmatter).then_some(first);
        let in_name = if self.known.blocks().is_empty() { suspect(&note.name) } else { None };
        let evidence = Evidence {
            suspicion: in_name.or_else(|| self.suspicion(front?)),
            is_personal: self.folder.is_personal(note),
            is_damaged: front.is_some_and(|front| front.damaged),
            ..Evidence::new(Source::Note, InRepo::Never)
        };
        let item = match decide(&evidence) {
            Verdict::Hold(Cause::Personal) => self.personal_item(note),
            Verdict::Hold(cause) if in_name.is_some() => self.item(first, cause, &note.name),
            Verdict::Hold(cause) => self.item(first, cause, &self.text(first)),
            Verdict::Wait(_) => {
                report.note(Notice::DamagedFrontmatter(self.file.to_owned()));
                return false;
            }
            _ => return true,
        };
        let is_secret = item.text.is_none();
        let answer = self.cx.reviews.ask(item, report);
        if answer == Answer::Drop && is_secret {
            report.note(Notice::SecretStays(self.file.to_owned()));
        }
        if answer == Answer::Drop {
            note.record.ignored = note.hash();
        }
        answer == Answer::Keep
    }

    /// The question about one version of a note about the user, with all that keeping it would share.
    fn personal_item(&self, note: &Note) -> Item {
        let description = self.native.frontmatter().get("description").unwrap_or_default();
        let text = format!("{description}\n{}", String::from_utf8_lossy(self.native.body()));
        Item::held(self.file, note.hash().unwrap_or_default(), 1, Cause::Personal, text.trim())
    }

    fn text(&self, block: &Block) -> String {
        String::from_utf8_lossy(self.native.raw(block)).into_owned()
    }

    fn item(&self, block: &Block, cause: Cause, text: &str) -> Item {
        Item::held(self.file, block.fact.0, block.line, cause, text)
    }

    /// What the screens find in a block that the repo's version of the note does not have.
    fn suspicion(&self, block: &Block) -> Option<Suspicion> {
        let text = self.text(block);
        let suspicion = suspect(&text).or_else(|| secret_below(&self.said_before(block)?, &text))?;
        let fact = self.folder.fact_of(block);
        let is_same =
            |old: &Block| self.known.raw(old) == text.as_bytes() || (old.fact == fact && old.meta == block.meta);
        (!self.known.blocks().iter().any(is_same)).then_some(suspicion)
    }

    /// The block before this one, or the description for the first.
    fn said_before(&self, block: &Block) -> Option<String> {
        let blocks = self.native.blocks();
        let before = &blocks[blocks.partition_point(|other| other.line < block.line).checked_sub(1)?];
        if before.kind == Kind::Frontmatter {
            self.native.frontmatter().get("description")
        } else {
            Some(before.text.clone())
        }
    }

    fn standing(&self, fact: Fact) -> Result<Standing> {
        self.cx.repos[self.folder.repo].standing_in(self.path, fact)
    }

    /// `earlier` has what was found out about entries that are held, and can no longer be seen from the note.
    fn evidence(&self, block: &Block, fact: Fact, earlier: &NoteRecord, revived: &mut Vec<Entry>) -> Result<Evidence> {
        let mut evidence = Evidence::new(Source::Note, InRepo::Never);
        evidence.suspicion = self.suspicion(block);
        evidence.is_damaged = block.damaged;
        let mut changes = self.foreign.iter().chain(&self.edits.changes).map(Change::sides);
        let edit = changes.find(|(_, new)| new.is_some_and(|new| new.fact == fact));
        // What the harness has not reworded is left to the merge, which drops it if the repo has.
        let Some((old, _)) = edit.filter(|(old, _)| block.kind.is_entry() && old.is_none_or(|old| old.fact != fact))
        else {
            return Ok(evidence);
        };
        let archived = self.cx.repos[self.folder.repo].revivable(&self.folder.scope, fact)?;
        evidence.in_repo = match self.standing(fact)? {
            _ if archived.is_some() => InRepo::Never,
            Standing::Current(entry) => InRepo::WithOtherBrackets(entry.text.clone()),
            Standing::Removed => InRepo::Removed,
            Standing::Declined => InRepo::Declined,
            Standing::Unknown if earlier.unwound.contains(&fact) => InRepo::Unwound,
            Standing::Unknown => InRepo::Never,
        };
        evidence.replaces = match old.map(|old| self.standing(old.fact)).transpose()? {
            _ if earlier.stale_edits.contains(&fact) => Some(Replaced::Removed),
            Some(Standing::Current(_)) if self.edits.origin_of(fact).is_none() => None,
            Some(Standing::Current(old)) if is_own(self.cx.app, self.harness, &old) => Some(Replaced::Own),
            Some(Standing::Current(_)) => Some(Replaced::Others),
            Some(_) => Some(Replaced::Removed),
            None => None,
        };
        revived.extend(archived);
        evidence.is_signed = is_signed(&block.text);
        evidence.is_elsewhere = self.cx.repos.is_elsewhere(self.folder.repo, &self.folder.scope, fact)?;
        Ok(evidence)
    }

    /// The entry that a waiting block rewords. The note counts as still having that, so it is not written back,
    /// and keeping the block corrects it. But a correction made elsewhere does reach an old copy.
    fn stand_in(&self, fact: Fact, cause: Option<&Cause>, note: &Note) -> Result<Option<&Entry>> {
        let Some(old) = self.edits.origin_of(fact) else { return Ok(None) };
        let is_old_copy = cause == Some(&Cause::Stale) && !note.record.reworded.contains(&old.fact);
        Ok((!is_old_copy && matches!(self.standing(old.fact)?, Standing::Current(_))).then_some(old))
    }

    /// The note with some blocks left out, or put back as they were.
    fn without(&self, behind: &BTreeMap<usize, Option<&Entry>>, is_stale: bool) -> Result<Document> {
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
            _ => behind.get(&index).map(|old| old.map(as_it_was).into_iter().collect()),
        }))?)
    }
}
