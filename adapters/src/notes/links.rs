//! Translating the `[[links]]` in a project's notes. The repo links by path from its root, and a harness by a note's name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use memrepo_memory::Scope;
use memrepo_memory::format::link;
use memrepo_memory::repo::Snapshot;

#[derive(Default)]
pub struct Links {
    prefix: String,
    /// Each note's path without `.md`, by every name that it goes by.
    paths: HashMap<String, String>,
    names: HashMap<String, String>,
    /// Link targets that the repo has. Those outside the project are never translated.
    in_repo: Arc<HashSet<String>>,
    /// Notes whose file has another name than their path in the repo: the file's name, then that path.
    renamed: Vec<(String, String)>,
}

/// People and models mix up `-` and `_`, and the harness lower-cases names.
pub fn fold(name: &str) -> String {
    name.trim_end_matches(".md").to_lowercase().replace(['_', ' '], "-")
}

impl Links {
    /// `notes` are paths within the project, each with the `name` in its frontmatter.
    pub fn new(scope: &Scope, tip: &Snapshot, notes: &[(String, Option<String>)]) -> Self {
        let prefix = scope.prefix();
        let mut links = Self { prefix, in_repo: tip.link_targets(), ..Self::default() };
        for (path, name) in notes {
            let stem = path.trim_end_matches(".md").to_owned();
            links.paths.insert(fold(path), stem.clone());
            if let Some(name) = name.as_ref().filter(|name| !name.is_empty() && !name.contains(['[', ']', '|', '#'])) {
                links.paths.entry(fold(name)).or_insert(stem.clone());
                links.names.insert(stem, name.clone());
            }
        }
        links
    }

    /// Says that the harness's note `file` is `path` in the project's folder of the repo.
    pub fn rename(&mut self, file: &str, path: &str) {
        let stem = path.trim_end_matches(".md");
        self.paths.insert(fold(file), stem.to_owned());
        self.names.entry(stem.to_owned()).or_insert(file.trim_end_matches(".md").to_owned());
        self.renamed.push((file.to_owned(), path.to_owned()));
    }

    /// The name of the harness's file for a path within the project.
    pub fn file_of<'a>(&'a self, path: &'a str) -> &'a str {
        self.renamed.iter().find(|(_, held)| held == path).map_or(path, |(file, _)| file)
    }

    /// The reverse.
    pub(crate) fn path_of<'a>(&'a self, file: &'a str) -> &'a str {
        self.renamed.iter().find(|(held, _)| held == file).map_or(file, |(_, path)| path)
    }

    pub fn to_repo(&self, text: &str) -> String {
        link::retarget(text, |target| match self.paths.get(&fold(target)) {
            Some(path) => Some(format!("{}{path}", self.prefix)),
            None if target.starts_with(&self.prefix) || self.in_repo.contains(target.trim_end_matches(".md")) => None,
            None => Some(format!("{}{target}", self.prefix)),
        })
    }

    pub fn to_native(&self, text: &str) -> String {
        link::retarget(text, |target| {
            let path = target.strip_prefix(&self.prefix)?.trim_end_matches(".md");
            // Where two notes share a name, only the path is unambiguous.
            let name =
                self.names.get(path).filter(|name| self.paths.get(&fold(name)).is_some_and(|named| named == path));
            Some(name.map_or(path, String::as_str).to_owned())
        })
    }

    /// The project's folder in the repo, with a final `/`.
    pub(crate) fn prefix(&self) -> &str {
        &self.prefix
    }
}
