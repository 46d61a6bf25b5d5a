//! A home with many Claude Code projects, beside Git and ripgrep.

use std::fmt::Write;

use fastrand::Rng;
use memrepo_test_support::Machine;
use memrepo_test_support::layouts::REPO;
use serde_json::{Map, json};

use crate::corpus::word;
use crate::machine;
use crate::peers::{git, peer};
use crate::timing::{Target, race, row, time};

/// Where the commands run.
pub const HERE: &str = "code/app0";

/// Five harnesses, and checkouts in each of which Claude Code has a note about the user, four of feedback, and others.
pub fn home(projects: usize, notes: usize, entries: usize) -> Machine {
    let (machine, mut rng) = (machine().with_five(), Rng::with_seed(1));
    let mut words =
        |number: usize| (0..number).map(|_| word(20_000_f64.powf(rng.f64()) as usize)).collect::<Vec<_>>().join(" ");
    let mut listed = Map::new();
    for project in 0..projects {
        let dir = format!("code/app{project}");
        let folder = machine.checkout(&dir, Some(&format!("git@example.com:me/app{project}.git")));
        listed.insert(machine.path(dir).display().to_string(), json!({}));
        let mut index = String::new();
        for note in 0..notes {
            let kind = match note {
                0 => "user",
                1..=4 => "feedback",
                _ => "project",
            };
            let about = words(8);
            let body = (0..entries).map(|_| words(25)).collect::<Vec<_>>().join("\n\n");
            let text = format!("---\nname: n{note}\ndescription: {about}\ntype: {kind}\n---\n\n{body}\n");
            machine.write(folder.join(format!("n{note}.md")), text);
            writeln!(index, "- [Note {note}](n{note}.md) — {about}").unwrap();
        }
        machine.write(folder.join("MEMORY.md"), index);
    }
    machine.write(".claude.json", json!({ "projects": listed }).to_string());
    machine
}

/// Git, like memrepo, reads again what is as new as its last look.
pub fn let_settle(machine: &Machine) {
    std::thread::sleep(std::time::Duration::from_millis(1100));
    machine.git(REPO, &["update-index", "-q", "--really-refresh", "--force-write-index"]);
    machine.memrepo_in(HERE, &["sync"]).ok();
    machine.memrepo_in(HERE, &["status"]).ok();
}

pub fn measure() {
    let mut installed = None;
    let install = |_| {
        let machine = installed.insert(home(300, 35, 3));
        time(machine.memrepo_command(&["install", "--yes"]).current_dir(machine.path(HERE)))
    };
    let add_all = |_| {
        let machine = home(300, 35, 3);
        let steps: [&[&str]; 3] = [&["init", "-q"], &["add", "-A"], &["-c", "gc.auto=0", "commit", "-qm", "Add"]];
        steps.map(|step| git(&machine, &[&["-C", ".claude/projects"], step].concat())).iter().sum()
    };
    row(
        "first `install`, 300 projects",
        "`git add -A` and `git commit`",
        race(1, install, add_all),
        Target::AtMost(5.0),
    );
    let machine = &installed.unwrap();
    machine.memrepo(&["install", "--yes", "--in-projects"]).ok();
    let_settle(machine);

    let run = |args: &[&str]| time(machine.memrepo_command(args).current_dir(machine.path(HERE)));
    // A clone of the same repo, so that Git's commits give memrepo nothing to do.
    machine.git("", &["clone", "-q", REPO, "twin"]);
    std::thread::sleep(std::time::Duration::from_millis(1100));
    machine.git("twin", &["update-index", "-q", "--really-refresh", "--force-write-index"]);
    let commit = |round: usize| {
        machine.append("twin/MEMORY.md", format!("- Fact {round}\n"));
        git(machine, &["-C", "twin", "add", "-A"]) + git(machine, &["-C", "twin", "commit", "-qm", "Add"])
    };
    let beside_git = |job: &str, times| {
        row(&format!("{job}, 300 projects"), "`git add -A` and `git commit`", times, Target::AtMost(2.0));
    };
    beside_git("`remember`", race(15, |round| run(&["remember", &format!("Fact {round}")]), commit));
    beside_git("idle `sync`", race(15, |_| run(&["sync"]), commit));
    beside_git("`status`", race(15, |_| run(&["status"]), commit));
    let [first, second] = [10, 2000].map(word);
    let search = |_| time(&mut peer(machine, "rg", &["-i", "-e", &first, "-e", &second, REPO]));
    for command in [&["recall"][..], &["recall", "--all-projects"]] {
        let times = race(15, |_| run(&[command, &[&first, &second]].concat()), search);
        row(&format!("`{}`, 300 projects", command.join(" ")), "`rg -i`", times, Target::AtMost(1.0));
    }
}
