//! Collecting from every harness that the command works on.

use anyhow::{Context as _, Result};

use super::Session;
use crate::collect::{self, Reviews};
use crate::native::{FileOwners, Opened};
use crate::plan::committer;

impl Session<'_> {
    /// Commits what the harnesses have learned. The repos must hold no uncommitted edits.
    pub fn collect(&mut self) -> Result<()> {
        self.collect_with(&Reviews::default())
    }

    /// Collects again, carrying out the user's answers.
    pub fn collect_with(&mut self, reviews: &Reviews) -> Result<()> {
        for repo in self.repos.ids() {
            self.unite_projects(repo)?;
        }
        let mut owners = FileOwners::new(&self.harnesses);
        for at in 0..self.harnesses.len() {
            let harness = &self.harnesses[at];
            if harness.is_ready() && harness.is_selected() {
                self.collect_from(at, &mut owners, reviews)?;
            } else if harness.is_ready() {
                owners.reserve(harness);
            }
        }
        self.save_ledger()
    }

    /// A harness that fails is reported, and is then left alone.
    fn collect_from(&mut self, at: usize, owners: &mut FileOwners, reviews: &Reviews) -> Result<()> {
        self.collected.remove(&at);
        self.harnesses[at].report.items.clear();
        let opened = match self.read(at, owners) {
            Ok(opened) => opened,
            Err(error) => {
                self.harnesses[at].report.fail(&error);
                return Ok(());
            }
        };
        let mut cx = collect::Context {
            app: self.app,
            repos: &mut self.repos,
            templates: &self.templates,
            reviews,
            refill: self.purpose.is_explicit(),
        };
        if let Some(collected) = collect::harness(&mut cx, &mut self.harnesses[at], opened)? {
            self.collected.insert(at, collected);
        }
        Ok(())
    }

    fn read(&mut self, at: usize, owners: &mut FileOwners) -> Result<Opened> {
        let harness = &mut self.harnesses[at];
        if let Some(tree) = &harness.layout.git
            && !self.preview
        {
            committer::recover(tree).with_context(|| format!("cannot read {}", self.app.show(tree)))?;
        }
        harness.open(self.app, &self.repos, owners)
    }
}
