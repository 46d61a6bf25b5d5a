//! Keeping each project in one folder of its repo.

use anyhow::Result;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::project::{Checkout, Split, UNITING};

use super::Session;
use crate::app::App;
use crate::pattern;
use crate::shelf::Shelf;

impl Session<'_> {
    /// Unites the folders that one project has in the repo at this place.
    /// If that fails, the command goes on with the folders as they are.
    pub(super) fn unite_projects(&mut self, at: usize) -> Result<()> {
        let (app, shelf) = (&*self.app, &mut self.shelves[at]);
        if shelf.read_only || app.further_repo(&shelf.root).is_some_and(|other| other.fetch_only) {
            return Ok(());
        }
        let (projects, mut torn) = (shelf.projects()?, Vec::new());
        for checkout in self.checkouts.iter().filter(|checkout| projects.all_of(checkout).len() > 1) {
            if pattern::route(app, checkout) == shelf.name.as_deref() && !pattern::is_excluded(app, checkout) {
                torn.push(checkout);
            }
        }
        if torn.is_empty() && next_split(shelf)?.is_none() {
            return Ok(());
        }
        let before = shelf.tip.clone();
        let moves = match unite(shelf, &torn) {
            Ok(moves) => moves,
            Err(error) => {
                shelf.tip = before;
                shelf.reread_projects();
                app.out.warn(format!(
                    "one project has two folders in {}, which cannot be united: {error:#}",
                    app.show(&shelf.root)
                ));
                return Ok(());
            }
        };
        let body = moves.iter().map(|split| format!("Move {split}\n")).collect();
        shelf.commit(&Message { body, ..Message::new(Action::Lint, UNITING) })?;
        mention(app, shelf, &moves);
        Ok(())
    }
}

/// `torn` are the checkouts that only this machine knows to have several folders, each under another of their keys.
fn unite(shelf: &mut Shelf, torn: &[&Checkout]) -> Result<Vec<Split>> {
    for checkout in torn {
        for scope in shelf.projects()?.all_of(checkout) {
            shelf.tip.open_project(&scope, checkout)?;
        }
    }
    shelf.reread_projects();
    let mut moves = Vec::new();
    while let Some(split) = next_split(shelf)? {
        if let Some(repo) = &shelf.repo {
            let overruled = repo.overruled(&shelf.tip, &split, shelf.removals()?)?;
            shelf.tip.forget(&overruled)?;
        }
        shelf.tip.unite(&split)?;
        shelf.reread_projects();
        moves.push(split);
    }
    shelf.tip.require_no_secrets()?;
    Ok(moves)
}

fn next_split(shelf: &Shelf) -> Result<Option<Split>> {
    let projects = shelf.projects()?;
    let mut split = projects.splits().into_iter().next();
    if split.is_none() && !projects.is_empty() {
        for stray in shelf.tip.stray_folders() {
            split = split.or(projects.heir(&stray, shelf.removals()?.kin()));
        }
    }
    Ok(split)
}

fn mention(app: &App, shelf: &Shelf, moves: &[Split]) {
    let verb = if shelf.preview { "Would move" } else { "Moved" };
    for split in moves {
        app.out.note(format!("{verb} {split} in {}, since they are one project.", app.show(&shelf.root)));
    }
}
