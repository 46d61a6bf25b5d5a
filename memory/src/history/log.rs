//! History as people ask for it: newest first, and by entry.

use std::collections::BTreeMap;

use anyhow::Result;
use git2::Oid;
use jiff::Timestamp;
use serde::Serialize;

use super::lineage::{Lineage, are_all_new};
use super::{Action, Change, Revision};
use crate::format::{Entry, EntryId, Fact, Identity};
use crate::repo::Repo;
use crate::{RepoPath, Scope};

/// An entry as one commit had it. It holds no file, so that a long history fits in memory.
#[derive(Clone, Debug, Serialize)]
pub struct Version {
    pub id: EntryId,
    pub path: RepoPath,
    pub text: String,
    pub source: Option<String>,
    #[serde(skip)]
    pub identity: Identity,
}

impl Version {
    pub(super) fn of(entry: &Entry) -> Self {
        let identity = entry.identity();
        Self { id: identity.id(), path: entry.path.clone(), text: entry.text.clone(), source: entry.source(), identity }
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
    /// The texts, within their scopes, that a dream reworded an archived entry into.
    #[serde(skip)]
    pub heirs: Vec<Fact>,
}

impl Event {
    /// The events among some changes. Index lines only arrange, and are left out.
    pub fn all(changes: &[Change], action: Action) -> Vec<Self> {
        let event = |change: &Change| {
            let (entry, was) = match change {
                Change::Added(entry) | Change::Removed(entry) => (entry, None),
                Change::Corrected { from, to } | Change::Moved { from, to } | Change::Retagged { from, to } => {
                    (to, Some(Box::new(Version::of(from))))
                }
            };
            let change = Self::word_for(change, action);
            entry.kind.is_entry().then(|| Self { change, entry: Version::of(entry), was, heirs: entry.heirs() })
        };
        changes.iter().filter_map(event).collect()
    }

    fn word_for(change: &Change, action: Action) -> &'static str {
        match change {
            Change::Added(_) => "added",
            // These two take an entry out only where another says the same.
            Change::Removed(_) if matches!(action, Action::Dream | Action::Lint) => "merged",
            Change::Removed(_) => "forgotten",
            Change::Corrected { .. } => "corrected",
            Change::Moved { to, .. } if to.path.is_archived() => "archived",
            Change::Moved { .. } => "moved",
            Change::Retagged { .. } => "retagged",
        }
    }
}

/// How many events there are of each kind, by the scope that their entries were in.
pub type Tally = BTreeMap<(Scope, &'static str), usize>;

pub struct Record {
    pub revision: Revision,
    /// The first of its events.
    pub events: Vec<Event>,
    /// Counts them all.
    pub tally: Tally,
}

impl Record {
    pub fn total(&self) -> usize {
        self.tally.values().sum()
    }
}

#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// Only the events of these entries, unless there are none.
    pub entries: &'a [Lineage],
    pub only: Option<Action>,
    pub since: Option<Timestamp>,
    /// In commits.
    pub limit: usize,
    /// How many events of each commit to keep.
    pub events: usize,
}

impl Selection<'_> {
    pub const ALL: Self = Self { entries: &[], only: None, since: None, limit: usize::MAX, events: usize::MAX };

    fn may_cover(&self, revision: &Revision) -> bool {
        self.only.is_none_or(|action| action == revision.message.action)
            && self.since.is_none_or(|since| revision.time >= since)
            && (self.entries.is_empty() || self.entries.iter().any(|lineage| lineage.may_be_in(revision.id)))
    }

    fn covers(&self, change: &Change) -> bool {
        change.entries().all(|entry| entry.kind.is_entry())
            && (self.entries.is_empty() || self.entries.iter().any(|lineage| lineage.has(change)))
    }
}

impl Repo {
    /// The commits up to `tip` that are not merges, newest first. A merge only repeats what they did.
    pub fn revisions(&self, tip: Oid) -> Result<impl Iterator<Item = Result<Revision>>> {
        let revisions = self.commits(None, tip)?.into_iter().rev().map(|commit| self.revision(commit));
        Ok(revisions.filter(|revision| !revision.as_ref().is_ok_and(|revision| revision.parents.len() > 1)))
    }

    /// The commit in the history of `tip` that Git knows by this name.
    pub fn revision_named(&self, tip: Oid, typed: &str) -> Result<Option<Revision>> {
        let commit = self.git().revparse_single(typed).and_then(|found| found.peel_to_commit()).ok();
        let commit = commit.map(|commit| commit.id()).filter(|commit| self.contains(tip, *commit));
        commit.map(|commit| self.revision(commit)).transpose()
    }

    pub fn log(&self, tip: Oid, selection: Selection) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for revision in self.revisions(tip)? {
            let revision = revision?;
            if records.len() == selection.limit {
                break;
            } else if !selection.may_cover(&revision) {
                continue;
            }
            let record = self.record_of(revision, selection)?;
            if selection.entries.is_empty() || record.total() > 0 {
                records.push(record);
            }
        }
        Ok(records)
    }

    /// What one commit did to the selected entries. For a merge, that is what it brought in.
    pub fn record_of(&self, revision: Revision, selection: Selection) -> Result<Record> {
        let notes = self.changed_notes(revision.parents.first().copied(), revision.id)?;
        let action = revision.message.action;
        let mut record = Record { revision, events: Vec::new(), tally: Tally::new() };
        // Where nothing can have moved, a file at a time will do. A first commit may hold the whole repo.
        for notes in notes.chunks(if are_all_new(&notes) { 1 } else { notes.len() }) {
            let mut changes = self.compare(notes, action, true)?;
            changes.retain(|change| selection.covers(change));
            for change in &changes {
                let scope = change.entries().next().map_or(Scope::User, |entry| entry.path.scope());
                *record.tally.entry((scope, Event::word_for(change, action))).or_default() += 1;
            }
            changes.truncate(selection.events - record.events.len());
            record.events.extend(Event::all(&changes, action));
        }
        Ok(record)
    }
}
