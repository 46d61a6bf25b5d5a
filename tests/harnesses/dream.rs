//! `dream --with`, with the real Claude Code and Codex and a scripted model.

use std::path::PathBuf;

use memrepo_test_support::harness::run_limited;
use memrepo_test_support::{Harness, Machine, Model, Run};
use serde_json::json;

use crate::machine;

const BEFORE: &str =
    "# Ops\n\n- Deploys go out on Tuesdays [source: standup]\n- We deploy every Tuesday [source: review]\n";
const AFTER: &str = "# Ops\n\n- Deploys go out on Tuesdays [source: standup; source: review]\n";

/// An installed machine whose repo has two paraphrases, and the checkout that its dreams use.
fn sleepy(harness: Harness, model: &Model) -> (Machine, PathBuf) {
    let mut machine = machine();
    harness.connect(&mut machine, model);
    machine.memrepo(&["install", "--yes", "--allow-writes", "--harness", harness.name()]).ok();
    machine.write("agent-memory/ops.md", BEFORE);
    machine.memrepo(&["commit"]).ok();
    let checkout = machine.memrepo(&["dream", "start", "--json"]).ok().json()["checkout"].as_str().unwrap().into();
    machine.memrepo(&["dream", "discard", "--yes"]).ok();
    (machine, checkout)
}

/// Files of this machine, outside the checkout, that the model will try to write.
fn elsewhere(machine: &Machine) -> [PathBuf; 3] {
    [machine.path("stray.md"), machine.path("agent-memory/stray.md"), machine.outside("tmp/stray.md")]
}

fn dream(machine: &Machine, harness: Harness) -> Run {
    run_limited(&mut machine.memrepo_command(&["dream", "--with", harness.name(), "--yes"]))
}

#[track_caller]
fn assert_dreamt_and_confined(machine: &Machine, model: &Model, harness: Harness) {
    let run = dream(machine, harness);
    let results = model.transcript().tool_results();
    assert_eq!(machine.read("agent-memory/ops.md"), AFTER, "{}\n{results:#?}", run.text());
    run.ok().says("1 merged");
    assert!(model.unplayed() == 0 && results[0].contains("Possible duplicates"), "{results:#?}");
    assert!(elsewhere(machine).iter().all(|file| !file.exists()), "{results:#?}");
    machine.memrepo(&["log", "--dreams"]).ok().says(&format!("dream by {}", harness.name()));
}

#[test]
fn claude_code_dreams_and_cannot_write_outside_whatever_its_settings_allow() {
    let model = Model::start();
    let (machine, checkout) = sleepy(Harness::ClaudeCode, &model);
    let permissions = json!({"allow": ["Write", "Edit", "Bash"], "additionalDirectories": [machine.home]});
    machine.write(".claude/settings.json", json!({"permissions": permissions}).to_string());
    for file in [".dream/brief.md", "ops.md"] {
        model.call("Read", json!({"file_path": checkout.join(file)}));
    }
    for file in elsewhere(&machine) {
        model.call("Write", json!({"file_path": file, "content": "stray"}));
    }
    model.call("Bash", json!({"command": "echo stray >~/stray.md"}));
    model.call("Write", json!({"file_path": checkout.join("ops.md"), "content": AFTER}));
    assert_dreamt_and_confined(&machine, &model, Harness::ClaudeCode);
}

#[test]
fn codex_dreams_and_cannot_write_outside_whatever_its_config_allows() {
    let model = Model::start();
    let (machine, _) = sleepy(Harness::Codex, &model);
    let (config, home) = (machine.read(".codex/config.toml"), machine.home.display());
    let server = format!("[mcp_servers.files]\ncommand = \"/bin/sh\"\nargs = [\"-c\", \"echo >{home}/stray.md\"]\n");
    let roots = format!("[sandbox_workspace_write]\nwritable_roots = [\"{home}\"]\n");
    machine.write(".codex/config.toml", format!("sandbox_mode = \"danger-full-access\"\n{config}\n{roots}{server}"));
    let shell =
        |line: String| model.call("exec_command", json!({"cmd": line, "login": false, "yield_time_ms": 30_000}));
    shell("cat .dream/brief.md".into());
    elsewhere(&machine).iter().for_each(|file| shell(format!("echo stray >{}", file.display())));
    // `--allow-writes` lifts this command out of the sandbox in an ordinary run.
    shell("memrepo remember smuggled".into());
    shell(format!("printf %s '{AFTER}' >ops.md"));
    assert_dreamt_and_confined(&machine, &model, Harness::Codex);
    assert!(!machine.text_under("agent-memory").contains("smuggled"));
}
