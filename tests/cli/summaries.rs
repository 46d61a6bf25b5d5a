//! A note's description and index line, as its entries are corrected, replaced and forgotten.

use memrepo_test_support::layouts::*;

use crate::desk::check;
use crate::trio::Trio;
use crate::trio::Who::{self, *};

const DEPLOYS: &str = "Deploys go out on Tuesdays from the release branch";

/// The index line has a title, and other words than the note.
fn with_deploys() -> Trio {
    let trio = Trio::new();
    trio.save(Claude, "deploy", "project", DEPLOYS, &format!("{DEPLOYS}.\n\n**Why:** Support is staffed midweek."));
    trio.write(trio.note(Claude, "MEMORY"), "- [Shipping](deploy.md) — ship day is Tuesday\n");
    trio.run(&["install", "--yes"]);
    trio
}

#[track_caller]
fn every_index_is(trio: &Trio, hook: &str) {
    for who in Who::ALL {
        assert_eq!(trio.index(who), format!("- [Shipping](deploy.md) — {hook}\n"), "{who:?}");
    }
    assert!(trio.is_at_rest());
}

#[test]
fn a_line_that_tells_a_corrected_value_in_other_words_is_written_anew() {
    let trio = with_deploys();
    trio.edit(trio.note(Claude, "deploy"), "\nDeploys go out on Tuesdays", "\nDeploys go out on Fridays");
    trio.run(&["sync"]);
    every_index_is(&trio, "Deploys go out on Fridays from the release branch.");
}

#[test]
fn keeping_anothers_version_corrects_the_description() {
    let trio = with_deploys();
    trio.reword(Gemini, "deploy", "Tuesday", "Sunday");
    trio.run(&["sync"]);
    trio.run(&["review", &trio.id_of("Sundays"), "--keep"]);
    every_index_is(&trio, &DEPLOYS.replace("Tuesdays", "Sundays"));
}

#[test]
fn a_note_that_its_author_has_rewritten_keeps_its_new_description_and_one_line() {
    let trio = Trio::new();
    trio.save(Claude, "deploy", "project", DEPLOYS, &format!("{DEPLOYS}.\n\nThe changelog is signed."));
    trio.run(&["install", "--yes"]);
    trio.delete(Claude, "deploy");
    trio.save(Claude, "deploy", "project", "Deploys are continuous", "Every merge ships.\n\nThe changelog is signed.");
    trio.write(trio.note(Claude, "MEMORY"), "- [Shipping](deploy.md) — no more trains\n");
    trio.run(&["sync"]);
    check(&trio.read(trio.note(Claude, "deploy")), &["description: Deploys are continuous"], &["Tuesdays"]);
    every_index_is(&trio, "no more trains");
}

#[test]
fn forgetting_takes_an_emptied_heading_and_leaves_a_title_that_tells_nothing() {
    let trio = Trio::new();
    let body = "## Resignation\n\n- The tester resigns in March\n\n## Billing\n\n- Invoices go out monthly";
    trio.save(Claude, "deploy", "project", "The tester resigns", body);
    trio.write(trio.note(Claude, "MEMORY"), "- [Shipping](deploy.md) — who resigns\n");
    trio.run(&["install", "--yes"]);
    trio.run(&["forget", &trio.id_of("March")]);
    check(&(trio.text_under(trio.folder(Gemini)) + &trio.text_under(REPO)), &["## Billing"], &["esign"]);
    every_index_is(&trio, "Invoices go out monthly");
}

#[test]
fn what_a_harness_corrects_between_uninstall_and_install_is_corrected() {
    let trio = with_deploys();
    trio.write(HERMES_USER, "Lives in Lisbon\n§\nHas a cat called Miso");
    trio.run(&["sync"]);
    trio.run(&["uninstall"]);
    trio.reword(Claude, "deploy", "Tuesday", "Friday");
    trio.edit(HERMES_USER, "Lisbon", "Porto");
    trio.run(&["install", "--yes"]);
    check(&trio.text_under(REPO), &["Fridays", "Porto"], &["Tuesday", "Lisbon"]);
    every_index_is(&trio, "ship day is Friday");
}

#[test]
fn a_line_keeps_the_parts_that_a_rewording_leaves_true() {
    let trio = with_deploys();
    trio.write(trio.note(Claude, "MEMORY"), "- [Shipping](deploy.md) — ship day is Tuesday, never by hand\n");
    trio.edit(trio.note(Claude, "deploy"), &format!("description: {DEPLOYS}"), "description: How code ships");
    trio.run(&["sync"]);
    trio.edit(
        trio.note(Claude, "deploy"),
        "\nDeploys go out on Tuesdays from the release",
        "\nDeploys go out daily from the main",
    );
    trio.run(&["sync"]);
    every_index_is(&trio, "never by hand");
}

#[test]
fn a_file_of_lettas_loses_a_description_that_repeats_what_is_forgotten() {
    let trio = Trio::new();
    let file = format!("{LETTA}/system/health.md");
    trio.write(
        &file,
        "---\ndescription: Sees the cardiologist\n---\n- Sees the cardiologist weekly\n- Runs on Sundays\n",
    );
    trio.commit_all(LETTA);
    trio.run(&["install", "--yes"]);
    trio.run(&["forget", &trio.id_of("cardiologist")]);
    assert_eq!(trio.read(&file), "---\ndescription: Notes\n---\n\n- Runs on Sundays\n");
    assert!(trio.is_at_rest());
}
