mod load;
mod mover;

use std::collections::HashSet;

use anyhow::{Result, bail};
use memrepo_memory::RepoPath;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::repo::summary;
use serde_json::{Value, json};

pub use self::load::{Load, mention_excluded, mention_left_behind};
use self::mover::{Mover, Place};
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

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let (place, to) = self.destination(app)?;
        let mut session = Session::edit(app)?;
        let to = session.repos.named(to.as_deref())?;
        let arrived = matches!(place, Place::Same).then_some(to);
        let mut load = Load::named(&session, &self.ids, self.from.as_deref(), arrived)?;
        let from = load.repo;
        if from != RepoId::OWN && to != from && self.to.is_none() {
            let name = session.repos[from].name.as_deref().unwrap_or_default();
            bail!(
                "that is in the repo `{name}`: add `--to {name}` to keep it there, or `--to personal` to take it out"
            );
        }
        if to != RepoId::OWN && to != from {
            load.keep_back_personal()?;
        }
        session.repos[from].require_writable()?;
        session.repos[to].require_writable()?;

        let mut source = session.repos[from].tip.clone();
        let mut mover = Mover::new(place, &source, (from != to).then(|| session.repos[to].tip.clone()));
        mover.carry(&load, &mut source)?;
        let Mover { target, notes, moved, stayed, .. } = mover;

        session.require_not_excluded(
            target.as_ref().unwrap_or(&source),
            &moved.iter().map(|entry| entry.path.scope()).collect(),
        )?;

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
        let whole: HashSet<&RepoPath> = notes.iter().map(|(_, new)| new).collect();
        for entry in moved.iter().filter(|entry| !whole.contains(&entry.path)) {
            let place = session.repos[to].label(&entry.path);
            out.say(format!("{verb} to {place} as {}: {}", entry.id(), summary(&entry.text)));
        }
        for entry in &stayed {
            out.say(format!("{} is in {} already.", entry.id(), session.repos[to].label(&entry.path)));
        }
        for note in &load.personal {
            out.say(format!("{note} is about you, and stays. To share it, move it by that path."));
        }
        if !session.preview {
            session.collect()?;
        }
        for entry in moved.iter().chain(&stayed) {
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
