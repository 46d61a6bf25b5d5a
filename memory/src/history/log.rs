//! History as people ask for it: newest first, and by entry.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use git2::Oid;
use serde::Serialize;

use super::changes::Difference;
use super::{Action, Change, Revision};
use crate::RepoPath;
use crate::format::{Entry, EntryId, Fact, Identity, normalise};
use crate::repo::{Repo, summary};

/// An entry as one commit had it. It holds no file, so that a long history fits in memory.
#[derive(Clone, Debug, Serialize)]
pub struct Version {
    pub id: EntryId,
    pub path: RepoPath,
    pub text: String,
    pub source: Option<String>,
    #[serde(skip)]
    identity: Identity,
}

impl Version {
    fn of(entry: &Entry) -> Self {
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

    fn versions(&self) -> impl Iterator<Item = &Version> {
        std::iter::once(&self.entry).chain(self.was.as_deref())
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
                || lineage.as_ref().is_some_and(|lineage| !lineage.may_be_in(&revision))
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

fn are_all_new(notes: &[Difference]) -> bool {
    notes.iter().all(|(_, old, _)| old.is_none())
}

/// The forms that one entry has had, through corrections and moves.
struct Lineage {
    identities: Vec<Identity>,
    /// How each form starts, to recognise it in the subject of a `remember`.
    openings: HashSet<String>,
    /// The other commits that may have touched such text.
    commits: HashSet<Oid>,
}

impl Lineage {
    /// Most commits are a `remember`, whose subject quotes its entry. Their files are not read, since
    /// reading a growing file once a commit takes time that grows with the square of the history.
    fn trace(repo: &Repo, tip: Oid, typed: &str) -> Result<Self> {
        let form = |version: &Version| (version.identity, opening(&summary(&version.text)));
        let (mut found, mut commits) = (Vec::new(), HashSet::new());
        for note in repo.changed_notes(None, tip)? {
            let held = repo.compare(&[note], false)?;
            let named = held
                .iter()
                .flat_map(Change::entries)
                .filter(|entry| entry.kind.is_entry() && entry.id().matches(typed));
            found.extend(named.map(|entry| form(&Version::of(entry))));
        }
        let mut touched: HashMap<Fact, Vec<Oid>> = HashMap::new();
        let mut kin: HashMap<Identity, Vec<(Identity, String)>> = HashMap::new();
        for revision in repo.revisions(tip)? {
            let Revision { id, parents, message, .. } = revision?;
            if quoted(message.action, &message.subject).is_some() {
                continue;
            }
            let notes = repo.changed_notes(parents.first().copied(), id)?;
            if are_all_new(&notes) {
                // It links no form to another, and would be read again if it has one.
                commits.insert(id);
                continue;
            }
            for event in Event::all(&repo.compare(&notes, true)?, message.action) {
                for version in event.versions() {
                    touched.entry(version.identity.fact).or_default().push(id);
                    found.extend(version.id.matches(typed).then(|| form(version)));
                }
                if let Some(was) = event.was.as_ref().filter(|was| was.identity != event.entry.identity) {
                    kin.entry(was.identity).or_default().push(form(&event.entry));
                    kin.entry(event.entry.identity).or_default().push(form(was));
                }
            }
        }
        match found.first() {
            None => bail!("no entry has ever had the id {typed:?}: `memrepo log` and `memrepo recall WORDS` show ids"),
            Some((first, _)) if found.iter().any(|(other, _)| other != first) => {
                bail!("more than one id starts with {typed:?}: give all 12 digits")
            }
            Some(_) => {}
        }
        let mut lineage = Self { identities: Vec::new(), openings: HashSet::new(), commits };
        while let Some((identity, opening)) = found.pop() {
            found.extend(kin.remove(&identity).into_iter().flatten());
            lineage.commits.extend(touched.remove(&identity.fact).into_iter().flatten());
            lineage.openings.insert(opening);
            lineage.identities.push(identity);
        }
        Ok(lineage)
    }

    fn may_be_in(&self, revision: &Revision) -> bool {
        match quoted(revision.message.action, &revision.message.subject) {
            Some(text) => self.openings.contains(&opening(text)),
            None => self.commits.contains(&revision.id),
        }
    }

    fn has(&self, change: &Change) -> bool {
        change.entries().map(Entry::identity).any(|held| self.identities.iter().any(|identity| identity.same_as(held)))
    }
}

/// The start of the entry that a `remember` saved, unless printing may have altered it.
fn quoted(action: Action, subject: &str) -> Option<&str> {
    subject.strip_prefix("Remember: ").filter(|text| action == Action::Remember && !text.contains(['\\', '[']))
}

/// What all the spellings of one text have in common at their start.
fn opening(summary: &str) -> String {
    normalise(summary).chars().filter(|c| c.is_alphanumeric()).take(60).collect()
}
