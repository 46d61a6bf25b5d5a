//! OpenClaw. The quirks are those of 2026.9.6.

mod entries;
mod setup;
mod tags;

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Block, Document, Draft};

use crate::config;
use crate::{
    About, Adapter, Budget, Context, Copies, Env, FileSpec, Fixed, Layout, Outlet, ProjectTag, Root, Shape, Skills,
    Store, Unit, conversations, find, skills,
};
use setup::Setup;

/// The other files that share `bootstrapTotalMaxChars` with `AGENTS.md`.
const LOADED_AFTER: [&str; 5] = ["SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md"];

pub struct OpenClaw;

impl Adapter for OpenClaw {
    fn name(&self) -> &'static str {
        "openclaw"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        setup::roots(env, named)
    }

    /// It writes its files in the first person.
    fn about_headings(&self, headings: &[String]) -> Option<About> {
        let is_on_itself = |heading: &String| ["about me", "关于我"].contains(&heading.to_lowercase().as_str());
        if headings.iter().any(is_on_itself) { Some(About::Agent) } else { About::of_headings(headings) }
    }

    fn conversations(&self, root: &Root, env: &Env) -> Vec<Store> {
        let folder = Setup::of(root, env).map(|setup| setup.folder_of(root));
        folder.map(|folder| conversations::pi::stores_of_openclaw(&folder)).unwrap_or_default()
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let (workspace, env) = (&root.dir, context.env);
        let setup = Setup::of(root, env)?;
        let mut layout = Layout { skills: Some(skills(&setup, workspace, env)), ..Layout::default() };

        layout.audience = crate::audience::in_settings(setup.config.get(&["channels"]), "channels");
        if setup.is_undecided(root) {
            layout.waiting =
                Some("it has several agents: name yours with `memrepo install --harness openclaw:ID`".to_owned());
            return Ok(layout);
        }
        // Files that are there before its first run cancel that run's set-up, and its own AGENTS.md with it.
        let agents = workspace.join("AGENTS.md");
        let seeds_nothing = *setup.config.get(&["agents", "defaults", "skipBootstrap"]) == true;
        if !(agents.exists() || seeds_nothing && workspace.is_dir()) {
            layout.waiting = Some("no workspace yet: start OpenClaw once, then run `memrepo adapt`".to_owned());
            return Ok(layout);
        }
        if agents.is_symlink() {
            layout.notes.push(format!(
                "OpenClaw refuses to load {} because it is a link: replace it with a copy",
                env.abbreviate(&agents)
            ));
        }

        // Group chats and sub-agents see AGENTS.md, so entries go there only on request.
        let template = if context.inline { "openclaw/digest" } else { "openclaw/preamble" };
        let limits = vec![agents_limit(&setup, root, context.inline)?];
        let outlet = Some(Outlet { template, limits, entries: context.inline });
        layout.block_is_in_agents_file = true;
        layout.files.push(FileSpec { path: agents, shape: Shape::Block { at_top: false }, outlet, writable: true });
        // An outside edit between two of the agent's own takes either file out of the prompt for good.
        layout.files.extend(["MEMORY.md", "USER.md"].map(|file| FileSpec::native(workspace.join(file), false)));

        if workspace.join("memory").is_symlink() {
            layout.notes.push(format!(
                "OpenClaw searches nothing in {} because it is a link, so it finds neither its notes nor our copies: replace it with a folder",
                env.abbreviate(&workspace.join("memory"))
            ));
        }
        let dir = workspace.join("memory/memrepo");
        // The workspace is a Git repository, which may be pushed somewhere less private.
        layout.fixed.push(Fixed { path: dir.join(".gitignore"), template: "openclaw/gitignore" });
        layout.copies = Some(Copies {
            dir,
            template: "openclaw/copy",
            name: copy_name,
            index: None,
            limits: Vec::new(),
            max_files: 200,
            max_bytes: 512 << 10,
        });
        layout.imports = daily_notes(workspace);
        layout.untouched = vec!["MEMORY.md", "USER.md", "its daily notes", "its config"];
        Ok(layout)
    }

    fn admit(&self, text: &str) -> Result<String, &'static str> {
        if tags::is_in(text) {
            return Err("OpenClaw would take its `project:` comment as an order to hide it and the lines after it");
        }
        Ok(text.to_owned())
    }

    fn read(&self, _file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        entries::read(document, block)
    }

    fn projects_of(&self, document: &Document, block: &Block) -> Vec<ProjectTag> {
        tags::of_entry(document, block)
    }

    /// What it learns can come from the web, or from strangers in a chat.
    fn is_trusted(&self) -> bool {
        false
    }
}

/// Past its limit a file loses its middle. Past the total it is `MEMORY.md`, loaded last, that is cut.
fn agents_limit(setup: &Setup, root: &Root, inline: bool) -> Result<Budget> {
    let each = setup.limit(root, "bootstrapMaxChars")?.unwrap_or(20_000);
    let total = setup.limit(root, "bootstrapTotalMaxChars")?.unwrap_or(60_000);
    let size = |file: &&str| {
        memrepo_memory::atomic::text_of(&root.dir.join(file)).map_or(0, |text| Unit::Utf16.measure(&text).min(each))
    };
    // The preamble alone is small, and worth its room.
    let others: usize = if inline { LOADED_AFTER.iter().map(size).sum() } else { 0 };
    Ok(Budget::new(each.min(total.saturating_sub(others)), Unit::Utf16))
}

fn skills(setup: &Setup, workspace: &Path, env: &Env) -> Skills {
    let own = setup.state.join("skills");
    let mut others = vec![workspace.join("skills"), skills::shared_dir(workspace)];
    let extra = config::list(setup.config.get(&["skills", "load", "extraDirs"]));
    others.extend(extra.iter().filter_map(config::text).map(|dir| env.expand(dir)));
    let switches: [&[&str]; 2] = [&["plugins", "enabled"], &["plugins", "entries", skills::NAME, "enabled"]];
    if switches.iter().all(|keys| *setup.config.get(keys) != false) {
        others.push(setup.state.join("extensions").join(skills::NAME));
    }
    // It skips `~/.agents/skills` when its state is anywhere but the default folder.
    if setup.state == env.home.join(".openclaw") { Skills::shared(env, own, others) } else { Skills::new(own, others) }
}

fn starts_with_date(name: &str) -> bool {
    let fits = |(byte, shape): (u8, u8)| if shape == b'-' { byte == b'-' } else { byte.is_ascii_digit() };
    name.len() >= 10 && name.bytes().zip("0000-00-00".bytes()).all(fits)
}

/// A file named by date, at any depth, may be promoted into `MEMORY.md` and so come back as something learned.
/// Names that already start with `_` get another, so that no two notes share a copy.
fn copy_name(path: &RepoPath) -> String {
    let file = path.file_name();
    let folder = &path.as_str()[..path.as_str().len() - file.len()];
    let mark = if starts_with_date(file.trim_start_matches('_')) { "_" } else { "" };
    format!("{folder}{mark}{file}{}", if file.ends_with(".md") { "" } else { ".md" })
}

/// Only the top of `memory/`: below it are dreams, imports from other harnesses and our copies.
fn daily_notes(workspace: &Path) -> Vec<PathBuf> {
    let is_daily = |name: &str| starts_with_date(name) && name.ends_with(".md");
    find::children(&workspace.join("memory")).into_iter().filter(|file| is_daily(find::file_name(file))).collect()
}
