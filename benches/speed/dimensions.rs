//! Every command as one thing about a home grows tenfold.

use memrepo_memory::repo::Repo;
use memrepo_test_support::Machine;
use memrepo_test_support::layouts::{CONFIG, REPO};

use crate::corpus::word;
use crate::growth::{Costs, MOST_MEGABYTES, table};
use crate::projects::{HERE, home, let_settle};

pub const ALL: [(&str, fn()); 4] = [
    ("in-projects", || grow(["30 projects", "300"], |times| home(30 * times, 35, 3))),
    ("in-notes", || grow(["200 notes in a project", "2,000"], |times| home(1, 200 * times, 3))),
    ("in-entries", || grow(["300 entries in a note", "3,000"], |times| home(1, 6, 300 * times))),
    ("in-harnesses", || grow(["5 more harnesses", "50"], |times| with_declared(5 * times))),
];

fn grow(sizes: [&str; 2], make: fn(usize) -> Machine) {
    table(sizes, [1, 10].map(|times| afternoon(&make(times))), MOST_MEGABYTES);
}

fn with_declared(harnesses: usize) -> Machine {
    let machine = home(3, 35, 3);
    let mut config = String::new();
    for number in 0..harnesses {
        machine.write(format!(".tool{number}/RULES.md"), "Be brief\n");
        config += &format!("[declare.tool{number}]\nblock = \"~/.tool{number}/RULES.md\"\n");
    }
    machine.write(CONFIG, config);
    machine
}

/// Every other id of the first project.
fn many_ids(machine: &Machine) -> Vec<String> {
    let mut entries = Repo::open(&machine.path(REPO)).unwrap().tip().unwrap().entries().unwrap();
    entries.retain(|entry| entry.path.as_str().starts_with("projects/app0-"));
    entries.iter().step_by(2).map(|entry| entry.id().to_string()).collect()
}

fn afternoon(machine: &Machine) -> Costs {
    let mut costs = Costs::default();
    let mut run = |job: &'static str, args: &[&str]| costs.run(job, machine, HERE, args);
    run("`install`", &["install", "--yes", "--in-projects"]);
    machine.git(REPO, &["gc", "-q"]);
    let_settle(machine);
    let ids = many_ids(machine);
    let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
    for round in 0..3 {
        run("`remember`", &["remember", &format!("Likes tea number {round}")]);
        run("`remember --project`", &["remember", "--project", &format!("Port {round} is open")]);
        run("idle `sync`", &["sync"]);
        run("`status`", &["status"]);
        run("`recall`", &["recall", &word(10), &word(2000)]);
        run("`recall`, the briefing", &["recall"]);
    }
    run("`adapt`", &["adapt"]);
    run("`show`", &["show"]);
    run("`why`", &["why", ids[0]]);
    run("`view`", &["view", "--output", "../../memory.html"]);
    run("`review`", &["review"]);
    run("`log`", &["log"]);
    run("`lint`", &["lint"]);
    run("`dream`", &["dream", "--dry-run"]);
    run("`forget`, of one id", &["forget", ids[0]]);
    run("`forget`, of half a project's ids", &[&["forget"], &ids[1..]].concat());
    run("`undo`, of that", &["undo"]);
    run("`move`, of the same ids", &[&["move", "--topic", "moved"], &ids[1..]].concat());
    run("`uninstall`", &["uninstall"]);
    costs
}
