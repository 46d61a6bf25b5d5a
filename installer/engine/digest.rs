//! The digest: what an outlet shows the model, chosen in order of worth while the budget lasts.

use std::collections::HashSet;

use anyhow::Result;
use memrepo_adapters::{Adapter, Budget, Outlet, Shape, Unit};
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Draft, Entry, Fact, Kind, Metadata};
use memrepo_memory::project::Checkout;
use memrepo_memory::screen::suspect;
use memrepo_memory::{RepoPath, Scope};
use serde_json::{Value, json};

use super::contents::Contents;
use super::store::OpenStore;
use super::{Context, Report, block};
use crate::pattern;
use crate::templates::SIGNATURE;

const DIGEST: Budget = Budget::new(8000, Unit::Bytes);
/// A learned entry longer than this is left to `recall`.
const SHORT: usize = 400;

pub const NO_ROOM: &str = "no room (`memrepo recall` finds them)";
pub const SCREENED: &str = "a secret, hidden characters or an order to an agent (see `memrepo lint`)";

/// Something that could go into an outlet.
#[derive(Clone)]
pub struct Candidate {
    /// The hash of its text in the repo.
    pub fact: Fact,
    /// A bullet, with only the metadata that bears on its meaning.
    pub draft: Draft,
    pub heading: Option<String>,
    /// Why it never enters a prompt.
    pub barred: Option<&'static str>,
}

impl Candidate {
    pub fn new(draft: Draft) -> Self {
        Self { fact: draft.fact(), draft, heading: None, barred: None }
    }

    pub fn of(entry: &Entry) -> Self {
        let mut draft = entry.draft();
        if !draft.kind.is_list_item() {
            draft.kind = Kind::Item;
        }
        [Metadata::SOURCE, Metadata::ADDED].iter().for_each(|key| draft.meta.remove(key));
        let heading =
            (!entry.headings.sections.is_empty() && entry.kind.is_entry()).then(|| entry.headings.sections.join(" / "));
        Self {
            fact: entry.fact,
            draft,
            heading,
            barred: entry.damaged.then_some("not valid UTF-8 (see `memrepo lint`)"),
        }
    }

    /// The entry as this harness can take it, or why it cannot.
    pub fn admitted(&self, adapter: &dyn Adapter) -> Result<Draft, &'static str> {
        self.barred.map_or(Ok(()), Err)?;
        if !self.draft.meta.is_empty() {
            admit(adapter, &self.draft.markdown())?;
        }
        Ok(Draft { text: admit(adapter, &self.draft.text)?, ..self.draft.clone() })
    }
}

/// Any text from the repo as a harness can take it, or why it cannot.
pub fn admit(adapter: &dyn Adapter, text: &str) -> Result<String, &'static str> {
    if suspect(text).is_some() {
        Err(SCREENED)
    } else if block::mentions_marker(text) || text.contains(SIGNATURE) {
        Err("could pass for memrepo's own markers")
    } else {
        adapter.admit(text)
    }
}

/// What every digest chooses from.
#[derive(Default)]
pub struct Pool {
    pub entries: Vec<Candidate>,
    /// Newest first.
    pub learned: Vec<Candidate>,
    pointers: Vec<String>,
    index: Vec<Candidate>,
}

impl Pool {
    pub fn new(cx: &Context, checkouts: &[Checkout]) -> Result<Self> {
        let (mut pool, own) = (Self::default(), &cx.shelves[0].tip);
        for shelf in cx.shelves.iter().filter(|shelf| shelf.trusted) {
            let heading = shelf.name.as_ref().map(|name| format!("From the {name} repo"));
            let entries = shelf.tip.entries_in(&RepoPath::root())?;
            pool.entries.extend(
                entries
                    .iter()
                    .map(Candidate::of)
                    .map(|candidate| Candidate { heading: heading.clone().or(candidate.heading), ..candidate }),
            );
        }
        if let Some(root) = own.document(&RepoPath::root())? {
            pool.index = Entry::blocks_of(&RepoPath::root(), &root)
                .filter(|line| line.kind == Kind::IndexLine)
                .map(|line| Candidate::of(&line))
                .collect();
            // A project's name and notes are for that project's conversations. Those on this machine get a pointer.
            let target = |line: &Candidate| RepoPath::new(Pointer::parse(&line.draft.text)?.target).ok();
            pool.index.retain(|line| target(line).is_none_or(|path| path.scope() == Scope::User));
        }
        let mut learned = Vec::new();
        for (path, harness) in own.paths().filter_map(|path| Some((path, path.learned_from()?))) {
            for entry in own.entries_in(path)? {
                let untrusted = (!cx.app.config.trusts(harness)).then_some(
                    "learned by a harness that is not trusted (`trusted = true` in config.toml lets them in)",
                );
                let long = (entry.text.len() > SHORT || entry.leans_on_previous())
                    .then_some("learned text that is too long (`memrepo recall` finds them)");
                let candidate = Candidate::of(&entry);
                learned.push((
                    (entry.meta.date(Metadata::ADDED), entry.index),
                    Candidate { barred: untrusted.or(long).or(candidate.barred), ..candidate },
                ));
            }
        }
        learned.sort_by_key(|(age, _)| std::cmp::Reverse(*age));
        pool.learned = learned.into_iter().map(|(_, candidate)| candidate).collect();
        for (name, root, other) in cx.app.other_repos() {
            let writing =
                if other.read_only { String::new() } else { format!(", and `remember --to {name}` saves to it") };
            pool.pointers
                .push(format!("The shared repo `{name}` is at {}. `recall` searches it too{writing}.", root.display()));
        }
        for checkout in checkouts {
            let Some(shelf) = cx.shelves.iter().find(|shelf| shelf.name.as_deref() == pattern::route(cx.app, checkout))
            else {
                continue;
            };
            if let Some(scope) = shelf.projects()?.find(checkout) {
                let notes = scope.memory_file().to_path(&shelf.root);
                pool.pointers.push(format!(
                    "The project at {} has its own memory: run `recall` there, or read {}.",
                    checkout.root.display(),
                    notes.display()
                ));
            }
        }
        Ok(pool)
    }
}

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
            _ if filter.native.contains(&candidate.fact)
                || !offered.insert((candidate.fact, candidate.heading.as_deref())) =>
            {
                Outcome::Known
            }
            _ if filter.declined.contains(&candidate.fact) => Outcome::Refused("deleted there (see `memrepo review`)"),
            Some(reason) => Outcome::Refused(reason),
            None => Outcome::Open,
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
            match candidate.admitted(adapter).and_then(|draft| Ok((written(&draft, new_heading)?, draft))) {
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

    fn give_back_last(&mut self) -> bool {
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
    fn lines(&self, adapter: &dyn Adapter) -> Vec<String> {
        let mut groups: Vec<(Option<&str>, Vec<String>)> = vec![(None, Vec::new())];
        for (candidate, draft) in self.taken() {
            let heading = candidate.heading.as_deref();
            match groups.iter_mut().find(|(held, _)| *held == heading) {
                Some((_, lines)) => lines.push(draft.markdown()),
                None => groups.push((
                    heading,
                    vec![
                        heading_line(
                            &heading.and_then(|text| admit(adapter, text).ok()).unwrap_or_else(|| "More".into()),
                        ),
                        draft.markdown(),
                    ],
                )),
            }
        }
        groups.into_iter().flat_map(|(_, lines)| lines).collect()
    }
}

fn heading_line(text: &str) -> String {
    format!("\n#### {text}")
}

/// Renders an outlet's digest to fit in `room`. `None` if not even its preamble does.
pub fn render(
    cx: &Context,
    outlet: &Outlet,
    pool: &Pool,
    filter: &Filter,
    mut room: Room,
    report: &mut Report,
) -> Result<Option<String>> {
    room.0.push(DIGEST);
    let whole = room.clone();
    if !outlet.entries {
        return Ok(Some(cx.templates.render(outlet.template, values([&[]; 4], 0))?).filter(|text| whole.holds(text)));
    }
    room.spend(&cx.templates.render(outlet.template, skeleton(pool.entries.len() + pool.learned.len()))?);
    let pointers: Vec<Candidate> = pool.pointers.iter().map(|text| Candidate::new(Draft::bullet(text))).collect();
    let mut offered = HashSet::new();
    let mut choices = [&pool.entries, &pointers, &pool.learned, &pool.index]
        .map(|candidates| Choice::new(candidates, filter, &mut offered));
    let written = |draft: &Draft, heading: Option<&str>| {
        Ok(format!("{}{}\n", heading.map(|text| heading_line(text) + "\n").unwrap_or_default(), draft.markdown()))
    };
    let signed = |draft: &Draft| format!("- {SIGNATURE} {}", draft.text);
    // The last three get their shares first, so that a long MEMORY.md cannot crowd them out.
    let all = room.clone();
    for (at, percent) in [(1, 15), (2, 25), (3, 15), (0, 100), (1, 100), (2, 100), (3, 100)] {
        choices[at].fill(filter.adapter, &mut room, all.percent(percent), |draft, heading| {
            if at == 1 { Ok(signed(draft) + "\n") } else { written(draft, heading) }
        });
    }
    loop {
        let mut lines = choices.each_ref().map(|choice| choice.lines(filter.adapter));
        lines[1] = choices[1].taken().map(|(_, draft)| signed(draft)).collect();
        let text = cx.templates.render(
            outlet.template,
            values(lines.each_ref().map(Vec::as_slice), choices.iter().map(Choice::left_out).sum()),
        )?;
        // A user's template may spend more on each entry than was reckoned.
        if whole.holds(&text) || !choices.iter_mut().rev().any(Choice::give_back_last) {
            choices.iter().enumerate().for_each(|(at, choice)| choice.tally(report, at % 2 == 0));
            return Ok(Some(text).filter(|text| whole.holds(text)));
        }
    }
}

fn values([entries, pointers, learned, index]: [&[String]; 4], left_out: usize) -> Value {
    json!({ "entries": entries, "pointers": pointers, "learned": learned, "index": index, "left_out": left_out })
}

/// Values that bring out every part of a template, and no entry.
fn skeleton(left_out: usize) -> Value {
    let blank = [String::new()];
    values([&[], &[], &blank, &blank], left_out.max(1))
}

/// The one entry of a list that points at the repo.
pub fn pointer(cx: &Context, outlet: &Outlet) -> Result<String> {
    let text =
        cx.templates.render(outlet.template, values([&[]; 4], 0))?.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(if text.starts_with(SIGNATURE) { text } else { format!("{SIGNATURE} {text}") })
}

/// The hashes of what a store's template writes besides entries. Needed only where there is text that the ledger does not know.
pub fn framing_of(store: &OpenStore, cx: &Context) -> Result<HashSet<Fact>> {
    let has_news = store
        .contents
        .iter()
        .flat_map(|contents| &contents.units)
        .any(|unit| !store.memory.seen.iter().any(|seen| seen.key == unit.key));
    let Some(outlet) = store.store.outlet.as_ref().filter(|outlet| has_news && !outlet.template.is_empty()) else {
        return Ok(HashSet::new());
    };
    if matches!(store.store.shape, Shape::List { .. }) {
        return Ok(HashSet::from([Fact::of(&pointer(cx, outlet)?)]));
    }
    let text = cx.templates.render(outlet.template, skeleton(1))?;
    Ok(Contents::of_ours(&text)?.keys().collect())
}
