//! The commands that the page offers do what it says, when they are pasted into a shell.

use memrepo_test_support::eventful::TEAM;
use memrepo_test_support::layouts::*;

use crate::chromium::Browser;
use crate::{machine, paste};

#[test]
fn copied_commands_settle_move_forget_and_undo() {
    let machine = machine().with_four().installed().with_team();
    // No part of a name may be taken for a command.
    let folder = "code/it's $(touch ran)";
    machine.claude_project(folder, "git@example.com:me/odd.git");
    machine.memrepo_in(folder, &["remember", "--project", "Builds with make"]).ok();
    for text in
        ["The apprentice is allergic to nuts", "Glazes are mixed on Monday", "Glazes keep a year", "Glazes settle"]
    {
        machine.memrepo(&["remember", text, "--source", "user"]).ok();
    }
    machine.memrepo(&["forget", &machine.remembers("Owns a grey van")]).ok();
    machine.edit(HERMES, "to nuts", "to eggs");
    machine.memrepo(&["sync"]).ok();
    let mut browser = Browser::viewing(&machine);

    browser.go("history?change=forgotten");
    browser.click("summary", "Undo");
    paste(&machine, &browser.copy(".commit", "undo"));
    assert!(machine.read(ROOT).contains("grey van"));

    browser.go("");
    browser.click("summary", "Two versions disagree");
    paste(&machine, &browser.copy(".question", &machine.id_of("allergic to eggs")));
    assert!(machine.text_under(REPO).contains("to eggs") && !machine.text_under(REPO).contains("to nuts"));

    browser.go("entries?q=glazes");
    browser.click("button", "Select all");
    browser.click(".tick input", "");
    browser.choose("What to do with them", &format!("project ~/{folder}"));
    paste(&machine, &browser.copy("#selection", "move")).says("projects/odd-");
    let project = machine.text_under(format!("{REPO}/projects"));
    assert!(project.contains("keep a year") && project.contains("settle") && !project.contains("Monday"));
    assert!(!machine.path("ran").exists());

    browser.click("#selection button", "Clear");
    for words in ["market+stall", "monday"] {
        browser.go(&format!("entries?q={words}"));
        browser.click(".tick input", "");
    }
    browser.choose("What to do with them", "forget");
    paste(&machine, &browser.copy("#selection", "forget"));
    assert!(!machine.text_under(TEAM).contains("market stall") && !machine.read(ROOT).contains("Monday"));
    browser.finish();
}
