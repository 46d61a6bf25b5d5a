//! The Git repository: opening it, reading a commit's files, and making commits under a lock.

mod attributes;
mod author;
mod both;
mod checkout;
mod commit;
mod conceal;
mod create;
mod durable;
mod edit;
mod filter;
pub(crate) mod git;
mod ids;
mod kept;
mod known;
mod lookup;
mod memo;
mod moves;
mod notices;
mod objects;
mod pack;
mod relocate;
mod revision;
mod settings;
mod snapshot;
mod status;
mod store;
mod tidy;
mod whole;

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
pub use git2::Oid;

pub use both::both_hold;
pub(crate) use checkout::clear_stale_locks;
pub use commit::new_secrets;
pub use create::Found;
pub(crate) use create::STARTER;
pub(crate) use edit::index_of;
pub use edit::{Placed, Remembered, summary};
pub use filter::Filter;
pub use kept::{Kept, waivers_version};
pub use memo::{Memo, fingerprint};
pub use objects::Blob;
pub use relocate::with_their_lists;
pub use revision::{Action, BEGUN, Message, REVERTS, Revision};
pub use snapshot::Snapshot;
pub(crate) use tidy::lines_for;

use self::checkout::index_entry;
use self::objects::Objects;
use crate::atomic;

/// How long a command waits for others to finish. Many agents may be writing at once.
pub const LOCK_PATIENCE: Duration = Duration::from_secs(300);
/// The subject of a commit that only records the machine's settings, which a bare `undo` passes over.
pub const RECORDING_SETTINGS: &str = "Record the settings that travel";

pub struct Repo {
    root: PathBuf,
    pub(crate) objects: Rc<Objects>,
    lock: Option<File>,
    /// The last look at the work tree.
    last_seen: RefCell<Option<status::WorkTree>>,
    has_advanced: Cell<bool>,
    /// Signing has failed, and is not waited for a second time.
    cannot_sign: Cell<bool>,
}

impl Repo {
    /// Opens the repository whose work tree is exactly `root`.
    pub fn open(root: &Path) -> Result<Self> {
        let repo = Self::peek(root)?;
        if repo.is_damaged() {
            // Taking the lock mends it.
            repo.locked(|| Ok(()))?;
        }
        Ok(repo)
    }

    /// The same without checking the last commit, for a caller that reads none.
    pub fn peek(root: &Path) -> Result<Self> {
        // Git has checked these objects already, and checking again doubles the time to read them.
        git2::opts::strict_hash_verification(false);
        git2::opts::strict_object_creation(false);
        if !root.join(".git").exists() {
            bail!(
                "there is no memory repo at {}: run `memrepo install` to create one, or `memrepo restore URL` to fetch yours",
                root.display()
            );
        }
        Ok(Self {
            root: root.to_owned(),
            objects: Rc::new(Objects::new(open_git(root)?, root)),
            lock: None,
            last_seen: RefCell::default(),
            has_advanced: Cell::default(),
            cannot_sign: Cell::default(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn git(&self) -> &git2::Repository {
        &self.objects.git
    }

    /// A place inside `.git` for what memrepo keeps about this clone.
    pub fn private_path(&self, name: &str) -> PathBuf {
        self.git().path().join("memrepo").join(name)
    }

    /// The commit that is checked out; none before the first.
    pub fn head(&self) -> Result<Option<Oid>> {
        match self.git().head() {
            Ok(head) => Ok(head.target()),
            Err(error) if error.code() == git2::ErrorCode::UnbornBranch => Ok(None),
            Err(error) => Err(explain(&self.root, &error)),
        }
    }

    /// The full name of the branch that is checked out.
    pub fn branch(&self) -> Result<String> {
        let head = self.git().find_reference("HEAD")?;
        let branch = head.symbolic_target()?.map(str::to_owned);
        branch.with_context(|| format!("{} is not on a branch: run `git switch -` there", self.root.display()))
    }

    /// The files of the commit that is checked out.
    pub fn tip(&self) -> Result<Snapshot> {
        self.snapshot(self.head()?)
    }

    pub fn snapshot(&self, commit: Option<Oid>) -> Result<Snapshot> {
        Snapshot::load(self.objects.clone(), commit).with_context(|| format!("cannot read {}", self.root.display()))
    }

    /// Whether `commit` is `tip` or in its history.
    pub fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.git().graph_descendant_of(tip, commit).unwrap_or(false)
    }

    /// Keeps other writers out until this value is dropped, and finishes what a stopped one began.
    pub fn lock(&mut self) -> Result<()> {
        if self.lock.is_none() {
            self.lock = Some(self.take_lock()?);
        }
        Ok(())
    }

    /// Lets other writers in again.
    pub fn unlock(&mut self) {
        self.lock = None;
    }

    /// Takes one step under the lock, which is given up afterwards unless it was held before.
    pub(crate) fn locked<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        let _lock = if self.lock.is_some() { None } else { Some(self.take_lock()?) };
        step()
    }

    fn take_lock(&self) -> Result<File> {
        let path = self.private_path("lock");
        let locked = atomic::create_parents(&path).and_then(|()| atomic::lock(&path, LOCK_PATIENCE));
        let lock = locked.map_err(|error| {
            let fix = match error.kind() {
                std::io::ErrorKind::PermissionDenied | std::io::ErrorKind::ReadOnlyFilesystem => {
                    ". Make it writable or, if a sandbox forbids this, run memrepo by itself, with no pipe, `&&`, `$(…)` or backtick. That leaves the sandbox once the user has run `memrepo install --allow-writes`"
                }
                _ => "",
            };
            anyhow!("cannot write to {}: {error}{fix}", self.git().path().display())
        })?;
        self.recover()?;
        Ok(lock)
    }
}

fn open_git(root: &Path) -> Result<git2::Repository> {
    let git = match git2::Repository::open(root) {
        Err(error) if error.code() == git2::ErrorCode::Owner => open_anothers(root)?,
        opened => opened.map_err(|error| explain(root, &error))?,
    };
    // It may name files of attributes and ignore rules.
    if let Some(global) = std::env::var_os("GIT_CONFIG_GLOBAL") {
        _ = git.config()?.add_file(Path::new(&global), git2::ConfigLevel::Global, true);
    }
    Ok(git)
}

/// Opens another user's repository if Git does. libgit2 knows only some of the forms of `safe.directory`.
fn open_anothers(root: &Path) -> Result<git2::Repository> {
    let asked = crate::repo::git::git(root).args(["rev-parse", "--absolute-git-dir"]).output();
    let Some(answer) = asked.ok().filter(|answer| answer.status.success()) else {
        bail!(
            "cannot open {}: it belongs to another user. If you trust them, run `git config --global --add safe.directory {}`",
            root.display(),
            crate::shell::path(root)
        );
    };
    let git_dir = String::from_utf8_lossy(&answer.stdout);
    let git = git2::Repository::open_bare(git_dir.trim_end_matches('\n')).map_err(|error| explain(root, &error))?;
    git.set_workdir(root, false)?;
    Ok(git)
}

/// Names the kinds of repository that Git can open and libgit2 1.9 cannot.
fn explain(root: &Path, error: &git2::Error) -> anyhow::Error {
    let message = error.message().to_lowercase();
    let cause = if message.contains("refstorage") {
        "it stores its refs as a reftable. Run `git refs migrate --ref-format=files` there"
    } else if message.contains("sha256") || message.contains("object format") || message.contains("objectformat") {
        "it uses SHA-256. Copy its files into a repository made with `git init --object-format=sha1`"
    } else if message.contains("'link'") {
        "it has a split index. Run `git update-index --no-split-index` there, and set `core.splitIndex` to false"
    } else if message.contains("'sdir'") {
        "it has a sparse index. Run `git sparse-checkout disable` there"
    } else {
        return anyhow!(
            "cannot open {}: {}. Check it with `git status` and `git fsck`",
            root.display(),
            error.message()
        );
    };
    anyhow!("cannot open {}: {cause}", root.display())
}
