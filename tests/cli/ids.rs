//! Every id that a command prints, in every command that takes one.

use std::collections::{BTreeMap, BTreeSet};

use memrepo_test_support::eventful::TEAM;
use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};

use crate::peer::machine;

/// Each is run with `--dry-run`.
const EDITS: [&[&str]; 5] = [
    &["forget", "ID"],
    &["move", "ID", "--topic", "elsewhere", "--to", "personal"],
    &["remember", "Says something else now", "--replaces", "ID", "--to", "REPO"],
    &["review", "ID", "--drop"],
    &["undo", "ID"],
];

/// For each kind of id, the commands that must act on it. The others must say what it is.
const ACTING: [(&str, &[&str]); 8] = [
    ("entry", &["forget", "move", "remember"]),
    ("dispute", &["forget", "remember", "review"]),
    ("deleted", &["forget", "move", "remember", "review"]),
    ("held", &["review"]),
    ("commit", &["undo"]),
    ("former", &[]),
    ("script", &[]),
    ("uncommitted", &[]),
];

fn ids_in(run: &Run) -> Vec<String> {
    let text = run.text();
    let is_id = |word: &&str| [7, 12, 40].contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split(|c: char| !c.is_alphanumeric()).filter(is_id).map(str::to_owned).collect()
}

fn edit(machine: &Machine, command: &[&str], id: &str, repo: &str) -> Run {
    let filled = command.iter().map(|word| match *word {
        "ID" => id,
        "REPO" => repo,
        word => word,
    });
    machine.memrepo(&filled.chain(["--dry-run"]).collect::<Vec<_>>())
}

#[test]
fn the_commands_tried_here_are_all_that_take_an_id() {
    let machine = machine();
    let help = machine.memrepo(&["--help"]).ok().stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let takes_id = |name: &&str| {
        let help = machine.memrepo(&["help", name]).ok().stdout;
        ["<ID>", "[ID]", "[REV]"].iter().any(|argument| help.contains(argument))
    };
    let taking: BTreeSet<&str> = listed.filter_map(|line| line.split_whitespace().next()).filter(takes_id).collect();
    assert_eq!(taking, EDITS.iter().map(|command| command[0]).chain(["log", "why"]).collect());
}

#[test]
fn every_printed_id_is_understood_by_every_command() {
    let machine = machine().eventful().with_team();
    machine.write(format!("{REPO}/queries/kiln.sql"), "select kiln from bookings;\n");
    machine.memrepo(&["commit"]).ok();
    machine.write(format!("{CODEX_NOTES}/2031-02-01-new.md"), "- The wheel squeaks when wet\n");
    let printing: [&[&str]; 10] = [
        &["recall"],
        &["recall", "select squeaks stall roof", "--archive", "-n", "4"],
        &["review"],
        &["log", "-n", "10"],
        &["log", "--dreams"],
        &["log", "--in", "team", "-n", "1", "--json"],
        &["show", "--harness", "codex"],
        &["status", "--json"],
        &["dream", "--dry-run"],
        &["remember", "Prefers metric units", "--dry-run"],
    ];
    let mut ids = BTreeSet::new();
    for command in printing {
        let printed = ids_in(&machine.memrepo_in("code/shop", command).ok());
        assert!(!printed.is_empty(), "{command:?} printed no id");
        // Long lists hold only more of the same.
        ids.extend(printed.into_iter().take(if ["dream", "show"].contains(&command[0]) { 3 } else { 30 }));
    }

    let mut kinds: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for id in &ids {
        let told = machine.memrepo(&["why", id, "--json"]).ok().json();
        let kind = told["kind"].as_str().unwrap();
        let repo = told["repo"].as_str().unwrap_or("personal");
        // Ids that agree in all of this take the same way through every command.
        let sort =
            format!("{} {} {} {}", id.len(), told["path"], told["entries"][0]["path"], told["commits"][0]["action"]);
        if !kinds.entry(kind.to_owned()).or_default().insert(if kind == "commit" { id.len().to_string() } else { sort })
        {
            continue;
        }
        machine.memrepo(&["log", id]).ok();
        let (_, acting) = ACTING.iter().find(|(name, _)| *name == kind).unwrap();
        for command in EDITS {
            let run = edit(&machine, command, id, repo);
            let is_disputed = command[0] == "move" && run.stderr.contains("one side of a dispute");
            if acting.contains(&command[0]) && !is_disputed {
                run.ok();
            } else if run.code != Some(0) {
                let run = run.exits(2).never_says("no entry has").never_says("names no commit");
                let run = run.never_says("lists what does");
                assert!(run.stderr.contains("`memrepo ") || run.stderr.contains("new id"), "{run:?}");
            }
        }
    }
    let met: Vec<&str> = kinds.keys().map(String::as_str).collect();
    assert_eq!(met, ["commit", "deleted", "dispute", "entry", "former", "held", "script"]);
}

#[test]
fn an_id_follows_its_entry_through_a_move_but_not_through_a_rewording() {
    let machine = machine().with_four().installed();
    machine.checkout("shop", Some("git@example.com:acme/shop.git"));
    let [moved, reworded] = ["Tests need Postgres 17", "Lives in Oslo"].map(|text| machine.remembers(text));
    machine.memrepo_in("shop", &["move", &moved, "--project"]).ok();
    assert_ne!(machine.id_of("Postgres"), moved);
    machine.memrepo(&["forget", &moved]).ok().says("Postgres 17");
    let refused = machine.memrepo(&["forget", &moved]).exits(2).says("no longer in the repo");
    machine.follow_advice("", &refused, "memrepo log").says("forgotten");

    machine.memrepo(&["remember", "Lives in Bergen", "--replaces", &reworded]).ok();
    let new = machine.id_of("Bergen");
    machine.memrepo(&["forget", &reworded]).exits(2).says(&format!("{new}  MEMORY.md: Lives in Bergen"));
    machine.memrepo(&["remember", "Lives in Bodø", "--replaces", &reworded]).exits(2).says(&new);
    assert!(machine.read(ROOT).contains("Bergen"));
}

#[test]
fn undo_takes_an_entrys_last_change_back_unless_others_would_go_with_it() {
    let machine = machine().with_four().installed().with_team();
    let id = machine.remembers("Owns a grey van");
    machine.memrepo(&["forget", &id]).ok();
    machine.remembers("Drinks tea");
    machine.memrepo(&["undo", &id]).ok();
    assert!(machine.read(ROOT).contains("grey van") && machine.read(ROOT).contains("tea"));

    machine.hermes_edits(|entries| entries.extend(["The NAS sleeps at night", "The fax is gone"].map(String::from)));
    machine.memrepo(&["sync"]).ok();
    let refused = machine.memrepo(&["undo", &machine.id_of("NAS")]).exits(2).says("also changed 1 other entry");
    machine.follow_advice("", &refused, "memrepo undo").says("The fax is gone");

    let commit = machine.git(TEAM, &["rev-parse", "--short=7", "HEAD"]);
    machine.memrepo(&["undo", commit.trim()]).ok();
    assert!(!machine.text_under(TEAM).contains("market stall"));
}

#[test]
fn a_disputes_id_stands_for_all_its_versions() {
    let machine = machine().with_four().installed();
    machine.memrepo(&["remember", "The cook is allergic to nuts", "--source", "user"]).ok();
    machine.edit(HERMES, "to nuts", "to eggs");
    let id = machine.review_items()[0]["id"].as_str().unwrap().to_owned();
    machine.memrepo(&["remember", "The cook is allergic to nuts and eggs", "--replaces", &id]).ok();
    assert!(machine.review_items().is_empty());
    assert_eq!(machine.text_under(REPO).matches("allergic").count(), 1);
}

#[test]
fn ids_of_hand_edits_and_of_twins_are_known() {
    let machine = machine().with_four().installed();
    for note in ["baker", "cook"] {
        machine.write(format!("{REPO}/{note}.md"), "- Is away for the whole of July\n");
    }
    let by_hand = machine.id_of("whole of July");
    machine.memrepo(&["why", &by_hand]).ok().says("not committed yet");
    machine.follow_advice("", &machine.memrepo(&["log", &by_hand]).ok(), "memrepo commit");
    assert_eq!(machine.memrepo(&["why", &by_hand, "--json"]).ok().json()["entries"].as_array().unwrap().len(), 1);
    let shared = ids_in(&machine.memrepo(&["log", "-n", "1"]).ok()).pop().unwrap();
    machine.memrepo(&["why", &shared]).ok().says("baker.md:1").says("cook.md:1");
}
