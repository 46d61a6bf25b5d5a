//! Laying the repo's entries and lines out in a harness's index, around its own.

use std::collections::HashSet;

use anyhow::Result;
use memrepo_memory::format::{Document, Draft, Fact, Kind, Piece};

use super::{FILL, FileUpdate, as_measured};
use crate::native::outline::{Line, Section};
use crate::plan::Plan;
use crate::render::{Admitted, Candidate, Escape, admit_text};
use crate::report::{self, Given, Outcome, Placement, Reason};
use crate::state::ledger::{Seen, State};

/// What is written for an item, or nothing where the harness has it already, or why it is left out.
type Chosen = Result<Option<Admitted<Draft>>, Reason>;

/// An entry or line that belongs in the index.
pub struct IndexItem {
    pub candidate: Candidate,
    pub sections: Vec<String>,
    /// The harness wrote it, on this machine or another. Such text may fill the index, so that it arrives whole.
    pub is_native: bool,
}

impl FileUpdate<'_> {
    /// The same update, in which those of the harness's own index lines go that `is_dead` picks.
    pub fn without_lines(&self, is_dead: impl Fn(&str) -> bool) -> Self {
        let mut update = self.clone();
        for (at, unit) in self.file.units().iter().enumerate() {
            // A line that is being corrected is judged by its new wording.
            let Some(line) = self.edits.get(&at).map_or(unit.draft.as_ref(), |drafts| drafts.first()) else { continue };
            if unit.kind == Kind::IndexLine && is_dead(&line.text) {
                update.edits.insert(at, Vec::new());
                update.kept.retain(|seen| seen.key != unit.key && seen.key != line.fact());
            }
        }
        update
    }

    /// Plans the index, and returns its text as the harness will measure it. The harness's own lines stay where they are.
    pub fn lay_out(
        &self,
        title: Option<&str>,
        items: &[IndexItem],
        plan: &mut Plan,
        given: &mut Given,
    ) -> Result<String> {
        let theirs = Document::parse(self.theirs())?;
        let mut choices = self.choose_for_index(&theirs, items);
        let mut after = self.woven(&theirs, title, items, &choices);
        // The blank lines around headings and paragraphs take room too.
        while !self.limits().holds(&as_measured(&after))
            && let Some(last) = choices.iter_mut().rfind(|choice| matches!(choice, Ok(Some(_))))
        {
            *last = Err(Reason::NoRoom);
            after = self.woven(&theirs, title, items, &choices);
        }

        let mut ours = Vec::new();
        for (item, choice) in items.iter().zip(&choices) {
            let outcome = match choice {
                Ok(Some(draft)) => {
                    ours.push(Seen::new(draft.fact(), item.candidate.fact, State::Placed).saying(Some(draft)));
                    Outcome::Given
                }
                Ok(None) => Outcome::Known,
                Err(reason) => Outcome::LeftOut(*reason),
            };
            let file = self.file.spec.path.as_path().into();
            let entry = item.candidate.origin.clone();
            given.placements.push(Placement {
                pointer: None,
                is_description: false,
                entry,
                file,
                section: report::Section::Project,
                outcome,
            });
        }
        let woven = Document::parse(after.clone())?;
        let headings = woven.blocks().iter().filter(|block| matches!(block.kind, Kind::Heading(_)));
        ours.extend(headings.map(|heading| Seen::new(heading.fact, heading.fact, State::Framing)));
        // The harness may have spaced our lines in its own way.
        if let Some(before) = self.file.bytes.clone().and_then(|bytes| Document::parse(bytes).ok())
            && says(&before).eq(says(&woven))
        {
            after = before.bytes().to_vec();
        }
        let text = as_measured(&after);
        self.finish(after, ours, None, plan)?;
        Ok(text)
    }

    fn choose_for_index(&self, theirs: &Document, items: &[IndexItem]) -> Vec<Chosen> {
        let known: HashSet<Fact> = self.kept.iter().map(|seen| seen.fact).collect();
        let mut outline = Section::of(theirs);
        let mut rooms = [self.limits(), self.limits().percent(FILL)];
        for room in &mut rooms {
            room.spend(&as_measured(theirs.bytes()));
        }
        let escape: Escape = &|text| self.adapter.admit(text);
        let mut offered = HashSet::new();
        let mut choose = |item: &'_ IndexItem| {
            let candidate = &item.candidate;
            if known.contains(&candidate.fact) {
                return Ok(None);
            } else if let Some(reason) = candidate.barred() {
                return Err(reason);
            } else if !offered.insert((candidate.fact, item.sections.clone())) {
                return Ok(None);
            } else if self.file.state.declined.contains(&candidate.fact) {
                return Err(Reason::Deleted);
            }
            let draft = candidate.admitted(escape)?;
            let mut cost = draft.markdown() + "\n";
            if !outline.has(&item.sections) {
                // Without its heading an entry may mean the opposite, as "Force-push" does under "Never".
                admit_text(escape, &item.sections.join("\n"))?;
                cost += &format!("\n## {}\n", item.sections.join(" "));
            }
            if !rooms[usize::from(!item.is_native)].holds(&cost) {
                return Err(Reason::NoRoom);
            }
            for room in &mut rooms {
                room.spend(&cost);
            }
            outline.visit(&item.sections);
            Ok(Some(draft))
        };
        items.iter().map(&mut choose).collect()
    }

    /// The harness's own text, with each chosen item after the one that it follows in the repo.
    fn woven(&self, theirs: &Document, title: Option<&str>, items: &[IndexItem], choices: &[Chosen]) -> Vec<u8> {
        let mut outline = Section::of(theirs);
        let is_any_chosen = choices.iter().any(|choice| matches!(choice, Ok(Some(_))));
        if let Some(Ok(title)) = title.map(|title| admit_text(&|text| self.adapter.admit(text), title))
            && is_any_chosen
            && theirs.blocks().is_empty()
        {
            outline.insert(Line::new(Piece::heading(1, &title)));
        }
        for (item, choice) in items.iter().zip(choices) {
            match choice {
                Ok(Some(draft)) if item.is_native => outline.visit(&item.sections).insert(Line::new(draft.piece())),
                // What others add does not push ahead of the harness's own lines.
                Ok(Some(draft)) => outline.visit(&item.sections).or_last().insert(Line::new(draft.piece())),
                Ok(None) if outline.has(&item.sections) => {
                    let section = outline.visit(&item.sections);
                    for seen in self.kept.iter().filter(|seen| seen.fact == item.candidate.fact) {
                        section.pass(seen.key);
                    }
                }
                _ => {}
            }
        }
        // A heading goes with the last of the harness's lines under it.
        let units = self.file.units();
        let emptied = self.edits.keys().map(|at| &units[*at].sections);
        let emptied: HashSet<&[String]> =
            emptied.flat_map(|path| (1..=path.len()).map(|depth| &path[..depth])).collect();
        let mut is_pruned = false;
        outline.each(&mut Vec::new(), &mut |path, section| {
            section.children.retain(|child| {
                let goes =
                    child.is_empty() && emptied.contains(&[path, std::slice::from_ref(&child.name)].concat()[..]);
                is_pruned |= goes;
                !goes
            });
        });
        if is_any_chosen || is_pruned { outline.bytes(theirs) } else { theirs.bytes().to_vec() }
    }
}

fn says(document: &Document) -> impl Iterator<Item = (Fact, String)> {
    document.blocks().iter().map(|block| (block.fact, block.meta.to_string()))
}
