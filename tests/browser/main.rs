//! The page that `view` writes, in headless Chromium.
#![cfg(unix)]

mod chromium;
mod commands;
mod pages;
mod picture;
mod text_only;

use memrepo_test_support::{Machine, Run};

fn machine() -> Machine {
    Machine::new(env!("CARGO_BIN_EXE_memrepo"))
}

/// Runs a command that the page gave, as its user would.
#[track_caller]
fn paste(machine: &Machine, command: &str) -> Run {
    Run::of(machine.command("sh").args(["-c", command])).ok()
}
