//! Planning and applying every write to the harnesses, with the ledger saved around them.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::progress;

use super::{Purpose, Session};
use crate::native::{Harness, Presence, Role};
use crate::plan::skills::{self, SkillsFolder};
use crate::plan::{Applier, Changed, Plan, Write};
use crate::render;
use crate::render::digest::{DigestInputs, Machine};
use crate::report::{Lag, Report, Skip};
use crate::state::ledger::HarnessRecord;

/// How often a harness is read and planned again when it writes at the same moment.
pub(super) const ATTEMPTS: usize = 4;

impl Session<'_> {
    /// Brings the harnesses up to date with the tips of the repos.
    pub fn adapt(&mut self) -> Result<()> {
        if !self.app.is_installed() || self.pending.is_some() {
            return Ok(());
        }
        let is_uninstall = self.purpose == Purpose::Uninstall;
        let is_last_leaving = is_uninstall && self.harnesses.iter().all(|harness| harness.role == Role::Remove);
        if !is_last_leaving {
            self.adapt_tool(true)?;
        }
        self.read_new_projects()?;
        self.read_overtaken_folders()?;
        for attempt in 1..=ATTEMPTS {
            progress::doing("Bringing the harnesses up to date");
            if !self.adapt_harnesses(attempt == ATTEMPTS)? {
                break;
            }
            self.collect()?;
        }
        self.adapt_briefings()?;
        self.adapt_skills(is_last_leaving)?;
        if is_uninstall {
            self.finish_leaving(is_last_leaving)?;
        } else {
            self.record_local_projects()?;
            self.save_watch();
            self.record_settled_folders()?;
        }
        if self.purpose == Purpose::Inspect {
            self.note_lag();
        }
        self.save_ledger()
    }

    /// Lets every report tell what its harness has now from what the plan would give it.
    fn note_lag(&mut self) {
        let mut lag = Lag::default();
        self.previewed.iter().for_each(|write| lag.add(&write.path, [write.before.as_deref(), write.after.as_deref()]));
        let lag = Arc::new(lag);
        let is_due = |file: &PathBuf| self.previewed.iter().any(|write| write.path == *file);
        for Harness { report: Report { given, .. }, layout, .. } in &mut self.harnesses {
            given.lag = lag.clone();
            given.is_unlisted = layout.settings.iter().any(|edit| is_due(&edit.path));
            given.prompts.iter_mut().for_each(|prompt| prompt.is_pending |= given.is_unlisted);
        }
    }

    /// Collects again if a project has gained its first memory since a harness passed over it: what Qwen Code
    /// saved may be the reason to make Claude Code's folder.
    fn read_new_projects(&mut self) -> Result<()> {
        for (repo, checkout) in self.collected.values().flat_map(|collected| &collected.empty_projects) {
            if self.repos[*repo].projects()?.find(checkout).is_some() {
                return self.collect();
            }
        }
        Ok(())
    }

    /// Takes the harnesses that we have left out of the ledger, and removes what nothing needs any more.
    fn finish_leaving(&mut self, is_last_leaving: bool) -> Result<()> {
        if self.preview {
            return if is_last_leaving { self.adapt_tool(false) } else { Ok(()) };
        }
        for harness in &mut self.harnesses {
            if harness.role == Role::Remove && harness.report.errors.is_empty() && !harness.report.is_busy() {
                if harness.is_recorded() {
                    self.ledger.departed.push((self.app.repo.clone(), harness.record.clone()));
                }
                harness.presence = Presence::Unrecorded;
            }
        }
        if is_last_leaving && !self.harnesses.iter().any(Harness::is_recorded) {
            self.adapt_tool(false)?;
            // It holds the whole memory, and nothing would bring it up to date.
            _ = std::fs::remove_file(crate::state::page(&self.app.state_dir));
        }
        let staying: Vec<&Harness> = self.harnesses.iter().filter(|harness| harness.is_recorded()).collect();
        Applier::tidy(&mut self.ledger.created, |path| {
            staying.iter().any(|harness| path.starts_with(&harness.record.root.dir))
        });
        Ok(())
    }

    /// Plans and writes every harness. Returns whether one had changed meanwhile and should be tried again.
    fn adapt_harnesses(&mut self, is_last: bool) -> Result<bool> {
        let plans = self.plan_harnesses()?;
        for (at, plan) in &plans {
            self.harnesses[*at].record = if plan.writes.is_empty() { &plan.after } else { &plan.intent }.clone();
            self.ledger.created.extend(plan.writes.iter().flat_map(Write::creates));
        }
        self.save_ledger()?;
        let jobs: Vec<_> =
            plans.iter().map(|(at, plan)| (&plan.writes[..], self.harnesses[*at].layout.git.as_deref())).collect();
        let outcomes: Vec<_> =
            if self.preview { jobs.iter().map(|_| Ok(())).collect() } else { self.applier().apply_all(&jobs) };
        let mut again = false;
        for ((at, plan), applied) in plans.into_iter().zip(outcomes) {
            let harness = &mut self.harnesses[at];
            let is_still_refused = self.purpose == Purpose::Inspect && !plan.writes.is_empty();
            match applied {
                Ok(()) => {
                    // Only a real write can show whether the harness has changed its mind.
                    if let Some(words) = plan.after.refusal.as_ref().filter(|_| is_still_refused) {
                        harness.report.refuse(format!("{words}. `memrepo adapt` tries again"));
                    }
                    harness.record = HarnessRecord { refusal: None, ..plan.after };
                    harness.report.changed += plan.writes.len();
                    self.written.extend(plan.writes.iter().map(|write| write.path.clone()));
                }
                Err(error) if error.is::<Changed>() && !is_last => again = true,
                Err(error) if error.is::<Changed>() => harness.report.skipped = Some(Skip::Writing),
                Err(error) => {
                    harness.record.refusal = Some(format!("{error:#}"));
                    harness.report.refuse(format!("{error:#}"));
                }
            }
            if self.preview {
                self.previewed.extend(plan.writes);
            }
        }
        Ok(again)
    }

    /// A plan for each harness that has been collected from, with its place among `harnesses`.
    fn plan_harnesses(&mut self) -> Result<Vec<(usize, Plan)>> {
        if self.harnesses.is_empty() {
            return Ok(Vec::new());
        }
        let cx = render::Context { app: self.app, repos: &self.repos, templates: &self.templates };
        let machine = Machine {
            checkouts: &self.checkouts,
            harnesses: &self.harnesses,
            used: &self.ledger.used,
            reads_all: self.reads_all,
        };
        let inputs = DigestInputs::new(cx, machine)?;
        self.shared_notes.clone_from(&inputs.from_projects);
        let mut plans = Vec::new();
        for (at, collected) in &mut self.collected {
            for fact in &self.welcomed {
                collected.welcome(*fact);
            }
            if let Some(plan) = Plan::of(&mut self.harnesses[*at], collected, cx, &inputs, self.purpose.is_explicit()) {
                plans.push((*at, plan));
            }
        }
        Ok(plans)
    }

    fn apply(&mut self, writes: Vec<Write>) -> Result<()> {
        if self.preview {
            self.previewed.extend(writes);
            return Ok(());
        }
        self.applier().apply(&writes, None)
    }

    fn applier(&self) -> Applier<'_> {
        Applier { app: self.app, backs_up_all: self.purpose == Purpose::Install || self.repos.own().repo.is_none() }
    }

    /// Applies writes that the ledger needs no intent for, and reports them under a harness or in general.
    pub(super) fn apply_simply(&mut self, writes: Result<Vec<Write>>, harness: Option<usize>) -> Result<bool> {
        let created: Vec<PathBuf> = writes.iter().flatten().flat_map(Write::creates).collect();
        if !created.iter().all(|path| self.ledger.created.contains(path)) {
            self.ledger.created.extend(created);
            self.save_ledger()?;
        }
        let number = writes.as_ref().map_or(0, Vec::len);
        let applied = writes.and_then(|writes| self.apply(writes));
        let report = harness.map_or(&mut self.general, |at| &mut self.harnesses[at].report);
        match &applied {
            Ok(()) => report.changed += number,
            Err(error) => report.fail(error),
        }
        Ok(applied.is_ok())
    }

    fn adapt_tool(&mut self, is_wanted: bool) -> Result<()> {
        let write = self.tool.plan(is_wanted).map(Vec::from_iter);
        if self.apply_simply(write, None)? {
            self.ledger.tool = is_wanted.then(|| self.tool.command.clone());
            self.ledger.tool_copy = if is_wanted { self.tool.copy.clone() } else { None };
        }
        Ok(())
    }

    fn adapt_skills(&mut self, is_last_leaving: bool) -> Result<()> {
        let needs_shared =
            self.purpose == Purpose::Install && self.harnesses.iter().all(|harness| harness.layout.skills.is_none());
        let folders =
            skills::folders(self.app, &mut self.harnesses, &self.ledger.skills, needs_shared, is_last_leaving);
        for SkillsFolder { dir, is_wanted, harness } in folders {
            // An edit to the repo leaves a skill that is in its place unread.
            if self.purpose == Purpose::Edit && is_wanted == self.ledger.skills.contains(&dir) {
                continue;
            }
            if !self.apply_simply(skills::plan(&dir, is_wanted), harness)? || self.preview {
                continue;
            }
            if is_wanted {
                self.ledger.skills.insert(dir);
            } else {
                skills::prune(&dir);
                self.ledger.skills.remove(&dir);
            }
        }
        Ok(())
    }
}
