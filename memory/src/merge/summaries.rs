//! Keeps what one side removed from coming back in the other's description or index line.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::decide::Decisions;
use super::{Merged, OURS, THEIRS};
use crate::RepoPath;
use crate::format::link::Pointer;
use crate::format::{Entry, Fact, Frontmatter};
use crate::history::Files;
use crate::repo::{Snapshot, index_of, lines_for};
use crate::wording::quotes;

/// What the result lacks of one side's note.
#[derive(Default)]
struct Loss<'a> {
    removed: Vec<&'a Entry>,
    reworded: Vec<&'a Entry>,
    /// The note's path on the other side, which may have renamed its folder. `None` if that side removed it.
    counterpart: Option<&'a RepoPath>,
}

pub(super) fn retell(decisions: &Decisions, merged: &mut Merged) {
    let texts = decisions.slots.iter().flat_map(|slot| &slot.texts);
    let live: HashSet<(Fact, u64)> = texts.map(|text| (text.entry.fact, text.entry.identity().note)).collect();
    for side in [OURS, THEIRS] {
        let remover = decisions.sides[1 - side].files;
        let mut losses: BTreeMap<&RepoPath, Loss> = BTreeMap::new();
        for (at, entry) in decisions.sides[side].blocks.iter().enumerate().filter(|(_, entry)| entry.kind.is_entry()) {
            let (slot, loss) = (&decisions.slots[decisions.slot_of[side][at]], losses.entry(&entry.path).or_default());
            let there = decisions.block(slot, 1 - side).map(|other| &other.path);
            loss.counterpart =
                loss.counterpart.or(there.filter(|path| path.within_scope() == entry.path.within_scope()));
            if there.is_some_and(RepoPath::is_archived) && !entry.path.is_archived() {
                loss.removed.push(entry);
                continue;
            }
            let is_live = slot.texts.iter().any(|text| text.entry.fact == entry.fact)
                || [entry.identity().note, 0].iter().any(|note| live.contains(&(entry.fact, *note)));
            if !is_live {
                if slot.texts.is_empty() { &mut loss.removed } else { &mut loss.reworded }.push(entry);
            }
        }
        let is_as_base = |path: &RepoPath| {
            let [was, is] = [decisions.base.files, decisions.sides[side].files].map(|files| files.get(path));
            was.map(|file| file.bytes()) == is.map(|file| file.bytes())
        };
        for (note, mut loss) in losses.into_iter().filter(|(_, loss)| loss.removed.len() + loss.reworded.len() > 0) {
            if *note != note.scope().memory_file() && !(is_as_base(note) && is_as_base(&index_of(note))) {
                loss.counterpart = remover.contains_key(note).then_some(note).or(loss.counterpart);
                // Markdown too odd to edit stays as it was merged.
                _ = retell_note(note, loss, remover, merged);
            }
        }
    }
}

/// `remover` is the side that does not have the entries.
fn retell_note(note: &RepoPath, loss: Loss, remover: &Files, merged: &mut Merged) -> Result<()> {
    let (paths, mut result) = ([note.clone(), index_of(note)], Snapshot::default());
    for path in &paths {
        if let Some(Some(bytes)) = merged.files.get(path) {
            result.write(path, bytes.clone())?;
        }
    }
    let told = telling(note, &result.documents(paths.iter())?);
    // A reworded entry is still there to be told of. Only its old wording must not be.
    let is_quoted = |entry: &&Entry| told.iter().any(|summary| quotes(summary, &entry.text));
    let gone: Vec<&Entry> = loss.removed.into_iter().chain(loss.reworded.into_iter().filter(is_quoted)).collect();
    // What that side says of the note, it said without those entries.
    if gone.is_empty() || !result.exists(note) || told == telling(loss.counterpart.unwrap_or(note), remover) {
        return Ok(());
    }
    let is_disputed =
        |result: &Snapshot| result.index_lines(note).map(|lines| lines.iter().any(|line| line.dispute().is_some()));
    let was_disputed = is_disputed(&result)?;
    result.retell(note, &gone, loss.counterpart.is_none())?;
    merged.disputes = merged.disputes.saturating_sub((was_disputed && !is_disputed(&result)?).into());
    for path in paths.into_iter().filter(|path| result.exists(path)) {
        merged.files.insert(path.clone(), result.read(&path)?);
    }
    Ok(())
}

/// All that is said about a note, as opposed to in it.
fn telling(note: &RepoPath, files: &Files) -> Vec<String> {
    let front = files.get(note).map(|file| file.frontmatter()).unwrap_or_default();
    let lines = files.get(&index_of(note)).map(|index| lines_for(note, index)).unwrap_or_default();
    let pointers = lines.iter().filter_map(|line| Pointer::parse(&line.text));
    let words = pointers.map(|line| format!("{} {}", line.title.unwrap_or_default(), line.rest));
    Frontmatter::SUMMARIES.iter().filter_map(|key| front.get(key)).chain(words).collect()
}
