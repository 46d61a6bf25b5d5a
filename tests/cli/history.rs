//! `log`, `undo` and `commit`.

use serde_json::Value;

use memrepo_test_support::layouts::fake_token;

use crate::peer::{Peer, REPO, converge, fleet};

const ROOT: &str = "agent-memory/MEMORY.md";

fn saved(peer: &Peer, args: &[&str]) -> (String, String) {
    let result = peer.memrepo(&[&["remember", "--json"], args].concat()).ok().json();
    ["id", "commit"].map(|key| result[key].as_str().unwrap().to_owned()).into()
}

/// Each event of a log as "change: text", newest first.
fn events(peer: &Peer, args: &[&str]) -> Vec<String> {
    let log = peer.memrepo(&[&["log", "--json"], args].concat()).ok().json();
    let all = log["commits"].as_array().unwrap().iter().flat_map(|commit| commit["entries"].as_array().unwrap());
    let line = |event: &Value| format!("{}: {}", event["change"].as_str().unwrap(), event["text"].as_str().unwrap());
    all.map(line).collect()
}

#[test]
fn the_log_follows_one_entry_through_corrections_to_its_end() {
    let mut peer = Peer::with(&["Prefers metric units"]);
    let (first, _) = saved(&peer, &["Deploys go out on Tuesdays"]);
    peer.remember("The office is in Leeds");
    peer.set("CLAUDECODE", "1");
    let (second, _) = saved(&peer, &["Releases ship on Thursdays", "--replaces", &first]);
    peer.memrepo(&["forget", &second]).ok();
    let life = [
        "forgotten: Releases ship on Thursdays",
        "corrected: Releases ship on Thursdays",
        "added: Deploys go out on Tuesdays",
    ];
    assert_eq!(events(&peer, &[&first]), life);
    assert_eq!(events(&peer, &[&second[..6]]), life);
    assert_eq!(events(&peer, &["--limit", "3"]), [life[0], life[1], "added: The office is in Leeds"]);
    peer.memrepo(&["log"]).ok().says("correct by claude-code").says(&first);
    peer.memrepo(&["log", "ffffffffffff"]).exits(2).says("no entry has ever had");
}

#[test]
fn undo_reverts_an_old_commit_and_keeps_what_came_after() {
    let peer = Peer::with(&["Prefers metric units"]);
    let (_, commit) = saved(&peer, &["Deploys go out on Tuesdays"]);
    peer.remember("The office is in Leeds");
    let (before, head) = (peer.read(ROOT), peer.head());
    peer.memrepo(&["undo", &commit, "--dry-run"]).ok().says("-- Deploys go out");
    assert_eq!(peer.head(), head);
    peer.memrepo(&["undo", &commit[..7]]).ok();
    let others: String = before.split_inclusive('\n').filter(|line| !line.contains("Tuesdays")).collect();
    assert_eq!(peer.read(ROOT), others);
    assert_eq!(peer.git(REPO, &["rev-parse", "HEAD^"]).trim(), head.trim());
    peer.memrepo(&["undo", &commit]).ok().says("Nothing to undo");
    peer.memrepo(&["undo"]).ok();
    assert_eq!(peer.read(ROOT), before);
}

#[test]
fn undo_brings_back_what_was_forgotten_or_corrected_on_every_machine() {
    let (_, [here, there]) = fleet(&[]);
    let (id, _) = saved(&here, &["Deploys go out on Tuesdays"]);
    let (_, correction) = saved(&here, &["Deploys go out on Fridays", "--replaces", &id]);
    let (other, _) = saved(&here, &["The office is in Leeds"]);
    here.memrepo(&["forget", &other]).ok();
    let forget = here.head();
    there.remember("Prefers metric units");
    converge(&[&there, &here]);
    here.memrepo(&["undo", "HEAD"]).exits(2).says("is a merge");
    here.memrepo(&["undo", forget.trim()]).ok();
    here.memrepo(&["undo", &correction]).ok();
    converge(&[&here, &there]);
    let root = there.read(ROOT);
    assert!(["Tuesdays", "Leeds", "metric"].iter().all(|word| root.matches(word).count() == 1), "{root}");
    assert!(!root.contains("Fridays") && !root.contains("disputed"), "{root}");
}

#[test]
fn undoing_an_entry_that_was_corrected_since_picks_no_winner() {
    let peer = Peer::with(&[]);
    let (id, commit) = saved(&peer, &["Deploys go out on Tuesdays"]);
    saved(&peer, &["Deploys go out on Fridays", "--replaces", &id]);
    peer.memrepo(&["undo", &commit]).ok().says("memrepo review");
    assert!(peer.read(ROOT).lines().any(|line| line.contains("Fridays") && line.contains("disputed:")));
    peer.memrepo(&["undo", "nonsense"]).exits(2).says("names no commit");
    let first = peer.git(REPO, &["rev-list", "--max-parents=0", "HEAD"]);
    peer.memrepo(&["undo", first.trim()]).exits(2).says("began the repo");
}

#[test]
fn undo_means_the_commit_before_its_own_collect_and_declines_a_collect() {
    let (peer, native) = (Peer::fresh(), ".hermes/memories/MEMORY.md");
    peer.write(native, "");
    peer.memrepo(&["install", "--yes", "--harness", "hermes"]).ok();
    peer.remember("Deploys go out on Tuesdays");
    peer.append(native, "\n§\nThe staging cluster is called heron");
    peer.memrepo(&["undo"]).ok();
    assert!(!peer.text_under(REPO).contains("Tuesdays") && peer.text_under(REPO).contains("heron"));
    peer.memrepo(&["undo", "HEAD^"]).ok().says("originals stay");
    peer.sync().never_says("review");
    assert!(!peer.text_under(REPO).contains("heron") && peer.read(native).contains("heron"));
}

#[test]
fn commit_saves_hand_edits_and_warns_of_lesser_faults() {
    let peer = Peer::fresh();
    peer.mkdir(".claude");
    peer.memrepo(&["install", "--yes"]).ok();
    peer.write(ROOT, "# Memory\n\n- Prefers metric units, see [[nowhere]]\n");
    peer.write("agent-memory/queries/top.sql", "select 1;\n");
    peer.memrepo(&["commit", "--dry-run"]).ok().says("Would commit 2 files");
    peer.memrepo(&["commit", "-m", "Add units"]).ok().says("MEMORY.md:3: broken-link");
    assert_eq!(peer.git(REPO, &["status", "--porcelain"]), "");
    assert!(peer.read(".claude/rules/memrepo.md").contains("metric"));
    peer.memrepo(&["commit"]).ok().says("Nothing to commit");
    peer.remember("The office is in Leeds");
    peer.memrepo(&["undo", "HEAD^"]).ok();
    assert!(!peer.path("agent-memory/queries").exists() && peer.read(ROOT).contains("Leeds"));
}

#[test]
fn commit_refuses_secrets_markers_and_a_missing_root_and_leaves_the_edits() {
    let peer = Peer::with(&["Prefers metric units"]);
    let (head, token) = (peer.head(), fake_token());
    let marked = "<<<<<<< ours\n- a\n=======\n- b\n>>>>>>> theirs\n".to_owned();
    for (text, cause) in [(format!("- The token is {token}\n"), "secret"), (marked, "conflict markers")] {
        peer.write(ROOT, &text);
        peer.memrepo(&["commit"]).exits(2).says(cause).never_says(&token);
        assert_eq!(peer.read(ROOT), text);
    }
    std::fs::remove_file(peer.path(ROOT)).unwrap();
    peer.memrepo(&["commit"]).exits(2).says("MEMORY.md is gone");
    assert_eq!(peer.head(), head);
}

#[test]
fn all_three_work_in_a_further_repo() {
    let peer = Peer::with(&["Prefers metric units"]);
    peer.write("team/MEMORY.md", "# Team\n");
    peer.commit_all("team");
    peer.memrepo(&["repo", "add", "team", peer.path("team").to_str().unwrap()]).ok();
    let own = peer.head();
    peer.append("team/MEMORY.md", "\n- Standup is at ten\n");
    peer.memrepo(&["commit", "--in", "team"]).ok();
    peer.memrepo(&["undo", "--in", "team"]).ok();
    assert_eq!(events(&peer, &["--in", "team"]), ["forgotten: Standup is at ten", "added: Standup is at ten"]);
    assert_eq!(peer.head(), own);
    peer.memrepo(&["log", "--in", "other"]).exits(2).says("no repo called");
}

#[test]
fn the_log_follows_an_entry_that_was_filed() {
    for text in ["The staging cluster is called heron", "Likes tea"] {
        let peer = Peer::with(&[]);
        peer.write("agent-memory/learned/codex.md", format!("# Learned\n\n## Misc\n\n- {text}\n- Has a cat\n"));
        peer.commit_all(REPO);
        let before = peer.entry(text).id().to_string();
        let line = peer.cut(text);
        peer.write("agent-memory/ops.md", line);
        peer.commit_all(REPO);
        let filed = peer.entry(text).identity();
        for id in [before, filed.id().to_string(), filed.id_in_note().to_string()] {
            assert_eq!(events(&peer, &[&id]), [format!("moved: {text}"), format!("added: {text}")]);
        }
    }
}

#[test]
fn the_log_follows_an_entry_that_remember_filed() {
    for text in ["The staging cluster is called heron", "Likes tea"] {
        let peer = Peer::with(&[]);
        peer.write("agent-memory/learned/codex.md", format!("- {text}\n- Has a cat\n"));
        peer.commit_all(REPO);
        let before = peer.entry(text).id().to_string();
        let (after, _) = saved(&peer, &[text, "--topic", "ops"]);
        for id in [before, after] {
            assert_eq!(events(&peer, &[&id]), [format!("moved: {text}"), format!("added: {text}")]);
        }
    }
}

#[test]
fn the_log_of_one_note_s_id_leaves_out_the_same_sentence_in_another() {
    let (peer, text) = (Peer::with(&[]), "The database is backed up every night");
    saved(&peer, &[text, "--topic", "staging"]);
    let in_staging = peer.entry(text).identity();
    saved(&peer, &[text, "--topic", "production"]);
    let own = in_staging.id_in_note().to_string();
    peer.memrepo(&["forget", &own]).ok();
    peer.memrepo(&["log", &own]).ok().says("forgotten").never_says("production.md");
    peer.memrepo(&["log", &in_staging.id().to_string()]).ok().says("staging.md").says("production.md");
}

#[test]
fn the_log_follows_an_entry_whose_note_was_renamed_as_it_was_edited() {
    let peer = Peer::with(&[]);
    let (id, _) = saved(&peer, &["Staging runs on port 8443", "--topic", "old"]);
    std::fs::remove_file(peer.path("agent-memory/old.md")).unwrap();
    peer.write("agent-memory/new.md", "# new\n\n- Staging runs on port 9443\n");
    peer.commit_all(REPO);
    assert_eq!(events(&peer, &[&id]), ["corrected: Staging runs on port 9443", "added: Staging runs on port 8443"]);
}
