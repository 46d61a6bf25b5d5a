//! Cursor, which has no memory on disk. It has not been run: this follows accounts of its docs from late 2026.

use anyhow::Result;

use crate::{Adapter, Context, Env, FileSpec, Layout, Root, Shape, Skills, find, skills};

pub struct Cursor;

impl Adapter for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let program = if env.programs("cursor-agent").next().is_some() { "cursor-agent" } else { "cursor" };
        find::sole_root(env, named, self.name(), program, Root::at(env.home.join(".cursor")))
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let plugin = root.dir.join("plugins/local").join(skills::NAME);
        let others = [plugin, context.env.home.join(".codex/skills")].into_iter().chain(skills::claude_dir(context));
        Ok(Layout {
            skills: Some(Skills::shared(context.env, root.dir.join("skills"), others)),
            // A rule must end in `.mdc`, and loads every time only with `alwaysApply`.
            files: vec![FileSpec::digest(
                root.dir.join("rules/memrepo.mdc"),
                Shape::Owned,
                "cursor/digest",
                Vec::new(),
            )],
            untouched: vec!["your other rules"],
            notes: vec!["Cursor may not load the digest in projects outside your home folder".to_owned()],
            ..Layout::default()
        })
    }
}
