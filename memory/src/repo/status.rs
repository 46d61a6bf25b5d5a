//! How the work tree differs from the tip, and which of that is anybody's work.

use anyhow::{Result, bail};
use git2::Status;

use super::{Blob, Repo, explain};
use crate::{RepoPath, litter};

#[derive(Clone, Default)]
pub(super) struct WorkTree {
    /// Edited, new or deleted.
    pub changed: Vec<String>,
    /// Litter that was once committed, and that somebody has deleted or taken out of Git.
    pub swept: Vec<String>,
    /// Notes that Git ignores.
    pub ignored: Vec<String>,
    /// Notes that are a file-sync tool's copy of another.
    pub copies: Vec<String>,
}

impl Repo {
    /// Paths with uncommitted changes, untracked files included. Litter is none.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        Ok(self.work_tree()?.changed)
    }

    pub(super) fn work_tree(&self) -> Result<WorkTree> {
        let mut options = git2::StatusOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).exclude_submodules(true);
        options.include_ignored(true).recurse_ignored_dirs(true);
        let statuses = self.git().statuses(Some(&mut options)).map_err(|error| explain(&self.root, &error))?;
        let mut found = WorkTree::default();
        for entry in statuses.iter() {
            let path = String::from_utf8_lossy(entry.path_bytes()).into_owned();
            let status = entry.status();
            if status == Status::IGNORED {
                found.ignored.extend((is_note(&path) && !litter::is_litter(&path)).then_some(path));
            } else if status == Status::WT_NEW && litter::is_litter_in(&self.root, &path) {
                found.copies.extend(is_note(&path).then_some(path));
            } else if is_litter_though_tracked(&path) {
                found.swept.extend(status.intersects(Status::WT_DELETED | Status::INDEX_DELETED).then_some(path));
            } else if !self.differs_only_by_filter(&path, &entry)? {
                found.changed.push(path);
            }
        }
        self.last_seen.replace(Some(found.clone()));
        Ok(found)
    }

    /// libgit2 compares a file's text with what its filter made of it, and so takes any touched file for changed.
    fn differs_only_by_filter(&self, path: &str, entry: &git2::StatusEntry) -> Result<bool> {
        let (Ok(path), Some(change)) = (RepoPath::new(path), entry.index_to_workdir()) else { return Ok(false) };
        let indexed = change.old_file();
        if entry.status() != Status::WT_MODIFIED || indexed.mode() != change.new_file().mode() {
            return Ok(false);
        }
        let Some(filter) = self.objects.filter_in_work_tree(&path)? else { return Ok(false) };
        let blob = Blob { id: indexed.id(), mode: indexed.mode().into(), filter: Some(filter) };
        self.objects.holds(&path, blob, &std::fs::read(path.to_path(&self.root))?)
    }

    /// Whether Git tracks a note, which is then memory whatever its name.
    pub(crate) fn tracks_note(&self, path: &RepoPath) -> bool {
        is_note(path.as_str())
            && self.git().index().is_ok_and(|index| index.get_path(path.as_str().as_ref(), 0).is_some())
    }

    /// Refuses to go on while a Git operation is under way.
    pub fn require_idle(&self) -> Result<()> {
        if self.git().state() != git2::RepositoryState::Clean {
            bail!("a Git merge, rebase or the like is under way in {}: finish or abort it there", self.root.display());
        }
        self.branch().map(drop)
    }

    /// Refuses to go on over somebody else's uncommitted work. `flags` are what `commit` needs for this repo.
    pub fn require_clean(&self, flags: &str) -> Result<()> {
        self.require_idle()?;
        let paths = self.uncommitted()?;
        if paths.is_empty() {
            return Ok(());
        }
        let more = if paths.len() > 5 { format!(" and {} more", paths.len() - 5) } else { String::new() };
        bail!(
            "{} has uncommitted changes ({}{more}): run `memrepo commit{flags}` to keep them, then try again",
            self.root.display(),
            paths[..paths.len().min(5)].join(", ")
        )
    }
}

/// Obsidian goes on rewriting `.obsidian/workspace.json` after somebody has committed it.
pub(super) fn is_litter_though_tracked(path: &str) -> bool {
    litter::is_litter(path) && !is_note(path)
}

pub(super) fn is_note(path: &str) -> bool {
    RepoPath::new(path).is_ok_and(|path| path.is_markdown() && !path.is_hidden())
}
