//! Whole commands timed beside their peers, and against themselves as the repo grows.
//!
//! Usage: `scripts/bench [WORD]...`, where the words choose rows. docs/figures.md gives the method.

mod conversations;
mod corpus;
mod crowd;
mod dimensions;
mod growth;
mod large;
mod peers;
mod projects;
mod timing;

use memrepo_test_support::Machine;

/// Git knows who the user is, and flushes its commits as memrepo does.
fn machine() -> Machine {
    let machine = Machine::new(env!("CARGO_BIN_EXE_memrepo"));
    machine.write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n[core]\nfsync = committed\n");
    machine
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|word| word == name);
    println!("| Job | memrepo | Peer | Its time | Ratio | Target | |\n|---|---|---|---|---|---|---|");
    peers::ALL.iter().filter(|(name, _)| is_chosen(name)).for_each(|(_, measure)| measure());
    if is_chosen("projects") {
        projects::measure();
    }
    if is_chosen("conversations") {
        conversations::measure();
    }
    if is_chosen("crowd") {
        crowd::measure();
    }
    for (name, measure) in dimensions::ALL {
        if is_chosen(name) {
            measure();
        }
    }
    if is_chosen("large") {
        large::measure();
    }
    if is_chosen("entries") {
        growth::in_entries();
    }
    if is_chosen("commits") {
        growth::in_commits();
    }
}
