//! What memrepo relies on in a clone: all of its history, and all of its files.

use anyhow::{Result, bail};
use git2::{IndexEntryExtendedFlag, IndexEntryFlag};

use super::{Repo, explain};

impl Repo {
    /// Fails with the fix if the clone is shallow, partial or sparse.
    pub fn require_whole(&self) -> Result<()> {
        self.require_whole_history()?;
        self.require_whole_work_tree()
    }

    pub(crate) fn require_whole_history(&self) -> Result<()> {
        let root = self.root.display();
        if self.git().is_shallow() {
            bail!(
                "{root} is a shallow clone, and without its history forgotten facts would come back: run `git fetch --unshallow` there"
            );
        }
        if let Some(remote) = self.promisors().first() {
            bail!(
                "{root} is a partial clone, and without its history forgotten facts would come back: there, run \
                 `git config --unset-all remote.{remote}.partialclonefilter`, `git fetch --refetch {remote}` and \
                 `git config --unset-all remote.{remote}.promisor`"
            );
        }
        Ok(())
    }

    /// The remotes from which Git fetches what a partial clone lacks, as it is needed. libgit2 cannot do that.
    pub(crate) fn promisors(&self) -> Vec<String> {
        let mut remotes = Vec::new();
        if let Ok(config) = self.git().config()
            && let Ok(mut entries) = config.entries(Some(r"^remote\..*\.promisor$"))
        {
            while let Some(Ok(entry)) = entries.next() {
                let key = entry.name().unwrap_or_default();
                if config.get_bool(key).unwrap_or(false) {
                    remotes.push(key["remote.".len()..key.len() - ".promisor".len()].to_owned());
                }
            }
        }
        remotes
    }

    /// A note that Git has been told not to look at seems deleted to libgit2, or has edits that nothing sees.
    fn require_whole_work_tree(&self) -> Result<()> {
        if self.has_lost_index() {
            return Ok(());
        }
        let root = self.root.display();
        for entry in self.git().index().map_err(|error| explain(&self.root, &error))?.iter() {
            let is_skipped = IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree();
            let is_assumed = IndexEntryFlag::from_bits_truncate(entry.flags).is_valid();
            if !is_skipped && !is_assumed {
                continue;
            }
            let path = String::from_utf8_lossy(&entry.path);
            if is_skipped && self.objects.settings().is_some_and(|settings| settings.is_on("core.sparsecheckout")) {
                bail!(
                    "{root} is a sparse checkout, in which {path} could be neither searched nor kept: run `git sparse-checkout disable` there"
                );
            } else if super::status::is_note(&path) {
                let flag = if is_skipped { "skip-worktree" } else { "assume-unchanged" };
                bail!(
                    "Git is told to overlook {path} in {root}, so edits to it would stay on this machine: run `git update-index --no-{flag} -- {}` there",
                    crate::shell::word(&path)
                );
            }
        }
        Ok(())
    }
}
