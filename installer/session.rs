//! The frame around every command that writes: lock, collect, do its own work, adapt, report.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use memrepo_adapters::Spellings;
use memrepo_memory::atomic;
use memrepo_memory::format::Entry;
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::{LOCK_PATIENCE, Repo};
use serde_json::{Value, json};

use crate::app::App;
use crate::commands::Outcome;
use crate::engine::tool::Tool;
use crate::engine::{self, Applier, Changed, Context, Decision, Item, Place, Pool, Report, Selector, Write, skills};
use crate::output::{count, diff};
use crate::shelf::Shelf;
use crate::state::ledger::Ledger;
use crate::templates::Templates;

/// How often a site is read and planned again when its harness writes at the same moment.
const ATTEMPTS: usize = 4;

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
                locked => lock = Some(locked.with_context(|| format!("cannot lock {}", app.show(&app.state_dir)))?),
            }
        }
        let (ledger, is_damaged) = if app.is_installed() { Ledger::load(&app.state_dir)? } else { Default::default() };
        if is_damaged {
            app.out.warn("the ledger was damaged, so a new one is being started. No memory is lost");
        }
        let open = |root: &Path, is_optional: bool| {
            let mut repo = (!is_optional || root.join(".git").exists()).then(|| Repo::open(root)).transpose()?;
            if let Some(repo) = &mut repo {
                if !preview {
                    repo.lock()?;
                }
                if !(allow_dirty || purpose == Purpose::Inspect || repo.is_interrupted()) {
                    repo.require_clean()?;
                }
            }
            Shelf::new(root, repo, preview)
        };
        let mut shelves =
            vec![open(&app.repo, purpose == Purpose::Uninstall || (purpose == Purpose::Install && preview))?];
        let mut unusable = Vec::new();
        for (name, root, other) in app.other_repos() {
            match open(&root, false) {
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
        let checkouts = if places.is_empty() { Vec::new() } else { engine::checkouts(app, &places) };
        for place in &mut places {
            place.is_selected = only.is_empty() || only.iter().any(|selector| selector.covers(place));
            place.is_leaving = place.is_selected && purpose == Purpose::Uninstall;
            place.describe(app, &checkouts, &tool.command);
        }
        if purpose == Purpose::Inspect || !preview {
            app.checkout().inspect(|checkout| app.register(checkout));
        }
        let templates = Templates::new(&app.config_dir, &app.repo, &Spellings::of(&tool.command, &app.env.home));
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
            let found = shelf.tip.resolve(id)?;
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
        // With a repo out of reach, its entries in the harnesses would look like news for the user's own.
        let is_blind = self.unusable.iter().any(|(name, _)| self.app.config.repos[name].trusted);
        let (mut cx, places, _) = self.split(decision);
        let mut claimed = BTreeSet::new();
        for place in places.iter_mut().filter(|place| place.is_present()) {
            if place.is_selected {
                place.collect(&mut cx, &mut claimed, is_blind)?;
            } else {
                place.claim(&mut claimed);
            }
        }
        self.save_ledger()
    }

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
        for (at, plan) in plans {
            let (number, tree) = (plan.writes.len(), self.places[at].site.git.clone());
            let applied = self.apply(plan.writes, tree.as_deref());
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

    fn apply(&mut self, writes: Vec<Write>, tree: Option<&Path>) -> Result<()> {
        if self.preview {
            self.previewed.extend(writes);
            return Ok(());
        }
        let is_repo_new = self.purpose == Purpose::Install || self.shelves[0].repo.is_none();
        Applier { app: self.app, backs_up_all: is_repo_new }.apply(&writes, tree)
    }

    /// Applies writes that the ledger needs no intent for, and reports them under a site or in general.
    fn apply_simply(&mut self, writes: Result<Vec<Write>>, site: Option<usize>) -> Result<bool> {
        let created: Vec<PathBuf> = writes.iter().flatten().flat_map(Write::creates).collect();
        if !created.is_empty() {
            self.ledger.created.extend(created);
            self.save_ledger()?;
        }
        let number = writes.as_ref().map_or(0, Vec::len);
        let applied = writes.and_then(|writes| self.apply(writes, None));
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
            if (is_explicit || (is_wanted && !self.ledger.skills.contains(&dir)))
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

    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        let general = Some(&self.general).filter(|general| general.changed > 0 || !general.errors.is_empty());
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
