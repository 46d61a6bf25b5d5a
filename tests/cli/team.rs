//! Further repos beside one's own.

use memrepo_test_support::layouts::CONFIG;

use crate::peer::{Peer, REPO, fleet};

const TEAM: &str = "agent-memory-team";

fn join(peer: &Peer, remote: &str, options: &[&str]) {
    peer.memrepo(&[&["repo", "add", "team", remote], options].concat()).ok();
}

#[test]
fn nothing_crosses_between_a_personal_and_a_team_repo() {
    let (team, [colleague]) = fleet(&["Releases go out on Tuesdays"]);
    let (personal, [me]) = fleet(&["Allergic to walnuts"]);
    me.mkdir(".codex");
    me.memrepo(&["install", "--yes"]).ok();
    join(&me, &team, &["--private", "--trusted", "--project", "example.com/acme/*"]);
    for (folder, origin, fact) in
        [("pay", "acme/pay", "Payments retry three times"), ("blog", "me/blog", "The blog is built with make")]
    {
        me.commit_all(me.mkdir(folder));
        me.git(folder, &["remote", "add", "origin", &format!("git@example.com:{origin}.git")]);
        me.memrepo_in(folder, &["remember", fact, "--project"]).ok();
    }
    me.memrepo(&["remember", "Standup is at ten", "--to", "team"]).ok();
    me.remember("Learning the cello");
    me.sync();
    me.sync();
    assert!(me.read(".codex/AGENTS.md").contains("Tuesdays"));

    let [ours, mine] = [&team, &personal].map(|remote| me.objects_of(remote));
    for word in ["Tuesdays", "Payments", "Standup"] {
        assert!(ours.contains(word) && !mine.contains(word), "{word}");
    }
    for word in ["walnuts", "blog", "cello"] {
        assert!(mine.contains(word) && !ours.contains(word), "{word}");
    }
    colleague.sync();
    assert!(colleague.facts().contains(&"Standup is at ten".to_owned()));
    me.memrepo(&["recall", "standup"]).ok().says("team");
}

#[test]
fn a_read_only_repo_is_fetched_and_never_pushed_to() {
    let (team, [colleague]) = fleet(&["Releases go out on Tuesdays"]);
    let me = Peer::with(&[]);
    me.mkdir(".codex");
    me.memrepo(&["install", "--yes"]).ok();
    me.memrepo(&["repo", "add", "team", &team]).exits(2).says("--private").says("--read-only");
    join(&me, &team, &["--read-only"]);
    let digest = me.read(".codex/AGENTS.md");
    assert!(digest.contains(TEAM) && !digest.contains("Tuesdays"), "{digest}");
    me.memrepo(&["remember", "Standup is at ten", "--to", "team"]).exits(2).says("read-only");
    me.write(format!("{TEAM}/mine.md"), "- A private remark\n");
    me.commit_all(TEAM);
    colleague.remember("Freeze starts in December");
    colleague.sync();
    me.sync();
    assert!(me.text_under(TEAM).contains("December"));
    assert!(!me.objects_of(&team).contains("private remark"));
}

#[test]
fn one_repo_failing_does_not_stop_the_others() {
    let (team, [_colleague]) = fleet(&[]);
    let (personal, [me]) = fleet(&[]);
    join(&me, &team, &["--private"]);
    for (broken, working, folder) in [(&team, &personal, REPO), (&personal, &team, TEAM)] {
        me.write(format!("{folder}/note.md"), "- Still gets through\n");
        me.commit_all(folder);
        std::fs::rename(broken, me.outside("away.git")).unwrap();
        me.memrepo(&["sync"]).exits(2).says("cannot reach");
        assert_eq!(me.tip_of(working), me.tip_of(folder));
        std::fs::rename(me.outside("away.git"), broken).unwrap();
    }
    me.remember("Prefers tea");
    std::fs::remove_dir_all(me.path(TEAM)).unwrap();
    me.memrepo(&["sync"]).exits(2).says("team");
    assert_eq!(me.tip_of(&personal), me.head());
}

#[test]
fn two_repos_cannot_share_a_remote_a_folder_or_a_name() {
    let (personal, [me]) = fleet(&["Allergic to walnuts"]);
    let team = me.bare_remote("team.git");
    me.memrepo(&["repo", "add", "team", &personal, "--private"]).exits(2).says("already");
    me.memrepo(&["repo", "add", "team", REPO]).exits(2).says("already");
    me.memrepo(&["repo", "add", "../team", &team, "--private"]).exits(2).says("cannot name");
    join(&me, &team, &["--private"]);
    me.memrepo(&["repo", "add", "team", &team, "--private"]).exits(2).says("already");
    me.memrepo(&["remote", "set", &format!("file://{team}/"), "--private"]).exits(2).says("already");
    me.memrepo(&["restore", &team, "--yes"]).exits(2).says("already");
    me.sync();
    let objects = me.objects_of(&team);
    assert!(objects.contains("# Memory") && !objects.contains("walnuts"));
}

#[test]
fn a_folder_is_added_in_place_and_stays_when_removed() {
    let me = Peer::with(&[]);
    me.write("handbook/MEMORY.md", "# Handbook\n\n- Laptops are encrypted\n");
    me.commit_all("handbook");
    me.memrepo(&["repo", "add", "handbook", "handbook", "--dry-run"]).ok();
    me.memrepo(&["recall", "laptops"]).exits(1);
    me.memrepo(&["repo", "add", "handbook", "handbook"]).ok();
    let listed = me.memrepo(&["repo", "list", "--json"]).ok().json();
    assert_eq!(listed["repos"][1]["name"], "handbook");
    me.memrepo(&["recall", "laptops"]).ok().says("handbook");
    me.memrepo(&["repo", "remove", "handbook"]).ok();
    me.memrepo(&["repo", "remove", "handbook"]).exits(2).says("memrepo repo list");
    me.memrepo(&["recall", "laptops"]).exits(1);
    assert!(me.read("handbook/MEMORY.md").contains("Laptops"));
}

#[test]
fn what_a_harness_holds_for_a_team_stays_out_of_the_personal_repo_even_after_leaving() {
    let (team, [_colleague]) = fleet(&["Releases go out on Tuesdays"]);
    let me = Peer::fresh();
    let project = me.mkdir("pay");
    me.commit_all(&project);
    me.git(&project, &["remote", "add", "origin", "git@example.com:acme/pay.git"]);
    me.write(".hermes/config.yaml", "");
    me.write(".hermes/memories/MEMORY.md", "Allergic to walnuts");
    me.mkdir(".claude");
    me.memrepo_in(&project, &["install", "--yes"]).ok();
    join(&me, &team, &["--private", "--trusted", "--project", "example.com/acme/*"]);
    let folder = project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    me.write(format!(".claude/projects/{folder}/memory/retries.md"), "Payments retry three times\n");
    me.sync();
    assert!(me.text_under(".hermes/memories").contains("Tuesdays"));
    let shared = me.objects_of(&team);
    assert!(shared.contains("Payments") && !shared.contains("walnuts"));

    me.memrepo(&["repo", "remove", "team"]).ok();
    me.sync();
    assert!(!me.text_under(".hermes/memories").contains("Tuesdays"));
    let own = me.objects_of(REPO);
    assert!(own.contains("walnuts") && !own.contains("Payments") && !own.contains("Tuesdays"));
}

#[test]
fn a_team_folder_cannot_become_ones_own_repo() {
    let (team, [_colleague]) = fleet(&[]);
    let me = Peer::with(&[]);
    join(&me, &team, &["--private"]);
    let config = me.read(CONFIG);
    me.memrepo(&["install", "--yes", "--repo", TEAM]).exits(2).says("belongs to the repo `team`");
    me.memrepo(&["restore", &team, "--yes", "--repo", TEAM]).exits(2).says("belongs to the repo `team`");
    assert_eq!(me.read(CONFIG), config);
    me.append(CONFIG, format!("\n[repos.again]\npath = \"{TEAM}\"\n"));
    me.memrepo(&["sync"]).exits(2).says("twice");
}

#[test]
fn making_a_repo_writable_does_not_authorize_a_push() {
    let (team, [_colleague]) = fleet(&[]);
    let me = Peer::with(&[]);
    join(&me, &team, &["--read-only"]);
    me.memrepo(&["remote", "set", &team, "--repo", TEAM]).ok();
    me.write(CONFIG, me.read(CONFIG).replace("read_only = true", "read_only = false"));
    me.memrepo(&["remember", "Standup is at ten", "--to", "team"]).ok();
    me.memrepo(&["sync"]).exits(2).says("--private");
    assert!(!me.objects_of(&team).contains("Standup"));
    me.memrepo(&["remote", "set", &team, "--private", "--repo", TEAM]).ok();
    me.sync();
    assert!(me.objects_of(&team).contains("Standup"));
}

#[test]
fn a_pattern_is_saved_without_credentials() {
    let me = Peer::with(&[]);
    join(&me, &me.bare_remote("team.git"), &["--private", "--project", "https://me:plum@example.com/acme/*"]);
    me.memrepo(&["install", "--yes", "--exclude", "https://plum@example.com/client/*"]).ok().never_says("plum");
    me.memrepo(&["install", "--yes", "--exclude", "me:plum@example.com/other"]).exits(2).never_says("plum");
    let config = me.read(CONFIG);
    assert!(config.contains("\"example.com/acme/*\"") && config.contains("\"example.com/client/*\""), "{config}");
    assert!(!config.contains("plum"));
}

#[test]
fn another_name_for_a_remote_does_not_unite_two_repos() {
    let (personal, [me]) = fleet(&["Allergic to walnuts"]);
    me.git("", &["config", "--global", &format!("url.{personal}.insteadOf"), "short:mine"]);
    me.memrepo(&["repo", "add", "team", "short:mine", "--private"]).exits(2).says("already");
    let mirror = me.bare_remote("mirror.git");
    me.git(REPO, &["push", &mirror, "HEAD:refs/heads/main"]);
    me.memrepo(&["repo", "add", "team", &mirror, "--private"]).exits(2).says("holds the history");

    let (team, [_colleague]) = fleet(&["Releases go out on Tuesdays"]);
    join(&me, &team, &["--private"]);
    let rule = format!("url.{team}.insteadOf");
    me.git("", &["config", "--global", &rule, &personal]);
    me.memrepo(&["sync"]).exits(2).says("holds the history");
    assert!(!me.objects_of(&team).contains("walnuts"));
    me.git("", &["config", "--global", "--unset", &rule]);

    me.memrepo(&["repo", "remove", "team"]).ok();
    me.memrepo(&["remote", "set", &team, "--private"]).exits(2).says("former_remotes");
    me.restore(&team).exits(2).says("former_remotes");
    join(&me, &team, &["--private"]);
    me.sync();
}

#[test]
fn a_read_only_repo_follows_a_rewound_remote_unless_it_has_commits_of_its_own() {
    let (team, [_colleague]) = fleet(&["Releases go out on Tuesdays", "Standup is at ten", "The merger is in May"]);
    let me = Peer::fresh();
    me.write(".hermes/config.yaml", "");
    me.write(".hermes/memories/MEMORY.md", "Allergic to walnuts");
    me.memrepo(&["install", "--yes"]).ok();
    join(&me, &team, &["--read-only", "--trusted"]);
    assert!(me.text_under(".hermes/memories").contains("merger"));
    me.git(&team, &["update-ref", "HEAD", "HEAD~"]);
    me.sync().says("followed").never_says("with a push");
    assert_eq!(me.tip_of(TEAM), me.tip_of(&team));
    assert!(!me.read(format!("{TEAM}/MEMORY.md")).contains("merger"));
    assert!(!me.text_under(".hermes/memories").contains("merger") && !me.objects_of(REPO).contains("merger"));

    me.write(format!("{TEAM}/mine.md"), "- A private remark\n");
    me.commit_all(TEAM);
    me.git(&team, &["update-ref", "HEAD", "HEAD~"]);
    for _ in 0..2 {
        me.memrepo(&["sync"]).exits(2).says("clone it again");
    }
    assert!(me.read(format!("{TEAM}/mine.md")).contains("remark"));
}

#[test]
fn trouble_with_a_team_repo_names_the_command_that_mends_it() {
    let (team, [_colleague]) = fleet(&["Releases go out on Tuesdays"]);
    let (_, [me]) = fleet(&[]);
    join(&me, &team, &["--private"]);
    me.append(format!("{TEAM}/MEMORY.md"), "- Added by hand\n");
    me.memrepo(&["adapt"]).says("run `memrepo commit --in team`");
    me.memrepo(&["commit", "--in", "team"]).ok();
    std::fs::remove_dir_all(me.path(TEAM)).unwrap();
    me.memrepo(&["adapt"]).says("memrepo repo remove team");
    me.memrepo(&["repo", "remove", "team"]).ok();
    join(&me, &team, &["--private"]);
}

#[test]
fn an_excluded_project_waits_for_its_repo_however_the_pattern_is_written() {
    for pattern in ["acme/api", "acme/*", "example.com/acme", "./work"] {
        let (team, [_colleague]) = fleet(&[]);
        let (_, [me]) = fleet(&[]);
        me.write(me.checkout("work/api", Some("git@example.com:acme/api.git")).join("a.md"), "The pilot is late.\n");
        me.memrepo_in("work/api", &["status"]).ok();
        me.memrepo(&["install", "--yes", "--exclude", pattern]).ok();
        me.memrepo(&["repo", "add", "team", &team, "--private", "--project", "acme"]).says("would match nothing");
        join(&me, &team, &["--private", "--project", pattern]);
        assert!(me.text_under(TEAM).contains("pilot") && !me.git(REPO, &["log", "-p"]).contains("pilot"), "{pattern}");
    }
}

#[test]
fn a_note_about_the_user_reaches_the_team_only_when_kept() {
    let (team, [_colleague]) = fleet(&[]);
    let (_, [me]) = fleet(&[]);
    let folder = me.checkout("api", Some("git@example.com:acme/api.git"));
    let note = |name: &str, kind: &str, text: &str| {
        me.write(
            folder.join(format!("{name}.md")),
            format!("---\ndescription: {text}\nmetadata:\n  type: {kind}\n---\n\n{text}\n"),
        );
        me.append(folder.join("MEMORY.md"), format!("- [{name}]({name}.md) — {text}\n"));
    };
    me.write(folder.join("MEMORY.md"), "");
    me.memrepo(&["install", "--yes"]).ok();
    join(&me, &team, &["--private", "--project", "example.com/acme"]);
    note("health", "user", "Is dyslexic");
    note("role", "User", "Leads the billing work");
    me.append(folder.join("MEMORY.md"), "- Takes medication, see health.md\n");
    note("db", "project", "The database is Postgres 15");
    me.memrepo_in("api", &["sync"]).ok();
    for (words, verdict) in [("dyslexic", "--drop"), ("medication", "--drop"), ("billing", "--keep")] {
        assert!(!me.objects_of(&team).contains(words));
        let item = me.review_items().into_iter().find(|item| item.to_string().contains(words)).unwrap();
        me.memrepo(&["review", item["id"].as_str().unwrap(), verdict]).ok();
    }
    me.sync();
    let shared = me.objects_of(&team);
    assert!(shared.contains("Postgres") && shared.contains("billing") && !shared.contains("dyslexic"), "{shared}");
    assert!(me.review_items().is_empty() && me.read(folder.join("health.md")).contains("dyslexic"));

    let correction = ["remember", "The database is Postgres 17", "--replaces", &me.id_of("Postgres")];
    me.memrepo_in("api", &correction)
        .ok()
        .says("db.md of example.com/acme/api was corrected in a repo that is not trusted");
}
