//! Fetching what a shallow or partial clone left out. History is how forgotten text is recognised.

use std::path::Path;

use anyhow::Result;

use super::{Remote, git};
use crate::repo::Repo;

impl Remote {
    /// Mends the clone at `root`, if it is of this remote. Open it afterwards, since libgit2 remembers where history ended.
    pub fn complete(&self, root: &Path) -> Result<()> {
        let repo = Repo::open(root)?;
        if repo.require_whole_history().is_ok() || repo.origin_at(self.address.url()).is_none() {
            return Ok(());
        }
        let promisors = repo.promisors();
        let mut fetch = self.git(root);
        fetch.args(["fetch", "--progress", "--no-tags", "--no-prune", "--no-auto-gc", "--no-recurse-submodules"]);
        if repo.git().is_shallow() {
            fetch.arg("--unshallow");
        }
        if !promisors.is_empty() {
            fetch.arg("--refetch");
        }
        // Asked by its address, the remote has none of the filters that are set for `origin`.
        fetch.args(["--", self.address.url(), "+refs/heads/*:refs/remotes/origin/*"]);
        self.ask(&mut fetch, "fetch the whole history from")?;
        if promisors.is_empty() {
            return Ok(());
        }
        let objects =
            self.ask(git(root).args(["rev-list", "--objects", "--all", "--missing=print"]), "check the history of")?;
        if !objects.lines().any(|object| object.starts_with('?')) {
            let mut config = repo.git().config()?.open_level(git2::ConfigLevel::Local)?;
            for remote in promisors {
                _ = config.remove(&format!("remote.{remote}.partialclonefilter"));
                config.remove(&format!("remote.{remote}.promisor"))?;
            }
        }
        Ok(())
    }
}
