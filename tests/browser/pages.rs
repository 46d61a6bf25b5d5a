//! What each page shows.

use memrepo_test_support::Machine;
use memrepo_test_support::eventful::HELD;
use memrepo_test_support::layouts::*;

use crate::browser::{Browser, Engine};
use crate::{machine, paste};

const PAGES: [&str; 8] =
    ["", "harnesses", "harnesses?as=entries", "entries", "notes", "notes?file=studio.md", "history", "dreams"];
const FOUND: &str = ".list .prose";

/// These share one home and one browser, which take longer to set up than all the steps take.
fn a_home_in_which_everything_has_happened<E: Engine + 'static>() {
    let machine = machine().eventful().with_team();
    let older =
        "## Older\n\n- Trained in Århus [source: user; added: 2019-05-04]\n- Run the tests, before every commit!";
    machine.append(ROOT, format!("\n{older}\n"));
    machine.commit_all(REPO);
    let mut browser = Browser::viewing::<E>(&machine);
    the_overview_has_what_is_known_what_changed_and_what_waits(&mut browser);
    harnesses_stand_side_by_side_with_the_text_that_show_prints(&mut browser, &machine);
    a_table_says_which_harness_has_which_entry(&mut browser);
    search_and_filters_narrow_the_entries_and_survive_a_reload(&mut browser);
    an_entry_shows_its_source_age_prompts_and_history(&mut browser);
    notes_link_both_ways(&mut browser);
    a_dream_pairs_old_and_new_words(&mut browser);
    it_works_by_keyboard(&mut browser);
    it_works_in_the_dark_and_in_a_narrow_window(&mut browser);
    browser.finish();
}

fn the_overview_has_what_is_known_what_changed_and_what_waits(browser: &mut Browser) {
    for (title, words) in [
        ("About you", "Is red-green colourblind"),
        ("About you", "Time zone is Europe/Oslo"),
        ("About you", "Never do any of the following: Force-push"),
        ("Saved for every conversation", "Lives in Bergen"),
        ("How you like to work", "never a mock"),
        ("Changed lately", "1\u{a0}forgotten"),
        ("3 items need a decision", "Held back from the repo"),
        ("How full each prompt is", "of 2,200 characters"),
    ] {
        let cards = browser.texts(".card");
        assert!(cards.iter().any(|card| card.starts_with(title) && card.contains(words)), "{words}: {cards:#?}");
    }
}

fn harnesses_stand_side_by_side_with_the_text_that_show_prints(browser: &mut Browser, machine: &Machine) {
    browser.go("harnesses");
    browser.choose("Where", "~/code/shop");
    browser.reload();
    for harness in machine.memrepo_in("code/shop", &["show", "--json"]).ok().json()["harnesses"].as_array().unwrap() {
        let column = format!("[data-harness={}]", harness["harness"]);
        let held = "[not shown: this line is held for review, or is not collected]";
        let texts = harness["texts"].as_array().unwrap().iter();
        let mut printed: Vec<String> = texts.map(|text| text["text"].as_str().unwrap().replace(HELD, held)).collect();
        let mut shown = browser.texts(&format!("{column} pre"));
        printed.sort_unstable();
        shown.sort_unstable();
        assert_eq!(shown, printed);
    }
    let tops =
        browser.eval("new Set([...document.querySelectorAll('.texts')].slice(0, 3).map((it) => it.offsetTop)).size");
    assert_eq!(tops, 1);
    browser.click("[data-harness=codex] summary", "deleted it there");
    browser.sees("[data-harness=codex] .omitted .row", "Prefers metric units");
    browser.choose("Compare", "codex");
    browser.sees("[data-harness=hermes] .lacking", "Prefers metric units");
    assert!(!browser.texts(".lacking").concat().contains("Bergen"));
    browser.click(".picker button", "letta");
    browser.click(".picker button", "codex");
    assert_eq!(browser.texts(".column h2"), ["codex", "letta"]);
    browser.click(".picker button", "All");
    assert_eq!(browser.texts("[data-harness=openclaw] summary").concat().matches("only told where").count(), 1);
}

fn a_table_says_which_harness_has_which_entry(browser: &mut Browser) {
    browser.go("harnesses?only=claude-code,codex");
    browser.click("button", "Entry by entry");
    browser.sees(".matrix .prose", "Lives in Bergen");
    browser.click("button", "Where they differ");
    assert!(!browser.texts(".matrix .prose").concat().contains("Bergen"));
    let first = ".matrix .opens:first-child";
    assert_eq!(
        browser.texts(&format!("{first}:has(.cell:nth-child(2) .loaded):has(.not_loaded) .prose")),
        ["Prefers metric units"]
    );
}

fn search_and_filters_narrow_the_entries_and_survive_a_reload(browser: &mut Browser) {
    browser.types("/ARHUS tr");
    assert_eq!(browser.texts(".list mark"), ["Tr", "Århus"]);
    browser.reload();
    assert_eq!(browser.texts(FOUND), ["Trained in Århus"]);
    assert_eq!(browser.eval("document.getElementById('search').value"), "ARHUS tr");

    for (filter, value, expected) in [
        ("repo", "team", "The market stall is booked for June"),
        ("source", "example.com", "Stoneware comes from Nordleire, in pallets of 40 bags"),
        ("date", "2019-05", "Trained in Århus"),
        ("date", "-365", "Trained in Århus"),
    ] {
        browser.go("entries");
        browser.choose(&format!("Filter by {filter}"), value);
        assert_eq!(browser.texts(FOUND), [expected]);
    }
    browser.go("entries");
    browser.choose("Filter by project", "blog");
    browser.reload();
    assert_eq!(browser.texts(FOUND), ["Reads the diff.", "The theme is forked at version 3."]);
    browser.go("entries?show=repeated");
    assert_eq!(browser.texts(FOUND), ["Run the tests, before every commit!", "Run the tests before every commit"]);
    browser.go("entries?q=grey+van");
    browser.click(".nothing a", "Show 1 entry");
    browser.sees(".list .row", "no longer in the repo");
}

fn an_entry_shows_its_source_age_prompts_and_history(browser: &mut Browser) {
    browser.go("entries?q=bergen");
    browser.click(FOUND, "Bergen");
    browser.reload();
    browser.sees("#entry dd", "today");
    browser.sees("#entry .verdict", "Not loadedopenclawIt is only told where the repo is");
    assert_eq!(browser.texts("#entry .step .kind"), ["corrected", "added"]);
    assert_eq!([browser.texts("#entry del"), browser.texts("#entry ins")], [["Oslo"], ["Bergen"]]);
    browser.click("#entry .step:last-child .prose", "Lives in Oslo");
    browser.sees("#entry section", "It now readsLives in Bergen");
    browser.sees("#entry dd", "user");
}

fn notes_link_both_ways(browser: &mut Browser) {
    browser.go("notes?file=studio.md");
    browser.sees(".document strong", "evening class");
    browser.click(".document a", "suppliers");
    browser.sees("h1", "Suppliers");
    browser.sees("#backlinks", "Clay is ordered");
    browser.go("notes");
    browser.click(".tile", "blog: facts and index");
    browser.click(".index-line a", "theme");
    browser.sees(".document", "forked at version 3");
}

fn a_dream_pairs_old_and_new_words(browser: &mut Browser) {
    browser.go("dreams");
    let old = ["Bisque firing takes nine hours in the big kiln", "The big kiln needs nine hours for a bisque firing"];
    assert_eq!(browser.texts(".before .prose"), old);
    assert_eq!(browser.texts(".after .prose"), ["A bisque firing in the big kiln takes nine hours"]);
    browser.sees(".dream .change", "archivedThe studio is shut");
    browser.click(".after .prose", "");
    assert_eq!(browser.texts("#entry .step .kind").iter().filter(|kind| *kind == "reworded").count(), 2);

    browser.go("history");
    browser.choose("Filter by change", "forgotten");
    assert_eq!(browser.texts(".change .prose"), ["Owns a grey van"]);
}

fn it_works_by_keyboard(browser: &mut Browser) {
    browser.go("");
    browser.types("3/kiln book");
    browser.press("Enter");
    browser.types("jxjk");
    browser.sees("#selection", "1 selected");
    let focused = browser.texts(":focus");
    browser.press("Enter");
    assert_eq!(browser.texts("#entry[open] .panel-head code"), focused);
    browser.press("Escape");
    assert!(browser.texts("dialog[open]").is_empty());
    assert_eq!(browser.texts(":focus"), focused);
    browser.types("6");
    browser.sees("h1", "Dreams");
}

fn it_works_in_the_dark_and_in_a_narrow_window(browser: &mut Browser) {
    let is_dark = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]) < 64";
    assert_eq!(browser.eval(is_dark), false);
    browser.click("#theme", "");
    browser.reload();
    assert_eq!(browser.eval(is_dark), true);

    browser.resize(360, 740);
    for page in PAGES {
        browser.go(page);
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true, "{page}");
    }
}

fn an_empty_repo_says_how_to_begin_and_an_odd_address_does_no_harm<E: Engine + 'static>() {
    let machine = machine().installed();
    let mut browser = Browser::viewing::<E>(&machine);
    browser.sees("h2", "Nothing is remembered yet");
    assert!(!browser.texts(".command").concat().contains("remember"));
    browser.click(".nothing input", "");
    browser.types("It's 5$");
    paste(&machine, &browser.copy(".nothing", "remember"));
    assert!(machine.read(ROOT).contains("- It's 5$"));
    for page in
        PAGES.iter().chain(&["constructor", "entries?date=%&told=x&entry=ffff", "history?day=x", "harnesses?in=x"])
    {
        browser.go(page);
        assert!(!browser.texts("main h1, main h2").is_empty(), "{page}");
    }
    browser.finish();
}

fn ten_thousand_entries_are_searched_whole_and_drawn_in_part<E: Engine + 'static>() {
    let machine = machine().with_four().installed();
    for note in 0..100 {
        let entry = |at| format!("- Batch {note} has the pot number p{note}x{at}, glazed in the third firing\n");
        machine.write(format!("{REPO}/pots/{note}.md"), (0..100).map(entry).collect::<String>());
    }
    machine.commit_all(REPO);
    let mut browser = Browser::viewing::<E>(&machine);
    browser.types("/gla");
    browser.sees("#found", "10,000 entries");
    let drawn = browser.texts(FOUND).len();
    assert!(drawn < 100, "{drawn}");
    browser.eval("document.querySelector('.more').click()");
    assert!(browser.texts(FOUND).len() > drawn);
    browser.types("/p99x99");
    assert_eq!(browser.texts(FOUND).len(), 1);
    browser.finish();
}

in_each_browser!(
    a_home_in_which_everything_has_happened,
    an_empty_repo_says_how_to_begin_and_an_odd_address_does_no_harm,
    ten_thousand_entries_are_searched_whole_and_drawn_in_part
);
