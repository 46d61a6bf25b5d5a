//! What is done once, on a machine that an earlier release has served.

use anyhow::Result;

use super::Session;
use crate::app::config;
use crate::app::output::count;
use crate::native::Harness;
use crate::state::ledger::Upgrade;

impl Session<'_> {
    /// The first release served any folder that a setting or link named. Those of the user's own stay allowed.
    pub(super) fn inherit_folders(&mut self) -> Result<()> {
        if self.ledger.upgrades.contains(&Upgrade::Folders) {
            return Ok(());
        }
        let allowed = self.app.config.folders.len();
        self.allow_users_folders(|record, dir| record.owners.contains_key(dir));
        if self.lock.is_some() && self.harnesses.iter().all(Harness::is_selected) {
            if self.app.config.folders.len() > allowed {
                self.app.save_config()?;
            }
            self.ledger.upgrades.insert(Upgrade::Folders);
        }
        Ok(())
    }

    /// The first release kept each project's notes to that project.
    pub(super) fn mention_shared_notes(&mut self) {
        if self.lock.is_none() || !self.ledger.upgrades.insert(Upgrade::SharedNotes) {
            return;
        }
        if !self.shared_notes.is_empty() {
            self.app.out.note(format!(
                "Every agent is now told of {} about you and how you like to work, and of each project's topics, whichever project they were saved in. `share_project_notes = false` in {} turns that off.",
                count(self.shared_notes.len(), "note", "notes"),
                self.app.show(&self.app.config_dir.join(config::FILE))
            ));
        }
    }
}
