//! Taking on the limits that other machines have recorded. Each arrives once, so deleting its line lifts it here.

use std::collections::BTreeSet;
use std::path::Path;

use memrepo_memory::atomic;
use serde::{Deserialize, Serialize};

use super::App;
use super::setting::{Limit, Setting, listed};

const FILE: &str = "settings.json";

/// What this machine has had of the repo's records, by their paths. If it is lost, the limits arrive again.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Travel {
    pub seen: BTreeSet<String>,
    /// Those that changed the config when they came.
    pub arrived: BTreeSet<String>,
    /// They hold for this command, and are not in `config.toml` yet.
    #[serde(skip)]
    unsaved: Vec<Limit>,
}

impl Travel {
    fn load(state_dir: &Path) -> Self {
        let text = atomic::text_of(&state_dir.join(FILE));
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    /// Whether this command has taken on a limit that it has not saved yet.
    pub fn has_arrivals(&self) -> bool {
        !self.unsaved.is_empty()
    }
}

impl App {
    /// Makes the limits hold from the start of any command.
    pub(super) fn begin_travel(&mut self) {
        if self.is_installed() {
            self.travel = Travel::load(&self.state_dir);
            self.heed_limits(&self.repo.clone());
        }
    }

    /// Puts the new limits of the repo at `root` into the config, which is not saved. Returns whether that changed it.
    pub fn heed_limits(&mut self, root: &Path) -> bool {
        let mut has_changed = false;
        for (path, limit) in Limit::recorded_in(root) {
            let before = self.config.clone();
            if !self.travel.seen.contains(&path) && limit.impose(&mut self.config) {
                self.travel.seen.insert(path.clone());
                if self.config != before {
                    self.travel.arrived.insert(path);
                    self.travel.unsaved.push(limit);
                    has_changed = true;
                }
            }
        }
        has_changed
    }

    /// Whether the repo has a limit that `heed_limits` would take on.
    pub fn has_new_limits(&self) -> bool {
        let mut config = self.config.clone();
        for (path, limit) in Limit::recorded_in(&self.repo) {
            if !self.travel.seen.contains(&path) {
                limit.impose(&mut config);
            }
        }
        config != self.config
    }

    /// Saves the limits that have arrived, and names them. Where the config cannot be written, they arrive each time.
    pub fn keep_limits(&mut self) {
        if self.travel.has_arrivals() {
            let before = self.config.clone();
            if self.save_config().is_err() {
                self.config = before;
                return;
            }
            let limits = listed(&std::mem::take(&mut self.travel.unsaved));
            self.out.note(format!(
                "Limits from your other machines are now in config.toml. Deleting a line lifts it on this one:{limits}"
            ));
        }
        if self.travel != Travel::load(&self.state_dir) {
            let bytes = serde_json::to_vec(&self.travel).unwrap_or_default();
            _ = atomic::write(&self.state_dir.join(FILE), &bytes, atomic::Options::default());
        }
    }

    /// The exclusions that came from other machines.
    pub fn arrived_exclusions(&self) -> impl Iterator<Item = &String> {
        let has_arrived = |what: &&String| self.travel.arrived.contains(&Limit::Exclude((*what).clone()).record().0);
        self.config.exclude.iter().filter(has_arrived)
    }
}
