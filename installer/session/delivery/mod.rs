//! Whether an entry gets to a harness, and how or why not, as read from the latest plan.

mod omissions;
mod words;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use memrepo_memory::format::link::{self, Pointer};
use memrepo_memory::format::{Entry, Fact, Kind};
use memrepo_memory::{RepoPath, Scope};

pub use self::omissions::{Omission, Omitted};
pub use self::words::Told;
use super::Session;
use crate::app::{resolved, routing};
use crate::native::Harness;
use crate::render::{Escape, Gate, VERBATIM};
use crate::report::{Clash, NotePlacement, Notice, Outcome, Placement, Prompt, PromptKind, Reason, Section, Shift};
use crate::repos::RepoId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Delivery<'a> {
    /// It stands in this file, which the harness loads.
    Given(&'a Path),
    /// The harness loads the same text from memory of its own.
    Own,
    /// This file has its note's description.
    Described(&'a Path),
    /// This file is a copy of its note.
    Copied(&'a Path),
    /// This file names its note.
    Named(&'a Path),
    /// This file is behind, and gets it with the next sync.
    Due(&'a Path),
    /// This file is behind, and loses it with the next sync.
    Leaving(&'a Path),
    /// It was meant for a prompt.
    LeftOut(Reason),
    /// The file that would have it was emptied, and stays so until the user asks.
    Reset,
    /// The harness is set not to load its notes of this project.
    SwitchedOff,
    /// The harness is not served.
    Unserved,
    /// The harness is only pointed at the repo. It may have a copy to search.
    NoDigest(Option<&'a Path>),
    /// The harness loads nothing about this project.
    NoBriefing,
    NoCheckout,
    Excluded,
    Archived,
    /// Its note is opened only by a search.
    InNote,
    /// It introduces a list, or is a blank field.
    NoFact,
    /// The harness loads another's digest, which leaves out what that other knows by itself.
    KnownToLender,
}

/// One harness's plan, arranged for asking about entries.
pub struct Deliveries<'a> {
    session: &'a Session<'a>,
    pub harness: &'a Harness,
    /// Its own, and the digest of another harness if it loads that.
    pub prompts: Vec<&'a Prompt>,
    /// The files that it loads in every conversation, and that a sync will change.
    behind: Vec<&'a Path>,
    /// Its files and folders that were emptied.
    resets: Vec<&'a Path>,
    placements: Vec<&'a Placement>,
    /// That other harness.
    lender: Option<&'a Harness>,
    /// By the entry's file and its place there.
    entries: HashMap<(RepoId, &'a RepoPath, usize), &'a Placement>,
    /// The one placement of each user-wide text that stands for its twins.
    facts: HashMap<Fact, &'a Placement>,
    descriptions: HashMap<&'a RepoPath, &'a Placement>,
    notes: HashMap<(RepoId, &'a RepoPath), &'a NotePlacement>,
    /// The notes that a digest's index names, each with that digest.
    indexed: HashMap<RepoPath, &'a Path>,
    /// Why a project's entries are not meant for this harness, if they are not.
    projects: RefCell<HashMap<(RepoId, Scope), Option<Delivery<'a>>>>,
    /// Whether all of a note passes the gate, which spares asking for each of its entries.
    clean_notes: RefCell<HashMap<(RepoId, RepoPath), bool>>,
}

impl Session<'_> {
    /// For each harness. `adapt` must have run.
    pub fn deliveries(&self) -> Vec<Deliveries<'_>> {
        self.harnesses.iter().map(|harness| Deliveries::new(self, harness)).collect()
    }
}

impl<'a> Deliveries<'a> {
    fn new(session: &'a Session<'a>, harness: &'a Harness) -> Self {
        let given = &harness.report.given;
        let reset = |notice: &'a Notice| match notice {
            Notice::FileReset { file: path, .. } | Notice::FolderReset { dir: path, .. } => Some(path.as_path()),
            _ => None,
        };
        let mut all = Self {
            session,
            harness,
            prompts: given.prompts.iter().collect(),
            placements: given.placements.iter().collect(),
            behind: Vec::new(),
            resets: harness.report.notices.iter().filter_map(reset).collect(),
            lender: None,
            entries: HashMap::new(),
            facts: HashMap::new(),
            descriptions: HashMap::new(),
            notes: given.notes.iter().map(|note| ((note.repo, &note.path), note)).collect(),
            indexed: HashMap::new(),
            projects: RefCell::default(),
            clean_notes: RefCell::default(),
        };
        if let Some((lender, digest)) = borrowed_digest(session, harness) {
            let placements = lender.report.given.placements.iter();
            all.placements.extend(placements.filter(|placement| *placement.file == digest.file));
            all.prompts.insert(0, digest);
            all.lender = Some(lender);
        }
        let behind = all.prompts.iter().filter(|prompt| prompt.is_pending && prompt.checkout.is_none());
        all.behind = behind.map(|prompt| &*prompt.file).collect();
        for placement in all.placements.clone() {
            all.add(placement);
        }
        all
    }

    fn add(&mut self, placement: &'a Placement) {
        let Some((repo, entry)) = &placement.entry else { return };
        // A harness may have two files for one entry, and needs it in only one.
        let keep_better = |held: &mut &'a Placement| {
            if held.outcome.reason().is_some() {
                *held = placement;
            }
        };
        if placement.is_description {
            keep_better(self.descriptions.entry(&entry.path).or_insert(placement));
        } else if entry.kind != Kind::IndexLine {
            keep_better(self.entries.entry((*repo, &entry.path, entry.index)).or_insert(placement));
            if placement.section.is_user_wide() && placement.outcome != Outcome::Known {
                keep_better(self.facts.entry(entry.fact).or_insert(placement));
            }
        } else if placement.section == Section::Index
            && placement.outcome.reason().is_none()
            && let Some(pointer) = Pointer::parse(&entry.text)
            && let Some(note) = link::resolve(pointer.target, |path| self.session.repos.own().tip.exists(path))
        {
            self.indexed.insert(note, &placement.file);
        }
    }

    /// How things stand now.
    pub fn of(&self, repo: RepoId, entry: &Entry) -> Result<Delivery<'a>> {
        let lag = &self.harness.report.given.lag;
        let planned = self.planned(repo, entry)?;
        if let Some(obstacle) = self.obstacle(planned, repo, entry)? {
            return Ok(obstacle);
        }
        let (file, shift) = match planned {
            Delivery::Given(file) | Delivery::Copied(file) => (file, lag.shift(file, &entry.text)),
            Delivery::Described(file) => (file, lag.shift_of_description(file, entry)),
            Delivery::Named(file) => (file, lag.shift(file, entry.path.file_name().trim_end_matches(".md"))),
            Delivery::Own | Delivery::NoFact => return Ok(planned),
            _ => {
                let mut files = self.behind.iter().copied();
                let file = files.find(|file| lag.shift(file, &entry.text) == Some(Shift::Goes));
                return Ok(file.map_or(planned, Delivery::Leaving));
            }
        };
        let is_unlisted = self.harness.report.given.is_unlisted;
        Ok(if is_unlisted || shift == Some(Shift::Comes) { Delivery::Due(file) } else { planned })
    }

    /// What the user or the harness has done to the place where an entry would be, which no sync takes back.
    fn obstacle(&self, planned: Delivery, repo: RepoId, entry: &Entry) -> Result<Option<Delivery<'a>>> {
        let layout = &self.harness.layout;
        if self.resets.is_empty() && layout.switched_off.is_empty() {
            return Ok(None);
        }
        let (projects, scope) = (self.session.repos[repo].projects()?, entry.path.scope());
        let mut folders = layout.projects.iter().filter(|folder| projects.find(&folder.checkout) == Some(&scope));
        let is_reset = |dir: &Path| self.resets.iter().any(|reset| reset.starts_with(dir));
        let is_user_wide = |file: &&Path| layout.projects.iter().all(|folder| !file.starts_with(&folder.dir));
        Ok(match planned {
            Delivery::Own | Delivery::Given(_) | Delivery::Copied(_) | Delivery::Named(_) => {
                folders.any(|folder| layout.switched_off.contains(&folder.dir)).then_some(Delivery::SwitchedOff)
            }
            Delivery::NoDigest(None) | Delivery::Unserved if scope == Scope::User => {
                self.resets.iter().any(is_user_wide).then_some(Delivery::Reset)
            }
            Delivery::NoBriefing | Delivery::InNote | Delivery::Unserved | Delivery::LeftOut(Reason::Deleted) => {
                folders.any(|folder| is_reset(&folder.dir)).then_some(Delivery::Reset)
            }
            _ => None,
        })
    }

    /// How they will stand after a sync.
    fn planned(&self, repo: RepoId, entry: &Entry) -> Result<Delivery<'a>> {
        let given = &self.harness.report.given;
        if entry.path.is_archived() {
            return Ok(Delivery::Archived);
        } else if given.native.contains(&entry.fact) {
            return Ok(Delivery::Own);
        } else if let Some(placement) = self.entries.get(&(repo, &entry.path, entry.index)) {
            return Ok(self.of_placed(placement, entry));
        } else if self.prompts.is_empty() && given.notes.is_empty() {
            return Ok(Delivery::Unserved);
        }
        let note = self.notes.get(&(repo, &entry.path));
        if note.is_none_or(|note| !note.is_copy)
            && let Err(reason) = self.gate(repo).check(entry)
        {
            return Ok(Delivery::LeftOut(reason));
        }
        let note = note.map(|note| self.of_note(note, entry));
        let description = self.descriptions.get(&entry.path).filter(|_| repo == RepoId::OWN);
        if let Some(description) = description
            && description.outcome.reason().is_none()
        {
            return Ok(Delivery::Described(&description.file));
        }
        let is_for_digests =
            entry.path == RepoPath::root() || (repo == RepoId::OWN && entry.path.learned_from().is_some());
        Ok(match (note, description.and_then(|description| description.outcome.reason())) {
            _ if is_for_digests && (given.has_digest || self.lender.is_some()) => Delivery::NoFact,
            (Some(Delivery::Copied(copy)), _) if is_for_digests => Delivery::NoDigest(Some(copy)),
            _ if is_for_digests => Delivery::NoDigest(None),
            (Some(note), _) => note,
            (None, Some(reason)) => Delivery::LeftOut(reason),
            (None, None) => self.of_unplaced(repo, entry)?,
        })
    }

    fn of_placed(&self, placement: &'a Placement, entry: &Entry) -> Delivery<'a> {
        let is_twin = placement.outcome == Outcome::Known && placement.section.is_user_wide();
        if is_twin && self.lender.is_some_and(|lender| lender.report.given.native.contains(&entry.fact)) {
            return Delivery::KnownToLender;
        }
        // The same text was offered in an earlier section, and there may have been no room for it there.
        let placement = if is_twin { self.facts.get(&entry.fact).unwrap_or(&placement) } else { &placement };
        placement.outcome.reason().map_or(Delivery::Given(&placement.file), Delivery::LeftOut)
    }

    /// A copy that is up to date is not rendered again, so the plan does not list what that leaves out.
    fn of_note(&self, note: &'a NotePlacement, entry: &Entry) -> Delivery<'a> {
        match note.left_out {
            Some(reason) => Delivery::LeftOut(reason),
            None if !note.is_copy => Delivery::Named(&note.file),
            None if note.dropped.contains(&entry.fact) => Delivery::LeftOut(Reason::Deleted),
            None => self.refusal_in_copy(note.repo, entry).map_or(Delivery::Copied(&note.file), Delivery::LeftOut),
        }
    }

    fn gate(&self, repo: RepoId) -> Gate<'a> {
        Gate::new(&self.session.app.config, &self.session.repos, repo)
    }

    fn refusal_in_copy(&self, repo: RepoId, entry: &Entry) -> Option<Reason> {
        let adapter = self.harness.adapter();
        let gate = self.gate(repo).to(adapter.name());
        let escape: Escape = if entry.path.scope() == Scope::User { &|text| adapter.admit(text) } else { VERBATIM };
        let mut clean_notes = self.clean_notes.borrow_mut();
        let is_clean = clean_notes
            .entry((repo, entry.path.clone()))
            .or_insert_with(|| gate.admit_whole(&entry.path, entry.document.bytes(), escape).is_some());
        // What the harness wrote into its note before the repo was shared stays there.
        let refusal = if *is_clean { None } else { gate.admit_block(entry, escape).err() };
        refusal.filter(|reason| *reason != Reason::UntrustedRepo)
    }

    fn of_unplaced(&self, repo: RepoId, entry: &Entry) -> Result<Delivery<'a>> {
        let scope = entry.path.scope();
        if scope == Scope::User {
            let digest = self.indexed.get(&entry.path).filter(|_| repo == RepoId::OWN);
            return Ok(digest.map_or(Delivery::InNote, |digest| Delivery::Named(digest)));
        }
        let key = (repo, scope);
        if !self.projects.borrow().contains_key(&key) {
            let obstacle = self.why_unbriefed(repo, &key.1)?;
            self.projects.borrow_mut().insert(key.clone(), obstacle);
        }
        let obstacle = self.projects.borrow()[&key];
        Ok(obstacle.unwrap_or(if entry.path.is_inbox() { Delivery::NoFact } else { Delivery::InNote }))
    }

    /// Why the harness loads nothing about a project, if it does not.
    pub fn why_unbriefed(&self, repo: RepoId, scope: &Scope) -> Result<Option<Delivery<'a>>> {
        let Session { app, repos, checkouts, .. } = self.session;
        let projects = repos[repo].projects()?;
        let mut obstacle = Delivery::NoCheckout;
        for checkout in checkouts.iter().filter(|checkout| projects.find(checkout) == Some(scope)) {
            let prompts = &self.harness.report.given.prompts;
            if routing::is_excluded(app, checkout) || repos.of_project(app, checkout) != Some(repo) {
                obstacle = Delivery::Excluded;
            } else if prompts.iter().any(|prompt| prompt.checkout.as_ref() == Some(&checkout.root)) {
                return Ok(None);
            } else {
                obstacle = Delivery::NoBriefing;
            }
        }
        Ok(Some(obstacle))
    }
}

/// The digest that a harness loads though it was written for another, as OpenCode does Claude Code's.
fn borrowed_digest<'a>(session: &'a Session, harness: &Harness) -> Option<(&'a Harness, &'a Prompt)> {
    let file = harness.report.notices.iter().find_map(|notice| match notice {
        Notice::DigestOfAnother(file) | Notice::SharedFile { file, clash: Clash::Served } => Some(resolved(file)),
        _ => None,
    })?;
    let is_it = |prompt: &&Prompt| prompt.kind == PromptKind::Digest && resolved(&prompt.file) == file;
    let mut others = session.harnesses.iter().filter(|other| !std::ptr::eq(*other, harness));
    others.find_map(|other| Some((other, other.report.given.prompts.iter().find(is_it)?)))
}

impl Delivery<'_> {
    /// Lower for what comes closer to the model.
    pub fn distance(self) -> u8 {
        match self {
            Self::Given(_) | Self::Own | Self::Leaving(_) => 0,
            Self::Described(_) => 1,
            Self::Copied(_) | Self::Named(_) => 2,
            _ => 3,
        }
    }
}
