//! Getting a commit onto the disk before anything relies on it, and mending one that a power cut has damaged.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::{ErrorClass, Oid};

use super::checkout::Difference;
use super::{Action, Message, Repo};
use crate::atomic;

/// Every command checks the last commit, so of a large one only this many objects.
const MOST_CHECKED: usize = 64;

impl Repo {
    fn loose(&self, object: Oid) -> PathBuf {
        let name = object.to_string();
        self.git().commondir().join("objects").join(&name[..2]).join(&name[2..])
    }

    /// The files of the objects that a commit has added. Git itself flushes what it packs.
    pub(super) fn files_of(&self, commit: Oid, differences: &[Difference]) -> Result<Vec<PathBuf>> {
        let root = self.git().find_commit(commit)?.tree()?;
        let folders: BTreeSet<&Path> =
            differences.iter().flat_map(|(path, ..)| Path::new(path.as_str()).ancestors().skip(1)).collect();
        let trees = folders.into_iter().filter_map(|folder| Some(root.get_path(folder).ok()?.id()));
        let blobs = differences.iter().filter_map(|(.., new)| Some((*new)?.id));
        Ok(blobs.chain(trees).chain([root.id(), commit]).map(|object| self.loose(object)).collect())
    }

    pub(super) fn branch_file(&self) -> Result<PathBuf> {
        Ok(self.git().commondir().join(self.branch()?))
    }

    /// Whether the branch, or an object of its last commit, is empty or cut off.
    pub(super) fn is_damaged(&self) -> bool {
        let Some(bytes) = self.branch_file().ok().and_then(|file| fs::read(file).ok()) else { return false };
        match Oid::from_str(&String::from_utf8_lossy(bytes.trim_ascii())) {
            Ok(head) if bytes.trim_ascii().len() == 40 => !self.is_whole(head),
            _ => is_cut_off_ref(&bytes),
        }
    }

    fn is_cut_off(&self, object: Oid) -> bool {
        // A failure of the system says nothing about the file.
        let is_garbled = |error: git2::Error| !matches!(error.class(), ErrorClass::Os | ErrorClass::NoMemory);
        let is_unreadable = || self.git().odb().is_ok_and(|odb| odb.read(object).is_err_and(is_garbled));
        fs::File::open(self.loose(object)).is_ok() && is_unreadable()
    }

    fn is_whole(&self, commit: Oid) -> bool {
        let found = match self.git().find_commit(commit) {
            Ok(found) => found,
            Err(error) => return error.code() != git2::ErrorCode::NotFound && !self.is_cut_off(commit),
        };
        let before = found.parent(0).ok().map(|parent| parent.tree_id());
        let mut room = MOST_CHECKED;
        self.is_whole_tree(found.tree_id(), before, &mut room)
    }

    /// Looks at no more than `room` of the things that `before` lacks.
    fn is_whole_tree(&self, tree: Oid, before: Option<Oid>, room: &mut usize) -> bool {
        let Ok(tree) = self.git().find_tree(tree) else { return !self.is_cut_off(tree) };
        let before = before.and_then(|before| self.git().find_tree(before).ok());
        tree.iter().all(|entry| {
            let old = before.as_ref().and_then(|before| Some(before.get_name_bytes(entry.name_bytes())?.id()));
            if old == Some(entry.id()) || *room == 0 {
                return true;
            }
            *room -= 1;
            match entry.kind() {
                Some(git2::ObjectType::Tree) => self.is_whole_tree(entry.id(), old, room),
                _ => !self.is_cut_off(entry.id()),
            }
        })
    }

    /// Goes back to the last commit that is whole, and commits again what the work tree has of the rest.
    pub(super) fn mend(&self) -> Result<()> {
        let branch = self.branch()?;
        let log = fs::read(self.git().commondir().join("logs").join(&branch)).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        // Each line starts with the commits before and after a step. The last line may be cut off too.
        let steps = log.lines().flat_map(|line| line.split(' ').take(2)).filter(|id| id.len() == 40);
        let commits: Vec<Oid> = steps.filter_map(|id| id.parse().ok()).chain(self.journaled()).collect();
        let whole = commits.into_iter().rfind(|commit| !commit.is_zero() && self.is_whole(*commit)).with_context(|| {
            format!("the last commit in {} is damaged, and no earlier one is known: check it with `git fsck`, or move it away and run `memrepo restore`", self.root.display())
        })?;

        for name in self.git().references()?.names().flatten().map(str::to_owned).collect::<Vec<_>>() {
            let is_ours = name.starts_with("refs/memrepo/") || name.starts_with("refs/remotes/");
            if is_ours && !self.git().refname_to_id(&name).is_ok_and(|commit| self.is_whole(commit)) {
                _ = fs::remove_file(self.git().commondir().join(name));
            }
        }
        atomic::write(&self.branch_file()?, format!("{whole}\n").as_bytes(), atomic::Options::default())?;
        self.remove_cut_off_objects();
        _ = fs::remove_file(self.git().path().join("index"));
        self.unstage()?;
        self.finish_interrupted()?;

        let mut files = self.with_hand_edits()?;
        for path in files.edited().cloned().collect::<Vec<_>>() {
            let bytes = files.read(&path)?;
            if bytes.is_some_and(|bytes| is_start_of(&files.original(&path).ok().flatten().unwrap_or_default(), &bytes))
            {
                files.put(&path, files.edited[&path]);
                files.blob(&path).map(|blob| self.write_file(&path, blob)).transpose()?;
            }
        }
        self.commit(&mut files, &Message::new(Action::Commit, "Commit again what a power cut damaged")).map(drop)
    }

    /// Removes each file that was being checked out and has only the start of its text, which would pass for a hand edit.
    pub(super) fn remove_cut_off_files(&self, differences: &[Difference]) -> Result<()> {
        for (path, _, new) in differences {
            let file = path.to_path(&self.root);
            if let Some(blob) = new.filter(|blob| blob.is_regular())
                && let Ok(Some(bytes)) = atomic::read(&file)
                && is_start_of(&self.to_check_out(path, blob)?, &bytes)
                && file.canonicalize()? == path.to_path(&self.root.canonicalize()?)
            {
                fs::remove_file(file)?;
            }
        }
        Ok(())
    }

    /// The refs that say what the remote has can be found again, but one that names no commit stops every exchange.
    pub(super) fn remove_cut_off_refs(&self) {
        let folders = ["refs/memrepo", "refs/remotes/origin"].map(|dir| fs::read_dir(self.git().commondir().join(dir)));
        for file in folders.into_iter().flatten().flatten().flatten().map(|child| child.path()) {
            if file.extension().is_none_or(|ending| ending != "lock")
                && fs::read(&file).is_ok_and(|it| is_cut_off_ref(&it))
            {
                _ = fs::remove_file(file);
            }
        }
    }

    /// Git never writes an object again whose file is there. Returns whether any was removed.
    pub(super) fn remove_cut_off_objects(&self) -> bool {
        let mut objects = Vec::new();
        _ = self.git().odb().map(|odb| {
            odb.foreach(|object| {
                objects.push(*object);
                true
            })
        });
        objects.retain(|object| self.is_cut_off(*object) && fs::remove_file(self.loose(*object)).is_ok());
        !objects.is_empty()
    }
}

fn is_cut_off_ref(bytes: &[u8]) -> bool {
    let digits = bytes.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    digits < 40 && bytes.len() <= 41 && !bytes.starts_with(b"ref:")
}

/// Where a file's length reached the disk and its text did not, the rest is zeros.
/// One that ends with a whole line is taken for an edit.
fn is_start_of(whole: &[u8], found: &[u8]) -> bool {
    let end = found.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
    !found.ends_with(b"\n") && whole.starts_with(&found[..end])
}
