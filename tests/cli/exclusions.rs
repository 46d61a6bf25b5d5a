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
