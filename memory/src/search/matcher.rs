//! Finds a query's terms in raw bytes. Only words that begin like a term are ever stemmed.

use aho_corasick::{AhoCorasick, Input, MatchKind, Span, packed};

use super::fold::{Fold, char_at, char_before, is_letter};
use super::query::{Pattern, Query, Terms};
use super::spelling::{Doubt, Lookout, Sightings};
use crate::format::hash;
use crate::wording::english;

/// The shortest stem that also matches longer ones: `auth` finds `authentication`.
const SHORTEST_BEGINNING: usize = 4;
/// The shortest stem in a note that a longer term matches: `configuration` finds `config`.
const SHORTEST_CLIPPING: usize = 5;
/// Longer runs of letters are hashes and the like, which are compared but not stemmed.
pub(super) const LONGEST_WORD: usize = 64;

/// The terms found in some text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Marks {
    pub once: Terms,
    pub twice: Terms,
    /// Terms that only share their beginning with a word.
    pub partly: Terms,
}

impl Marks {
    pub(super) fn add(&mut self, other: Self) {
        self.twice |= self.once & other.once;
        self.once |= other.once;
        self.partly |= other.partly;
    }

    pub(super) fn any(self) -> Terms {
        self.once | self.partly
    }
}

/// Finds the next place where any of several needles starts.
pub(super) enum Finder {
    Simd(packed::Searcher),
    Portable(AhoCorasick),
}

impl Finder {
    pub(super) fn new(mut needles: Vec<&[u8]>) -> Option<Self> {
        needles.sort_unstable();
        needles.dedup_by(|longer, shorter| longer.starts_with(shorter));
        needles.first()?;
        // Left to choose, `AhoCorasick` often looks for single letters, which in prose is several times slower.
        let simd = packed::Config::new().heuristic_pattern_limits(false).builder().extend(&needles).build();
        let portable = || AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(&needles).ok();
        simd.map(Self::Simd).or_else(|| portable().map(Self::Portable))
    }

    pub(super) fn next(&self, text: &[u8], start: usize) -> Option<usize> {
        let span = Span { start, end: text.len() };
        let found = match self {
            Self::Simd(searcher) => searcher.find_in(text, span),
            Self::Portable(automaton) => automaton.find(Input::new(text).span(span)),
        };
        found.map(|found| found.start())
    }
}

/// A query made ready for scanning. Threads share it.
pub(super) struct Patterns<'q> {
    stems: Vec<(&'q str, Terms)>,
    /// Whole words that mistyped terms stand for.
    meant: Vec<(&'q str, Terms)>,
    literals: Vec<(&'q [u8], Terms)>,
    doubts: Vec<Doubt<'q>>,
    /// The terms that also match the end of a compound.
    endings: Terms,
    word_finders: Vec<Finder>,
    literal_finder: Option<Finder>,
}

impl<'q> Patterns<'q> {
    pub(super) fn new(query: &'q Query) -> Self {
        let (mut stems, mut literals) = (Vec::new(), Vec::new());
        let mut meant = Vec::new();
        for (bit, term) in query.terms.iter().enumerate() {
            meant.extend(term.meant.iter().map(|word| (word.as_str(), 1 << bit)));
            match &term.pattern {
                Pattern::Word(forms) => stems.extend(forms.iter().map(|stem| (stem.as_str(), 1 << bit))),
                Pattern::Literal(forms) => literals.extend(forms.iter().map(|text| (text.as_bytes(), 1 << bit))),
            }
        }
        // A finder is only as selective as its shortest needle, so short ones get their own.
        let needles = stems.iter().chain(&meant).map(|(stem, _)| beginning(stem));
        let (short, long) = needles.partition(|needle| needle.len() < 3);
        let word_finders = [short, long].into_iter().filter_map(Finder::new).collect();
        let literal_finder = Finder::new(literals.iter().map(|(text, _)| *text).collect());
        let endings =
            query.terms.iter().enumerate().filter(|(_, term)| term.ends_compounds).map(|(bit, _)| 1 << bit).sum();
        Self { endings, stems, meant, literals, doubts: Doubt::all(query), word_finders, literal_finder }
    }

    fn judge(&self, word: &[u8]) -> Marks {
        let (word, mut marks) = (String::from_utf8_lossy(word), Marks::default());
        let stem = if word.len() > LONGEST_WORD { word.to_string() } else { english::stem(&word) };
        for (wanted, term) in &self.stems {
            let is_longer = wanted.len() >= SHORTEST_BEGINNING && word.starts_with(wanted);
            let is_clipped = stem.len() >= SHORTEST_CLIPPING && wanted.starts_with(&stem);
            if stem == *wanted {
                marks.once |= term;
            } else if is_longer || is_clipped {
                marks.partly |= term;
            }
        }
        for (meant, term) in &self.meant {
            if word == *meant {
                marks.once |= term;
                marks.partly &= !term;
            }
        }
        marks
    }
}

/// What every word with this stem starts with. Stemming turns a final `y` to `i`, and can add an `e`.
fn beginning(stem: &str) -> &[u8] {
    let sure = stem.strip_suffix(['i', 'e']).filter(|sure| sure.len() > 1).unwrap_or(stem);
    // The stem of `ability` is `abil`, but that of `possibility` is `possibl`.
    let sure = sure.strip_suffix('l').filter(|sure| sure.len() > 2 && sure.ends_with('b')).unwrap_or(sure);
    &sure.as_bytes()[..sure.len().min(SHORTEST_CLIPPING)]
}

/// One thread's means of matching.
pub(super) struct Matcher<'q> {
    patterns: &'q Patterns<'q>,
    fold: Fold,
    folded: Vec<u8>,
    /// Verdicts on words seen before, each with the word's hash and in the slot that the hash names.
    judged: Vec<(u64, Marks)>,
    lookout: Lookout<'q>,
}

impl<'q> Matcher<'q> {
    const SLOTS: usize = 512;

    pub(super) fn new(patterns: &'q Patterns<'q>) -> Self {
        Self {
            patterns,
            fold: Fold::default(),
            folded: Vec::new(),
            judged: vec![Default::default(); Self::SLOTS],
            lookout: Lookout::new(&patterns.doubts),
        }
    }

    /// What the texts scanned since the last call say about the query's spelling.
    pub(super) fn sightings(&mut self) -> Sightings {
        self.lookout.take()
    }

    /// Reports each match in whole lines of text with its offset. Offsets rise, but may start over.
    pub(super) fn scan(&mut self, text: &[u8], mut report: impl FnMut(usize, Marks)) {
        self.fold.apply(text, &mut self.folded);
        let view = View { text, folded: &self.folded };
        let mut seen = 0;
        for (pass, finder) in self.patterns.word_finders.iter().enumerate() {
            let mut from = 0;
            while let Some(start) = finder.next(view.folded, from) {
                from = start + 1;
                if !view.is_edge(start) {
                    if self.patterns.endings != 0 && view.word_start(start, SHORTEST_BEGINNING).is_none() {
                        let ending = self.patterns.judge(&view.folded[start..view.word_ends(start).1]);
                        let partly = ending.once & self.patterns.endings;
                        if partly != 0 {
                            report(start, Marks { partly, ..Marks::default() });
                        }
                    }
                    continue;
                }
                // `GitHub` is one word as well as two.
                let (part, whole) = view.word_ends(start);
                let mut marks = Marks::default();
                for end in [part, whole].into_iter().take(if part == whole { 1 } else { 2 }) {
                    let word = &view.folded[start..end];
                    let key = hash(word);
                    let slot = &mut self.judged[key as usize % Self::SLOTS];
                    if slot.0 != key {
                        *slot = (key, self.patterns.judge(word));
                    }
                    marks.add(slot.1);
                }
                let is_counted =
                    pass > 0 && self.patterns.word_finders[0].next(&view.folded[start..whole], 0) == Some(0);
                if marks.any() != 0 && !is_counted && !view.is_key(start, whole) {
                    seen |= marks.once;
                    report(start, marks);
                }
                from = from.max(part);
            }
        }
        self.lookout.watch(&view, seen);
        let mut from = 0;
        while let Some(start) = self.patterns.literal_finder.as_ref().and_then(|finder| finder.next(view.folded, from))
        {
            from = start + 1;
            let here = self.patterns.literals.iter().filter(|(literal, _)| view.holds(literal, start));
            report(start, Marks { once: here.fold(0, |all, (_, term)| all | term), ..Marks::default() });
        }
    }

    pub(super) fn marks(&mut self, text: &[u8]) -> Marks {
        let mut all = Marks::default();
        self.scan(text, |_, marks| all.add(marks));
        all
    }
}

/// Text as written and as folded, at the same offsets.
pub(super) struct View<'a> {
    text: &'a [u8],
    pub folded: &'a [u8],
}

impl View<'_> {
    fn is_hump(&self, at: usize) -> bool {
        self.text[at].is_ascii_uppercase() && self.text[at - 1].is_ascii_lowercase()
    }

    /// Whether a word can start or end here.
    fn is_edge(&self, at: usize) -> bool {
        !char_before(self.folded, at).is_some_and(is_letter)
            || !char_at(self.folded, at).is_some_and(is_letter)
            || self.is_hump(at)
    }

    /// Where the word starts that has a letter at `at`, if that is among its first `most` letters.
    pub(super) fn word_start(&self, mut at: usize, most: usize) -> Option<usize> {
        for _ in 0..most {
            match char_before(self.folded, at) {
                Some(before) if is_letter(before) && !self.is_hump(at) => at -= before.len_utf8(),
                _ => return Some(at),
            }
        }
        None
    }

    /// Where the word that starts here ends: at its first hump, and at its last letter.
    pub(super) fn word_ends(&self, start: usize) -> (usize, usize) {
        let (mut end, mut hump) = (start, None);
        while let Some(char) = char_at(self.folded, end).filter(|char| is_letter(*char)) {
            if end > start && self.is_hump(end) {
                hump = hump.or(Some(end));
                // Otherwise a long run of mixed case would be walked again from each of its humps.
                if end - start > LONGEST_WORD {
                    break;
                }
            }
            end += char.len_utf8();
        }
        (hump.unwrap_or(end), end)
    }

    /// The `source` of `[source: x]` is on nearly every entry and says nothing about it.
    pub(super) fn is_key(&self, start: usize, end: usize) -> bool {
        let before = &self.folded[..start];
        self.folded.get(end) == Some(&b':') && (before.ends_with(b"[") || before.ends_with(b"; "))
    }

    fn holds(&self, literal: &[u8], start: usize) -> bool {
        let end = start + literal.len();
        // A time can follow a date with only a `T` between them.
        let is_time = || self.text[end] == b'T' && self.text[end - 1].is_ascii_digit();
        self.folded[start..].starts_with(literal) && self.is_edge(start) && (self.is_edge(end) || is_time())
    }
}
