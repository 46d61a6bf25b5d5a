pub mod period;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use memrepo_memory::format::Entry;
use memrepo_memory::history::{Action, Event, Lineage, Record, Selection};
use memrepo_memory::repo::{Oid, Repo, summary};
use serde::Serialize;

use self::period::Summary;
use super::{Outcome, Within};
use crate::app::App;
use crate::app::output::{Output, count, thousands};
use crate::repos::{OWN_NAME, OpenRepo};
use crate::session::{Named, Session};

const COMMITS_SHOWN: usize = 20;
/// An import can hold thousands of entries. `--json` gives them all.
pub const EVENTS_SHOWN: usize = 50;

/// Show what was added, corrected, forgotten and moved, newest first
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  memrepo log\n  memrepo log --since 7d\n  memrepo log 3f9a1c20be47\n  memrepo log --dreams --limit 1"
)]
pub struct Args {
    /// Only this commit, or this entry through its corrections. A forgotten one will do
    id: Option<String>,
    /// Only from then on, opening with a summary: 12h, 7d, 2w, 3mo, yesterday, or a date
    #[arg(long, value_name = "WHEN", value_parser = period::start)]
    since: Option<Timestamp>,
    /// Only dreams, with their reports
    #[arg(long)]
    dreams: bool,
    /// The most commits to show [default: 20, or all with --since]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    #[command(flatten)]
    within: Within,
}

/// A commit, and the name of its repo if that is not the user's own.
pub struct Logged {
    pub repo: Option<String>,
    pub record: Record,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let out = app.out;
        let usual_limit = if self.since.is_some() { usize::MAX } else { COMMITS_SHOWN };
        let limit = self.limit.map_or(usual_limit, |limit| limit as usize);
        let selection = Selection {
            entries: &[],
            only: self.dreams.then_some(Action::Dream),
            since: self.since,
            // The summary covers the whole period.
            limit: if self.since.is_some() { usize::MAX } else { limit },
            events: if out.json { usize::MAX } else { EVENTS_SHOWN },
        };
        let mut commits = match &self.id {
            Some(typed) => self.of_id(app, typed, selection)?,
            None => {
                let (repo, tip) = open(&self.within.root(app)?)?;
                in_repo(self.within.further(), repo.log(tip, selection)?)
            }
        };
        let summary = self.since.map(|start| Summary::of(start, commits.iter().map(|logged| &logged.record)));
        let unshown = commits.len().saturating_sub(limit);
        commits.truncate(limit);

        if let Some(summary) = &summary {
            out.say(summary.text());
        } else if commits.is_empty() && self.dreams {
            out.say("No dream is on record: `memrepo dream` tidies the repo.");
        }
        for logged in &commits {
            out.say(logged.heading());
            if self.dreams && self.id.is_none() {
                for line in logged.record.revision.message.body.lines() {
                    out.say(format!("  {line}").trim_end());
                }
            } else {
                print_events(out, &logged.record.events, logged.record.total());
            }
        }
        if unshown > 0 && summary.is_some() {
            out.say(format!("and {} before these", count(unshown, "commit", "commits")));
        }
        out.emit(Listing { summary, commits: commits.iter().map(Logged::json).collect() });
        Ok(Outcome::Done)
    }

    /// An entry that was moved to a further repo has a history in both.
    fn of_id(&self, app: &mut App, typed: &str, selection: Selection) -> Result<Vec<Logged>> {
        let mut roots: Vec<(Option<&str>, PathBuf)> = vec![(self.within.further(), self.within.root(app)?)];
        if self.within.name().is_none() {
            let present = app.other_repos().filter(|(_, root, _)| root.join(".git").exists());
            roots.extend(present.map(|(name, root, _)| (Some(name.as_str()), root)));
        }
        let mut commits = Vec::new();
        let mut is_known = false;
        for (at, (name, root)) in roots.iter().enumerate() {
            let (repo, tip) = match open(root) {
                Err(_) if at > 0 => continue,
                opened => opened?,
            };
            if let Some(lineage) = Lineage::trace(&repo, tip, typed)? {
                is_known = true;
                commits.extend(in_repo(*name, repo.log(tip, Selection { entries: &[lineage], ..selection })?));
            } else if !is_known && let Some(revision) = repo.revision_named(tip, typed)? {
                return Ok(in_repo(*name, vec![repo.record_of(revision, selection)?]));
            }
        }
        if !is_known {
            return self.of_id_in_no_commit(app, typed, selection);
        }
        if commits.iter().any(|logged| logged.repo != commits[0].repo) {
            commits.sort_by_key(|logged| Reverse(logged.record.revision.time));
        }
        Ok(commits)
    }

    /// A review item has the history of the entries that it is about. What has not been committed has none.
    fn of_id_in_no_commit(&self, app: &mut App, typed: &str, selection: Selection) -> Result<Vec<Logged>> {
        let session = Session::glance(app)?;
        let Some(named) = session.identify(typed, self.within.name())? else {
            bail!("no entry has ever had the id {typed:?}: `memrepo log` and `memrepo recall WORDS` show ids");
        };
        let commits = match session.entries_of(&named)? {
            Some((repo, entries)) => history_of(&session.repos[repo], &entries, selection)?,
            None => Vec::new(),
        };
        if commits.is_empty() {
            session.app.out.say(match named {
                Named::Entries(..) => format!("{typed} has no history yet: `memrepo sync` collects it."),
                _ => format!("It has no history of its own. {}.", session.describe(typed, &named)),
            });
        }
        Ok(commits)
    }
}

fn open(root: &std::path::Path) -> Result<(Repo, Oid)> {
    let repo = Repo::open(root)?;
    repo.require_whole()?;
    let tip = repo.head()?.context("the repo has no commit yet: `memrepo commit` makes the first")?;
    Ok((repo, tip))
}

pub fn in_repo(name: Option<&str>, records: Vec<Record>) -> Vec<Logged> {
    records.into_iter().map(|record| Logged { repo: name.map(str::to_owned), record }).collect()
}

/// The commits that touched these entries of a repo, in any of their forms.
pub fn history_of(open: &OpenRepo, entries: &[Entry], selection: Selection) -> Result<Vec<Logged>> {
    let Some((repo, tip)) = open.repo.as_ref().zip(open.tip.commit()) else { return Ok(Vec::new()) };
    let mut lineages: Vec<Lineage> = Vec::new();
    for entry in entries {
        if !lineages.iter().any(|lineage| lineage.includes(entry)) {
            lineages.extend(Lineage::trace(repo, tip, &entry.identity().id_in_note().to_string())?);
        }
    }
    if lineages.is_empty() {
        return Ok(Vec::new());
    }
    Ok(in_repo(open.name.as_deref(), repo.log(tip, Selection { entries: &lineages, ..selection })?))
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

pub fn print_events(out: Output, events: &[Event], total: usize) {
    for Event { change, entry, was, .. } in events.iter().take(EVENTS_SHOWN) {
        out.say(format!("  {change:9}  {}  {}: {}", entry.id, entry.path, summary(&entry.text)));
        if let Some(was) = was.as_ref().filter(|was| was.text != entry.text || was.path != entry.path) {
            out.say(format!("  {:>9}  {}  {}: {}", "was", was.id, was.path, summary(&was.text)));
        }
    }
    if total > EVENTS_SHOWN {
        out.say(format!("  and {} more, which `--json` lists", thousands(total - EVENTS_SHOWN)));
    }
}

#[derive(Serialize)]
struct Listing<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<Summary>,
    commits: Vec<Commit<'a>>,
}

#[derive(Serialize)]
pub struct Commit<'a> {
    commit: String,
    repo: &'a str,
    time: String,
    action: &'static str,
    by: Option<&'a str>,
    subject: &'a str,
    body: &'a str,
    entries: &'a [Event],
}

impl Logged {
    pub fn heading(&self) -> String {
        let revision = &self.record.revision;
        let message = &revision.message;
        let by = message.by.as_ref().map(|harness| format!(" by {harness}")).unwrap_or_default();
        let repo = self.repo.as_ref().map(|name| format!(" in the repo {name}")).unwrap_or_default();
        let is_told_by_events = matches!(message.action, Action::Remember | Action::Correct | Action::Forget);
        let subject = if is_told_by_events { String::new() } else { format!(": {}", summary(&message.subject)) };
        format!("{:.7}  {}  {}{by}{repo}{subject}", revision.id, local_time(revision.time), message.action.name())
    }

    pub fn json(&self) -> Commit<'_> {
        let Record { revision, events, .. } = &self.record;
        let message = &revision.message;
        Commit {
            commit: revision.id.to_string(),
            repo: self.repo.as_deref().unwrap_or(OWN_NAME),
            time: revision.time.to_string(),
            action: message.action.name(),
            by: message.by.as_deref(),
            subject: &message.subject,
            body: &message.body,
            entries: events,
        }
    }
}
