//! Devin CLI, which has no memory on disk. It has not been run: this follows its docs of late 2026.

use std::path::PathBuf;

use anyhow::Result;
use memrepo_memory::real_path;

use crate::{
    Adapter, Budget, Context, Env, FileSpec, Grant, JsonEdit, Layout, Root, Shape, Skills, Spellings, Unit, find,
    skills,
};

/// Each always-on file loses what comes after this. Users measured it; the changelog says twice as much.
const LIMIT: Budget = Budget::new(16_384, Unit::Bytes);

pub struct Devin;

impl Adapter for Devin {
    fn name(&self) -> &'static str {
        "devin"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let documented = env.home.join(".config/devin");
        let moved = env.path(if cfg!(windows) { "APPDATA" } else { "XDG_CONFIG_HOME" }).map(|dir| dir.join("devin"));
        let dir = moved.filter(|dir| dir.is_dir() || !documented.is_dir()).unwrap_or(documented);
        find::sole_root(env, named, self.name(), "devin", Root::at(dir))
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let home = &context.env.home;
        // Creating the usual name might hide the singular one.
        let file =
            find::first_file(&root.dir, &["AGENTS.md", "AGENT.md"]).unwrap_or_else(|| root.dir.join("AGENTS.md"));
        // Of Claude Code's rules Devin loads only CLAUDE.md, and Claude Code's digest is in `rules/`, so Devin needs
        // its own. Where a link makes the two one file, a block there would reach both harnesses twice.
        let is_shared = real_path(&file).is_some_and(|real| Some(real) == real_path(&home.join(".claude/CLAUDE.md")));
        let file = if is_shared {
            FileSpec::digest(home.join(".devin/rules/memrepo.md"), Shape::Owned, "devin/rule", vec![LIMIT])
        } else {
            FileSpec::digest(file, Shape::Block { at_top: true }, "devin/digest", vec![LIMIT])
        };
        let channels = find::children(&home.join(".codeium")).into_iter().map(|channel| channel.join("skills"));
        let tool = Spellings::of(context.tool, home).tool;
        let rules = crate::GRANTED.iter().map(|verb| format!("Exec({tool} {verb})")).collect();
        Ok(Layout {
            grants: vec![Grant::Json(JsonEdit::list(root.dir.join("config.json"), &["permissions", "allow"], rules))],
            skills: Some(Skills::shared(
                context.env,
                root.dir.join("skills"),
                channels.chain(skills::claude_dir(context)).chain(plugin_skills(context.env)),
            )),
            files: vec![file],
            untouched: vec!["its hosted memory"],
            ..Layout::default()
        })
    }
}

/// The folders of skills in its cache of plugins, which has a folder for each source and version.
fn plugin_skills(env: &Env) -> Vec<PathBuf> {
    let data = env.path(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_DATA_HOME" });
    let data = data.unwrap_or_else(|| env.home.join(".local/share"));
    let sources = find::children(&data.join("devin/cli/plugins/cache"));
    sources.iter().flat_map(|source| find::children(source)).map(|version| version.join("skill")).collect()
}
