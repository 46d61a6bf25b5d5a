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

/// The ranks on the technical memories in `tests/data/technical`, by kind of question.
pub fn technical(machine: &Machine) -> BTreeMap<String, Ranks> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../data/technical");
    let mut ranks: BTreeMap<String, Ranks> = BTreeMap::new();
    for line in
        std::fs::read_to_string(data.join("questions.tsv")).unwrap().lines().filter(|line| !line.starts_with('#'))
    {
        let [kind, answer, question] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not three columns: {line}")
        };
        ranks.entry(kind.to_owned()).or_default().ask(machine, &data.join("memory"), question, |hit| hit == answer);
    }
    ranks
}
