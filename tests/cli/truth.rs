//! Facts that change: outdated entries, files that are gone, days that have passed, and a dream's new words.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;
use serde_json::json;

use crate::peer::machine;

#[test]
fn a_new_value_shows_the_old_one_everywhere_until_it_is_settled() {
    let machine = machine().with_four();
    machine.write(HERMES_USER, "Uses yarn\n§\nLives in Cusco\n§\nKeeps bees");
    let machine = machine.installed();
    machine.memrepo(&["remember", "Plays the oboe"]).ok().never_says("outdate");
    let said = machine.memrepo(&["remember", "Uses bun"]).ok().says("Uses yarn");
    let near = machine.memrepo(&["remember", "Moved to Tromso", "--json"]).ok().json();
    assert_eq!(near["near"][0]["text"], "Lives in Cusco");

    let digest = machine.read(CODEX);
    let lines: Vec<&str> = digest.lines().skip_while(|line| !line.contains("Uses bun")).take(2).collect();
    assert!(lines[1].contains("Uses yarn") && lines.iter().all(|line| line.contains("[added: 20")), "{digest}");
    for command in ["recall", "status", "dream"] {
        machine.memrepo(&[command]).ok().says("Possibly outdated").says("Cusco");
    }
    assert_eq!(machine.review_items().len(), 0);

    machine.follow_advice("", &said, "memrepo forget");
    assert!(!machine.harness_text().contains("yarn"));
    machine.memrepo(&["review", &machine.id_of("Cusco"), &machine.id_of("Tromso"), "--both-hold"]).ok();
    machine.memrepo(&["status"]).ok().never_says("Possibly outdated");
    assert!(!machine.read(CODEX).contains("[added"));
}

/// The figures in docs/figures.md. `MEMREPO_AMONG` names a folder of other memory to set the pairs among.
#[test]
fn most_outdated_facts_are_shown_and_few_others() {
    let rows = include_str!("../data/outdated/pairs.tsv").lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<Vec<&str>> = rows.map(|line| line.split('\t').collect()).collect();
    let (mut all_found, mut all_alarms) = (0, 0);
    for half in ["tune", "held"] {
        let mut rows: Vec<_> = rows.iter().filter(|row| row[0] == half).collect();
        rows.sort_by_key(|row| row[1]);
        let (mut found, mut alarms) = (0, 0);
        for rows in rows.chunk_by(|one, next| one[1] == next[1]) {
            let machine = machine();
            let technical = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/technical/memory");
            let among = machine.files(std::env::var("MEMREPO_AMONG").unwrap_or(technical.into()));
            among.iter().for_each(|(name, bytes)| machine.write(format!("{REPO}/other/{name}"), bytes));
            machine.write(ROOT, rows.iter().map(|row| format!("- {}\n", row[2])).collect::<String>());
            let machine = machine.installed();
            let near =
                |text: &str| machine.memrepo(&["remember", text, "--dry-run", "--json"]).ok().json()["near"].clone();
            for row in rows {
                found += usize::from(near(row[3]).as_array().unwrap().iter().any(|entry| entry["text"] == row[2]));
                alarms += usize::from(near(row[4]) != json!([]));
            }
        }
        println!("{half}: {found} found and {alarms} false alarms in {}", rows.len());
        (all_found, all_alarms) = (all_found + found, all_alarms + alarms);
    }
    assert!(all_found * 5 >= rows.len() * 4 && all_alarms * 5 <= rows.len());
}

#[test]
fn a_cited_file_that_git_no_longer_has_is_marked() {
    let machine = machine().with_four();
    machine.checkout("app", Some("https://example.com/me/app"));
    for name in ["billing/invoice.ts", "main.ts", "old.ts"] {
        machine.write(format!("app/src/{name}"), name.repeat(20));
    }
    machine.commit_all("app");
    let run = |args: &[&str]| machine.memrepo_in("app", args).ok();
    run(&["install", "--yes", "--in-projects"]);
    run(&["remember", "--project", "Tax is rounded in `billing/invoice.ts`, and was in old.ts."]);
    run(&["remember", "--project", "Flags are parsed in src/main.ts and bundled to dist/out.js"]);
    for (from, to) in [("billing/invoice.ts", "billing/bill.ts"), ("billing/bill.ts", "statement.ts")] {
        machine.git("app/src", &["mv", from, to]);
        machine.commit_all("app");
    }
    machine.git("app/src", &["rm", "--quiet", "old.ts"]);
    machine.commit_all("app");

    let gone = json!([{ "path": "billing/invoice.ts", "now": "src/statement.ts" }, { "path": "old.ts", "now": null }]);
    assert_eq!(run(&["recall", "tax", "--json"]).json()["hits"][0]["gone"], gone);
    run(&["recall", "flags"]).never_says("gone");
    run(&["remember", "--project", "税はsrc/old.tsにある"]);
    run(&["recall", "税"]).says("src/old.ts was deleted");
    run(&["recall"]).says("is now src/statement.ts");
    let brief = run(&["dream", "start", "--json"]).json();
    for file in [brief["brief"].as_str().unwrap(), "app/.codex/config.toml"] {
        assert!(machine.read(file).contains("old.ts was deleted"), "{file}");
    }
}

#[test]
fn an_expired_entry_is_in_no_prompt_and_recall_marks_it() {
    let machine = machine().with_four().installed();
    machine.write(ROOT, "- Is on leave [until: 2020-01-15]\n- Is on call [until: 2999-01-15]\n");
    machine.memrepo(&["commit"]).ok();
    let prompts = [CODEX, CLAUDE, HERMES].map(|file| machine.read(file));
    assert!(prompts.iter().all(|prompt| prompt.contains("on call") && !prompt.contains("on leave")));
    machine.memrepo(&["recall", "leave"]).ok().says("expired");
}

fn dream(machine: &Machine, root: &str) {
    let started = machine.memrepo(&["dream", "start", "--json"]).ok().json();
    machine.write(format!("{}/MEMORY.md", started["checkout"].as_str().unwrap()), root);
}

#[test]
fn an_extract_lands_and_other_words_wait_for_a_yes() {
    let machine = machine().with_four().installed();
    let [tuesdays, holiday, patch] =
        ["Deploys go out on Tuesdays", "We never deploy on a public holiday", "Keeps each patch under 400 lines"]
            .map(|fact| machine.remembers(fact));
    let reworded = format!("- Keeps each patch over 400 lines [from: {patch}]\n");
    dream(
        &machine,
        &format!("- Deploy on Tuesdays, never on a public holiday [from: {tuesdays} {holiday}]\n{reworded}"),
    );
    machine.memrepo(&["dream", "finish", "--yes"]).ok().says("patch [-under-] 400").says("patch {+over+} 400");
    let root = machine.read(ROOT);
    assert!(
        root.contains("Deploy on Tuesdays, never") && root.contains("under 400") && !root.contains("over 400"),
        "{root}"
    );

    dream(&machine, &format!("{}\n{reworded}- Deploy on Tuesdays\n", root.lines().next().unwrap()));
    machine.memrepo(&["dream", "finish", "--yes", "--accept-rewordings"]).ok();
    let root = machine.read(ROOT);
    assert!(root.contains("over 400") && root.matches("Tuesdays").count() == 1, "{root}");
}

#[test]
fn recall_finds_other_languages_words_in_their_other_forms() {
    let machine = machine();
    let notes = "- Перед миграцией остановить очередь\n- Настройки сети\n- Die Produktionsdatenbank steht\n- 차는 지하에\n- As migrações rodam\n- Les sauvegardes partent\n";
    machine.write("notes/MEMORY.md", notes);
    for query in ["миграция", "сеть", "Datenbank", "차가", "migração", "où est la sauvegarder"] {
        assert_eq!(machine.memrepo(&["recall", "--repo", "notes", query]).code, Some(0), "{query}");
    }
}

#[test]
fn a_fact_that_differs_only_in_a_small_word_or_a_sign_may_outdate_another() {
    let machine = machine().installed();
    for (old, new) in [
        ("Can eat gluten", "Cannot eat gluten"),
        ("Squash before merging", "Squash after merging"),
        ("Writes C++", "Writes C#"),
    ] {
        machine.remembers(old);
        assert_eq!(machine.memrepo(&["remember", new, "--json"]).json()["near"][0]["text"], old);
    }
}
