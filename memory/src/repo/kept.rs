//! The files with which the user's own repo records doubtful text as kept.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Snapshot;
use crate::RepoPath;
use crate::screen::waivers::{KEPT, harmless_values, marks};

/// The record that a person has read some doubtful lines and wants them loaded.
#[derive(Default)]
pub struct Kept(BTreeSet<String>);

impl Kept {
    /// Those of a text.
    pub fn of(text: &str) -> Self {
        Self(marks(text))
    }

    /// Adds those that the edits of a snapshot bring in.
    pub fn add_new_in(&mut self, snapshot: &Snapshot) -> Result<()> {
        let marks_of = |bytes: Option<Vec<u8>>| marks(&String::from_utf8_lossy(&bytes.unwrap_or_default()));
        let mut before = BTreeSet::new();
        let mut after = BTreeSet::new();
        for path in snapshot.edited() {
            before.append(&mut marks_of(snapshot.original(path)?));
            after.append(&mut marks_of(snapshot.read(path)?));
        }
        self.0.extend(after.difference(&before).cloned());
        Ok(())
    }

    pub fn record(&self, own: &mut Snapshot) -> Result<()> {
        for mark in &self.0 {
            own.write(&RepoPath::new(mark)?, "")?;
        }
        Ok(())
    }
}

/// A number that changes whenever the waivers do, for what is only rendered again on a change. It is 0 with none.
pub fn waivers_version(own: &Snapshot) -> u64 {
    let mut all: String = own.paths().map(RepoPath::as_str).filter(|path| path.starts_with(KEPT)).collect();
    all += &harmless_values().join("\n");
    if all.is_empty() { 0 } else { crate::format::hash(all.as_bytes()) }
}
