//! The commands that the page offers do what it says, when they are pasted into a shell.

use std::collections::BTreeMap;

use memrepo_test_support::eventful::TEAM;
use memrepo_test_support::layouts::*;
use serde_json::Value;

use crate::browser::{Browser, Engine};
use crate::{machine, paste};

fn copied_commands_settle_move_forget_and_undo<E: Engine + 'static>() {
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
    let mut browser = Browser::viewing::<E>(&machine);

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

fn every_remedy_brings_its_entry_into_the_prompt<E: Engine + 'static>() {
    let machine = machine().with_four().installed().with_team();
    machine.checkout("shop", Some("https://example.com/me/shop"));
    machine.memrepo_in("shop", &["remember", "--project", "The till restarts at midnight"]).ok();
    machine.remembers("Prefers metric units");
    machine.remembers("Is on leave, it's said [until: 2020-01-01]");
    machine.write(format!("{OPENCLAW}/MEMORY.md"), "- Keeps a tortoise\n");
    machine.append(CONFIG, "\n[harness.openclaw]\ntrusted = false\n");
    machine.hermes_adds("I am the choir's assistant, and I answer its questions");
    machine.edit(CODEX, "- Prefers metric units\n", "");
    machine.memrepo(&["sync"]).ok();
    machine.hermes_adds("Plays the cello");

    let mut browser = Browser::viewing::<E>(&machine);
    for (words, command) in [
        ("cello", "sync"),
        ("metric", "--replaces"),
        ("on leave", "--replaces"),
        ("choir", "move"),
        ("tortoise", "--source user"),
        ("market stall", "--source user"),
        ("midnight", "--in-projects"),
    ] {
        let given = || machine.read(CODEX) + &machine.text_under("shop");
        assert!(!given().contains(words), "{words}");
        browser.go(&format!("entries?q={words}"));
        browser.click(".list .prose", words);
        browser.sees("#entry .verdict:has(.not_loaded)", "codex");
        paste(
            &machine,
            &format!("yes | {} ", browser.copy("#entry .verdict", command).replacen(" install", " install --yes", 1)),
        );
        assert!(given().contains(words), "{words}");
    }
    browser.go("entries?q=metric");
    browser.click(".list .prose", "metric");
    paste(&machine, &(browser.copy("#entry .verdict", "--inline openclaw") + " --yes"));
    assert!(machine.read(format!("{OPENCLAW}/AGENTS.md")).contains("metric"));
    browser.finish();
}

fn the_bar_lists_exactly_what_its_command_changes<E: Engine + 'static>() {
    let machine = machine().with_four().installed().with_team();
    let note =
        "# Kiln\n\nFire on Thursdays.\n\n**Why:** the class.\n\n1. Load the kiln\n2. Light it\n\nSweep up after.\n";
    machine.write(format!("{REPO}/kiln.md"), note);
    machine.write(format!("{REPO}/projects/shop/MEMORY.md"), "- The till is new\n- The till is blue\n");
    machine.memrepo(&["commit"]).ok();
    machine.remembers("The market opens at nine");
    let mut browser = Browser::viewing::<E>(&machine);
    let places = || {
        let all =
            machine.memrepo(&["recall", "--all-projects", "--json", "--limit", "50", "kiln", "till", "market"]).json();
        let place =
            |hit: &Value| (hit["text"].as_str().unwrap().to_owned(), format!("{} {}", hit["repo"], hit["path"]));
        all["hits"].as_array().unwrap().iter().map(place).collect::<BTreeMap<_, _>>()
    };
    for (query, action, names, listed) in [
        ("thursdays", "forget", "forget", 2),
        ("light", "user", "--user", 2),
        ("market", "to team", "--to team", 1),
        ("till", "forget", "forget projects/shop", 2),
        ("kiln.md", "topic", "move kiln.md --topic=oven", 5),
    ] {
        let before = places();
        browser.go(&format!("entries?q={query}"));
        browser.click("button", "Select all");
        browser.choose("What to do with them", action);
        if action == "topic" {
            assert_eq!(browser.texts("#selection .command"), [""; 0]);
            browser.click("#selection input", "");
            browser.types("oven");
        }
        browser.click("#selection summary", "will be");
        let going = browser.texts("#selection .going");
        paste(&machine, &browser.copy("#selection", names));
        let after = places();
        assert_eq!(going.len(), listed, "{going:?}");
        for (text, place) in &before {
            assert_eq!(
                after.get(text) != Some(place),
                going.iter().any(|line| line.contains(text)),
                "{text}: {going:?}"
            );
        }
        machine.memrepo(&["undo"]).ok();
        assert_eq!(places(), before);
        browser.click("#selection button", "Clear");
    }

    browser.go("entries?q=sweep");
    browser.click(".list .prose", "Sweep");
    assert!(!browser.texts("#entry .command").concat().contains("--replaces"));
    browser.click("#entry input", "");
    browser.types("Mop up");
    paste(&machine, &browser.copy("#entry", "--replaces"));
    assert!(machine.read(format!("{REPO}/kiln.md")).contains("Mop up") && !machine.text_under(REPO).contains("Sweep"));
    browser.finish();
}

in_each_browser!(
    copied_commands_settle_move_forget_and_undo,
    every_remedy_brings_its_entry_into_the_prompt,
    the_bar_lists_exactly_what_its_command_changes
);
