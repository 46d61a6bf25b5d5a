//! A harness moves, rewrites, drops and deletes its memory, and the user is asked only where two authors differ.

use memrepo_test_support::layouts::*;
use serde_json::json;

use crate::desk::{Desk, check};

const PATHS: &str = "- The server solution lives in src/server\n- Build artifacts go to the artifacts folder\n";

fn with_hermes(entries: &[&str]) -> Desk {
    let desk = Desk::new();
    desk.write(HERMES, entries.join("\n§\n"));
    desk.run(&["install", "--yes"]);
    desk
}

#[test]
fn text_moved_between_the_index_and_a_note_is_one_copy_on_every_machine() {
    let a = Desk::new();
    a.write(a.index(), format!("# Shop\n\n## Paths\n{PATHS}\n## Rules\n- Never price in the client\n"));
    a.run(&["install", "--yes"]);
    let b = a.second();
    let id = a.id_of("server solution");
    a.edit(a.index(), &format!("## Paths\n{PATHS}\n"), "");
    a.save("n", "Key paths", PATHS.trim_end());
    for step in 0..2 {
        a.run(&["dream"]);
        for desk in [&a, &b] {
            desk.sync();
            assert_eq!(desk.text_under(REPO).matches("server solution").count(), 1);
            assert_eq!(desk.text_under(&desk.folder).matches("server solution").count(), 1);
            assert_eq!(desk.read(desk.index()).contains("server solution"), step == 1);
            assert_eq!(desk.questions(), [""; 0]);
            desk.is_settled();
        }
        if step == 0 {
            b.edit(b.note(), "- The server solution lives in src/server\n", "");
            b.append(b.index(), "- The server solution lives in src/server\n");
            b.sync();
        }
    }
    assert_eq!(a.memrepo(&["log", &id]).ok().text().matches("moved").count(), 2);
}

#[test]
fn an_index_that_is_emptied_into_a_note_was_not_reset() {
    let desk = Desk::new();
    desk.write(desk.index(), PATHS);
    desk.run(&["install", "--yes"]);
    desk.write(desk.index(), "");
    desk.save("n", "Key paths", PATHS.trim_end());
    desk.memrepo(&["sync"]).ok().never_says("reset");
    assert_eq!(desk.entries().map(|entries| entries.len()), [2, 0]);
}

#[test]
fn a_moved_entry_of_the_user_s_keeps_its_source() {
    let desk = Desk::with("Ports", "The port is 8080.");
    desk.memrepo_in("app", &["remember", "--project", "Releases are signed by hand", "--source", "user"]).ok();
    desk.edit(desk.index(), "- Releases are signed by hand\n", "");
    desk.append(desk.note(), "\n- Releases are signed by hand\n");
    desk.sync();
    desk.repo_has(&["8080.\n\n- Releases are signed by hand [source: user"], &[]);
    desk.folder_has(&[], &["source:"]);
    desk.is_settled();
}

#[test]
fn a_rename_races_with_an_edit_and_a_forget_holds() {
    for (is_edited_too, order) in [(false, [0, 1]), (false, [1, 0]), (true, [0, 1]), (true, [1, 0])] {
        let a = Desk::with("Staging", "Staging runs on port 8443\n\nState: open\n\nThe proxy is called heron");
        let b = a.second();
        std::fs::rename(b.note(), b.folder.join("staging.md")).unwrap();
        b.edit(b.index(), "(n.md)", "(staging.md)");
        if is_edited_too {
            b.edit(b.folder.join("staging.md"), "heron", "egret");
        }
        a.edit(a.note(), "8443\n\nState: open", "9443\n\nState: closed");
        a.append(a.note(), "\nLogs are kept for a week\n");
        let desks = [&a, &b];
        for at in order {
            desks[at].sync();
        }
        b.sync();
        b.forget("9443");
        for desk in [&a, &b, &a] {
            desk.sync();
        }
        for desk in desks {
            let proxy = format!("The proxy is called {}", if is_edited_too { "egret" } else { "heron" });
            assert_eq!(
                desk.entries(),
                [vec!["Builds with make.", "State: closed", &proxy, "Logs are kept for a week"], vec![]]
            );
            desk.folder_has(&["State: closed", "for a week", "(staging.md)"], &["443", "open", "(n.md)"]);
            assert!(!desk.note().exists() && desk.questions().is_empty());
            desk.is_settled();
        }
    }
}

#[test]
fn a_harness_corrects_its_own_entry_on_any_machine_and_undo_takes_that_back() {
    let a = with_hermes(&["Timezone is Europe/Oslo", "Edits in vim"]);
    let b = a.second();
    b.edit(HERMES, "Europe/Oslo", "Asia/Tokyo");
    b.memrepo(&["status"]).ok().never_says("decision");
    b.run(&["sync", "--offline"]);
    let correction = b.git(REPO, &["rev-parse", "HEAD"]);
    for desk in [&b, &a] {
        desk.sync();
        check(&desk.harness_text(), &["Asia/Tokyo"], &["Oslo", "[disputed"]);
        assert_eq!(desk.questions(), [""; 0]);
    }
    b.memrepo(&["log"]).ok().says("corrected");
    b.run(&["undo", correction.trim()]);
    assert_eq!(b.entries()[0], ["Timezone is Europe/Oslo", "Edits in vim"]);
}

#[test]
fn an_entry_that_only_shares_the_user_s_name_with_its_successor_was_evicted() {
    let desk = with_hermes(&["Robin keeps bees on the roof", "Robin cycles to the office", "Robin drinks green tea"]);
    desk.edit(HERMES, "Robin drinks green tea", "Robin lives near the harbour");
    desk.sync();
    check(&desk.read(CODEX), &["green tea", "the harbour"], &["[disputed"]);
    assert!(!desk.read(HERMES).contains("green tea") && desk.questions().is_empty());
}

#[test]
fn a_file_whose_entries_were_all_reworded_was_not_reset() {
    let desk = with_hermes(&["Owns a grey cat", "Edits in vim", "Lives in Oslo", "Drinks green tea"]);
    let reworded = ["Owns a cat, which is grey", "Edits code in vim", "Lives in central Oslo", "Drinks black tea"];
    desk.write(HERMES, reworded.join("\n§\n"));
    desk.sync();
    assert_eq!(desk.entries(), [reworded.to_vec(), vec![]]);
    desk.is_settled();

    // Another person's file has the same kinds of fact.
    desk.write(HERMES, ["Owns a dog, which is brown", "Edits photos in GIMP", "Lives in central Lima"].join("\n§\n"));
    desk.sync();
    assert_eq!(desk.entries()[0][..4], reworded);
}

#[test]
fn two_entries_that_are_reworded_alike_are_not_doubled() {
    let desk = with_hermes(&["Port is 8080", "Edits in vim", "Port is 9090", "Lives in Oslo"]);
    desk.write(HERMES, ["Port is 7070", "Edits in vim", "Port is 7070", "Lives in Oslo"].join("\n§\n"));
    desk.sync();
    assert_eq!(desk.entries()[0][0], "Port is 7070");
    assert_eq!(desk.text_under(REPO.to_owned() + "/learned").matches("7070").count(), 1);
}

#[test]
fn entries_that_a_harness_merges_are_not_doubled() {
    let desk = with_hermes(&["Owns a grey cat", "Edits in vim", "Owns an old dog"]);
    desk.edit(HERMES, "Owns a grey cat", "Owns a grey cat and an old dog");
    desk.hermes_edits(|entries| entries.retain(|entry| entry != "Owns an old dog"));
    desk.sync();
    assert_eq!(desk.entries(), [vec!["Owns a grey cat and an old dog", "Edits in vim"], vec!["Owns an old dog"]]);
    desk.is_settled();
}

#[test]
fn rewriting_the_user_s_entry_in_a_note_is_one_dispute() {
    let desk = Desk::with("Ports", "- The port is 8080");
    desk.user_adds("Deploys are on Tuesdays");
    desk.edit(desk.note(), "Tuesdays", "Fridays");
    desk.memrepo(&["sync"]).ok().says("1 item needs a decision");
    desk.folder_has(&["Tuesdays [disputed: ", "Fridays [disputed: "], &[]);
    desk.is_settled();
    desk.run(&["review", &desk.id_of("Tuesdays"), "--keep"]);
    desk.folder_has(&["Tuesdays"], &["Fridays", "disputed"]);
}

#[test]
fn a_deleted_note_is_archived_but_for_one_question_on_what_others_wrote() {
    let desk = Desk::with("Ports", "- The port is 8080\n- The proxy is heron");
    for text in ["Deploys are on Tuesdays", "Tags are signed"] {
        desk.user_adds(text);
    }
    std::fs::remove_file(desk.note()).unwrap();
    desk.memrepo(&["sync"]).ok().says("Archived 2 entries");
    assert_eq!(desk.entries()[1], ["The port is 8080", "The proxy is heron"]);
    assert_eq!(desk.questions(), ["Deploys are on Tuesdays\nTags are signed"]);
    desk.memrepo_in("app", &["recall", "heron", "--archive"]).ok().says("heron");
    desk.is_settled();
}

#[test]
fn what_a_deletion_archived_comes_back_by_undo_or_by_being_written_again() {
    for is_undone in [true, false] {
        let desk = Desk::with("Ports", "The port is 8080.");
        std::fs::remove_file(desk.note()).unwrap();
        desk.sync();
        desk.folder_has(&[], &["(n.md)"]);
        if is_undone {
            desk.run(&["undo"])
        } else {
            desk.save("ports", "Ports", "The port is 8080.")
        }
        desk.sync();
        assert!(desk.entries()[0].contains(&"The port is 8080.".to_owned()) && desk.entries()[1].is_empty());
        desk.folder_has(&["8080", "— Ports"], &[]);
        assert_eq!(desk.questions(), [""; 0]);
        desk.is_settled();
    }
}

#[test]
fn a_deleted_codex_note_is_archived_unless_its_folder_was_emptied() {
    let desk = Desk::new();
    for name in ["a", "b", "c"] {
        desk.write(format!("{CODEX_NOTES}/{name}.md"), format!("The {name}-team meets weekly\n"));
    }
    desk.run(&["install", "--yes"]);
    std::fs::remove_file(desk.path(CODEX_NOTES).join("a.md")).unwrap();
    desk.sync();
    std::fs::remove_dir_all(desk.path(CODEX_NOTES)).unwrap();
    desk.sync();
    assert_eq!(desk.entries().map(|entries| entries.len()), [2, 1]);
    assert_eq!(desk.questions(), [""; 0]);
}

#[test]
fn losing_most_notes_changes_nothing_in_the_repo() {
    let desk = Desk::with("Ports", "The port is 8080.");
    for name in ["x", "y", "z"] {
        desk.save(name, name, &format!("The {name}-team meets weekly."));
    }
    desk.sync();
    let entries = desk.entries();
    for name in ["x", "y", "z"] {
        std::fs::remove_file(desk.folder.join(format!("{name}.md"))).unwrap();
    }
    desk.memrepo(&["sync"]).ok().says("was reset");
    assert_eq!(desk.entries(), entries);
    assert_eq!(desk.questions(), [""; 0]);
    desk.run(&["adapt"]);
    desk.folder_has(&["x-team", "z-team"], &[]);
}

#[test]
fn what_an_agent_added_last_and_took_back_is_archived() {
    let desk = Desk::with("Ports", "The port is 8080.");
    let codex_note = desk.path(CODEX_NOTES).join("a.md");
    desk.write(&codex_note, "- Owns a grey cat\n");
    desk.append(desk.index(), "- Tags are signed\n");
    desk.hermes_adds("Edits in vim");
    desk.sync();
    let additions = [
        (desk.note(), "\nThe heron proxy is for sale.\n"),
        (desk.index(), "- The heron audit is in May\n"),
        (codex_note, "- Feeds a heron at dawn\n"),
        (desk.path(HERMES), "\n§\nOwes money to the heron club"),
    ];
    for (earlier, (file, text)) in additions.into_iter().enumerate() {
        let before = desk.read(&file);
        desk.append(&file, text);
        desk.sync();
        desk.write(&file, before);
        desk.memrepo(&["sync"]).ok().never_says("reset");
        desk.run(&["adapt"]);
        assert_eq!(desk.entries()[1].len(), earlier + 1, "{text}");
        check(&desk.harness_text(), &[], &["heron"]);
    }
}

#[test]
fn a_request_to_forget_shows_its_entry_and_is_never_a_fact() {
    for (verdict, stays) in [("--keep", false), ("--drop", true)] {
        let desk = with_hermes(&["Uses pnpm as the package manager", "Uses fish as the shell"]);
        desk.write(format!("{CODEX_NOTES}/a.md"), "Forget that the user uses pnpm.\n");
        desk.sync();
        desk.memrepo(&["review"]).ok().says("asks to forget \"Uses pnpm as the package manager\"");
        desk.answer(verdict);
        assert_eq!(desk.read(HERMES).contains("pnpm"), stays);
        assert_eq!(desk.entries()[0].len(), 1 + usize::from(stays));
        assert_eq!(desk.questions(), [""; 0]);
    }
}

#[test]
fn our_own_output_that_came_with_dotfiles_adds_no_source() {
    let a = with_hermes(&[]);
    let b = a.second();
    a.remembers("Prefers metric units");
    a.sync();
    b.write(HERMES, a.read(HERMES));
    b.sync();
    b.repo_has(&["metric units"], &["source: hermes"]);
}

#[test]
fn questions_that_the_first_release_left_are_judged_again_and_archive_nothing() {
    let desk = Desk::with("Ports", &format!("{PATHS}- The port is 8080"));
    desk.hermes_adds("Drinks tea");
    desk.append(desk.index(), PATHS);
    desk.sync();
    // It left the dropped text in the repo, with a question in the ledger.
    desk.edit(desk.index(), PATHS, "");
    desk.hermes_edits(|entries| entries.retain(|entry| entry != "Drinks tea"));
    std::fs::remove_file(desk.folder.join("other.md")).unwrap();
    let mut ledger: serde_json::Value = serde_json::from_str(&desk.read(LEDGER)).unwrap();
    let facts: Vec<String> = PATHS.lines().map(|line| &line[2..]).chain(["Drinks tea"]).map(fact).collect();
    for harness in ["hermes", "claude-code"] {
        for file in ledger["sites"][harness][0]["stores"].as_array_mut().unwrap() {
            let Some(seen) = file["seen"].as_array_mut() else { continue };
            let is_dropped = |seen: &serde_json::Value, fact: &String| *seen == json!(format!("o:{fact}"));
            let gone: Vec<&String> = facts.iter().filter(|fact| seen.iter().any(|it| is_dropped(it, fact))).collect();
            seen.retain(|seen| !gone.iter().any(|fact| is_dropped(seen, fact)));
            (file["declined"], file["gone"]) = (json!(gone), json!(gone));
        }
    }
    ledger["sites"]["claude-code"][0]["notes"][desk.folder.to_str().unwrap()]["other.md"]["absence"] = "gone".into();
    desk.write(LEDGER, ledger.to_string());
    desk.sync();
    assert_eq!(desk.questions(), ["Builds with make."]);
    assert_eq!(desk.text_under(REPO).matches("server solution").count(), 1);
    assert!(desk.entries()[1].is_empty() && desk.read(CODEX).contains("Drinks tea"));
}

fn fact(text: &str) -> String {
    memrepo_memory::format::Fact::of(text).to_string()
}
