//! What `install` offers, and what a grant covers.

use memrepo_test_support::layouts::*;

use crate::peer::machine;

const RULES: &str = ".codex/rules/memrepo.rules";
const OFFERS: [&str; 4] = [
    "memrepo install --allow-writes",
    "memrepo install --in-projects",
    "memrepo install --inline hermes",
    "memrepo import codex",
];

fn where_all_apply() -> memrepo_test_support::Machine {
    let machine = machine().with_four();
    machine.fill_hermes();
    machine.write(".codex/memories/memory_summary.md", "v1\n\n## User preferences\n\n- Wants short answers\n");
    machine
}

#[test]
fn without_a_terminal_each_offer_is_named_until_its_command_has_run() {
    let machine = where_all_apply();
    assert_eq!(machine.memrepo(&["install", "--yes", "--json"]).ok().json()["offers"], serde_json::json!(OFFERS));
    for offer in OFFERS {
        machine.follow_advice("", &machine.memrepo(&["install", "--yes"]).ok(), offer);
        machine.memrepo(&["status"]).ok().never_says(offer);
    }
    machine.memrepo(&["install", "--yes"]).ok().never_says("reach further");
}

#[test]
fn nothing_is_offered_where_nothing_applies() {
    let machine = machine();
    machine.mkdir(".hermes/memories");
    machine.memrepo(&["install", "--yes"]).ok().never_says("reach further");
}

#[cfg(unix)]
#[test]
fn on_a_terminal_each_is_a_question_and_only_a_yes_counts() {
    let machine = where_all_apply();
    // Exclusions, the plan, the four offers, and the import's preview.
    let said = machine.memrepo_on_terminal(&["install"], "\ny\ny\n\ny\ny\ny\n").ok();
    said.says("forget and sync unasked? [y/N]").says("Imported 1 entry");
    assert!(
        machine.read(RULES).contains("\"forget\"") && machine.read(".hermes/config.yaml").contains("short answers")
    );
    assert!(!machine.read(CONFIG).contains("in_projects"));
}
