//! Which files of a repo a search covers, and how much each counts.

use std::cell::RefCell;
use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::Result;

use crate::folder::Folder;
use crate::format::Document;
use crate::project::{Checkout, Projects};
use crate::{RepoPath, Scope};

const CURRENT_PROJECT: f32 = 1.5;
const OTHER_PROJECT: f32 = 0.8;
const ARCHIVE: f32 = 0.6;

/// How far beyond the user's own memory a search goes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach<'a> {
    /// The project that the search is made from.
    pub checkout: Option<&'a Checkout>,
    pub other_projects: bool,
    pub archive: bool,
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
    pub(super) fn cover(&self, root: &Path, left_out: &mut LeftOut) -> Result<Covered> {
        let found = RefCell::new((Vec::new(), left_out));
        let mut folder = Folder::list_where(root, |dir| {
            let (current, left_out) = &mut *found.borrow_mut();
            match dir.as_str().strip_prefix("projects/").filter(|name| !name.contains('/')) {
                _ if dir.is_hidden() => false,
                Some(name) => {
                    let scope = Scope::Project(name.to_owned());
                    let is_current = self.checkout.is_some_and(|checkout| belongs_to(root, &scope, checkout));
                    current.extend(is_current.then_some(scope));
                    left_out.projects += usize::from(!is_current && !self.other_projects);
                    is_current || self.other_projects
                }
                None if dir.as_str() == "archive" => {
                    left_out.archive |= !self.archive;
                    self.archive
                }
                None => true,
            }
        })?;
        folder.files.retain(|path| !path.is_hidden());
        Ok(Covered { folder, current: found.into_inner().0 })
    }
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

/// Whether a project's frontmatter names this checkout. The rest of its file, which may be long, is not read.
fn belongs_to(root: &Path, scope: &Scope, checkout: &Checkout) -> bool {
    let (index, mut head) = (scope.memory_file(), Vec::with_capacity(4096));
    let path = index.to_path(root);
    if fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_file()) {
        _ = fs::File::open(path).and_then(|file| file.take(4096).read_to_end(&mut head));
    }
    head.truncate(crate::format::decode(&head).find("\n---").map_or(0, |end| end + 4));
    let front = Document::parse(head).map(|document| document.frontmatter()).unwrap_or_default();
    Projects::new([(index, front)]).find(checkout).is_some()
}
