//! The plan for one site: every write, and what the ledger says before and after them.

use std::collections::HashSet;

use anyhow::Result;
use memrepo_adapters::{Copies, Shape};
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Draft, Fact};
use serde_json::json;

use super::digest::{self, Filter, Pool};
use super::outlet::{FILL, Next};
use super::store::{OpenStore, Role};
use super::{Context, Place, Report, Write, committer, copies, fixed, grants, notes, seal};
use crate::output::thousands;
use crate::state::ledger::{Memory, SiteRecord};

/// The pointer to the repo is worth more than an entry, so it may fill a store further.
const POINTER_FILL: usize = 90;

/// Gives a copy's text without some facts.
type Render<'a> = dyn Fn(&HashSet<Fact>, &mut Report) -> Result<Option<String>> + 'a;

pub struct Plan {
    pub writes: Vec<Write>,
    /// Saved first. It is true whichever of the writes then happen.
    pub intent: SiteRecord,
    pub after: SiteRecord,
}

impl Plan {
    pub(super) fn write(&mut self, write: Write) {
        if write.before != write.after {
            self.writes.push(write);
        }
    }

    /// A store's file after the writes planned so far.
    pub(super) fn current(&self, store: &OpenStore) -> Option<Vec<u8>> {
        self.writes
            .iter()
            .rfind(|write| write.path == store.store.path)
            .map_or(&store.bytes, |write| &write.after)
            .clone()
    }

    pub(super) fn record(&mut self, store: &OpenStore, intent: &Memory, after: &Memory) {
        for (site, memory) in [(&mut self.intent, intent), (&mut self.after, after)] {
            let held = site.stores.iter().position(|record| store.is_recorded_by(record));
            match (held, store.record(memory)) {
                (Some(at), Some(record)) => site.stores[at] = record,
                (Some(at), None) => _ = site.stores.remove(at),
                (None, record) => site.stores.extend(record),
            }
        }
    }
}

impl Place {
    /// What to write so that the site shows the repo as it is now. A site that could not be read gets no plan.
    pub fn plan(&mut self, cx: &Context, pool: &Pool) -> Option<Plan> {
        if !self.is_open {
            return None;
        }
        let mut report = std::mem::take(&mut self.report);
        (report.loaded, report.usage, report.left_out, report.copies, report.projects) = Default::default();
        let mut plan = Plan { writes: Vec::new(), intent: self.record.clone(), after: self.record.clone() };
        let planned = self
            .folders
            .iter_mut()
            .try_for_each(|folder| folder.refresh(cx))
            .and_then(|()| self.fill(cx, pool, &mut plan, &mut report))
            .and_then(|()| if plan.writes.is_empty() { Ok(None) } else { self.why_busy() });
        report.skipped = planned.as_ref().ok().cloned().flatten();
        self.is_busy = report.skipped.is_some();
        let is_ready = planned.inspect_err(|error| report.fail(error)).is_ok() && report.skipped.is_none();
        self.report = report;
        is_ready.then_some(plan)
    }

    fn why_busy(&self) -> Result<Option<String>> {
        let is_dirty = self.was_dirty || self.site.git.as_deref().map(committer::is_dirty).transpose()? == Some(true);
        let why = "its memory has uncommitted changes: let the agent commit them, then run `memrepo adapt`";
        Ok(self.site.busy.clone().or(is_dirty.then(|| why.to_owned())))
    }

    fn fill(&self, cx: &Context, pool: &Pool, plan: &mut Plan, report: &mut Report) -> Result<()> {
        let adapter = self.adapter();
        let folder =
            |store: &OpenStore| if let Role::ProjectIndex(at) = store.role { Some(&self.folders[at]) } else { None };
        let usable = self.stores.iter().filter(|store| !store.is_broken);
        let stores =
            usable.map(|store| Next::new(store, adapter, folder(store), cx, report)).collect::<Result<Vec<_>>>()?;
        let facts = |next: &Next| next.kept.iter().map(|seen| seen.fact).collect::<Vec<Fact>>();
        let user_wide = || stores.iter().filter(|next| next.store.role == Role::Plain);
        let native: HashSet<Fact> = user_wide()
            .filter(|next| next.store.is_ours() || adapter.loads(&next.store.store.path))
            .flat_map(facts)
            .collect();
        let declined: HashSet<Fact> = user_wide().flat_map(|next| next.store.memory.declined.iter().copied()).collect();
        let filter = Filter { adapter, native: &native, declined: &declined };
        let is_served = |next: &Next| !self.is_leaving && (!next.store.memory.reset || cx.refill);
        let pointer = place_pointer(user_wide().filter(|next| is_served(next)), cx, report)?;

        for next in stores.iter().filter(|next| next.store.role != Role::Copy) {
            let (store, shown) = (&next.store.store, cx.app.show(&next.store.store.path));
            let outlet = store.outlet.as_ref().filter(|_| is_served(next));
            if let Some(folder) = folder(next.store) {
                let present = folder.plan(cx, self.is_leaving, plan, report)?;
                let mut candidates = folder.index_candidates(cx, &present)?;
                // A note of ours that the harness has made its own keeps its line when we leave.
                let is_listed = |line: &Draft| {
                    folder.has_placed(&line.text) && next.store.judged.iter().any(|seen| seen.key == line.fact())
                };
                candidates.retain(|candidate| outlet.is_some() || is_listed(&candidate.draft));
                report.projects += usize::from(!candidates.is_empty());
                // A line that the harness keeps to itself stands for ours, whatever it says.
                let listed: HashSet<RepoPath> =
                    next.uncollected_index_lines().filter_map(|line| folder.links.target(&line.text)).collect();
                let has_line = |draft: &Draft| {
                    !draft.kind.is_entry()
                        && folder.links.target(&draft.text).is_some_and(|note| listed.contains(&note))
                };
                let native = facts(next)
                    .into_iter()
                    .chain(
                        candidates
                            .iter()
                            .filter(|candidate| has_line(&candidate.draft))
                            .map(|candidate| candidate.fact),
                    )
                    .collect();
                let filter = Filter {
                    adapter,
                    native: &native,
                    declined: &next.store.memory.declined.iter().copied().collect(),
                };
                let text = next.share(None, &[&candidates], &filter, plan, report, cx.refill)?;
                if !next.limits().holds(&text) {
                    report.note(format!(
                        "{shown} is past its limit, so its end is not loaded: ask the agent to shorten it"
                    ));
                }
            } else if next.store.is_ours() {
                let digest = outlet
                    .map(|outlet| digest::render(cx, outlet, pool, &filter, next.room(plan)?, report))
                    .transpose()?;
                if digest == Some(None) {
                    report.note(format!("{shown} has no room for memory within the harness's limit: shorten it"));
                }
                next.own(digest.flatten().as_deref().map(seal::sealed).as_deref(), None, plan, cx.refill)?;
            } else {
                let lists: &[&[_]] =
                    if outlet.is_some_and(|outlet| outlet.entries) { &[&pool.entries, &pool.learned] } else { &[] };
                let pointer = pointer
                    .as_ref()
                    .filter(|(chosen, _)| std::ptr::eq(*chosen, next.store))
                    .map(|(_, text)| text.as_str());
                let text = next.share(pointer, lists, &filter, plan, report, cx.refill)?;
                if let Some(limit) = next.limits().0.first().filter(|_| !lists.is_empty()) {
                    let usage = format!(
                        "{} of {} {}",
                        thousands(limit.unit.measure(&text)),
                        thousands(limit.amount),
                        limit.unit.name()
                    );
                    if !limit.percent(FILL).holds(&next.their_text()) {
                        report.note(format!("{shown} is full of its own entries ({usage}). The repo has them, so to make room ask the agent to remove some, or raise its limit"));
                    }
                    report.usage = Some(usage);
                }
            }
        }
        if let Some(described) = &self.site.copies {
            self.fill_copies(described, &stores, cx, plan, report)?;
        }
        notes::retire(&self.folders, plan)?;
        let allow_writes = !self.is_leaving && cx.app.config.options(adapter.name()).allow_writes;
        fixed::plan(&self.site, !self.is_leaving, allow_writes, cx, plan, report)?;
        grants::plan(&self.site, allow_writes, cx, plan, report);
        Ok(())
    }

    fn fill_copies(
        &self,
        described: &Copies,
        stores: &[Next],
        cx: &Context,
        plan: &mut Plan,
        report: &mut Report,
    ) -> Result<()> {
        let adapter = self.adapter();
        let (wanted, mut left_out) =
            if self.is_leaving { Default::default() } else { copies::wanted(described, adapter, cx)? };
        let mut unwanted: Vec<&Next> = stores.iter().filter(|next| next.store.role == Role::Copy).collect();
        let mut write = |file: &std::path::Path, source: Option<u64>, report: &mut Report, render: &Render| {
            let fresh = OpenStore::absent(copies::store(file.to_owned()));
            let blank = Next::new(&fresh, adapter, None, cx, report)?;
            let next = match unwanted.iter().position(|next| next.store.store.path == file) {
                Some(at) => unwanted.swap_remove(at),
                None if file.symlink_metadata().is_ok() => return Ok(false),
                None => &blank,
            };
            if source.is_some() && next.store.contents.is_none() && next.store.memory.source == source {
                return Ok(true);
            }
            let text = render(&next.store.skipped(), report)?;
            next.own(text.as_deref(), source, plan, true).map(|()| text.is_some())
        };
        let mut names = Vec::new();
        for copy in &wanted {
            match write(&copy.file, Some(copy.source), report, &|skip, report| {
                copies::render(described, copy, adapter, skip, cx, report)
            })? {
                true => names.push(&copy.name),
                false => left_out += 1,
            }
        }
        if let Some((name, template)) = described.index.filter(|_| !self.is_leaving) {
            write(&described.dir.join(name), None, report, &|_, _| {
                cx.templates.render(template, json!({ "names": names })).map(Some)
            })?;
        }
        report.copies = names.len();
        report.leave_out("notes past the limit for copies (`memrepo recall` searches all)", left_out);
        unwanted.into_iter().try_for_each(|next| next.own(None, None, plan, true))
    }
}

/// The list that gets the pointer to the repo: the first where it fits with ease, else the first where it fits at all.
fn place_pointer<'a>(
    stores: impl Iterator<Item = &'a Next<'a>>,
    cx: &Context,
    report: &mut Report,
) -> Result<Option<(&'a OpenStore, String)>> {
    let lists: Vec<_> = stores
        .filter(|next| matches!(next.store.store.shape, Shape::List { .. }))
        .filter_map(|next| Some((next, next.store.store.outlet.as_ref()?)))
        .collect();
    for percent in [FILL, POINTER_FILL] {
        for (next, outlet) in &lists {
            let text = digest::pointer(cx, outlet)?;
            if next
                .limits()
                .percent(percent)
                .holds(&(next.their_text() + &next.cost(&Draft::bullet(&text)).unwrap_or_default()))
            {
                return Ok(Some((next.store, text)));
            }
        }
    }
    if !lists.is_empty() {
        report.note(
            "there is no room even for a pointer to the repo, so only the skill tells the agent of it".to_owned(),
        );
    }
    Ok(None)
}
