//! Writing a note whole, which is safe once the repo has all that it says.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::format::{Authors, Block, Document, Entry, Fact, Kind, Metadata, hash};
use memrepo_memory::merge::merge;

use super::NotePlanner;
use crate::native::{as_files, has};
use crate::plan::Write;
use crate::render::VERBATIM;
use crate::report::{Notice, Outcome, Placement, Reason, Section};
use crate::repos::Standing;
use crate::state::ledger::{NoteRecord, NoteVersion};

/// An entry that an undo gave back to the harness.
struct GivenBack {
    fact: Fact,
    /// The text that the repo went back to.
    replaced: Option<Fact>,
}

impl NotePlanner<'_> {
    /// Returns whether the folder will have the note. With `is_withdrawn`, it is ours and is to go.
    pub(super) fn plan_whole(&mut self, is_withdrawn: bool) -> Result<bool> {
        let (note, repo, path) = (self.note, self.repo, &self.path);
        let agreed = if note.bytes.is_some() { note.record.agreed.as_ref() } else { None };
        let is_in_step = agreed.zip(repo.tip.blob_id(path)).is_some_and(|(agreed, id)| agreed.blob == id.to_string());
        if is_in_step && !is_withdrawn && !note.has_dropped && !self.keeps_own_only {
            return Ok(true);
        }
        let held = repo.tip.document(path)?;
        if held.is_none() && repo.tip.exists(path) {
            // The repo's version cannot be read.
            return Ok(note.bytes.is_some());
        }
        if held.is_none() && !note.is_ours() && !note.has_dropped && !repo.removals()?.knows(path) {
            // The repo never had this note, so nothing that happened there removes it.
            return Ok(true);
        }
        let base = agreed.and_then(|agreed| repo.stored(&agreed.blob));
        let mut wanted = match held {
            Some(held) if !is_withdrawn && self.keeps_own_only => Some(self.own_part(&held, base.as_deref())?),
            Some(held) if !is_withdrawn => Some(self.shown(&held, base.as_deref())?),
            _ => None,
        };
        let mut given_back = Vec::new();
        if let Some(base) = &base
            && !note.is_ours()
        {
            given_back = self.given_back(base)?;
            if !given_back.is_empty() {
                wanted = self.with_given_back(wanted.as_ref(), base, &given_back)?;
            }
        }
        let wanted = wanted.filter(|wanted| wanted.entries().next().is_some());
        let is_same = match (&wanted, &base) {
            // An undo takes the note's description back too, but the harness may keep that.
            (Some(wanted), Some(base)) => {
                wanted.body().trim_ascii() == base.body().trim_ascii()
                    && (!given_back.is_empty() || wanted.frontmatter().agrees_with(&base.frontmatter()))
            }
            (None, Some(base)) => base.entries().next().is_none(),
            (wanted, None) => wanted.is_none() && note.bytes.is_none(),
        };
        let record = NoteRecord { given_back: given_back.iter().map(|own| own.fact).collect(), ..note.record.clone() };
        if note.has_dropped || !is_same {
            self.write(record, wanted.as_ref())?;
        } else {
            self.plan.after.set_note(self.file.clone(), record);
        }
        Ok(wanted.is_some() || !note.withheld.is_empty())
    }

    /// The note of a harness that is given nothing is never written from the repo's.
    pub(super) fn plan_unserved(&mut self) -> Result<bool> {
        if !self.note.has_dropped {
            return self.plan_in_place();
        }
        let agreed = self.note.record.agreed.as_ref().and_then(|agreed| self.repo.stored(&agreed.blob));
        let wanted = agreed.filter(|agreed| agreed.entries().next().is_some());
        self.write(self.note.record.clone(), wanted.as_deref())?;
        Ok(wanted.is_some() || !self.note.withheld.is_empty())
    }

    /// The repo's note without what the harness deleted from it, and without new text that is not trusted or fails a screen.
    fn shown(&mut self, held: &Arc<Document>, base: Option<&Document>) -> Result<Document> {
        let lacks_some_of = |one: &Document, other: &Document| other.entries().any(|entry| !has(one, entry.fact));
        let is_corrected = |base: &Document| lacks_some_of(base, held) && lacks_some_of(held, base);
        if !self.gate.is_open() && !self.note.is_ours() && base.is_some_and(is_corrected) {
            let notice =
                Notice::UntrustedCorrection { note: self.note.name.clone(), project: self.folder.title.clone() };
            self.report.note(notice);
        }
        Ok(Document::parse(held.rewrite(|index, block| {
            let raw = held.raw(block);
            let entry = Entry { path: self.path.clone(), document: held.clone(), index };
            let reason = if self.note.record.declined.contains_key(&block.fact) {
                Reason::Deleted
            } else if self.heads_only_untrusted(&entry) {
                Reason::UntrustedHarness
            } else if base.is_some_and(|base| base.blocks().iter().any(|old| base.raw(old) == raw)) {
                return None;
            } else {
                // What the harness has already is not taken from it because its repo is a team's.
                let is_known = block.kind == Kind::Frontmatter || base.is_some_and(|base| has(base, block.fact));
                let gate = if is_known { self.gate.in_any_repo() } else { self.gate };
                match gate.admit_block(&entry, VERBATIM) {
                    Ok(_) => return Some(vec![held.retagged(block, &without_origin(&block.meta))]),
                    Err(reason) => reason,
                }
            };
            if block.kind.is_entry() {
                self.report.given.placements.push(Placement {
                    pointer: None,
                    is_description: false,
                    entry: Some((self.folder.repo, entry)),
                    file: self.file.as_path().into(),
                    section: Section::Project,
                    outcome: Outcome::LeftOut(reason),
                });
            }
            Some(Vec::new())
        }))?)
    }

    /// The entries that the harness has added to another's note, under their headings.
    fn own_part(&self, held: &Document, base: Option<&Document>) -> Result<Document> {
        let Some(base) = base else { return Ok(Document::default()) };
        let is_own = |entry: &&Block| Authors::in_brackets(&entry.meta).includes(self.harness.adapter().name());
        let own: HashSet<Fact> = held.entries().filter(is_own).map(|entry| entry.fact).collect();
        let kept = base.entries().filter(|entry| own.contains(&entry.fact));
        let headings: HashSet<&String> = kept.flat_map(|entry| &entry.headings.sections).collect();
        let stays = |block: &Block| match block.kind {
            Kind::Heading(_) => headings.contains(&block.text),
            _ => own.contains(&block.fact),
        };
        Ok(Document::parse(base.rewrite(|_, block| (!stays(block)).then(Vec::new)))?)
    }

    /// A heading names no source, so it is taken to be by whoever wrote what is under it.
    fn heads_only_untrusted(&self, heading: &Entry) -> bool {
        let Kind::Heading(level) = heading.kind else { return false };
        let below =
            (heading.index + 1..heading.document.blocks().len()).map(|index| Entry { index, ..heading.clone() });
        let section = below.take_while(|block| !matches!(block.kind, Kind::Heading(next) if next <= level));
        let mut entries = section.filter(|block| block.kind.is_entry()).peekable();
        entries.peek().is_some() && entries.all(|entry| !self.gate.trusts(&entry))
    }

    fn given_back(&self, base: &Document) -> Result<Vec<GivenBack>> {
        let mut found = Vec::new();
        for fact in base.entries().map(|entry| entry.fact) {
            if matches!(self.folder.standing(self.note, fact, self.repo)?, Standing::Declined) {
                let removal = self.repo.removals()?.get_in(&self.path, fact);
                found.push(GivenBack { fact, replaced: removal.and_then(|removal| removal.successor) });
            }
        }
        Ok(found)
    }

    /// The repo's note with what was given back still where `base` has it, and not what that had replaced.
    fn with_given_back(
        &self,
        note: Option<&Document>,
        base: &Arc<Document>,
        given_back: &[GivenBack],
    ) -> Result<Option<Document>> {
        let without = |note: &Document, is_out: &dyn Fn(Fact) -> bool| {
            Document::parse(note.rewrite(|_, block| is_out(block.fact).then(Vec::new))).map(Arc::new)
        };
        let shared = without(base, &|fact| given_back.iter().any(|own| own.fact == fact))?;
        let is_replaced = |fact| !has(base, fact) && given_back.iter().any(|own| own.replaced == Some(fact));
        let note = note.map(|note| without(note, &is_replaced)).transpose()?;
        let [shared, note, base] = [Some(&shared), note.as_ref(), Some(base)].map(|side| as_files(&self.path, side));
        let merged = merge(&shared, &note, &base, None).files.remove(&self.path).flatten();
        Ok(merged.map(Document::parse).transpose()?)
    }

    fn write(&mut self, record: NoteRecord, wanted: Option<&Document>) -> Result<()> {
        let note = self.note;
        let after = self.render(wanted)?;
        let mut version = NoteVersion { hash: 0, blob: String::new(), ours: note.is_ours() };
        if let Some(after) = &after {
            version.blob = self.repo.store(wanted.map_or(&[], Document::bytes))?.to_string();
            if note.withheld.is_empty() {
                version.hash = hash(after);
            }
        }
        let record = NoteRecord { placed: record.placed || note.bytes.is_none(), ..record };
        self.plan.intent.set_note(self.file.clone(), NoteRecord { intended: Some(version.clone()), ..record.clone() });
        let agreed = after.is_some().then_some(version);
        self.plan.after.set_note(self.file.clone(), NoteRecord { agreed, absence: None, ignored: None, ..record });
        self.plan.write(Write {
            backup: !note.is_ours(),
            is_shared: !note.withheld.is_empty(),
            ..Write::new(self.file.clone(), note.bytes.clone(), after)
        });
        Ok(())
    }

    /// The harness's file: `wanted`, with each block that waits in the place of what it rewords, or else at the end.
    fn render(&self, wanted: Option<&Document>) -> Result<Option<Vec<u8>>> {
        let folder = self.folder;
        let native = self.note.bytes.clone().and_then(|bytes| Document::parse(bytes).ok());
        let eol = native.as_ref().map_or("\n", Document::line_ending).as_bytes();
        let mut text = wanted.map(|wanted| folder.format.note_to_native(wanted, native.as_ref(), &folder.links));
        let mut waiting: Vec<_> = self.note.withheld.iter().collect();
        if let Some(text) = &mut text
            && !waiting.is_empty()
        {
            *text = Document::parse(text.clone())?.rewrite(|_, block| {
                let at = waiting.iter().position(|waiting| waiting.stands_for == Some(folder.fact_of(block)))?;
                Some(vec![waiting.remove(at).piece.clone()])
            });
        }
        let rest = waiting.iter().map(|block| [&block.piece.bytes, eol].concat());
        let parts: Vec<Vec<u8>> = text.into_iter().chain(rest).collect();
        Ok((!parts.is_empty()).then(|| parts.join(eol)))
    }
}

/// Sources are the repo's bookkeeping, and would only lengthen the harness's note.
fn without_origin(meta: &Metadata) -> Metadata {
    meta.pairs().filter(|(key, _)| ![Metadata::SOURCE, Metadata::ADDED].contains(key)).collect()
}
