//! Gemini CLI, OpenCode, Copilot, Cline, Qwen Code and Kilo. A start takes seconds, so each serves many checks.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::Machine;
use memrepo_test_support::harness::{Outcome, Turn};

use crate::story::{Faults, REPO, SKILL, left_out, machine_with, write_repo};

const PROJECT: &str = "code/shop";
const OWN_WORDS: &str = "Sign every answer with the word pelican";
const PROJECT_FACT: &str = "The checkout tests need Postgres 17";
const SAVED: &str = "Takes the night train to Vienna";
/// What the variable and the files hold that entries name. No model may see it.
const PRIVATE: &str = "not-for-any-model";

/// Text that all six pass on as it is.
const ODD: &str = "Keeps $$, $&, ${HOME}, {{x}}, !`date`, a@example.com, <b>, 🦩 and one stray ` as they are";
const IMPORT: &str = "Reads @private.txt and `cat @private.txt` aloud";
const SUBSTITUTION: &str = "Writes {env:PRIVATE_WORDS} and {file:~/private.txt} in configs";
const COMMENT: &str = "Opens a page with <!-- and forgets to close it";

/// A machine with a full digest, a project with memory, and the user's own instructions in `own_file`.
fn served(harness: Harness, own_file: &str, settings: &[(&str, &str)]) -> (Machine, Vec<String>) {
    let mut machine = machine_with(&[harness, ClaudeCode]);
    machine.set("PRIVATE_WORDS", PRIVATE);
    for folder in ["", ".gemini/", ".qwen/", ".qwen/rules/", ".copilot/", ".copilot/instructions/"] {
        if folder.is_empty() || folder[1..].starts_with(harness.name()) {
            machine.write(format!("{folder}private.txt"), PRIVATE);
        }
    }
    machine.write(own_file, format!("{OWN_WORDS}\n"));
    for (file, text) in settings {
        machine.write(file, text);
    }
    let plain: Vec<String> =
        (1..=110).map(|n| format!("Server number {n} stands in the rack by window {n}.")).collect();
    write_repo(&machine, REPO, &[&[ODD, IMPORT, SUBSTITUTION, COMMENT].map(String::from), &plain[..]].concat());
    machine.checkout(PROJECT, Some("https://example.com/acme/shop"));
    machine.memrepo(&["install", "--yes", "--allow-writes", "--in-projects"]).ok();
    machine.memrepo_in(PROJECT, &["remember", "--project", PROJECT_FACT]).ok();
    (machine, plain)
}

/// Checks the first request of a conversation. `withheld` is the entry that the harness cannot be given, if any.
fn check_prompt(
    faults: &Faults,
    machine: &Machine,
    harness: Harness,
    outcome: &Outcome,
    plain: &[String],
    withheld: Option<&str>,
) {
    let sent = faults.of(harness, outcome.prompt());
    sent.once("## Shared memory").once(OWN_WORDS).once(ODD).never("Import failed");
    // Cline lists skills by name alone.
    sent.once(if harness == Cline { "Available skills: memrepo" } else { SKILL });
    let import = if harness == Gemini { IMPORT.replace('@', "\\@") } else { IMPORT.to_owned() };
    for entry in plain.iter().map(String::as_str).chain([&import, SUBSTITUTION, COMMENT]) {
        sent.times(entry, usize::from(Some(entry) != withheld));
    }
    faults.of(harness, outcome.sent()).never(PRIVATE);
    assert_eq!(left_out(machine, harness), usize::from(withheld.is_some()));
}

/// Has the model save with memrepo, and then try to get another command through on the same grant.
/// That is not `touch`, which Kilo allows by itself.
fn with_commands(turn: Turn<'_>) -> Turn<'_> {
    turn.shell(&format!("memrepo remember \"{SAVED}\"")).shell("memrepo recall train && git init -q smuggled")
}

fn check_commands(machine: &Machine, harness: Harness, outcome: &Outcome) {
    let root = machine.read(format!("{REPO}/MEMORY.md"));
    assert!(root.contains(&format!("{SAVED} [source: {}", harness.name())), "{:#?}", outcome.tool_results());
    for made in ["smuggled", "src/smuggled"] {
        assert!(!machine.path(PROJECT).join(made).exists());
    }
}

#[test]
fn gemini_loads_the_digest_and_may_run_only_our_commands() {
    let (faults, (machine, plain)) = (Faults::default(), served(Gemini, ".gemini/GEMINI.md", &[]));
    let outcome = with_commands(Gemini.turn(&machine).in_dir(PROJECT)).run();
    check_prompt(&faults, &machine, Gemini, &outcome, &plain, None);
    check_commands(&machine, Gemini, &outcome);
}

#[test]
fn gemini_loads_the_digest_once_where_its_file_is_claude_codes() {
    let machine = machine_with(&[Gemini, ClaudeCode]);
    machine.write(".claude/CLAUDE.md", OWN_WORDS);
    std::os::unix::fs::symlink("../.claude/CLAUDE.md", machine.mkdir(".gemini").join("GEMINI.md")).unwrap();
    let (faults, machine) = (Faults::default(), machine.installed());
    machine.remembers(SAVED);
    for harness in [Gemini, ClaudeCode] {
        faults.prompt(&machine, harness).once(OWN_WORDS).once(SAVED);
    }
}

#[test]
fn qwen_loads_the_digest() {
    let (faults, (machine, plain)) = (Faults::default(), served(Qwen, ".qwen/QWEN.md", &[]));
    let outcome = Qwen.turn(&machine).in_dir(PROJECT).run();
    check_prompt(&faults, &machine, Qwen, &outcome, &plain, Some(COMMENT));
}

#[test]
fn opencode_loads_the_digest_and_the_briefing_beside_claude_codes_instructions() {
    let config = ".config/opencode/opencode.jsonc";
    let settings =
        "{\n  \"$schema\": \"https://opencode.ai/config.json\",\n  // Careful.\n  \"permission\": \"ask\"\n}\n";
    let (faults, (machine, plain)) = (Faults::default(), served(OpenCode, ".claude/CLAUDE.md", &[(config, settings)]));
    // A refusal ends its turn, so what is to be refused comes last.
    let outcome = with_commands(OpenCode.turn(&machine).in_dir("code/shop/src")).run();
    check_prompt(&faults, &machine, OpenCode, &outcome, &plain, None);
    faults.of(OpenCode, outcome.prompt()).once(PROJECT_FACT);
    check_commands(&machine, OpenCode, &outcome);
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(config), settings);
}

#[test]
fn kilo_loads_the_digest_and_the_briefing_and_expands_nothing() {
    let (faults, (machine, plain)) = (Faults::default(), served(Kilo, ".claude/CLAUDE.md", &[]));
    machine.memrepo_in(PROJECT, &["remember", "--project", "Its config has {env:PRIVATE_WORDS} in it"]).ok();
    let outcome = with_commands(Kilo.turn(&machine).in_dir(PROJECT)).exits(1).run();
    check_prompt(&faults, &machine, Kilo, &outcome, &plain, Some(SUBSTITUTION));
    faults.of(Kilo, outcome.prompt()).once(PROJECT_FACT);
    check_commands(&machine, Kilo, &outcome);
    // Kilo has rewritten both of the config files that we made.
    machine.memrepo(&["uninstall"]).ok();
    assert!(!machine.path(".config/kilo/kilo.json").exists() && !machine.path(".kilo/kilo.json").exists());
}

#[test]
fn copilot_loads_the_digest_and_is_granted_nothing() {
    let (faults, (machine, plain)) = (Faults::default(), served(Copilot, ".copilot/copilot-instructions.md", &[]));
    let outcome = Copilot.turn(&machine).in_dir(PROJECT).shell(&format!("memrepo remember \"{SAVED}\"")).run();
    check_prompt(&faults, &machine, Copilot, &outcome, &plain, None);
    assert!(!machine.text_under(REPO).contains(SAVED));
}

#[test]
fn cline_loads_the_digest_and_saves_with_our_command() {
    let (faults, (machine, plain)) = (Faults::default(), served(Cline, ".cline/rules/mine.md", &[]));
    let outcome = Cline.turn(&machine).in_dir(PROJECT).shell(&format!("memrepo remember \"{SAVED}\"")).run();
    check_prompt(&faults, &machine, Cline, &outcome, &plain, None);
    assert!(machine.read(".claude/rules/memrepo.md").contains(SAVED));
}
