//! Following an entry that has kept its words and changed its meaning: it has another heading, or is another step.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use memrepo_memory::format::{Draft, Entry, Fact};
use memrepo_memory::repo::Placed;

use super::FileCollector;
use super::layout::{shared, under_other_headings};
use crate::native::NativeFile;
use crate::native::contents::Unit;
use crate::state::ledger::{Seen, State};

impl FileCollector<'_, '_> {
    /// What a dream or the user has filed in another note stays there.
    pub(super) fn refile(&mut self, file: &NativeFile, previous: &[Seen]) -> Result<()> {
        let is_unchanged = file.judged.iter().map(|seen| seen.key).eq(previous.iter().map(|seen| seen.key));
        if is_unchanged || previous.is_empty() || file.is_ours() || self.terms.is_paused {
            return Ok(());
        }
        let inbox = self.inbox()?;
        let mut own = shared(file);
        own.retain(|(unit, seen)| seen.state == State::Own && unit.kind.is_entry());
        let mut copies = self.copies_of(&own)?;
        // An index's headings are followed with its layout.
        let regrouped = if self.folder.is_some() { HashSet::new() } else { under_other_headings(file, previous) };
        let neighbours: HashSet<[Fact; 2]> = previous.windows(2).map(|pair| [pair[0].key, pair[1].key]).collect();
        let pairs = file.judged.windows(2).map(|pair| [pair[0].key, pair[1].key]);
        let shifted: HashSet<Fact> = pairs.filter(|pair| !neighbours.contains(pair)).flatten().collect();

        let (mut lifted, mut placed) = (Vec::new(), Vec::new());
        for list in own.chunk_by(|(one, _), (next, _)| is_next_step(one, next)) {
            let sections = list[0].0.own_sections();
            let held: Vec<(&Unit, Entry)> =
                list.iter().filter_map(|(unit, _)| Some((*unit, copies.remove(&unit.line)?))).collect();
            let has_moved =
                |(unit, copy): &(&Unit, Entry)| regrouped.contains(&unit.key) && copy.headings.sections != sections;
            let is_in_order = held.windows(2).all(|pair| pair[0].1.index + 1 == pair[1].1.index)
                && held.iter().all(|(unit, copy)| number_of(unit) == copy.draft().number);
            let is_reordered = !is_in_order && list.iter().any(|(unit, _)| shifted.contains(&unit.key));
            if !(is_reordered || held.iter().any(has_moved)) || self.cx.apart.are_named_in(&sections.join("\n")) {
                continue;
            }
            for (unit, copy) in held {
                placed.push(Placed {
                    sections: sections.clone(),
                    draft: Draft { number: number_of(unit), ..copy.draft() },
                });
                lifted.push(copy);
            }
        }
        if lifted.is_empty() {
            return Ok(());
        }
        self.tip().edit(&lifted, |_| Vec::new())?;
        self.tip().add(&inbox, &placed)
    }

    /// The inbox's entry for each unit, by the unit's line. Of two with one text, that under its headings comes first.
    fn copies_of(&mut self, units: &[(&Unit, &Seen)]) -> Result<HashMap<usize, Entry>> {
        let inbox = self.inbox()?;
        let mut free: HashMap<Fact, Vec<Entry>> = HashMap::new();
        for entry in self.tip().entries_in(&inbox)? {
            free.entry(entry.fact).or_default().push(entry);
        }
        let mut copies = HashMap::new();
        for needs_headings in [true, false] {
            for (unit, seen) in units {
                let Some(entries) = free.get_mut(&seen.fact).filter(|_| !copies.contains_key(&unit.line)) else {
                    continue;
                };
                let fits = |entry: &Entry| !needs_headings || entry.headings.sections == unit.own_sections();
                if let Some(at) = entries.iter().position(fits) {
                    copies.insert(unit.line, entries.remove(at));
                }
            }
        }
        Ok(copies)
    }
}

fn number_of(unit: &Unit) -> Option<String> {
    unit.draft.as_ref()?.number.clone()
}

fn is_next_step(one: &Unit, next: &Unit) -> bool {
    one.sections == next.sections && number_of(one).is_some() && number_of(next).is_some()
}
