//! One store while a command has it open.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use memrepo_adapters::{Shape, Store};
use memrepo_memory::format::{Fact, Unreadable, hash};
use memrepo_memory::{RepoPath, atomic, limits};

use super::committer::Tree;
use super::contents::Contents;
use super::{Context, Place};
use crate::state::ledger::{Memory, Record, Seen, State};

/// A file that another program wrote this recently may be only partly written.
const SETTLING: Duration = Duration::from_millis(25);

#[derive(Clone, PartialEq)]
pub enum Role {
    Plain,
    /// A file in the folder of copies. The ledger does not list our entries in it, which can be thousands.
    Copy,
    /// The index of the project folder at this place among the site's.
    ProjectIndex(usize),
    /// The ledger knows it, but the adapter no longer lists it.
    Unlisted,
}

pub struct OpenStore {
    pub store: Store,
    pub role: Role,
    pub bytes: Option<Vec<u8>>,
    /// None if it could not be read, or if it is a copy that nobody has touched.
    pub contents: Option<Contents>,
    /// What each unit is, once collect has judged them.
    pub judged: Vec<Seen>,
    pub memory: Memory,
    /// The ledger has a record of it.
    pub is_known: bool,
    pub is_broken: bool,
}

impl OpenStore {
    /// A store that cannot be read is reported, and then left exactly as it is.
    pub fn new(place: &mut Place, cx: &Context, store: Store, role: Role, tree: Option<&Tree>) -> Self {
        let mut open = Self { role, ..Self::absent(store) };
        if let Some(record) = place.record.stores.iter().find(|record| open.is_recorded_by(record)) {
            (open.memory, open.is_known) = (record.memory.clone(), true);
        }
        if let Err(error) =
            open.read(place, tree).with_context(|| format!("cannot use {}", cx.app.show(&open.store.path)))
        {
            open.is_broken = true;
            if open.store.outlet.is_some() || open.is_ours() {
                place.report.fail(&error)
            } else {
                place.report.warn(format!("{error:#}"))
            }
        }
        open
    }

    /// A copy that does not exist yet.
    pub fn absent(store: Store) -> Self {
        Self {
            store,
            role: Role::Copy,
            bytes: None,
            contents: None,
            judged: Vec::new(),
            memory: Memory::default(),
            is_known: false,
            is_broken: false,
        }
    }

    pub fn is_recorded_by(&self, record: &Record) -> bool {
        record.path == self.store.path && record.shape.is_block() == self.store.shape.is_block()
    }

    fn read(&mut self, place: &Place, tree: Option<&Tree>) -> Result<()> {
        let on_disk = read_settled(&self.store.path, self.memory.hash);
        let is_changed = || !on_disk.as_ref().is_ok_and(|bytes| bytes.as_deref().map(hash) == Some(self.memory.hash));
        let committed = tree.filter(|_| is_changed()).map(Tree::committed_if_dirty).transpose()?.flatten();
        self.bytes = match committed.and_then(|files| Some((files, RepoPath::under(&tree?.root, &self.store.path)?))) {
            Some((committed, path)) => committed.read(&path)?,
            None => on_disk?,
        };
        let now = self.bytes.as_deref().map_or(0, hash);
        if !self.is_known || self.bytes.is_none() {
            self.memory.existed = self.bytes.is_some();
        }
        self.memory.written &= now == self.memory.hash;
        self.memory.hash = now;
        if self.role == Role::Copy && self.memory.written && self.memory.seen.is_empty() {
            return Ok(());
        }
        let wrote = |fact: Fact| {
            self.goes_by_content()
                || self.memory.seen.iter().any(|seen| seen.key == fact && seen.state == State::Framing)
        };
        self.contents = Some(Contents::read(
            Some(place.adapter()),
            &self.store.path,
            &self.store.shape,
            self.bytes.as_deref(),
            wrote,
        )?);
        Ok(())
    }

    /// Whether it is a file or block of ours, as opposed to one that the harness keeps.
    pub fn is_ours(&self) -> bool {
        matches!(self.store.shape, Shape::Owned | Shape::Block { .. })
    }

    /// With no list of what we wrote, our text has to be recognised by what it says.
    pub fn goes_by_content(&self) -> bool {
        !self.is_known || self.role == Role::Copy
    }

    /// What the ledger keeps. A store with nothing to remember has no record.
    pub fn record(&self, memory: &Memory) -> Option<Record> {
        let is_blank = memory.seen.is_empty() && memory.declined.is_empty() && !memory.written && !memory.reset;
        (!is_blank).then(|| Record {
            path: self.store.path.clone(),
            shape: self.store.shape.clone(),
            memory: memory.clone(),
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
