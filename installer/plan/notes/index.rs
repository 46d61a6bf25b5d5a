//! The index of a harness's folder of notes.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Draft, Fact, Kind};

use crate::native::NativeFolder;
use crate::plan::Planner;
use crate::plan::update::FileUpdate;
use crate::render::Candidate;
use crate::render::digest::Filter;
use crate::report::{Notice, Section};
use crate::state::ledger::State;

impl Planner<'_> {
    /// `present` are the notes that the folder will have.
    pub(super) fn plan_index(
        &mut self,
        folder: &NativeFolder,
        index: &FileUpdate,
        present: &BTreeSet<RepoPath>,
    ) -> Result<()> {
        let mut candidates = self.index_candidates(folder, present)?;
        if !self.serves(index) {
            // A note of ours that the harness has made its own keeps its line when we leave.
            candidates.retain(|line| {
                let note = folder.target_of(&line.draft.text).and_then(|path| folder.note_at(&path));
                let fact = line.draft.fact();
                note.is_some_and(|note| note.record.placed) && index.file.judged.iter().any(|seen| seen.key == fact)
            });
        }
        self.report.given.projects += usize::from(!candidates.is_empty());

        let mut native: HashSet<Fact> = index.kept.iter().map(|seen| seen.fact).collect();
        // A line that the harness keeps to itself stands for ours, whatever it says.
        let listed = notes_with_uncollected_lines(folder, index);
        for line in candidates.iter().filter(|line| !line.draft.kind.is_entry()) {
            if folder.target_of(&line.draft.text).is_some_and(|note| listed.contains(&note)) {
                native.insert(line.fact);
            }
        }
        let declined = index.file.state.declined.iter().copied().collect();
        let filter = Filter { native: &native, declined: &declined };
        let sections = [(Section::Project, &candidates[..])];
        let text = index.share(None, &sections, &filter, &mut self.plan, &mut self.report.given)?;
        if !index.limits().holds(&text) {
            self.report.note(Notice::IndexTooLong(index.file.spec.path.clone()));
        }
        Ok(())
    }

    /// What belongs in the harness's index: the project's own entries, then the lines of each note that is there.
    fn index_candidates(&self, folder: &NativeFolder, present: &BTreeSet<RepoPath>) -> Result<Vec<Candidate>> {
        let repo = &self.cx.repos[folder.repo];
        if !repo.trusted {
            return Ok(Vec::new());
        }
        let entries = repo.tip.entries_in(&folder.scope.memory_file())?;
        let mut candidates: Vec<Candidate> = entries.iter().map(|entry| Candidate::of(folder.repo, entry)).collect();
        for note in present.iter().filter(|note| repo.tip.exists(note)) {
            let lines = repo.tip.index_lines(note)?;
            candidates.extend(lines.iter().map(|line| Candidate::of(folder.repo, line)));
            if lines.is_empty() {
                candidates.push(Candidate::new(Draft::index_line(&format!("[[{}]]", note.link_target()))));
            }
        }
        for candidate in &mut candidates {
            candidate.draft = folder.line_to_native(&candidate.draft);
        }
        Ok(candidates)
    }
}

fn notes_with_uncollected_lines(folder: &NativeFolder, index: &FileUpdate) -> HashSet<RepoPath> {
    let mut notes = HashSet::new();
    for (unit, seen) in index.file.units().iter().zip(&index.file.judged) {
        if matches!(seen.state, State::Waiting | State::StaleEdit | State::Ignored)
            && let Some(line) = unit.draft.as_ref().filter(|draft| draft.kind == Kind::IndexLine)
        {
            notes.extend(folder.target_of(&line.text));
        }
    }
    notes
}
