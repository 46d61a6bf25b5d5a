//! Real harnesses against a mock model. See docs/testing.md.

mod launcher;
mod rig;

use memrepo_test_support::Machine;

fn machine() -> Machine {
    Machine::new(env!("CARGO_BIN_EXE_memrepo"))
}
