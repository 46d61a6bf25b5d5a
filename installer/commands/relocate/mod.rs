mod load;

use anyhow::{Result, bail};
use memrepo_memory::format::Entry;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::project::{Checkout, Projects};
use memrepo_memory::repo::{Snapshot, summary};
use memrepo_memory::{RepoPath, Scope};
use serde_json::{Value, json};

pub use self::load::{Load, mention_excluded, mention_left_behind};
use super::{Outcome, entry_json};
use crate::app::output::count;
use crate::app::{App, routing};
use crate::repos::RepoId;
use crate::session::Session;

/// Move facts or whole notes: to a project, a topic, your own memory or another repo
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  memrepo move 3f9a1c20be47 --user\n  memrepo move projects/shop-1a2b3c/deploys.md --topic deploys\n  memrepo move projects/shop-1a2b3c --to team",
    group = clap::ArgGroup::new("destination").required(true).multiple(true),
    group = clap::ArgGroup::new("place")
)]
pub struct Args {
    /// Ids of entries, or paths in the repo of notes or of a project's folder, as `recall` shows them
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// To the memory for every project
    #[arg(long, groups = ["destination", "place"])]
    user: bool,
    /// To the memory of the code project in the current folder
    #[arg(long, groups = ["destination", "place"])]
    project: bool,
    /// To this note
    #[arg(long, groups = ["destination", "place"])]
    topic: Option<String>,
    /// To this repo (`personal` is your own): to the same place there, unless you give another
    #[arg(long, value_name = "REPO", group = "destination")]
    to: Option<String>,
    /// The repo to take it from, if several hold the entry or note
    #[arg(long, value_name = "REPO")]
    from: Option<String>,
}

enum Place {
    Same,
    User,
    Project(Checkout),
    Topic(RepoPath),
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let (place, to) = self.destination(app)?;
        let mut session = Session::edit(app)?;
        let mut load = Load::named(&session, &self.ids, self.from.as_deref())?;
        let (from, to) = (load.repo, session.repos.named(to.as_deref())?);
        if from != RepoId::OWN && to != from && self.to.is_none() {
            let name = session.repos[from].name.as_deref().unwrap_or_default();
            bail!(
                "that is in the repo `{name}`: add `--to {name}` to keep it there, or `--to personal` to take it out"
            );
        }
        if matches!(place, Place::Same) && from == to {
            bail!("it is in that repo already: say where it should go with `--user`, `--project` or `--topic`");
        }
        if to != RepoId::OWN && to != from {
            load.keep_back_personal()?;
        }
        session.repos[from].require_writable()?;
        session.repos[to].require_writable()?;

        let mut source = session.repos[from].tip.clone();
        let mut mover = Mover { place, before: source.clone(), target: None, notes: Vec::new(), moved: Vec::new() };
        if from != to {
            mover.target = Some(session.repos[to].tip.clone());
        }
        mover.carry(&load, &mut source)?;
        let Mover { target, notes, moved, .. } = mover;

        // The new place is committed first, so that a stop in between leaves two copies and not none.
        let subject = format!("Move {}", count(moved.len(), "entry", "entries"));
        let message = Message { by: session.app.caller().map(str::to_owned), ..Message::new(Action::Move, subject) };
        let mut commits = Vec::new();
        for (id, tip) in target.map(|tip| (to, tip)).into_iter().chain([(from, source)]) {
            session.repos[id].tip = tip;
            commits.extend(session.repos[id].commit(&message)?.map(|id| id.to_string()));
        }

        let (out, verb) = (session.app.out, if session.preview { "Would move" } else { "Moved" });
        for (old, new) in &notes {
            out.say(format!("{verb} {} to {}", session.repos[from].label(old), session.repos[to].label(new)));
        }
        for entry in moved.iter().filter(|entry| notes.iter().all(|(_, note)| *note != entry.path)) {
            let place = session.repos[to].label(&entry.path);
            out.say(format!("{verb} to {place} as {}: {}", entry.id(), summary(&entry.text)));
        }
        for note in &load.personal {
            out.say(format!("{note} is about you, and stays. To share it, move it by that path."));
        }
        if !session.preview {
            session.collect()?;
        }
        for entry in &moved {
            session.welcome(entry.fact);
        }
        let notes: Vec<Value> = notes.iter().map(|(old, new)| json!({ "from": old, "to": new })).collect();
        let moved: Vec<Value> = moved.iter().map(entry_json).collect();
        session.finish(json!({ "moved": moved, "notes": notes, "commits": commits }))
    }

    /// The place, and the name of the repo if that is not the user's own.
    fn destination(&self, app: &App) -> Result<(Place, Option<String>)> {
        let place = match &self.topic {
            Some(topic) => Place::Topic(RepoPath::topic(topic)?),
            None if self.project => {
                let (checkout, to) = routing::project_here(app, self.to.clone())?;
                return Ok((Place::Project(checkout), to));
            }
            None if self.user => Place::User,
            None => Place::Same,
        };
        Ok((place, self.to.clone()))
    }
}

struct Mover {
    place: Place,
    /// The repo that things come from, before the move.
    before: Snapshot,
    /// The repo that they go to, if it is another.
    target: Option<Snapshot>,
    /// Each whole note's old and new path.
    notes: Vec<(RepoPath, RepoPath)>,
    /// Every entry in its new place.
    moved: Vec<Entry>,
}

impl Mover {
    fn carry(&mut self, load: &Load, source: &mut Snapshot) -> Result<()> {
        let mut landed = Vec::new();
        for old in &load.notes {
            let parcel = source.lift_note(old)?;
            let new = self.path_for(old, true, source)?;
            self.target.as_mut().unwrap_or(source).land_note(&new, &parcel)?;
            self.notes.push((old.clone(), new));
        }
        for entries in load.entries.chunk_by(|one, next| one.path == next.path) {
            let new = self.path_for(&entries[0].path, false, source)?;
            if self.target.is_none() && new == entries[0].path {
                bail!("{} is in {new} already, so nothing was moved", entries[0].id());
            }
            let lifted = source.lift_entries(entries)?;
            self.target.as_mut().unwrap_or(source).land_entries(&new, &lifted)?;
            landed.push((new, lifted));
        }
        let tip = self.target.as_mut().unwrap_or(source);
        for (path, lifted) in &landed {
            let is_lifted = |fact| lifted.iter().any(|placed| placed.draft.fact() == fact);
            self.moved.extend(tip.entries_in(path)?.into_iter().filter(|entry| is_lifted(entry.fact)));
        }
        if !self.notes.is_empty() {
            let files: Vec<RepoPath> = tip.paths().cloned().collect();
            tip.relink(&files, &self.notes)?;
        }
        for (_, note) in &self.notes {
            self.moved.extend(tip.entries_in(note)?);
        }
        Ok(())
    }

    /// Where a whole note goes, or the entries of the file `old`. A project's folder is made if it is new.
    fn path_for(&mut self, old: &RepoPath, is_whole: bool, source: &mut Snapshot) -> Result<RepoPath> {
        let tip = self.target.as_mut().unwrap_or(source);
        let scope = match &self.place {
            Place::Topic(topic) => return Ok(tip.spelled_as_held(topic)),
            Place::Same if old.scope() != Scope::User => {
                return tip.open_project_of(&self.before, &old.scope())?.join(old.within_scope());
            }
            Place::Same if old.learned_from().is_none() => return Ok(old.clone()),
            Place::Same | Place::User => Scope::User,
            Place::Project(checkout) => {
                let scope = Projects::of(tip)?.scope(checkout);
                tip.open_project(&scope, checkout)?;
                scope
            }
        };
        if is_whole { scope.join(old.file_name()) } else { Ok(scope.memory_file()) }
    }
}
