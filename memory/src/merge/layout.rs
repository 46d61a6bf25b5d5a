//! Puts the blocks that survive back into files, section by section.

use std::collections::{HashMap, HashSet};

use super::decide::Decisions;
use super::side::{is_title, section_level};
use super::text::Text;
use super::{Merged, OURS, THEIRS, side_by_side};
use crate::RepoPath;
use crate::format::link::is_index_heading;
use crate::format::{Composer, Document, Fact, Kind, Piece};

/// A file, and the slot of a heading in it.
type Section<'a> = (&'a RepoPath, Option<usize>);

struct Layout<'a> {
    decisions: &'a Decisions<'a>,
    /// The slots of each section, in our order and in theirs.
    sections: HashMap<Section<'a>, [Vec<usize>; 2]>,
}

pub(super) fn files<'a>(decisions: &'a Decisions<'a>) -> Merged {
    let mut layout = Layout { decisions, sections: HashMap::new() };
    let mut owed: HashMap<&RepoPath, Vec<&Text>> = HashMap::new();
    for (side, version) in decisions.sides.iter().enumerate() {
        for (at, block) in version.blocks.iter().enumerate() {
            let number = decisions.slot_of[side][at];
            let slot = &decisions.slots[number];
            let Some(place) = decisions.place(slot).filter(|_| !slot.texts.is_empty()) else { continue };
            let parent = version.parents[at].map(|parent| decisions.slot_of[side][parent]);
            if (&block.path, parent) == (&place.path, decisions.parent(slot)) {
                layout.sections.entry((&block.path, parent)).or_default()[side].push(number);
            }
            if side == slot.home {
                owed.entry(&place.path).or_default().extend(&slot.texts);
            }
        }
    }
    let given = decisions.sides.iter().flat_map(|side| side.files.keys()).chain(decisions.base.files.keys());
    let mut merged = Merged { files: given.map(|path| (path.clone(), None)).collect(), disputes: decisions.disputes };
    for path in &decisions.paths {
        layout.write(path, &owed.remove(path).unwrap_or_default(), &mut merged);
    }
    merged
}

impl<'a> Layout<'a> {
    fn write(&self, path: &'a RepoPath, owed: &[&Text], merged: &mut Merged) {
        let mut order = Vec::new();
        self.walk((path, None), &mut order);
        let texts = || order.iter().flat_map(|slot| &self.decisions.slots[*slot].texts);
        let pieces: Vec<Piece> = texts().map(Text::piece).collect();
        // The side that changed the file's spacing or line endings comes first.
        let base = self.decisions.base.files.get(path);
        let mut versions: Vec<&Document> =
            [THEIRS, OURS].iter().filter_map(|side| Some(&**self.decisions.sides[*side].files.get(path)?)).collect();
        versions.sort_by_key(|version| {
            base.map(|base| (base.line_ending() == version.line_ending(), base.bytes() == version.bytes()))
        });
        let is_result = |version: &&&Document| {
            pieces.len() == owed.len()
                && version.line_ending() == versions[0].line_ending()
                && version
                    .blocks()
                    .iter()
                    .map(|block| version.raw(block))
                    .eq(pieces.iter().map(|piece| &piece.bytes[..]))
        };
        let bytes = versions.iter().find(is_result).map(|version| version.bytes().to_vec()).or_else(|| {
            [false, true]
                .into_iter()
                .map(|apart| self.compose(path, versions[0], &order, apart))
                .find(|bytes| holds(bytes, owed))
        });
        if bytes.is_none() {
            merged.disputes += 1;
            let mut others: Vec<&Document> = versions.clone();
            others.extend(owed.iter().filter(|text| text.entry.path != *path).map(|text| &*text.entry.document));
            for other in others.into_iter().filter(|other| other.bytes() != versions[0].bytes()) {
                merged.files.insert(side_by_side(path, other.bytes()), Some(other.bytes().to_vec()));
            }
        }
        merged.files.insert(path.clone(), Some(bytes.unwrap_or_else(|| versions[0].bytes().to_vec())));
    }

    /// With `apart`, an empty comment parts blocks that would run together, as indented code does after a list.
    fn compose(&self, path: &RepoPath, model: &'a Document, order: &[usize], apart: bool) -> Vec<u8> {
        let mut composer = Composer::new(model);
        for slot in order.iter().map(|slot| &self.decisions.slots[*slot]) {
            let here = [THEIRS, OURS].into_iter().filter_map(|side| self.decisions.block(slot, side));
            let here = here.filter(|block| block.path == *path && block.document.line_ending() == model.line_ending());
            let mut spacing = here.min_by_key(|block| !std::ptr::eq(&*block.document, model));
            for text in &slot.texts {
                let mut piece = text.piece();
                if text.entry.document.line_ending() != model.line_ending() {
                    piece.bytes.retain(|b| *b != b'\r');
                }
                let is_loose =
                    piece.bytes.first().is_some_and(|b| b" \t[".contains(b)) || piece.bytes.starts_with(b"---");
                if apart && is_loose && piece.kind != Kind::Frontmatter {
                    composer.add(&Piece { kind: Kind::Decoration, bytes: b"<!-- -->".to_vec() });
                }
                match spacing.take() {
                    Some(block) => composer.replace(&block.document, block.index, &piece),
                    None => composer.add(&piece),
                }
            }
        }
        composer.finish()
    }

    /// Lists a section's slots in order: its own blocks, then each section inside it.
    fn walk(&self, section: Section<'a>, order: &mut Vec<usize>) {
        let Some(lists) = self.sections.get(&section) else { return };
        let block = |slot: usize| self.decisions.slots[slot].texts[0].entry;
        let mut slots = self.weave(lists);
        // A deeper heading after a shallower one would fall inside it.
        slots.sort_by_key(|slot| {
            (block(*slot).kind != Kind::Frontmatter, section_level(block(*slot)).map(std::cmp::Reverse))
        });
        if let Some(title) = slots.iter().position(|slot| is_title(block(*slot)))
            && let Some(first) = slots[..title].iter().position(|slot| block(*slot).kind.is_stated())
        {
            slots[first..=title].rotate_right(1);
        }
        for slot in slots {
            order.push(slot);
            self.walk((section.0, Some(slot)), order);
        }
    }

    /// Takes the order of the side that reordered, and puts what only the other has after its predecessor.
    fn weave(&self, lists: &[Vec<usize>; 2]) -> Vec<usize> {
        let slots = &self.decisions.slots;
        let members = lists.each_ref().map(|list| list.iter().copied().collect::<HashSet<usize>>());
        let is_shared = |slot: &usize| members.iter().all(|members| members.contains(slot));
        let reordered = |side: usize| {
            !lists[side].iter().filter(|slot| is_shared(slot)).filter_map(|slot| slots[*slot].base).is_sorted()
        };
        let first = if reordered(OURS) && !reordered(THEIRS) { OURS } else { THEIRS };
        let (mut runs, mut anchor) = (HashMap::<Option<usize>, Vec<usize>>::new(), None);
        for slot in &lists[1 - first] {
            if is_shared(slot) { anchor = Some(*slot) } else { runs.entry(anchor).or_default().push(*slot) }
        }
        let block = |slot: usize| slots[slot].texts[0].entry;
        let (mut woven, mut waiting) = (Vec::new(), runs.remove(&None).unwrap_or_default());
        for slot in &lists[first] {
            let closes_file = section_level(block(*slot)).is_some() && is_index_heading(&block(*slot).text);
            if is_shared(slot) || closes_file {
                woven.append(&mut waiting);
            }
            woven.push(*slot);
            if let Some(mut run) = runs.remove(&Some(*slot)) {
                // A paragraph that explains the entry before it stays with that entry.
                let leaning = run.iter().take_while(|slot| block(**slot).leans_on_previous()).count();
                waiting = run.split_off(leaning);
                woven.append(&mut run);
            }
        }
        woven.extend(waiting);
        woven
    }
}

/// Whether a file reads back with every entry that it should have, and with their flags.
fn holds(bytes: &[u8], owed: &[&Text]) -> bool {
    let Ok(document) = Document::parse(bytes) else { return false };
    let mut found: HashMap<(Fact, bool), usize> = HashMap::new();
    for block in document.blocks().iter().filter(|block| block.kind.is_stated()) {
        *found.entry((block.fact, block.dispute().is_some())).or_default() += 1;
    }
    owed.iter().filter(|text| text.entry.kind.is_stated()).all(|text| {
        let left =
            found.entry((text.entry.fact, text.meta.get(crate::format::Metadata::DISPUTED).is_some())).or_default();
        left.checked_sub(1).map(|rest| *left = rest).is_some()
    })
}
