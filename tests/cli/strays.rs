//! Memory that is not where the harness keeps a project's notes today.

use std::fs;
use std::path::PathBuf;

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;
use serde_json::json;

use crate::exclusions::{note, opened};
use crate::peer::machine;

const REMOTE: &str = "git@example.com:me/app.git";
const OIL: &str = "The loom needs oil every week.";
const NOTICE: &str = "is not collected";

/// A folder of notes under a name that no checkout gives, beside a conversation that was held in `cwd`.
fn stray(machine: &Machine, name: &str, cwd: &str) -> PathBuf {
    let folder = machine.path(format!(".claude/projects/{name}/memory"));
    machine.write(folder.with_file_name("run.jsonl"), json!({ "cwd": machine.path(cwd) }).to_string());
    folder
}

#[track_caller]
fn assert_at_rest(machine: &Machine, dir: &str) {
    machine.memrepo_in(dir, &["status"]).ok().never_says(NOTICE).never_says("review");
    let before = (machine.harness_text(), machine.text_under(REPO));
    machine.memrepo_in(dir, &["sync"]).ok().never_says("warning");
    assert_eq!((machine.harness_text(), machine.text_under(REPO)), before);
}

#[test]
fn the_folder_of_a_work_tree_or_of_another_spelling_joins_its_project_and_gets_no_copies() {
    let machine = machine().with_four();
    let present = opened(&machine, "my_app", Some(REMOTE));
    machine.git("my_app", &["worktree", "add", "-q", "../fix"]);
    note(&machine, &present, "ports", "Port is 8080.");
    let places = [("-fix", "fix"), ("-my_app", "my_app"), ("-gone", "my_app/.claude/worktrees/gone")];
    let strays = places.map(|(name, cwd)| stray(&machine, name, cwd));
    for (at, folder) in strays.iter().enumerate() {
        note(&machine, folder, &format!("loom{at}"), &format!("Loom {at} needs oil."));
    }
    let before = strays.clone().map(|folder| machine.files(folder));
    machine.memrepo(&["install", "--yes"]).ok().never_says(NOTICE);
    assert_eq!(machine.text_under(&present).matches("needs oil").count(), 3);
    assert_eq!(strays.map(|folder| machine.files(folder)), before);
    assert_at_rest(&machine, "fix");
}

#[test]
fn a_checkout_that_moves_keeps_its_memory_with_or_without_a_remote() {
    for remote in [Some(REMOTE), None] {
        let machine = machine().with_four();
        let old = opened(&machine, "old", remote);
        note(&machine, &old, "ports", "Port is 8080.");
        machine.memrepo(&["install", "--yes"]).ok();
        machine.memrepo_in("old", &["remember", "--project", "Ships in March"]).ok();
        note(&machine, &old, "loom", OIL);
        fs::rename(machine.path("old"), machine.path("new")).unwrap();
        machine.memrepo(&["status"]).ok().says(NOTICE);

        machine.memrepo_in("new", &["sync"]).ok();
        let new = old.to_str().unwrap().replace("-old/", "-new/");
        for fact in ["Port is 8080.", "Ships in March", OIL] {
            assert_eq!(machine.text_under(&new).matches(fact).count(), 1, "{fact}");
            assert_eq!(machine.text_under(REPO).matches(fact).count(), 1, "{fact}");
        }
        assert_at_rest(&machine, "new");
    }
}

#[test]
fn a_deleted_checkout_whose_notes_are_in_the_repo_needs_no_notice() {
    let machine = machine().with_four();
    note(&machine, &opened(&machine, "old", None), "loom", OIL);
    machine.memrepo(&["install", "--yes"]).ok();
    fs::remove_dir_all(machine.path("old")).unwrap();
    let other = opened(&machine, "other", None);
    machine.memrepo_in("other", &["sync"]).ok();
    assert_at_rest(&machine, "other");
    assert!(!other.join("loom.md").exists());
}

#[test]
fn both_commands_that_a_notice_advises_end_it() {
    for is_for_project in [true, false] {
        let machine = machine().with_four();
        let present = opened(&machine, "my app", Some(REMOTE));
        let folder = stray(&machine, "-before the move", "before");
        machine.claude_saves(&folder, "loom", "project", "How the loom is kept", OIL);
        let said = machine.memrepo(&["install", "--yes"]).ok().says("matches no one project");
        let text = said.text();
        let advice = text.split('`').filter(|part| part.starts_with("memrepo import") && part.contains("before"));
        let advice = advice.filter(|command| command.ends_with("--project") == is_for_project).collect::<String>();
        let run =
            machine.command("sh").args(["-c", &format!("{advice} --yes")]).current_dir(machine.path("my app")).status();
        assert!(run.unwrap().success(), "{advice}");
        assert_eq!(machine.text_under(REPO).matches(OIL).count(), 1);
        assert_eq!(machine.text_under(&present).contains("description: How the loom is kept"), is_for_project);
        assert_at_rest(&machine, "my app");
    }
}

#[test]
fn one_folder_for_all_projects_is_named_until_it_is_imported_and_when_it_has_more() {
    let machine = machine().with_four();
    machine.write(".claude/settings.json", r#"{"autoMemoryDirectory": "~/notes"}"#);
    for name in ["one", "two"] {
        machine.checkout(name, None);
    }
    let listed = ["one", "two"].map(|name| (machine.path(name).to_str().unwrap().to_owned(), json!({})));
    machine.write(".claude.json", json!({ "projects": serde_json::Map::from_iter(listed) }).to_string());
    machine.memrepo(&["install", "--yes"]).ok();
    for (name, fact) in [("loom", OIL), ("kiln", "The kiln is fired on Fridays.")] {
        note(&machine, &machine.path("notes"), name, fact);
        let said = machine.memrepo(&["status"]).ok().says("several projects save in it");
        machine.follow_advice("one", &said, "memrepo import ~/notes");
        machine.memrepo(&["recall", name]).ok().says(fact);
        assert_at_rest(&machine, "one");
    }
}

#[test]
fn a_stray_folder_of_an_excluded_project_is_neither_offered_nor_taken() {
    let machine = machine().with_four();
    opened(&machine, "app", Some(REMOTE));
    let folder = stray(&machine, "-work-billing", "work/billing");
    note(&machine, &folder, "loom", OIL);
    machine.memrepo(&["install", "--yes", "--exclude", "~/work"]).ok().never_says("memrepo import ~/.claude");
    machine.memrepo_in("app", &["import", folder.to_str().unwrap(), "--project", "--yes"]).ok().says("left out");
    assert!(!machine.text_under(REPO).contains(OIL));
}

#[test]
fn what_sub_agents_learn_is_searchable_and_enters_no_prompt() {
    let machine = machine().with_four();
    opened(&machine, "app", Some(REMOTE));
    let reviewer = machine.path(".claude/agent-memory/reviewer");
    machine.claude_saves(&reviewer, "naming", "feedback", "How tests are named", "Reject tests without a verb.");
    note(&machine, &machine.path("app/.claude/agent-memory-local/tester"), "loom", OIL);
    let before = machine.files(&reviewer);
    let said = machine.memrepo_in("app", &["install", "--yes"]).ok().says("among a project's own files");
    machine.memrepo(&["recall", "verb"]).ok().says("Reject tests without a verb.");
    assert!(!(machine.read(CODEX) + &machine.read(CLAUDE)).contains("Reject"));
    assert_eq!(machine.files(&reviewer), before);

    machine.follow_advice("", &said, "cd ~/app");
    machine.memrepo_in("app", &["recall", "loom"]).ok().says(OIL);
    assert_at_rest(&machine, "app");
}

#[test]
fn claude_codes_remote_memory_folder_is_served_also_where_its_variable_is_not_set() {
    let machine = machine().with_four();
    let usual = opened(&machine, "app", Some(REMOTE));
    note(&machine, &usual, "loom", OIL);
    let mut install = machine.command("memrepo");
    install.args(["install", "--yes"]).env("CLAUDE_CODE_REMOTE_MEMORY_DIR", machine.path("mounted"));
    assert!(install.output().unwrap().status.success());
    machine.memrepo_in("app", &["remember", "--project", "Ships in March"]).ok();
    let mounted = machine.text_under("mounted/projects");
    assert!(mounted.contains(OIL) && mounted.contains("Ships in March"), "{mounted}");
    assert!(!machine.text_under(&usual).contains("Ships in March"));
}

#[cfg(unix)]
#[test]
fn a_home_that_was_copied_or_renamed_is_served_and_the_old_one_is_not() {
    for (how, knows_its_home) in [(&["cp", "-a"][..], true), (&["cp", "-a"], false), (&["mv"], true)] {
        let old = machine().with_four();
        note(&old, &opened(&old, "app", None), "loom", OIL);
        old.memrepo_in("app", &["install", "--yes", "--in-projects"]).ok();
        let ledger = &format!("{STATE_DIR}/ledger.json");
        if !knows_its_home {
            let mut stored: serde_json::Value = serde_json::from_str(&old.read(ledger)).unwrap();
            stored.as_object_mut().unwrap().remove("homes").unwrap();
            stored["version"] = 1.into();
            let notes = &mut stored["sites"]["claude-code"][0]["notes"];
            let folders = notes.take();
            for (dir, records) in folders.as_object().unwrap() {
                for (name, record) in records.as_object().unwrap() {
                    notes[format!("{dir}/{name}")] = record.clone();
                }
            }
            old.write(ledger, stored.to_string());
        }
        let new = machine();
        fs::remove_dir_all(&new.home).unwrap();
        let done = std::process::Command::new(how[0]).args(&how[1..]).args([&old.home, &new.home]).status();
        assert!(done.unwrap().success());
        fs::create_dir_all(&old.home).unwrap();
        let before = old.files("");

        new.memrepo(&["remember", "Likes hot cocoa"]).ok().never_says("warning");
        new.memrepo_in("app", &["remember", "--project", "Ships in March"]).ok();
        assert!(new.read(CODEX).contains("Likes hot cocoa"));
        new.memrepo_in("app", &["recall"]).ok().says("loom").says("Ships in March");
        assert_at_rest(&new, "app");
        assert_eq!(old.files(""), before);
    }
}

#[cfg(unix)]
#[test]
fn status_says_that_openclaw_searches_no_linked_folder() {
    let machine = machine().with_four().installed();
    machine.memrepo(&["status"]).ok().never_says("link");
    let memory = machine.path(OPENCLAW).join("memory");
    fs::rename(&memory, machine.path("vault")).unwrap();
    std::os::unix::fs::symlink(machine.path("vault"), memory).unwrap();
    machine.memrepo(&["status"]).ok().says("searches nothing in ~/.openclaw/workspace/memory because it is a link");
}
