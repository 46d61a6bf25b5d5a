//! Cuts a long entry down to the stretch that best shows why it was found.

use std::ops::Range;

use super::matcher::{Matcher, Patterns};
use super::query::{Query, Terms, each};

const ELLIPSIS: &str = "…";
/// How far a cut may move to fall between two words.
const LONGEST_WORD: usize = 24;

impl Query {
    /// At most `room` bytes of a text, around its best matches, with `…` wherever something is left out.
    pub fn passage(&self, text: &str, room: usize) -> String {
        if text.len() <= room {
            return text.to_owned();
        }
        let room = room.saturating_sub(2 * (ELLIPSIS.len() + 1));
        // The rest of the room is for the words around the matches.
        let matches = self.best_matches(text, room * 2 / 3);
        // An entry opens with its subject, so the opening stays if the matches are in sight of it.
        let mut start = 0;
        if matches.end + 2 * LONGEST_WORD > room {
            start = matches.start.saturating_sub((room - matches.len()) / 2).min(text.len() - room);
        }
        let start = word_start(text, start, matches.start);
        let end = word_end(text, text.len().min(start + room)).max(start);
        let mut passage = text[start..end].trim().to_owned();
        if start > 0 {
            passage = format!("{ELLIPSIS} {passage}");
        }
        if end < text.len() {
            passage = format!("{passage} {ELLIPSIS}");
        }
        passage
    }

    /// From the first to the last of those matches within `span` bytes whose terms weigh the most.
    fn best_matches(&self, text: &str, span: usize) -> Range<usize> {
        let patterns = Patterns::new(self);
        let mut matches: Vec<(usize, Terms)> = Vec::new();
        Matcher::new(&patterns).scan(text.as_bytes(), |at, marks| matches.push((at, marks.any())));
        matches.sort_unstable();
        let mut best = 0..0;
        let mut best_weight = 0.0;
        for (index, (start, _)) in matches.iter().enumerate() {
            let mut held: Terms = 0;
            let mut end = *start;
            for (at, terms) in matches[index..].iter().take_while(|(at, _)| at - start <= span) {
                if terms & !held != 0 {
                    held |= terms;
                    end = *at;
                }
            }
            let weight: f32 = each(held).map(|term| self.terms[term].weight).sum();
            if weight > best_weight {
                best = *start..end;
                best_weight = weight;
            }
        }
        best
    }
}

/// The start of the next word from `at` on, but not after `limit`. Text without spaces is cut at a character.
fn word_start(text: &str, at: usize, limit: usize) -> usize {
    if at == 0 {
        return 0;
    }
    let near = || at..=limit.min(at + LONGEST_WORD);
    let after_space = near().find(|at| text.as_bytes()[at - 1].is_ascii_whitespace());
    after_space.or_else(|| (at..text.len()).find(|at| text.is_char_boundary(*at))).unwrap_or(text.len())
}

/// The end of the last word that ends by `at`.
fn word_end(text: &str, at: usize) -> usize {
    let near = || (at.saturating_sub(LONGEST_WORD)..=at).rev();
    let before_space = near().find(|at| text.as_bytes().get(*at).is_none_or(u8::is_ascii_whitespace));
    before_space.or_else(|| near().find(|at| text.is_char_boundary(*at))).unwrap_or(0)
}
