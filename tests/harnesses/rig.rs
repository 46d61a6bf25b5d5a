//! The drivers themselves, without memrepo. A failure here means that a harness or the rig has changed.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::harness::{Outcome, routes, run_limited};
use memrepo_test_support::{Machine, Model};
use serde_json::json;

use crate::machine;

const MARKER: &str = "The staging cluster is called heron";
const FACT: &str = "Releases are cut on Thursdays";

/// A machine where the harness has made its own folder, and `file` in that folder holds the marker.
fn started(harness: Harness, folder: &str, file: &str) -> Machine {
    let machine = machine();
    harness.start(&machine);
    assert!(machine.path(folder).is_dir(), "{folder} was not made");
    machine.append(format!("{folder}/{file}"), format!("\n- {MARKER}\n"));
    machine
}

#[track_caller]
fn assert_holds(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

/// The marker was loaded, while the fact reached the model only through the call that saved it.
#[track_caller]
fn assert_loaded_and_saved(outcome: &Outcome, store: &str) {
    assert_holds(&outcome.prompt(), MARKER);
    assert!(!outcome.prompt().contains(FACT));
    assert_holds(&outcome.sent(), FACT);
    assert_holds(store, FACT);
}

#[test]
fn claude_code_loads_a_rule_and_saves_a_note_for_its_project() {
    let machine = started(ClaudeCode, ".claude", "rules/team.md");
    let outcome = ClaudeCode.save(&machine, "code/shop", FACT);
    assert_loaded_and_saved(&outcome, &machine.text_under(".claude/projects"));
    assert_eq!(outcome.tool_results().len(), 2);

    ClaudeCode.save(&machine, "code/shop", "Prices are in cents");
    let prompt = ClaudeCode.turn(&machine).in_dir("code/shop").run().prompt();
    assert_holds(&prompt, "(note-releases-are-cut-on-thursdays.md)");
    assert_holds(&prompt, "(note-prices-are-in-cents.md)");
}

#[test]
fn codex_loads_its_instructions_and_saves_a_note() {
    let machine = started(Codex, ".codex", "AGENTS.md");
    let outcome = Codex.save(&machine, "", FACT);
    assert_loaded_and_saved(&outcome, &machine.text_under(".codex/memories_v2/extensions/ad_hoc/notes"));
}

#[test]
fn codex_saves_in_its_first_memory_layout_where_that_exists() {
    let machine = machine();
    machine.mkdir(".codex/memories");
    Codex.save(&machine, "", FACT);
    assert_holds(&machine.text_under(".codex/memories/extensions/ad_hoc/notes"), FACT);
}

#[test]
fn openclaw_loads_its_instructions_searches_and_saves() {
    let machine = started(OpenClaw, ".openclaw/workspace", "AGENTS.md");
    machine.write(".openclaw/workspace/memory/topics/billing.md", "- Invoices are numbered by quarter\n");
    let outcome = OpenClaw.save(&machine, "", FACT);
    assert_loaded_and_saved(&outcome, &machine.read(".openclaw/workspace/MEMORY.md"));
    assert_holds(&Harness::openclaw_searches(&machine, &["invoices"]).tool_results()[0], "numbered by quarter");
}

#[test]
fn hermes_loads_and_saves_memory() {
    let machine = started(Hermes, ".hermes", "memories/USER.md");
    let outcome = Hermes.save(&machine, "", FACT);
    assert_loaded_and_saved(&outcome, &machine.read(".hermes/memories/MEMORY.md"));
}

#[test]
fn letta_loads_and_commits_memory() {
    let machine = machine();
    Letta.start(&machine);
    let memory = Harness::letta_memory(&machine);
    machine.append(memory.join("human.md"), format!("\n- {MARKER}\n"));
    machine.commit_all(&memory);
    let outcome = Letta.save(&machine, "", FACT);
    assert_loaded_and_saved(&outcome, &machine.git(&memory, &["show", "HEAD"]));
}

#[test]
fn pi_loads_its_instructions() {
    let machine = started(Pi, ".pi/agent", "AGENTS.md");
    assert_holds(&Pi.turn(&machine).run().prompt(), MARKER);
}

#[test]
fn deep_agents_loads_and_edits_memory() {
    let machine = machine();
    // The first fact goes into the empty file that a first run makes, and the second after it.
    DeepAgents.save(&machine, "", MARKER);
    let outcome = DeepAgents.save(&machine, "", FACT);
    let store = machine.read(".deepagents/agent/AGENTS.md");
    assert_loaded_and_saved(&outcome, &store);
    assert_holds(&store, MARKER);
}

#[test]
fn gitagent_loads_its_instructions_and_commits_memory() {
    let machine = started(GitAgent, Harness::GITAGENT_FOLDER, "AGENTS.md");
    let outcome = GitAgent.save(&machine, "", FACT);
    let committed = machine.git(Harness::GITAGENT_FOLDER, &["show", "HEAD:memory/MEMORY.md"]);
    assert_loaded_and_saved(&outcome, &committed);
}

#[test]
fn droid_loads_its_instructions() {
    let machine = started(Droid, ".factory", "AGENTS.md");
    assert_holds(&Droid.turn(&machine).run().prompt(), MARKER);
}

#[test]
fn codex_runs_commands_in_a_sandbox_that_guards_the_home() {
    let machine = machine();
    let turn = Codex.turn(&machine).in_dir("code/shop").workspace_write();
    let outcome = turn.shell("touch inside && command -v memrepo").shell("touch ~/outside").run();
    let results = outcome.tool_results();
    assert_holds(&results[0], "bin/memrepo");
    assert_holds(&results[1], "Read-only file system");
    assert!(machine.path("code/shop/inside").exists());
    assert!(!machine.path("outside").exists());
}

#[test]
fn claude_code_runs_a_command_only_when_it_is_allowed() {
    let machine = machine();
    let turn = || ClaudeCode.turn(&machine).shell("git init -q ~/made && command -v memrepo");
    turn().run();
    assert!(!machine.path("made").exists());
    let outcome = turn().args(&["--allowedTools", "Bash"]).run();
    assert_holds(&outcome.tool_results()[0], "bin/memrepo");
    assert!(machine.path("made").exists());
}

#[test]
fn a_connected_harness_reaches_the_model_when_another_program_starts_it() {
    for (harness, line) in
        [(ClaudeCode, "claude -p 'Tidy the notes'"), (Codex, "codex exec --skip-git-repo-check 'Tidy the notes'")]
    {
        let (mut machine, model) = (machine(), Model::start());
        model.answer("All tidy.");
        harness.connect(&mut machine, &model);
        run_limited(machine.command("sh").args(["-c", line])).ok().says("All tidy.");
        assert_holds(&model.transcript().prompt(), "Tidy the notes");
    }
}

#[test]
fn skills_add_installs_the_skill() {
    let machine = machine();
    let agents = ["claude-code", "codex", "openclaw", "hermes-agent"];
    routes::skills_add(&machine, &routes::checkout(&machine), &agents);
    for folder in [".agents", ".claude", ".openclaw", ".hermes"] {
        assert_holds(&machine.read(format!("{folder}/skills/memrepo/SKILL.md")), "name: memrepo");
    }
}

#[test]
fn claude_code_validates_and_loads_the_plugin() {
    let machine = machine();
    let repo = routes::checkout(&machine);
    for folder in [repo.clone(), format!("{repo}/skill")] {
        ClaudeCode.cli(&machine, &["plugin", "validate", "--strict", &folder]).ok();
    }
    routes::claude_plugin(&machine, &repo);
    let outcome = ClaudeCode.turn(&machine).call("Skill", json!({"skill": "memrepo:memrepo"})).run();
    assert_holds(&outcome.prompt(), "memrepo:memrepo");
    assert_holds(&outcome.sent(), "references/plain-git.md");
}

#[test]
fn codex_lists_the_plugins_skill() {
    let machine = machine();
    routes::codex_plugin(&machine, &routes::checkout(&machine));
    assert_holds(&Codex.turn(&machine).run().prompt(), "memrepo:memrepo");
}

#[test]
fn openclaw_lists_the_plugins_skill() {
    let machine = machine();
    routes::openclaw_plugin(&machine, &routes::checkout(&machine));
    assert_holds(&OpenClaw.turn(&machine).run().prompt(), "<name>memrepo</name>");
}
