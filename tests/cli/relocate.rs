//! `move`.

use std::path::PathBuf;

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

const TEAM: &str = "agent-memory-team";

/// Installed, with Claude Code's folder for `shop`, and that project's folder in the repo.
fn with_a_shop() -> (Machine, PathBuf, String) {
    let machine = machine().with_four();
    let folder = machine.claude_project("shop", "git@example.com:acme/shop.git");
    let body = "The API listens on port 7001, see [[deploys]].\n\nAlways squash before a merge.\n\n**Why:** history stays readable.";
    machine.claude_saves(&folder, "ports", "project", "Ports", body);
    machine.claude_saves(&folder, "deploys", "project", "Deploys", "Deploys go out on Tuesdays.");
    machine.claude_saves(&folder, "user_eyes", "user", "Eyesight", "Is red-green colourblind.");
    machine.append(folder.join("MEMORY.md"), "- Staging is reset every night\n");
    machine.hermes_adds("The shop's cache is cleared by a rebase");
    let machine = machine.installed();
    let name = machine.path(REPO).join("projects").read_dir().unwrap().next().unwrap().unwrap().file_name();
    (machine, folder, format!("projects/{}", name.display()))
}

#[track_caller]
fn is_settled(machine: &Machine) {
    machine.memrepo(&["sync", "--offline"]).ok().never_says("Collected");
    machine.memrepo(&["adapt", "--check"]).ok();
    assert_eq!(machine.review_items(), [(); 0].map(|()| serde_json::Value::Null));
}

#[test]
fn an_entry_leaves_its_project_with_its_reason_and_source_and_undo_takes_it_back() {
    let (machine, folder, _) = with_a_shop();
    let moved = machine.memrepo(&["move", &machine.id_of("squash"), "--user", "--json"]).ok().json();
    assert_eq!(
        (moved["moved"][0]["path"].as_str(), moved["moved"][0]["source"].as_str()),
        (Some("MEMORY.md"), Some("claude-code"))
    );
    assert!(machine.read(CODEX).contains("- Always squash before a merge.\n- **Why:** history stays readable."));
    assert!(!machine.text_under(&folder).contains("squash") && machine.text_under(&folder).contains("7001"));
    machine
        .memrepo(&["log", moved["moved"][0]["id"].as_str().unwrap()])
        .ok()
        .says("moved")
        .says("collect by claude-code");
    is_settled(&machine);
    machine.memrepo(&["undo"]).ok();
    assert!(machine.text_under(&folder).contains("squash") && !machine.read(CODEX).contains("squash"));
}

#[test]
fn a_learned_entry_goes_to_the_project_that_it_is_about() {
    let (machine, folder, _) = with_a_shop();
    let id = machine.id_of("cache");
    let before = machine.text_under("");
    machine.memrepo_in("shop", &["move", &id, "--project", "--dry-run"]).ok().says("Would move");
    assert!(machine.text_under("") == before);
    machine.memrepo_in("shop", &["move", &id, "--project"]).ok();
    assert!(machine.read(folder.join("MEMORY.md")).contains("cache"));
    assert!(!machine.read(HERMES).contains("cache") && !machine.read(CODEX).contains("cache"));
    is_settled(&machine);
}

#[test]
fn a_whole_note_moves_with_its_index_line_and_links_follow() {
    let (machine, folder, project) = with_a_shop();
    machine.memrepo(&["move", &format!("{project}/deploys.md"), "--topic", "ops/deploys"]).ok();
    assert!(machine.read(format!("{REPO}/ops/deploys.md")).contains("description: Deploys"));
    assert!(machine.read(ROOT).contains("[[ops/deploys]] — Deploys"));
    assert!(machine.read(folder.join("ports.md")).contains("[[ops/deploys]]") && !folder.join("deploys.md").exists());
    machine.memrepo(&["lint"]).ok();
    is_settled(&machine);
    machine.memrepo(&["move", &format!("{project}/ports"), "--topic", "ops/deploys"]).ok();
    assert!(machine.read(format!("{REPO}/ops/deploys.md")).contains("port 7001") && !folder.join("ports.md").exists());
}

#[test]
fn routing_a_project_names_what_stays_and_the_move_takes_all_but_the_notes_about_the_user() {
    let (machine, folder, _) = with_a_shop();
    let native = machine.files(&folder);
    let team = machine.bare_remote("team.git");
    let said =
        machine.memrepo(&["repo", "add", "team", &team, "--private", "--trusted", "--project", "acme/shop"]).ok();
    machine
        .follow_advice("", &said.says("stays there: 2 notes and 1 fact"), "memrepo move")
        .says("user_eyes.md is about you");
    let (own, shared) = (machine.text_under(REPO), machine.text_under(TEAM));
    for fact in ["7001", "Tuesdays", "reset every night"] {
        assert!(shared.contains(fact) && !own.contains(fact), "{fact}");
    }
    assert!(own.contains("colourblind") && !shared.contains("colourblind") && !shared.contains("Eyesight"));
    assert_eq!(machine.files(&folder), native);
    is_settled(&machine);
    machine.memrepo(&["status"]).ok().never_says("stays there");

    machine.edit(folder.join("deploys.md"), "Tuesdays", "Fridays");
    machine.memrepo(&["forget", &machine.id_of("reset every night")]).ok();
    assert!(machine.text_under(TEAM).contains("Fridays") && !machine.text_under(TEAM).contains("Tuesdays"));
    assert!(!machine.text_under(&folder).contains("reset every night"));
}

#[test]
fn a_move_that_names_no_place_or_no_thing_changes_nothing() {
    let (machine, ..) = with_a_shop();
    let id = machine.remembers("Prefers metric units");
    let head = machine.git(REPO, &["rev-parse", "HEAD"]);
    machine.memrepo(&["move", &id]).exits(2).says("--user");
    machine.memrepo(&["move", &id, "--user"]).ok().says("already");
    machine.memrepo(&["move", &id, "--user", "--topic", "x"]).exits(2);
    machine.memrepo(&["move", &id, "nowhere.md", "--topic", "x"]).exits(2).says("neither an id nor");
    machine.memrepo(&["move", &id, "--to", "team"]).exits(2).says("no repo called");
    assert_eq!(machine.git(REPO, &["rev-parse", "HEAD"]), head);
}

#[test]
fn all_of_a_notes_entries_take_its_frontmatter_along_and_one_undo_brings_them_back_from_another_repo() {
    let machine = machine().with_four().installed().with_team();
    let note =
        "---\ndescription: Keep answers short\ntype: feedback\n---\nOne paragraph is enough.\n\n**Why:** phones.\n";
    machine.write(format!("{REPO}/replies.md"), note);
    machine.memrepo(&["commit"]).ok();
    let stall = machine.id_of("market stall");
    for undone in [TEAM, REPO] {
        machine.memrepo(&["move", &machine.id_of("paragraph"), &stall, "--to", "team"]).ok();
        assert_eq!(machine.read(format!("{TEAM}/replies.md")), note);
        assert!(!machine.text_under(REPO).contains("paragraph"));
        machine.memrepo(&["undo", machine.git(undone, &["rev-parse", "HEAD"]).trim()]).ok().says("in team");
        assert!(machine.read(format!("{REPO}/replies.md")).contains("description: Keep answers short"));
        assert!(!machine.text_under(TEAM).contains("paragraph") && machine.text_under(TEAM).contains("market stall"));
    }
    machine.memrepo(&["move", &machine.id_of("paragraph"), "--user"]).ok();
    assert!(machine.read(ROOT).contains("## Keep answers short\n"), "{}", machine.read(ROOT));
}

#[test]
fn a_bare_undo_takes_back_the_last_change_in_whichever_repo() {
    let machine = machine().installed().with_team();
    machine.remembers("Owns a kayak");
    machine.memrepo(&["forget", &machine.id_of("market stall")]).ok();
    machine.memrepo(&["undo"]).ok().says("in team");
    assert!(machine.read(ROOT).contains("kayak"));
    assert!(machine.text_under("agent-memory-team").contains("market stall"));
}

#[test]
fn notes_that_go_to_one_topic_are_all_named() {
    let machine = machine().installed();
    machine.memrepo(&["remember", "Hates cilantro", "--topic", "food"]).ok();
    machine.memrepo(&["remember", "Prefers trains", "--topic", "travel"]).ok();
    machine.memrepo(&["move", "food.md", "travel.md", "--topic", "life"]).ok().says("cilantro").says("trains");
    assert!(machine.read(format!("{REPO}/life.md")).starts_with("# life"));
}

#[test]
fn a_notes_only_entry_goes_to_every_prompt() {
    let (machine, ..) = with_a_shop();
    machine.memrepo(&["move", &machine.id_of("Tuesdays"), "--user"]).ok();
    assert!(machine.read(CODEX).contains("- Deploys go out on Tuesdays."));
    is_settled(&machine);
}

#[test]
fn of_two_notes_with_one_name_the_second_goes_as_entries() {
    let machine = machine().installed();
    for (folder, fact) in [("north", "Snow tyres are fitted"), ("south", "Sun shades are fitted")] {
        machine.write(format!("{REPO}/projects/{folder}/vans.md"), format!("- {fact}\n"));
    }
    machine.memrepo(&["commit"]).ok();
    machine.memrepo(&["move", "projects/north/vans.md", "projects/south/vans.md", "--user"]).ok();
    assert!(machine.read(format!("{REPO}/vans.md")).contains("Snow") && machine.read(ROOT).contains("Sun shades"));
}

#[test]
fn a_file_with_no_entry_comes_back_from_a_team_whichever_half_is_undone() {
    let machine = machine().installed().with_team();
    machine.write(format!("{REPO}/reset.sh"), "make reset\n");
    machine.memrepo(&["commit"]).ok();
    for undone in [TEAM, REPO] {
        machine.memrepo(&["move", "reset.sh", "--to", "team"]).ok();
        machine.memrepo(&["undo", machine.git(undone, &["rev-parse", "HEAD"]).trim()]).ok();
        assert_eq!([REPO, TEAM].map(|repo| machine.path(repo).join("reset.sh").exists()), [true, false]);
    }
    machine.memrepo(&["forget", "reset.sh"]).ok().says("Forgot the file reset.sh");
}

#[test]
fn forget_names_the_copy_that_a_team_still_has() {
    let machine = machine().installed().with_team();
    machine.memrepo(&["remember", "Releases go out on Tuesdays", "--to", "team"]).ok();
    let said = machine.memrepo(&["forget", &machine.remembers("Releases go out on Tuesdays")]).ok();
    machine.follow_advice("", &said, "memrepo forget");
    assert!(!machine.text_under(TEAM).contains("Tuesdays"));
}

#[test]
fn a_note_that_only_its_name_marks_as_about_the_user_stays_behind() {
    let (machine, folder, project) = with_a_shop();
    for (name, fact) in [("user_profile", "Is vegan"), ("users", "Accounts expire yearly")] {
        machine.write(folder.join(format!("{name}.md")), format!("- {fact}\n"));
    }
    let machine = machine.with_team();
    machine.memrepo(&["move", &project, "--to", "team"]).ok().says("user_profile.md is about you");
    assert!(machine.text_under(TEAM).contains("Accounts") && !machine.text_under(TEAM).contains("vegan"));
}

#[test]
fn an_undo_takes_no_other_move_along_for_having_a_file_of_the_same_name() {
    let machine = machine().installed().with_team();
    machine.memrepo(&["remember", "Deploys go out on Tuesdays", "--topic", "notes"]).ok();
    let id = machine.remembers("Keeps bees");
    machine.memrepo(&["move", "notes.md", "--to", "team"]).ok();
    machine.memrepo(&["move", &id, "--topic", "notes"]).ok();
    machine.memrepo(&["undo", machine.git(REPO, &["rev-parse", "HEAD"]).trim()]).ok().never_says("in team");
    assert!(machine.text_under(TEAM).contains("Tuesdays"));
}
