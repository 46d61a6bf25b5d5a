//! What two texts have in common, by the words that carry their meaning.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use crate::format::{Document, Entry, Kind, normalise};
use crate::search::english::stem;
use crate::wording::{Said, Stems, Vocabulary, likeness, parts, sentences, share, stems};

/// Words that any two sentences may share. "Use" and "why" are not among them: often nothing else survives a correction.
const COMMONEST: &str =
    "a an and are as at be by for from has have in is it of on or s t that the this to was were with";

/// The entries of one file, which tell a telling word from one that is everywhere, such as the user's name.
#[derive(Default)]
pub struct Neighbours<'a> {
    texts: Vec<&'a str>,
    /// How many of them have each word.
    holders: OnceCell<HashMap<String, usize>>,
}

impl<'a> FromIterator<&'a str> for Neighbours<'a> {
    fn from_iter<T: IntoIterator<Item = &'a str>>(texts: T) -> Self {
        Self { texts: texts.into_iter().collect(), holders: OnceCell::new() }
    }
}

impl Neighbours<'_> {
    fn holders_of(&self, word: &str) -> usize {
        let holders = self.holders.get_or_init(|| {
            let mut holders = HashMap::new();
            for word in self.texts.iter().flat_map(|text| words(text)) {
                *holders.entry(word).or_default() += 1;
            }
            holders
        });
        holders.get(word).copied().unwrap_or_default()
    }
}

fn words(text: &str) -> HashSet<String> {
    let text = normalise(text).to_lowercase();
    parts(&text).filter(|word| !COMMONEST.split(' ').any(|common| common == *word)).map(str::to_owned).collect()
}

/// Whether `new`, which stands where `old` stood, may be taken for a correction of it: they share a telling word, a bold
/// label, or a third of all their words.
pub fn is_rewording(old: &str, new: &str, neighbours: &Neighbours) -> bool {
    let in_new = words(new);
    // `new` is no neighbour of its own.
    let copies = neighbours.texts.iter().filter(|text| **text == new).count();
    let is_rare = |word: &String| {
        let holders = neighbours.holders_of(word) - if in_new.contains(word) { copies } else { 0 };
        holders < 2 || 4 * holders < neighbours.texts.len() - copies
    };
    let [old_words, new_words] =
        [old, new].map(|text| -> Vec<String> { words(text).into_iter().filter(is_rare).collect() });
    let [old_stems, new_stems] =
        [&old_words, &new_words].map(|words| -> HashSet<String> { words.iter().map(|word| stem(word)).collect() });
    let shared = old_stems.intersection(&new_stems).count();
    let label = |text: &str| Some(text.strip_prefix("**")?.split_once("**")?.0.to_owned());
    !stems(&old_words.join(" ")).is_disjoint(&stems(&new_words.join(" ")))
        || label(old).is_some_and(|own| label(new) == Some(own))
        || (shared > 0 && 3 * shared >= old_stems.union(&new_stems).count())
}

/// Text that a harness has just written, which may say in other words what it has dropped.
#[derive(Default)]
pub struct Rewrites(Vec<Said>);

impl Rewrites {
    pub fn new(texts: &[String]) -> Self {
        Self(texts.iter().map(|text| Said::new(text, "")).collect())
    }

    /// Whether one of them has three quarters of the words of `old`, and all its numbers, names and conditions.
    /// "Has a cat" is in "Has a cat and a dog", and "The staging port is 80" is not in "The staging port is 81".
    pub fn says(&self, old: &str) -> bool {
        let own = stems(old);
        let keeps = |new: &Said, sentence: &String| {
            new.lacks_conditions(sentence).is_empty() && Vocabulary::default().lost(sentence, new).is_empty()
        };
        self.0.iter().any(|new| share(&own, &new.stems) >= 75 && sentences(old).iter().all(|it| keeps(new, it)))
    }
}

/// The entry that a request such as "Forget that the user uses pnpm" means: the one most like it that has half its words.
pub fn meant_by<'a>(request: &str, entries: &'a [Entry]) -> Option<&'a Entry> {
    let asking = stems("forget delete remove erase wipe memory memories asked asks requested note fact");
    let own: Stems = stems(request).difference(&asking).copied().collect();
    let ranked = entries.iter().map(|entry| {
        let theirs = stems(&entry.text);
        ((share(&own, &theirs), likeness(&own, &theirs)), entry)
    });
    ranked.filter(|((shared, _), _)| *shared >= 50).max_by_key(|(rank, _)| *rank).map(|(_, entry)| entry)
}

/// Whether a note's description or index line tells of an entry that has gone, given what is `left` of the note.
///
/// A note with a description is about one thing, so a single word that only that entry had gives it away.
/// The line of any other note names a broad topic, and must have half of those words.
pub fn repeats(summary: &str, gone: &str, left: &Document) -> bool {
    if quotes(summary, gone) {
        return true;
    }
    let [said, mut lost] = [summary, gone].map(stems);
    for block in left.blocks().iter().filter(|block| block.kind != Kind::Frontmatter) {
        if said.is_disjoint(&lost) {
            return false;
        }
        lost = &lost - &stems(&block.text);
    }
    let told = said.intersection(&lost).count();
    told > 0 && (2 * told >= lost.len() || left.frontmatter().get("description").is_some())
}

/// Whether a summary has all of an entry, word for word.
pub(super) fn quotes(summary: &str, entry: &str) -> bool {
    let verbatim = normalise(entry).to_lowercase();
    verbatim.contains(' ') && summary.to_lowercase().contains(&verbatim)
}

/// Whether two texts differ only in case and punctuation.
pub(super) fn is_respelling(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase));
    a.eq(b)
}
