//! The files of one commit, with edits that are not committed yet.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use git2::Oid;
use unicode_normalization::UnicodeNormalization;

use super::attributes::{ATTRIBUTES, AttributeFiles, Attributes};
use super::lookup::{Holders, Parsed};
use super::{Blob, Filter, Objects, fingerprint};
use crate::format::{Document, Entry, Frontmatter, Unreadable, hash};
use crate::{RepoPath, Scope, limits};

const PARSED_FILES_TO_KEEP: usize = 1000;

#[derive(Clone)]
pub(super) enum Content {
    Stored(Blob),
    Written { bytes: Rc<[u8]>, mode: i32 },
}

#[derive(Clone, Default)]
pub struct Snapshot {
    pub(super) objects: Option<Rc<Objects>>,
    /// None if no path has a filter.
    pub(super) attributes: Option<Rc<Attributes>>,
    pub(super) commit: Option<Oid>,
    /// A clone shares them until it is edited.
    pub(super) files: Rc<BTreeMap<RepoPath, Content>>,
    /// What the commit has at each path that was edited since.
    pub(super) edited: BTreeMap<RepoPath, Option<Blob>>,
    /// What the commit holds under names that are no `RepoPath`.
    pub(crate) unnamed: Vec<(String, Oid)>,
    work_tree: Option<PathBuf>,
    pub(super) holders: Holders,
    pub(super) ids: OnceCell<Rc<super::ids::Ids>>,
    parsed: RefCell<HashMap<RepoPath, Result<Rc<Parsed>, Unreadable>>>,
}

impl Snapshot {
    pub(super) fn load(objects: Rc<Objects>, commit: Option<Oid>) -> Result<Self> {
        let git = &objects.git;
        let mut attribute_files = AttributeFiles::new();
        let (mut files, mut unnamed) = (Vec::new(), Vec::new());
        let mut trees = commit
            .map(|commit| git.find_commit(commit).map(|commit| (String::new(), commit.tree_id())))
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        let mut count = 0;
        while let Some((folder, tree)) = trees.pop() {
            for entry in &git.find_tree(tree)? {
                count += 1;
                if count > limits::FILES {
                    bail!("it is over the limit of {} files and folders, at {folder:?}: move some out", limits::FILES);
                }
                // A name that is not UTF-8, or that would leave the repo, is kept in Git and never touched.
                let Some(path) = entry.name().ok().and_then(|name| RepoPath::new(&format!("{folder}{name}")).ok())
                else {
                    unnamed.push((format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes())), entry.id()));
                    continue;
                };
                if entry.kind() == Some(git2::ObjectType::Tree) {
                    trees.push((format!("{path}/"), entry.id()));
                } else {
                    let blob = Blob::new(entry.id(), entry.filemode());
                    if blob.is_regular() && entry.name_bytes() == ATTRIBUTES.as_bytes() {
                        attribute_files.push((path.clone(), blob.id));
                    }
                    files.push((path, Content::Stored(blob)));
                }
            }
        }
        attribute_files.sort();
        let attributes = objects.attributes(&attribute_files)?;
        if let Some(rules) = attributes.as_deref() {
            for (path, content) in &mut files {
                if let Content::Stored(blob) = content {
                    *blob = objects.labelled(Some(rules), path, *blob)?;
                }
            }
        }
        let files = Rc::new(files.into_iter().collect());
        Ok(Self { objects: Some(objects), attributes, commit, files, unnamed, ..Self::default() })
    }

    pub(crate) fn has_filters(&self) -> bool {
        self.attributes.is_some()
    }

    /// The filter that a file at this path is stored through.
    pub(crate) fn filter(&self, path: &RepoPath) -> Result<Option<&'static Filter>> {
        match &self.objects {
            Some(objects) => objects.filter_by(self.attributes.as_deref(), path),
            None => Ok(None),
        }
    }

    /// The notes that cannot be read here, since their filter is not set up. They exist, but `paths` leaves them out.
    pub fn sealed(&self) -> impl Iterator<Item = (&RepoPath, Unreadable)> {
        let sealed = self.files.iter().filter_map(|(path, content)| Some((path, content.obstacle()?)));
        sealed.filter(|(path, _)| path.is_markdown())
    }

    /// The commit that the edits start from.
    pub fn commit(&self) -> Option<Oid> {
        self.commit
    }

    /// Every regular file that is not sealed.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().filter(|(_, content)| content.is_readable()).map(|(path, _)| path)
    }

    /// The Markdown files of one scope.
    pub fn notes<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = &'a RepoPath> {
        let readable = self.within(scope).filter(|(path, content)| path.is_markdown() && content.is_readable());
        readable.map(|(path, _)| path)
    }

    /// Everything in one scope.
    fn within<'a>(&'a self, scope: &Scope) -> impl Iterator<Item = (&'a RepoPath, &'a Content)> + use<'a> {
        let prefix = scope.prefix();
        let is_user = *scope == Scope::User;
        let from_its_start = self.files.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        let below = from_its_start.take_while(move |(path, _)| path.as_str().starts_with(&prefix));
        below.filter(move |(path, _)| !is_user || !path.is_in_project())
    }

    /// A value that changes when any file of a scope does, found without reading one.
    pub fn version_of(&self, scope: &Scope) -> u64 {
        let files = self.within(scope).map(|(path, content)| (path, content.version(), content.is_readable()));
        fingerprint(files.collect::<Vec<_>>())
    }

    pub fn exists(&self, path: &RepoPath) -> bool {
        self.files.get(path).is_some_and(Content::is_regular)
    }

    /// A value that changes when the file's content does, found without reading it.
    pub fn version(&self, path: &RepoPath) -> Option<u64> {
        self.files.get(path).map(Content::version)
    }

    pub fn size(&self, path: &RepoPath) -> Result<usize> {
        if let Some(found) = self.mirrored(path).and_then(|file| file.metadata().ok()) {
            return Ok(found.len().try_into()?);
        }
        Ok(match (self.files.get(path), &self.objects) {
            (Some(Content::Written { bytes, .. }), _) => bytes.len(),
            (Some(Content::Stored(blob)), Some(objects)) if blob.filter.is_some() && blob.obstacle().is_none() => {
                objects.read(path, *blob)?.len()
            }
            (Some(Content::Stored(blob)), Some(objects)) if blob.is_regular() => {
                objects.git.odb()?.read_header(blob.id).with_context(|| damaged(path))?.0
            }
            _ => 0,
        })
    }

    /// The bytes of a regular file. A sealed one is an error.
    pub fn read(&self, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        Ok(match (self.files.get(path).filter(|content| content.is_regular()), &self.objects) {
            (Some(Content::Written { bytes, .. }), _) => Some(bytes.to_vec()),
            (Some(Content::Stored(blob)), Some(objects)) if blob.filter.is_some() => Some(objects.read(path, *blob)?),
            (Some(Content::Stored(blob)), Some(objects)) => Some(objects.raw(*blob).with_context(|| damaged(path))?),
            _ => None,
        })
    }

    pub(super) fn parsed(&self, path: &RepoPath) -> Result<Option<Result<Rc<Parsed>, Unreadable>>> {
        if !path.is_markdown() || !self.exists(path) {
            return Ok(None);
        }
        if let Some(known) = self.parsed.borrow().get(path) {
            return Ok(Some(known.clone()));
        }
        let document = if let Some(obstacle) = self.files[path].obstacle() {
            Err(obstacle)
        } else if self.size(path)? > limits::FILE_BYTES {
            Err(Unreadable::TooLarge)
        } else {
            Document::parse(self.read(path)?.unwrap_or_default())
        };
        let parsed = document.map(|document| Rc::new(Parsed::of(document)));
        self.parsed.borrow_mut().insert(path.clone(), parsed.clone());
        Ok(Some(parsed))
    }

    pub(super) fn is_parsed(&self, path: &RepoPath) -> bool {
        self.parsed.borrow().contains_key(path)
    }

    /// Says that the caller is done with a scope for now, so that a command over hundreds of projects does not hold them all.
    pub fn release_scope(&self, scope: &Scope) {
        let mut parsed = self.parsed.borrow_mut();
        if parsed.len() < PARSED_FILES_TO_KEEP {
            return;
        }
        self.holders.release(scope);
        for (path, _) in self.within(scope) {
            if parsed.get(path).is_some_and(Result::is_ok) {
                parsed.remove(path);
            }
        }
    }

    /// Frees the memory that a parsed file takes.
    pub(super) fn release(&self, path: &RepoPath) {
        self.parsed.borrow_mut().remove(path);
    }

    /// A Markdown file. One that cannot be read gives `None` too, and is listed by `unreadable`.
    pub fn document(&self, path: &RepoPath) -> Result<Option<Arc<Document>>> {
        Ok(self.parsed(path)?.and_then(Result::ok).map(|parsed| parsed.document.clone()))
    }

    /// A note's frontmatter, found without parsing the rest of it.
    pub fn frontmatter(&self, path: &RepoPath) -> Result<Frontmatter> {
        let bytes = self.skim(path)?.unwrap_or_default();
        Ok(Frontmatter::at_start_of(&crate::format::decode(&bytes)))
    }

    /// A file that is about to be edited: empty if there is none, and an error if it cannot be read.
    pub fn editable(&self, path: &RepoPath) -> Result<Arc<Document>> {
        let parsed = self.parsed(path)?.transpose().with_context(|| format!("cannot read {path}"))?;
        Ok(parsed.map(|parsed| parsed.document.clone()).unwrap_or_default())
    }

    /// The files asked for so far that could not be read, but for the sealed ones.
    pub fn unreadable(&self) -> BTreeMap<RepoPath, Unreadable> {
        let mut unreadable = BTreeMap::new();
        for (path, parsed) in self.parsed.borrow().iter() {
            if let Err(cause) = parsed
                && self.files.get(path).is_some_and(Content::is_readable)
            {
                unreadable.insert(path.clone(), *cause);
            }
        }
        unreadable
    }

    /// The entries of one file.
    pub fn entries_in(&self, path: &RepoPath) -> Result<Vec<Entry>> {
        Ok(self
            .document(path)?
            .iter()
            .flat_map(|document| Entry::blocks_of(path, document))
            .filter(|entry| entry.kind.is_entry())
            .collect())
    }

    /// Every entry of the repo, in the order of its files.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.paths().try_fold(Vec::new(), |mut all, path| {
            all.extend(self.entries_in(path)?);
            Ok(all)
        })
    }

    /// The entries of the Markdown files whose bytes hold `needle`, found without parsing the others.
    pub fn entries_near<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>, needle: &str) -> Result<Vec<Entry>> {
        let mut near = self.blocks_near(paths, needle)?;
        near.retain(|block| block.kind.is_entry());
        Ok(near)
    }

    /// The same with their other blocks.
    pub fn blocks_near<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>, needle: &str) -> Result<Vec<Entry>> {
        let (finder, mut found) = (memchr::memmem::Finder::new(needle), Vec::new());
        for path in paths.filter(|path| path.is_markdown()) {
            if self.is_parsed(path) || self.skim(path)?.is_some_and(|bytes| finder.find(&bytes).is_some()) {
                found.extend(self.document(path)?.iter().flat_map(|document| Entry::blocks_of(path, document)));
            }
        }
        Ok(found)
    }

    /// Says that the work tree at `root` is clean and locked, so that files can be skimmed there without unpacking them.
    pub fn mirror(&mut self, root: &Path) {
        self.work_tree = Some(root.to_owned());
    }

    /// Where a file stands in the work tree, if that is known to hold it as it is here but for line endings.
    fn mirrored(&self, path: &RepoPath) -> Option<PathBuf> {
        self.work_tree
            .as_ref()
            .filter(|_| self.exists(path) && !self.edited.contains_key(path))
            .map(|root| path.to_path(root))
    }

    /// A file's bytes, but for line endings. One over the limit has none.
    fn skim(&self, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        if self.size(path)? > limits::FILE_BYTES {
            return Ok(None);
        }
        self.mirrored(path)
            .and_then(|file| std::fs::read(file).ok())
            .map_or_else(|| self.read(path), |bytes| Ok(Some(bytes)))
    }

    /// Sets the content of a regular file.
    pub fn write(&mut self, path: &RepoPath, bytes: impl Into<Vec<u8>>) -> Result<()> {
        let bytes = bytes.into();
        let name = path.as_str();
        let parents = name.match_indices('/').filter_map(|(at, _)| RepoPath::new(&name[..at]).ok());
        let child = self
            .files
            .range(path.clone()..)
            .map(|(held, _)| held)
            .take_while(|held| held.as_str().starts_with(name))
            .find(|held| held.as_str()[name.len()..].starts_with('/'));
        let link = self.files.get_key_value(path).filter(|(_, content)| !content.is_regular()).map(|(path, _)| path);
        if let Some(obstacle) =
            parents.into_iter().find(|parent| self.files.contains_key(parent)).as_ref().or(child).or(link)
        {
            bail!(
                "cannot write {path}: {obstacle} is in its way, and links are never followed. Rename that in the repo, or choose another name"
            );
        }
        if let Some(obstacle) = self.filter(path)?.and_then(Filter::obstacle) {
            bail!("cannot write {path}: {obstacle}");
        }
        if self.read(path)?.as_ref() != Some(&bytes) {
            let mode = self.files.get(path).map_or(Blob::PLAIN, Content::mode);
            self.set(path, Some(Content::Written { bytes: bytes.into(), mode }));
        }
        Ok(())
    }

    pub fn delete(&mut self, path: &RepoPath) {
        self.put(path, None);
    }

    /// Sets a path to something that Git already holds, or to nothing.
    pub fn put(&mut self, path: &RepoPath, blob: Option<Blob>) {
        self.set(path, blob.map(Content::Stored));
    }

    pub(super) fn set(&mut self, path: &RepoPath, content: Option<Content>) {
        let files = Rc::make_mut(&mut self.files);
        let old = match content {
            Some(content) => files.insert(path.clone(), content),
            None => files.remove(path),
        };
        self.edited.entry(path.clone()).or_insert(old.and_then(|old| old.stored()));
        self.parsed.get_mut().remove(path);
        self.holders.note_edit(path);
        self.ids.take();
    }

    /// What Git holds at a path, unless it has been written since.
    pub fn blob(&self, path: &RepoPath) -> Option<Blob> {
        self.files.get(path).and_then(Content::stored)
    }

    /// The Git id of a regular file's text, stored or not.
    pub fn blob_id(&self, path: &RepoPath) -> Option<Oid> {
        match self.files.get(path).filter(|content| content.is_regular())? {
            Content::Stored(blob) if blob.filter.is_none() || blob.obstacle().is_some() => Some(blob.id),
            Content::Stored(_) => Oid::hash_object(git2::ObjectType::Blob, &self.read(path).ok()??).ok(),
            Content::Written { bytes, .. } => Oid::hash_object(git2::ObjectType::Blob, bytes).ok(),
        }
    }

    /// A new path, with the spelling of each folder or file that is there already in another case or
    /// Unicode form. Some systems cannot hold both.
    pub fn spelled_as_held(&self, path: &RepoPath) -> RepoPath {
        let fold = |name: &str| name.nfc().collect::<String>().to_lowercase();
        let mut spelled = String::new();
        for part in path.as_str().split('/') {
            let siblings =
                || self.files.keys().filter_map(|held| held.as_str().strip_prefix(&spelled)?.split('/').next());
            let held =
                siblings().find(|held| *held == part).or_else(|| siblings().find(|held| fold(held) == fold(part)));
            spelled = format!("{spelled}{}/", held.unwrap_or(part));
        }
        RepoPath::new(spelled.trim_end_matches('/')).unwrap_or_else(|_| path.clone())
    }

    /// The paths that were edited, created or deleted.
    pub fn edited(&self) -> impl Iterator<Item = &RepoPath> {
        self.edited.keys()
    }

    pub fn is_edited(&self, path: &RepoPath) -> bool {
        self.edited.contains_key(path)
    }

    /// Makes the present files the starting point, for a snapshot that no commit stands behind.
    pub(crate) fn accept_edits(&mut self) {
        self.edited.clear();
    }

    /// The bytes that an edited file had in the commit.
    pub fn original(&self, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        match (self.edited.get(path).copied().flatten(), &self.objects) {
            (Some(blob), Some(objects)) if blob.is_regular() && blob.obstacle().is_none() => {
                objects.read(path, blob).map(Some)
            }
            _ => Ok(None),
        }
    }
}

fn damaged(path: &RepoPath) -> String {
    format!("cannot read {path}: check the repo with `git fsck`")
}

impl Content {
    pub(super) fn version(&self) -> u64 {
        match self {
            Self::Stored(blob) => hash(blob.id.as_bytes()),
            Self::Written { bytes, .. } => hash(bytes),
        }
    }

    pub(super) fn mode(&self) -> i32 {
        match self {
            Self::Stored(Blob { mode, .. }) | Self::Written { mode, .. } => *mode,
        }
    }

    pub(super) fn is_regular(&self) -> bool {
        self.mode() >> 12 == 0o10
    }

    pub(super) fn is_readable(&self) -> bool {
        self.is_regular() && self.obstacle().is_none()
    }

    fn obstacle(&self) -> Option<Unreadable> {
        self.stored()?.obstacle()
    }

    fn stored(&self) -> Option<Blob> {
        match self {
            Self::Stored(blob) => Some(*blob),
            Self::Written { .. } => None,
        }
    }
}
