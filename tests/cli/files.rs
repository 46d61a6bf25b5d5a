//! What a write keeps of the file that it replaces, and which names may enter the repo.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use memrepo_test_support::layouts::*;

use crate::peer::{Peer, machine};

#[test]
fn hard_links_and_modes_are_kept_in_harnesses_and_in_the_repo() {
    let machine = machine().with_four();
    machine.write(CODEX, "Answer briefly.\n");
    let machine = machine.installed();
    for (file, link) in [(CODEX, "dotfile"), (ROOT, "shortcut")] {
        fs::hard_link(machine.path(file), machine.path(link)).unwrap();
    }
    for file in [CODEX, ROOT, CLAUDE] {
        fs::set_permissions(machine.path(file), fs::Permissions::from_mode(0o640)).unwrap();
    }
    let id = machine.remembers("Likes plum tea");
    assert!(machine.read("dotfile").contains("plum tea") && machine.read("shortcut").contains("plum tea"));
    machine.memrepo(&["forget", &id]).ok();
    assert!([CODEX, ROOT, CLAUDE].iter().all(|file| machine.path(file).metadata().unwrap().mode() & 0o777 == 0o640));
    machine.memrepo(&["uninstall", "--yes"]).ok();
    assert_eq!(machine.read("dotfile"), "Answer briefly.\n");
}

#[test]
fn a_kill_while_a_linked_file_is_written_loses_nothing() {
    let mut kills = 0;
    for step in 1.. {
        let mut machine = machine();
        machine.write(CODEX, "Answer briefly.\n");
        machine = machine.installed();
        let id = machine.remembers("Likes plum tea");
        fs::hard_link(machine.path(CODEX), machine.path("dotfile")).unwrap();
        machine.set("MEMREPO_CRASH_AT", step.to_string());
        if machine.memrepo(&["forget", &id]).code == Some(0) {
            break;
        }
        kills += 1;
        machine.unset("MEMREPO_CRASH_AT");
        machine.memrepo(&["sync"]).ok().never_says("Collected");
        machine.memrepo(&["uninstall", "--yes"]).ok();
        assert_eq!(machine.read("dotfile").trim_end(), "Answer briefly.", "step {step}");
    }
    assert!(kills > 5);
}

#[cfg(feature = "namespaces")]
mod namespaces {
    use memrepo_test_support::Run;

    use super::*;

    #[test]
    fn a_file_that_is_mounted_by_itself_is_written_in_place() {
        let machine = machine();
        machine.write("host/AGENTS.md", "Answer briefly.\n");
        machine.write(CODEX, "");
        let script = "mount --bind host/AGENTS.md .codex/AGENTS.md && memrepo install --yes && memrepo remember 'Likes plum tea'";
        Run::of(machine.command("unshare").args(["--map-root-user", "--mount", "sh", "-c", script])).ok();
        let written = machine.read("host/AGENTS.md");
        assert!(written.contains("Answer briefly.") && written.contains("plum tea"), "{written}");
    }

    #[test]
    fn root_leaves_a_service_users_folder_to_that_user() {
        if !rustix::process::geteuid().is_root() {
            return eprintln!("only root can give a file away");
        }
        let machine = machine();
        machine.write(HERMES, "Keeps bees");
        machine.mkdir(".claude");
        Run::of(machine.command("chown").args(["-R", "10000:10001", ".hermes", ".claude"])).ok();
        let machine = machine.installed();
        machine.remembers("Likes plum tea");
        assert!(machine.read(CLAUDE).contains("plum tea") && machine.read(HERMES).contains("plum tea"));
        let strays = Run::of(
            machine.command("find").args([".hermes", ".claude", "!", "-uid", "10000", "-o", "!", "-gid", "10001"]),
        );
        assert_eq!(strays.ok().stdout, "");
    }
}

#[test]
fn a_note_that_windows_cannot_name_has_another_name_in_the_repo() {
    let machine = machine().with_four();
    let notes = machine.checkout("app", Some("git@example.com:acme/app.git"));
    let names = ["aux", "svelte:a11y", "what?"];
    for (number, name) in names.iter().enumerate() {
        let note =
            format!("---\nname: {name}\ndescription: About {number}\n---\n\nLocker {number} is red. See [[what?]].\n");
        machine.write(notes.join(format!("{name}.md")), note);
        machine.append(notes.join("MEMORY.md"), format!("- [Note {number}]({name}.md) — about {number}\n"));
    }
    let before = machine.files(&notes);
    machine.memrepo_in("app", &["install", "--yes"]).ok();
    let files = machine.git(REPO, &["ls-files", "projects"]);
    let files: Vec<&str> = files.lines().filter_map(|path| path.rsplit('/').next()).collect();
    assert_eq!(files, ["MEMORY.md", "aux_.md", "svelte_a11y.md", "what_.md"]);
    machine.memrepo(&["lint"]).ok();
    machine.memrepo_in("app", &["sync"]).ok();
    assert_eq!(machine.files(&notes), before);

    machine.memrepo_in("app", &["remember", "Locker 1 is blue.", "--replaces", &machine.id_of("Locker 1")]).ok();
    assert!(machine.read(notes.join("svelte:a11y.md")).contains("is blue"));
    assert!(machine.files(&notes).keys().eq(before.keys()));

    machine.write(notes.join("what*.md"), "Locker 9 is green.\n");
    machine.memrepo_in("app", &["sync"]).ok().says("rename it");
}

#[test]
fn such_a_name_is_not_imported_or_committed_and_an_old_one_is_linted() {
    let a = Peer::with(&[]);
    a.write("vault/con.md", "- The con is in May\n");
    a.memrepo(&["import", "vault", "--yes"]).ok();
    assert_eq!(a.entry("The con is in May").path.as_str(), "imported/vault/con_.md");

    a.write(format!("{REPO}/why?.md"), "- Because it rains\n");
    a.memrepo(&["commit"]).exits(2).says("rename it to why_.md");
    a.commit_all(REPO);
    a.memrepo(&["lint"]).exits(1).says("unportable-name");
    a.correct("Because it rains", "Because it snows");
}
