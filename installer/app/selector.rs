//! A harness as the user names it: `hermes`, or `hermes:work`.

use std::fmt;

use anyhow::{Context, Result};
use memrepo_adapters::Adapter;

use super::config::Config;

#[derive(Clone)]
pub struct Selector {
    pub adapter: &'static dyn Adapter,
    /// The profile or agent after the colon.
    pub named: Option<String>,
}

impl Selector {
    pub fn parse(text: &str, config: &Config) -> Result<Self> {
        let (name, named) = text.split_once(':').unwrap_or((text, ""));
        let adapter = config.adapters().find(|adapter| adapter.name() == name).with_context(|| {
            let names: Vec<&str> = config.adapters().map(|adapter| adapter.name()).collect();
            format!(
                "there is no harness called {name:?}: choose from {}, or describe it under `[declare.NAME]` in config.toml",
                names.join(", ")
            )
        })?;
        Ok(Self { adapter, named: (!named.is_empty()).then(|| named.to_owned()) })
    }

    /// The harness's name in a selector's text.
    pub fn harness_in(text: &str) -> &str {
        text.split_once(':').map_or(text, |(name, _)| name)
    }

    /// Whether an exclusion is about a harness and no project. `hermes:work` is, though it reads like an SSH address.
    /// `kilo:acme/*` is not: no profile is called so, and a host may be.
    pub fn is_meant_by(exclusion: &str, config: &Config) -> bool {
        let is_repository = |named: &str| {
            named.contains(['/', '*'])
                && named.starts_with(|c: char| c.is_alphanumeric() || c == '*')
                && !named.contains(':')
        };
        Self::parse(exclusion, config).is_ok_and(|selector| !selector.named.as_deref().is_some_and(is_repository))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.named {
            Some(named) => write!(f, "{}:{named}", self.adapter.name()),
            None => f.write_str(self.adapter.name()),
        }
    }
}
