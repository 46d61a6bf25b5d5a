//! Kilo, a fork of OpenCode. The quirks are those of 7.7.9.

mod memory;

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::format::{Block, Document, Draft};

use crate::opencode::{self, settings::Settings};
use crate::{Adapter, Context, Env, FileSpec, Layout, Root, Shape, Skills, find, gates, skills};

const NAME: &str = "kilo";
/// The key of [`Root::paths`] for the folder that has a folder of memory for each project.
const MEMORY: &str = "memory";
/// In the order in which they are loaded.
const CONFIG_FILES: [&str; 5] = ["config.json", "kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"];
const BRIEFING: &[&str] = &[".git/memrepo-kilo.md"];

pub struct Kilo;

impl Adapter for Kilo {
    fn name(&self) -> &'static str {
        NAME
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let switches = ["KILO_DISABLE_CLAUDE_CODE", "KILO_DISABLE_CLAUDE_CODE_PROMPT"];
        let data = env.path("XDG_DATA_HOME").unwrap_or_else(|| env.home.join(".local/share"));
        let root = opencode::root(env, "kilo", "KILO_CONFIG_DIR", switches).with(MEMORY, data.join("kilo/memory"));
        // Its rules are there, so that may be the only folder that it has yet.
        let env = &Env { expects_harness: env.expects_harness || env.home.join(".kilo").is_dir(), ..env.clone() };
        find::sole_root(env, named, self.name(), "kilo", root)
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let env = context.env;
        let settings = Settings::read(&root.dir, &CONFIG_FILES, "kilo.json")?;
        // This folder does not follow `XDG_CONFIG_HOME`.
        let dotted = env.home.join(".kilo");
        let other_skills = [dotted.join("skills"), env.home.join(".kilocode/skills")];
        let mut layout = Layout {
            skills: Some(Skills::shared(
                env,
                root.dir.join("skills"),
                other_skills.into_iter().chain(skills::claude_dir(context)),
            )),
            // Creating `AGENTS.md` would hide `~/.claude/CLAUDE.md`.
            files: vec![FileSpec::digest(dotted.join("rules/memrepo.md"), Shape::Owned, "kilo/digest", Vec::new())],
            also_loads: opencode::users_instructions(root, &settings, env),
            briefing: Some(opencode::briefing(BRIEFING)),
            grants: settings.grants(context),
            untouched: vec!["AGENTS.md", "its memory files"],
            ..Layout::default()
        };
        if context.in_projects {
            // Not in the config folder: a file there at its first start makes Kilo take the user for one of an
            // older version, and allow every shell command.
            let settings = Settings::read(&dotted, &CONFIG_FILES[1..3], "kilo.json")?;
            layout.settings.push(settings.instructions(vec![BRIEFING[0].to_owned()]));
        }
        if let Some(folders) = root.paths.get(MEMORY) {
            memory::describe(folders, context, &mut layout);
        }
        Ok(layout)
    }

    fn recorded_checkouts(&self, root: &Root, _: &Env, _: &[PathBuf]) -> Vec<PathBuf> {
        let folders = root.paths.get(MEMORY).map(|folders| find::children(folders)).unwrap_or_default();
        folders.iter().filter_map(|dir| memory::project_of(dir)).collect()
    }

    fn worked_in(&self, unmatched: &Path) -> Vec<PathBuf> {
        Vec::from_iter(memory::project_of(unmatched))
    }

    fn read(&self, _file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        Some(memory::without_key(document.draft(block)))
    }

    fn admit(&self, text: &str) -> Result<String, &'static str> {
        if gates::has_substitution(text) {
            return Err("Kilo would put a variable or a file in the place of its `{env:…}` or `{file:…}`");
        }
        Ok(text.to_owned())
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["KILO_PID"]
    }
}
