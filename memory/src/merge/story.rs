//! What one side did to each text since the base, which the two tips alone cannot show.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use git2::Oid;
use jiff::Timestamp;

use crate::RepoPath;
use crate::format::{Entry, Fact, Headings, Identity};
use crate::history::{Action, Change, Renames};
use crate::repo::{Repo, Snapshot};

#[derive(Clone, Debug, Default)]
pub struct Story {
    /// By text within its scope.
    lives: HashMap<Fact, Life>,
}

#[derive(Clone, Debug, Default)]
struct Life {
    /// When somebody last chose this text. A collect is no choice.
    affirmed: Option<Timestamp>,
    /// Whether a commit of any kind added it.
    added: bool,
    /// Whether the last word on it was a review's.
    reviewed: bool,
    removals: Vec<Removal>,
    /// The texts that took its place. There are several after a dispute.
    successors: Vec<Fact>,
    /// The entries that a dream merged into this text.
    forebears: Vec<Entry>,
    /// Whether nobody but a dream has chosen it.
    dreamt: bool,
    /// The `Identity::note` of each place in which this side did anything to it.
    notes: HashSet<u64>,
}

#[derive(Clone, Debug)]
struct Removal {
    path: RepoPath,
    headings: Arc<Headings>,
    text: String,
    fact: Fact,
    identity: Identity,
    time: Timestamp,
}

fn key(entry: &Entry) -> Fact {
    entry.fact.within(&entry.path.scope())
}

impl Story {
    /// Reads the commits after `base` up to `tip`. In a history that `was_replaced`, only what memrepo
    /// itself added counts: a squash or a rewind says nothing about any one fact.
    pub fn of(repo: &Repo, base: Option<Oid>, tip: Oid, was_replaced: bool) -> Result<Self> {
        let mut story = Self::default();
        for commit in repo.commits(base, tip)? {
            let revision = repo.revision(commit)?;
            if revision.parents.len() > 1 {
                continue;
            }
            let parent = revision.parents.first().copied();
            let action = match revision.message.action {
                Action::Foreign if was_replaced || parent.is_none() => Action::Import,
                action => action,
            };
            story.note(&repo.changes_roughly(parent, commit)?, action, revision.time);
            if let Some(fact) = revision.message.affirms {
                let life = story.lives.entry(fact).or_default();
                life.affirmed = life.affirmed.max(Some(revision.time));
            }
        }
        if was_replaced {
            story.lives.values_mut().for_each(|life| (life.removals, life.successors) = Default::default());
        }
        Ok(story)
    }

    /// A story in which all that `tip` lacks of `base` was erased for good.
    pub(crate) fn of_scrub(repo: &Repo, base: Option<Oid>, tip: Oid) -> Result<Self> {
        let mut story = Self::default();
        story.note_missing(&repo.changes_roughly(base, tip)?, Timestamp::MAX);
        Ok(story)
    }

    /// Counts as removed each text that these changes drop and no commit was seen to: a merge did that, or a scrub.
    pub(super) fn note_missing(&mut self, changes: &[Change], time: Timestamp) {
        for (from, to) in changes.iter().map(Change::sides) {
            let Some(from) = from.filter(|from| to.is_none_or(|to| to.fact != from.fact)) else { continue };
            if self.lives.get(&key(from)).is_none_or(|life| life.removals.is_empty()) {
                self.note(&[Change::Removed(from.clone())], Action::Forget, time);
            }
        }
    }

    pub(super) fn has_dreamt(&self) -> bool {
        self.lives.values().any(|life| !life.forebears.is_empty())
    }

    /// Takes in the changes of one commit.
    pub fn note(&mut self, changes: &[Change], action: Action, time: Timestamp) {
        for change in changes {
            let (from, to) = change.sides();
            for entry in from.into_iter().chain(to).filter(|entry| entry.kind.is_entry()) {
                self.lives.entry(key(entry)).or_default().notes.insert(entry.identity().note);
            }
            let is_same_text = from.zip(to).is_some_and(|(from, to)| from.fact == to.fact);
            if let Some(from) = from.filter(|from| from.kind.is_entry() && !is_same_text) {
                let life = self.lives.entry(key(from)).or_default();
                life.removals.push(Removal {
                    path: from.path.clone(),
                    headings: from.headings.clone(),
                    text: from.text.clone(),
                    fact: from.fact,
                    identity: from.identity(),
                    time,
                });
                life.successors.extend(to.map(key));
                life.reviewed = action == Action::Review;
            }
            if let (Action::Dream, Some(from), Some(to)) = (action, from, to) {
                for heir in to.heirs() {
                    self.lives.entry(heir).or_default().forebears.push(from.clone());
                    // So that the other side's removal of a mere duplicate of it is discounted.
                    self.lives.entry(key(from)).or_default().added = true;
                }
            }
            let Some(to) = to.filter(|to| to.kind.is_entry()) else { continue };
            let gained = |from: &Entry| to.meta.pairs().any(|pair| !from.meta.pairs().any(|held| held == pair));
            let affirms = match action {
                _ if !is_same_text => action.is_deliberate(),
                Action::Review => true,
                Action::Remember | Action::Correct => from.is_some_and(gained),
                _ => false,
            };
            let life = self.lives.entry(key(to)).or_default();
            life.added |= !is_same_text;
            if affirms {
                life.dreamt = action == Action::Dream && (life.dreamt || life.affirmed.is_none());
                life.affirmed = life.affirmed.max(Some(time));
                life.reviewed = action == Action::Review;
            }
        }
    }

    /// The same story, in which what happened in a renamed note also happened under its new name.
    pub(super) fn following(&self, renames: [&Renames; 3]) -> Self {
        let mut story = self.clone();
        for (from, to) in renames.into_iter().flatten() {
            for life in story.lives.values_mut() {
                if life.notes.contains(&Identity::note_of(from)) {
                    life.notes.insert(Identity::note_of(to));
                }
                for removed in life.removals.iter_mut().filter(|removed| removed.path == *from) {
                    removed.identity = Identity::at(to, &removed.headings.sections, &removed.text, removed.fact);
                }
            }
        }
        story
    }

    /// Drops the removals that only took out a duplicate, as far as they could cost `other` an addition.
    pub(super) fn discount_duplicates(&mut self, tip: &Snapshot, other: &Self) -> Result<()> {
        for (_, life) in self.lives.iter_mut().filter(|(fact, _)| other.lives.get(fact).is_some_and(|life| life.added))
        {
            let Some(removed) = life.removals.first() else { continue };
            if let Some(held) = tip.find(&removed.path.scope(), removed.fact)? {
                life.removals.retain(|removed| !removed.identity.same_as(held.identity()));
            }
        }
        Ok(())
    }

    /// Whether what this side did to a text may bear on it in this note, and not only in the notes on other subjects.
    fn bears_on(&self, Identity { fact, note, .. }: Identity) -> bool {
        let notes = self.lives.get(&fact).map(|life| &life.notes).filter(|notes| !notes.is_empty());
        note == 0 || notes.is_none_or(|notes| notes.contains(&note) || notes.contains(&0))
    }

    /// When this side last removed what `entry` of the side `holder` says, wherever that side has filed it.
    pub(super) fn removed(&self, entry: &Entry, holder: &Self) -> Option<Timestamp> {
        let removals = self.lives.get(&key(entry))?.removals.iter().filter(|removed| holder.bears_on(removed.identity));
        let identity = Identity { note: 0, ..entry.identity() };
        removals.filter(|removed| removed.identity.same_as(identity)).map(|removed| removed.time).max()
    }

    /// Whether this side chose the text of `entry`, and not before `removal`.
    pub(super) fn affirmed_since(&self, entry: &Entry, removal: Option<Timestamp>) -> bool {
        let affirmed = self.lives.get(&key(entry)).and_then(|life| life.affirmed);
        affirmed.is_some() && affirmed >= removal && self.bears_on(entry.identity())
    }

    /// Whether `entry` is only a dream's wording of something that `other` has forgotten or corrected.
    pub(super) fn rewords_removed(&self, entry: &Entry, other: &Self) -> bool {
        self.descends_from_removed(key(entry), other)
    }

    fn descends_from_removed(&self, text: Fact, other: &Self) -> bool {
        let (mut texts, mut seen) = (vec![text], HashSet::new());
        while let Some(text) = texts.pop() {
            let life = self.lives.get(&text).filter(|life| life.dreamt && seen.insert(text));
            for was in life.into_iter().flat_map(|life| &life.forebears) {
                let is_chosen = |time| {
                    self.affirmed_since(was, Some(time)) && self.lives.get(&key(was)).is_some_and(|life| !life.dreamt)
                };
                if other.removed(was, self).is_some_and(|time| !is_chosen(time)) {
                    return true;
                }
                texts.push(key(was));
            }
        }
        false
    }

    /// The other origins of such wordings. Nobody has forgotten them, so they go back into use.
    pub(super) fn bystanders(&self, other: &Self) -> Vec<Entry> {
        let dropped = self.lives.iter().filter(|(text, _)| self.descends_from_removed(**text, other));
        let mut origins: Vec<Entry> = dropped.flat_map(|(_, life)| life.forebears.clone()).collect();
        origins.retain(|was| other.removed(was, self).is_none() && !self.rewords_removed(was, other));
        origins.sort_by_key(|was| (was.path.clone(), was.index));
        origins
    }

    /// The entries that were here before, into which a dream of this side merged what `other` has forgotten.
    pub(super) fn heirs_of_forgotten(&self, other: &Self) -> HashSet<Fact> {
        let is_forgotten = |was: &Entry| {
            let is_corrected = other.lives.get(&key(was)).is_some_and(|life| !life.successors.is_empty());
            !is_corrected && other.removed(was, self).is_some_and(|time| !self.affirmed_since(was, Some(time)))
        };
        let heirs =
            self.lives.iter().filter(|(_, life)| life.affirmed.is_none() && life.forebears.iter().any(is_forgotten));
        heirs.map(|(heir, _)| *heir).collect()
    }

    pub(super) fn reviewed(&self, entry: &Entry) -> bool {
        self.lives.get(&key(entry)).is_some_and(|life| life.reviewed)
    }

    /// Each text that this side corrected.
    pub(super) fn corrected(&self) -> impl Iterator<Item = Identity> {
        let corrected = self.lives.values().filter(|life| !life.successors.is_empty());
        corrected.filter_map(|life| life.removals.first()).map(|removed| removed.identity)
    }

    /// Every text, within its scope, that this one turned into through one correction or more.
    pub(super) fn descendants(&self, identity: Identity) -> Vec<Fact> {
        let (mut found, mut seen, mut next) = (vec![identity.fact], HashSet::from([identity.fact]), 0);
        while let Some(fact) = found.get(next).copied() {
            let successors = self.lives.get(&fact).into_iter().flat_map(|life| &life.successors);
            found.extend(successors.filter(|successor| seen.insert(**successor)));
            next += 1;
        }
        found.split_off(1)
    }
}
