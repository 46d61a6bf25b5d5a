//! Finds what a mistyped word of a query was meant to be.
//!
//! While the files are scanned, the words one edit away from each query word are noted, until that word itself turns
//! up. A query with no typo therefore costs next to nothing, and after one only the files with the right word are
//! read again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::matcher::{Finder, LONGEST_WORD, View};
use super::query::{Query, Terms};
use crate::wording::english;

/// Shorter words are one edit away from too many others: `cart`, `care`, `cat`, `cast`.
const SHORTEST: usize = 5;

/// A query word that is nowhere in the memory, and the word that was searched for beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Respelling {
    pub typed: String,
    pub meant: String,
}

/// Whether a word could be respelled. One with a digit is a name or a version, and `port8080` is not `port8081`.
pub(super) fn may_be_typo(word: &str) -> bool {
    word.chars().count() >= SHORTEST && word.len() <= LONGEST_WORD && word.chars().all(char::is_alphabetic)
}

/// A word of the query that may be mistyped.
pub(super) struct Doubt<'q> {
    term: usize,
    typed: &'q str,
    stem: String,
    finder: Finder,
}

impl<'q> Doubt<'q> {
    pub(super) fn all(query: &'q Query) -> Vec<Self> {
        let terms = query.terms.iter().enumerate();
        terms.filter_map(|(term, held)| Self::new(term, held.doubtful.as_deref()?)).collect()
    }

    fn new(term: usize, typed: &'q str) -> Option<Self> {
        let stem = english::stem(typed);
        let letters: Vec<char> = typed.chars().collect();
        // One edit to `abcdef` leaves `abc` or `def` whole, unless it swaps the `c` and the `d`.
        let opening: String = letters[..3].iter().collect();
        let swapped: String = [letters[0], letters[1], letters[3]].iter().collect();
        let rest: String = letters[3..stem.chars().count().clamp(SHORTEST, SHORTEST + 1)].iter().collect();
        let finder = Finder::new(vec![opening.as_bytes(), swapped.as_bytes(), rest.as_bytes()])?;
        Some(Self { term, typed, stem, finder })
    }

    /// Whether a word starts like the typed one. A slip in the first letter more often gives another word (`light`,
    /// `night`), so the only one allowed there is a swap with the second.
    fn starts_alike(&self, word: &[u8]) -> bool {
        let typed = self.typed.as_bytes();
        let first = self.typed.chars().next().map_or(0, char::len_utf8);
        word.starts_with(&typed[..first]) || word.starts_with(&[typed[1], typed[0]])
    }

    /// Stems are compared too, so that `deplyoing` finds `deploys` in a memory that never says `deploying`.
    fn is_near(&self, word: &str) -> bool {
        let is_one_edit = |a: &str, b: &str| strsim::osa_distance(a, b) == 1;
        let has_long_stem = self.stem.chars().count() > SHORTEST;
        word.chars().all(char::is_alphabetic)
            && (is_one_edit(self.typed, word) || (has_long_stem && is_one_edit(&self.stem, &english::stem(word))))
    }
}

/// What one file says about the spelling of the query.
#[derive(Debug, Default)]
pub(super) struct Sightings {
    /// The terms that were found as typed, in this file or in one that its thread scanned before.
    seen: Terms,
    /// How often each word occurs that is near a term.
    near: BTreeMap<(usize, Arc<str>), usize>,
}

impl Sightings {
    /// Whether the file holds a word that a respelled query has gained.
    pub(super) fn bear_on(&self, query: &Query) -> bool {
        self.near.keys().any(|(term, word)| query.terms[*term].meant.iter().any(|meant| **meant == **word))
    }
}

/// One thread's watch for near words.
pub(super) struct Lookout<'q> {
    doubts: &'q [Doubt<'q>],
    /// For each doubt, the words judged so far. Those that are near have their text.
    judged: Vec<HashMap<Vec<u8>, Option<Arc<str>>>>,
    sightings: Sightings,
}

impl<'q> Lookout<'q> {
    pub(super) fn new(doubts: &'q [Doubt<'q>]) -> Self {
        Self { doubts, judged: vec![HashMap::new(); doubts.len()], sightings: Sightings::default() }
    }

    /// Notes the near words in a text, in which the terms `seen` were found as typed.
    pub(super) fn watch(&mut self, view: &View, seen: Terms) {
        self.sightings.seen |= seen;
        for (doubt, judged) in self.doubts.iter().zip(&mut self.judged) {
            if self.sightings.seen >> doubt.term & 1 == 1 {
                continue;
            }
            let mut from = 0;
            while let Some(at) = doubt.finder.next(view.folded, from) {
                from = at + 1;
                let Some(start) = view.word_start(at, SHORTEST) else { continue };
                if !doubt.starts_alike(&view.folded[start..]) {
                    continue;
                }
                // `GitHub` is one word as well as two.
                let (part, whole) = view.word_ends(start);
                from = from.max(part);
                for end in [part, whole].into_iter().take(if part == whole { 1 } else { 2 }) {
                    let word = &view.folded[start..end];
                    if word.len() > LONGEST_WORD || view.is_key(start, end) {
                        continue;
                    }
                    if !judged.contains_key(word) {
                        let text = String::from_utf8_lossy(word);
                        judged.insert(word.to_vec(), doubt.is_near(&text).then(|| text.into()));
                    }
                    if let Some(near) = &judged[word] {
                        *self.sightings.near.entry((doubt.term, near.clone())).or_default() += 1;
                    }
                }
            }
        }
    }

    /// What was sighted since the last call.
    pub(super) fn take(&mut self) -> Sightings {
        Sightings { seen: self.sightings.seen, near: std::mem::take(&mut self.sightings.near) }
    }
}

/// Adds the commonest near word, in all its sighted forms, to each term that no file holds. Ends every doubt.
pub(super) fn respell(query: &mut Query, files: &[&Sightings]) -> Vec<Respelling> {
    let seen = files.iter().fold(0, |seen, file| seen | file.seen);
    let mut respellings = Vec::new();
    for (index, term) in query.terms.iter_mut().enumerate() {
        let Some(typed) = term.doubtful.take() else { continue };
        if seen >> index & 1 == 1 {
            continue;
        }
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for ((near_to, word), count) in files.iter().flat_map(|file| &file.near) {
            if *near_to == index {
                *counts.entry(word).or_default() += count;
            }
        }
        let likeliest =
            counts.iter().min_by_key(|(word, count)| (strsim::osa_distance(&typed, word), Reverse(**count)));
        let Some((meant, _)) = likeliest else { continue };
        // `whcih` is as little worth searching for as `which`.
        if english::is_stop(meant) || english::is_framing(meant) {
            continue;
        }
        let stem = english::stem(meant);
        term.meant = counts.keys().filter(|word| english::stem(word) == stem).map(|word| (*word).to_owned()).collect();
        respellings.push(Respelling { typed, meant: (*meant).to_owned() });
    }
    respellings
}
