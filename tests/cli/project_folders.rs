//! One project stays in one folder of the repo, whatever is renamed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memrepo_test_support::layouts::*;

use crate::exclusions::{note, opened};
use crate::peer::{Peer, converge, fleet};

const REMOTE: &str = "git@example.com:me/app.git";

/// Two machines with Claude Code and a checkout at `app`, and its folder of notes on each.
fn pair(remotes: [Option<&str>; 2]) -> ([Peer; 2], [PathBuf; 2]) {
    let (_, peers) = fleet::<2>(&[]);
    let folders = [0, 1].map(|at| opened(&peers[at], "app", remotes[at]));
    peers.iter().for_each(|peer| _ = peer.memrepo_in("app", &["install", "--yes"]).ok());
    (peers, folders)
}

fn folders(peer: &Peer) -> Vec<String> {
    let files = peer.files("agent-memory/projects");
    Vec::from_iter(files.keys().map(|path| path.split('/').next().unwrap().to_owned()).collect::<BTreeSet<_>>())
}

/// Renames the project's folder by hand, with its links.
fn rename(peer: &Peer, name: &str) {
    let old = &folders(peer)[0];
    peer.git(REPO, &["mv", &format!("projects/{old}"), &format!("projects/{name}")]);
    for (path, bytes) in peer.files(REPO) {
        peer.write(Path::new(REPO).join(path), String::from_utf8(bytes).unwrap().replace(old, name));
    }
    peer.memrepo(&["commit"]).ok();
}

/// The machines agree on one folder with these facts, Claude Code has each once, and nothing is left to do.
#[track_caller]
fn assert_settled(peers: &[&Peer], natives: &[PathBuf], facts: &[&str]) {
    converge(peers);
    let head = peers[0].head();
    for (peer, native) in peers.iter().zip(natives) {
        peer.sync().never_says("review").never_says("warning");
        assert_eq!((peer.head(), folders(peer).len()), (head.clone(), 1));
        assert_eq!(peer.facts(), facts);
        // An index line may quote its note.
        let text: String =
            peer.text_under(native).split_inclusive('\n').filter(|line| !line.contains(".md)")).collect();
        assert!(facts.iter().all(|fact| text.matches(fact.split("[[").next().unwrap()).count() == 1), "{text}");
        peer.memrepo(&["lint"]).ok();
        peer.memrepo(&["adapt", "--check"]).ok();
    }
}

#[test]
fn a_project_that_gains_a_remote_joins_the_folder_that_another_machine_made() {
    for has_fetched in [false, true] {
        let ([a, b], natives) = pair([None, Some(REMOTE)]);
        note(&a, &natives[0], "ports", "Port is 8080.\n\nShared by both.\n\nLunch is at noon.");
        note(&a, &natives[0], "deploys", "Deploys need [[ports]].");
        note(&b, &natives[1], "ports", "Shared by both.\n\nLunch is at noon.\n\nUses pnpm.");
        a.sync();
        b.memrepo_in("app", &["remember", "--project", "Release from stable"]).ok();
        let lunch = b.entry("Lunch is at noon.").id().to_string();
        b.memrepo(&["forget", &lunch]).ok();
        let kept = folders(&b);
        b.sync();
        if has_fetched {
            a.sync();
        }
        a.git("app", &["remote", "add", "origin", REMOTE]);
        a.sync().says("they are one project").never_says("not pushed");
        let link = format!("Deploys need [[projects/{}/ports]].", kept[0]);
        let facts = [&link, "Port is 8080.", "Release from stable", "Shared by both.", "Uses pnpm."];
        assert_settled(&[&a, &b], &natives, &facts);
        assert_eq!(folders(&a), kept);
        assert!(!a.text_under(&natives[0]).contains("Lunch"));
    }
}

#[test]
fn what_is_written_to_a_folder_that_another_machine_renamed_follows_it() {
    for (is_new_note, renamer_is_first) in [(true, true), (true, false), (false, true), (false, false)] {
        let ([a, b], natives) = pair([Some(REMOTE); 2]);
        note(&a, &natives[0], "ports", "Port is 8080.");
        converge(&[&a, &b]);
        rename(&a, "shop");
        match is_new_note {
            true => note(&b, &natives[1], "db", "Uses Postgres."),
            false => b.append(natives[1].join("ports.md"), "\nUses Postgres.\n"),
        }
        converge(&if renamer_is_first { [&a, &b] } else { [&b, &a] });
        assert_settled(&[&a, &b], &natives, &["Port is 8080.", "Uses Postgres."]);
        assert_eq!(folders(&b), ["shop"]);
    }
}

#[test]
fn sync_says_that_a_renamed_remote_stopped_collection_and_its_advice_works() {
    for name in [None, Some("shop")] {
        let ([a, _], natives) = pair([Some(REMOTE); 2]);
        note(&a, &natives[0], "plan", "Ships in March.");
        a.sync();
        name.inspect(|name| rename(&a, name));
        let index = format!("{REPO}/projects/{}/MEMORY.md", folders(&a)[0]);
        a.git("app", &["remote", "set-url", "origin", "git@example.com:org/api.git"]);
        note(&a, &natives[0], "db", "Uses Postgres.");
        a.sync().says("is not collected").says(&format!("put `project: example.com/org/api` in ~/{index}"));
        a.memrepo_in("app", &["remember", "--project", "Lint with ruff"]).ok();
        a.write(&index, a.read(&index).replace("me/app", "org/api"));
        a.memrepo(&["commit"]).ok();
        assert_settled(&[&a], &natives, &["Lint with ruff", "Ships in March.", "Uses Postgres."]);
    }
}

#[test]
fn two_machines_that_unite_at_once_agree_and_keep_every_file() {
    let ([a, b], natives) = pair([Some(REMOTE); 2]);
    for (name, fact) in [("one", "Port is 8080"), ("two", "Uses pnpm")] {
        let index = format!("---\nproject: example.com/me/app\n---\n\n- {fact}\n");
        a.write(format!("{REPO}/projects/{name}/MEMORY.md"), index);
        a.write(format!("{REPO}/projects/{name}/query.sql"), format!("SELECT '{name}';\n"));
        a.append(ROOT, format!("- [[projects/{name}/MEMORY]]\n"));
    }
    a.commit_all(REPO);
    a.git(REPO, &["push", "-q", "origin", "HEAD"]);
    b.git(REPO, &["pull", "-q", "origin", "main"]);
    a.memrepo(&["lint"]).exits(1).says("projects/two/MEMORY.md:1: split-project");
    let head = a.head();
    a.memrepo(&["sync", "--dry-run"]).ok().says("Would move projects/two/ into projects/one/");
    assert_eq!(a.head(), head);
    a.memrepo(&["lint", "--fix"]).ok();
    b.memrepo_in("app", &["remember", "--project", "Uses Postgres"]).ok();
    assert_settled(&[&a, &b], &natives, &["Port is 8080", "Uses Postgres", "Uses pnpm"]);
    assert!(["'one'", "'two'"].iter().all(|query| b.text_under(REPO).matches(query).count() == 1));
}

#[test]
fn what_was_forgotten_stays_so_after_its_folder_is_renamed() {
    let ([a, b], natives) = pair([Some(REMOTE); 2]);
    note(&a, &natives[0], "plan", "Ships in March.");
    note(&a, &natives[0], "team", "- Port is 8080\n- The lead is leaving\n- The lead opposes [[plan]]");
    let old = a.files(&natives[0]);
    a.sync();
    a.facts().iter().filter(|fact| fact.contains("lead")).for_each(|fact| a.forget(fact));
    rename(&a, "shop");
    rename(&a, "store");
    converge(&[&a, &b]);
    for (peer, native) in [&a, &b].into_iter().zip(&natives) {
        old.iter().for_each(|(name, bytes)| peer.write(native.join(name), bytes));
        peer.sync().says("2 items need a decision");
        assert_eq!(peer.facts(), ["Port is 8080", "Ships in March."]);
    }
}

#[test]
fn a_rename_elsewhere_undoes_neither_forgetting_nor_correcting_an_entry_with_a_link() {
    let ([a, b], natives) = pair([Some(REMOTE); 2]);
    note(&a, &natives[0], "plan", "Ships in March.");
    note(&a, &natives[0], "team", "- The lead opposes [[plan]]\n- Port 80 suits [[plan]]\n- Tests cover [[plan]]");
    converge(&[&a, &b]);
    rename(&a, "shop");
    let facts = b.facts();
    b.correct(&facts[0], "Port is 8080");
    b.forget(&facts[3]);
    assert_settled(&[&a, &b], &natives, &["Port is 8080", "Ships in March.", "Tests cover [[projects/shop/plan]]"]);
}

#[test]
fn notes_that_the_repo_never_had_can_be_given_to_a_renamed_remote() {
    let ([a, _], natives) = pair([Some(REMOTE); 2]);
    a.write(natives[0].join("MEMORY.md"), "");
    a.sync();
    a.git("app", &["remote", "set-url", "origin", "git@example.com:org/api.git"]);
    note(&a, &natives[0], "db", "Uses Postgres.");
    a.sync().says("and then put them back");
    std::fs::rename(&natives[0], a.path("aside")).unwrap();
    a.sync();
    std::fs::rename(a.path("aside"), &natives[0]).unwrap();
    assert_settled(&[&a], &natives, &["Uses Postgres."]);
}
