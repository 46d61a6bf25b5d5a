//! What a command says about the harnesses when it ends.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Purpose, Session};
use crate::commands::Outcome;
use crate::engine::{Item, Report};
use crate::output::{count, diff};

impl Session<'_> {
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        let general =
            Some(&self.general).filter(|general| (self.preview && general.changed > 0) || !general.errors.is_empty());
        self.places.iter().filter(|place| place.is_selected).map(|place| &place.report).chain(general)
    }

    /// What in the harnesses needs a decision, each with its harness.
    pub fn items(&self) -> impl Iterator<Item = (&str, &Item)> {
        self.reports().flat_map(|report| report.items.iter().map(|item| (report.label.as_str(), item)))
    }

    /// A line for each harness.
    pub fn print_table(&self, with_notes: bool) {
        let width = self.reports().map(|report| report.label.chars().count()).max().unwrap_or(0);
        self.reports().for_each(|report| self.app.out.say(report.lines(self.preview, width, with_notes)));
    }

    pub fn has_failed(&self) -> bool {
        self.reports().any(|report| !report.errors.is_empty())
    }

    /// Ends an edit: adapts, mentions what the user should know, and prints `result` for `--json`.
    /// The edit is committed by now, so trouble with a harness is a warning and no failure.
    pub fn finish(mut self, result: Value) -> Result<Outcome> {
        if let Err(error) = self.adapt() {
            self.pending = Some(format!("outlets are pending: {error:#}. Run `memrepo adapt` when that is mended"));
        }
        let out = self.app.out;
        for report in self.reports() {
            if report.total_collected() > 0 {
                out.say(format!(
                    "{} {} from {}",
                    if self.preview { "Would collect" } else { "Collected" },
                    count(report.total_collected(), "entry", "entries"),
                    report.label
                ));
            }
            report
                .errors
                .iter()
                .for_each(|error| out.warn(format!("the outlet of {} is pending: {error}", report.label)));
        }
        for place in self.places.iter().filter(|place| place.is_selected) {
            place
                .report
                .skipped
                .iter()
                .filter(|_| place.is_busy)
                .for_each(|why| out.warn(format!("the outlet of {} is pending: {why}", place.report.label)));
            place.report.warnings.iter().filter(|_| !self.is_terse).for_each(|warning| out.warn(warning));
        }
        self.pending.iter().for_each(|why| out.warn(why));
        self.conclude(result)?;
        Ok(Outcome::Done)
    }

    /// Prints a dry run's diffs, the call to review, and the JSON.
    pub fn conclude(&self, mut result: Value) -> Result<()> {
        let out = self.app.out;
        self.unusable
            .iter()
            .for_each(|(name, error)| out.warn(format!("the repo `{name}` was passed over: {error:#}")));
        for shelf in &self.shelves {
            shelf
                .tip
                .unreadable()
                .iter()
                .for_each(|(path, why)| out.warn(format!("cannot read {}: {why}", shelf.label(path))));
        }
        let mut diffs = Vec::new();
        if self.app.dry_run {
            for shelf in &self.shelves {
                for path in shelf.tip.edited() {
                    diffs.push((path.to_path(&shelf.root), shelf.tip.original(path)?, shelf.tip.read(path)?));
                }
            }
            diffs.extend(
                self.previewed.iter().map(|write| (write.path.clone(), write.before.clone(), write.after.clone())),
            );
        }
        let diffs = diffs.iter().map(|(path, before, after)| {
            (self.app.show(path), diff(&self.app.show(path), before.as_deref(), after.as_deref()))
        });
        let diffs: Vec<_> = diffs
            .inspect(|(_, diff)| out.say(diff))
            .map(|(path, diff)| json!({ "path": path, "diff": diff }))
            .collect();
        let held = self.items().count();
        if held > 0 && !matches!(self.purpose, Purpose::Inspect | Purpose::Uninstall) {
            out.note(format!("{} a decision: `memrepo review`", count(held, "item needs", "items need")));
        }
        if let Some(result) = result.as_object_mut() {
            result
                .insert("harnesses".into(), self.reports().map(|report| report.json(self.app, self.preview)).collect());
            result.extend(self.pending.iter().map(|why| ("pending".to_owned(), why.as_str().into())));
            result.extend(self.app.dry_run.then(|| ("diffs".to_owned(), diffs.into())));
        }
        if self.app.dry_run {
            out.note("This was a dry run: nothing was changed.");
        }
        out.emit(result);
        Ok(())
    }

    /// Ends a command whose own work was the harnesses, so that trouble with one is a failure.
    pub fn conclude_table(&self, result: Value) -> Result<Outcome> {
        self.conclude(result)?;
        for report in self.reports() {
            report.errors.iter().for_each(|error| self.app.out.complain(format!("{}: {error}", report.label)));
        }
        Ok(if self.has_failed() { Outcome::Failed } else { Outcome::Done })
    }
}
