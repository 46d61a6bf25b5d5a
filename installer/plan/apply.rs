//! Making a plan so: lock, read again, back up, write beside, rename.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use memrepo_memory::atomic::{self, Options};

use super::committer;
use crate::app::{App, resolved};
use crate::state::{backups, partials};

/// How long to wait for a harness that holds its own lock.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Write {
    pub path: PathBuf,
    /// What the plan found there. The write is abandoned if that is no longer so.
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    pub lock: Option<PathBuf>,
    /// `before` is not simply our own last writing.
    pub backup: bool,
    /// It holds somebody else's text too, so it must reach the disk whole.
    pub is_shared: bool,
    pub mode: Option<u32>,
}

impl Write {
    pub fn new(path: PathBuf, before: Option<Vec<u8>>, after: Option<Vec<u8>>) -> Self {
        Self { path, before, after, lock: None, backup: false, is_shared: false, mode: None }
    }

    /// The folders and the lock file that it would bring into being.
    pub fn creates(&self) -> impl Iterator<Item = PathBuf> {
        let is_new = self.before.is_none() && self.after.is_some();
        let folders = self.path.ancestors().skip(1).take_while(move |dir| is_new && dir.symlink_metadata().is_err());
        folders.chain(self.lock.as_deref().filter(|lock| !lock.exists())).map(Path::to_owned)
    }
}

/// A file is no longer what the plan was made from.
#[derive(Debug)]
pub struct Changed;

impl std::fmt::Display for Changed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the harness is writing to it: run `memrepo adapt` when it is idle")
    }
}

impl std::error::Error for Changed {}

pub struct Applier<'a> {
    pub app: &'a App,
    /// Back up our own earlier writing too, since the repo that it came from may be gone.
    pub backs_up_all: bool,
}

impl Applier<'_> {
    /// Applies several harnesses' writes. One that needs a `git commit`, the slowest step, runs beside the others.
    pub fn apply_all(&self, harnesses: &[(&[Write], Option<&Path>)]) -> Vec<Result<()>> {
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for (writes, tree) in harnesses {
                let is_slow = tree.is_some() && !writes.is_empty();
                // A sandbox may refuse threads. The commit is then made in its turn.
                let start = || std::thread::Builder::new().spawn_scoped(scope, || self.apply(writes, *tree)).ok();
                threads.push(if is_slow { start() } else { None });
            }
            let mut outcomes = Vec::new();
            for ((writes, tree), thread) in harnesses.iter().zip(&threads) {
                outcomes.push(if thread.is_none() { self.apply(writes, *tree) } else { Ok(()) });
            }
            for (outcome, thread) in outcomes.iter_mut().zip(threads) {
                if let Some(thread) = thread {
                    *outcome = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                }
            }
            outcomes
        })
    }

    /// Makes the writes in order. Those under `tree`, a Git work tree, become one commit.
    pub fn apply(&self, writes: &[Write], tree: Option<&Path>) -> Result<()> {
        let (in_tree, loose): (Vec<_>, Vec<_>) =
            writes.iter().partition(|write| tree.is_some_and(|tree| write.path.starts_with(tree)));
        if let Some(tree) = tree.filter(|_| !in_tree.is_empty()) {
            committer::commit(tree, &in_tree, |write| self.write(write, Some(&tree.join(".git"))))
                .map_err(|error| self.explain(error, "commit to", tree))?;
        }
        let partials: Vec<_> = loose.iter().map(|write| atomic::partial(&resolved(&write.path))).collect();
        partials::noting(&self.app.state_dir, &partials, || {
            loose.into_iter().try_for_each(|write| self.write(write, None))
        })
    }

    fn write(&self, write: &Write, staging: Option<&Path>) -> Result<()> {
        self.try_write(write, staging).map_err(|error| self.explain(error, "write", &write.path))
    }

    fn explain(&self, error: anyhow::Error, verb: &str, path: &Path) -> anyhow::Error {
        let fix = match error.downcast_ref::<std::io::Error>().map(std::io::Error::kind) {
            Some(std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded) => {
                " (free some space, then run `memrepo adapt`)"
            }
            Some(std::io::ErrorKind::PermissionDenied | std::io::ErrorKind::ReadOnlyFilesystem) => {
                " (run `memrepo adapt` where it is writable)"
            }
            _ => "",
        };
        error.context(format!("cannot {verb} {}{fix}", self.app.show(path)))
    }

    fn try_write(&self, write: &Write, staging: Option<&Path>) -> Result<()> {
        memrepo_memory::crash::point();
        // A user's own link survives, since we write to where it leads.
        let target = resolved(&write.path);
        if self.app.is_memory(&target) {
            bail!("it leads into the memory repo: replace the link with a regular file or folder");
        }
        let lock = |path: &PathBuf| atomic::create_parents(path).and_then(|()| atomic::lock(path, PATIENCE));
        let _lock = match write.lock.as_ref().map(lock).transpose() {
            Err(error) if error.kind() == std::io::ErrorKind::TimedOut => bail!(Changed),
            lock => lock?,
        };
        if fs::metadata(&target).is_ok_and(|found| found.permissions().readonly()) {
            bail!(std::io::Error::new(std::io::ErrorKind::PermissionDenied, "it is marked read-only"));
        }
        if let Some(before) =
            write.before.as_ref().filter(|before| (write.backup || self.backs_up_all) && !before.is_empty())
        {
            backups::save(&self.app.state_dir, &write.path, before)?;
        }
        let options = Options { staging, mode: write.mode, durable: write.is_shared };
        let is_done = match write.after.as_deref().or(write.path.is_symlink().then_some(&[])) {
            Some(bytes) => atomic::write_if(&target, write.before.as_deref(), bytes, options)?,
            None => atomic::remove_if(&target, write.before.as_deref())?,
        };
        if !is_done {
            bail!(Changed);
        }
        Ok(())
    }

    /// Removes those of the folders and lock files that we created which nothing needs any more.
    pub fn tidy(created: &mut BTreeSet<PathBuf>, is_in_use: impl Fn(&Path) -> bool) {
        for path in created.clone().iter().rev().filter(|path| !is_in_use(path)) {
            let is_lock = fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() == 0);
            let removed = if is_lock {
                atomic::lock(path, Duration::ZERO).and_then(|_held| fs::remove_file(path))
            } else {
                fs::remove_dir(path)
            };
            if removed.is_ok() || !path.exists() {
                created.remove(path);
            }
        }
    }
}
