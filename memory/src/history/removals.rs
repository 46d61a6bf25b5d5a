//! Every text that the repo has ever dropped, so that a stale copy of it can be recognised.
//!
//! It is derived from history, and from what is kept of a scrubbed one. The copy under `.git` only saves walking old commits again.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use git2::Oid;
use serde::{Deserialize, Serialize};

use super::{Action, Change, Revision, Scrubbed};
use crate::format::{Entry, Fact, Frontmatter, Kind, hash, stands_alone};
use crate::project::{ProjectAliases, Projects, is_project_index};
use crate::repo::{Repo, Snapshot};
use crate::{RepoPath, Scope, atomic};

const CACHE: &str = "removals-4.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Removal {
    /// The text that took its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<Fact>,
    /// The repo gave it back to the harness it came from, which may keep it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub declined: bool,
    /// It was a note's short line, such as "Status: open", and was corrected. That says nothing of other notes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_local: bool,
    /// It went to the archive, and was not forgotten.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_archived: bool,
}

/// How a text last left one note.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Departure {
    /// For another file of the project.
    Moved,
    Removed(Removal),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Removals {
    /// The commit up to which history has been read.
    tip: Option<String>,
    /// By text within its scope, under every name that the scope's folder has had.
    pub(super) removed: HashMap<Fact, Removal>,
    /// For each project note that history has held, what has left it. One sentence in two notes is two facts.
    notes: HashMap<Fact, HashMap<Fact, Departure>>,
    /// For each wording of a dream that was undone, the texts that it was made of.
    #[serde(default)]
    originals: HashMap<Fact, Vec<Fact>>,
    aliases: ProjectAliases,
    /// The folders that text has left.
    touched: BTreeSet<Scope>,
}

impl Removals {
    /// Reads the history of `tip`, which holds `projects`. With `keep`, which needs the lock, the work is saved for next time.
    pub fn of(repo: &Repo, tip: Oid, projects: &Projects, keep: bool) -> Result<Self> {
        let cache = match repo.state_of_filters() {
            Some(state) => repo.private_path(&format!("{state:016x}-{CACHE}")),
            None => repo.private_path(CACHE),
        };
        let saved = atomic::read(&cache).ok().flatten().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let at_the_start = || Self { removed: Scrubbed::of(repo).removed, ..Self::default() };
        let saved = saved.filter(|saved| saved.read_to().is_some_and(|old| repo.contains(tip, old)));
        let mut removals = saved.unwrap_or_else(at_the_start);
        let mut unread =
            if removals.read_to() == Some(tip) { Vec::new() } else { revisions(repo, removals.read_to(), tip)? };
        let mut aliases = removals.aliases.clone();
        aliases.learn(projects);
        unread.iter().try_for_each(|revision| learn_renames(repo, revision, &mut aliases))?;
        if removals.touched.iter().any(|scope| aliases.of(scope) != removals.aliases.of(scope)) {
            // Only hashes are kept, so what left a folder is read again for the folder's new name.
            (removals, unread) = (at_the_start(), revisions(repo, None, tip)?);
        }
        removals.aliases = aliases;
        if removals.read_to() == Some(tip) {
            return Ok(removals);
        }
        for Revision { id, parents, message, .. } in unread {
            for parent in &parents {
                let changes = match message.action {
                    Action::Merge => retold(repo, *parent, id)?,
                    _ => repo.changes_roughly(Some(*parent), id)?,
                };
                removals.note(&changes, message.action, parents.len() > 1);
            }
        }
        removals.tip = Some(tip.to_string());
        if keep {
            _ = atomic::write(&cache, &serde_json::to_vec(&removals)?, atomic::Options::default());
        }
        Ok(removals)
    }

    fn read_to(&self) -> Option<Oid> {
        self.tip.as_ref()?.parse().ok()
    }

    /// Takes in the changes of one commit. A merge repeats what its parents did, and less exactly.
    pub fn note(&mut self, changes: &[Change], action: Action, is_merge: bool) {
        // A correction that is filed as it is made does not stand in the old text's place.
        let filed = changes.iter().filter(|_| action == Action::Correct).find_map(|change| match change {
            Change::Added(to) | Change::Moved { to, .. } => to.kind.is_entry().then_some(to),
            _ => None,
        });
        for change in changes {
            for note in change.entries().map(|entry| &entry.path).filter(|path| path.scope() != Scope::User) {
                self.notes.entry(note_key(&note.scope(), note)).or_default();
            }
            let (Some(from), to) = change.sides() else { continue };
            if let Some(original) = to.filter(|_| action == Action::Undo) {
                from.heirs().into_iter().for_each(|heir| self.originals.entry(heir).or_default().push(original.fact));
            }
            let to = to.or(filed.filter(|_| from.kind.is_entry()));
            let home = from.path.scope();
            let stays = to.filter(|to| self.aliases.are_one(&home, &to.path.scope()));
            // A stale copy of an entry that lost its ending on the way in still has that ending.
            let is_gone = to.is_none_or(|to| to.fact != from.fact);
            let as_told = if is_gone { from.draft().as_told() } else { None };
            for scope in self.aliases.of(&home) {
                let now = to.map(|to| if stays.is_some() { to.fact_in(&scope) } else { to.fact });
                // A link in it names the folder, by the name that it had then or by this one.
                for fact in [from.fact, from.fact_in(&scope)].into_iter().chain(as_told) {
                    let key = fact.within(&scope);
                    let departure = if stays.is_none() || now != Some(fact) {
                        let (successor, declined) = (now.filter(|now| *now != fact), action == Action::Decline);
                        let is_local =
                            successor.is_some() && !declined && !from.path.is_inbox() && !stands_alone(&from.text);
                        let is_archived = to.is_some_and(|to| to.path.is_archived());
                        let removal = Removal { successor, declined, is_local, is_archived };
                        if !(is_merge && self.removed.contains_key(&key)) {
                            self.removed.insert(key, removal);
                        }
                        Departure::Removed(removal)
                    } else if stays.is_some_and(|to| to.path.within_scope() != from.path.within_scope()) {
                        Departure::Moved
                    } else {
                        continue;
                    };
                    self.touched.insert(home.clone());
                    if scope != Scope::User {
                        let left = self.notes.entry(note_key(&scope, &from.path)).or_default();
                        if !(is_merge && left.contains_key(&fact)) {
                            left.insert(fact, departure);
                        }
                    }
                }
            }
        }
    }

    /// What a dream that was undone had made this text of.
    pub fn originals_of(&self, wording: Fact) -> &[Fact] {
        self.originals.get(&wording).map_or(&[], Vec::as_slice)
    }

    /// Which folders have been one project.
    pub fn aliases(&self) -> &ProjectAliases {
        &self.aliases
    }

    /// How a text last left a scope. It may have come back since: ask the tip first.
    pub fn get(&self, scope: &Scope, fact: Fact) -> Option<Removal> {
        self.removed.get(&fact.within(scope)).copied()
    }

    /// Whether history has held entries in a project's note.
    pub fn knows(&self, note: &RepoPath) -> bool {
        self.notes.contains_key(&note_key(&note.scope(), note))
    }

    /// How a text last left a project's note. It may have come back since.
    pub fn departure(&self, note: &RepoPath, fact: Fact) -> Option<Departure> {
        self.notes.get(&note_key(&note.scope(), note))?.get(&fact).copied()
    }

    /// As `get`, but what happened in the note itself comes first.
    pub fn get_in(&self, note: &RepoPath, fact: Fact) -> Option<Removal> {
        match self.departure(note, fact) {
            Some(Departure::Removed(removal)) => Some(removal),
            _ => self.get(&note.scope(), fact),
        }
    }

    /// The entry of the tip that a removed text has become, through any number of corrections.
    pub fn successor(&self, tip: &Snapshot, scope: &Scope, fact: Fact) -> Result<Option<Entry>> {
        self.follow(tip, scope, None, fact)
    }

    /// The same, for a text of this note.
    pub fn successor_in(&self, tip: &Snapshot, note: &RepoPath, fact: Fact) -> Result<Option<Entry>> {
        self.follow(tip, &note.scope(), Some(note), fact)
    }

    fn follow(&self, tip: &Snapshot, scope: &Scope, note: Option<&RepoPath>, mut fact: Fact) -> Result<Option<Entry>> {
        for _ in 0..self.removed.len() {
            let removal = note.map_or_else(|| self.get(scope, fact), |note| self.get_in(note, fact));
            let Some(next) = removal.and_then(|removal| removal.successor) else { break };
            let own = note.map(|note| tip.find_in(note, next)).transpose()?.flatten();
            let has_left = matches!(note.and_then(|note| self.departure(note, next)), Some(Departure::Removed(_)));
            let found = if own.is_some() || has_left { own } else { tip.find(scope, next)? };
            if found.is_some() {
                return Ok(found);
            }
            fact = next;
        }
        Ok(None)
    }
}

fn note_key(scope: &Scope, note: &RepoPath) -> Fact {
    Fact(hash(note.within_scope().as_bytes())).within(scope)
}

/// Our own merge drops nothing that neither side dropped, except index lines that told of what is gone.
/// It does move entries: those that one side wrote in a note which the other side renamed.
fn retold(repo: &Repo, parent: Oid, merge: Oid) -> Result<Vec<Change>> {
    let mut notes = repo.changed_notes(Some(parent), merge)?;
    notes.retain(|(path, before, after)| is_project_index(path) || before.is_none() || after.is_none());
    if notes.iter().all(|(.., after)| after.is_some()) {
        notes.retain(|(path, ..)| is_project_index(path));
    }
    let mut changes = repo.compare(&notes, Action::Merge, true)?;
    changes.retain(|change| match change {
        Change::Moved { from, to } if from.kind.is_entry() => from.path.scope() == to.path.scope(),
        _ => change.entries().all(|line| line.kind == Kind::IndexLine && is_project_index(&line.path)),
    });
    Ok(changes)
}

/// The commits after `since` that can have removed something, oldest first.
fn revisions(repo: &Repo, since: Option<Oid>, tip: Oid) -> Result<Vec<Revision>> {
    let all = repo.commits(since, tip)?.into_iter().map(|commit| repo.revision(commit));
    let only_adds = |revision: &Revision| revision.message.action == Action::Remember;
    all.filter(|revision| !revision.as_ref().is_ok_and(only_adds)).collect()
}

/// Takes in the folders that a commit renamed, united, deleted or gave another key.
fn learn_renames(repo: &Repo, revision: &Revision, aliases: &mut ProjectAliases) -> Result<()> {
    if matches!(
        revision.message.action,
        Action::Collect | Action::Import | Action::Forget | Action::Correct | Action::Merge
    ) {
        return Ok(());
    }
    for parent in &revision.parents {
        let (mut indexes, mut gone, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for (path, before, after) in repo.differences(Some(*parent), Some(revision.id))? {
            if is_project_index(&path) {
                gone.extend(after.is_none().then(|| path.scope()));
                new.extend(before.is_none().then(|| path.scope()));
                for blob in [before, after].into_iter().flatten() {
                    if blob.is_regular() && blob.obstacle().is_none() {
                        let bytes = repo.objects.read(&path, blob)?;
                        indexes.push((path.clone(), Frontmatter::at_start_of(&String::from_utf8_lossy(&bytes))));
                    }
                }
            }
        }
        aliases.learn(&Projects::new(indexes));
        // Where the name and the key changed together, only the entries show where the project went.
        if let ([gone], [new]) = (&gone[..], &new[..]) {
            let is_carried = |change: &Change| match change {
                Change::Moved { from, to } => from.path.scope() == *gone && to.path.scope() == *new,
                _ => false,
            };
            if repo.changes_roughly(Some(*parent), revision.id)?.iter().any(is_carried) {
                aliases.join(gone, new);
            }
        }
    }
    Ok(())
}

impl Repo {
    /// Deletes the caches of what history has removed.
    pub(crate) fn forget_removals(&self) {
        let files = std::fs::read_dir(self.private_path("")).into_iter().flatten().flatten();
        for cache in files.filter(|file| file.file_name().to_string_lossy().ends_with(CACHE)) {
            _ = std::fs::remove_file(cache.path());
        }
    }
}
