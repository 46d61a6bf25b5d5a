//! Upkeep: what can be tidied without judgement, what is only pointed out, and the check on an agent's tidying.

mod archive;
mod check;
mod extract;
mod faithful;
mod files;
mod forgetting;
mod leads;
mod origins;
mod rewordings;
mod workspace;

use std::fmt;

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;

pub use archive::{Archived, Reason, archived_copy, live_heirs, retire_entries};
pub use check::check;
pub use forgetting::Forgetting;
pub use leads::{Leads, Listed, Mention, UNUSED_DAYS};
pub use rewordings::Rewording;
pub use workspace::{Start, Workspace};

use crate::RepoPath;
use crate::format::Entry;
use crate::lint::{self, Repair};
use crate::repo::{Snapshot, summary};

/// One reason to refuse a dream.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    pub path: String,
    /// For an entry that has gone, in the file as it was.
    pub line: usize,
    pub message: String,
}

impl Problem {
    fn new(path: impl fmt::Display, line: usize, message: impl fmt::Display) -> Self {
        Self { path: path.to_string(), line, message: message.to_string() }
    }

    fn at(entry: &Entry, why: impl fmt::Display) -> Self {
        Self::new(&entry.path, entry.line, format!("\"{}\" {why}", summary(&entry.text)))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path, self.line, self.message)
    }
}

/// What the check needs to know of the world outside the two versions.
pub struct Rules<'a> {
    pub today: Date,
    /// The user has agreed to results that are no plain extracts.
    pub takes_rewordings: bool,
    /// What the user typed lately, if the dream was shown that: each message after its source.
    pub conversations: &'a [(String, String)],
    /// Whether who wrote an entry lets it enter prompts.
    pub is_trusted: &'a dyn Fn(&Entry) -> bool,
    /// Whether an entry's text was forgotten or corrected, before the dream or during it.
    pub is_past: &'a dyn Fn(&Entry) -> Result<bool>,
    /// Whether an entry's text belongs to another repo.
    pub is_foreign: &'a dyn Fn(&Entry) -> Result<bool>,
}

/// What a dream that passed has done.
#[derive(Debug, Default, Serialize)]
pub struct Accepted {
    /// Each entry that went, with each that now says it.
    pub merged: Vec<[Mention; 2]>,
    /// To another file, or under another heading.
    pub moved: Vec<[Mention; 2]>,
    pub archived: Vec<Mention>,
    pub flagged: Vec<Mention>,
    pub added: Vec<Mention>,
    /// Results that are no plain extracts. Unless the user has agreed to them, their originals stay.
    pub rewordings: Vec<Rewording>,
    /// Entries that only repeated what still stands, and were left out.
    pub copies: Vec<Mention>,
}

/// A block's file, and its place among the blocks there.
type Place = (RepoPath, usize);

fn place(entry: &Entry) -> Place {
    (entry.path.clone(), entry.index)
}

/// What a dream without a model did.
#[derive(Debug, Serialize)]
pub struct Tidied {
    pub repairs: Vec<Repair>,
    pub archived: Vec<Archived>,
}

/// Merges exact duplicates, repairs links and the index, and archives what has expired or overflows.
pub fn tidy(
    snapshot: &mut Snapshot,
    today: Date,
    max_lines: Option<usize>,
    is_trusted: &dyn Fn(&Entry) -> bool,
) -> Result<Tidied> {
    let mut tidied = Tidied { repairs: Vec::new(), archived: Vec::new() };
    // One step can make work for another: taking an entry out may join two lists that repeat each other.
    for _ in 0..8 {
        let repairs = lint::fix(snapshot, is_trusted)?;
        let archived = archive::retire(snapshot, today, max_lines)?;
        if repairs.is_empty() && archived.is_empty() {
            break;
        }
        tidied.repairs.extend(repairs);
        tidied.archived.extend(archived);
    }
    Ok(tidied)
}

/// Whether no dream may move or reword it: it is pinned, by itself or with its note, or in an open dispute.
fn is_fixed(entry: &Entry) -> bool {
    entry.dispute().is_some() || entry.is_pinned()
}

fn is_expired(entry: &Entry, today: Date) -> bool {
    entry.meta.until().is_some_and(|last| last < today)
}

/// The entries that are in use: outside the archive, and outside the folders of editors.
pub fn live_entries(snapshot: &Snapshot) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in snapshot.paths().filter(|path| !path.is_archived() && !path.is_hidden()) {
        entries.extend(snapshot.entries_in(path)?);
    }
    Ok(entries)
}
