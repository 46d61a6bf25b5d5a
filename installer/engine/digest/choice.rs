//! Choosing entries while the room lasts, and counting the rest.

use std::collections::HashSet;

use anyhow::Result;
use memrepo_adapters::{Adapter, Budget};
use memrepo_memory::format::{Draft, Fact};

use crate::engine::Report;

use super::{Candidate, admit};

pub const DELETED: &str = "deleted there (see `memrepo review`)";
const NO_ROOM: &str = "no room (`memrepo recall` finds them)";

/// What is left of each limit.
#[derive(Clone)]
pub struct Room(pub Vec<Budget>);

impl Room {
    pub fn holds(&self, text: &str) -> bool {
        self.0.iter().all(|budget| budget.holds(text))
    }

    pub fn spend(&mut self, text: &str) {
        self.0.iter_mut().for_each(|budget| *budget = budget.less(text));
    }

    pub fn percent(&self, percent: usize) -> Self {
        Self(self.0.iter().map(|budget| budget.percent(percent)).collect())
    }
}

/// Which candidates an outlet may be given.
pub struct Filter<'a> {
    pub adapter: &'static dyn Adapter,
    /// The harness loads these by itself.
    pub native: &'a HashSet<Fact>,
    /// The harness has dropped these.
    pub declined: &'a HashSet<Fact>,
}

/// One list of candidates, as it is being chosen from.
pub struct Choice<'a> {
    candidates: &'a [Candidate],
    outcomes: Vec<Outcome>,
}

#[derive(Clone)]
enum Outcome {
    Open,
    Taken(Draft),
    /// The model has it already.
    Known,
    Refused(&'static str),
}

impl<'a> Choice<'a> {
    /// `offered` holds the facts of earlier lists, so that none is given twice.
    pub fn new(candidates: &'a [Candidate], filter: &Filter, offered: &mut HashSet<(Fact, Option<&'a str>)>) -> Self {
        let outcome = |candidate: &'a Candidate| match candidate.barred {
            // What is barred does not stand in the way of the same text from a file that is not.
            Some(reason)
                if !filter.native.contains(&candidate.fact)
                    && !offered.contains(&(candidate.fact, candidate.heading.as_deref())) =>
            {
                Outcome::Refused(reason)
            }
            _ if filter.native.contains(&candidate.fact)
                || !offered.insert((candidate.fact, candidate.heading.as_deref())) =>
            {
                Outcome::Known
            }
            _ if filter.declined.contains(&candidate.fact) => Outcome::Refused(DELETED),
            _ => Outcome::Open,
        };
        Self { candidates, outcomes: candidates.iter().map(outcome).collect() }
    }

    /// Takes what fits in both `room` and `share`. `written` gives an entry's text in the file, or refuses it.
    pub fn fill(
        &mut self,
        adapter: &dyn Adapter,
        room: &mut Room,
        mut share: Room,
        written: impl Fn(&Draft, Option<&str>) -> Result<String, &'static str>,
    ) {
        let mut heading = None;
        for (candidate, outcome) in self.candidates.iter().zip(&mut self.outcomes) {
            if !matches!(outcome, Outcome::Open)
                || !room.holds(&candidate.draft.text)
                || !share.holds(&candidate.draft.text)
            {
                continue;
            }
            let new_heading = candidate.heading.as_deref().filter(|_| candidate.heading.as_ref() != heading);
            // Without its heading an entry may mean the opposite.
            let admitted = new_heading.map(|text| admit(adapter, text)).transpose().and(candidate.admitted(adapter));
            match admitted.and_then(|draft| Ok((written(&draft, new_heading)?, draft))) {
                Ok((text, draft)) if room.holds(&text) && share.holds(&text) => {
                    room.spend(&text);
                    share.spend(&text);
                    (heading, *outcome) = (candidate.heading.as_ref(), Outcome::Taken(draft));
                }
                Ok(_) => {}
                Err(reason) => *outcome = Outcome::Refused(reason),
            }
        }
    }

    pub fn taken(&self) -> impl Iterator<Item = (&'a Candidate, &Draft)> {
        self.candidates.iter().zip(&self.outcomes).filter_map(|(candidate, outcome)| {
            if let Outcome::Taken(draft) = outcome { Some((candidate, draft)) } else { None }
        })
    }

    pub fn give_back_last(&mut self) -> bool {
        self.outcomes
            .iter_mut()
            .rfind(|outcome| matches!(outcome, Outcome::Taken(_)))
            .map(|outcome| *outcome = Outcome::Open)
            .is_some()
    }

    pub fn left_out(&self) -> usize {
        self.outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Open | Outcome::Refused(_))).count()
    }

    /// Counts what was left out and why. With `as_loaded`, also what the model gets of how much.
    pub fn tally(&self, report: &mut Report, as_loaded: bool) {
        for outcome in &self.outcomes {
            match outcome {
                Outcome::Open => report.leave_out(NO_ROOM, 1),
                Outcome::Refused(reason) => report.leave_out(reason, 1),
                _ => {}
            }
        }
        if as_loaded {
            let (loaded, total) = report.loaded.get_or_insert_default();
            (*loaded, *total) = (*loaded + self.outcomes.len() - self.left_out(), *total + self.outcomes.len());
        }
    }

    /// The taken entries as Markdown: those with no heading first, then the others under theirs.
    pub fn lines(&self, adapter: &dyn Adapter) -> Vec<String> {
        let mut groups: Vec<(Option<&str>, Vec<String>)> = vec![(None, Vec::new())];
        for (candidate, draft) in self.taken() {
            let heading = candidate.heading.as_deref();
            match groups.iter_mut().find(|(held, _)| *held == heading) {
                Some((_, lines)) => lines.push(draft.markdown()),
                None => groups.push((
                    heading,
                    vec![
                        heading_line(&heading.and_then(|text| admit(adapter, text).ok()).unwrap_or_default()),
                        draft.markdown(),
                    ],
                )),
            }
        }
        groups.into_iter().flat_map(|(_, lines)| lines).collect()
    }
}

pub fn heading_line(text: &str) -> String {
    format!("\n#### {text}")
}
