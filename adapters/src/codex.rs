//! Codex. The quirks are those of 0.177.3.

mod handbook;
mod headless;

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::format::{Block, Document, Draft};

use crate::config::{self, Config};
use crate::{
    About, Adapter, Carrier, Channel, Context, Env, FileSpec, Fixed, Grant, Headless, Layout, ProjectTag, Root, Shape,
    Skills, Store, conversations, find, skills,
};

/// `version = "v2"` switches from the first to the second. Notes left in the other are still the user's.
const MEMORY_FOLDERS: [&str; 2] = ["memories", "memories_v2"];
const SUMMARY: &str = "memory_summary.md";

pub struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        find::sole_root(env, named, self.name(), "codex", Root::at(home(env)))
    }

    /// Notes reach the prompt only hours later, reworded, and only with memories switched on.
    fn loads(&self, _: &Path) -> bool {
        false
    }

    /// This heading of its summary is an index of its own files.
    fn about_headings(&self, headings: &[String]) -> Option<About> {
        match headings.first().map(String::as_str) {
            Some("What's in Memory") => Some(About::Agent),
            _ => About::of_headings(headings),
        }
    }

    fn conversations(&self, root: &Root, _env: &Env) -> Vec<Store> {
        conversations::codex::stores(&root.dir)
    }

    fn headless(&self, root: &Root) -> Result<Option<Headless>> {
        headless::headless(&root.dir).map(Some)
    }

    fn lists_user_facts(&self) -> bool {
        true
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["CODEX_THREAD_ID"]
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let dir = &root.dir;
        // An override with any text in it hides AGENTS.md. An empty one is passed over, so filling it would hide that file.
        let hiding = dir.join("AGENTS.override.md");
        let instructions = if find::has_text(&hiding) { hiding } else { dir.join("AGENTS.md") };
        // The global file is never cut, and does not count against a project's 32 KiB.
        let mut files =
            vec![FileSpec::digest(instructions, Shape::Block { at_top: false }, "codex/digest", Vec::new())];

        // A model rewrites these folders, and Codex replaces any `.git` in them, so we only read there.
        let folders = MEMORY_FOLDERS.map(|folder| dir.join(folder));
        let watched: Vec<PathBuf> = folders.iter().map(|folder| folder.join("extensions/ad_hoc/notes")).collect();
        let notes = watched.iter().flat_map(|folder| find::markdown(folder));
        files.extend(notes.map(|note| FileSpec::native(note, false)));

        let config = Config::toml(&dir.join("config.toml"))?;
        Ok(Layout {
            briefing: Some(briefing(dir, &config, context.env)),
            watched,
            skills: Some(Skills::new(skills::shared_dir(&context.env.home), own_skills(dir, &config))),
            files,
            // Writable roots would not do: they have no effect in a read-only session, the default of `codex exec`.
            grants: vec![Grant::File(Fixed { path: dir.join("rules/memrepo.rules"), template: "codex/rules" })],
            imports: folders
                .iter()
                .flat_map(|folder| [SUMMARY, handbook::FILE].map(|name| folder.join(name)))
                .filter(|file| file.is_file())
                .collect(),
            untouched: vec!["config.toml", "its memories folder"],
            ..Layout::default()
        })
    }

    fn read(&self, file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        let is_version_line = file.ends_with(SUMMARY) && block.line == 1 && matches!(block.text.trim(), "v1" | "v2");
        let is_log = file.ends_with(handbook::FILE) && !handbook::is_lesson(block);
        (!is_version_line && !is_log).then(|| document.draft(block))
    }

    fn projects_of(&self, document: &Document, block: &Block) -> Vec<ProjectTag> {
        handbook::projects_of(document, block)
    }
}

pub fn home(env: &Env) -> PathBuf {
    env.path("CODEX_HOME").unwrap_or_else(|| env.home.join(".codex"))
}

/// Every `AGENTS.md` that Codex would read in a project either hides the team's or is hidden by it.
fn briefing(dir: &Path, config: &Config, env: &Env) -> Channel {
    let key = "developer_instructions";
    // A project's value replaces that of a profile too.
    let profiles = find::children(dir).into_iter().filter(|file| find::file_name(file).ends_with(".config.toml"));
    let profiles: Vec<Config> = profiles.filter_map(|file| Config::toml(&file).ok()).collect();
    let hidden = [config].into_iter().chain(&profiles).find(|config| config.text(&[key]).is_some());
    Channel {
        names: &[".codex/config.toml"],
        carrier: Carrier::Toml { key },
        template: "codex/briefing",
        would_hide: hidden.map(|config| format!("your `{key}` in {}", env.abbreviate(&config.path))),
        condition: Some("in a project that you have told it to trust"),
    }
}

/// The folders of skills that only Codex reads: its own, and our plugin's if that is enabled.
fn own_skills(dir: &Path, config: &Config) -> Vec<PathBuf> {
    let enabled = config::pairs(config.get(&["plugins"])).filter(|(_, plugin)| plugin["enabled"] != false);
    [skills::cached_plugins(dir, enabled.map(|(id, _)| id)), vec![dir.join("skills")]].concat()
}

pub fn has_skill_of_its_own(env: &Env) -> bool {
    let dir = home(env);
    // Several harnesses ask on every command, so the config is parsed only if there is a plugin to look up.
    let config = if dir.join("plugins/cache").is_dir() { Config::toml(&dir.join("config.toml")).ok() } else { None };
    let folders = config.map_or_else(|| vec![dir.join("skills")], |config| own_skills(&dir, &config));
    folders.iter().any(|folder| folder.join(skills::NAME).join("SKILL.md").is_file())
}
