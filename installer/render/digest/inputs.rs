//! What every digest chooses from. An entry's section follows from what it is about, not from where it was saved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Entry, Kind};
use memrepo_memory::project::Checkout;
use memrepo_memory::{RepoPath, Scope};

use super::learned::{Learned, Places};
use super::profile;
use super::projects::{self, SharedNotes};
use super::ranks::{self, Ties};
use crate::app::output::count;
use crate::app::routing::{self, ExcludedPlaces};
use crate::native::Harness;
use crate::render::{Candidate, Context, changed};
use crate::report::{Reason, Section};
use crate::repos::RepoId;

/// An import with more notes gets one line for them all.
const MOST_LINES_AN_IMPORT: usize = 10;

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
    /// The checkouts that nothing may name.
    pub excluded: Vec<Checkout>,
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
        let mut notes = SharedNotes::of(cx, &shared, &here, machine.reads_all)?;
        let places = Places::of(cx, machine.checkouts);
        let mut pointers = projects::pointers(cx, machine, &here)?;
        let (mut user, mut learned) = (Vec::new(), Vec::new());
        for path in cx.repos.own().tip.paths().filter(|path| path.learned_from().is_some()) {
            let of_harness = Learned::of(cx, path, &places, machine.harnesses)?;
            user.push(of_harness.user);
            learned.push(of_harness.other);
            pointers.extend(of_harness.topics);
        }
        for line in notes.user.iter_mut().chain(notes.feedback.iter_mut().flatten()) {
            if places.apart.are_named_in(&line.draft.text) {
                line.bar(Reason::OneProjects);
            }
        }
        let profile = profile::take(cx, &mut notes.user, &places)?;
        user.extend([profile, notes.user]);
        let mut root = root(cx)?;
        let excluded = ExcludedPlaces::of(cx.app, machine.checkouts);
        for line in root.iter_mut().filter(|line| excluded.are_named_in(&line.draft.text)) {
            line.bar(Reason::OneProjects);
        }
        // A profile starts with the name, while a list of lessons ends with the latest.
        let mut user = ranks::in_fair_shares(user, Ties::FirstWritten);
        let mut learned = ranks::in_fair_shares(learned, Ties::LastWritten);
        changed::pair_up(&own.root, &mut [&mut root, &mut user, &mut learned]);
        Ok(Self {
            root,
            user,
            pointers,
            projects: here.len(),
            excluded: machine.checkouts.iter().filter(|each| routing::is_excluded(cx.app, each)).cloned().collect(),
            feedback: ranks::in_fair_shares(notes.feedback, Ties::LastWritten),
            learned,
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
    // So does what a harness has learned, as far as it is not in the digest itself.
    let is_user_wide = |line: &Entry| {
        let target = Pointer::parse(&line.text).and_then(|pointer| RepoPath::new(pointer.target).ok());
        target.is_none_or(|path| path.scope() == Scope::User && !path.as_str().starts_with("learned/"))
    };
    let lines = Entry::blocks_of(&RepoPath::root(), &root).filter(|line| line.kind == Kind::IndexLine);
    let lines: Vec<Entry> = lines.filter(is_user_wide).collect();

    let mut candidates = Vec::new();
    for run in lines.chunk_by(|one, next| import_of(one) == import_of(next)) {
        match import_of(&run[0]).filter(|_| run.len() > MOST_LINES_AN_IMPORT) {
            Some(name) => {
                let notes = count(run.len(), "note", "notes");
                let line = format!("`recall` also finds {notes} that were imported from {name}.");
                candidates.push(Candidate::signed(&line));
            }
            None => candidates.extend(run.iter().map(|line| Candidate::of(cx.gate(RepoId::OWN), line))),
        }
    }
    Ok(candidates)
}

/// The folder under `imported/` that an index line leads into.
fn import_of(line: &Entry) -> Option<&str> {
    let below = Pointer::parse(&line.text)?.target.strip_prefix("imported/")?;
    Some(below.split_once('/')?.0)
}
