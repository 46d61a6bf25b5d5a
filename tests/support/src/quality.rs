//! Scoring `recall` against questions whose answers are known.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use crate::Machine;

/// For each question asked, the place of the first right hit among the first ten, from 1.
#[derive(Clone, Debug, Default)]
pub struct Ranks(pub Vec<Option<usize>>);

impl Ranks {
    /// Asks a question of a folder. `is_right` judges a hit by its source, or by its path if it has none.
    pub fn ask(&mut self, machine: &Machine, folder: &Path, question: &str, is_right: impl Fn(&str) -> bool) {
        let run =
            machine.memrepo(&["recall", "--repo", folder.to_str().unwrap(), "--json", "--limit", "10", "--", question]);
        let found = run.json();
        let hits = found["hits"].as_array().unwrap_or_else(|| panic!("{}", run.text()));
        let place = hits.iter().position(|hit| hit["source"].as_str().or(hit["path"].as_str()).is_some_and(&is_right));
        self.0.push(place.map(|place| place + 1));
    }

    /// The percentage of questions that one of the first `k` hits answers.
    pub fn hit_at(&self, k: usize) -> f64 {
        100.0 * self.0.iter().flatten().filter(|rank| **rank <= k).count() as f64 / self.0.len() as f64
    }
}

impl fmt::Display for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:4} questions", self.0.len())?;
        [1, 5, 10].into_iter().try_for_each(|k| write!(f, "   hit@{k} {:5.1}%", self.hit_at(k)))
    }
}

/// The question with one typo, which is the same on every run. It is in one of the words of five letters or more, and
/// after the first letter: a letter is dropped, doubled, swapped with the one before, or replaced by the key beside it.
pub fn with_typo(question: &str) -> String {
    const KEYS: &str = "qwertyuiopo asdfghjklk zxcvbnmn";
    let seed = question.bytes().fold(0_u64, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
    let mut rng = fastrand::Rng::with_seed(seed);
    let words: Vec<&str> = question.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() >= 5).collect();
    let Some(word) = rng.choice(words) else { return question.to_owned() };
    let mut typo: Vec<char> = word.chars().collect();
    while typo.iter().copied().eq(word.chars()) {
        let at = rng.usize(1..typo.len());
        match rng.u8(..4) {
            0 => _ = typo.remove(at),
            1 => typo.insert(at, typo[at]),
            2 => typo.swap(at.max(2) - 1, at.max(2)),
            _ => typo[at] = KEYS.chars().skip_while(|key| !key.eq_ignore_ascii_case(&typo[at])).nth(1).unwrap(),
        }
    }
    question.replacen(word, &String::from_iter(typo), 1)
}

/// The ranks on the technical memories in `tests/data/technical`, by kind of question.
/// `spell` gives each question as it is typed.
pub fn technical(machine: &Machine, spell: fn(&str) -> String) -> BTreeMap<String, Ranks> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../data/technical");
    let mut ranks: BTreeMap<String, Ranks> = BTreeMap::new();
    for line in
        std::fs::read_to_string(data.join("questions.tsv")).unwrap().lines().filter(|line| !line.starts_with('#'))
    {
        let [kind, answer, question] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not three columns: {line}")
        };
        ranks
            .entry(kind.to_owned())
            .or_default()
            .ask(machine, &data.join("memory"), &spell(question), |hit| hit == answer);
    }
    ranks
}
