//! Text that the repo has or had, said again: with other brackets, by another harness, or too late.

use memrepo_test_support::layouts::*;

use crate::peer::{Peer, converge, fleet};

const OPENCLAW_MEMORY: &str = ".openclaw/workspace/MEMORY.md";

/// Machines with harnesses, and one remote.
fn served<const N: usize>() -> [Peer; N] {
    let (_, peers) = fleet::<N>(&[]);
    for peer in &peers {
        peer.mkdir(".codex");
        peer.mkdir(".hermes/memories");
        peer.write(format!("{OPENCLAW}/AGENTS.md"), "# Workspace\n");
        peer.memrepo(&["install", "--yes", "-a", "codex", "-a", "hermes", "-a", "openclaw"]).ok();
    }
    peers
}

/// Settles the one item that is held, whose reason has `words`.
#[track_caller]
fn settle(peer: &Peer, words: &str, verdict: &str) {
    let items = peer.review_items();
    assert!(items.len() == 1 && items[0]["reason"].as_str().unwrap().contains(words), "{items:?}");
    peer.memrepo(&["review", items[0]["id"].as_str().unwrap(), verdict]).ok();
}

fn values(peer: &Peer, text: &str, key: &str) -> Vec<String> {
    peer.entry(text).meta.all(key).map(str::to_owned).collect()
}

#[track_caller]
fn assert_disputed(peer: &Peer, texts: [&str; 2]) {
    let [one, other] = texts.map(|text| values(peer, text, "disputed"));
    assert!(one.len() == 1 && one == other, "{}", peer.text_under(REPO));
}

/// Commits a secret by hand, and returns the advice that `sync` then gives, as arguments for Git.
fn stopped_by_a_secret(peer: &Peer, meanwhile: impl FnOnce()) -> Vec<String> {
    peer.write("agent-memory/ops.md", format!("- deploy token {}\n", fake_token()));
    peer.commit_all(REPO);
    meanwhile();
    let said = peer.memrepo(&["sync"]).exits(2).text();
    said.split_once("run `git ").unwrap().1.split('`').next().unwrap().split(' ').map(str::to_owned).collect()
}

#[test]
fn the_way_out_of_a_stopped_push_revives_nothing() {
    for is_before_the_secret in [true, false] {
        let [peer] = served();
        let learn_and_forget = || {
            peer.write(OPENCLAW_MEMORY, "- Has a private worry\n");
            peer.memrepo(&["sync", "--offline"]).ok();
            peer.forget("Has a private worry");
        };
        is_before_the_secret.then(learn_and_forget);
        let clean = peer.head();
        let advice = stopped_by_a_secret(&peer, || _ = (!is_before_the_secret).then(learn_and_forget));
        peer.git(REPO, &advice.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(peer.head(), clean);
        peer.write("agent-memory/ops.md", "- The token is in the vault\n");
        peer.memrepo(&["commit"]).ok();
        converge(&[&peer]);
        peer.sync();
        assert_eq!(peer.facts(), ["The token is in the vault"]);
        if !is_before_the_secret {
            settle(&peer, "gone from the history", "--keep");
            assert_eq!(peer.facts().len(), 2);
        }
    }
}

#[test]
fn remembering_again_replaces_what_the_brackets_said() {
    let [peer] = served();
    peer.hermes_adds("Works from Lisbon [until: 2001-01-01]");
    peer.sync();
    peer.memrepo(&["remember", "Works from Lisbon [until: 2999-01-01]"]).ok().says("Updated");
    peer.remember("Is on call [until: 2001-01-01]");
    peer.remember("Is on call");
    peer.remember("Servers\n- database [host: db1]");
    peer.remember("Servers\n- database [host: db2]");
    peer.memrepo(&["dream"]).ok().never_says("rchived");
    assert_eq!(values(&peer, "Works from Lisbon", "until"), ["2999-01-01"]);
    for outlet in [peer.read(HERMES), peer.read(CODEX)] {
        assert!(outlet.contains("Lisbon [until: 2999-01-01]") && outlet.contains("db2"), "{outlet}");
        assert!(!outlet.contains("2001") && !outlet.contains("db1"), "{outlet}");
    }
    assert_eq!(peer.review_items().len(), 0);
}

#[test]
fn a_harness_can_put_off_the_last_day() {
    let [peer] = served();
    peer.hermes_adds("Code freeze is on [until: 2001-01-01]");
    peer.sync();
    peer.edit(HERMES, "2001", "2999");
    peer.memrepo(&["dream"]).ok();
    assert_eq!(values(&peer, "Code freeze is on", "until"), ["2999-01-01"]);
    assert!(peer.read(CODEX).contains("2999"));
}

#[test]
fn an_edit_inside_brackets_waits_for_review() {
    for (is_its_own, file) in [(true, HERMES), (false, HERMES), (false, CODEX)] {
        let [peer] = served();
        match is_its_own {
            true => peer.hermes_adds("Staging database [host: db1]"),
            false => peer.remember("Staging database [host: db1]"),
        }
        peer.sync();
        for (host, verdict, outcome) in [("db2", "--drop", "db1"), ("db3", "--keep", "db3")] {
            peer.edit(file, "db1", host);
            peer.sync();
            peer.sync();
            assert!(peer.read(file).contains(host));
            settle(&peer, "[host: db1]", verdict);
            assert_eq!(values(&peer, "Staging database", "host"), [outcome]);
            for outlet in [peer.read(HERMES), peer.read(CODEX)] {
                assert!(outlet.matches("[host: ").count() == 1 && outlet.contains(outcome), "{outlet}");
            }
            assert_eq!(peer.review_items().len(), 0);
        }
    }
}

#[test]
fn an_edit_on_one_machine_disputes_a_correction_on_another() {
    let [a, b] = served();
    a.remember("Lives in Oslo");
    converge(&[&a, &b]);
    a.correct("Lives in Oslo", "Lives in Bergen");
    a.sync();
    b.edit(HERMES, "Oslo", "Turku");
    converge(&[&b, &a]);
    assert_disputed(&a, ["Lives in Bergen", "Lives in Turku"]);
}

#[test]
fn keeping_an_edit_of_corrected_text_disputes_the_correction() {
    let [peer] = served();
    peer.write(OPENCLAW_MEMORY, "- Lives in Oslo\n");
    peer.sync();
    peer.correct("Lives in Oslo", "Lives in Bergen");
    peer.edit(OPENCLAW_MEMORY, "Oslo", "Turku");
    peer.sync();
    settle(&peer, "Lives in Bergen", "--keep");
    assert_disputed(&peer, ["Lives in Bergen", "Lives in Turku"]);
}

#[test]
fn what_a_trusted_harness_learns_too_reaches_prompts() {
    let [a, b] = served();
    a.write(OPENCLAW_MEMORY, "- Prefers metric units\n- Owns a cat [note: from a stranger]\n- Rides a bike\n");
    a.sync();
    a.hermes_adds("Prefers metric units");
    a.hermes_adds("Owns a cat");
    b.hermes_adds("Rides a bike");
    // The merge knows nothing of trust, so it is the collect after it that takes the entry back.
    b.sync();
    converge(&[&b, &a]);
    a.memrepo(&["dream"]).ok();
    let digest = a.read(CODEX);
    assert!(["metric", "a cat", "a bike"].iter().all(|words| digest.matches(words).count() == 1), "{digest}");
    assert!(!digest.contains("stranger"), "{digest}");
    assert_eq!(values(&a, "Prefers metric units", "source"), ["hermes", "openclaw"]);
}

#[test]
fn of_two_learned_copies_the_trusted_one_stays() {
    for command in [&["dream"][..], &["lint", "--fix"]] {
        let [peer] = served();
        for harness in ["openclaw", "pi"] {
            peer.write(format!("{REPO}/learned/{harness}.md"), format!("- Prefers metric units [source: {harness}]\n"));
        }
        peer.commit_all(REPO);
        peer.memrepo(command).ok();
        assert_eq!(peer.facts().len(), 1);
        assert!(peer.read(CODEX).contains("metric"));
    }
}
