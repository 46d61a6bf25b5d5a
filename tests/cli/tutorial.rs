//! The tutorial's commands, typed into a shell, print what it shows.
#![cfg(unix)]

use std::path::Path;

use memrepo_test_support::{Machine, Run};
use regex_lite::Regex;
use serde_json::json;

use crate::peer::machine;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
/// Stands for any number of lines.
const GAP: &str = "…";
const FIRST_NOTES: [[&str; 4]; 2] = [
    ["Role", "user", "Backend developer, new to React", "Has written Go for ten years, and is new to React."],
    ["Tests", "project", "What the tests need", "The tests need Postgres 17 on port 5433."],
];
/// Saved just before the first `sync`.
const LATER_NOTE: [&str; 4] = ["Commits", "feedback", "Keep commits small", "Make one commit for each change."];

struct Step {
    is_on_laptop: bool,
    command: &'static str,
    shown: Vec<&'static str>,
}

fn steps() -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for block in TUTORIAL.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match line.split_once("$ ") {
                Some((host @ ("" | "laptop"), command)) => {
                    steps.push(Step { is_on_laptop: !host.is_empty(), command, shown: Vec::new() });
                }
                _ => steps.last_mut().unwrap().shown.push(line),
            }
        }
    }
    steps
}

fn with_two_agents(remote: &str) -> Machine {
    let machine = machine();
    machine.mkdir(".claude");
    machine.mkdir(".codex");
    machine.git("", &["config", "--global", &format!("url.{remote}.insteadOf"), "git@example.com:me/memory.git"]);
    machine
}

/// Saves a note in the project as Claude Code does.
fn save_note(folder: &Path, machine: &Machine, [title, kind, about, body]: [&str; 4]) {
    let name = title.to_lowercase();
    let note = format!("---\nname: {name}\ndescription: {about}\ntype: {kind}\n---\n\n{body}\n");
    machine.write(folder.join(format!("{name}.md")), note);
    machine.append(folder.join("MEMORY.md"), format!("- [{title}]({name}.md) — {about}\n"));
}

/// Without what differs from run to run: dates, times and commits' ids.
fn timeless(text: &str) -> String {
    let varying = Regex::new(r"\b(\d{4}-\d\d-\d\d|\d\d:\d\d|[0-9a-f]{7})\b").unwrap();
    varying.replace_all(text, "?").into_owned()
}

fn agrees(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [GAP, rest @ ..] => (1..=printed.len()).any(|skipped| agrees(rest, &printed[skipped..])),
        [line, rest @ ..] => {
            printed.first().is_some_and(|first| timeless(first) == timeless(line)) && agrees(rest, &printed[1..])
        }
    }
}

#[test]
fn every_command_prints_what_the_tutorial_shows() {
    let host = machine();
    let remote = host.bare_remote("memory");
    let desk = with_two_agents(&remote);
    let laptop = with_two_agents(&remote);
    let folder = desk.checkout("code/shop", Some("git@example.com:me/shop.git"));
    desk.write(".claude.json", json!({ "projects": { desk.path("code/shop").to_str().unwrap(): {} } }).to_string());
    for note in FIRST_NOTES {
        save_note(&folder, &desk, note);
    }
    let mut later_note = Some(LATER_NOTE);
    let mut dir = "";
    let mut differences = Vec::new();
    for step in steps() {
        if let Some(entered) = step.command.strip_prefix("cd ~/") {
            dir = entered;
            continue;
        }
        if let Some(note) = later_note.take_if(|_| step.command == "memrepo sync") {
            save_note(&folder, &desk, note);
        }
        let (machine, dir) = if step.is_on_laptop { (&laptop, "") } else { (&desk, dir) };
        let line = format!("{} 2>&1", step.command);
        let run = Run::of(machine.command("sh").args(["-c", &line]).current_dir(machine.path(dir))).ok();
        let printed = run.stdout.replace(machine.path("").to_str().unwrap().trim_end_matches('/'), "/home/you");
        if !agrees(&step.shown, &printed.lines().collect::<Vec<_>>()) {
            differences.push(format!("$ {}\n{printed}", step.command));
        }
    }
    assert!(steps().len() > 10);
    assert!(differences.is_empty(), "the tutorial shows something else than\n{}", differences.join(""));
}

#[test]
fn output_that_differs_is_noticed() {
    assert!(agrees(&["a", GAP, "d"], &["a", "b", "c", "d"]));
    assert!(!agrees(&["a", GAP, "d"], &["a", "d"]));
    assert!(!agrees(&["a", GAP, "d"], &["a", "b", "e"]));
    assert!(!agrees(&["a"], &["a", "b"]));
}
