//! Reading a harness whose memory is a Git work tree. It loads only what is committed, so that is what we read.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::repo::{Repo, Snapshot};

pub struct Tree {
    pub root: PathBuf,
    /// Its committed files if it is dirty. Git is only asked once some file has changed.
    committed: OnceCell<Option<Snapshot>>,
}

impl Tree {
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), committed: OnceCell::new() }
    }

    /// The committed files, if there are changes that the harness has not committed.
    pub fn committed_if_dirty(&self) -> Result<Option<&Snapshot>> {
        if self.committed.get().is_none() {
            let repo = Repo::open(&self.root)?;
            _ = self.committed.set((!repo.uncommitted()?.is_empty()).then(|| repo.tip()).transpose()?);
        }
        Ok(self.committed.get().and_then(Option::as_ref))
    }

    pub fn was_dirty(&self) -> bool {
        self.committed.get().is_some_and(Option::is_some)
    }
}

pub fn is_dirty(tree: &Path) -> Result<bool> {
    Ok(!Repo::open(tree)?.uncommitted()?.is_empty())
}
