//! Which units of a file are which of those that the ledger saw.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use memrepo_memory::format::Fact;

use crate::native::contents::{Contents, Unit};
use crate::state::ledger::{Seen, State};

pub struct Matching {
    /// For each unit, its place among those seen.
    pub prior: Vec<Option<usize>>,
    /// For each of those seen, whether it is still there.
    pub is_present: Vec<bool>,
}

impl Matching {
    pub fn new(previous: &[Seen], contents: &Contents) -> Self {
        let mut free: HashMap<Fact, VecDeque<usize>> = HashMap::new();
        previous.iter().enumerate().for_each(|(index, seen)| free.entry(seen.key).or_default().push_back(index));
        let mut is_present = vec![false; previous.len()];
        let mut take = |key: &Fact| free.get_mut(key)?.pop_front().inspect(|index| is_present[*index] = true);
        contents.framing.iter().for_each(|key| _ = take(key));
        let prior = contents.units.iter().map(|unit| take(&unit.key)).collect();
        Self { prior, is_present }
    }

    /// The entries that were certainly there, and are not now.
    pub fn vanished<'a>(&'a self, previous: &'a [Seen]) -> impl Iterator<Item = usize> + 'a {
        (0..previous.len()).filter(|index| {
            !self.is_present[*index]
                && !previous[*index].unsure
                && matches!(previous[*index].state, State::Placed | State::Own)
        })
    }

    pub fn is_reset(&self, previous: &[Seen], contents: &Contents) -> bool {
        let counts = |seen: &&Seen| !seen.unsure && matches!(seen.state, State::Placed | State::Own | State::Framing);
        let is_any_left =
            previous.iter().zip(&self.is_present).any(|(seen, is_present)| *is_present && seen.state != State::Ignored);
        !is_any_left && previous.iter().filter(counts).count() >= if contents.is_missing { 1 } else { 2 }
    }

    /// The vanished entries and the new ones between each two units that stayed.
    pub fn gaps(&self, previous: &[Seen], units: &[Unit]) -> BTreeMap<Option<usize>, [Vec<usize>; 2]> {
        let mut gaps: BTreeMap<_, [Vec<usize>; 2]> = BTreeMap::new();
        let (stayed, vanished): (HashSet<usize>, HashSet<usize>) =
            (self.prior.iter().flatten().copied().collect(), self.vanished(previous).collect());
        let mut anchor = None;
        for index in 0..previous.len() {
            if stayed.contains(&index) {
                anchor = Some(index);
            } else if vanished.contains(&index) {
                gaps.entry(anchor).or_default()[0].push(index);
            }
        }
        anchor = None;
        for (at, unit) in units.iter().enumerate() {
            anchor = self.prior[at].or(anchor);
            if self.prior[at].is_none() && unit.draft.as_ref().is_some_and(|draft| draft.kind.is_entry()) {
                gaps.entry(anchor).or_default()[1].push(at);
            }
        }
        gaps
    }
}
