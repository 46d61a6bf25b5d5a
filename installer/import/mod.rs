//! Reading memory in any layout, and working out what of it is new to a repo.

mod apart;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use memrepo_adapters::{Adapter, Shape};
use memrepo_memory::folder::Folder;
use memrepo_memory::format::{Fact, Identity, Metadata, Unreadable, link, parse_date, stands_alone};
use memrepo_memory::repo::{Placed, Snapshot, new_secrets};
use memrepo_memory::screen::suspect;
use memrepo_memory::{RepoPath, Scope};

use self::apart::Apart;
use crate::app::{App, resolved};
use crate::engine::{Contents, Selector, learned_from, read_settled};
use crate::shelf::Shelf;

/// Files that agents load in every conversation. Their entries go where digests draw from.
const ALWAYS_LOADED: [&str; 2] = ["MEMORY.md", "USER.md"];

/// What is being imported.
pub struct Origin {
    pub name: String,
    pub adapter: Option<&'static dyn Adapter>,
    /// Each Markdown file by its path within the origin.
    notes: Vec<(RepoPath, PathBuf)>,
    /// Other files, which come along if a note links to them.
    others: BTreeMap<RepoPath, PathBuf>,
    skipped: Vec<String>,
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
            .partition(|(file, _)| file.is_markdown() || path.is_file());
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
        Ok(Self { name: portable(name), adapter: None, notes, others: others.into_iter().collect(), skipped })
    }

    pub fn harness(app: &App, selector: &Selector) -> Result<Self> {
        let (adapter, mut notes) = (selector.adapter, Vec::new());
        let roots = adapter.roots(&app.env, selector.named.as_deref())?;
        if roots.is_empty() {
            bail!("{selector} is not on this machine: to import a copy of its files, give their folder");
        }
        let label = selector.to_string();
        let is_collected = app.config.harnesses.contains(&label) && !app.config.excludes(adapter.name(), &label);
        for root in roots {
            let context = memrepo_adapters::Context {
                env: &app.env,
                checkouts: &[],
                tool: "memrepo",
                served: &[],
                inline: false,
            };
            let site = adapter.describe(&root, &context)?;
            let own = site
                .stores
                .into_iter()
                .filter(|store| !is_collected && matches!(store.shape, Shape::Markdown | Shape::List { .. }));
            for file in site.imports.into_iter().chain(own.map(|store| store.path)) {
                notes.extend(RepoPath::under(file.parent().unwrap_or(&file), &file).map(|name| (name, file)));
            }
        }
        Ok(Self {
            name: adapter.name().to_owned(),
            adapter: Some(adapter),
            notes,
            others: BTreeMap::new(),
            skipped: Vec::new(),
        })
    }

    /// Leaves out the files of projects that are excluded, or routed to another repo than `to`.
    pub fn keep_apart(&mut self, app: &App, to: Option<&str>) -> Result<()> {
        if !crate::pattern::sets_projects_apart(app) {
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
    fn destination(&self, file: &RepoPath, scope: &Scope) -> Result<RepoPath> {
        let relative = file.as_str().split('/').map(portable).collect::<Vec<_>>().join("/");
        let relative = if file.is_markdown() || self.others.contains_key(file) { relative } else { relative + ".md" };
        match scope {
            Scope::Project(_) if self.adapter.is_some() => Ok(scope.memory_file()),
            Scope::Project(_) => scope.join(&relative),
            // This keeps what an untrusted harness wrote out of digests.
            Scope::User if self.adapter.is_some() => RepoPath::learned(&self.name),
            Scope::User if ALWAYS_LOADED.contains(&file.as_str()) => {
                RepoPath::learned(&format!("{}-import", self.name))
            }
            Scope::User => RepoPath::new(&format!("imported/{}/{relative}", self.name)),
        }
    }
}

/// A file name that works on every system and inside a link.
fn portable(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_alphanumeric() || "._-".contains(c) { c } else { '-' }).collect();
    Some(name.trim_matches(['.', '-'])).filter(|name| !name.is_empty()).unwrap_or("notes").to_owned()
}

#[derive(Default)]
pub struct Import {
    pub scope: Scope,
    pub additions: BTreeMap<RepoPath, Vec<Placed>>,
    pub attachments: BTreeMap<RepoPath, Vec<u8>>,
    /// How many entries the repo has already.
    pub known: usize,
    /// What was left out, each with its place and the cause.
    pub skipped: Vec<String>,
    /// The contexts in which each text stands in the repo, or is about to.
    held: HashMap<Fact, Vec<Identity>>,
    /// The texts that this import brings.
    taken: HashSet<Fact>,
}

impl Import {
    pub fn plan(origin: &Origin, shelf: &Shelf, scope: Scope) -> Result<Self> {
        let mut import = Self { scope, skipped: origin.skipped.clone(), ..Self::default() };
        for path in shelf.tip.notes(&import.scope) {
            shelf
                .tip
                .entries_in(path)?
                .iter()
                .for_each(|entry| import.held.entry(entry.fact).or_default().push(entry.identity()));
        }
        for (name, file) in &origin.notes {
            let contents = read_settled(file, 0).and_then(|bytes| {
                let is_list = bytes
                    .iter()
                    .flat_map(|bytes| bytes.split(|b| *b == b'\n'))
                    .any(|line| line.trim_ascii_end() == "§".as_bytes());
                let shape = if is_list {
                    Shape::List { separator: "§".to_owned(), lock: PathBuf::new() }
                } else {
                    Shape::Markdown
                };
                Contents::read(origin.adapter, file, &shape, bytes.as_deref(), |_| true)
            });
            match contents {
                Ok(contents) => import.take(origin, name, &contents, shelf)?,
                Err(error) => import.skipped.push(format!("{name}: {error:#}")),
            }
        }
        Ok(import)
    }

    fn take(&mut self, origin: &Origin, name: &RepoPath, contents: &Contents, shelf: &Shelf) -> Result<()> {
        let destination = shelf.tip.spelled_as_held(&origin.destination(name, &self.scope)?);
        for unit in contents.units.iter().filter(|unit| !unit.signed) {
            let Some(mut draft) = unit.draft.clone() else { continue };
            draft.text = link::retarget(&draft.text, |target| self.follow(origin, target, &shelf.tip));
            if !draft.kind.is_entry() {
                continue;
            }
            let sections: Vec<String> =
                unit.sections.iter().filter(|section| !link::is_index_heading(section)).cloned().collect();
            let (fact, place) = (draft.fact(), format!("{name}:{}", unit.line));
            let identity = Identity::at(&destination, &sections, &draft.text, fact);
            // What the repo has may have been filed under other headings since an earlier import.
            let is_filed = stands_alone(&draft.text) && !self.taken.contains(&fact);
            if self.held.get(&fact).is_some_and(|held| is_filed || held.iter().any(|other| other.same_as(identity))) {
                self.known += 1;
            } else if unit.damaged {
                self.skipped.push(format!("{place}: it is not valid UTF-8"));
            } else if let Some(suspicion) = suspect(&format!("{name}\n{}\n{}", sections.join("\n"), draft.markdown())) {
                self.skipped.push(format!("{place}: it {suspicion}"));
            } else if !self.held.contains_key(&fact)
                && shelf.removals()?.get(&self.scope, fact).is_some_and(|removal| !removal.declined)
            {
                self.skipped
                    .push(format!("{place}: it was forgotten or corrected (`memrepo remember` brings it back)"));
            } else {
                // A daily note is named for the day on which it was written.
                if let Some(day) = name
                    .file_name()
                    .get(..10)
                    .and_then(parse_date)
                    .filter(|_| draft.meta.get(Metadata::ADDED).is_none())
                {
                    draft.meta.add(Metadata::ADDED, &day.to_string());
                }
                draft.meta = learned_from(
                    &origin
                        .adapter
                        .map_or_else(|| format!("{}/{name}", origin.name), |adapter| adapter.name().to_owned()),
                    &draft.meta,
                );
                self.held.entry(fact).or_default().push(identity);
                self.taken.insert(fact);
                self.additions.entry(destination.clone()).or_default().push(Placed { sections, draft });
            }
        }
        Ok(())
    }

    /// A link's new target, if it names a file of the origin. A linked file that is no note comes along.
    fn follow(&mut self, origin: &Origin, target: &str, tip: &Snapshot) -> Option<String> {
        let file = link::resolve(target, |path| {
            origin.others.contains_key(path) || origin.notes.binary_search_by_key(&path, |(name, _)| name).is_ok()
        })?;
        let destination = origin.destination(&file, &self.scope).ok()?;
        if let Some(source) = origin
            .others
            .get(&file)
            .filter(|_| !tip.exists(&destination) && !self.attachments.contains_key(&destination))
        {
            match read_settled(source, 0)
                .ok()
                .flatten()
                .filter(|bytes| Unreadable::check(bytes).is_ok() && new_secrets(&[], bytes).is_empty())
            {
                Some(bytes) => _ = self.attachments.insert(destination.clone(), bytes),
                None => self.skipped.push(format!("{file}: it is not text, or holds a secret")),
            }
        }
        Some(destination.link_target().to_owned())
    }

    pub fn total(&self) -> usize {
        self.additions.values().map(Vec::len).sum::<usize>() + self.attachments.len()
    }

    pub fn apply(&self, tip: &mut Snapshot) -> Result<()> {
        for (path, bytes) in &self.attachments {
            tip.write(path, bytes.clone())?;
            tip.index(path, None)?;
        }
        self.additions.iter().try_for_each(|(path, entries)| tip.add(path, entries))
    }
}
