//! Translating between a project's notes in the repo and the same notes in a harness's own folder.
//!
//! The repo links by path from its root. The harness links by a note's `name`, and its index
//! lines are `[Title](file.md) — hook`.

use std::collections::{HashMap, HashSet};

use memrepo_memory::format::link::{self, Pointer};
use memrepo_memory::format::{Draft, Kind};
use memrepo_memory::repo::Snapshot;
use memrepo_memory::{RepoPath, Scope};

#[derive(Default)]
pub struct Links {
    prefix: String,
    /// Each note's path without `.md`, by every name that it goes by.
    paths: HashMap<String, String>,
    names: HashMap<String, String>,
    /// Link targets that the repo has outside the project, which are never translated.
    outside: HashSet<String>,
}

/// People and models mix up `-` and `_`, and the harness lower-cases names.
pub fn fold(name: &str) -> String {
    name.trim_end_matches(".md").to_lowercase().replace(['_', ' '], "-")
}

impl Links {
    /// `notes` are paths within the project, each with the `name` in its frontmatter.
    pub fn new(scope: &Scope, tip: &Snapshot, notes: &[(String, Option<String>)]) -> Self {
        let prefix = scope.prefix();
        let outside = tip
            .paths()
            .filter(|path| !path.as_str().starts_with(&prefix))
            .map(|path| path.link_target().to_owned())
            .collect();
        let mut links = Self { prefix, outside, ..Self::default() };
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

    pub fn to_repo(&self, text: &str) -> String {
        link::retarget(text, |target| match self.paths.get(&fold(target)) {
            Some(path) => Some(format!("{}{path}", self.prefix)),
            None if target.starts_with(&self.prefix) || self.outside.contains(target.trim_end_matches(".md")) => None,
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

    /// The note that an index line points at, in either form.
    pub fn target(&self, line: &str) -> Option<RepoPath> {
        let pointer = Pointer::parse(line)?;
        let within =
            if pointer.title.is_some() { pointer.target } else { pointer.target.strip_prefix(&self.prefix)? };
        RepoPath::new(&format!("{}{}.md", self.prefix, within.trim_end_matches(".md").replace("%20", " "))).ok()
    }

    pub fn draft_to_repo(&self, draft: &Draft) -> Draft {
        let line = Pointer::parse(&draft.text).zip(self.target(&draft.text)).filter(|_| draft.kind == Kind::IndexLine);
        let text = match line {
            Some((Pointer { title: Some(title), rest, .. }, note)) => {
                let title = if title == stem(&note) { "" } else { title };
                join(&[&format!("[[{}]]", note.link_target()), title, &hook(&self.to_repo(rest))])
            }
            _ => self.to_repo(&draft.text),
        };
        Draft { text, ..draft.clone() }
    }

    pub fn draft_to_native(&self, draft: &Draft) -> Draft {
        let line = Pointer::parse(&draft.text).zip(self.target(&draft.text)).filter(|_| draft.kind == Kind::IndexLine);
        let text = match line {
            Some((Pointer { title: None, rest, .. }, note)) => {
                let (title, rest) =
                    if rest.starts_with(DASHES) { ("", rest) } else { rest.split_once(" — ").unwrap_or((rest, "")) };
                let title = if title.is_empty() || title.contains(['[', ']']) { stem(&note) } else { title };
                join(&[
                    &format!("[{title}]({})", note.within_scope().replace(' ', "%20")),
                    &hook(&self.to_native(rest)),
                ])
            }
            _ => self.to_native(&draft.text),
        };
        Draft { text, ..draft.clone() }
    }
}

const DASHES: [char; 4] = ['—', '–', '-', ':'];

fn stem(note: &RepoPath) -> &str {
    note.file_name().trim_end_matches(".md")
}

fn hook(rest: &str) -> String {
    let rest = rest.strip_prefix(DASHES).unwrap_or(rest).trim();
    if rest.is_empty() { String::new() } else { format!("— {rest}") }
}

fn join(parts: &[&str]) -> String {
    parts.iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(" ")
}
