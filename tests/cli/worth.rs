//! What gets into every prompt, and that it keeps its meaning there.

use memrepo_test_support::layouts::*;

use crate::peer::machine;

const PI: &str = ".pi/agent/memory/MEMORY.md";

#[test]
fn only_facts_that_hold_for_every_agent_and_project_reach_a_digest() {
    let machine = machine().with_five();
    machine.checkout("code/kiln", Some("https://example.com/works/kiln"));
    let lessons: String =
        (0..9).map(|at| format!("### Lesson {at}\n- {}\n", "Pointers can dangle. ".repeat(9))).collect();
    machine.write(PI, format!("## User preferences\n- Likes small changes\n\n## C++ course\n{lessons}"));
    machine.write(
        ".gemini/GEMINI.md",
        "你是一位安全审计员。\n\n## Gemini Added Memories\n- I prefer tabs\n- This project is written in Elixir\n- The furnace code is in ~/code/kiln\n",
    );
    let human =
        "# Kim\n\nKim sings alto.\n\n# The choir\n\nI look after the choir's board.\n\n## Members\n- Greet newcomers\n";
    machine.write(format!("{LETTA}/system/human.md"), format!("---\ndescription: The user\n---\n{human}"));
    machine.write(
        format!("{LETTA}/system/hosting.md"),
        "---\ndescription: Where\n---\n- Runs on the vestry laptop, see [[system/laptop]]\n",
    );
    machine.commit_all(LETTA);
    machine.hermes_adds("The boiler is serviced in March");
    machine.memrepo_in("code/kiln", &["install", "--yes"]).ok();

    let digest = machine.read(CODEX);
    for words in ["small changes", "I prefer tabs", "sings alto", "boiler", "pi's notes on: C++ course"] {
        assert!(digest.contains(words), "{words}:\n{digest}");
    }
    for words in ["dangle", "审计员", "Elixir", "furnace", "choir", "Greet", "vestry"] {
        assert!(!digest.contains(words) && machine.text_under(REPO).contains(words), "{words}:\n{digest}");
    }
    machine.memrepo(&["lint"]).ok();
    assert!(!machine.text_under(format!("{LETTA}/reference")).contains("vestry"));
    machine.memrepo(&["show", "--harness", "codex"]).ok().says("10 left out").never_says("dangle");
    machine.memrepo(&["show", "--harness", "codex", "--all"]).ok().says("dangle");
    let brief = machine.memrepo(&["dream", "start", "--json"]).ok().json();
    let brief = machine.read(brief["brief"].as_str().unwrap());
    assert!(brief.contains("    - The boiler") && brief.contains("`about: agent` keeps it out"));
}

#[test]
fn feedback_leaves_its_project_unless_it_names_what_is_there_and_is_not_told_twice() {
    let machine = machine().with_four();
    let folder = machine.checkout("kiln", Some("https://example.com/works/kiln"));
    for (name, kind, description) in [
        ("terse", "feedback", "Keep answers short"),
        ("tests", "feedback", "Put new tests in tests/unit/"),
        ("deploys", "feedback", "Wait for Harbour before saying that it is live"),
        ("hosting", "project", "It runs on Harbour"),
    ] {
        machine.write(
            folder.join(format!("{name}.md")),
            format!("---\nname: {name}\ndescription: {description}\ntype: {kind}\n---\n\nOakhollow {name}.\n"),
        );
    }
    machine.memrepo_in("kiln", &["install", "--yes", "--in-projects"]).ok();
    let (digest, briefing) = (machine.read(CODEX), machine.read("kiln/.codex/config.toml"));
    for (words, is_everywhere) in [("Keep answers short", true), ("tests/unit", false), ("Wait for Harbour", false)] {
        assert_eq!([digest.contains(words), !briefing.contains(words)], [is_everywhere; 2], "{words}");
    }
    machine.checkout("blog", Some("https://example.com/me/blog"));
    machine.memrepo_in("blog", &["recall"]).ok().says("no memory yet").never_says("Oakhollow");
}

#[test]
fn steps_are_given_and_moved_whole_and_an_item_keeps_its_lead_in() {
    let machine = machine().with_four();
    machine.write(
        PI,
        format!("## Replacing it\n1. Stop the workers\n2. {}\n3. Drop the database\n", "Back up. ".repeat(50)),
    );
    let machine = machine.installed();
    assert!(!machine.read(CODEX).contains("Drop the") && !machine.read(CODEX).contains("Stop the"));
    machine.write("agent-memory/git.md", "# Git\n\nNever do any of these:\n\n- Force-push to main\n- Delete a tag\n");
    machine.memrepo(&["commit"]).ok();
    machine.memrepo(&["move", &machine.id_of("Drop the database"), &machine.id_of("Force-push"), "--user"]).ok();
    let digest = machine.read(CODEX);
    assert!(digest.contains("2. Back up.") && digest.contains("Never do any of these:\n- Force-push"), "{digest}");
}

#[test]
fn a_long_briefing_gives_its_opening_and_names_the_rest() {
    let machine = machine().with_four();
    let piers: String = (0..150)
        .map(|at| {
            format!("## Pier {}\n- Gate {at} reports its turnstile count to the harbour office each hour\n", at / 15)
        })
        .collect();
    let index = machine.checkout("ferry", None).join("MEMORY.md");
    machine.write(index, format!("## Ground rules\n- Fares are computed on the server\n{piers}"));
    machine.memrepo_in("ferry", &["install", "--yes"]).ok();
    machine.memrepo_in("ferry", &["recall"]).ok().says("Fares are computed").says("; Pier 9").never_says("Gate 149");
}

#[test]
fn recall_puts_the_project_before_another_agents_notes_and_shows_no_bare_label() {
    let machine = machine().with_five();
    machine.checkout("app", None);
    machine
        .write(format!("{LETTA}/reference/deploy.md"), "---\ndescription: Deploy\n---\n- Deploy style: deploy often\n");
    machine.commit_all(LETTA);
    let machine = machine.installed();
    machine.write("agent-memory/style.md", "# Code\n\nStyle:\n\n- Short lines\n");
    machine.memrepo(&["commit"]).ok();
    machine
        .memrepo_in("app", &["remember", "--project", "A deploy here takes the blue-green style and twenty minutes"])
        .ok();
    let found = machine.memrepo_in("app", &["recall", "deploy style", "--json"]).ok().json();
    let texts: Vec<_> = found["hits"].as_array().unwrap().iter().map(|hit| hit["text"].as_str().unwrap()).collect();
    assert!(texts[0].contains("blue-green") && !texts.contains(&"Style:"), "{texts:?}");
}

#[test]
fn a_remark_on_the_file_keeps_only_itself_out_and_our_heading_covers_nothing_of_the_users() {
    let machine = machine().with_four();
    let rules =
        "# Me\n\n- Lives in Leeds\n\n# Guidelines\n\nThis document sets the rules.\n\n## Commits\n\n- Sign each one\n";
    machine.write(".gemini/GEMINI.md", rules);
    machine.memrepo(&["install", "--yes"]).ok();
    machine.append(".gemini/GEMINI.md", "- Cycles to the office\n");
    machine.memrepo(&["sync"]).ok();

    let digest = machine.read(CODEX);
    assert!(digest.contains("Sign each one") && digest.contains("Cycles"), "{digest}");
    assert!(!digest.contains("sets the rules"), "{digest}");
    assert!(!machine.text_under(REPO).contains("Shared memory"));
}

#[test]
fn one_note_about_the_user_is_given_whole_but_for_what_is_about_its_project() {
    let machine = machine().with_four();
    let body = "Is colour-blind.\n\nIs blunt, and likes bluntness.\n\nWrote src/glaze.rs in this project.\n\n\
        Will soon leave the job in ~/work.\n\nSigns off as Pip. [about: agent]";
    let note = machine.checkout("kiln", Some("https://example.com/works/kiln")).join("user.md");
    machine.write(&note, format!("---\nname: User\ndescription: A potter\ntype: user\n---\n\n{body}\n"));
    machine.memrepo_in("kiln", &["install", "--yes", "--exclude", "~/work"]).ok();

    crate::desk::check(&machine.read(CODEX), &["A potter", "colour-blind", "bluntness"], &["glaze", "job", "Pip"]);
    machine.memrepo(&["why", &machine.id_of("bluntness")]).ok().says("in every conversation, from ~/.codex/AGENTS.md");

    machine.edit(&note, "Is blunt, and likes bluntness.\n\n", "");
    machine.memrepo(&["sync"]).ok();
    assert!(!machine.harness_text().contains("bluntness"));
    assert_eq!(machine.review_items().len(), 0);
}

#[test]
fn a_short_fact_finds_room_beside_a_long_profile_of_the_same_day() {
    let machine = machine().with_four();
    let story = |at| format!("Summer {at} was spent abroad. {}", "It rained for most of that trip. ".repeat(9));
    let entries: Vec<String> = (0..40).map(story).chain(["Wants British spelling".to_owned()]).collect();
    machine.write(".hermes/memories/USER.md", entries.join("\n§\n"));
    machine.memrepo(&["install", "--yes"]).ok();
    assert!(machine.read(CODEX).contains("British spelling"));
}

#[test]
fn a_large_import_costs_a_digest_one_line() {
    let machine = machine().with_four().installed();
    for at in 0..30 {
        machine.write(format!("vault/glaze-{at}.md"), format!("- Glaze {at} is fired twice\n"));
    }
    machine.memrepo(&["import", "vault", "--yes"]).ok();
    let digest = machine.read(CODEX);
    assert!(digest.contains("30 notes that were imported from vault"), "{digest}");
    assert!(!digest.contains("[[imported"), "{digest}");
}

#[test]
fn a_description_that_only_names_a_subject_is_not_given_alone() {
    let machine = machine().with_four();
    let folder = machine.checkout("kiln", Some("https://example.com/works/kiln"));
    for (name, kind, description, body) in [
        ("role", "user", "Background", "Is a cardiologist."),
        ("zone", "user", "Time zone", "Is in UTC+9."),
        ("push", "feedback", "Force-pushing to main", "Never do it."),
        ("ship", "feedback", "Deploy without asking", "In this project only."),
    ] {
        machine.write(
            folder.join(format!("{name}.md")),
            format!("---\ndescription: {description}\ntype: {kind}\n---\n\n{body}\n"),
        );
    }
    machine.memrepo_in("kiln", &["install", "--yes"]).ok();
    crate::desk::check(
        &machine.read(CODEX),
        &["cardiologist", "UTC+9", "Force-pushing to main: Never do it"],
        &["Deploy"],
    );
}
