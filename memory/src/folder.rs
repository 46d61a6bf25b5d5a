//! The files of a plain folder as they are now. It needs no Git, never follows a link, and passes over litter.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use anyhow::{Context, Result, bail};

use crate::format::Unreadable;
use crate::repo::{Blob, Oid, Repo, Snapshot};
use crate::{RepoPath, atomic, limits, litter};

/// Something in a folder that was not read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    /// From the folder's root. It is not always a valid `RepoPath`.
    pub path: String,
    /// The cause and the fix.
    pub reason: String,
}

impl Skipped {
    pub fn new(path: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self { path: path.to_string(), reason: reason.to_string() }
    }

    pub(crate) fn refused(path: impl fmt::Display, error: &io::Error) -> Self {
        Self::new(path, format_args!("{error}: check that it is there and that you may read it"))
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read {}: {}", self.path, self.reason)
    }
}

impl std::error::Error for Skipped {}

#[derive(Clone, Debug, Default)]
pub struct Folder {
    root: PathBuf,
    /// The regular files, sorted.
    pub files: Vec<RepoPath>,
    /// Symbolic links, pipes and devices, which are never opened. Sorted.
    pub special: Vec<RepoPath>,
    /// Subfolders that cannot be listed, and names that are not UTF-8.
    pub skipped: Vec<Skipped>,
    /// Files and whole subfolders that editors and file-sync tools have left.
    pub litter: Vec<RepoPath>,
    /// Notes that are as a Git filter stored them, such as ciphertext, since that filter is not set up. Sorted.
    sealed: Vec<(RepoPath, Unreadable)>,
    /// Files whose next bytes are known and are not on the disk yet. A search reads these instead.
    pub unsaved: BTreeMap<RepoPath, Vec<u8>>,
}

impl Folder {
    pub fn list(root: &Path) -> Result<Self> {
        Self::list_where(root, |_| true)
    }

    /// Lists `root`, going only into the subfolders that `enters` accepts.
    pub fn list_where(root: &Path, enters: impl Fn(&RepoPath) -> bool) -> Result<Self> {
        Self::list_only(root, enters, |_| true)
    }

    /// The same, with only the regular files that it `wants`.
    pub fn list_only(
        root: &Path,
        enters: impl Fn(&RepoPath) -> bool,
        wants: impl Fn(&RepoPath) -> bool,
    ) -> Result<Self> {
        let mut folder = Self { root: root.to_owned(), ..Self::default() };
        let (mut pending, mut count) = (vec![String::new()], 0);
        while let Some(prefix) = pending.pop() {
            let children = match fs::read_dir(root.join(&prefix)) {
                Ok(children) => children,
                Err(error) if prefix.is_empty() => bail!("cannot read the folder {}: {error}", root.display()),
                Err(error) => {
                    folder.skipped.push(Skipped::refused(&prefix, &error));
                    continue;
                }
            };
            for child in children {
                count += 1;
                if count > limits::FILES {
                    bail!(
                        "{} is over the limit of {} files and folders, at {prefix:?}: name a smaller folder, or move some out",
                        root.display(),
                        limits::FILES
                    );
                }
                match child.and_then(|child| Ok((child.file_name(), child.file_type()?))) {
                    Ok((name, _)) if name.eq_ignore_ascii_case(".git") => {}
                    Ok((name, kind)) => match name.to_str().map(|name| RepoPath::new(&[&prefix, name].concat())) {
                        Some(Ok(path)) if kind.is_file() && !wants(&path) => {}
                        Some(Ok(path)) if is_litter(root, &path, kind.is_dir()) => folder.litter.push(path),
                        Some(Ok(path)) if kind.is_dir() => pending.extend(enters(&path).then(|| format!("{path}/"))),
                        Some(Ok(path)) if kind.is_file() => folder.files.push(path),
                        Some(Ok(path)) => folder.special.push(path),
                        _ => folder.skipped.push(Skipped::new(
                            format_args!("{prefix}{}", name.display()),
                            "its name is not UTF-8: rename it",
                        )),
                    },
                    Err(error) => folder.skipped.push(Skipped::refused(&prefix, &error)),
                }
            }
        }
        folder.files.sort_unstable();
        folder.special.sort_unstable();
        folder.skipped.sort_unstable();
        // A folder is of use even if libgit2 cannot open its repository.
        folder.sealed = Repo::sealed_notes(root, &folder.files).unwrap_or_default();
        Ok(folder)
    }

    /// Whether a path was passed over as litter, and so may be there though it is not listed.
    pub fn is_litter(&self, path: &RepoPath) -> bool {
        self.litter.iter().any(|litter| litter == path || path.folders().any(|folder| folder == litter.as_str()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Opens a listed file, unless it is sealed or over the limit.
    pub fn open(&self, path: &RepoPath) -> Result<(File, fs::Metadata), Skipped> {
        if let Ok(at) = self.sealed.binary_search_by_key(&path, |(sealed, _)| sealed) {
            return Err(Skipped::new(path, self.sealed[at].1));
        }
        let opened = File::open(self.root.join(path.as_str())).and_then(|file| Ok((file.metadata()?, file)));
        let (metadata, file) = opened.map_err(|error| Skipped::refused(path, &error))?;
        if metadata.len() > limits::FILE_BYTES as u64 {
            return Err(Skipped::new(path, Unreadable::TooLarge));
        }
        Ok((file, metadata))
    }

    /// The bytes of a listed file, text or not.
    pub fn read(&self, path: &RepoPath) -> Result<Vec<u8>, Skipped> {
        let (file, metadata) = self.open(path)?;
        // One spare byte lets the end of the file be seen without growing the buffer.
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        let read = file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
        if read.map_err(|error| Skipped::refused(path, &error))? > limits::FILE_BYTES {
            return Err(Skipped::new(path, Unreadable::TooLarge));
        }
        Ok(bytes)
    }

    /// The folder as a snapshot with no edits yet, and all that could not be read.
    /// What was not read stands in the snapshot as a link does, so that no edit can overwrite it.
    pub fn snapshot(&self) -> Result<(Snapshot, Vec<Skipped>)> {
        let (mut snapshot, mut skipped) = (Snapshot::default(), self.skipped.clone());
        let opaque = Some(Blob::new(Oid::ZERO_SHA1, Blob::LINK));
        self.special.iter().for_each(|path| snapshot.put(path, opaque));
        for path in &self.files {
            match self.read(path) {
                Ok(bytes) => snapshot.write(path, bytes)?,
                Err(unread) => {
                    snapshot.put(path, opaque);
                    skipped.push(unread);
                }
            }
        }
        snapshot.accept_edits();
        Ok((snapshot, skipped))
    }

    /// Writes in place the files that `edited` changed since `loaded`, which `snapshot` gave.
    /// If any of them has changed on disk meanwhile, none is written.
    pub fn save(&self, loaded: &Snapshot, edited: &Snapshot) -> Result<()> {
        for path in edited.edited() {
            if atomic::read(&path.to_path(&self.root)).ok() != Some(loaded.read(path)?) {
                bail!("{path} has changed since it was read, so nothing was written: try again");
            }
        }
        // A fact that moves between files may then be doubled by a kill, but not lost.
        let mut paths: Vec<&RepoPath> = edited.edited().collect();
        paths.sort_by_cached_key(|path| edited.size(path).ok() < loaded.size(path).ok());
        for path in paths {
            let file = path.to_path(&self.root);
            match edited.read(path)? {
                Some(bytes) => atomic::write(&file, &bytes, atomic::Options { durable: true, ..Default::default() }),
                None => fs::remove_file(&file),
            }
            .with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }
}

fn is_litter(root: &Path, path: &RepoPath, is_folder: bool) -> bool {
    let is_tracked = || root.join(".git").exists() && Repo::open(root).is_ok_and(|repo| repo.tracks_note(path));
    litter::is_litter_in(root, path.as_str()) && (is_folder || !path.is_markdown() || !is_tracked())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_of(files: &[&str]) -> tempfile::TempDir {
        let dir = tempfile::tempdir().unwrap();
        for name in files {
            atomic::write(&dir.path().join(name), name.as_bytes(), atomic::Options::default()).unwrap();
        }
        dir
    }

    fn path(name: &str) -> RepoPath {
        RepoPath::new(name).unwrap()
    }

    #[test]
    fn files_come_sorted_and_without_git() {
        let dir = folder_of(&["z.md", "a/b.sql", ".git/config", "a/.git/HEAD", "a.md", "old/x.md"]);
        let folder = Folder::list_where(dir.path(), |dir| dir.as_str() != "old").unwrap();
        assert_eq!(folder.files, ["a.md", "a/b.sql", "z.md"].map(path));
        assert_eq!(folder.read(&path("a/b.sql")).unwrap(), b"a/b.sql");
    }

    #[cfg(unix)]
    #[test]
    fn links_are_neither_followed_nor_overwritten() {
        let (dir, outside) = (folder_of(&["a.md"]), folder_of(&["private.md"]));
        std::os::unix::fs::symlink(outside.path(), dir.path().join("out")).unwrap();
        std::os::unix::fs::symlink(outside.path().join("private.md"), dir.path().join("b.md")).unwrap();
        let (mut snapshot, skipped) = Folder::list(dir.path()).unwrap().snapshot().unwrap();
        assert_eq!((snapshot.paths().collect::<Vec<_>>(), skipped), (vec![&path("a.md")], vec![]));
        assert!(snapshot.write(&path("b.md"), "x").is_err());
        assert!(snapshot.write(&path("out/new.md"), "x").is_err());
    }

    #[test]
    fn a_file_over_the_limit_is_named_and_the_rest_is_read() {
        let dir = folder_of(&["a.md"]);
        File::create(dir.path().join("big.md")).unwrap().set_len(limits::FILE_BYTES as u64 + 1).unwrap();
        let (snapshot, skipped) = Folder::list(dir.path()).unwrap().snapshot().unwrap();
        assert_eq!(skipped, [Skipped::new("big.md", Unreadable::TooLarge)]);
        assert_eq!((snapshot.paths().count(), snapshot.edited().count()), (1, 0));
    }

    #[test]
    fn saving_refuses_to_overwrite_a_newer_file() {
        let dir = folder_of(&["a.md"]);
        let folder = Folder::list(dir.path()).unwrap();
        let (loaded, _) = folder.snapshot().unwrap();
        let mut edited = loaded.clone();
        edited.write(&path("a.md"), "edited").unwrap();
        folder.save(&loaded, &edited).unwrap();
        assert_eq!(folder.read(&path("a.md")).unwrap(), b"edited");
        assert!(folder.save(&loaded, &edited).unwrap_err().to_string().contains("a.md has changed"));
    }
}
