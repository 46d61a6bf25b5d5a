//! `recall` with no words, in a project.

use std::path::{Path, PathBuf};

use crate::render::changed::Changed;
use anyhow::Result;
use memrepo_adapters::Context;
use memrepo_memory::atomic;
use memrepo_memory::folder::Folder;
use memrepo_memory::project::Checkout;
use memrepo_memory::project::gone::Files;
use memrepo_memory::repo::Snapshot;
use memrepo_memory::search::folders_of_project;
use memrepo_memory::{RepoPath, Scope};

use crate::app::App;
use crate::render::Gate;
use crate::render::briefing::{BRIEFING_BYTES, Briefing};
use crate::session::Fresh;

/// What is kept free for the lines about what is stale or waiting.
const NOTICES_BYTES: usize = 1100;

/// The briefing from each repo that has memory of the project, then the root `MEMORY.md` in what room is left.
/// `None` in a folder that is no Git checkout and has no memory.
pub fn text(app: &App, repos: &[(String, PathBuf)], checkout: &Checkout, fresh: &Fresh) -> Result<Option<String>> {
    let gate = Gate::of_authors(&app.config);
    let digest = callers_digest(app);
    let code = Files::of(&app.env.cwd);
    let mut briefings = Vec::new();
    for (_, root) in repos {
        let unsaved = fresh.tips.iter().find(|(held, _)| held == root).map(|(_, tip)| tip);
        for scope in folders_of_project(root, unsaved, checkout)? {
            let files = unsaved.cloned().map_or_else(|| read(root, &scope), Ok)?;
            briefings.push(Briefing::of(gate, root, &files, &scope)?.beside(&digest).in_checkout(&code));
        }
    }
    briefings.retain(|briefing| !briefing.is_empty());
    if briefings.is_empty() && !checkout.is_git {
        return Ok(None);
    }
    let room = BRIEFING_BYTES - NOTICES_BYTES;
    let mut parts: Vec<String> = briefings.iter().map(|briefing| briefing.for_output(room / briefings.len())).collect();
    if briefings.is_empty() {
        parts.push(
            "This project has no memory yet. `remember --project` saves to it, and `recall WORDS` searches the rest."
                .to_owned(),
        );
    }
    let left = room.saturating_sub(parts.iter().map(|part| part.len() + 2).sum());
    parts.extend(Briefing::of_root(gate, &read(&app.repo, &Scope::User)?, &digest, left)?);
    Ok(Some(parts.join("\n\n")))
}

/// The pairs of entries, for the user or in this project, of which one may outdate the other.
pub fn changed(app: &App, checkout: Option<&Checkout>) -> Result<Changed> {
    let projects =
        checkout.map(|checkout| folders_of_project(&app.repo, None, checkout)).transpose()?.unwrap_or_default();
    let is_on_the_way = |dir: &RepoPath| {
        ["learned", "projects"].contains(&dir.as_str())
            || projects.iter().any(|scope| scope.prefix() == format!("{dir}/"))
    };
    let mut folder = Folder::list_where(&app.repo, is_on_the_way)?;
    folder.files.retain(RepoPath::is_inbox);
    Changed::find(Gate::of_authors(&app.config), &app.repo, &folder.snapshot()?.0, &projects)
}

/// A project's Markdown files as they are on the disk, or for the user's scope the root `MEMORY.md`.
fn read(root: &Path, scope: &Scope) -> Result<Snapshot> {
    let prefix = scope.prefix();
    let is_on_the_way = |dir: &RepoPath| {
        *scope != Scope::User && (dir.as_str() == "projects" || format!("{dir}/").starts_with(&prefix))
    };
    let mut folder = Folder::list_where(root, is_on_the_way)?;
    folder.files.retain(|path| match scope {
        Scope::User => *path == RepoPath::root(),
        project => path.is_markdown() && path.scope() == *project,
    });
    Ok(folder.snapshot()?.0)
}

/// What the agent that runs this command has in its prompt already. Empty if that cannot be told.
fn callers_digest(app: &App) -> String {
    let layout = || {
        let adapter = memrepo_adapters::adapter(app.caller()?)?;
        let root = adapter.roots(&app.env, None).ok()?.into_iter().next()?;
        adapter.describe(&root, &Context::for_reading(&app.env, &[])).ok()
    };
    let files = layout().into_iter().flat_map(|layout| layout.files);
    files.filter(|file| file.outlet.is_some()).filter_map(|file| atomic::text_of(&file.path)).collect()
}
