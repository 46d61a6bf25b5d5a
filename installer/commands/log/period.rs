//! `--since`: where the period starts, and the summary of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use memrepo_memory::Scope;
use memrepo_memory::format::parse_date;
use memrepo_memory::history::Record;
use memrepo_memory::project::plain_name;
use serde::Serialize;

use super::local_time;
use crate::app::output::{count, thousands};

/// The order in which kinds of change are told.
const CHANGES: [&str; 7] = ["added", "corrected", "forgotten", "moved", "archived", "merged", "retagged"];
/// Stands for the commits that no harness made.
const USER: &str = "you";
const EVERYWHERE: &str = "every project";

/// A length of time back from now, a day from its start, or an exact time.
pub fn start(typed: &str) -> Result<Timestamp> {
    let now = ZonedDateTime::now();
    let start = if let Ok(time) = typed.parse::<Timestamp>() {
        time
    } else if let Ok(span) = typed.parse::<Span>() {
        now.checked_sub(span.abs()).context("that is too long ago")?.timestamp()
    } else if let Ok(time) = typed.parse::<jiff::civil::DateTime>() {
        time.to_zoned_datetime(TimeZone::system())?.timestamp()
    } else {
        let day = match typed {
            "today" => Some(now.date()),
            "yesterday" => Some(now.date().yesterday()?),
            _ => parse_date(typed),
        };
        let day = day.context("give a length of time such as 12h, 7d, 2w or 3mo, or a date such as 2031-01-05")?;
        day.to_zoned_datetime(TimeZone::system())?.timestamp()
    };
    if start > now.timestamp() {
        bail!("that is in the future");
    }
    Ok(start)
}

type Counts = BTreeMap<&'static str, usize>;

#[derive(Serialize)]
pub struct Summary {
    since: String,
    commits: usize,
    changes: Counts,
    /// By the harness that made the commits.
    by: BTreeMap<String, Counts>,
    /// By the project that the entries are of.
    projects: BTreeMap<String, Counts>,
    #[serde(skip)]
    start: Timestamp,
}

impl Summary {
    pub fn of<'a>(start: Timestamp, records: impl Iterator<Item = &'a Record>) -> Self {
        let mut summary = Self {
            since: start.to_string(),
            commits: 0,
            changes: Counts::new(),
            by: BTreeMap::new(),
            projects: BTreeMap::new(),
            start,
        };
        for record in records {
            summary.commits += 1;
            let by = record.revision.message.by.as_deref().unwrap_or(USER);
            for ((scope, change), number) in &record.tally {
                let project = if *scope == Scope::User { EVERYWHERE } else { plain_name(scope) };
                let by = summary.by.entry(by.to_owned()).or_default();
                let project = summary.projects.entry(project.to_owned()).or_default();
                for counts in [&mut summary.changes, by, project] {
                    *counts.entry(change).or_default() += number;
                }
            }
        }
        summary
    }

    pub fn text(&self) -> String {
        let since = local_time(self.start);
        if self.commits == 0 {
            return format!("Nothing has changed since {since}.");
        }
        let changes = if self.changes.is_empty() { "no entry changed".to_owned() } else { told(&self.changes) };
        let mut rows = Vec::new();
        rows.extend(self.by.iter().map(|(by, counts)| (format!("by {by}"), counts)));
        rows.extend(self.projects.iter().map(|(project, counts)| (format!("for {project}"), counts)));
        let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        let mut text = format!("Since {since}: {changes}, in {}\n", count(self.commits, "commit", "commits"));
        for (label, counts) in rows {
            text += &format!("  {label:width$}   {}\n", told(counts));
        }
        text
    }
}

fn told(counts: &Counts) -> String {
    let parts = CHANGES.iter().filter_map(|change| Some(format!("{} {change}", thousands(*counts.get(change)?))));
    parts.collect::<Vec<_>>().join(", ")
}
