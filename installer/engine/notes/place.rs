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
use crate::engine::digest::{Candidate, DELETED, SCREENED};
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
            let record = NoteRecord { placed: record.placed || before.is_none(), ..record };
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
            let has_dropped = note.is_some_and(|note| note.has_dropped);
            let is_in_step =
                !is_withdrawn && !has_dropped && agreed.is_some_and(|agreed| Some(&agreed.blob) == blob.as_ref());
            let base = agreed.filter(|_| may_write && !is_in_step).and_then(|agreed| stored(shelf, &agreed.blob));
            let is_declined = |base: &Document| {
                base.entries().any(|entry| matches!(shelf.standing(&self.scope, entry.fact), Ok(Standing::Declined)))
            };
            let is_given_back = !ours && base.as_deref().is_some_and(is_declined);
            if is_given_back {
                plan.after
                    .set_note(file.clone(), NoteRecord { ignored: before.map(|bytes| hash(bytes)), ..record.clone() });
            }
            if !may_write
                || is_in_step
                || is_given_back
                || (shelf.tip.exists(&path) && shelf.tip.document(&path)?.is_none())
            {
                present.extend(before.map(|_| path));
                continue;
            }
            let held = shelf.tip.document(&path)?.filter(|_| !is_withdrawn);
            let shown = held.map(|held| shown(&held, base.as_deref(), &record, shelf.trusted, report)).transpose()?;
            let shown = shown.filter(|shown| shown.entries().next().is_some());
            let withheld = note.map_or(&[][..], |note| &note.withheld);
            let is_same = |base: &Document| match &shown {
                Some(shown) => {
                    shown.body().trim_ascii() == base.body().trim_ascii()
                        && shown.frontmatter().agrees_with(&base.frontmatter())
                }
                None => base.entries().next().is_none(),
            };
            present.extend((shown.is_some() || !withheld.is_empty()).then_some(path));
            if !has_dropped && (base.as_deref().is_some_and(is_same) || (before.is_none() && shown.is_none())) {
                continue;
            }
            let native = before.and_then(|bytes| Document::parse(bytes.clone()).ok());
            let eol = native.as_ref().map_or("\n", Document::line_ending).as_bytes();
            let ours_first = shown.as_ref().map(|shown| form::to_native(shown, native.as_ref(), &self.links));
            let parts: Vec<Vec<u8>> =
                ours_first.into_iter().chain(withheld.iter().map(|block| [block, eol].concat())).collect();
            let after = (!parts.is_empty()).then(|| parts.join(eol));
            let version = NoteVersion {
                hash: after.as_deref().filter(|_| withheld.is_empty()).map_or(0, hash),
                blob: after
                    .as_ref()
                    .map(|_| shelf.store(shown.as_ref().map_or(&[], Document::bytes)))
                    .transpose()?
                    .map(|id| id.to_string())
                    .unwrap_or_default(),
                ours,
            };
            plan.intent.set_note(file.clone(), NoteRecord { intended: Some(version.clone()), ..record.clone() });
            plan.after.set_note(
                file.clone(),
                NoteRecord { agreed: after.is_some().then_some(version), absence: None, ignored: None, ..record },
            );
            plan.write(Write {
                backup: !ours,
                is_shared: !withheld.is_empty(),
                ..Write::new(file, before.cloned(), after)
            });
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

/// A note without what the harness deleted from it, and without new text that is not trusted or fails a screen.
fn shown(
    note: &Document,
    base: Option<&Document>,
    record: &NoteRecord,
    is_trusted: bool,
    report: &mut Report,
) -> Result<Document> {
    Ok(Document::parse(note.rewrite(|_, block| {
        let raw = note.raw(block);
        let reason = match str::from_utf8(raw) {
            _ if record.declined.contains_key(&block.fact) => DELETED,
            _ if base.is_some_and(|base| base.blocks().iter().any(|old| base.raw(old) == raw)) => return None,
            _ if !is_trusted && block.kind != Kind::Frontmatter => "from a repo that is not trusted",
            Ok(text) if suspect(text).is_none() => return None,
            _ => SCREENED,
        };
        report.leave_out(reason, usize::from(block.kind.is_entry()));
        Some(Vec::new())
    }))?)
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
