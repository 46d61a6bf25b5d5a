//! Forgetting and correcting in a note that cannot be rewritten from the repo, since the repo lacks some of it.

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Authors, Block, Document, Draft, Entry, Fact, hash};
use memrepo_memory::repo::Snapshot;

use super::NotePlanner;
use crate::native::has;
use crate::plan::Write;
use crate::render::{Admitted, Candidate, VERBATIM};
use crate::report::Notice;
use crate::repos::Standing;
use crate::state::ledger::{NoteRecord, NoteVersion};

impl NotePlanner<'_> {
    /// Removes or corrects the originals of what the repo has removed, and names any other copies of it.
    /// Returns whether the folder will have the note.
    pub(super) fn plan_in_place(&mut self) -> Result<bool> {
        let (note, path) = (self.note, &self.path);
        let Some(native) = note.bytes.clone().and_then(|bytes| Document::parse(bytes).ok()) else { return Ok(true) };
        let agreed = note.record.agreed.as_ref().and_then(|agreed| self.repo.stored(&agreed.blob)).unwrap_or_default();
        let mut after = note.bytes.clone();
        let mut base = Some(agreed.bytes().to_vec());
        for entry in native.entries() {
            let fact = self.folder.fact_of(entry);
            if !self.is_to_go(fact)? {
                continue;
            }
            let successor = self.successor(fact)?.map(Admitted::into_inner);
            let in_native = successor.as_ref().map(|draft| self.folder.line_to_native(draft));
            if has(&agreed, fact)
                && let Ok(bytes) = superseding(path, after.as_deref(), entry, in_native)
            {
                let old = agreed.entries().find(|old| old.fact == fact).unwrap_or(entry);
                after = bytes;
                base = superseding(path, base.as_deref(), old, successor).unwrap_or(base);
            } else {
                self.report.note(Notice::StaleInNote { file: self.file.clone(), line: entry.line });
            }
        }
        if after == note.bytes {
            return Ok(true);
        }
        let stays = after.is_some();
        let mut record = NoteRecord { agreed: None, ignored: None, ..note.record.clone() };
        if let Some(after) = &after {
            if let Some(base) = base {
                // With no hash, the note is still known to have more than the repo does.
                record.agreed = Some(NoteVersion { hash: 0, blob: self.repo.store(&base)?.to_string(), ours: false });
            }
            if note.record.ignored == note.hash() {
                record.ignored = Some(hash(after));
            }
        }
        self.plan.after.set_note(self.file.clone(), record);
        let write = Write::new(self.file.clone(), note.bytes.clone(), after);
        self.plan.write(Write { backup: true, is_shared: true, ..write });
        Ok(stays)
    }

    /// A harness that is given nothing loses what others have added. It keeps what is only filed elsewhere,
    /// since nothing would stand in for that.
    fn is_to_go(&self, fact: Fact) -> Result<bool> {
        let is_others = |entry: &Entry| {
            !Authors::in_brackets(&entry.meta).is_empty() && !entry.authors().includes(self.harness.adapter().name())
        };
        Ok(match self.repo.standing_in(&self.path, fact)? {
            Standing::Removed => self.harness.may_be_given || !self.repos.still_hold(fact)?,
            Standing::Current(entry) => !self.harness.may_be_given && is_others(&entry),
            _ => false,
        })
    }

    /// What a removed entry has become, if the harness may be given that.
    fn successor(&self, fact: Fact) -> Result<Option<Admitted<Draft>>> {
        let entry = self.repo.removals()?.successor_in(&self.repo.tip, &self.path, fact)?;
        let Some(entry) = entry.filter(|entry| !entry.path.is_archived() && self.harness.may_have(entry)) else {
            return Ok(None);
        };
        Ok(Candidate::of(self.gate, &entry).admitted(VERBATIM).ok())
    }
}

/// A note with one entry corrected or removed as the repo does it, description included. `None` once it is empty.
fn superseding(path: &RepoPath, note: Option<&[u8]>, old: &Block, new: Option<Draft>) -> Result<Option<Vec<u8>>> {
    let mut scratch = Snapshot::default();
    scratch.write(path, note.unwrap_or_default())?;
    let mut copies = scratch.entries_in(path)?;
    copies.retain(|entry| entry.fact == old.fact);
    match new {
        Some(new) if !copies.is_empty() => _ = scratch.correct(&copies, &new)?,
        _ => scratch.remove(&copies)?,
    }
    Ok(scratch.read(path)?.filter(|bytes| !bytes.is_empty()))
}
