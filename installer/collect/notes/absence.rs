//! Notes and entries that a harness no longer has. Unless they only moved, that is a question for the user.

use std::slice::from_ref;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Document, Entry, link};

use super::NoteCollector;
use crate::collect::review::Answer;
use crate::native::{Note, has};
use crate::report::Item;
use crate::state::ledger::Absence;

impl NoteCollector<'_, '_> {
    pub(super) fn list_absences(&mut self, note: &mut Note, is_reset: bool) -> Result<()> {
        let record = &mut note.record;
        if note.bytes.is_some() && record.declined.is_empty() {
            return Ok(());
        }
        let path = self.folder.scope.join(&note.name)?;
        let is_newly_gone = note.bytes.is_none() && record.agreed.is_some() && record.absence.is_none();
        let mut lacking = self.repo().tip.entries_in(&path)?;
        lacking.retain(|entry| is_newly_gone || record.declined.get(&entry.fact) == Some(&Absence::Gone));
        let homes = lacking.iter().map(|entry| self.new_home(entry)).collect::<Result<Vec<_>>>()?;
        if !is_newly_gone {
            let moved = lacking.into_iter().zip(homes).filter(|(_, home)| home.is_some());
            let moved: Vec<Entry> = moved.map(|(entry, _)| entry).collect();
            self.repo_mut().tip.edit(&moved, |_| Vec::new())?;
        } else if let Some(Some(renamed)) = homes.first()
            && homes.iter().all(Option::is_some)
        {
            self.follow_rename(&path, renamed)?;
        } else {
            record.absence = Some(if is_reset { Absence::Reset } else { Absence::Gone });
        }
        self.ask_about(note, &path)
    }

    /// Lists what the harness deleted and the repo still has: single entries, or those of a whole note as one item.
    fn ask_about(&mut self, note: &mut Note, path: &RepoPath) -> Result<()> {
        let mut entries = self.repo().tip.entries_in(path)?;
        let record = &mut note.record;
        record.declined.retain(|fact, _| entries.iter().any(|entry| entry.fact == *fact));
        if note.bytes.is_some() {
            for (fact, absence) in record.declined.iter_mut().filter(|(_, absence)| **absence == Absence::Gone) {
                if let Some(entry) = entries.iter().find(|entry| entry.fact == *fact) {
                    *absence = self.ask(&note.name, from_ref(entry));
                }
            }
            return Ok(());
        }
        record.ignored = None;
        if record.absence == Some(Absence::Gone)
            && let Some(deleted) = record.agreed.as_ref().and_then(|agreed| self.repo().stored(&agreed.blob))
        {
            // What the note has gained since, the harness never saw.
            entries
                .retain(|entry| has(&deleted, entry.fact) || record.declined.get(&entry.fact) == Some(&Absence::Gone));
        }
        if entries.is_empty() {
            record.agreed = None;
            record.absence = None;
        } else if record.absence == Some(Absence::Gone) {
            record.absence = Some(self.ask(&note.name, &entries));
        }
        Ok(())
    }

    /// Either answer keeps the entries out of the harness. Dropping them also forgets them, which `review` does.
    fn ask(&mut self, note: &str, entries: &[Entry]) -> Absence {
        let key = entries.iter().fold(0u64, |key, entry| key.wrapping_add(!entry.fact.0));
        let item = Item::gone(&self.folder.path_of(note), key, self.folder.repo, entries);
        match self.cx.reviews.ask(item, self.report) {
            Answer::Pending => Absence::Gone,
            Answer::Keep | Answer::Drop => Absence::Declined,
        }
    }

    /// The note that this collect has given the same entry to.
    fn new_home(&self, entry: &Entry) -> Result<Option<RepoPath>> {
        let tip = &self.repo().tip;
        for other in tip.edited().filter(|other| **other != entry.path && other.scope() == self.folder.scope) {
            let before = tip.original(other)?.and_then(|bytes| Document::parse(bytes).ok());
            let had_it = before.is_some_and(|before| has(&before, entry.fact));
            if !had_it && tip.document(other)?.is_some_and(|now| has(&now, entry.fact)) {
                return Ok(Some(other.clone()));
            }
        }
        Ok(None)
    }

    fn follow_rename(&mut self, old: &RepoPath, new: &RepoPath) -> Result<()> {
        let scope = &self.folder.scope;
        let tip = &mut self.cx.repos[self.folder.repo].tip;
        tip.remove(&tip.index_lines(old)?)?;
        tip.delete(old);
        let renamed = |target: &str| (target == old.link_target()).then(|| new.link_target().to_owned());
        for path in tip.notes(scope).cloned().collect::<Vec<_>>() {
            if let Ok(text) = String::from_utf8(tip.read(&path)?.unwrap_or_default()) {
                tip.write(&path, link::retarget(&text, renamed))?;
            }
        }
        Ok(())
    }
}
