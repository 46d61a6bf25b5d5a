//! A harness as the user names it: `hermes`, or `hermes:work`.

use std::fmt;

use anyhow::{Context, Result};
use memrepo_adapters::{ADAPTERS, Adapter};

#[derive(Clone)]
pub struct Selector {
    pub adapter: &'static dyn Adapter,
    /// The profile or agent after the colon.
    pub named: Option<String>,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self> {
        let (name, named) = text.split_once(':').unwrap_or((text, ""));
        let adapter = memrepo_adapters::adapter(name).with_context(|| {
            let names: Vec<&str> = ADAPTERS.iter().map(|adapter| adapter.name()).collect();
            format!("there is no harness called {name:?}: choose from {}", names.join(", "))
        })?;
        Ok(Self { adapter, named: (!named.is_empty()).then(|| named.to_owned()) })
    }

    /// The harness's name in a selector's text.
    pub fn harness_in(text: &str) -> &str {
        text.split_once(':').map_or(text, |(name, _)| name)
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
