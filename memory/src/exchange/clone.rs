//! Cloning, so that the repo appears whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{Remote, choose_branch};
use crate::atomic;
use crate::litter::is_litter;
use crate::repo::{LOCK_PATIENCE, Repo};

/// A private folder that is removed when dropped, or else by the next clone to the same place.
struct Workshop(PathBuf);

impl Workshop {
    fn beside(root: &Path) -> Result<Self> {
        let prefix = format!(".{}.memrepo-clone-", root.file_name().unwrap_or_default().to_string_lossy());
        for old in root.parent().and_then(|parent| fs::read_dir(parent).ok()).into_iter().flatten().flatten() {
            let is_left_over = || atomic::lock(&old.path().join("lock"), std::time::Duration::ZERO).is_ok();
            if old.file_name().to_string_lossy().starts_with(&prefix) && is_left_over() {
                _ = fs::remove_dir_all(old.path());
            }
        }
        // The name is new each time, since the Git of a killed run may still be writing.
        let path = root.with_file_name(format!("{prefix}{:08x}", fastrand::u32(..)));
        atomic::create_private_dir(&path.join("repo"))
            .with_context(|| format!("cannot create a repo at {}: choose a writable folder", root.display()))?;
        Ok(Self(path))
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

impl Remote {
    /// Clones into `root`, where `Found::at` found nothing, and returns the repo locked.
    pub fn clone_into(&self, root: &Path) -> Result<Repo> {
        let root = &crate::real_path(root).unwrap_or_else(|| root.to_owned());
        let (workshop, _in_use) = self.clone_beside(root, &[])?;
        let clone = workshop.0.join("repo");
        {
            let mut repo = Repo::open(&clone).map_err(|error| match error.to_string().contains("SHA-256") {
                true => self.uses_sha256(),
                false => error,
            })?;
            repo.lock()?;
            let branch = match repo.head()? {
                Some(_) => repo.branch()?.replacen("refs/heads/", "", 1),
                None => self.check_out_a_branch(&repo)?,
            };
            let tip = repo.head()?.context("the clone has no commit")?;
            self.require_memory(&repo, tip, true)?;
            self.require_apart(&repo, None, tip)?;
            repo.mark_synced(&branch, tip)?;
            repo.mark_time()?;
        }
        let failed = || format!("cannot put the clone at {}: choose an empty, writable folder", root.display());
        for entry in fs::read_dir(root).into_iter().flatten().flatten() {
            // A `.git` with no commit is what a stopped `install` leaves.
            if entry.file_name() == ".git" && Repo::open(root)?.git().references()?.next().is_none() {
                fs::rename(entry.path(), workshop.0.join("unused")).with_context(failed)?;
            } else if is_litter(&entry.file_name().to_string_lossy()) {
                // The clone may have an `.obsidian` of its own, which the one that was here replaces.
                _ = fs::remove_dir_all(clone.join(entry.file_name()));
                fs::rename(entry.path(), clone.join(entry.file_name())).with_context(failed)?;
            } else {
                _ = fs::remove_dir(entry.path());
            }
        }
        _ = fs::remove_dir(root);
        fs::rename(&clone, root).with_context(failed)?;
        let mut repo = Repo::open(root)?;
        repo.lock()?;
        Ok(repo)
    }

    /// For a remote whose default branch was never pushed, as when it says `master` and holds `main`.
    fn check_out_a_branch(&self, repo: &Repo) -> Result<String> {
        let references = repo.git().references_glob("refs/remotes/origin/*")?.flatten();
        let branches: Vec<_> = references
            .filter_map(|branch| Some((branch.name().ok()?.replacen("refs/remotes/origin/", "", 1), branch.target()?)))
            .collect();
        let Some((branch, tip)) = choose_branch(&branches, None) else { bail!(self.is_empty()) };
        self.require_memory(repo, *tip, true)?;
        repo.git().set_head(&format!("refs/heads/{branch}"))?;
        repo.advance(None, *tip)?;
        Ok(branch.clone())
    }

    /// The branch that an empty remote expects. Only a clone is told its name.
    pub(super) fn unborn_branch(&self, repo: &Repo) -> Option<String> {
        let (workshop, _in_use) = self.clone_beside(&repo.private_path("empty"), &["--bare"]).ok()?;
        let head = fs::read_to_string(workshop.0.join("repo/HEAD")).ok()?;
        head.trim().strip_prefix("ref: refs/heads/").map(str::to_owned)
    }

    fn clone_beside(&self, root: &Path, options: &[&str]) -> Result<(Workshop, fs::File)> {
        let workshop = Workshop::beside(root)?;
        let in_use = atomic::lock(&workshop.0.join("lock"), LOCK_PATIENCE)?;
        let mut command = self.git(&workshop.0);
        // libgit2 reads neither a reftable nor a split index, a template could bring hooks, and files keep their bytes.
        command.env("GIT_DEFAULT_REF_FORMAT", "files").env_remove("GIT_DEFAULT_HASH").env_remove("GIT_TEMPLATE_DIR");
        command.args(["-c", "init.defaultRefFormat=files", "-c", "init.defaultBranch=main"]);
        command.args(["clone", "--progress", "--template=", "--origin=origin", "--no-tags"]);
        command.args(["--config=core.splitIndex=false", "--config=core.autocrlf=false"]);
        self.ask(command.args(options).args(["--", self.address.url(), "repo"]), "clone")?;
        Ok((workshop, in_use))
    }
}
