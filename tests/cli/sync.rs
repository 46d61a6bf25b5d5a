//! Two machines and a remote: what each does to the same facts, and what both end up with.

use memrepo_test_support::layouts::fake_token;

use crate::peer::{Peer, REPO, converge, fleet};

#[test]
fn a_deletion_and_a_correction_of_the_next_line_both_stick() {
    let (_, [a, b]) = fleet(&["Uses vim", "Lives in Oslo"]);
    a.forget("Uses vim");
    b.correct("Lives in Oslo", "Lives in Bergen");
    converge(&[&a, &b]);
    assert_eq!(a.facts(), ["Lives in Bergen"]);
    assert_eq!(a.entry("Lives in Bergen").dispute(), None);
}

#[test]
fn a_fact_that_one_moved_and_the_other_forgot_is_gone() {
    let (_, [a, b]) = fleet(&["Uses vim", "Lives in Oslo"]);
    a.write("agent-memory/tools.md", format!("# Tools\n\n- Uses tmux\n{}", a.cut("Uses vim")));
    a.commit_all(REPO);
    b.forget("Uses vim");
    converge(&[&a, &b]);
    assert_eq!(a.facts(), ["Lives in Oslo", "Uses tmux"]);
}

#[test]
fn a_fact_that_both_added_appears_once_with_both_sources() {
    let (_, [a, b]) = fleet(&[]);
    a.memrepo(&["remember", "Prefers tea", "--source", "laptop"]).ok();
    b.memrepo(&["remember", "Prefers tea", "--source", "desktop"]).ok();
    converge(&[&a, &b]);
    assert_eq!(a.facts(), ["Prefers tea"]);
    assert_eq!(a.entry("Prefers tea").source().unwrap(), "laptop; desktop");
}

#[test]
fn two_corrections_are_both_kept_and_hold_up_nothing() {
    let (_, [a, b]) = fleet(&["Lives in Oslo"]);
    let id = a.entry("Lives in Oslo").id().to_string();
    a.correct("Lives in Oslo", "Lives in Bergen");
    b.correct("Lives in Oslo", "Lives in Turku");
    b.remember("Prefers tea");
    a.sync();
    b.sync().says("1 dispute").says("memrepo review");
    a.sync();
    assert_eq!(a.facts(), ["Lives in Bergen", "Lives in Turku", "Prefers tea"]);
    assert!(["Lives in Bergen", "Lives in Turku"].iter().all(|text| a.entry(text).dispute() == Some(&id)));

    a.forget("Lives in Turku");
    converge(&[&a, &b]);
    assert_eq!(b.entry("Lives in Bergen").dispute(), None);
}

#[test]
fn new_topics_on_both_machines_share_the_index() {
    let (_, [a, b]) = fleet(&[]);
    for (peer, topic, text) in [
        (&a, "food", "Likes soup"),
        (&a, "work", "Works late"),
        (&b, "travel", "Takes trains"),
        (&b, "food", "Likes rye"),
    ] {
        peer.memrepo(&["remember", text, "--topic", topic]).ok();
    }
    converge(&[&a, &b]);
    assert_eq!(a.read("agent-memory/MEMORY.md"), "# Memory\n\n## Index\n- [[travel]]\n- [[food]]\n- [[work]]\n");
    assert_eq!(a.read("agent-memory/food.md").matches("# food").count(), 1);
    assert_eq!(a.facts().len(), 4);
}

#[test]
fn files_with_no_entries_are_kept_side_by_side() {
    let (_, [a, b]) = fleet(&[]);
    for name in ["both.json", "one.json", "deleted.json"] {
        a.write(format!("{REPO}/{name}"), "0");
    }
    a.commit_all(REPO);
    converge(&[&a, &b]);
    for (peer, name, content) in [
        (&a, "both.json", "a"),
        (&b, "both.json", "b"),
        (&b, "one.json", "1"),
        (&b, "deleted.json", "kept"),
        (&a, "x", "file"),
        (&b, "x/y.txt", "inside"),
    ] {
        peer.write(format!("{REPO}/{name}"), content);
    }
    a.git(REPO, &["rm", "-q", "deleted.json"]);
    [&a, &b].iter().for_each(|peer| peer.commit_all(REPO));
    converge(&[&a, &b]);
    let shown = |(name, bytes): (String, Vec<u8>)| {
        let name =
            name.split_once("disputed-").map_or(name.clone(), |(stem, rest)| format!("{stem}disputed{}", &rest[6..]));
        format!("{name}={}", String::from_utf8(bytes).unwrap())
    };
    assert_eq!(
        a.files(REPO).into_iter().skip(1).map(shown).collect::<Vec<_>>(),
        [
            "both.disputed.json=b",
            "both.json=a",
            "deleted.disputed.json=kept",
            "one.json=1",
            "x.disputed=file",
            "x/y.txt=inside"
        ]
    );
}

#[test]
fn a_rewound_remote_removes_nothing_and_revives_nothing() {
    let (remote, [a, b]) = fleet(&["Uses vim", "Lives in Oslo"]);
    let early = a.head();
    a.remember("Prefers tea");
    a.forget("Uses vim");
    a.sync();
    a.git(&remote, &["update-ref", "HEAD", &early]);
    b.remember("Takes trains");
    b.sync();
    a.memrepo(&["sync"]).exits(2).says("was rewritten");
    a.memrepo(&["sync", "--keep-mine"]).ok().says("history");
    b.sync();
    assert_eq!(b.facts(), ["Lives in Oslo", "Prefers tea", "Takes trains"]);
}

#[test]
fn a_replaced_history_removes_nothing_and_revives_nothing() {
    let (_, [a, b, c]) = fleet(&["Uses vim", "Lives in Oslo", "Prefers tea"]);
    a.forget("Uses vim");
    c.forget("Prefers tea");
    b.cut("Lives in Oslo");
    b.git(REPO, &["checkout", "-q", "--orphan", "fresh"]);
    b.commit_all(REPO);
    b.git(REPO, &["push", "-q", "--force", "origin", "fresh:main"]);
    // Somebody's own fetch must not hide what happened.
    a.git(REPO, &["fetch", "-q"]);
    a.memrepo(&["sync"]).exits(2).says("was rewritten");
    a.memrepo(&["sync", "--keep-mine"]).ok().says("history");
    assert_eq!(a.facts(), ["Lives in Oslo", "Prefers tea"]);
    converge(&[&c, &a]);
    assert_eq!(c.facts(), ["Lives in Oslo"]);
}

#[test]
fn a_remote_that_lost_its_memory_file_is_refused() {
    let (_, [a, b]) = fleet(&["Uses vim"]);
    b.git(REPO, &["mv", "MEMORY.md", "other.md"]);
    b.commit_all(REPO);
    b.git(REPO, &["push", "-q"]);
    let before = a.head();
    a.memrepo(&["sync"]).exits(2).says("no longer has a MEMORY.md");
    assert_eq!(a.head(), before);
}

// Other systems cannot hold such a name.
#[cfg(target_os = "linux")]
#[test]
fn a_file_name_that_cannot_be_merged_is_named_and_not_dropped() {
    let (remote, [a, b]) = fleet(&[]);
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"agent-memory/caf\xe9.md");
    b.write(name, "- Opens at nine\n");
    b.commit_all(REPO);
    b.sync();
    a.remember("Prefers tea");
    a.memrepo(&["sync"]).exits(2).says("not UTF-8");
    assert_eq!(a.tip_of(&remote), b.head());
    std::fs::rename(b.path(name), b.path("agent-memory/cafe.md")).unwrap();
    b.commit_all(REPO);
    converge(&[&b, &a]);
    assert_eq!(a.facts(), ["Opens at nine", "Prefers tea"]);
}

#[test]
fn a_late_collect_does_not_bring_back_what_another_machine_forgot() {
    let (_, [a, b]) = fleet(&[]);
    b.write(".hermes/config.yaml", "");
    b.write(".hermes/memories/MEMORY.md", "The build server is called anvil");
    b.memrepo(&["install", "--yes"]).ok();
    a.remember("The office closes at six on Fridays");
    a.forget("The office closes at six on Fridays");
    a.sync();
    b.append(".hermes/memories/MEMORY.md", "\n§\nThe office closes at six on Fridays\n§\nReviews need two approvals");
    converge(&[&b, &a]);
    assert_eq!(a.facts(), ["Reviews need two approvals", "The build server is called anvil"]);
    b.sync().says("up to date");
}

#[test]
fn a_secret_committed_by_hand_stops_the_push_and_the_way_out_works() {
    let (remote, [a]) = fleet(&["Uses vim"]);
    commit_a_secret_and_get_out(&a, &remote);

    // Here it is in the very first commit, and the remote is empty.
    let b = Peer::fresh();
    b.write("agent-memory/MEMORY.md", "# Memory\n");
    commit_a_secret_and_get_out(&b, &b.bare_remote("remote.git"));
}

fn commit_a_secret_and_get_out(a: &Peer, remote: &str) {
    let token = fake_token();
    a.write("agent-memory/ci.md", format!("- CI runs nightly\n- The token is {token}\n"));
    a.commit_all(REPO);
    let guilty = a.head();
    a.write("agent-memory/ci.md", "- CI runs nightly\n");
    a.commit_all(REPO);
    a.authorize(remote);
    let said = a.memrepo(&["sync"]).exits(2).says(&guilty[..12]).says("ci.md:2").never_says(&token).text();
    let way_out = said.split("`git ").nth(1).unwrap().split('`').next().unwrap();
    a.git(REPO, &way_out.split(' ').collect::<Vec<_>>());
    a.memrepo(&["commit"]).ok();
    a.sync();
    let objects = a.objects_of(remote);
    assert!(objects.contains("CI runs nightly") && !objects.contains(&token));
}

#[test]
fn the_way_out_does_not_overrule_what_another_machine_forgot_meanwhile() {
    let (_, [a, b]) = fleet(&[]);
    b.remember("Has asthma");
    b.sync();
    a.write("agent-memory/ci.md", format!("- The token is {}\n", fake_token()));
    a.commit_all(REPO);
    let said = a.memrepo(&["sync"]).exits(2).text();
    b.forget("Has asthma");
    b.sync();
    a.git(REPO, &said.split("`git ").nth(1).unwrap().split('`').next().unwrap().split(' ').collect::<Vec<_>>());
    a.write("agent-memory/ci.md", "- CI runs nightly\n");
    a.memrepo(&["commit"]).ok();
    converge(&[&a, &b]);
    assert_eq!(b.facts(), ["CI runs nightly"]);
}

#[test]
fn what_a_merge_gives_cause_to_collect_leaves_in_the_same_sync() {
    let (remote, [a, b]) = fleet(&[]);
    a.write(".openclaw/workspace/AGENTS.md", "# Workspace\n");
    b.mkdir(".hermes/memories");
    for peer in [&a, &b] {
        peer.memrepo(&["install", "--yes"]).ok();
    }
    a.write(".openclaw/workspace/MEMORY.md", "- The boiler is serviced in March\n");
    b.hermes_adds("The boiler is serviced in March");
    a.sync();
    b.sync();
    let tip = b.tip_of(&remote);
    b.sync();
    assert!(b.head() == tip && b.read("agent-memory/learned/hermes.md").contains("boiler"));
}

#[test]
fn uncommitted_work_is_never_merged_over() {
    let (_, [a, b]) = fleet(&[]);
    b.remember("Prefers tea");
    b.sync();
    a.append("agent-memory/MEMORY.md", "- half a thought\n");
    a.memrepo(&["sync"]).exits(2).says("memrepo commit");
    assert!(a.read("agent-memory/MEMORY.md").ends_with("- half a thought\n"));
}

#[test]
fn offline_the_harnesses_are_still_served_and_the_backlog_is_named() {
    let a = Peer::fresh();
    a.mkdir(".codex");
    let remote = a.bare_remote("remote.git");
    a.memrepo(&["install", "--yes"]).ok();
    a.authorize(&remote);
    a.sync();
    a.write("agent-memory/MEMORY.md", "# Memory\n\n- Prefers tea\n");
    a.commit_all(REPO);
    std::fs::rename(&remote, a.outside("away.git")).unwrap();
    a.memrepo(&["sync"]).exits(2).says("cannot reach").says("1 commit not pushed");
    assert!(a.read(".codex/AGENTS.md").contains("Prefers tea"));
    a.memrepo(&["sync", "--offline"]).ok().says("1 commit not pushed");
    a.memrepo(&["status"]).ok().says("1 commit to push");
    std::fs::rename(a.outside("away.git"), &remote).unwrap();
    a.memrepo(&["sync", "--dry-run"]).ok();
    assert_ne!(a.tip_of(&remote), a.head());
    a.sync().says("pushed 1 commit");
    assert_eq!(a.git(REPO, &["status", "-sb"]), "## main...origin/main\n");
}

#[test]
fn an_old_sync_is_mentioned_by_recall_and_status() {
    let (_, [a]) = fleet(&["Prefers tea"]);
    a.memrepo(&["recall", "tea"]).ok().never_says("memrepo sync");
    let then = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(80);
    a.write("agent-memory/.git/memrepo/last-sync", then.to_string());
    a.memrepo(&["recall", "tea"]).ok().says("3 days ago").says("memrepo sync");
    a.memrepo(&["status"]).ok().says("last synced 3 days ago");
}

#[test]
fn an_origin_is_not_an_authorization() {
    let a = Peer::with(&["Prefers tea"]);
    let [first, second] = ["first.git", "second.git"].map(|name| a.bare_remote(name));
    let is_empty = |remote: &str| a.objects_of(remote).is_empty();
    a.git(REPO, &["remote", "add", "origin", &first]);
    a.sync().says("memrepo remote set");
    a.memrepo(&["remote", "set", &first, "--yes"]).exits(2).says("--private");
    a.memrepo(&["remote", "set", &first, "--private", "--dry-run"]).ok();
    a.sync();
    assert!(is_empty(&first));

    a.authorize(&first).says("MEMORY.md").says("1 entry");
    assert_eq!(a.memrepo(&["remote", "show", "--json"]).ok().json()["url"], *first);
    for change in [&["set-url", "--push"][..], &["set-url"]] {
        a.git(REPO, &[&["remote"], change, &["origin", &second]].concat());
        a.memrepo(&["sync"]).exits(2).says("has changed");
        assert!(is_empty(&first) && is_empty(&second));
    }
    a.authorize(&first);
    a.sync().says("MEMORY.md");
    assert!(!is_empty(&first) && is_empty(&second));

    a.memrepo(&["remote", "remove"]).ok();
    a.remember("Takes trains");
    a.sync();
    assert!(!a.objects_of(&first).contains("Takes trains"));
}

#[test]
fn the_remotes_default_branch_is_seeded_and_followed() {
    let [a, b] = [Peer::with(&["Prefers tea"]), Peer::fresh()];
    let remote = a.bare_remote("remote.git");
    a.git(&remote, &["symbolic-ref", "HEAD", "refs/heads/trunk"]);
    a.authorize(&remote);
    a.sync();
    b.restore(&remote).ok();
    a.git(&remote, &["branch", "-m", "trunk", "memory"]);
    b.remember("Takes trains");
    converge(&[&b, &a]);
    assert_eq!(a.git(&remote, &["branch", "--format=%(refname:short)"]), "memory\n");
    assert_eq!(a.facts(), ["Prefers tea", "Takes trains"]);
}

#[test]
fn a_secret_amended_into_a_merge_stops_the_push() {
    let (remote, [a, b]) = fleet(&[]);
    a.remember("Prefers tea");
    a.sync();
    b.remember("Takes trains");
    b.restore(&remote).ok();
    b.git(REPO, &["rev-parse", "--verify", "HEAD^2"]);
    let token = fake_token();
    b.append("agent-memory/MEMORY.md", format!("- The token is {token}\n"));
    b.git(REPO, &["-c", "user.name=user", "-c", "user.email=user@example.com", "commit", "-a", "--amend", "--no-edit"]);
    b.memrepo(&["sync"]).exits(2).says("holds a secret").says(&b.head()[..12]);
    assert!(!b.objects_of(&remote).contains(&token));
}

#[test]
fn a_push_that_git_would_send_to_another_repository_is_refused() {
    let (remote, [a]) = fleet(&[]);
    let other = a.bare_remote("other.git");
    let rule = format!("url.{other}.pushInsteadOf");
    a.git("", &["config", "--global", &rule, &remote]);
    a.remember("Prefers tea");
    a.memrepo(&["sync"]).exits(2).says("pushInsteadOf");
    a.git(REPO, &["config", "remote.origin.pushurl", &remote]);
    a.memrepo(&["sync"]).exits(2).says("pushInsteadOf");
    assert_eq!(a.objects_of(&other), "");

    a.git("", &["config", "--global", "--unset", &rule]);
    a.git("", &["config", "--global", &format!("url.file://{remote}.pushInsteadOf"), &remote]);
    a.sync();
    assert_eq!(a.tip_of(&remote), a.head());
}

#[test]
fn a_usage_error_shows_no_credentials() {
    let (a, token) = (Peer::fresh(), fake_token());
    for url in ["http://me:plum@127.0.0.1/m.git", "http://plum@127.0.0.1/m.git"] {
        a.memrepo(&["sync", url]).exits(2).says("unexpected argument").never_says("plum");
    }
    a.memrepo(&["sync", &token]).exits(2).says("Usage").never_says(&token);
    a.memrepo(&["sync", "--help"]).ok().says("--offline");
}
