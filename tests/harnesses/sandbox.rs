//! `--allow-writes`, from inside the harnesses' own sandboxes and permission checks.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::Machine;
use memrepo_test_support::harness::put_on_path;

use crate::story::*;

const KEPT: &str = "The staging cluster is called heron";
const SAVED: &str = "Releases are cut on Thursdays";
const REFUSED: &str = "Lunch is at noon";
const SANDBOX_ON: &str = r#"{"sandbox": {"enabled": true, "failIfUnavailable": true}}"#;

/// Has the model run memrepo as its prompt names it, once for each line of arguments. Returns what each run said.
fn run(harness: Harness, machine: &Machine, tool: &str, lines: &[&str]) -> Vec<String> {
    let turn = harness.turn(machine).in_dir("code/shop");
    lines.iter().fold(turn, |turn, line| turn.shell(&format!("{tool} {line}"))).run().tool_results()
}

/// `refusal` is what the model is told when it may not write.
fn grant_and_revoke(harness: Harness, machine: &Machine, refusal: &str) {
    let faults = Faults::default();
    // A second harness keeps the tool's copy in place when the first is uninstalled.
    [harness, Pi].iter().for_each(|harness| _ = put_on_path(machine, harness.program()));
    let remote = machine.bare_remote("memory.git");
    machine.memrepo(&["install", "--yes"]).ok();
    machine.memrepo(&["remote", "set", &remote, "--private"]).ok();
    let kept = machine.memrepo(&["remember", KEPT, "--json"]).ok().json();
    let tool = &tool_in(&harness.turn(machine).run().prompt());
    let remember = |fact: &str| format!("remember \"{fact}\"");

    faults.of(harness, &run(harness, machine, tool, &[&remember(REFUSED)])[0]).has(refusal);

    machine.memrepo(&["install", "--yes", "--allow-writes"]).ok();
    let forget = format!("forget {}", kept["id"].as_str().unwrap());
    let lines = [&remember(SAVED), "recall \"staging cluster\"", "recall", "sync", &forget, "uninstall --yes"];
    let said = run(harness, machine, tool, &lines);
    faults.of(harness, &said[0]).has("Remembered").never("not updated");
    faults.of(harness, &said[1]).has(KEPT);
    faults.of(harness, &said[2]).has(SAVED);
    faults.of(harness, &said[4]).has("Forgot");
    // The grant covers no other command.
    faults.prompt(machine, harness).once(SAVED).never(KEPT);
    let pushed = machine.git(&remote, &["show", "main:MEMORY.md"]);
    assert!(pushed.contains(&format!("{SAVED} [source: {}", harness.name())), "{pushed}\n{said:#?}");
    assert!(machine.read(".pi/agent/AGENTS.md").contains(SAVED));

    machine.memrepo(&["uninstall", "--yes", "--harness", harness.name()]).ok();
    faults.of(harness, &run(harness, machine, tool, &[&remember(REFUSED)])[0]).has(refusal);
    let repo = machine.text_under(REPO);
    assert!(repo.contains(SAVED) && !repo.contains(REFUSED), "{repo}");
}

/// The tool is not on PATH here, so digests and grants name its copy, by a path that needs quotes.
fn without_the_tool_on_path() -> Machine {
    let machine = Machine::with_home_named(env!("CARGO_BIN_EXE_memrepo"), "my home");
    std::fs::remove_file(machine.outside("bin/memrepo")).unwrap();
    machine
}

#[test]
fn codex_writes_from_its_sandbox_only_while_allowed() {
    grant_and_revoke(Codex, &crate::machine(), "--allow-writes");
}

#[test]
fn codex_runs_the_tools_copy() {
    grant_and_revoke(Codex, &without_the_tool_on_path(), "--allow-writes");
}

#[test]
fn claude_code_needs_no_approval_only_while_allowed() {
    grant_and_revoke(ClaudeCode, &crate::machine(), "requires approval");
}

#[test]
fn claude_code_runs_the_tools_copy_from_its_sandbox() {
    let (machine, faults) = (without_the_tool_on_path(), Faults::default());
    machine.write(".claude/settings.json", SANDBOX_ON);
    grant_and_revoke(ClaudeCode, &machine, "requires approval");
    assert_eq!(machine.read(".claude/settings.json"), SANDBOX_ON);

    // Approval alone does not get a command out of the sandbox, and the error says what does.
    let approved = ClaudeCode.turn(&machine).args(&["--allowedTools", "Bash"]);
    let outcome = approved.shell(&format!("~/.local/bin/memrepo remember \"{REFUSED}\"")).run();
    faults.of(ClaudeCode, &outcome.tool_results()[0]).has("Read-only file system").has("--allow-writes");
}
