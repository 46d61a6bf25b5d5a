//! Which note that has gone is which new one.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::changes::blocks;
use super::{Alignment, Files};
use crate::RepoPath;
use crate::format::Entry;
use crate::wording::overlap;

/// Past this many pairs of notes, none is compared by its words.
const COMPARISONS: usize = 10_000;

/// From each old path to its new one.
pub type Renames = BTreeMap<RepoPath, RepoPath>;

/// The share of words, in thousandths, from which a new note is taken for an edit of one that has gone.
const ALIKE: usize = 500;

/// Which of the notes that have `gone` is which of those that `came`.
pub fn renamed_notes(gone: &Files, came: &Files) -> Renames {
    let (old, new) = (blocks(gone), blocks(came));
    let mut renames = by_entries(&old, &new, &Alignment::by_text(&old, &new).forward);
    add_by_words(&old, &new, &mut renames);
    renames
}

/// The notes of which more than half of the entries that are left stand in one new note.
/// `forward` gives each old block's place among the new.
pub(crate) fn by_entries(old: &[Entry], new: &[Entry], forward: &[Option<usize>]) -> Renames {
    let gone = only_in(old, new);
    let came = only_in(new, old);
    let mut went_to: BTreeMap<&RepoPath, BTreeMap<&RepoPath, usize>> = BTreeMap::new();
    for (block, partner) in old.iter().zip(forward) {
        if let Some(partner) = partner
            && block.kind.is_entry()
            && gone.contains(&block.path)
        {
            *went_to.entry(&block.path).or_default().entry(&new[*partner].path).or_default() += 1;
        }
    }
    let mut renames = Renames::new();
    let mut taken = HashSet::new();
    for (from, counts) in went_to {
        let total: usize = counts.values().sum();
        let Some((to, _)) = counts.into_iter().find(|(_, count)| 2 * count > total) else { continue };
        if came.contains(to) && to.scope() == from.scope() && taken.insert(to) {
            renames.insert(from.clone(), to.clone());
        }
    }
    renames
}

/// Adds the notes that share no entry and most of their words, as a note of one fact does that was edited too.
pub(super) fn add_by_words(old: &[Entry], new: &[Entry], renames: &mut Renames) {
    let mut gone = only_in(old, new);
    let mut came = only_in(new, old);
    for (from, to) in renames.iter() {
        gone.remove(from);
        came.remove(to);
    }
    if gone.is_empty() || came.is_empty() || gone.len() * came.len() > COMPARISONS {
        return;
    }
    let mut candidates = texts(new, &came);
    for (from, text) in texts(old, &gone) {
        let in_scope = candidates.iter().filter(|(to, _)| to.scope() == from.scope());
        let best = in_scope.map(|(to, other)| (overlap(&text, other), *to)).max();
        if let Some((likeness, to)) = best
            && likeness >= ALIKE
        {
            candidates.remove(to);
            renames.insert(from.clone(), to.clone());
        }
    }
}

/// The notes that `blocks` have and `others` lack. An inbox keeps its name.
fn only_in<'a>(blocks: &'a [Entry], others: &[Entry]) -> BTreeSet<&'a RepoPath> {
    let held: HashSet<&RepoPath> = others.iter().filter(|block| block.index == 0).map(|block| &block.path).collect();
    let paths = blocks.iter().filter(|block| block.index == 0).map(|block| &block.path);
    paths.filter(|path| !held.contains(path) && !path.is_inbox()).collect()
}

/// All that each of these notes says.
fn texts<'a>(blocks: &'a [Entry], notes: &BTreeSet<&RepoPath>) -> BTreeMap<&'a RepoPath, String> {
    let mut texts: BTreeMap<&RepoPath, String> = BTreeMap::new();
    for entry in blocks.iter().filter(|block| block.kind.is_entry() && notes.contains(&block.path)) {
        texts.entry(&entry.path).or_default().extend([&entry.text, " "]);
    }
    texts
}
