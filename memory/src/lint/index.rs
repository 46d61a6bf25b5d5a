//! Notes that cannot be reached from a `MEMORY.md`, and bringing an index back in step with its notes.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::links::references;
use super::resolve::{Resolver, Target};
use super::{Finding, Notes, Repair, Rule};
use crate::RepoPath;
use crate::format::link::{Pointer, is_index_heading};
use crate::format::{Document, Draft, Entry, Kind, Piece};
use crate::repo::{Snapshot, index_of};

/// Files that are about the repo, or that a harness loads by name.
const NOT_NOTES: [&str; 7] = ["README", "LICENSE", "CONTRIBUTING", "CHANGELOG", "AGENTS", "CLAUDE", "USER"];

/// Whether a block is an index line with nothing to it but one link.
pub(super) fn is_bare_link(block: &Entry) -> bool {
    let is_bare = |pointer: Pointer| pointer.title.is_none() && pointer.rest.is_empty() && !block.text.contains('|');
    block.kind == Kind::IndexLine
        && block.meta.is_empty()
        && block.path == block.path.scope().memory_file()
        && Pointer::parse(&block.text).is_some_and(is_bare)
}

/// Several harnesses keep a `MEMORY.md` that is no index, and find their other files by themselves.
fn is_index(document: &Document) -> bool {
    document.blocks().iter().any(|block| match block.kind {
        Kind::Heading(_) => is_index_heading(&block.text),
        kind => kind == Kind::IndexLine,
    })
}

/// The notes that no chain of links leads to from a `MEMORY.md`.
fn unindexed<'a>(notes: &'a Notes, resolver: &Resolver) -> Vec<&'a RepoPath> {
    if !notes.get(&RepoPath::root()).is_some_and(|root| is_index(root)) {
        return Vec::new();
    }
    let is_memory_file = |path: &RepoPath| *path == path.scope().memory_file();
    let mut pending: Vec<RepoPath> = notes.all.iter().map(|(path, _)| path.clone()).filter(is_memory_file).collect();
    let (mut linked, mut folders) = (HashSet::from([RepoPath::root()]), HashSet::new());
    while let Some(path) = pending.pop() {
        for block in notes.get(&path).iter().flat_map(|document| Entry::blocks_of(&path, document)) {
            // A path in running text or in a Markdown link leads a reader there too.
            let words = block
                .text
                .contains(".md")
                .then(|| block.text.split(|c: char| c.is_whitespace() || "()<>`\"'=,:#".contains(c)));
            let paths =
                words.into_iter().flatten().map(|word| word.trim_end_matches('.')).filter(|word| word.ends_with(".md"));
            let mentioned = paths
                .map(|word| resolver.resolve(&path, word, true))
                .filter(|target| matches!(target, Target::File(_)));
            for target in references(&block, resolver).into_iter().map(|link| link.target).chain(mentioned) {
                match target {
                    Target::File(note) | Target::Moved(note) => {
                        if linked.insert(note.clone()) && !is_memory_file(&note) && !note.is_archived() {
                            pending.push(note);
                        }
                    }
                    Target::Folder(folder) => _ = folders.insert(folder.to_string()),
                    Target::Ambiguous(..) | Target::Missing => {}
                }
            }
        }
    }
    let is_note = |path: &RepoPath| !path.is_archived() && !NOT_NOTES.contains(&path.link_target());
    let is_reached = |path: &RepoPath| linked.contains(path) || path.folders().any(|folder| folders.contains(folder));
    notes.all.iter().map(|(path, _)| path).filter(|path| is_note(path) && !is_reached(path)).collect()
}

/// The index that should list a note, if a link can be written there. A project with no index relies on the root's.
fn home(notes: &Notes, note: &RepoPath) -> Option<RepoPath> {
    let index = Some(index_of(note)).filter(|index| notes.get(index).is_some()).unwrap_or_else(RepoPath::root);
    let is_linkable = !note.as_str().contains(|c: char| c.is_control() || "[]|#`\\".contains(c))
        && !note.as_str().starts_with([' ', ':', '"', '\''])
        && !note.link_target().ends_with(' ');
    (is_linkable && !notes.conflicted.contains(&index)).then_some(index)
}

pub(super) fn check(notes: &Notes, resolver: &Resolver) -> Vec<Finding> {
    let finding = |note: &RepoPath| {
        let index = home(notes, note);
        let hint = index
            .as_ref()
            .map_or("link to it from MEMORY.md".into(), |index| format!("add [[{}]] to {index}", note.link_target()));
        Finding::new(note, 1, Rule::UnindexedNote, "no link leads here from MEMORY.md", hint).fixable(index.is_some())
    };
    unindexed(notes, resolver).into_iter().map(finding).collect()
}

/// Lists each note that nothing links to, and drops index lines that are only a link to a file that has gone.
pub fn repair_index(snapshot: &mut Snapshot) -> Result<Vec<Repair>> {
    let (notes, mut repairs, mut dropped) = (Notes::of(snapshot)?, Vec::new(), Vec::new());
    let resolver = Resolver::new(snapshot, &notes);
    for line in notes.live().filter(is_bare_link) {
        if references(&line, &resolver).first().is_some_and(|link| link.target == Target::Missing) {
            repairs.push(Repair::at(&line, Rule::BrokenLink, format!("removed {}, whose file has gone", line.text)));
            dropped.push((Vec::new(), line));
        }
    }
    let mut additions: BTreeMap<RepoPath, Vec<&RepoPath>> = BTreeMap::new();
    for note in unindexed(&notes, &resolver) {
        let Some(index) = home(&notes, note) else { continue };
        repairs.push(Repair {
            path: note.clone(),
            line: 1,
            rule: Rule::UnindexedNote,
            message: format!("listed in {index}"),
        });
        additions.entry(index).or_default().push(note);
    }
    super::replace_all(snapshot, dropped)?;
    for (index, listed) in additions {
        let document = snapshot.editable(&index)?;
        snapshot.write(&index, with_lines(&index, &document, &listed))?;
    }
    Ok(repairs)
}

/// An index with more lines, in the form that it already uses.
fn with_lines(index: &RepoPath, document: &Document, notes: &[&RepoPath]) -> Vec<u8> {
    let last = document.blocks().iter().rposition(|block| block.kind == Kind::IndexLine);
    let titled =
        last.filter(|last| Pointer::parse(&document.blocks()[*last].text).is_some_and(|line| line.title.is_some()));
    let line = |note: &&RepoPath| match (titled, note.as_str().strip_prefix(&index.scope().prefix())) {
        (Some(_), Some(path)) if path.ends_with(".md") => {
            format!("[{}]({})", path.trim_end_matches(".md"), path.replace(' ', "%20"))
        }
        _ => format!("[[{}]]", note.link_target()),
    };
    let pieces: Vec<Piece> = notes.iter().map(|note| Draft::index_line(&line(note)).piece()).collect();
    match titled {
        Some(last) => document.insert(last + 1, &pieces),
        None => document.append(&["Index".to_owned()], &pieces),
    }
}
