//! Entries that OpenClaw has tagged with a project.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::exclusions::opened;
use crate::peer::{fleet, machine};

const BASTION: &str = "Deploys go through the bastion";

fn save(machine: &Machine, file: &str, tagged: &str) {
    machine.write(format!("{OPENCLAW}/{file}"), format!("# Memory\n\n{tagged}\n- Prefers metric units\n"));
}

#[test]
fn an_exclusion_holds_however_the_tag_names_the_project_and_wherever_it_stands() {
    let machine = machine().with_four();
    machine.checkout("work/tools", Some("https://example.com/me/tools"));
    machine
        .memrepo_in("work/tools", &["install", "--yes", "--exclude", "example.com/employer", "--exclude", "~/work"])
        .ok();
    let gone = machine.path("work/gone");
    let tagged = [
        "- Bastion one <!-- project: example.com/employer/billing -->".to_owned(),
        "- Bastion two <!-- importance: 8 --> <!--Project:Example.com/employer/billing-->".to_owned(),
        "- Bastion three\n<!-- project: example.com/employer/billing -->".to_owned(),
        "- Bastion four <!-- project: example.com/me/app; example.com/employer/billing -->".to_owned(),
        "- Bastion five <!-- project: example.com/me/tools -->\n\nThe bastion's name follows.\n".to_owned(),
        format!("- Bastion six <!-- project: path:{} -->", gone.display()),
    ];
    for file in ["MEMORY.md", "memory/2026-03-01.md"] {
        save(&machine, file, &tagged.join("\n"));
    }
    machine.memrepo(&["recall", "bastion"]).exits(1);
    machine.memrepo(&["sync"]).ok();
    machine.memrepo(&["import", "openclaw", "--yes"]).ok();
    let repo = machine.text_under(REPO);
    assert!(repo.contains("metric units") && !repo.to_lowercase().contains("bastion"), "{repo}");
}

#[test]
fn a_tagged_entry_is_its_projects_and_enters_prompts_only_if_openclaw_is_trusted() {
    for is_trusted in [false, true] {
        let machine = machine().with_four();
        let folder = opened(&machine, "app", Some("git@example.com:me/app.git"));
        machine.write(CONFIG, format!("[harness.openclaw]\ntrusted = {is_trusted}\n"));
        machine.memrepo_in("app", &["install", "--yes", "--in-projects"]).ok();
        save(&machine, "MEMORY.md", &format!("- {BASTION} <!-- project: example.com/me/app -->"));
        machine.memrepo(&["sync"]).ok();
        let synced = machine.text_under(REPO);
        machine.memrepo(&["sync"]).ok().never_says("review");
        assert_eq!(machine.text_under(REPO), synced);
        machine.memrepo(&["lint"]).ok();

        machine.memrepo(&["recall", "bastion"]).exits(1);
        let hits = machine.memrepo_in("app", &["recall", "bastion", "--json"]).ok().json();
        assert!(!machine.read(CODEX).contains(BASTION));
        assert_eq!(machine.text_under(&folder).contains(BASTION), is_trusted);
        assert_eq!(machine.memrepo_in("app", &["recall"]).ok().text().contains(BASTION), is_trusted);

        machine.memrepo(&["forget", hits["hits"][0]["id"].as_str().unwrap()]).ok();
        machine.memrepo(&["sync"]).ok();
        machine.memrepo(&["status"]).ok().says("MEMORY.md:3: it was forgotten");
        assert!(!machine.text_under(REPO).contains(BASTION));
    }
}

#[test]
fn a_routed_projects_entry_goes_to_its_repo_from_a_daily_note_too() {
    let ((team, _keeper), machine) = (fleet::<1>(&[]), machine().with_four().installed());
    machine.memrepo(&["repo", "add", "team", &team, "--private", "--project", "example.com/acme", "--yes"]).ok();
    save(&machine, "memory/2026-03-01.md", &format!("- {BASTION} <!-- project: example.com/acme/shop -->"));
    machine.memrepo(&["import", "openclaw", "--yes"]).ok().says("example.com/acme/shop: 1 new entry");
    assert!(!machine.text_under(REPO).contains(BASTION));
    machine.checkout("shop", Some("https://example.com/acme/shop"));
    machine.memrepo_in("shop", &["recall", "bastion"]).ok().says(BASTION).says("team:");
}
