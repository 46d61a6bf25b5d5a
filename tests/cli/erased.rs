//! What is forgotten or scrubbed comes back by no dream, address or stale copy, and takes nothing else with it.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::travel::{first, history, restored};

const MEMORY: &str = "agent-memory/MEMORY.md";

fn sync(machine: &Machine) {
    machine.memrepo(&["sync"]).ok();
}

/// Dreams the entries that have these words into one.
fn dream(machine: &Machine, origins: &[&str], result: &str) {
    let ids: Vec<String> = origins.iter().map(|words| machine.id_of(words)).collect();
    let started = machine.memrepo(&["dream", "start", "--json"]).ok().json();
    let file = format!("{}/MEMORY.md", started["checkout"].as_str().unwrap());
    let text = machine.read(&file);
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let is_origin = |line: &String| origins.iter().any(|words| line.contains(words));
    let at = lines.iter().position(is_origin).unwrap();
    lines.retain(|line| !is_origin(line));
    lines.insert(at, format!("- {result} [from: {}]", ids.join(" ")));
    machine.write(file, lines.join("\n") + "\n");
    machine.memrepo(&["dream", "finish", "--yes"]).ok();
    assert!(machine.read(MEMORY).contains(result));
}

fn forget(machine: &Machine, words: &str) {
    machine.memrepo(&["forget", &machine.id_of(words)]).ok();
    sync(machine);
}

#[test]
fn a_fact_that_a_dream_merged_with_a_forgotten_one_stays_in_use() {
    let (a, remote) = first(&[]);
    a.remembers("The office opens at nine");
    a.remembers("Parking is free");
    sync(&a);
    let b = restored(&remote, &[]);
    dream(&b, &["office", "Parking"], "The office opens at nine. Parking is free");
    sync(&b);
    forget(&a, "office");
    sync(&b);
    for machine in [&a, &b] {
        assert_eq!(machine.text_under(REPO).matches("Parking is free").count(), 1);
        assert!(machine.read(CODEX).contains("Parking is free"));
        assert!(!machine.text_under(REPO).contains("office"));
    }
}

#[test]
fn a_second_dream_does_not_revive_what_was_forgotten_before_the_first() {
    let (a, remote) = first(&[]);
    a.remembers("Takes the blue heron tablets each single morning");
    sync(&a);
    let b = restored(&remote, &[]);
    dream(&b, &["heron"], "Takes blue heron tablets each morning");
    sync(&b);
    let c = restored(&remote, &[]);
    dream(&c, &["heron"], "Takes heron tablets each morning");
    forget(&a, "heron");
    sync(&c);
    assert!(!c.text_under(REPO).contains("heron"));
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_that_another_machine_has_refills_a_scrub() {
    let (a, remote) = first(&[]);
    a.write(format!("{CODEX_NOTES}/debt.md"), "- The neighbour owes nine thousand\n- Likes tea\n");
    a.remembers("The neighbour owes a long wooden ladder");
    sync(&a);
    let [dreamer, undoer, respeller, restorer] = [(); 4].map(|()| restored(&remote, &[]));
    dream(&dreamer, &["ladder"], "The neighbour owes a ladder");
    undoer.memrepo(&["forget", &undoer.id_of("ladder")]).ok();
    undoer.memrepo(&["undo"]).ok();
    forget(&a, "ladder");
    forget(&a, "thousand");
    crate::travel::scrub(&a, &remote, "echo", "");

    let respelled = format!("file://{remote}");
    respeller.memrepo(&["remote", "set", &respelled, "--private"]).ok();
    respeller.memrepo(&["sync"]).exits(2).says("--take-remote");
    restorer.memrepo(&["restore", &respelled, "--private", "--yes"]).exits(2).says("--take-remote");
    for machine in [&a, &dreamer, &undoer, &respeller] {
        machine.memrepo(&["sync", "--take-remote"]).ok();
    }
    // Codex's note still has the fact, and the ledger no longer says so.
    a.memrepo(&["uninstall", "--yes"]).ok();
    a.memrepo(&["install", "--yes"]).ok();
    std::fs::remove_dir_all(a.path(STATE_DIR)).unwrap();
    sync(&a);
    assert!(!history(&a, &remote).contains("neighbour owes"));
    assert!(a.read(CLAUDE).contains("Likes tea"));
}
