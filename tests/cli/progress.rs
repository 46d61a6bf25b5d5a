//! What a terminal shows while a command is slow.
#![cfg(unix)]

use std::io::Read;
use std::time::Duration;

use memrepo_memory::atomic;
use memrepo_test_support::layouts::STATE_DIR;

use crate::peer::machine;

#[test]
fn a_command_that_waits_says_so_and_leaves_no_trace_of_that() {
    let machine = machine().with_four().installed();
    let lock = atomic::lock(&machine.path(STATE_DIR).join("lock"), Duration::ZERO).unwrap();
    let (mut child, screen) = machine.memrepo_watched(&["remember", "Prefers metric units"]);
    let mut shown = std::io::BufReader::new(screen).bytes().map_while(Result::ok).map(char::from);
    let first: String = shown.by_ref().take_while(|c| *c != '.').collect();
    assert_eq!(first.trim(), "Waiting for another memrepo to finish");
    drop(lock);
    let rest: String = shown.collect();
    assert!(child.wait().unwrap().success());
    assert!(rest.ends_with(" \r"), "{rest:?}");
}
