//! The texts that a plan puts before a harness's model, kept so that `show` and `view` need not render them again.

use std::path::{Path, PathBuf};

use memrepo_adapters::Budget;

use super::Usage;

pub struct Prompt {
    pub kind: PromptKind,
    pub file: PathBuf,
    /// The checkout in which it is loaded. None for every conversation.
    pub checkout: Option<PathBuf>,
    /// The file's text, or that of our block or setting in it.
    pub text: String,
    /// The limit that it comes closest to.
    pub usage: Option<Usage>,
    /// The file does not hold this text yet.
    pub is_pending: bool,
    /// The harness's own lines in the text that the repo does not have, such as those held for review.
    pub uncollected: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PromptKind {
    Digest,
    /// It only says where the repo is and how to use it.
    Pointer,
    /// A file of the harness's, with our entries among its own.
    Shared,
    Briefing,
    /// The index of a project's folder of notes.
    Index,
}

impl Prompt {
    pub fn new(kind: PromptKind, file: &Path, text: String, limits: &[Budget]) -> Self {
        let usages = limits.iter().map(|limit| Usage { used: limit.unit.measure(&text), limit: *limit });
        let usage = usages.max_by_key(|usage| usage.used * 1000 / usage.limit.amount.max(1));
        Self { kind, file: file.to_owned(), checkout: None, text, usage, is_pending: false, uncollected: Vec::new() }
    }
}
