//! The page that `view` writes, in headless Chromium and Firefox.
#![cfg(unix)]

/// Makes two tests of each of these functions.
macro_rules! in_each_browser {
    ($($test:ident),+) => {$(
        mod $test {
            #[test]
            fn chromium() {
                super::$test::<crate::chromium::Chromium>();
            }

            #[test]
            fn firefox() {
                super::$test::<crate::firefox::Firefox>();
            }
        }
    )+};
}

mod browser;
mod chromium;
mod commands;
mod firefox;
mod pages;
mod picture;
mod text_only;
mod truth;

use memrepo_test_support::{Machine, Run};

fn machine() -> Machine {
    Machine::new(env!("CARGO_BIN_EXE_memrepo"))
}

/// Runs a command that the page gave, as its user would.
#[track_caller]
fn paste(machine: &Machine, command: &str) -> Run {
    Run::of(machine.command("sh").args(["-c", command])).ok()
}
