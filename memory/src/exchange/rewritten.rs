//! A remote that has lost commits, as when the user has scrubbed it. Nothing is exchanged until they say who is right.

use std::collections::HashSet;
use std::fs;

use anyhow::{Result, bail};
use git2::Oid;

use super::{Exchanged, Found, Remote, git_offline};
use crate::history::{Action, Message, Scrubbed, Selection};
use crate::merge::Story;
use crate::repo::Repo;

/// The history that the remote has now, fetched and not yet followed.
pub struct Replacement {
    branch: String,
    tip: Oid,
    /// Where the remote was before.
    known: Option<Oid>,
    /// The commit that brought the old history's files in line with it.
    bridge: Option<Oid>,
}

impl Repo {
    /// Whether this clone holds commits that the remote had at `known`, and lacks at `tip`.
    pub(super) fn holds_lost(&self, tip: Option<Oid>, known: Option<Oid>) -> Result<bool> {
        let Some((head, known)) = self.head()?.zip(known) else { return Ok(false) };
        let shared = if self.contains(head, known) { Ok(known) } else { self.git().merge_base(head, known) };
        Ok(shared.is_ok_and(|shared| tip.is_none_or(|tip| !self.contains(tip, shared))))
    }

    /// Every text that an entry has had in the history of `tip`.
    fn texts_up_to(&self, tip: Option<Oid>) -> Result<HashSet<String>> {
        let records = tip.map(|tip| self.log(tip, Selection::ALL)).transpose()?.unwrap_or_default();
        Ok(records.into_iter().flat_map(|record| record.events).map(|event| event.entry.text).collect())
    }
}

impl Remote {
    pub(super) fn require_nothing_lost(&self, repo: &Repo, tip: Option<Oid>, known: Option<Oid>) -> Result<()> {
        let Some(last) = known.filter(|_| !self.refills) else { return Ok(()) };
        if !repo.holds_lost(tip, known)? {
            return Ok(());
        }
        if let Some(tip) = tip {
            self.require_apart(repo, repo.head()?, tip)?;
        }
        let theirs: HashSet<_> = repo.snapshot(tip)?.entries()?.into_iter().map(|entry| entry.fact).collect();
        let mut lacking = repo.snapshot(known)?.entries()?;
        lacking.retain(|entry| !theirs.contains(&entry.fact));
        let mut files: Vec<&str> = lacking.iter().map(|entry| entry.path.as_str()).collect();
        files.dedup();
        files.truncate(5);
        let places = if files.is_empty() { String::new() } else { format!(" (in {})", files.join(", ")) };
        let take = match tip {
            Some(_) => {
                "If it was scrubbed, `memrepo sync --take-remote` follows it and keeps only what this machine had not pushed"
            }
            None => "It is empty: if it was scrubbed, push the new history there first",
        };
        bail!(
            "the history of {} was rewritten, so nothing was merged or pushed. Commits that it no longer has: {}. Entries: {}{places}. \
             {take}. If it lost them by accident, `memrepo sync --keep-mine` pushes them again",
            self.address,
            repo.count(tip, last)?,
            lacking.len()
        )
    }

    /// Fetches. `None` if the remote has lost nothing that this clone holds.
    pub fn replacement(&self, repo: &Repo) -> Result<Option<Replacement>> {
        let Found { branch, tip, .. } = self.fetch(repo)?.ok_or_else(|| self.is_empty())?;
        let known = repo.synced();
        if !repo.holds_lost(Some(tip), known)? {
            return Ok(None);
        }
        self.require_acceptable(repo, repo.head()?, tip, false)?;
        Ok(Some(Replacement { branch, tip, known, bridge: None }))
    }
}

impl Replacement {
    /// Commits the remote's changes on the old history, where they show what the harnesses have to give up.
    /// The lock must be held, here and for `follow`.
    pub fn bridge(&mut self, repo: &Repo) -> Result<()> {
        let Some(head) = repo.head()? else { return Ok(()) };
        let (mut files, _) = repo.overtaken(self.known, head, self.tip)?;
        self.bridge = repo.commit(&mut files, &Message::new(Action::Undo, "Follow the remote's rewritten history"))?;
        Ok(())
    }

    /// Moves the unpushed commits onto the remote's history and drops the old one. Returns the texts that went with it.
    pub fn follow(self, repo: &Repo, done: &mut Exchanged) -> Result<HashSet<String>> {
        let Some(head) = repo.head()? else { return Ok(HashSet::new()) };
        let scrub = Story::of_scrub(repo, self.known, self.tip)?;
        let mut new = self.tip;
        for commit in repo.commits(self.known, head)? {
            let parents = repo.revision(commit)?.parents;
            if parents.len() < 2 && Some(commit) != self.bridge && !repo.contains(self.tip, commit) {
                let (mut files, disputes) = repo.transplanted(parents.first().copied(), commit, new, &scrub)?;
                new = repo.remake(commit, &mut files, &[new])?;
                done.disputes += disputes;
            }
        }
        let dropped = &repo.texts_up_to(Some(head))? - &repo.texts_up_to(Some(new))?;
        Scrubbed::record(repo, head, &dropped)?;
        done.received += repo.count(Some(head), self.tip)?;
        repo.advance(Some(head), new)?;
        for pattern in ["refs/memrepo/*", "refs/memrepo-withheld/*", "refs/remotes/origin/*"] {
            for reference in repo.git().references_glob(pattern)?.collect::<Vec<_>>() {
                reference?.delete()?;
            }
        }
        repo.mark_synced(&self.branch, self.tip)?;
        purge(repo)?;
        Ok(dropped)
    }
}

/// Deletes what no branch or tag reaches, and the caches that quote it.
fn purge(repo: &Repo) -> Result<()> {
    for file in ["ORIG_HEAD", "FETCH_HEAD"] {
        _ = fs::remove_file(repo.git().path().join(file));
    }
    repo.forget_removals();
    let expire = ["reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all"];
    for args in [&expire[..], &["gc", "--quiet", "--prune=now"]] {
        if !git_offline(repo.root()).args(args).output()?.status.success() {
            bail!("the old history is still in {}: run `git {}` there", repo.root().display(), args.join(" "));
        }
    }
    Ok(())
}
