//! Bringing in memory that is not collected by itself.

use memrepo_test_support::layouts::*;

use crate::peer::machine;

#[test]
fn a_folder_in_any_layout_is_previewed_imported_and_not_imported_twice() {
    let machine = machine().with_four().installed();
    let forgotten = machine.remembers("Owns a cat");
    machine.memrepo(&["forget", &forgotten]).ok();
    machine.write("old bot/memory/USER.md", format!("Drinks tea\n§\nOwns a cat\n§\nThe key is {}", fake_token()));
    machine.write(
        "old bot/memory/jobs/a.md",
        "---\nbad: yaml: here\n---\n# A\n- Status: done\n- Counted by [[rate.sql]], like [[jobs/b]]\n",
    );
    machine.write("old bot/memory/jobs/b.md", b"- Status: done\n- Cut \xe6 off\n");
    machine.write("old bot/memory/rate.sql", "SELECT 1;\n");
    machine.write("old bot/memory/unlinked.bin", "x");
    let before = machine.files("");
    machine.memrepo(&["import", "old bot/memory"]).exits(2).says("  - Drinks tea").says("--yes");
    assert_eq!(machine.files(""), before);

    let run = machine
        .memrepo(&["import", "old bot/memory", "--yes"])
        .ok()
        .says("Imported 5 entries")
        .never_says(&fake_token());
    run.says("USER.md:3: it was forgotten")
        .says("USER.md:5: it holds a secret")
        .says("jobs/b.md:2: it is not valid UTF-8");
    assert!(
        machine
            .read("agent-memory/imported/old-bot/jobs/a.md")
            .contains("[[imported/old-bot/rate.sql]], like [[imported/old-bot/jobs/b]] [source: old-bot/jobs/a.md")
    );
    assert!(machine.read(CODEX).contains("Drinks tea"));
    machine.memrepo(&["lint"]).ok();
    let repo = machine.files(REPO);
    machine.memrepo(&["import", "old bot/memory"]).ok().says("4 entries are in the repo already");
    assert_eq!(machine.files(REPO), repo);
    machine.memrepo(&["import", "nowhere"]).exits(2).says("neither a harness nor a file");
}

#[test]
fn what_a_model_regenerates_comes_in_only_by_import() {
    let machine = machine().with_four();
    machine.write(".codex/memories/memory_summary.md", "v1\n\n## User preferences\n- Wants short answers\n");
    machine.write(format!("{OPENCLAW}/memory/2031-04-05.md"), "# 2031-04-05\n\n- Met the landlord\n");
    let machine = machine.installed();
    assert!(!machine.path("agent-memory/learned").exists());
    for harness in ["codex", "openclaw"] {
        assert_eq!(machine.memrepo(&["import", harness, "--yes", "--json"]).ok().json()["imported"], 1);
        assert_eq!(machine.memrepo(&["import", harness, "--json"]).ok().json()["imported"], 0);
    }
    assert!(
        machine
            .read("agent-memory/learned/openclaw.md")
            .contains("- Met the landlord [source: openclaw; added: 2031-04-05]")
    );
    assert!(machine.read(CLAUDE).contains("short answers") && !machine.read(CLAUDE).contains("landlord"));
}

#[test]
fn an_excluded_harness_can_be_imported_on_request() {
    let machine = machine().with_four();
    machine.hermes_adds("Prefers window seats");
    machine.memrepo(&["install", "--yes", "--exclude", "hermes"]).ok();
    assert!(!machine.text_under(REPO).contains("window"));
    machine.memrepo(&["import", "hermes", "--yes"]).ok();
    assert!(machine.text_under(REPO).contains("window"));
}

#[test]
fn a_teams_entries_in_a_harness_are_not_imported_as_the_users_own() {
    let machine = machine().with_four();
    machine.hermes_adds("Drinks green tea");
    machine.memrepo(&["install", "--yes", "--exclude", "hermes"]).ok();
    machine.memrepo(&["repo", "add", "team", &machine.bare_remote("team.git"), "--private", "--trusted"]).ok();
    machine.memrepo(&["remember", "Releases go out on Tuesdays", "--to", "team"]).ok();
    assert!(machine.read(HERMES).contains("Tuesdays"));
    machine.memrepo(&["import", "hermes", "--yes"]).ok().says("belongs to another of your repos");
    let own = machine.text_under(REPO);
    assert!(own.contains("green tea") && !own.contains("Tuesdays"), "{own}");
}
