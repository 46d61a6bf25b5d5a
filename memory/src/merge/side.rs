//! One side of a merge, and which of its blocks is which block of the base.

use std::collections::HashMap;
use std::ops::Deref;

use super::Story;
use crate::format::link::Pointer;
use crate::format::{Entry, Fact, Kind};
use crate::history::{Alignment, Files, Renames, renames};

/// Every block of some files, each under its heading.
pub(super) struct Version<'a> {
    pub files: &'a Files,
    pub blocks: Vec<Entry>,
    /// For each block, the section heading that it stands under. A file's title is no section.
    pub parents: Vec<Option<usize>>,
}

impl<'a> Version<'a> {
    pub fn of(files: &'a Files) -> Self {
        let blocks: Vec<Entry> = files.iter().flat_map(|(path, document)| Entry::blocks_of(path, document)).collect();
        let (mut parents, mut open) = (Vec::with_capacity(blocks.len()), Vec::<(u8, usize)>::new());
        for (at, block) in blocks.iter().enumerate() {
            let level = section_level(block);
            open.retain(|(outer, _)| block.index > 0 && level.is_none_or(|level| *outer < level));
            parents.push(open.last().map(|(_, heading)| *heading));
            open.extend(level.map(|level| (level, at)));
        }
        Self { files, blocks, parents }
    }
}

pub(super) fn is_title(block: &Entry) -> bool {
    block.kind == Kind::Heading(1) && block.headings.sections.is_empty()
}

pub(super) fn section_level(block: &Entry) -> Option<u8> {
    match block.kind {
        Kind::Heading(level) if !is_title(block) => Some(level),
        _ => None,
    }
}

/// What an index line points at, however it is spelled.
pub(super) fn target(line: &Entry) -> Option<String> {
    let pointer = Pointer::parse(&line.text).filter(|_| line.kind == Kind::IndexLine)?;
    let folder = if pointer.title.is_some() { line.path.scope().prefix() } else { String::new() };
    Some(folder + pointer.target.strip_suffix(".md").unwrap_or(pointer.target))
}

pub(super) struct Side<'a> {
    version: Version<'a>,
    pub story: Option<&'a Story>,
    /// For each block of the base, its place here.
    pub forward: Vec<Option<usize>>,
    pub backward: Vec<Option<usize>>,
    /// The notes of the base that have another name here.
    pub renames: Renames,
}

impl<'a> Deref for Side<'a> {
    type Target = Version<'a>;

    fn deref(&self) -> &Version<'a> {
        &self.version
    }
}

impl<'a> Side<'a> {
    pub fn align(base: &Version, files: &'a Files, story: Option<&'a Story>) -> Self {
        let version = Version::of(files);
        let mut alignment = Alignment::by_text(&base.blocks, &version.blocks);
        alignment.pair_by(|block| block.kind.is_entry().then_some(block.fact));
        // Renaming a project's folder changes the links in its entries.
        alignment.pair_by(|block| block.kind.is_entry().then(|| block.fact_in_any_folder()));
        alignment.pair_by(|block| Some((&block.path, target(block)?)));
        match story {
            Some(story) => pair_corrections(&mut alignment, base, &version, story),
            None => alignment.pair_edits(Kind::is_entry, &Renames::new(), true),
        }
        pair_headings(&mut alignment, base, &version);
        let Alignment { forward, backward, .. } = alignment;
        let renames = renames::by_entries(&base.blocks, &version.blocks, &forward);
        Self { version, story, forward, backward, renames }
    }

    /// Whether this side put a block of the base in another file or section.
    pub fn moved(&self, base: &Version, old: usize) -> bool {
        self.forward[old].is_some_and(|new| {
            self.blocks[new].path != base.blocks[old].path
                || self.parents[new].map(|parent| self.backward[parent]) != base.parents[old].map(Some)
        })
    }
}

fn pair_corrections(alignment: &mut Alignment, base: &Version, side: &Version, story: &Story) {
    let mut free: HashMap<Fact, Vec<usize>> = HashMap::new();
    for (new, block) in side.blocks.iter().enumerate().rev() {
        if alignment.backward[new].is_none() && block.kind.is_entry() {
            free.entry(block.identity().fact).or_default().push(new);
        }
    }
    for (old, block) in base.blocks.iter().enumerate() {
        if alignment.forward[old].is_none()
            && block.kind.is_entry()
            && let Some(new) = story.descendants(block.identity()).iter().find_map(|fact| free.get_mut(fact)?.pop())
        {
            alignment.pair(old, new);
        }
    }
}

/// A heading was renamed only if what stood under it now stands under the new one. Going by its
/// position or by a name such as "Notes" would put the other side's additions in a wrong section.
fn pair_headings(alignment: &mut Alignment, base: &Version, side: &Version) {
    for (old, block) in base.blocks.iter().enumerate() {
        if let Some(new) = alignment.forward[old]
            && matches!(block.kind, Kind::Heading(_))
            && block.headings.sections != side.blocks[new].headings.sections
        {
            (alignment.forward[old], alignment.backward[new]) = (None, None);
        }
    }
    alignment.pair_by(|block| is_title(block).then_some(&block.path));
    let mut went_under: HashMap<usize, Vec<Option<usize>>> = HashMap::new();
    for (old, block) in base.blocks.iter().enumerate().rev() {
        if let Some([Some(new), others @ ..]) = went_under.remove(&old).as_deref()
            && others.iter().all(|other| *other == Some(*new))
            && (alignment.forward[old], alignment.backward[*new]) == (None, None)
            && side.blocks[*new].path == block.path
        {
            alignment.pair(old, *new);
        }
        if let Some((parent, new)) = base.parents[old].zip(alignment.forward[old])
            && (!block.kind.is_stated() || block.fact == side.blocks[new].fact)
        {
            went_under.entry(parent).or_default().push(side.parents[new]);
        }
    }
}
