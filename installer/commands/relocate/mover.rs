//! Taking a load to its place, within a repo or between two.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use memrepo_memory::format::{Entry, Fact, Frontmatter};
use memrepo_memory::project::{Checkout, Projects};
use memrepo_memory::repo::{Placed, Snapshot, with_their_lists};
use memrepo_memory::{RepoPath, Scope};

use super::Load;

pub enum Place {
    Same,
    User,
    Project(Checkout),
    Topic(RepoPath),
}

pub struct Mover {
    place: Place,
    /// The repo that things come from, before the move.
    before: Snapshot,
    /// The repo that they go to, if it is another.
    pub target: Option<Snapshot>,
    /// Each whole note's old and new path.
    pub notes: Vec<(RepoPath, RepoPath)>,
    /// Every entry in its new place.
    pub moved: Vec<Entry>,
    /// The entries that were there already.
    pub stayed: Vec<Entry>,
    /// The entries that go singly.
    single: Vec<Entry>,
    /// Where those of each file go.
    targets: HashMap<RepoPath, RepoPath>,
}

impl Mover {
    pub fn new(place: Place, source: &Snapshot, target: Option<Snapshot>) -> Self {
        let place = match place {
            Place::Topic(topic) => Place::Topic(target.as_ref().unwrap_or(source).spelled_as_held(&topic)),
            place => place,
        };
        let (notes, moved, stayed, single, targets) = Default::default();
        Self { place, before: source.clone(), target, notes, moved, stayed, single, targets }
    }

    pub fn carry(&mut self, load: &Load, source: &mut Snapshot) -> Result<()> {
        for note in &load.notes {
            let new = self.path_for(note, true, source)?;
            let is_taken = self.is_taken(&new, source);
            let is_a_merge = match self.place {
                Place::Topic(_) => is_taken || load.notes.len() > 1,
                _ => self.notes.iter().any(|(_, other)| *other == new),
            };
            if note.is_markdown() && (is_a_merge || self.is_for_prompts(note)) {
                self.carry_singly(&source.entries_in(note)?, source)?;
            } else {
                self.notes.push((note.clone(), new));
            }
        }
        for entries in load.entries.chunk_by(|one, next| one.path == next.path) {
            let note = &entries[0].path;
            let new = self.path_for(note, true, source)?;
            let is_free = !self.is_taken(&new, source);
            // One entry is moved there to be in every prompt, which a note would not be.
            let is_for_prompts = self.is_for_prompts(note) || (entries.len() == 1 && self.is_to_own_root());
            if is_free && is_all_of_a_described_note(entries) && !is_for_prompts {
                self.notes.push((note.clone(), new));
            } else {
                self.carry_singly(entries, source)?;
            }
        }
        self.land(source)
    }

    fn is_taken(&self, path: &RepoPath, source: &Snapshot) -> bool {
        self.target.as_ref().unwrap_or(source).exists(path) || self.notes.iter().any(|(_, new)| new == path)
    }

    /// A note that is for every project already can only be meant to give its entries to every prompt.
    fn is_for_prompts(&self, note: &RepoPath) -> bool {
        self.is_to_own_root() && !note.is_in_project()
    }

    fn is_to_own_root(&self) -> bool {
        matches!(self.place, Place::User) && self.target.is_none()
    }

    /// `entries` are of one file.
    fn carry_singly(&mut self, entries: &[Entry], source: &mut Snapshot) -> Result<()> {
        let Some(first) = entries.first() else { return Ok(()) };
        let new = self.path_for(&first.path, false, source)?;
        if self.target.is_none() && new == first.path {
            self.stayed.extend_from_slice(entries);
        } else {
            self.single.extend_from_slice(entries);
            self.targets.insert(first.path.clone(), new);
        }
        Ok(())
    }

    fn land(&mut self, source: &mut Snapshot) -> Result<()> {
        let mut arriving: BTreeMap<&RepoPath, Vec<Placed>> = BTreeMap::new();
        for (file, lifted) in source.lift_entries(&self.single)? {
            arriving.entry(&self.targets[&file]).or_default().extend(lifted);
        }
        let (old, new): (Vec<_>, Vec<_>) = self.notes.iter().cloned().unzip();
        let parcels = source.lift_notes(&old)?;
        let tip = self.target.as_mut().unwrap_or(source);
        tip.land_notes(&new, parcels)?;
        for (path, lifted) in &arriving {
            tip.land_entries(path, lifted)?;
            let facts: HashSet<Fact> = lifted.iter().map(|placed| placed.draft.fact()).collect();
            self.moved.extend(tip.entries_in(path)?.into_iter().filter(|entry| facts.contains(&entry.fact)));
        }
        if !self.notes.is_empty() {
            let files: Vec<RepoPath> = tip.paths().cloned().collect();
            tip.relink(&files, &self.notes)?;
        }
        for (_, note) in self.notes.iter().filter(|(_, note)| !arriving.contains_key(note)) {
            self.moved.extend(tip.entries_in(note)?);
        }
        Ok(())
    }

    /// Where a whole note goes, or the entries of the file `old`. A project's folder is made if it is new.
    fn path_for(&mut self, old: &RepoPath, is_whole: bool, source: &mut Snapshot) -> Result<RepoPath> {
        let tip = self.target.as_mut().unwrap_or(source);
        let scope = match &self.place {
            Place::Topic(topic) => return Ok(topic.clone()),
            Place::Same if old.scope() != Scope::User => {
                return tip.open_project_of(&self.before, &old.scope())?.join(old.within_scope());
            }
            Place::Same if old.learned_from().is_none() => return Ok(old.clone()),
            Place::Same | Place::User => Scope::User,
            Place::Project(checkout) => {
                let scope = Projects::of(tip)?.scope(checkout);
                tip.open_project(&scope, checkout)?;
                scope
            }
        };
        if is_whole { scope.join(old.file_name()) } else { Ok(scope.memory_file()) }
    }
}

/// Whether nothing but its frontmatter would be left of their note.
fn is_all_of_a_described_note(entries: &[Entry]) -> bool {
    let Entry { path, document, .. } = &entries[0];
    if path.is_inbox() || path.is_archived() || document.frontmatter() == Frontmatter::default() {
        return false;
    }
    let mut going = with_their_lists(entries);
    going.extend(entries.iter().flat_map(Entry::explanations));
    going.iter().map(|entry| entry.index).collect::<HashSet<_>>().len() == document.entries().count()
}
