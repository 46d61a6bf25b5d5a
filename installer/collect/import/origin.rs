//! What an import reads: a folder, a file, or what a harness regenerates.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use memrepo_adapters::{Adapter, Context, Shape};
use memrepo_memory::folder::Folder;
use memrepo_memory::{RepoPath, Scope};

use super::apart::Apart;
use super::pasted;
use crate::app::{App, Selector, resolved, routing};
use crate::native::read_settled;

/// What is being imported.
#[derive(Default)]
pub struct Origin {
    pub name: String,
    pub adapter: Option<&'static dyn Adapter>,
    /// Each Markdown file by its path within the origin.
    pub(super) notes: Vec<(RepoPath, PathBuf)>,
    /// Other files, which come along if a note links to them.
    pub(super) others: BTreeMap<RepoPath, PathBuf>,
    pub(super) skipped: Vec<String>,
    pub(super) has_unreadable: bool,
    /// The text of each note that is not a file of its own.
    texts: BTreeMap<RepoPath, Vec<u8>>,
    is_typed: bool,
    /// It is one file, which may be a list from a chat product.
    is_single: bool,
    /// Its notes are the instruction files of its harness.
    pub is_rules: bool,
}

impl Origin {
    pub fn path(path: &Path) -> Result<Self> {
        let root = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let (files, skipped) = if path.is_dir() {
            let folder = Folder::list_where(root, |folder| {
                !matches!(folder.file_name(), "node_modules" | "skills") && !folder.file_name().starts_with('.')
            })?;
            let links = folder.special.iter().map(|link| format!("{link}: links are never followed"));
            (folder.files.clone(), folder.skipped.iter().map(ToString::to_string).chain(links).collect())
        } else {
            (Vec::from_iter(RepoPath::under(root, path)), Vec::new())
        };
        let (notes, others): (Vec<_>, Vec<_>) = files
            .into_iter()
            .map(|file| (file.clone(), file.to_path(root)))
            .partition(|(file, _)| file.is_markdown() || is_rule_or_export(file) || path.is_file());
        if notes.is_empty() {
            bail!("it holds no Markdown file: name the folder or file that has the memory");
        }
        // Every agent calls its folder "memory", so the one above says more.
        let is_generic = |name: &str| matches!(name.trim_start_matches('.'), "memory" | "memories" | "workspace");
        let name = root
            .ancestors()
            .filter_map(|dir| dir.file_name()?.to_str())
            .find(|name| !is_generic(name))
            .unwrap_or_default();
        let (name, others) = (portable(name), others.into_iter().collect());
        let mut origin = Self { name, others, skipped, is_single: path.is_file(), ..Self::default() };
        for (note, file) in notes {
            if !note.as_str().ends_with(".json") {
                origin.notes.push((note, file));
            } else if let Err(error) = origin.add_export(&note, &file, read_settled(&file, 0)) {
                origin.has_unreadable = true;
                origin.skipped.push(format!("{note}: {error:#}"));
            }
        }
        origin.notes.sort();
        Ok(origin)
    }

    /// Adds a note for the account in an export from claude.ai, and one for each of its projects.
    fn add_export(&mut self, name: &RepoPath, file: &Path, bytes: Result<Option<Vec<u8>>>) -> Result<()> {
        for (project, text) in pasted::from_export(&bytes?.unwrap_or_default())? {
            let note =
                project.map_or(Ok(name.clone()), |id| RepoPath::new(&format!("project-{}.md", portable(&id))))?;
            self.notes.push((note.clone(), file.to_owned()));
            self.texts.insert(note, text.into_bytes());
        }
        Ok(())
    }

    pub fn typed(bytes: Vec<u8>) -> Result<Self> {
        let name = RepoPath::new("notes.md")?;
        let mut origin = Self { name: "pasted".to_owned(), is_typed: true, ..Self::default() };
        if origin.add_export(&name, Path::new(""), Ok(Some(bytes.clone()))).is_err() {
            origin.notes.push((name.clone(), PathBuf::new()));
            origin.texts.insert(name, pasted::from_lines(&bytes).unwrap_or(bytes));
        }
        Ok(origin)
    }

    /// One of a harness's instruction files, if `path` is one.
    pub fn rules_at(app: &App, path: &Path) -> Option<Self> {
        let has_it = |adapter: &&'static dyn Adapter| {
            let roots = adapter.roots(&app.env, None).unwrap_or_default();
            let layouts =
                roots.iter().filter_map(|root| adapter.describe(root, &Context::for_reading(&app.env, &[])).ok());
            layouts.flat_map(|layout| layout.instructions()).any(|file| resolved(&file) == path)
        };
        let adapter = app.config.adapters().find(has_it)?;
        Some(Self { notes: named(vec![path.to_owned()]), is_rules: true, ..Self::empty(adapter) })
    }

    /// A note as Markdown.
    pub(super) fn read(&self, name: &RepoPath, file: &Path) -> Result<Option<Vec<u8>>> {
        if let Some(text) = self.texts.get(name) {
            return Ok(Some(text.clone()));
        }
        let Some(bytes) = read_settled(file, 0)? else { return Ok(None) };
        Ok(Some(self.is_single.then(|| pasted::from_lines(&bytes)).flatten().unwrap_or(bytes)))
    }

    pub fn harness(app: &App, selector: &Selector) -> Result<Self> {
        let (adapter, mut files, mut rules) = (selector.adapter, Vec::new(), Vec::new());
        let roots = adapter.roots(&app.env, selector.named.as_deref())?;
        if roots.is_empty() {
            bail!("{selector} is not on this machine: to import a copy of its files, give their folder");
        }
        let label = selector.to_string();
        let is_collected = app.config.harnesses.contains(&label) && !app.config.excludes(adapter.name(), &label);
        for root in roots {
            let layout = adapter.describe(&root, &Context::for_reading(&app.env, &[]))?;
            rules.extend(layout.instructions());
            let own = layout
                .files
                .into_iter()
                .filter(|spec| !is_collected && matches!(spec.shape, Shape::Markdown | Shape::List { .. }));
            files.extend(layout.imports.into_iter().chain(own.map(|spec| spec.path)).filter(|file| file.is_file()));
        }
        let is_rules = files.is_empty();
        Ok(Self { notes: named(if is_rules { rules } else { files }), is_rules, ..Self::empty(adapter) })
    }

    /// A harness's, without any file.
    pub(super) fn empty(adapter: &'static dyn Adapter) -> Self {
        Self { name: adapter.name().to_owned(), adapter: Some(adapter), ..Self::default() }
    }

    /// Leaves out the files of projects that are excluded, or routed to another repo than `to`.
    pub fn keep_apart(&mut self, app: &App, to: Option<&str>) -> Result<()> {
        if self.is_typed || !routing::sets_projects_apart(app) {
            return Ok(());
        }
        let (apart, mut causes) = (Apart::find(app, to)?, BTreeMap::new());
        let mut may_come = |file: &Path| {
            let dir = file.parent().unwrap_or(file);
            causes.entry(dir.to_owned()).or_insert_with(|| apart.withholds(&resolved(dir))).is_none()
        };
        self.notes.retain(|(_, file)| may_come(file));
        self.others.retain(|_, file| may_come(file));
        let mut named: Option<&Path> = None;
        for (dir, cause) in causes.iter().filter_map(|(dir, cause)| Some((dir, (*cause)?))) {
            if named.is_none_or(|above| !dir.starts_with(above)) {
                self.skipped.push(format!("{}: {cause}", app.show(dir)));
                named = Some(dir);
            }
        }
        Ok(())
    }

    /// Where one of its files goes in the repo.
    pub(super) fn destination(&self, file: &RepoPath, scope: &Scope) -> Result<RepoPath> {
        let relative = file.as_str().split('/').map(portable).collect::<Vec<_>>().join("/");
        let relative = if file.is_markdown() || self.others.contains_key(file) { relative } else { relative + ".md" };
        let path = match scope {
            Scope::Project(_) if self.adapter.is_some() => Ok(scope.memory_file()),
            Scope::Project(_) => scope.join(&relative),
            // This keeps what an untrusted harness wrote out of digests.
            Scope::User if self.adapter.is_some() => RepoPath::learned(&self.name),
            Scope::User if memrepo_adapters::is_always_loaded(file.as_str()) => {
                RepoPath::learned(&format!("{}-import", self.name))
            }
            Scope::User => RepoPath::new(&format!("imported/{}/{relative}", self.name)),
        };
        Ok(path?.portable())
    }
}

fn named(files: Vec<PathBuf>) -> Vec<(RepoPath, PathBuf)> {
    files.into_iter().filter_map(|file| Some((RepoPath::under(file.parent()?, &file)?, file))).collect()
}

/// Cursor's rules, and the memory in an export from claude.ai.
fn is_rule_or_export(file: &RepoPath) -> bool {
    let name = file.as_str();
    name.ends_with(".mdc") || name == "memories.json" || (name.starts_with("memories/") && name.ends_with(".json"))
}

/// A file name that works on every system and inside a link.
fn portable(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_alphanumeric() || "._-".contains(c) { c } else { '-' }).collect();
    Some(name.trim_matches(['.', '-'])).filter(|name| !name.is_empty()).unwrap_or("notes").to_owned()
}
