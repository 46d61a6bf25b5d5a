//! The index of a harness's folder of notes: which entries and lines it is given, in which order and under which headings.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use memrepo_adapters::IndexKind;
use memrepo_memory::RepoPath;
use memrepo_memory::format::link::{Pointer, is_index_heading};
use memrepo_memory::format::{Draft, Entry, Fact, Kind};

use crate::native::NativeFolder;
use crate::native::contents::UNDER;
use crate::native::outline::{keys_in, note_key};
use crate::plan::Planner;
use crate::plan::update::{FileUpdate, IndexItem};
use crate::render::{Candidate, Gate};
use crate::report::{Notice, Prompt, PromptKind};
use crate::repos::OpenRepo;
use crate::state::ledger::State;

impl Planner<'_> {
    /// `present` are the notes that the folder will have. Returns whether the project has anything for the index.
    pub(super) fn plan_index(
        &mut self,
        folder: &NativeFolder,
        index: &FileUpdate,
        present: &BTreeSet<RepoPath>,
    ) -> Result<bool> {
        let repo = &self.cx.repos[folder.repo];
        let gate = self.gate_of(folder);
        let is_withheld =
            |note: &RepoPath| repo.tip.entries_in(note).is_ok_and(|all| !all.iter().any(|it| gate.trusts(it)));
        let was_there = |note: &RepoPath| repo.removals().is_ok_and(|past| past.knows(note));
        let is_gone = |note: RepoPath| {
            !present.contains(&note) && if repo.tip.exists(&note) { is_withheld(&note) } else { was_there(&note) }
        };
        let index = &index.without_lines(|line| folder.target_of(line).is_some_and(is_gone));
        let mut items = if gate.is_open() { self.index_items(folder, index, present)? } else { Vec::new() };
        let mut title = own_title(repo, folder)?;
        if !self.serves(index) || folder.is_former {
            title = None;
            // A note of ours that the harness has made its own keeps its line when we leave.
            let judged: HashSet<Fact> = index.file.judged.iter().map(|seen| seen.key).collect();
            items.retain(|item| {
                let draft = &item.candidate.draft;
                let note = folder.target_of(&draft.text).and_then(|path| folder.note_at(&path));
                let is_there = judged.contains(&draft.fact());
                note.is_some_and(|note| note.record.placed) && is_there && self.harness.may_be_given
            });
        }
        if !items.is_empty() {
            self.report.given.folders.insert(folder.dir.clone());
        }
        // Gemini may have several folders for one project.
        if !items.is_empty() && self.given_projects.insert(folder.checkout.root.clone()) {
            self.report.given.projects += 1;
        }
        let text = index.lay_out(title.as_deref(), &items, &mut self.plan, &mut self.report.given)?;
        if !index.limits().holds(&text) && folder.format.index_kind() != IndexKind::Whole {
            self.report.note(Notice::IndexTooLong(index.file.spec.path.clone()));
        }
        if !text.is_empty() && !folder.is_former && !self.harness.layout.switched_off.contains(&folder.dir) {
            let checkout = Some(folder.checkout.root.clone());
            self.report.given.prompts.push(Prompt { checkout, ..index.prompt(PromptKind::Index, text) });
        }
        Ok(!items.is_empty())
    }

    /// The project's own entries and the lines of each note that is there, in the order that the repo keeps.
    fn index_items(
        &self,
        folder: &NativeFolder,
        index: &FileUpdate,
        present: &BTreeSet<RepoPath>,
    ) -> Result<Vec<IndexItem>> {
        let repo = &self.cx.repos[folder.repo];
        let path = folder.scope.memory_file();
        let document = repo.tip.document(&path)?.unwrap_or_default();
        let gate = self.gate_of(folder);
        let mut lines = note_lines(gate, repo, folder, index, present)?;
        let harness = self.harness.adapter().name();
        let item = |mut candidate: Candidate, sections: Vec<String>| {
            let entry = candidate.origin.as_ref().map(|(_, entry)| entry).filter(|entry| entry.kind.is_entry());
            if let Some(entry) = entry {
                candidate.draft.kind = entry.kind;
            }
            let is_native = entry.is_none_or(|entry| entry.source().is_some_and(|from| from.starts_with(harness)));
            candidate.draft = folder.line_to_native(&candidate.draft);
            candidate.draft.meta.remove(UNDER);
            let sections = sections.iter().map(|heading| folder.format.heading_to_native(heading)).collect();
            IndexItem { candidate, sections, is_native }
        };
        let runs = document.blocks().iter().filter_map(|block| keys_in(document.raw(block)));
        let mut marked: Vec<&str> = runs.flatten().collect();
        let mut items = Vec::new();
        for block in Entry::blocks_of(&path, &document) {
            let mut sections = block.headings.sections.clone();
            if block.kind.is_entry() {
                sections.retain(|section| !is_index_heading(section));
                items.push(item(Candidate::of(gate, &block), sections));
                continue;
            }
            for key in keys_in(block.raw()).unwrap_or_default() {
                // Of a note's several lines, those that no mark asks for come first, as they stand at the top.
                let own: Vec<usize> = (0..lines.len()).filter(|at| note_key(&lines[*at].0) == key).collect();
                let asked = marked.iter().filter(|other| **other == key).count();
                marked.remove(0);
                if let Some(at) = own.get(own.len().saturating_sub(asked)).copied() {
                    items.push(item(lines.remove(at).1, sections.clone()));
                }
            }
        }
        // The other lines go before the first heading, since they would seem to belong under any that they followed.
        let unheaded = items.iter().rposition(|item| item.sections.is_empty()).map_or(0, |last| last + 1);
        items.splice(unheaded..unheaded, lines.into_iter().map(|(_, line)| item(line, Vec::new())));
        Ok(items)
    }
}

/// The title that a harness gave its index. Until one does, the repo's file is called as its folder is, or once was.
fn own_title(repo: &OpenRepo, folder: &NativeFolder) -> Result<Option<String>> {
    let document = repo.tip.document(&folder.scope.memory_file())?.unwrap_or_default();
    let title = document.blocks().iter().find(|block| block.kind == Kind::Heading(1));
    let is_folder_name = |title: &str| {
        let suffix = title.rsplit_once('-').map_or("", |(_, suffix)| suffix);
        let is_hash = suffix.len() == 6 && suffix.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash || folder.scope.prefix() == format!("projects/{title}/")
    };
    Ok(title.map(|title| title.text.clone()).filter(|title| !is_folder_name(title)))
}

/// The lines for the notes that are `present`, each with its note, in the order of the repo's index.
fn note_lines(
    gate: Gate,
    repo: &OpenRepo,
    folder: &NativeFolder,
    index: &FileUpdate,
    present: &BTreeSet<RepoPath>,
) -> Result<Vec<(RepoPath, Candidate)>> {
    // A line that the harness keeps to itself stands for ours, whatever it says.
    let mut uncollected = HashSet::new();
    let mut prose = String::new();
    let kept: HashSet<Fact> = index.kept.iter().map(|seen| seen.key).collect();
    for (unit, seen) in index.file.units().iter().zip(&index.file.judged) {
        let Some(draft) = unit.draft.as_ref().filter(|_| kept.contains(&seen.key)) else { continue };
        if draft.kind.is_entry() {
            prose.extend([&draft.text, "\n"]);
        } else if matches!(seen.state, State::Waiting | State::StaleEdit | State::Ignored) {
            uncollected.extend(folder.target_of(&draft.text));
        }
    }
    for entry in repo.tip.entries_in(&folder.scope.memory_file())? {
        if gate.trusts(&entry) && !index.file.state.declined.contains(&entry.fact) {
            prose.extend([&entry.text, "\n"]);
        }
    }
    let mut lines = Vec::new();
    for note in present.iter().filter(|note| repo.tip.exists(note) && !uncollected.contains(*note)) {
        let mut listed = repo.tip.index_lines(note)?;
        let is_trusted = gate.trusts_note(note, &repo.tip.frontmatter(note)?);
        listed.retain(|line| is_trusted && gate.trusts(line));
        // Two lines that only repeat the sides of a dispute in the note are no dispute of their own. The harness's own stays.
        if listed.len() > 1 && repo.tip.entries_in(note)?.iter().any(|entry| entry.dispute().is_some()) {
            listed.sort_by_key(|line| index.kept.iter().all(|own| own.fact != line.fact));
            listed.dedup_by(|line, before| line.dispute().is_some() && line.dispute() == before.dispute());
        }
        let is_mentioned = folder.mentions(&prose, note);
        if is_mentioned {
            let description = repo.tip.editable(note)?.frontmatter().get("description");
            listed.retain(|line| !is_made_up(line, description.as_deref()));
        } else if listed.is_empty() {
            let line = Candidate::new(Draft::index_line(&format!("[[{}]]", note.link_target())));
            lines.push((usize::MAX, note.clone(), line));
        }
        lines.extend(listed.iter().map(|line| (line.index, note.clone(), Candidate::of(gate, line))));
    }
    lines.sort_by_key(|(place, ..)| *place);
    Ok(lines.into_iter().map(|(_, note, line)| (note, line)).collect())
}

/// Whether a line says no more than the one that memrepo writes for a note that has none.
fn is_made_up(line: &Entry, description: Option<&str>) -> bool {
    let rest = Pointer::parse(&line.text).map_or("", |pointer| pointer.rest);
    rest.is_empty() || rest.strip_prefix("— ") == description
}
