//! One harness's report, as lines of a table and as JSON.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::words;
use crate::app::App;
use crate::app::output::{count, thousands};
use crate::report::Report;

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

/// One line, and then what else there is to know. Labels are padded to `width`.
pub fn lines(app: &App, report: &Report, preview: bool, width: usize, with_notices: bool) -> String {
    let facts = facts(report, preview).join(", ");
    let first = format!("{:width$}   {:7}   {facts}", report.label, state(report, preview));
    let mut details = report.errors.clone();
    if with_notices {
        for (reason, number) in left_out(report) {
            details.push(format!("{} left out: {reason}", thousands(number)));
        }
        details.extend(notices(app, report));
    }
    let mut text = first.trim_end().to_owned();
    for detail in details {
        text += &format!("\n{:width$}   {detail}", "");
    }
    text
}

fn facts(report: &Report, preview: bool) -> Vec<String> {
    let given = &report.given;
    let mut facts = Vec::from_iter(report.skipped.as_ref().map(words::skip));
    if let Some((loaded, total)) = given.loaded() {
        let usage = given.usage.map(|usage| format!(" ({})", words::usage(usage))).unwrap_or_default();
        facts.push(format!("{} of {} loaded{usage}", thousands(loaded), thousands(total)));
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
