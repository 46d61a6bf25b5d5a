//! What a commit says about itself: which action made it, for whom, and when.

use std::collections::HashSet;

use anyhow::Result;
use git2::Oid;
use jiff::Timestamp;

use super::Repo;
use crate::format::Fact;

const ACTION: &str = "Memrepo-Action: ";
const BY: &str = "Memrepo-By: ";
const AFFIRMS: &str = "Memrepo-Affirms: ";
const TIME: &str = "Memrepo-Time: ";
/// Starts the last line of a dream's body, by which the dream is known to be committed.
pub const BEGUN: &str = "Begun at ";
/// Stands before the id of the commit that an undo takes back, as in Git's own reverts.
pub const REVERTS: &str = "This reverts commit ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    /// Adds an entry, or metadata to one, and removes nothing.
    Remember,
    Correct,
    Forget,
    /// Takes entries or notes to another file, or to or from another repo.
    Move,
    Collect,
    Import,
    Review,
    Undo,
    /// Undoes a collect or an import, which leaves the originals where they are.
    Decline,
    Dream,
    /// Hand edits, committed by memrepo.
    Commit,
    Lint,
    Merge,
    /// Made with Git or another tool.
    Foreign,
}

impl Action {
    const NAMES: [(Self, &str); 15] = [
        (Self::Create, "create"),
        (Self::Remember, "remember"),
        (Self::Correct, "correct"),
        (Self::Forget, "forget"),
        (Self::Move, "move"),
        (Self::Collect, "collect"),
        (Self::Import, "import"),
        (Self::Review, "review"),
        (Self::Undo, "undo"),
        (Self::Decline, "decline"),
        (Self::Dream, "dream"),
        (Self::Commit, "commit"),
        (Self::Lint, "lint"),
        (Self::Merge, "merge"),
        (Self::Foreign, "foreign"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(action, _)| *action == self).map_or("foreign", |(_, name)| name)
    }

    /// Whether somebody chose this text, so that it may bring back what was removed earlier.
    pub fn is_deliberate(self) -> bool {
        !matches!(self, Self::Create | Self::Collect | Self::Import | Self::Merge | Self::Lint)
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    pub action: Action,
    pub subject: String,
    pub body: String,
    /// The harness that acted, or that the text came from.
    pub by: Option<String>,
    /// A text, within its scope, that was asked for again. Such a commit is made even if it changes no file,
    /// since another machine may have removed the text meanwhile.
    pub affirms: Option<Fact>,
}

impl Message {
    pub fn new(action: Action, subject: impl Into<String>) -> Self {
        Self { action, subject: subject.into(), body: String::new(), by: None, affirms: None }
    }

    /// The same without any memory that it quotes.
    pub(crate) fn without_quotes(&self) -> Self {
        let subject = format!("Change the memory ({})", self.action.name());
        let body = self.body.lines().last().filter(|line| line.starts_with(BEGUN)).unwrap_or_default().to_owned();
        Self { subject, body, ..self.clone() }
    }

    /// Its text, for a commit that is made at this time.
    pub(super) fn stamped(&self, time: Timestamp) -> String {
        let mut text = format!("{}\n\n", self.subject);
        if !self.body.trim().is_empty() {
            text += &format!("{}\n\n", self.body.trim_end());
        }
        text += &format!("{ACTION}{}\n", self.action.name());
        if let Some(by) = &self.by {
            text += &format!("{BY}{by}\n");
        }
        if let Some(fact) = self.affirms {
            text += &format!("{AFFIRMS}{fact}\n");
        }
        // Git's own times are whole seconds, too coarse to say whether a fact was added after it was forgotten.
        text + &format!("{TIME}{time}\n")
    }
}

#[derive(Clone, Debug)]
pub struct Revision {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub time: Timestamp,
    pub message: Message,
}

impl Repo {
    pub fn revision(&self, id: Oid) -> Result<Revision> {
        let commit = self.git().find_commit(id)?;
        let text = String::from_utf8_lossy(commit.message_bytes());
        // Only the last paragraph holds trailers, so memory quoted in the body cannot pose as one.
        let split = text
            .trim_end()
            .rsplit_once("\n\n")
            .filter(|(_, last)| last.starts_with(ACTION) && last.matches(ACTION).count() == 1);
        let (prose, trailers) = split.unwrap_or((&text, ""));
        let trailer = |key: &str| trailers.lines().find_map(|line| line.strip_prefix(key));
        let (subject, body) = prose.split_once('\n').unwrap_or((prose, ""));
        let committed = Timestamp::from_second(commit.time().seconds()).unwrap_or_default();
        let stamped = trailer(TIME).and_then(|time| time.parse::<Timestamp>().ok());
        // A commit that was amended, squashed or rebased keeps its trailers, but may now do anything.
        let is_intact = commit.author().when().seconds() == commit.time().seconds();
        let action = Action::NAMES
            .iter()
            .find(|(_, name)| is_intact && Some(*name) == trailer(ACTION))
            .map_or(Action::Foreign, |(action, _)| *action);
        let message = Message {
            action,
            subject: subject.to_owned(),
            body: body.trim().to_owned(),
            by: trailer(BY).map(str::to_owned),
            affirms: trailer(AFFIRMS).and_then(|fact| fact.to_owned().try_into().ok()),
        };
        Ok(Revision { id, parents: commit.parent_ids().collect(), time: stamped.unwrap_or(committed), message })
    }

    /// The contents of the files that a commit has added or removed, and not merely renamed.
    pub fn whole_files_of(&self, revision: &Revision) -> Result<HashSet<Oid>> {
        let differences = self.differences(revision.parents.first().copied(), Some(revision.id))?;
        let (mut added, mut removed) = (HashSet::new(), HashSet::new());
        for (_, old, new) in differences.into_iter().filter(|(path, ..)| !path.is_inbox()) {
            added.extend(new.filter(|_| old.is_none()).map(|blob| blob.id));
            removed.extend(old.filter(|_| new.is_none()).map(|blob| blob.id));
        }
        Ok(&added ^ &removed)
    }

    /// The commits in the history of `tip` and not in that of `since`, parents before children.
    pub fn commits(&self, since: Option<Oid>, tip: Oid) -> Result<Vec<Oid>> {
        let mut walk = self.git().revwalk()?;
        walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::TIME | git2::Sort::REVERSE)?;
        walk.push(tip)?;
        since.map(|since| walk.hide(since)).transpose()?;
        Ok(walk.collect::<Result<_, _>>()?)
    }
}
