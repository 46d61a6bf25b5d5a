//! Which block of one version is which block of another.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::Hash;

use crate::format::{Entry, Kind};

/// Past this many candidate pairs in one place, edits are paired in order and not by likeness.
const COMPARISONS: usize = 10_000;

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
        let mut free: HashMap<K, VecDeque<usize>> = HashMap::new();
        for at in (0..self.new.len()).filter(|at| self.backward[*at].is_none()) {
            if let Some(key) = key(&self.new[at]) {
                free.entry(key).or_default().push_back(at);
            }
        }
        for at in 0..self.old.len() {
            if self.forward[at].is_none()
                && let Some(found) = key(&self.old[at]).and_then(|key| free.get_mut(&key)?.pop_front())
            {
                self.pair(at, found);
            }
        }
    }

    /// Pairs what is left where one block went and another came in the same place.
    pub fn pair_edits(&mut self, wanted: impl Fn(Kind) -> bool) {
        // A place is a file and the last block before it that both versions have there.
        let mut places: BTreeMap<_, [Vec<usize>; 2]> = BTreeMap::new();
        for (side, (blocks, others, partners)) in
            [(self.old, self.new, &self.forward), (self.new, self.old, &self.backward)].into_iter().enumerate()
        {
            let mut anchor = None;
            for (at, block) in blocks.iter().enumerate() {
                anchor = anchor.filter(|_| block.index > 0);
                match partners[at] {
                    Some(partner) if others[partner].path == block.path => {
                        anchor = Some(if side == 0 { at } else { partner })
                    }
                    None if wanted(block.kind) => {
                        places.entry((&block.path, anchor, class(block.kind))).or_default()[side].push(at)
                    }
                    _ => {}
                }
            }
        }
        for [gone, came] in places.into_values() {
            let mut pairs: Vec<(usize, usize)> = gone.iter().copied().zip(came.iter().copied()).collect();
            if gone.len() != came.len() && gone.len() * came.len() <= COMPARISONS {
                pairs = gone.iter().flat_map(|old| came.iter().map(move |new| (*old, *new))).collect();
                pairs.sort_by_cached_key(|(old, new)| {
                    std::cmp::Reverse(likeness(&self.old[*old].text, &self.new[*new].text))
                });
            }
            for (old, new) in pairs {
                if self.forward[old].is_none() && self.backward[new].is_none() {
                    self.pair(old, new);
                }
            }
        }
    }
}

/// The share of words that two texts have in common, in thousandths.
fn likeness(a: &str, b: &str) -> usize {
    let [a, b] = [a, b].map(|text| text.split_whitespace().collect::<HashSet<_>>());
    1000 * a.intersection(&b).count() / a.union(&b).count().max(1)
}
