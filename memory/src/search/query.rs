//! Turns keywords or a question into weighted terms.

use super::dates::Period;
use super::fold::{Fold, is_letter, is_unspaced};
use super::{languages, spelling};
use crate::wording::english;

/// A set of a query's terms, a bit for each.
pub(super) type Terms = u64;

/// The place in the query of each of these terms.
pub(super) fn each(mut terms: Terms) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (terms != 0).then(|| terms.trailing_zeros() as usize)?;
        terms &= terms - 1;
        Some(bit)
    })
}

const FULL: f32 = 1.0;
const DATE: f32 = 1.5;
const SLIGHT: f32 = 0.3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    /// A word with one of these stems.
    Word(Vec<String>),
    /// One of these texts.
    Literal(Vec<String>),
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub pattern: Pattern,
    pub weight: f32,
    /// Whether it makes a hit with no other term beside it.
    pub suffices: bool,
    /// The word as typed, while it may yet prove to be a typo.
    pub doubtful: Option<String>,
    /// The words that it also matches, having proved to be one.
    pub meant: Vec<String>,
    /// It also matches the end of a longer word, as `Datenbank` does in `Produktionsdatenbank`.
    pub ends_compounds: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub(super) terms: Vec<Term>,
    /// The text had more than `MOST_TERMS` terms, and the last were dropped.
    pub is_cut: bool,
}

impl Query {
    pub const MOST_TERMS: usize = Terms::BITS as usize;

    pub fn parse(text: &str) -> Self {
        let (mut query, pieces) = (Self::default(), pieces(text));
        let plain: Vec<String> = pieces.iter().map(|piece| piece.replace(HUMP, "")).collect();
        let mut is_date = vec![false; pieces.len()];
        for at in 0..pieces.len() {
            let numeric = Period::numeric(&plain[at]).map(|period| (period, at..at + 1));
            if let Some((period, taken)) = numeric.or_else(|| Period::named(&plain, at)) {
                is_date[taken].fill(true);
                query.add_period(period);
            }
        }
        pieces.iter().zip(is_date).filter(|(_, is_date)| !is_date).for_each(|(piece, _)| query.add_piece(piece));
        if query.terms.is_empty() {
            // Common words are all that was asked for, so they are meant.
            plain.iter().flat_map(|piece| words(piece)).for_each(|word| query.add_word(word));
        }
        query.add_other_stems(text);
        if !query.terms.iter().any(|term| term.suffices) {
            query.terms.iter_mut().for_each(|term| term.suffices = true);
        }
        query
    }

    /// Whether the text held no letter or digit.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The terms that make a hit on their own.
    pub(super) fn sufficient(&self) -> Terms {
        self.terms.iter().enumerate().filter(|(_, term)| term.suffices).map(|(bit, _)| 1 << bit).sum()
    }

    fn add(&mut self, pattern: Pattern, weight: f32, suffices: bool) {
        match self.terms.iter().any(|term| term.pattern == pattern) {
            true => {}
            false if self.terms.len() == Self::MOST_TERMS => self.is_cut = true,
            false => self.terms.push(Term {
                pattern,
                weight,
                suffices,
                doubtful: None,
                meant: Vec::new(),
                ends_compounds: false,
            }),
        }
    }

    fn add_word(&mut self, word: &str) {
        let is_framing = english::is_framing(word);
        let before = self.terms.len();
        self.add(Pattern::Word(english::stems(word)), if is_framing { SLIGHT } else { FULL }, !is_framing);
        if let Some(added) = self.terms.get_mut(before)
            && !is_framing
            && spelling::may_be_typo(word)
        {
            added.doubtful = Some(word.to_owned());
        }
    }

    /// Stemmers need the letters that folding takes away, so this starts from the text as it was typed.
    fn add_other_stems(&mut self, text: &str) {
        let latin = languages::of(&text.to_lowercase());
        for word in text.split(|c: char| !c.is_alphabetic()) {
            let stem = languages::stem(&word.to_lowercase(), latin).and_then(|stem| pieces(&stem).pop());
            let Some(own) = pieces(word).pop().map(|folded| Pattern::Word(english::stems(&folded))) else { continue };
            let Some(term) = self.terms.iter_mut().find(|term| term.pattern == own) else { continue };
            let is_noun = word.starts_with(char::is_uppercase) || latin == Some(rust_stemmers::Algorithm::German);
            term.ends_compounds = word.len() >= if is_noun { 5 } else { 9 };
            if let Pattern::Word(stems) = &mut term.pattern {
                stems.extend(stem);
            }
        }
    }

    fn add_period(&mut self, period: Period) {
        self.add(Pattern::Literal(period.spellings()), DATE, true);
        if period.day.is_some() {
            // What happened on one day is often written down on another.
            self.add(Pattern::Literal(Period { day: None, ..period }.spellings()), FULL, false);
        }
    }

    fn add_piece(&mut self, piece: &str) {
        let parts: Vec<&str> = words(piece).collect();
        if parts.len() > 1 {
            // An identifier also counts as a whole, in whichever style it is written.
            let mut whole: Vec<String> = ["_", "-", " "].map(|joint| parts.join(joint)).into();
            whole.push(piece.replace(HUMP, ""));
            whole.extend(piece.contains(char::is_alphabetic).then(|| parts.concat()));
            self.add(Pattern::Literal(whole), FULL, true);
        } else if piece.ends_with(['+', '#']) {
            self.add(Pattern::Literal(vec![piece.to_owned()]), FULL, true);
            return;
        }
        parts.iter().filter(|word| !english::is_stop(word)).for_each(|word| self.add_word(word));
        for run in piece.split(|char| !is_unspaced(char)) {
            // Word boundaries are unknown, so every pair of characters is taken for a word.
            let chars: Vec<char> = run.chars().collect();
            for pair in chars.windows(chars.len().clamp(1, 2)) {
                self.add(Pattern::Literal(vec![pair.iter().collect()]), FULL, true);
            }
            if let Some(noun) = languages::short_noun(run) {
                self.add(Pattern::Literal(vec![noun.to_owned()]), FULL, true);
            }
            // In a sentence, a single ideograph can be the word that matters.
            for char in chars.iter().filter(|char| chars.len() > 4 && ('\u{4e00}'..='\u{9fff}').contains(*char)) {
                self.add(Pattern::Literal(vec![char.to_string()]), SLIGHT, true);
            }
        }
    }
}

/// Stands between the words of `camelCase`, which folding would run together.
const HUMP: char = '\u{1}';

/// The folded text, split at spaces and at punctuation that is no part of an identifier or a date.
fn pieces(text: &str) -> Vec<String> {
    let mut marked = Vec::with_capacity(text.len());
    for byte in text.bytes() {
        if byte.is_ascii_uppercase() && marked.last().is_some_and(u8::is_ascii_lowercase) {
            marked.push(HUMP as u8);
        }
        marked.push(byte);
    }
    let mut folded = Vec::new();
    Fold::default().apply(&marked, &mut folded);
    let is_inside = |char: char| !char.is_ascii() || char.is_ascii_alphanumeric();
    let folded = String::from_utf8_lossy(&folded);
    let pieces = folded.split(|char| !is_inside(char) && char != HUMP && !"_-./:+#".contains(char));
    let trimmed = pieces.map(|piece| {
        piece
            .trim_start_matches(|char| !is_inside(char))
            .trim_end_matches(|char| !is_inside(char) && !"+#".contains(char))
    });
    trimmed.filter(|piece| !piece.is_empty()).map(str::to_owned).collect()
}

fn words(piece: &str) -> impl Iterator<Item = &str> {
    piece.split(|char| !is_letter(char)).filter(|word| !word.is_empty())
}
