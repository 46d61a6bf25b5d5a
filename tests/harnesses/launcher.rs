//! The npm launcher, installed from its tarballs. A shell stands in for the binary, so that it can exit in any way.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use memrepo_test_support::Run;
use memrepo_test_support::harness::npm;

use crate::machine;

#[test]
fn arguments_exit_codes_and_signals_pass_through() {
    let machine = machine();
    let launcher = npm::install(&machine, &npm::pack(&machine, "/bin/sh"));
    let shell = |script: &str| {
        let mut command = machine.command(&launcher);
        command.args(["-c", script, "two words"]);
        command
    };
    Run::of(&mut shell("echo \"[$0]\"; exit 7")).exits(7).says("[two words]");
    assert_eq!(shell("kill -TERM $$").status().unwrap().signal(), Some(15));
    Run::of(&mut shell("kill -PIPE $$")).exits(128 + 13);

    let mut waiting = shell("trap 'exit 9' TERM; echo ready; for i in $(seq 300); do sleep 0.1; done");
    let mut child = waiting.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    Run::of(machine.command("sh").args(["-c", &format!("kill -TERM {}", child.id())])).ok();
    assert_eq!(child.wait().unwrap().code(), Some(9));
}

#[test]
fn a_missing_platform_package_is_named() {
    let machine = machine();
    let launcher = npm::install(&machine, &npm::pack(&machine, "/bin/sh")[..1]);
    Run::of(&mut machine.command(launcher))
        .exits(2)
        .says(&format!("memrepo-{}", npm::PLATFORM))
        .says("--include=optional");
}
