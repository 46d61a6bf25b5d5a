//! What a dream points out and never decides.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;

use super::{is_fixed, live_entries};
use crate::RepoPath;
use crate::format::{Entry, EntryId, Fact, hash, parse_date, stands_alone};
use crate::repo::{Snapshot, both_hold};
use crate::wording::outdated;
use crate::wording::{Stems, likeness, sentences, stem_of, stems, words};

pub const UNUSED_DAYS: i32 = 180;
/// As many as one sitting can deal with. The next dream lists the next.
const LISTED: usize = 100;

/// Each entry is compared with this many neighbours under each of this many words, however large the repo.
const NEIGHBOURS: usize = 6;
const RARE_WORDS: usize = 3;
/// The share of their words, in hundredths, that two entries have in common if they are about the same thing.
const ALIKE: usize = 50;

#[derive(Clone, Debug, Serialize)]
pub struct Mention {
    pub id: EntryId,
    pub path: RepoPath,
    pub line: usize,
    pub text: String,
    /// The innermost heading above it.
    pub heading: Option<String>,
}

impl Mention {
    pub(super) fn of(entry: &Entry) -> Self {
        let heading = entry.headings.sections.last().cloned();
        Self { id: entry.id(), path: entry.path.clone(), line: entry.line, text: entry.text.clone(), heading }
    }
}

/// The start of a list, in which each item is one entry or a pair.
#[derive(Debug, Default, Serialize)]
pub struct Listed {
    pub total: usize,
    pub items: Vec<Vec<Mention>>,
}

impl Listed {
    fn push(&mut self, entries: &[&Entry]) {
        self.total += 1;
        if self.items.len() < LISTED {
            self.items.push(entries.iter().map(|entry| Mention::of(entry)).collect());
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Leads {
    /// Entries of different files that share a sentence. Each is given by that sentence.
    pub repeated: Listed,
    pub near_duplicates: Listed,
    /// Pairs of which the second may outdate the first.
    pub contradictions: Listed,
    pub unfiled: Listed,
    pub unused: Listed,
}

impl Leads {
    /// Looks among the entries that are `wanted`. `recalled` gives the last day on which a search returned an entry.
    pub fn of(
        snapshot: &Snapshot,
        today: Date,
        wanted: impl Fn(&Entry) -> bool,
        recalled: impl Fn(EntryId) -> Option<Date>,
    ) -> Result<Self> {
        let (mut leads, mut entries) = (Self::default(), live_entries(snapshot)?);
        entries.retain(|entry| wanted(entry) && !entry.leans_on_previous());
        let is_old = |day: Date| (today - day).get_days() > UNUSED_DAYS;
        for entry in &entries {
            if entry.path.learned_from().is_some() {
                leads.unfiled.push(&[entry]);
            } else if !entry.path.is_inbox()
                && entry.added().as_deref().and_then(parse_date).is_some_and(is_old)
                && recalled(entry.id()).is_none_or(is_old)
                && !is_fixed(entry)
            {
                leads.unused.push(&[entry]);
            }
        }
        entries.retain(|entry| entry.dispute().is_none());
        let mut listed = BTreeSet::new();
        for (holders, sentence) in repeated_sentences(&entries) {
            leads.repeated.push(&holders.iter().map(|at| &entries[*at]).collect::<Vec<_>>());
            for mention in leads.repeated.items.get_mut(leads.repeated.total - 1).into_iter().flatten() {
                mention.text.clone_from(&sentence);
            }
            listed.insert((holders[0], holders[1]));
        }
        for [old, new] in outdated::pairs(&entries.iter().collect::<Vec<_>>()) {
            let pair = [&entries[old], &entries[new]];
            if !snapshot.exists(&both_hold(pair)?) {
                leads.contradictions.push(&pair);
            }
            listed.insert((old.min(new), old.max(new)));
        }
        for (a, b) in similar_pairs(&entries).into_iter().filter(|pair| !listed.contains(pair)) {
            let pair = [&entries[a], &entries[b]];
            if !are_parallel(pair) {
                leads.near_duplicates.push(&pair);
            }
        }
        Ok(leads)
    }
}

/// Each set of entries, in more than one file of a scope, that have a sentence in common, with the first such sentence.
fn repeated_sentences(entries: &[Entry]) -> BTreeMap<Vec<usize>, String> {
    let mut holders: BTreeMap<Fact, (Vec<usize>, String)> = BTreeMap::new();
    for (at, entry) in entries.iter().enumerate() {
        for sentence in sentences(&entry.text).into_iter().filter(|sentence| stands_alone(sentence)) {
            let key = Fact::of(&words(&sentence).join(" ")).within(&entry.path.scope());
            holders.entry(key).or_insert((Vec::new(), sentence)).0.push(at);
        }
    }
    let is_spread = |places: &[usize]| places.iter().any(|at| entries[*at].path != entries[places[0]].path);
    holders.into_values().filter(|(places, _)| is_spread(places)).collect()
}

/// One form of words about two things, such as "Module a is owned by team x" and "Module b is owned by team y".
fn are_parallel(pair: [&Entry; 2]) -> bool {
    let [own, theirs] = pair.map(|entry| words(&entry.text).iter().filter_map(|it| stem_of(it)).collect::<Vec<_>>());
    own.len() == theirs.len() && own.iter().any(|stem| !theirs.contains(stem))
}

/// Each entry with the one most like it, the closest pairs first. Entries that are alike share rare
/// words, so sorting them by those brings them together without comparing each with every other.
fn similar_pairs(entries: &[Entry]) -> Vec<(usize, usize)> {
    let all: Vec<Stems> = entries.iter().map(|entry| stems(&entry.text)).collect();
    let mut counts: HashMap<u64, usize> = HashMap::new();
    for stem in all.iter().flatten() {
        *counts.entry(*stem).or_default() += 1;
    }
    let mut keys = Vec::new();
    for (at, (entry, stems)) in entries.iter().zip(&all).enumerate() {
        let mut rare: Vec<u64> = stems.iter().copied().filter(|stem| counts[stem] > 1).collect();
        rare.sort_by_cached_key(|stem| counts[stem]);
        // "Status: done" is about its own heading, and projects may well differ.
        let is_label = entry.text.contains(':') && !stands_alone(&entry.text);
        let context = if is_label { entry.identity().context } else { 0 };
        let group = hash(entry.path.scope().prefix().as_bytes()) ^ context;
        for (nth, stem) in rare.iter().take(RARE_WORDS).enumerate() {
            keys.push(((group, *stem), rare.get(usize::from(nth == 0)).copied(), at));
        }
    }
    keys.sort_unstable();
    let mut best = vec![(0, 0); entries.len()];
    for sharing in keys.chunk_by(|a, b| a.0 == b.0) {
        for (nth, (.., a)) in sharing.iter().enumerate() {
            for (.., b) in sharing[nth + 1..].iter().take(NEIGHBOURS) {
                // The same short line in two notes is said of two subjects. A long one is listed as repeated.
                if entries[*a].fact != entries[*b].fact {
                    let likeness = likeness(&all[*a], &all[*b]);
                    best[*a] = best[*a].max((likeness, *b));
                    best[*b] = best[*b].max((likeness, *a));
                }
            }
        }
    }
    let close = best.into_iter().enumerate().filter(|(_, (likeness, _))| *likeness >= ALIKE);
    let pairs: BTreeSet<_> = close.map(|(a, (likeness, b))| (Reverse(likeness), a.min(b), a.max(b))).collect();
    pairs.into_iter().map(|(_, a, b)| (a, b)).collect()
}
