//! A project's briefing: from bare `recall`, and in the checkout.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

const FILES: [&str; 4] = [".codex/config.toml", ".factory/AGENTS.md", ".deepagents/AGENTS.md", ".pi/APPEND_SYSTEM.md"];

fn with_four_channels() -> Machine {
    let machine = machine().lived_in();
    for folder in [".factory", ".deepagents/agent", ".pi/agent"] {
        machine.mkdir(folder);
    }
    machine
}

fn status_of(machine: &Machine, dir: &str) -> String {
    machine.git(dir, &["status", "--porcelain"])
}

#[test]
fn bare_recall_covers_every_note_within_the_budget() {
    let machine = machine().lived_in().installed();
    machine.remembers("Prefers metric units");
    let printed = machine.memrepo_in("code/shop", &["recall"]).ok();
    assert!(printed.text().len() <= 8000, "{}", printed.text().len());
    assert_eq!(printed.stdout.lines().filter(|line| line.contains(".md: ")).count(), 35);
    let id = machine.id_of("reset every night");
    printed.says(&format!("- Staging is reset every night [id: {id}]")).says("Prefers metric units");
    insta::assert_snapshot!("blog", machine.without_home(&machine.memrepo_in("code/blog", &["recall"]).ok().text()));
    let json = machine.memrepo_in("code/blog", &["recall", "--json"]).ok().json();
    assert!(json["hits"][0]["id"].is_string() && json["briefing"].as_str().unwrap().contains("project_theme.md"));
}

#[test]
fn briefings_are_in_their_own_project_unseen_by_git_and_leave_without_a_trace() {
    for is_ledger_lost in [false, true] {
        let machine = with_four_channels();
        machine.write("code/shop/.git/info/exclude", "/mine");
        let before = (machine.files("code"), machine.read("code/blog/.git/info/exclude"));
        machine.memrepo(&["install", "--yes", "--in-projects"]).ok();
        machine.memrepo_in("code/shop", &["remember", "--project", "Tests need Postgres 17"]).ok();
        for file in FILES {
            let (shop, blog) = (machine.read(format!("code/shop/{file}")), machine.read(format!("code/blog/{file}")));
            assert!(shop.contains("Postgres 17") && shop.contains("project_gift_cards_faults.md") && shop.len() < 8100);
            assert!(blog.contains("project_theme.md") && !blog.contains("Postgres"), "{blog}");
        }
        assert_eq!([status_of(&machine, "code/shop"), status_of(&machine, "code/blog")], ["", ""]);
        machine.memrepo(&["adapt", "--check"]).ok();

        if is_ledger_lost {
            std::fs::remove_file(machine.path(LEDGER)).unwrap();
        }
        machine.memrepo(&["uninstall"]).ok();
        assert_eq!((machine.files("code"), machine.read("code/blog/.git/info/exclude")), before);
        assert_eq!(machine.read("code/shop/.git/info/exclude"), "/mine");
        assert!(is_ledger_lost || !machine.path("code/shop/.codex").exists());
    }
}

#[cfg(unix)]
#[test]
fn no_file_of_the_teams_or_the_users_is_touched_hidden_or_reached_by_a_link() {
    let machine = with_four_channels();
    machine.write("code/shop/.factory/AGENTS.md", "The team's\n");
    machine.write("code/shop/.deepagents/AGENTS.md", "The team's\n");
    machine.write("code/blog/.gitignore", "!/.deepagents/AGENTS.md\n");
    memrepo_test_support::symlink(machine.mkdir("elsewhere"), machine.path("code/blog/.codex")).unwrap();
    machine.commit_all("code/shop");
    machine.commit_all("code/blog");
    std::fs::remove_file(machine.path("code/shop/.deepagents/AGENTS.md")).unwrap();
    machine.write("code/shop/.codex/config.toml", "model = \"mine\"\n");
    machine.write(".pi/agent/APPEND_SYSTEM.md", "Be brief\n");
    let before = [status_of(&machine, "code/shop"), status_of(&machine, "code/blog")];

    machine
        .memrepo(&["install", "--yes", "--in-projects"])
        .ok()
        .says("no briefing in ~/code/shop")
        .says("would hide your ~/.pi");
    assert_eq!([status_of(&machine, "code/shop"), status_of(&machine, "code/blog")], before);
    assert!(machine.read("code/shop/.agent/AGENTS.md").contains("glaze"));
    assert_eq!(machine.read("code/shop/.codex/config.toml"), "model = \"mine\"\n");
    assert!(machine.files("elsewhere").is_empty() && !machine.path("code/shop/.pi").exists());
    assert!(!machine.path(".codex/config.toml").exists(), "no project is given trust");
}

#[test]
fn what_an_agent_writes_in_a_briefings_file_is_kept_and_named() {
    let machine = with_four_channels();
    machine.memrepo(&["install", "--yes", "--in-projects"]).ok();
    machine.append("code/blog/.deepagents/AGENTS.md", "\n- Drafts live in the drafts folder\n");
    machine.edit("code/blog/.factory/AGENTS.md", "### Notes", "- Posts go out on Sundays\n### Notes");
    machine.memrepo(&["sync"]).ok().says("block in ~/code/blog/.factory/AGENTS.md was edited");
    machine
        .follow_advice("code/blog", &machine.memrepo(&["status"]).ok(), "memrepo import ~/code/blog")
        .says("Imported 1 entry");
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read("code/blog/.deepagents/AGENTS.md").trim(), "- Drafts live in the drafts folder");
    assert!(machine.read("code/blog/.factory/AGENTS.md").contains("on Sundays"));
}

#[test]
fn a_briefing_goes_when_its_project_is_excluded() {
    let machine = with_four_channels();
    machine.memrepo(&["install", "--yes", "--in-projects"]).ok();
    machine.memrepo(&["install", "--yes", "--exclude", "studio/shop"]).ok();
    assert_eq!(machine.files("code/shop").len(), 1);
    assert!(!machine.read("code/shop/.git/info/exclude").contains("memrepo"));
    assert_eq!(machine.files("code/blog").len(), 9);
}

#[test]
fn the_first_fact_of_a_project_reaches_claude_code_at_once() {
    let machine = machine().with_four().installed();
    let folder = machine.checkout("shop", Some("git@example.com:acme/shop.git"));
    machine.memrepo_in("shop", &["remember", "--project", "Tests need Postgres 17"]).ok();
    assert_eq!(machine.read(folder.join("MEMORY.md")), "- Tests need Postgres 17\n");
}

#[test]
fn a_folder_made_with_plain_git_joins_the_one_project_of_its_name() {
    let machine = machine().with_four();
    let folder = machine.claude_project("shop", "git@example.com:acme/shop.git");
    machine.claude_project("a/api", "git@example.com:acme/api.git");
    machine.claude_project("b/api", "git@example.com:other/api.git");
    machine.write(".claude.json", serde_json::json!({ "projects": { machine.path("a/api").to_str().unwrap(): {}, machine.path("b/api").to_str().unwrap(): {} } }).to_string());
    machine.write(ROOT, "# Memory\n\n## Index\n- [[projects/shop/MEMORY]]\n- [[projects/api/MEMORY]]\n");
    machine.write(format!("{REPO}/projects/shop/MEMORY.md"), "# shop\n\n- Tests need Postgres 17\n");
    machine.write(format!("{REPO}/projects/api/MEMORY.md"), "# api\n\n- Listens on port 7001\n");
    machine.commit_all(REPO);
    machine.memrepo_in("shop", &["recall"]).ok().says("Postgres 17");
    machine
        .memrepo_in("shop", &["install", "--yes"])
        .ok()
        .says("projects/shop/ is now the memory of the project at ~/shop");
    assert!(machine.read(folder.join("MEMORY.md")).contains("Postgres 17"));
    assert!(!machine.text_under(".claude/projects").contains("7001"));
}
