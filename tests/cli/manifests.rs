//! The files through which other tools install memrepo, kept in step with Cargo's manifest.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn read(relative: &str) -> String {
    fs::read_to_string(path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}

fn manifest(relative: &str) -> Value {
    serde_json::from_str(&read(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}

fn skill_field(key: &str) -> Option<String> {
    let skill = read("skill/memrepo/SKILL.md");
    let mut lines = skill.lines();
    assert_eq!(lines.next(), Some("---"));
    let mut frontmatter = lines.take_while(|line| *line != "---");
    frontmatter.find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().into()))
}

#[test]
fn every_manifest_has_cargos_name_version_and_description() {
    let marketplace = manifest(".claude-plugin/marketplace.json");
    assert_eq!(marketplace["name"], NAME);
    for package in [
        marketplace["plugins"][0].clone(),
        manifest("skill/.claude-plugin/plugin.json"),
        manifest(".devin-plugin/plugin.json"),
        manifest("npm/memrepo/package.json"),
    ] {
        assert_eq!(package["name"], NAME, "{package}");
        assert_eq!(package["version"], VERSION, "{package}");
        assert_eq!(package["description"], env!("CARGO_PKG_DESCRIPTION"), "{package}");
    }
}

#[test]
fn the_marketplace_and_the_plugin_lead_to_the_one_skill() {
    let listed = &manifest(".claude-plugin/marketplace.json")["plugins"][0];
    assert_eq!(listed["source"], "./skill");
    assert_eq!(listed["skills"], json!(["./memrepo"]));
    assert_eq!(manifest("skill/.claude-plugin/plugin.json")["skills"], listed["skills"]);
    assert_eq!(skill_field("name").unwrap(), NAME);
}

#[test]
fn the_devin_manifest_keeps_the_documented_rules() {
    let plugin = manifest(".devin-plugin/plugin.json");
    let known = "name version description author homepage repository license keywords skills \
                 mcpServers requiredPlugins optionalPlugins forbiddenPlugins";
    for key in plugin.as_object().unwrap().keys() {
        assert!(known.split(' ').any(|name| name == key), "unknown key {key}");
    }
    for key in plugin["author"].as_object().unwrap().keys() {
        assert!(key == "name" || key == "email", "unknown key author.{key}");
    }
    for word in plugin["name"].as_str().unwrap().split(['-', '.']) {
        assert!(!word.is_empty() && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9')));
    }
    let skills = plugin["skills"].as_str().unwrap();
    let stays_inside = |part| matches!(part, Component::CurDir | Component::Normal(_));
    assert!(!skills.starts_with('~') && Path::new(skills).components().all(stays_inside));
    assert!(path(skills).join(NAME).join("SKILL.md").is_file());
}

/// The project's root is Devin's plugin, and Devin gives these to everyone who installs it.
#[test]
fn the_root_has_nothing_else_that_devin_would_load() {
    for name in ["AGENTS.md", "rules", "agents", "hooks.json", ".mcp.json"] {
        assert!(!path(name).exists(), "{name} would reach every Devin user");
    }
}

#[test]
fn the_skills_first_sentence_survives_hermes() {
    let description = skill_field("description").unwrap();
    // Hermes 0.19 shows 60 characters, of which an ellipsis takes three.
    let (sentence, _) = description.split_once(". ").unwrap();
    assert!(sentence.chars().count() <= 57, "{sentence}");
    assert!(sentence.contains("memory"), "{sentence}");
    // Either would change the meaning of an unquoted YAML value.
    assert!(!description.contains(": ") && !description.contains(" #"));
}

/// Claude Code asks before it launches a skill that has this key, and refuses when headless.
#[test]
fn the_skill_asks_for_no_tools() {
    assert_eq!(skill_field("allowed-tools"), None);
}

#[test]
fn npm_has_a_package_for_each_released_binary_and_no_script() {
    let launcher = manifest("npm/memrepo/package.json");
    let workflow = read(".github/workflows/release.yml");
    let platforms = workflow.split("{ platform: ").skip(1);
    let released: Value =
        platforms.map(|rest| (format!("{NAME}-{}", rest.split(',').next().unwrap()), VERSION)).collect();
    assert_eq!(launcher["optionalDependencies"], released);
    assert!(path("npm/memrepo").join(launcher["bin"][NAME].as_str().unwrap()).is_file());
    assert_eq!(launcher.get("scripts"), None);
    assert_eq!(launcher.get("dependencies"), None);
}
