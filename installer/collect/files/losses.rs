//! Entries that a file no longer has.

use std::collections::BTreeSet;

use anyhow::Result;
use memrepo_adapters::{About, IndexKind};
use memrepo_memory::format::{Entry, Fact};
use memrepo_memory::wording::Rewrites;

use super::FileCollector;
use crate::collect::loss::{is_most, is_own};
use crate::collect::review::Answer;
use crate::collect::rules::{Loss, Outcome, decide_loss};
use crate::native::NativeFile;
use crate::report::{Item, Notice};
use crate::repos::Standing;
use crate::state::ledger::State;

/// What a file has lost since it was last seen.
#[derive(Default)]
pub struct Lost {
    pub facts: BTreeSet<Fact>,
    /// How many entries it had.
    pub had: usize,
    /// The text that it has gained meanwhile.
    pub gained: Vec<String>,
    /// The last of the entries that the harness itself had written there.
    pub newest: Option<Fact>,
}

impl Lost {
    /// Whether the harness dropped just its newest entry and wrote nothing, which is not how room is made.
    fn is_taken_back(&self) -> bool {
        self.gained.is_empty() && self.facts.len() == 1 && self.facts.first() == self.newest.as_ref()
    }
}

impl FileCollector<'_, '_> {
    /// Acts on what the file has just lost, and judges again what is still waiting for an answer.
    pub(super) fn settle_losses(&mut self, file: &mut NativeFile, lost: &Lost) -> Result<()> {
        let is_loaded_whole = self.folder.is_some_and(|folder| folder.format.index_kind() == IndexKind::Whole);
        let is_limited = file.has_limit() && !is_loaded_whole && !lost.is_taken_back();
        let state = &mut file.state;
        if self.cx.refill {
            let refilled = std::mem::take(&mut state.lost);
            state.declined.retain(|fact| !refilled.contains(fact));
        }
        let mut waiting = std::mem::take(&mut state.gone);
        waiting.retain(|fact| state.declined.contains(fact));
        state.declined.extend(&lost.facts);

        let rewrites = if lost.facts.is_empty() { Rewrites::default() } else { self.rewrites(lost)? };
        let mut losses = Vec::new();
        for fact in lost.facts.union(&waiting) {
            let Some(entry) = self.live_entry(*fact)? else { continue };
            // A rule that several files had is the last one's to drop.
            let is_last_to_have_it = file.state.is_master && About::from_tag(&entry.meta) == Some(About::Rule);
            let loss = Loss {
                is_moved: self.in_a_note(&entry)?.is_some(),
                is_merged: rewrites.says(&entry.text),
                is_own: is_last_to_have_it || is_own(self.cx.app, self.adapter.name(), &entry),
                is_reset: false,
                is_limited,
                is_disputed: entry.dispute().is_some(),
                was_asked: !lost.facts.contains(fact),
                is_paused: self.terms.is_paused,
            };
            losses.push((entry, loss));
        }
        let unexplained = losses.iter().filter(|(_, loss)| !loss.is_moved && !loss.is_merged && !loss.was_asked);
        let is_reset = !file.is_abandoned() && !file.state.is_master && is_most(unexplained.count(), lost.had);

        let mut archived = Vec::new();
        let mut asked = Vec::new();
        let mut reset = 0;
        for (entry, loss) in losses {
            match decide_loss(&Loss { is_reset: is_reset && !loss.was_asked, ..loss }) {
                Outcome::Move => {
                    file.state.declined.remove(&entry.fact);
                    if let Some(copy) = self.in_a_note(&entry)? {
                        self.cx.repos[self.repo].tip.give_way(&entry, &copy)?;
                    }
                }
                Outcome::Archive => archived.push(entry),
                Outcome::Reset if self.cx.refill => _ = file.state.declined.remove(&entry.fact),
                Outcome::Reset => reset += usize::from(file.state.lost.insert(entry.fact)),
                Outcome::Evict => {}
                Outcome::Ask => asked.push(entry),
            }
        }
        self.report.archived += archived.len();
        self.cx.repos[self.repo].archive(&archived)?;
        self.ask_about(file, asked);
        if file.state.reset && !self.cx.refill {
            let seen = file.state.seen.iter();
            reset += seen.filter(|seen| seen.unsure && matches!(seen.state, State::Own | State::Placed)).count();
        }
        if (reset > 0 || file.state.reset) && !self.cx.refill {
            self.report.note(Notice::FileReset { file: file.spec.path.clone(), entries: reset });
        }
        self.forget_drops(file)
    }

    /// The new text that a lost entry may have been merged into: in this file or, for an index, in a changed note.
    fn rewrites(&self, lost: &Lost) -> Result<Rewrites> {
        let mut texts = lost.gained.clone();
        let tip = &self.cx.repos[self.repo].tip;
        if self.folder.is_some() {
            for note in tip.edited().filter(|path| path.scope() == self.scope && !path.is_inbox()) {
                texts.extend(tip.entries_in(note)?.iter().map(|entry| entry.text.clone()));
            }
        }
        Ok(Rewrites::new(&texts))
    }

    /// The entry in use that a unit of this file stood for. A project's index stands for that project's `MEMORY.md`.
    pub(super) fn live_entry(&self, fact: Fact) -> Result<Option<Entry>> {
        let tip = &self.cx.repos[self.repo].tip;
        let found = match self.folder {
            Some(_) => tip.find_in(&self.scope.memory_file(), fact)?,
            None => tip.find(&self.scope, fact)?,
        };
        Ok(found.filter(|entry| entry.kind.is_entry() && !entry.path.is_archived()))
    }

    /// The repo's copy of an entry in a note that the folder has, with that entry in it.
    pub(super) fn in_a_note(&self, entry: &Entry) -> Result<Option<Entry>> {
        let Some(folder) = self.folder else { return Ok(None) };
        for note in folder.notes.iter().filter(|note| note.bytes.is_some() && note.is_replaceable) {
            if !note.record.declined.contains_key(&entry.fact)
                && let Some(copy) = self.cx.repos[self.repo].tip.find_in(&self.scope.join(&note.name)?, entry.fact)?
            {
                return Ok(Some(copy));
            }
        }
        Ok(None)
    }

    /// Puts one question for the file. Either answer keeps the entries out of it.
    fn ask_about(&mut self, file: &mut NativeFile, mut entries: Vec<Entry>) {
        if entries.is_empty() {
            return;
        }
        let facts: BTreeSet<Fact> = entries.iter().map(|entry| entry.fact).collect();
        let explanations: Vec<Entry> = entries.iter().flat_map(Entry::explanations).collect();
        entries.extend(explanations.into_iter().filter(|reason| !facts.contains(&reason.fact)));
        entries.sort_by_key(|entry| (entry.path.clone(), entry.index));
        if self.cx.reviews.ask(Item::gone(&file.spec.path, self.repo, &entries), self.report) == Answer::Pending {
            file.state.gone = facts;
        }
    }

    /// What has left the repo too need not be kept out of the file any longer.
    fn forget_drops(&self, file: &mut NativeFile) -> Result<()> {
        let state = &mut file.state;
        for fact in state.declined.clone() {
            let is_in_use = matches!(self.standing(fact)?, Standing::Current(entry) if !entry.path.is_archived());
            if !is_in_use && !self.is_elsewhere(fact)? {
                state.declined.remove(&fact);
            }
        }
        state.lost.retain(|fact| state.declined.contains(fact));
        Ok(())
    }
}
