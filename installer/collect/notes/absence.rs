//! Notes and entries that a harness no longer has, or has under another name.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::format::{Document, Entry, Fact};
use memrepo_memory::history::{Files, renamed_notes};
use memrepo_memory::repo::Placed;
use memrepo_memory::screen::suspect;
use memrepo_memory::wording::Rewrites;

use memrepo_memory::RepoPath;

use super::authors::Rights;
use super::{NoteCollector, note_changes};
use crate::collect::loss::is_own;
use crate::collect::review::Answer;
use crate::collect::rules::{Loss, Outcome, decide_loss};
use crate::native::{NativeFile, Note, has};
use crate::report::Item;
use crate::state::ledger::Absence;

impl NoteCollector<'_, '_> {
    /// The texts that have left one file of the folder and come to another since it was last read.
    pub(super) fn find_moved(&self, notes: &[Note]) -> BTreeSet<Fact> {
        let mut left = BTreeSet::new();
        let mut came = BTreeSet::new();
        let mut compare = |before: BTreeSet<Fact>, now: BTreeSet<Fact>| {
            left.extend(before.difference(&now));
            came.extend(now.difference(&before));
        };
        let changed = notes.iter().filter(|note| note.record.agreed.as_ref().map(|it| it.hash) != note.hash());
        for note in changed.filter(|note| note.bytes.is_some() || note.is_newly_gone()) {
            let native = Document::parse(note.bytes.clone().unwrap_or_default()).unwrap_or_default();
            let before = self.agreed(note).unwrap_or_default().entries().map(|entry| entry.fact).collect();
            compare(before, native.entries().map(|entry| self.folder.fact_of(entry)).collect());
        }
        if let Some(index) = self.index {
            let drafts = index.units().iter().filter_map(|unit| unit.draft.as_ref());
            let now = drafts.map(|draft| self.folder.line_to_repo(draft).fact()).collect();
            compare(index.state.seen.iter().map(|seen| seen.fact).collect(), now);
        }
        &left & &came
    }

    /// Renames in the repo each note that has gone and has turned up under a new name. It is then an edit like any other.
    /// Somebody else's note keeps its name there. Returns each file that stands for such a note, with that name.
    pub(super) fn follow_renames(&mut self, notes: &mut Vec<Note>) -> Result<Vec<(String, String)>> {
        let folder = self.folder;
        let mut gone = Files::new();
        for note in notes.iter().filter(|note| note.is_newly_gone()) {
            let path = folder.scope.join(&note.name)?;
            if let Some(version) = self.agreed(note).or(self.repo().tip.document(&path)?) {
                gone.insert(path, version);
            }
        }
        let mut aliases = Vec::new();
        if gone.is_empty() || self.terms.is_paused {
            return Ok(aliases);
        }
        let mut came = Files::new();
        for note in notes.iter().filter(|note| note.record.agreed.is_none() && suspect(&note.name).is_none()) {
            let path = folder.scope.join(&note.name)?;
            if let Some(Ok(native)) = note.bytes.clone().map(Document::parse)
                && !self.repo().tip.exists(&path)
            {
                came.insert(path, Arc::new(folder.format.note_to_repo(&native, None, &folder.links)?));
            }
        }
        for (old, new) in renamed_notes(&gone, &came) {
            // A note whose text has gone to a third is not the new one, however alike their words are.
            let shares_an_entry = gone[&old].entries().any(|entry| has(&came[&new], entry.fact));
            let mut entries = gone[&old].entries().chain(came[&new].entries());
            if !shares_an_entry && entries.any(|entry| self.moved.contains(&entry.fact)) {
                continue;
            }
            let place = |path: &RepoPath| notes.iter().position(|note| note.name == path.within_scope());
            let (Some(from), Some(to)) = (place(&old), place(&new)) else { continue };
            notes[to].record = std::mem::take(&mut notes[from].record);
            // The harness chose the name, so the file is no longer ours to take away.
            if let Some(agreed) = &mut notes[to].record.agreed {
                agreed.ours = false;
            }
            let held = self.repo().tip.document(&old)?;
            if held.is_some() && Rights::of(self.cx.app, self.harness, held.as_deref()) == Rights::Owner {
                notes[to].record.alias = None;
                self.repo_mut().tip.rename(&old, &new)?;
                // The harness may have another folder for the project, with the note under its old name.
                note_changes(self.repo_mut(), &old, held.as_ref(), &new)?;
            } else {
                let name = old.within_scope().to_owned();
                notes[to].record.alias = Some(name.clone());
                let file = std::mem::replace(&mut notes[to].name, name.clone());
                aliases.push((folder.links.file_of(&file).to_owned(), name));
                notes.remove(from);
            }
        }
        Ok(aliases)
    }

    fn agreed(&self, note: &Note) -> Option<Arc<Document>> {
        self.repo().stored(&note.record.agreed.as_ref()?.blob)
    }

    /// Acts on what a note has just lost, and judges again what is still waiting for an answer.
    pub(super) fn settle_losses(&mut self, note: &mut Note, is_reset: bool) -> Result<()> {
        if self.cx.refill {
            note.record.declined.retain(|_, absence| *absence != Absence::Reset);
        }
        if note.bytes.is_some() && note.record.declined.is_empty() {
            return Ok(());
        }
        let path = self.folder.scope.join(&note.name)?;
        let is_newly_gone = note.is_newly_gone();
        let is_whole = is_newly_gone || (note.bytes.is_none() && note.record.absence == Some(Absence::Gone));
        // What the note has gained in the repo since, the harness never saw.
        let agreed = if is_whole { self.agreed(note) } else { None };
        let is_waiting = |fact: Fact| note.record.declined.get(&fact) == Some(&Absence::Gone);
        let was_there = |fact: Fact| is_whole && agreed.as_ref().is_none_or(|agreed| has(agreed, fact));
        let mut entries = self.repo().tip.entries_in(&path)?;
        entries.retain(|entry| is_waiting(entry.fact) || was_there(entry.fact));

        let rewrites = if is_newly_gone || !note.lost.is_empty() { self.rewrites()? } else { Rewrites::default() };
        let is_reset = is_whole && is_reset;
        let mut archived = Vec::new();
        let mut asked = Vec::new();
        let mut kept_out = Vec::new();
        for entry in entries {
            let is_fresh = note.lost.contains(&entry.fact) || (is_newly_gone && was_there(entry.fact));
            let copy = self.copy_elsewhere(&entry)?;
            let in_index = self.index.and_then(|index| self.sections_in(index, &entry));
            let is_own = is_own(self.cx.app, self.harness, &entry);
            let loss = Loss {
                is_moved: (copy.is_some() || in_index.is_some()) && (is_own || self.is_trusted()),
                is_merged: rewrites.says(&entry.text),
                is_own,
                is_reset: is_reset && is_fresh,
                is_limited: false,
                is_disputed: entry.dispute().is_some(),
                was_asked: !is_fresh,
                is_paused: self.terms.is_paused,
            };
            match (decide_loss(&loss), copy) {
                (Outcome::Move, Some(copy)) => self.repo_mut().tip.give_way(&entry, &copy)?,
                (Outcome::Move, None) => self.move_to_index(&entry, in_index.unwrap_or_default())?,
                (Outcome::Archive, _) => archived.push(entry),
                (Outcome::Reset, _) => kept_out.push((entry.fact, Absence::Reset)),
                (Outcome::Evict, _) => kept_out.push((entry.fact, Absence::Declined)),
                (Outcome::Ask, _) => asked.push(entry),
            }
        }
        self.report.archived += archived.len();
        self.repo_mut().archive(&archived)?;
        if !asked.is_empty() {
            // Either answer keeps the entries out of the harness. Dropping them also forgets them, which `review` does.
            let item = Item::gone(&self.folder.path_of(&note.name), self.folder.repo, &asked);
            let is_pending = self.cx.reviews.ask(item, self.report) == Answer::Pending;
            let absence = if is_pending { Absence::Gone } else { Absence::Declined };
            kept_out.extend(asked.iter().map(|entry| (entry.fact, absence)));
        }
        self.record_absences(note, is_whole, kept_out)
    }

    /// Notes in the ledger what the repo still has and the harness is not to be given again.
    fn record_absences(&mut self, note: &mut Note, is_whole: bool, kept_out: Vec<(Fact, Absence)>) -> Result<()> {
        let left = self.repo().tip.entries_in(&self.folder.scope.join(&note.name)?)?;
        let record = &mut note.record;
        if is_whole {
            record.absence = kept_out.last().map(|(_, absence)| *absence);
        } else {
            record.declined.extend(kept_out);
        }
        record.declined.retain(|fact, absence| {
            left.iter().any(|entry| entry.fact == *fact) && !(self.cx.refill && *absence == Absence::Reset)
        });
        if note.bytes.is_none() {
            record.ignored = None;
            if left.is_empty() || record.absence.is_none() {
                record.agreed = None;
                record.absence = None;
            }
        }
        Ok(())
    }

    /// The entries that this collect has added to the project's notes.
    fn arrivals(&self) -> Result<Vec<Entry>> {
        let tip = &self.repo().tip;
        let mut arrivals = Vec::new();
        for (path, facts) in &self.gained {
            arrivals.extend(tip.entries_in(path)?.into_iter().filter(|entry| facts.contains(&entry.fact)));
        }
        Ok(arrivals)
    }

    fn rewrites(&self) -> Result<Rewrites> {
        Ok(Rewrites::new(&self.arrivals()?.iter().map(|entry| entry.text.clone()).collect::<Vec<_>>()))
    }

    /// The same entry in a note that has just gained it. One that a note had all along is that note's own fact.
    fn copy_elsewhere(&self, entry: &Entry) -> Result<Option<Entry>> {
        let has_gained = self.gained.iter().find(|(path, facts)| **path != entry.path && facts.contains(&entry.fact));
        has_gained.map_or(Ok(None), |(path, _)| self.repo().tip.find_in(path, entry.fact))
    }

    /// The headings under which the harness's index has an entry.
    fn sections_in(&self, index: &NativeFile, entry: &Entry) -> Option<Vec<String>> {
        let is_it = |draft| self.folder.line_to_repo(draft).fact() == entry.fact;
        let unit = index.units().iter().find(|unit| unit.draft.as_ref().is_some_and(is_it))?;
        suspect(&unit.sections.join("\n")).is_none().then(|| unit.own_sections())
    }

    fn move_to_index(&mut self, entry: &Entry, sections: Vec<String>) -> Result<()> {
        let index = self.folder.scope.memory_file();
        let tip = &mut self.repo_mut().tip;
        if tip.find_in(&index, entry.fact)?.is_none() {
            tip.add(&index, &[Placed { sections, draft: entry.draft() }])?;
        }
        tip.find_in(&index, entry.fact)?.map_or(Ok(()), |copy| tip.give_way(entry, &copy))
    }
}
