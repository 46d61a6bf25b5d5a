//! One harness's report, as lines of a table and as JSON.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::words;
use crate::app::App;
use crate::app::output::{count, thousands};
use crate::report::{Reason, Report};

fn state(report: &Report, preview: bool) -> &'static str {
    if !report.errors.is_empty() {
        "failed"
    } else if report.skipped.is_some() {
        "skipped"
    } else if report.changed == 0 {
        "current"
    } else if preview {
        "behind"
    } else {
        "updated"
    }
}

/// How many entries or notes were left out, by reason.
fn left_out(report: &Report) -> BTreeMap<&'static str, usize> {
    let entries = report.given.left_out().into_iter();
    let mut counts: BTreeMap<_, _> = entries.map(|(reason, number)| (words::reason(reason), number)).collect();
    if report.given.uncopied > 0 {
        counts.insert("notes past the limit for copies (`memrepo recall` searches all)", report.given.uncopied);
    }
    counts
}

fn notices(app: &App, report: &Report) -> Vec<String> {
    report.notices.iter().map(|notice| words::notice(app, notice)).collect()
}

/// A line for each harness, each followed by what else there is to know. What holds for several is said once, at the end.
pub fn lines(app: &App, reports: &[&Report], preview: bool, with_notices: bool) -> Vec<String> {
    let width = reports.iter().map(|report| report.label.chars().count()).max().unwrap_or(0);
    let common = if with_notices { left_out_of_all(reports) } else { BTreeMap::new() };
    let left_out_line = |(reason, number): (&str, usize)| format!("{} left out: {reason}", thousands(number));
    let mut lines = Vec::new();
    for report in reports {
        let facts = facts(report, preview).join(", ");
        lines.push(format!("{:width$}   {:7}   {facts}", report.label, state(report, preview)).trim_end().to_owned());
        let mut details = report.errors.clone();
        if with_notices {
            let own = left_out(report).into_iter().filter(|(reason, _)| !common.contains_key(reason));
            details.extend(own.map(left_out_line));
            details.extend(notices(app, report));
        }
        lines.extend(details.iter().map(|detail| format!("{:width$}   {detail}", "")));
    }
    for (at, line) in common.into_iter().map(left_out_line).enumerate() {
        lines.push(format!("{:width$}   {line}", if at == 0 { "all" } else { "" }));
    }
    lines
}

/// The counts for reasons that lie in the entries and not in a harness, where every digest has the same.
fn left_out_of_all(reports: &[&Report]) -> BTreeMap<&'static str, usize> {
    let counts: Vec<_> = reports.iter().map(|report| report.given.left_out()).collect();
    let digests = reports.iter().filter(|report| report.given.has_digest).count();
    let mut common = BTreeMap::new();
    for reason in [Reason::UntrustedHarness, Reason::AgentsOwn, Reason::OneProjects, Reason::TooLong, Reason::Screened]
    {
        let numbers: Vec<usize> = counts.iter().filter_map(|counts| counts.get(&reason).copied()).collect();
        if numbers.len() > 1 && numbers.len() == digests && numbers.iter().all(|number| *number == numbers[0]) {
            common.insert(words::reason(reason), numbers[0]);
        }
    }
    common
}

fn facts(report: &Report, preview: bool) -> Vec<String> {
    let given = &report.given;
    let mut facts = Vec::from_iter(report.skipped.as_ref().map(words::skip));
    if let Some((loaded, total)) = given.loaded() {
        let usage = given.usage.map(|usage| format!(" ({})", words::usage(usage))).unwrap_or_default();
        facts.push(match total {
            0 => format!("no user-wide entry to load yet{usage}"),
            _ => format!("{} of {} loaded{usage}", thousands(loaded), thousands(total)),
        });
    }
    if given.pointed_at > 0 && given.projects == 0 {
        facts.push(format!("{} by `recall`", count(given.pointed_at, "project", "projects")));
    }
    if given.copies > 0 {
        facts.push(format!("{} copied", count(given.copies, "note", "notes")));
    }
    if given.projects > 0 {
        facts.push(count(given.projects, "project", "projects"));
    }
    if report.total_collected() > 0 {
        facts.push(format!("{} {}", report.total_collected(), if preview { "new to collect" } else { "collected" }));
    }
    if state(report, preview) == "behind" {
        facts.push("run `memrepo adapt`".to_owned());
    }
    facts
}

pub fn json(app: &App, report: &Report, preview: bool) -> Value {
    let given = &report.given;
    let review = report.items.iter().map(|item| json!({ "id": item.id, "path": app.show(&item.path) }));
    json!({
        "harness": report.label,
        "state": state(report, preview),
        "skipped": report.skipped.as_ref().map(words::skip),
        "errors": report.errors,
        "files_changed": report.changed,
        "loaded": given.loaded().map(|(loaded, _)| loaded),
        "total": given.loaded().map(|(_, total)| total),
        "usage": given.usage.map(words::usage),
        "left_out": left_out(report),
        "copies": given.copies,
        "projects": given.projects,
        "collected": report.total_collected(),
        "review": review.collect::<Vec<_>>(),
        "notes": notices(app, report),
    })
}
