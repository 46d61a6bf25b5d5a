//! Letta Code. The quirks are those of 0.34.98, which also runs the agents that 0.32.18 made.

mod agents;
mod kinds;
mod scheme;
mod starter;

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use git2::{Repository, RepositoryState};
use memrepo_memory::format::{Block, Document, Draft};

use crate::config::Config;
use crate::{About, Adapter, Context, Env, Layout, Root, Skills, Store, conversations};

pub struct Letta;

impl Adapter for Letta {
    fn name(&self) -> &'static str {
        "letta"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        agents::roots(env, named)
    }

    fn loads(&self, file: &Path) -> bool {
        let folders: Vec<_> = file.ancestors().skip(1).take_while(|dir| !dir.join(".git").exists()).collect();
        let is_root_layout = file.ancestors().nth(folders.len() + 1).is_some_and(scheme::is_root_layout);
        match folders.last() {
            Some(top) => !is_root_layout && top.ends_with("system"),
            None => is_root_layout,
        }
    }

    fn about_file(&self, file: &Path) -> Option<About> {
        kinds::about_file(file)
    }

    /// The first heading is the name of the file that the entry came from.
    fn about_headings(&self, headings: &[String]) -> Option<About> {
        About::of_headings(headings).or(headings.first().map(|file| kinds::about_name(file)))
    }

    fn writes_as_itself(&self) -> bool {
        true
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["LETTA_AGENT_ID"]
    }

    fn conversations(&self, root: &Root, _env: &Env) -> Vec<Store> {
        let (backend, agent) = (root.dir.ancestors().nth(3), agents::id_of(&root.dir));
        backend
            .zip(agent)
            .map(|(backend, agent)| conversations::pi::stores_of_letta(backend, agent))
            .unwrap_or_default()
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        // It does not read `~/.agents/skills`.
        let skills = Skills::new(context.env.home.join(".letta/skills"), [root.dir.join("skills")]);
        let mut layout = Layout { skills: Some(skills), ..Layout::default() };
        layout.audience = crate::audience::of_letta(&context.env.home.join(".letta/channels"));
        let Some(id) = agents::id_of(&root.dir) else {
            layout.waiting = Some(agents::why_none(context.env));
            return Ok(layout);
        };
        match (agents::uploads(&root.dir), root.by_name) {
            (true, true) => {
                layout.notes.push("this agent uploads its memory, and with it what memrepo puts there".to_owned())
            }
            (true, false) => {
                layout.waiting = Some(format!(
                    "this agent uploads its memory: to let yours go with it, run `memrepo install --harness letta:{id}`"
                ));
            }
            (false, _) => {}
        }
        let unreadable = || {
            let dir = context.env.abbreviate(&root.dir);
            format!(
                "cannot read the Git repository {dir}: see what `git -C {} status` says, or start Letta to mend it",
                memrepo_memory::shell::path(&dir)
            )
        };
        let repo = Repository::open(&root.dir).with_context(unreadable)?;
        let files = scheme::committed(&repo).with_context(unreadable)?;
        scheme::describe(&root.dir, &files, &mut layout)?;
        layout.busy = busy(&repo);
        layout.watched.push(root.dir.clone());
        layout.git = Some(root.dir.clone());
        layout.untouched = vec!["its persona", "its hooks and limits"];
        layout.notes.push("Letta loads a change in its next new conversation, or after `/recompile`".to_owned());
        Ok(layout)
    }

    /// The prompt is built with JavaScript's `replace`, which gives these pairs a meaning.
    fn admit(&self, text: &str) -> Result<String, &'static str> {
        if ["$$", "$&", "$'", "$`"].iter().any(|pair| text.contains(pair)) {
            return Err("Letta garbles `$` before another `$`, an `&`, a quote or a backtick");
        }
        Ok(text.to_owned())
    }

    fn read(&self, file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        if starter::FACTS.contains(&block.fact.0) || scheme::is_index_line(file, &block.text) {
            return None;
        }
        Some(document.draft(block))
    }
}

fn busy(repo: &Repository) -> Option<String> {
    let is_on_main = repo.head().is_ok_and(|head| head.name_bytes() == b"refs/heads/main");
    let why = if is_held(&repo.path().join("letta-memory-operation.lock")) {
        "Letta is working on its memory: wait for it"
    } else if repo.state() != RepositoryState::Clean {
        "a merge or rebase is under way in its memory: finish it"
    } else if !is_on_main {
        "its memory is not on the branch `main`: switch back"
    } else {
        return None;
    };
    Some(format!("{why}, then run `memrepo adapt`"))
}

/// A killed Letta leaves its lock until its next start. Only Linux shows whether the owner lives.
fn is_held(lock: &Path) -> bool {
    let owner = Config::json(lock).ok().and_then(|record| record.get(&["pid"]).as_u64());
    let is_dead = |pid| cfg!(target_os = "linux") && fs::exists(format!("/proc/{pid}")).is_ok_and(|exists| !exists);
    lock.exists() && !owner.is_some_and(is_dead)
}
