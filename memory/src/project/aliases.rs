//! The names that one project's folder has had.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Projects, folder_name};
use crate::Scope;
use crate::format::{Entry, Fact, link};

/// For each name that is not alone, all the names of its project.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProjectAliases(BTreeMap<String, BTreeSet<String>>);

impl ProjectAliases {
    /// Says that two folders are, or were, one project.
    pub(crate) fn join(&mut self, a: &Scope, b: &Scope) {
        if let (Scope::Project(first), Scope::Project(second)) = (a, b)
            && !self.are_one(a, b)
        {
            let known = [first, second].into_iter().filter_map(|name| self.0.get(name)).flatten();
            let names: BTreeSet<String> = known.chain([first, second]).cloned().collect();
            self.0.extend(names.iter().map(|name| (name.clone(), names.clone())));
        }
    }

    /// Joins each folder to the one that would be made for its key, and so to every other with that key.
    pub(crate) fn learn(&mut self, projects: &Projects) {
        for (scope, keys) in projects.iter() {
            keys.iter().for_each(|key| self.join(scope, &Scope::Project(folder_name(Path::new(key), key))));
        }
    }

    fn names(&self, scope: &Scope) -> Option<&BTreeSet<String>> {
        if let Scope::Project(name) = scope { self.0.get(name) } else { None }
    }

    pub fn are_one(&self, a: &Scope, b: &Scope) -> bool {
        a == b || matches!(b, Scope::Project(name) if self.names(a).is_some_and(|names| names.contains(name)))
    }

    /// A scope under each of its names, its own included.
    pub(crate) fn of(&self, scope: &Scope) -> Vec<Scope> {
        self.names(scope)
            .map_or_else(|| vec![scope.clone()], |names| names.iter().cloned().map(Scope::Project).collect())
    }
}

/// A text with its links into the folder `from` leading into `to`.
pub(crate) fn relinked(text: &str, from: &Scope, to: &Scope) -> String {
    let (from, to) = (from.prefix(), to.prefix());
    link::retarget(text, |target| match target.strip_prefix(&from) {
        Some(rest) => Some(format!("{to}{rest}")),
        None => (target == from.trim_end_matches('/')).then(|| to.trim_end_matches('/').to_owned()),
    })
}

impl Entry {
    /// Its text as it would read if its project's folder had another name.
    pub(crate) fn fact_in(&self, scope: &Scope) -> Fact {
        let own = self.text.contains("[[projects/").then(|| self.path.scope());
        let own = own.filter(|own| own != scope && *own != Scope::User);
        own.map_or(self.fact, |own| Fact::of(&relinked(&self.text, &own, scope)))
    }

    /// Its text in a form that renaming its project's folder does not change.
    pub(crate) fn fact_in_any_folder(&self) -> Fact {
        self.fact_in(&Scope::Project(String::new()))
    }
}
