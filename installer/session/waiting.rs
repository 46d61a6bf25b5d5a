//! What waits for the user's decision, and telling them when that has changed.

use std::collections::BTreeMap;

use anyhow::Result;
use memrepo_memory::format::{Entry, EntryId, hash};
use memrepo_memory::merge::original_of;
use memrepo_memory::{RepoPath, atomic};

use super::{Purpose, Session};
use crate::app::output::count;
use crate::native::Harness;
use crate::repos::RepoId;

/// In the state folder: the ids that were waiting when the user was last told.
const MENTIONED: &str = "mentioned";

/// A disagreement that a repo holds both sides of.
pub struct Dispute {
    pub repo: RepoId,
    pub id: EntryId,
    pub sides: Sides,
}

pub enum Sides {
    Entries(Vec<Entry>),
    Files { original: RepoPath, other: RepoPath },
}

impl Session<'_> {
    pub fn disputes(&self) -> Result<Vec<Dispute>> {
        let mut found = Vec::new();
        for repo in self.repos.ids() {
            let tip = &self.repos[repo].tip;
            let mut by_tag: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
            for entry in tip.disputed()? {
                by_tag.entry(entry.dispute().unwrap_or_default().to_owned()).or_default().push(entry);
            }
            // The tag may be the id of one of the versions, so the dispute as a whole gets another.
            let id = |name: &str| EntryId::from_parts(&[repo.number(), hash(name.as_bytes())]);
            for (tag, entries) in by_tag {
                found.push(Dispute { repo, id: id(&tag), sides: Sides::Entries(entries) });
            }
            for other in tip.paths() {
                if let Some(original) = original_of(other) {
                    let sides = Sides::Files { original, other: other.clone() };
                    found.push(Dispute { repo, id: id(other.as_str()), sides });
                }
            }
        }
        Ok(found)
    }

    /// The id of everything that `review` lists.
    pub fn waiting(&self) -> Result<Vec<EntryId>> {
        let mut ids: Vec<EntryId> = self.disputes()?.iter().map(|dispute| dispute.id).collect();
        ids.extend(self.items().map(|(_, item)| item.id));
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// Says how many items wait, unless they are the same as last time.
    pub(super) fn mention_waiting(&self) -> Result<()> {
        // With only some harnesses read, the count would not be the one that `review` gives.
        if matches!(self.purpose, Purpose::Inspect | Purpose::Uninstall)
            || !self.harnesses.iter().all(Harness::is_selected)
        {
            return Ok(());
        }
        let waiting = self.waiting()?;
        let now: String = waiting.iter().map(|id| format!("{id}\n")).collect();
        let file = self.app.state_dir.join(MENTIONED);
        if atomic::read(&file).ok().flatten().unwrap_or_default() == now.as_bytes() {
            return Ok(());
        }
        if !waiting.is_empty() {
            self.app.out.note(call_to_review(waiting.len()));
        }
        if self.lock.is_some() && !self.preview {
            // At worst it is said again.
            _ = atomic::write(&file, now.as_bytes(), atomic::Options::default());
        }
        Ok(())
    }
}

pub fn call_to_review(waiting: usize) -> String {
    format!("{} a decision: `memrepo review`", count(waiting, "item needs", "items need"))
}
