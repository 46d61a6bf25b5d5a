//! Something in a harness that needs a person's decision.

use std::path::{Path, PathBuf};

use memrepo_memory::RepoPath;
use memrepo_memory::format::{Entry, EntryId, Fact, hash};
use memrepo_memory::screen::{Suspicion, suspect};

use crate::repos::RepoId;

#[derive(Clone)]
pub struct Item {
    pub id: EntryId,
    pub cause: Cause,
    pub path: PathBuf,
    pub line: Option<usize>,
    /// None for a secret.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Suspect(Suspicion),
    /// Only the repo's history has this text.
    Stale,
    StaleEdit,
    /// An edit of text that the repo has corrected to this.
    Rival(String),
    /// The repo has this, which is the same text with other brackets.
    Amends(String),
    /// It was collected, and the commits that held it have been taken out of the history.
    Unwound,
    EditedFraming,
    /// A note about the user, in a project whose repo is not the user's own.
    Personal,
    /// A user-wide entry that names an excluded or routed project.
    Apart,
    /// A request to forget, with the text of the entry that it means.
    Forget(Option<String>),
    /// One file or note of the harness has dropped these entries of a repo.
    Gone {
        repo: RepoId,
        entries: Vec<(RepoPath, Fact)>,
    },
}

impl Item {
    fn id_of(path: &Path, key: u64) -> EntryId {
        EntryId::from_parts(&[hash(path.as_os_str().as_encoded_bytes()), key])
    }

    /// Dropping it forgets `entries`, so it shows them all.
    pub fn gone(path: &Path, repo: RepoId, entries: &[Entry]) -> Self {
        let shown = entries.iter().map(|entry| match suspect(&entry.text) {
            Some(Suspicion::Secret(_)) => "(an entry that holds a secret)",
            _ => &entry.text,
        });
        let text = shown.collect::<Vec<_>>().join("\n");
        let key = entries.iter().fold(0u64, |key, entry| key.wrapping_add(!entry.fact.0));
        let cause = Cause::Gone { repo, entries: entries.iter().map(|it| (it.path.clone(), it.fact)).collect() };
        Self { id: Self::id_of(path, key), cause, path: path.to_owned(), line: None, text: Some(text) }
    }

    pub fn held(path: &Path, key: u64, line: usize, cause: Cause, text: &str) -> Self {
        let is_secret = matches!(cause, Cause::Suspect(Suspicion::Secret(_)));
        let text = (!is_secret).then(|| text.to_owned());
        Self { id: Self::id_of(path, key), cause, path: path.to_owned(), line: Some(line), text }
    }
}
