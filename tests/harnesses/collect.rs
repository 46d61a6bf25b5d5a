//! What one harness learns, the others know, and what is forgotten on any machine leaves them all.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::Machine;
use memrepo_test_support::harness::Outcome;
use serde_json::{Value, json};

use crate::story::*;

const PROJECT_NOTE: &str = "Prices are stored in cents";
const FROM_OPENCLAW: &str = "The plumber comes on Wednesdays";
const LATER_FROM_OPENCLAW: &str = "The boiler was serviced in March";

/// The facts that enter every digest.
const SHARED: [(Harness, &str); 5] = [
    (Codex, "Releases are cut on Thursdays"),
    (Hermes, "The office kettle is descaled monthly"),
    (Letta, "Prefers aisle seats on trains"),
    (DeepAgents, "Diagrams are drawn in greyscale"),
    (GitAgent, "The newsletter goes out fortnightly"),
];

fn clone_shop(machine: &Machine, dir: &str, origin: &str) {
    machine.write(format!("{dir}/README.md"), "# Shop\n");
    machine.commit_all(dir);
    machine.git(dir, &["remote", "add", "origin", origin]);
}

fn all_facts() -> impl Iterator<Item = (Harness, &'static str)> {
    SHARED.into_iter().chain([(ClaudeCode, PROJECT_NOTE), (OpenClaw, FROM_OPENCLAW)])
}

#[test]
fn a_fact_from_each_harness_reaches_the_others_until_it_is_forgotten() {
    let (laptop, desktop, faults) = (machine_with(&NINE), machine_with(&[ClaudeCode]), Faults::default());
    let remote = laptop.bare_remote("memory.git");
    clone_shop(&laptop, "code/shop", "git@example.com:team/shop.git");
    clone_shop(&desktop, "src/storefront", "https://example.com/team/shop");
    laptop.memrepo(&["install", "--yes"]).ok();
    laptop.memrepo(&["install", "--yes", "--harness", &names(&[GitAgent])]).ok();
    laptop.memrepo(&["remote", "set", &remote, "--private"]).ok();

    for (harness, fact) in all_facts() {
        harness.save(&laptop, if harness == ClaudeCode { "code/shop" } else { "" }, fact);
    }
    laptop.memrepo_in("code/shop", &["sync"]).ok();
    each_fact_is_in_the_repo_once(&laptop, &faults);
    let tip = laptop.git(REPO, &["rev-parse", "HEAD"]);

    for harness in NINE.into_iter().filter(|harness| *harness != OpenClaw) {
        let prompt = faults.prompt(&laptop, harness);
        SHARED.iter().for_each(|(_, fact)| _ = prompt.once(fact));
        prompt.never(FROM_OPENCLAW).never(PROJECT_NOTE).never("note-prices");
    }
    laptop.memrepo(&["sync"]).ok();
    assert_eq!(laptop.git(REPO, &["rev-parse", "HEAD"]), tip, "something that memrepo wrote came back");

    // Had the sync touched OpenClaw's file, this second write would take it out of the prompt for good.
    OpenClaw.save(&laptop, "", LATER_FROM_OPENCLAW);
    let outcome = search_for_shared(&laptop);
    for ((_, fact), found) in SHARED.iter().zip(outcome.tool_results()) {
        faults.of(OpenClaw, outcome.prompt()).never(fact);
        faults.of(OpenClaw, found).has(fact);
    }

    desktop.memrepo(&["restore", &remote, "--private", "--yes"]).ok();
    desktop.memrepo_in("src/storefront", &["sync"]).ok();
    let note = desktop.files(".claude/projects").into_keys().find(|name| name.contains("note-prices"));
    let note = desktop.path(".claude/projects").join(note.expect("the project's note was not placed"));
    let in_the_shop = || ClaudeCode.turn(&desktop).in_dir("src/storefront");
    let outcome = in_the_shop().call("Read", json!({"file_path": note})).run();
    faults.of(ClaudeCode, outcome.prompt()).once("(note-prices-are-stored-in-cents.md)").never(FROM_OPENCLAW);
    faults.of(ClaudeCode, &outcome.tool_results()[0]).has(PROJECT_NOTE);
    desktop.append(CONFIG, "\n[harness.openclaw]\ntrusted = true\n");
    desktop.memrepo(&["adapt"]).ok();
    faults.prompt(&desktop, ClaudeCode).once(FROM_OPENCLAW);

    for (_, fact) in all_facts() {
        desktop.memrepo(&["forget", entry(&desktop, "src/storefront", fact)["id"].as_str().unwrap()]).ok();
    }
    desktop.memrepo(&["sync"]).ok();
    laptop.memrepo(&["sync"]).ok();
    faults.of(ClaudeCode, in_the_shop().run().prompt()).never("note-prices").never(FROM_OPENCLAW);
    nothing_forgotten_is_sent(&laptop, &faults);
}

/// The entry that has exactly this text, as `recall` gives it in a folder.
#[track_caller]
fn entry(machine: &Machine, dir: &str, fact: &str) -> Value {
    let found = machine.memrepo_in(dir, &["recall", "--json", fact]).ok().json();
    let hit = found["hits"].as_array().unwrap().iter().find(|hit| hit["text"] == fact);
    hit.unwrap_or_else(|| panic!("{found:#}")).clone()
}

fn each_fact_is_in_the_repo_once(machine: &Machine, faults: &Faults) {
    for (harness, fact) in all_facts() {
        faults.of(harness, machine.text_under(REPO)).once(fact);
        let name = harness.name();
        let place = if harness == ClaudeCode { "projects/shop".to_owned() } else { format!("learned/{name}.md") };
        let entry = faults.of(harness, entry(machine, "code/shop", fact).to_string());
        entry.has(&format!(r#""path":"{place}"#)).has(&format!(r#""source":"{name}"#));
    }
    // Starter text, personas and templates are not memory.
    let learned = machine.text_under(format!("{REPO}/learned"));
    assert_eq!(learned.matches("[source: ").count(), SHARED.len() + 1, "{learned}");
}

/// The last search is for a fact of OpenClaw's own, which shows that searching works when the others find nothing.
fn search_for_shared(machine: &Machine) -> Outcome {
    let facts = SHARED.iter().map(|(_, fact)| *fact).chain([FROM_OPENCLAW]);
    // The result may quote the query, so that is only a part of the fact.
    let queries: Vec<&str> = facts.map(|fact| fact.split_once(' ').unwrap().1).collect();
    Harness::openclaw_searches(machine, &queries)
}

fn nothing_forgotten_is_sent(machine: &Machine, faults: &Faults) {
    for harness in NINE.into_iter().filter(|harness| *harness != OpenClaw) {
        let dir = if harness == ClaudeCode { "code/shop" } else { "" };
        let prompt = faults.of(harness, harness.turn(machine).in_dir(dir).run().prompt());
        all_facts().for_each(|(_, fact)| _ = prompt.never(fact));
        prompt.has("memrepo recall").never("note-prices");
    }
    let outcome = search_for_shared(machine);
    SHARED.iter().for_each(|(_, fact)| _ = faults.of(OpenClaw, outcome.sent()).never(fact));
    // OpenClaw's own file still loads. We never write there, so `status` names the stale copy.
    faults.of(OpenClaw, outcome.prompt()).once(FROM_OPENCLAW).once(LATER_FROM_OPENCLAW);
    for harness in [OpenClaw, Codex] {
        let notes = status_of(machine, harness)["notes"].to_string();
        assert!(notes.contains("is a stale copy"), "{notes}");
    }
    machine.memrepo(&["sync"]).ok();
    let repo = machine.text_under(REPO);
    assert!(repo.contains(LATER_FROM_OPENCLAW) && !all_facts().any(|(_, fact)| repo.contains(fact)), "{repo}");
    assert!(!machine.text_under(".claude/projects").contains(PROJECT_NOTE));
}
