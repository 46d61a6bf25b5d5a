//! What makes two entries the same one.

use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use xxhash_rust::xxh3::xxh3_64;

use super::lines::{Fences, split_marker};
use super::{Block, Metadata};
use crate::{RepoPath, Scope};

/// Text with fewer words than this ("Status: done") means little without its file's title.
const WORDS_TO_STAND_ALONE: usize = 5;

/// The hash behind ids and the ledger. Stored values depend on it, so it must never change.
pub fn hash(bytes: &[u8]) -> u64 {
    xxh3_64(bytes)
}

/// An entry's text without what does not alter its meaning: metadata, wrapping, the kind of
/// bullet, the Unicode form, a final full stop. Case stays, since `-x` is not `-X`.
pub fn normalise(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut fences = Fences::default();
    for (number, line) in text.split(['\n', '\r']).enumerate() {
        let mut line = line;
        if !fences.holds(line) {
            line = Metadata::split(line).0;
            if number > 0
                && let Some((marker, text)) = split_marker(line)
                && marker.chars().count() == 1
            {
                out.push_str("- ");
                line = text;
            }
        }
        for word in line.split_whitespace() {
            out.push_str(word);
            out.push(' ');
        }
    }
    out.pop();
    if out.ends_with('.') && !out.ends_with(" .") && !out.ends_with("..") {
        out.pop();
    }
    if out.contains("\\@") || out.contains(".md]]") {
        out = out.replace("\\@", "@").replace(".md]]", "]]");
    }
    if out.is_ascii() || is_nfc_quick(out.chars()) == IsNormalized::Yes { out } else { out.nfc().collect() }
}

/// Whether a text is long enough to mean the same wherever it stands. A CJK character is half a word.
pub fn stands_alone(text: &str) -> bool {
    let words = text.split_whitespace().take(WORDS_TO_STAND_ALONE).count();
    words >= WORDS_TO_STAND_ALONE
        || words + text.chars().filter(|c| *c >= '\u{2e80}').count() / 2 >= WORDS_TO_STAND_ALONE
}

/// The hash of an entry's normalised text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Fact(pub u64);

impl Fact {
    pub fn of(text: &str) -> Self {
        // Most entries are one line of plain words, which is its own normal form.
        let is_plain = |pair: &[u8]| matches!(pair[0], b' '..=b'Z' | b'^'..=b'~') && pair != b"  ";
        let (bytes, is_edge) = (text.as_bytes(), |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric));
        if is_edge(bytes.first()) && is_edge(bytes.last()) && bytes.windows(2).all(is_plain) {
            return Self(hash(bytes));
        }
        Self(hash(normalise(text).as_bytes()))
    }

    /// This text as a fact of one scope.
    #[must_use]
    pub fn within(self, scope: &Scope) -> Self {
        match scope {
            Scope::User => self,
            Scope::Project(name) => Self(hash(&[&self.0.to_le_bytes(), name.as_bytes()].concat())),
        }
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<Fact> for String {
    fn from(fact: Fact) -> Self {
        fact.to_string()
    }
}

impl TryFrom<String> for Fact {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&hex, 16).map(Self)
    }
}

/// An entry's scope and text, and the headings and note that tell it from the same text elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    /// The text within its scope.
    pub fact: Fact,
    /// A hash of the headings, or 0 where none bears on the text.
    pub context: u64,
    /// A hash of its note's path, or 0 in an inbox. One sentence in the notes on two people is two facts.
    pub note: u64,
}

impl Identity {
    pub fn of(path: &RepoPath, block: &Block) -> Self {
        Self::at(path, &block.headings.sections, &block.text, block.fact)
    }

    /// The identity that `text`, whose hash is `fact`, would have under these headings of a file.
    pub fn at(path: &RepoPath, sections: &[String], text: &str, fact: Fact) -> Self {
        let mut context = sections.join("\n");
        if !path.is_inbox() && !stands_alone(text) {
            context += path.within_scope();
        }
        let context = if context.is_empty() { 0 } else { hash(context.nfc().collect::<String>().as_bytes()) };
        Self { fact: fact.within(&path.scope()), context, note: Self::note_of(path) }
    }

    /// The `note` of a file's entries.
    pub fn note_of(path: &RepoPath) -> u64 {
        if path.is_inbox() { 0 } else { hash(path.within_scope().as_bytes()) }
    }

    /// Whether two entries say the same thing. Text with no context matches it under any heading,
    /// and text in an inbox matches it in any note.
    pub fn same_as(self, other: Self) -> bool {
        self.fact == other.fact && agree(self.context, other.context) && self.may_share_subject(other)
    }

    /// False for entries of two different notes, whatever they say.
    pub fn may_share_subject(self, other: Self) -> bool {
        agree(self.note, other.note)
    }

    /// Whether all of these are `same_as` each other, so that any one can stand for the rest.
    pub fn are_one(all: impl IntoIterator<Item = Self>) -> bool {
        let mut all = all.into_iter();
        let Some(first) = all.next() else { return true };
        let narrowed = |so_far: Self, next: Self| {
            let (context, note) = (so_far.context.max(next.context), so_far.note.max(next.note));
            so_far.same_as(next).then_some(Self { context, note, ..next })
        };
        all.try_fold(first, narrowed).is_some()
    }

    /// The note has no part in it, so that an id survives filing.
    pub fn id(self) -> EntryId {
        EntryId::from_parts(&[self.fact.0, self.context])
    }

    /// The id that names this entry alone, where several notes have its text.
    pub fn id_in_note(self) -> EntryId {
        EntryId::from_parts(&[self.fact.0, self.context, self.note])
    }
}

fn agree(a: u64, b: u64) -> bool {
    a == b || a == 0 || b == 0
}

/// Twelve hexadecimal digits that name an entry, a dispute or an item for review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(into = "String")]
pub struct EntryId(u64);

impl EntryId {
    pub fn from_parts(parts: &[u64]) -> Self {
        let bytes: Vec<u8> = parts.iter().flat_map(|part| part.to_le_bytes()).collect();
        Self(hash(&bytes) >> 16)
    }

    /// Whether `typed` has the form of an id or of its start.
    pub fn could_be(typed: &str) -> bool {
        (4..=12).contains(&typed.len()) && typed.bytes().all(|b| b.is_ascii_hexdigit())
    }

    /// The least id that starts as `typed` does.
    pub fn lowest_matching(typed: &str) -> Option<Self> {
        let digits = u64::from_str_radix(typed, 16).ok().filter(|_| Self::could_be(typed))?;
        Some(Self(digits << (4 * (12 - typed.len()))))
    }

    /// Whether `typed` is this id or at least its first four digits.
    pub fn matches(self, typed: &str) -> bool {
        Self::could_be(typed) && u64::from_str_radix(typed, 16) == Ok(self.0 >> (4 * (12 - typed.len())))
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

impl From<EntryId> for String {
    fn from(id: EntryId) -> Self {
        id.to_string()
    }
}
