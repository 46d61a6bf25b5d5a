//! One memory repo as a command holds it: its tip, its history, and what the user allows for it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use memrepo_memory::format::{Document, Entry, Fact};
use memrepo_memory::history::{Departure, Files, Message, Removal, Removals, changes};
use memrepo_memory::project::Projects;
use memrepo_memory::repo::{Oid, Repo, Snapshot};
use memrepo_memory::{RepoPath, Scope};

use crate::config::OtherRepo;

pub struct Shelf {
    /// None for the user's own repo.
    pub name: Option<String>,
    pub root: PathBuf,
    /// None while an install is being previewed and there is no repo yet.
    pub repo: Option<Repo>,
    /// The committed files, with the edits that `commit` will commit.
    pub tip: Snapshot,
    pub read_only: bool,
    pub trusted: bool,
    /// Nothing is written: edits pile up in `tip`.
    pub preview: bool,
    removals: OnceCell<Removals>,
    projects: OnceCell<Projects>,
}

impl Shelf {
    pub fn new(root: &Path, repo: Option<Repo>, preview: bool) -> Result<Self> {
        let tip = repo.as_ref().map(Repo::tip).transpose()?.unwrap_or_default();
        Ok(Self {
            name: None,
            root: root.to_owned(),
            repo,
            tip,
            read_only: false,
            trusted: true,
            preview,
            removals: OnceCell::new(),
            projects: OnceCell::new(),
        })
    }

    #[must_use]
    pub fn named(self, name: &str, settings: &OtherRepo) -> Self {
        Self { name: Some(name.to_owned()), read_only: settings.read_only, trusted: settings.trusted, ..self }
    }

    /// A path of this repo, as messages give it.
    pub fn label(&self, path: &RepoPath) -> String {
        self.name.as_ref().map_or_else(|| path.to_string(), |name| format!("{name}:{path}"))
    }

    /// Keeps bytes among Git's objects, as the base of a later merge.
    pub fn store(&self, bytes: &[u8]) -> Result<Oid> {
        Ok(match self.repo.as_ref().filter(|_| !self.preview) {
            Some(repo) => repo.git().blob(bytes)?,
            None => Oid::hash_object(git2::ObjectType::Blob, bytes)?,
        })
    }

    pub fn repo(&self) -> Result<&Repo> {
        self.repo
            .as_ref()
            .with_context(|| format!("there is no memory repo at {} yet: run `memrepo install`", self.root.display()))
    }

    pub fn require_writable(&self) -> Result<()> {
        if let Some(name) = self.name.as_ref().filter(|_| self.read_only) {
            bail!("the repo `{name}` is read-only: set `read_only = false` for it in config.toml, or write to another");
        }
        Ok(())
    }

    /// Commits the edits in `tip`. `None` if there are none, or in a preview.
    pub fn commit(&mut self, message: &Message) -> Result<Option<Oid>> {
        if self.tip.edited().next().is_none() && message.affirms.is_none() {
            return Ok(None);
        }
        self.require_writable()?;
        self.projects.take();
        let Some(repo) = self.repo.as_ref().filter(|_| !self.preview) else {
            self.tip.require_no_secrets()?;
            return self.foresee(message).map(|()| None);
        };
        self.removals.take();
        repo.commit(&mut self.tip, message)
    }

    /// Makes a preview's removals look like history, so that the plan for the harnesses is the real one.
    fn foresee(&mut self, message: &Message) -> Result<()> {
        if !message.action.is_deliberate() {
            return Ok(());
        }
        let (mut before, mut after) = (Files::new(), Files::new());
        for path in self.tip.edited().filter(|path| path.is_markdown()) {
            before.extend(
                self.tip
                    .original(path)?
                    .and_then(|bytes| Document::parse(bytes).ok())
                    .map(|old| (path.clone(), Arc::new(old))),
            );
            after.extend(self.tip.document(path)?.map(|new| (path.clone(), new)));
        }
        self.removals()?;
        if let Some(removals) = self.removals.get_mut() {
            removals.note(&changes(&before, &after), message.action, false);
        }
        Ok(())
    }

    /// Drops uncommitted edits and reads the tip again, as after an exchange has moved it.
    pub fn reload(&mut self) -> Result<()> {
        self.tip = self.repo.as_ref().map(Repo::tip).transpose()?.unwrap_or_default();
        self.reread_projects();
        Ok(())
    }

    pub fn removals(&self) -> Result<&Removals> {
        if let Some(known) = self.removals.get() {
            return Ok(known);
        }
        let history = self.repo.as_ref().zip(self.tip.commit());
        let read = history.map(|(repo, tip)| Removals::of(repo, tip, self.projects()?, !self.preview)).transpose()?;
        Ok(self.removals.get_or_init(|| read.unwrap_or_default()))
    }

    pub fn projects(&self) -> Result<&Projects> {
        if let Some(known) = self.projects.get() {
            return Ok(known);
        }
        let read = Projects::of(&self.tip)?;
        Ok(self.projects.get_or_init(|| read))
    }

    /// For after an edit to `tip` that changed which folder is which project.
    pub fn reread_projects(&mut self) {
        (self.removals, self.projects) = Default::default();
    }

    /// Where a text stands in this repo.
    pub fn standing(&self, scope: &Scope, fact: Fact) -> Result<Standing> {
        if let Some(entry) = self.tip.find(scope, fact)? {
            return Ok(Standing::Current(entry));
        }
        Ok(self.removals()?.get(scope, fact).map_or(Standing::Unknown, Standing::after))
    }

    /// Where a text stands as an entry of one of a project's notes. The same text in another note is another fact.
    pub fn standing_in(&self, note: &RepoPath, fact: Fact) -> Result<Standing> {
        if let Some(entry) = self.tip.find_in(note, fact)? {
            return Ok(Standing::Current(entry));
        }
        let (past, scope) = (self.removals()?, &note.scope());
        Ok(match past.departure(note, fact) {
            Some(Departure::Removed(removal)) => Standing::after(removal),
            Some(Departure::Moved) => self.standing(scope, fact)?,
            // What the whole project has given up must not come back under a new file name.
            None => match past.get(scope, fact) {
                Some(removal) if !removal.is_local && self.tip.find(scope, fact)?.is_none() => Standing::after(removal),
                _ => Standing::Unknown,
            },
        })
    }
}

pub enum Standing {
    Current(Entry),
    /// Forgotten or corrected: only history has it.
    Removed,
    /// Collected once, and given back by `undo`.
    Declined,
    Unknown,
}

impl Standing {
    fn after(removal: Removal) -> Self {
        if removal.declined { Self::Declined } else { Self::Removed }
    }

    pub fn is_past(&self) -> bool {
        matches!(self, Self::Removed | Self::Declined)
    }
}
