//! Finding the sites to serve, and opening their stores.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use memrepo_adapters::{Adapter, ChosenBy, ProjectFolder, Root, Site, Store};
use memrepo_memory::project::Checkout;
use memrepo_memory::{RepoPath, Scope};

use super::claims::{Claims, claim};
use super::committer::Tree;
use super::notes::OpenFolder;
use super::store::{OpenStore, Role};
use super::{Context, Place, Report, Selector, copies};
use crate::app::{App, resolved};
use crate::pattern;
use crate::shelf::Shelf;
use crate::state::ledger::{Ledger, SiteRecord};
use crate::state::{self};

/// The roots of every harness in the config, not described yet.
///
/// Roots are remembered, and new ones are only taken on with `discover`. Otherwise a command that an agent
/// runs under another profile's variables would start collecting from that profile unasked.
pub fn places(app: &App, ledger: &Ledger, discover: impl Fn(&Selector) -> bool) -> Result<Vec<Place>> {
    let mut places: Vec<Place> = Vec::new();
    let mut selectors = app.config.harnesses.iter().map(|text| Selector::parse(text)).collect::<Result<Vec<_>>>()?;
    // A root that was asked for by name is served under that name, which may carry the user's consent.
    selectors.sort_by_key(|selector| {
        (
            memrepo_adapters::ADAPTERS.iter().position(|adapter| adapter.name() == selector.adapter.name()),
            selector.named.is_none(),
        )
    });
    for selector in selectors {
        let mut records = ledger.sites.get(&selector.to_string()).cloned().unwrap_or_default();
        let (mut found, mut failure) = (Vec::new(), None);
        if discover(&selector) || !records.iter().any(|record| record.root.dir.exists()) {
            match selector.adapter.roots(&app.env, selector.named.as_deref()) {
                Ok(roots) => found = roots,
                Err(error) => failure = Some(error),
            }
        }
        for root in &found {
            match records.iter_mut().find(|record| is_same(&record.root, root)) {
                Some(record) => record.root = root.clone(),
                None => {
                    let siblings =
                        ledger.sites.iter().filter(|(name, _)| Selector::harness_in(name) == selector.adapter.name());
                    let known = siblings.flat_map(|(_, records)| records).find(|record| is_same(&record.root, root));
                    records.push(SiteRecord {
                        root: root.clone(),
                        ..known.cloned().unwrap_or_else(|| SiteRecord::new(root.clone()))
                    });
                }
            }
        }
        let is_absent = records.is_empty();
        for record in records.into_iter().chain(is_absent.then(|| SiteRecord::new(Root::default()))) {
            let is_served = |other: &Place| {
                other.adapter().name() == selector.adapter.name() && is_same(&other.record.root, &record.root)
            };
            if !is_absent && places.iter().any(is_served) {
                continue;
            }
            let is_here = found.contains(&record.root) || record.root.dir.exists();
            let mut place = Place::new(selector.clone(), record, !is_absent);
            match &failure {
                Some(error) => place.report.fail(error),
                None if !is_here => {
                    place.report.skipped =
                        Some("not found here: install it and start it once, then run `memrepo adapt`".into())
                }
                None => {}
            }
            place.is_present = is_here && failure.is_none();
            places.push(place);
        }
    }
    Ok(places)
}

fn is_same(a: &Root, b: &Root) -> bool {
    a.dir == b.dir
}

/// The code projects on this machine: where commands have run, and where harnesses say that they have.
pub fn checkouts<'a>(app: &App, roots: impl Iterator<Item = (&'static dyn Adapter, &'a Root)>) -> Vec<Checkout> {
    let mut folders = state::checkouts::known(&app.state_dir);
    folders.push(app.env.cwd.clone());
    for (adapter, root) in roots {
        let recorded = adapter.recorded_checkouts(root, &app.env, &folders);
        folders.extend(recorded);
    }
    let folders: BTreeSet<PathBuf> = folders.into_iter().collect();
    let mut found: Vec<Checkout> = folders
        .iter()
        .filter_map(|folder| Checkout::of(folder, &app.ssh_hosts))
        .filter(|checkout| !app.is_memory(&checkout.root))
        .collect();
    found.sort_by(|a, b| a.root.cmp(&b.root));
    found.dedup();
    found
}

impl Place {
    fn new(selector: Selector, record: SiteRecord, is_remembered: bool) -> Self {
        let label =
            Selector { named: record.root.name.clone().or(selector.named.clone()), ..selector.clone() }.to_string();
        Self {
            selector,
            site: Site::default(),
            record,
            report: Report { label, ..Report::default() },
            is_remembered,
            is_selected: true,
            is_leaving: false,
            is_busy: false,
            is_open: false,
            is_present: false,
            stores: Vec::new(),
            folders: Vec::new(),
            was_dirty: false,
        }
    }

    /// Whether the harness is here and its configuration could be read.
    pub fn is_present(&self) -> bool {
        self.is_present
    }

    /// Asks the adapter what is here.
    pub fn describe(&mut self, app: &App, checkouts: &[Checkout], tool: &str) {
        if !self.is_present() {
            return;
        }
        let served = app.config.served();
        let inline = app.config.options(self.adapter().name()).inline;
        match self.adapter().describe(
            &self.record.root,
            &memrepo_adapters::Context { env: &app.env, checkouts, tool, served: &served, inline },
        ) {
            Ok(site) => self.site = site,
            Err(error) => self.report.fail(&error),
        }
        self.is_present = self.report.errors.is_empty() && self.site.waiting.is_none();
        self.report.skipped = self.site.waiting.clone();
        self.is_remembered &= self.site.waiting.is_none() || !self.record.stores.is_empty();
        self.report.notes.extend(self.site.notes.iter().cloned());
    }

    /// Reads every store that `claims` gives to this site.
    pub(super) fn open(&mut self, cx: &Context, claims: &mut Claims) -> Result<()> {
        (self.stores, self.folders) = Default::default();
        let open = |root| Tree::open(root, cx.preview).with_context(|| format!("cannot read {}", cx.app.show(root)));
        let tree = self.site.git.as_deref().map(open).transpose()?;
        let mut wanted: Vec<(Store, Role)> =
            self.site.stores.iter().map(|store| (store.clone(), Role::Plain)).collect();
        wanted.extend(self.site.copies.iter().flat_map(copies::existing));
        for at in 0..self.site.projects.len() {
            if let Some(folder) = self.open_folder(cx, at)? {
                wanted.push((folder.index_store(), Role::ProjectIndex(self.folders.len())));
                self.folders.push(folder);
            }
        }
        for folder in &self.site.unmatched {
            self.report.note(format!(
                "{} is not collected, as it matches no one project here: run `memrepo status` in its project",
                cx.app.show(folder)
            ));
        }
        // What the ledger knows and the adapter no longer lists is emptied of our text.
        let listed: BTreeSet<_> =
            wanted.iter().map(|(store, _)| (store.path.clone(), store.shape.is_block())).collect();
        let left = self
            .record
            .stores
            .iter()
            .filter(|record| !listed.contains(&(record.path.clone(), record.shape.is_block())));
        wanted.extend(left.map(|record| {
            (
                Store { path: record.path.clone(), shape: record.shape.clone(), outlet: None, writable: true },
                Role::Unlisted,
            )
        }));
        // The text around a block is edited before the block is.
        wanted.sort_by_key(|(store, _)| store.shape.is_block());
        let copies = self.site.copies.as_ref().map(|copies| (copies.dir.clone(), resolved(&copies.dir)));
        for (store, role) in wanted {
            // There are many copies, and their folder was listed without following links.
            let as_copy = copies
                .as_ref()
                .filter(|_| role == Role::Copy)
                .and_then(|(dir, real)| Some((real.join(store.path.strip_prefix(dir).ok()?), false)));
            let (real, shown) = (as_copy.unwrap_or_else(|| claim(&store.path, &store.shape)), cx.app.show(&store.path));
            if cx.app.is_memory(&real.0) {
                self.report.note(format!(
                    "{shown} leads into the memory repo, so it is left alone: replace the link with a regular file"
                ));
            } else if let Err(why) = claims.take(real, &store) {
                store.outlet.inspect(|_| self.report.note(format!("{shown} {why}")));
            } else {
                let store = OpenStore::new(self, cx, store, role, tree.as_ref());
                self.stores.push(store);
            }
        }
        self.was_dirty = tree.is_some_and(|tree| tree.was_dirty());
        Ok(())
    }

    fn open_folder(&mut self, cx: &Context, at: usize) -> Result<Option<OpenFolder>> {
        let described = &self.site.projects[at];
        let (dir, checkout) = (&described.dir, &described.checkout);
        if described.chosen_by != ChosenBy::Harness
            && !cx.app.allows_folder(dir)
            && !pattern::is_excluded(cx.app, checkout)
        {
            self.report.warn(needs_consent(cx.app, described));
            return Ok(None);
        }
        let route = pattern::route(cx.app, checkout);
        let shelf = cx.shelves.iter().position(|shelf| shelf.name.as_deref() == route);
        let home = &cx.shelves[shelf.unwrap_or(0)];
        let scope = home.projects()?.scope(checkout);
        let owner = [checkout.key(), scope.prefix()];
        let has_notes = std::fs::read_dir(dir).is_ok_and(|mut files| files.next().is_some());
        let recorded = self.record.owners.get(dir).filter(|_| has_notes);
        let former = match recorded.filter(|[key, name]| *name != owner[1] && checkout.keys().all(|own| own != *key)) {
            Some([_, name]) => {
                let former = RepoPath::new(&format!("{name}MEMORY.md"))?.scope();
                Some(former).filter(|former| !home.removals().is_ok_and(|past| past.kin().are_one(former, &scope)))
            }
            None => None,
        };
        if has_notes && former.is_none() {
            self.record.owners.insert(dir.clone(), owner.clone());
        } else if !has_notes {
            self.record.owners.remove(dir);
        }
        let stopped = |why: &str| format!("the memory of {} is not collected: {why}", cx.app.show(&checkout.root));
        let why_not = match (shelf, former) {
            _ if pattern::is_excluded(cx.app, checkout) => {
                let why = "it is excluded in config.toml, or shares its notes with a work tree or subfolder that is";
                if dir.exists() {
                    self.report.note(stopped(why));
                }
                return Ok(None);
            }
            (_, Some(former)) => &changed_hands(cx.app, home, &former, described)?,
            _ if cx.app.is_memory(&resolved(dir)) => "it leads into the memory repo",
            _ if self.folders.iter().any(|folder| folder.dir == *dir) => return Ok(None),
            (None, _) => "the repo that it is routed to cannot be used just now",
            (Some(shelf), _) if !dir.exists() && cx.shelves[shelf].projects()?.find(checkout).is_none() => {
                return Ok(None);
            }
            (Some(shelf), _) => {
                self.record.owners.insert(dir.clone(), owner);
                return OpenFolder::open(described, shelf, cx, &self.record, &mut self.report).map(Some);
            }
        };
        if dir.exists() {
            self.report.warn(stopped(why_not));
        }
        Ok(None)
    }
}

fn needs_consent(app: &App, folder: &ProjectFolder) -> String {
    let chooser = if folder.chosen_by == ChosenBy::Project { "a file of that project" } else { "a setting or link" };
    let real = resolved(&folder.dir);
    format!(
        "the memory of {} is not collected: {chooser} puts it in {}. If all the Markdown there is memory, run `memrepo install --allow-folder {}`",
        app.show(&folder.checkout.root),
        app.show(&real),
        app.quote(&real)
    )
}

/// Why a folder of notes that belonged to the project at `former` is left alone, and how to go on.
fn changed_hands(app: &App, shelf: &Shelf, former: &Scope, folder: &ProjectFolder) -> Result<String> {
    let index = shelf.projects()?.heir(former, shelf.removals()?.kin()).map(|split| split.into.memory_file());
    let if_renamed = match index {
        Some(index) => format!(
            "put `project: {}` in {} and run `memrepo commit`",
            folder.checkout.key(),
            app.show(&index.to_path(&shelf.root))
        ),
        None => "do the same, and then put them back".to_owned(),
    };
    Ok(format!(
        "its notes were written while another remote was checked out there. Move them out of {} and run `memrepo sync` or, if the remote was only renamed, {if_renamed}",
        app.show(&folder.dir)
    ))
}
