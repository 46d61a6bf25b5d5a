//! What reaches the disk when, and a harness that writes at the worst moment, as `strace` shows and arranges them.

use std::time::{Duration, Instant};

use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};

use crate::peer::machine;

fn traced(machine: &Machine, options: &[&str], args: &[&str]) -> std::process::Command {
    let mut command = machine.command("strace");
    command.args(["-f", "-y", "-s", "200", "-o", "trace"]).args(options).arg("memrepo").args(args);
    command
}

#[test]
fn a_commit_is_on_the_disk_before_it_is_announced_or_a_harness_loses_text() {
    let machine = machine().with_four().installed();
    let old = machine.remembers("Lives in Oslo");
    let calls = ["-e", "trace=fsync,fdatasync,link,linkat,rename,renameat,renameat2,write,unlink,unlinkat"];
    Run::of(&mut traced(&machine, &calls, &["remember", "Lives in Bergen", "--replaces", &old])).ok();

    let trace = machine.read("trace");
    let lines: Vec<&str> = trace.lines().filter(|line| !line.contains("ENOENT")).collect();
    let at = |call: &str, what: &str| {
        let found = lines.iter().position(|line| line.contains(call) && line.contains(what));
        found.unwrap_or_else(|| panic!("no {call} of {what} in:\n{trace}"))
    };
    let branch_moves = at("rename", "refs/heads/main.lock");
    for object in ["HEAD", "HEAD^{tree}", "HEAD:MEMORY.md"] {
        let id = machine.git(REPO, &["rev-parse", object]);
        assert!(at("fsync", &format!("{}/{}>", &id[..2], id[2..].trim())) < branch_moves);
        assert!(at("fsync", &format!("objects/{}>", &id[..2])) < branch_moves);
    }
    for file in ["refs/heads/main>", "refs/heads>", "agent-memory/MEMORY.md>"] {
        let flushed = at("fsync", file);
        assert!(branch_moves < flushed && flushed < at("write(1", "Corrected"), "{file}");
        assert!(flushed < at("unlink", "memrepo/journal\"") && flushed < at("renameat2", "AGENTS.md"), "{file}");
    }
}

#[test]
fn what_a_harness_writes_between_our_last_look_and_our_rename_is_collected() {
    let machine = machine().with_four().installed();
    let file = machine.path(CODEX);
    let pause = ["-P", file.to_str().unwrap(), "-e", "inject=renameat2:delay_enter=3s:when=1"];
    let mut command = traced(&machine, &pause, &["remember", "Prefers metric units"]);
    let run = std::thread::spawn(move || Run::of(&mut command));
    let start = Instant::now();
    while !std::fs::read_to_string(machine.path("trace")).is_ok_and(|trace| trace.contains("renameat2")) {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came to the rename");
        std::thread::sleep(Duration::from_millis(10));
    }
    machine.edit(CODEX, "<!-- memrepo:sum", "- Keeps bees\n<!-- memrepo:sum");

    run.join().unwrap().ok();
    assert!(machine.text_under(REPO).contains("Keeps bees"));
    assert!(machine.read(CODEX).contains("Keeps bees") && machine.read(CODEX).contains("metric"));
}
