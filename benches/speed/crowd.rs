//! A hundred machines that save to one remote at once, beside as many plain pushes to separate branches.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::{REPO, ROOT};

use crate::machine;
use crate::peers::git;
use crate::timing::{Target, row, time};

const MACHINES: usize = 100;

/// Milliseconds until the last has ended.
fn all_at_once(machines: &[Machine], job: impl Fn(usize, &Machine) -> f64 + Sync) -> f64 {
    let (start, job) = (std::time::Instant::now(), &job);
    std::thread::scope(|scope| {
        for (number, machine) in machines.iter().enumerate() {
            scope.spawn(move || job(number, machine));
        }
    });
    start.elapsed().as_secs_f64() * 1000.0
}

pub fn measure() {
    let first = machine().installed();
    let remote = first.bare_remote("remote.git");
    first.memrepo(&["remote", "set", &remote, "--private"]).ok();
    first.memrepo(&["sync"]).ok();
    let machines: Vec<Machine> = (0..MACHINES).map(|_| machine()).collect();
    for machine in &machines {
        machine.memrepo(&["restore", &remote, "--private", "--yes"]).ok();
        machine.git("", &["clone", "-q", &remote, "twin"]);
    }

    let save = |number, machine: &Machine| {
        time(&mut machine.memrepo_command(&["remember", "--sync", &format!("Machine {number} was here")]))
    };
    let ours = all_at_once(&machines, save);
    let gathering = time(&mut first.memrepo_command(&["sync"]));
    assert_eq!(first.read(ROOT).matches("was here").count(), MACHINES);
    assert_eq!(first.git(REPO, &["ls-remote", "--heads", &remote]).lines().count(), 1);

    let push = |number, machine: &Machine| {
        machine.append("twin/MEMORY.md", format!("- Machine {number} was here\n"));
        git(machine, &["-C", "twin", "commit", "-qam", "Add"])
            + git(machine, &["-C", "twin", "push", "-q", "origin", &format!("HEAD:refs/heads/{number}")])
    };
    let plain = all_at_once(&machines, push);
    row(
        "100 machines' `remember --sync`, all arriving",
        "100 pushes to separate branches",
        [ours, plain],
        Target::None,
    );
    row("the `sync` that then merges them", "the same", [gathering, plain], Target::None);
}
