//! What is typed to each real harness is found from another, and nothing that a harness adds to it.

use std::path::PathBuf;

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::layouts::CONFIG;

use crate::story::machine_with;

const PROJECT: &str = "code/shop";

#[track_caller]
fn assert_found_and_nothing_else(typed_to: &[Harness]) {
    let machine = machine_with(&[typed_to, &[Codex]].concat());
    machine.checkout(PROJECT, Some("https://example.com/acme/shop"));
    machine.write(format!("{PROJECT}/AGENTS.md"), "Injected: the marmalade rule\n");
    machine.write(format!("{PROJECT}/CLAUDE.md"), "Injected: the marmalade rule\n");
    machine.memrepo(&["install", "--yes", "--conversations"]).ok();
    machine.append(CONFIG, "\n[harness.openclaw]\ntrusted = true\n");
    machine.remembers("Keeps marmalade in the cellar");
    let words = |harness: &Harness| format!("The zeppelin for {} leaves at dawn", harness.name());
    for harness in typed_to {
        harness.turn(&machine).recorded().in_dir(PROJECT).message(&words(harness)).run();
    }

    let started = machine.memrepo(&["dream", "start", "--conversations", "--json"]).ok().json();
    let batch = machine.read(PathBuf::from(started["checkout"].as_str().unwrap()).join(".dream/conversations.md"));
    // OpenCode puts quotes around what it is given on its command line.
    let mut quoted: Vec<&str> =
        batch.lines().filter_map(|line| Some(line.strip_prefix("> ")?.trim_matches('"'))).collect();
    // OpenClaw and Letta were greeted when they were set up.
    quoted.retain(|text| *text != "Hello.");
    assert_eq!(quoted, typed_to.iter().rev().map(words).collect::<Vec<_>>());

    let search = |words: &str| format!("memrepo recall --conversations --all-projects {words}");
    let turn = Codex.turn(&machine).recorded().in_dir(PROJECT).message("When does the zeppelin leave?");
    let outcome = turn.shell(&search("zeppelin")).shell(&search("marmalade")).run();
    let [found, injected] = &outcome.tool_results()[..] else { panic!("{:?}", outcome.tool_results()) };
    for harness in typed_to {
        assert!(found.contains(&words(harness)) && found.contains(&format!("{}:", harness.name())), "{found}");
    }
    assert!(!found.contains("When does"), "{found}");
    assert!(injected.contains("Nothing found"), "{injected}");
    assert!(outcome.prompt().contains("recall --conversations"));
}

#[test]
fn claude_code_codex_hermes_and_letta() {
    assert_found_and_nothing_else(&[ClaudeCode, Codex, Hermes, Letta]);
}

#[test]
fn openclaw_and_pi() {
    assert_found_and_nothing_else(&[OpenClaw, Pi]);
}

#[test]
fn gemini_opencode_copilot_and_qwen() {
    assert_found_and_nothing_else(&[Gemini, OpenCode, Copilot, Qwen]);
}
