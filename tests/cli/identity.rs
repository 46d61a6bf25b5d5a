//! When two entries are one fact, and when the same words are two.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::{Peer, converge, fleet, machine};

const NIGHTLY: &str = "The database is backed up every night";
const STAGING: &str = "agent-memory/staging.md";
const PRODUCTION: &str = "agent-memory/production.md";

fn files(machine: &Machine, topic: &str, text: &str) {
    machine.memrepo(&["remember", "--topic", topic, text]).ok().says("Remembered");
}

/// The id that `recall` shows for the shared sentence in one note.
#[track_caller]
fn id_in(machine: &Machine, note: &str) -> String {
    let found = machine.memrepo(&["recall", NIGHTLY, "--json"]).ok().json();
    let hit = found["hits"].as_array().unwrap().iter().find(|hit| hit["path"] == note && hit["text"] == NIGHTLY);
    hit.unwrap()["id"].as_str().unwrap().to_owned()
}

fn holders(peer: &Peer) -> Vec<String> {
    peer.entries().iter().filter(|entry| entry.text == NIGHTLY).map(|entry| entry.path.to_string()).collect()
}

#[test]
fn one_sentence_in_two_notes_is_two_facts() {
    let peer = Peer::with(&[]);
    files(&peer, "staging", NIGHTLY);
    let shared = id_in(&peer, "staging.md");
    files(&peer, "production", NIGHTLY);
    for command in [&["dream"][..], &["lint", "--fix"]] {
        peer.memrepo(command).ok().never_says("duplicate");
    }
    let own = id_in(&peer, "staging.md");
    peer.memrepo(&["forget", &shared]).exits(2).says(&format!("{own}  staging.md:3"));
    peer.memrepo(&["remember", "Never backed up", "--replaces", &shared]).exits(2);
    assert_eq!(holders(&peer), ["production.md", "staging.md"]);

    peer.memrepo(&["remember", "The database is backed up once a week", "--replaces", &own]).ok();
    assert_eq!(holders(&peer), ["production.md"]);
    assert_eq!(id_in(&peer, "production.md"), shared);
    peer.correct("The database is backed up once a week", NIGHTLY);
    assert_eq!(holders(&peer), ["production.md", "staging.md"]);
    peer.memrepo(&["forget", &own, &id_in(&peer, "production.md")]).ok();
    assert_eq!(peer.facts(), [""; 0]);
}

#[test]
fn a_learned_copy_is_a_duplicate_of_the_filed_entry() {
    let peer = Peer::with(&[]);
    files(&peer, "staging", NIGHTLY);
    peer.write("agent-memory/learned/codex.md", format!("- {NIGHTLY} [source: codex]\n"));
    peer.commit_all(REPO);
    peer.memrepo(&["dream"]).ok();
    assert_eq!(holders(&peer), ["staging.md"]);
    assert!(peer.read(STAGING).contains("source: codex"));
}

#[test]
fn a_merge_keeps_the_notes_on_two_subjects_apart() {
    let (_, [a, b]) = fleet(&[]);
    files(&a, "staging", NIGHTLY);
    files(&b, "production", NIGHTLY);
    converge(&[&a, &b]);
    assert_eq!(holders(&a), ["production.md", "staging.md"]);

    // Neither the earlier addition nor the later one has any bearing on the note that forgot.
    files(&b, "earlier", NIGHTLY);
    a.memrepo(&["forget", &id_in(&a, "staging.md")]).ok();
    converge(&[&a, &b]);
    assert_eq!(holders(&a), ["earlier.md", "production.md"]);
    a.memrepo(&["forget", &id_in(&a, "earlier.md")]).ok();
    files(&b, "later", NIGHTLY);
    converge(&[&a, &b]);
    assert_eq!(holders(&a), ["later.md", "production.md"]);

    a.memrepo(&["forget", &id_in(&a, "later.md")]).ok();
    b.memrepo(&["forget", &id_in(&b, "production.md")]).ok();
    converge(&[&a, &b]);
    assert_eq!(holders(&a), [""; 0]);
}

#[test]
fn a_forgotten_fact_stays_forgotten_wherever_another_machine_filed_it() {
    let (_, [a, b]) = fleet(&[]);
    files(&b, "learned/codex", NIGHTLY);
    b.write(PRODUCTION, b.cut(NIGHTLY));
    b.commit_all(REPO);
    files(&a, "staging", NIGHTLY);
    a.forget(NIGHTLY);
    converge(&[&a, &b]);
    assert_eq!(holders(&a), [""; 0]);
}

#[test]
fn one_sentence_in_two_files_of_a_harness_is_collected_for_each() {
    let machine = machine().with_five().installed();
    for name in ["staging", "production"] {
        machine.write(format!("{LETTA}/reference/{name}.md"), format!("---\ndescription: {name}\n---\n{NIGHTLY}\n"));
    }
    machine.commit_all(LETTA);
    machine.memrepo(&["sync"]).ok();
    machine.memrepo(&["dream"]).ok();
    assert_eq!(machine.read("agent-memory/learned/letta.md").matches(NIGHTLY).count(), 2);
}

#[test]
fn forgetting_what_stood_before_indented_code_leaves_the_code_as_it_was() {
    for before in ["    make build", "- Builds first"] {
        let peer = Peer::with(&[]);
        peer.write(STAGING, format!("{before}\n\nThen deploy\n\n    make deploy\n"));
        peer.commit_all(REPO);
        peer.forget("Then deploy");
        assert_eq!(peer.read(STAGING), format!("{before}\n\n<!-- -->\n\n    make deploy\n"));
    }
}

#[test]
fn an_agents_dream_cannot_merge_the_lines_of_two_subjects() {
    let peer = Peer::with(&[]);
    for topic in ["staging", "production"] {
        files(&peer, topic, NIGHTLY);
        files(&peer, topic, &format!("Runs {topic}"));
    }
    let copy = crate::dream::start(&peer, &[]).join("staging.md");
    peer.edit(&copy, &String::from_utf8_lossy(peer.entry(NIGHTLY).raw()), "");
    peer.memrepo(&["dream", "finish"]).exits(2).says("staging.md:3");
    assert_eq!(holders(&peer), ["production.md", "staging.md"]);
}
