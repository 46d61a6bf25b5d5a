//! Finding entries in what people and agents say, where they are seldom word for word.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{Stems, denies, sentences, share, stems};

/// How much of an entry's words a line must have, in hundredths.
const MOST: usize = 66;
/// A shorter sentence of an entry could be about anything.
const FEWEST_WORDS: usize = 3;

/// The hashes of the words of an entry, or of one of its sentences.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Wording(Stems);

impl Wording {
    /// The entry as a whole, and each of its sentences.
    pub fn all_in(entry: &str) -> Vec<Self> {
        let parts = sentences(entry).into_iter().map(|sentence| telling(&sentence));
        parts.filter(|words| words.len() >= FEWEST_WORDS).chain([telling(entry)]).map(Self).collect()
    }
}

/// A text's stems, and one more if it denies something.
fn telling(text: &str) -> Stems {
    let mut all = stems(text);
    if denies(text) {
        all.insert(0);
    }
    all
}

pub struct Retellings {
    gone: Vec<Stems>,
    holders: HashMap<u64, Vec<usize>>,
    /// For each of `gone`, the entries in use that are much the same, such as its correction.
    kin: Vec<Vec<Stems>>,
}

impl Retellings {
    pub fn of<'a>(gone: Vec<Wording>, in_use: impl Iterator<Item = &'a str>) -> Self {
        let gone: Vec<Stems> = gone.into_iter().map(|wording| wording.0).collect();
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::new();
        for (at, words) in gone.iter().enumerate() {
            words.iter().for_each(|word| holders.entry(*word).or_default().push(at));
        }
        let mut all = Self { kin: vec![Vec::new(); gone.len()], gone, holders };
        for entry in in_use {
            let words = telling(entry);
            for at in all.told_by(&words) {
                if words.len() <= 2 * all.gone[at].len() {
                    all.kin[at].push(words.clone());
                }
            }
        }
        all
    }

    fn told_by(&self, said: &Stems) -> BTreeSet<usize> {
        let near = said.iter().filter_map(|word| self.holders.get(word)).flatten().copied();
        near.filter(|at| share(&self.gone[*at], said) >= MOST).collect()
    }

    /// Whether a line of the text tells what has gone, beyond what an entry in use says of it. In doubt it does.
    pub fn are_in(&self, text: &str) -> bool {
        let tells_one = |line: &str| {
            let said = telling(line);
            self.told_by(&said).into_iter().any(|at| {
                let shared = &self.gone[at] & &said;
                let is_whole = shared == self.gone[at];
                !self.kin[at].iter().any(|kin| if is_whole { *kin == shared } else { kin.is_superset(&shared) })
            })
        };
        !self.gone.is_empty() && text.lines().any(tells_one)
    }
}

/// Of several texts, the place of the one that has most of an entry's words.
pub fn closest<'a>(entry: &str, texts: impl Iterator<Item = &'a str>) -> Option<usize> {
    let own = stems(entry);
    let shares = texts.enumerate().map(|(at, text)| (share(&own, &stems(text)), at));
    shares.filter(|(shared, _)| *shared > 0).max().map(|(_, at)| at)
}
