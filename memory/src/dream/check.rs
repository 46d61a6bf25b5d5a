//! Whether an agent's dream lost anything. Each entry must stand, be merged with its sources, or be archived.

use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;

use super::claim::{ALIKE, Claim, Cover, Lexicon};
use super::survivors::Survivors;
use super::{Mention, archive, arrangement, files, is_expired, is_fixed, live_entries};
use crate::format::{Entry, Fact, Kind, Metadata, link, stands_alone};
use crate::history::Alignment;
use crate::lint::{self, provenance};
use crate::repo::{Placed, Snapshot, summary};
use crate::screen::suspect;
use crate::{RepoPath, Scope};

/// One reason to refuse a dream.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    pub path: String,
    /// For an entry that has gone, in the file as it was.
    pub line: usize,
    pub message: String,
}

impl Problem {
    pub(super) fn new(path: impl fmt::Display, line: usize, message: impl fmt::Display) -> Self {
        Self { path: path.to_string(), line, message: message.to_string() }
    }

    pub(super) fn at(entry: &Entry, why: impl fmt::Display) -> Self {
        Self::new(&entry.path, entry.line, format!("\"{}\" {why}", summary(&entry.text)))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path, self.line, self.message)
    }
}

/// What the check needs to know of the world outside the two versions.
pub struct Rules<'a> {
    pub today: Date,
    /// Whether a file's entries may enter prompts.
    pub is_trusted: &'a dyn Fn(&RepoPath) -> bool,
    /// Whether an entry's text was forgotten or corrected, before the dream or during it.
    pub is_past: &'a dyn Fn(&Entry) -> Result<bool>,
    /// Whether an entry's text belongs to another repo.
    pub is_foreign: &'a dyn Fn(&Entry) -> Result<bool>,
}

/// What a dream that passed has done.
#[derive(Debug, Default, Serialize)]
pub struct Accepted {
    /// Each entry that went, and the one that now says it.
    pub merged: Vec<[Mention; 2]>,
    pub moved: Vec<[Mention; 2]>,
    pub archived: Vec<Mention>,
    pub added: Vec<Mention>,
}

/// Checks `work` against the `base` that it edits. If it passes, its archive and index are completed.
pub fn check(base: &Snapshot, work: &mut Snapshot, rules: &Rules) -> Result<Result<Accepted, Vec<Problem>>> {
    let problems = files::check(base, work)?;
    if !problems.is_empty() {
        return Ok(Err(problems));
    }
    let blocks = |snapshot: &Snapshot| -> Result<Vec<Entry>> {
        let documents = snapshot.documents(work.edited())?;
        Ok(documents.iter().flat_map(|(path, document)| Entry::blocks_of(path, document)).collect())
    };
    let (old, new) = (blocks(base)?, blocks(work)?);
    let mut alignment = Alignment::by_text(&old, &new);
    alignment.pair_by(|block| block.kind.is_entry().then_some(block.fact));
    let pairs = || new.iter().zip(alignment.backward.iter().map(|at| at.map(|at| &old[at])));
    let written: Vec<&Entry> = pairs().filter(|(_, was)| was.is_none()).map(|(block, _)| block).collect();
    let touched = pairs().filter(|(now, was)| was.is_none_or(|was| was.path != now.path || was.meta != now.meta));
    let touched: HashSet<_> = touched.map(|(now, _)| place(now)).collect();

    let (mut lexicon, mut live) = (Lexicon::default(), live_entries(work)?);
    live.sort_by_cached_key(|entry| !touched.contains(&place(entry)));
    let mut by_fact: HashMap<Fact, Vec<Entry>> = HashMap::new();
    let unpaired: HashSet<Fact> =
        old.iter().zip(&alignment.forward).filter(|(_, at)| at.is_none()).map(|(block, _)| block.fact).collect();
    for entry in live.iter().filter(|entry| unpaired.contains(&entry.fact)) {
        by_fact.entry(entry.fact).or_default().push(entry.clone());
    }
    let survivors = Survivors::of(live.into_iter(), &mut lexicon);
    let mut audit = Audit {
        rules,
        work,
        survivors: &survivors,
        by_fact,
        touched,
        written: written.iter().map(|block| place(block)).collect(),
        lexicon,
        outcome: Outcome::default(),
    };
    for (was, now) in old.iter().zip(&alignment.forward).filter(|(was, _)| was.kind.is_entry()) {
        audit.account_for(was, now.map(|at| &new[at]))?;
    }
    audit.screen(base, &written, &arrangement::annotations(&old, &new, rules.is_trusted))?;
    let Audit { outcome, lexicon, .. } = &mut audit;
    outcome.problems.extend(arrangement::order(&outcome.fates));
    outcome.problems.extend(arrangement::descriptions(&old, &new, work, lexicon));

    let Outcome { accepted, mut problems, stamps, reworded, .. } = audit.outcome;
    let retired: Vec<Entry> = stamps.values().map(|(now, _)| now.clone()).collect();
    if problems.is_empty() {
        work.edit(&retired, |now| vec![now.document.retagged(now, &stamps[&place(now)].1)])?;
        archive::put(work, &reworded, rules.today)?;
        lint::repair_index(work)?;
    }
    problems.extend(files::new_findings(base, work)?);
    problems.sort();
    problems.dedup();
    Ok(if problems.is_empty() { Ok(accepted) } else { Err(problems) })
}

type Place = (RepoPath, usize);

fn place(entry: &Entry) -> Place {
    (entry.path.clone(), entry.index)
}

#[derive(Default)]
struct Outcome {
    accepted: Accepted,
    problems: Vec<Problem>,
    /// Entries that the agent archived, with metadata that says where from.
    stamps: HashMap<Place, (Entry, Metadata)>,
    /// Entries that were merged into other words. Words cannot prove that right, so the archive keeps these.
    reworded: Vec<Placed>,
    /// Each entry that is still in use, and the one that says it now, in their old order.
    fates: Vec<[Entry; 2]>,
    /// The entries that others were merged into, each with those others.
    heirs: HashMap<Place, Vec<Entry>>,
}

struct Audit<'a> {
    rules: &'a Rules<'a>,
    work: &'a Snapshot,
    survivors: &'a Survivors,
    /// The remaining copies of texts that lost one.
    by_fact: HashMap<Fact, Vec<Entry>>,
    /// The entries that the dream wrote, moved or retagged.
    touched: HashSet<Place>,
    /// Those among them whose text is new.
    written: HashSet<Place>,
    lexicon: Lexicon,
    outcome: Outcome,
}

impl Audit<'_> {
    /// Judges what became of one entry. `now` is the same text in the result.
    fn account_for(&mut self, was: &Entry, now: Option<&Entry>) -> Result<()> {
        let stayed = now.is_some_and(|now| now.path == was.path);
        let fault = match now {
            _ if !stayed && was.path.is_archived() => Some("was taken out of the archive, which only grows".to_owned()),
            _ if (is_fixed(was) && !stayed) || now.is_some_and(|now| is_fixed(was) && !is_fixed(now)) => {
                Some("is pinned or disputed, so it must stand where and as it was".to_owned())
            }
            Some(now) if now.path.is_archived() && !stayed => self.archived(was, now),
            Some(now) => {
                self.outcome.accepted.moved.extend((!stayed).then(|| [was, now].map(Mention::of)));
                let suspicion = (was.meta != now.meta).then(|| suspect(&now.meta.to_string())).flatten();
                let suspicion = suspicion.map(|why| format!("has metadata that {why}: take that out"));
                self.outcome.fates.push([was.clone(), now.clone()]);
                let fault = suspicion.or_else(|| self.misplaced(was, now, true)).or_else(|| lost_metadata(was, now));
                fault.or_else(|| arrangement::headings(was, now, &mut self.lexicon))
            }
            None => self.merged(was)?,
        };
        self.outcome.problems.extend(fault.map(|why| Problem::at(was, why)));
        Ok(())
    }

    /// Why what `was` says may not stand where `now` does.
    fn misplaced(&self, was: &Entry, now: &Entry, is_its_text: bool) -> Option<String> {
        let is_trusted = self.rules.is_trusted;
        let why = if was.path == RepoPath::root() && now.path != was.path {
            "must stay in the root MEMORY.md, which every conversation loads"
        } else if was.path.scope() != Scope::User && was.path.scope() != now.path.scope() {
            "must stay in its own project"
        } else if !is_trusted(&was.path) && is_trusted(&now.path) && is_its_text {
            "was learned by a harness that is not trusted, and filing it would put it into prompts: leave or archive it"
        } else if is_trusted(&was.path) && !is_trusted(&now.path) {
            "would be hidden from prompts among untrusted entries: put it elsewhere"
        } else {
            return None;
        };
        Some(why.to_owned())
    }

    fn archived(&mut self, was: &Entry, now: &Entry) -> Option<String> {
        let mut meta = archive::stamped(was, self.rules.today);
        for (key, value) in now.meta.pairs().filter(|(key, _)| ![archive::FROM, Metadata::ADDED].contains(key)) {
            meta.add(key, value);
        }
        self.outcome.stamps.insert(place(now), (now.clone(), meta));
        self.outcome.accepted.archived.push(Mention::of(was));
        if is_expired(was, self.rules.today) || !(self.rules.is_trusted)(&was.path) {
            return lost_metadata(was, now);
        }
        let claim = self.lexicon.claim(&was.text);
        let near = || self.survivors.near(&claim).filter(|(entry, _)| self.misplaced(was, entry, false).is_none());
        if !near().any(|(_, other)| claim.covered_by(other) > Cover::Lacking) {
            if was.path == RepoPath::root() {
                return self.misplaced(was, now, true);
            } else if let Some((rule, _)) = near().find(|(_, other)| claim.is_exception_to(other)) {
                return Some(format!(
                    "is an exception to the rule at {}:{}, so it must stay too",
                    rule.path, rule.line
                ));
            }
        }
        lost_metadata(was, now)
    }

    /// Looks for the entry that now says what `was` said, and otherwise tells what is wrong with the nearest.
    fn merged(&mut self, was: &Entry) -> Result<Option<String>> {
        // A link to a note that has moved is rewritten, and that it still leads somewhere is checked apart.
        let has_moved = |target: &str| link::resolve(target, |path| self.work.exists(path)).is_none();
        let claim = self.lexicon.claim(&link::retarget(&was.text, |target| has_moved(target).then(String::new)));
        let copies = self.by_fact.get(&was.fact).into_iter().flatten().map(|entry| (entry, Cover::Whole, 100));
        let others = self.survivors.near(&claim).filter(|(entry, _)| entry.fact != was.fact);
        let others = others.map(|(entry, other)| (entry, claim.covered_by(other), claim.likeness(other)));
        let judge = |(entry, cover, likeness): (_, Cover, usize)| {
            let entry: &Entry = entry;
            let is_touched = self.touched.contains(&place(entry));
            // The same words under two headings, such as "Staging" and "Production", are two facts.
            let contexts = [was, entry].map(|entry| entry.identity().context);
            let is_elsewhere = !contexts.contains(&0)
                && contexts[0] != contexts[1]
                && (entry.fact == was.fact || !(is_touched || stands_alone(&was.text)));
            // So are they in the notes on two people. An entry that the dream wrote can speak of both.
            let is_of_another =
                !was.identity().may_share_subject(entry.identity()) && (entry.fact == was.fact || !is_touched);
            // An entry that the dream did not write may have the same words by chance, as "Close the
            // browser tabs" has those of "Prefers tabs". One that it never touched took nothing in.
            let is_chance = !self.written.contains(&place(entry))
                && likeness < ALIKE
                && !entry.text.starts_with(was.text.trim_end_matches('.'));
            let is_lacking = is_elsewhere
                || is_of_another
                || is_chance
                || !arrangement::keeps_steps(was, entry)
                || (cover == Cover::Loose && !is_touched)
                || (was.kind == Kind::Code && entry.fact != was.fact);
            (entry, if is_lacking { Cover::Lacking } else { cover }, likeness)
        };
        let mut candidates: Vec<_> = copies.chain(others).map(judge).collect();
        candidates.sort_by_key(|(_, cover, likeness)| std::cmp::Reverse((*cover, *likeness)));
        let fault = |heir: &Entry| {
            let fault = self.misplaced(was, heir, false).or_else(|| lost_metadata(was, heir));
            fault.or_else(|| arrangement::headings(was, heir, &mut Lexicon::default()))
        };
        let mut covering = candidates.iter().filter(|(_, cover, _)| *cover > Cover::Lacking);
        if let Some((heir, ..)) = covering.find(|(heir, ..)| fault(heir).is_none()) {
            self.outcome.heirs.entry(place(heir)).or_default().push(was.clone());
            let words = |entry: &Entry| Fact::of(&link::retarget(&entry.text, |_| Some(String::new())));
            if words(was) != words(heir) {
                self.outcome.reworded.push(archive::reworded(was, heir, self.rules.today));
            }
            self.outcome.fates.push([was.clone(), (*heir).clone()]);
            self.outcome.accepted.merged.push([was, heir].map(Mention::of));
            return Ok(None);
        }
        Ok(match candidates.first() {
            _ if (self.rules.is_past)(was)? => None,
            Some((heir, cover, _)) if *cover > Cover::Lacking => fault(heir),
            Some((nearest, _, likeness)) if *likeness >= ALIKE => Some(format!(
                "is gone, and \"{}\" at {}:{} does not say all that it said: keep both, or use its words there",
                summary(&nearest.text),
                nearest.path,
                nearest.line
            )),
            _ => Some("is gone, neither merged nor archived: put it back".to_owned()),
        })
    }

    /// Judges the text that the dream wrote.
    fn screen(&mut self, base: &Snapshot, written: &[&Entry], annotations: &[(&Entry, String)]) -> Result<()> {
        let Rules { is_trusted, is_past, is_foreign, .. } = self.rules;
        let is_untrusted = |entry: &Entry| {
            let origins = entry.meta.all(archive::FROM).filter_map(|from| RepoPath::new(from.split('#').next()?).ok());
            origins.chain([entry.path.clone()]).any(|path| !is_trusted(&path))
        };
        let mut untrusted = Vec::new();
        for path in base.paths().filter(|path| path.is_archived() || !is_trusted(path)) {
            untrusted.extend(base.entries_in(path)?.into_iter().filter(is_untrusted));
        }
        let untrusted = Survivors::of(untrusted.into_iter(), &mut self.lexicon);
        let is_source =
            |other: &Claim, of: &Claim| of.likeness(other) >= ALIKE || other.covered_by(of) > Cover::Lacking;
        for (block, text) in annotations {
            let claim = self.lexicon.claim(text);
            if untrusted.near(&claim).any(|(_, other)| is_source(other, &claim)) {
                let why = "has metadata that repeats what a harness that is not trusted learned: take that out";
                self.outcome.problems.push(Problem::at(block, why));
            }
        }
        for block in written {
            let forebears = self.outcome.heirs.get(&place(block)).map_or(&[][..], Vec::as_slice);
            let claim = self.lexicon.claim(&block.text);
            let vouched: Vec<_> = forebears.iter().filter(|was| is_trusted(&was.path)).collect();
            let vouched = self.lexicon.claim(&vouched.iter().map(|was| was.text.clone() + ". ").collect::<String>());
            let is_copy = || {
                untrusted
                    .near(&claim)
                    .any(|(_, other)| is_source(other, &claim) && other.covered_by(&vouched) < Cover::Whole)
            };
            let mut revives = block.kind.is_entry() && is_past(block)?;
            for was in forebears {
                revives |= is_past(was)?;
            }
            let why = if let Some(suspicion) = suspect(&String::from_utf8_lossy(block.raw())) {
                format!("{suspicion}: take it out")
            } else if is_trusted(&block.path) && is_copy() {
                "repeats what a harness that is not trusted learned, and would put it into prompts: take it out".into()
            } else if revives {
                "says what was forgotten or corrected: take that out".into()
            } else if !block.kind.is_entry() || !forebears.is_empty() {
                continue;
            } else if is_foreign(block)? {
                "belongs to another repo: take it out".into()
            } else if block.source().is_none() && !block.leans_on_previous() {
                "is new and has no source: add `[source: ...]`, or take it out".into()
            } else {
                self.outcome.accepted.added.push(Mention::of(block));
                continue;
            };
            self.outcome.problems.push(Problem::at(block, why));
        }
        Ok(())
    }
}

/// What `was` recorded about itself that `now` does not. A changed `until` would retire it, or keep it too long.
fn lost_metadata(was: &Entry, now: &Entry) -> Option<String> {
    let recorded = |entry: &Entry| {
        let mut meta = provenance(entry);
        entry.text.lines().for_each(|line| meta.unite(&Metadata::split(line).1));
        meta
    };
    let (before, after) = (recorded(was), recorded(now));
    let is_lost = |(key, value): &(&str, &str)| {
        !key.eq_ignore_ascii_case(Metadata::ADDED) && !after.all(key).any(|held| held == *value)
    };
    let lost: Vec<String> = before.pairs().filter(is_lost).map(|(key, value)| format!("`{key}: {value}`")).collect();
    if !lost.is_empty() {
        Some(format!("has lost {}: put that on the entry at {}:{}", lost.join(" and "), now.path, now.line))
    } else {
        let expires = !before.all(Metadata::UNTIL).eq(after.all(Metadata::UNTIL));
        expires.then(|| format!("would expire on another day at {}:{}: leave `until` as it was", now.path, now.line))
    }
}
