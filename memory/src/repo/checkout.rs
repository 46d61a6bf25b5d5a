//! Moving the branch, the work tree and the index to a commit, so that a stop at any point is recovered.
//!
//! A journal names the two commits first. Moving the branch is the one step that decides: before
//! it nothing has happened, and after it the next writer finishes the rest from the journal.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use git2::Oid;

use super::attributes::{ATTRIBUTES, AttributeFiles};
use super::commit::mode_of;
use super::status::is_litter_though_tracked;
use super::{Blob, Repo};
use crate::RepoPath;
use crate::atomic::{self, Options};

/// Git holds its own lock files for milliseconds. One this old was left by a process that died.
const STALE: Duration = Duration::from_secs(5);

/// One path that differs between two commits: what it was and what it is.
pub(crate) type Difference = (RepoPath, Option<Blob>, Option<Blob>);

impl Repo {
    /// Moves from the tip `old` to `new`. The lock must be held.
    pub fn advance(&self, old: Option<Oid>, new: Oid) -> Result<()> {
        self.advance_for("memrepo: fast-forward", old, new)
    }

    /// The same, with the words for Git's reflog.
    pub(super) fn advance_for(&self, reason: &str, old: Option<Oid>, new: Oid) -> Result<()> {
        let differences = self.differences(old, Some(new))?;
        for difference in &differences {
            if !is_litter_though_tracked(difference.0.as_str()) && !self.is_untouched(difference, &differences)? {
                bail!(
                    "{} was changed meanwhile, or is an ignored file in the way: run `memrepo commit` or move it, then try again",
                    difference.0.to_path(&self.root).display()
                );
            }
        }
        for (path, _, new) in &differences {
            // A filter that is going to fail should do so while nothing has happened.
            if let Some(blob) = new.filter(|blob| blob.filter.is_some()) {
                self.to_check_out(path, blob)?;
            }
        }
        let (branch, journal) = (self.branch()?, self.private_path("journal"));
        let failed = || self.unwritable();
        clear_stale_locks(&self.git_locks(&branch));
        atomic::write(&journal, format!("{} {new}", old.unwrap_or(Oid::ZERO_SHA1)).as_bytes(), Options::default())
            .with_context(failed)?;
        atomic::flush(&[self.files_of(new, &differences)?, vec![journal.clone()]].concat()).with_context(failed)?;
        crate::crash::point();
        let moved = match old {
            Some(old) => self.git().reference_matching(&branch, new, true, old, reason),
            None => self.git().reference(&branch, new, false, reason),
        };
        moved.inspect_err(|_| _ = fs::remove_file(&journal)).with_context(failed)?;
        self.has_advanced.set(true);
        self.check_out(&differences).with_context(failed)?;
        Ok(fs::remove_file(journal)?)
    }

    /// An index that is too short for its header and checksum, or that a stopped writer left unreadable, stops Git too.
    /// The next writer rebuilds it.
    pub(super) fn has_lost_index(&self) -> bool {
        fs::metadata(self.git().path().join("index"))
            .is_ok_and(|found| found.len() < 32 || (self.is_interrupted() && self.git().index().is_err()))
    }

    pub(super) fn recover(&self) -> Result<()> {
        self.remove_cut_off_refs();
        if self.is_damaged() {
            return self.mend();
        }
        if self.has_lost_index() {
            fs::remove_file(self.git().path().join("index"))?;
            self.head()?.map(|_| self.unstage()).transpose()?;
        }
        self.finish_interrupted()
    }

    /// The commits before and after the step that was stopped, as far as the journal still has them.
    pub(super) fn journaled(&self) -> Vec<Oid> {
        let text = atomic::text_of(&self.private_path("journal")).unwrap_or_default();
        text.split(' ').filter(|id| id.len() == 40).filter_map(|id| id.parse().ok()).collect()
    }

    pub(super) fn finish_interrupted(&self) -> Result<()> {
        if !self.is_interrupted() {
            return Ok(());
        }
        let mut commits = self.journaled();
        if let Some(head) = self.head()?.filter(|_| commits.len() != 2) {
            // A power cut took the journal's text. Checking out the last commit again does no harm.
            commits = vec![self.git().find_commit(head)?.parent_id(0).unwrap_or(Oid::ZERO_SHA1), head];
        }
        // Whoever wrote the journal has died, so Git's lock files are its leftovers.
        self.git_locks(&self.branch()?).iter().for_each(|lock| _ = fs::remove_file(lock));
        if let [old, new] = commits[..]
            && self.head()? == Some(new)
        {
            let differences = self.differences(Some(old).filter(|old| !old.is_zero()), Some(new))?;
            self.remove_cut_off_files(&differences)?;
            self.check_out(&differences)
                .with_context(|| format!("cannot finish an interrupted write to {}", self.root.display()))?;
        }
        Ok(fs::remove_file(self.private_path("journal"))?)
    }

    pub(super) fn unwritable(&self) -> String {
        format!("cannot write to {}: check that it is writable and that the disk has room", self.root.display())
    }

    /// Whether a stopped writer left the work tree behind the tip.
    pub fn is_interrupted(&self) -> bool {
        self.private_path("journal").exists()
    }

    /// Clears the way for a commit to the branch that is checked out.
    pub fn clear_stale_locks(&self) -> Result<()> {
        let mut locks = self.git_locks(&self.branch()?).to_vec();
        // `git commit` also takes these, to delete what a merge may have left.
        locks.extend(
            ["AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD", "packed-refs"]
                .map(|name| self.git().path().join(format!("{name}.lock"))),
        );
        clear_stale_locks(&locks);
        Ok(())
    }

    fn git_locks(&self, branch: &str) -> [PathBuf; 3] {
        [
            self.git().path().join("index.lock"),
            self.git().path().join("HEAD.lock"),
            self.git().commondir().join(format!("{branch}.lock")),
        ]
    }

    /// The paths that differ between two commits.
    pub(crate) fn differences(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Difference>> {
        let tree = |commit: Option<Oid>| {
            commit.map(|commit| self.git().find_commit(commit).map(|commit| commit.tree_id())).transpose()
        };
        let (mut found, mut queue) = (Vec::new(), vec![(String::new(), tree(old)?, tree(new)?)]);
        // Every folder above a difference is visited, so these are all the rules that bear on one.
        let mut attribute_files = [AttributeFiles::new(), AttributeFiles::new()];
        while let Some((folder, old, new)) = queue.pop() {
            let (old, new) = (
                old.map(|id| self.git().find_tree(id)).transpose()?,
                new.map(|id| self.git().find_tree(id)).transpose()?,
            );
            let get = |tree: &Option<git2::Tree>, name: &[u8]| {
                tree.as_ref()?.get_name_bytes(name).map(|entry| Blob::new(entry.id(), entry.filemode()))
            };
            for (tree, files) in [&old, &new].into_iter().zip(&mut attribute_files) {
                if let Some(rules) = get(tree, ATTRIBUTES.as_bytes()).filter(|blob| blob.is_regular()) {
                    files.push((RepoPath::new(&format!("{folder}{ATTRIBUTES}"))?, rules.id));
                }
            }
            let added = new.iter().flatten().filter(|entry| get(&old, entry.name_bytes()).is_none());
            for entry in old.iter().flatten().chain(added) {
                let sides = [get(&old, entry.name_bytes()), get(&new, entry.name_bytes())];
                let Some(path) = entry
                    .name()
                    .ok()
                    .filter(|_| sides[0] != sides[1])
                    .and_then(|name| RepoPath::new(&format!("{folder}{name}")).ok())
                else {
                    continue;
                };
                let is_tree = |blob: &Blob| blob.mode == 0o040_000;
                let [old, new] = sides.map(|side| side.filter(is_tree).map(|tree| tree.id));
                if old != new {
                    queue.push((format!("{path}/"), old, new));
                }
                let [old, new] = sides.map(|side| side.filter(|blob| !is_tree(blob)));
                if old != new {
                    found.push((path, old, new));
                }
            }
            if found.len() + queue.len() > crate::limits::FILES {
                bail!(
                    "a commit changes more than the limit of {} files, at {folder:?}: move some out",
                    crate::limits::FILES
                );
            }
        }
        found.sort_by(|a, b| a.0.cmp(&b.0));
        self.label(&mut found, attribute_files)?;
        Ok(found)
    }

    /// Gives both sides of each difference the filter that their commit has for the path.
    fn label(&self, differences: &mut [Difference], [mut before, mut after]: [AttributeFiles; 2]) -> Result<()> {
        before.sort();
        after.sort();
        let rules = [self.objects.attributes(&before)?, self.objects.attributes(&after)?];
        for (path, old, new) in differences {
            for (side, rules) in [old, new].into_iter().zip(&rules) {
                if let Some(blob) = side {
                    *blob = self.objects.labelled(rules.as_deref(), path, *blob)?;
                }
            }
        }
        Ok(())
    }

    /// Whether the work tree holds nothing at this path that only the work tree has.
    fn is_untouched(&self, (path, old, new): &Difference, all: &[Difference]) -> Result<bool> {
        let file = path.to_path(&self.root);
        if let Some(link) = file.ancestors().skip(1).take_while(|dir| *dir != self.root).find(|dir| dir.is_symlink()) {
            return Ok(
                all.iter().any(|(other, _, new)| new.is_none() && other.to_path(&self.root) == link) || new.is_none()
            );
        }
        let actual = match fs::symlink_metadata(&file) {
            Ok(found) if found.is_symlink() => fs::read_link(&file)?.into_os_string().into_encoded_bytes(),
            Ok(found) if found.is_file() && found.len() > 0 => fs::read(&file)?,
            _ => return Ok(true),
        };
        for blob in [old, new].into_iter().flatten() {
            if self.objects.holds(path, *blob, &actual)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn check_out(&self, differences: &[Difference]) -> Result<()> {
        let mut index = self.git().index()?;
        index.read(false)?;
        let (removed, written): (Vec<_>, Vec<_>) = differences.iter().partition(|(_, _, new)| new.is_none());
        for difference @ (path, _, new) in removed.into_iter().chain(written) {
            let (file, relative) = (path.to_path(&self.root), Path::new(path.as_str()));
            let is_behind_link = file.ancestors().skip(1).take_while(|dir| *dir != self.root).any(Path::is_symlink);
            // An edit made after a crash stays, and shows as an uncommitted change.
            let may_write = !is_behind_link && self.is_untouched(difference, differences)?;
            let Some(blob) = new else {
                if may_write && fs::remove_file(&file).is_ok() {
                    atomic::prune_dirs(file.parent().unwrap_or(&self.root), &self.root);
                }
                index.remove_path(relative)?;
                continue;
            };
            if may_write {
                self.write_file(path, *blob)?;
                if blob.filter.is_none() {
                    _ = index.add_path(relative);
                }
            }
            if index.get_path(relative, 0).is_none_or(|entry| entry.id != blob.id || entry.mode as i32 != blob.mode) {
                index.add(&index_entry(path, *blob))?;
            }
        }
        crate::crash::point();
        index.write()?;
        // Once the journal has gone, a file that a power cut took back would pass for a hand edit.
        let mut files: Vec<PathBuf> = differences.iter().map(|(path, ..)| path.to_path(&self.root)).collect();
        files.retain(|file| !file.is_symlink());
        atomic::flush(&[vec![self.branch_file()?, self.git().path().join("index")], files].concat())?;
        if differences.iter().any(|(_, _, new)| new.is_some_and(|blob| blob.filter.is_some())) {
            // Only Git can note that a filtered file is unchanged. Until then, each look at it runs the filter.
            let mut refresh = crate::repo::git::git(&self.root);
            _ = refresh.args(["-c", "core.splitIndex=false", "update-index", "-q", "--refresh"]).output();
        }
        Ok(())
    }

    /// What belongs in the work tree. A sealed file stands there as it is stored, as Git has it.
    pub(super) fn to_check_out(&self, path: &RepoPath, blob: Blob) -> Result<Vec<u8>> {
        if blob.obstacle().is_some() { self.objects.raw(blob) } else { self.objects.read(path, blob) }
    }

    pub(super) fn write_file(&self, path: &RepoPath, blob: Blob) -> Result<()> {
        let file = &path.to_path(&self.root);
        if !blob.is_regular() && blob.mode != Blob::LINK {
            return Ok(fs::create_dir_all(file)?);
        }
        let content = self.to_check_out(path, blob)?;
        #[cfg(unix)]
        if blob.mode == Blob::LINK {
            fs::create_dir_all(file.parent().unwrap_or(&self.root))?;
            _ = fs::remove_file(file);
            return Ok(std::os::unix::fs::symlink(
                <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&content),
                file,
            )?);
        }
        let is_same_kind = fs::symlink_metadata(file).is_ok_and(|old| old.is_file() && mode_of(&old) == blob.mode);
        let mode = (!is_same_kind).then_some(if blob.mode == Blob::EXECUTABLE { 0o755 } else { 0o644 });
        Ok(atomic::write(file, &content, Options { staging: Some(&self.private_path("")), mode, durable: false })?)
    }
}

/// An entry with no times, so that Git compares the file's content when it next looks.
pub(super) fn index_entry(path: &RepoPath, blob: Blob) -> git2::IndexEntry {
    let never = git2::IndexTime::new(0, 0);
    git2::IndexEntry {
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        mode: blob.mode as u32,
        uid: 0,
        gid: 0,
        file_size: 0,
        id: blob.id,
        flags: 0,
        flags_extended: 0,
        path: path.as_str().into(),
    }
}

/// Waits for Git's lock files to go, and removes those that nobody is going to.
pub fn clear_stale_locks(locks: &[PathBuf]) {
    let start = std::time::Instant::now();
    for lock in locks {
        while let Ok(modified) = fs::symlink_metadata(lock).and_then(|found| found.modified()) {
            if modified.elapsed().is_ok_and(|age| age > STALE) || start.elapsed() > STALE {
                _ = fs::remove_file(lock);
                break;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}
