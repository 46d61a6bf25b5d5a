//! Collect: judging what has changed in a harness since the ledger last saw it, and committing what is new.

mod files;
pub mod import;
mod loss;
mod notes;
mod review;
mod rules;

use std::collections::HashSet;

use anyhow::Result;
use memrepo_memory::format::{Fact, Metadata, hash};
use memrepo_memory::history::{Action, Message};
use memrepo_memory::progress;
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::Kept;
use memrepo_memory::{RepoPath, atomic};

use self::import::tagged::Filing;
pub use self::review::Reviews;
use crate::app::App;
use crate::app::routing::ExcludedPlaces;
use crate::native::{Collected, Harness, Opened};
use crate::render::{self, templates::Templates};
use crate::report::Notice;
use crate::repos::{RepoId, Repos};

/// What the steps of a collect share.
pub struct Context<'a> {
    pub app: &'a App,
    pub repos: &'a mut Repos,
    pub checkouts: &'a [Checkout],
    pub apart: ExcludedPlaces<'a>,
    /// The rules that other harnesses' instruction files have.
    pub rules_elsewhere: HashSet<Fact>,
    pub templates: &'a Templates,
    pub reviews: &'a Reviews,
    /// What was reset is about to be filled again, and so needs no mention.
    pub refill: bool,
    /// A rule that the user has changed back. Its commit says so, or a merge would take it for a stale copy.
    pub changed_back: Option<Fact>,
}

impl Context<'_> {
    fn for_rendering(&self) -> render::Context<'_> {
        render::Context { app: self.app, repos: self.repos, templates: self.templates }
    }
}

/// Commits what a harness has learned. One that fails is reported, leaves the repos as they were, and gives `None`.
pub fn harness(cx: &mut Context, harness: &mut Harness, opened: Opened) -> Result<Option<Collected>> {
    opened.into_collected(|opened| {
        let before: Vec<_> = cx.repos.iter().map(|repo| repo.tip.clone()).collect();
        if let Err(error) = gather(cx, harness, opened) {
            for (repo, tip) in cx.repos.iter_mut().zip(before) {
                repo.tip = tip;
                repo.reread_projects();
            }
            harness.report.fail(&error);
            return Ok(false);
        }
        commit(cx, harness)?;
        let settled = opened.settled_indexes();
        harness.record.files.retain(|record| settled.contains(record.path.as_path()));
        harness.record.files.extend(opened.files.iter().filter_map(|file| file.record(&file.state)));
        for folder in &opened.folders {
            for file in &folder.vacated {
                harness.record.notes.remove(file);
            }
            for note in &folder.notes {
                harness.record.set_note(folder.path_of(&note.name), note.record.clone());
            }
        }
        Ok(true)
    })
}

/// What holds for all of one harness's text that is bound for one repo.
#[derive(Clone, Copy)]
struct Terms {
    /// Nothing is taken just now.
    is_paused: bool,
    /// The ledger's account of the harness was made against this very repo, and not one that it has replaced.
    is_same_repo: bool,
}

/// Edits the tips, and commits nothing.
fn gather(cx: &mut Context, harness: &mut Harness, opened: &mut Opened) -> Result<()> {
    let is_excluded = cx.app.config.excludes(harness.adapter().name(), &harness.report.label);
    if is_excluded {
        harness.report.note(Notice::Excluded);
    }
    let mut of_folders = Vec::new();
    let total = opened.folders.len();
    for (at, folder) in opened.folders.iter_mut().enumerate() {
        progress::doing(format_args!("Collecting project {} of {total}", at + 1));
        let is_paused = is_excluded || cx.repos[folder.repo].read_only;
        let terms = Terms { is_paused, is_same_repo: is_marked(cx, folder.repo, harness) };
        let index = opened.files.iter().find(|file| file.kind.folder() == Some(at));
        notes::collect(cx, harness, folder, index, terms)?;
        cx.repos[folder.repo].tip.release_scope(&folder.scope);
        of_folders.push(terms);
    }
    // With a trusted repo out of reach, its entries in the harnesses would look like news for the user's own.
    let is_blind = cx.repos.unusable.iter().any(|(name, _)| cx.app.config.repos[name].trusted);
    let user_wide = Terms { is_paused: is_excluded || is_blind, is_same_repo: is_marked(cx, RepoId::OWN, harness) };
    progress::doing(format_args!("Collecting from {}", harness.adapter().name()));
    let survey = files::Survey::of(&opened.files);
    for file in &mut opened.files {
        let folder = file.kind.folder().map(|at| &opened.folders[at]);
        let terms = file.kind.folder().map_or(user_wide, |at| of_folders[at]);
        files::collect(cx, harness, file, folder, terms, &survey)?;
        if let Some(folder) = folder {
            cx.repos[folder.repo].tip.release_scope(&folder.scope);
        }
    }
    for folder in &mut opened.folders {
        notes::follow_corrections(cx, folder)?;
    }
    if !user_wide.is_paused {
        file_under_projects(cx, harness, opened)?;
    }
    cx.repos.iter().try_for_each(|repo| repo.tip.require_no_secrets())
}

fn file_under_projects(cx: &mut Context, harness: &mut Harness, opened: &Opened) -> Result<()> {
    let mut tagged = Vec::new();
    for file in &opened.files {
        for unit in file.units().iter().filter(|unit| !unit.projects.is_empty()) {
            let name = file.spec.path.file_name().unwrap_or_default().to_string_lossy();
            tagged.push((RepoPath::new(&name)?, unit));
        }
    }
    let filed = Filing { app: cx.app, checkouts: cx.checkouts, adapter: harness.adapter() }.file(tagged, cx.repos)?;
    for (project, entries) in &filed.added {
        harness.report.count_collected(Some(project), *entries);
    }
    for what in filed.skipped {
        harness.report.note(Notice::TaggedEntry(what));
    }
    Ok(())
}

fn commit(cx: &mut Context, harness: &Harness) -> Result<()> {
    let name = harness.adapter().name();
    let message = match cx.reviews.is_empty() {
        true => Message::new(Action::Collect, format!("Collect from {name}")),
        false => Message::new(Action::Review, format!("Keep what was held from {name}")),
    };
    let message = Message { by: Some(name.to_owned()), ..message };
    if !cx.reviews.is_empty() {
        let mut kept = Kept::default();
        for repo in cx.repos.iter() {
            kept.add_new_in(&repo.tip)?;
        }
        kept.record(&mut cx.repos[RepoId::OWN].tip)?;
    }
    for id in cx.repos.ids() {
        let affirms = cx.changed_back.filter(|_| id == RepoId::OWN);
        cx.repos[id].commit(&Message { affirms, ..message.clone() })?;
    }
    for id in cx.repos.ids().filter(|id| !cx.repos[*id].preview && !cx.repos[*id].read_only) {
        if let Some(mark) = mark(cx, id, harness).filter(|mark| !mark.exists()) {
            _ = atomic::write(&mark, b"", atomic::Options::default());
        }
    }
    Ok(())
}

fn is_marked(cx: &Context, repo: RepoId, harness: &Harness) -> bool {
    mark(cx, repo, harness).is_some_and(|mark| mark.exists())
}

/// The file that says that a harness has been collected into a repo. It outlives a `git reset`, and a new repo lacks it.
fn mark(cx: &Context, repo: RepoId, harness: &Harness) -> Option<std::path::PathBuf> {
    let root = hash(harness.record.root.dir.as_os_str().as_encoded_bytes());
    Some(cx.repos[repo].repo.as_ref()?.private_path(&format!("collected-{root:016x}")))
}

/// The metadata of an entry that is being taken in from `source`, given what it came with.
fn learned_from(source: &str, found: &Metadata) -> Metadata {
    let conversation = found.get(Metadata::CONVERSATION).map(|id| format!("{source}:{id}"));
    let mut meta = Metadata::learned(Some(conversation.as_deref().unwrap_or(source)));
    if found.get(Metadata::ADDED).is_some() {
        meta.remove(Metadata::ADDED);
    }
    meta.unite(found);
    meta.remove(Metadata::DISPUTED);
    meta.remove(Metadata::CONVERSATION);
    meta
}
