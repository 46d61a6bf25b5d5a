//! Bringing a memory repo onto a machine.

use crate::peer::{Peer, REPO, converge, fleet};

/// The names in a machine's home.
fn home(peer: &Peer) -> Vec<String> {
    std::fs::read_dir(&peer.home).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn one_command_serves_the_harnesses_of_a_fresh_machine() {
    let (remote, [_a]) = fleet(&["Prefers tea"]);
    let b = Peer::fresh();
    b.mkdir(".codex");
    b.mkdir(REPO);
    b.memrepo(&["restore", &remote, "--private", "--dry-run"]).ok().says("Prefers tea");
    b.memrepo(&["restore", &remote, "--private"]).exits(2).says("--yes");
    assert!(b.files("").is_empty());
    b.restore(&remote).ok();
    assert!(b.read(".codex/AGENTS.md").contains("Prefers tea"));
    let before = b.files("");
    b.restore(&remote).ok();
    assert_eq!(b.files(""), before);
}

#[test]
fn without_the_users_word_nothing_is_pushed_back() {
    let (remote, [a]) = fleet(&["Prefers tea"]);
    for b in [Peer::fresh(), Peer::with(&["Uses vim"])] {
        b.memrepo(&["restore", &remote, "--yes"]).ok().says("--private");
        assert!(b.facts().contains(&"Prefers tea".to_owned()));
        b.remember("Takes trains");
        b.sync();
        assert_eq!(a.tip_of(&remote), a.head());
    }
}

#[test]
fn memory_that_is_already_here_is_united() {
    let (remote, [a]) = fleet(&["Prefers tea", "Uses vim"]);
    let b = Peer::with(&["Prefers tea", "Takes trains"]);
    b.restore(&remote).ok();
    let c = Peer::fresh();
    c.write("agent-memory/MEMORY.md", "# Memory\n\n- Never committed\n");
    c.restore(&remote).ok();
    converge(&[&a, &b, &c]);
    assert_eq!(a.facts(), ["Never committed", "Prefers tea", "Takes trains", "Uses vim"]);
    assert_eq!(a.read("agent-memory/MEMORY.md").matches("# ").count(), 2);
}

#[test]
fn a_repo_that_was_deleted_is_restored_to_the_same_folder_or_another() {
    let (remote, [a]) = fleet(&["Prefers tea"]);
    for folder in [REPO, "elsewhere"] {
        std::fs::remove_dir_all(a.path(REPO)).unwrap();
        a.memrepo(&["restore", &remote, "--private", "--yes", "--repo", folder]).ok();
        a.remember(&format!("Keeps memory in {folder}"));
        a.sync();
        assert_eq!(a.tip_of(&remote), a.tip_of(folder));
    }
}

#[test]
fn a_bad_remote_is_named_and_leaves_nothing() {
    let host = Peer::fresh();
    host.write("readme/README.md", "Hello\n");
    host.write("code/MEMORY.md", "- A note\n");
    host.write("code/Cargo.toml", "");
    host.write("sha256/MEMORY.md", "- A note\n");
    host.git("sha256", &["init", "-q", "--object-format=sha256"]);
    ["readme", "code", "sha256"].iter().for_each(|name| host.commit_all(name));
    let path = |name: &str| host.path(name).display().to_string();
    let (fresh, installed) = (Peer::fresh(), Peer::with(&["Prefers tea"]));
    let (head, files) = (installed.head(), installed.files(""));
    for (url, cause) in [
        (path("missing"), "Check the address"),
        (path("readme"), "no memory repo"),
        (path("code"), "code project"),
        (path("sha256"), "SHA-256"),
        (host.bare_remote("empty.git"), "is empty"),
        ("ext::true".into(), "not the address"),
        (" --upload-pack=true".into(), "not the address"),
    ] {
        fresh.restore(&url).exits(2).says(cause);
        assert_eq!(home(&fresh), [""; 0], "{url}");
        installed.restore(&url).exits(2).says(cause);
        assert_eq!((installed.head(), installed.files("")), (head.clone(), files.clone()));
        assert_eq!(installed.git(REPO, &["remote"]), "");
    }
}

#[test]
fn a_bad_place_is_refused_untouched() {
    let (remote, [_a]) = fleet(&[]);
    let b = Peer::fresh();
    b.write("papers/thesis.txt", "words");
    b.write("app/main.c", "");
    b.commit_all("app");
    let before = b.files("");
    for (place, cause) in [("papers", "no memory repo"), ("app/memory", "code project")] {
        b.memrepo(&["restore", &remote, "--private", "--yes", "--repo", place]).exits(2).says(cause);
    }
    assert_eq!(b.files(""), before);
}

#[test]
fn links_in_a_restored_repo_are_never_followed() {
    let (remote, [a]) = fleet(&["Prefers tea"]);
    let b = Peer::fresh();
    b.mkdir(".codex");
    b.write("private/diary.md", "- Kept to myself\n");
    memrepo_test_support::symlink("../private/diary.md", a.path("agent-memory/diary.md")).unwrap();
    memrepo_test_support::symlink("../private", a.path("agent-memory/notes")).unwrap();
    a.append("agent-memory/MEMORY.md", "- [[../private/diary]]\n- [[diary]]\n");
    a.commit_all(REPO);
    a.sync();
    b.restore(&remote).ok();
    assert!(!b.read(".codex/AGENTS.md").contains("Kept to myself"));
    b.memrepo(&["recall", "myself"]).exits(1);
    for topic in ["diary", "notes/diary"] {
        b.memrepo(&["remember", "Takes trains", "--topic", topic]).exits(2).says("links are never followed");
    }
    assert_eq!(b.read("private/diary.md"), "- Kept to myself\n");
}

#[test]
fn a_default_branch_that_was_never_pushed_is_no_obstacle() {
    let (remote, [a]) = fleet(&["Prefers tea"]);
    a.git(&remote, &["symbolic-ref", "HEAD", "refs/heads/master"]);
    let b = Peer::fresh();
    b.restore(&remote).ok();
    b.remember("Takes trains");
    converge(&[&b, &a]);
    assert_eq!(a.facts(), ["Prefers tea", "Takes trains"]);
}

#[test]
fn what_a_killed_clone_left_is_cleared_away() {
    let (remote, [_a]) = fleet(&["Prefers tea"]);
    let b = Peer::fresh();
    b.write(".agent-memory.memrepo-clone-0badf00d/repo/.git/HEAD", "");
    b.restore(&remote).ok();
    assert!(!home(&b).iter().any(|name| name.contains("clone")));
}
