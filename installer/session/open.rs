//! How a session starts: the locks, the ledger, the repos and the harnesses.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context as _, Result, anyhow};
use memrepo_adapters::Spellings;
use memrepo_memory::atomic;
use memrepo_memory::progress;
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::{LOCK_PATIENCE, Repo};

use super::{Purpose, Session};
use crate::app::{App, Selector};
use crate::conversations::cache;
use crate::native::discover::{self, Search};
use crate::native::{self, Harness, Role};
use crate::plan::tool::Tool;
use crate::render::templates::{Ahead, Templates};
use crate::report::{Notice, Report};
use crate::repos::{OpenRepo, Repos};
use crate::state::{self, ledger::Ledger};

#[derive(Default)]
pub struct Opening {
    pub purpose: Purpose,
    /// Write nothing, as `--dry-run` does.
    pub preview: bool,
    /// The harnesses to work on; all if empty.
    pub only: Vec<Selector>,
    /// Uncommitted changes in the repos are no obstacle.
    pub allow_dirty: bool,
    /// What is known to be in step is read and planned too, so that the reports tell of every entry.
    pub reads_all: bool,
    /// Each repo's uncommitted files are listed, while the harnesses are being found.
    pub lists_uncommitted: bool,
}

impl<'a> Session<'a> {
    /// Takes the locks, reads the repos and finds the harnesses.
    pub fn open(app: &'a mut App, mut opening: Opening) -> Result<Self> {
        let purpose = opening.purpose;
        opening.preview |= app.dry_run || purpose == Purpose::Inspect;
        let ahead = Ahead::start(app.config.harnesses.iter().map(|name| Selector::harness_in(name)));
        progress::doing("Waiting for another memrepo to finish");
        let (lock, pending) = opening.lock(app)?;
        progress::doing("Opening the repo");
        if purpose == Purpose::Uninstall && app.is_installed() {
            let recorded = Ledger::load(app)?.0.harnesses.into_keys();
            let is_named = |name: &String| opening.selects(|asked| asked.to_string() == *name);
            let unlisted: Vec<_> =
                recorded.filter(|name| !app.config.harnesses.contains(name) && is_named(name)).collect();
            app.config.harnesses.extend(unlisted);
        }
        // Both spend their time waiting for small files, and the survey writes nothing.
        let survey = || {
            let (ledger, is_damaged) = if app.is_installed() { Ledger::load(app)? } else { Default::default() };
            if is_damaged {
                app.out.warn("memrepo's record of what it wrote (ledger.json) was damaged, so it starts a new one. No memory is lost");
            }
            let tool = Tool::find(app, &ledger, purpose.is_explicit())?;
            let serves = app.is_installed() && pending.is_none();
            let found = if serves { opening.survey(app, &ledger, &tool.command)? } else { Default::default() };
            anyhow::Ok((ledger, tool, found))
        };
        let (repos, surveyed) = std::thread::scope(|scope| {
            // Settings may be nested as deeply as their parsers allow.
            let thread = std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, survey);
            let repos = opening.repos(app);
            // A sandbox may refuse threads.
            let join = |thread: std::thread::ScopedJoinHandle<'_, _>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            (repos, thread.map_or_else(|_| survey(), join))
        });
        let (repos, (ledger, tool, (harnesses, checkouts))) = (repos?, surveyed?);
        if lock.is_some() {
            app.migrate_config();
            if !app.config.conversations || purpose.is_explicit() || purpose == Purpose::Uninstall {
                cache::clear(&app.state_dir);
            }
        }
        if purpose == Purpose::Inspect || !opening.preview {
            state::checkouts::visit(app);
        }
        let templates = Templates::new(app, &Spellings::of(&tool.command, &app.env.home), ahead);
        Ok(Self {
            app,
            repos,
            harnesses,
            collected: BTreeMap::new(),
            general: Report { label: "memrepo".to_owned(), ..Report::default() },
            preview: opening.preview,
            tool,
            purpose,
            reads_all: opening.reads_all || purpose.is_explicit() || purpose == Purpose::Uninstall,
            welcomed: Vec::new(),
            ledger,
            templates,
            checkouts,
            shared_notes: Vec::new(),
            collected_at: UNIX_EPOCH,
            written: Vec::new(),
            pending,
            previewed: Vec::new(),
            is_terse: false,
            saved: None,
            lock,
        })
    }
}

impl Opening {
    fn selects(&self, is_meant: impl Fn(&Selector) -> bool) -> bool {
        self.only.is_empty() || self.only.iter().any(is_meant)
    }

    /// The lock on the state folder, or why an edit has to leave the harnesses for later.
    pub(super) fn lock(&self, app: &App) -> Result<(Option<File>, Option<String>)> {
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
                    "the agents' files are not updated yet, since {} cannot be written from here: run `memrepo adapt` outside the sandbox",
                    app.show(dir)
                );
                Ok((None, Some(why)))
            }
            Err(error) => Err(error).with_context(|| format!("cannot lock {}, which must be writable", app.show(dir))),
        }
    }

    fn repos(&self, app: &App) -> Result<Repos> {
        let is_optional = self.purpose == Purpose::Uninstall || (self.purpose == Purpose::Install && self.preview);
        let mut repos = Repos::new(match is_optional && !app.repo.join(".git").exists() {
            true => OpenRepo::new(&app.repo, None, self.preview)?,
            false => self.repo(&app.repo, "")?,
        });
        for (name, root, other) in app.other_repos() {
            let opened = match root.join(".git").exists() {
                true => self.repo(&root, &format!(" --in {name}")),
                false => Err(anyhow!(
                    "there is no repo at {}: put it back, or run `memrepo repo remove {name}` and add it again",
                    app.show(&root)
                )),
            };
            match opened {
                Ok(repo) => repos.add(repo.named(name, other)),
                Err(error) => repos.unusable.push((name.clone(), error)),
            }
        }
        Ok(repos)
    }

    /// `flags` are what another command needs to work on this repo.
    fn repo(&self, root: &Path, flags: &str) -> Result<OpenRepo> {
        let mut repo = Repo::open(root)?;
        if self.purpose != Purpose::Uninstall {
            repo.require_whole()?;
        }
        if !self.preview {
            repo.lock()?;
        }
        let must_be_clean = !(self.allow_dirty || self.purpose == Purpose::Inspect || repo.is_interrupted());
        if must_be_clean {
            repo.require_clean(flags)?;
        }
        let is_listed = self.lists_uncommitted && !repo.is_interrupted();
        let uncommitted = if is_listed { repo.uncommitted()? } else { Vec::new() };
        let mut open = OpenRepo::new(root, Some(repo), self.preview)?;
        open.uncommitted = uncommitted;
        if must_be_clean && !self.preview {
            open.tip.mirror(root);
        }
        Ok(open)
    }

    pub(super) fn survey(&self, app: &App, ledger: &Ledger, tool: &str) -> Result<(Vec<Harness>, Vec<Checkout>)> {
        let is_asked = |selector: &Selector| self.selects(|asked| asked.adapter.name() == selector.adapter.name());
        let search = |selector: &Selector| match self.purpose {
            _ if !is_asked(selector) => Search::Known,
            Purpose::Install if !self.only.is_empty() => Search::Expected,
            Purpose::Install | Purpose::Adapt => Search::Present,
            _ => Search::Known,
        };
        let mut harnesses = discover::harnesses(app, ledger, search)?;
        if harnesses.is_empty() {
            return Ok(Default::default());
        }
        let ready = harnesses.iter().filter(|harness| harness.is_ready());
        let checkouts =
            discover::checkouts(app, ledger, ready.map(|harness| (harness.adapter(), &harness.record.root)));
        for harness in &mut harnesses {
            harness.role = match self.purpose {
                _ if !self.selects(|selector| harness.is_named_by(selector)) => Role::Untouched,
                Purpose::Uninstall => Role::Remove,
                _ => Role::Serve,
            };
            harness.describe(app, &checkouts, tool);
            harness.stamp_folders();
            if self.purpose != Purpose::Edit && harness.is_ready() {
                let why = harness.adapter().why_too_old(&harness.record.root, &app.env);
                harness.report.notices.extend(why.map(Notice::Quirk));
            }
        }
        if app.config.instructions {
            native::instructions::follow(app, &mut harnesses);
        }
        native::share_digests(&mut harnesses);
        Ok((harnesses, checkouts))
    }
}
