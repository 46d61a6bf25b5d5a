//! Holding back the messages that tell what the user has forgotten, or that name a place which is kept apart.

use anyhow::Result;
use memrepo_memory::dream::live_entries;
use memrepo_memory::history::{Scrubbed, forgotten};
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::Repo;
use memrepo_memory::wording::{Retellings, Wording};

use super::Talk;
use crate::app::App;
use crate::app::routing::{self, ExcludedPlaces};
use crate::state::checkouts;

pub struct Screen<'a> {
    forgotten: Retellings,
    /// For a conversation of a routed project, which may name its own places, and for any other.
    excluded: ExcludedPlaces<'a>,
    apart: ExcludedPlaces<'a>,
}

impl<'a> Screen<'a> {
    pub fn of(app: &'a App) -> Result<Self> {
        let roots = app.configured_repos().filter(|root| root.join(".git").exists());
        let repos = roots.map(|root| Repo::open(&root)).collect::<Result<Vec<_>>>()?;
        let mut gone = Vec::new();
        for repo in &repos {
            gone.extend(Scrubbed::of(repo).wordings);
            gone.extend(forgotten(repo)?.iter().flat_map(|text| Wording::all_in(text)));
        }
        let mut in_use = Vec::new();
        if !gone.is_empty() {
            for repo in &repos {
                in_use.extend(live_entries(&repo.tip()?)?);
            }
        }
        let known = if routing::sets_projects_apart(app) { checkouts::known(&app.state_dir) } else { Vec::new() };
        let checkouts: Vec<Checkout> = known.iter().filter_map(|dir| Checkout::of(dir, &app.ssh_hosts)).collect();
        Ok(Self {
            forgotten: Retellings::of(gone, in_use.iter().map(|entry| entry.text.as_str())),
            excluded: ExcludedPlaces::of(app, &checkouts),
            apart: ExcludedPlaces::and_routed(app, &checkouts),
        })
    }

    pub fn admits(&self, talk: &Talk, text: &str) -> bool {
        let places = if talk.repo.is_some() { &self.excluded } else { &self.apart };
        !places.are_named_in(text) && !self.forgotten.are_in(text)
    }
}
