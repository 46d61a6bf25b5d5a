//! `run`, and saving with an exchange.

use memrepo_test_support::Run;
use memrepo_test_support::layouts::*;

use crate::peer::{fleet, machine};

#[cfg(unix)]
#[test]
fn the_agent_starts_with_fresh_memory_holds_no_lock_and_is_collected_after() {
    let machine = machine().with_four().installed();
    machine.hermes_adds("Lives in Oslo");
    machine.write("typed", "from the user\n");
    let agent =
        format!("cat; grep Oslo {CODEX}; memrepo remember Tea >&2; printf '\\n§\\nCycles to work' >>{HERMES}; exit 7");
    let mut command = machine.memrepo_command(&["run", "--", "sh", "-c", &agent]);
    let ran = Run::of(command.stdin(std::fs::File::open(machine.path("typed")).unwrap())).exits(7);
    assert_eq!(ran.stdout, "from the user\n- Lives in Oslo\n");
    assert!(machine.read(CLAUDE).contains("Cycles to work") && machine.read(CLAUDE).contains("Tea"));
}

#[cfg(unix)]
#[test]
fn neither_being_offline_nor_an_interrupt_stops_it() {
    let (remote, [peer]) = fleet(&[]);
    std::fs::remove_dir_all(remote).unwrap();
    peer.memrepo(&["run", "echo", "--json", "ran"]).ok().says("--json ran").says("not complete");
    let twice = peer.memrepo(&["run", "--", "sh", "-c", "kill -INT $PPID $$"]).exits(130);
    assert_eq!(twice.stderr.matches("not complete").count(), 2);
    peer.memrepo(&["run", "--", "no-such-agent"]).exits(127).says("on PATH");
}

#[test]
fn a_save_is_pushed_on_request_or_by_the_config_and_else_says_that_it_waits() {
    let (remote, [a, b]) = fleet(&[]);
    a.memrepo(&["remember", "Lives in Oslo"]).ok().says("1 commit is waiting to be pushed");
    let json = a.memrepo(&["remember", "Drinks tea", "--sync", "--json"]).ok().never_says("waiting").json();
    assert_eq!((json["text"].as_str(), json["repos"][0]["pushed"].as_u64()), (Some("Drinks tea"), Some(2)));
    a.write(CONFIG, format!("sync_on_save = true\n{}", a.read(CONFIG)));
    a.memrepo(&["forget", &a.id_of("Oslo")]).ok();
    b.sync();
    assert_eq!(b.facts(), ["Drinks tea"]);

    std::fs::remove_dir_all(remote).unwrap();
    a.memrepo(&["remember", "Cycles to work"]).exits(2).says("on this machine only");
    assert_eq!(a.facts(), ["Cycles to work", "Drinks tea"]);
}

#[cfg(unix)]
#[test]
fn a_request_to_end_reaches_the_agent_and_what_it_saved_is_collected() {
    for signal in ["TERM", "HUP"] {
        let machine = machine().with_four().installed();
        let save = format!("printf \"Cycles to work\" >{HERMES}; kill $!; exit 9");
        let agent = format!("sleep 60 & trap '{save}' {signal}; kill -{signal} $PPID; wait");
        machine.memrepo(&["run", "--", "sh", "-c", &agent]).exits(9);
        assert!(machine.read(CLAUDE).contains("Cycles to work"), "{signal}");
    }
}

#[cfg(unix)]
#[test]
fn under_nohup_the_agent_outlives_a_hangup() {
    let machine = machine().with_four().installed();
    let mut command = machine.command("nohup");
    Run::of(command.args(["memrepo", "run", "--", "sh", "-c", "kill -HUP $PPID $$; exit 4"])).exits(4);
}
