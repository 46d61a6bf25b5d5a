//! Keeping each project in one folder of its repo.

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::project::{Checkout, Split, UNITING, is_project_index};

use super::Session;
use crate::app::{App, routing};
use crate::repos::{OpenRepo, RepoId};

impl Session<'_> {
    /// Unites the folders that one project has in a repo.
    /// If that fails, the command goes on with the folders as they are.
    pub(super) fn unite_projects(&mut self, id: RepoId) -> Result<()> {
        let (app, repo) = (&*self.app, &mut self.repos[id]);
        if repo.read_only || app.further_repo(&repo.root).is_some_and(|other| other.fetch_only) {
            return Ok(());
        }
        join_by_name(app, repo, &self.checkouts)?;
        let (projects, mut torn) = (repo.projects()?, Vec::new());
        for checkout in self.checkouts.iter().filter(|checkout| projects.all_of(checkout).len() > 1) {
            if routing::route(app, checkout) == repo.name.as_deref() && !routing::is_excluded(app, checkout) {
                torn.push(checkout);
            }
        }
        if torn.is_empty() && next_split(repo)?.is_none() {
            return Ok(());
        }
        let before = repo.tip.clone();
        let moves = match unite(repo, &torn) {
            Ok(moves) => moves,
            Err(error) => {
                repo.tip = before;
                repo.reread_projects();
                app.out.warn(format!(
                    "one project has two folders in {}, which cannot be united: {error:#}",
                    app.show(&repo.root)
                ));
                return Ok(());
            }
        };
        let body = moves.iter().map(|split| format!("Move {split}\n")).collect();
        repo.commit(&Message { body, ..Message::new(Action::Lint, UNITING) })?;
        mention(app, repo, &moves);
        Ok(())
    }
}

/// Gives a folder that names no project, such as `projects/shop/`, to the one project here that is called so.
/// An agent that has only the skill and plain Git writes such folders.
fn join_by_name(app: &App, repo: &mut OpenRepo, checkouts: &[Checkout]) -> Result<()> {
    let indexes: Vec<RepoPath> = repo.tip.paths().filter(|path| is_project_index(path)).cloned().collect();
    for scope in indexes.iter().map(RepoPath::scope) {
        if !repo.projects()?.keys_of(&scope).is_empty() || repo.tip.document(&scope.memory_file())?.is_none() {
            continue;
        }
        let namesakes: Vec<&Checkout> =
            checkouts.iter().filter(|checkout| checkout.is_git && checkout.goes_by(&scope)).collect();
        let Some(checkout) = namesakes.first() else { continue };
        let is_only_one = namesakes.iter().all(|other| other.key() == checkout.key());
        if is_only_one && routing::route(app, checkout) == repo.name.as_deref() && !routing::is_excluded(app, checkout)
        {
            repo.tip.open_project(&scope, checkout)?;
            repo.commit(&Message::new(Action::Lint, format!("Name the project of {}", scope.prefix())))?;
            let verb = if repo.preview { "would be" } else { "is now" };
            app.out.note(format!(
                "{} {verb} the memory of the project at {}.",
                scope.prefix(),
                app.show(&checkout.root)
            ));
        }
    }
    Ok(())
}

/// `torn` are the checkouts that only this machine knows to have several folders, each under another of their keys.
fn unite(repo: &mut OpenRepo, torn: &[&Checkout]) -> Result<Vec<Split>> {
    for checkout in torn {
        for scope in repo.projects()?.all_of(checkout) {
            repo.tip.open_project(&scope, checkout)?;
        }
    }
    repo.reread_projects();
    let mut moves = Vec::new();
    while let Some(split) = next_split(repo)? {
        if let Some(git) = &repo.repo {
            let overruled = git.overruled(&repo.tip, &split, repo.removals()?)?;
            repo.tip.forget(&overruled)?;
        }
        repo.tip.unite(&split)?;
        repo.reread_projects();
        moves.push(split);
    }
    repo.tip.require_no_secrets()?;
    Ok(moves)
}

fn next_split(repo: &OpenRepo) -> Result<Option<Split>> {
    let projects = repo.projects()?;
    let mut split = projects.splits().into_iter().next();
    if split.is_none() && !projects.is_empty() {
        for stray in repo.tip.stray_folders() {
            split = split.or(projects.heir(&stray, repo.removals()?.aliases()));
        }
    }
    Ok(split)
}

fn mention(app: &App, repo: &OpenRepo, moves: &[Split]) {
    let verb = if repo.preview { "Would move" } else { "Moved" };
    for split in moves {
        app.out.note(format!("{verb} {split} in {}, since they are one project.", app.show(&repo.root)));
    }
}
