//! What a harness that is not trusted, or is given nothing, can do to the notes of the others.

use crate::desk::check;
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
fn its_note_makes_way_for_anothers_of_the_same_name() {
    let trio = with_rules();
    trio.save(Gemini, "cache", "project", "Where the cache is", "The cache runs on the host lantern.");
    trio.run(&["sync"]);
    trio.save(Claude, "cache", "project", "Flushing", "Redis is flushed on each deploy.");
    trio.run(&["sync"]);
    for who in [Claude, Qwen] {
        check(&trio.text_under(trio.folder(who)), &["Redis is flushed", "— Flushing"], &["lantern", "Where"]);
    }
    check(&trio.text_under(trio.folder(Gemini)), &["Redis is flushed", "lantern"], &[]);
    assert_eq!((trio.bad_lines(), trio.review_items().len()), (Vec::new(), 0));
    assert!(trio.is_at_rest());
}

#[test]
fn a_harness_keeps_only_what_it_added_to_a_note_that_it_may_no_longer_have() {
    let limits: [fn(&Trio); 2] =
        [|trio| trio.distrust("gemini"), |trio| _ = trio.run(&["install", "--yes", "--collect-only", "claude-code"])];
    for limit in limits {
        let trio = Trio::bare();
        trio.save(Gemini, "mirror", "project", "The lantern mirror", "Packages come from the lantern mirror.");
        trio.run(&["install", "--yes"]);
        trio.append(trio.note(Claude, "mirror"), "\nLock files are committed.\n");
        trio.run(&["sync"]);
        limit(&trio);
        trio.run(&["sync"]);
        check(&trio.text_under(trio.folder(Claude)), &["Lock files"], &["lantern"]);
        assert_eq!((trio.saying("lantern").len(), trio.review_items().len()), (1, 0));
        assert!(trio.is_at_rest());
    }
}
