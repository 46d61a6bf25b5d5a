//! What other commands can do while a sync waits for its remote.

use std::process::Stdio;
use std::time::Duration;

use memrepo_test_support::layouts::*;

use crate::peer::{Peer, fleet};

/// Runs a sync whose push hangs until `meanwhile` has returned, and returns what it printed.
fn during_a_push(peer: &Peer, meanwhile: impl FnOnce()) -> String {
    let hook = format!("{REPO}/.git/hooks/pre-push");
    peer.write(&hook, "#!/bin/sh\nrm \"$0\"; touch ~/began; until [ -e ~/go ]; do sleep 0.05; done\n");
    memrepo_test_support::make_executable(peer.path(&hook));
    let mut sync = peer.memrepo_command(&["sync"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !peer.path("began").exists() {
        assert!(sync.try_wait().unwrap().is_none(), "the sync ended before it pushed");
        std::thread::sleep(Duration::from_millis(20));
    }
    meanwhile();
    assert!(sync.try_wait().unwrap().is_none(), "the other command had to wait for the sync");
    peer.write("go", "");
    let output = sync.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
    said
}

fn served() -> (String, Peer) {
    let (remote, [a]) = fleet(&["Prefers tea"]);
    a.mkdir(".hermes/memories");
    a.memrepo(&["install", "--yes"]).ok();
    a.hermes_adds("Keeps bees");
    (remote, a)
}

#[test]
fn saving_and_forgetting_go_on_and_are_not_undone() {
    let (_, a) = served();
    let said = during_a_push(&a, || {
        a.remember("Takes trains");
        a.forget("Prefers tea");
    });
    assert!(said.contains("Collected 1 entry from hermes") && said.contains("2 commits not pushed"), "{said}");
    a.sync().never_says("Collected");
    assert_eq!(a.facts(), ["Keeps bees", "Takes trains"]);
    assert!(a.read(HERMES).contains("Takes trains") && !a.read(HERMES).contains("Prefers tea"));
    assert!(a.review_items().is_empty());
}

#[test]
fn a_second_sync_may_overtake_the_first() {
    let (remote, a) = served();
    let said = during_a_push(&a, || {
        a.remember("Takes trains");
        a.sync().says("pushed");
    });
    assert!(!said.contains("rewritten") && !said.contains("not pushed"), "{said}");
    assert_eq!(a.tip_of(&remote), a.head());
}

#[test]
fn an_uninstall_is_not_undone() {
    let (_, a) = served();
    during_a_push(&a, || _ = a.memrepo(&["uninstall", "--yes"]).ok());
    assert_eq!(a.hermes_entries(), ["Keeps bees"]);
}
