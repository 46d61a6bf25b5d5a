//! What every digest chooses from.

use std::cmp::Reverse;

use anyhow::Result;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Draft, Entry, Kind, Metadata};
use memrepo_memory::project::Checkout;
use memrepo_memory::{RepoPath, Scope};

use crate::app::routing;
use crate::render::{Candidate, Context};
use crate::report::Reason;
use crate::repos::RepoId;

/// A learned entry longer than this is left to `recall`.
const SHORT: usize = 400;

#[derive(Default)]
pub struct DigestInputs {
    pub root: Vec<Candidate>,
    pub pointers: Vec<Candidate>,
    /// Newest first.
    pub learned: Vec<Candidate>,
    pub index: Vec<Candidate>,
}

impl DigestInputs {
    pub fn new(cx: Context, checkouts: &[Checkout]) -> Result<Self> {
        Ok(Self { root: root(cx)?, index: index(cx)?, learned: learned(cx)?, pointers: pointers(cx, checkouts)? })
    }
}

fn root(cx: Context) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for id in cx.repos.ids().filter(|id| cx.repos[*id].trusted) {
        let repo = &cx.repos[id];
        for entry in repo.tip.entries_in(&RepoPath::root())? {
            let mut candidate = Candidate::of(id, &entry);
            if let Some(name) = &repo.name {
                let inner = candidate.heading.map(|heading| format!(" / {heading}")).unwrap_or_default();
                candidate.heading = Some(format!("From the {name} repo{inner}"));
            }
            candidates.push(candidate);
        }
    }
    Ok(candidates)
}

fn index(cx: Context) -> Result<Vec<Candidate>> {
    let Some(root) = cx.repos.own().tip.document(&RepoPath::root())? else { return Ok(Vec::new()) };
    // A project's name and notes are for that project's conversations. Those on this machine get a pointer.
    let is_user_wide = |line: &Entry| {
        let target = Pointer::parse(&line.text).and_then(|pointer| RepoPath::new(pointer.target).ok());
        target.is_none_or(|path| path.scope() == Scope::User)
    };
    let lines = Entry::blocks_of(&RepoPath::root(), &root).filter(|line| line.kind == Kind::IndexLine);
    Ok(lines.filter(is_user_wide).map(|line| Candidate::of(RepoId::OWN, &line)).collect())
}

fn learned(cx: Context) -> Result<Vec<Candidate>> {
    let tip = &cx.repos.own().tip;
    let mut dated = Vec::new();
    for path in tip.paths().filter(|path| path.learned_from().is_some()) {
        // Numbered steps stay together and in order, so all count as being where the first is.
        let mut first_step = None;
        for entry in tip.entries_in(path)? {
            let mut candidate = Candidate::of(RepoId::OWN, &entry);
            if !cx.app.config.trusts_file(path) {
                candidate.barred = Some(Reason::UntrustedHarness);
            } else if entry.text.len() > SHORT || entry.leans_on_previous() {
                candidate.barred = Some(Reason::TooLong);
            }
            let age = (entry.meta.date(Metadata::ADDED), entry.index);
            first_step = match candidate.draft.number.as_deref() {
                None => None,
                Some("1." | "1)") => Some(age),
                Some(_) => first_step.or(Some(age)),
            };
            dated.push((Reverse(first_step.unwrap_or(age)), candidate));
        }
    }
    dated.sort_by_key(|(age, _)| *age);
    Ok(dated.into_iter().map(|(_, candidate)| candidate).collect())
}

fn pointers(cx: Context, checkouts: &[Checkout]) -> Result<Vec<Candidate>> {
    let mut lines = Vec::new();
    for (name, root, other) in cx.app.other_repos() {
        let writing = if other.read_only { String::new() } else { format!(", and `remember --to {name}` saves to it") };
        lines.push(format!("The shared repo `{name}` is at {}. `recall` searches it too{writing}.", root.display()));
    }
    for checkout in checkouts.iter().filter(|checkout| !routing::is_excluded(cx.app, checkout)) {
        let Some(repo) = cx.repos.of_project(cx.app, checkout).map(|id| &cx.repos[id]) else { continue };
        if let Some(scope) = repo.projects()?.find(checkout) {
            lines.push(format!(
                "The project at {} has its own memory: run `recall` there, or read {}.",
                checkout.root.display(),
                scope.memory_file().to_path(&repo.root).display()
            ));
        }
    }
    Ok(lines.iter().map(|line| Candidate::new(Draft::bullet(line))).collect())
}
