//! What two texts have in common, by the words that carry their meaning.

use std::collections::HashSet;

use crate::format::{Document, Kind, normalise};
use crate::search::english::stem;
use crate::wording::{parts, stems};

/// Words that any two sentences may share. "Use" and "why" are not among them: often nothing else survives a correction.
const COMMONEST: &str =
    "a an and are as at be by for from has have in is it of on or s t that the this to was were with";

/// Whether `new`, which stands where `old` stood, may be taken for a correction of it: they share a word.
pub fn is_rewording(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| -> HashSet<String> {
        let text = normalise(text).to_lowercase();
        parts(&text).filter(|word| !COMMONEST.split(' ').any(|common| common == *word)).map(stem).collect()
    });
    !old.is_disjoint(&new)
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
