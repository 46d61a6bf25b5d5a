//! What a harness may change in a note, and marking what it writes in somebody else's.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Authors, Block, Document, Fact, Kind, Piece};

use super::NoteCollector;
use super::edits::piece;
use crate::app::App;
use crate::collect::learned_from;
use crate::native::contents::UNDER;
use crate::native::{Note, has};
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
    let is_heading = |old: &&Block| matches!(old.kind, Kind::Heading(_));
    let headings: HashSet<&String> = before.blocks().iter().filter(is_heading).map(|old| &old.text).collect();
    let mut added: HashMap<Option<Fact>, Vec<Piece>> = HashMap::new();
    let mut last_known = before.blocks().first().filter(|first| first.kind == Kind::Frontmatter).map(|it| it.fact);
    for block in version.blocks() {
        if known.contains(&block.fact) {
            last_known = Some(block.fact);
        } else if block.kind.is_entry() {
            let mut meta = block.meta.clone();
            // A heading that only the harness has goes with the entry, which could mean the opposite without it.
            if let Some(heading) = block.headings.sections.last().filter(|heading| !headings.contains(heading)) {
                meta.set(UNDER, heading);
            }
            added.entry(last_known).or_default().push(version.retagged(block, &meta));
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

    /// Gives a note that the harness has begun another name in the repo, where somebody else's has that name
    /// and the two cannot be read as one. Returns each such file, with that name.
    pub(super) fn set_namesakes_apart(&self, notes: &mut [Note], may_be_given: bool) -> Result<Vec<(String, String)>> {
        let gate = Gate::new(&self.cx.app.config, self.cx.repos, self.folder.repo);
        let taken: HashSet<String> = notes.iter().map(|note| note.name.clone()).collect();
        let mut aliases = Vec::new();
        for note in notes.iter_mut().filter(|note| note.record.agreed.is_none() && note.record.alias.is_none()) {
            let path = self.folder.scope.join(&note.name)?;
            let (Some(bytes), true) = (&note.bytes, self.repo().tip.exists(&path)) else { continue };
            let held = self.repo().tip.document(&path)?.unwrap_or_default();
            let is_shared = may_be_given && self.is_trusted() && gate.check_note(&path, &held.frontmatter()).is_ok();
            if is_shared || Rights::of(self.cx.app, self.harness, Some(&held)) == Rights::Owner {
                continue;
            }
            let native = Document::parse(bytes.clone()).unwrap_or_default();
            let in_common = native.entries().filter(|entry| has(&held, self.folder.fact_of(entry))).count();
            // With the ledger lost, a copy of that note looks new too.
            let is_copy = in_common == held.entries().count() || 2 * in_common > native.entries().count();
            if !is_copy {
                let mut name = note.name.clone();
                while taken.contains(&name) {
                    name = format!("{}-{}.md", name.trim_end_matches(".md"), self.harness);
                }
                note.record.alias = Some(name.clone());
                let file = std::mem::replace(&mut note.name, name.clone());
                aliases.push((self.folder.links.file_of(&file).to_owned(), name));
            }
        }
        Ok(aliases)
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
