//! What every digest chooses from. An entry's section follows from what it is about, not from where it was saved.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use memrepo_adapters::About;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Entry, Fact, Kind};
use memrepo_memory::project::Checkout;
use memrepo_memory::{RepoPath, Scope};

use super::projects::{self, SharedNotes};
use super::ranks::{self, Ties};
use crate::native::Harness;
use crate::render::{Candidate, Context};
use crate::report::{Reason, Section};
use crate::repos::RepoId;
use crate::state::ledger::State;

/// A learned entry longer than this is left to `recall`, unless it is about the user.
const SHORT: usize = 400;

/// What this machine adds to what the repos say.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub checkouts: &'a [Checkout],
    pub harnesses: &'a [Harness],
    /// When each checkout's memory was last added to.
    pub used: &'a BTreeMap<PathBuf, u64>,
    /// Notes that can get no room are read too, so that each placement has its entry.
    pub reads_all: bool,
}

#[derive(Default)]
pub struct DigestInputs {
    root: Vec<Candidate>,
    user: Vec<Candidate>,
    pointers: Vec<Candidate>,
    feedback: Vec<Candidate>,
    learned: Vec<Candidate>,
    index: Vec<Candidate>,
    /// How many projects on this machine have memory.
    pub projects: usize,
    /// The notes that were saved in a project and hold in every other.
    pub from_projects: Vec<RepoPath>,
}

impl DigestInputs {
    pub fn new(cx: Context, machine: Machine) -> Result<Self> {
        let own = cx.repos.own();
        let shared = projects::shared_notes(cx.app, &own.tip, own.projects()?, machine.checkouts)?;
        let here = projects::on_this_machine(cx, machine)?;
        let notes = SharedNotes::of(cx, &shared, &here, machine.reads_all)?;
        let (mut user, mut learned) = (Vec::new(), Vec::new());
        for path in cx.repos.own().tip.paths().filter(|path| path.learned_from().is_some()) {
            let [about_user, other] = learned_in(cx, machine, path)?;
            user.push(about_user);
            learned.push(other);
        }
        user.push(notes.user);
        Ok(Self {
            root: root(cx)?,
            // A profile starts with the name, while a list of lessons ends with the latest.
            user: ranks::in_fair_shares(user, Ties::FirstWritten),
            pointers: projects::pointers(cx, machine, &here)?,
            projects: here.len(),
            feedback: ranks::in_fair_shares(notes.feedback, Ties::LastWritten),
            learned: ranks::in_fair_shares(learned, Ties::LastWritten),
            index: index(cx)?,
            from_projects: shared
                .into_iter()
                .map(|(note, _)| note)
                .filter(|note| note.scope() != Scope::User)
                .collect(),
        })
    }

    /// In their order of claim on the room.
    pub fn sections(&self) -> [(Section, &[Candidate]); 6] {
        [
            (Section::Root, &self.root),
            (Section::User, &self.user),
            (Section::Pointers, &self.pointers),
            (Section::Feedback, &self.feedback),
            (Section::Learned, &self.learned),
            (Section::Index, &self.index),
        ]
    }
}

fn root(cx: Context) -> Result<Vec<Candidate>> {
    let mut of_repos = Vec::new();
    for id in cx.repos.ids().filter(|id| cx.gate(*id).is_open()) {
        let repo = &cx.repos[id];
        let Some(document) = repo.tip.document(&RepoPath::root())? else { continue };
        let mut candidates = Candidate::all_in(cx.gate(id), &RepoPath::root(), &document);
        if let Some(name) = &repo.name {
            for candidate in &mut candidates {
                let inner = candidate.heading.take().map(|heading| format!(" / {heading}")).unwrap_or_default();
                candidate.heading = Some(format!("From the {name} repo{inner}"));
            }
        }
        of_repos.push(candidates);
    }
    Ok(ranks::in_fair_shares(of_repos, Ties::LastWritten))
}

fn index(cx: Context) -> Result<Vec<Candidate>> {
    let Some(root) = cx.repos.own().tip.document(&RepoPath::root())? else { return Ok(Vec::new()) };
    // A project's name and notes are for that project's conversations. Those on this machine get a pointer.
    let is_user_wide = |line: &Entry| {
        let target = Pointer::parse(&line.text).and_then(|pointer| RepoPath::new(pointer.target).ok());
        target.is_none_or(|path| path.scope() == Scope::User)
    };
    let lines = Entry::blocks_of(&RepoPath::root(), &root).filter(|line| line.kind == Kind::IndexLine);
    Ok(lines.filter(is_user_wide).map(|line| Candidate::of(cx.gate(RepoId::OWN), &line)).collect())
}

/// The entries of a `learned/` file: those about the user, and the others.
fn learned_in(cx: Context, machine: Machine, path: &RepoPath) -> Result<[Vec<Candidate>; 2]> {
    let Some(document) = cx.repos.own().tip.document(path)? else { return Ok(Default::default()) };
    let adapter = path.learned_from().and_then(memrepo_adapters::adapter);
    let in_files = about_own_files(machine, path);
    let (mut user, mut other) = (Vec::new(), Vec::new());
    for mut candidate in Candidate::all_in(cx.gate(RepoId::OWN), path, &document) {
        let Some(entry) = candidate.entry() else { continue };
        let headings = &entry.headings.sections;
        let about = About::from_tag(&entry.meta)
            .or_else(|| in_files.get(&entry.fact).copied())
            .or_else(|| {
                adapter.map_or_else(|| About::of_headings(headings), |adapter| adapter.about_headings(headings))
            })
            .unwrap_or_else(|| adapter.map_or_else(|| About::of_text(&entry.text), |own| own.about_text(&entry.text)));
        let is_too_long = about != About::User && entry.text.len() > SHORT;
        if about == About::Agent {
            candidate.bar(Reason::AgentsOwn);
        } else if is_too_long || entry.leans_on_previous() {
            candidate.bar(Reason::TooLong);
        }
        if about == About::User { user.push(candidate) } else { other.push(candidate) }
    }
    Ok([user, other])
}

/// What the files of a harness on this machine say about those of its entries that have no `about`.
fn about_own_files(machine: Machine, learned: &RepoPath) -> HashMap<Fact, About> {
    let mut known = HashMap::new();
    for harness in machine.harnesses.iter().filter(|harness| learned.learned_from() == Some(harness.adapter().name())) {
        for file in &harness.record.files {
            let mut own = file.state.seen.iter().filter(|seen| seen.state == State::Own).peekable();
            if own.peek().is_some()
                && let Some(about) = harness.adapter().about_file(&file.path)
            {
                known.extend(own.map(|seen| (seen.fact, about)));
            }
        }
    }
    known
}
