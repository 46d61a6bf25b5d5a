//! Keeps what one side removed from coming back in the other's description or index line.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::decide::Decisions;
use super::{Merged, OURS, THEIRS};
use crate::RepoPath;
use crate::format::{Entry, Fact, Frontmatter};
use crate::history::Files;
use crate::repo::{Snapshot, index_of, lines_for};

pub(super) fn retell(decisions: &Decisions, merged: &mut Merged) {
    let live: HashSet<Fact> = decisions.slots.iter().flat_map(|slot| &slot.texts).map(|text| text.entry.fact).collect();
    for side in [OURS, THEIRS] {
        let mut gone: BTreeMap<&RepoPath, Vec<&Entry>> = BTreeMap::new();
        for entry in decisions.sides[side].blocks.iter().filter(|entry| entry.kind.is_entry()) {
            if !live.contains(&entry.fact) {
                gone.entry(&entry.path).or_default().push(entry);
            }
        }
        let is_as_base = |path: &RepoPath| {
            let [was, is] = [decisions.base.files, decisions.sides[side].files].map(|files| files.get(path));
            was.map(|file| file.bytes()) == is.map(|file| file.bytes())
        };
        for (note, gone) in gone {
            if *note != note.scope().memory_file() && !(is_as_base(note) && is_as_base(&index_of(note))) {
                // Markdown too odd to edit stays as it was merged.
                _ = retell_note(note, &gone, decisions.sides[1 - side].files, merged);
            }
        }
    }
}

/// `remover` is the side that does not have the entries.
fn retell_note(note: &RepoPath, gone: &[&Entry], remover: &Files, merged: &mut Merged) -> Result<()> {
    let (paths, mut result) = ([note.clone(), index_of(note)], Snapshot::default());
    for path in &paths {
        if let Some(Some(bytes)) = merged.files.get(path) {
            result.write(path, bytes.clone())?;
        }
    }
    // What that side says of the note, it said without those entries.
    if !result.exists(note) || telling(note, &result.documents(paths.iter())?) == telling(note, remover) {
        return Ok(());
    }
    let is_disputed =
        |result: &Snapshot| result.index_lines(note).map(|lines| lines.iter().any(|line| line.dispute().is_some()));
    let was_disputed = is_disputed(&result)?;
    result.retell(note, gone, !remover.contains_key(note))?;
    merged.disputes = merged.disputes.saturating_sub((was_disputed && !is_disputed(&result)?).into());
    for path in paths.into_iter().filter(|path| result.exists(path)) {
        merged.files.insert(path.clone(), result.read(&path)?);
    }
    Ok(())
}

/// All that is said about a note, as opposed to in it.
fn telling(note: &RepoPath, files: &Files) -> ([Option<String>; 4], Vec<Fact>) {
    let front = files.get(note).map(|file| file.frontmatter()).unwrap_or_default();
    let lines = files.get(&index_of(note)).map(|index| lines_for(note, index)).unwrap_or_default();
    (Frontmatter::SUMMARIES.map(|key| front.get(key)), lines.iter().map(|line| line.fact).collect())
}
