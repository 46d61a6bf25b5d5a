//! What the harnesses hold after a dream: the tidied text in the place of the originals, and never less.

use std::path::{Path, PathBuf};

use memrepo_test_support::layouts::*;

use crate::desk::Desk;

/// Lets `tidy` edit a checkout, and merges the result.
fn dream(desk: &Desk, tidy: impl FnOnce(&Path)) {
    let started = desk.memrepo(&["dream", "start", "--json"]).ok().json();
    tidy(Path::new(started["checkout"].as_str().unwrap()));
    desk.run(&["dream", "finish", "--yes"]);
    assert_eq!(desk.questions(), [""; 0]);
    desk.is_settled();
}

fn project(checkout: &Path) -> PathBuf {
    std::fs::read_dir(checkout.join("projects")).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn hermes_gets_merges_and_splits_in_place_and_loses_what_was_archived() {
    let desk = Desk::new();
    desk.write(HERMES, "Printer job 41 is waiting\n§\nLikes green tea\n§\nEdits in vim");
    desk.write(HERMES_USER, "Likes tea without sugar\n§\nKeeps bees. Cycles to work.");
    desk.run(&["install", "--yes"]);
    dream(&desk, |checkout| {
        let tidy = "- Likes green tea without sugar\n- Edits in vim\n- Keeps bees\n- Cycles to work\n";
        desk.write(checkout.join("learned/hermes.md"), tidy);
        desk.write(checkout.join("archive/old.md"), "- Printer job 41 is waiting\n");
    });
    assert_eq!(desk.hermes_entries()[..2], ["Likes green tea without sugar", "Edits in vim"]);
    assert_eq!(desk.read(HERMES_USER), "Keeps bees\n§\nCycles to work");
    assert_eq!(desk.harness_text().matches("Printer").count(), 0);
}

#[test]
fn an_original_stays_where_its_new_wording_does_not_fit() {
    let desk = Desk::new();
    desk.write(".hermes/config.yaml", "memory:\n  user_char_limit: 20\n");
    desk.write(HERMES_USER, "Likes green tea");
    desk.write(format!("{CODEX_NOTES}/a.md"), "Likes tea without sugar\n");
    desk.run(&["install", "--yes"]);
    dream(&desk, |checkout| {
        desk.write(checkout.join("learned/hermes.md"), "- Likes green tea without sugar\n");
        desk.write(checkout.join("learned/codex.md"), "");
    });
    assert_eq!(desk.read(HERMES_USER), "Likes green tea");
    desk.memrepo(&["status"]).ok().never_says("stale copy");
}

#[test]
fn claude_code_s_index_gives_up_what_was_filed_and_keeps_a_rewording_in_its_place() {
    let desk = Desk::new();
    let modules: String = (0..188).map(|n| format!("- Module m{n} is owned by team t{n}\n")).collect();
    let maps = "## Maps\n- Tiles are 64 pixels wide\n\n";
    desk.write(desk.index(), format!("# Shop\n\n{maps}## Rules\n- It is important to lint with `kit`\n{modules}"));
    desk.run(&["install", "--yes"]);
    dream(&desk, |checkout| {
        let index = project(checkout).join("MEMORY.md");
        let text = desk.read(&index);
        desk.write(&index, text.split_inclusive('\n').filter(|line| !line.contains("Tiles")).collect::<String>());
        desk.edit(&index, "It is important to lint", "Lint");
        desk.write(project(checkout).join("maps.md"), "# Maps\n\n- Tiles are 64 pixels wide\n");
    });
    assert_eq!(
        desk.read(desk.index()),
        format!("# Shop\n\n- [maps](maps.md)\n\n## Rules\n- Lint with `kit`\n{modules}")
    );
    assert_eq!(desk.read(desk.folder.join("maps.md")), "# Maps\n\n- Tiles are 64 pixels wide\n");
}

#[test]
fn the_brief_gives_the_budgets_and_what_is_loaded() {
    let desk = Desk::with("Ports", "The port is 8080.");
    desk.remembers("Prefers metric units");
    let started = desk.memrepo(&["dream", "start", "--json"]).ok().json();
    let brief = desk.read(started["brief"].as_str().unwrap());
    crate::desk::check(&brief, &["8,000 bytes", "hermes: 1 of 1 entry", "of 2,200 characters", "n.md: "], &[]);
}

#[test]
fn an_undo_puts_the_original_back_in_its_place() {
    let desk = Desk::new();
    desk.write(HERMES_USER, "Takes insulin before lunch on every day\n§\nKeeps bees");
    desk.run(&["install", "--yes"]);
    dream(&desk, |checkout| desk.edit(checkout.join("learned/hermes.md"), " on every day", " every day"));
    assert_eq!(desk.read(HERMES_USER), "Takes insulin before lunch every day\n§\nKeeps bees");
    desk.run(&["undo"]);
    assert_eq!(desk.read(HERMES_USER), "Takes insulin before lunch on every day\n§\nKeeps bees");
}

#[test]
fn an_undone_merge_gives_a_harness_back_its_own_entries_and_no_others() {
    let desk = Desk::new();
    desk.write(HERMES_USER, "Keeps bees\n§\nLikes jazz");
    desk.write(format!("{CODEX_NOTES}/a.md"), "Lives in Lisbon\n");
    desk.run(&["install", "--yes"]);
    dream(&desk, |checkout| {
        desk.write(checkout.join("learned/hermes.md"), "- Keeps bees. Likes jazz. Lives in Lisbon\n");
        desk.write(checkout.join("learned/codex.md"), "");
    });
    assert_eq!(desk.read(HERMES_USER), "Keeps bees. Likes jazz. Lives in Lisbon");
    desk.run(&["undo"]);
    desk.run(&["uninstall"]);
    assert_eq!(desk.read(HERMES_USER), "Keeps bees\n§\nLikes jazz");
}
