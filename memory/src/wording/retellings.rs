//! Finding entries in what people and agents say, where they are seldom word for word.

use std::collections::HashMap;

use super::{Stems, sentences, share, stems};

/// How much of an entry's words a line must have, in hundredths.
const MOST: usize = 66;
/// A shorter sentence of an entry could be about anything.
const FEWEST_WORDS: usize = 3;

pub struct Retellings {
    /// Each entry as a whole, and each of its sentences.
    pieces: Vec<Stems>,
    holders: HashMap<u64, Vec<usize>>,
}

impl Retellings {
    pub fn of(entries: Vec<String>) -> Self {
        let mut pieces: Vec<Stems> = entries.iter().map(|entry| stems(entry)).collect();
        let parts = entries.iter().flat_map(|entry| sentences(entry)).map(|sentence| stems(&sentence));
        pieces.extend(parts.filter(|words| words.len() >= FEWEST_WORDS));
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::new();
        for (at, words) in pieces.iter().enumerate() {
            words.iter().for_each(|word| holders.entry(*word).or_default().push(at));
        }
        Self { pieces, holders }
    }

    /// Whether a line of the text tells one of the entries. In doubt it does.
    pub fn are_in(&self, text: &str) -> bool {
        let tells_one = |line: &str| {
            let said = stems(line);
            let mut near = said.iter().filter_map(|word| self.holders.get(word)).flatten();
            near.any(|at| share(&self.pieces[*at], &said) >= MOST)
        };
        !self.pieces.is_empty() && text.lines().any(tells_one)
    }
}

/// Of several texts, the place of the one that has most of an entry's words.
pub fn closest<'a>(entry: &str, texts: impl Iterator<Item = &'a str>) -> Option<usize> {
    let own = stems(entry);
    let shares = texts.enumerate().map(|(at, text)| (share(&own, &stems(text)), at));
    shares.filter(|(shared, _)| *shared > 0).max().map(|(_, at)| at)
}
