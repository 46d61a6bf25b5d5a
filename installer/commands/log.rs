use std::collections::HashMap;

use anyhow::{Context, Result};
use memrepo_memory::history::{Action, Event, Record, Selection};
use memrepo_memory::repo::{Repo, summary};
use serde::Serialize;

use super::{Outcome, Within};
use crate::app::App;
use crate::app::output::{Output, thousands};

/// An import can hold thousands of entries. `--json` gives them all.
const EVENTS_SHOWN: usize = 50;

/// Show what was added, corrected, forgotten and moved, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo log\n  memrepo log 3f9a1c20be47\n  memrepo log --dreams --limit 1")]
pub struct Args {
    /// Only this entry, through its corrections. A forgotten one will do
    id: Option<String>,
    /// Only dreams, with their reports
    #[arg(long)]
    dreams: bool,
    /// The most commits to show
    #[arg(short = 'n', long, default_value_t = 20, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    within: Within,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let repo = Repo::open(&self.within.root(app)?)?;
        repo.require_whole()?;
        let tip = repo.head()?.context("the repo has no commit yet: `memrepo commit` makes the first")?;
        let only = self.dreams.then_some(Action::Dream);
        let events = if app.out.json { usize::MAX } else { EVENTS_SHOWN };
        let records =
            repo.log(tip, Selection { entry: self.id.as_deref(), only, limit: self.limit as usize, events })?;
        for Record { revision, events, total } in &records {
            let (message, time) = (&revision.message, revision.time.to_zoned_datetime(jiff::tz::TimeZone::system()));
            let by = message.by.as_ref().map(|harness| format!(" by {harness}")).unwrap_or_default();
            let is_told_by_events = matches!(message.action, Action::Remember | Action::Correct | Action::Forget);
            let subject = if is_told_by_events { String::new() } else { format!(": {}", summary(&message.subject)) };
            let (id, action) = (revision.id, message.action.name());
            app.out.say(format!("{id:.7}  {}  {action}{by}{subject}", time.strftime("%Y-%m-%d %H:%M")));
            if self.dreams && self.id.is_none() {
                message.body.lines().for_each(|line| app.out.say(format!("  {line}").trim_end()));
            } else {
                print_events(app.out, events, *total);
            }
        }
        if records.is_empty() {
            app.out.say("No dream is on record: `memrepo dream` tidies the repo.");
        }
        app.out.emit(HashMap::from([("commits", Vec::from_iter(records.iter().map(Commit::of)))]));
        Ok(Outcome::Done)
    }
}

pub fn print_events(out: Output, events: &[Event], total: usize) {
    for Event { change, entry, was } in events.iter().take(EVENTS_SHOWN) {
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
struct Commit<'a> {
    commit: String,
    time: String,
    action: &'static str,
    by: Option<&'a str>,
    subject: &'a str,
    body: &'a str,
    entries: &'a [Event],
}

impl<'a> Commit<'a> {
    fn of(Record { revision, events, .. }: &'a Record) -> Self {
        let message = &revision.message;
        Self {
            commit: revision.id.to_string(),
            time: revision.time.to_string(),
            action: message.action.name(),
            by: message.by.as_deref(),
            subject: &message.subject,
            body: &message.body,
            entries: events,
        }
    }
}
