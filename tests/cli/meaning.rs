//! What a harness's file says is what the repo and the other agents are told.

use memrepo_test_support::layouts::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::peer::machine;

const PI: &str = ".pi/agent/memory/MEMORY.md";

/// The shapes that blocks have in real files. Each `W` becomes a word that occurs nowhere else.
const BLOCKS: [&str; 18] = [
    "- W W W",
    "- W W\n  W W\n  - W W",
    "1. W W\n2. W W\n3. W",
    "W W W. W W.",
    "W W:",
    "**W W:**",
    "**W W W W W\nW W:**",
    "W W W.\nW W\nW:",
    "**W:** W W",
    "- **W W W W W:**",
    "**Why:** W W",
    "> W W\n> W",
    "```\nW W\n```",
    "| W | W |\n|---|---|\n| W | W |",
    "## W W\n\n- W W",
    "### W\n\nW W",
    "## W W W W W",
    "---",
];

/// A text with its words filled in, and those words.
fn with_words(shapes: &str, prefix: &str) -> (String, Vec<String>) {
    let (mut text, mut words) = (String::new(), Vec::new());
    for (at, part) in shapes.replace("Why", "\0").split('W').enumerate() {
        if at > 0 {
            words.push(format!("{prefix}{at}z"));
            text += &words[at - 1];
        }
        text += &part.replace('\0', "Why");
    }
    (text, words)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, max_shrink_iters: 40, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_word_of_a_harnesss_file_is_in_the_repo_held_or_named(
        blocks in prop::collection::vec(prop::sample::select(&BLOCKS[..]), 1..25),
        title in prop::sample::select(&["", "# W W W\n\n"][..]),
    ) {
        let machine = machine().with_five();
        let claude = machine.claude_project("shop", "https://example.com/acme/shop");
        let shapes = format!("{title}{}\n", blocks.join("\n\n"));
        let files = [
            machine.path(PI),
            machine.path(".gemini/GEMINI.md"),
            machine.path(format!("{CODEX_NOTES}/note.md")),
            machine.path(format!("{OPENCLAW}/USER.md")),
            machine.path(format!("{LETTA}/system/notes.md")),
            machine.path(HERMES),
            claude.join("MEMORY.md"),
            claude.join("note.md"),
        ];
        let mut written = Vec::new();
        for (file, letter) in files.iter().zip('a'..) {
            let (text, words) = with_words(&shapes, &format!("{letter}q"));
            machine.write(file, text);
            written.push((file, words));
        }
        machine.commit_all(LETTA);

        let said = machine.memrepo(&["install", "--yes"]).ok().text();
        let accounted_for = format!("{}{}{said}", machine.text_under(REPO), json!(machine.review_items()));
        for (file, words) in written {
            for word in words {
                prop_assert!(accounted_for.contains(&word), "{word} of {}:\n{}", file.display(), machine.read(file));
            }
        }
    }
}

#[test]
fn a_wrapped_lead_in_stays_over_its_list() {
    let machine = machine().with_four();
    machine.write(PI, "**Only when the kiln is cold and nobody is\nusing it:**\n- Open the lid\n- Sweep the shelves\n");
    let digest = machine.installed().read(CODEX);
    let whole = "**Only when the kiln is cold and nobody is using it:**\n- Open the lid\n- Sweep the shelves\n";
    assert!(digest.contains(whole), "{digest}");
}

#[test]
fn a_heading_or_lead_in_goes_with_the_last_entry_under_it() {
    let machine = machine().with_four();
    machine.hermes_adds("## House rules\n- Shoes come off at the door");
    machine.write(PI, "Never do this:\n\n- Feed the geese\n");
    let machine = machine.installed();
    machine.memrepo(&["forget", &machine.id_of("Shoes"), &machine.id_of("geese")]).ok();
    machine.append(PI, "- Water the ferns\n");
    machine.memrepo(&["sync"]).ok();
    let digest = machine.read(CODEX);
    assert!(digest.contains("Water the ferns"), "{digest}");
    for left_behind in ["House rules", "Never do"] {
        assert!(!digest.contains(left_behind), "{digest}");
    }
}

#[test]
fn a_key_of_kilos_is_kept_unless_its_text_repeats_it() {
    let machine = machine();
    machine.mkdir(".config/kilo");
    machine.checkout("shop", None);
    let folder = machine.path(".local/share/kilo/memory/shop-0123456789ab");
    machine.write(folder.join("manifest.json"), json!({"canonical": machine.path("shop")}).to_string());
    let facts = "- staging_db :: The database listens on port 5433\n- queue_hol :: The queue holds five jobs\n";
    machine.write(folder.join("project.md"), facts);
    let briefing = machine.installed().memrepo_in("shop", &["recall"]).ok();
    briefing.says("- staging db: The database listens on port 5433").says("- The queue holds five jobs");
}

#[test]
fn double_brackets_are_a_link_only_where_they_name_a_note() {
    let machine = machine().with_four();
    let folder = machine.claude_project("shop", "https://example.com/acme/shop");
    machine.claude_saves(&folder, "ports", "project", "Ports", "The API is on 7001.");
    machine.claude_saves(&folder, "tools", "project", "Tools", "Each needs a [[bin]] table.\n\nSee [[ports]] too.");
    let machine = machine.installed();
    let stored = machine.text_under(REPO);
    assert!(stored.contains("a [[bin]] table"), "{stored}");
    assert!(stored.contains("See [[projects/shop-"), "{stored}");

    // A note of that name comes and another goes, which rewords nothing.
    machine.claude_saves(&folder, "bin", "project", "Bins", "The bins go out on Mondays.");
    std::fs::remove_file(folder.join("ports.md")).unwrap();
    machine.memrepo(&["sync"]).ok();
    machine.append(folder.join("tools.md"), "\nThey are built in release mode.\n");
    machine.memrepo(&["sync"]).ok();
    let stored = machine.text_under(format!("{REPO}/projects"));
    assert!(stored.contains("a [[bin]] table"), "{stored}");
    assert!(stored.contains("See [[projects/shop-"), "{stored}");
}
