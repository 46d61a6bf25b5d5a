//! OpenCode, which has no memory of its own. The quirks are those of 1.19.5.

pub mod settings;

use std::path::PathBuf;

use anyhow::Result;

use self::settings::Settings;
use crate::{
    Adapter, Channel, Context, Env, FileSpec, Layout, Root, Shape, Skills, Store, conversations, find, skills,
};

/// In the order in which they are loaded.
const CONFIG_FILES: [&str; 3] = ["config.json", "opencode.json", "opencode.jsonc"];
const BRIEFING: &[&str] = &[".git/memrepo-opencode.md"];

pub struct OpenCode;

impl Adapter for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let switches = ["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"];
        let root = root(env, "opencode", "OPENCODE_CONFIG_DIR", switches);
        find::sole_root(env, named, self.name(), "opencode", root)
    }

    fn conversations(&self, _root: &Root, env: &Env) -> Vec<Store> {
        let data = env.path("XDG_DATA_HOME").unwrap_or_else(|| env.home.join(".local/share"));
        conversations::opencode::stores(&data.join("opencode"))
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let env = context.env;
        let settings = Settings::read(&root.dir, &CONFIG_FILES, "opencode.json")?;
        // Creating `AGENTS.md` would hide `~/.claude/CLAUDE.md`, and one that exists is often a link to it.
        let digest = root.dir.join("memrepo.md");
        let mut listed = vec![env.abbreviate(&digest)];
        if context.in_projects {
            listed.push(BRIEFING[0].to_owned());
        }
        let other_skills = [root.dir.join("skill"), env.home.join(".opencode/skills")];
        Ok(Layout {
            skills: Some(Skills::shared(
                env,
                root.dir.join("skills"),
                other_skills.into_iter().chain(skills::claude_dir(context)),
            )),
            files: vec![FileSpec::digest(digest, Shape::Owned, "opencode/digest", Vec::new())],
            also_loads: users_instructions(root, &settings, env),
            briefing: Some(briefing(BRIEFING)),
            settings: vec![settings.instructions(listed)],
            // Unless the user has said otherwise, it runs every command unasked.
            grants: if settings.restricts_commands() { settings.grants(context) } else { Vec::new() },
            untouched: vec!["AGENTS.md"],
            ..Layout::default()
        })
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        // Kilo sets `OPENCODE` too.
        &["OPENCODE_PID"]
    }
}

/// The keys of [`Root::paths`] for the user's instructions, and for what is loaded where that file does not exist.
const AGENTS: &str = "agents";
const FALLBACK: &str = "fallback";

/// The root of OpenCode or a fork, which use `~/.config` on every system. `moved_by` moves only `AGENTS.md`.
pub fn root(env: &Env, folder: &str, moved_by: &str, fallback_switches: [&str; 2]) -> Root {
    let dir = env.path("XDG_CONFIG_HOME").unwrap_or_else(|| env.home.join(".config")).join(folder);
    let agents = env.path(moved_by).unwrap_or_else(|| dir.clone()).join("AGENTS.md");
    let root = Root::at(dir).with(AGENTS, agents);
    if fallback_switches.iter().any(|switch| matches!(env.var(switch), Some("1" | "true"))) {
        return root;
    }
    root.with(FALLBACK, env.home.join(".claude/CLAUDE.md"))
}

/// The user-wide files that it loads at the user's wish.
pub fn users_instructions(root: &Root, settings: &Settings, env: &Env) -> Vec<PathBuf> {
    let first = [AGENTS, FALLBACK].iter().filter_map(|key| root.paths.get(*key)).find(|file| file.is_file());
    first.cloned().into_iter().chain(settings.listed_files(env)).collect()
}

/// A relative path in the user's `instructions` is looked for from the working folder up to the checkout's root.
pub fn briefing(names: &'static [&'static str]) -> Channel {
    Channel {
        condition: Some("in a project's main checkout, and not in a linked work tree"),
        ..Channel::markdown(names)
    }
}
