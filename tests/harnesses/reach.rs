//! What one agent learns, the others are told.

use memrepo_test_support::Harness::*;
use memrepo_test_support::Model;
use memrepo_test_support::harness::run_limited;
use serde_json::json;

use crate::story::*;

const ABOUT_USER: &str = "The user is colour-blind and wants charts with patterns";

#[test]
fn a_note_about_the_user_reaches_codex_and_a_full_hermes_in_another_project() {
    let (mut machine, faults) = (machine_with(&[ClaudeCode, Codex, Hermes]), Faults::default());
    machine.checkout("code/shop", Some("git@example.com:me/shop.git"));
    machine.checkout("code/blog", Some("git@example.com:me/blog.git"));
    machine.fill_hermes();
    machine.memrepo_in("code/shop", &["install", "--yes", "--inline", "hermes"]).ok();
    ClaudeCode.turn(&machine).in_dir("code/shop").claude_note("user", ABOUT_USER, ABOUT_USER).run();

    let outcome = Codex.turn(&machine).in_dir("code/blog").shell("memrepo recall \"charts colours\"").run();
    faults.of(Codex, outcome.prompt()).never(ABOUT_USER);
    faults.of(Codex, &outcome.tool_results()[0]).has(ABOUT_USER).has("shop").has("not collected yet");
    assert!(!machine.text_under(REPO).contains(ABOUT_USER));

    let model = Model::start();
    model.answer("Hello.");
    Codex.connect(&mut machine, &model);
    let mut run = machine.command("memrepo");
    run_limited(run.args(["run", "--", "codex", "exec", "Hello."]).current_dir(machine.path("code/blog"))).ok();
    let told = format!("{ABOUT_USER} (noted in shop)");
    faults.of(Codex, model.transcript().prompt()).once(&told);

    // Hermes can still change its own memory, and the digest takes none of its room.
    let remove = json!({"target": "memory", "action": "remove", "old_text": "in room 1 needs"});
    let outcome = Hermes.turn(&machine).in_dir("code/blog").call("memory", remove).run();
    faults.of(Hermes, outcome.prompt()).once(&told);
    Hermes.save(&machine, "code/blog", "Posts go out on Sundays");
}

#[test]
fn a_briefing_is_in_the_prompt_in_its_project_and_no_other() {
    let served = [Codex, Droid, DeepAgents, Pi];
    let (machine, faults) = (machine_with(&[ClaudeCode, Codex, Droid, DeepAgents, Pi]), Faults::default());
    let notes = machine.checkout("code/shop", Some("git@example.com:me/shop.git"));
    machine.checkout("code/blog", Some("git@example.com:me/blog.git"));
    machine.write("code/shop/AGENTS.md", "The team formats with tabs.\n");
    machine.commit_all("code/shop");
    machine.claude_saves(&notes, "project_deploys", "project", "Deploys wait for the night batch", "It ends at four.");
    let roots = ["code/shop", "code/blog"].map(|dir| machine.path(dir).display().to_string());
    let trusted = roots.clone().map(|root| format!("[projects.{root:?}]\ntrust_level = \"trusted\"\n"));
    machine.write(".codex/config.toml", trusted.concat());
    machine.write(".pi/agent/trust.json", json!({ &roots[0]: true, &roots[1]: true }).to_string());
    let before = machine.files("code");

    machine.memrepo_in("code/shop", &["install", "--yes", "--in-projects"]).ok();
    machine.memrepo_in("code/shop", &["remember", "--project", "Prices are in cents"]).ok();
    assert_eq!(machine.git("code/shop", &["status", "--porcelain"]), "");
    machine.memrepo(&["uninstall", "--yes"]).ok();
    assert_eq!(machine.files("code"), before);

    machine.memrepo(&["install", "--yes", "--in-projects"]).ok();
    for harness in served {
        let prompt_in = |dir| faults.of(harness, harness.turn(&machine).in_dir(dir).run().prompt());
        prompt_in("code/shop").once("Prices are in cents").once("wait for the night batch").once("formats with tabs");
        prompt_in("code/blog").never("Prices are in cents").never("wait for the night batch");
    }
    assert_eq!(machine.git("code/shop", &["status", "--porcelain"]), "");
}
