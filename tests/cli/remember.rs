//! Saving, correcting and forgetting.

use std::fs::File;

use memrepo_test_support::Run;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

#[test]
fn a_fact_is_saved_once_corrected_in_place_and_forgotten() {
    let machine = machine().with_five().installed();
    let saved = machine.memrepo(&["remember", "Deploys on Fridays", "--source", "chat; [ops]", "--json"]).ok().json();
    machine.remembers("Prefers metric units");
    machine.memrepo(&["remember", "- Deploys on Fridays.", "--source", "wiki"]).ok().says("Already known");
    let today = saved["added"].as_str().unwrap();
    assert!(
        machine
            .read(ROOT)
            .contains(&format!("- Deploys on Fridays [source: chat%3B %5Bops%5D; source: wiki; added: {today}]\n"))
    );

    let corrected = machine
        .memrepo(&["remember", "Deploys on Mondays", "--replaces", saved["id"].as_str().unwrap(), "--json"])
        .ok()
        .json();
    assert_eq!((&corrected["line"], machine.harness_text().contains("Fridays")), (&saved["line"], false));
    let id = corrected["id"].as_str().unwrap();
    machine
        .memrepo(&["forget", id, "--dry-run"])
        .ok()
        .says("-- Deploys on Mondays")
        .says("~/.hermes/memories/MEMORY.md");
    machine.memrepo(&["forget", id, "0000"]).exits(2).says("no entry has the id \"0000\"");
    assert!(machine.read(HERMES).contains("Mondays"));
    machine.memrepo(&["forget", &id[..6]]).ok().says("history keeps");
    assert!(!machine.harness_text().contains("Deploys") && !machine.text_under(REPO).contains("Deploys"));
    assert_eq!(machine.git(REPO, &["status", "--porcelain"]), "");
}

#[test]
fn a_topic_is_indexed_and_goes_with_its_last_entry() {
    let machine = machine().installed();
    machine.write("fact", "Queue limits:\r\n- staging: 5\r\n- live: 50\r\n");
    Run::of(
        machine
            .memrepo_command(&["remember", "-", "--topic", "Ops/queues"])
            .stdin(File::open(machine.path("fact")).unwrap()),
    )
    .ok();
    machine.memrepo(&["remember", "Drained nightly", "--topic", "ops/Queues.md"]).ok().says("Ops/queues.md");
    assert!(machine.read("agent-memory/Ops/queues.md").contains("]\n  - staging: 5\n  - live: 50\n- Drained nightly"));
    assert_eq!(machine.read(ROOT), "# Memory\n\n## Index\n- [[Ops/queues]]\n");
    machine.memrepo(&["forget", &machine.id_of("Queue limits"), &machine.id_of("Drained")]).ok();
    assert_eq!(machine.text_under(REPO), "# Memory\n\n## Index\n\n");
}

// Windows cannot pass an argument that is over the limit.
#[cfg(unix)]
#[test]
fn bad_input_names_its_cause_and_changes_nothing() {
    let machine = machine().with_four();
    machine.memrepo(&["remember", "Too early"]).exits(2).says("memrepo install");
    let machine = machine.installed();
    let (token, long) = (fake_token(), "long ".repeat(20_000));
    let url = format!("Use https://ci:{}@example.com/x", "hunter22");
    let before = machine.files("");
    let cases: [(&[&str], &str); 9] = [
        (&[&token], "secret (GitHub token)"),
        (&[&url], "password in a URL"),
        (&["Fine", "--source", &token], "secret"),
        (&[" "], "no text"),
        (&["--projet"], "no option --projet"),
        (&[&long], "over the limit"),
        (&["Fine", "--topic", "../out"], "cannot name a note"),
        (&["Fine", "--topic=-rf"], "cannot name a note"),
        (&["Fine", "--project"], "no code project"),
    ];
    for (args, cause) in cases {
        machine.memrepo(&[&["remember"], args].concat()).exits(2).says(cause).never_says(&token).never_says("hunter22");
        assert_eq!(machine.files(""), before);
    }
    machine.remembers(
        "Clone https://ci:${TOKEN}@example.com/x with GITHUB_TOKEN at 3f786850e387550fdab836ed7e6dc881de23001b",
    );
}

#[test]
fn somebody_elses_uncommitted_work_refuses_a_write() {
    let machine = machine().installed();
    machine.write("agent-memory/.DS_Store", "");
    machine.remembers("Litter is no obstacle");
    machine.write("agent-memory/draft.md", "- Half done\n");
    machine.memrepo(&["remember", "Blocked"]).exits(2).says("draft.md").says("memrepo commit");
    machine.memrepo(&["status"]).ok().says("1 uncommitted file");
}

#[test]
fn another_repo_is_written_without_touching_the_harnesses() {
    let machine = machine().with_four().installed();
    machine.write("other/MEMORY.md", "");
    machine.commit_all("other");
    machine.memrepo(&["remember", "Only in the other", "--repo", "other"]).ok();
    assert!(machine.read("other/MEMORY.md").contains("Only") && !machine.harness_text().contains("Only in the other"));
    machine.memrepo(&["adapt", "--repo", "other"]).exits(2).says("served from ~/agent-memory");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let machine = machine().with_four().installed();
    machine.memrepo(&["remember", "Clear \u{1b}[2J and \u{9b}the screen"]).ok().says("hidden characters");
    machine.hermes_adds("Ring \u{7} the bell");
    let id = machine.id_of("the screen");
    for args in [&["review"][..], &["recall", "screen"], &["recall", "screen", "--json"], &["forget", &id, "--dry-run"]]
    {
        let text = machine.memrepo(args).ok().text();
        assert!(text.contains("the ") && !text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}

#[test]
fn remembering_a_known_fact_again_outlasts_an_earlier_forget_elsewhere() {
    let (_, [a, b]) = crate::peer::fleet(&["Owns a cat"]);
    a.forget("Owns a cat");
    a.sync();
    b.memrepo(&["remember", "Owns a cat", "--to", "personal"]).ok().says("Already known");
    crate::peer::converge(&[&b, &a]);
    assert_eq!(a.facts(), ["Owns a cat"]);
}

#[test]
fn a_usage_error_is_json_too() {
    let run = machine().memrepo(&["forget", "--json"]);
    assert!(run.code == Some(2) && run.json()["error"].as_str().unwrap().contains("required arguments"), "{run:?}");
}

#[test]
fn every_harness_is_served_where_threads_are_refused() {
    let mut machine = machine().with_five().installed();
    // No thread can be given a stack this large.
    machine.set("RUST_MIN_STACK", (1_u64 << 60).to_string());
    machine.remembers("Prefers metric units");
    assert!(machine.git(LETTA, &["show", "HEAD:system/memrepo.md"]).contains("metric"));
    machine.memrepo(&["recall", "metric"]).ok();
}
