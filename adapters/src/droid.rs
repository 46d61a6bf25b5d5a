//! Factory Droid, which has no memory of its own. The quirks are those of 0.215.0.

use anyhow::Result;

use crate::{Adapter, Budget, Channel, Context, Env, FileSpec, Layout, Root, Shape, Skills, Unit, find};

/// All of these are loaded, so creating one hides nothing. A link is skipped without a word.
const INSTRUCTIONS: [&str; 4] = [".factory/AGENTS.md", ".factory/CLAUDE.md", ".agent/AGENTS.md", ".agents/AGENTS.md"];

/// All instruction files share 80,000, less some wrapping for each, and the end is what gets cut.
const LIMIT: Budget = Budget::new(79_000, Unit::Utf16);

pub struct Droid;

impl Adapter for Droid {
    fn name(&self) -> &'static str {
        "droid"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        // The variable stands in for the home, not for `.factory`.
        let home = env.path("FACTORY_HOME_OVERRIDE").unwrap_or_else(|| env.home.clone());
        find::sole_root(env, named, self.name(), "droid", Root::at(home.join(".factory")))
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let env = &Env { home: root.dir.parent().unwrap_or(&root.dir).to_owned(), ..context.env.clone() };
        let skills = Skills::shared(env, root.dir.join("skills"), [env.home.join(".agent/skills")]);
        let briefing = Some(Channel::markdown(&[".factory/AGENTS.md", ".agent/AGENTS.md", ".agents/AGENTS.md"]));
        let mut layout =
            Layout { skills: Some(skills), briefing, untouched: vec!["its settings"], ..Layout::default() };
        layout.also_loads =
            INSTRUCTIONS.iter().map(|file| env.home.join(file)).filter(|file| !file.is_symlink()).collect();
        match layout.also_loads.first().cloned() {
            Some(file) => {
                layout.files.push(FileSpec::digest(file, Shape::Block { at_top: true }, "droid/digest", vec![LIMIT]))
            }
            None => {
                let usual = context.env.abbreviate(&root.dir.join("AGENTS.md"));
                layout.waiting =
                    Some(format!("Droid ignores links: replace {usual} with a copy, then run `memrepo adapt`"));
            }
        }
        Ok(layout)
    }
}
