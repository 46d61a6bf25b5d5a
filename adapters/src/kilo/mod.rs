//! Kilo, a fork of OpenCode. The quirks are those of 7.7.9.

use anyhow::Result;

use crate::opencode::{self, settings::Settings};
use crate::{Adapter, Context, Env, FileSpec, Layout, Root, Shape, Skills, find, gates, skills};

/// In the order in which they are loaded.
const CONFIG_FILES: [&str; 5] = ["config.json", "kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"];
const BRIEFING: &[&str] = &[".git/memrepo-kilo.md"];

pub struct Kilo;

impl Adapter for Kilo {
    fn name(&self) -> &'static str {
        "kilo"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let switches = ["KILO_DISABLE_CLAUDE_CODE", "KILO_DISABLE_CLAUDE_CODE_PROMPT"];
        let root = opencode::root(env, "kilo", "KILO_CONFIG_DIR", switches);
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
            grants: vec![settings.grant(context)],
            untouched: vec!["AGENTS.md", "its memory files"],
            ..Layout::default()
        };
        if context.in_projects {
            // Not in the config folder: a file there at its first start makes Kilo take the user for one of an
            // older version, and allow every shell command.
            let settings = Settings::read(&dotted, &CONFIG_FILES[1..3], "kilo.json")?;
            layout.settings.push(settings.instructions(vec![BRIEFING[0].to_owned()]));
        }
        Ok(layout)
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
