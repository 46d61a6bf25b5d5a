//! Planning and making every write to a harness. No other code writes there.

mod apply;
pub mod briefings;
pub mod committer;
mod copies;
mod embedded;
mod files;
mod fixed;
mod json;
mod listed;
mod notes;
pub mod packers;
mod settings;
pub mod skills;
pub mod tool;
mod update;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

pub use self::apply::{Applier, Changed, Write};
pub use self::files::users_rules;
use self::update::FileUpdate;
use crate::native::{Collected, FileKind, Harness, NativeFile, tree};
use crate::render::Context;
use crate::render::digest::DigestInputs;
use crate::report::{Given, Report, Skip};
use crate::state::ledger::{FileState, HarnessRecord};

/// Every write to one harness, and what the ledger says before and after them.
pub struct Plan {
    pub writes: Vec<Write>,
    /// Saved first. It is true whichever of the writes then happen.
    pub intent: HarnessRecord,
    pub after: HarnessRecord,
}

impl Plan {
    /// What to write so that a harness shows the repos as they are now. `None` if it failed or is busy, which is reported.
    /// With `refill`, files that were reset are filled again.
    pub fn of(
        harness: &mut Harness,
        collected: &mut Collected,
        cx: Context,
        inputs: &DigestInputs,
        refill: bool,
    ) -> Option<Self> {
        let mut report = std::mem::take(&mut harness.report);
        let given = collected.settled.iter().filter(|settled| settled.is_given);
        let given_projects: HashSet<PathBuf> = given.map(|settled| settled.folder.checkout.root.clone()).collect();
        let projects = given_projects.len();
        report.given = Given { projects, pointed_at: inputs.projects, ..Given::default() };
        report.skipped = None;
        let plan = Self { writes: Vec::new(), intent: harness.record.clone(), after: harness.record.clone() };
        let planned = collected.refresh(cx.repos).and_then(|()| {
            Planner {
                cx,
                harness,
                collected,
                inputs,
                refill,
                plan,
                generated: Vec::new(),
                given_projects,
                report: &mut report,
            }
            .plan_all()
        });
        let plan = planned.unwrap_or_else(|error| {
            report.fail(&error);
            None
        });
        harness.report = report;
        plan
    }

    fn write(&mut self, write: Write) {
        if write.before != write.after {
            self.writes.push(write);
        }
    }

    /// A file's bytes after the writes planned so far.
    fn current(&self, file: &NativeFile) -> Option<Vec<u8>> {
        let last = self.writes.iter().rfind(|write| write.path == file.spec.path);
        last.map_or(&file.bytes, |write| &write.after).clone()
    }

    fn record(&mut self, file: &NativeFile, intent: &FileState, after: &FileState) {
        for (harness, state) in [(&mut self.intent, intent), (&mut self.after, after)] {
            let held = harness.files.iter().position(|record| file.is_recorded_by(record));
            match (held, file.record(state)) {
                (Some(at), Some(record)) => harness.files[at] = record,
                (Some(at), None) => _ = harness.files.remove(at),
                (None, record) => harness.files.extend(record),
            }
        }
    }
}

/// Makes one harness's plan. Each kind of file has its steps in a module of its own.
struct Planner<'a> {
    cx: Context<'a>,
    harness: &'a Harness,
    collected: &'a Collected,
    inputs: &'a DigestInputs,
    refill: bool,
    plan: Plan,
    /// Files of ours in the folders of notes that are never collected from, each with its text and whether it is wanted.
    generated: Vec<(PathBuf, Option<String>, bool)>,
    /// The checkouts that have been counted as given something.
    given_projects: HashSet<PathBuf>,
    report: &'a mut Report,
}

impl Planner<'_> {
    fn plan_all(mut self) -> Result<Option<Plan>> {
        let mut updates = Vec::new();
        let mut landed = HashSet::new();
        for file in self.collected.files.iter().filter(|file| !file.is_broken) {
            updates.push(self.update(file, &mut landed)?);
        }
        let (copies, others): (Vec<_>, Vec<_>) = updates.into_iter().partition(|each| each.file.kind == FileKind::Copy);
        self.plan_files(&others)?;
        self.plan_copies(copies)?;
        self.retire_notes()?;
        self.plan_fixed()?;
        self.plan_settings();
        for prompt in &mut self.report.given.prompts {
            prompt.is_pending = self.plan.writes.iter().any(|write| write.path == prompt.file);
        }
        if !self.plan.writes.is_empty() {
            self.report.skipped = self.why_busy()?;
        }
        Ok(self.report.skipped.is_none().then_some(self.plan))
    }

    fn is_leaving(&self) -> bool {
        self.harness.gets_nothing()
    }

    /// Whether a file is to hold memory of ours. One that was reset stays empty until the user asks.
    fn serves(&self, update: &FileUpdate) -> bool {
        !self.is_leaving() && (!update.file.state.reset || self.refill)
    }

    fn allows_writes(&self) -> bool {
        !self.is_leaving() && self.cx.app.config.options(self.harness.adapter().name()).allow_writes
    }

    fn why_busy(&self) -> Result<Option<Skip>> {
        let layout = &self.harness.layout;
        let is_dirty = self.collected.was_dirty || layout.git.as_deref().map(tree::is_dirty).transpose()? == Some(true);
        Ok(layout.busy.clone().map(Skip::Busy).or(is_dirty.then_some(Skip::Uncommitted)))
    }
}
