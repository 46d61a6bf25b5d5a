//! The frame around every command that writes: lock, collect, do its own work, adapt, report.

mod adapt;
mod briefings;
mod collect;
mod delivery;
mod fresh;
mod ids;
mod moved;
mod open;
mod pause;
pub mod report;
mod rewritten;
mod settings;
mod settle;
mod unite;
mod waiting;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use memrepo_adapters::ChosenBy;
use memrepo_memory::RepoPath;
use memrepo_memory::format::Fact;
use memrepo_memory::project::Checkout;

pub use self::delivery::{Deliveries, Delivery, Omission, Omitted, Told};
pub use self::fresh::Fresh;
pub use self::ids::Named;
pub use self::open::Opening;
pub use self::waiting::{Dispute, Sides, call_to_review};
use crate::app::App;
use crate::app::routing::ExcludedPlaces;
use crate::native::{Collected, Harness};
use crate::plan::Write;
use crate::plan::tool::Tool;
use crate::render::templates::Templates;
use crate::report::Report;
use crate::repos::Repos;
use crate::state::ledger::Ledger;

/// What a command means to do with the harnesses.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    /// Change the repo, and keep the harnesses in step.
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
    pub repos: Repos,
    pub harnesses: Vec<Harness>,
    /// For what belongs to no one harness: the copy of the tool, and the skill where there is no harness.
    pub general: Report,
    pub preview: bool,
    /// Standing trouble that this command did not cause is left to `status`.
    pub is_terse: bool,
    /// The fact that the user has just saved. A harness that does not get it is named.
    pub saved: Option<Fact>,
    pub tool: Tool,
    /// The files of the harnesses that have been collected from, by their place among `harnesses`.
    collected: BTreeMap<usize, Collected>,
    purpose: Purpose,
    reads_all: bool,
    /// Facts that harnesses are given again, though they once dropped them.
    welcomed: Vec<Fact>,
    ledger: Ledger,
    templates: Templates,
    pub checkouts: Vec<Checkout>,
    /// The notes that were saved in a project and hold in every other.
    shared_notes: Vec<RepoPath>,
    /// When the last collect began.
    collected_at: SystemTime,
    /// The harnesses' files that this command has written.
    written: Vec<PathBuf>,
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

    /// Opens to look, and collects in memory. Nothing is written, by this or by a later `adapt`.
    pub fn inspect(app: &'a mut App) -> Result<Self> {
        Self::looking(app, true)
    }

    /// The same, less the projects that are known to be in step, for a caller that wants only what is new or waiting.
    pub fn glance(app: &'a mut App) -> Result<Self> {
        Self::looking(app, false)
    }

    fn looking(app: &'a mut App, reads_all: bool) -> Result<Self> {
        let mut session = Self::open(app, Opening { purpose: Purpose::Inspect, reads_all, ..Opening::default() })?;
        session.collect()?;
        Ok(session)
    }

    /// Whether a root is served that the ledger has not had, beside others of its harness that it has.
    pub fn has_new_roots(&self) -> bool {
        self.harnesses.iter().filter(|harness| harness.is_recorded()).any(|harness| {
            let known = self.ledger.harnesses.get(&harness.selector.to_string());
            known.is_some_and(|known| known.iter().all(|record| record.root.dir != harness.record.root.dir))
        })
    }

    /// Allows the folders that the user's own settings and links lead to.
    pub fn allow_users_folders(&mut self) {
        for harness in self.harnesses.iter().filter(|harness| harness.is_selected()) {
            for folder in &harness.layout.projects {
                if folder.chosen_by == ChosenBy::User {
                    self.app.allow_folder(&folder.dir);
                }
            }
        }
    }

    /// What a user-wide entry of the user's own repo must not name.
    pub fn kept_apart(&self) -> ExcludedPlaces<'_> {
        ExcludedPlaces::and_routed(self.app, &self.checkouts)
    }

    /// Lets a fact be given again to the harnesses that once dropped it.
    pub fn welcome(&mut self, fact: Fact) {
        self.welcomed.push(fact);
    }

    fn save_ledger(&mut self) -> Result<()> {
        if self.lock.is_none() {
            return Ok(());
        }
        // A harness that was struck from the config by hand keeps its records, for `uninstall`.
        for harness in &self.harnesses {
            self.ledger.harnesses.remove(&harness.selector.to_string());
        }
        for harness in self.harnesses.iter().filter(|harness| harness.is_recorded()) {
            self.ledger.departed.retain(|(_, former)| former.root.dir != harness.record.root.dir);
            self.ledger.harnesses.entry(harness.selector.to_string()).or_default().push(harness.record.clone());
        }
        self.ledger.save(&self.app.state_dir)
    }
}
