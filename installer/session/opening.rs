//! How a session starts: the locks, the ledger, the repos and the harnesses.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow};
use memrepo_adapters::Spellings;
use memrepo_memory::atomic;
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::{LOCK_PATIENCE, Repo};

use super::{Purpose, Session};
use crate::app::App;
use crate::engine::tool::Tool;
use crate::engine::{self, Place, Report, Selector};
use crate::shelf::Shelf;
use crate::state::{self, ledger::Ledger};
use crate::templates::{Ahead, Templates};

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

/// The repos that could be opened, and the others with the cause.
type Shelves = (Vec<Shelf>, Vec<(String, anyhow::Error)>);

impl<'a> Session<'a> {
    /// Takes the locks, reads the repos and finds the harnesses.
    pub fn open(app: &'a mut App, mut opening: Opening) -> Result<Self> {
        let purpose = opening.purpose;
        opening.preview |= app.dry_run || purpose == Purpose::Inspect;
        let ahead = Ahead::start(app.config.harnesses.iter().map(|name| Selector::harness_in(name)));
        let (lock, pending) = opening.lock(app)?;
        let (ledger, is_damaged) = if app.is_installed() { Ledger::load(&app.state_dir)? } else { Default::default() };
        if is_damaged {
            app.out.warn("the ledger was damaged, so a new one is being started. No memory is lost");
        }
        if purpose == Purpose::Uninstall {
            let is_named = |name: &String| opening.selects(|asked| asked.to_string() == *name);
            let unlisted = ledger.sites.keys().filter(|name| !app.config.harnesses.contains(name) && is_named(name));
            app.config.harnesses.extend(unlisted.cloned().collect::<Vec<_>>());
        }
        let tool = Tool::find(app, &ledger, purpose.is_explicit())?;
        let serves = app.is_installed() && pending.is_none();
        // Both spend their time waiting for small files, and the survey writes nothing.
        let survey = || if serves { opening.survey(app, &ledger, &tool.command) } else { Ok(Default::default()) };
        let (shelves, surveyed) = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, survey);
            let shelves = opening.shelves(app);
            // A sandbox may refuse threads.
            let join = |thread: std::thread::ScopedJoinHandle<'_, _>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            (shelves, thread.map_or_else(|_| survey(), join))
        });
        let ((shelves, unusable), (places, checkouts)) = (shelves?, surveyed?);
        if purpose == Purpose::Inspect || !opening.preview {
            app.checkout().inspect(|checkout| app.register(checkout));
        }
        let templates = Templates::new(&app.config_dir, &app.repo, &Spellings::of(&tool.command, &app.env.home), ahead);
        let mut session = Self {
            app,
            shelves,
            unusable,
            places,
            general: Report { label: "memrepo".to_owned(), ..Report::default() },
            preview: opening.preview,
            tool,
            purpose,
            ledger,
            templates,
            checkouts,
            pending,
            previewed: Vec::new(),
            is_terse: false,
            lock,
        };
        session.inherit_folders()?;
        Ok(session)
    }
}

impl Opening {
    fn selects(&self, is_meant: impl Fn(&Selector) -> bool) -> bool {
        self.only.is_empty() || self.only.iter().any(is_meant)
    }

    /// The lock on the state folder, or why an edit has to leave the harnesses for later.
    fn lock(&self, app: &App) -> Result<(Option<File>, Option<String>)> {
        if !app.is_installed() || self.preview {
            return Ok((None, None));
        }
        let dir = &app.state_dir;
        match atomic::create_private_dir(dir).and_then(|()| atomic::lock(&dir.join("lock"), LOCK_PATIENCE)) {
            Ok(lock) => {
                state::partials::clear(dir);
                Ok((Some(lock), None))
            }
            Err(error)
                if self.purpose == Purpose::Edit
                    && matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) =>
            {
                let why = format!(
                    "outlets are pending, since {} cannot be written from here: run `memrepo adapt` outside the sandbox",
                    app.show(dir)
                );
                Ok((None, Some(why)))
            }
            Err(error) => Err(error).with_context(|| format!("cannot lock {}, which must be writable", app.show(dir))),
        }
    }

    fn shelves(&self, app: &App) -> Result<Shelves> {
        let is_optional = self.purpose == Purpose::Uninstall || (self.purpose == Purpose::Install && self.preview);
        let own = match is_optional && !app.repo.join(".git").exists() {
            true => Shelf::new(&app.repo, None, self.preview)?,
            false => self.shelf(&app.repo, "")?,
        };
        let (mut shelves, mut unusable) = (vec![own], Vec::new());
        for (name, root, other) in app.other_repos() {
            let opened = match root.join(".git").exists() {
                true => self.shelf(&root, &format!(" --in {name}")),
                false => Err(anyhow!(
                    "there is no repo at {}: put it back, or run `memrepo repo remove {name}` and add it again",
                    app.show(&root)
                )),
            };
            match opened {
                Ok(shelf) => shelves.push(shelf.named(name, other)),
                Err(error) => unusable.push((name.clone(), error)),
            }
        }
        Ok((shelves, unusable))
    }

    /// `flags` are what another command needs to work on this repo.
    fn shelf(&self, root: &Path, flags: &str) -> Result<Shelf> {
        let mut repo = Repo::open(root)?;
        if !self.preview {
            repo.lock()?;
        }
        let must_be_clean = !(self.allow_dirty || self.purpose == Purpose::Inspect || repo.is_interrupted());
        if must_be_clean {
            repo.require_clean(flags)?;
        }
        let mut shelf = Shelf::new(root, Some(repo), self.preview)?;
        if must_be_clean && !self.preview {
            shelf.tip.mirror(root);
        }
        Ok(shelf)
    }

    fn survey(&self, app: &App, ledger: &Ledger, tool: &str) -> Result<(Vec<Place>, Vec<Checkout>)> {
        let is_asked = |selector: &Selector| self.selects(|asked| asked.adapter.name() == selector.adapter.name());
        let mut places = engine::places(app, ledger, |selector| self.purpose.is_explicit() && is_asked(selector))?;
        let roots = places.iter().filter(|place| place.is_present()).map(|place| (place.adapter(), &place.record.root));
        let checkouts = if places.is_empty() { Vec::new() } else { engine::checkouts(app, roots) };
        for place in &mut places {
            place.is_selected = self.selects(|selector| selector.covers(place));
            place.is_leaving = place.is_selected && self.purpose == Purpose::Uninstall;
            place.describe(app, &checkouts, tool);
        }
        Ok((places, checkouts))
    }
}
