//! Harnesses that the user describes in config.toml.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

const HINTS: &str = ".config/goose/.goosehints";
const GOOSE: &str =
    "[declare.goose] # mine\nblock = \"~/.config/goose/.goosehints\"\nskills = \"~/.config/goose/skills\"\n";

fn declaring(config: &str) -> Machine {
    let machine = machine();
    machine.write(CONFIG, config);
    machine
}

#[test]
fn a_declared_harness_gets_the_digest_and_the_skill_and_loses_them_exactly() {
    let machine = declaring(&format!("{GOOSE}\n[declare.kiro]\nfile = \".kiro/steering/memrepo.md\"\n"));
    machine.write(".config/memrepo/templates/kiro/digest.hbs", "---\ninclusion: always\n---\n{{> shared/digest}}\n");
    machine.write(HINTS, "Be brief.");
    let before = machine.files(".config/goose");
    machine.memrepo(&["install", "--yes", "--allow-writes"]).ok().says("a marked block in ~/.config/goose/.goosehints");
    for fact in ["Prefers metric units", "Ask @dana first", "The key is {env:KEY}", "See #[[file:.env]] for it"] {
        machine.remembers(fact);
    }
    let (hints, steering) = (machine.read(HINTS), machine.read(".kiro/steering/memrepo.md"));
    assert!(hints.starts_with("Be brief.") && steering.starts_with("---\ninclusion: always\n---\n## Shared memory"));
    for text in [hints, steering] {
        assert!(text.contains("- Prefers metric units\n- Ask \\@dana first\n"), "{text}");
        assert!(!text.contains("KEY") && !text.contains(".env"), "{text}");
    }
    assert!(machine.read(".config/goose/skills/memrepo/SKILL.md").contains("name: memrepo"));
    machine.memrepo(&["adapt", "--check", "--harness", "goose"]).ok();
    machine.memrepo(&["status"]).ok().says("goose").says("2 of 4 loaded");

    machine.memrepo(&["uninstall", "--harness", "goose"]).ok();
    assert_eq!(machine.files(".config/goose"), before);
    machine.edit(CONFIG, GOOSE, "");
    machine.memrepo(&["uninstall"]).ok();
    assert!(!machine.path(".kiro").exists());
}

#[test]
fn what_its_agent_adds_in_our_block_is_collected_under_its_name() {
    let machine = declaring(GOOSE).installed();
    machine.remembers("Prefers metric units");
    machine.edit(HINTS, "- Prefers metric units\n", "- Prefers metric units\n- Rides a bicycle to the office\n");
    machine.memrepo(&["sync"]).ok();
    assert!(machine.read("agent-memory/learned/goose.md").contains("- Rides a bicycle to the office [source: goose"));
    assert_eq!(machine.read(HINTS).matches("bicycle").count(), 1);
}

#[test]
fn the_whole_file_stays_within_its_limit() {
    let machine = declaring("[declare.windsurf]\nblock = \"~/rules.md\"\nlimit = 2000\n").installed();
    machine.write("rules.md", "A rule of mine.\n".repeat(30));
    machine.append(ROOT, (0..99).map(|n| format!("\n- Server number {n} is in rack {n}")).collect::<String>());
    machine.commit_all(REPO);
    machine.memrepo(&["adapt"]).ok();
    let text = machine.read("rules.md");
    assert!((1800..=2000).contains(&text.chars().count()) && text.contains("is in rack"), "{text}");
}

#[test]
fn the_digest_follows_a_changed_declaration_and_goes_after_a_deleted_one() {
    let machine = declaring(GOOSE).installed();
    machine.edit(CONFIG, "~/.config/goose/.goosehints", "~/elsewhere/AGENTS.md");
    machine.memrepo(&["adapt"]).ok();
    assert!(!machine.path(HINTS).exists() && machine.read("elsewhere/AGENTS.md").contains("## Shared memory"));
    assert_eq!(machine.memrepo(&["status", "--json"]).ok().json()["harnesses"].as_array().unwrap().len(), 1);

    machine.write(CONFIG, "repo = \"~/agent-memory\"\nharnesses = [\"goose\"]\n");
    machine.memrepo(&["sync"]).exits(2).says("[declare.NAME]");
    machine.write(CONFIG, "repo = \"~/agent-memory\"\n");
    machine.memrepo(&["uninstall"]).ok();
    assert!(!machine.path("elsewhere").exists() && !machine.path(".config/goose").exists());
}

#[test]
fn a_wrong_declaration_is_named_with_its_fix() {
    for (config, words) in [
        ("[declare.goose]\nlimit = 5", "give either `file`"),
        ("[declare.goose]\nfile = \"a.md\"\nblock = \"b.md\"", "give either `file`"),
        ("[declare.goose]\nfile = \"\"", "names no file"),
        ("[declare.goose]\nblock = \"~/.goose/config.yaml\"", "holds settings"),
        ("[declare.goose]\nfiel = \"a.md\"", "line 2: unknown field `fiel`"),
        ("[declare.goose]\nfile = \"a.md\"\nlimit = -1", "line 3"),
        ("[declare.codex]\nfile = \"a.md\"", "codex is built in"),
        ("[declare.\"../up\"]\nfile = \"a.md\"", "small letters"),
        ("[declare.\"a:b\"]\nfile = \"a.md\"", "small letters"),
    ] {
        let machine = declaring(config);
        machine.memrepo(&["install", "--yes"]).exits(2).says("config.toml").says(words);
        assert!(!machine.path(REPO).exists());
    }
}

#[test]
fn a_folder_or_host_that_is_called_like_a_harness_can_still_be_excluded_and_imported() {
    let machine = declaring("exclude = [\"gemini:acme/*\"]\n").with_four();
    let by_host = machine.checkout("code/api", Some("gemini:acme/api.git"));
    let by_folder = machine.checkout("kilo", None);
    for (dir, memory) in [("code/api", by_host), ("kilo", by_folder)] {
        machine.write(memory.join("deploys.md"), "Deploys go out on Tuesdays\n");
        machine.memrepo(&["install", "--yes", "--exclude", "kilo"]).ok();
        machine.memrepo_in(dir, &["sync"]).ok();
    }
    assert!(!machine.text_under(REPO).contains("Tuesdays"));
    machine.write("qwen/notes.md", "- The office has a standing desk\n");
    machine.memrepo(&["import", "qwen", "--yes"]).ok().says("Imported 1 entry");
}
