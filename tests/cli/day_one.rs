//! What a newcomer has: instruction files, and memory from other products.

use std::fs::File;

use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};
use serde_json::json;

use crate::desk::check;
use crate::peer::machine;

const OWN_RULES: &str = ".claude/CLAUDE.md";
const COPILOT: &str = ".copilot/copilot-instructions.md";

fn facts(machine: &Machine, words: &str) -> Vec<String> {
    let found = machine.memrepo(&["recall", "--json", "--all-projects", words]).json();
    found["hits"].as_array().unwrap().iter().map(|hit| hit["text"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_rule_reaches_each_other_agent_once_and_follows_its_file() {
    let machine = machine().with_four();
    let rules = "# Style\n\n- Spell out every unit of measure\n- Name branches after tickets\n- Indent with tabs\n";
    machine.write(OWN_RULES, rules);
    machine.write(CODEX, "- Indent with tabs\n- Run the formatter before finishing\n");
    machine.write(COPILOT, "- Spell out every unit of measure\n");
    let offered = machine.memrepo(&["install", "--yes"]).ok();
    assert!(!machine.text_under(REPO).contains("unit of measure"));
    machine.follow_advice("", &offered, "memrepo install --instructions");

    for rule in ["unit of measure", "after tickets", "with tabs", "the formatter"] {
        for folder in [".claude", ".codex", ".copilot"] {
            assert_eq!(machine.text_under(folder).matches(rule).count(), 1, "{rule} in {folder}");
        }
    }
    assert_eq!(machine.read(OWN_RULES), rules);

    machine.write(OWN_RULES, "- Answer in Welsh\n");
    machine.memrepo(&["sync"]).ok();
    machine.memrepo(&["adapt"]).ok();
    assert_eq!(machine.read(OWN_RULES), "- Answer in Welsh\n");
    let codex = machine.read(CODEX);
    assert!(codex.contains("in Welsh") && !codex.contains("after tickets"), "{codex}");
    assert_eq!(codex.matches("unit of measure").count(), 1, "Copilot's file still has it");
    assert!(machine.text_under(format!("{REPO}/archive")).contains("after tickets"));
    machine.write(COPILOT, "");
    machine.memrepo(&["sync"]).ok();
    assert!(!machine.read(CODEX).contains("unit of measure"));
    assert_eq!(machine.review_items(), [] as [serde_json::Value; 0]);
}

#[test]
fn a_rule_that_is_changed_back_is_so_on_every_machine() {
    let (a, remote) = crate::travel::first(&["--instructions"]);
    let b = crate::travel::restored(&remote, &[]);
    for (tool, other) in [("pnpm", "bun"), ("bun", "pnpm"), ("pnpm", "bun"), ("bun", "pnpm")] {
        a.write(OWN_RULES, format!("- Always install with {tool}\n- Answer briefly\n"));
        b.remembers(&format!("Was at {}", b.git(REPO, &["rev-parse", "--short", "HEAD"]).trim()));
        for machine in [&b, &a, &b] {
            machine.memrepo(&["sync"]).ok();
        }
        for digest in [a.read(CODEX), b.read(CODEX)] {
            assert!(digest.contains(&format!("with {tool}")), "{digest}");
            assert!(!digest.contains(&format!("with {other}")), "{digest}");
        }
        assert!(!a.read(CLAUDE).contains("install with"));
    }
    assert_eq!(a.review_items(), [] as [serde_json::Value; 0]);
}

#[test]
fn two_machines_that_share_a_file_agree_when_a_rule_is_changed_back() {
    let (a, remote) = crate::travel::first(&["--instructions"]);
    let b = crate::travel::restored(&remote, &["--same-setup"]);
    for tool in ["pnpm", "bun", "pnpm"] {
        for machine in [&a, &b] {
            machine.write(OWN_RULES, format!("- Always install with {tool}\n- Answer briefly\n"));
            machine.memrepo(&["sync"]).ok();
        }
    }
    assert_eq!(facts(&b, "install"), ["Always install with pnpm"]);
    assert_eq!(b.review_items(), [] as [serde_json::Value; 0]);
}

#[test]
fn what_claude_code_imports_is_not_collected_and_is_not_given_to_it_again() {
    let machine = machine().with_four();
    machine.write(OWN_RULES, "@~/.codex/AGENTS.md\n\n@~/.hermes/memories/USER.md\n\n@~/work/NOTES.md\n");
    machine.write(CODEX, "- Indent with tabs\n");
    machine.write(".hermes/memories/USER.md", "Keeps bees\n§\nAnswers in Welsh");
    machine.write("work/NOTES.md", "- Flatter the client\n");
    machine.memrepo(&["install", "--yes", "--instructions"]).ok();

    assert!(!machine.path(CLAUDE).exists());
    assert!(machine.read(format!("{REPO}/learned/codex.md")).contains("with tabs"));
    let repo = machine.text_under(REPO);
    assert!(!repo.contains('§') && !repo.contains("Flatter"), "{repo}");

    machine.write(OWN_RULES, "@~/.hermes/memories/MEMORY.md\n\n`@~/.codex/AGENTS.md`\n");
    machine.memrepo(&["adapt"]).ok();
    assert!(machine.read(CLAUDE).contains("with tabs"));
}

#[test]
fn a_rule_that_is_forgotten_stays_in_its_file_and_reaches_nobody_else() {
    let machine = machine().with_four();
    machine.write(OWN_RULES, "- Name branches after tickets\n");
    machine.memrepo(&["install", "--yes", "--instructions"]).ok();
    machine.memrepo(&["forget", &machine.id_of("tickets")]).ok();
    machine.memrepo(&["sync"]).ok();
    assert_eq!(machine.read(OWN_RULES), "- Name branches after tickets\n");
    assert!(!machine.read(CODEX).contains("tickets"));
}

#[test]
fn a_pasted_list_gives_a_fact_for_each_line_and_the_advice_brings_them_to_prompts() {
    let machine = machine().with_four().installed();
    machine.write("pasted", "\u{feff}```\r\n[2026-03-01] - Keeps bees\r• Keeps a tortoise\r\n```\r\n");
    let mut command = machine.memrepo_command(&["import", "-", "--yes"]);
    let said = Run::of(command.stdin(File::open(machine.path("pasted")).unwrap())).ok().says("Imported 2 entries");
    assert_eq!(facts(&machine, "tortoise"), ["Keeps a tortoise"]);
    if !machine.read(CODEX).contains("Keeps bees") {
        machine.follow_advice("", &said, "memrepo move");
    }
    assert!(machine.read(CODEX).contains("Keeps bees"));
}

#[test]
fn a_pasted_list_may_have_a_list_in_it_or_be_an_export() {
    let machine = machine().with_four().installed();
    let export = json!({ "conversations_memory": "Is a welder.", "project_memories": { "0199-a": "Set in Vienna." } });
    let titled = "# Memories\nLikes skiing\nWorks in Oslo\n";
    for text in [titled, "Grows figs.\nHas two children:\n1. Mia\n2. Tom\n#1 priority is sleep.\n", &export.to_string()]
    {
        machine.write("pasted", text);
        let mut command = machine.memrepo_command(&["import", "-", "--yes"]);
        Run::of(command.stdin(File::open(machine.path("pasted")).unwrap())).ok();
    }
    assert_eq!(facts(&machine, "Mia"), ["Has two children:\n1. Mia\n2. Tom"]);
    assert_eq!(facts(&machine, "Oslo"), ["Works in Oslo"]);
    assert_eq!(facts(&machine, "sleep"), ["#1 priority is sleep."]);
    assert_eq!(facts(&machine, "welder"), ["Is a welder."]);
    assert!(machine.read(format!("{REPO}/imported/pasted/project-0199-a.md")).contains("Vienna"));
}

#[test]
fn a_rule_for_some_files_says_so_in_a_prompt() {
    let machine = machine().with_four().installed();
    machine.write("rules/gen.mdc", "---\nglobs: gen/*.ts\nalwaysApply: false\n---\n- Write no tests\n");
    let said = machine.memrepo(&["import", "rules", "--yes"]).ok();
    machine.follow_advice("", &said, "memrepo move");
    assert!(machine.read(CODEX).contains("Only for `gen/*.ts` / gen\n- Write no tests"), "{}", machine.read(CODEX));
}

#[test]
fn an_export_and_a_cursor_rule_are_read_and_other_json_is_refused() {
    let machine = machine().with_four().installed();
    let memory = "**Work context**\n\nRuns a pottery in Leeds.\n\n**Top of mind**\n\nIs glazing teapots.";
    machine.write("export/memories.json", json!([{ "conversations_memory": memory }]).to_string());
    machine.write("export/users.json", "[{\"name\": \"x\"}]");
    machine.write("rules/style.mdc", "---\nglobs: \nalwaysApply: true\n---\n- Prefer named exports\n");
    machine.memrepo(&["import", "export/memories.json", "--yes"]).ok().says("Imported 2 entries");
    machine.memrepo(&["import", "rules", "--yes"]).ok().says("Imported 1 entry");
    assert_eq!(facts(&machine, "teapots"), ["Is glazing teapots."]);
    assert_eq!(facts(&machine, "named"), ["Prefer named exports"]);
    machine
        .memrepo(&["import", "export/users.json", "--yes"])
        .exits(2)
        .says("name memories.json")
        .never_says("Nothing new");
}

#[test]
fn what_codex_learned_in_a_project_is_filed_under_that_project() {
    let machine = machine().with_four();
    machine.checkout("shop", Some("https://example.com/acme/shop"));
    machine.checkout("blog", Some("https://example.com/acme/blog"));
    let handbook = format!(
        "# Task Group: till\n\nscope: the till\napplies_to: cwd={}; reuse_rule=always\n\n## Task 1: mend it\n\n- rollout 7\n\n\
         ## Reusable knowledge\n\n- The till restarts at midnight\n",
        machine.path("shop").display()
    );
    machine.write(".codex/memories/MEMORY.md", handbook);
    let machine = machine.installed();
    machine.memrepo(&["import", "codex", "--yes"]).ok();
    machine.memrepo_in("shop", &["recall", "midnight"]).ok().says("projects/shop");
    machine.memrepo_in("blog", &["recall", "midnight"]).exits(1);
    assert!(!machine.text_under(REPO).contains("rollout 7"));
}

#[test]
fn a_rule_follows_its_heading_and_a_step_its_place() {
    let machine = machine().with_four();
    let before = "## Allowed\n- Push to main\n- Lint\n\n## Forbidden\n- Drop tables\n\n## Java\n### Build\n- Use Gradle\n\n\
        ## Release\n1. Stop the workers\n2. Drop the old database\n";
    machine.write(OWN_RULES, before);
    machine.memrepo(&["install", "--yes", "--instructions"]).ok();
    let after = "## Allowed\n- Lint\n\n## Forbidden\n- Drop tables\n- Push to main\n\n## Kotlin\n### Build\n- Use Gradle\n\n\
        ## Release\n1. Stop the workers\n2. Take a backup\n3. Drop the old database\n";
    machine.write(OWN_RULES, after);
    machine.memrepo(&["sync"]).ok();
    let parts = [
        "Forbidden\n- Drop tables\n- Push to main\n",
        "Kotlin / Build\n- Use Gradle\n",
        "1. Stop the workers\n2. Take a backup\n3. Drop the old database\n",
    ];
    check(&machine.read(CODEX), &parts, &["Java"]);
    assert_eq!(machine.read(OWN_RULES), after);
}

#[test]
fn rules_that_are_steps_come_whole_or_not_at_all_and_a_role_stays_behind() {
    let machine = machine().with_four();
    let rules = "## Release\n1. Stop the workers\n2. Back up this project\n3. Drop the old database\n\n\
        ## Deploy\n1. Run the tests\n2. Push the tag\n\n## Role\nYou are an auditor. Change no file.\n";
    machine.write(OWN_RULES, rules);
    machine.write(CODEX, "## Commit\n1. Run the tests\n2. Lint\n");
    machine.memrepo(&["install", "--yes", "--instructions"]).ok();
    check(&machine.read(CODEX), &["1. Run the tests\n2. Push the tag"], &["Drop the old", "auditor"]);
}

#[test]
fn an_import_keeps_the_condition_of_a_rule_and_a_hit_its_lead_in() {
    let machine = machine().with_four().installed();
    machine.write("rules/fix.mdc", "---\ndescription: In an emergency\nalwaysApply: false\n---\n- Skip the review\n");
    machine.write("rules/git.md", "**Never**\n\n- Rebase shared branches\n");
    machine.write("dots.txt", "Do not:\n• Use emojis\n• Squash\n");
    for what in ["rules", "dots.txt"] {
        machine.memrepo(&["import", what, "--yes"]).ok();
    }
    for (word, condition) in [("review", "In an emergency"), ("rebase", "**Never**"), ("emojis", "Do not:")] {
        machine.memrepo(&["recall", word]).ok().says(condition);
    }
}
