//! The same memory, saved in the ways that editors and people save it.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

const CLEAN: &str =
    "# Memory\n\n- Likes the caf\u{e9} by the station [added: 2031-03-14]\n- 部署在星期二进行 [added: 2031-03-14]\n";

fn forms() -> Vec<String> {
    let changes = [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n"),
        ("# M", "\u{feff}# M"),
        ("- ", "* "),
        ("- ", "+ "),
        ("- ", "• "),
        ("- ", "-\t"),
        ("\u{e9}", "e\u{301}"),
        ("2031-03-14", "14 March 2031"),
        ("2031-03-14", "3/14/2031"),
    ];
    changes.iter().map(|(old, new)| CLEAN.replace(old, new)).chain([CLEAN.trim_end().to_owned()]).collect()
}

/// The id and date of what a search for each fact finds.
fn found(machine: &Machine) -> Vec<String> {
    let hits =
        |query: &str| machine.memrepo(&["recall", query, "--json"]).ok().json()["hits"].as_array().unwrap().clone();
    let hits = ["caf\u{e9}", "cafe\u{301}", "星期二"].into_iter().flat_map(hits);
    hits.map(|hit| format!("{} {}", hit["id"], hit["added"])).collect()
}

#[test]
fn every_form_is_read_served_and_collected_as_the_clean_one_is() {
    for file in [ROOT, &format!("{CODEX_NOTES}/note.md")] {
        let outcome = |text: &str| {
            let machine = machine().with_four();
            machine.write(file, text);
            let machine = machine.installed();
            machine.memrepo(&["remember", "Likes the caf\u{e9} by the station"]).ok().says("Already known");
            assert!(machine.read(CLAUDE).contains("\n- 部署在星期二进行\n"), "{text:?}");
            found(&machine)
        };
        let clean = outcome(CLEAN);
        assert_eq!(clean.len(), 3);
        forms().iter().for_each(|form| assert_eq!(outcome(form), clean, "{file}: {form:?}"));
    }
}

#[test]
fn every_form_of_link_finds_its_note() {
    let machine = machine();
    let links = ["a b", "a b|alias", "a b#Heading", "a b.md", "a b.md#Heading|alias", "cafe\u{301}", "日記"];
    machine.write(ROOT, format!("# Memory\n\n## Index\n{}", links.map(|link| format!("- [[{link}]]\n")).concat()));
    for name in ["a b", "caf\u{e9}", "日記"] {
        machine.write(format!("{REPO}/{name}.md"), format!("## Heading\n- All about {name}\n"));
    }
    machine.memrepo(&["lint"]).never_says("broken").never_says("unindexed");
    machine.append(ROOT, "- [[a c#Heading|alias]]\n");
    machine.memrepo(&["lint"]).exits(1).says("broken");
}

#[test]
fn a_home_with_spaces_and_accents_is_served_and_given_back() {
    let machine = Machine::with_home_named(env!("CARGO_BIN_EXE_memrepo"), "my Zoe\u{308}'s 家 home").with_five();
    let (notes, remote) = (machine.checkout("my code/pay", None), machine.bare_remote("my remote.git"));
    machine.write(notes.join("slow builds.md"), "The linker is slow\n");
    machine.write(notes.join("café.md"), "The machine is descaled monthly\n");
    let index = "- [Builds](slow%20builds.md) — why they are slow\n- [Coffee](caf%C3%A9.md) — upkeep\n";
    machine.write(notes.join("MEMORY.md"), index);
    let before = machine.harness_text();
    for args in [&["install", "--yes", "--allow-writes"][..], &["remote", "set", &remote, "--private"], &["sync"]] {
        machine.memrepo_in("my code/pay", args).ok();
    }
    machine.memrepo_in("my code/pay", &["recall", "linker"]).ok().says("slow builds.md");
    assert_eq!(machine.read(notes.join("MEMORY.md")), index);
    machine.memrepo(&["adapt", "--check"]).ok();
    assert!(machine.review_items().is_empty());
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.harness_text(), before);
}

// Other systems cannot hold both.
#[cfg(target_os = "linux")]
#[test]
fn names_that_differ_only_in_case_are_never_made_and_are_pointed_out() {
    let machine = machine().installed();
    for (text, topic) in [("One", "People/Caf\u{e9}"), ("Two", "people/cafe\u{301}")] {
        machine.memrepo(&["remember", text, "--topic", topic]).ok();
    }
    assert_eq!(machine.files(REPO).len(), 2);
    machine.write("agent-memory/Ops.md", "- Upper needle\n");
    machine.write("agent-memory/ops.md", "- Lower needle\n");
    machine.memrepo(&["lint"]).says("case");
    machine.memrepo(&["recall", "needle"]).ok().says("Upper").says("Lower");
}

#[test]
fn utf16_is_named_wherever_it_stands_and_left_as_it_is() {
    let settings = [".hermes/config.yaml", ".openclaw/openclaw.json", ".codex/config.toml", ".claude/settings.json"];
    for file in settings.into_iter().chain([CONFIG, CODEX, HERMES, ROOT]) {
        let machine = machine().with_four();
        let bytes: Vec<u8> = "\u{feff}# Saved by Notepad\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        machine.write(file, &bytes);
        machine.memrepo(&["install", "--yes", "--allow-writes"]).says(file.rsplit('/').next().unwrap()).says("UTF-16");
        assert_eq!(machine.bytes(file), bytes);
    }
}
