//! What a harness may change in a note, and marking what it writes in somebody else's.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Authors, Block, Document, Fact, Kind, Piece};

use super::NoteCollector;
use super::edits::piece;
use crate::app::App;
use crate::collect::learned_from;
use crate::native::has;
use crate::render::Gate;

#[derive(Clone, Copy, PartialEq)]
pub enum Rights {
    /// It began the note, and so may rename it and change its frontmatter and its index line.
    Owner,
    /// It may write entries and headings.
    Guest,
    /// It may write only entries, since nothing else can carry a source, by which the gate would keep it out of prompts.
    Untrusted,
}

impl Rights {
    /// `note` is the repo's version. A trusted harness may look after one that names no source.
    pub fn of(app: &App, harness: &str, note: Option<&Document>) -> Self {
        let Some(note) = note else { return Self::Owner };
        let authors = Authors::of_note(&note.frontmatter());
        let is_trusted = Gate::of_authors(&app.config).trusts_name(harness);
        if authors.includes(harness) || (authors.is_empty() && is_trusted) {
            Self::Owner
        } else if is_trusted {
            Self::Guest
        } else {
            Self::Untrusted
        }
    }

    /// The harness's version of a note, with what it may not change as `before` has it.
    pub fn permitted(self, version: Document, before: Option<&Document>) -> Result<Document> {
        let Some(before) = before.filter(|_| self != Self::Owner) else { return Ok(version) };
        if self == Self::Untrusted {
            return with_entries_of(before, &version);
        }
        let front = before.blocks().iter().take(1).filter(|old| old.kind == Kind::Frontmatter);
        let front: Vec<Piece> = front.map(|old| piece(before, old)).collect();
        Ok(Document::parse(version.rewrite(|_, block| (block.kind == Kind::Frontmatter).then(|| front.clone())))?)
    }
}

/// `before` with the entries that `version` has added and without those that it lacks.
/// Headings and order stay, since they are part of what the entries say.
fn with_entries_of(before: &Document, version: &Document) -> Result<Document> {
    let known: HashSet<Fact> = before.blocks().iter().map(|old| old.fact).collect();
    let mut added: HashMap<Option<Fact>, Vec<Piece>> = HashMap::new();
    let mut last_known = before.blocks().first().filter(|first| first.kind == Kind::Frontmatter).map(|it| it.fact);
    for block in version.blocks() {
        if known.contains(&block.fact) {
            last_known = Some(block.fact);
        } else if block.kind.is_entry() {
            added.entry(last_known).or_default().push(piece(version, block));
        }
    }
    let present: HashSet<Fact> = version.entries().map(|entry| entry.fact).collect();
    let merged = before.rewrite(|_, old| {
        let stays = !old.kind.is_entry() || present.contains(&old.fact);
        match added.remove(&Some(old.fact)) {
            Some(new) => Some([vec![piece(before, old)], new].concat()),
            None => (!stays).then(Vec::new),
        }
    });
    let first = added.remove(&None).unwrap_or_default();
    Ok(Document::parse(Document::parse(merged)?.insert(0, &first))?)
}

impl NoteCollector<'_, '_> {
    pub(super) fn is_trusted(&self) -> bool {
        Gate::of_authors(&self.cx.app.config).trusts_name(self.harness)
    }

    /// Renames an untrusted harness's note where this one, which was never given it, has begun its own.
    pub(super) fn make_way(&mut self, path: &RepoPath) -> Result<()> {
        let front = self.repo().tip.frontmatter(path)?;
        let gate = Gate::of_authors(&self.cx.app.config).to(self.harness);
        let authors = Authors::of_note(&front);
        let Some(author) = authors.names().next().filter(|_| !gate.trusts_note(path, &front)) else { return Ok(()) };
        let aside = RepoPath::new(&format!("{}-{}.md", path.link_target(), author.replace('/', "-")))?;
        if self.repo().tip.exists(&aside) { Ok(()) } else { self.rename(path, &aside) }
    }

    /// `taken` with this harness as the source of each entry that it has written since `base`, unless the note says
    /// that for them. Text that it has only moved here keeps its authors.
    pub(super) fn signed(&self, path: &RepoPath, base: Option<&Document>, taken: &Document) -> Result<Document> {
        let tip = &self.repo().tip;
        let front = if tip.exists(path) { tip.frontmatter(path)? } else { taken.frontmatter() };
        let is_own_note = Authors::of_note(&front).only(self.harness);
        let mut written = BTreeSet::new();
        for entry in taken.entries().filter(|entry| !is_own_note && !base.is_some_and(|base| has(base, entry.fact))) {
            let is_moved = self.is_trusted()
                && self.moved.contains(&entry.fact)
                && tip.find(&self.folder.scope, entry.fact)?.is_some();
            if !is_moved && tip.find_in(path, entry.fact)?.is_none() {
                written.insert(entry.fact);
            }
        }
        let gate = Gate::of_authors(&self.cx.app.config);
        let sign = |entry: &Block| {
            let mut meta = learned_from(self.harness, &entry.meta);
            gate.attribute(self.harness, &mut meta);
            vec![taken.retagged(entry, &meta)]
        };
        Ok(Document::parse(taken.rewrite(|_, block| written.contains(&block.fact).then(|| sign(block))))?)
    }
}
