//! A file for each command: its arguments first, then what it does.

pub mod adapt;
pub mod commit;
pub mod completions;
pub mod dream;
pub mod forget;
pub mod harmless;
pub mod import;
pub mod install;
pub mod lint;
pub mod log;
pub mod man;
pub mod recall;
pub mod relocate;
pub mod remember;
pub mod remote;
pub mod repo;
pub mod restore;
pub mod review;
pub mod run;
mod saving;
pub mod show;
pub mod status;
pub mod sync;
pub mod undo;
pub mod uninstall;
pub mod view;
pub mod why;

use anyhow::Result;
use memrepo_memory::format::Entry;
use serde_json::{Value, json};

pub use crate::app::output::Outcome;
use crate::app::{App, Selector};
use crate::repos::{OWN_NAME, RepoId};
use crate::session::Session;

#[derive(clap::Args, Default)]
pub struct Harnesses {
    /// Only this harness, as NAME or NAME:PROFILE. Can be repeated
    #[arg(short = 'a', long = "harness", visible_alias = "agent", value_name = "HARNESS", value_delimiter = ',')]
    names: Vec<String>,
}

impl Harnesses {
    pub fn selectors(&self, app: &App) -> Result<Vec<Selector>> {
        self.names.iter().map(|name| Selector::parse(name, &app.config)).collect()
    }
}

#[derive(clap::Args)]
pub struct Within {
    /// Work on this repo from `repo add` instead of your own
    #[arg(id = "in", long = "in", value_name = "REPO", global = true)]
    name: Option<String>,
}

impl Within {
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The name, unless it is that of the user's own repo.
    pub fn further(&self) -> Option<&str> {
        self.name().filter(|name| *name != OWN_NAME)
    }

    pub fn root(&self, app: &App) -> Result<std::path::PathBuf> {
        let Some(name) = self.further() else { return Ok(app.repo.clone()) };
        let found = app.other_repos().find(|(held, ..)| *held == name).map(|(_, root, _)| root);
        found.ok_or_else(|| anyhow::anyhow!("there is no repo called {name:?}: `memrepo repo list` shows their names"))
    }

    /// The repo, if it may be written.
    pub fn writable(&self, session: &Session) -> Result<RepoId> {
        let id = session.repos.named(self.name.as_deref())?;
        session.repos[id].require_writable()?;
        Ok(id)
    }
}

/// An entry as every command's JSON gives it.
pub fn entry_json(entry: &Entry) -> Value {
    json!({ "id": entry.id(), "path": entry.path, "line": entry.line, "text": entry.text, "source": entry.source(), "added": entry.added() })
}
