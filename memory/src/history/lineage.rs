//! The forms that one entry has had, through corrections, moves and dreams.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use git2::Oid;

use super::changes::Difference;
use super::{Action, Change, Revision, Version};
use crate::format::{Entry, EntryId, Fact, Identity, normalise};
use crate::repo::{Repo, summary};

/// An entry in one place, and how its text starts, by which the subject of a `remember` is recognised.
#[derive(Clone)]
struct Form {
    identity: Identity,
    opening: String,
}

impl Form {
    fn of(entry: &Entry) -> Self {
        Self { identity: entry.identity(), opening: opening(&summary(&entry.text)) }
    }
}

/// What the commits that have been read say about every entry.
#[derive(Default)]
struct Ties {
    /// The forms with the id that was asked for, each with that id in full.
    named: Vec<(EntryId, Form)>,
    /// The first of those that was met.
    asked_for: Option<Version>,
    /// For each form, those that it came from or turned into.
    kin: HashMap<Identity, Vec<Form>>,
    /// The commits that touched each text.
    touched: HashMap<Fact, Vec<Oid>>,
}

impl Ties {
    fn look_at(&mut self, entry: &Entry, typed: &str) {
        if let Some(id) = entry.id_matching(typed) {
            self.named.push((id, Form::of(entry)));
            self.asked_for.get_or_insert_with(|| Version { id, ..Version::of(entry) });
        }
    }

    fn join(&mut self, one: &Entry, other: &Entry) {
        if one.identity() != other.identity() {
            self.kin.entry(one.identity()).or_default().push(Form::of(other));
            self.kin.entry(other.identity()).or_default().push(Form::of(one));
        }
    }

    fn read(&mut self, commit: Oid, action: Action, changes: &[Change], typed: &str) {
        let arrivals: HashMap<Fact, &Entry> =
            changes.iter().filter_map(|change| change.sides().1).map(|to| (to.identity().fact, to)).collect();
        for change in changes {
            if !change.entries().all(|entry| entry.kind.is_entry()) {
                continue;
            }
            for entry in change.entries() {
                self.look_at(entry, typed);
                self.touched.entry(entry.identity().fact).or_default().push(commit);
            }
            let (Some(from), Some(to)) = change.sides() else { continue };
            self.join(from, to);
            // A dream's rewording is one entry archived and another added. The archived one names its heirs.
            if action == Action::Dream {
                for heir in to.heirs().iter().filter_map(|heir| arrivals.get(heir)) {
                    self.join(from, heir);
                }
            }
        }
    }
}

pub struct Lineage {
    /// The entry as it was when it had the id that was asked for.
    pub asked_for: Version,
    identities: HashSet<Identity>,
    /// The commits that may have touched one of those.
    commits: HashSet<Oid>,
}

impl Lineage {
    /// Most commits are a `remember`, whose subject quotes its entry. Only those that quote this one are read, since
    /// reading a growing file once a commit takes time that grows with the square of the history.
    /// `None` if no entry has ever had the id, or one that starts so.
    pub fn trace(repo: &Repo, tip: Oid, typed: &str) -> Result<Option<Self>> {
        if !EntryId::could_be(typed) {
            return Ok(None);
        }
        let mut ties = Ties::default();
        look_through(repo, &repo.changed_notes(None, tip)?, typed, &mut ties)?;
        let mut remembers: HashMap<String, Vec<Revision>> = HashMap::new();
        let mut all_new = Vec::new();
        for revision in repo.revisions(tip)? {
            let revision = revision?;
            if let Some(text) = quoted(revision.message.action, &revision.message.subject) {
                remembers.entry(opening(text)).or_default().push(revision);
                continue;
            }
            let notes = repo.changed_notes(revision.parents.first().copied(), revision.id)?;
            if are_all_new(&notes) {
                all_new.push((revision.id, notes));
            } else {
                ties.read(
                    revision.id,
                    revision.message.action,
                    &repo.compare(&notes, revision.message.action, true)?,
                    typed,
                );
            }
        }
        // Such a commit ties no form to another, and can hold the whole repo, so it is searched as a last resort.
        if ties.named.is_empty() {
            for (_, notes) in &all_new {
                look_through(repo, notes, typed, &mut ties)?;
            }
        }
        let Some(asked_for) = ties.asked_for.clone() else { return Ok(None) };
        if ties.named.iter().any(|(other, _)| *other != asked_for.id) {
            bail!("more than one id starts with {typed:?}: give all 12 digits");
        }

        let mut identities = HashSet::new();
        let mut pending: Vec<Form> = ties.named.iter().map(|(_, form)| form.clone()).collect();
        while let Some(form) = pending.pop() {
            // `remember --topic` of a text in `learned/` files it, so such a commit can be a tie too.
            for revision in remembers.remove(&form.opening).unwrap_or_default() {
                let changes = repo.changes_roughly(revision.parents.first().copied(), revision.id)?;
                ties.read(revision.id, Action::Remember, &changes, typed);
            }
            pending.extend(ties.kin.remove(&form.identity).unwrap_or_default());
            identities.insert(form.identity);
        }
        let mut commits: HashSet<Oid> = all_new.into_iter().map(|(commit, _)| commit).collect();
        for identity in &identities {
            commits.extend(ties.touched.remove(&identity.fact).unwrap_or_default());
        }
        Ok(Some(Self { asked_for, identities, commits }))
    }

    /// Whether an entry is one of the forms.
    pub fn includes(&self, entry: &Entry) -> bool {
        self.identities.contains(&entry.identity())
    }

    pub(super) fn may_be_in(&self, commit: Oid) -> bool {
        self.commits.contains(&commit)
    }

    /// A copy in an inbox is the same fact as the entry in a note. The same sentence in a second note is not.
    pub(super) fn has(&self, change: &Change) -> bool {
        let is_in_its_notes = |held: &Identity| {
            held.note == 0
                || self.identities.iter().all(|own| own.note == 0)
                || self.identities.iter().any(|own| own.note == held.note)
        };
        let mut held = change.entries().map(Entry::identity).filter(is_in_its_notes);
        held.any(|held| self.identities.iter().any(|own| own.same_as(held)))
    }
}

/// Looks for the id in files that are all new, one at a time.
fn look_through(repo: &Repo, notes: &[Difference], typed: &str, ties: &mut Ties) -> Result<()> {
    for note in notes.chunks(1) {
        for change in repo.compare(note, Action::Create, false)? {
            for entry in change.entries().filter(|entry| entry.kind.is_entry()) {
                ties.look_at(entry, typed);
            }
        }
    }
    Ok(())
}

pub(super) fn are_all_new(notes: &[Difference]) -> bool {
    notes.iter().all(|(_, old, _)| old.is_none())
}

/// The start of the entry that a `remember` saved, unless printing may have altered it.
fn quoted(action: Action, subject: &str) -> Option<&str> {
    subject.strip_prefix("Remember: ").filter(|text| action == Action::Remember && !text.contains(['\\', '[']))
}

/// What all the spellings of one text have in common at their start.
fn opening(summary: &str) -> String {
    normalise(summary).chars().filter(|c| c.is_alphanumeric()).take(60).collect()
}
