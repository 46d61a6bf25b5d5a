//! Upkeep: what can be tidied without judgement, what is only pointed out, and the check on an agent's tidying.

mod archive;
mod arrangement;
mod check;
mod claim;
mod files;
mod leads;
mod survivors;
mod workspace;

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;

pub(crate) use archive::heir_of;
pub use archive::{Archived, Reason};
pub use check::{Accepted, Problem, Rules, check};
pub(crate) use claim::{Lexicon, parts};
pub use leads::{Leads, Listed, Mention, UNUSED_DAYS};
pub use workspace::{Start, Workspace};

use crate::RepoPath;
use crate::format::Entry;
use crate::lint::{self, Repair};
use crate::repo::Snapshot;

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
    is_trusted: &dyn Fn(&RepoPath) -> bool,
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
    let is_true = |value: &str| ["true", "yes"].iter().any(|word| value.eq_ignore_ascii_case(word));
    entry.dispute().is_some()
        || entry.meta.all("pinned").any(is_true)
        || entry.document.frontmatter().get("pinned").is_some_and(|value| is_true(&value))
}

fn is_expired(entry: &Entry, today: Date) -> bool {
    entry.meta.until().is_some_and(|last| last < today)
}

/// The entries that are in use: outside the archive, and outside the folders of editors.
fn live_entries(snapshot: &Snapshot) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in snapshot.paths().filter(|path| !path.is_archived() && !path.is_hidden()) {
        entries.extend(snapshot.entries_in(path)?);
    }
    Ok(entries)
}
