//! Taking a line of a harness's index into the project's index.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Document, Draft, Entry, Fact, normalise};
use memrepo_memory::repo::Snapshot;
use memrepo_memory::wording::repeats;

use super::authors::Rights;
use crate::collect::Context;
use crate::collect::review::Answer;
use crate::native::{NativeFile, NativeFolder, Note};
use crate::report::{Cause, Item, Notice, Report};
use crate::repos::{OpenRepo, Standing};
use crate::state::ledger::State;

/// A line of the harness's index that the repo does not have.
pub struct NewLine<'a> {
    pub harness: &'static str,
    pub index: &'a NativeFile,
    pub number: usize,
    /// In the repo's form.
    pub draft: &'a Draft,
    /// The repo had it once.
    pub is_stale: bool,
}

/// New wordings for the lines of a project's index. They are made together, since each edit parses all of it again.
#[derive(Default)]
pub struct LineEdits {
    /// By the note that each line lists.
    queued: BTreeMap<RepoPath, (Entry, Draft)>,
    /// All that the harness's index has, in the repo's form.
    present: OnceCell<HashSet<Fact>>,
}

impl LineEdits {
    pub fn make(&mut self, tip: &mut Snapshot) -> Result<()> {
        tip.reword(std::mem::take(&mut self.queued).into_values())
    }
}

impl NewLine<'_> {
    /// A line follows its note: it is taken once the repo has the note as it stands.
    pub fn collect(
        &self,
        folder: &NativeFolder,
        cx: &mut Context,
        edits: &mut LineEdits,
        report: &mut Report,
    ) -> Result<State> {
        let (file, line) = (self.index.spec.path.clone(), self.number);
        let path = folder.target_of(&self.draft.text);
        if path.as_ref().is_some_and(|path| !folder.takes_note(path.within_scope())) {
            return Ok(State::Ignored);
        }
        let note = path.as_ref().and_then(|path| folder.note_at(path)).filter(|note| note.bytes.is_some());
        let (Some(path), Some(note)) = (path, note) else {
            report.note(Notice::LineWithoutNote { file, line });
            return Ok(State::Waiting);
        };
        let repo = &cx.repos[folder.repo];
        // Its line for somebody else's note gives way to the repo's.
        if Rights::of(cx.app, self.harness, repo.tip.document(&path)?.as_deref()) != Rights::Owner {
            return Ok(State::Placed);
        }
        let left_behind = if note.has_dropped && note.withheld.is_empty() { State::Dropped } else { State::Waiting };
        if !note.is_replaceable || !repo.tip.exists(&path) {
            if left_behind == State::Waiting {
                report.note(Notice::LineBeforeNote { file, line });
            }
            return Ok(left_behind);
        }
        let is_new_note = repo.tip.original(&path)?.is_none() && repo.tip.is_edited(&path);
        if self.is_stale
            && !note.has_kept
            && (note.is_stale || !is_new_note)
            && let Some(state) = self.as_earlier_wording(note, &repo.tip, &path, cx, report)?
        {
            return Ok(state);
        }
        if note.is_stale {
            return Ok(left_behind);
        }
        match self.past_that_it_tells(folder, note, &path, repo)? {
            // The note is about to lose that entry, and nothing would then tell that the line is stale.
            Some(Standing::Removed) if note.withheld.is_empty() => return Ok(State::Dropped),
            Some(_) => return Ok(left_behind),
            None => {}
        }
        self.write(folder, &mut cx.repos[folder.repo].tip, edits, &path, is_new_note)?;
        Ok(State::Own)
    }

    /// What follows the link.
    fn hook(&self) -> &str {
        Pointer::parse(&self.draft.text).map_or("", |pointer| pointer.rest)
    }

    /// The state of a line that the repo has replaced by another, unless it is to be taken back.
    /// As the harness's own, it is corrected to the repo's line by the next plan.
    fn as_earlier_wording(
        &self,
        note: &Note,
        tip: &Snapshot,
        path: &RepoPath,
        cx: &Context,
        report: &mut Report,
    ) -> Result<Option<State>> {
        if note.withheld.iter().any(|block| block.stands_for.is_some()) {
            return Ok(Some(State::Waiting));
        }
        if note.is_stale {
            return Ok(Some(State::Own));
        }
        let hook = normalise(self.hook().trim_start_matches(['—', '–', '-', ':']));
        if tip.editable(path)?.frontmatter().get("description").is_some_and(|text| normalise(&text) == hook) {
            return Ok(None);
        }
        let item = Item::held(&self.index.spec.path, self.draft.fact().0, self.number, Cause::Stale, &self.draft.text);
        Ok(match cx.reviews.ask(item, report) {
            Answer::Keep => None,
            Answer::Drop => Some(State::Own),
            Answer::Pending => Some(State::Waiting),
        })
    }

    /// The standing of an entry that the line repeats, where the harness's note has it and the repo has given it up.
    fn past_that_it_tells(
        &self,
        folder: &NativeFolder,
        note: &Note,
        path: &RepoPath,
        repo: &OpenRepo,
    ) -> Result<Option<Standing>> {
        let native = Document::parse(note.bytes.clone().unwrap_or_default())?;
        let held = repo.tip.editable(path)?;
        for entry in native.entries() {
            let standing = folder.standing_of_collected(note, folder.fact_of(entry), repo)?;
            if standing.is_past() && repeats(&self.draft.text, &entry.text, &held) {
                return Ok(Some(standing));
            }
        }
        Ok(None)
    }

    fn write(
        &self,
        folder: &NativeFolder,
        tip: &mut Snapshot,
        edits: &mut LineEdits,
        note: &RepoPath,
        is_new_note: bool,
    ) -> Result<()> {
        if edits.queued.contains_key(note) {
            edits.make(tip)?;
        }
        let draft = Draft::index_line(format!("[[{}]] {}", note.link_target(), self.hook()).trim_end());
        let lines = tip.index_lines(note)?;
        // The line of a note that is new, or that has lost what the line told, has just been made up.
        let is_made_up = |line: &Entry| is_new_note || !tip.is_committed(line);
        match (self.superseded(folder, edits, &lines, is_made_up), lines.last()) {
            (Some(old), _) => {
                edits.queued.insert(note.clone(), (old.clone(), Draft { meta: old.meta.clone(), ..draft }));
                Ok(())
            }
            (None, Some(last)) => tip.replace(last, &[last.document.retagged(last, &last.meta), draft.piece()]),
            (None, None) => tip.index(note, Some(self.hook())),
        }
    }

    /// Which of a note's lines in the repo this one replaces: one that the harness's index had and has no more,
    /// one that says nothing of its own, or one that has just been made up.
    fn superseded<'a>(
        &self,
        folder: &NativeFolder,
        edits: &LineEdits,
        lines: &'a [Entry],
        is_made_up: impl Fn(&Entry) -> bool,
    ) -> Option<&'a Entry> {
        let drafts = self.index.units().iter().filter_map(|unit| unit.draft.as_ref());
        let present = edits.present.get_or_init(|| drafts.map(|draft| folder.line_to_repo(draft).fact()).collect());
        let state = &self.index.state;
        let was_here =
            |line: &&Entry| state.declined.contains(&line.fact) || state.seen.iter().any(|seen| seen.fact == line.fact);
        let is_idle = |line: &&Entry| {
            is_made_up(line)
                || folder.line_to_repo(&line.draft()).fact() == self.draft.fact()
                || Pointer::parse(&line.text).is_none_or(|line| line.rest.is_empty())
        };
        let free = || lines.iter().filter(|line| !present.contains(&line.fact));
        free().find(was_here).or_else(|| free().find(is_idle))
    }
}
