//! The memory repo as people clone and configure it, and what other programs leave in it.

use memrepo_test_support::layouts::*;

use crate::peer::{Peer, converge, fleet};

#[test]
fn a_clone_with_part_of_its_history_is_mended_and_revives_nothing() {
    let (remote, [a]) = fleet(&["The dog is called Ochre"]);
    a.forget("The dog is called Ochre");
    a.remember("Lives in Turku");
    a.sync();
    a.git(&remote, &["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{remote}");
    for option in ["--depth=1", "--filter=blob:none", "--filter=tree:0"] {
        for way in ["advice", "restore", "sync"] {
            let b = Peer::fresh();
            b.write(HERMES, "The dog is called Ochre");
            b.git("", &["clone", "-q", option, &url, REPO]);
            let refusal = b.memrepo(&["install", "--yes"]).exits(2).says("forgotten facts would come back");
            match way {
                "advice" => b.follow_all_advice(REPO, &refusal),
                "restore" => _ = b.restore(&url).ok(),
                _ => {
                    b.authorize(&url);
                    b.sync();
                }
            }
            b.memrepo(&["install", "--yes"]).ok();
            assert_eq!(b.facts(), ["Lives in Turku"], "{option} by {way}");
            b.memrepo(&["log"]).ok().says("Ochre");
        }
    }
}

#[test]
fn notes_that_git_overlooks_are_not_taken_for_deleted() {
    let hidings: [&[&str]; 4] = [
        &["sparse-checkout", "set", "work"],
        &["sparse-checkout", "set", "--sparse-index", "work"],
        &["update-index", "--skip-worktree", "home/my family.md"],
        &["update-index", "--assume-unchanged", "home/my family.md"],
    ];
    for hiding in hidings {
        let a = Peer::with(&[]);
        a.memrepo(&["remember", "The dog is called Ochre", "--topic", "home/my family"]).ok();
        a.git(REPO, hiding);
        a.memrepo(&["commit"]).exits(2);
        a.follow_all_advice(REPO, &a.memrepo(&["remember", "Prefers tea"]).exits(2));
        a.remember("Prefers tea");
        assert_eq!(a.facts(), ["Prefers tea", "The dog is called Ochre"], "{hiding:?}");
    }
}

#[test]
fn an_ignored_note_is_named_once_with_the_way_to_share_it() {
    for (pattern, note) in [("drafts/", "drafts/plan.md"), ("old/", "old/plan.md"), ("*.local.md", "my plan.local.md")]
    {
        let a = Peer::with(&[]);
        a.write(format!("{REPO}/old/notes.md"), "# Old\n");
        a.commit_all(REPO);
        a.write(".config/git/ignore", format!("{pattern}\n*.log\n"));
        a.write(format!("{REPO}/{note}"), "- Deploys happen on Tuesdays\n");
        a.write(format!("{REPO}/build.log"), "noise\n");
        let told = a.memrepo(&["commit"]).ok().says("stays on this machine").never_says("build.log");
        a.memrepo(&["remember", "Prefers tea"]).ok().never_says("stays on this machine");
        a.memrepo(&["status"]).ok().says("stays on this machine");
        a.follow_all_advice(REPO, &told);
        assert_eq!(a.facts(), ["Deploys happen on Tuesdays", "Prefers tea"]);
        a.memrepo(&["status"]).ok().never_says("stays on this machine");
    }
}

#[test]
fn commits_carry_the_identity_that_git_would_use() {
    let other = "[user]\nname = Other\nemail = other@example.org\n";
    let by_remote = "[includeIf \"hasconfig:remote.*.url:git@example.org:*/**\"]\npath = ~/other\n";
    let ways: [(&str, &[(&str, &str)]); 6] = [
        ("", &[("GIT_AUTHOR_EMAIL", "other@example.org"), ("GIT_COMMITTER_NAME", "Other")]),
        ("", &[("GIT_CONFIG_GLOBAL", "../other")]),
        ("", &[("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "user.name"), ("GIT_CONFIG_VALUE_0", "Other")]),
        ("[author]\nemail = other@example.org\n[committer]\nname = Other\n", &[]),
        (by_remote, &[]),
        ("", &[("GIT_CONFIG_GLOBAL", "../none"), ("EMAIL", "other@example.org")]),
    ];
    for (settings, variables) in ways {
        let mut a = Peer::with(&[]);
        a.git(REPO, &["remote", "add", "origin", "git@example.org:me/memory.git"]);
        a.write("other", other);
        a.write("none", "[user]\nname = Other\n");
        a.write(".gitconfig", format!("[user]\nname = Usual\nemail = usual@example.com\n{settings}"));
        for (name, value) in variables {
            a.set(name, value);
        }
        a.remember("Prefers tea");
        for (variable, format) in [("GIT_AUTHOR_IDENT", "%an <%ae>"), ("GIT_COMMITTER_IDENT", "%cn <%ce>")] {
            let gits =
                memrepo_test_support::Run::of(a.command("git").args(["var", variable]).current_dir(a.path(REPO)));
            let ours = a.git(REPO, &["log", "-1", &format!("--format={format}")]);
            assert!(gits.ok().stdout.starts_with(ours.trim()), "{ours} with {settings} {variables:?}");
        }
    }
}

#[test]
fn commits_are_signed_or_the_user_is_told_once() {
    let a = Peer::with(&[]);
    let key = a.path("key").display().to_string();
    for (name, value) in [("gpg.format", "ssh"), ("user.signingKey", &key), ("commit.gpgSign", "true")] {
        a.git("", &["config", "--global", name, value]);
    }
    a.memrepo(&["remember", "Prefers tea"]).ok().says("is not signed");
    a.memrepo(&["remember", "Takes trains"]).ok().never_says("is not signed");
    a.memrepo(&["status"]).ok().says("is not signed");

    memrepo_test_support::Run::of(a.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &key])).ok();
    a.write("signers", format!("* {}", a.read("key.pub")));
    a.remember("Uses vim");
    a.git(REPO, &["-c", "gpg.ssh.allowedSignersFile=../signers", "verify-commit", "HEAD"]);
    a.memrepo(&["status"]).ok().never_says("is not signed");
    assert_eq!(a.memrepo(&["log", "--json"]).ok().json()["commits"][0]["action"], "remember");
}

const LITTER: [&str; 7] = [
    ".obsidian/workspace.json",
    ".trash/kiln.md",
    "kiln.md~",
    "._kiln.md",
    "kiln.sync-conflict-20310102-030405-ABCDEFG.md",
    "kiln (conflicted copy 2031-01-02).md",
    "kiln 2.md",
];

#[test]
fn litter_in_the_repo_blocks_nothing_and_brings_nothing_back() {
    let (remote, [a]) = fleet(&[]);
    a.memrepo(&["remember", "The kiln is fired on Fridays", "--topic", "kiln"]).ok();
    let old = a.read(format!("{REPO}/kiln.md"));
    a.correct("The kiln is fired on Fridays", "The kiln is fired on Mondays");
    for name in LITTER {
        a.write(format!("{REPO}/{name}"), &old);
    }
    a.memrepo(&["remember", "Prefers tea"]).ok().says("kiln 2.md looks like").never_says(".obsidian");
    a.memrepo(&["commit"]).ok().says("Nothing to commit").never_says("looks like");
    a.sync();
    assert_eq!(a.git(&remote, &["ls-tree", "-r", "--name-only", "main"]), "MEMORY.md\nkiln.md\n");
    a.memrepo(&["recall", "kiln"]).ok().says("Mondays").never_says("Fridays");
    a.memrepo(&["lint"]).ok();
}

#[test]
fn a_note_that_only_looks_like_a_copy_can_be_kept() {
    let a = Peer::with(&[]);
    a.memrepo(&["remember", "Starts at nine", "--topic", "meeting"]).ok();
    a.write(format!("{REPO}/meeting 2.md"), "# meeting\n\n- Is held in the annex\n");
    a.follow_all_advice(REPO, &a.memrepo(&["status"]).ok());
    a.memrepo(&["recall", "annex"]).ok();
    a.memrepo(&["dream", "start"]).ok();
    a.memrepo(&["dream", "finish", "--yes"]);
    assert_eq!(a.facts(), ["Is held in the annex", "Starts at nine"]);
}

#[test]
fn litter_that_was_committed_may_change_on_every_machine() {
    let workspace = format!("{REPO}/.obsidian/workspace.json");
    let (_, [a, b]) = fleet(&[]);
    a.write(&workspace, "1");
    a.commit_all(REPO);
    converge(&[&a, &b]);
    a.write(&workspace, "2");
    a.commit_all(REPO);
    a.sync();
    b.write(&workspace, "3");
    b.remember("Prefers tea");
    b.sync();
    assert_eq!(b.read(&workspace), "3");

    b.git(REPO, &["rm", "-q", "--cached", "--force", ".obsidian/workspace.json"]);
    b.memrepo(&["commit"]).ok();
    assert_eq!(b.git(REPO, &["ls-tree", "-r", "--name-only", "HEAD"]), "MEMORY.md\n");
    assert_eq!(b.read(&workspace), "3");
}

#[test]
fn litter_in_a_harness_is_not_collected() {
    let machine = crate::peer::machine().with_four();
    let notes = machine.checkout("app", Some("git@example.com:acme/app.git"));
    for folder in [notes.clone(), machine.path(CODEX_NOTES)] {
        machine.write(folder.join("kiln.md"), "# Kiln\n\nThe big kiln is fired on Mondays.\n");
        for name in LITTER {
            machine.write(folder.join(name), "# Kiln\n\nThe big kiln is fired on Fridays.\n");
        }
    }
    machine.memrepo_in("app", &["install", "--yes"]).ok().says("kiln 2.md looks like");
    let collected = machine.text_under(REPO);
    assert_eq!((collected.matches("Mondays").count(), collected.matches("Fridays").count()), (2, 0));
    assert!(!machine.read(notes.join("MEMORY.md")).contains("onflict"));
    assert!(LITTER.iter().all(|name| notes.join(name).exists()));
}

#[test]
fn the_repo_is_packed_when_git_would_pack_it() {
    let loose = |peer: &Peer| peer.git(REPO, &["count-objects"]).split(' ').next().unwrap().parse::<usize>().unwrap();
    let a = Peer::with(&[]);
    for number in 0..1500 {
        a.write(format!("{REPO}/data/{number}.txt"), number.to_string());
    }
    a.memrepo(&["commit"]).ok();
    a.git(REPO, &["config", "gc.auto", "0"]);
    a.remember("Prefers tea");
    assert!(loose(&a) > 1500);
    a.git(REPO, &["config", "gc.auto", "1k"]);
    a.memrepo(&["remember", "Takes trains"]).ok().says("Packing");
    assert!(loose(&a) < 10);
    a.memrepo(&["remember", "Uses vim"]).ok().never_says("Packing");
    a.memrepo(&["undo"]).ok();
    assert_eq!(a.facts(), ["Prefers tea", "Takes trains"]);
}
