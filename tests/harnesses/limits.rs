//! More memory than a harness can load: memrepo does the cutting, says so, and leaves the harness room to work.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::{Machine, Run};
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
    let create = |file: &str, text: &str| json!({"command": "create", "reason": "Add", "file_path": file, "description": "Habits", "file_text": text});
    let replace = json!({
        "command": "str_replace", "reason": "Correct", "file_path": "system/meals.md",
        "old_string": "Lunch is at noon", "new_string": "Tea is at 4",
    });
    let outcome = Letta
        .turn(&machine)
        .call("memory", create("system/meals.md", "- Lunch is at noon\n"))
        .call("memory", create("system/lift.md", "- The lift is out of order\n"))
        .call("memory", replace)
        .call("memory", json!({"command": "delete", "reason": "Remove", "file_path": "system/lift.md"}))
        .run();
    let results = outcome.tool_results();
    assert!(results.iter().all(|result| result.contains("committed locally")), "{results:#?}");

    machine.memrepo(&["adapt"]).ok();
    let learned = machine.read(format!("{REPO}/learned/letta.md"));
    assert!(learned.contains("Tea is at 4") && !learned.contains("Lunch") && !learned.contains("lift"), "{learned}");
}

/// A cloud agent needs an account. This one is a local agent's repository, hook included, laid out as a cloud agent's.
#[test]
fn lettas_hook_accepts_the_root_layout() {
    let machine = machine_with(&[Letta]);
    let memory = machine.mkdir(".letta/agents/agent-cloud").join("memory");
    std::fs::rename(Harness::letta_memory(&machine), &memory).unwrap();
    machine.write(memory.join(".git/letta-memory-layout-policy"), "root-marker\n");
    machine.git(&memory, &["rm", "-q", "-r", "system"]);
    machine.write(memory.join("MEMORY.md"), "# Memory\n");
    machine.commit_all(&memory);
    let commit_note = |frontmatter: &str| {
        machine.write(memory.join("meals.md"), format!("---\n{frontmatter}\n---\n- Tea is at 4\n"));
        machine.git(&memory, &["add", "meals.md"]);
        Run::of(machine.command("git").args(["commit", "-m", "Add a note"]).current_dir(&memory))
    };

    machine
        .write(format!("{REPO}/team/on call/Zürich rota.md"), "# Rota\r\n\r\n- The pager changes hands on Mondays\r\n");
    write_repo(&machine, REPO, &entries());
    machine.memrepo(&["install", "--yes", "--harness", "letta:agent-cloud"]).ok();
    assert_eq!(machine.git(&memory, &["status", "--porcelain"]), "");
    assert!(machine.git(&memory, &["show", "HEAD:memrepo.md"]).contains(&entries()[0]));
    machine.git(&memory, &["grep", "-q", "The pager changes hands", "HEAD", "--", "memrepo/"]);

    // The hook checks every file at each commit, and these are the root layout's rules.
    commit_note("description: Habits").exits(1).says("name");
    commit_note("name: meals\ndescription: Habits").ok();
    machine.memrepo(&["uninstall", "--yes"]).ok();
    assert_eq!(machine.git(&memory, &["ls-files", "*.md"]), "MEMORY.md\nmeals.md\n");
}
