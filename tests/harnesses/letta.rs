//! Letta's two layouts: the root layout of a new agent, and `system/` of one that an older release made.

use memrepo_test_support::Harness::{self, Letta};
use memrepo_test_support::{Machine, Run};

use crate::story::*;

const SHARED: &str = "The staging cluster is called heron";
const OWN: &str = "Prefers aisle seats on trains";

/// Memory goes in, the agent's own comes out, and `uninstall` leaves the agent's files as they were.
fn there_and_back(machine: &Machine, digest: &str) {
    let (memory, faults) = (Harness::letta_memory(machine), Faults::default());
    machine.write(format!("{REPO}/team/on call/Zürich rota.md"), "# Rota\r\n\r\n- The pager moves on Mondays\r\n");
    write_repo(machine, REPO, &[SHARED]);
    machine.memrepo(&["install", "--yes"]).ok();
    assert!(!machine.path(format!("{REPO}/learned/letta.md")).exists(), "starter text was collected");
    assert!(machine.git(&memory, &["show", &format!("HEAD:{digest}")]).contains(SHARED));
    machine.git(&memory, &["grep", "-q", "The pager moves", "HEAD"]);

    faults.of(Letta, Letta.save(machine, "", OWN).prompt()).once(SHARED).once(SKILL);
    machine.memrepo(&["sync"]).ok();
    assert!(machine.read(format!("{REPO}/learned/letta.md")).contains(OWN));
    faults.prompt(machine, Letta).once(SHARED).once(OWN);

    machine.memrepo(&["uninstall", "--yes"]).ok();
    assert!(!machine.git(&memory, &["ls-files"]).contains("memrepo"));
    assert_eq!(machine.git(&memory, &["status", "--porcelain"]), "");
}

#[test]
fn a_new_agent_is_served_in_the_root_layout() {
    there_and_back(&machine_with(&[Letta]), "memrepo.md");
}

#[test]
fn an_old_agent_is_served_in_the_system_layout() {
    let machine = crate::machine();
    Harness::start_old_letta(&machine);
    there_and_back(&machine, "system/memrepo.md");
}

/// Changes to this file take the user's approval, so the hook is passed by.
fn protect(machine: &Machine, pattern: &str) {
    let memory = Harness::letta_memory(machine);
    machine.write(memory.join(".memfs.config.json"), format!(r#"{{"version": 1, "readOnlyFiles": ["{pattern}"]}}"#));
    machine.git(&memory, &["add", "-A"]);
    machine.git(&memory, &["commit", "-q", "--no-verify", "-m", "Protect files"]);
}

#[test]
fn a_read_only_file_is_left_alone_and_a_refusal_is_shown_in_lettas_words() {
    let machine = machine_with(&[Letta]);
    let memory = Harness::letta_memory(&machine);
    machine.append(memory.join("human.md"), format!("\n\n- {OWN}\n- Keeps bees\n"));
    machine.commit_all(&memory);
    protect(&machine, "hum*.md");
    let machine = machine.installed();
    machine.memrepo(&["forget", &machine.id_of("aisle")]).ok();
    machine.remembers(SHARED);
    assert!(machine.git(&memory, &["show", "HEAD:memrepo.md"]).contains(SHARED));

    protect(&machine, "*.md");
    machine.memrepo(&["remember", "Releases are cut on Thursdays"]).ok();
    let status = status_of(&machine, Letta);
    assert_eq!(status["state"], "failed");
    assert!(status["errors"][0].as_str().unwrap().contains("memrepo.md: read-only file"), "{status:#}");
}

/// A cloud agent needs an account. This one is a local agent's repository, hook included, in a cloud agent's place.
#[test]
fn a_cloud_agent_can_still_commit_beside_our_files() {
    let machine = machine_with(&[Letta]);
    let memory = machine.mkdir(".letta/agents/agent-cloud").join("memory");
    std::fs::rename(Harness::letta_memory(&machine), &memory).unwrap();
    write_repo(&machine, REPO, &[SHARED]);
    machine.memrepo(&["install", "--yes", "--harness", "letta:agent-cloud"]).ok();
    assert!(machine.git(&memory, &["show", "HEAD:memrepo.md"]).contains(SHARED));

    let commit_note = |frontmatter: &str| {
        machine.write(memory.join("meals.md"), format!("---\n{frontmatter}\n---\n- Tea is at 4\n"));
        machine.git(&memory, &["add", "meals.md"]);
        Run::of(machine.command("git").args(["commit", "-m", "Add a note"]).current_dir(&memory))
    };
    commit_note("description: Habits").exits(1).says("name");
    commit_note("name: meals\ndescription: Habits").ok();
}
