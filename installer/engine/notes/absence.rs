//! Notes and entries that a harness no longer has. Unless they only moved, that is a question for the user.

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Entry, link};
use memrepo_memory::repo::{Snapshot, summary};

use super::{Note, OpenFolder};
use crate::engine::{Cause, Context, Item, Report};
use crate::state::ledger::Absence;

impl OpenFolder {
    pub(super) fn list_absences(
        &self,
        note: &mut Note,
        is_reset: bool,
        cx: &mut Context,
        report: &mut Report,
    ) -> Result<()> {
        let (path, file, record) = (self.scope.join(&note.name)?, self.path_of(&note.name), &mut note.record);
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

        let entries = tip.entries_in(&path)?;
        record.declined.retain(|fact, _| entries.iter().any(|entry| entry.fact == *fact));
        let mut questions = Vec::new();
        if note.bytes.is_some() {
            questions.extend(record.declined.iter_mut().map(|(fact, absence)| (Some(*fact), absence)));
        } else if tip.exists(&path) {
            record.ignored = None;
            questions.extend(record.absence.as_mut().map(|absence| (None, absence)));
        } else {
            (record.agreed, record.absence, record.ignored) = (None, None, None);
        }
        for (fact, absence) in questions.into_iter().filter(|(_, absence)| **absence == Absence::Gone) {
            let id = Item::id_of(&file, fact.map_or(0, |fact| !fact.0));
            if cx.decided(id).is_some() {
                *absence = Absence::Declined;
            } else {
                let text = entries
                    .iter()
                    .find(|entry| fact.is_none_or(|fact| entry.fact == fact))
                    .map(|entry| summary(&entry.text));
                report.items.push(Item {
                    id,
                    cause: Cause::Gone { shelf: self.shelf, path: path.clone(), fact },
                    path: file.clone(),
                    line: None,
                    text,
                });
            }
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
        let line = tip.index_line(old)?;
        tip.edit(line.as_slice(), |_| Vec::new())?;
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
