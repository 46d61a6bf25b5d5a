//! Which files of a repo a search covers, and how much each counts.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::folder::Folder;
use crate::format::Frontmatter;
use crate::project::{Checkout, Projects};
use crate::repo::Snapshot;
use crate::{RepoPath, Scope};

const CURRENT_PROJECT: f32 = 1.5;
const OTHER_PROJECT: f32 = 0.8;
const ARCHIVE: f32 = 0.6;

/// How far beyond the user's own memory a search goes.
#[derive(Clone, Copy, Default)]
pub struct Reach<'a> {
    /// The project that the search is made from.
    pub checkout: Option<&'a Checkout>,
    pub other_projects: bool,
    pub archive: bool,
    /// Only entries with this source.
    pub source: Option<&'a str>,
    /// Notes of other projects in the first repo that are searched all the same, in order.
    pub shared: &'a [RepoPath],
    /// Repos by their folders, each with edits that are searched as if they had been made.
    pub unsaved: &'a [(PathBuf, Snapshot)],
}

/// What a search could have covered on request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeftOut {
    pub projects: usize,
    pub archive: bool,
}

/// The part of one repo that is in reach.
pub(super) struct Covered {
    pub folder: Folder,
    /// The scopes that belong to the checkout.
    pub current: Vec<Scope>,
}

impl Reach<'_> {
    /// With `is_own`, the repo is the one that `shared` are in.
    pub(super) fn cover(&self, root: &Path, is_own: bool, left_out: &mut LeftOut) -> Result<Covered> {
        let unsaved = self.unsaved.iter().find(|(held, _)| held == root).map(|(_, tip)| tip);
        let projects = project_folders(root, unsaved);
        let current = match self.checkout {
            Some(checkout) => folders_of(root, unsaved, checkout, &projects)?,
            None => Vec::new(),
        };
        if !self.other_projects {
            left_out.projects += projects.len() - current.len();
        }
        left_out.archive |= !self.archive && root.join("archive").is_dir();
        let shared = if is_own { self.shared } else { &[] };
        let with_shared: BTreeSet<Scope> = shared.iter().map(RepoPath::scope).collect();
        let is_whole = |scope: &Scope| *scope == Scope::User || self.other_projects || current.contains(scope);
        let wants = |path: &RepoPath| path.is_hidden() || is_whole(&path.scope()) || shared.binary_search(path).is_ok();
        let enters = |dir: &RepoPath| match dir.as_str().strip_prefix("projects/") {
            _ if dir.is_hidden() => false,
            Some(name) if !name.contains('/') => {
                let scope = Scope::Project(name.to_owned());
                is_whole(&scope) || with_shared.contains(&scope)
            }
            _ => self.archive || dir.as_str() != "archive",
        };
        let mut folder = Folder::list_only(root, enters, wants)?;
        if let Some(tip) = unsaved {
            folder.files.retain(|path| !tip.is_edited(path));
            for path in tip.edited().filter(|path| wants(path) && (self.archive || !path.is_archived())) {
                if let Some(bytes) = tip.read(path)? {
                    folder.files.push(path.clone());
                    folder.unsaved.insert(path.clone(), bytes);
                }
            }
            folder.files.sort_unstable();
        }
        // They were listed since `.gitattributes` tells which notes are sealed.
        folder.files.retain(|path| !path.is_hidden());
        Ok(Covered { folder, current })
    }
}

/// The folders under `projects/` in which a repo has a checkout's memory. `unsaved` is the repo with edits made.
pub fn folders_of_project(root: &Path, unsaved: Option<&Snapshot>, checkout: &Checkout) -> Result<Vec<Scope>> {
    folders_of(root, unsaved, checkout, &project_folders(root, unsaved))
}

fn project_folders(root: &Path, unsaved: Option<&Snapshot>) -> BTreeSet<Scope> {
    let children = fs::read_dir(root.join("projects")).into_iter().flatten().flatten();
    let folders = children.filter(|child| child.file_type().is_ok_and(|kind| kind.is_dir()));
    let names =
        folders.filter_map(|folder| folder.file_name().into_string().ok()).filter(|name| !name.starts_with('.'));
    let edited = unsaved.iter().flat_map(|tip| tip.edited()).map(RepoPath::scope);
    names.map(Scope::Project).chain(edited.filter(|scope| *scope != Scope::User)).collect()
}

/// Those of `projects` whose frontmatter names the checkout, or which name no project and are called as it is.
fn folders_of(
    root: &Path,
    unsaved: Option<&Snapshot>,
    checkout: &Checkout,
    projects: &BTreeSet<Scope>,
) -> Result<Vec<Scope>> {
    let mut indexes = Vec::new();
    for index in projects.iter().map(Scope::memory_file) {
        let front = match unsaved {
            Some(tip) if tip.edited().any(|edited| *edited == index) => tip.frontmatter(&index)?,
            _ => frontmatter(&index.to_path(root)),
        };
        indexes.push((index, front));
    }
    let named = Projects::new(indexes);
    let mut own = named.all_of(checkout);
    if own.is_empty() {
        own.extend(named.find(checkout).cloned());
    }
    own.extend(projects.iter().filter(|scope| checkout.goes_by(scope) && named.keys_of(scope).is_empty()).cloned());
    Ok(own)
}

impl Covered {
    pub(super) fn weight(&self, path: &RepoPath) -> f32 {
        match path.scope() {
            _ if path.is_archived() => ARCHIVE,
            Scope::User => 1.0,
            scope if self.current.contains(&scope) => CURRENT_PROJECT,
            Scope::Project(_) => OTHER_PROJECT,
        }
    }
}

/// The rest of the file, which may be long, is not read.
fn frontmatter(file: &Path) -> Frontmatter {
    let mut head = Vec::with_capacity(4096);
    if fs::symlink_metadata(file).is_ok_and(|metadata| metadata.is_file()) {
        _ = fs::File::open(file).and_then(|file| file.take(4096).read_to_end(&mut head));
    }
    Frontmatter::at_start_of(&crate::format::decode(&head))
}
