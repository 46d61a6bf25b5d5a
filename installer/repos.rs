//! The memory repos as a command holds them: each one's tip, its history, and what the user allows for it.

use std::cell::OnceCell;
use std::ops::{Index, IndexMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use memrepo_memory::format::{Document, Entry, Fact, today};
use memrepo_memory::history::{Action, Change, Departure, Files, Message, Removal, Removals, changes_by};
use memrepo_memory::project::{Checkout, Projects, is_project_index};
use memrepo_memory::repo::{Oid, Repo, Snapshot};
use memrepo_memory::{RepoPath, Scope, dream};

use crate::app::config::OtherRepo;
use crate::app::{App, routing};

/// What listings call the user's own repo.
pub const OWN_NAME: &str = "personal";

/// One of the repos in a [`Repos`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoId(usize);

impl RepoId {
    pub const OWN: Self = Self(0);

    /// Its part in ids that must differ between repos.
    pub fn number(self) -> u64 {
        self.0 as u64
    }
}

/// The user's own repo, and the further ones.
pub struct Repos {
    open: Vec<OpenRepo>,
    /// Further repos that could not be opened, each with the cause.
    pub unusable: Vec<(String, anyhow::Error)>,
}

impl Repos {
    pub fn new(own: OpenRepo) -> Self {
        Self { open: vec![own], unusable: Vec::new() }
    }

    pub fn add(&mut self, further: OpenRepo) {
        self.open.push(further);
    }

    pub fn own(&self) -> &OpenRepo {
        &self[RepoId::OWN]
    }

    pub fn ids(&self) -> impl Iterator<Item = RepoId> + use<> {
        (0..self.open.len()).map(RepoId)
    }

    pub fn iter(&self) -> impl Iterator<Item = &OpenRepo> {
        self.open.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut OpenRepo> {
        self.open.iter_mut()
    }

    fn find(&self, name: Option<&str>) -> Option<RepoId> {
        self.ids().find(|id| self[*id].name.as_deref() == name)
    }

    /// The repo with this name, or the user's own.
    pub fn named(&self, name: Option<&str>) -> Result<RepoId> {
        let name = name.filter(|name| *name != OWN_NAME);
        if let Some((name, error)) = self.unusable.iter().find(|(held, _)| Some(held.as_str()) == name) {
            bail!("the repo `{name}` cannot be used: {error:#}");
        }
        self.find(name).with_context(|| {
            format!("there is no repo called {:?}: `memrepo repo list` shows their names", name.unwrap_or_default())
        })
    }

    /// The repo that a project's memory is routed to, unless that one cannot be used.
    pub fn of_project(&self, app: &App, checkout: &Checkout) -> Option<RepoId> {
        self.find(routing::route(app, checkout))
    }

    /// Whether a text is still in some repo, wherever it has been moved or archived to.
    pub fn still_hold(&self, fact: Fact) -> Result<bool> {
        for repo in self.iter() {
            for scope in repo.projects()?.iter().map(|(scope, _)| scope).chain([&Scope::User]) {
                if repo.tip.find(scope, fact)?.is_some() || repo.archived(scope, fact)?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether a text belongs to another repo than `home`, and so must not be taken into that.
    pub fn is_elsewhere(&self, home: RepoId, scope: &Scope, fact: Fact) -> Result<bool> {
        for other in self.ids().filter(|id| *id != home).map(|id| &self[id]) {
            // User-wide text can only have come from a repo whose entries we give to harnesses.
            let may_be_its_source = other.trusted || *scope != Scope::User;
            if may_be_its_source && !matches!(other.standing(scope, fact)?, Standing::Unknown) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Index<RepoId> for Repos {
    type Output = OpenRepo;

    fn index(&self, id: RepoId) -> &OpenRepo {
        &self.open[id.0]
    }
}

impl IndexMut<RepoId> for Repos {
    fn index_mut(&mut self, id: RepoId) -> &mut OpenRepo {
        &mut self.open[id.0]
    }
}

pub struct OpenRepo {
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
    /// The files that were edited by hand, if the command has asked for them.
    pub uncommitted: Vec<String>,
    removals: OnceCell<Removals>,
    projects: OnceCell<Projects>,
}

impl OpenRepo {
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
            uncommitted: Vec::new(),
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

    /// What a command that a message advises needs, to work on this repo.
    pub fn flag(&self) -> String {
        self.name.as_ref().map(|name| format!(" --in {name}")).unwrap_or_default()
    }

    /// Keeps bytes among Git's objects, as the base of a later merge.
    pub fn store(&self, bytes: &[u8]) -> Result<Oid> {
        Ok(match self.repo.as_ref().filter(|_| !self.preview) {
            Some(repo) => repo.git().blob(bytes)?,
            None => Oid::hash_object(git2::ObjectType::Blob, bytes)?,
        })
    }

    /// A version of a note that was kept with `store`, if Git still has it.
    pub fn stored(&self, id: &str) -> Option<Arc<Document>> {
        let blob = self.repo.as_ref()?.git().find_blob(id.parse::<Oid>().ok()?).ok()?;
        Document::parse(blob.content()).ok().map(Arc::new)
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
        if self.tip.edited().any(is_project_index) {
            self.projects.take();
        }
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
            removals.note(&changes_by(message.action, &before, &after), message.action, false);
        }
        Ok(())
    }

    /// Makes what a collect has just taken out of `tip` look like history, for the files that it reads next.
    pub fn note_removal(&mut self, changes: &[Change]) -> Result<()> {
        self.removals()?;
        if let Some(removals) = self.removals.get_mut() {
            removals.note(changes, Action::Collect, false);
        }
        Ok(())
    }

    /// Moves entries that their harness has deleted to the archive.
    pub fn archive(&mut self, entries: &[Entry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut gone = entries.to_vec();
        for note in entries.chunk_by(|a, b| a.path == b.path) {
            gone.extend(self.tip.index_lines(&note[0].path)?);
        }
        dream::retire_entries(&mut self.tip, entries, today())?;
        let mut changes = Vec::new();
        for entry in gone {
            if self.tip.find_in(&entry.path, entry.fact)?.is_none() {
                changes.push(Change::Removed(entry));
            }
        }
        self.note_removal(&changes)
    }

    /// The archive's copy of a text that is in use nowhere in its scope, and has not been forgotten since.
    pub fn archived(&self, scope: &Scope, fact: Fact) -> Result<Option<Entry>> {
        let is_archived = match self.standing(scope, fact)? {
            Standing::Current(entry) => {
                entry.path.is_archived() && self.tip.copies_of(scope, &entry.draft())?.is_empty()
            }
            Standing::Removed => self.removals()?.get(scope, fact).is_some_and(|removal| removal.is_archived),
            Standing::Declined | Standing::Unknown => false,
        };
        if is_archived { dream::archived_copy(&self.tip, scope, fact) } else { Ok(None) }
    }

    /// The same, unless a dream has put it in other words. A harness that writes such a text again brings it back.
    pub fn revivable(&self, scope: &Scope, fact: Fact) -> Result<Option<Entry>> {
        Ok(self.archived(scope, fact)?.filter(|copy| copy.heirs().is_empty()))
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

/// Where a text stands in a repo.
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
