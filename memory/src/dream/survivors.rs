//! Finding the entries that may say what another said, without comparing it with all of them.

use super::claim::{Claim, Lexicon};
use crate::format::Entry;

/// Under each of an entry's rarest words, this many others are looked at.
const RARE_WORDS: usize = 4;
const LOOKED_AT: usize = 300;

pub(super) struct Survivors {
    entries: Vec<(Entry, Claim)>,
    /// For each stem, the entries that have it.
    holders: Vec<Vec<u32>>,
}

impl Survivors {
    /// Where a word is common, those that come first are the ones found.
    pub fn of(entries: impl Iterator<Item = Entry>, lexicon: &mut Lexicon) -> Self {
        let entries: Vec<_> = entries.map(|entry| (entry.clone(), lexicon.claim(&entry.text))).collect();
        let mut holders = vec![Vec::new(); lexicon.len()];
        for (at, (_, claim)) in entries.iter().enumerate() {
            claim.stems().for_each(|stem| holders[stem as usize].push(at as u32));
        }
        Self { entries, holders }
    }

    pub fn near(&self, claim: &Claim) -> impl Iterator<Item = &(Entry, Claim)> + use<'_> {
        let lists = claim.stems().filter_map(|stem| self.holders.get(stem as usize));
        let mut lists: Vec<_> = lists.filter(|list| !list.is_empty()).collect();
        lists.sort_by_key(|list| list.len());
        let mut found: Vec<u32> =
            lists.iter().take(RARE_WORDS).flat_map(|list| list.iter().take(LOOKED_AT)).copied().collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|at| &self.entries[at as usize])
    }
}
