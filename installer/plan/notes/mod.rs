//! From a project's notes in the repo to a harness's folder.

mod facts;
mod index;
mod stale;
mod whole;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use memrepo_memory::format::{Authors, hash};
use memrepo_memory::{RepoPath, atomic};

use super::update::FileUpdate;
use super::{Plan, Planner, Write};
use crate::native::{Harness, NativeFolder, Note};
use crate::render::Gate;
use crate::report::{NotePlacement, Report};
use crate::repos::{OpenRepo, Repos};
use crate::state::ledger::{Absence, NoteRecord, NoteVersion};

/// Plans one note.
struct NotePlanner<'a> {
    folder: &'a NativeFolder,
    note: &'a Note,
    repo: &'a OpenRepo,
    gate: Gate<'a>,
    harness: &'a Harness,
    repos: &'a Repos,
    /// The note is another's that the harness may no longer have. What it has added there stays.
    keeps_own_only: bool,
    /// Its place in the repo.
    path: RepoPath,
    file: PathBuf,
    plan: &'a mut Plan,
    report: &'a mut Report,
}

impl<'a> Planner<'a> {
    /// The gate to the harness's own folder for a project.
    fn gate_of(&self, folder: &NativeFolder) -> Gate<'a> {
        self.cx.gate(folder.repo).to(self.harness.adapter().name())
    }

    pub(super) fn plan_project(&mut self, folder: &NativeFolder, index: &FileUpdate) -> Result<()> {
        let repo = &self.cx.repos[folder.repo];
        let in_repo = repo.tip.notes(&folder.scope).filter(|path| **path != folder.scope.memory_file());
        let mut names: BTreeSet<&str> = in_repo.map(RepoPath::within_scope).collect();
        names.extend(folder.notes.iter().map(|note| note.name.as_str()));
        names.retain(|name| folder.takes_note(name));
        let mut present = BTreeSet::new();
        for name in names {
            let path = folder.scope.join(name)?;
            let record = NoteRecord { home: repo.name.clone().unwrap_or_default(), ..NoteRecord::default() };
            let unplaced = Note { name: name.to_owned(), record, ..Note::default() };
            let note = folder.note_at(&path).unwrap_or(&unplaced);
            if self.plan_note(folder, note, path.clone())? {
                let dropped = note.record.declined.keys().copied().collect();
                let copy = NotePlacement::copy(folder.repo, &path, &folder.path_of(&note.name), dropped);
                self.report.given.notes.extend((!folder.is_former).then_some(copy));
                present.insert(path);
            }
        }
        let has_lines = self.plan_index(folder, index, &present)?;
        if let Some(marker) = &folder.marker {
            let is_needed = !self.is_leaving() && (has_lines || !present.is_empty());
            self.generated.push((marker.clone(), Some(folder.checkout.root.display().to_string()), is_needed));
        }
        self.plan_facts_note(folder)
    }

    /// Returns whether the folder will have the note.
    fn plan_note(&mut self, folder: &NativeFolder, note: &Note, path: RepoPath) -> Result<bool> {
        let file = folder.path_of(&note.name);
        if folder.unreadable.iter().any(|obstacle| file.starts_with(obstacle)) {
            return Ok(note.bytes.is_some());
        }
        let repo = &self.cx.repos[folder.repo];
        let gate = self.gate_of(folder);
        let front = repo.tip.frontmatter(&path)?;
        let is_served = !self.is_leaving() && !folder.is_former && gate.check_note(&path, &front).is_ok();
        let is_barred = !self.harness.may_be_given || !gate.trusts_note(&path, &front);
        let is_anothers = note.record.placed && !Authors::of_note(&front).includes(self.harness.adapter().name());
        let keeps_own_only = is_barred && is_anothers;
        let (harness, repos) = (self.harness, self.cx.repos);
        let is_wanted = note.record.absence.is_none_or(|absence| absence == Absence::Reset && self.refill);
        let mut planner = NotePlanner {
            folder,
            note,
            repo,
            gate,
            harness,
            repos,
            keeps_own_only,
            path,
            file,
            plan: &mut self.plan,
            report: self.report,
        };
        match &note.bytes {
            Some(_) if !note.is_replaceable => planner.plan_in_place(),
            Some(_) if !harness.may_be_given && !note.is_ours() && !keeps_own_only => planner.plan_unserved(),
            None if !is_served || !is_wanted => Ok(false),
            _ => planner.plan_whole(note.is_ours() && !is_served),
        }
    }

    /// Takes our untouched notes out of folders that are no longer served.
    pub(super) fn retire_notes(&mut self) -> Result<()> {
        for path in self.plan.after.notes.outside(self.collected.dirs()) {
            let Some(record) = self.plan.after.notes.get(&path) else { continue };
            let bytes = atomic::read(&path)?;
            let is_this = |version: &NoteVersion| version.ours && Some(version.hash) == bytes.as_deref().map(hash);
            let is_ours = record.agreed.iter().chain(&record.intended).any(is_this);
            if is_ours || bytes.is_none() {
                self.plan.after.notes.remove(&path);
                self.plan.intent.notes.remove(&path);
                self.plan.write(Write::new(path, bytes, None));
            }
        }
        Ok(())
    }
}
