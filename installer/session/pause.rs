//! Letting other commands in while this one waits for a remote.

use anyhow::Result;
use memrepo_memory::atomic;
use memrepo_memory::progress;

use super::{Opening, Session};
use crate::app::config::Config;
use crate::state::ledger::{self, Ledger};

impl Session<'_> {
    /// Runs `wait` with no lock held, then takes up what it and other commands have done meanwhile.
    /// The repos must hold no uncommitted edits.
    pub fn without_locks<T>(&mut self, wait: impl FnOnce(&Self) -> T) -> Result<T> {
        self.save_ledger()?;
        let ledger_file = self.app.state_dir.join(ledger::FILE);
        let ledger_before = atomic::read(&ledger_file).ok();
        let was_locked = self.lock.is_some();
        self.unlock();

        progress::doing("Waiting for the remote");
        let outcome = wait(self);
        progress::doing("Working");

        if was_locked {
            self.lock = Opening::default().lock(self.app)?.0;
        }
        let mut has_moved = false;
        for open in self.repos.iter_mut() {
            let Some(repo) = &mut open.repo else { continue };
            repo.lock()?;
            if repo.head()? != open.tip.commit() {
                open.reload()?;
                has_moved = true;
            }
        }
        if !self.app.config.is_as_saved(&Config::load(&self.app.config_dir)?) {
            // An exclusion or an uninstall must not be undone by a command that began before it.
            self.pending = Some(
                "the agents' files are not updated yet, since config.toml was changed meanwhile: run `memrepo adapt`"
                    .into(),
            );
            self.harnesses.clear();
            self.collected.clear();
            self.lock = None;
        } else if self.app.heed_limits(&self.app.repo.clone())
            || (was_locked && atomic::read(&ledger_file).ok() != ledger_before)
        {
            self.survey_again()?;
            self.collect()?;
        } else if has_moved {
            // What the harnesses hold is now judged by a new tip.
            self.collect()?;
        }
        Ok(outcome)
    }

    pub(super) fn unlock(&mut self) {
        for repo in self.repos.iter_mut().filter_map(|open| open.repo.as_mut()) {
            repo.unlock();
        }
        self.lock = None;
    }

    /// Reads the ledger and the harnesses anew, and keeps the count of what this command has collected.
    fn survey_again(&mut self) -> Result<()> {
        self.ledger = Ledger::load(self.app)?.0;
        let (mut harnesses, checkouts) = Opening::default().survey(self.app, &self.ledger, &self.tool.command)?;
        for harness in &mut harnesses {
            if let Some(before) = self.harnesses.iter_mut().find(|before| before.report.label == harness.report.label) {
                harness.report.collected = std::mem::take(&mut before.report.collected);
            }
        }
        self.harnesses = harnesses;
        self.checkouts = checkouts;
        self.collected.clear();
        Ok(())
    }
}
