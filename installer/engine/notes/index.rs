//! The lines of the harness's index, both ways.

use std::collections::BTreeSet;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Document, Draft, Entry, Fact, normalise};
use memrepo_memory::merge::repeats;

use super::{Note, OpenFolder};
use crate::engine::digest::Candidate;
use crate::engine::store::OpenStore;
use crate::engine::{Cause, Context, Item, Report};
use crate::shelf::Shelf;
use crate::state::ledger::State;

/// A line of the harness's index that the repo does not have.
pub struct NewLine<'a> {
    pub index: &'a OpenStore,
    pub number: usize,
    /// In the repo's form.
    pub draft: &'a Draft,
    /// The repo had it once.
    pub is_stale: bool,
}

impl OpenFolder {
    /// Takes a line into the repo's index, unless its note waits.
    pub fn collect_index_line(&self, line: &NewLine, cx: &mut Context, report: &mut Report) -> Result<State> {
        let path = self.links.target(&line.draft.text);
        let is_target = |note: &&Note| path.as_ref().is_some_and(|path| path.within_scope() == note.name);
        let note = self.notes.iter().find(is_target).filter(|note| note.bytes.is_some());
        let shelf = &cx.shelves[self.shelf];
        let is_shared =
            note.is_some_and(|note| note.is_replaceable) && path.as_ref().is_some_and(|path| shelf.tip.exists(path));
        let why = match note.zip(path.as_ref()) {
            Some((note, path)) if is_shared => return self.take_line(line, note, path, cx, report),
            Some((note, _)) if note.has_dropped && note.withheld.is_empty() => return Ok(State::Dropped),
            Some(_) => "the repo does not have its note as it stands",
            None => "it links to no note in that folder. To have it collected, put the link after its words",
        };
        report.note(format!("{}:{} is not collected: {why}", cx.app.show(&line.index.store.path), line.number));
        Ok(State::Waiting)
    }

    fn take_line(
        &self,
        line: &NewLine,
        note: &Note,
        path: &RepoPath,
        cx: &mut Context,
        report: &mut Report,
    ) -> Result<State> {
        let shelf = &cx.shelves[self.shelf];
        let is_new = shelf.tip.original(path)?.is_none() && shelf.tip.edited().any(|edited| edited == path);
        let rest = Pointer::parse(&line.draft.text).map_or("", |pointer| pointer.rest);
        if line.is_stale && !note.has_kept && (note.is_stale || !is_new) {
            // As the harness's own it is corrected, which must wait while the note's own change does.
            if note.withheld.iter().any(|block| block.stands_for.is_some()) {
                return Ok(State::Waiting);
            } else if note.is_stale {
                return Ok(State::Own);
            }
            let description = shelf.tip.editable(path)?.frontmatter().get("description");
            if description
                .is_none_or(|text| normalise(&text) != normalise(rest.trim_start_matches(['—', '–', '-', ':'])))
            {
                let item = Item::held(
                    &line.index.store.path,
                    line.draft.fact().0,
                    line.number,
                    Cause::Stale,
                    &line.draft.text,
                );
                match cx.decided(item.id) {
                    Some(true) => {}
                    Some(false) => return Ok(State::Own),
                    None => {
                        report.items.push(item);
                        return Ok(State::Waiting);
                    }
                }
            }
        }
        let shelf = &mut cx.shelves[self.shelf];
        if note.is_stale || self.tells_of_the_past(line.draft, note, path, shelf)? {
            // It may repeat the forgotten text in other words.
            return Ok(if note.has_dropped && note.withheld.is_empty() { State::Dropped } else { State::Waiting });
        }
        let draft = Draft::index_line(format!("[[{}]] {rest}", path.link_target()).trim_end());
        let lines = shelf.tip.index_lines(path)?;
        match (self.superseded(line, &lines, is_new), lines.last()) {
            (Some(old), _) => shelf.tip.replace(old, &[Draft { meta: old.meta.clone(), ..draft }.piece()])?,
            (None, Some(last)) => {
                shelf.tip.replace(last, &[last.document.retagged(last, &last.meta), draft.piece()])?
            }
            (None, None) => shelf.tip.index(path, Some(rest))?,
        }
        Ok(State::Own)
    }

    /// Whether a line repeats an entry that the harness's note has and the repo has given up.
    fn tells_of_the_past(&self, line: &Draft, note: &Note, path: &RepoPath, shelf: &Shelf) -> Result<bool> {
        let (native, held) = (Document::parse(note.bytes.clone().unwrap_or_default())?, shelf.tip.editable(path)?);
        for entry in native.entries() {
            if self.standing(note, self.fact_of(entry), shelf)?.is_past() && repeats(&line.text, &entry.text, &held) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Which of a note's lines in the repo a new one replaces: one that this index had and has no more,
    /// one that says nothing of its own, or the one just made up for a new note.
    fn superseded<'a>(&self, new: &NewLine, lines: &'a [Entry], is_new_note: bool) -> Option<&'a Entry> {
        let units = new.index.contents.iter().flat_map(|contents| &contents.units);
        let present: BTreeSet<Fact> =
            units.filter_map(|unit| Some(self.links.draft_to_repo(unit.draft.as_ref()?).fact())).collect();
        let memory = &new.index.memory;
        let was_here = |line: &&Entry| {
            memory.declined.contains(&line.fact) || memory.seen.iter().any(|seen| seen.fact == line.fact)
        };
        let is_idle = |line: &&Entry| {
            is_new_note
                || self.links.draft_to_repo(&line.draft()).fact() == new.draft.fact()
                || Pointer::parse(&line.text).is_none_or(|line| line.rest.is_empty())
        };
        let free = || lines.iter().filter(|line| !present.contains(&line.fact));
        free().find(was_here).or_else(|| free().find(is_idle))
    }

    /// What belongs in the harness's index: the project's own entries, then the lines of each note that is there.
    pub fn index_candidates(&self, cx: &Context, present: &BTreeSet<RepoPath>) -> Result<Vec<Candidate>> {
        let shelf = &cx.shelves[self.shelf];
        let mut candidates = Vec::new();
        if shelf.trusted {
            candidates.extend(shelf.tip.entries_in(&self.scope.memory_file())?.iter().map(Candidate::of));
            for note in present.iter().filter(|note| shelf.tip.exists(note)) {
                let lines = shelf.tip.index_lines(note)?;
                candidates.extend(lines.iter().map(Candidate::of));
                if lines.is_empty() {
                    candidates.push(Candidate::new(Draft::index_line(&format!("[[{}]]", note.link_target()))));
                }
            }
        }
        candidates.iter_mut().for_each(|candidate| candidate.draft = self.links.draft_to_native(&candidate.draft));
        Ok(candidates)
    }
}
