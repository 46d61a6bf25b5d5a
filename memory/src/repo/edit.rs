//! Edits by entry: adding, correcting and removing, with the index kept in step.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, bail};

use super::Snapshot;
use crate::format::Change;
use crate::format::link::{self, Pointer};
use crate::format::{Draft, Entry, Fact, Frontmatter, Identity, Kind, Metadata, Piece, today};
use crate::{RepoPath, Scope};

/// An entry and the headings it goes under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placed {
    pub sections: Vec<String>,
    pub draft: Draft,
}

pub struct Remembered {
    pub entry: Entry,
    pub is_new: bool,
    /// It was known, and its brackets now say something else about the fact.
    pub is_amended: bool,
}

impl Snapshot {
    /// Adds an entry, or its metadata to the entry that already says the same.
    pub fn remember(&mut self, path: &RepoPath, draft: &Draft) -> Result<Remembered> {
        let Some(known) = self.same_as(path, &[], draft)? else {
            self.add(path, &[Placed { sections: Vec::new(), draft: draft.clone() }])?;
            return Ok(Remembered { entry: self.written(path, draft)?, is_new: true, is_amended: false });
        };
        let restated = restated(&known, draft);
        let is_amended = restated.details() != known.details();
        // What a harness merely picked up is filed once somebody says where it belongs.
        let path = if known.path.learned_from().is_some() && known.path != *path {
            self.replace(&known, &[])?;
            self.add(path, &[Placed { sections: Vec::new(), draft: restated }])?;
            path
        } else {
            self.restate(&known, draft)?;
            &known.path
        };
        Ok(Remembered { entry: self.written(path, draft)?, is_new: false, is_amended })
    }

    /// Gives an entry the brackets of a later draft with the same text.
    pub fn restate(&mut self, known: &Entry, later: &Draft) -> Result<()> {
        let restated = restated(known, later);
        match restated.text == known.text {
            true => self.retag(std::slice::from_ref(known), |meta| meta.clone_from(&restated.meta)),
            false => self.replace(known, &[restated.piece()]),
        }
    }

    /// The entry, outside the archive, that `draft` would repeat if it were put in this place. That file's comes first.
    pub fn same_as(&self, path: &RepoPath, sections: &[String], draft: &Draft) -> Result<Option<Entry>> {
        let identity = Identity::at(path, sections, &draft.text, draft.fact());
        let copies = self.copies_of(&path.scope(), draft)?.into_iter();
        Ok(copies.filter(|entry| entry.identity().same_as(identity)).min_by_key(|entry| entry.path != *path))
    }

    /// Every entry of a scope, outside the archive, that has the text of `draft`.
    pub fn copies_of(&self, scope: &Scope, draft: &Draft) -> Result<Vec<Entry>> {
        let (fact, normal) = (draft.fact(), crate::format::normalise(&draft.text));
        let word = normal.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|word| word.len()).unwrap_or_default();
        let mut near = self.entries_near(self.notes(scope).filter(|path| !path.is_archived()), word)?;
        near.retain(|entry| entry.fact == fact);
        Ok(near)
    }

    /// Proof that what was just written reads back as an entry.
    fn written(&self, path: &RepoPath, draft: &Draft) -> Result<Entry> {
        let (document, fact) = (self.editable(path)?, draft.fact());
        let found = Entry::blocks_of(path, &document).find(|entry| entry.fact == fact && entry.kind.is_entry());
        found.with_context(|| {
            format!("the text would not read back from {path} as one entry: say it in a plain sentence")
        })
    }

    /// Appends entries to a note, which is created and indexed if it is new.
    pub fn add(&mut self, path: &RepoPath, entries: &[Placed]) -> Result<()> {
        self.ensure_note(path)?;
        let mut groups: Vec<(&[String], Vec<Piece>)> = Vec::new();
        for placed in entries {
            match groups.iter_mut().rev().find(|(sections, _)| *sections == placed.sections) {
                Some((_, pieces)) => pieces.push(placed.draft.piece()),
                None => groups.push((&placed.sections, vec![placed.draft.piece()])),
            }
        }
        self.write(path, self.editable(path)?.append_all(&groups))
    }

    /// Creates a note with a title and an index line, unless it exists.
    pub fn ensure_note(&mut self, path: &RepoPath) -> Result<()> {
        if *path == RepoPath::root() {
            return self.ensure_root();
        }
        if self.exists(path) {
            return Ok(());
        }
        let title = match (path.learned_from(), path.scope()) {
            (Some(harness), _) => format!("Learned from {harness}"),
            (None, Scope::Project(name)) if path.is_inbox() => name,
            _ => path.file_name().trim_end_matches(".md").replace(['_', '-'], " "),
        };
        self.write(path, format!("# {title}\n"))?;
        if path.is_archived() { Ok(()) } else { self.index(path, None) }
    }

    /// The line that lists a note in its index.
    pub fn index_line(&self, note: &RepoPath) -> Result<Option<Entry>> {
        Ok(self.index_lines(note)?.into_iter().next())
    }

    /// Lists a note in its index. A description, which follows the link, replaces the one it has.
    pub fn index(&mut self, note: &RepoPath, description: Option<&str>) -> Result<()> {
        self.index_each(&[(note.clone(), description.map(str::to_owned))])
    }

    /// The same for several, with one edit of each index for all that it lacks.
    pub fn index_each(&mut self, notes: &[(RepoPath, Option<String>)]) -> Result<()> {
        let mut new: BTreeMap<RepoPath, Vec<Piece>> = BTreeMap::new();
        let mut reworded = Vec::new();
        for (note, description) in notes {
            // A description tells what the note holds, so an encrypted note has none in an index that is in clear.
            let must_not_tell = self.conceals(note)? && !self.conceals(&index_of(note))?;
            let told = description.as_deref().filter(|_| !must_not_tell).unwrap_or_default();
            let line = Draft::index_line(format!("[[{}]] {told}", note.link_target()).trim_end());
            match self.index_line(note)? {
                Some(old) if description.is_some() && old.fact != line.fact() => reworded.push((old, line)),
                Some(_) => {}
                None => new.entry(index_of(note)).or_default().push(line.piece()),
            }
        }
        self.reword(reworded)?;
        for (index, lines) in new {
            self.ensure_note(&index)?;
            self.write(&index, self.editable(&index)?.append(&["Index".to_owned()], &lines))?;
        }
        Ok(())
    }

    pub fn set_frontmatter(&mut self, path: &RepoPath, front: &Frontmatter) -> Result<()> {
        let document = self.editable(path)?;
        let pieces = [Piece { kind: Kind::Frontmatter, bytes: front.to_string().into_bytes() }];
        let bytes = match document.blocks().first() {
            Some(first) if first.kind == Kind::Frontmatter => {
                document.rewrite(|index, _| (index == 0).then(|| pieces.to_vec()))
            }
            _ => document.insert(0, &pieces),
        };
        self.write(path, bytes)
    }

    /// Puts pieces in the place of one block.
    pub fn replace(&mut self, entry: &Entry, pieces: &[Piece]) -> Result<()> {
        self.edit(std::slice::from_ref(entry), |_| pieces.to_vec())
    }

    /// Puts each draft in the place of its block. No two of the blocks may have one text.
    pub fn reword(&mut self, pairs: impl IntoIterator<Item = (Entry, Draft)>) -> Result<()> {
        let (old, new): (Vec<Entry>, Vec<Draft>) = pairs.into_iter().unzip();
        let wordings: HashMap<Fact, Draft> = old.iter().map(|block| block.fact).zip(new).collect();
        self.edit(&old, |block| vec![wordings[&block.fact].piece()])
    }

    pub fn retag(&mut self, entries: &[Entry], mut change: impl FnMut(&mut Metadata)) -> Result<()> {
        self.edit(entries, |entry| {
            let mut meta = entry.meta.clone();
            change(&mut meta);
            vec![entry.document.retagged(entry, &meta)]
        })
    }

    /// Replaces each of these blocks, which may have been read before other edits to their files.
    pub fn edit(&mut self, entries: &[Entry], mut with: impl FnMut(&Entry) -> Vec<Piece>) -> Result<()> {
        let mut by_path: BTreeMap<&RepoPath, Vec<&Entry>> = BTreeMap::new();
        entries.iter().for_each(|entry| by_path.entry(&entry.path).or_default().push(entry));
        for (path, entries) in by_path {
            let document = self.editable(path)?;
            let by_text = LazyCell::new(|| {
                let blocks = document.blocks().iter().enumerate();
                let mut places: HashMap<Fact, Vec<usize>> = HashMap::new();
                blocks.for_each(|(at, block)| places.entry(block.fact).or_default().push(at));
                places
            });
            let locate = |entry: &&Entry| {
                if std::sync::Arc::ptr_eq(&entry.document, &document) {
                    return Some(entry.index);
                }
                let mut places = by_text.get(&entry.fact)?.iter().copied();
                places.find(|at| {
                    document.blocks()[*at].kind == entry.kind && document.blocks()[*at].headings == entry.headings
                })
            };
            let places: HashSet<usize> = entries.iter().filter_map(locate).collect();
            let bytes = document.rewrite(|index, _| {
                places.contains(&index).then(|| with(&Entry { path: path.clone(), document: document.clone(), index }))
            });
            if places.is_empty() {
                continue;
            }
            self.write(path, bytes)?;
            // In odd Markdown, a change to one block can make its neighbour part of another.
            let left: HashSet<Fact> = self.editable(path)?.blocks().iter().map(|block| block.fact).collect();
            let mut others = document
                .blocks()
                .iter()
                .enumerate()
                .filter(|(index, block)| block.kind.is_entry() && !places.contains(index));
            if let Some((_, altered)) = others.find(|(_, block)| !left.contains(&block.fact)) {
                bail!(
                    "this edit would also alter the entry at {path}:{}: make it by hand, and run `memrepo commit`",
                    altered.line
                );
            }
        }
        Ok(())
    }

    /// Puts a corrected entry in the place of `old`, which is all the copies of one entry.
    pub fn correct(&mut self, old: &[Entry], draft: &Draft) -> Result<Entry> {
        let [first, copies @ ..] = old else { bail!("there is no entry to correct") };
        let mut draft = draft.clone().styled_as(&first.draft());
        match self.same_as(&first.path, &first.headings.sections, &draft)?.filter(|known| known.fact != first.fact) {
            Some(known) if known.path != first.path && known.path.learned_from().is_some() => {
                // Its sources come along. The rest of its brackets are not the corrector's word.
                let sources = known.meta.pairs().filter(|(key, _)| *key == Metadata::SOURCE);
                sources.for_each(|(key, source)| draft.meta.add(key, source));
                self.replace(&known, &[])?;
            }
            // A file that somebody chose keeps its line, even if another says the same.
            Some(known) if known.path == first.path || first.path.learned_from().is_some() => {
                self.restate(&known, &draft)?;
                self.forget(old)?;
                return self.written(&known.path, &draft);
            }
            _ => {}
        }
        self.replace(first, &[draft.piece()])?;
        self.edit(copies, |_| Vec::new())?;
        self.tidy_after(old)?;
        self.written(&first.path, &draft)
    }

    /// The same for many entries, with one edit of each file where no new text is known already.
    pub fn correct_each(&mut self, corrections: Vec<(Entry, Draft)>) -> Result<Vec<Change>> {
        let mut plain: HashMap<Fact, Draft> = HashMap::new();
        let mut new_facts = HashSet::new();
        let mut together = Vec::new();
        let mut apart = Vec::new();
        for (old, draft) in corrections {
            let is_known = self.same_as(&old.path, &old.headings.sections, &draft)?.is_some();
            if is_known || plain.contains_key(&old.fact) || !new_facts.insert(draft.fact()) {
                apart.push((old, draft));
            } else {
                plain.insert(old.fact, draft.styled_as(&old.draft()));
                together.push(old);
            }
        }
        self.edit(&together, |old| vec![plain[&old.fact].piece()])?;
        self.tidy_after(&together)?;
        let mut changes = Vec::new();
        for from in together {
            changes.push(Change::Corrected { to: self.written(&from.path, &plain[&from.fact])?, from });
        }
        for (from, draft) in apart {
            changes.push(Change::Corrected { to: self.correct(std::slice::from_ref(&from), &draft)?, from });
        }
        Ok(changes)
    }

    /// Removes entries with the paragraphs that only explain them, and returns all that went.
    pub fn forget(&mut self, entries: &[Entry]) -> Result<Vec<Entry>> {
        let mut gone = entries.to_vec();
        let named: HashSet<(&RepoPath, usize)> = entries.iter().map(|entry| (&entry.path, entry.index)).collect();
        let is_named = |next: &Entry| named.contains(&(&next.path, next.index));
        gone.extend(entries.iter().flat_map(Entry::explanations).filter(|next| !is_named(next)));
        self.remove(&gone)?;
        self.remove_emptied_headings(&gone)?;
        Ok(gone)
    }
}

/// An entry after it has been said again. Saying it with no `until` takes away one that has passed.
fn restated(known: &Entry, later: &Draft) -> Draft {
    let mut draft = known.draft();
    if draft.meta.until().is_some_and(|last| last < today()) {
        draft.meta.remove(Metadata::UNTIL);
    }
    draft.meta.restate(&later.meta);
    if later.details().add_within(&known.details()) {
        draft.text.clone_from(&later.text);
    }
    draft
}

/// A project's notes are listed in its own `MEMORY.md`, and everything else in the root one.
pub(crate) fn index_of(note: &RepoPath) -> RepoPath {
    Some(note.scope().memory_file()).filter(|index| index != note).unwrap_or_else(RepoPath::root)
}

pub(super) fn points_at(line: &Entry, note: &RepoPath) -> bool {
    let pointer = Pointer::parse(&line.text).filter(|_| line.kind == Kind::IndexLine);
    pointer.is_some_and(|pointer| {
        pointer.target == note.link_target()
            || (pointer.title.is_some() && pointer.target == note.within_scope())
            || link::resolve(pointer.target, |path| path == note).is_some()
    })
}

/// The start of a text, on one line.
pub fn summary(text: &str) -> String {
    const LENGTH: usize = 100;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LENGTH) {
        Some((end, _)) => format!("{}…", line[..end].rsplit_once(' ').map_or(&line[..end], |(words, _)| words)),
        None => line,
    }
}
