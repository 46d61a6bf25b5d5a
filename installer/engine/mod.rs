//! The plan engine: the only code that writes to a harness.
//!
//! `survey` asks the adapters what there is, `collect` commits what the harnesses have learned,
//! `plan` compares wanted with actual contents, and `apply` makes the difference so.

mod apply;
mod block;
mod claims;
mod collect;
mod committer;
mod contents;
mod copies;
mod digest;
mod fixed;
mod grants;
mod links;
mod list;
mod notes;
mod outlet;
mod plan;
mod report;
mod seal;
pub mod skills;
mod store;
mod subject;
mod survey;
pub mod tool;

use std::fmt;

use anyhow::{Context as _, Result};
use memrepo_adapters::{ADAPTERS, Adapter, Site};
use memrepo_memory::Scope;
use memrepo_memory::format::{EntryId, Fact};

pub use apply::{Applier, Changed, Write};
pub use claims::Claims;
pub use collect::learned_from;
pub use contents::Contents;
pub use digest::Pool;
pub use plan::Plan;
pub use report::{Cause, Item, Report};
pub use store::read_settled;
pub use survey::{checkouts, places};

use crate::app::App;
use crate::shelf::{Shelf, Standing};
use crate::state::ledger::SiteRecord;
use crate::templates::Templates;

/// A harness as the user names it: `hermes`, or `hermes:work`.
#[derive(Clone)]
pub struct Selector {
    pub adapter: &'static dyn Adapter,
    pub named: Option<String>,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self> {
        let (name, named) = text.split_once(':').map_or((text, None), |(name, named)| (name, Some(named.to_owned())));
        let adapter = memrepo_adapters::adapter(name).with_context(|| {
            format!(
                "there is no harness called {name:?}: choose from {}",
                ADAPTERS.iter().map(|adapter| adapter.name()).collect::<Vec<_>>().join(", ")
            )
        })?;
        Ok(Self { adapter, named: named.filter(|named| !named.is_empty()) })
    }

    /// The harness's name in a selector's text.
    pub fn harness_in(text: &str) -> &str {
        text.split_once(':').map_or(text, |(name, _)| name)
    }

    /// Whether this names a site. A bare name covers all of a harness's profiles.
    pub fn covers(&self, place: &Place) -> bool {
        let is_named = |named: &String| {
            place.selector.named.as_ref() == Some(named) || place.record.root.name.as_ref() == Some(named)
        };
        self.adapter.name() == place.adapter().name() && self.named.as_ref().is_none_or(is_named)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.adapter.name(), self.named.as_ref().map(|named| format!(":{named}")).unwrap_or_default())
    }
}

/// One site of a harness during one command.
pub struct Place {
    pub selector: Selector,
    pub site: Site,
    pub record: SiteRecord,
    pub report: Report,
    /// Whether the ledger keeps this root. One that is absent or still waiting is looked for afresh each time.
    pub is_remembered: bool,
    /// This command works on it.
    pub is_selected: bool,
    /// Everything of ours is to be taken out.
    pub is_leaving: bool,
    /// It has writes due that cannot be made just now.
    pub is_busy: bool,
    is_present: bool,
    /// It has been read and collected from, and so may be written.
    is_open: bool,
    stores: Vec<store::OpenStore>,
    folders: Vec<notes::OpenFolder>,
    /// Its work tree had uncommitted changes, so the committed files were read instead.
    was_dirty: bool,
}

impl Place {
    pub fn adapter(&self) -> &'static dyn Adapter {
        self.selector.adapter
    }

    /// Lets a fact be placed here again, after the harness once dropped it.
    pub fn welcome(&mut self, fact: Fact) {
        self.folders.iter_mut().for_each(|folder| folder.welcome(fact));
        for store in &mut self.stores {
            store.memory.declined.remove(&fact);
            store.memory.gone.remove(&fact);
        }
    }
}

/// What the user decided about an item for review.
#[derive(Clone, Copy)]
pub struct Decision {
    pub item: EntryId,
    pub keep: bool,
}

/// What the steps of the engine share.
pub struct Context<'a> {
    pub app: &'a App,
    /// The user's own repo first.
    pub shelves: &'a mut [Shelf],
    pub templates: &'a Templates,
    pub decision: Option<Decision>,
    /// The user asked for outlets by name, so stores that were reset are filled again.
    pub refill: bool,
    /// Grants are being taken back, even those that the ledger does not know.
    pub is_revoking: bool,
    pub preview: bool,
}

impl Context<'_> {
    fn decided(&self, item: EntryId) -> Option<bool> {
        self.decision.filter(|decision| decision.item == item).map(|decision| decision.keep)
    }

    /// Whether a text belongs to another repo than `shelf`, and so must not be collected into it.
    fn is_elsewhere(&self, shelf: usize, scope: &Scope, fact: Fact) -> Result<bool> {
        // User-wide text can only have come from a repo whose entries we place.
        let others = self
            .shelves
            .iter()
            .enumerate()
            .filter(|(at, other)| *at != shelf && (other.trusted || *scope != Scope::User));
        for (_, other) in others {
            if !matches!(other.standing(scope, fact)?, Standing::Unknown) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
