use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use jiff::SignedDuration;
use memrepo_memory::format::EntryId;
use memrepo_memory::history::{Action, Change, Event, Lineage, Message, REVERTS, Record, Revision, Selection};
use memrepo_memory::merge::Replayed;
use memrepo_memory::repo::{Oid, Repo};
use serde_json::{Map, Value, json};

use super::log::print_events;
use super::{Outcome, Within};
use crate::app::App;
use crate::app::output::count;
use crate::repos::{OpenRepo, RepoId};
use crate::session::{Named, Opening, Session};

/// Take back what one commit did, with a new commit. Later changes stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo undo\n  memrepo undo 9c41e07")]
pub struct Args {
    /// A commit as `log` shows it, or an entry whose last change is to be undone [default: the last one made on this machine]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    #[command(flatten)]
    within: Within,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut session = Session::open(app, Opening::default())?;
        // Collecting may make a commit of its own, which is not the one that the user means.
        let (at, revision) = self.target(&mut session)?;
        session.collect()?;

        let mut halves = vec![(at, revision.clone())];
        halves.extend(other_half(&session, at, &revision)?);
        let mut reverts = Vec::new();
        for (at, revision) in halves {
            let repo = &mut session.repos[at];
            repo.require_writable()?;
            let replayed = repo.repo.as_ref().context("there is no repo")?.revert(&revision, &mut repo.tip)?;
            let written = replayed.changes.iter().filter_map(|change| change.sides().1);
            session.require_not_excluded(&session.repos[at].tip, &written.map(|entry| entry.path.scope()).collect())?;
            reverts.push((at, revision, replayed));
        }
        // The repo that gets entries back comes first, so that a stop in between leaves two copies and not none.
        reverts.sort_by_key(|(.., replayed)| !replayed.changes.iter().any(|change| matches!(change, Change::Added(_))));
        let mut result = Map::new();
        for (repo, revision, replayed) in reverts {
            let outcome = commit(&mut session, repo, &revision, &replayed)?;
            if repo == at {
                result.extend(outcome);
            } else {
                result.insert("other_repo".to_owned(), outcome.into());
            }
        }
        session.finish(result.into())
    }

    fn target(&self, session: &mut Session) -> Result<(RepoId, Revision)> {
        let mut at = session.repos.named(self.within.name())?;
        if self.revision.is_none() && self.within.name().is_none() {
            let last_in = |id: RepoId| Some((session.repos[id].repo().ok()?.undoable(None).ok()?.time, id));
            let writable = session.repos.ids().filter(|id| !session.repos[*id].read_only);
            at = writable.filter_map(last_in).max().map_or(at, |(_, id)| id);
        }
        let mut commit = self.revision.clone();
        if let Some(typed) = &self.revision
            && !has_commit(&session.repos[at], typed)?
        {
            let (repo, id) = self.commit_meant(session, typed)?;
            at = repo;
            commit = Some(id.to_string());
        }
        session.repos[at].require_writable()?;
        Ok((at, session.repos[at].repo()?.undoable(commit.as_deref())?))
    }

    /// A further repo's commit, or the last one that changed an entry, if it changed no other.
    fn commit_meant(&self, session: &mut Session, typed: &str) -> Result<(RepoId, Oid)> {
        let mut named = session.identify(typed, self.within.name())?;
        if named.is_none() && EntryId::could_be(typed) {
            session.collect()?;
            named = session.identify(typed, self.within.name())?;
        }
        let at = match &named {
            None => bail!("{typed:?} names no commit in this repo's history: `memrepo log` shows them"),
            Some(Named::Commit(at, revision)) => return Ok((*at, revision.id)),
            Some(Named::Entries(at, _) | Named::Former { repo: at, .. }) => *at,
            Some(named) => bail!("nothing was undone. {}", session.describe(typed, named)),
        };
        let git = session.repos[at].repo()?;
        let tip = git.head()?.context("there is nothing to undo: the repo has no commit yet")?;
        let Some(lineage) = Lineage::trace(git, tip, typed)? else {
            bail!("{typed} is in no commit yet, so there is nothing to undo: `memrepo forget {typed}` removes it");
        };
        let selection = Selection { entries: &[lineage], limit: 1, events: 0, ..Selection::ALL };
        let last = git.log(tip, selection)?.pop().context("there is nothing to undo: no commit changed it")?;
        let id = last.revision.id;
        let others =
            git.record_of(last.revision.clone(), Selection { events: 0, ..Selection::ALL })?.total() - last.total();
        if others > 0 {
            bail!(
                "nothing was undone, since the commit that last changed {typed} also changed {}: `memrepo log {id:.7}` lists them, and `memrepo undo {id:.7}` takes it all back",
                count(others, "other entry", "other entries")
            );
        }
        Ok((at, id))
    }
}

/// Commits a revert, says what it did, and returns the same as JSON.
fn commit(session: &mut Session, at: RepoId, revision: &Revision, replayed: &Replayed) -> Result<Map<String, Value>> {
    let repo = &mut session.repos[at];
    let (id, undone) = (revision.id, revision.message.action);
    let action = if matches!(undone, Action::Collect | Action::Import) { Action::Decline } else { Action::Undo };
    // The old subject may quote the entry, and would be one more place to erase it from.
    let commit = repo.commit(&Message {
        body: format!("{REVERTS}{id}."),
        by: session.app.caller().map(str::to_owned),
        ..Message::new(action, format!("Undo {} {id:.7}", undone.name()))
    })?;

    let (out, events) = (session.app.out, Event::all(&replayed.changes, action));
    if commit.is_none() && repo.tip.edited().next().is_none() {
        out.say(format!("Nothing to undo: what {id:.7} did is no longer in effect."));
    } else {
        let verb = if session.preview { "Would undo" } else { "Undid" };
        let place = repo.name.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        out.say(format!("{verb} {id:.7} ({}){place}", undone.name()));
        print_events(out, &events, events.len());
        if action == Action::Decline {
            out.say("The originals stay where they were, and will not be collected again.");
        }
    }
    if replayed.disputes > 0 {
        let entries = count(replayed.disputes, "entry was", "entries were");
        out.warn(format!("{entries} changed again since, and kept as disputed: settle with `memrepo review`"));
    }
    for change in &replayed.changes {
        if let Change::Added(entry) | Change::Corrected { to: entry, .. } = change {
            session.welcome(entry.fact);
        }
    }
    // As JSON the events of a large commit take more memory than the repo does.
    let events = if out.json { events } else { Vec::new() };
    let commit = commit.map(|id| id.to_string());
    let result =
        json!({ "undone": id.to_string(), "commit": commit, "entries": events, "disputes": replayed.disputes });
    Ok(serde_json::from_value(result)?)
}

/// A move between repos is two commits, and so is its undoing. They are made together, and have entries or whole files in common.
fn other_half(session: &Session, at: RepoId, revision: &Revision) -> Result<Option<(RepoId, Revision)>> {
    const TOGETHER: SignedDuration = SignedDuration::from_mins(2);
    let action = revision.message.action;
    if !matches!(action, Action::Move | Action::Undo) || session.repos.ids().count() == 1 {
        return Ok(None);
    }
    let own = session.repos[at].repo()?;
    let crossed = crossing(own, &own.record_of(revision.clone(), Selection::ALL)?)?;
    let mut candidates = Vec::new();
    for other in session.repos.ids().filter(|other| *other != at) {
        let Some(tip) = session.repos[other].tip.commit() else { continue };
        let selection = Selection { only: Some(action), since: Some(revision.time - TOGETHER), ..Selection::ALL };
        let git = session.repos[other].repo()?;
        for record in git.log(tip, selection)? {
            let gap = record.revision.time.duration_since(revision.time).abs();
            if gap < TOGETHER && !crossing(git, &record)?.is_disjoint(&crossed) {
                candidates.push((gap, other, record.revision));
            }
        }
    }
    Ok(candidates.into_iter().min_by_key(|(gap, ..)| *gap).map(|(_, other, revision)| (other, revision)))
}

/// The texts that a commit has brought into its repo or taken out, and the hashes of such files.
fn crossing(git: &Repo, record: &Record) -> Result<HashSet<String>> {
    let texts = record.events.iter().filter(|event| event.was.is_none()).map(|event| event.entry.text.clone());
    Ok(texts.chain(git.whole_files_of(&record.revision)?.iter().map(Oid::to_string)).collect())
}

fn has_commit(open: &OpenRepo, typed: &str) -> Result<bool> {
    let Some(tip) = open.tip.commit() else { return Ok(false) };
    Ok(open.repo()?.revision_named(tip, typed)?.is_some())
}
