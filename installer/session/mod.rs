//! The frame around every command that writes: lock, collect, do its own work, adapt, report.

mod adapt;
mod conclude;
mod opening;

pub use opening::Opening;
mod unite;
mod upgrade;

use std::fs::File;
use std::path::Path;

use anyhow::{Context as _, Result, bail};
use memrepo_adapters::ChosenBy;
use memrepo_memory::format::Entry;
use memrepo_memory::project::Checkout;

use crate::app::App;
use crate::engine::tool::Tool;
use crate::engine::{Claims, Context, Decision, Place, Report, Write};
use crate::shelf::Shelf;
use crate::state::ledger::{Ledger, SiteRecord};
use crate::templates::Templates;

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

impl Purpose {
    /// Whether the user has asked for the harnesses to be served, and not merely kept in step.
    fn is_explicit(self) -> bool {
        matches!(self, Self::Adapt | Self::Install)
    }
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

    /// Allows those of the folders that the user's own settings and links lead to which are `wanted`.
    pub fn allow_users_folders(&mut self, wanted: impl Fn(&SiteRecord, &Path) -> bool) {
        for place in self.places.iter().filter(|place| place.is_selected) {
            for folder in &place.site.projects {
                if folder.chosen_by == ChosenBy::User && wanted(&place.record, &folder.dir) {
                    self.app.allow_folder(&folder.dir);
                }
            }
        }
    }

    fn split(&mut self, decision: Option<Decision>) -> (Context<'_>, &mut [Place], &[Checkout]) {
        let refill = self.purpose.is_explicit();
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
