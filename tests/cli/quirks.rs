//! Settings and older files that change what a harness loads or where it saves.

use memrepo_test_support::layouts::*;

use crate::peer::machine;

const APP: &str = "https://example.com/acme/app";

#[test]
fn claude_codes_team_folder_is_not_collected_edited_or_made() {
    let machine = machine().with_four();
    let folder = machine.claude_project("app", APP);
    machine.claude_saves(&folder, "build", "project", "Building", "The build needs the otter flag.");
    machine.write(folder.join("team/.memory-sync"), "{}");
    machine.write(folder.join("team/freeze.md"), "---\nname: freeze\n---\n\nThe Falcon launch is frozen.\n");
    machine.append(folder.join("MEMORY.md"), "- [Freeze](team/freeze.md) — Falcon waits\n");
    let before = machine.files(&folder);
    let machine = machine.installed();
    machine.memrepo(&["status"]).ok().never_says("MEMORY.md");
    assert_eq!(machine.files(&folder), before);
    assert!(machine.text_under(REPO).contains("otter"));
    assert!(!machine.text_under(REPO).contains("Falcon"));

    let project = machine.files(REPO).into_keys().find(|file| file.ends_with("/build.md")).unwrap();
    machine.write(
        format!("{REPO}/{}", project.replace("build.md", "team/rota.md")),
        "# Rota\n\n- Ops is on call in May\n",
    );
    machine.memrepo(&["commit"]).ok();
    machine.memrepo(&["lint", "--fix"]);
    machine.memrepo(&["sync"]).ok();
    assert!(!machine.text_under(&folder).contains("rota.md"));
    assert!(!folder.join("team/rota.md").exists());
    assert!(machine.read(folder.join("MEMORY.md")).contains("team/freeze.md"));
}

#[test]
fn a_briefing_hides_no_instructions_of_a_codex_profile() {
    let machine = machine();
    machine.write(".codex/work.config.toml", "developer_instructions = \"Never deploy without asking\"\n");
    machine.checkout("app", Some(APP));
    machine.memrepo_in("app", &["install", "--yes", "--in-projects"]).ok();
    machine.memrepo_in("app", &["remember", "--project", "Tests need Postgres 17"]).ok();
    machine.memrepo_in("app", &["status"]).says("work.config.toml");
    assert!(!machine.path("app/.codex/config.toml").exists());
}

#[cfg(unix)]
#[test]
fn devin_gets_no_second_skill_beside_its_plugin() {
    let machine = machine();
    machine.mkdir(".config/devin");
    machine.write(".local/share/devin/cli/plugins/cache/example.com_memrepo/1.0.0/skill/memrepo/SKILL.md", "Recall.\n");
    let machine = machine.installed();
    assert!(machine.path(".config/devin/AGENTS.md").exists());
    assert!(!machine.path(".agents/skills/memrepo").exists());
}

#[test]
fn what_gemini_saves_in_a_renamed_file_is_collected() {
    let machine = machine().with_four();
    machine.write(".gemini/settings.json", r#"{"context": {"fileName": ["AGENTS.md", "TEAM.md"]}}"#);
    machine.write(".gemini/TEAM.md", "- The team meets on Mondays.\n");
    let machine = machine.installed();
    machine.append(".gemini/AGENTS.md", "- The user keeps bees on the roof.\n");
    machine.memrepo(&["sync"]).ok();
    assert!(machine.read(CODEX).contains("keeps bees"));
    assert!(!machine.text_under(REPO).contains("Mondays"));
    assert!(!machine.read(".gemini/GEMINI.md").contains("keeps bees"));
}

#[test]
fn our_escape_for_gemini_stays_out_of_the_repo_and_the_users_stays_in() {
    let machine = machine();
    machine.write(".gemini/tmp/app/.project_root", machine.path("app").to_str().unwrap());
    machine.checkout("app", Some(APP));
    machine.memrepo_in("app", &["install", "--yes"]).ok();
    machine.remembers("Ask @dana before a release on Fridays");
    for fact in ["Types come from `npm i @types/node` at version 20", r"Perl code passes `sum \@rows` in 3 places"] {
        machine.memrepo_in("app", &["remember", "--project", fact]).ok();
    }
    machine.edit(".gemini/GEMINI.md", "Fridays", "Mondays");
    let index = ".gemini/tmp/app/memory/MEMORY.md";
    machine.edit(index, "version 20", "version 22");
    machine.edit(index, "3 places", "4 places");
    machine.memrepo(&["sync"]).ok();
    let repo = machine.text_under(REPO);
    for text in
        ["Ask @dana before a release on Mondays", "`npm i @types/node` at version 22", r"`sum \@rows` in 4 places"]
    {
        assert!(repo.contains(text), "{text:?} is not in:\n{repo}");
    }
}

#[test]
fn opencodes_variables_are_kept_wherever_they_stand() {
    let machine = machine();
    let file = ".config/opencode/opencode.json";
    let settings = "{\n  \"snapshot\": {env:KEEP},\n  \"instructions\": [\"{env:HOME}/a.md\", {file:./more.json}]\n}\n";
    machine.write(file, settings);
    let machine = machine.installed();
    assert!(machine.read(file).contains("memrepo.md"));
    assert!(machine.read(file).contains("\"snapshot\": {env:KEEP},"));
    machine.memrepo(&["uninstall", "--yes"]).ok();
    assert_eq!(machine.read(file), settings);
}

#[test]
fn a_qwen_note_has_its_type_outside_that_types_folder_too() {
    let digests = ["feedback/logbook.md", "logbook.md"].map(|file| {
        let machine = machine().with_four();
        let body = "Read the logbook at the start of each session, and bring it up to date at the end. ".repeat(6);
        let note = format!("---\nname: Logbook\ndescription: Read the logbook first\ntype: feedback\n---\n\n{body}\n");
        machine.write(format!(".qwen/memories/{file}"), note);
        let machine = machine.installed();
        let lines: Vec<String> =
            machine.read(CODEX).lines().filter(|line| line.contains("logbook")).map(str::to_owned).collect();
        lines
    });
    assert!(!digests[0].is_empty());
    assert_eq!(digests[0], digests[1]);
}

#[test]
fn what_an_earlier_qwen_saved_is_collected_without_the_users_instructions() {
    let machine = machine().with_four();
    let file = "# Rules\n\n- Answer in French.\n\n## Qwen Added Memories\n- The user keeps bees on the roof.\n";
    machine.write(".qwen/QWEN.md", file);
    let machine = machine.installed();
    assert!(machine.read(CODEX).contains("keeps bees"));
    assert!(!machine.text_under(REPO).contains("French"));
    assert!(!machine.read(".qwen/rules/memrepo.md").contains("keeps bees"));
    assert_eq!(machine.read(".qwen/QWEN.md"), file);
}

#[test]
fn a_letta_agent_that_starts_to_upload_gives_back_what_it_was_given() {
    let machine = machine().with_five().installed();
    machine.remembers("Is allergic to walnuts");
    assert!(machine.text_under(LETTA).contains("walnuts"));
    machine.git(LETTA, &["config", "letta.memoryRepository.url", &machine.bare_remote("backup.git")]);
    machine.memrepo(&["sync"]).ok();
    assert!(!machine.text_under(LETTA).contains("walnuts"));
    machine.follow_advice("", &machine.memrepo(&["status"]).ok(), "memrepo install --harness");
    assert!(machine.text_under(LETTA).contains("walnuts"));
}

#[test]
fn a_letta_agent_that_uploads_is_neither_read_nor_written_unasked() {
    let machine = machine().with_five();
    machine.append(format!("{LETTA}/system/human.md"), "\n- Keeps bees\n");
    machine.commit_all(LETTA);
    machine.git(LETTA, &["config", "letta.memoryRepository.url", &machine.bare_remote("backup.git")]);
    let before = machine.files(LETTA);
    let machine = machine.installed();
    machine.remembers("Is allergic to walnuts");
    machine.memrepo(&["adapt"]).ok();
    assert!(machine.files(LETTA) == before && !machine.text_under(REPO).contains("bees"));
}
