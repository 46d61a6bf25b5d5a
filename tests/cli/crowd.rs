//! A machine that keeps losing the race to push.

use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, make_executable};

use crate::peer::{converge, fleet};

/// Has somebody else push to the main branch just before each push of this clone to it.
fn outrun(machine: &Machine, clone: &str, remote: &str) {
    let hook = format!("{clone}/.git/hooks/pre-push");
    let script = format!(
        "#!/bin/sh\ngrep -q refs/heads/main || exit 0\nexport GIT_DIR='{remote}'\n\
         git update-ref refs/heads/main \"$(git -c user.name=T -c user.email=t@example.invalid commit-tree -p main -m Other 'main^{{tree}}')\"\n"
    );
    machine.write(&hook, script);
    make_executable(machine.path(hook));
}

fn branches(machine: &Machine, remote: &str) -> usize {
    machine.git("", &["ls-remote", "--heads", remote]).lines().count()
}

#[test]
fn its_fact_waits_on_a_branch_that_the_next_sync_merges_and_removes() {
    let (remote, [a, b]) = fleet(&["Prefers metric units"]);
    outrun(&a, REPO, &remote);
    a.memrepo(&["remember", "Keeps bees", "--sync"]).ok().says("a branch of its own");
    assert_eq!(branches(&a, &remote), 2);
    b.sync();
    assert_eq!(b.facts(), ["Keeps bees", "Prefers metric units"]);
    assert_eq!(branches(&a, &remote), 1);
    converge(&[&a, &b]);
}

#[test]
fn a_branch_that_a_scrub_has_passed_by_brings_nothing_back() {
    let (remote, [a]) = fleet(&[]);
    let clean = a.head();
    a.remember("Owns a grey van");
    a.sync();
    outrun(&a, REPO, &remote);
    a.memrepo(&["remember", "Keeps bees", "--sync"]).ok();
    a.git(&remote, &["update-ref", "refs/heads/main", clean.trim()]);

    let b = crate::peer::Peer::fresh();
    b.restore(&remote).ok();
    b.sync().says("1 branch under memrepo/parked/");
    assert_eq!(b.facts(), [""; 0]);

    // The user deletes it, as the warning allows. Its fact was never merged, and so was not scrubbed.
    let parked = a.git(&remote, &["for-each-ref", "--format=%(refname)", "refs/heads/memrepo"]);
    a.git(&remote, &["update-ref", "-d", parked.trim()]);
    std::fs::remove_file(a.path(format!("{REPO}/.git/hooks/pre-push"))).unwrap();
    a.memrepo(&["sync", "--take-remote"]).ok();
    assert_eq!(a.facts(), ["Keeps bees"]);
}

#[test]
fn what_was_merged_from_it_and_then_scrubbed_is_not_pushed_again() {
    let (remote, [a, b]) = fleet(&["Prefers metric units"]);
    outrun(&a, REPO, &remote);
    a.memrepo(&["remember", "Owns a grey van", "--sync"]).ok().says("a branch of its own");
    std::fs::remove_file(a.path(format!("{REPO}/.git/hooks/pre-push"))).unwrap();
    a.remember("Keeps bees");
    let clean = a.git(&remote, &["rev-parse", "main"]);
    b.sync();
    a.git(&remote, &["update-ref", "refs/heads/main", clean.trim()]);

    a.memrepo(&["sync"]).exits(2).says("--take-remote");
    a.memrepo(&["sync", "--take-remote"]).ok();
    assert_eq!(a.facts(), ["Keeps bees", "Prefers metric units"]);
    assert!(!a.git(&remote, &["log", "-p", "--all"]).contains("grey van"));
}

#[test]
fn a_teams_repo_neither_gets_such_a_branch_nor_has_one_merged() {
    let machine = crate::peer::machine().installed().with_team();
    let remote = machine.outside("team.git").display().to_string();
    machine.append("seed/MEMORY.md", "- Unreviewed\n");
    machine.commit_all("seed");
    let [base, head] = ["HEAD~", "HEAD"].map(|name| machine.git("seed", &["rev-parse", name]).trim().to_owned());
    machine.git("seed", &["push", "-q", &remote, &format!("HEAD:refs/heads/memrepo/parked/{base}-{head}")]);
    outrun(&machine, "agent-memory-team", &remote);
    // The others give up after five pushes.
    machine.edit(
        "agent-memory-team/.git/hooks/pre-push",
        "export",
        "echo >>.git/races; [ $(wc -l <.git/races) -le 5 ] || exit 0\nexport",
    );
    machine.memrepo(&["sync"]).ok().never_says("branch of its own");
    assert_eq!(branches(&machine, &remote), 2);
    let main = machine.git(&remote, &["show", "main:MEMORY.md"]);
    assert!(main.contains("market stall") && !main.contains("Unreviewed"));
}
