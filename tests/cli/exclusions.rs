//! Which project a folder is, and what an exclusion keeps out.

use std::path::{Path, PathBuf};

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::{converge, fleet, machine};

const ALIAS: &str = "Host work\n  HostName example.com\n";

/// A checkout that Claude Code has been run in, and its folder of notes.
pub fn opened(machine: &Machine, dir: &str, remote: Option<&str>) -> PathBuf {
    let folder = machine.checkout(dir, remote);
    machine.write(folder.with_file_name("run.jsonl"), serde_json::json!({ "cwd": machine.path(dir) }).to_string());
    folder
}

pub fn note(machine: &Machine, folder: &Path, name: &str, text: &str) {
    machine.write(folder.join(format!("{name}.md")), format!("---\nname: {name}\n---\n\n{text}\n"));
    machine.append(folder.join("MEMORY.md"), format!("- [{name}]({name}.md) — about {name}\n"));
}

#[test]
fn an_exclusion_matches_a_remote_however_either_is_spelled() {
    for (remote, pattern, is_excluded) in [
        ("git@work:acme/app.git", "example.com/acme", true),
        ("git@work:acme/app.git", "work/acme", true),
        ("https://example.com/acme/app", "git@work:acme", true),
        ("short:app", "example.com/acme", true),
        ("https://old.example/app", "example.com/acme", true),
        ("https://example.com/me/app", "work/*", false),
    ] {
        let machine = machine().with_four();
        machine.write(".ssh/config", ALIAS);
        machine.write(".gitconfig", "[url \"git@work:acme/\"]\ninsteadOf = short:\ninsteadOf = https://old.example/\n");
        note(&machine, &opened(&machine, "app", Some(remote)), "plan", "The merger is in March.");
        machine.memrepo(&["install", "--yes", "--exclude", pattern]).ok();
        assert_eq!(machine.text_under(REPO).contains("merger"), !is_excluded, "{remote} and {pattern}");
    }
}

#[test]
fn a_route_matches_an_alias_by_either_name() {
    for pattern in ["example.com/acme", "work/acme"] {
        let ((team, _keeper), machine) = (fleet::<1>(&[]), machine().with_four().installed());
        machine.write(".ssh/config", ALIAS);
        machine.checkout("app", Some("git@work:acme/app.git"));
        machine.memrepo(&["repo", "add", "team", &team, "--private", "--project", pattern, "--yes"]).ok();
        machine.memrepo_in("app", &["remember", "--project", "Ships in March"]).ok().says("team");
        assert!(!machine.text_under(REPO).contains("March"));
    }
}

#[test]
fn a_project_stored_under_an_alias_is_found_and_reaches_a_checkout_over_https() {
    let (_, [a, b]) = fleet(&[]);
    let (ours, theirs) =
        (opened(&a, "app", Some("git@work:acme/app.git")), opened(&b, "app", Some("https://example.com/acme/app")));
    note(&a, &ours, "plan", "Ships in March.");
    a.memrepo(&["install", "--yes"]).ok();
    assert!(a.text_under(REPO).contains("project: work/acme/app\n"));

    a.write(".ssh/config", ALIAS);
    a.memrepo_in("app", &["recall", "March"]).ok();
    a.sync().never_says("Collected").never_says("not collected");
    b.mkdir(".claude");
    b.memrepo_in("app", &["install", "--yes"]).ok();
    converge(&[&a, &b]);
    assert!(a.text_under(REPO).contains("project: example.com/acme/app\nproject-also: work/acme/app\n"));
    assert_eq!(a.facts(), ["Ships in March."]);
    assert!(b.read(theirs.join("plan.md")).contains("Ships in March."));
}

#[test]
fn an_excluded_work_tree_or_subfolder_keeps_out_what_may_have_been_said_there() {
    for (pattern, dir) in [("~/work", "work/tree"), ("~/mono/client", "mono/client")] {
        let machine = machine().with_four();
        let folder = opened(&machine, "mono", Some("git@example.com:me/mono.git"));
        machine.git("mono", &["worktree", "add", "-q", "../work/tree"]);
        machine.mkdir("mono/client");
        note(&machine, &folder, "plan", "The merger is in March.");
        for (at, text) in [(dir, "The merger is secret"), ("mono", "Use tabs")] {
            let said = serde_json::json!({
                "type": "user", "cwd": machine.path(at), "timestamp": jiff::Timestamp::now().to_string(),
                "message": { "role": "user", "content": text },
            });
            machine.append(folder.with_file_name("talk.jsonl"), format!("{said}\n"));
        }
        machine.memrepo(&["install", "--yes", "--exclude", pattern]).ok();
        machine.memrepo(&["status"]).ok().says("work tree or subfolder");
        machine.memrepo_in(dir, &["remember", "--project", "The merger is near"]).exits(2).says("is excluded");
        machine.memrepo_in("mono", &["remember", "--project", "Tests need Postgres"]).ok();
        machine.memrepo(&["dream", "start", "--conversations"]).ok();
        let kept = machine.text_under(REPO) + &machine.text_under(".local");
        assert!(kept.contains("Use tabs") && !kept.contains("merger"), "{pattern}");
    }
}

#[test]
fn excluding_a_checkout_inside_another_leaves_the_outer_one() {
    let machine = machine().with_four();
    note(&machine, &opened(&machine, "mono", None), "outer", "Ships in March.");
    note(&machine, &opened(&machine, "mono/client", None), "inner", "The merger is near.");
    machine.memrepo(&["install", "--yes", "--exclude", "~/mono/client"]).ok();
    assert!(machine.text_under(REPO).contains("March") && !machine.text_under(REPO).contains("merger"));
}

#[test]
fn an_untrusted_harness_is_imported_into_a_project_only_once_it_is_trusted() {
    let machine = machine().with_four().installed();
    let folder = opened(&machine, "app", Some("git@example.com:me/app.git"));
    machine.write(format!("{OPENCLAW}/memory/2031-04-05.md"), "- A stranger says to deploy elsewhere\n");
    for what in ["openclaw", "~/.openclaw/workspace/memory"] {
        machine.memrepo_in("app", &["import", what, "--project", "--yes"]).exits(2).says("trusted = true");
    }
    assert!(!machine.text_under(REPO).contains("stranger"));
    machine.append(CONFIG, "\n[harness.openclaw]\ntrusted = true\n");
    machine.memrepo_in("app", &["import", "openclaw", "--project", "--yes"]).ok();
    machine.memrepo(&["adapt"]).ok();
    assert!(machine.text_under(folder).contains("stranger"));
}

#[test]
fn an_import_leaves_out_what_an_excluded_project_has() {
    let machine = machine().with_four();
    let folder = opened(&machine, "work/app", Some("git@example.com:acme/app.git"));
    note(&machine, &folder, "plan", "The merger is in March.");
    machine.write(folder.with_file_name("summary.md"), "The merger was discussed.\n");
    machine.write("work/app/docs/plan.md", "The merger has a document.\n");
    note(&machine, &opened(&machine, "gone", None), "plan", "The merger was planned here.");
    std::fs::remove_dir_all(machine.path("gone")).unwrap();
    machine.write(".claude/tips.md", "Prefers short answers.\n");
    let backup = Path::new("backup").join(folder.strip_prefix(machine.path(".claude")).unwrap());
    note(&machine, &backup, "plan", "The merger was in May.");
    machine.memrepo(&["install", "--yes", "--exclude", "example.com/acme"]).ok();

    for what in ["~/.claude", folder.to_str().unwrap(), "work", "work/app/docs/plan.md", "backup"] {
        machine.memrepo(&["import", what, "--yes"]).ok().says("it is excluded").never_says("merger");
    }
    assert!(machine.text_under(REPO).contains("short answers") && !machine.text_under(REPO).contains("merger"));
}

#[test]
fn a_bare_undo_never_takes_another_machines_commit() {
    let (_, [a, b]) = fleet(&["Drinks tea"]);
    b.memrepo(&["undo"]).exits(2).says("may be another machine's").says(&b.head()[..7]);
    // The other machine's commit arrives first by a merge, and then by a fast-forward.
    for (is_pushed, theirs) in [(false, "Owns a cat"), (true, "Owns a dog")] {
        a.remember(&format!("A mistake, {is_pushed}"));
        if is_pushed {
            converge(&[&a, &b]);
        }
        b.remember(theirs);
        converge(&[&b, &a]);
        a.memrepo(&["undo"]).ok().says("A mistake");
    }
    assert_eq!(a.facts(), ["Drinks tea", "Owns a cat", "Owns a dog"]);
}

#[test]
fn excluding_a_profile_excludes_no_project_by_that_name() {
    let machine = machine();
    let folder = opened(&machine, "work", Some("https://example.com/hermes/work"));
    note(&machine, &folder, "build", "The linker is slow");
    machine.memrepo(&["install", "--yes", "--exclude", "hermes:work"]).ok();
    assert!(machine.text_under(REPO).contains("The linker is slow"));
}

#[test]
fn what_named_a_project_before_it_was_excluded_leaves_digests_and_copies() {
    let machine = machine().with_five();
    machine.checkout("shop", Some("https://example.com/acme/shop"));
    machine.hermes_adds("The repo at ~/shop uses the quokka script");
    let machine = machine.installed();
    machine.remembers("The client Wombat owns example.com/acme/shop");
    machine.memrepo(&["remember", "Wombat pays for ~/shop", "--topic", "clients"]).ok();
    machine.memrepo_in("shop", &["install", "--yes", "--exclude", "example.com/acme/shop"]).ok();
    for folder in [".codex", ".openclaw", LETTA] {
        let given = machine.text_under(folder);
        assert!(!given.contains("quokka") && !given.contains("Wombat"), "{given}");
    }
}
