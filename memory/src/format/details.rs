//! What an entry's brackets say about the fact itself, such as `until` or `host`. They are no part of its identity.

use std::collections::BTreeSet;

use super::{Block, Draft, Fact, Metadata, hash};

/// Each pair with the line that it ends, unless it is the entry's own.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Details(BTreeSet<(Option<Fact>, String, String)>);

impl Details {
    fn of(text: &str, meta: &Metadata) -> Self {
        let mut details = Self::default();
        let mut take = |line: Option<Fact>, meta: &Metadata| {
            let pairs = meta.pairs().filter(|(key, _)| !Metadata::is_provenance(key));
            details.0.extend(pairs.map(|(key, value)| (line, key.to_ascii_lowercase(), value.to_owned())));
        };
        take(None, meta);
        for (line, meta) in text.lines().map(Metadata::split).filter(|(_, meta)| !meta.is_empty()) {
            take(Some(Fact::of(line.trim_start_matches([' ', '\t', '-', '*', '+']))), &meta);
        }
        details
    }

    /// Whether these say anything that `known` do not.
    pub fn add_to(&self, known: &Self) -> bool {
        !self.0.is_subset(&known.0)
    }

    /// Whether the lines inside the entry do.
    pub fn add_within(&self, known: &Self) -> bool {
        self.0.difference(&known.0).any(|(line, ..)| line.is_some())
    }

    #[must_use]
    pub fn without(mut self, key: &str) -> Self {
        self.0.retain(|(line, name, _)| line.is_some() || name != key);
        self
    }

    /// A hash of them, or 0 if there are none.
    pub fn digest(&self) -> u64 {
        self.0.iter().fold(0, |sum, (line, key, value)| {
            hash(format!("{sum}\n{}\n{key}\n{value}", line.map_or(0, |line| line.0)).as_bytes())
        })
    }
}

impl Block {
    pub fn details(&self) -> Details {
        Details::of(&self.text, &self.meta)
    }
}

impl Draft {
    pub fn details(&self) -> Details {
        Details::of(&self.text, &self.meta)
    }
}
