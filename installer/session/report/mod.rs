//! What a command says about the harnesses when it ends.

mod table;
pub mod words;

use anyhow::Result;
use memrepo_memory::format::Fact;
use serde_json::{Value, json};

use super::{Purpose, Session};
use crate::app::output::{Outcome, count, diff};
use crate::report::{Item, Reason, Report};
use crate::repos::OpenRepo;

impl Session<'_> {
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        let general = &self.general;
        let has_news = (self.preview && general.changed > 0) || !general.errors.is_empty();
        let selected = self.harnesses.iter().filter(|harness| harness.is_selected());
        selected.map(|harness| &harness.report).chain(has_news.then_some(general))
    }

    /// What in the harnesses needs a decision, each with its harness.
    pub fn items(&self) -> impl Iterator<Item = (&str, &Item)> {
        self.reports().flat_map(|report| report.items.iter().map(|item| (report.label.as_str(), item)))
    }

    /// A line for each harness.
    pub fn print_table(&self, with_notices: bool) {
        for line in table::lines(self.app, &self.reports().collect::<Vec<_>>(), self.preview, with_notices) {
            self.app.out.say(line);
        }
    }

    /// Ends an edit: adapts, mentions what the user should know, and prints `result` for `--json`.
    /// The edit is committed by now, so trouble with a harness is a warning and no failure.
    pub fn finish(mut self, mut result: Value) -> Result<Outcome> {
        if let Err(error) = self.adapt() {
            self.pending =
                Some(format!("the agents' files are not updated yet: {error:#}. Fix that, and run `memrepo adapt`"));
        }
        let out = self.app.out;
        for report in self.reports() {
            if report.total_collected() > 0 {
                let verb = if self.preview { "Would collect" } else { "Collected" };
                out.say(format!(
                    "{verb} {} from {}",
                    count(report.total_collected(), "entry", "entries"),
                    report.label
                ));
            }
            if report.archived > 0 {
                let verb = if self.preview { "Would archive" } else { "Archived" };
                let entries = count(report.archived, "entry", "entries");
                out.say(format!("{verb} {entries} that {} had deleted or merged", report.label));
            }
            for error in &report.errors {
                out.warn(format!("{} is not updated yet: {error}", report.label));
            }
        }
        for report in self.reports() {
            if let Some(why) = &report.skipped
                && report.is_busy()
            {
                out.warn(format!("{} is not updated yet: {}", report.label, words::skip(why)));
            }
            for notice in report.notices.iter().filter(|notice| notice.is_warning() && !self.is_terse) {
                out.warn(words::notice(self.app, notice));
            }
        }
        if let Some(why) = &self.pending {
            out.warn(why);
        }
        if let Some(fact) = self.saved {
            result["not_given"] = self.name_who_lacks(fact).into();
        }
        self.conclude(result)?;
        self.unlock();
        for repo in self.repos.iter().filter_map(|open| open.repo.as_ref()) {
            if repo.is_due_for_packing() {
                out.note(format!("Packing {}, as Git does from time to time.", self.app.show(repo.root())));
                repo.pack();
            }
        }
        // Freeing it piece by piece would only delay the end of the process.
        std::mem::forget(self);
        Ok(Outcome::Done)
    }

    /// Names each harness whose prompt was meant to get a fact and does not, and returns the same as JSON.
    fn name_who_lacks(&self, fact: Fact) -> Vec<Value> {
        let mut lacking = Vec::new();
        for harness in self.harnesses.iter().filter(|harness| harness.is_selected()) {
            let report = &harness.report;
            let Some(reason) = report.given.why_not(fact) else { continue };
            let mut why = words::reason_for_one(reason).to_owned();
            if reason == Reason::NoRoom && harness.could_be_inline(self.app) {
                why += &format!(". `memrepo install --inline {}` makes room", harness.adapter().name());
            }
            self.app.out.say(format!("{} was not given it, and finds it only by `recall`: {why}", report.label));
            lacking.push(json!({ "harness": report.label, "reason": why }));
        }
        lacking
    }

    /// Prints a dry run's diffs, the call to review, and the JSON.
    pub fn conclude(&self, mut result: Value) -> Result<()> {
        let out = self.app.out;
        for (name, error) in &self.repos.unusable {
            out.warn(format!("the repo `{name}` was passed over: {error:#}"));
        }
        for repo in self.repos.iter() {
            for (path, why) in repo.tip.unreadable() {
                out.warn(format!("cannot read {}: {why}", repo.label(&path)));
            }
            for notice in self.notices_of(repo)? {
                out.warn(notice);
            }
        }
        result["harnesses"] = self.reports().map(|report| table::json(self.app, report, self.preview)).collect();
        if let Some(why) = &self.pending {
            result["pending"] = why.as_str().into();
        }
        if self.app.dry_run {
            result["diffs"] = self.print_diffs()?.into();
        }
        self.mention_waiting()?;
        if self.app.dry_run {
            out.note("This was a dry run: nothing was changed.");
        } else {
            for repo in self.repos.iter() {
                repo.tip.save_memo();
            }
        }
        out.emit(result);
        Ok(())
    }

    /// What is odd about a clone: all of it for `status`, and otherwise what has not been said yet.
    fn notices_of(&self, open: &OpenRepo) -> Result<Vec<String>> {
        Ok(match (&open.repo, self.purpose) {
            (Some(repo), Purpose::Inspect) => repo.notices(&open.tip)?,
            (Some(repo), _) if !self.preview => repo.untold(repo.notices(&open.tip)?),
            _ => Vec::new(),
        })
    }

    /// Prints what a dry run would have changed, and returns the same as JSON.
    fn print_diffs(&self) -> Result<Vec<Value>> {
        let mut diffs = Vec::new();
        let mut print = |path: &std::path::Path, before: Option<&[u8]>, after: Option<&[u8]>| {
            let path = self.app.show(path);
            let diff = diff(&path, before, after);
            self.app.out.say(&diff);
            diffs.push(json!({ "path": path, "diff": diff }));
        };
        for repo in self.repos.iter() {
            for path in repo.tip.edited() {
                print(&path.to_path(&repo.root), repo.tip.original(path)?.as_deref(), repo.tip.read(path)?.as_deref());
            }
        }
        for write in &self.previewed {
            print(&write.path, write.before.as_deref(), write.after.as_deref());
        }
        Ok(diffs)
    }

    /// Ends a command whose own work was the harnesses, so that trouble with one is a failure.
    pub fn conclude_table(&self, result: Value) -> Result<Outcome> {
        self.conclude(result)?;
        let mut outcome = Outcome::Done;
        for report in self.reports() {
            for error in &report.errors {
                self.app.out.complain(format!("{}: {error}", report.label));
                outcome = Outcome::Failed;
            }
        }
        Ok(outcome)
    }
}
