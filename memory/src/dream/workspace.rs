//! The folder in which an agent dreams: plain copies of the files, with nothing that leads back to the repo.
//!
//! It has no `.git`, so there is no config, hook or remote to trust. Links and hidden files stay out
//! too: a repo's `.claude/` or `.codex/` folder would configure the harness that runs there.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::Problem;
use crate::folder::Folder;
use crate::format::hash;
use crate::repo::{Oid, Snapshot};
use crate::{RepoPath, atomic};

/// What a dream started from. It is kept beside the checkout, where a confined agent cannot write.
pub struct Start {
    pub commit: Oid,
    pub time: Timestamp,
}

impl Start {
    fn parse(record: Vec<u8>) -> Option<Self> {
        let (commit, time) = str::from_utf8(&record).ok()?.split_once(' ')?;
        Some(Self { commit: commit.parse().ok()?, time: time.parse().ok()? })
    }
}

pub struct Workspace {
    dir: PathBuf,
}

impl Workspace {
    /// The one for the repo at `root`, among those in `parent`.
    pub fn of(parent: &Path, root: &Path) -> Self {
        Self { dir: parent.join(format!("{:012x}", hash(root.as_os_str().as_encoded_bytes()) >> 16)) }
    }

    pub fn checkout(&self) -> PathBuf {
        self.dir.join("checkout")
    }

    fn record(&self) -> PathBuf {
        self.dir.join("start")
    }

    /// A file for the agent to read, which never reaches the repo.
    pub fn paper(&self, name: &str) -> PathBuf {
        self.checkout().join(".dream").join(name)
    }

    /// Writes such a file, and not through a link that the agent may have left in its way.
    pub fn leave(&self, name: &str, text: &str) -> Result<()> {
        let file = self.paper(name);
        for dir in file.ancestors().skip(1).take(2) {
            anyhow::ensure!(!dir.is_symlink(), "{} has become a link: remove it", dir.display());
        }
        _ = fs::remove_file(&file);
        atomic::write(&file, text.as_bytes(), atomic::Options::default())
            .with_context(|| format!("cannot write {}", file.display()))
    }

    /// Keeps a text beside the checkout, where the agent cannot alter it.
    pub fn keep(&self, name: &str, text: &str) -> Result<()> {
        let file = self.dir.join(name);
        atomic::write(&file, text.as_bytes(), atomic::Options::default())
            .with_context(|| format!("cannot write {}", file.display()))
    }

    /// Such a text.
    pub fn kept(&self, name: &str) -> Result<String> {
        let bytes = atomic::read(&self.dir.join(name))?;
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    }

    /// The keys of the typed messages that finished dreams have read. They outlast the workspace.
    pub fn read_so_far(&self) -> HashSet<u64> {
        let bytes = fs::read(self.dir.with_extension("read")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn set_read_so_far(&self, keys: &HashSet<u64>) -> Result<()> {
        let file = self.dir.with_extension("read");
        atomic::write(&file, &serde_json::to_vec(keys)?, atomic::Options::default())
            .with_context(|| format!("cannot write {}", file.display()))
    }

    /// The dream that is under way.
    pub fn started(&self) -> Result<Option<Start>> {
        let record = atomic::read(&self.record())?.filter(|_| self.checkout().exists());
        let damaged = || {
            format!(
                "{} is damaged: copy out any work that you want, and run `memrepo dream discard`",
                self.record().display()
            )
        };
        record.map(|bytes| Start::parse(bytes).with_context(damaged)).transpose()
    }

    /// Copies out the files of a commit. The record comes last, so a start that was stopped counts as none.
    pub fn start(&self, tip: &Snapshot, papers: &[(&str, String)]) -> Result<()> {
        let commit = tip.commit().context("the repo has no commit yet: `memrepo commit` makes the first")?;
        self.discard()?;
        let failed = || format!("cannot write to {}", self.dir.display());
        atomic::create_private_dir(&self.checkout()).with_context(failed)?;
        for path in tip.paths().filter(|path| !path.is_hidden()) {
            let bytes = tip.read(path)?.unwrap_or_default();
            atomic::write(&path.to_path(&self.checkout()), &bytes, atomic::Options::default()).with_context(failed)?;
        }
        papers.iter().try_for_each(|(name, text)| self.leave(name, text))?;
        let record = format!("{commit} {}", Timestamp::now());
        atomic::write(&self.record(), record.as_bytes(), atomic::Options::default()).with_context(failed)
    }

    /// `base` with the agent's work as edits, and what in the folder cannot be taken.
    pub fn read(&self, base: &Snapshot) -> Result<(Snapshot, Vec<Problem>)> {
        anyhow::ensure!(!self.checkout().is_symlink(), "{} has become a link: remove it", self.checkout().display());
        let folder = Folder::list_where(&self.checkout(), |dir| !dir.is_hidden())?;
        let (mut work, mut problems) = (base.clone(), Vec::new());
        let special = folder.special.iter().filter(|path| !path.is_hidden());
        problems
            .extend(special.map(|path| Problem::new(path, 1, "is a link or a device, which is never read: remove it")));
        problems.extend(folder.skipped.iter().map(|skipped| Problem::new(&skipped.path, 1, &skipped.reason)));
        let is_gone = |path: &&RepoPath| {
            !path.is_hidden() && folder.files.binary_search(path).is_err() && !folder.is_litter(path)
        };
        base.paths().filter(is_gone).for_each(|path| work.delete(path));
        for path in folder.files.iter().filter(|path| !path.is_hidden()) {
            match folder.read(path) {
                Ok(bytes) if base.read(path)?.as_ref() == Some(&bytes) => {}
                // An agent with no shell cannot delete a file, so it empties it.
                Ok(bytes) if bytes.trim_ascii().is_empty() && base.exists(path) => work.delete(path),
                Ok(bytes) if bytes.trim_ascii().is_empty() => {}
                Ok(bytes) => problems.extend(work.write(path, bytes).err().map(|error| Problem::new(path, 1, error))),
                Err(_) if base.size(path)? > crate::limits::FILE_BYTES => {}
                Err(skipped) => problems.push(Problem::new(path, 1, skipped.reason)),
            }
        }
        Ok((work, problems))
    }

    /// Removes it, the record first. Returns whether there was any.
    pub fn discard(&self) -> Result<bool> {
        let exists = self.dir.exists();
        if exists {
            _ = fs::remove_file(self.record());
            fs::remove_dir_all(&self.dir).with_context(|| format!("cannot remove {}", self.dir.display()))?;
        }
        Ok(exists)
    }
}
