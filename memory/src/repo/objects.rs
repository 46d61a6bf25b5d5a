//! The one way from a stored file to its text and back, through the filter that its path has.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use git2::Oid;

use super::attributes::{AttributeFiles, Attributes};
use super::filter::Filter;
use super::memo::Memo;
use super::settings::Settings;
use crate::RepoPath;
use crate::format::Unreadable;

/// A file as Git holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blob {
    pub id: Oid,
    pub mode: i32,
    /// The filter that its commit stored it through. That stays true if it is put at another path.
    pub filter: Option<&'static Filter>,
}

impl Blob {
    pub const PLAIN: i32 = 0o100_644;
    pub const EXECUTABLE: i32 = 0o100_755;
    pub const LINK: i32 = 0o120_000;

    /// One that holds a file's bytes as they are.
    pub fn new(id: Oid, mode: i32) -> Self {
        Self { id, mode, filter: None }
    }

    /// Links and submodules are carried along, but never read or followed.
    pub fn is_regular(self) -> bool {
        self.mode >> 12 == 0o10
    }

    /// Why it is sealed: carried along unread, since its filter is not set up here.
    pub fn obstacle(self) -> Option<Unreadable> {
        self.filter.and_then(Filter::obstacle)
    }

    /// Whether its text may be meant to stay hidden from the remote.
    pub fn is_concealed(self) -> bool {
        self.filter.is_some_and(Filter::conceals)
    }
}

pub(crate) struct Objects {
    pub(super) git: git2::Repository,
    pub(super) root: PathBuf,
    pub(super) attributes: RefCell<HashMap<AttributeFiles, Option<Rc<Attributes>>>>,
    pub(super) filters: RefCell<BTreeMap<String, &'static Filter>>,
    pub(super) memo: Memo,
    settings: OnceCell<Option<Settings>>,
    /// The notes that have been through a filter, which takes two processes each time.
    texts: RefCell<HashMap<Oid, Vec<u8>>>,
}

impl Objects {
    pub(super) fn new(git: git2::Repository, root: &Path) -> Self {
        Self {
            memo: Memo::at(git.path().join("memrepo").join("memo")),
            git,
            root: root.to_owned(),
            attributes: RefCell::default(),
            filters: RefCell::default(),
            settings: OnceCell::new(),
            texts: RefCell::default(),
        }
    }

    pub(super) fn settings(&self) -> Option<&Settings> {
        self.settings.get_or_init(|| Settings::read(&self.root)).as_ref()
    }

    /// What Git stores, and a remote gets.
    pub fn raw(&self, blob: Blob) -> Result<Vec<u8>> {
        Ok(self.git.find_blob(blob.id)?.content().to_vec())
    }

    /// What the file holds. A sealed one is an error.
    pub fn read(&self, path: &RepoPath, blob: Blob) -> Result<Vec<u8>> {
        let Some(filter) = blob.filter else { return self.raw(blob) };
        if let Some(known) = self.texts.borrow().get(&blob.id) {
            return Ok(known.clone());
        }
        let bytes = match self.checked_out(path, blob) {
            Some(bytes) => bytes,
            None => self.smudge(path, filter, blob.id)?,
        };
        self.keep(path, blob.id, &bytes);
        Ok(bytes)
    }

    pub(super) fn write(
        &self,
        path: &RepoPath,
        bytes: &[u8],
        mode: i32,
        filter: Option<&'static Filter>,
    ) -> Result<Blob> {
        let id = match filter {
            Some(filter) => self.clean(path, filter, bytes).inspect(|id| self.keep(path, *id, bytes))?,
            None => self.git.blob(bytes)?,
        };
        self.git.odb()?.read_header(id)?;
        Ok(Blob { id, mode, filter })
    }

    fn keep(&self, path: &RepoPath, id: Oid, bytes: &[u8]) {
        if path.is_markdown() {
            self.texts.borrow_mut().insert(id, bytes.to_vec());
        }
    }

    /// The work tree's copy, if Git's index vouches for it. That saves running the filter on every note.
    fn checked_out(&self, path: &RepoPath, blob: Blob) -> Option<Vec<u8>> {
        let entry = self.git.index().ok()?.get_path(Path::new(path.as_str()), 0)?;
        if entry.id != blob.id || blob.obstacle().is_some() {
            return None;
        }
        let file = path.to_path(&self.root);
        let bytes = fs::read(&file).ok()?;
        let modified = fs::symlink_metadata(&file).ok()?.modified().ok()?;
        let noted = UNIX_EPOCH + Duration::new(entry.mtime.seconds().try_into().ok()?, entry.mtime.nanoseconds());
        // A change in the instant when the index was written would not show.
        let is_settled = modified < fs::metadata(self.git.path().join("index")).ok()?.modified().ok()?;
        let is_unchanged = is_settled && modified == noted && bytes.len() == entry.file_size as usize;
        // A file that was checked out before its filter was set up is still as Git stores it.
        (is_unchanged && bytes != self.raw(blob).ok()?).then_some(bytes)
    }

    /// Whether a file with these bytes has nothing that `blob` lacks.
    pub(super) fn holds(&self, path: &RepoPath, blob: Blob, bytes: &[u8]) -> Result<bool> {
        // With `core.autocrlf` the work tree's line endings are not the commit's.
        let is_same = |held: &[u8]| {
            held == bytes || held.iter().filter(|b| **b != b'\r').eq(bytes.iter().filter(|b| **b != b'\r'))
        };
        if self.git.find_blob(blob.id).is_ok_and(|stored| is_same(stored.content())) {
            return Ok(true);
        }
        match blob.filter {
            // Neither way is enough: a cipher may salt its output, and a filter may drop text for good.
            Some(filter) if filter.obstacle().is_none() => {
                Ok(is_same(&self.read(path, blob)?) || self.cleaned_id(path, filter, bytes)? == blob.id)
            }
            _ => Ok(false),
        }
    }
}
