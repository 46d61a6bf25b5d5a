//! `show`, `why`, `log --since` and `recall --source`.

use memrepo_memory::format::today;
use memrepo_test_support::eventful::HELD;
use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};
use serde_json::{Value, json};

use crate::peer::machine;

fn shown(machine: &Machine, dir: &str) -> Vec<Value> {
    machine.memrepo_in(dir, &["show", "--json"]).ok().json()["harnesses"].as_array().unwrap().clone()
}

fn texts(harnesses: &[Value]) -> Vec<&Value> {
    harnesses.iter().flat_map(|harness| harness["texts"].as_array().unwrap()).collect()
}

/// The file as its harness reads it, less any quoting.
fn loaded(machine: &Machine, text: &Value) -> String {
    let name = text["file"].as_str().unwrap().strip_prefix("~/").unwrap();
    let file = machine.read(name);
    match name.rsplit('.').next() {
        Some("toml") => file.parse::<toml::Table>().unwrap()["developer_instructions"].as_str().unwrap().to_owned(),
        Some("yaml") => serde_json::from_str(file.split_once("environment_hint: ").unwrap().1).unwrap(),
        _ => file,
    }
}

/// Output as it is on any day and in any home.
fn timeless(machine: &Machine, run: &Run) -> String {
    let masked = |word: &str| match word.trim_end().len() {
        7 | 12 if word.trim_end().bytes().all(|byte| byte.is_ascii_hexdigit()) => word.replace(word.trim_end(), "ID"),
        5 if word.as_bytes()[2] == b':' => word.replace(word.trim_end(), "TIME"),
        _ => word.replace(&today().to_string(), "TODAY"),
    };
    machine.without_home(&run.stdout).split_inclusive([' ', '\n']).map(masked).collect()
}

/// Each harness's state for the entry with these words, and the reasons.
fn states(machine: &Machine, words: &str) -> (Vec<String>, String) {
    let told = machine.memrepo(&["why", &machine.id_of(words), "--json"]).ok().json();
    let column = |key: &str| -> Vec<String> {
        told["harnesses"].as_array().unwrap().iter().map(|each| each[key].as_str().unwrap().to_owned()).collect()
    };
    (column("state"), column("reason").join("\n"))
}

#[test]
fn show_gives_what_the_next_sync_writes_and_writes_nothing() {
    for options in [&[][..], &["--inline", "hermes", "--inline", "openclaw"]] {
        let machine = machine().lived_in();
        machine.write("code/shop/.factory/AGENTS.md", "The team's\n");
        machine.mkdir(".factory");
        machine.memrepo(&[&["install", "--yes", "--in-projects"], options].concat()).ok();
        machine.append(HERMES_USER, "\n§\nIs left-handed");
        let before = (machine.harness_text(), machine.files(REPO), machine.files("code"), machine.read(LEDGER));
        let ahead = shown(&machine, "code/shop");
        machine.memrepo(&["show", "-a", "codex"]).ok().says("The file is behind").says("left-handed");
        assert!(before == (machine.harness_text(), machine.files(REPO), machine.files("code"), machine.read(LEDGER)));

        machine.memrepo(&["sync"]).ok();
        for text in texts(&ahead) {
            let (file, given) = (loaded(&machine, text), text["text"].as_str().unwrap());
            assert!(file.contains(given.trim_end()), "{}:\n{file}\nlacks\n{given}", text["file"]);
            let around = file.replace(given.trim_end(), "");
            assert!(!around.contains("[memrepo]") && text["used"].as_u64() <= text["limit"].as_u64(), "{text}");
        }
        machine.memrepo(&["show"]).ok().says("The same text as in ~/.claude/rules/memrepo.md");
        let now = shown(&machine, "code/shop");
        assert!(texts(&now).iter().all(|text| text["pending"] == false));
        let in_project = texts(&now).into_iter().filter(|text| !text["project"].is_null());
        let files: Vec<&str> = in_project.map(|text| text["file"].as_str().unwrap()).collect();
        assert!(files[0].ends_with("code-shop/memory/MEMORY.md"), "{files:?}");
        assert_eq!(files[1..], ["~/code/shop/.codex/config.toml", "~/code/shop/.agent/AGENTS.md"]);
        assert!(texts(&shown(&machine, "")).iter().all(|text| text["project"].is_null()));
    }
}

#[test]
fn show_lists_each_entry_that_is_left_out_with_the_reason() {
    let machine = machine().eventful();
    let status = machine.memrepo(&["status", "--json"]).ok().json();
    for (harness, counted) in shown(&machine, "").iter().zip(status["harnesses"].as_array().unwrap()) {
        let given: String = texts(std::slice::from_ref(harness)).iter().map(|text| text["text"].to_string()).collect();
        let left_out = harness["left_out"].as_array().unwrap();
        for entry in left_out.iter().filter(|each| each["kind"] == "entry") {
            assert!(!given.contains(entry["text"].as_str().unwrap()), "{entry}");
        }
        if harness["harness"] == "codex" {
            let counts = counted["left_out"].as_object().unwrap().values();
            assert_eq!(left_out.len() as u64, counts.filter_map(Value::as_u64).sum::<u64>());
        }
    }
    let printed = machine.memrepo_in("code/shop", &["show", "--harness", "codex", "--all"]).ok().never_says("hermes,");
    let printed = printed.says("1 left out: the harness deleted it there").says("`memrepo install --in-projects`");
    printed.says(&format!("{}  learned/letta.md: Lesson 1 from", machine.id_of("Lesson 1 from")));
    machine.memrepo(&["show"]).ok().says("`--all` lists").never_says("learned/letta.md: ");
    machine.memrepo(&["show", "-a", "pi"]).exits(2).says("memrepo install --harness pi");
}

#[test]
fn why_tells_an_entrys_origin_prompts_and_history() {
    let machine = machine().eventful();
    let told = machine.memrepo(&["why", &machine.id_of("Bergen")]).ok();
    insta::assert_snapshot!("why", timeless(&machine, &told));
    let held = machine.review_items().into_iter().find(|item| item["kind"] == "held").unwrap();
    machine.memrepo(&["why", held["id"].as_str().unwrap()]).ok().says(HELD).says("--keep saves it");
}

#[test]
fn why_says_for_each_harness_how_an_entry_gets_there_or_why_not() {
    let machine = machine().eventful().with_team();
    let [yes, summary, near, no] = ["loaded", "summarised", "on_demand", "not_loaded"];
    // Claude Code, Codex, OpenClaw, Hermes and Letta.
    for (words, expected, reason) in [
        ("Europe/Oslo", [yes, yes, no, yes, yes], "from its own memory"),
        ("metric", [yes, no, no, yes, yes], "deleted it there"),
        ("front desk", [no, no, no, no, yes], "one agent's own role"),
        ("love spam", [no, no, yes, no, no], "not trusted"),
        ("No mocks", [summary, summary, no, summary, summary], "description"),
        ("Staging is reset", [yes, no, no, no, no], "in the project shop"),
        ("forked at version", [near, no, no, no, no], "--in-projects"),
        ("Nordleire", [near, near, near, no, near], "finds only by `recall`"),
        ("market stall", [no, no, no, no, no], "repo that is not trusted"),
    ] {
        let (states, reasons) = states(&machine, words);
        assert_eq!(states, expected, "{words}:\n{reasons}");
        assert!(reasons.contains(reason), "{words}:\n{reasons}");
    }
    machine.memrepo(&["install", "--yes", "--in-projects"]).ok();
    assert_eq!(states(&machine, "Staging is reset").0[1], yes);
    assert!(states(&machine, "forked at version").1.contains("named in ~/code/blog/.codex/config.toml"));

    machine.append(format!("{REPO}/suppliers.md"), format!("- {HELD}\n"));
    machine.commit_all(REPO);
    machine.memrepo(&["adapt"]).ok();
    assert_eq!(states(&machine, "kiln log").0[2], no, "a copy that is up to date still lacks it");
}

#[test]
fn log_since_opens_with_a_summary_of_the_whole_period() {
    let machine = machine().with_four();
    machine.write(ROOT, "# Memory\n\n- Was said long ago\n");
    machine.git(REPO, &["init", "-q"]);
    machine.git(REPO, &["add", "-A"]);
    let identity = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"];
    let mut git = machine.command("git");
    git.args(identity).args(["-C", REPO, "commit", "-qm", "Begin"]).env("GIT_COMMITTER_DATE", "2020-03-04T12:00:00Z");
    Run::of(&mut git).ok();
    machine.hermes_adds("The NAS sleeps at night");
    let machine = machine.installed();
    machine.checkout("shop", Some("git@example.com:acme/shop.git"));
    machine.memrepo_in("shop", &["remember", "--project", "Tests need Postgres 17"]).ok();
    let id = machine.remembers("Lives in Oslo");
    machine.memrepo(&["remember", "Lives in Bergen", "--replaces", &id]).ok();

    let week = machine.memrepo(&["log", "--since", "7d", "-n", "1"]).ok();
    let text = timeless(&machine, &week);
    insta::assert_snapshot!("since", text.split_once(": ").unwrap().1);
    let summary = |since: &str| machine.memrepo(&["log", "--since", since, "--json"]).ok().json()["summary"].clone();
    assert_eq!(summary("yesterday")["changes"], json!({ "added": 3, "corrected": 1 }));
    assert_eq!(summary("2020-03-03")["changes"]["added"], 4);
    assert_eq!(summary("6 March 2020")["by"]["hermes"], json!({ "added": 1 }));
    machine.memrepo(&["log", "--since", "0s"]).ok().says("Nothing has changed since");
    machine.memrepo(&["log", "--since", "soon"]).exits(2).says("such as 12h, 7d");
    machine.memrepo(&["log", "--since", "2999-01-01"]).exits(2).says("in the future");
    assert!(machine.memrepo(&["log", "--json"]).ok().json().get("summary").is_none());
}

#[test]
fn recall_keeps_to_one_source() {
    let machine = machine().eventful();
    let sources = |args: &[&str]| -> Vec<String> {
        let found = machine.memrepo(&[&["recall", "--json", "--source"], args].concat()).ok().json();
        found["hits"].as_array().unwrap().iter().map(|hit| hit["source"].as_str().unwrap().to_owned()).collect()
    };
    // Letta's 120 lessons match better, and must not use the limit up.
    assert_eq!(sources(&["user", "booking desk caller evening", "-n", "1"]), ["user"]);
    assert_eq!(sources(&["codex"]), ["codex"; 3]);
    assert_eq!(sources(&["Claude-Code", "glaze", "--all-projects"])[0], "claude-code");
    assert_eq!(sources(&["https://example.com"]), ["https://example.com/orders"]);
    machine.memrepo(&["recall", "--source", "herm", "studio"]).exits(1).says("These have entries: hermes, letta");
}

#[cfg(unix)]
#[test]
fn a_harness_that_loads_anothers_file_is_shown_that() {
    let machine = machine().with_four();
    machine.mkdir(".pi/agent");
    machine.write(CODEX, "My own rules\n");
    std::os::unix::fs::symlink(machine.path(CODEX), machine.path(".pi/agent/AGENTS.md")).unwrap();
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    machine.memrepo(&["show", "--harness", "pi"]).ok().says("~/.codex/AGENTS.md").says("- Prefers metric units");
    assert_eq!(states(&machine, "metric").0.last().unwrap(), "loaded");
}

#[test]
fn why_says_when_a_harness_is_set_not_to_load_a_text_or_its_file_was_emptied() {
    let machine = machine().with_four();
    machine.mkdir(".config/opencode");
    let folder = machine.claude_project("shop", "git@example.com:acme/shop.git");
    machine.write(folder.join("MEMORY.md"), "- The currency is the euro\n");
    let machine = machine.installed();
    for fact in ["Prefers metric units", "Keeps bees"] {
        machine.remembers(fact);
    }
    assert_eq!(states(&machine, "euro").0[0], "loaded");

    machine.write("shop/.claude/settings.local.json", r#"{"autoMemoryEnabled": false}"#);
    let (told, reasons) = states(&machine, "euro");
    assert!(told[0] == "not_loaded" && reasons.starts_with("its settings switch off"), "{reasons}");

    machine.write(".config/opencode/opencode.json", "{}");
    machine.write(CODEX, "");
    let reasons = states(&machine, "metric").1;
    assert!(
        reasons.contains("stays so until `memrepo adapt`") && reasons.contains("opencode/memrepo.md is behind"),
        "{reasons}"
    );
}
