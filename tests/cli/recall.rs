//! Finding entries, with and without an install.

use memrepo_test_support::Run;
use memrepo_test_support::layouts::{CONFIG, STATE_DIR};
use memrepo_test_support::quality::technical;

use crate::peer::machine;

fn field(run: Run, name: &str) -> Vec<String> {
    run.json()["hits"].as_array().unwrap().iter().map(|hit| hit[name].as_str().unwrap().to_owned()).collect()
}

#[test]
fn any_folder_is_searched_as_it_is_and_nothing_is_written() {
    let machine = machine();
    machine.write(
        "notes/ops.md",
        "# Ops\n\n## Backups\n- They are kept for 35 days [source: chat; added: 5 April 2031]\n",
    );
    let before = machine.files("");
    let ask = |more: &[&str]| {
        machine.memrepo(&[&["recall", "--repo", "notes", "how long do we keep backups?"], more].concat())
    };
    insta::assert_snapshot!(ask(&[]).ok().stdout, @r#"
    ceae880cc72f  ops.md:4  under Backups  source: chat  added: 2031-04-05
        They are kept for 35 days
    "#);
    insta::assert_snapshot!(ask(&["--json"]).ok().stdout, @r#"{"hits":[{"id":"ceae880cc72f","path":"ops.md","line":4,"text":"They are kept for 35 days","source":"chat","added":"2031-04-05","score":0.8973}]}"#);
    assert_eq!(machine.files(""), before);

    machine.write("notes/ops.md", "- Nothing of note\n");
    assert_eq!(ask(&["--json"]).exits(1).says("Nothing found").stdout, "{\"hits\":[]}\n");
}

#[test]
fn bad_input_is_named() {
    let machine = machine();
    machine.memrepo(&["recall", "x"]).exits(2).says("~/agent-memory").says("memrepo install");
    machine.write("agent-memory/wide.md", b"\xff\xfex\0");
    machine.memrepo(&["recall", "?!"]).exits(2).says("no letter or digit");
    machine.memrepo(&["recall", "x", "--limit", "0"]).exits(2).says("--limit");
    machine.memrepo(&["recall", "x"]).exits(1).says("wide.md was not searched: it is UTF-16");
}

#[test]
fn secrets_and_control_characters_do_not_reach_the_output() {
    let (machine, token) = (machine(), format!("ghp_{}", "a1B2".repeat(9)));
    machine.write("agent-memory/ci.md", format!("- The runner uses {token} \x1b[2J\n"));
    for args in [&["recall", "runner"][..], &["recall", "runner", "--json"]] {
        machine.memrepo(args).ok().says("[redacted]").never_says(&token).never_says("\x1b");
    }
    let (label, key) = ("PGP PRIVATE KEY BLOCK-----", "a1B2".repeat(16));
    machine.write("agent-memory/signing.md", format!("-----BEGIN {label}\n\n{key}\n\n{key}\n-----END {label}\n"));
    machine.memrepo(&["recall", "signing"]).ok().says("signing.md:1").never_says(&key);
}

#[test]
fn a_project_sees_its_own_memory_first_and_the_rest_on_request() {
    let machine = machine();
    machine.memrepo(&["install", "--yes"]).ok();
    machine.memrepo(&["remember", "Tests come before the fix"]).ok();
    for name in ["api", "web"] {
        machine.write(format!("{name}/README"), name);
        machine.commit_all(name);
        machine.git(name, &["remote", "add", "origin", &format!("https://example.com/{name}.git")]);
        machine.memrepo_in(name, &["remember", "--project", &format!("Tests of {name} need Docker")]).ok();
    }
    let texts = |args: &[&str]| field(machine.memrepo_in("api", &[&["recall", "--json"], args].concat()).ok(), "text");
    let own = ["Tests of api need Docker", "Tests come before the fix"];
    assert_eq!(texts(&["tests"]), own);
    assert_eq!(texts(&[]), own);
    assert_eq!(texts(&["tests", "--limit", "1"]), own[..1]);
    assert_eq!(texts(&["web", "--all-projects"]), ["Tests of web need Docker"]);
    machine.write("agent-memory/archive/2031-01.md", "- The web tests were slow\n");
    machine
        .memrepo_in("api", &["recall", "web"])
        .exits(1)
        .says("`--all-projects` adds 1 other project")
        .says("--archive");
    assert_eq!(texts(&["web", "--archive"]), ["The web tests were slow"]);
}

#[test]
fn the_id_of_a_hit_is_recorded_and_forgets_it() {
    let machine = machine();
    machine.memrepo(&["install", "--yes"]).ok();
    machine.write("agent-memory/jobs.md", "# Jobs\n\n## Export\n- Status: done\n\n## Import\n- Status: done\n");
    machine.commit_all("agent-memory");
    let id = &field(machine.memrepo(&["recall", "import status", "--json"]).ok(), "id")[0];
    assert!(machine.read(format!("{STATE_DIR}/recalled")).starts_with(id));
    machine.memrepo(&["forget", id]).ok();
    assert!(machine.read("agent-memory/jobs.md").ends_with("## Export\n- Status: done\n"));
}

#[test]
fn several_repos_are_searched_together_and_named() {
    let machine = machine();
    machine.memrepo(&["install", "--yes"]).ok();
    machine.memrepo(&["remember", "Prefers short reviews"]).ok();
    machine.write("team/MEMORY.md", "- Code reviews take two people\n");
    machine.append(CONFIG, "\n[repos.team]\npath = \"~/team\"\n\n[repos.lost]\npath = \"~/lost\"\n");
    let run = machine.memrepo(&["recall", "code reviews", "--json"]).ok().says("`lost` at ~/lost was not searched");
    assert_eq!(field(run, "repo"), ["team", "personal"]);
    machine.memrepo(&["recall", "code"]).ok().says("team:MEMORY.md:1");
}

#[test]
fn old_paraphrased_and_corrected_facts_are_found() {
    let ranks = technical(&machine(), str::to_owned);
    for (kind, k, least) in [
        ("old", 1, 90.0),
        ("exact", 1, 100.0),
        ("corrected", 1, 85.0),
        ("corrected", 2, 100.0),
        ("paraphrased", 5, 65.0),
    ] {
        assert!(ranks[kind].hit_at(k) >= least, "{kind} at {k}: {:?}", ranks[kind]);
    }
}

#[test]
fn a_typo_is_respelled_and_the_reader_is_told() {
    let machine = machine();
    machine.write("agent-memory/MEMORY.md", "- Staging runs on Kubernetes\n- Lunch is at noon\n");
    let run = machine.memrepo(&["recall", "kuberentes"]).ok().says("Staging runs on Kubernetes");
    assert_eq!(run.stderr, "No entry says `kuberentes`, so `kubernetes` was searched for too.\n");
    assert_eq!(machine.memrepo(&["recall", "kubernetes"]).ok().stderr, "");
    machine.memrepo(&["recall", "--help"]).ok().says("two rewordings");
}

#[test]
fn long_entries_are_cut_around_the_match_except_in_json() {
    let machine = machine();
    let filler = "Nothing of note happened here.\n  ".repeat(60);
    let heading = "A heading that runs on ".repeat(20);
    let sources = "source: chat; ".repeat(30);
    for number in 0..12 {
        let entry = format!("- {filler}The heron {number} nests by the weir. {filler}End [{sources}added: 2031-04-05]");
        machine.write(format!("agent-memory/birds/long-name-{number}.md"), format!("## {heading}\n{entry}\n"));
    }
    let run = machine.memrepo(&["recall", "heron"]).ok().says("`--json` has them whole");
    assert!(run.text().len() < 5000, "{}", run.text().len());
    assert_eq!(run.stdout.matches("nests by the weir").count(), 10);
    let texts = field(machine.memrepo(&["recall", "heron", "--json"]).ok(), "text");
    assert!(texts.iter().all(|text| text.starts_with("Nothing") && text.ends_with("End")));
}
