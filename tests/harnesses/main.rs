//! Real harnesses against a mock model. See docs/testing.md.

mod collect;
mod conversations;
mod dream;
mod escapes;
mod folders;
mod launcher;
mod letta;
mod limits;
mod popular;
mod reach;
mod restore;
mod rig;
mod routes;
mod sandbox;
mod story;

use memrepo_test_support::Machine;

fn machine() -> Machine {
    Machine::new(env!("CARGO_BIN_EXE_memrepo"))
}
