//! What is wrong with a memory repo, and the repairs that need no judgement.

mod duplicates;
mod files;
mod index;
mod links;
mod metadata;
mod projects;
mod resolve;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

pub use duplicates::{can_go_alone, merge_duplicates};
pub use index::repair_index;
pub use links::repair_links;

use crate::RepoPath;
use crate::folder::Skipped;
use crate::format::{Document, Entry, Piece};
use crate::repo::Snapshot;
use crate::screen::{self, Suspicion, redact};

/// Scripts depend on these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Rule {
    BrokenLink,
    UnindexedNote,
    MalformedMetadata,
    Duplicate,
    ConflictMarker,
    Secret,
    OverlongMemory,
    Unreadable,
    CaseCollision,
    UnportableName,
    SplitProject,
    Withheld,
}

impl From<Rule> for &str {
    fn from(rule: Rule) -> Self {
        match rule {
            Rule::BrokenLink => "broken-link",
            Rule::UnindexedNote => "unindexed-note",
            Rule::MalformedMetadata => "malformed-metadata",
            Rule::Duplicate => "duplicate",
            Rule::ConflictMarker => "conflict-marker",
            Rule::Secret => "secret",
            Rule::OverlongMemory => "overlong-memory",
            Rule::Unreadable => "unreadable",
            Rule::CaseCollision => "case-collision",
            Rule::UnportableName => "unportable-name",
            Rule::SplitProject => "split-project",
            Rule::Withheld => "withheld",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad((*self).into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub path: String,
    /// From 1. A finding about a whole file is on its first line.
    pub line: usize,
    pub rule: Rule,
    pub message: String,
    /// What to do about it.
    pub hint: String,
    /// Whether `fix` would mend it.
    pub fixable: bool,
}

impl Finding {
    fn new(
        path: impl fmt::Display,
        line: usize,
        rule: Rule,
        message: impl AsRef<str>,
        hint: impl Into<String>,
    ) -> Self {
        let message = redact(message.as_ref()).into_owned();
        Self { path: path.to_string(), line, rule, message, hint: hint.into(), fixable: false }
    }

    fn fixable(self, fixable: bool) -> Self {
        Self { fixable, ..self }
    }
}

impl From<Skipped> for Finding {
    fn from(skipped: Skipped) -> Self {
        let (cause, fix) = skipped.reason.rsplit_once(": ").unwrap_or((&skipped.reason, "move it away"));
        Self::new(&skipped.path, 1, Rule::Unreadable, cause, fix)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}: {}; {}", self.path, self.line, self.rule, self.message, self.hint)
    }
}

/// One thing that a repair did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Repair {
    pub path: RepoPath,
    /// In the file as it was before.
    pub line: usize,
    pub rule: Rule,
    pub message: String,
}

impl Repair {
    fn at(entry: &Entry, rule: Rule, message: String) -> Self {
        Self { path: entry.path.clone(), line: entry.line, rule, message }
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path, self.line, self.message)
    }
}

/// Follows links as `check` does.
pub struct Links<'a>(resolve::Resolver<'a>);

impl<'a> Links<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Result<Self> {
        Ok(Self(resolve::Resolver::new(snapshot, &Notes::of(snapshot)?)))
    }

    /// The file that a link in `from` leads to. `is_relative` is for the form `[title](target)`.
    pub fn file(&self, from: &RepoPath, target: &str, is_relative: bool) -> Option<RepoPath> {
        match self.0.resolve(from, target, is_relative) {
            resolve::Target::File(path) | resolve::Target::Moved(path) => Some(path),
            _ => None,
        }
    }
}

/// Every finding, in the order of files and lines.
pub fn check(snapshot: &Snapshot) -> Result<Vec<Finding>> {
    let notes = Notes::of(snapshot)?;
    let resolver = resolve::Resolver::new(snapshot, &notes);
    let mut findings = files::check(snapshot)?;
    findings.extend(links::check(&notes, &resolver));
    findings.extend(index::check(&notes, &resolver));
    findings.extend(notes.live().flat_map(|entry| metadata::check(&entry)));
    findings.extend(notes.live().filter_map(|entry| withheld(&entry)));
    findings.extend(duplicates::check(&notes));
    findings.extend(projects::check(snapshot)?);
    findings.sort();
    findings.dedup();
    Ok(findings)
}

/// An entry that no harness is given until the user has kept it. Secrets have a rule of their own.
fn withheld(entry: &Entry) -> Option<Finding> {
    let text = String::from_utf8_lossy(entry.raw());
    if !entry.kind.is_entry() || !screen::is_doubtful(&text) {
        return None;
    }
    let suspicion = screen::withheld(&text).filter(|suspicion| !matches!(suspicion, Suspicion::Secret(_)))?;
    let message = format!("this entry {suspicion}, so no harness is given it");
    let hint = format!("reword it, or have it loaded as it is with `memrepo review {} --keep`", entry.id());
    Some(Finding::new(&entry.path, entry.line, Rule::Withheld, message, hint))
}

/// Makes every repair. Links go early, since mending one can bring a note into the index or make two entries alike.
pub fn fix(snapshot: &mut Snapshot, is_trusted: &dyn Fn(&Entry) -> bool) -> Result<Vec<Repair>> {
    Ok([
        projects::unite(snapshot)?,
        repair_links(snapshot)?,
        repair_index(snapshot)?,
        merge_duplicates(snapshot, is_trusted)?,
    ]
    .concat())
}

/// The Markdown files that can be read, less those of editors and other tools.
struct Notes {
    all: Vec<(RepoPath, Arc<Document>)>,
    /// Those with conflict markers, whose entries mean nothing until a person has chosen.
    conflicted: HashSet<RepoPath>,
}

impl Notes {
    fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut notes = Self { all: Vec::new(), conflicted: HashSet::new() };
        for path in snapshot.paths().filter(|path| !path.is_hidden()) {
            let Some(document) = snapshot.document(path)? else { continue };
            if !files::conflicts(document.bytes(), document.blocks()).is_empty() {
                notes.conflicted.insert(path.clone());
            }
            notes.all.push((path.clone(), document));
        }
        Ok(notes)
    }

    fn get(&self, path: &RepoPath) -> Option<&Arc<Document>> {
        self.all.binary_search_by(|(held, _)| held.cmp(path)).ok().map(|at| &self.all[at].1)
    }

    /// Every block that is checked and may be repaired. The archive is a record, and stays as it was written.
    fn live(&self) -> impl Iterator<Item = Entry> {
        let live = self.all.iter().filter(|(path, _)| !path.is_archived() && !self.conflicted.contains(path));
        live.flat_map(|(path, document)| Entry::blocks_of(path, document))
    }
}

/// Puts pieces in the place of each of these blocks, writing each file once.
fn replace_all(snapshot: &mut Snapshot, edits: Vec<(Vec<Piece>, Entry)>) -> Result<()> {
    let blocks: Vec<Entry> = edits.iter().map(|(_, block)| block.clone()).collect();
    let mut pieces: HashMap<_, _> =
        edits.into_iter().map(|(pieces, block)| ((block.path, block.index), pieces)).collect();
    snapshot.edit(&blocks, |block| pieces.remove(&(block.path.clone(), block.index)).unwrap_or_default())
}

/// The line of an offset in `text`, which starts on line `first`.
fn line_at(first: usize, text: &[u8], offset: usize) -> usize {
    first + memchr::memchr_iter(b'\n', &text[..offset]).count()
}

#[cfg(test)]
mod tests;
