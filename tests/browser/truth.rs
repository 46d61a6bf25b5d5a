//! The page says what is so, finds what is there, and keeps the reader's place.

use memrepo_test_support::layouts::*;

use crate::browser::{Browser, Engine};
use crate::{machine, paste};

fn trouble_comes_first_and_history_says_who_did_what<E: Engine + 'static>() {
    let machine = machine().with_four();
    machine.write(HERMES_USER, "Uses yarn\n§\nKeeps bees\n§\nRows on Sundays");
    let machine = machine.installed().with_team();
    let old = machine.remembers("Copies staging to production");
    machine.memrepo(&["remember", "Copies production to staging", "--replaces", &old]).ok();
    let old = machine.remembers("数据库在东京");
    machine.memrepo(&["remember", "数据库在北京", "--replaces", &old]).ok();
    machine.remembers("Uses pnpm");
    machine.remembers("Owns a grey van");
    machine.memrepo(&["undo"]).ok();
    for description in ["Firing days", "Firing and glazing days"] {
        machine.write(format!("{REPO}/kiln.md"), format!("---\ndescription: {description}\n---\nThursdays.\n"));
        machine.memrepo(&["commit"]).ok();
    }
    machine.append("agent-memory-team/MEMORY.md", "- Lunch is at noon\n");
    machine.git("agent-memory-team", &["commit", "-qam", "Lunch", "--author", "Teammate <mate@example.invalid>"]);
    machine.write(CONFIG, format!("exclude = [\"~/private\"]\n{}", machine.read(CONFIG)));
    machine.memrepo(&["sync"]).ok();
    machine.write(HERMES_USER, "");
    machine.hermes_adds("Plays the cello");
    machine.hermes_adds(&format!("The token is {}", fake_token()));

    let mut browser = Browser::viewing::<E>(&machine);
    let entries = &machine.memrepo(&["status", "--json"]).ok().json()["repos"];
    let committed = entries[0]["entries"].as_u64().unwrap() + entries[1]["entries"].as_u64().unwrap();
    browser.sees(".lead", &format!("{committed} entries, and 1 more after a sync"));
    assert_eq!(browser.texts(".attention h2"), ["Trouble", "1 item needs a decision", "May be outdated"]);
    browser.sees(".trouble", "was reset");
    browser.sees(".question summary", "hermes, MEMORY.md:");
    browser.sees(".card", "Nothing is collected from ~/private");
    browser.click("summary", "Uses yarn / Uses pnpm");
    paste(&machine, &browser.copy(".question", "harmless").replacen(" harmless", " harmless --yes", 1));
    paste(&machine, &browser.copy(".question", "--both-hold"));
    paste(&machine, &browser.copy(".trouble", "adapt"));
    browser.refresh(&machine);
    assert_eq!(browser.texts(".attention"), [""; 0]);

    browser.go("history");
    browser.sees(".commit:has(.badge.warning):not(:has(.undo))", "grey van");
    for (tag, words) in [("del", "东京"), ("ins", "北京"), ("ins", "and glazing"), ("del", "production")] {
        browser.sees(tag, words);
    }
    assert!(!browser.texts("del, ins").concat().contains("数据"));
    browser.choose("Filter by author", "Teammate");
    assert_eq!(browser.texts(".change .prose"), ["Lunch is at noon"]);

    browser.go("entries?q=thursdays");
    browser.click(".list .prose", "Thursdays");
    machine.memrepo(&["move", "kiln.md", "--topic", "oven"]).ok();
    browser.refresh(&machine);
    browser.sees("#entry dd", "oven.md");
    browser.finish();
}

fn every_character_is_shown_and_found_as_recall_finds_it<E: Engine + 'static>() {
    let machine = machine().with_four().installed();
    let facts = [
        ("ssh", r"Keys are in C:\Users\me\.ssh &amp; nowhere else"),
        ("init", "Edit __init__.py, **not** `a_*` or *.tmp and *.bak"),
        ("lodz", "Was born in Łódź"),
        ("da nang", "Winters in Đà Nẵng"),
        ("strasse", "Parks in the Lange Straße"),
        ("o'neill", "Reads O’Neill"),
        ("vpn", "ＶＰＮは社内でも必要"),
        ("deploying queries", "Deploys each query twice"),
        ("postgers", "Trusts Postgres"),
        ("what colour is the tortoise", "The tortoise is mauve"),
        ("\"van grey\"", "Paints the van grey"),
    ];
    for text in facts.map(|(_, text)| text).into_iter().chain(["Owns a grey van"]) {
        machine.remembers(text);
    }
    machine.write(format!("{REPO}/kiln.md"), "---\ndescription: Zeppelin days\n---\nThursdays.\n");
    machine.memrepo(&["commit"]).ok();
    let mut browser = Browser::viewing::<E>(&machine);
    for (query, text) in facts.into_iter().chain([("zeppelin", "Thursdays.")]) {
        machine.memrepo(&["recall", query]).ok();
        browser.go(&format!("entries?q={query}"));
        assert_eq!(browser.texts(".list .prose")[0], text, "{query}");
    }
    browser.finish();
}

fn back_and_reload_return_to_the_same_row<E: Engine + 'static>() {
    let machine = machine().with_four().installed();
    machine.write(format!("{REPO}/pots.md"), (0..300).map(|at| format!("- Pot p{at}x is fired\n")).collect::<String>());
    machine.memrepo(&["commit"]).ok();
    let mut browser = Browser::viewing::<E>(&machine);
    let is_in_the_middle =
        "Math.abs(document.querySelector('[aria-label*=p180x]').getBoundingClientRect().top - 430) < 80";
    browser.go("entries");
    while !browser.texts(".list .prose").concat().contains("p199x") {
        browser.eval("document.querySelector('.more').click()");
    }
    assert_eq!(browser.eval("document.activeElement.matches('.open')"), true);
    browser.click(".list .prose", "p180x");
    browser.click("#entry button", "Close");
    browser.wait_for("!document.querySelector('dialog[open]')");
    browser.reload();
    assert_eq!(browser.eval(is_in_the_middle), true);

    browser.click(".list .row:has([aria-label*=p180x]) .place", "");
    assert_eq!(browser.eval(is_in_the_middle), true);
    browser.eval("history.back()");
    browser.wait_for("document.querySelector('.list')");
    assert_eq!(browser.eval(is_in_the_middle), true);

    browser.eval("document.querySelector('.row:has([aria-label*=p180x]) .open').focus()");
    browser.types("kkkkkkkkkk");
    let is_clear = "document.activeElement.getBoundingClientRect().top >= document.querySelector('.top').offsetHeight";
    assert_eq!(browser.eval(is_clear), true);
    // No entry that was opened has left a step behind.
    browser.eval("history.back()");
    browser.wait_for("document.querySelector('h1').textContent === 'What your agents know'");
    browser.finish();
}

in_each_browser!(
    trouble_comes_first_and_history_says_who_did_what,
    every_character_is_shown_and_found_as_recall_finds_it,
    back_and_reload_return_to_the_same_row
);
