//! Who is told what, in a home with months of memory.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

/// The digest in Codex's file, less the lessons that fill what room is left, whose number depends on the home's path.
fn codex_digest(machine: &Machine) -> String {
    let digest = machine.without_home(&machine.read(CODEX));
    let is_filler = |line: &&str| line.contains("from the booking desk") || line.contains("more entries are left out");
    digest.split_inclusive('\n').filter(|line| !is_filler(line)).collect()
}

#[test]
fn the_whole_digests_of_a_lived_in_home() {
    let machine = machine().lived_in();
    machine.write(
        format!("{LETTA}/system/lessons.md"),
        "---\ndescription: Lessons\n---\n- Callers mean the evening class\n",
    );
    machine.commit_all(LETTA);
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    let letta = format!("{LETTA}/system/memrepo.md");
    let given =
        [CLAUDE, CODEX, HERMES, HERMES_USER, &letta].map(|file| format!("==> {file}\n{}\n", machine.read(file)));
    insta::assert_snapshot!("lived_in", machine.without_home(&given.concat()));
    machine.memrepo(&["adapt", "--check"]).ok();
}

#[test]
fn one_harnesss_bulk_takes_only_the_room_that_the_rest_leaves() {
    let machine = machine().lived_in();
    let lessons =
        (1..=120).map(|at| format!("- Lesson {at} of the evening class is about glaze number {at} and its firing\n"));
    machine.write(".pi/agent/memory/MEMORY.md", lessons.collect::<String>());
    let machine = machine.installed();
    let digest = machine.read(CODEX);
    for fact in ["potter42", "Europe/Oslo", "colourblind", "on a tablet", "never a mock", "No summary", "nas.local"] {
        assert!(digest.contains(fact), "{fact}: {digest}");
    }
    assert!((7000..=8000).contains(&digest.len()), "{}", digest.len());
    // The latest are chosen, and stand in their written order.
    let lessons: Vec<usize> =
        digest.split("- Lesson ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse().unwrap()).collect();
    assert!(lessons.len() > 30 && lessons.is_sorted() && lessons.last() == Some(&120), "{lessons:?}");
}

#[test]
fn an_agents_role_and_tasks_are_searchable_and_in_no_other_prompt_on_any_machine() {
    let first = machine().lived_in().installed();
    let remote = first.bare_remote("memory.git");
    first.memrepo(&["remote", "set", &remote, "--private"]).ok();
    first.memrepo(&["sync"]).ok();
    let second = machine().with_four();
    second.memrepo(&["restore", &remote, "--private", "--yes"]).ok();
    for machine in [&first, &second] {
        let digest = machine.read(CLAUDE);
        for own in ["booking agent", "front desk", "Friday's class", "config folder", "cone 6", "renew the domain"] {
            assert!(!digest.contains(own), "{own}: {digest}");
            machine.id_of(own);
        }
        let about_the_user = digest.split("### About the user").nth(1).unwrap().split("\n### ").next().unwrap();
        assert!(about_the_user.contains("potter42") && about_the_user.contains("on a tablet"), "{digest}");
    }
}

#[test]
fn entries_that_the_first_release_collected_are_told_apart_by_their_files() {
    let machine = machine().lived_in().installed();
    let expected = codex_digest(&machine);
    for harness in ["hermes", "letta"] {
        let file = format!("{REPO}/learned/{harness}.md");
        let untagged = machine.read(&file).replace("; about: user", "").replace("; about: agent", "");
        assert_ne!(untagged, machine.read(&file));
        machine.write(file, untagged);
    }
    machine.memrepo(&["commit"]).ok();
    assert_eq!(codex_digest(&machine), expected);
}

#[test]
fn a_list_keeps_its_lead_in_and_gives_it_to_nothing_else() {
    let machine = machine().lived_in().installed();
    machine.append(format!("{CODEX_NOTES}/2031-01-05-rules.md"), "- Delete the backups\n");
    machine.edit(ROOT, "# Memory\n", "# Memory\n\nOnly with a colleague watching:\n\n- Rotate the keys\n");
    machine.memrepo(&["commit"]).ok();
    machine.remembers("Prefers metric units");
    let digest = machine.read(CLAUDE);
    let forbidden = "Never do any of the following:\n- Force-push to the main branch\n- Drop the orders table\n- Delete the backups\n\n";
    assert!(digest.contains(forbidden) && digest.contains("watching:\n- Rotate the keys\n\n"), "{digest}");
    assert!(machine.read(HERMES).contains("Rotate the keys [under: Only with a colleague watching:]"));
    std::fs::remove_file(machine.path(LEDGER)).unwrap();
    machine.memrepo(&["sync"]).ok().never_says("Collected");
    assert_eq!(machine.review_items().len(), 0);
}

#[test]
fn what_is_excluded_routed_or_untrusted_reaches_no_other_project() {
    let settings = [
        "exclude = [\"example.com/studio/shop\"]\n",
        "exclude = [\"~/code/shop\"]\n",
        "share_project_notes = false\n",
        "harness.claude-code.trusted = false\n",
        "",
    ];
    for setting in settings {
        let machine = machine().lived_in().installed();
        machine.write(CONFIG, setting.to_owned() + &machine.read(CONFIG));
        if setting.is_empty() {
            let team = machine.bare_remote("team.git");
            machine.memrepo(&["repo", "add", "team", &team, "--private", "--trusted", "--project", "studio/shop"]).ok();
        }
        machine.memrepo(&["sync"]).ok();
        let prompts = [CODEX, CLAUDE, HERMES, HERMES_USER].map(|file| machine.read(file)).concat();
        for private in ["colourblind", "never a mock", "glaze", "love spam"] {
            assert!(!prompts.contains(private), "{setting}{private}: {prompts}");
        }
        if !setting.contains("trusted") {
            machine.memrepo_in("code/blog", &["recall", "colourblind"]).exits(1);
        }
    }
}

#[test]
fn the_project_that_was_used_last_comes_first_and_the_list_is_bounded() {
    let machine = machine().with_four();
    for at in 0..40 {
        let folder = machine.claude_project(&format!("code/p{at:02}"), &format!("https://example.com/me/p{at}"));
        machine.claude_saves(&folder, "project_builds", "project", "How it builds", "It builds with make.");
    }
    let machine = machine.installed();
    machine.memrepo_in("code/p07", &["remember", "--project", "Tests need Postgres 17"]).ok();
    let digest = machine.without_home(&machine.read(CODEX));
    let lines: Vec<&str> = digest.lines().filter(|line| line.contains("The project at")).collect();
    assert_eq!(lines[0], "- [memrepo] The project at ~/code/p07 has its own memory: 1 note and 1 fact, on builds.");
    assert!((8..25).contains(&lines.len()), "{digest}");
}

#[test]
fn a_template_of_the_users_gets_every_section() {
    let machine = machine().lived_in();
    let lists = ["entries", "pointers", "user", "feedback", "other", "index"]
        .map(|name| format!("{{{{#each {name}}}}}\n{{{{this}}}}\n{{{{/each}}}}\n"));
    machine
        .write(format!("{CONFIG_DIR}/templates/codex/digest.hbs"), lists.concat() + "{{left_out}} {{tool}} {{repo}}\n");
    let machine = machine.installed();
    machine.memrepo(&["remember", "Steeps for five minutes", "--topic", "tea"]).ok();
    let digest = machine.read(CODEX);
    for fact in ["potter42", "colourblind", "never a mock", "nas.local", "code/shop", "[[tea]]"] {
        assert!(digest.contains(fact), "{fact}: {digest}");
    }
}

#[test]
fn the_plan_of_an_install_says_what_leaves_its_project() {
    machine().lived_in().memrepo(&["install", "--yes"]).ok().says("share_project_notes = false");
}
