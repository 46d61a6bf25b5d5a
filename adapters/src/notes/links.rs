//! Translating the `[[links]]` in a project's notes. The repo links by path from its root, and a harness by a note's name.

use std::collections::{HashMap, HashSet};

use memrepo_memory::Scope;
use memrepo_memory::format::link;
use memrepo_memory::repo::Snapshot;

#[derive(Default)]
pub struct Links {
    prefix: String,
    /// Each note's path without `.md`, by every name that it goes by.
    paths: HashMap<String, String>,
    names: HashMap<String, String>,
    /// The targets of the links in the project's files, as the repo spells them.
    spelled: HashSet<String>,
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
        let mut links = Self { prefix, ..Self::default() };
        for bytes in tip.notes(scope).filter_map(|note| tip.read(note).ok()?) {
            let text = String::from_utf8_lossy(&bytes);
            links.spelled.extend(link::links(&text).iter().map(|link| link.target.to_owned()));
        }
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

    /// Brackets that name no note, such as TOML's `[[bin]]`, stay as they are. So that a note's coming or going
    /// rewords no entry, a target keeps the spelling that the repo has for it.
    pub fn to_repo(&self, text: &str) -> String {
        link::retarget(text, |target| {
            let note = self.paths.get(&fold(target));
            let in_project = format!("{}{}", self.prefix, note.map_or(target, String::as_str));
            let is_link = !self.spelled.contains(target) && (note.is_some() || self.spelled.contains(&in_project));
            is_link.then_some(in_project)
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
