//! The difference between two versions, by entry.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use git2::Oid;

use super::Alignment;
use crate::RepoPath;
use crate::format::{Document, Entry, Kind};
use crate::repo::{Blob, Repo};

/// Markdown files by their paths. Comparing two versions needs only the files that differ.
pub type Files = BTreeMap<RepoPath, Arc<Document>>;

/// What happened to one entry or index line.
#[derive(Clone, Debug)]
pub enum Change {
    Added(Entry),
    Removed(Entry),
    /// Other text stands in its place.
    Corrected {
        from: Entry,
        to: Entry,
    },
    /// It is in another file or under other headings. Its metadata may differ too.
    Moved {
        from: Entry,
        to: Entry,
    },
    /// Only its metadata differs.
    Retagged {
        from: Entry,
        to: Entry,
    },
}

impl Change {
    /// The entry as it was, and as it is.
    pub fn sides(&self) -> (Option<&Entry>, Option<&Entry>) {
        match self {
            Self::Added(entry) => (None, Some(entry)),
            Self::Removed(entry) => (Some(entry), None),
            Self::Corrected { from, to } | Self::Moved { from, to } | Self::Retagged { from, to } => {
                (Some(from), Some(to))
            }
        }
    }
}

pub(crate) fn blocks(files: &Files) -> Vec<Entry> {
    files.iter().flat_map(|(path, document)| Entry::blocks_of(path, document)).collect()
}

pub fn changes(old: &Files, new: &Files) -> Vec<Change> {
    let (old, new) = (blocks(old), blocks(new));
    let mut alignment = Alignment::by_text(&old, &new);
    // Text that went to another scope, such as a project's into the archive, is no correction of anything.
    alignment.pair_by(|block| block.kind.is_entry().then_some(block.fact));
    alignment.pair_edits(Kind::is_stated);
    let mut changes = Vec::new();
    for (from, partner) in old.iter().zip(&alignment.forward).filter(|(from, _)| from.kind.is_stated()) {
        let (from, to) = (from.clone(), partner.map(|at| new[at].clone()));
        match to {
            None => changes.push(Change::Removed(from)),
            Some(to) if from.fact != to.fact => changes.push(Change::Corrected { from, to }),
            Some(to) if from.path != to.path || from.headings.sections != to.headings.sections => {
                changes.push(Change::Moved { from, to })
            }
            Some(to) if from.meta != to.meta => changes.push(Change::Retagged { from, to }),
            Some(_) => {}
        }
    }
    let added = new.iter().zip(&alignment.backward).filter(|(to, partner)| partner.is_none() && to.kind.is_stated());
    changes.extend(added.map(|(to, _)| Change::Added(to.clone())));
    changes
}

impl Repo {
    /// What happened between two commits; `None` is the empty repo.
    pub fn changes(&self, old: Option<Oid>, new: Oid) -> Result<Vec<Change>> {
        self.compare(old, new, false)
    }

    /// The same, but faster over a long history: an added entry may lack its line number and headings.
    pub fn changes_roughly(&self, old: Option<Oid>, new: Oid) -> Result<Vec<Change>> {
        self.compare(old, new, true)
    }

    fn compare(&self, old: Option<Oid>, new: Oid, roughly: bool) -> Result<Vec<Change>> {
        let (mut before, mut after) = (Files::new(), Files::new());
        for (path, old, new) in self.differences(old, Some(new))?.into_iter().filter(|(path, ..)| path.is_markdown()) {
            let read = |blob: Option<Blob>| {
                blob.filter(|blob| blob.is_regular()).map(|blob| self.git().find_blob(blob.id)).transpose()
            };
            let (old, new) = (read(old)?, read(new)?);
            let [old, new] = [&old, &new].map(|blob| blob.as_ref().map_or(&[][..], git2::Blob::content));
            let (old, new) =
                inserted_bullets(old, new).filter(|_| roughly).map_or((old, new), |inserted| (&[], inserted));
            // A file that cannot be read on either side says nothing about its entries.
            if let (Ok(old), Ok(new)) = (Document::parse(old), Document::parse(new)) {
                before.insert(path.clone(), Arc::new(old));
                after.insert(path, Arc::new(new));
            }
        }
        Ok(changes(&before, &after))
    }
}

/// The lines that `new` adds, if all it does is add top-level bullets in one place between blocks.
fn inserted_bullets<'a>(old: &[u8], new: &'a [u8]) -> Option<&'a [u8]> {
    let length = new.len().checked_sub(old.len())?;
    let chunks = old.chunks(256).zip(new.chunks(256)).take_while(|(a, b)| a == b).count() * 256;
    let from = chunks.min(old.len());
    let common = from + old[from..].iter().zip(&new[from..]).take_while(|(a, b)| a == b).count();
    let start = memchr::memrchr(b'\n', &old[..common]).map_or(0, |at| at + 1);
    let (inserted, rest) = new[start..].split_at(length);
    let is_between_blocks = rest.is_empty() || [&b"- "[..], b"\n#", b"#"].iter().any(|next| rest.starts_with(next));
    let has_code = memchr::memmem::find(old, b"```").is_some() || memchr::memmem::find(old, b"~~~").is_some();
    (rest == &old[start..]
        && inserted.starts_with(b"- ")
        && inserted.ends_with(b"\n")
        && is_between_blocks
        && !has_code)
        .then_some(inserted)
}
