//! History as people ask for it: newest first, and by entry.

use anyhow::Result;
use git2::Oid;
use serde::Serialize;

use super::lineage::{Lineage, are_all_new};
use super::{Action, Change, Revision};
use crate::RepoPath;
use crate::format::{Entry, EntryId};
use crate::repo::Repo;

/// An entry as one commit had it. It holds no file, so that a long history fits in memory.
#[derive(Clone, Debug, Serialize)]
pub struct Version {
    pub id: EntryId,
    pub path: RepoPath,
    pub text: String,
    pub source: Option<String>,
}

impl Version {
    fn of(entry: &Entry) -> Self {
        Self { id: entry.id(), path: entry.path.clone(), text: entry.text.clone(), source: entry.source() }
    }
}

/// What one commit did to one entry.
#[derive(Clone, Debug, Serialize)]
pub struct Event {
    /// Scripts depend on these words.
    pub change: &'static str,
    /// The entry afterwards or, if it went, before.
    #[serde(flatten)]
    pub entry: Version,
    pub was: Option<Box<Version>>,
}

impl Event {
    /// The events among some changes. Index lines only arrange, and are left out.
    pub fn all(changes: &[Change], action: Action) -> Vec<Self> {
        let event = |change: &Change| {
            let (word, entry, was) = match change {
                Change::Added(entry) => ("added", entry, None),
                // These two take an entry out only where another says the same.
                Change::Removed(entry) if matches!(action, Action::Dream | Action::Lint) => ("merged", entry, None),
                Change::Removed(entry) => ("forgotten", entry, None),
                Change::Corrected { from, to } => ("corrected", to, Some(from)),
                Change::Moved { from, to } if to.path.is_archived() => ("archived", to, Some(from)),
                Change::Moved { from, to } => ("moved", to, Some(from)),
                Change::Retagged { from, to } => ("retagged", to, Some(from)),
            };
            let was = was.map(|was| Box::new(Version::of(was)));
            entry.kind.is_entry().then(|| Self { change: word, entry: Version::of(entry), was })
        };
        changes.iter().filter_map(event).collect()
    }
}

pub struct Record {
    pub revision: Revision,
    /// The first of its events, and how many it has.
    pub events: Vec<Event>,
    pub total: usize,
}

#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// The id, or its start, of an entry that is or ever was in the repo.
    pub entry: Option<&'a str>,
    pub only: Option<Action>,
    /// In commits.
    pub limit: usize,
    /// How many events of each commit to keep.
    pub events: usize,
}

impl Repo {
    /// The commits up to `tip` that are not merges, newest first. A merge only repeats what they did.
    pub fn revisions(&self, tip: Oid) -> Result<impl Iterator<Item = Result<Revision>>> {
        let revisions = self.commits(None, tip)?.into_iter().rev().map(|commit| self.revision(commit));
        Ok(revisions.filter(|revision| !revision.as_ref().is_ok_and(|revision| revision.parents.len() > 1)))
    }

    pub fn log(&self, tip: Oid, selection: Selection) -> Result<Vec<Record>> {
        let lineage = selection.entry.map(|typed| Lineage::trace(self, tip, typed)).transpose()?;
        let mut records = Vec::new();
        for revision in self.revisions(tip)? {
            let revision = revision?;
            if records.len() == selection.limit {
                break;
            } else if selection.only.is_some_and(|action| action != revision.message.action)
                || lineage.as_ref().is_some_and(|lineage| !lineage.may_be_in(revision.id))
            {
                continue;
            }
            let notes = self.changed_notes(revision.parents.first().copied(), revision.id)?;
            let mut record = Record { revision, events: Vec::new(), total: 0 };
            // Where nothing can have moved, a file at a time will do. A first commit may hold the whole repo.
            for notes in notes.chunks(if are_all_new(&notes) { 1 } else { notes.len() }) {
                let mut changes = self.compare(notes, true)?;
                changes.retain(|change| {
                    change.entries().all(|entry| entry.kind.is_entry())
                        && lineage.as_ref().is_none_or(|lineage| lineage.has(change))
                });
                record.total += changes.len();
                changes.truncate(selection.events - record.events.len());
                record.events.extend(Event::all(&changes, record.revision.message.action));
            }
            if lineage.is_none() || record.total > 0 {
                records.push(record);
            }
        }
        Ok(records)
    }
}
