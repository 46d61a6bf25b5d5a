//! A home with many Claude Code projects, beside Git and against itself at a tenth of the size.

use std::fmt::Write;

use fastrand::Rng;
use memrepo_test_support::Machine;
use memrepo_test_support::layouts::REPO;
use serde_json::{Map, json};

use crate::corpus::word;
use crate::growth::{Costs, table};
use crate::machine;
use crate::peers::{git, peer};
use crate::timing::{Target, race, row, time};

const NOTES: usize = 35;
const MOST_MEGABYTES: f64 = 100.0;
/// Where the commands run.
const HERE: &str = "code/app0";

/// Five harnesses, and checkouts in each of which Claude Code has a note about the user, four of feedback and 30 others.
fn home(projects: usize) -> Machine {
    let (machine, mut rng) = (machine().with_five(), Rng::with_seed(1));
    let mut words =
        |number: usize| (0..number).map(|_| word(20_000_f64.powf(rng.f64()) as usize)).collect::<Vec<_>>().join(" ");
    let mut listed = Map::new();
    for project in 0..projects {
        let dir = format!("code/app{project}");
        let folder = machine.checkout(&dir, Some(&format!("git@example.com:me/app{project}.git")));
        listed.insert(machine.path(dir).display().to_string(), json!({}));
        let mut index = String::new();
        for note in 0..NOTES {
            let kind = match note {
                0 => "user",
                1..=4 => "feedback",
                _ => "project",
            };
            let about = words(8);
            let body = [words(25), words(25), words(25)].join("\n\n");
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
fn let_settle(machine: &Machine) {
    std::thread::sleep(std::time::Duration::from_millis(1100));
    machine.git(REPO, &["update-index", "-q", "--really-refresh", "--force-write-index"]);
    machine.memrepo_in(HERE, &["sync"]).ok();
    machine.memrepo_in(HERE, &["status"]).ok();
}

fn afternoon(machine: &Machine) -> Costs {
    let mut costs = Costs::default();
    costs.run("`install --in-projects`", machine, HERE, &["install", "--yes", "--in-projects"]);
    let_settle(machine);
    for round in 0..5 {
        costs.run("`remember`", machine, HERE, &["remember", &format!("Likes tea number {round}")]);
        costs.run("`remember --project`", machine, HERE, &["remember", "--project", &format!("Port {round} is open")]);
        costs.run("idle `sync`", machine, HERE, &["sync"]);
        costs.run("`status`", machine, HERE, &["status"]);
        costs.run("`recall`", machine, HERE, &["recall", &word(10), &word(2000)]);
        costs.run("`recall`, the briefing", machine, HERE, &["recall"]);
    }
    costs
}

fn beside_peers(machine: &Machine, projects: usize) {
    let run = |args: &[&str]| time(machine.memrepo_command(args).current_dir(machine.path(HERE)));
    // A clone of the same repo, so that Git's commits give memrepo nothing to do.
    machine.git("", &["clone", "-q", REPO, "twin"]);
    std::thread::sleep(std::time::Duration::from_millis(1100));
    machine.git("twin", &["update-index", "-q", "--really-refresh", "--force-write-index"]);
    let commit = |round: usize| {
        machine.append("twin/MEMORY.md", format!("- Fact {round}\n"));
        git(machine, &["-C", "twin", "add", "-A"]) + git(machine, &["-C", "twin", "commit", "-qm", "Add"])
    };
    let target = |most: f64| if projects == 300 { Target::AtMost(most) } else { Target::None };
    let beside_git = |job: &str, times, most| {
        row(&format!("{job}, {projects} projects"), "`git add -A` and `git commit`", times, target(most));
    };
    beside_git("`remember`", race(15, |round| run(&["remember", &format!("Fact {round}")]), commit), 3.0);
    beside_git("idle `sync`", race(15, |_| run(&["sync"]), commit), 5.0);
    beside_git("`status`", race(15, |_| run(&["status"]), commit), 5.0);
    let [first, second] = [10, 2000].map(word);
    let search = |_| time(&mut peer(machine, "rg", &["-i", "-e", &first, "-e", &second, REPO]));
    let times = race(15, |_| run(&["recall", &first, &second]), search);
    row(&format!("`recall`, {projects} projects"), "`rg -i`", times, target(1.5));
}

pub fn measure() {
    let costs = [30, 300].map(|projects| {
        let machine = home(projects);
        let costs = afternoon(&machine);
        beside_peers(&machine, projects);
        costs
    });
    table(["30 projects", "300"], costs, MOST_MEGABYTES);
}
