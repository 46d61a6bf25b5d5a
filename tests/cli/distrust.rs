//! What a harness that is not trusted, or is given nothing, can do to the notes of the others.

use memrepo_test_support::layouts::*;

use crate::desk::check;
use crate::peer::machine;
use crate::trio::Trio;
use crate::trio::Who::*;

const RULES: &str = "## Safe to run\n\n- make lint\n\n## Never run in production\n\n- make reset-db\n- make seed-demo\n\n## Release\n\n1. Take a backup\n2. Drop the old table";

fn with_rules() -> Trio {
    let trio = Trio::bare();
    trio.distrust("gemini");
    trio.save(Claude, "ops", "project", "What to run", RULES);
    trio.run(&["install", "--yes"]);
    trio
}

#[test]
fn it_changes_no_heading_and_no_order() {
    let edits = [
        ("Never run", "Do run"),
        (
            "- make lint\n\n## Never run in production\n\n- make reset-db\n",
            "- make lint\n- make reset-db\n\n## Never run in production\n\n",
        ),
        ("1. Take a backup\n2. Drop the old table", "1. Drop the old table\n2. Take a backup"),
    ];
    for (old, new) in edits {
        let trio = with_rules();
        let before = trio.files(trio.folder(Claude));
        trio.edit(trio.note(Gemini, "ops"), old, new);
        trio.append(trio.note(Gemini, "ops"), "\nThe mirror is called lantern.\n");
        trio.run(&["sync"]);
        assert!(trio.files(trio.folder(Claude)) == before, "{}", trio.read(trio.note(Claude, "ops")));
        assert!(trio.saying("lantern")[0].authors().only("gemini"));
        assert!(trio.is_at_rest());
    }
}

#[test]
fn it_takes_no_entry_away_by_moving_it_to_a_note_of_its_own() {
    let trio = with_rules();
    trio.edit(trio.note(Gemini, "ops"), "- make seed-demo\n", "");
    trio.save(Gemini, "demo", "project", "The demo", "- make seed-demo");
    trio.run(&["sync"]);
    check(&trio.read(trio.note(Claude, "ops")), &[RULES], &[]);
    assert_eq!(trio.review_items().len(), 1);
}

#[test]
fn its_note_and_anothers_of_the_same_name_stay_apart_whichever_came_first() {
    for is_first in [true, false] {
        let trio = with_rules();
        trio.save(Gemini, "cache", "project", "Where the cache is", "## Hosts\n\nThe cache runs on the host lantern.");
        if is_first {
            trio.run(&["sync"]);
        }
        trio.save(Claude, "cache", "project", "Flushing", "Redis is flushed on each deploy.");
        trio.run(&["sync"]);
        trio.reword(Claude, "cache", "deploy", "release");
        trio.reword(Gemini, "cache", "lantern", "beacon");
        trio.run(&["sync"]);
        for who in [Claude, Qwen] {
            check(&trio.text_under(trio.folder(who)), &["each release", "— Flushing"], &["beacon", "Where", "Hosts"]);
        }
        check(&trio.read(trio.note(Gemini, "cache")), &["Where the cache is", "## Hosts", "beacon"], &["Redis"]);
        assert!(trio.saying("beacon")[0].authors().only("gemini") && trio.saying("lantern").is_empty());
        assert_eq!((trio.bad_lines(), trio.review_items().len()), (Vec::new(), 0));
        assert!(trio.is_at_rest());
    }
}

#[test]
fn a_heading_that_it_adds_goes_with_its_entry() {
    let trio = with_rules();
    trio.append(trio.note(Gemini, "ops"), "\n## Never on Fridays\n\n- make deploy\n");
    trio.run(&["sync"]);
    assert_eq!(trio.saying("make deploy")[0].meta.get("under"), Some("Never on Fridays"));
    check(&trio.text_under(trio.folder(Claude)), &[RULES], &["Fridays"]);
}

#[test]
fn a_harness_that_is_given_nothing_gets_no_correction_and_no_addition_to_its_own_text() {
    let trio = Trio::new();
    trio.write(HERMES_USER, "Is away on Thursdays\n§\nKeeps bees");
    trio.save(
        Gemini,
        "leave",
        "project",
        "The tester is off in May",
        "The tester is off in May.\n\nCover is arranged.",
    );
    trio.run(&["install", "--yes", "--collect-only", "hermes", "--collect-only", "gemini"]);
    trio.append(trio.note(Claude, "leave"), "\nThe clinic has been told.\n");
    trio.run(&["remember", "--replaces", &trio.id_of("Thursdays"), "Is away on Fridays for the clinic"]);
    trio.run(&["remember", "--replaces", &trio.id_of("off in May"), "The tester is at the clinic in June"]);
    let held = trio.text_under(".hermes") + &trio.text_under(".gemini");
    check(&held, &["Keeps bees", "Cover is arranged", "(leave.md)"], &["clinic", "Thursdays", "May"]);
    assert!(trio.is_at_rest());
}

#[test]
fn removing_what_an_excluded_harness_gave_leaves_it_its_own_memory() {
    let machine = machine().with_four();
    machine.write(HERMES_USER, "Keeps bees\n§\nCycles to work");
    let machine = machine.installed();
    let said = machine.memrepo(&["install", "--yes", "--exclude", "hermes"]).ok();
    machine.follow_advice("", &said, "memrepo forget");
    machine.memrepo(&["sync"]).ok();
    check(&(machine.text_under(REPO) + &machine.read(CODEX)), &[], &["bees"]);
    assert_eq!(machine.read(HERMES_USER), "Keeps bees\n§\nCycles to work");
}

#[test]
fn a_harness_keeps_only_what_it_added_to_a_note_that_it_may_no_longer_have() {
    let limits: [fn(&Trio); 2] =
        [|trio| trio.distrust("gemini"), |trio| _ = trio.run(&["install", "--yes", "--collect-only", "claude-code"])];
    for limit in limits {
        let trio = Trio::bare();
        trio.save(Gemini, "mirror", "project", "The lantern mirror", "Packages come from the lantern mirror.");
        trio.run(&["install", "--yes"]);
        trio.append(trio.note(Claude, "mirror"), "\n## Never committed\n\nLock files\n");
        trio.run(&["sync"]);
        limit(&trio);
        trio.run(&["sync"]);
        check(&trio.text_under(trio.folder(Claude)), &["## Never committed\n\nLock files"], &["lantern"]);
        assert_eq!((trio.saying("lantern").len(), trio.review_items().len()), (1, 0));
        assert!(trio.is_at_rest());
    }
}

#[test]
fn a_harness_that_is_given_nothing_keeps_its_text_wherever_the_repo_files_it() {
    let trio = Trio::new();
    trio.write(HERMES, "The database listens on port 5433");
    trio.save(Gemini, "ops", "project", "What to run", RULES);
    trio.run(&["install", "--yes", "--collect-only", "hermes", "--collect-only", "gemini"]);
    let held = || (trio.files(".hermes"), trio.files(trio.folder(Gemini)));
    let before = held();
    trio.edit(trio.note(Claude, "ops"), "in production", "on live hosts");
    trio.run(&["sync"]);
    trio.rename(Claude, "ops", "commands");
    trio.run(&["move", &trio.id_of("5433"), "--project"]);
    trio.run(&["move", &trio.id_of("seed-demo"), "--topic", "demos"]);
    assert!(held() == before, "{}", trio.text_under(trio.folder(Gemini)));

    trio.run(&["forget", &trio.id_of("5433"), &trio.id_of("seed-demo")]);
    check(
        &(trio.text_under(".hermes") + &trio.text_under(".gemini")),
        &["(ops.md)", "reset-db"],
        &["5433", "seed-demo"],
    );
    assert!(trio.is_at_rest());
}
