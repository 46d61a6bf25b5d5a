//! Harnesses that load one file: each gets one digest, with nothing in it that any of them would expand.
#![cfg(unix)]

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

const FACTS: [&str; 3] = ["Prefers metric units", "Ask @dana first", "The key is {env:KEY}"];

fn link(machine: &Machine, from: &str, to: &str) {
    machine.mkdir(machine.path(from).parent().unwrap());
    std::os::unix::fs::symlink(machine.path(to), machine.path(from)).unwrap();
}

fn with_facts(machine: Machine) -> Machine {
    let machine = machine.installed();
    for fact in FACTS {
        machine.remembers(fact);
    }
    machine.memrepo(&["adapt", "--check"]).ok();
    machine
}

/// The regular files that hold a digest.
fn digests(machine: &Machine) -> Vec<String> {
    let mut files = machine.files("");
    files.retain(|name, bytes| {
        !name.starts_with(".local") && String::from_utf8_lossy(bytes).contains("## Shared memory")
    });
    files.into_keys().collect()
}

#[test]
fn one_file_linked_everywhere_holds_the_only_digest() {
    let machine = machine();
    machine.write(CODEX, "Always answer in English.\n");
    for file in [".claude/CLAUDE.md", ".gemini/GEMINI.md", ".qwen/QWEN.md", ".agents/AGENTS.md"] {
        link(&machine, file, CODEX);
    }
    for folder in [".cline", ".config/opencode", ".config/kilo"] {
        machine.mkdir(folder);
    }
    let machine = with_facts(machine);
    assert_eq!(digests(&machine), [CODEX]);
    let text = machine.read(CODEX);
    assert!(text.contains(FACTS[0]) && text.contains("Ask \\@dana first") && !text.contains("{env:"), "{text}");
    assert!(!machine.text_under(REPO).contains("English"));
    machine.memrepo(&["status"]).ok().says("its digest is the one in ~/.codex/AGENTS.md");

    machine.memrepo(&["uninstall", "--harness", "codex"]).ok();
    machine.memrepo(&["sync"]).ok();
    assert_eq!(machine.read(CODEX), "Always answer in English.\n");
    assert_eq!(digests(&machine).len(), 6, "{:?}", digests(&machine));
    assert!(machine.read(".gemini/extensions/memrepo/memrepo.md").contains(FACTS[0]));
}

#[test]
fn a_link_that_comes_later_takes_the_second_digest_away() {
    let machine = machine();
    for folder in [".codex", ".copilot"] {
        machine.mkdir(folder);
    }
    let machine = with_facts(machine);
    assert_eq!(digests(&machine), [CODEX, ".copilot/instructions/memrepo.instructions.md"]);
    link(&machine, ".copilot/copilot-instructions.md", CODEX);
    machine.memrepo(&["sync"]).ok();
    assert_eq!(digests(&machine), [CODEX]);
    assert!(!machine.read(CODEX).contains("@dana"));
    assert!(machine.review_items().is_empty());
}

#[test]
fn opencode_that_lists_claude_codes_rules_gets_no_second_digest() {
    let machine = machine();
    machine.mkdir(".claude");
    machine.write(".config/opencode/opencode.json", r#"{"instructions": ["~/.claude/rules/*.md"]}"#);
    assert_eq!(digests(&with_facts(machine)), [CLAUDE]);
}

#[test]
fn an_import_in_an_entrys_brackets_keeps_it_out_of_geminis_file() {
    let machine = machine();
    machine.mkdir(".gemini");
    let machine = machine.installed();
    machine.remembers("Signs in with a token [under: see @oauth_creds.json now]");
    machine.remembers("One stray ` here");
    machine.remembers("Run `npm i @types/node` with `@latest`, or mail a@example.com");
    let text = machine.read(".gemini/GEMINI.md");
    assert!(
        !text.contains(" @") && text.contains("`npm i \\@types/node` with `@latest`, or mail a@example.com"),
        "{text}"
    );
}
