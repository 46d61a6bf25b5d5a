//! What two texts have in common, by the words that carry their meaning.

use super::{Said, Stems, likeness, lost_values, sentences, share, stems};
use crate::format::{Document, Entry, Kind, normalise};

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
            new.lacks_conditions(sentence).is_empty() && lost_values(sentence, new).is_empty()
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
pub(crate) fn quotes(summary: &str, entry: &str) -> bool {
    let verbatim = normalise(entry).to_lowercase();
    verbatim.contains(' ') && summary.to_lowercase().contains(&verbatim)
}

/// Whether two texts differ only in case and punctuation.
pub(crate) fn is_respelling(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase));
    a.eq(b)
}
