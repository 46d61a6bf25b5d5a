//! Branches that hold the commits of machines which kept losing the race to push. Any later exchange merges them.

use anyhow::Result;
use git2::Oid;

use super::standing::SYNCED;
use super::{Exchanged, Remote, outgoing};
use crate::repo::Repo;

const PREFIX: &str = "memrepo/parked/";
/// What this clone last pushed to such a branch, for as long as that is there.
const WAITING: &str = "refs/memrepo/waiting";

/// One such branch, as the remote lists it.
pub(super) struct Parked {
    branch: String,
    pub tip: Oid,
}

impl Parked {
    /// `base` is the remote's tip that `head` has merged. No two pushes have one name, so none is ever refused or forced.
    pub fn name(base: Oid, head: Oid) -> String {
        format!("{PREFIX}{base}-{head}")
    }

    pub fn of(branch: &str, tip: Oid) -> Option<Self> {
        branch.starts_with(PREFIX).then(|| Self { branch: branch.to_owned(), tip })
    }

    /// A scrub that has passed this branch by has left the old history in it.
    fn predates_a_rewrite(&self, repo: &Repo, remote_tip: Oid) -> bool {
        let (base, head) = self.branch[PREFIX.len()..].split_once('-').unwrap_or_default();
        head == self.tip.to_string() && !base.parse().is_ok_and(|base| repo.contains(remote_tip, base))
    }
}

impl Repo {
    pub(super) fn mark_parked(&self, head: Oid) -> Result<()> {
        self.clear_lock_of(WAITING);
        self.git().reference(WAITING, head, true, "memrepo sync")?;
        Ok(())
    }

    pub(super) fn waiting(&self) -> Option<Oid> {
        self.git().refname_to_id(WAITING).ok()
    }

    /// Our branch has been removed, so it was merged. If the remote's `tip` lacks its commits, it has lost them.
    /// But where older ones are lost too, a scrub has stranded the branch, and the user may have deleted it unmerged.
    pub(super) fn stop_waiting(&self, ours: Oid, tip: Option<Oid>) -> Result<()> {
        self.locked(|| {
            if self.waiting() != Some(ours) {
                return Ok(());
            }
            if let Some((tip, known)) = tip.zip(self.synced())
                && !self.contains(tip, ours)
                && [tip, ours].iter().all(|later| self.contains(*later, known))
            {
                self.git().reference(SYNCED, ours, true, "memrepo sync")?;
            }
            Ok(self.git().find_reference(WAITING)?.delete()?)
        })
    }
}

impl Remote {
    /// Returns the branches that were merged. One that must not be is left, and counted.
    pub(super) fn merge_parked(
        &self,
        repo: &Repo,
        all: Vec<Parked>,
        remote_tip: Oid,
        done: &mut Exchanged,
    ) -> Result<Vec<Parked>> {
        let is_here = |parked: &Parked| repo.git().find_commit(parked.tip).is_ok();
        if !all.iter().all(is_here) {
            // A pattern, since another machine may remove any of them meanwhile.
            self.fetch_into(repo, &format!("+refs/heads/{PREFIX}*:refs/{PREFIX}*"))?;
        }
        let mut merged = Vec::new();
        for parked in all.into_iter().filter(is_here) {
            let merge = || {
                outgoing::require_no_secrets(repo, Some(remote_tip), parked.tip)?;
                self.integrate(repo, parked.tip, None, done)
            };
            if parked.predates_a_rewrite(repo, remote_tip) || repo.locked(merge).is_err() {
                done.stranded += 1;
            } else {
                merged.push(parked);
            }
        }
        for reference in repo.git().references_glob(&format!("refs/{PREFIX}*"))?.collect::<Vec<_>>() {
            _ = reference?.delete();
        }
        Ok(merged)
    }

    /// For branches whose commits have been pushed. One that stays is tried again by the next exchange.
    pub(super) fn remove_parked(&self, repo: &Repo, merged: &[Parked]) {
        if !merged.is_empty() {
            _ = self.push(repo, merged.iter().map(|parked| format!(":refs/heads/{}", parked.branch)));
        }
    }
}
