//! Which file a link means, in every way that harnesses and people write links.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::Notes;
use crate::format::link;
use crate::repo::Snapshot;
use crate::{RepoPath, Scope};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target {
    File(RepoPath),
    Folder(RepoPath),
    /// Nothing is at that path, but just one file has that name.
    Moved(RepoPath),
    /// Two of the files that have that name.
    Ambiguous(RepoPath, RepoPath),
    Missing,
}

pub(super) struct Resolver<'a> {
    snapshot: &'a Snapshot,
    folders: HashSet<&'a str>,
    /// By loose spelling of the whole path.
    paths: HashMap<String, &'a RepoPath>,
    /// By scope and loose spelling of the file's name or its frontmatter's. Two are enough to know that a name is shared.
    names: HashMap<(Scope, String), Vec<&'a RepoPath>>,
}

/// A name without what people and harnesses vary: case, the Unicode form, `.md`, and `-`, `_` or a space.
fn loose(name: &str) -> String {
    let name = name.nfc().collect::<String>().to_lowercase().replace(['_', ' '], "-");
    name.strip_suffix(".md").map_or(name.clone(), str::to_owned)
}

impl<'a> Resolver<'a> {
    pub(super) fn new(snapshot: &'a Snapshot, notes: &Notes) -> Self {
        let mut resolver = Self { snapshot, folders: HashSet::new(), paths: HashMap::new(), names: HashMap::new() };
        for path in snapshot.paths() {
            resolver.folders.extend(path.folders());
            resolver.paths.insert(loose(path.as_str()), path);
            let front = notes.get(path).and_then(|note| note.frontmatter().get("name"));
            // Every project has a `MEMORY.md`, so that name alone tells nothing.
            for name in [path.file_name()].into_iter().chain(front.as_deref()).filter(|name| *name != "MEMORY.md") {
                let holders = resolver.names.entry((path.scope(), loose(name))).or_default();
                if holders.len() < 2 && !holders.contains(&path) {
                    holders.push(path);
                }
            }
        }
        resolver
    }

    /// What a link in `from` means. `is_relative` is for `[title](target)`, which starts at the file's own folder.
    pub(super) fn resolve(&self, from: &RepoPath, target: &str, is_relative: bool) -> Target {
        let target = if is_relative { target.replace("%20", " ") } else { target.to_owned() };
        let (beside, scope) = (from.folders().last().unwrap_or_default(), from.scope());
        let prefix = scope.prefix();
        let bases = if is_relative { [beside, &prefix, ""] } else { ["", beside, &prefix] };
        let places = || bases.iter().filter_map(|base| join(base, &target));
        for place in places() {
            // A link or a file over the limit is there too, although it is never read.
            let exists = |path: &RepoPath| self.snapshot.exists(path) || self.snapshot.blob(path).is_some();
            if let Some(path) = link::resolve(place.as_str(), exists) {
                return Target::File(path);
            } else if self.folders.contains(place.as_str()) {
                return Target::Folder(place);
            }
        }
        if let Some(path) = places().find_map(|place| self.paths.get(&loose(place.as_str()))) {
            return Target::File((*path).clone());
        }
        // A name is looked for in the link's own project, then among the user's notes, and never in another project.
        let name = loose(target.rsplit('/').next().unwrap_or(&target));
        let holders = [scope, Scope::User].into_iter().find_map(|scope| self.names.get(&(scope, name.clone())));
        match holders.map(Vec::as_slice) {
            _ if places().next().is_none() => Target::Missing,
            Some([only]) if is_relative || target.contains('/') => Target::Moved((*only).clone()),
            Some([only]) => Target::File((*only).clone()),
            Some([one, other]) => Target::Ambiguous((*one).clone(), (*other).clone()),
            _ => Target::Missing,
        }
    }
}

/// A path from a folder, unless it leaves the repo.
pub(super) fn join(folder: &str, relative: &str) -> Option<RepoPath> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    RepoPath::new(&parts.join("/")).ok()
}
