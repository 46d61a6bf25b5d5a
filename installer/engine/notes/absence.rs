//! Notes and entries that a harness no longer has. Unless they only moved, that is a question for the user.

use std::slice::from_ref;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Entry, link};
use memrepo_memory::repo::Snapshot;

use super::collect::stored;
use super::edits::has;
use super::{Note, OpenFolder};
use crate::engine::{Context, Item, Report};
use crate::state::ledger::Absence;

impl OpenFolder {
    pub(super) fn list_absences(
        &self,
        note: &mut Note,
        is_reset: bool,
        cx: &mut Context,
        report: &mut Report,
    ) -> Result<()> {
        let (path, record) = (self.scope.join(&note.name)?, &mut note.record);
        if note.bytes.is_some() && record.declined.is_empty() {
            return Ok(());
        }
        let tip = &mut cx.shelves[self.shelf].tip;
        let is_newly_gone = note.bytes.is_none() && record.agreed.is_some() && record.absence.is_none();
        let mut lacking = tip.entries_in(&path)?;
        lacking.retain(|entry| is_newly_gone || record.declined.get(&entry.fact) == Some(&Absence::Gone));
        let moves = lacking.iter().map(|entry| self.new_home(tip, entry)).collect::<Result<Vec<_>>>()?;
        match moves.first().cloned().flatten() {
            Some(renamed) if is_newly_gone && moves.iter().all(Option::is_some) => {
                self.follow_rename(tip, &path, &renamed)?
            }
            _ if is_newly_gone => record.absence = Some(if is_reset { Absence::Reset } else { Absence::Gone }),
            _ => tip.edit(
                &lacking
                    .iter()
                    .zip(moves)
                    .filter_map(|(entry, moved)| moved.map(|_| entry.clone()))
                    .collect::<Vec<_>>(),
                |_| Vec::new(),
            )?,
        }

        self.ask(note, &path, cx, report)
    }

    /// Lists what the harness deleted and the repo still has: single entries, or those of a whole note as one item.
    fn ask(&self, note: &mut Note, path: &RepoPath, cx: &Context, report: &mut Report) -> Result<()> {
        let (shelf, file, record) = (&cx.shelves[self.shelf], self.path_of(&note.name), &mut note.record);
        let mut entries = shelf.tip.entries_in(path)?;
        record.declined.retain(|fact, _| entries.iter().any(|entry| entry.fact == *fact));
        let mut ask = |entries: &[Entry], absence: &mut Absence| {
            let key = entries.iter().fold(0u64, |key, entry| key.wrapping_add(!entry.fact.0));
            let id = Item::id_of(&file, key);
            if cx.decided(id).is_some() {
                *absence = Absence::Declined;
            } else {
                report.items.push(Item::gone(id, &file, self.shelf, entries));
            }
        };
        if note.bytes.is_some() {
            for (fact, absence) in record.declined.iter_mut().filter(|(_, absence)| **absence == Absence::Gone) {
                entries
                    .iter()
                    .filter(|entry| entry.fact == *fact)
                    .take(1)
                    .for_each(|entry| ask(from_ref(entry), absence));
            }
            return Ok(());
        }
        record.ignored = None;
        let agreed = record.agreed.as_ref().filter(|_| record.absence == Some(Absence::Gone));
        if let Some(deleted) = agreed.and_then(|agreed| stored(shelf, &agreed.blob)) {
            // What the note has gained since, the harness never saw.
            entries
                .retain(|entry| has(&deleted, entry.fact) || record.declined.get(&entry.fact) == Some(&Absence::Gone));
        }
        match &mut record.absence {
            _ if entries.is_empty() => (record.agreed, record.absence) = (None, None),
            Some(absence @ Absence::Gone) => ask(&entries, absence),
            _ => {}
        }
        Ok(())
    }

    /// The note that this collect has given the same entry to.
    fn new_home(&self, tip: &Snapshot, entry: &Entry) -> Result<Option<RepoPath>> {
        for other in tip.edited().filter(|other| **other != entry.path && other.scope() == self.scope) {
            let had_it = tip
                .original(other)?
                .and_then(|bytes| memrepo_memory::format::Document::parse(bytes).ok())
                .is_some_and(|old| old.entries().any(|held| held.fact == entry.fact));
            if !had_it && tip.entries_in(other)?.iter().any(|held| held.fact == entry.fact) {
                return Ok(Some(other.clone()));
            }
        }
        Ok(None)
    }

    fn follow_rename(&self, tip: &mut Snapshot, old: &RepoPath, new: &RepoPath) -> Result<()> {
        tip.remove(&tip.index_lines(old)?)?;
        tip.delete(old);
        for path in tip.notes(&self.scope).cloned().collect::<Vec<_>>() {
            if let Ok(text) = String::from_utf8(tip.read(&path)?.unwrap_or_default()) {
                tip.write(
                    &path,
                    link::retarget(&text, |target| (target == old.link_target()).then(|| new.link_target().to_owned())),
                )?;
            }
        }
        Ok(())
    }
}
