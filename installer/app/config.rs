//! `config.toml`: what the user has chosen on this machine. A memory repo can add limits to it, and nothing else.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use memrepo_adapters::{ADAPTERS, Adapter, Declaration};
use memrepo_memory::atomic;
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, TableLike};

use super::declared::DeclaredAdapters;
use super::migrate::{self, CONFIG_VERSION};
use super::{Selector, resolved, routing};

pub const FILE: &str = "config.toml";

/// Unknown keys are refused: a misspelt exclusion would otherwise leak what it was meant to keep out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<i64>,
    /// The repo that the harnesses are served from.
    pub repo: Option<String>,
    /// Each as `name` or `name:profile`.
    pub harnesses: Vec<String>,
    /// Harnesses, remote patterns and paths from which nothing is collected.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// The same, for this machine alone. The repo keeps no record of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude_here: Vec<String>,
    /// Harnesses that another machine has declared and does not trust.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub distrust: Vec<String>,
    /// Folders outside a harness's own whose notes the user has agreed to have collected and written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<String>,
    /// Values that the secret gate would stop, and that the user has said are no secrets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub harmless: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub harness: BTreeMap<String, HarnessOptions>,
    /// Harnesses that have no adapter of their own. Only the user writes these.
    #[serde(skip_serializing)]
    declare: BTreeMap<String, Declaration>,
    #[serde(skip)]
    pub declared: DeclaredAdapters,
    /// The authorized address for each repo, by the repo's path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub remotes: BTreeMap<String, String>,
    /// Addresses that are pushed to on the user's word alone, since no check from here could show them to be private.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked_remotes: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub repos: BTreeMap<String, OtherRepo>,
    /// The remotes of repos that were removed. Your own repo must not take one over by a slip.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former_remotes: Vec<String>,
    /// Whether notes about the user, feedback and the names of topics leave the project that they were saved in.
    pub share_project_notes: Option<bool>,
    /// `remember` and `forget` exchange with the remote too, as on a machine that will be thrown away.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sync_on_save: bool,
    /// Agents may search the conversations that the served harnesses keep.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub conversations: bool,
    /// The rules in each served harness's user-wide instruction files are collected.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub instructions: bool,
    #[serde(skip_serializing_if = "DreamOptions::is_unset")]
    pub dream: DreamOptions,
    /// The file is in an earlier format.
    #[serde(skip)]
    pub(super) is_outdated: bool,
    /// This value as it was read, so that saving writes only what has changed since.
    #[serde(skip)]
    loaded: Option<Box<Self>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HarnessOptions {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_writes: bool,
    /// Put each project's briefing into its checkout.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_projects: bool,
    /// Put the digest in the prompt, by a way that the harness's adapter does not take unasked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inline: bool,
    /// Whether what this harness learns enters digests.
    pub trusted: Option<bool>,
    /// It is given nothing. Unset, that holds for a harness that other people can talk to.
    pub collect_only: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OtherRepo {
    pub path: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// Its remote was authorized without the user's word that it is private, so nothing may be pushed there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fetch_only: bool,
    /// Whether its entries enter prompts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trusted: bool,
    /// Patterns for the projects whose memory is kept here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub projects: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DreamOptions {
    /// The length past which a dream archives the oldest entries of a `MEMORY.md` or a `learned/` file.
    pub max_lines: Option<std::num::NonZeroUsize>,
}

impl DreamOptions {
    fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

impl Config {
    pub fn load(dir: &Path) -> Result<Self> {
        let file = dir.join(FILE);
        let mut config = read(&file)
            .and_then(|text| Self::parse(&text, &file))
            .with_context(|| format!("cannot use {}", file.display()))?;
        config.loaded = Some(Box::new(config.clone()));
        Ok(config)
    }

    fn parse(stored: &str, file: &Path) -> Result<Self> {
        let text = &migrate::config(stored).text;
        // The parser's own rendering quotes the line, which may hold a password.
        let explain = |error: toml::de::Error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            let words = text.lines().nth(line - 1).unwrap_or_default();
            // The migration may have taken out lines above it.
            let line = line + stored.lines().skip(line - 1).position(|same| same == words).unwrap_or_default();
            if words.contains(['\u{a0}', '\u{202f}']) {
                return anyhow!(
                    "line {line}: {}. It has a no-break space: type a plain one",
                    error.message().trim_end()
                );
            }
            anyhow!("line {line}: {}. Correct that line", error.message().trim_end())
        };
        let table: toml::Table = toml::from_str(text).map_err(explain)?;
        if let Some(version) =
            table.get("version").and_then(toml::Value::as_integer).filter(|version| *version > CONFIG_VERSION)
        {
            bail!(
                "it has version {version}, from a newer memrepo than this one, which reads {CONFIG_VERSION}: upgrade memrepo"
            );
        }
        let mut config: Self = toml::from_str(text).map_err(explain)?;
        config.is_outdated = text != stored;
        config.declared = DeclaredAdapters::new(&config.declare, file)?;
        for name in config.harness.keys().chain(&config.harnesses) {
            Selector::parse(name, &config)?;
        }
        for pattern in config.exclusions().filter(|what| !Selector::is_meant_by(what, &config)) {
            routing::require_matchable(pattern)?;
        }
        Ok(config)
    }

    /// Every harness that can be named, in the order in which they are reported.
    pub fn adapters(&self) -> impl Iterator<Item = &'static dyn Adapter> {
        ADAPTERS.iter().copied().chain(self.declared.iter())
    }

    /// The names of the harnesses served, without their profiles.
    pub fn served(&self) -> Vec<String> {
        self.harnesses.iter().map(|text| Selector::harness_in(text).to_owned()).collect()
    }

    pub fn options(&self, harness: &str) -> HarnessOptions {
        self.harness.get(harness).copied().unwrap_or_default()
    }

    pub fn options_mut(&mut self, harness: &str) -> &mut HarnessOptions {
        self.harness.entry(harness.to_owned()).or_default()
    }

    pub fn exclusions(&self) -> impl Iterator<Item = &String> {
        self.exclude.iter().chain(&self.exclude_here)
    }

    /// Whether nothing is to be collected from a harness, or from its profile that has this label.
    pub fn excludes(&self, harness: &str, label: &str) -> bool {
        self.exclusions().any(|name| name == harness || name == label)
    }

    pub fn shares_project_notes(&self) -> bool {
        self.share_project_notes.unwrap_or(true)
    }

    /// Whether entries learned by this harness may enter prompts.
    pub fn trusts(&self, harness: &str) -> bool {
        // A folder that was imported under a harness's name is no more trusted than that harness.
        let harness = harness.trim_end_matches("-import");
        let by_default = || match memrepo_adapters::adapter(harness) {
            Some(adapter) => adapter.is_trusted(),
            None => !self.distrust.iter().any(|name| name == harness),
        };
        self.options(harness).trusted.unwrap_or_else(by_default)
    }

    /// Whether the file, just read as `saved`, is as this command last read or wrote it.
    pub fn is_as_saved(&self, saved: &Self) -> bool {
        self.loaded == saved.loaded
    }

    pub fn is_changed(&self) -> bool {
        self.loaded.as_deref().is_none_or(|loaded| *loaded != Self { loaded: None, ..self.clone() })
    }

    /// Writes the changes into the file, migrated. Returns what the user should be told of the migration.
    pub(super) fn write(&mut self, dir: &Path) -> Result<Vec<String>> {
        self.version = Some(CONFIG_VERSION);
        self.is_outdated = false;
        let file = dir.join(FILE);
        let [before, after] = [self.loaded.take().unwrap_or_default().as_ref(), self]
            .map(|config| toml::to_string(config).map(|text| text.parse::<DocumentMut>()));
        let old = read(&file)?;
        let migrated = migrate::config(&old);
        let mut document: DocumentMut = migrated.text.parse()?;
        carry_over(before??.as_table(), after??.as_table(), document.as_table_mut());
        let text = if old.contains("\r\n") {
            document.to_string().replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            document.to_string()
        };
        let options = atomic::Options { durable: true, ..atomic::Options::default() };
        atomic::create_private_dir(dir)
            .and_then(|()| atomic::write(&resolved(&file), text.as_bytes(), options))
            .with_context(|| {
                format!("cannot write {}: check that it is writable and that the disk has room", file.display())
            })?;
        self.loaded = Some(Box::new(self.clone()));
        Ok(migrated.remarks)
    }
}

fn read(file: &Path) -> Result<String> {
    let bytes = atomic::read_text(file)?.unwrap_or_default();
    let text = String::from_utf8(bytes).map_err(|_| anyhow!("it is not valid UTF-8: save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Applies the difference between two tables to the user's document.
fn carry_over(before: &dyn TableLike, after: &dyn TableLike, document: &mut dyn TableLike) {
    for (key, _) in before.iter().filter(|(key, _)| !after.contains_key(key)) {
        document.remove(key);
    }
    for (key, new) in after.iter() {
        let old = before.get(key);
        if let Some(table) = new.as_table_like() {
            let mut fresh = toml_edit::Table::new();
            fresh.set_implicit(true);
            if let Some(held) = document.entry(key).or_insert(Item::Table(fresh)).as_table_like_mut() {
                carry_over(old.and_then(Item::as_table_like).unwrap_or(&toml_edit::Table::new()), table, held);
            }
        } else if old.is_none_or(|old| old.to_string() != new.to_string()) {
            match (document.get_mut(key).and_then(Item::as_value_mut), new.as_value()) {
                (Some(held), Some(value)) => {
                    let comments = held.decor().clone();
                    *held = value.clone();
                    *held.decor_mut() = comments;
                }
                _ => _ = document.insert(key, new.clone()),
            }
        }
    }
}
