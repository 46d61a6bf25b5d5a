use std::collections::HashSet;

use anyhow::{Result, bail};
use memrepo_memory::RepoPath;
use memrepo_memory::history::{Action, Change, Event, Message, changes_by};
use memrepo_memory::lint::{self, Finding, Rule};
use memrepo_memory::repo::Snapshot;
use memrepo_memory::screen::{Suspicion, if_harmless, withheld};
use serde_json::json;

use super::log::{EVENTS_SHOWN, print_events};
use super::{Outcome, Within};
use crate::app::App;
use crate::app::output::count;
use crate::session::{Opening, Session};

/// Check and commit what you edited by hand in the repo, and update every agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  $EDITOR ~/agent-memory/MEMORY.md\n  memrepo commit -m \"Tidy the deploy notes\"")]
pub struct Args {
    /// The subject of the commit
    #[arg(short, long)]
    message: Option<String>,
    #[command(flatten)]
    within: Within,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut session = Session::open(app, Opening { allow_dirty: true, ..Opening::default() })?;
        let (at, out) = (self.within.writable(&session)?, session.app.out);
        let repo = &mut session.repos[at];
        repo.repo()?.require_idle()?;
        let edited = repo.repo()?.with_hand_edits()?;
        let findings = examine(&edited)?;
        let paths: Vec<RepoPath> = edited.edited().cloned().collect();
        let changes = changes_by(Action::Commit, &repo.tip.documents(paths.iter())?, &edited.documents(paths.iter())?);
        let is_of_entry = |change: &&Change| change.sides().1.or(change.sides().0).is_some_and(|it| it.kind.is_entry());
        let total = changes.iter().filter(is_of_entry).count();
        // One note can hold 300,000 entries, and only `--json` lists them all.
        let listed = changes.iter().filter(is_of_entry).take(if out.json { total } else { EVENTS_SHOWN });
        let events = Event::all(&listed.cloned().collect::<Vec<_>>(), Action::Commit);

        repo.tip = edited;
        let files = count(paths.len(), "file", "files");
        let subject = self.message.as_deref().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        let subject = subject.filter(|text| !text.is_empty()).unwrap_or_else(|| format!("Edit {files} by hand"));
        let by = session.app.caller().map(str::to_owned);
        let commit = repo.commit(&Message { by, ..Message::new(Action::Commit, subject) })?;
        if !session.preview && !repo.repo()?.uncommitted()?.is_empty() {
            repo.repo()?.unstage()?;
        }

        match commit {
            Some(id) => out.say(format!("Committed {files} as {id:.7}")),
            None if session.preview && !paths.is_empty() => out.say(format!("Would commit {files}")),
            None => out.say("Nothing to commit."),
        }
        print_events(out, &events, total);
        findings.iter().for_each(|finding| out.warn(finding.to_string()));
        for entry in changes.iter().filter_map(|change| change.sides().1) {
            if let Some(suspicion) = withheld(&entry.text) {
                let remedy = match suspicion {
                    Suspicion::Secret(_) => if_harmless(&entry.path, entry.line),
                    _ => format!("`memrepo review {} --keep` has it loaded", entry.id()),
                };
                out.warn(format!(
                    "{}:{} {suspicion}, so no harness will be given it. {remedy}",
                    entry.path, entry.line
                ));
            }
        }
        let commit = commit.map(|id| id.to_string());
        let result = json!({ "commit": commit, "files": paths, "entries": events, "findings": findings });
        // Collecting comes second, since it may write to a file that was edited.
        if let Err(error) = session.collect() {
            out.warn(format!("the agents' files are not updated yet: {error:#}. Fix that, and run `memrepo adapt`"));
            return session.conclude(result).map(|()| Outcome::Done);
        }
        session.finish(result)
    }
}

/// Refuses what must not be committed, and returns the lesser findings that the edits may have caused.
fn examine(edited: &Snapshot) -> Result<Vec<Finding>> {
    if edited.edited().next().is_none() {
        return Ok(Vec::new());
    }
    edited.require_no_secrets()?;
    let paths: HashSet<&str> = edited.edited().map(RepoPath::as_str).collect();
    if paths.contains(RepoPath::root().as_str()) && !edited.exists(&RepoPath::root()) {
        bail!(
            "MEMORY.md is gone, and every memory repo needs one, so nothing was committed: bring it back with `git checkout HEAD MEMORY.md` in the repo"
        );
    }
    let has_deleted = edited.edited().any(|path| !edited.exists(path));
    let mut findings = lint::check(edited)?;
    findings.retain(|found| paths.contains(found.path.as_str()) || (has_deleted && found.rule == Rule::BrokenLink));
    if let Some(Finding { path, line, hint, .. }) = findings.iter().find(|found| found.rule == Rule::ConflictMarker) {
        bail!("{path}:{line} holds conflict markers, so nothing was committed: {hint}");
    }
    Ok(findings)
}
