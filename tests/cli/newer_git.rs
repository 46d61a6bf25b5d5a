//! Git's newer formats, repositories of other owners, and checkouts whose remote changes.

use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};

use crate::peer::machine;

const APP: &str = "https://example.com/team/app";
const FORK: &str = "https://example.com/me/app";

#[test]
fn a_project_with_sha256_or_a_reftable_gets_its_briefing() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let machine = machine().with_four();
        let made = Run::of(machine.command("git").args(["init", "-q", format, "app"]));
        // Reftables came with Git 2.45.
        if made.stderr.contains("unknown option") {
            continue;
        }
        machine.checkout("app", Some(APP));
        machine.memrepo_in("app", &["install", "--yes", "--in-projects"]).ok();
        machine.memrepo_in("app", &["remember", "--project", "Tests need Postgres 17"]).ok();
        assert!(machine.read("app/.codex/config.toml").contains("Postgres"), "{format}");
        assert_eq!(machine.git("app", &["status", "--porcelain"]), "", "{format}");
    }
}

#[test]
fn an_empty_remote_with_sha256_is_named_as_the_cause() {
    let machine = machine().installed();
    let remote = machine.outside("remote.git");
    let remote = remote.to_str().unwrap();
    machine.git("", &["init", "-q", "--bare", "--object-format=sha256", remote]);
    machine.memrepo(&["remote", "set", remote, "--private"]).ok();
    machine.memrepo(&["sync"]).exits(2).says("uses SHA-256");
}

#[cfg(unix)]
#[test]
fn another_users_repo_opens_when_git_opens_it() {
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let machine = machine().installed();
    Run::of(machine.command("chown").args(["-R", "4242", REPO])).ok();
    let refused = machine.memrepo(&["remember", "Drinks tea"]).exits(2);
    machine.follow_all_advice("", &refused);
    machine.memrepo(&["remember", "Drinks tea"]).ok();
    machine.git("", &["config", "--global", "--replace-all", "safe.directory", "~/agent-memory"]);
    machine.memrepo(&["remember", "Lives in Oslo"]).ok();
    assert!(machine.read(ROOT).contains("Oslo"));
    assert_eq!(machine.git(REPO, &["status", "--porcelain"]), "");
}

fn with_project() -> Machine {
    let machine = machine().with_four();
    let folder = machine.claude_project("app", APP);
    machine.claude_saves(&folder, "build", "project", "Building", "The build needs the otter flag.");
    machine.memrepo_in("app", &["install", "--yes"]).ok();
    machine.memrepo_in("app", &["remember", "--project", "Releases go out on Thursdays"]).ok();
    machine
}

#[test]
fn a_fork_in_the_place_of_origin_keeps_the_projects_memory() {
    let machine = with_project();
    machine.git("app", &["remote", "rename", "origin", "upstream"]);
    machine.git("app", &["remote", "add", "origin", FORK]);
    machine.memrepo_in("app", &["recall", "releases"]).ok().says("Thursdays");
    machine.memrepo_in("app", &["sync"]).ok().says("is a fork").never_says("skipped");
    machine.memrepo_in("app", &["sync"]).ok().never_says("is a fork");
    machine.checkout("only-the-fork", Some(FORK));
    machine.memrepo_in("only-the-fork", &["recall", "releases"]).ok().says("Thursdays");
}

#[test]
fn a_remote_by_another_name_brings_no_memory() {
    let machine = with_project();
    machine.checkout("site", Some("https://example.com/me/site"));
    machine.git("site", &["remote", "add", "vendored", APP]);
    machine.memrepo_in("site", &["sync"]).ok();
    machine.memrepo_in("site", &["recall", "releases"]).never_says("Thursdays");
}

#[cfg(target_os = "linux")]
#[test]
fn a_checkout_with_a_new_remote_is_told_how_to_keep_its_memory() {
    let machine = with_project();
    machine.git("app", &["remote", "set-url", "origin", "https://example.com/team/shop"]);
    machine.memrepo_in("app", &["sync"]).says("put `project: example.com/team/shop` in");
    let index = machine.files(REPO).into_keys().find(|file| file.ends_with("/MEMORY.md")).unwrap();
    machine.edit(format!("{REPO}/{index}"), "team/app", "team/shop");
    machine.memrepo_in("app", &["commit"]).ok();
    machine.memrepo_in("app", &["recall", "releases"]).ok().says("Thursdays");
    machine.memrepo_in("app", &["sync"]).ok().never_says("warning");
}
