//! Files past a limit are refused by name, and large ones within the limits work, under caps on memory and time.
//! Only Linux has those caps, and sparse files by default.
#![cfg(target_os = "linux")]

use std::fs::File;

use memrepo_memory::limits::{ENTRY_BYTES, FILES, NESTING};
use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};

use crate::peer::{converge, fleet, machine};

/// The caps are far above what a debug build needs, and far below what reading a huge file or quadratic work would.
fn capped(machine: &Machine, command: &str) -> Run {
    Run::of(machine.command("sh").args(["-c", &format!("ulimit -d 500000 && ulimit -t 30 && exec memrepo {command}")]))
}

/// Takes no room on the disk.
fn make_huge(machine: &Machine, file: &str) {
    machine.append(file, "- A needle\n".repeat(200));
    File::options().write(true).open(machine.path(file)).unwrap().set_len(4 << 30).unwrap();
}

#[test]
fn a_note_past_a_limit_is_named_by_all_that_read_it() {
    let (long, deep) = ("needle ".repeat(ENTRY_BYTES / 6), "- ".repeat(NESTING * 1000) + "needle");
    for text in [None, Some(&long), Some(&deep)] {
        let machine = machine().with_four().installed();
        let write = |file: &str| text.map_or_else(|| make_huge(&machine, file), |text| machine.write(file, text));
        let refuses = |command: &str, name: &str| {
            let run = capped(&machine, command).says(name).says("the limit of");
            assert!(run.code.is_some_and(|code| code <= 2), "{run:?}");
        };
        write("notes/big.md");
        for command in ["recall needle --repo notes", "lint --repo notes", "import notes --yes"] {
            refuses(command, "big.md");
        }
        for file in [&format!("{CODEX_NOTES}/big.md"), HERMES] {
            write(file);
            refuses("status", file);
            refuses("sync", file);
            std::fs::remove_file(machine.path(file)).unwrap();
        }
        write("agent-memory/big.md");
        refuses("commit --yes", "big.md");
    }
}

#[test]
fn a_remote_with_too_many_files_is_refused() {
    let (remote, [a]) = fleet(&[]);
    let blob = a.git(&remote, &["rev-parse", "HEAD:MEMORY.md"]);
    let names = (0..FILES).map(|number| number.to_string()).chain(["MEMORY".to_owned()]);
    a.write("listing", names.map(|name| format!("100644 blob {}\t{name}.md\n", blob.trim())).collect::<String>());
    let tree =
        Run::of(a.command("git").args(["-C", &remote, "mktree"]).stdin(File::open(a.path("listing")).unwrap())).ok();
    let commit = a.git(&remote, &["commit-tree", tree.stdout.trim(), "-p", "HEAD", "-m", "Add many files"]);
    a.git(&remote, &["update-ref", "HEAD", commit.trim()]);
    capped(&a, "sync").exits(2).says("the limit of 200000 files");
    assert_eq!(a.files(REPO).len(), 1);
}

#[test]
fn no_huge_file_is_read_whole() {
    let settings = [".hermes/config.yaml", ".openclaw/openclaw.json", ".codex/config.toml", ".claude/settings.json"];
    for file in settings.into_iter().chain([CONFIG, CODEX, CLAUDE, ".claude/skills/memrepo/SKILL.md", ROOT]) {
        let machine = machine().with_four();
        machine.memrepo(&["install", "--yes", "--allow-writes"]).ok();
        make_huge(&machine, file);
        let run = capped(&machine, if file == ROOT { "commit --yes" } else { "adapt" });
        run.exits(2).says(file.rsplit('/').next().unwrap()).says("the limit of");
    }
}

#[test]
fn a_note_of_827_kb_is_collected_imported_found_and_merged() {
    let line = |number: usize| format!("- Finding {number:05} is about the service n{number}x and what it needs\n");
    let mut note = String::new();
    for number in (0..).take_while(|number| number * 62 < 827_000) {
        note += &if number % 10 == 0 { format!("\n## Part {number}\n{}", line(number)) } else { line(number) };
    }
    assert!(note.len() > 827_000);
    let (_, [a, b]) = fleet(&[]);
    a.write(a.checkout("code/pay", Some("https://example.com/acme/pay")).join("log.md"), &note);
    a.memrepo_in("code/pay", &["install", "--yes"]).ok();
    b.write("notes/findings.md", &note);
    capped(&b, "import notes --yes").ok();
    converge(&[&a, &b]);
    capped(&a, "recall n13001x --all-projects").ok().says("log.md").says("findings.md");

    let file = format!("{REPO}/{}", a.files(REPO).into_keys().find(|name| name.ends_with("log.md")).unwrap());
    for (peer, number) in [(&a, 7), (&b, 13_001)] {
        peer.edit(&file, &line(number), &line(number + 50_000));
        capped(peer, "commit --yes").ok();
        capped(peer, "sync").ok();
    }
    assert!(
        b.read(&file)
            .ends_with(note.replace(&line(7), &line(50_007)).replace(&line(13_001), &line(63_001)).trim_start())
    );
}
