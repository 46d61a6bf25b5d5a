//! Searching old conversations, and dreaming over them.

use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run, make_executable};
use serde_json::{Value, json};

use crate::peer::machine;

fn typed(machine: &Machine, dir: &str, text: &str) -> Value {
    let message = json!({ "role": "user", "content": text });
    json!({ "type": "user", "cwd": machine.path(dir), "timestamp": "2026-03-01T10:00:00Z", "message": message })
}

fn record(machine: &Machine, id: &str, records: &[Value]) {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    machine.append(format!(".claude/projects/any/{id}.jsonl"), lines);
}

pub fn talks(machine: &Machine, id: &str, dir: &str, texts: &[&str]) {
    record(machine, id, &texts.iter().map(|text| typed(machine, dir, text)).collect::<Vec<_>>());
}

fn searching() -> Machine {
    let machine = machine().with_four();
    for name in ["shop", "blog"] {
        machine.checkout(name, Some(&format!("https://example.com/acme/{name}")));
    }
    machine.memrepo(&["install", "--yes", "--conversations"]).ok();
    machine
}

fn search(machine: &Machine, args: &[&str]) -> Run {
    machine.memrepo_in("shop", &[&["recall", "--conversations"], args].concat())
}

fn configure(machine: &Machine, lines: &str) {
    machine.write(CONFIG, format!("{lines}\n{}", machine.read(CONFIG)));
}

#[test]
fn it_takes_a_yes_of_its_own_and_then_the_preamble_names_it() {
    let machine = machine().with_four();
    talks(&machine, "one", "", &["The zeppelin leaves at dawn"]);
    machine.memrepo(&["install", "--yes"]).ok().says("install --conversations");
    assert!(!machine.read(CODEX).contains("--conversations"));
    let refused = machine.memrepo(&["recall", "--conversations", "zeppelin"]).exits(2).never_says("dawn");
    machine.follow_advice("", &refused, "memrepo install");
    assert!(machine.read(CODEX).contains("recall --conversations"));
    let found = machine.memrepo(&["recall", "--conversations", "--json", "zeppelins"]).ok().json();
    let hit = json!({
        "harness": "claude-code", "conversation": "one", "time": "2026-03-01T10:00:00Z",
        "role": "user", "text": "The zeppelin leaves at dawn",
    });
    assert_eq!(found["hits"], json!([hit]));
    machine.memrepo(&["sync"]).ok();
    assert!(!machine.text_under(REPO).contains("zeppelin"));
}

#[test]
fn only_talk_is_found_and_a_torn_record_is_counted() {
    let machine = searching();
    let with = |key: &str, value: Value| {
        let mut record = typed(&machine, "shop", "unwanted zeppelin");
        record[key] = value;
        record
    };
    let result = json!({ "content": [{ "type": "tool_result", "tool_use_id": "a", "content": "unwanted zeppelin" }] });
    let reply = json!({ "content": [{ "type": "text", "text": "I moored the zeppelin" }] });
    let mut answer = with("message", reply);
    answer["type"] = "assistant".into();
    let wrapped = "<system-reminder>\nunwanted zeppelin\n</system-reminder>\nPaint the zeppelin";
    let records = [
        with("isMeta", true.into()),
        with("isSidechain", true.into()),
        with("isCompactSummary", true.into()),
        with("message", result),
        typed(&machine, "shop", "> [memrepo] unwanted zeppelin"),
        typed(&machine, "shop", &format!("unwanted zeppelin {}", fake_token())),
        typed(&machine, "shop", "Implement the following plan:\n\n# unwanted zeppelin"),
        typed(&machine, "shop", wrapped),
        answer,
    ];
    record(&machine, "one", &records);
    machine.append(".claude/projects/any/one.jsonl", "{\"type\":\"user\",");
    search(&machine, &["zeppelin"]).ok().says("Paint the").says("I moored").says("1 record").never_says("unwanted");
    assert!(!machine.text_under(STATE_DIR).contains("unwanted"));
    search(&machine, &["submarine"]).exits(1).says("Nothing found");
}

#[test]
fn the_history_stands_in_for_a_deleted_conversation_and_the_cache_loses_what_its_source_loses() {
    let machine = searching();
    talks(&machine, "one", "shop", &["The zeppelin leaves at dawn", "The zeppelin is mauve"]);
    let kept = json!({
        "display": "The zeppelin leaves at dawn", "project": machine.path("shop"),
        "sessionId": "one", "timestamp": 1_772_359_200_000_u64,
    });
    machine.write(".claude/history.jsonl", format!("{kept}\n"));
    assert_eq!(search(&machine, &["--json", "zeppelin"]).ok().json()["hits"].as_array().unwrap().len(), 2);
    assert!(machine.text_under(STATE_DIR).contains("mauve"));
    std::fs::remove_file(machine.path(".claude/projects/any/one.jsonl")).unwrap();
    search(&machine, &["zeppelin"]).ok().says("at dawn").never_says("mauve");
    assert!(!machine.text_under(STATE_DIR).contains("mauve"));
    machine.memrepo(&["uninstall", "--yes"]).ok();
    assert!(!machine.text_under(STATE_DIR).contains("zeppelin"));
}

#[test]
fn exclusions_routes_and_forgetting_hold_for_what_was_searched_before() {
    let machine = searching();
    machine.checkout("work", Some("https://example.com/firm/work"));
    talks(&machine, "a", "shop", &["The zeppelin is moored behind the old dairy", "The zeppelin needs paint"]);
    talks(&machine, "b", "blog", &["Write up the zeppelin"]);
    talks(&machine, "c", "work", &["Invoice the zeppelin"]);
    let everywhere = || search(&machine, &["--all-projects", "zeppelin"]);
    search(&machine, &["zeppelin"]).ok().says("dairy").never_says("Write up");
    everywhere().ok().says("Write up").says("Invoice");

    let id = machine.remembers("The zeppelin is moored behind the old dairy");
    machine.memrepo(&["forget", &id]).ok();
    configure(&machine, "exclude = [\"example.com/acme/blog\"]");
    machine.write("team/MEMORY.md", "# Team\n");
    machine.commit_all("team");
    machine.append(CONFIG, "\n[repos.team]\npath = \"team\"\nprojects = [\"~/work\"]\n");
    everywhere().ok().says("needs paint").never_says("dairy").never_says("Write up").never_says("Invoice");
    assert!(!machine.text_under(STATE_DIR).contains("Write up"));
    machine.memrepo_in("work", &["recall", "--conversations", "zeppelin"]).ok().says("Invoice");

    machine.edit(CONFIG, "exclude = [", "exclude = [\"example.com/firm/work\", ");
    machine.memrepo_in("work", &["recall", "--conversations", "zeppelin"]).never_says("Invoice");

    machine.edit(CONFIG, "exclude = [", "exclude = [\"claude-code\", ");
    everywhere().exits(1).never_says("paint");
}

#[test]
fn a_correction_hides_the_old_value_and_not_the_new() {
    let machine = searching();
    talks(&machine, "a", "shop", &["The staging database is on port 5432", "The staging database is now on port 6543"]);
    let old = machine.remembers("Staging database is on port 5432");
    machine.remembers("Staging database is on port 6543");
    machine.memrepo(&["forget", &old]).ok();
    search(&machine, &["staging database port"]).ok().says("6543").never_says("5432");

    talks(&machine, "b", "shop", &["The apprentice is leaving"]);
    machine.memrepo(&["forget", &machine.remembers("The apprentice is leaving")]).ok();
    machine.remembers("The apprentice is not leaving");
    search(&machine, &["apprentice"]).exits(1);
}

#[cfg(target_os = "linux")]
#[test]
fn what_is_erased_from_the_history_stays_hidden() {
    let (machine, remote) = crate::travel::first(&["--conversations"]);
    talks(&machine, "a", "", &["My neighbour owes nine thousand", "My neighbour keeps hens"]);
    machine.memrepo(&["forget", &machine.remembers("The neighbour owes nine thousand")]).ok();
    machine.memrepo(&["sync"]).ok();
    crate::travel::scrub(&machine, &remote, "echo", "");
    machine.memrepo(&["sync", "--take-remote"]).ok();
    machine.memrepo(&["recall", "--conversations", "neighbour"]).ok().says("hens").never_says("thousand");
}

#[test]
fn the_output_stays_small_however_much_matches() {
    let machine = searching();
    for number in 0..30 {
        let long = format!("Zeppelin {number} \"говорит\"\n").repeat(900);
        talks(&machine, &format!("0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e{number:02}"), "blog", &[&long]);
    }
    for args in [&["--all-projects", "zeppelin"][..], &["--all-projects", "--json", "zeppelin"]] {
        let size = search(&machine, args).ok().text().len();
        assert!((2000..5000).contains(&size), "{size}");
    }
}

#[test]
fn a_dream_works_through_every_batch_once_and_its_lessons_show_their_words() {
    let machine = searching();
    talks(&machine, "lesson", "shop", &["No, always squash before merging here"]);
    let chatter: Vec<String> = (0..50).map(|number| format!("Step {number} is next. ").repeat(60)).collect();
    talks(&machine, "chatter", "blog", &chatter.iter().map(String::as_str).collect::<Vec<_>>());
    let dreamer = r#"#!/bin/sh
cat .dream/conversations.md >>"$HOME/read"
file=$(sed -n 's/.*whose memory is \(.*\), source: claude-code:lesson/\1/p' .dream/conversations.md)
[ -z "$file" ] || { mkdir -p "${file%/*}"; echo '- Always squash before merging [source: claude-code:lesson]' >>"$file"; }
"#;
    machine.write(machine.outside("bin/claude"), dreamer);
    make_executable(machine.outside("bin/claude"));

    let recent = machine.memrepo(&["dream", "start", "--conversations", "--since", "2026-04-01", "--json"]).ok().json();
    assert_eq!(recent["messages"], 0);
    let first = machine.memrepo(&["dream", "start", "--conversations", "--json"]).ok().json();
    assert_eq!(first["batches_left"], 1);

    let dream = ["dream", "--with", "claude-code", "--conversations"];
    machine.memrepo(&dream).exits(2).says("Anthropic").says("KB");
    assert!(!machine.path("read").exists());
    for _ in 0..2 {
        machine.memrepo(&[&dream[..], &["--yes"]].concat()).ok();
    }
    let read = machine.read("read");
    assert!((0..50).all(|number| read.matches(&format!("> Step {number} ")).count() == 1), "{read}");
    machine.memrepo_in("shop", &["recall"]).ok().says("Always squash");
    machine.memrepo_in("blog", &["recall"]).never_says("squash");

    let id = machine.memrepo_in("shop", &["recall", "--json", "squash"]).ok().json()["hits"][0]["id"].clone();
    let why = || machine.memrepo(&["why", id.as_str().unwrap()]).ok();
    why().says("No, always squash before merging here");
    std::fs::remove_file(machine.path(".claude/projects/any/lesson.jsonl")).unwrap();
    why().says("claude-code:lesson").never_says("No, always");
}

#[test]
fn typed_markup_and_paths_are_found_and_an_editors_context_is_not() {
    let machine = searching();
    let from_editor =
        "# Context from my IDE setup:\n\n## Active file: lemur.ts\n\n## My request for Codex:\nFix the otter";
    talks(&machine, "one", "shop", &["<my-button />\nis blank on the zebra page", from_editor]);
    let prompt =
        |text: &str| json!({ "display": text, "project": machine.path("shop"), "timestamp": 1_790_000_000_000_u64 });
    machine
        .write(".claude/history.jsonl", format!("{}\n{}\n", prompt("/var/log/x has a badger"), prompt("/model stoat")));
    for (word, code) in [("zebra", 0), ("otter", 0), ("badger", 0), ("lemur", 1), ("stoat", 1)] {
        search(&machine, &[word]).exits(code);
    }
}
