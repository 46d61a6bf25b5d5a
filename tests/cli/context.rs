//! What an entry is about travels with it, and a linked file shows no more than any of its harnesses may.

use memrepo_test_support::layouts::*;

use crate::peer::machine;

#[test]
fn titles_and_added_headings_are_collected_with_their_entries() {
    let machine = machine().with_four();
    machine.write(format!("{CODEX_NOTES}/a.md"), "# Prefers tabs over spaces everywhere\n");
    machine.write(format!("{CODEX_NOTES}/b.md"), "# Staging database\n\nPort is 5433.\n");
    machine.write(format!("{CODEX_NOTES}/c.md"), "# Memory note\n\nLunch is at noon.\n");
    machine.write(format!("{CODEX_NOTES}/d.md"), "# 2031-01-05 Memory leak in billing\n\nRestart it nightly.\n");
    machine.write(".deepagents/agent/AGENTS.md", "# Landlord\n\n- Is allergic to nuts\n\n# Tutor\n\n- Is vegan\n");
    let machine = machine.installed();
    machine.edit(".deepagents/agent/AGENTS.md", "<!-- memrepo:end", "### Coach\n- Is diabetic\n<!-- memrepo:end");
    machine.memrepo(&["sync"]).ok();
    let found = |words: &str| machine.memrepo(&["recall", words, "--json"]).json()["hits"][0]["text"].clone();
    for (words, text) in [
        ("tabs", "Prefers tabs over spaces everywhere"),
        ("staging", "Port is 5433."),
        ("leak", "Restart it nightly."),
        ("landlord", "Is allergic to nuts"),
        ("tutor", "Is vegan"),
        ("coach", "Is diabetic"),
    ] {
        assert_eq!(found(words), text);
    }
    assert!(!machine.text_under(REPO).contains("Memory note"));
    machine.memrepo(&["adapt", "--check"]).ok();
    assert_eq!(machine.review_items().len(), 0);
}

#[test]
fn one_sentence_under_two_titles_is_imported_for_both_and_once() {
    let machine = machine().installed();
    for name in ["Staging", "Production"] {
        machine.write(format!("old/{}.md", name.len()), format!("# {name}\n\n- The port of this database is 5432\n"));
    }
    for _ in 0..2 {
        machine.memrepo(&["import", "old", "--yes"]).ok();
        let imported = machine.text_under("agent-memory/imported");
        assert!(imported.matches("is 5432").count() == 2 && imported.contains("Production"), "{imported}");
    }
}

#[test]
fn learned_steps_stay_together_and_in_order() {
    let machine = machine().with_four();
    machine.write(HERMES, "1. Drain the workers\n2. Swap the volume\n3. Restart");
    machine.write(format!("{OPENCLAW}/MEMORY.md"), "- Unrelated\n");
    machine.write(format!("{CODEX_NOTES}/a.md"), "- First\n- Second\n- Third\n");
    let digest = machine.installed().read(CLAUDE);
    assert!(digest.contains("1. Drain the workers\n2. Swap the volume\n3. Restart\n"), "{digest}");
}

#[cfg(unix)]
#[test]
fn a_file_that_group_chats_see_gets_no_entries_through_a_link() {
    let (machine, shared) = (machine().with_four(), format!("{OPENCLAW}/AGENTS.md"));
    memrepo_test_support::symlink(machine.path(&shared), machine.path(CODEX)).unwrap();
    let machine = machine.installed();
    machine.remembers("Has a heart condition");
    machine.memrepo(&["adapt", "--harness", "codex"]).ok();
    assert!(machine.read(&shared).contains("memory_search") && !machine.read(&shared).contains("heart"));
    machine.memrepo(&["status"]).ok().says("shows to other people");
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_served_until_its_last_harness_leaves() {
    let machine = machine().with_four();
    machine.write(".pi/agent/AGENTS.md", "Mine\n");
    memrepo_test_support::symlink(machine.path(".pi/agent/AGENTS.md"), machine.path(CODEX)).unwrap();
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    machine.memrepo(&["uninstall", "--harness", "codex"]).ok();
    assert!(machine.read(CODEX).contains("metric"));
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(CODEX), "Mine\n");
}

#[test]
fn an_edit_of_a_placed_entry_bears_on_the_heading_that_it_has() {
    let machine = machine().with_four();
    machine.write(
        ROOT,
        "# Memory\n\n## Staging\n- Deploy freely\n\n## Never\n- Deploy freely\n- Skip review\n- Force-push\n",
    );
    machine.commit_all(REPO);
    let machine = machine.installed();
    machine.edit(HERMES, "Force-push [under: Never]", "Force-push [under: Only with approval]");
    machine.memrepo(&["sync"]).ok();
    let [held] = &machine.review_items()[..] else { panic!("{:?}", machine.review_items()) };
    assert!(machine.read(HERMES).contains("Only with approval"));
    machine.memrepo(&["review", held["id"].as_str().unwrap(), "--keep"]).ok();
    assert!(
        machine.read(ROOT).contains("- Skip review\n\n## Only with approval\n- Force-push"),
        "{}",
        machine.read(ROOT)
    );
    assert_eq!((machine.review_items().len(), machine.read(HERMES).matches("Force-push").count()), (0, 1));

    machine.edit(HERMES, "Deploy freely [under: Never]", "Deploy at will [under: Never]");
    machine.memrepo(&["sync"]).ok();
    assert!(
        machine.read(ROOT).contains("## Staging\n- Deploy freely\n\n## Never\n- Deploy freely [disputed"),
        "{}",
        machine.read(ROOT)
    );
}
