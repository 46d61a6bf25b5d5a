//! A harness's folder of project notes, mapped both ways to `projects/<name>/`.

mod absence;
mod collect;
mod edits;
mod form;
mod index;
mod personal;
mod place;
mod sift;
mod stale;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use memrepo_adapters::{Budget, Outlet, ProjectFolder, Shape, Store};
use memrepo_memory::folder::Folder;
use memrepo_memory::format::{Block, Fact, Frontmatter, Piece, hash};
use memrepo_memory::project::Checkout;
use memrepo_memory::{RepoPath, Scope};

pub use index::NewLine;
pub use place::retire;

use super::links::Links;
use super::store::read_settled;
use super::{Context, Report};
use crate::shelf::{Shelf, Standing};
use crate::state::ledger::{NoteRecord, SiteRecord};

const INDEX: &str = "MEMORY.md";

pub struct OpenFolder {
    pub checkout: Checkout,
    pub dir: PathBuf,
    /// How messages name the project.
    pub title: String,
    pub shelf: usize,
    pub scope: Scope,
    pub links: Links,
    pub may_collect: bool,
    limits: Vec<Budget>,
    notes: Vec<Note>,
    /// Files that are there but could not be read, and so are never written.
    unreadable: BTreeSet<PathBuf>,
}

/// A note that the folder has, or that the ledger says it had.
#[derive(Default)]
struct Note {
    /// Its path within the project.
    name: String,
    bytes: Option<Vec<u8>>,
    record: NoteRecord,
    /// The repo holds all that it says but for `withheld`, so it may be rewritten.
    is_replaceable: bool,
    /// Blocks that wait for review or are damaged. A rewrite keeps their bytes.
    withheld: Vec<Withheld>,
    /// The user has just chosen to drop a block, so it must be rewritten.
    has_dropped: bool,
    /// The user has just chosen to keep a block.
    has_kept: bool,
    /// It holds text that the repo has removed.
    is_stale: bool,
}

struct Withheld {
    piece: Piece,
    /// The entry of the repo that it rewords, and in whose place it stays.
    stands_for: Option<Fact>,
}

impl Note {
    fn hash(&self) -> Option<u64> {
        self.bytes.as_deref().map(hash)
    }
}

impl OpenFolder {
    pub fn open(
        described: &ProjectFolder,
        shelf: usize,
        cx: &Context,
        site: &SiteRecord,
        report: &mut Report,
    ) -> Result<Self> {
        let (dir, checkout) = (described.dir.clone(), described.checkout.clone());
        let title = checkout.remote.clone().unwrap_or_else(|| cx.app.show(&checkout.root));
        let may_collect = !cx.shelves[shelf].read_only;
        let mut folder = Self {
            checkout,
            dir,
            title,
            shelf,
            scope: Scope::User,
            links: Links::default(),
            may_collect,
            limits: described.limits.clone(),
            notes: Vec::new(),
            unreadable: BTreeSet::new(),
        };
        let mut names: BTreeSet<RepoPath> =
            site.notes.keys().filter_map(|path| RepoPath::under(&folder.dir, path)).collect();
        if folder.dir.is_dir() {
            let listing = Folder::list(&folder.dir)?;
            folder.unreadable.extend(listing.special.iter().map(|link| link.to_path(&folder.dir)));
            listing
                .skipped
                .iter()
                .for_each(|skipped| report.note(format!("in {}, {skipped}", cx.app.show(&folder.dir))));
            names.extend(
                listing.files.into_iter().filter(|name| name.as_str().ends_with(".md") && name.as_str() != INDEX),
            );
        }
        for name in names {
            let path = name.to_path(&folder.dir);
            let record = site.notes.get(&path).cloned().unwrap_or_default();
            match read_settled(&path, record.agreed.as_ref().map_or(0, |agreed| agreed.hash)) {
                Ok(_) if folder.unreadable.contains(&path) => {}
                Ok(bytes) => folder.notes.push(Note { name: name.to_string(), bytes, record, ..Note::default() }),
                Err(error) => {
                    report.warn(format!("cannot use {}: {error:#}", cx.app.show(&path)));
                    folder.unreadable.insert(path);
                }
            }
        }
        folder.refresh(cx)?;
        Ok(folder)
    }

    /// Looks up the project's place in the repo and its notes' names, which an exchange may have changed.
    pub fn refresh(&mut self, cx: &Context) -> Result<()> {
        let shelf = &cx.shelves[self.shelf];
        self.scope = shelf.projects()?.scope(&self.checkout);
        let mut names: Vec<(String, Option<String>)> = Vec::new();
        for note in &self.notes {
            let head = note.bytes.as_deref().map(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(2048)]));
            names.extend(head.map(|head| (note.name.clone(), Frontmatter::at_start_of(&head).get("name"))));
        }
        let present: BTreeSet<String> = names.iter().map(|(name, _)| name.clone()).collect();
        for path in shelf.tip.notes(&self.scope).filter(|path| !present.contains(path.within_scope())) {
            names.push((
                path.within_scope().to_owned(),
                shelf.tip.document(path)?.and_then(|document| document.frontmatter().get("name")),
            ));
        }
        self.links = Links::new(&self.scope, &shelf.tip, &names);
        Ok(())
    }

    pub fn index_store(&self) -> Store {
        let outlet = Outlet { template: "", limits: self.limits.clone(), entries: true };
        Store { path: self.dir.join(INDEX), shape: Shape::Markdown, outlet: Some(outlet), writable: true }
    }

    /// Lets an entry be placed in its note again, after the harness once deleted it there.
    pub fn welcome(&mut self, fact: Fact) {
        self.notes.iter_mut().for_each(|note| _ = note.record.declined.remove(&fact));
    }

    /// Whether we put there the note that an index line points at.
    pub fn has_placed(&self, line: &str) -> bool {
        let target = self.links.target(line);
        self.notes
            .iter()
            .any(|note| note.record.placed && target.as_ref().is_some_and(|path| path.within_scope() == note.name))
    }

    /// The hash of a block of the harness's, as the repo would have it.
    fn fact_of(&self, block: &Block) -> Fact {
        Fact::of(&self.links.to_repo(&block.text))
    }

    /// Where an entry of a note stands in the repo.
    fn standing(&self, note: &Note, fact: Fact, shelf: &Shelf) -> Result<Standing> {
        Ok(match shelf.standing_in(&self.scope.join(&note.name)?, fact)? {
            Standing::Unknown if note.record.given_back.contains(&fact) => Standing::Declined,
            standing => standing,
        })
    }

    fn path_of(&self, name: &str) -> PathBuf {
        name.split('/').fold(self.dir.clone(), |path, part| path.join(part))
    }

    /// Puts what is known of the notes into the site's record.
    pub fn remember(&self, site: &mut SiteRecord) {
        for note in &self.notes {
            site.set_note(self.path_of(&note.name), note.record.clone());
        }
    }
}

impl SiteRecord {
    fn set_note(&mut self, path: PathBuf, record: NoteRecord) {
        match record {
            NoteRecord { agreed: None, intended: None, ignored: None, absence: None, ref declined, .. }
                if declined.is_empty() =>
            {
                self.notes.remove(&path)
            }
            record => self.notes.insert(path, record),
        };
    }
}
