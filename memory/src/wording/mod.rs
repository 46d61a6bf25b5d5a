//! What a text says, as far as its words show it. The merge, collect and dreams compare texts with this.

pub(crate) mod english;
mod likeness;
pub mod outdated;
mod pair;
mod qualifiers;
mod retellings;
mod subjects;
mod swap;
mod values;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

pub use likeness::{Rewrites, meant_by, repeats};
pub(crate) use likeness::{is_respelling, quotes};
pub use pair::{Neighbours, is_rewording, rewordings};
pub(crate) use pair::{by_place, overlap};
pub(crate) use qualifiers::{Qualifiers, is_limiting};
pub use retellings::{Retellings, Wording, closest};
pub use swap::Swap;
pub(crate) use values::{lost_places, lost_values};

use self::english::{is_stop, stem};
use crate::format::{Metadata, hash};

/// Words that a paraphrase adds and drops freely.
const LIGHT: &str = "always ever every get gets go goes just like likes make makes need needs out please prefer \
    preferred prefers really sure use used user users uses using via want wants";
/// Words that stand for one another. The first of each set names it.
const SYNONYMS: &str = "database db,production prod,repository repo,configuration config,documentation docs,\
    short brief concise terse,answer reply replies response,manual hand,run ran execute,day daily,week weekly";

/// Under each of a text's rarest words, `Finder` looks at this many others.
const RARE_WORDS: usize = 4;
const LOOKED_AT: usize = 300;

/// The words that carry a text's meaning, each as the hash of its stem.
pub(crate) type Stems = BTreeSet<u64>;

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|held| held == word)
}

fn is_ideograph(c: char) -> bool {
    c >= '\u{2e80}' && c.is_alphabetic()
}

/// The runs of letters and digits in a text. Each ideograph is one.
pub(crate) fn parts(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric()).flat_map(|run| run.split_inclusive(is_ideograph));
    runs.filter(|part| !part.is_empty())
}

/// The words of a text in lower case, with "don't" as "do not".
pub(crate) fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace('’', "'");
    let text = text.replace("can't", "can not").replace("won't", "will not").replace("n't", " not");
    parts(&text).map(str::to_owned).collect()
}

/// Whether a text has a negation.
pub fn denies(text: &str) -> bool {
    words(text).iter().any(|word| qualifiers::is_negation(word))
}

/// The stem of a word in lower case, or `None` if it carries no meaning of its own, as "the" and "never" do not.
pub(crate) fn stem_of(word: &str) -> Option<u64> {
    thread_local! {
        // Stemming takes microseconds, and a repo repeats a few thousand words.
        static KNOWN: RefCell<HashMap<String, Option<u64>>> = RefCell::default();
    }
    let work_out = || {
        if is_stop(word) || is_among(LIGHT, word) || qualifiers::is_qualifier(word) {
            return None;
        }
        let own = stem(word);
        let is_alike = |other: &str| other.get(..1) == word.get(..1) && stem(other) == own;
        let set = SYNONYMS.split(',').find(|set| set.split(' ').any(is_alike));
        Some(hash(set.unwrap_or(&own).as_bytes()))
    };
    KNOWN.with_borrow_mut(|known| match known.get(word) {
        Some(stem) => *stem,
        None => *known.entry(word.to_owned()).or_insert_with(work_out),
    })
}

pub(crate) fn stems(text: &str) -> Stems {
    let lines = text.lines().map(|line| Metadata::split(line).0);
    lines.flat_map(words).filter_map(|word| stem_of(&word)).collect()
}

/// How much of `part` is in `whole`, in hundredths.
pub(crate) fn share(part: &Stems, whole: &Stems) -> usize {
    100 * part.intersection(whole).count() / part.len().max(1)
}

/// The share of all their words that both have, in hundredths.
pub(crate) fn likeness(a: &Stems, b: &Stems) -> usize {
    let shared = a.intersection(b).count();
    100 * shared / (a.len() + b.len() - shared).max(1)
}

/// The sentences and list items of a text, without metadata. One that only qualifies the one before it is part of
/// that: "Never deploy on Fridays. Except hotfixes." is one.
pub(crate) fn sentences(text: &str) -> Vec<String> {
    let mut sentences: Vec<String> = Vec::new();
    let mut is_ended = true;
    for line in text.lines() {
        let line = Metadata::split(line).0.trim();
        let item = crate::format::split_marker(line).map(|(_, text)| text);
        is_ended |= line.is_empty() || item.is_some() || line.starts_with(['|', '`', '*']);
        let pieces = item.unwrap_or(line).split_whitespace().flat_map(|piece| piece.split_inclusive('。'));
        for piece in pieces {
            match sentences.last_mut() {
                Some(last) if !is_ended || qualifiers::goes_on(piece) => last.extend([" ", piece]),
                _ => sentences.push(piece.to_owned()),
            }
            let bare = piece.trim_start_matches('(').trim_end_matches(['*', '"', ')']);
            is_ended = bare.ends_with(['.', '!', '?', '。']) && !is_among("e.g. i.e. vs. cf. ex.", bare);
        }
    }
    sentences
}

/// Finds the texts that may say what another says, without comparing it with all of them.
#[derive(Default)]
pub(crate) struct Finder {
    pub stems: Vec<Stems>,
    holders: HashMap<u64, Vec<usize>>,
}

impl Finder {
    /// Where a word is common, the texts that come first are the ones found.
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut finder = Self { stems: texts.map(stems).collect(), holders: HashMap::new() };
        for (at, stems) in finder.stems.iter().enumerate() {
            for stem in stems {
                finder.holders.entry(*stem).or_default().push(at);
            }
        }
        finder
    }

    /// The places of the texts that have one of the rarest of these words.
    pub fn near(&self, stems: &Stems) -> BTreeSet<usize> {
        let mut lists: Vec<&Vec<usize>> = stems.iter().filter_map(|stem| self.holders.get(stem)).collect();
        lists.sort_by_key(|list| list.len());
        lists.iter().take(RARE_WORDS).flat_map(|list| list.iter().take(LOOKED_AT)).copied().collect()
    }
}

/// A text that others are held against, with the headings and the file name that speak for it.
pub(crate) struct Said {
    pub stems: Stems,
    pub qualifiers: Qualifiers,
    /// In lower case, with single spaces and no backticks.
    text: String,
    words: BTreeSet<String>,
    numbers: BTreeSet<String>,
    sentences: Vec<Vec<String>>,
}

impl Said {
    pub fn new(text: &str, context: &str) -> Self {
        let whole = format!("{text}\n\n{context}");
        Self {
            stems: stems(&whole),
            qualifiers: Qualifiers::of(text, context),
            text: values::flattened(&whole),
            words: words(&whole).into_iter().collect(),
            numbers: values::numbers_in(&whole),
            sentences: sentences(text).iter().map(|sentence| words(sentence)).collect(),
        }
    }

    /// The negations and conditions of a sentence that this lacks, each with the words that follow it.
    pub fn lacks_conditions(&self, sentence: &str) -> Vec<String> {
        let mut lacking = Qualifiers::of(sentence, "").lost_in(&self.qualifiers);
        lacking.extend(self.lacks_phrase(sentence));
        lacking
    }

    /// The one phrase by which a short sentence differs from one here, if it says where, when or which:
    /// "Run the suite on weekends" against "Run the suite", or "Edits in vim" against "Edits in emacs".
    fn lacks_phrase(&self, sentence: &str) -> Option<String> {
        const LEADS: &str = "on in at for during from use uses prefers called named";
        const SHORT: usize = 12;
        let words = words(sentence);
        let own = stems(sentence);
        let is_missing = |word: &String| stem_of(word).is_some_and(|stem| !self.stems.contains(&stem));
        let first = words.iter().position(is_missing)?;
        let last = words.iter().rposition(is_missing)?;
        let before = words[..first].iter().rposition(|word| !is_among("a an the", word))?;
        if own.len() > SHORT || last > first + 1 || !is_among(LEADS, &words[before]) {
            return None;
        }
        let rest: Stems = own.intersection(&self.stems).copied().collect();
        let is_otherwise_same = |other: &Vec<String>| {
            let theirs: Stems = other.iter().filter_map(|word| stem_of(word)).collect();
            let replaced = if other.contains(&words[before]) { last + 1 - first } else { 0 };
            !rest.is_empty() && rest.is_subset(&theirs) && theirs.len() <= rest.len() + replaced
        };
        self.sentences.iter().any(is_otherwise_same).then(|| words[before..=last].join(" "))
    }
}

#[cfg(test)]
mod tests;
