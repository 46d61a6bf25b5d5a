//! Keeps the text of an encrypted note out of the places that no filter covers: commit messages and other files.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::filter::Filter;
use super::snapshot::Content;
use super::{Action, Message};
use super::{Blob, Snapshot};
use crate::RepoPath;
use crate::format::Document;

impl Snapshot {
    /// Whether a filter may be hiding what is written to this path.
    pub fn conceals(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.filter(path)?.is_some_and(Filter::conceals))
    }

    /// `message`, without any memory that it quotes if the repo has concealed notes.
    pub(super) fn discreet(&self, message: &Message) -> Result<Message> {
        let quotes_nothing = matches!(
            message.action,
            Action::Create
                | Action::Collect
                | Action::Commit
                | Action::Lint
                | Action::Merge
                | Action::Undo
                | Action::Decline
        );
        if quotes_nothing || !self.has_concealed_notes()? {
            return Ok(message.clone());
        }
        Ok(message.without_quotes())
    }

    fn has_concealed_notes(&self) -> Result<bool> {
        if self.has_filters() {
            for path in self.files.keys().chain(self.edited()).filter(|path| path.is_markdown()) {
                if self.conceals(path)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Fails if an entry would move from a concealed note into a clear one, as when a dream archives it.
    /// Whoever types the text or edits the files has chosen its place.
    pub(super) fn require_nothing_exposed(&self, action: Action) -> Result<()> {
        if matches!(action, Action::Commit | Action::Remember | Action::Correct | Action::Undo | Action::Decline) {
            return Ok(());
        }
        let mut hidden = HashMap::new();
        for (path, before) in &self.edited {
            if path.is_markdown() && before.is_some_and(Blob::is_concealed) {
                hidden.extend(self.original_document(path)?.entries().map(|entry| (entry.fact, path)));
            }
        }
        if hidden.is_empty() {
            return Ok(());
        }
        for path in self.edited() {
            if !self.files.get(path).is_some_and(Content::is_readable) || self.conceals(path)? {
                continue;
            }
            let before = self.original_document(path)?;
            for entry in self.entries_in(path)? {
                if let Some(from) = hidden.get(&entry.fact)
                    && !before.entries().any(|old| old.fact == entry.fact)
                {
                    bail!(
                        "an entry of {from}, which a Git filter protects, would stand in clear in {path}, so nothing was committed: \
                         give that path the same filter in .gitattributes, run `memrepo commit`, and try again"
                    );
                }
            }
        }
        Ok(())
    }

    fn original_document(&self, path: &RepoPath) -> Result<Document> {
        Ok(Document::parse(self.original(path)?.unwrap_or_default()).unwrap_or_default())
    }
}
