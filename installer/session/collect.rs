//! Collecting from every harness that the command works on.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context as _, Result, bail};
use memrepo_memory::progress;
use memrepo_memory::project::Checkout;

use super::Session;
use super::adapt::ATTEMPTS;
use crate::app::routing::ExcludedPlaces;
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
        self.record_settings()?;
        self.follow_moved_checkouts()?;
        for repo in self.repos.ids() {
            self.unite_projects(repo)?;
        }
        self.collected_at = SystemTime::now();
        let mut owners = FileOwners::new(&self.harnesses);
        for at in 0..self.harnesses.len() {
            let harness = &self.harnesses[at];
            if harness.is_ready() && harness.is_selected() {
                self.collect_from(at, &mut owners, reviews)?;
            } else if harness.is_ready() {
                owners.reserve(harness);
            }
        }
        progress::doing("Working");
        self.save_ledger()
    }

    /// An answer is committed as the user's own word, which outweighs a `forget` on another machine. So whatever
    /// the harness has written since it was last read is collected first, as no more than the harness's.
    fn collect_from(&mut self, at: usize, owners: &mut FileOwners, reviews: &Reviews) -> Result<()> {
        let unanswered = Reviews::default();
        let is_answered = self.harnesses[at].report.items.iter().any(|item| reviews.has_answer_for(item));
        let free = owners.clone();
        for _ in 0..ATTEMPTS {
            owners.clone_from(&free);
            let last = self.collected.remove(&at);
            let Some(opened) = self.read(at, owners) else { return Ok(()) };
            if !is_answered {
                return self.judge(at, opened, &unanswered);
            } else if last.is_some_and(|last| last.has_same_bytes(&opened)) {
                return self.judge(at, opened, reviews);
            }
            self.judge(at, opened, &unanswered)?;
        }
        bail!("{} keeps writing, so nothing was settled: try again when it is idle", self.harnesses[at].report.label)
    }

    fn judge(&mut self, at: usize, opened: Opened, reviews: &Reviews) -> Result<()> {
        let others = self.harnesses.iter().enumerate().filter(|(other, _)| *other != at);
        let masters = others.flat_map(|(_, other)| &other.record.files).filter(|file| file.state.is_master);
        let mut cx = collect::Context {
            rules_elsewhere: masters.flat_map(|file| &file.state.seen).map(|seen| seen.fact).collect(),
            app: self.app,
            repos: &mut self.repos,
            checkouts: &self.checkouts,
            apart: ExcludedPlaces::and_routed(self.app, &self.checkouts),
            templates: &self.templates,
            reviews,
            changed_back: None,
            refill: self.purpose.is_explicit(),
        };
        if let Some(collected) = collect::harness(&mut cx, &mut self.harnesses[at], opened)? {
            for folder in &collected.folders {
                let has_news = self.harnesses[at].report.collected.contains_key(&Some(folder.title.clone()));
                if has_news || !self.ledger.used.contains_key(&folder.checkout.root) {
                    self.note_use(&folder.checkout, folder.last_saved());
                }
            }
            self.collected.insert(at, collected);
        }
        Ok(())
    }

    /// Notes that something about a project was saved at this time, which moves it up among the projects in digests.
    pub fn note_use(&mut self, checkout: &Checkout, time: SystemTime) {
        let time = time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64);
        let used = self.ledger.used.entry(checkout.root.clone()).or_default();
        *used = time.max(*used);
    }

    /// A harness that cannot be read is reported, and is then left alone.
    fn read(&mut self, at: usize, owners: &mut FileOwners) -> Option<Opened> {
        let harness = &mut self.harnesses[at];
        harness.report.items.clear();
        let recovered = match &harness.layout.git {
            Some(tree) if !self.preview => {
                committer::recover(tree).with_context(|| format!("cannot read {}", self.app.show(tree)))
            }
            _ => Ok(()),
        };
        let opened = recovered.and_then(|()| harness.open(self.app, &self.repos, owners, self.reads_all));
        opened.inspect_err(|error| harness.report.fail(error)).ok()
    }
}
