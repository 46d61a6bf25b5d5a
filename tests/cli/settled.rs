//! Projects that have not changed are not read again, and no change goes unnoticed for that.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::exclusions::{note, opened};
use crate::peer::{converge, fleet, machine};

const REMOTE: &str = "git@example.com:me/app.git";

/// Longer than a file must have been left alone for its time to be trusted.
fn settle(machine: &Machine) {
    std::thread::sleep(Duration::from_millis(50));
    machine.memrepo(&["sync"]).ok();
}

fn with_settled_project() -> (Machine, PathBuf) {
    let machine = machine().with_four();
    let folder = opened(&machine, "app", Some(REMOTE));
    note(&machine, &folder, "ports", "The port is 8080 on staging.");
    note(&machine, &folder, "lunch", "Lunch is at noon.");
    machine.memrepo(&["install", "--yes", "--in-projects"]).ok();
    settle(&machine);
    (machine, folder)
}

#[cfg(target_os = "linux")]
#[test]
fn no_everyday_command_opens_the_files_of_a_project_that_has_not_changed() {
    use rustix::fs::inotify::{CreateFlags, Reader, WatchFlags, add_watch, init};
    let (machine, folder) = with_settled_project();
    let report = machine.memrepo(&["status", "--json"]).ok().json()["harnesses"].clone();
    let watch = init(CreateFlags::NONBLOCK).unwrap();
    for dir in [folder, machine.path("app/.codex")] {
        add_watch(&watch, dir, WatchFlags::OPEN).unwrap();
    }
    let opened_files = || {
        let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
        let (mut events, mut files) = (Reader::new(&watch, &mut buffer), 0);
        while let Ok(event) = events.next() {
            files += usize::from(event.file_name().is_some());
        }
        files
    };
    for command in [&["remember", "Prefers metric units"][..], &["sync"], &["status"]] {
        machine.memrepo(command).ok();
        assert_eq!(opened_files(), 0, "{command:?}");
    }
    // In the project itself everything is read, and the counts are the same.
    let inside = machine.memrepo_in("app", &["status", "--json"]).ok().json();
    assert!(opened_files() >= 4);
    for at in 0..2 {
        assert_eq!((&report[at]["projects"], &inside["harnesses"][at]["projects"]), (&1.into(), &1.into()));
    }
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_collected() {
    let (machine, folder) = with_settled_project();
    let file = folder.join("ports.md");
    // Without a pause, most of these fall within the tick of the one before.
    for port in 8081..8086 {
        let time = file.metadata().unwrap().modified().unwrap();
        machine.write(&file, machine.read(&file).replace(&(port - 1).to_string(), &port.to_string()));
        if cfg!(unix) {
            File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
        }
        machine.memrepo(&["sync"]).ok();
        assert!(machine.text_under(format!("{REPO}/projects")).contains(&format!("The port is {port}")));
    }
}

#[test]
fn what_a_command_changes_in_another_project_reaches_its_files_at_once() {
    let (machine, folder) = with_settled_project();
    let hits = machine.memrepo(&["recall", "--all-projects", "noon", "--json"]).ok().json();
    machine.memrepo(&["forget", hits["hits"][0]["id"].as_str().unwrap()]).ok();
    assert!(!(machine.text_under(&folder) + &machine.read("app/.codex/config.toml")).contains("unch"));
    settle(&machine);
    machine.memrepo(&["undo"]).ok();
    assert!(machine.text_under(&folder).contains("Lunch is at noon."));
}

#[test]
fn what_arrives_from_another_machine_reaches_a_settled_project() {
    let (_, [a, b]) = fleet::<2>(&[]);
    let folders = [&a, &b].map(|peer| opened(peer, "app", Some(REMOTE)));
    note(&a, &folders[0], "ports", "The port is 8080.");
    for peer in [&a, &b] {
        peer.memrepo_in("app", &["install", "--yes"]).ok();
    }
    converge(&[&a, &b]);
    settle(&b);
    note(&a, &folders[0], "lunch", "Lunch is at noon.");
    a.sync();
    b.sync();
    assert!(b.text_under(&folders[1]).contains("Lunch is at noon."));
}

#[test]
fn a_project_with_something_to_say_says_it_every_time_and_uninstall_misses_none() {
    let (machine, folder) = with_settled_project();
    machine.memrepo_in("app", &["remember", "--project", "Ships in March"]).ok();
    settle(&machine);
    note(&machine, &folder, "access", &format!("Use {}.", fake_token()));
    for _ in 0..2 {
        settle(&machine);
        machine.memrepo(&["review"]).ok().says("access.md");
    }
    std::fs::remove_file(folder.join("access.md")).unwrap();
    settle(&machine);
    machine.memrepo(&["uninstall", "--yes"]).ok();
    assert!(!(machine.text_under(&folder) + &machine.text_under("app")).contains("Ships in March"));
}
