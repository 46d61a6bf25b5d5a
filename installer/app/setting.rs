//! The settings that travel between machines. The user's own repo has a small file for each, named by its hash, so
//! that machines never edit one file and a merge has nothing to decide.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use memrepo_memory::atomic;
use memrepo_memory::format::hash;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::{App, Selector, routing};

/// A setting that makes memrepo do less. It arrives by itself.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Exclude(String),
    /// Projects that belong in a further repo. They are excluded until it is added.
    Route(String),
    Distrust(String),
    CollectOnly(String),
    UnsharedProjectNotes,
}

/// A setting that makes memrepo do more. `restore` offers it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    AllowWrites(String),
    InProjects(String),
    Inline(String),
    SyncOnSave,
    Conversations,
    Instructions,
    Repo(TeamRepo),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TeamRepo {
    pub name: String,
    pub url: String,
    pub read_only: bool,
    pub fetch_only: bool,
    pub projects: Vec<String>,
}

pub trait Setting: Serialize + DeserializeOwned {
    /// Where in the repo the records are.
    const FOLDER: &str;

    /// The path of its record, and what that holds.
    fn record(&self) -> (String, String) {
        let text = serde_json::to_string(self).unwrap_or_default() + "\n";
        (format!("{}/{:016x}", Self::FOLDER, hash(text.as_bytes())), text)
    }

    /// Those that the repo at `root` has, by path. A later release may know more kinds, which are passed over.
    fn recorded_in(root: &Path) -> BTreeMap<String, Self> {
        let files = std::fs::read_dir(root.join(Self::FOLDER)).into_iter().flatten().flatten();
        let texts = files.filter_map(|file| atomic::text_of(&file.path()));
        let settings = texts.filter_map(|text| serde_json::from_str::<Self>(&text).ok());
        settings.map(|setting| (setting.record().0, setting)).collect()
    }
}

impl Setting for Limit {
    const FOLDER: &str = ".memrepo/limits";
}

impl Setting for Reach {
    const FOLDER: &str = ".memrepo/setup";
}

fn routes(config: &Config) -> impl Iterator<Item = &String> {
    config.repos.values().flat_map(|other| &other.projects)
}

impl Limit {
    /// Those of a config. An exclusion that stands in for one of the `recorded` routes is none of its own.
    pub fn all_in(app: &App, recorded: &BTreeMap<String, Self>) -> Vec<Self> {
        let config = &app.config;
        let stands_in = |pattern: &String| {
            recorded.contains_key(&Self::Route(pattern.clone()).record().0) && !routes(config).any(|own| own == pattern)
        };
        let excluded = config.exclude.iter().filter(|pattern| !stands_in(pattern));
        let mut limits: Vec<Self> = excluded.map(|pattern| Self::Exclude(routing::portable(app, pattern))).collect();
        limits.extend(routes(config).cloned().map(Self::Route));
        limits.extend(config.distrust.iter().cloned().map(Self::Distrust));
        for (name, options) in &config.harness {
            limits.extend((options.trusted == Some(false)).then(|| Self::Distrust(name.clone())));
            limits.extend((options.collect_only == Some(true)).then(|| Self::CollectOnly(name.clone())));
        }
        limits.extend((!config.shares_project_notes()).then_some(Self::UnsharedProjectNotes));
        limits
    }

    /// Puts it into a config. Returns false if it names a harness that is not declared here, and so has to wait.
    pub(super) fn impose(&self, config: &mut Config) -> bool {
        let is_known = |name: &str| config.adapters().any(|adapter| adapter.name() == name);
        match self {
            Self::Route(pattern) if routes(config).any(|own| own == pattern) => {}
            Self::Exclude(what) | Self::Route(what) => {
                if !Selector::is_meant_by(what, config) && routing::require_matchable(what).is_err() {
                    return false;
                }
                add_once(&mut config.exclude, what);
            }
            Self::Distrust(name) if is_known(name) => config.options_mut(name).trusted = Some(false),
            Self::Distrust(name) => add_once(&mut config.distrust, name),
            Self::CollectOnly(name) if is_known(name) => config.options_mut(name).collect_only = Some(true),
            Self::CollectOnly(_) => return false,
            Self::UnsharedProjectNotes => config.share_project_notes = Some(false),
        }
        true
    }
}

fn add_once(list: &mut Vec<String>, item: &str) {
    if !list.iter().any(|held| held == item) {
        list.push(item.to_owned());
    }
}

impl Reach {
    pub fn all_in(app: &App) -> Vec<Self> {
        let config = &app.config;
        let mut all = Vec::new();
        for (name, options) in &config.harness {
            all.extend(options.allow_writes.then(|| Self::AllowWrites(name.clone())));
            all.extend(options.in_projects.then(|| Self::InProjects(name.clone())));
            all.extend(options.inline.then(|| Self::Inline(name.clone())));
        }
        all.extend(config.sync_on_save.then_some(Self::SyncOnSave));
        all.extend(config.conversations.then_some(Self::Conversations));
        all.extend(config.instructions.then_some(Self::Instructions));
        for (name, root, other) in app.other_repos() {
            let Some(url) = app.authorized_remote(&root) else { continue };
            all.push(Self::Repo(TeamRepo {
                name: name.clone(),
                url: url.to_owned(),
                read_only: other.read_only,
                fetch_only: other.fetch_only,
                projects: other.projects.clone(),
            }));
        }
        all
    }

    /// Puts it into a config. A repo takes more than that, and is left to `repo add`.
    pub fn enable(&self, config: &mut Config) {
        let is_known = |name: &str| config.adapters().any(|adapter| adapter.name() == name);
        match self {
            Self::AllowWrites(name) if is_known(name) => config.options_mut(name).allow_writes = true,
            Self::InProjects(name) if is_known(name) => config.options_mut(name).in_projects = true,
            Self::Inline(name) if is_known(name) => config.options_mut(name).inline = true,
            Self::SyncOnSave => config.sync_on_save = true,
            Self::Conversations => config.conversations = true,
            Self::Instructions => config.instructions = true,
            _ => {}
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exclude(what) => write!(f, "{what} is excluded"),
            Self::Route(pattern) => write!(f, "{pattern} is excluded wherever its team repo is not added"),
            Self::Distrust(name) => write!(f, "{name} is not trusted"),
            Self::CollectOnly(name) => write!(f, "{name} is only collected from"),
            Self::UnsharedProjectNotes => write!(f, "a project's notes stay in that project"),
        }
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AllowWrites(name) => write!(f, "{name} may save and sync without asking (allow_writes)"),
            Self::InProjects(name) => write!(f, "{name} gets a briefing in each checkout (in_projects)"),
            Self::Inline(name) => write!(f, "{name} gets the digest in its prompt (inline)"),
            Self::SyncOnSave => write!(f, "each save is pushed at once (sync_on_save)"),
            Self::Conversations => write!(f, "agents may search old conversations (conversations)"),
            Self::Instructions => write!(f, "your instruction files are followed (instructions)"),
            Self::Repo(TeamRepo { name, url, projects, .. }) if projects.is_empty() => {
                write!(f, "the repo `{name}` from {url}")
            }
            Self::Repo(TeamRepo { name, url, projects, .. }) => {
                write!(f, "the repo `{name}` from {url}, for {}", projects.join(", "))
            }
        }
    }
}

/// One on each line, indented.
pub fn listed(settings: &[impl fmt::Display]) -> String {
    settings.iter().map(|setting| format!("\n  {setting}")).collect()
}
