//! The frame around every command that writes: lock, collect, do its own work, adapt, report.

mod adapt;
mod conclude;
mod unite;

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail};
use memrepo_adapters::Spellings;
use memrepo_memory::atomic;
use memrepo_memory::format::Entry;
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::{LOCK_PATIENCE, Repo};

use crate::app::App;
use crate::engine::tool::Tool;
use crate::engine::{self, Claims, Context, Decision, Place, Report, Selector, Write};
use crate::shelf::Shelf;
use crate::state::ledger::Ledger;
use crate::templates::{Ahead, Templates};

/// What a command means to do with the harnesses.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    /// Change the repo, and keep the outlets in step.
    #[default]
    Edit,
    /// Say how things stand.
    Inspect,
    Adapt,
    Install,
    Uninstall,
}

#[derive(Default)]
pub struct Opening {
    pub purpose: Purpose,
    /// Write nothing, as `--dry-run` does.
    pub preview: bool,
    /// The harnesses to work on; all if empty.
    pub only: Vec<Selector>,
    /// Uncommitted changes in the repos are no obstacle.
    pub allow_dirty: bool,
}

pub struct Session<'a> {
    pub app: &'a mut App,
    /// The user's own repo first.
    pub shelves: Vec<Shelf>,
    /// Further repos that could not be opened, each with the cause.
    pub unusable: Vec<(String, anyhow::Error)>,
    pub places: Vec<Place>,
    /// For what belongs to no one harness: the copy of the tool, and the skill where there is no harness.
    pub general: Report,
    pub preview: bool,
    /// Standing trouble that this command did not cause is left to `status`.
    pub is_terse: bool,
    pub tool: Tool,
    purpose: Purpose,
    ledger: Ledger,
    templates: Templates,
    checkouts: Vec<Checkout>,
    /// Why the harnesses cannot be served by this command at all.
    pending: Option<String>,
    /// What a preview would write.
    previewed: Vec<Write>,
    /// Held while the ledger may be written.
    lock: Option<File>,
}

impl<'a> Session<'a> {
    /// Opens for an edit to the repo, and collects.
    pub fn edit(app: &'a mut App) -> Result<Self> {
        let mut session = Self::open(app, Opening::default())?;
        session.collect()?;
        Ok(session)
    }

    /// Takes the locks, reads the repos and finds the harnesses.
    pub fn open(app: &'a mut App, opening: Opening) -> Result<Self> {
        let Opening { purpose, only, allow_dirty, .. } = opening;
        let preview = opening.preview || app.dry_run || purpose == Purpose::Inspect;
        let ahead = Ahead::start(app.config.harnesses.iter().map(|name| Selector::harness_in(name)));
        let (mut lock, mut pending) = (None, None);
        if app.is_installed() && !preview {
            match atomic::create_private_dir(&app.state_dir)
                .and_then(|()| atomic::lock(&app.state_dir.join("lock"), LOCK_PATIENCE))
            {
                Err(error)
                    if purpose == Purpose::Edit
                        && matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) =>
                {
                    pending = Some(format!(
                        "outlets are pending, since {} cannot be written from here: run `memrepo adapt` outside the sandbox",
                        app.show(&app.state_dir)
                    ));
                }
                locked => {
                    lock =
                        Some(locked.with_context(|| {
                            format!("cannot lock {}, which must be writable", app.show(&app.state_dir))
                        })?)
                }
            }
        }
        let (ledger, is_damaged) = if app.is_installed() { Ledger::load(&app.state_dir)? } else { Default::default() };
        if lock.is_some() {
            crate::state::partials::clear(&app.state_dir);
        }
        if is_damaged {
            app.out.warn("the ledger was damaged, so a new one is being started. No memory is lost");
        }
        let open = |root: &Path, name: Option<&str>, is_optional: bool| {
            let mut repo = (!is_optional || root.join(".git").exists()).then(|| Repo::open(root)).transpose()?;
            let mut is_clean = false;
            if let Some(repo) = &mut repo {
                if !preview {
                    repo.lock()?;
                }
                if !(allow_dirty || purpose == Purpose::Inspect || repo.is_interrupted()) {
                    repo.require_clean(&name.map(|name| format!(" --in {name}")).unwrap_or_default())?;
                    is_clean = !preview;
                }
            }
            let mut shelf = Shelf::new(root, repo, preview)?;
            if is_clean {
                shelf.tip.mirror(root);
            }
            Ok::<_, anyhow::Error>(shelf)
        };
        let mut shelves =
            vec![open(&app.repo, None, purpose == Purpose::Uninstall || (purpose == Purpose::Install && preview))?];
        let mut unusable = Vec::new();
        for (name, root, other) in app.other_repos() {
            let missing = || {
                anyhow!(
                    "there is no repo at {}: put it back, or run `memrepo repo remove {name}` and add it again",
                    app.show(&root)
                )
            };
            match if root.join(".git").exists() { open(&root, Some(name), false) } else { Err(missing()) } {
                Ok(shelf) => shelves.push(shelf.named(name, other)),
                Err(error) => unusable.push((name.clone(), error)),
            }
        }

        let is_explicit = matches!(purpose, Purpose::Adapt | Purpose::Install);
        let tool = Tool::find(app, &ledger, is_explicit)?;
        let is_asked = |selector: &Selector| {
            only.is_empty() || only.iter().any(|asked| asked.adapter.name() == selector.adapter.name())
        };
        if purpose == Purpose::Uninstall {
            let unlisted: Vec<String> =
                ledger.sites.keys().filter(|name| !app.config.harnesses.contains(name)).cloned().collect();
            let is_named = |name: &String| only.is_empty() || only.iter().any(|asked| asked.to_string() == *name);
            app.config.harnesses.extend(unlisted.into_iter().filter(is_named));
        }
        let serves = app.is_installed() && pending.is_none();
        let mut places = if serves {
            engine::places(app, &ledger, |selector| is_explicit && is_asked(selector))?
        } else {
            Vec::new()
        };
        let roots = places.iter().filter(|place| place.is_present()).map(|place| (place.adapter(), &place.record.root));
        let checkouts = if places.is_empty() { Vec::new() } else { engine::checkouts(app, roots) };
        for place in &mut places {
            place.is_selected = only.is_empty() || only.iter().any(|selector| selector.covers(place));
            place.is_leaving = place.is_selected && purpose == Purpose::Uninstall;
            place.describe(app, &checkouts, &tool.command);
        }
        if purpose == Purpose::Inspect || !preview {
            app.checkout().inspect(|checkout| app.register(checkout));
        }
        let templates = Templates::new(&app.config_dir, &app.repo, &Spellings::of(&tool.command, &app.env.home), ahead);
        let general = Report { label: "memrepo".to_owned(), ..Report::default() };
        Ok(Self {
            app,
            shelves,
            unusable,
            places,
            general,
            preview,
            tool,
            purpose,
            ledger,
            templates,
            checkouts,
            pending,
            previewed: Vec::new(),
            is_terse: false,
            lock,
        })
    }

    /// The place among `shelves` of the repo with this name, or of the user's own.
    pub fn shelf(&self, name: Option<&str>) -> Result<usize> {
        let name = name.filter(|name| *name != crate::commands::repo::OWN);
        if let Some((name, error)) = self.unusable.iter().find(|(held, _)| Some(held.as_str()) == name) {
            bail!("the repo `{name}` cannot be used: {error:#}");
        }
        let found = self.shelves.iter().position(|shelf| shelf.name.as_deref() == name);
        found.with_context(|| {
            format!("there is no repo called {:?}: `memrepo repo list` shows their names", name.unwrap_or_default())
        })
    }

    /// The entries with an id, from the named repo or else the first that has any, and that repo's place.
    pub fn resolve_in(&self, id: &str, repo: Option<&str>) -> Result<(usize, Vec<Entry>)> {
        let only = repo.map(|_| self.shelf(repo)).transpose()?;
        for (at, shelf) in self.shelves.iter().enumerate().filter(|(at, _)| only.is_none_or(|only| only == *at)) {
            let found = shelf.tip.resolve_one(id)?;
            if !found.is_empty() {
                return Ok((at, found));
            }
        }
        bail!("no entry has the id {id:?}: `memrepo recall WORDS` shows entries with their ids")
    }

    /// Whether a root is served that the ledger has not had, beside others of its harness that it has.
    pub fn has_new_roots(&self) -> bool {
        let is_new = |place: &Place| {
            self.ledger
                .sites
                .get(&place.selector.to_string())
                .is_some_and(|known| known.iter().all(|record| record.root.dir != place.record.root.dir))
        };
        self.places.iter().any(|place| place.is_remembered && is_new(place))
    }

    fn split(&mut self, decision: Option<Decision>) -> (Context<'_>, &mut [Place], &[Checkout]) {
        let refill = matches!(self.purpose, Purpose::Adapt | Purpose::Install);
        let is_revoking = self.purpose == Purpose::Uninstall;
        let cx = Context {
            app: self.app,
            shelves: &mut self.shelves,
            templates: &self.templates,
            decision,
            refill,
            is_revoking,
            preview: self.preview,
        };
        (cx, &mut self.places, &self.checkouts)
    }

    /// Commits what the harnesses have learned. `shelves` must hold no uncommitted edits.
    pub fn collect(&mut self) -> Result<()> {
        self.collect_with(None)
    }

    /// Collects again, carrying out a decision about one item.
    pub fn collect_with(&mut self, decision: Option<Decision>) -> Result<()> {
        for at in 0..self.shelves.len() {
            self.unite_projects(at)?;
        }
        // With a repo out of reach, its entries in the harnesses would look like news for the user's own.
        let is_blind = self.unusable.iter().any(|(name, _)| self.app.config.repos[name].trusted);
        let (mut cx, places, _) = self.split(decision);
        let mut claims = Claims::new(places);
        for place in places.iter_mut().filter(|place| place.is_present()) {
            if place.is_selected {
                place.collect(&mut cx, &mut claims, is_blind)?;
            } else {
                claims.reserve(place);
            }
        }
        self.save_ledger()
    }

    fn save_ledger(&mut self) -> Result<()> {
        if self.lock.is_none() {
            return Ok(());
        }
        // A harness that was struck from the config by hand keeps its records, for `uninstall`.
        self.ledger.sites.retain(|name, _| !self.places.iter().any(|place| place.selector.to_string() == *name));
        for place in self.places.iter().filter(|place| place.is_remembered) {
            self.ledger.sites.entry(place.selector.to_string()).or_default().push(place.record.clone());
        }
        self.ledger.save(&self.app.state_dir)
    }
}
