//! Which files the page has, and what it says about the others.

use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::Document;

use crate::app::output::{count, thousands};
use crate::repos::{OpenRepo, RepoId};
use crate::session::Session;

/// A browser loads and searches this much without a wait.
const MOST_ENTRIES: usize = 25_000;
const MOST_BYTES: usize = 16 << 20;

pub struct Chosen {
    pub repo: RepoId,
    pub path: RepoPath,
    pub document: Arc<Document>,
}

/// The files that fit, repo by repo. Room goes to those that prompts are made from first, and to the archive last.
pub fn choose(session: &Session, gaps: &mut Vec<String>) -> Result<Vec<Chosen>> {
    let mut files = Vec::new();
    for repo in session.repos.ids() {
        let paths = session.repos[repo].tip.paths().filter(|path| path.is_markdown() && !path.is_hidden());
        files.extend(paths.map(|path| (repo, path.clone())));
    }
    files.sort_by_key(|(_, path)| (path.is_archived(), !path.is_inbox()));
    let mut chosen = Vec::new();
    let mut dropped = Vec::new();
    let mut room = (MOST_ENTRIES, MOST_BYTES);
    let mut lost = 0;
    for (repo, path) in files {
        let Some(document) = session.repos[repo].tip.document(&path)? else { continue };
        let entries = document.entries().count();
        if let Some(left) = room.0.checked_sub(entries).zip(room.1.checked_sub(document.bytes().len())) {
            room = left;
            chosen.push(Chosen { repo, path, document });
        } else {
            lost += entries;
            dropped.push(session.repos[repo].label(&path));
        }
    }
    if !dropped.is_empty() {
        gaps.push(format!(
            "The page holds up to {} entries and {} MiB of text, so it leaves out {} in {}: {}. `memrepo recall` searches them all.",
            thousands(MOST_ENTRIES),
            MOST_BYTES >> 20,
            count(lost, "entry", "entries"),
            count(dropped.len(), "file", "files"),
            first_few(&dropped)
        ));
    }
    chosen.sort_by_key(|file| file.repo.number());
    Ok(chosen)
}

fn first_few(names: &[String]) -> String {
    const NAMED: usize = 5;
    let more = if names.len() > NAMED { " and more" } else { "" };
    format!("{}{more}", names[..names.len().min(NAMED)].join(", "))
}

/// A sentence for each kind of file that a repo has and the page cannot show.
pub fn unshown_files(open: &OpenRepo) -> Result<Vec<String>> {
    let tip = &open.tip;
    let git = open.repo()?;
    let mut gaps = Vec::new();
    let unreadable = tip.unreadable().into_keys().chain(tip.sealed().map(|(path, _)| path.clone()));
    let unreadable: Vec<String> = unreadable.map(|path| open.label(&path)).collect();
    if !unreadable.is_empty() {
        gaps.push(format!("These cannot be read, and `memrepo lint` says why: {}.", first_few(&unreadable)));
    }
    let scripts = tip.paths().filter(|path| !path.is_markdown() && !path.is_hidden());
    let scripts: Vec<String> = scripts.map(|path| open.label(path)).collect();
    if !scripts.is_empty() {
        gaps.push(format!("Files that are not Markdown are not shown: {}.", first_few(&scripts)));
    }
    let edited = if git.is_interrupted() { 0 } else { git.uncommitted()?.len() };
    if edited > 0 {
        let files = count(edited, "file", "files");
        gaps.push(format!("Hand edits to {files} are not shown until you run `memrepo commit{}`.", open.flag()));
    }
    Ok(gaps)
}
