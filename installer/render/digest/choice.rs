//! Choosing entries while the room lasts, and recording what became of each.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memrepo_adapters::Budget;
use memrepo_memory::format::{Draft, Fact};

use crate::render::{Admitted, Candidate, Escape, admit_text};
use crate::report::{Outcome, Placement, Reason, Section};

/// What is left of each limit.
#[derive(Clone)]
pub struct Room(pub Vec<Budget>);

impl Room {
    pub fn holds(&self, text: &str) -> bool {
        self.0.iter().all(|budget| budget.holds(text))
    }

    pub fn spend(&mut self, text: &str) {
        for budget in &mut self.0 {
            *budget = budget.less(text);
        }
    }

    pub fn percent(&self, percent: usize) -> Self {
        Self(self.0.iter().map(|budget| budget.percent(percent)).collect())
    }
}

/// Which candidates a file may be given.
pub struct Filter<'a> {
    /// The harness loads these by itself.
    pub native: &'a HashSet<Fact>,
    /// The harness has dropped these.
    pub declined: &'a HashSet<Fact>,
}

/// The candidates for one section, as they are being chosen from.
pub struct Choice<'a> {
    pub section: Section,
    candidates: &'a [Candidate],
    fates: Vec<Fate>,
    /// The places of the candidates that are given together or not at all, by rank.
    turns: Vec<Range<usize>>,
    /// The headings that have been paid for, each as the harness can take it.
    headings: HashMap<&'a str, Admitted<String>>,
}

#[derive(Clone)]
enum Fate {
    /// It may be given, if there is room.
    Open,
    Taken(Admitted<Draft>),
    Known,
    Refused(Reason),
}

impl<'a> Choice<'a> {
    /// `offered` holds the facts of earlier sections, each with its heading, so that none is given twice.
    pub fn new(
        section: Section,
        candidates: &'a [Candidate],
        filter: &Filter,
        offered: &mut HashSet<(Fact, Option<&'a str>)>,
    ) -> Self {
        let mut fates = Vec::with_capacity(candidates.len());
        let mut turns: Vec<Range<usize>> = Vec::new();
        for group in candidates.chunk_by(|_, next| next.is_tied) {
            turns.push(fates.len()..fates.len() + group.len());
            let offer = |candidate: &'a Candidate| (candidate.fact, candidate.heading.as_deref());
            let is_known = |candidate| offered.contains(&offer(candidate)) || filter.native.contains(&candidate.fact);
            let mut known: Vec<bool> = group.iter().map(is_known).collect();
            // Steps are given whole, even if the harness has one of them in a list of its own.
            if group[0].draft.number.is_some() && known.contains(&false) {
                known.fill(false);
            }
            for (candidate, is_known) in group.iter().zip(known) {
                fates.push(if is_known {
                    Fate::Known
                } else if let Some(reason) = candidate.barred() {
                    // It does not count as offered: a trusted harness may have learned the same as an untrusted one.
                    Fate::Refused(reason)
                } else {
                    offered.insert(offer(candidate));
                    if filter.declined.contains(&candidate.fact) { Fate::Refused(Reason::Deleted) } else { Fate::Open }
                });
            }
        }
        turns.sort_by_key(|group| candidates[group.start].rank);
        Self { section, candidates, fates, turns, headings: HashMap::new() }
    }

    /// Takes what fits in both `room` and `share`. `written` gives an entry's text in the file, or refuses it.
    pub fn fill(
        &mut self,
        escape: Escape,
        room: &mut Room,
        mut share: Room,
        written: impl Fn(&Draft, Option<&str>) -> Result<String, Reason>,
    ) {
        for group in self.turns.clone() {
            let open: Vec<usize> = group.clone().filter(|at| matches!(self.fates[*at], Fate::Open)).collect();
            let mut texts = open.iter().map(|at| &self.candidates[*at].draft.text);
            let Some(&first) = open.first() else { continue };
            let is_broken = |fates: &[Fate]| fates.iter().any(|fate| matches!(fate, Fate::Refused(_)));
            if !is_broken(&self.fates[group.clone()]) && !texts.all(|text| room.holds(text) && share.holds(text)) {
                continue;
            }
            // Without its heading an entry may mean the opposite, as "Force-push" does under "Never".
            let unpaid =
                self.candidates[first].heading.as_deref().filter(|heading| !self.headings.contains_key(heading));
            let heading = unpaid.map(|heading| admit_text(escape, heading)).transpose();
            let (mut text, mut drafts) = (String::new(), Vec::new());
            for &at in &open {
                let admitted = heading.clone().and_then(|heading| {
                    let draft = self.candidates[at].admitted(escape)?;
                    let heading = heading.as_ref().filter(|_| at == first).map(|heading| heading.as_str());
                    text += &written(&draft, heading)?;
                    drafts.push((at, draft));
                    Ok(())
                });
                admitted.unwrap_or_else(|reason| self.fates[at] = Fate::Refused(reason));
            }
            if is_broken(&self.fates[group]) {
                drafts.iter().for_each(|(at, _)| self.fates[*at] = Fate::Refused(Reason::Incomplete));
            } else if room.holds(&text) && share.holds(&text) {
                room.spend(&text);
                share.spend(&text);
                self.headings.extend(unpaid.zip(heading.ok().flatten()));
                drafts.into_iter().for_each(|(at, draft)| self.fates[at] = Fate::Taken(draft));
            }
        }
    }

    /// The same for a text of ours, where entries are lines of Markdown under their headings.
    pub fn fill_lines(&mut self, escape: Escape, room: &mut Room, share: Room) {
        self.fill(escape, room, share, |draft, heading| {
            let heading = heading.map(|heading| heading_line(heading) + "\n").unwrap_or_default();
            Ok(format!("{heading}{}\n", draft.markdown()))
        });
    }

    /// In their written order.
    pub fn taken(&self) -> impl Iterator<Item = (&'a Candidate, &Draft)> {
        self.candidates.iter().zip(&self.fates).filter_map(|(candidate, fate)| match fate {
            Fate::Taken(draft) => Some((candidate, &**draft)),
            _ => None,
        })
    }

    pub fn give_back_last(&mut self) -> bool {
        let is_taken = |fate: &Fate| matches!(fate, Fate::Taken(_));
        let Some(last) = self.turns.iter().rfind(|group| self.fates[(*group).clone()].iter().any(is_taken)) else {
            return false;
        };
        self.fates[last.clone()].iter_mut().filter(|fate| is_taken(fate)).for_each(|fate| *fate = Fate::Open);
        true
    }

    /// The headings of the entries that found no room, in their written order.
    pub fn headings_left_out(&self) -> Vec<&'a str> {
        let open = self.candidates.iter().zip(&self.fates).filter(|(_, fate)| matches!(fate, Fate::Open));
        let mut headings: Vec<&str> = open.filter_map(|(candidate, _)| candidate.heading.as_deref()).collect();
        headings.dedup();
        headings
    }

    pub fn left_out(&self) -> usize {
        self.fates.iter().filter(|fate| matches!(fate, Fate::Open | Fate::Refused(_))).count()
    }

    /// What became of each candidate for this file.
    pub fn placements(&self, file: &Path) -> impl Iterator<Item = Placement> {
        let file: Arc<Path> = file.into();
        self.candidates.iter().zip(&self.fates).map(move |(candidate, fate)| Placement {
            entry: candidate.origin.clone(),
            is_description: candidate.is_description,
            pointer: candidate.is_signed.then(|| candidate.draft.text.clone()),
            file: file.clone(),
            section: self.section,
            outcome: match fate {
                Fate::Open => Outcome::LeftOut(Reason::NoRoom),
                Fate::Taken(_) => Outcome::Given,
                Fate::Known => Outcome::Known,
                Fate::Refused(reason) => Outcome::LeftOut(*reason),
            },
        })
    }
}

/// The taken entries of some sections as Markdown: those with no heading first, then the others under theirs.
pub fn lines<'a>(choices: impl Iterator<Item = &'a Choice<'a>>) -> Vec<String> {
    let mut groups: Vec<(Option<&str>, Vec<String>)> = vec![(None, Vec::new())];
    for choice in choices {
        for (candidate, draft) in choice.taken() {
            let heading = candidate.heading.as_deref().map(|heading| choice.headings[heading].as_str());
            match groups.iter_mut().find(|(held, _)| *held == heading) {
                Some((_, lines)) => lines.push(draft.markdown()),
                None => groups.push((heading, vec![heading_line(heading.unwrap_or_default()), draft.markdown()])),
            }
        }
    }
    groups.into_iter().flat_map(|(_, lines)| lines).collect()
}

fn heading_line(text: &str) -> String {
    format!("\n#### {text}")
}
