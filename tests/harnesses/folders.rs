//! The memory that Gemini CLI, Qwen Code and Kilo keep, both ways. One story serves all three, since starts are slow.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::Machine;
use serde_json::json;

use crate::story::*;

const SHOP: &str = "code/shop";
const EVERYWHERE: &str = "Prefers metric units";
const FROM_CLAUDE: &str = "Prices are stored in cents";
const CLAUDES_NOTE: &str = "(note-prices-are-stored-in-cents.md)";
/// Gemini would load the file from its index, were the word not escaped.
const FROM_USER: &str = "Deploys follow @private.txt to the letter";
const PRIVATE: &str = "not-for-any-model";

const ABOUT_PROJECT: [(Harness, &str); 3] = [
    (Gemini, "The dev server runs on port 5173"),
    (Qwen, "Invoices are numbered by quarter"),
    (Kilo, "The queue holds at most five jobs"),
];
const ABOUT_USER: [(Harness, &str); 2] =
    [(Gemini, "Takes the night train to Vienna"), (Qwen, "Keeps bees on the roof")];

#[test]
fn what_gemini_qwen_and_kilo_save_is_shared_once_and_claude_codes_notes_reach_their_folders() {
    let (machine, faults) = (machine_with(&[ClaudeCode, Codex, Gemini, Qwen, Kilo]), Faults::default());
    machine.checkout(SHOP, Some("https://example.com/acme/shop"));
    let machine = machine.installed();
    machine.remembers(EVERYWHERE);
    ClaudeCode.save(&machine, SHOP, FROM_CLAUDE);
    machine.memrepo_in(SHOP, &["sync"]).ok();
    machine.memrepo_in(SHOP, &["remember", "--project", FROM_USER]).ok();
    for store in [".gemini/tmp", ".qwen/projects"] {
        let index = machine.files(store).into_keys().find(|file| file.ends_with("MEMORY.md")).unwrap();
        machine.write(machine.path(store).join(index).with_file_name("private.txt"), PRIVATE);
    }

    each_saves(&machine, &faults);
    assert_eq!(machine.memrepo(&["sync"]).ok().stderr, "");
    let learned = machine.git(REPO, &["rev-parse", "HEAD"]);
    for (harness, fact) in ABOUT_PROJECT.into_iter().chain(ABOUT_USER) {
        let found = machine.memrepo_in(SHOP, &["recall", "--json", fact]).ok().json();
        let hits: Vec<_> = found["hits"].as_array().unwrap().iter().filter(|hit| hit["text"] == fact).collect();
        assert_eq!(hits.len(), 1, "{found:#}");
        assert_eq!(hits[0]["source"], harness.name(), "{found:#}");
    }

    // Codex has no folder for a project, and is told to start with `recall`.
    let codex = Codex.turn(&machine).in_dir(SHOP).shell("memrepo recall").run();
    for (_, fact) in ABOUT_PROJECT {
        faults.of(Codex, codex.prompt()).never(fact);
        faults.of(Codex, &codex.tool_results()[0]).once(fact);
    }
    for (_, fact) in ABOUT_USER {
        faults.of(Codex, codex.prompt()).once(fact);
    }
    for harness in [ClaudeCode, Gemini, Qwen] {
        let prompt = faults.of(harness, harness.turn(&machine).in_dir(SHOP).run().prompt());
        prompt.once(CLAUDES_NOTE).once("private.txt to the letter").once(EVERYWHERE).never(PRIVATE);
        for (_, fact) in ABOUT_PROJECT.into_iter().chain(ABOUT_USER) {
            prompt.once(fact);
        }
    }
    machine.memrepo(&["sync"]).ok();
    assert_eq!(machine.git(REPO, &["rev-parse", "HEAD"]), learned, "something that memrepo wrote came back");
    assert!(machine.review_items().is_empty(), "{:#?}", machine.review_items());

    machine.memrepo(&["uninstall"]).ok();
    for (harness, folder) in [(Gemini, ".gemini"), (Qwen, ".qwen")] {
        let left = faults.of(harness, markdown_under(&machine, folder));
        left.never("memrepo").never("note-prices").never(FROM_CLAUDE).never("to the letter");
        for (author, fact) in ABOUT_PROJECT.into_iter().chain(ABOUT_USER) {
            left.check(left.text.contains(fact) == (author == harness), format!("{fact:?} is {author:?}'s"));
        }
    }
}

/// Neither Gemini nor Qwen has been started in the project before, so each must find the folder that we made.
fn each_saves(machine: &Machine, faults: &Faults) {
    // The model anchors its edit on a bullet of ours, so the fact lands inside our block.
    let edit = json!({
        "file_path": machine.path(".gemini/GEMINI.md"), "instruction": "Add a fact about the user",
        "old_string": format!("- {EVERYWHERE}"), "new_string": format!("- {EVERYWHERE}\n- {}", ABOUT_USER[0].1),
    });
    let gemini = Gemini.turn(machine).in_dir(SHOP).call("replace", edit).save(ABOUT_PROJECT[0].1);
    faults.of(Gemini, gemini.prompt()).once(CLAUDES_NOTE).once(&FROM_USER.replace('@', "\\@"));
    faults.of(Gemini, gemini.sent()).never(PRIVATE).never("Import failed");

    // It answers first, so the notes are saved by the agent that it runs after a turn.
    let turn = Qwen.turn(machine).in_dir(SHOP).answer();
    let qwen = turn.qwen_note("user", "Has a hobby", ABOUT_USER[1].1).save(ABOUT_PROJECT[1].1);
    faults.of(Qwen, qwen.prompt()).once(CLAUDES_NOTE).once(FROM_USER);
    faults.of(Qwen, qwen.sent()).never(PRIVATE);
    // Qwen has rewritten its index from the notes, and all that we gave it is still listed.
    let mut indexes = machine.files(".qwen/projects");
    indexes.retain(|name, _| name.ends_with("MEMORY.md"));
    let index = faults.of(Qwen, String::from_utf8(indexes.into_values().flatten().collect()).unwrap());
    index.once("(pinned/memrepo-facts.md)").once(CLAUDES_NOTE).once(FROM_USER).once(ABOUT_PROJECT[1].1);

    Harness::kilo_enables_memory(machine, SHOP);
    Kilo.save(machine, SHOP, ABOUT_PROJECT[2].1);
}

/// Leaves out the records of conversations, which hold whole prompts.
fn markdown_under(machine: &Machine, folder: &str) -> String {
    let mut files = machine.files(folder);
    files.retain(|name, _| name.ends_with(".md"));
    String::from_utf8(files.into_values().flatten().collect()).unwrap()
}
