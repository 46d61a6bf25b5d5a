//! Forgetting and correcting in a note that cannot be rewritten from the repo, since the repo lacks some of it.

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Block, Document, Draft, Entry, Fact, hash};
use memrepo_memory::repo::{Oid, Snapshot};
use memrepo_memory::screen::suspect;

use super::collect::stored;
use super::edits::has;
use super::{Note, OpenFolder};
use crate::engine::digest::Candidate;
use crate::engine::{Context, Plan, Report, Write};
use crate::shelf::{Shelf, Standing};
use crate::state::ledger::{NoteRecord, NoteVersion};

impl OpenFolder {
    /// Removes or corrects the originals of what the repo has removed, and names any other copies of it.
    pub(super) fn plan_in_place(&self, note: &Note, cx: &Context, plan: &mut Plan, report: &mut Report) -> Result<()> {
        let Some(native) = note.bytes.clone().and_then(|bytes| Document::parse(bytes).ok()) else { return Ok(()) };
        let (shelf, path, file) = (&cx.shelves[self.shelf], self.scope.join(&note.name)?, self.path_of(&note.name));
        let agreed = note.record.agreed.as_ref().and_then(|agreed| stored(shelf, &agreed.blob)).unwrap_or_default();
        let (mut after, mut base) = (note.bytes.clone(), Some(agreed.bytes().to_vec()));
        for entry in native.entries() {
            let fact = self.fact_of(entry);
            if !matches!(shelf.standing_in(&path, fact)?, Standing::Removed) {
                continue;
            }
            let successor = successor(shelf, &path, fact)?;
            let in_native = successor.as_ref().map(|draft| self.links.draft_to_native(draft));
            match has(&agreed, fact).then(|| superseding(&path, after.as_deref(), entry, in_native)) {
                Some(Ok(bytes)) => {
                    let old = agreed.entries().find(|old| old.fact == fact).unwrap_or(entry);
                    (after, base) = (bytes, superseding(&path, base.as_deref(), old, successor).unwrap_or(base));
                }
                _ => report.warn(format!(
                    "{}:{} is a stale copy of something forgotten or corrected, in a note that is not collected: have the agent remove it",
                    cx.app.show(&file),
                    entry.line
                )),
            }
        }
        if after != note.bytes {
            // With no hash, the note is still known to have more than the repo does.
            let version = |blob: Oid| NoteVersion { hash: 0, blob: blob.to_string(), ours: false };
            let agreed = base.filter(|_| after.is_some()).map(|base| shelf.store(&base)).transpose()?.map(version);
            let ignored = after.as_deref().filter(|_| note.record.ignored == note.hash()).map(hash);
            plan.after.set_note(file.clone(), NoteRecord { agreed, ignored, ..note.record.clone() });
            plan.write(Write { backup: true, is_shared: true, ..Write::new(file, note.bytes.clone(), after) });
        }
        Ok(())
    }
}

/// What a removed entry has become, if the harness may be given that.
fn successor(shelf: &Shelf, path: &RepoPath, fact: Fact) -> Result<Option<Draft>> {
    let entry = shelf.removals()?.successor_in(&shelf.tip, path, fact)?;
    let may_be_given = |entry: &Entry| shelf.trusted && !entry.damaged && !entry.path.is_archived();
    let draft = entry.filter(may_be_given).map(|entry| Candidate::of(&entry).draft);
    Ok(draft.filter(|draft| suspect(&draft.markdown()).is_none()))
}

/// A note with one entry corrected or removed as the repo does it, description included. `None` once it is empty.
fn superseding(path: &RepoPath, note: Option<&[u8]>, old: &Block, new: Option<Draft>) -> Result<Option<Vec<u8>>> {
    let mut scratch = Snapshot::default();
    scratch.write(path, note.unwrap_or_default())?;
    let mut copies = scratch.entries_in(path)?;
    copies.retain(|entry| entry.fact == old.fact);
    match new.filter(|_| !copies.is_empty()) {
        Some(new) => _ = scratch.correct(&copies, &new)?,
        None => scratch.remove(&copies)?,
    }
    Ok(scratch.read(path)?.filter(|bytes| !bytes.is_empty()))
}
