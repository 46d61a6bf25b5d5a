//! What became of each entry that a harness could have been given.

use std::path::Path;
use std::sync::Arc;

use memrepo_memory::RepoPath;
use memrepo_memory::format::{Entry, Fact};

use super::{Lag, Shift};
use crate::repos::RepoId;

pub struct Placement {
    /// None for a pointer. For the line that describes a note, its first entry.
    pub entry: Option<(RepoId, Entry)>,
    /// It is of the line that describes a note, and not of the entry itself.
    pub is_description: bool,
    /// What a pointer says.
    pub pointer: Option<String>,
    /// The harness's file.
    pub file: Arc<Path>,
    pub section: Section,
    pub outcome: Outcome,
}

impl Placement {
    /// What the next sync does to it in its file.
    pub fn shift(&self, lag: &Lag) -> Option<Shift> {
        let (_, entry) = self.entry.as_ref()?;
        let shift = match self.is_description {
            true => lag.shift_of_description(&self.file, entry),
            false => lag.shift(&self.file, &entry.text),
        };
        // A text may be part of another that comes or goes.
        shift.filter(|shift| match self.outcome {
            Outcome::Given => *shift == Shift::Comes,
            Outcome::Known => false,
            Outcome::LeftOut(_) => *shift == Shift::Goes,
        })
    }
}

/// What became of a whole note.
pub struct NotePlacement {
    pub repo: RepoId,
    pub path: RepoPath,
    /// The harness's copy of it, or else the briefing that names it.
    pub file: Arc<Path>,
    pub is_copy: bool,
    pub left_out: Option<Reason>,
    /// The entries that the harness has deleted from its copy.
    pub dropped: Vec<Fact>,
}

impl NotePlacement {
    pub fn copy(repo: RepoId, path: &RepoPath, file: &Path, dropped: Vec<Fact>) -> Self {
        Self { repo, path: path.clone(), file: file.into(), is_copy: true, left_out: None, dropped }
    }
}

/// The part of a harness's files that an entry is meant for. Those down to `Index` make up the digest, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// The entries of the root `MEMORY.md`.
    Root,
    User,
    /// Where further repos are, and which projects on this machine have memory.
    Pointers,
    /// How the user likes to work.
    Feedback,
    /// Whatever else the harnesses learned.
    Learned,
    Index,
    /// A project's index or one of its notes, in the harness's folder for that project.
    Project,
    /// A copy of a user-wide note.
    Copy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Given,
    /// The model has it already, from the harness's own files or from an earlier section.
    Known,
    LeftOut(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    NoRoom,
    /// It is part of a document, or too long for a list of facts.
    TooLong,
    /// Its `until` has passed.
    Expired,
    /// It holds in one project only.
    OneProjects,
    /// Another of its steps, or of the items under its lead-in, is left out.
    Incomplete,
    /// It is one agent's role, task or reference material.
    AgentsOwn,
    /// The harness has dropped it.
    Deleted,
    UntrustedHarness,
    UntrustedRepo,
    Screened,
    Damaged,
    LikeOurMarkers,
    /// It would read back from a list as something else.
    NotOneEntry,
    /// The harness would block or garble it, for this reason of the adapter's.
    Garbled(&'static str),
}

impl Section {
    /// Whether its entries are meant for every conversation.
    pub fn is_user_wide(self) -> bool {
        matches!(self, Self::Root | Self::User | Self::Feedback | Self::Learned)
    }
}

impl Outcome {
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::LeftOut(reason) => Some(reason),
            Self::Given | Self::Known => None,
        }
    }
}
