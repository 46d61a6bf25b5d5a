//! Folders of notes that are not read, since they, the repo and the ledger are as they were when all three last agreed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_adapters::NoteFormat;
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::fingerprint;
use memrepo_memory::repo::waivers_version;

use crate::app::App;
use crate::repos::{RepoId, Repos};
use crate::state::ledger::HarnessRecord;

/// A folder, as far as it can be known from outside.
pub struct Outside {
    pub dir: PathBuf,
    /// Its index, and the lists beside that.
    pub indexes: Vec<PathBuf>,
    pub marker: Option<PathBuf>,
    pub checkout: Checkout,
    pub repo: RepoId,
    pub is_former: bool,
    /// From its files' sizes and times.
    pub stamp: u64,
}

pub struct Settled {
    pub folder: Outside,
    /// Its index has something of the repo's.
    pub is_given: bool,
    /// What its project's files in the repo were when it was passed over.
    in_repo: u64,
}

/// Finds and records which folders are settled.
pub struct Settling<'a> {
    repos: &'a Repos,
    /// From the settings that bear on every folder.
    settings: u64,
    /// What the ledger has of each file of the harness.
    states: HashMap<PathBuf, u64>,
}

impl<'a> Settling<'a> {
    pub fn new(app: &App, repos: &'a Repos, record: &HarnessRecord) -> Result<Self> {
        let states = record.files.iter().map(|file| (file.path.clone(), fingerprint(&file.state))).collect();
        Ok(Self { repos, settings: settings_version(app, repos)?, states })
    }

    pub fn find(&self, folder: Outside, record: &HarnessRecord) -> Result<Option<Settled>> {
        let in_repo = folder.version_in(self.repos)?;
        let answer = self.repos.own().tip.memo().and_then(|memo| memo.get(self.question(&folder, in_repo, record)));
        Ok(answer.map(|answer| Settled { folder, is_given: answer == 1, in_repo }))
    }

    /// For a folder in which nothing was to be written, asked or said.
    pub fn record(&self, folder: &Outside, record: &HarnessRecord, is_given: bool) -> Result<()> {
        if let Some(memo) = self.repos.own().tip.memo() {
            memo.set(self.question(folder, folder.version_in(self.repos)?, record), is_given.into());
        }
        Ok(())
    }

    fn question(&self, folder: &Outside, in_repo: u64, record: &HarnessRecord) -> u64 {
        let indexes: Vec<_> = folder.indexes.iter().map(|index| self.states.get(index)).collect();
        let notes = record.notes.version_within(&folder.dir);
        let project = (&folder.checkout.remote, &folder.checkout.aliases, folder.is_former);
        fingerprint((self.settings, folder.dir.as_os_str(), folder.stamp, project, in_repo, indexes, notes))
    }
}

/// A value that changes with the config, and with what the user has overruled the screens on.
pub fn settings_version(app: &App, repos: &Repos) -> Result<u64> {
    Ok(fingerprint((
        serde_json::to_vec(&app.config)?,
        waivers_version(&repos.own().tip),
        memrepo_memory::format::today(),
    )))
}

impl Outside {
    pub(super) fn indexes_in(dir: &Path, format: &dyn NoteFormat) -> Vec<PathBuf> {
        [format.index_name()].iter().chain(format.lists()).map(|name| dir.join(name)).collect()
    }

    fn version_in(&self, repos: &Repos) -> Result<u64> {
        let repo = &repos[self.repo];
        let scope = repo.projects()?.scope(&self.checkout);
        Ok(fingerprint((&repo.name, repo.tip.version_of(&scope), scope)))
    }
}

impl Settled {
    /// Whether an edit or an exchange has since changed its project in the repo, so that it must be read after all.
    pub fn is_overtaken(&self, repos: &Repos) -> Result<bool> {
        Ok(self.folder.version_in(repos)? != self.in_repo)
    }
}
