//! Finding the harnesses to serve, and the code projects on this machine.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_adapters::{Adapter, Context, Env, Layout, Root};
use memrepo_memory::project::Checkout;

use super::{Harness, Presence, Role};
use crate::app::{App, Selector};
use crate::report::{Notice, Report, Skip};
use crate::state::ledger::{HarnessRecord, Ledger};
use crate::state::{self};

/// Which roots of a harness are served.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// Those in the ledger. A command that an agent runs under another profile's variables must not start
    /// collecting from that profile unasked.
    Known,
    /// Also those that are on this machine.
    Present,
    /// Also the one that it is going to have, as when a set-up script runs before its first start.
    Expected,
}

/// Every harness in the config, not described yet.
pub fn harnesses(app: &App, ledger: &Ledger, search: impl Fn(&Selector) -> Search) -> Result<Vec<Harness>> {
    let mut selectors =
        app.config.harnesses.iter().map(|text| Selector::parse(text, &app.config)).collect::<Result<Vec<_>>>()?;
    // A root that was asked for by name is served under that name, which may carry the user's consent.
    selectors.sort_by_key(|selector| {
        let rank = app.config.adapters().position(|adapter| adapter.name() == selector.adapter.name());
        (rank, selector.named.is_none())
    });
    let mut harnesses: Vec<Harness> = Vec::new();
    for selector in selectors {
        let mut records = ledger.harnesses.get(&selector.to_string()).cloned().unwrap_or_default();
        let roots = |env: &Env| selector.adapter.roots(env, selector.named.as_deref());
        let found = match search(&selector) {
            Search::Known if records.iter().any(|record| record.root.dir.exists()) => Ok(Vec::new()),
            Search::Expected => roots(&Env { expects_harness: true, ..app.env.clone() }),
            _ => roots(&app.env),
        };
        for root in found.iter().flatten() {
            take_on(root, &mut records, &selector, ledger, &app.repo);
        }
        if records.is_empty() {
            let absent = Harness::new(selector.clone(), HarnessRecord::new(Root::default()), &found);
            harnesses.push(Harness { presence: Presence::Unrecorded, ..absent });
        }
        for record in records {
            let is_same = |other: &Harness| {
                other.adapter().name() == selector.adapter.name() && other.record.root.dir == record.root.dir
            };
            if !harnesses.iter().any(is_same) {
                harnesses.push(Harness::new(selector.clone(), record, &found));
            }
        }
    }
    Ok(harnesses)
}

/// Adds a root to a selector's records, with what the ledger knows of it under another name of the same harness,
/// or from before an uninstall.
fn take_on(root: &Root, records: &mut Vec<HarnessRecord>, selector: &Selector, ledger: &Ledger, repo: &Path) {
    if let Some(record) = records.iter_mut().find(|record| record.root.dir == root.dir) {
        record.root = root.clone();
        return;
    }
    let siblings = ledger.harnesses.iter().filter(|(name, _)| Selector::harness_in(name) == selector.adapter.name());
    let is_it = |record: &&HarnessRecord| record.root.dir == root.dir;
    let mut departed = ledger.departed.iter().filter(|(from, _)| from == repo).map(|(_, record)| record);
    // A file that has gone since is more likely to have been wiped with its harness than to have been deleted as untrue.
    let former = || departed.find(is_it).cloned().map(HarnessRecord::less_what_has_gone);
    records.push(match siblings.flat_map(|(_, records)| records).find(is_it).cloned().or_else(former) {
        Some(known) => HarnessRecord { root: root.clone(), ..known },
        None => HarnessRecord::new(root.clone()),
    });
}

/// The code projects on this machine: where commands have run, and where harnesses say that they have.
pub fn checkouts<'a>(
    app: &App,
    ledger: &Ledger,
    roots: impl Iterator<Item = (&'static dyn Adapter, &'a Root)>,
) -> Vec<Checkout> {
    let mut folders = state::checkouts::known(&app.state_dir);
    folders.push(app.env.cwd.clone());
    for (adapter, root) in roots {
        let recorded = adapter.recorded_checkouts(root, &app.env, &folders);
        folders.extend(recorded);
    }
    let mut folders: BTreeSet<PathBuf> = folders.into_iter().map(|dir| ledger.homes.locate(dir)).collect();
    folders.insert(app.env.cwd.clone());
    let mut found: Vec<Checkout> = folders
        .iter()
        .filter_map(|folder| Checkout::of(folder, &app.ssh_hosts))
        .filter(|checkout| !app.is_memory(&checkout.root))
        .collect();
    found.sort_by(|a, b| a.root.cmp(&b.root));
    found.dedup();
    found
}

impl Harness {
    /// `found` is what the adapter said of its roots, if it was asked.
    fn new(selector: Selector, record: HarnessRecord, found: &Result<Vec<Root>>) -> Self {
        let named = record.root.name.clone().or(selector.named.clone());
        let mut report = Report { label: Selector { named, ..selector.clone() }.to_string(), ..Report::default() };
        let mut presence = Presence::Unreachable;
        match found {
            Err(error) => report.fail(error),
            Ok(roots) if roots.contains(&record.root) || record.root.dir.exists() => presence = Presence::Ready,
            Ok(_) => report.skipped = Some(Skip::NotFound),
        }
        Self {
            selector,
            layout: Layout::default(),
            record,
            presence,
            role: Role::Serve,
            may_be_given: true,
            report,
            readers: Vec::new(),
            stamps: HashMap::new(),
        }
    }

    /// Asks the adapter what is here.
    pub fn describe(&mut self, app: &App, checkouts: &[Checkout], tool: &str) {
        if !self.is_ready() {
            return;
        }
        let served = app.config.served();
        let options = app.config.options(self.adapter().name());
        let context = Context {
            env: &app.env,
            checkouts,
            tool,
            served: &served,
            inline: options.inline,
            in_projects: options.in_projects,
        };
        match self.adapter().describe(&self.record.root, &context) {
            Ok(layout) => self.layout = layout,
            Err(error) => {
                self.report.fail(&error);
                self.presence = Presence::Unreachable;
            }
        }
        self.may_be_given = !options.collect_only.unwrap_or(self.layout.audience.is_some());
        if !self.may_be_given {
            let setting = self.layout.audience.clone().filter(|_| options.collect_only.is_none());
            self.report.note(Notice::CollectOnly(setting));
        }
        // A harness that can still be read gives back what it was given before it came to wait.
        if let Some(why) =
            self.layout.waiting.clone().filter(|_| self.layout.git.is_some() && !self.record.files.is_empty())
        {
            self.may_be_given = false;
            self.report.note(Notice::Quirk(format!("it is given nothing, since {why}")));
        } else if let Some(why) = &self.layout.waiting {
            self.report.skipped = Some(Skip::Waiting(why.clone()));
            self.presence = if self.record.files.is_empty() { Presence::Unrecorded } else { Presence::Unreachable };
        }
        if let Some(why) = self.layout.no_grant.filter(|_| options.allow_writes) {
            self.report.note(Notice::Quirk(format!("it gets no grant, since {why}")));
        }
        self.report.notices.extend(self.layout.notes.iter().cloned().map(Notice::Quirk));
    }
}
