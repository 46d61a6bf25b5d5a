//! Folders of a repo that are one project's.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use super::{ProjectAliases, Projects, folder_name, plain_name};
use crate::Scope;

/// The subject of the commit that unites them.
pub const UNITING: &str = "Unite the folders of one project";

/// A folder that belongs in another.
#[derive(Clone, Debug)]
pub struct Split {
    pub from: Scope,
    pub into: Scope,
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} into {}", self.from.prefix(), self.into.prefix())
    }
}

impl Projects {
    /// The folders that share a key with one that has a better name.
    pub fn splits(&self) -> Vec<Split> {
        let (mut holders, mut twins) = (HashMap::new(), ProjectAliases::default());
        for (scope, keys) in &self.all {
            keys.iter().for_each(|key| twins.join(scope, holders.entry(key).or_insert(scope)));
        }
        let split = |from: &Scope| {
            let group = Some(twins.of(from)).filter(|group| group.len() > 1)?;
            let into = group.into_iter().min_by_key(|scope| (self.rank(scope), scope.clone()))?;
            (into != *from).then(|| Split { from: from.clone(), into })
        };
        self.all.iter().filter_map(|(scope, _)| split(scope)).collect()
    }

    /// A name that somebody chose is best, and next the one that every machine would give the project.
    fn rank(&self, scope: &Scope) -> u8 {
        let Scope::Project(name) = scope else { return u8::MAX };
        match self.all.iter().find(|(held, _)| held == scope) {
            _ if plain_name(scope) == name => 0,
            Some((_, keys)) if *name == folder_name(Path::new(&keys[0]), &keys[0]) => 1,
            _ => 2,
        }
    }

    /// Where the project that once had the folder `stray` is now.
    pub fn heir(&self, stray: &Scope, aliases: &ProjectAliases) -> Option<Split> {
        let (into, _) = self.all.iter().find(|(scope, _)| aliases.are_one(scope, stray))?;
        Some(Split { from: stray.clone(), into: into.clone() })
    }
}
