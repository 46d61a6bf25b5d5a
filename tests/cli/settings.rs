//! What goes into the JSON settings of OpenCode and Kilo, and comes out again.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;
use serde_json::{Value, json};

use crate::peer::machine;

const OPENCODE: &str = ".config/opencode/opencode.json";
const KILO: &str = ".config/kilo/kilo.json";
const DIGEST: &str = "~/.config/opencode/memrepo.md";

fn install_all(machine: &Machine) {
    machine.memrepo(&["install", "--yes", "--allow-writes", "--in-projects"]).ok();
    machine.memrepo(&["adapt", "--check"]).ok();
}

fn parsed(machine: &Machine, file: &str) -> Value {
    serde_json::from_str(&machine.read(file)).unwrap()
}

#[test]
fn every_form_of_permission_gains_our_commands_last_and_gets_its_bytes_back() {
    let ours = r#""memrepo recall *":"allow","memrepo remember *":"allow","memrepo forget *":"allow","memrepo sync *":"allow",
        "memrepo *>*":"ask","memrepo *<*":"ask""#;
    for (before, after) in [
        (r#"{"permission": "ask"}"#, r#""permission":{"*":"ask","bash":{OURS}}"#),
        (r#"{"permission": {"edit": {"*": "ask"}, "bash": "deny"}}"#, r#""bash":{"*":"deny",OURS}"#),
        ("{\r\n\t\"permission\": {\r\n\t\t\"*\": \"ask\"\r\n\t}\r\n}\r\n", r#"{"*":"ask","bash":{OURS}}"#),
        ("{\"permission\": {\"bash\": {\n  \"*\": \"ask\", // mine\n}}}", r#"{"*":"ask",OURS,//mine}"#),
    ] {
        let machine = machine();
        machine.write(OPENCODE, before);
        machine.write(KILO, before);
        install_all(&machine);
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        for file in [OPENCODE, KILO] {
            assert!(
                squeezed(&machine.read(file)).contains(&squeezed(&after.replace("OURS", ours))),
                "{}",
                machine.read(file)
            );
        }
        machine.memrepo(&["uninstall"]).ok();
        assert_eq!([machine.read(OPENCODE), machine.read(KILO)], [before, before]);
    }
}

#[test]
fn a_rule_of_the_users_for_one_of_our_commands_stands() {
    let machine = machine();
    let before = r#"{"permission": {"bash": {"memrepo forget *": "ask", "memrepo sync *": "allow",
        "memrepo *>*": "ask", "memrepo *<*": "ask"}}}"#;
    machine.write(KILO, before);
    install_all(&machine);
    assert_eq!(parsed(&machine, KILO)["permission"]["bash"]["memrepo forget *"], "ask");
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(KILO), before);
}

#[test]
fn opencode_lists_the_digest_where_that_hides_no_list_of_the_users() {
    let machine = machine();
    machine.write(OPENCODE, r#"{"instructions": ["~/mine.md"]}"#);
    machine.write(".config/opencode/opencode.jsonc", "{}");
    machine.write(".claude/CLAUDE.md", "Be brief.\n");
    machine.memrepo(&["install", "--yes", "--allow-writes"]).ok();
    assert_eq!(parsed(&machine, OPENCODE), json!({"instructions": [DIGEST, "~/mine.md"]}));
    assert_eq!(machine.read(".config/opencode/opencode.jsonc"), "{}");
    assert!(!machine.path(".config/opencode/AGENTS.md").exists());

    machine.write(".config/opencode/opencode.jsonc", r#"{"instructions": []}"#);
    machine.memrepo(&["sync"]).ok();
    assert_eq!(machine.read(OPENCODE), r#"{"instructions": ["~/mine.md"]}"#);
    assert_eq!(parsed(&machine, ".config/opencode/opencode.jsonc"), json!({"instructions": [DIGEST]}));

    std::fs::remove_file(machine.path(LEDGER)).unwrap();
    machine.memrepo(&["sync"]).ok();
    machine.memrepo(&["uninstall"]).ok();
    assert!(!machine.text_under(".config/opencode").contains("memrepo"));
}

#[test]
fn a_file_that_the_harness_has_restyled_keeps_nothing_of_ours() {
    let machine = machine();
    machine.write(KILO, r#"{"model": "m"}"#);
    install_all(&machine);
    for file in [KILO, ".kilo/kilo.json"] {
        let mut settings = parsed(&machine, file);
        settings["$schema"] = "https://example.com/config.json".into();
        machine.write(file, format!("{settings:#}"));
    }
    machine.memrepo(&["adapt", "--check"]).ok();
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(parsed(&machine, KILO), json!({"model": "m", "$schema": "https://example.com/config.json"}));
    assert!(!machine.path(".kilo").exists());
}

#[test]
fn briefings_lie_in_gits_own_folder_and_all_six_leave_without_a_trace() {
    let machine = machine();
    for folder in [".gemini", ".config/opencode", ".copilot", ".cline", ".qwen", ".config/kilo"] {
        machine.write(format!("{folder}/mine.txt"), "Mine");
    }
    machine.checkout("code/shop", Some("https://example.com/acme/shop"));
    let outside_ours = |machine: &Machine| {
        let mut files = machine.files("");
        files.retain(|name, _| !name.contains("memrepo/") || name.contains("skills"));
        files.retain(|name, _| !name.starts_with(REPO));
        (files, machine.files("code/shop/.git"))
    };
    let before = outside_ours(&machine);
    machine.memrepo(&["install", "--yes", "--in-projects"]).ok();
    // A file there before Kilo's first start would make it allow every command.
    assert_eq!(machine.files(".config/kilo").len(), 1);
    install_all(&machine);
    for fact in ["Tests need Postgres 17", "The config has {file:.env} in it"] {
        machine.memrepo_in("code/shop", &["remember", "--project", fact]).ok();
    }
    let [opencode, kilo] = ["opencode", "kilo"].map(|name| machine.read(format!("code/shop/.git/memrepo-{name}.md")));
    assert!(opencode.contains("Postgres 17") && opencode.contains("{file:.env}"), "{opencode}");
    assert!(kilo.contains("Postgres 17") && !kilo.contains("{file:"), "{kilo}");
    assert!(!machine.read("code/shop/.git/info/exclude").contains("memrepo"));
    assert_eq!(machine.files(".copilot").len(), 2);
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(outside_ours(&machine), before);
}
