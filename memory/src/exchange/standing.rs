//! What a clone remembers of its remote. Reading it needs neither the network nor the lock.

use std::fs;

use anyhow::Result;
use git2::Oid;
use jiff::Timestamp;

use super::Address;
use crate::atomic;
use crate::repo::{Repo, clear_stale_locks};

/// The remote's tip when it was last merged. Unlike `origin/main`, the user's own fetches do not move it.
pub(super) const SYNCED: &str = "refs/memrepo/synced";
/// Where a fetch lands, before anything has been checked.
pub(super) const INCOMING: &str = "refs/memrepo/incoming";
/// `SYNCED` as it was when `origin` was last changed, since the new address may lead to the same remote.
const FORMER: &str = "refs/memrepo-former/synced";
const LAST_SYNC: &str = "last-sync";

impl Repo {
    /// The address of `origin` as it is written, before any `insteadOf`.
    pub fn origin(&self) -> Option<Address> {
        self.configured("remote.origin.url")
    }

    /// `origin`, with any credentials that the user keeps in it, if it still fetches from and pushes to `url`.
    pub fn origin_at(&self, url: &str) -> Option<Address> {
        let pushes_elsewhere = self.configured("remote.origin.pushurl").is_some_and(|push| push.url() != url);
        self.origin().filter(|origin| origin.url() == url && !pushes_elsewhere)
    }

    fn configured(&self, key: &str) -> Option<Address> {
        Address::parse(&self.git().config().ok()?.get_string(key).ok()?, self.root()).ok()
    }

    /// Points `origin` at an address, or removes it, and forgets what was known of another. The lock must be held.
    pub fn set_origin(&self, address: Option<&Address>) -> Result<()> {
        if address.is_some_and(|address| self.origin_at(address.url()).is_some()) {
            return Ok(());
        }
        clear_stale_locks(&["config.lock", "packed-refs.lock"].map(|lock| self.git().commondir().join(lock)));
        if let Some(synced) = self.synced() {
            self.git().reference(FORMER, synced, true, "memrepo remote")?;
        }
        for pattern in ["refs/memrepo/*", "refs/remotes/origin/*"] {
            for reference in self.git().references_glob(pattern)?.collect::<Vec<_>>() {
                reference?.delete()?;
            }
        }
        _ = fs::remove_file(self.private_path(LAST_SYNC));
        let mut config = self.git().config()?.open_level(git2::ConfigLevel::Local)?;
        let branch = self.branch().unwrap_or_default().replacen("refs/heads/", "branch.", 1);
        for key in [
            "remote.origin.pushurl",
            "remote.origin.url",
            "remote.origin.fetch",
            &format!("{branch}.remote"),
            &format!("{branch}.merge"),
        ] {
            _ = config.remove_multivar(key, ".*");
        }
        if let Some(address) = address {
            config.set_str("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")?;
            config.set_str("remote.origin.url", address.url())?;
        }
        Ok(())
    }

    /// Takes a new `origin` for the former one if it shares that one's history, so that a scrub there is noticed.
    pub(super) fn recognise_former(&self, tip: Option<Oid>) -> Result<()> {
        let Ok(mut former) = self.git().find_reference(FORMER) else { return Ok(()) };
        if let Some((tip, known)) = tip.zip(former.target())
            && self.git().merge_base(tip, known).is_ok()
        {
            self.git().reference(SYNCED, known, true, "memrepo sync")?;
        }
        Ok(former.delete()?)
    }

    /// When an exchange last ran to its end.
    pub fn last_sync(&self) -> Option<Timestamp> {
        fs::read_to_string(self.private_path(LAST_SYNC)).ok()?.trim().parse().ok()
    }

    /// How many commits the remote lacked when it was last seen.
    pub fn unpushed(&self) -> Result<usize> {
        self.head()?.map_or(Ok(0), |head| self.count(self.synced(), head))
    }

    pub(super) fn count(&self, since: Option<Oid>, tip: Oid) -> Result<usize> {
        let mut walk = self.git().revwalk()?;
        walk.push(tip)?;
        since.map(|since| walk.hide(since)).transpose()?;
        Ok(walk.count())
    }

    /// The remote's tip as last merged: by us or else, in a clone that the user made, by Git.
    pub(super) fn synced(&self) -> Option<Oid> {
        self.git().refname_to_id(SYNCED).ok().or_else(|| {
            let tracked = self.git().refname_to_id(&format!("refs/remotes/origin/{}", self.upstream()?)).ok()?;
            self.contains(self.head().ok()??, tracked).then_some(tracked)
        })
    }

    /// The remote's branch that this one follows.
    pub(super) fn upstream(&self) -> Option<String> {
        let key = self.branch().ok()?.replacen("refs/heads/", "branch.", 1) + ".merge";
        self.git().config().ok()?.get_string(&key).ok()?.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// Records that the remote's `branch` is at `tip`, which this clone holds. Plain Git sees it too.
    pub(super) fn mark_synced(&self, branch: &str, tip: Oid) -> Result<()> {
        for name in [SYNCED, &format!("refs/remotes/origin/{branch}")] {
            if self.git().refname_to_id(name).ok() != Some(tip) {
                self.clear_lock_of(name);
                self.git().reference(name, tip, true, "memrepo sync")?;
                if name == SYNCED {
                    // Without it, a remote that has been scrubbed would be refilled.
                    atomic::flush(&[self.git().commondir().join(name)])?;
                }
            }
        }
        if self.upstream().as_deref() != Some(branch) {
            self.clear_lock_of("config");
            let (mut config, local) = (self.git().config()?, self.branch()?.replacen("refs/heads/", "branch.", 1));
            config.set_str(&format!("{local}.remote"), "origin")?;
            config.set_str(&format!("{local}.merge"), &format!("refs/heads/{branch}"))?;
        }
        Ok(())
    }

    /// The remote is empty, so every commit is one that it lacks.
    pub(super) fn forget_synced(&self) {
        for name in [SYNCED.to_owned(), format!("refs/remotes/origin/{}", self.upstream().unwrap_or_default())] {
            _ = self.git().find_reference(&name).and_then(|mut reference| reference.delete());
        }
    }

    pub(super) fn mark_time(&self) -> Result<()> {
        Ok(atomic::write(
            &self.private_path(LAST_SYNC),
            Timestamp::now().to_string().as_bytes(),
            atomic::Options::default(),
        )?)
    }

    pub(super) fn clear_lock_of(&self, name: &str) {
        clear_stale_locks(&[self.git().commondir().join(format!("{name}.lock"))]);
    }
}
