//! One file of a harness while a command has it open.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use memrepo_adapters::{Adapter, FileSpec, Shape};
use memrepo_memory::format::{Fact, Unreadable, hash};
use memrepo_memory::screen::{Suspicion, secret_below};
use memrepo_memory::{RepoPath, atomic, limits};

use super::Harness;
use super::contents::{Contents, Unit};
use super::tree::Tree;
use crate::app::App;
use crate::report::Notice;
use crate::state::ledger::{FileRecord, FileState, Seen, State};

/// A file that another program wrote this recently may be only partly written.
const SETTLING: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    /// One that the adapter lists, with user-wide memory.
    Plain,
    /// A file in the folder of copies. The ledger does not list our entries in it, which can be thousands.
    Copy,
    /// The index, or a list beside it, of the project folder at this place among the harness's.
    ProjectIndex(usize),
    /// The ledger knows it, but the adapter no longer lists it.
    Unlisted,
}

impl FileKind {
    pub fn folder(self) -> Option<usize> {
        match self {
            Self::ProjectIndex(at) => Some(at),
            _ => None,
        }
    }
}

pub struct NativeFile {
    pub spec: FileSpec,
    pub kind: FileKind,
    pub bytes: Option<Vec<u8>>,
    /// None if it could not be read, or if it is a copy that nobody has touched.
    pub contents: Option<Contents>,
    /// What each unit is, once collect has judged them.
    pub judged: Vec<Seen>,
    pub state: FileState,
    /// The ledger has a record of it.
    pub is_known: bool,
    pub is_broken: bool,
}

impl NativeFile {
    /// A secret that a unit is, though its label ends the unit before it.
    pub fn secret_in(&self, unit: &Unit) -> Option<Suspicion> {
        let before = self.units().partition_point(|other| other.line < unit.line).checked_sub(1)?;
        let label = self.units()[before].draft.as_ref().map(|draft| &draft.text)?;
        secret_below(label, &unit.draft.as_ref()?.text)
    }

    /// A file that cannot be read is reported, and then left exactly as it is.
    pub(super) fn open(harness: &mut Harness, app: &App, spec: FileSpec, kind: FileKind, tree: Option<&Tree>) -> Self {
        let mut file = Self::unread(spec, kind);
        if let Some(record) = harness.record.files.iter().find(|record| file.is_recorded_by(record)) {
            file.state = record.state.clone();
            file.is_known = true;
        }
        if kind == FileKind::Plain && !file.is_ours() {
            file.state.is_master = harness.layout.masters.contains(&file.spec.path);
        }
        if let Err(error) = file.read(harness.adapter(), tree) {
            file.is_broken = true;
            if file.spec.outlet.is_some() || file.is_ours() {
                harness.report.fail(&error.context(format!("cannot use {}", app.show(&file.spec.path))));
            } else {
                harness.report.note(Notice::Unusable { file: file.spec.path.clone(), error: format!("{error:#}") });
            }
        }
        file
    }

    /// A file of ours that does not exist yet, and so has nothing to collect. A write to it fails if it does by then.
    pub fn new_copy(path: &Path) -> Self {
        Self::unread(FileSpec::copy(path.to_owned()), FileKind::Copy)
    }

    fn unread(spec: FileSpec, kind: FileKind) -> Self {
        Self {
            spec,
            kind,
            bytes: None,
            contents: None,
            judged: Vec::new(),
            state: FileState::default(),
            is_known: false,
            is_broken: false,
        }
    }

    pub fn is_recorded_by(&self, record: &FileRecord) -> bool {
        record.path == self.spec.path && record.shape.is_block() == self.spec.shape.is_block()
    }

    fn read(&mut self, adapter: &dyn Adapter, tree: Option<&Tree>) -> Result<()> {
        self.bytes = self.loaded_bytes(tree)?;
        let now = self.bytes.as_deref().map_or(0, hash);
        if !self.is_known || self.bytes.is_none() {
            self.state.existed = self.bytes.is_some();
        }
        self.state.written &= now == self.state.hash;
        self.state.hash = now;
        if self.kind == FileKind::Copy && self.state.written && self.state.seen.is_empty() {
            return Ok(());
        }
        let wrote = |fact: Fact| {
            self.goes_by_content()
                || self.state.seen.iter().any(|seen| seen.key == fact && seen.state == State::Framing)
        };
        let adapter = Some(adapter).filter(|_| !self.state.is_master);
        let mut contents = Contents::read(adapter, &self.spec.path, &self.spec.shape, self.bytes.as_deref(), wrote)?;
        if self.kind == FileKind::Plain && !self.is_ours() {
            contents.detach();
        }
        self.contents = Some(contents);
        Ok(())
    }

    /// The file as its harness loads it: from the disk or, in a work tree with uncommitted changes, from `HEAD`.
    fn loaded_bytes(&self, tree: Option<&Tree>) -> Result<Option<Vec<u8>>> {
        let on_disk = read_settled(&self.spec.path, self.state.hash);
        if let Some(tree) = tree
            && !on_disk.as_ref().is_ok_and(|bytes| bytes.as_deref().map(hash) == Some(self.state.hash))
            && let Some(committed) = tree.committed_if_dirty()?
            && let Some(path) = RepoPath::under(&tree.root, &self.spec.path)
        {
            return committed.read(&path);
        }
        on_disk
    }

    pub fn units(&self) -> &[Unit] {
        self.contents.as_ref().map_or(&[], |contents| &contents.units)
    }

    /// Whether it is a file or block of ours, as opposed to one that the harness keeps.
    pub fn is_ours(&self) -> bool {
        matches!(self.spec.shape, Shape::Owned | Shape::Block { .. })
    }

    pub fn is_list(&self) -> bool {
        matches!(self.spec.shape, Shape::List { .. })
    }

    /// Whether the harness has to make room in it.
    pub fn has_limit(&self) -> bool {
        let is_budgeted = self.spec.outlet.as_ref().is_some_and(|outlet| !outlet.limits.is_empty());
        !self.is_ours() && (self.is_list() || is_budgeted)
    }

    /// Whether it is a file of the harness's own that the adapter no longer lists, whose text is left as it is.
    pub fn is_abandoned(&self) -> bool {
        self.kind == FileKind::Unlisted && !self.is_ours()
    }

    /// With no list of what we wrote, our text has to be recognised by what it says.
    pub fn goes_by_content(&self) -> bool {
        !self.is_known || self.kind == FileKind::Copy
    }

    /// What the ledger keeps. A file with nothing to remember has no record.
    pub fn record(&self, state: &FileState) -> Option<FileRecord> {
        let is_blank = state.seen.is_empty() && state.declined.is_empty() && !state.written && !state.reset;
        (!is_blank).then(|| FileRecord {
            path: self.spec.path.clone(),
            shape: self.spec.shape.clone(),
            state: state.clone(),
        })
    }
}

/// Reads a file that its harness may be writing in place. `known` is the hash it had when it was last seen.
pub fn read_settled(path: &Path, known: u64) -> Result<Option<Vec<u8>>> {
    for _ in 0..20 {
        let Some(before) = stamp(path)? else { return Ok(None) };
        let bytes = atomic::read(path)?;
        if bytes.as_deref().map(hash) == Some(known) {
            return Ok(bytes);
        }
        std::thread::sleep(SETTLING.saturating_sub(before.1.elapsed().unwrap_or(SETTLING)));
        if stamp(path)? == Some(before) && bytes.as_ref().is_some_and(|bytes| bytes.len() as u64 == before.0) {
            return Ok(bytes);
        }
    }
    anyhow::bail!("it keeps changing: try again when the harness is idle")
}

fn stamp(path: &Path) -> Result<Option<(u64, std::time::SystemTime)>> {
    match fs::metadata(path) {
        Err(error) if matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Ok(found) if !found.is_file() => anyhow::bail!("it is not a regular file: move it away"),
        Ok(found) if found.len() > limits::FILE_BYTES as u64 => Err(Unreadable::TooLarge.into()),
        found => Ok(Some(found.and_then(|found| Ok((found.len(), found.modified()?)))?)),
    }
}
