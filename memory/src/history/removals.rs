//! Every text that the repo has ever dropped, so that a stale copy of it can be recognised.
//!
//! It is derived from history alone. The copy under `.git` only saves walking old commits again.

use std::collections::HashMap;

use anyhow::Result;
use git2::Oid;
use serde::{Deserialize, Serialize};

use super::{Action, Change};
use crate::format::{Entry, Fact};
use crate::repo::{Repo, Snapshot};
use crate::{Scope, atomic};

const CACHE: &str = "removals-1.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Removal {
    /// The text that took its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<Fact>,
    /// The repo gave it back to the harness it came from, which may keep it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub declined: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Removals {
    /// The commit up to which history has been read.
    tip: Option<String>,
    /// By text within its scope.
    removed: HashMap<Fact, Removal>,
}

impl Removals {
    /// Reads the history of `tip`. With `keep`, which needs the lock, the work is saved for next time.
    pub fn of(repo: &Repo, tip: Oid, keep: bool) -> Result<Self> {
        let cache = repo.private_path(CACHE);
        let saved = atomic::read(&cache).ok().flatten().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let mut removals =
            saved.filter(|saved| saved.read_to().is_some_and(|old| repo.contains(tip, old))).unwrap_or_default();
        if removals.read_to() == Some(tip) {
            return Ok(removals);
        }
        for commit in repo.commits(removals.read_to(), tip)? {
            let revision = repo.revision(commit)?;
            if !matches!(revision.message.action, Action::Remember | Action::Merge) {
                for parent in &revision.parents {
                    removals.note(
                        &repo.changes_roughly(Some(*parent), commit)?,
                        revision.message.action,
                        revision.parents.len() > 1,
                    );
                }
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
        for change in changes {
            let (Some(from), to) = change.sides() else { continue };
            let key = from.fact.within(&from.path.scope());
            if to.is_none_or(|to| to.fact.within(&to.path.scope()) != key)
                && !(is_merge && self.removed.contains_key(&key))
            {
                let successor = to.map(|to| to.fact).filter(|fact| *fact != from.fact);
                self.removed.insert(key, Removal { successor, declined: action == Action::Decline });
            }
        }
    }

    /// How a text last left a scope. It may have come back since: ask the tip first.
    pub fn get(&self, scope: &Scope, fact: Fact) -> Option<Removal> {
        self.removed.get(&fact.within(scope)).copied()
    }

    /// The entry of the tip that a removed text has become, through any number of corrections.
    pub fn successor(&self, tip: &Snapshot, scope: &Scope, mut fact: Fact) -> Result<Option<Entry>> {
        for _ in 0..self.removed.len() {
            let Some(next) = self.get(scope, fact).and_then(|removal| removal.successor) else { break };
            if let Some(entry) = tip.find(scope, next)? {
                return Ok(Some(entry));
            }
            fact = next;
        }
        Ok(None)
    }
}
