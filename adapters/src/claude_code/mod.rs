//! Claude Code. The quirks are those of 2.1.358.

mod headless;
mod imports;
mod notes;
mod projects;
mod subagents;
mod version;

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::format::{Block, Document, Draft};

use crate::config::{self, Config};
use crate::{
    About, Adapter, Context, Env, FileSpec, Grant, Headless, JsonEdit, Layout, Root, Shape, Skills, Spellings, Store,
    blocks, conversations, find, skills,
};

pub const NAME: &str = "claude-code";

pub struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let dir = env.path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| env.home.join(".claude"));
        let mut root = Root::at(dir);
        if let Some(dir) = env.path("CLAUDE_CODE_REMOTE_MEMORY_DIR") {
            root = root.with(projects::REMOTE_MEMORY, dir);
        }
        find::sole_root(env, named, NAME, "claude", root)
    }

    fn conversations(&self, root: &Root, _env: &Env) -> Vec<Store> {
        conversations::claude_code::stores(&root.dir)
    }

    fn headless(&self, _: &Root) -> Result<Option<Headless>> {
        Ok(Some(headless::headless()))
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["CLAUDECODE"]
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let dir = &root.dir;
        let settings = Config::json(&dir.join("settings.json"))?;
        let plugins = config::pairs(settings.get(&["enabledPlugins"])).filter(|(_, enabled)| **enabled == true);
        // A rules file loads whole in every project, even with auto memory off, and needs no edit to a user's file.
        let rules = FileSpec::digest(dir.join("rules/memrepo.md"), Shape::Owned, "claude-code/digest", Vec::new());
        let users = [vec![dir.join("CLAUDE.md")], find::rules_beside(&rules.path)].concat();
        let mut layout = Layout {
            // It does not read `~/.agents/skills`.
            skills: Some(Skills::new(dir.join("skills"), skills::cached_plugins(dir, plugins.map(|(id, _)| id)))),
            files: vec![rules],
            included: imports::of(&users, context.env),
            also_loads: users,
            grants: grants(&settings.path, &Spellings::of(context.tool, &context.env.home).tool_from_home),
            watched: projects::homes(root).iter().map(|projects| projects.join("*/memory")).collect(),
            untouched: vec!["CLAUDE.md", "CLAUDE.local.md", "its memory switches"],
            ..Layout::default()
        };
        projects::describe(root, &settings, context, &mut layout);
        subagents::describe(root, context, &mut layout);
        Ok(layout)
    }

    fn why_too_old(&self, root: &Root, env: &Env) -> Option<String> {
        version::why_too_old(env, &root.dir)
    }

    fn recorded_checkouts(&self, root: &Root, env: &Env, known: &[PathBuf]) -> Vec<PathBuf> {
        projects::recorded(&root.dir, env, known)
    }

    fn worked_in(&self, unmatched: &Path) -> Vec<PathBuf> {
        projects::worked_in(unmatched).into_iter().collect()
    }

    fn about_file(&self, file: &Path) -> Option<About> {
        subagents::owns(file).then_some(About::Agent)
    }

    fn loads(&self, file: &Path) -> bool {
        !subagents::owns(file)
    }

    fn admit(&self, text: &str) -> Result<String, &'static str> {
        imports::escape(text)
    }

    fn read(&self, _file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        Some(blocks::sourced(document.draft(block), document.frontmatter().get(notes::CONVERSATION).as_deref()))
    }
}

fn grants(settings: &Path, tool: &str) -> Vec<Grant> {
    // Rules are matched against the command as it is typed, which is as the digest gives it.
    let commands: Vec<String> = crate::GRANTED.iter().map(|command| format!("{tool} {command} *")).collect();
    let list = |keys, values| Grant::Json(JsonEdit::list(settings.to_owned(), keys, values));
    vec![
        list(&["permissions", "allow"], commands.iter().map(|command| format!("Bash({command})")).collect()),
        // With the OS sandbox on, an allowed command still cannot write to the repo.
        // Making the repo writable instead would open it to every command.
        list(&["sandbox", "excludedCommands"], commands.clone()),
    ]
}
