//! Planning and applying every write to the harnesses, with the ledger saved around them.

use std::path::PathBuf;

use anyhow::Result;

use super::{Purpose, Session};
use crate::engine::{Applier, Changed, Place, Pool, Write, skills};

/// How often a site is read and planned again when its harness writes at the same moment.
const ATTEMPTS: usize = 4;

impl Session<'_> {
    /// Brings the harnesses up to date with the tips of `shelves`.
    pub fn adapt(&mut self) -> Result<()> {
        if !self.app.is_installed() || self.pending.is_some() {
            return Ok(());
        }
        let is_last_leaving = self.purpose == Purpose::Uninstall && self.places.iter().all(|place| place.is_leaving);
        if !is_last_leaving {
            self.adapt_tool(true)?;
        }
        for attempt in 1..=ATTEMPTS {
            if !self.adapt_sites(attempt == ATTEMPTS)? {
                break;
            }
            self.collect()?;
        }
        self.adapt_skills(is_last_leaving)?;
        if self.purpose == Purpose::Uninstall && !self.preview {
            let is_done = |place: &Place| place.is_leaving && place.report.errors.is_empty() && !place.is_busy;
            self.places.iter_mut().filter(|place| is_done(place)).for_each(|place| place.is_remembered = false);
        }
        if is_last_leaving && (self.preview || self.places.iter().all(|place| !place.is_remembered)) {
            self.adapt_tool(false)?;
        }
        if self.purpose == Purpose::Uninstall && !self.preview {
            let staying: Vec<&Place> = self.places.iter().filter(|place| place.is_remembered).collect();
            Applier::tidy(&mut self.ledger.created, |path| {
                staying.iter().any(|place| path.starts_with(&place.record.root.dir))
            });
        }
        self.save_ledger()
    }

    /// Plans and writes every site. Returns whether one had changed meanwhile and should be tried again.
    fn adapt_sites(&mut self, is_last: bool) -> Result<bool> {
        let (cx, places, checkouts) = self.split(None);
        let pool = if places.is_empty() { Pool::default() } else { Pool::new(&cx, checkouts)? };
        let plans: Vec<_> =
            places.iter_mut().enumerate().filter_map(|(at, place)| Some((at, place.plan(&cx, &pool)?))).collect();
        for (at, plan) in &plans {
            self.places[*at].record = if plan.writes.is_empty() { &plan.after } else { &plan.intent }.clone();
            self.ledger.created.extend(plan.writes.iter().flat_map(Write::creates));
        }
        self.save_ledger()?;
        let mut again = false;
        let jobs: Vec<_> =
            plans.iter().map(|(at, plan)| (&plan.writes[..], self.places[*at].site.git.as_deref())).collect();
        let outcomes =
            if self.preview { jobs.iter().map(|_| Ok(())).collect() } else { self.applier().apply_all(&jobs) };
        for ((at, plan), applied) in plans.into_iter().zip::<Vec<_>>(outcomes) {
            let number = plan.writes.len();
            self.previewed.extend(plan.writes.into_iter().filter(|_| self.preview));
            let place = &mut self.places[at];
            match applied {
                Ok(()) => (place.record, place.report.changed) = (plan.after, place.report.changed + number),
                Err(error) if error.is::<Changed>() && !is_last => again = true,
                Err(error) if error.is::<Changed>() => {
                    (place.is_busy, place.report.skipped) = (true, Some(Changed.to_string()))
                }
                Err(error) => place.report.fail(&error),
            }
        }
        Ok(again)
    }

    fn apply(&mut self, writes: Vec<Write>) -> Result<()> {
        if self.preview {
            self.previewed.extend(writes);
            return Ok(());
        }
        self.applier().apply(&writes, None)
    }

    fn applier(&self) -> Applier<'_> {
        Applier { app: self.app, backs_up_all: self.purpose == Purpose::Install || self.shelves[0].repo.is_none() }
    }

    /// Applies writes that the ledger needs no intent for, and reports them under a site or in general.
    fn apply_simply(&mut self, writes: Result<Vec<Write>>, site: Option<usize>) -> Result<bool> {
        let created: Vec<PathBuf> = writes.iter().flatten().flat_map(Write::creates).collect();
        if !created.is_empty() {
            self.ledger.created.extend(created);
            self.save_ledger()?;
        }
        let number = writes.as_ref().map_or(0, Vec::len);
        let applied = writes.and_then(|writes| self.apply(writes));
        let report = site.map_or(&mut self.general, |at| &mut self.places[at].report);
        match &applied {
            Ok(()) => report.changed += number,
            Err(error) => report.fail(error),
        }
        Ok(applied.is_ok())
    }

    fn adapt_tool(&mut self, is_wanted: bool) -> Result<()> {
        let write = self.tool.plan(is_wanted).map(Vec::from_iter);
        if self.apply_simply(write, None)? {
            (self.ledger.tool, self.ledger.tool_copy) =
                if is_wanted { (Some(self.tool.command.clone()), self.tool.copy.clone()) } else { (None, None) };
        }
        Ok(())
    }

    fn adapt_skills(&mut self, is_last_leaving: bool) -> Result<()> {
        let is_explicit = self.purpose != Purpose::Edit;
        let needs_shared =
            self.purpose == Purpose::Install && self.places.iter().all(|place| place.site.skills.is_none());
        for (dir, is_wanted, site) in
            skills::folders(self.app, &mut self.places, &self.ledger.skills, needs_shared, is_last_leaving)
        {
            if (is_explicit || is_wanted != self.ledger.skills.contains(&dir))
                && self.apply_simply(skills::plan(&dir, is_wanted), site)?
                && !self.preview
            {
                if is_wanted {
                    self.ledger.skills.insert(dir);
                } else {
                    skills::prune(&dir);
                    self.ledger.skills.remove(&dir);
                }
            }
        }
        Ok(())
    }
}
