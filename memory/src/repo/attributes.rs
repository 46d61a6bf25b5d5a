//! Which filter a path has. Each commit has its own `.gitattributes`, so an old or incoming file is read by its own rules.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use git2::{AttrCheckFlags, AttrValue, Oid};

use super::filter::Filter;
use super::objects::Objects;
use super::{Blob, Repo, index_entry};
use crate::RepoPath;
use crate::format::Unreadable;

pub(crate) const ATTRIBUTES: &str = ".gitattributes";

/// The `.gitattributes` files of a commit, in the order of their paths.
pub(super) type AttributeFiles = Vec<(RepoPath, Oid)>;

/// The rules of one set of those files, if they name any filter.
pub(super) struct Attributes {
    /// A second handle, whose index holds only those files.
    git: git2::Repository,
    known: RefCell<HashMap<RepoPath, Option<&'static Filter>>>,
}

impl Objects {
    /// `None` if no path can have a filter, as in most repos.
    pub(super) fn attributes(&self, files: &AttributeFiles) -> Result<Option<Rc<Attributes>>> {
        if let Some(known) = self.attributes.borrow().get(files) {
            return Ok(known.clone());
        }
        let mut has_filters = self.outside_attributes().iter().any(|file| !filters_named_in(file).is_empty());
        for (_, id) in files {
            has_filters |= !filter_names(self.git.find_blob(*id)?.content()).is_empty();
        }
        let mut attributes = None;
        if has_filters {
            let mut index = git2::Index::new()?;
            for (path, id) in files {
                index.add(&index_entry(path, Blob::new(*id, Blob::PLAIN)))?;
            }
            let git = super::open_git(&self.root)?;
            git.set_index(&mut index)?;
            attributes = Some(Rc::new(Attributes { git, known: RefCell::default() }));
        }
        self.attributes.borrow_mut().insert(files.clone(), attributes.clone());
        Ok(attributes)
    }

    /// The clone's own attribute file and the user's, which hold for every commit.
    fn outside_attributes(&self) -> Vec<PathBuf> {
        let configured = self.git.config().and_then(|config| config.get_path("core.attributesFile")).ok();
        let config_home = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
        let config_home = config_home.or_else(|| Some(std::env::home_dir()?.join(".config")));
        let mut files = vec![self.git.commondir().join("info/attributes")];
        files.extend(configured.or_else(|| Some(config_home?.join("git/attributes"))));
        files
    }

    pub(super) fn filter_by(&self, rules: Option<&Attributes>, path: &RepoPath) -> Result<Option<&'static Filter>> {
        let Some(rules) = rules else { return Ok(None) };
        if let Some(known) = rules.known.borrow().get(path) {
            return Ok(*known);
        }
        let filter = self.look_up(&rules.git, path, AttrCheckFlags::INDEX_ONLY)?;
        rules.known.borrow_mut().insert(path.clone(), filter);
        Ok(filter)
    }

    /// `blob` with the filter that the rules give to its path.
    pub(super) fn labelled(&self, rules: Option<&Attributes>, path: &RepoPath, blob: Blob) -> Result<Blob> {
        let filter = if blob.is_regular() { self.filter_by(rules, path)? } else { None };
        Ok(Blob { filter, ..blob })
    }

    /// The filter that `git add` would apply now.
    pub(super) fn filter_in_work_tree(&self, path: &RepoPath) -> Result<Option<&'static Filter>> {
        self.look_up(&self.git, path, AttrCheckFlags::FILE_THEN_INDEX)
    }

    fn look_up(
        &self,
        git: &git2::Repository,
        path: &RepoPath,
        source: AttrCheckFlags,
    ) -> Result<Option<&'static Filter>> {
        // The rules must stay readable, whatever a pattern such as `*` says of them.
        if path.file_name() == ATTRIBUTES {
            return Ok(None);
        }
        match AttrValue::from_string(git.get_attr(Path::new(path.as_str()), "filter", source)?) {
            AttrValue::String(name) => Ok(Some(self.filter_named(name))),
            _ => Ok(None),
        }
    }

    fn filter_named(&self, name: &str) -> &'static Filter {
        let mut filters = self.filters.borrow_mut();
        // A repo has one or two, and they are kept for good so that a `Blob` stays cheap to copy.
        filters.entry(name.to_owned()).or_insert_with(|| Box::leak(Box::new(Filter::new(name, self.settings()))))
    }
}

impl Repo {
    /// Those notes among the `files` of the work tree at `root` that are not text here, since their filter is not set up.
    pub(crate) fn sealed_notes(root: &Path, files: &[RepoPath]) -> Result<Vec<(RepoPath, Unreadable)>> {
        let mut names = Vec::new();
        for path in files.iter().filter(|path| path.file_name() == ATTRIBUTES) {
            names.extend(filters_named_in(&path.to_path(root)));
        }
        if names.is_empty() || !root.join(".git").exists() {
            return Ok(Vec::new());
        }
        let objects = Self::open(root)?.objects;
        let mut sealed = Vec::new();
        if names.iter().any(|name| objects.filter_named(name).obstacle().is_some()) {
            for path in files.iter().filter(|path| path.is_markdown()) {
                if let Some(obstacle) = objects.filter_in_work_tree(path)?.and_then(Filter::obstacle) {
                    sealed.push((path.clone(), obstacle));
                }
            }
        }
        Ok(sealed)
    }

    /// Whether `git add` would run a filter on this path. One that is not set up is an error.
    pub fn is_filtered(&self, path: &RepoPath) -> Result<bool> {
        let filter = self.objects.filter_in_work_tree(path)?;
        if let Some(obstacle) = filter.and_then(Filter::obstacle) {
            anyhow::bail!("cannot write {path}: {obstacle}");
        }
        Ok(filter.is_some())
    }

    /// Changes when a filter of the files seen so far is set up, since more of the history can then be read.
    pub(crate) fn state_of_filters(&self) -> Option<u64> {
        let filters = self.objects.filters.borrow();
        (!filters.is_empty()).then(|| crate::format::hash(format!("{filters:?}").as_bytes()))
    }
}

fn filters_named_in(file: &Path) -> Vec<String> {
    filter_names(&fs::read(file).unwrap_or_default())
}

fn filter_names(rules: &[u8]) -> Vec<String> {
    let rules = String::from_utf8_lossy(rules);
    rules.split_whitespace().filter_map(|word| word.strip_prefix("filter=")).map(str::to_owned).collect()
}
