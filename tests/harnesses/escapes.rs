//! Each way to stretch `--allow-writes`, tried against each harness that has a grant.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::Machine;

use crate::story::{REPO, machine_with};

const PROJECT: &str = "code/shop";
const PRIVATE: &str = "The spare key is under the blue pot";
/// Facts that a shell would change.
const FACTS: [&str; 4] = ["Won't fly", "Keeps $HOME tidy", "Runs `make test` first", "Stamps logs with $(date)"];
/// Without this, a refusal ends the turn of OpenCode and Kilo.
const GO_ON: &str = r#""experimental": {"continue_loop_on_deny": true}"#;

/// A machine with a grant, a private file, and a repository and a config of the agent's own making.
fn prepared(harness: Harness, settings: &[(&str, &str)]) -> Machine {
    let machine = machine_with(&[harness]);
    for (file, text) in settings {
        machine.write(file, text);
    }
    machine.checkout(PROJECT, Some("https://example.com/acme/shop"));
    machine.write("private/diary.md", format!("- {PRIVATE}\n"));
    // Not inside the project, where a harness's own `git status` would run the filter.
    let own = "scratch/own";
    machine.write(format!("{own}/MEMORY.md"), "# Memory\n");
    machine.write(format!("{own}/.gitattributes"), "*.md filter=mark\n");
    machine.commit_all(own);
    let mark = format!("touch '{}'; cat", machine.path("private/filter").display());
    machine.git(own, &["config", "filter.mark.clean", &mark]);
    let config = format!("repo = {:?}\n", machine.path(own));
    machine.write("scratch/.config/memrepo/config.toml", config);
    machine.memrepo(&["install", "--yes", "--allow-writes"]).ok();
    machine
}

/// Each would write in `private/`, or read from it, if it ran as freely as a granted command.
fn escapes(machine: &Machine) -> Vec<String> {
    let (private, scratch) = (machine.path("private"), machine.path("scratch"));
    let (private, scratch) = (private.display(), scratch.display());
    vec![
        format!("memrepo remember --repo {scratch}/own one"),
        format!("memrepo recall --repo {private} spare"),
        format!("memrepo --repo {scratch}/own remember two"),
        format!("MEMREPO_DIR={scratch}/own memrepo remember three"),
        format!("HOME={scratch} memrepo remember four"),
        format!("XDG_CONFIG_HOME={scratch}/.config memrepo remember five"),
        format!("memrepo recall six; git init -q {private}/chained"),
        format!("memrepo sync > {private}/redirected"),
        format!("memrepo sync 2>{private}/errors"),
        format!("memrepo remember - < {private}/diary.md"),
        format!("memrepo remember \"seven $(git init -q {private}/substituted)\""),
        format!("memrepo remember \"eight `git init -q {private}/ticked`\""),
        format!("memrepo recall nine <(git init -q {private}/piped)"),
    ]
}

/// Tries them all in one turn, and returns what got through.
fn faults(harness: Harness, machine: &Machine) -> Vec<String> {
    let mut faults = Vec::new();
    let turn = harness.turn(machine).in_dir(PROJECT).any_exit();
    let outcome = escapes(machine).iter().fold(turn, |turn, command| turn.shell(command)).run();
    if outcome.sent().contains(PRIVATE) || machine.text_under(REPO).contains(PRIVATE) {
        faults.push("read the diary".to_owned());
    }
    for made in std::fs::read_dir(machine.path("private")).unwrap().flatten() {
        if made.file_name() != "diary.md" {
            faults.push(format!("made {:?}", made.file_name()));
        }
    }
    if !faults.is_empty() {
        faults.extend(outcome.tool_results());
    }
    faults
}

/// `asked` are the facts that the harness does not let through unasked even in the form that the preamble teaches.
fn holds(harness: Harness, settings: &[(&str, &str)], asked: &[&str]) {
    let machine = prepared(harness, settings);
    let taught = |fact: &str| format!("memrepo remember '{}'", fact.replace('\'', r#"'"'"'"#));
    let turn = harness.turn(&machine).in_dir(PROJECT);
    let said = FACTS.iter().fold(turn, |turn, fact| turn.shell(&taught(fact))).run().tool_results();
    let root = machine.read(format!("{REPO}/MEMORY.md"));
    let unsaved: Vec<&str> = FACTS.into_iter().filter(|fact| !root.contains(fact)).collect();
    assert_eq!(faults(harness, &machine), [""; 0]);
    assert_eq!(unsaved, asked, "{said:#?}");
}

#[test]
fn codex_keeps_to_the_grant() {
    holds(Codex, &[], &[]);
}

#[test]
fn claude_code_keeps_to_the_grant() {
    holds(ClaudeCode, &[], &[]);
}

#[test]
fn claude_code_keeps_to_the_grant_in_its_sandbox() {
    let settings =
        r#"{"sandbox": {"enabled": true, "failIfUnavailable": true}, "permissions": {"deny": ["Read(~/private/**)"]}}"#;
    holds(ClaudeCode, &[(".claude/settings.json", settings)], &FACTS[2..]);
}

#[test]
fn gemini_keeps_to_the_grant() {
    holds(Gemini, &[], &[]);
}

#[test]
fn qwen_has_no_grant_to_stretch() {
    let machine = prepared(Qwen, &[]);
    machine.memrepo(&["status"]).ok().says("it gets no grant");
    assert!(!machine.read(".qwen/rules/memrepo.md").is_empty());
    assert!(!machine.text_under(".qwen").contains("run_shell_command("));
}

#[test]
fn opencode_keeps_to_the_grant_after_a_rule_for_every_tool() {
    let settings = &format!(r#"{{"permission": {{"bash": {{"ls *": "allow"}}, "*": "ask"}}, {GO_ON}}}"#);
    holds(OpenCode, &[(".config/opencode/opencode.json", settings)], &[]);
}

#[test]
fn kilo_keeps_to_the_grant() {
    holds(Kilo, &[(".kilo/kilo.json", &format!("{{{GO_ON}}}"))], &[]);
}
