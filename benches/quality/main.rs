//! How often `recall` finds the answer: `cargo bench --bench quality [-- LOCOMO.json LONGMEMEVAL/]`.
//!
//! The technical set is always scored. The methods are in `docs/figures.md`.

mod locomo;
mod longmemeval;

use std::path::Path;

use anyhow::Result;
use memrepo_test_support::Machine;
use memrepo_test_support::quality::{technical, with_typo};

fn machine() -> Machine {
    Machine::new(env!("CARGO_BIN_EXE_memrepo"))
}

fn main() -> Result<()> {
    let machine = machine();
    println!("Technical memories (model-labelled)");
    let mistyped = technical(&machine, with_typo);
    for (kind, ranks) in technical(&machine, str::to_owned) {
        println!("  {kind:12}{ranks}\n    {:10}{}", "one typo", mistyped[&kind]);
    }
    for path in std::env::args().skip(1).filter(|arg| !arg.starts_with("--")) {
        if Path::new(&path).is_dir() {
            longmemeval::score(Path::new(&path))?;
        } else {
            locomo::score(&machine, &path)?;
        }
    }
    Ok(())
}
