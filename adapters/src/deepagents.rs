//! Deep Agents Code. The quirks are those of 0.1.88.

use anyhow::{Result, bail};

use crate::config::Config;
use crate::{Adapter, Channel, Context, Env, FileSpec, Layout, Root, Shape, Skills, find, skills};

const DEFAULT_AGENT: &str = "agent";
/// Folders beside the agents' that hold the program's own state.
const RESERVED: [&str; 3] = ["bin", "conversation_history", "plugins"];

pub struct DeepAgents;

impl Adapter for DeepAgents {
    fn name(&self) -> &'static str {
        "deepagents"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let top = env.path("DEEPAGENTS_HOME").unwrap_or_else(|| env.home.join(".deepagents"));
        if !["dcode", "deepagents-code"].iter().any(|program| find::is_present(env, &top, program)) {
            return Ok(Vec::new());
        }
        let exists = |name: &&str| {
            find::is_folder_name(name) && !RESERVED.contains(&name.to_lowercase().as_str()) && top.join(name).is_dir()
        };
        let config = Config::toml(&top.join("config.toml"))?;
        // A configured agent whose folder has gone is passed over.
        let configured = ["default", "recent"].iter().filter_map(|key| config.text(&["agents", key])).find(exists);
        let name = named.or(configured).unwrap_or(DEFAULT_AGENT);
        if name != DEFAULT_AGENT && !exists(&name) {
            bail!("Deep Agents has no agent {name:?} in {}: see `dcode agents list`", env.abbreviate(&top));
        }
        Ok(vec![Root { name: (name != DEFAULT_AGENT).then(|| name.to_owned()), ..Root::at(top.join(name)) }])
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let file = root.dir.join("AGENTS.md");
        let mut layout = Layout {
            skills: Some(Skills::shared(context.env, root.dir.join("skills"), skills::claude_dir(context))),
            briefing: Some(Channel::markdown(&[".deepagents/AGENTS.md"])),
            untouched: vec!["config.toml"],
            ..Layout::default()
        };
        if file.is_symlink() {
            let file = context.env.abbreviate(&file);
            // What the link leads to is some other tool's file, and no memory of this one's.
            layout.waiting = Some(format!("it cannot start while {file} is a link: replace that with a copy"));
        } else {
            // The model saves into the same file, and never sees our markers: comments are taken out of its prompt.
            let block = FileSpec::digest(file.clone(), Shape::Block { at_top: false }, "deepagents/digest", Vec::new());
            layout.block_is_in_agents_file = true;
            layout.files = vec![block, FileSpec::native(file, true)];
        }
        Ok(layout)
    }

    /// Comments go even from code, and one left open would take every entry down to our end marker with it.
    fn admit(&self, text: &str) -> Result<String, &'static str> {
        if text.contains("<!--") { Err("Deep Agents would cut out its HTML comment") } else { Ok(text.to_owned()) }
    }
}
