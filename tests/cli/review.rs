//! `review`: what it shows, and settling many items at once.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

/// With a dispute, a deletion, and three held entries of which one is a secret.
fn troubled() -> Machine {
    let machine = machine().with_four().installed();
    for text in ["The cook is allergic to nuts", "Prefers nautical miles"] {
        machine.memrepo(&["remember", text, "--source", "user"]).ok();
    }
    let forgotten = ["Owns a cat", "Lives in Oslo"].map(|text| machine.remembers(text));
    machine.memrepo(&["forget", &forgotten[0], &forgotten[1]]).ok();
    machine.edit(HERMES, "to nuts", "to eggs");
    for text in ["Owns a cat", "Lives in Oslo", &format!("CI uses {}", fake_token())] {
        machine.hermes_adds(text);
    }
    machine.edit(CODEX, "- Prefers nautical miles\n", "");
    machine
}

#[test]
fn items_are_grouped_by_file_with_what_each_choice_does() {
    let machine = troubled();
    machine.memrepo(&["sync"]).ok();
    let listing = machine.memrepo(&["review"]).ok().stdout;
    let is_id = |word: &&str| word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let masked = listing.split_whitespace().filter(is_id).fold(listing.clone(), |text, id| text.replace(id, "ID"));
    insta::assert_snapshot!("listing", masked);
}

#[test]
fn the_count_is_the_same_everywhere_and_is_mentioned_when_it_changes() {
    let machine = troubled();
    machine.memrepo(&["sync"]).ok().says("5 items need a decision");
    machine.memrepo(&["sync"]).ok().never_says("decision");
    machine.memrepo(&["remember", "Drinks tea"]).ok().never_says("decision");
    machine.memrepo(&["status"]).ok().says("5 items need a decision");
    assert_eq!(machine.review_items().len(), 5);
    machine.memrepo(&["review", "--all", "--kind", "deleted", "--keep"]).ok().says("4 items need a decision");
}

#[test]
fn many_ids_are_settled_together_or_not_at_all() {
    let machine = troubled();
    let items = machine.review_items();
    let id = |text: &str| items.iter().find(|item| item["text"] == text).unwrap()["id"].as_str().unwrap();
    let [cat, oslo, nautical] = ["Owns a cat", "Lives in Oslo", "Prefers nautical miles"].map(id);
    machine.memrepo(&["review", cat, "ffffffffffff", "--drop"]).exits(2).says("nothing awaits review");
    assert_eq!(machine.review_items().len(), 5);
    machine.memrepo(&["review", cat, oslo, nautical, &machine.id_of("to eggs"), "--drop"]).ok();
    let everywhere = machine.harness_text() + &machine.text_under(REPO);
    assert!(["a cat", "Oslo", "nautical", "eggs"].iter().all(|text| !everywhere.contains(text)), "{everywhere}");
    assert_eq!(machine.review_items().len(), 1);
}

#[test]
fn all_takes_only_the_chosen_kind_and_harness_and_never_keeps_a_secret() {
    let machine = troubled();
    machine.memrepo(&["review", "--all", "--harness", "openclaw", "--drop"]).ok().says("Nothing was settled");
    machine
        .memrepo(&["review", "--all", "--kind", "held", "--harness", "hermes", "--keep"])
        .ok()
        .says("holds a secret");
    assert!(machine.read(CODEX).contains("a cat") && !machine.text_under(REPO).contains(&fake_token()));
    assert_eq!(machine.review_items().len(), 3);
    machine.memrepo(&["review", "--keep"]).exits(2);
}
