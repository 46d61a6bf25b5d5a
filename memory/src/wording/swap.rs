//! A correction that only exchanges a few words, as "5433" for "6000", which other texts can then follow.

use super::stems;

const MOST_WORDS: usize = 3;

pub struct Swap {
    old: String,
    new: String,
}

impl Swap {
    /// `None` if the two differ in more, or only in words that carry no meaning.
    pub fn between(old: &str, new: &str) -> Option<Self> {
        let [old, new]: [Vec<&str>; 2] = [old, new].map(|text| text.split_whitespace().collect());
        let before = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let after = old[before..].iter().rev().zip(new[before..].iter().rev()).take_while(|(a, b)| a == b).count();
        let differing = |words: &[&str]| {
            let words = &words[before..words.len() - after];
            let text = words.join(" ").trim_matches(|c| ".,;:!?()`*\"".contains(c)).to_owned();
            (words.len() <= MOST_WORDS && !stems(&text).is_empty()).then_some(text)
        };
        Some(Self { old: differing(&old)?, new: differing(&new)? })
    }

    pub fn has_old(&self, text: &str) -> bool {
        place_of(&self.old, text).is_some()
    }

    /// The text with the new words, if it has the old ones and not those.
    pub fn made_in(&self, text: &str) -> Option<String> {
        let at = place_of(&self.old, text).filter(|_| place_of(&self.new, text).is_none())?;
        Some([&text[..at], &self.new, &text[at + self.old.len()..]].concat())
    }
}

/// Where a text has these words whole.
fn place_of(words: &str, text: &str) -> Option<usize> {
    let is_whole = |at: &usize| {
        !text[..*at].ends_with(char::is_alphanumeric) && !text[at + words.len()..].starts_with(char::is_alphanumeric)
    };
    text.match_indices(words).map(|(at, _)| at).find(is_whole)
}
