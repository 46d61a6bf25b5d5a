//! Single files far larger than usual, against themselves at a tenth of the size.

use memrepo_test_support::layouts::REPO;

use crate::corpus::Corpus;
use crate::growth::{Costs, MOST_MEGABYTES, ROUNDS, table};
use crate::machine;

const HERMES_ENTRIES: usize = 2000;
/// Just under the limit for a file, in about 250,000 entries.
const NOTE_BYTES: usize = 31 << 20;

fn rewrite_hermes(costs: &mut Costs, entries: usize) {
    let (machine, mut corpus) = (machine().with_five(), Corpus::new(100));
    machine.hermes_edits(|all| all.extend((0..entries).map(|_| corpus.sentence())));
    let machine = machine.installed();
    // With half of them gone, the file would count as reset, and no entry would be paired with its successor.
    machine.hermes_edits(|all| all.iter_mut().take(entries * 45 / 100).for_each(|entry| *entry = corpus.sentence()));
    costs.run("`sync`, after Hermes rewrote 45% of 2,000 entries", &machine, "", &["sync"]);
}

fn commit_note(costs: &mut Costs, bytes: usize) {
    let (machine, mut corpus) = (machine().with_five().installed(), Corpus::new(100));
    let mut note = String::new();
    while note.len() < bytes {
        note += &corpus.entry();
    }
    machine.write(format!("{REPO}/large.md"), note);
    costs.run("`commit`, of a new note of 31 MiB", &machine, "", &["commit"]);
}

pub fn measure() {
    let costs = [10, 1].map(|part| {
        let mut costs = Costs::default();
        for _ in 0..ROUNDS {
            rewrite_hermes(&mut costs, HERMES_ENTRIES / part);
            commit_note(&mut costs, NOTE_BYTES / part);
        }
        costs
    });
    table(["a tenth", "all"], costs, MOST_MEGABYTES);
}
