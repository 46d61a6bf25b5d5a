//! Turning a snapshot's edits into a commit, past the secret gate.

use std::collections::HashSet;
use std::fs;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use git2::{FileMode, Oid};

use super::snapshot::Content;
use super::{Action, Message, Revision};
use super::{Blob, Repo, Snapshot};
use crate::screen::{self, Secret};
use crate::{RepoPath, atomic, limits};

impl Repo {
    /// Commits a snapshot's edits on top of the tip and checks them out. `None` if they change nothing.
    pub fn commit(&self, snapshot: &mut Snapshot, message: &Message) -> Result<Option<Oid>> {
        snapshot.require_no_secrets()?;
        // These only move or bring back files that the repo has had.
        if !matches!(message.action, Action::Lint | Action::Undo | Action::Decline) {
            snapshot.require_portable_names()?;
        }
        snapshot.require_nothing_exposed(message.action)?;
        self.record(snapshot, message, None)
    }

    /// Commits a merge. It brings no text of its own, so what is already on the remote cannot block it.
    pub fn commit_merge(&self, snapshot: &mut Snapshot, message: &Message, theirs: Oid) -> Result<Option<Oid>> {
        self.record(snapshot, message, Some(theirs))
    }

    fn record(&self, snapshot: &mut Snapshot, message: &Message, theirs: Option<Oid>) -> Result<Option<Oid>> {
        match self.try_record(snapshot, message, theirs) {
            Err(_) if self.remove_cut_off_objects() => self.try_record(snapshot, message, theirs),
            recorded => recorded,
        }
    }

    fn try_record(&self, snapshot: &mut Snapshot, message: &Message, theirs: Option<Oid>) -> Result<Option<Oid>> {
        if snapshot.edited.is_empty() && theirs.is_none() && message.affirms.is_none() {
            return Ok(None);
        }
        let blame_disk = |error: anyhow::Error| match error.is::<git2::Error>() {
            true => error.context(self.unwritable()),
            false => error,
        };
        let stored = self.store(snapshot, theirs.is_some()).map_err(blame_disk)?;
        let commit = self.write_commit(snapshot, &stored, &snapshot.discreet(message)?, theirs).map_err(blame_disk)?;
        if let Some(commit) = commit {
            self.advance_for("commit: memrepo", snapshot.commit, commit)?;
            snapshot.commit = Some(commit);
        }
        let stored = stored.into_iter().filter_map(|(path, blob)| Some((path, Content::Stored(blob?))));
        Rc::make_mut(&mut snapshot.files).extend(stored);
        snapshot.edited.clear();
        Ok(commit)
    }

    fn write_commit(
        &self,
        snapshot: &Snapshot,
        stored: &[(RepoPath, Option<Blob>)],
        message: &Message,
        theirs: Option<Oid>,
    ) -> Result<Option<Oid>> {
        let parents = snapshot
            .commit
            .into_iter()
            .chain(theirs)
            .map(|id| self.git().find_commit(id))
            .collect::<Result<Vec<_>, _>>()?;
        let before = match snapshot.commit {
            Some(_) => parents[0].tree_id(),
            None => self.git().treebuilder(None)?.write()?,
        };
        let tree = self.write_tree(snapshot, stored, before)?;
        if tree == before && theirs.is_none() && message.affirms.is_none() {
            return Ok(None);
        }
        let text = screen::printable(&message.stamped(jiff::Timestamp::now()));
        let (tree, parents) = (self.git().find_tree(tree)?, parents.iter().collect::<Vec<_>>());
        self.commit_tree(&tree, &parents, &text).map(Some)
    }

    fn write_tree(&self, snapshot: &Snapshot, stored: &[(RepoPath, Option<Blob>)], before: Oid) -> Result<Oid> {
        // Removals go first, in a step of their own, since a file may be giving way to a folder.
        let (mut removals, mut additions) =
            (git2::build::TreeUpdateBuilder::new(), git2::build::TreeUpdateBuilder::new());
        let mut removes = false;
        for (path, blob) in stored.iter().filter(|(path, blob)| snapshot.edited[path] != *blob) {
            if blob.is_none() || snapshot.edited[path].zip(*blob).is_some_and(|(old, new)| old.mode != new.mode) {
                removals.remove(path.as_str());
                removes = true;
            }
            if let Some(blob) = blob {
                additions.upsert(path.as_str(), blob.id, file_mode(blob.mode));
            }
        }
        let between =
            if removes { removals.create_updated(self.git(), &self.git().find_tree(before)?)? } else { before };
        Ok(additions.create_updated(self.git(), &self.git().find_tree(between)?)?)
    }

    /// A commit with the authors and times of `original`, and other files and parents. No branch moves.
    /// If it would change nothing, the result is its parent.
    pub(crate) fn recommit(&self, original: &Revision, files: &mut Snapshot, parents: &[Oid]) -> Result<Oid> {
        let git = self.git();
        let stored = self.store(files, true)?;
        let before = git.find_commit(files.commit.context("there is no commit to start from")?)?.tree_id();
        let tree = git.find_tree(self.write_tree(files, &stored, before)?)?;
        let parents = parents.iter().map(|id| git.find_commit(*id)).collect::<Result<Vec<_>, _>>()?;
        if let [parent] = &parents[..]
            && parent.tree_id() == tree.id()
        {
            return Ok(parent.id());
        }
        let Revision { id, message, time, .. } = original;
        let original = git.find_commit(*id)?;
        let message = match message.action {
            Action::Foreign => String::from_utf8_lossy(original.message_bytes()).into_owned(),
            _ => message.stamped(*time),
        };
        let parents: Vec<_> = parents.iter().collect();
        let commit = git.commit_create_buffer(&original.author(), &original.committer(), &message, &tree, &parents)?;
        let commit = git.odb()?.write(git2::ObjectType::Commit, &commit)?;
        let differences = self.differences(parents.first().map(|parent| parent.id()), Some(commit))?;
        atomic::flush(&self.files_of(commit, &differences)?)?;
        Ok(commit)
    }

    /// The tip with every uncommitted change in the work tree as an edit.
    pub fn with_hand_edits(&self) -> Result<Snapshot> {
        let mut snapshot = self.tip()?;
        let work_tree = self.work_tree()?;
        for name in &work_tree.swept {
            snapshot.delete(&RepoPath::new(name)?);
        }
        for name in work_tree.changed {
            let path = RepoPath::new(&name).ok().filter(|_| !name.contains('\u{fffd}'));
            let path = path.with_context(|| {
                format!("{name} is a repository of its own, or its name is not UTF-8: move or rename it")
            })?;
            let file = path.to_path(&self.root);
            let content = match fs::symlink_metadata(&file) {
                Ok(found) if found.is_symlink() => {
                    Some((fs::read_link(&file)?.into_os_string().into_encoded_bytes(), Blob::LINK))
                }
                Ok(found) if found.len() > limits::FILE_BYTES as u64 => {
                    bail!("cannot commit {path}: {}", crate::format::Unreadable::TooLarge)
                }
                Ok(found) if found.is_file() => atomic::read(&file)?.map(|bytes| (bytes, mode_of(&found))),
                _ => None,
            };
            snapshot.set(&path, content.map(|(bytes, mode)| Content::Written { bytes: bytes.into(), mode }));
        }
        Ok(snapshot)
    }

    /// Makes the index agree with the tip, after hand edits that were staged and then undone.
    pub fn unstage(&self) -> Result<()> {
        let mut index = self.git().index()?;
        index.read_tree(&self.git().head()?.peel_to_tree()?)?;
        Ok(index.write()?)
    }
}

impl Snapshot {
    /// One such name would stop every Windows machine from cloning the repo.
    fn require_portable_names(&self) -> Result<()> {
        for (path, before) in &self.edited {
            if before.is_none()
                && self.files.contains_key(path)
                && let Some(fault) = path.fault_on_windows()
            {
                bail!(
                    "Windows cannot check out {path}, since {fault}, so nothing was committed: rename it to {}",
                    path.portable()
                );
            }
        }
        Ok(())
    }

    /// The secret gate. What a file already held passes, or a secret could never be forgotten.
    pub fn require_no_secrets(&self) -> Result<()> {
        for path in self.edited().filter(|path| self.files.get(*path).is_some_and(Content::is_readable)) {
            let Some(new) = self.read(path)? else { continue };
            let in_name = screen::secrets(path.as_str());
            if let Some(secret) = new_secrets(self.original(path)?.as_slice(), &new).first().or(in_name.first()) {
                bail!(
                    "{path}:{} would hold a secret ({}), so nothing was committed: keep the value in a password manager or a variable, and save only its name. {}",
                    secret.line,
                    secret.kind,
                    screen::if_harmless(path, secret.line)
                );
            }
        }
        Ok(())
    }
}

/// The secrets on those lines of `new` that none of the `older` versions has. Only their kinds and lines hold.
pub fn new_secrets(older: &[Vec<u8>], new: &[u8]) -> Vec<Secret> {
    let known: HashSet<&[u8]> =
        older.iter().flat_map(|old| old.split(|b| *b == b'\n')).map(<[u8]>::trim_ascii).collect();
    let lines = new.split(|b| *b == b'\n').map(|line| if known.contains(line.trim_ascii()) { &[] } else { line });
    let mut text = lines.collect::<Vec<_>>().join(&b'\n');
    // Without its zeros, UTF-16 can be screened too.
    text.retain(|b| *b != 0);
    screen::secrets(&String::from_utf8_lossy(&text))
}

fn file_mode(mode: i32) -> FileMode {
    match mode {
        Blob::EXECUTABLE => FileMode::BlobExecutable,
        Blob::LINK => FileMode::Link,
        0o160_000 => FileMode::Commit,
        _ => FileMode::Blob,
    }
}

pub(super) fn mode_of(_file: &fs::Metadata) -> i32 {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(_file) & 0o100 != 0 {
        return Blob::EXECUTABLE;
    }
    Blob::PLAIN
}
