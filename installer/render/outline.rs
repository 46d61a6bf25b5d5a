//! A project's notes as its index tells of them.

use std::collections::BTreeSet;

use anyhow::Result;
use memrepo_memory::format::link::{self, Pointer};
use memrepo_memory::format::{Entry, Kind};
use memrepo_memory::repo::Snapshot;
use memrepo_memory::{RepoPath, Scope};

use super::Gate;

const DASHES: [char; 4] = ['—', '–', '-', ':'];

pub struct Listed {
    pub path: RepoPath,
    /// From its index line, else from its file's name.
    pub title: String,
    /// What its index line says it is for. Empty if it has none.
    pub hook: String,
}

/// Every note of a project: in the order of its index, and then those with no line there that passes the gate.
pub fn notes_of(gate: Gate, tip: &Snapshot, scope: &Scope) -> Result<Vec<Listed>> {
    let mut unlisted: BTreeSet<&RepoPath> =
        tip.notes(scope).filter(|path| !path.is_inbox() && !path.is_hidden()).collect();
    let mut notes = Vec::new();
    let index = tip.document(&scope.memory_file())?.unwrap_or_default();
    for line in Entry::blocks_of(&scope.memory_file(), &index) {
        if line.kind != Kind::IndexLine || gate.check(&line).is_err() {
            continue;
        }
        let Some(Pointer { target, title, rest }) = Pointer::parse(&line.text) else { continue };
        let target = if title.is_some() { format!("{}{target}", scope.prefix()) } else { target.to_owned() };
        let Some(path) = link::resolve(&target, |path| unlisted.contains(path)) else { continue };
        unlisted.remove(&path);
        let (title, hook) = match (title, rest.strip_prefix(DASHES)) {
            (title, Some(hook)) => (title.unwrap_or_default(), hook),
            (Some(title), None) => (title, rest),
            (None, None) => rest.split_once(" — ").unwrap_or((rest, "")),
        };
        notes.push(Listed::new(path, title, hook));
    }
    notes.extend(unlisted.into_iter().map(|path| Listed::new(path.clone(), "", "")));
    Ok(notes)
}

impl Listed {
    fn new(path: RepoPath, title: &str, hook: &str) -> Self {
        let title = match title.trim() {
            "" => path.file_name().trim_end_matches(".md").replace(['_', '-'], " "),
            title => title.to_owned(),
        };
        Self { path, title, hook: hook.trim().to_owned() }
    }
}

/// A text on one line of at most `bytes`, cut between words where it has any.
pub fn shortened(text: &str, bytes: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() <= bytes {
        return line;
    }
    let most = bytes.saturating_sub('…'.len_utf8());
    let end = (0..=most).rfind(|at| line.is_char_boundary(*at)).unwrap_or_default();
    let end = line[..end].rfind(' ').filter(|space| *space > end / 2).unwrap_or(end);
    format!("{}…", &line[..end])
}
