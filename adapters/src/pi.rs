//! Pi, and the pi-memory extension. The quirks are those of Pi 1.10.0 and pi-memory 0.3.7.

use std::path::Path;

use anyhow::Result;
use memrepo_memory::format::{Block, Document, Draft};

use crate::{
    Adapter, Channel, Context, Env, FileSpec, Layout, Root, Shape, Skills, Store, blocks, conversations, find,
};

/// Only the first of these that exists is loaded, even if it is empty, so creating one could hide another.
const INSTRUCTIONS: [&str; 5] = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

/// The key of [`Root::paths`] for pi-memory's folder, which does not follow `PI_CODING_AGENT_DIR`.
const MEMORY: &str = "memory";

pub struct Pi;

impl Adapter for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let dir = env.path("PI_CODING_AGENT_DIR").unwrap_or_else(|| env.home.join(".pi/agent"));
        let memory = env.path("PI_MEMORY_DIR").unwrap_or_else(|| env.home.join(".pi/agent/memory"));
        find::sole_root(env, named, self.name(), "pi", Root::at(dir).with(MEMORY, memory))
    }

    fn conversations(&self, root: &Root, _env: &Env) -> Vec<Store> {
        conversations::pi::stores_of_pi(&root.dir)
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let instructions = find::first_file(&root.dir, &INSTRUCTIONS).unwrap_or_else(|| root.dir.join("AGENTS.md"));
        // This file has no limit and needs no extension. pi-memory's loses its middle past 4,000 characters.
        let mut files = vec![FileSpec::digest(instructions, Shape::Block { at_top: false }, "pi/digest", Vec::new())];
        // A later revision keeps user-wide memory in `global/`.
        let folders = root.paths.get(MEMORY).into_iter().flat_map(|dir| [dir.clone(), dir.join("global")]);
        files.extend(folders.filter(|dir| dir.is_dir()).map(|dir| FileSpec::native(dir.join("MEMORY.md"), true)));
        let appended = root.dir.join("APPEND_SYSTEM.md");
        let briefing = Channel {
            would_hide: find::has_text(&appended).then(|| format!("your {}", context.env.abbreviate(&appended))),
            condition: Some("when it is started at the top of a project that you have told it to trust"),
            ..Channel::markdown(&[".pi/APPEND_SYSTEM.md"])
        };
        Ok(Layout {
            briefing: Some(briefing),
            watched: root.paths.get(MEMORY).cloned().into_iter().collect(),
            skills: Some(Skills::shared(context.env, root.dir.join("skills"), [])),
            files,
            untouched: vec!["its settings", "pi-memory's logs and scratchpad"],
            ..Layout::default()
        })
    }

    /// A stamp, `<!-- 2031-04-05 09:30:00 [conversation] -->`, covers all the text down to the next.
    fn read(&self, _file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        let is_stamp = |comment: &String| {
            comment.strip_prefix("last updated:").unwrap_or(comment).trim_start().starts_with(char::is_numeric)
        };
        let stamp = blocks::before(document, block).filter_map(|other| blocks::comment(document, other)).find(is_stamp);
        let conversation = stamp.as_deref().and_then(|stamp| Some(stamp.strip_suffix(']')?.rsplit_once('[')?.1));
        Some(blocks::sourced(document.draft(block), conversation))
    }
}
