//! From the repo's notes to the harness's folder.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::atomic;
use memrepo_memory::format::{Document, Draft, Kind, hash};
use memrepo_memory::screen::suspect;

use super::collect::stored;
use super::{INDEX, OpenFolder, form};
use crate::engine::digest::{Candidate, SCREENED};
use crate::engine::{Context, Plan, Report, Write};
use crate::shelf::Standing;
use crate::state::ledger::{Absence, NoteRecord, NoteVersion};

impl OpenFolder {
    /// Plans the notes, and returns those that the folder will then have in step with the repo.
    pub fn plan(
        &self,
        cx: &Context,
        is_leaving: bool,
        plan: &mut Plan,
        report: &mut Report,
    ) -> Result<BTreeSet<RepoPath>> {
        let shelf = &cx.shelves[self.shelf];
        let mut names: BTreeSet<&str> =
            shelf.tip.notes(&self.scope).map(RepoPath::within_scope).filter(|name| *name != INDEX).collect();
        names.extend(self.notes.iter().map(|note| note.name.as_str()));
        let mut present = BTreeSet::new();
        for name in names {
            let (path, file) = (self.scope.join(name)?, self.path_of(name));
            let note = self.notes.iter().find(|note| note.name == name);
            let before = note.and_then(|note| note.bytes.as_ref());
            let record = note.map_or_else(
                || NoteRecord { home: shelf.name.clone().unwrap_or_default(), ..NoteRecord::default() },
                |note| note.record.clone(),
            );
            let (agreed, blob) = (
                record.agreed.as_ref().filter(|_| before.is_some()),
                shelf.tip.blob_id(&path).map(|id| id.to_string()),
            );
            let ours = before.is_none() || agreed.is_some_and(|agreed| agreed.ours);
            let may_write = match before {
                _ if self.unreadable.iter().any(|obstacle| file.starts_with(obstacle)) => false,
                Some(_) => note.is_some_and(|note| note.is_replaceable),
                None => {
                    !is_leaving
                        && shelf.trusted
                        && record.absence.is_none_or(|absence| absence == Absence::Reset && cx.refill)
                }
            };
            let is_withdrawn = ours && (is_leaving || !shelf.trusted);
            if !may_write || (!is_withdrawn && agreed.is_some_and(|agreed| Some(&agreed.blob) == blob.as_ref())) {
                present.extend(before.map(|_| path));
                continue;
            }
            let native = before.and_then(|bytes| Document::parse(bytes.clone()).ok());
            let base = agreed.and_then(|agreed| stored(shelf, &agreed.blob));
            let is_declined = |base: &Document| {
                base.entries().any(|entry| matches!(shelf.standing(&self.scope, entry.fact), Ok(Standing::Declined)))
            };
            if !ours && base.as_deref().is_some_and(is_declined) {
                plan.after.set_note(file, NoteRecord { ignored: agreed.map(|agreed| agreed.hash), ..record });
                present.insert(path);
                continue;
            }
            let after = match shelf.tip.document(&path)?.filter(|_| !is_withdrawn) {
                _ if native.as_ref().is_some_and(|native| native.blocks().iter().any(|block| block.damaged)) => {
                    before.cloned()
                }
                None if shelf.tip.exists(&path) && !is_withdrawn => before.cloned(),
                None => None,
                Some(document) => {
                    // Text that the harness does not have yet must be trusted, and pass the screens.
                    let is_new = |raw: &[u8]| {
                        !base.as_ref().is_some_and(|base| base.blocks().iter().any(|old| base.raw(old) == raw))
                    };
                    let is_refused = |raw: &[u8], kind: Kind| {
                        is_new(raw)
                            && ((!shelf.trusted && kind.is_entry())
                                || str::from_utf8(raw).map_or(true, |text| suspect(text).is_some()))
                    };
                    let refused =
                        document.blocks().iter().filter(|block| is_refused(document.raw(block), block.kind)).count();
                    if refused == 0 {
                        Some(form::to_native(&document, native.as_ref(), &self.links))
                    } else {
                        // A note that lacked some of the repo's entries would delete them at its next edit, so it is all or nothing.
                        report.leave_out(
                            if shelf.trusted { SCREENED } else { "notes from a repo that is not trusted" },
                            1,
                        );
                        before
                            .filter(|_| !ours)
                            .inspect(|_| report.note(format!("{} is behind the repo's {path}", cx.app.show(&file))))
                            .cloned()
                    }
                }
            };
            present.extend(after.as_ref().map(|_| path));
            if after.as_ref() == before
                && (after.is_none()
                    || blob.is_none()
                    || report.notes.last().is_some_and(|last| last.contains("is behind")))
            {
                continue;
            }
            let version = NoteVersion {
                hash: after.as_deref().map_or(0, hash),
                blob: blob.filter(|_| after.is_some()).unwrap_or_default(),
                ours,
            };
            plan.intent.set_note(file.clone(), NoteRecord { intended: Some(version.clone()), ..record.clone() });
            plan.after.set_note(
                file.clone(),
                NoteRecord { home: record.home, agreed: after.is_some().then_some(version), ..NoteRecord::default() },
            );
            plan.write(Write { backup: !ours, ..Write::new(file, before.cloned(), after) });
        }
        Ok(present)
    }

    /// What belongs in the harness's index: the project's own entries, then a line for each note that is there.
    pub fn index_candidates(&self, cx: &Context, present: &BTreeSet<RepoPath>) -> Result<Vec<Candidate>> {
        let shelf = &cx.shelves[self.shelf];
        let mut candidates = Vec::new();
        if shelf.trusted {
            candidates.extend(shelf.tip.entries_in(&self.scope.memory_file())?.iter().map(Candidate::of));
            for note in present.iter().filter(|note| shelf.tip.exists(note)) {
                let listed = shelf.tip.index_line(note)?;
                candidates.push(listed.as_ref().map_or_else(
                    || Candidate::new(Draft::index_line(&format!("[[{}]]", note.link_target()))),
                    Candidate::of,
                ));
            }
        }
        candidates.iter_mut().for_each(|candidate| candidate.draft = self.links.draft_to_native(&candidate.draft));
        Ok(candidates)
    }
}

/// Takes our untouched notes out of folders that are no longer served.
pub fn retire(served: &[OpenFolder], plan: &mut Plan) -> Result<()> {
    let left: Vec<PathBuf> = plan
        .after
        .notes
        .keys()
        .filter(|path| !served.iter().any(|folder| path.starts_with(&folder.dir)))
        .cloned()
        .collect();
    for path in left {
        let (record, bytes) = (&plan.after.notes[&path], atomic::read(&path)?);
        let is_ours = [&record.agreed, &record.intended]
            .into_iter()
            .flatten()
            .any(|version| version.ours && Some(version.hash) == bytes.as_deref().map(hash));
        if is_ours || bytes.is_none() {
            plan.after.notes.remove(&path);
            plan.intent.notes.remove(&path);
            plan.write(Write::new(path, bytes, None));
        }
    }
    Ok(())
}
