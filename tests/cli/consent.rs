//! No setting or link widens what is read and written beyond what the user agreed to.

use memrepo_test_support::symlink;
use std::path::PathBuf;

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

/// A project in which Claude Code has run, beside a folder of private Markdown.
fn with_a_diary() -> (Machine, PathBuf) {
    let machine = machine();
    let notes = machine.checkout("app", Some("https://example.com/someone/app"));
    machine.mkdir(notes.parent().unwrap());
    machine.write("My Documents/diary.md", "The spare key is behind the painting.\n");
    (machine, notes)
}

fn moves_memory(machine: &Machine, settings: &str, to: &str) {
    machine.write(settings, serde_json::json!({ "autoMemoryDirectory": to }).to_string());
}

fn has_the_diary(machine: &Machine) -> bool {
    machine.text_under(REPO).contains("spare key")
}

#[test]
fn a_setting_that_names_the_home_is_ignored_as_claude_code_ignores_it() {
    let (machine, notes) = with_a_diary();
    machine.write(notes.join("build.md"), "The linker is slow\n");
    let machine = machine.installed();
    for home in ["~/", "~/.", "~/..", "~/app/..", "/", machine.home.to_str().unwrap()] {
        moves_memory(&machine, "app/.claude/settings.json", home);
        machine.memrepo_in("app", &["sync"]).ok().never_says("warning");
        assert!(!has_the_diary(&machine) && !machine.path("MEMORY.md").exists(), "{home}");
    }
    assert!(machine.text_under(REPO).contains("The linker is slow"));
}

#[test]
fn a_folder_that_a_clone_names_waits_for_the_users_word() {
    for settings in ["app/.claude/settings.json", "app/.claude/settings.local.json"] {
        let (machine, _) = with_a_diary();
        moves_memory(&machine, settings, "~/My Documents");
        machine.commit_all("app");
        let said = machine.memrepo_in("app", &["install", "--yes"]).ok();
        machine.memrepo_in("app", &["remember", "--project", "Tests need a database"]).ok();
        assert!(!has_the_diary(&machine));
        assert_eq!(machine.files("My Documents").len(), 1);

        machine.follow_advice("app", &said, "memrepo install --allow-folder").says("all the Markdown in");
        assert!(has_the_diary(&machine));
        machine.memrepo_in("app", &["status"]).ok().never_says("not collected");
    }
}

#[test]
fn a_folder_that_the_user_names_later_waits_until_an_install_has_shown_it() {
    for way in ["app/.claude/settings.local.json", ".claude/settings.json", "link"] {
        let (machine, notes) = with_a_diary();
        machine.memrepo_in("app", &["install", "--yes"]).ok();
        match way {
            "link" => symlink(machine.path("My Documents"), &notes).unwrap(),
            settings => moves_memory(&machine, settings, "~/My Documents"),
        }
        machine.memrepo_in("app", &["sync"]).ok().says("--allow-folder");
        assert!(!has_the_diary(&machine), "{way}");
        machine.memrepo_in("app", &["install", "--yes"]).ok().says("all the Markdown in ~/My Documents");
        assert!(has_the_diary(&machine), "{way}");
    }
}

#[test]
fn a_folder_that_an_excluded_project_shares_by_a_link_is_not_collected() {
    let (machine, notes) = with_a_diary();
    let work = machine.checkout("work", Some("https://example.com/employer/work"));
    machine.mkdir(work.parent().unwrap());
    for link in [&notes, &work] {
        symlink(machine.path("My Documents"), link).unwrap();
        let dir = machine.path(if link == &work { "work" } else { "app" });
        machine.write(link.with_file_name("chat.jsonl"), serde_json::json!({ "cwd": dir }).to_string());
    }
    machine.memrepo(&["install", "--yes", "--exclude", "example.com/employer"]).ok().says("not collected");
    assert!(!has_the_diary(&machine));
}
