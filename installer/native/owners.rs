//! Which harness serves a file that the user has linked to several.

use std::collections::BTreeSet;
use std::path::PathBuf;

use memrepo_adapters::FileSpec;

use super::{Harness, Role};
use crate::app::resolved;
use crate::report::Clash;

/// What makes two harnesses' files the same one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RealFile {
    pub path: PathBuf,
    /// It is our block in that file, and not the text around it.
    pub is_block: bool,
}

impl RealFile {
    pub fn of(spec: &FileSpec) -> Self {
        Self { path: resolved(&spec.path), is_block: spec.shape.is_block() }
    }
}

/// The first harness to ask has a file, but for the cases in `new`.
#[derive(Clone, Default)]
pub struct FileOwners {
    taken: BTreeSet<RealFile>,
    /// Files that one harness shows to other people, so that no other may put entries there.
    exposed: BTreeSet<RealFile>,
}

impl FileOwners {
    pub fn new(harnesses: &[Harness]) -> Self {
        let mut owners = Self::default();
        let is_uninstall = harnesses.iter().any(|harness| harness.role == Role::Remove);
        for harness in harnesses.iter().filter(|harness| harness.is_ready() && harness.role != Role::Remove) {
            let exposed = harness.layout.files.iter().filter(|spec| gives_entries(spec) == Some(false));
            owners.exposed.extend(exposed.map(RealFile::of));
            // One that leaves must not empty a file that one that stays still loads.
            if is_uninstall {
                owners.reserve(harness);
            }
        }
        owners
    }

    /// Keeps later harnesses off the files of one that this command does not work on.
    pub fn reserve(&mut self, harness: &Harness) {
        for spec in &harness.layout.files {
            _ = self.take(RealFile::of(spec), spec);
        }
    }

    pub(super) fn take(&mut self, file: RealFile, spec: &FileSpec) -> Result<(), Clash> {
        if gives_entries(spec) == Some(true) && self.exposed.contains(&file) {
            Err(Clash::Exposed)
        } else if self.taken.insert(file) {
            Ok(())
        } else {
            Err(Clash::Served)
        }
    }
}

fn gives_entries(spec: &FileSpec) -> Option<bool> {
    spec.outlet.as_ref().map(|outlet| outlet.entries)
}
