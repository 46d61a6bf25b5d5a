//! More memory than a harness can load: memrepo does the cutting, says so, and leaves the harness room to work.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::Machine;
use serde_json::json;

use crate::story::*;

const ENTRIES: usize = 500;
const HERMES_MEMORY: &str = ".hermes/memories/MEMORY.md";

/// The harnesses count in bytes, UTF-16 units and code points, and these differ for this text.
fn entries() -> Vec<String> {
    (0..ENTRIES).map(|number| format!("Depot {number:03} in Zürich stores the 倉庫 crates marked 𝔸{number}.")).collect()
}

fn crowded(harnesses: &[Harness]) -> Machine {
    let machine = machine_with(harnesses);
    write_repo(&machine, REPO, &entries());
    machine.write(CONFIG, "[harness.openclaw]\ninline = true\n");
    machine.memrepo(&["install", "--yes", "--harness", &names(harnesses)]).ok();
    machine
}

#[test]
fn no_harness_cuts_500_entries_itself() {
    let (machine, faults) = (crowded(&NINE), Faults::default());
    let status = machine.memrepo(&["status"]).ok();
    for harness in NINE {
        let (prompt, counted) = (faults.prompt(&machine, harness), left_out(&machine, harness));
        let whole = entries().iter().filter(|entry| prompt.text.contains(*entry)).count();
        prompt.check(whole >= 20 && whole + counted == ENTRIES, format!("{whole} came and {counted} are counted"));
        prompt.times(" in Zürich ", whole).never("[BLOCKED").never("[...truncated").never("truncation warning");
        if harness == Hermes {
            prompt.once(machine.read(HERMES_MEMORY).trim());
        } else {
            prompt.once(&format!("{counted} more entries are left out here. `memrepo recall` finds them."));
        }
        assert!(status.stdout.contains(&format!("{counted} left out: no room")), "{}", status.stdout);
    }
}

#[test]
fn hermes_can_still_add_replace_and_remove() {
    let machine = crowded(&[Hermes]);
    let before = machine.read(HERMES_MEMORY);
    let outcome = Hermes
        .turn(&machine)
        .call("memory", json!({"target": "memory", "action": "add", "content": "Lunch is at noon"}))
        .call("memory", json!({"target": "memory", "action": "add", "content": "The lift is out of order"}))
        .call("memory", json!({"target": "memory", "action": "replace", "old_text": "Lunch", "content": "Tea is at 4"}))
        .call("memory", json!({"target": "memory", "action": "remove", "old_text": "The lift"}))
        .run();
    let results = outcome.tool_results();
    assert!(results.iter().all(|result| result.contains(r#""success": true"#)), "{results:#?}");
    assert_eq!(machine.read(HERMES_MEMORY).trim(), format!("{}\n§\nTea is at 4", before.trim()));

    machine.memrepo(&["adapt"]).ok();
    assert!(machine.read(format!("{REPO}/learned/hermes.md")).contains("Tea is at 4"));
    assert_eq!(machine.memrepo(&["status", "--json"]).json()["review"], 0);
}

#[test]
fn a_full_hermes_loses_nothing_and_status_says_how_to_make_room() {
    let (machine, faults) = (machine_with(&[Hermes]), Faults::default());
    let mut own: Vec<String> = (0..20).map(|n| format!("Shelf {n:02} holds {}", "maps, ".repeat(14) + "ink")).collect();
    let spare = 2169 - own.join("\n§\n").chars().count();
    own[19] += &"s".repeat(spare);
    let full = own.join("\n§\n");
    machine.write(HERMES_MEMORY, &full);
    write_repo(&machine, REPO, &["The staging cluster is called heron, and production is called crane"]);

    machine.memrepo(&["install", "--yes"]).ok();
    assert_eq!(machine.read(HERMES_MEMORY), full);
    let learned = machine.read(format!("{REPO}/learned/hermes.md"));
    assert!(own.iter().all(|entry| learned.contains(entry)), "{learned}");
    machine.memrepo(&["status"]).ok().says("2,169 of 2,200").says("to make room").says("1 left out");

    // Following that advice works, and what Hermes removes stays in the repo.
    let removals = own[..8].iter().map(|entry| json!({"target": "memory", "action": "remove", "old_text": entry}));
    let outcome = removals.fold(Hermes.turn(&machine), |turn, removal| turn.call("memory", removal)).run();
    faults.of(Hermes, outcome.prompt()).once(&full).once("`memrepo recall WORDS`");
    machine.memrepo(&["adapt"]).ok();
    faults.prompt(&machine, Hermes).once("is called heron").once("`memrepo recall WORDS`").never(&own[0]);
    assert_eq!(machine.read(format!("{REPO}/learned/hermes.md")), learned);
}

#[test]
fn letta_can_still_add_replace_and_remove() {
    let machine = crowded(&[Letta]);
    let outcome = Letta
        .turn(&machine)
        .letta_note("meals", "- Lunch is at noon\n")
        .letta_note("lift", "- The lift is out of order\n")
        .letta_note("meals", "- Tea is at 4\n")
        .letta_commits("rm lift.md")
        .run();
    let results = outcome.tool_results();
    assert!(results.iter().all(|result| result.contains("1 file changed")), "{results:#?}");

    machine.memrepo(&["adapt"]).ok();
    let learned = machine.read(format!("{REPO}/learned/letta.md"));
    assert!(learned.contains("Tea is at 4") && !learned.contains("Lunch") && !learned.contains("lift"), "{learned}");
}
