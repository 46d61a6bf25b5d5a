//! Which block of one version is which block of another.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::Renames;
use crate::format::{Entry, Kind};
use crate::wording::{Neighbours, by_place, rewordings};

pub(crate) struct Alignment<'a> {
    old: &'a [Entry],
    new: &'a [Entry],
    /// For each old block, its place among the new.
    pub forward: Vec<Option<usize>>,
    pub backward: Vec<Option<usize>>,
}

/// Blocks can only turn into others of their class.
fn class(kind: Kind) -> u8 {
    match kind {
        Kind::Heading(_) => 1,
        Kind::Frontmatter => 2,
        Kind::Decoration => 3,
        Kind::IndexLine => 4,
        _ => 0,
    }
}

impl<'a> Alignment<'a> {
    /// Pairs blocks with the same text: in the same place first, then further and further away.
    pub fn by_text(old: &'a [Entry], new: &'a [Entry]) -> Self {
        let mut alignment = Self { old, new, forward: vec![None; old.len()], backward: vec![None; new.len()] };
        alignment.pair_by(|block| (block.kind == Kind::Frontmatter).then_some(&block.path));
        alignment.pair_by(|block| Some((&block.path, &block.headings.sections, block.fact, class(block.kind))));
        alignment.pair_by(|block| Some((&block.path, block.fact, class(block.kind))));
        alignment.pair_by(|block| block.kind.is_stated().then(|| (block.identity(), block.fact)));
        alignment.pair_by(|block| block.kind.is_stated().then(|| block.fact.within(&block.path.scope())));
        alignment
    }

    pub fn pair(&mut self, old: usize, new: usize) {
        (self.forward[old], self.backward[new]) = (Some(new), Some(old));
    }

    pub fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'a Entry) -> Option<K>) {
        // The first free block with each key, and for each block the next with its key.
        let (mut first, mut next) = (HashMap::new(), vec![None; self.new.len()]);
        for at in (0..self.new.len()).rev().filter(|at| self.backward[*at].is_none()) {
            next[at] = key(&self.new[at]).and_then(|key| first.insert(key, Some(at))).flatten();
        }
        for at in 0..self.old.len() {
            if self.forward[at].is_none()
                && let Some(free) = key(&self.old[at]).and_then(|key| first.get_mut(&key))
                && let Some(found) = *free
            {
                *free = next[found];
                self.pair(at, found);
            }
        }
    }

    /// Pairs what is left where one block went and another came in the same place. A renamed note is one place.
    /// With `by_words`, an entry is paired only with a rewording of it.
    pub fn pair_edits(&mut self, wanted: impl Fn(Kind) -> bool, renames: &Renames, by_words: bool) {
        let note = |block: &'a Entry| renames.get(&block.path).unwrap_or(&block.path);
        // A place is a file and the last block before it that both versions have there.
        let mut places: BTreeMap<_, [Vec<usize>; 2]> = BTreeMap::new();
        for (side, (blocks, others, partners)) in
            [(self.old, self.new, &self.forward), (self.new, self.old, &self.backward)].into_iter().enumerate()
        {
            let mut anchor = None;
            for (at, block) in blocks.iter().enumerate() {
                anchor = anchor.filter(|_| block.index > 0);
                match partners[at] {
                    Some(partner) if note(&others[partner]) == note(block) => {
                        anchor = Some(if side == 0 { at } else { partner })
                    }
                    None if wanted(block.kind) => {
                        places.entry((note(block), anchor, class(block.kind))).or_default()[side].push(at)
                    }
                    _ => {}
                }
            }
        }
        for [gone, came] in places.into_values() {
            let texts = |blocks: &'a [Entry], places: &[usize]| -> Vec<&'a str> {
                places.iter().map(|at| blocks[*at].text.as_str()).collect()
            };
            let (was, now) = (texts(self.old, &gone), texts(self.new, &came));
            let is_entry = gone.first().is_some_and(|at| self.old[*at].kind.is_entry());
            let pairs = if by_words && is_entry {
                rewordings(&was, &now, &Neighbours::default())
            } else {
                by_place(&was, &now)
            };
            for (old, new) in pairs {
                self.pair(gone[old], came[new]);
            }
        }
    }
}
