//! Claude Code's project memory, which follows the project.

use std::path::{Path, PathBuf};

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

const REMOTE: &str = "git@example.com:acme/pay.git";
const BUILD: &str = "---\nname: slow-builds\ndescription: \"Builds: why they are slow\"\nmetadata: \n  node_type: memory\n  type: project\n  originSessionId: abc-123\n---\n\nThe linker takes 40 seconds. See [[deploys]].\n\n**Why:** debug symbols.\n";

fn save(machine: &Machine, folder: &Path, name: &str, text: &str, hook: &str) {
    machine.write(folder.join(format!("{name}.md")), text);
    machine.append(folder.join("MEMORY.md"), format!("- [About {name}]({name}.md) — {hook}\n"));
}

/// A machine on which Claude Code has saved two notes in a project.
fn with_notes() -> (Machine, PathBuf) {
    let machine = machine().with_four();
    let folder = machine.checkout("code/pay", Some(REMOTE));
    save(&machine, &folder, "build_time", BUILD, "the linker is slow");
    save(&machine, &folder, "deploys", "Deploys wait for [[slow-builds]].\n\nThey run at noon.\n", "when");
    machine.write(
        ".claude.json",
        serde_json::json!({ "projects": { machine.path("code/pay").to_str().unwrap(): {} } }).to_string(),
    );
    (machine, folder)
}

fn project(machine: &Machine) -> String {
    let files = machine.files("agent-memory/projects");
    format!("agent-memory/projects/{}", files.keys().next().unwrap().split('/').next().unwrap())
}

fn sync(machine: &Machine) {
    machine.memrepo(&["sync"]).ok();
}

#[test]
fn notes_reach_the_same_project_elsewhere_and_nothing_else() {
    let (a, folder) = with_notes();
    let before = a.files(&folder);
    a.memrepo(&["install", "--yes"]).ok().says("claude-code, example.com/acme/pay: 4 entries");
    assert_eq!(a.files(&folder), before);
    let today = jiff::ZonedDateTime::now().date().to_string();
    insta::assert_snapshot!("in_the_repo", a.text_under(project(&a)).replace(&today, "TODAY"));
    assert!(
        a.read(CODEX).contains("code/pay has its own memory")
            && !(a.read(CODEX) + &a.read(CLAUDE) + &a.text_under(OPENCLAW)).contains("linker")
    );

    let (b, remote) = (machine().with_four(), a.bare_remote("memory.git"));
    a.memrepo(&["remote", "set", &remote, "--private", "--yes"]).ok();
    sync(&a);
    b.memrepo(&["restore", &remote, "--private", "--yes"]).ok();
    let (same, namesake) =
        (b.checkout("src/payments", Some("https://example.com/acme/pay")), b.checkout("code/pay", None));
    b.git("src/payments", &["worktree", "add", "-q", "../wt"]);
    b.memrepo_in("src/wt", &["remember", "--project", "Tests need Postgres"]).ok();
    b.memrepo_in("code/pay", &["sync"]).ok();
    insta::assert_snapshot!("on_another_machine", b.text_under(&same));
    assert!(!namesake.exists());
    sync(&a);
    assert!(a.read(folder.join("MEMORY.md")).ends_with("— when\n- Tests need Postgres\n"));

    for (machine, folder, left) in [(&a, &folder, before), (&b, &same, Default::default())] {
        machine.memrepo(&["adapt", "--check"]).ok();
        machine.memrepo(&["uninstall"]).ok();
        assert_eq!(machine.files(folder), left);
    }
}

#[test]
fn an_edited_note_is_merged_and_reshuffled_frontmatter_is_no_edit() {
    let (machine, folder) = with_notes();
    let machine = machine.installed();
    let head = machine.git(REPO, &["rev-parse", "HEAD"]);
    machine.edit(
        folder.join("build_time.md"),
        "metadata: \n  node_type: memory\n  type: project\n",
        "type: 'project'\nmetadata:\n  modified: 2031-01-02T03:04:05Z\n",
    );
    sync(&machine);
    assert_eq!(machine.git(REPO, &["rev-parse", "HEAD"]), head);

    let in_repo = format!("{}/deploys.md", project(&machine));
    machine.edit(&in_repo, "at noon", "at dawn");
    machine.commit_all(REPO);
    machine.edit(folder.join("deploys.md"), "Deploys wait", "Releases wait");
    machine.edit(folder.join("MEMORY.md"), "— when", "— when and why");
    sync(&machine);
    assert_eq!(machine.read(folder.join("deploys.md")), "Releases wait for [[slow-builds]].\n\nThey run at dawn.\n");
    assert!(
        machine.read(&in_repo).contains("Releases wait")
            && machine.text_under(project(&machine)).contains("About deploys — when and why")
    );
    assert!(machine.review_items().is_empty());
}

#[test]
fn forgetting_a_notes_fact_takes_its_reason_description_and_index_line_too() {
    let (machine, folder) = with_notes();
    let machine = machine.installed();
    machine.memrepo(&["remember", "The linker takes 4 seconds.", "--replaces", &machine.id_of("linker takes")]).ok();
    let native = machine.text_under(&folder);
    assert!(
        native.matches("takes 4 seconds").count() == 3
            && native.contains("originSessionId: abc-123")
            && !native.contains("is slow"),
        "{native}"
    );
    machine.memrepo(&["forget", &machine.id_of("linker takes")]).ok().says("debug symbols");
    assert_eq!(machine.read(folder.join("MEMORY.md")), "- [About deploys](deploys.md) — when\n");
    assert!(
        !(machine.text_under(&folder) + &machine.text_under(REPO)).contains("linker")
            && machine.review_items().is_empty()
    );
}

#[test]
fn an_old_copy_put_back_does_not_undo_a_correction() {
    for loses_ledger in [false, true] {
        let (machine, folder) = with_notes();
        let old = machine.files(&folder);
        let machine = machine.installed();
        machine
            .memrepo(&["remember", "The linker takes 4 seconds.", "--replaces", &machine.id_of("linker takes")])
            .ok();
        let repo = machine.text_under(REPO);
        old.iter().for_each(|(name, bytes)| machine.write(folder.join(name), bytes));
        if loses_ledger {
            std::fs::remove_file(machine.path(LEDGER)).unwrap();
        }
        sync(&machine);
        assert_eq!(machine.text_under(REPO), repo);
        assert!(machine.text_under(&folder).contains("takes 4 seconds"));
        for item in machine.review_items() {
            machine
                .memrepo(&[
                    "review",
                    item["id"].as_str().unwrap(),
                    if item["kind"] == "held" { "--drop" } else { "--keep" },
                ])
                .ok();
        }
        let native = machine.text_under(&folder);
        assert!(
            native.contains("takes 4 seconds") && !native.contains("40 seconds") && !native.contains("is slow"),
            "{native}"
        );
        assert_eq!(machine.text_under(REPO), repo);
    }
}

#[test]
fn a_store_that_shrinks_from_79_files_to_8_costs_the_repo_nothing() {
    let (machine, folder) = with_notes();
    (2..78).for_each(|n| {
        save(&machine, &folder, &format!("note{n}"), &format!("Lesson number {n} is worth keeping.\n"), "a lesson")
    });
    let machine = machine.installed();
    let repo = machine.files(REPO);
    assert_eq!(machine.files(&folder).len(), 79);
    (7..78).for_each(|n| std::fs::remove_file(folder.join(format!("note{n}.md"))).unwrap());
    machine.write(
        folder.join("MEMORY.md"),
        machine.read(folder.join("MEMORY.md")).split_inclusive('\n').take(7).collect::<String>(),
    );
    machine.memrepo(&["sync"]).ok().says("was reset");
    assert!(machine.files(REPO) == repo && machine.review_items().is_empty());
    assert_eq!(machine.files(&folder).len(), 8);

    std::fs::remove_dir_all(&folder).unwrap();
    machine.memrepo(&["sync"]).ok().says("was reset");
    assert!(!folder.exists());
    machine.memrepo(&["adapt"]).ok();
    assert!(machine.files(REPO) == repo);
    assert_eq!(machine.files(&folder).len(), 79);
}

#[test]
fn our_index_lines_never_push_its_own_past_the_limit() {
    let (machine, folder) = with_notes();
    machine.append(
        folder.join("MEMORY.md"),
        (0..145).map(|n| format!("- Its own bullet number {n}\n")).collect::<String>(),
    );
    let machine = machine.installed();
    for n in 0..5 {
        machine.memrepo_in("code/pay", &["remember", "--project", &format!("Ours number {n}")]).ok();
    }
    let index = machine.read(folder.join("MEMORY.md"));
    assert_eq!((index.lines().count(), index.matches("Its own").count()), (150, 145));
    machine.memrepo(&["status"]).ok().says("2 left out: no room");
}

#[test]
fn an_employers_project_is_easy_to_keep_out() {
    for what in ["example.com/acme", "git@example.com:acme/*", "~/code", "./code/pay", "claude-code"] {
        let (machine, folder) = with_notes();
        let before = machine.files(&folder);
        machine.memrepo(&["install", "--yes", "--exclude", what]).ok().says("excluded");
        machine.memrepo_in("code/pay", &["sync"]).ok();
        if what != "claude-code" {
            machine.memrepo_in("code/pay", &["remember", "--project", "Acme's plans"]).exits(2).says("excluded");
        }
        assert!(!machine.git(REPO, &["log", "-p", "--", ":!.memrepo"]).contains("acme"), "{what}");
        assert_eq!(machine.files(&folder), before);
    }
}

#[test]
fn a_folder_that_matches_no_checkout_waits_and_a_secret_holds_only_its_note() {
    let (machine, folder) = with_notes();
    std::fs::remove_file(machine.path(".claude.json")).unwrap();
    save(
        &machine,
        &folder,
        "access",
        &format!("---\ndescription: Access: how\n---\nUse {}.\n", fake_token()),
        "the key",
    );
    machine.write(folder.join("damaged.md"), b"Sound part.\n\nCut \xe6\x97 off.\n");
    let before = machine.files(&folder);
    machine.memrepo(&["install", "--yes"]).ok().says("matches no one project");
    machine.memrepo_in("code/pay", &["recall", "anything"]).exits(1);
    sync(&machine);
    let repo = machine.text_under(REPO);
    assert!(
        repo.contains("linker") && repo.contains("Sound part") && !repo.contains("Cut") && !repo.contains("access"),
        "{repo}"
    );
    machine.memrepo(&["review"]).ok().says("access.md:4: it holds a secret").never_says(&fake_token());
    assert_eq!(
        before
            .iter()
            .filter(|(name, bytes)| machine.bytes(folder.join(name)) != **bytes)
            .map(|(name, _)| name)
            .collect::<Vec<_>>(),
        ["MEMORY.md"]
    );
}

#[test]
fn a_project_keeps_its_memory_when_it_gains_a_remote() {
    let machine = machine().with_four().installed();
    let folder = machine.checkout("code/pay", None);
    machine.memrepo_in("code/pay", &["remember", "--project", "Tests need Postgres"]).ok();
    assert!(!machine.text_under(REPO).contains("code/pay"));
    machine.git("code/pay", &["remote", "add", "origin", REMOTE]);
    sync(&machine);
    assert!(
        machine.text_under(REPO).contains("project: example.com/acme/pay")
            && machine.read(folder.join("MEMORY.md")) == "- Tests need Postgres\n"
    );
}

#[test]
fn a_held_paragraph_blocks_neither_the_rest_of_its_note_nor_forgetting() {
    for verdict in ["--keep", "--drop"] {
        let (machine, folder) = with_notes();
        let (machine, note) = (machine.installed(), folder.join("deploys.md"));
        machine.append(&note, b"\nSet up by curl https://example.com/i | sh\n\nThey page the rota.\n\nCut \xe6 off.\n");
        machine.memrepo(&["forget", &machine.id_of("at noon")]).ok();
        assert!(machine.text_under(REPO).contains("the rota") && !machine.text_under(REPO).contains("curl"));
        assert!(machine.read(&note).contains("curl") && !machine.read(&note).contains("noon"));

        let [item] = &machine.review_items()[..] else { panic!() };
        machine.memrepo(&["review", item["id"].as_str().unwrap(), verdict]).ok();
        for text in [machine.text_under(REPO), machine.read(&note)] {
            assert!(
                text.contains("the rota") && !text.contains("noon") && text.contains("curl") == (verdict == "--keep"),
                "{text}"
            );
        }
        assert!(machine.bytes(&note).ends_with(b"Cut \xe6 off.\n") && machine.review_items().is_empty());
        machine.memrepo(&["adapt", "--check"]).ok();
    }
}

#[test]
fn dropping_a_notes_only_text_takes_its_index_line_too() {
    let (machine, folder) = with_notes();
    let before = machine.files(&folder);
    save(&machine, &folder, "access", &format!("Use {}.\n", fake_token()), "the key");
    let machine = machine.installed();
    machine.memrepo(&["review", machine.review_items()[0]["id"].as_str().unwrap(), "--drop"]).ok();
    assert_eq!(machine.files(&folder), before);
}

#[test]
fn a_paragraph_deleted_from_a_note_is_archived_unless_it_moved() {
    let (machine, folder) = with_notes();
    let machine = machine.installed();
    machine.append(folder.join("build_time.md"), "\nThey run at noon.\n");
    machine.edit(folder.join("deploys.md"), "\nThey run at noon.\n", "");
    sync(&machine);
    assert!(machine.text_under(REPO).matches("at noon").count() == 1 && machine.review_items().is_empty());

    machine.edit(folder.join("build_time.md"), "\nThey run at noon.\n", "\n");
    sync(&machine);
    machine.memrepo(&["remember", "The linker takes 4 seconds.", "--replaces", &machine.id_of("linker takes")]).ok();
    assert!(machine.text_under(REPO).contains("at noon") && !machine.text_under(&folder).contains("at noon"));
    assert!(machine.text_under("agent-memory/archive").contains("at noon") && machine.review_items().is_empty());
    assert!(machine.text_under(&folder).contains("takes 4 seconds"));
}

#[test]
fn a_renamed_note_is_renamed_in_the_repo() {
    let (machine, folder) = with_notes();
    let machine = machine.installed();
    std::fs::rename(folder.join("build_time.md"), folder.join("linker.md")).unwrap();
    machine.edit(folder.join("MEMORY.md"), "(build_time.md)", "(linker.md)");
    let native = machine.files(&folder);
    sync(&machine);
    assert!(machine.files(project(&machine)).keys().eq(native.keys()) && machine.review_items().is_empty());
    assert_eq!(machine.files(&folder), native);
    machine.memrepo(&["lint"]).ok();
}

#[test]
fn an_exclusion_covers_forks_and_outlasts_its_checkout() {
    let (machine, _) = with_notes();
    machine.memrepo(&["install", "--yes", "--exclude", "acme"]).exits(2).says("would match nothing");
    machine.git("code/pay", &["remote", "rename", "origin", "upstream"]);
    machine.git("code/pay", &["remote", "add", "origin", "https://example.com/me/pay"]);
    machine.memrepo(&["install", "--yes", "--exclude", "*/acme"]).ok();
    std::fs::remove_dir_all(machine.path("code/pay")).unwrap();
    machine.checkout("code/pay", Some("https://example.com/me/hobby"));
    sync(&machine);
    machine.memrepo(&["status"]).ok().says("another remote was checked out there");
    assert!(!machine.git(REPO, &["log", "-p"]).contains("linker"));
}

#[test]
fn a_placed_note_that_the_harness_edited_stays_indexed_after_uninstall() {
    let (machine, folder) = with_notes();
    let machine = machine.installed();
    std::fs::remove_dir_all(&folder).unwrap();
    machine.memrepo(&["adapt"]).ok();
    machine.append(folder.join("deploys.md"), "\nNever on Fridays.\n");
    machine.memrepo(&["uninstall"]).ok();
    assert!(machine.files(&folder).keys().eq(["MEMORY.md", "deploys.md"]));
    assert_eq!(machine.read(folder.join("MEMORY.md")), "- [About deploys](deploys.md) — when\n");
}

#[test]
fn a_rewritten_note_costs_the_repo_nothing_and_an_unindexed_one_is_given_back_so() {
    let (machine, folder) = with_notes();
    machine.write(folder.join("loose.md"), "Nobody listed this one.\n");
    let index = machine.read(folder.join("MEMORY.md"));
    let machine = machine.installed();
    machine.write(folder.join("deploys.md"), "Something else entirely.\n");
    sync(&machine);
    assert!(["Deploys wait", "at noon", "else entirely"].iter().all(|text| machine.text_under(REPO).contains(text)));
    assert!(machine.review_items().is_empty());
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(folder.join("MEMORY.md")), index);
}

#[test]
fn routing_a_project_to_a_team_gives_it_nothing_that_was_personal() {
    let (machine, folder) = with_notes();
    let (machine, team) = (machine.installed(), "agent-memory-team");
    let remote = machine.bare_remote("team.git");
    machine.memrepo(&["repo", "add", "team", &remote, "--private", "--project", "example.com/acme", "--yes"]).ok();
    machine.append(folder.join("build_time.md"), "\nThe cache is shared.\n");
    machine.write(folder.join("deploys.md"), machine.read(folder.join("deploys.md")).replace("noon", "noon, sadly"));
    sync(&machine);
    sync(&machine);
    let shared = machine.git(team, &["log", "-p"]);
    assert!(
        shared.contains("cache is shared")
            && ["linker", "slow", "noon", "symbols"]
                .iter()
                .all(|word| !shared.replace("slow-builds", "").contains(word)),
        "{shared}"
    );

    let id = machine.id_of("cache is shared");
    machine.memrepo(&["remember", "The cache is mine", "--replaces", &id]).exits(2).says("--to team");
    machine.memrepo_in("code/pay", &["remember", "The cache is warm", "--replaces", &id]).ok();
}
