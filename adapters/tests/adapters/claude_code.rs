use std::path::PathBuf;

use memrepo_adapters::Grant;
use memrepo_memory::format::Fact;
use memrepo_memory::project::Checkout;
use serde_json::json;

use crate::home::{Home, assert_says};

fn started() -> Home {
    let home = Home::of("claude-code");
    home.mkdir(".claude");
    home
}

fn checkout(root: impl Into<PathBuf>, remote: &str) -> Checkout {
    Checkout { root: root.into(), remote: Some(format!("example.com/{remote}")), is_git: true, ..Checkout::default() }
}

fn folders(home: &Home) -> Vec<String> {
    home.short(home.layout().projects.iter().map(|project| &project.dir))
}

/// The folder that Claude Code keeps for a project with a short ASCII path.
fn folder_of(home: &Home, project: &str) -> String {
    let slug = home.path(project).to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!(".claude/projects/{slug}")
}

#[test]
fn the_digest_is_a_rules_file_in_the_configured_folder() {
    let mut home = started();
    assert_eq!(home.outlets(), [".claude/rules/memrepo.md"]);
    home.mkdir("other");
    home.set("CLAUDE_CONFIG_DIR", "~/other");
    assert_eq!(home.outlets(), ["other/rules/memrepo.md"]);
    assert_eq!(home.skills_dir(), "other/skills");
}

#[test]
fn slugs_count_utf16_units_and_long_ones_end_in_a_hash() {
    let mut home = started();
    home.checkouts = vec![checkout("/Code/a_b.c/日😀", "a")];
    assert_eq!(folders(&home), [".claude/projects/-Code-a-b-c----/memory"]);
    // The name that 2.1.358 gave to this path.
    home.checkouts = vec![checkout(format!("/tmp/ad-slug/{}/é😀", "a".repeat(200)), "a")];
    assert_eq!(folders(&home), [format!(".claude/projects/-tmp-ad-slug-{}-adqx42/memory", "a".repeat(187))]);
}

#[test]
fn a_folder_of_two_projects_or_of_none_is_unmatched_if_it_holds_notes() {
    let mut home = started();
    home.write(".claude/projects/-a-b/memory/MEMORY.md", "- x");
    home.write(".claude/projects/-gone/memory/deep/note.md", "x");
    home.write(".claude/projects/-empty/memory/data.json", "");
    home.checkouts = vec![checkout("/a/b", "one"), checkout("/a.b", "two")];
    assert!(folders(&home).is_empty());
    assert_eq!(home.short(&home.layout().unmatched), [".claude/projects/-a-b/memory", ".claude/projects/-gone/memory"]);

    home.checkouts[1] = checkout("/a.b", "one");
    assert_eq!(folders(&home), [".claude/projects/-a-b/memory"]);
    assert_eq!(home.layout().unmatched.len(), 1);
}

#[test]
fn settings_move_the_folder_in_order_of_precedence() {
    let mut home = started();
    home.checkouts = vec![checkout(home.path("shop"), "shop")];
    let own = folder_of(&home, "shop");
    home.write(".claude/settings.json", r#"{"autoMemoryDirectory": "relative"}"#);
    assert_eq!(folders(&home), [format!("{own}/memory")]);
    home.write(".claude/settings.json", "\u{feff}{\r\n// mine\r\n\"autoMemoryDirectory\": \"~/user\",\r\n}");
    assert_eq!(folders(&home), ["user"]);
    home.write("shop/.claude/settings.json", r#"{"autoMemoryDirectory": "~/team"}"#);
    assert_eq!(folders(&home), ["user"], "Claude Code has never run in this clone");
    home.mkdir(&own);
    assert_eq!(folders(&home), ["team"]);
    home.write("shop/.claude/settings.local.json", r#"{"autoMemoryDirectory": "~/local"}"#);
    assert_eq!(folders(&home), ["local"]);

    home.mkdir("local/.git");
    assert!(folders(&home).is_empty());
    assert_says(&home.layout().notes[0], &["Git repository"]);
}

#[test]
fn a_variable_replaces_the_slug() {
    let mut home = started();
    home.checkouts = vec![checkout("/a", "a")];
    home.set("CLAUDE_CODE_PROJECT_DIR_NAME", "chosen");
    assert_eq!(folders(&home), [".claude/projects/chosen/memory"]);
}

#[test]
fn one_projects_broken_settings_skip_only_that_project() {
    let mut home = started();
    home.write("shop/.claude/settings.local.json", "{");
    home.checkouts = vec![checkout(home.path("shop"), "shop"), checkout("/a", "a")];
    assert_eq!(folders(&home), [".claude/projects/-a/memory"]);
    assert_says(&home.layout().notes[0], &["settings.local.json"]);
}

#[test]
fn checkouts_come_from_the_project_list_and_else_only_to_explain_a_memory_folder() {
    let home = started();
    ["listed", "known", "headless", "typed", "idle"].iter().for_each(|dir| home.mkdir(dir));
    let listed = ["listed", "known", "gone"].map(|dir| (home.path(dir).to_str().unwrap().to_owned(), json!({})));
    home.write(".claude.json", &json!({"projects": serde_json::Map::from_iter(listed)}).to_string());
    for dir in ["headless", "idle"] {
        let transcript = format!("{{\"type\":\"mode\"}}\n{}\n", json!({"cwd": home.path(dir)}));
        home.write(&format!("{}/a.jsonl", folder_of(&home, dir)), &transcript);
    }
    let history = ["idle", "typed"].map(|dir| json!({"project": home.path(dir)}).to_string());
    home.write(".claude/history.jsonl", &history.join("\n"));
    ["headless", "typed"].iter().for_each(|dir| home.write(&format!("{}/memory/a.md", folder_of(&home, dir)), "x"));

    let found = home.adapter.recorded_checkouts(&home.roots(None)[0], &home.env, &[home.path("known")]);
    assert_eq!(home.short(&found), ["headless", "listed", "typed"]);
}

#[test]
fn imports_are_escaped_without_changing_the_fact() {
    let admit = |text| started().adapter.admit(text);
    for (text, escaped) in [
        ("@team.md has it", r"\@team.md has it"),
        ("Ask **@ops** or\n@~/notes.md", "Ask **\\@ops** or\n\\@~/notes.md"),
        ("Run `curl -d @../body.json x`", r"Run `curl -d \@../body.json x`"),
        ("An open ` and @file", r"An open ` and \@file"),
    ] {
        assert_eq!(admit(text).unwrap(), escaped);
        assert_eq!(Fact::of(escaped), Fact::of(text));
    }
    for text in ["Write to ops@example.com", "Run `npm i @types/node`", "`@../a`", "3 @ 5", r"\@done"] {
        assert_eq!(admit(text).unwrap(), text);
    }
    assert!(admit(r"See \\@../file").is_err());
}

#[test]
fn a_note_is_sourced_to_its_conversation() {
    let drafts = started().drafts("a.md", "---\nmetadata:\n  originSessionId: abc\n---\nBuilds are slow.\n");
    assert_eq!(drafts[0].meta.get("conversation"), Some("abc"));
}

#[test]
fn grants_name_four_commands_as_the_agent_types_them() {
    let mut home = started();
    home.tool = "/my bin/memrepo";
    let typed = if cfg!(windows) { r#"/"my bin"/memrepo"# } else { "'/my bin/memrepo'" };
    let lists = home.layout().grants.into_iter().map(|grant| match grant {
        Grant::Json(memrepo_adapters::JsonEdit { keys, values, .. }) => {
            format!("{} {}", keys.join("."), values.join(", "))
        }
        Grant::File(file) => panic!("{file:?}"),
    });
    assert_eq!(
        lists.map(|list| list.replace(typed, "M")).collect::<Vec<_>>(),
        [
            "permissions.allow Bash(M recall *), Bash(M remember *), Bash(M forget *), Bash(M sync *)",
            "sandbox.excludedCommands M recall *, M remember *, M forget *, M sync *"
        ]
    );
}

#[test]
fn a_cached_plugin_counts_only_while_it_is_enabled() {
    let home = started();
    let skill = ".claude/plugins/cache/market/memrepo/0.1.0/memrepo";
    home.mkdir(skill);
    for enabled in [true, false] {
        home.write(".claude/settings.json", &json!({"enabledPlugins": {"memrepo@market": enabled}}).to_string());
        assert_eq!(home.looks_for_skill_in(skill), enabled);
    }
}
