//! What becomes of each block: whether it stays, in which words, and in which side's place.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::side::{Side, Version, is_title, section_level, target};
use super::text::{Text, agreed, both_lines, both_titles};
use super::{OURS, THEIRS, renamed};
use crate::RepoPath;
use crate::format::{Entry, Fact, Identity, Kind, Metadata};

/// One place in the result: a block of the base or an addition, with what each side has for it.
pub(super) struct Slot<'a> {
    pub base: Option<usize>,
    pub blocks: [Option<usize>; 2],
    /// The side whose file and section it goes in.
    pub home: usize,
    /// Nothing if it is gone, and two texts in a dispute.
    pub texts: Vec<Text<'a>>,
}

pub(super) struct Decisions<'a> {
    pub base: &'a Version<'a>,
    pub sides: &'a [Side<'a>; 2],
    pub slots: Vec<Slot<'a>>,
    /// For each block of each side, its slot.
    pub slot_of: [Vec<usize>; 2],
    /// The files of the result.
    pub paths: BTreeSet<&'a RepoPath>,
    pub disputes: usize,
}

impl<'a> Decisions<'a> {
    pub fn make(base: &'a Version<'a>, sides: &'a [Side<'a>; 2]) -> Self {
        let slot_of = [OURS, THEIRS].map(|side| vec![0; sides[side].blocks.len()]);
        let mut this = Self { base, sides, slots: Vec::new(), slot_of, paths: BTreeSet::new(), disputes: 0 };
        (0..base.blocks.len()).for_each(|old| this.follow(old));
        this.take_additions();
        this.dispute_rival_corrections();
        this.unite(|entry| (entry.fact, Some((entry.path.clone(), entry.headings.sections.clone()))));
        this.unite(|entry| (entry.identity().fact, None));
        this.keep_what_both_have();
        this.settle_files();
        this
    }

    /// The block in whose place a slot goes.
    pub fn place(&self, slot: &Slot) -> Option<&'a Entry> {
        self.block(slot, slot.home)
    }

    /// The slot of the heading that a slot goes under.
    pub fn parent(&self, slot: &Slot) -> Option<usize> {
        let heading = self.sides[slot.home].parents[slot.blocks[slot.home]?]?;
        Some(self.slot_of[slot.home][heading])
    }

    pub fn block(&self, slot: &Slot, side: usize) -> Option<&'a Entry> {
        slot.blocks[side].map(|at| &self.sides[side].blocks[at])
    }

    fn push(&mut self, slot: Slot<'a>) {
        for side in [OURS, THEIRS] {
            if let Some(at) = slot.blocks[side] {
                self.slot_of[side][at] = self.slots.len();
            }
        }
        self.slots.push(slot);
    }

    /// Decides on one block of the base.
    fn follow(&mut self, old: usize) {
        let was = &self.base.blocks[old];
        let blocks = [OURS, THEIRS].map(|side| self.sides[side].forward[old]);
        let mut slot = Slot { base: Some(old), blocks, home: THEIRS, texts: Vec::new() };
        match [OURS, THEIRS].map(|side| self.block(&slot, side)) {
            [None, None] => {}
            [Some(ours), Some(theirs)] => {
                slot.home = match [OURS, THEIRS].map(|side| self.sides[side].moved(self.base, old)) {
                    // A correction shows that the entry is in use, so it is not retired.
                    [true, false] if ours.path.is_archived() && theirs.fact != was.fact => THEIRS,
                    [false, true] if theirs.path.is_archived() && ours.fact != was.fact => OURS,
                    [true, false] => OURS,
                    [false, true] => THEIRS,
                    _ => better_place(ours, theirs),
                };
                let are_rivals = ours.fact != theirs.fact && ours.fact != was.fact && theirs.fact != was.fact;
                slot.texts = match was.kind {
                    kind if kind.is_entry() && ours.fact != theirs.fact => self.differing(was, [ours, theirs]),
                    Kind::IndexLine if are_rivals => self.in_dispute(was, both_lines(ours, theirs)),
                    _ if are_rivals && is_title(was) => vec![both_titles(ours, theirs)],
                    _ => vec![agreed(Some(was), ours, theirs)],
                };
                if are_rivals && section_level(was).is_some() {
                    // Two new names for one section: ours stays too, over whatever we added.
                    let texts = vec![Text::of(ours, None)];
                    self.push(Slot { base: None, blocks: [slot.blocks[OURS].take(), None], home: OURS, texts });
                    slot.home = THEIRS;
                }
            }
            [Some(kept), None] | [None, Some(kept)] => {
                slot.home = if blocks[OURS].is_some() { OURS } else { THEIRS };
                slot.texts.extend(self.against_removal(was, kept, slot.home));
            }
        }
        self.push(slot);
    }

    /// Whether the other side removed this new text of `side`, and nobody has chosen it since.
    fn is_overruled(&self, entry: &Entry, side: usize) -> bool {
        let Some((own, other)) = self.sides[side].story.zip(self.sides[1 - side].story) else { return false };
        other.removed(entry, own).is_some_and(|time| !own.affirmed_since(entry, Some(time)))
            || own.rewords_removed(entry, other)
    }

    /// Whether `side` chose the base's text again after the other side had removed or corrected it.
    fn is_reaffirmed(&self, was: &Entry, kept: &Entry, side: usize) -> bool {
        let Some((own, other)) = self.sides[side].story.zip(self.sides[1 - side].story) else { return false };
        [was, kept].iter().any(|entry| own.affirmed_since(entry, other.removed(was, own)))
    }

    /// Whether `side` changed more in an entry than links to a folder or a note that it renamed.
    fn is_reworded(&self, was: &Entry, now: &Entry, side: usize) -> bool {
        now.fact != was.fact
            && now.fact_in_any_folder() != was.fact_in_any_folder()
            && now.fact != Fact::of(&renamed::links(&was.text, &self.sides[side].renames))
    }

    /// Both sides have an entry, in different words.
    fn differing(&mut self, was: &Entry, now: [&'a Entry; 2]) -> Vec<Text<'a>> {
        let is_reworded = |side: usize| self.is_reworded(was, now[side], side);
        let stands = |side: &usize| match now[*side].fact == was.fact || (!is_reworded(*side) && is_reworded(1 - side))
        {
            true => self.is_reaffirmed(was, now[*side], *side),
            false => !self.is_overruled(now[*side], *side),
        };
        let text = |side: usize| Text::of(now[side], (now[side].fact != was.fact).then_some(side));
        let texts: Vec<Text> = [THEIRS, OURS].into_iter().filter(stands).map(text).collect();
        // A rival that one side has just found for the old text is a rival of the other side's correction.
        let opened = now.iter().filter(|entry| entry.fact == was.fact).find_map(|entry| entry.dispute());
        let Some(id) = opened.filter(|_| was.dispute().is_none()) else { return self.in_dispute(was, texts) };
        self.disputes += 1;
        texts.into_iter().map(|text| text.disputed(id)).collect()
    }

    /// Flags the texts that stand for one block, if there are two.
    fn in_dispute(&mut self, was: &Entry, texts: Vec<Text<'a>>) -> Vec<Text<'a>> {
        if texts.len() < 2 {
            return texts;
        }
        self.disputes += 1;
        let id = dispute_id(was);
        texts.into_iter().map(|text| text.disputed(&id)).collect()
    }

    /// Only `side` still has a block of the base.
    fn against_removal(&mut self, was: &Entry, kept: &'a Entry, side: usize) -> Option<Text<'a>> {
        let is_edited = self.is_reworded(was, kept, side);
        let both_reviewed = self.sides.iter().all(|side| side.story.is_some_and(|story| story.reviewed(was)));
        if !was.kind.is_entry() || (is_edited && self.is_overruled(kept, side)) {
            None
        } else if is_edited || (both_reviewed && was.dispute().is_some()) {
            self.disputes += 1;
            Some(Text::of(kept, is_edited.then_some(side)).disputed(&dispute_id(was)))
        } else {
            self.is_reaffirmed(was, kept, side).then(|| Text::of(kept, None))
        }
    }

    /// Gives a slot to each block that the base lacks. What only arranges a file is shared if both added it.
    fn take_additions(&mut self) {
        let mut theirs: HashMap<_, Vec<usize>> = HashMap::new();
        for side in [THEIRS, OURS] {
            let version = &self.sides[side];
            for (at, entry) in version.blocks.iter().enumerate().filter(|(at, _)| version.backward[*at].is_none()) {
                let parent = version.parents[at].map(|parent| self.slot_of[side][parent]);
                let role = match entry.kind {
                    kind if kind.is_entry() => None,
                    Kind::IndexLine => Some((None, target(entry))),
                    kind if kind == Kind::Frontmatter || is_title(entry) => Some((None, None)),
                    _ => Some((parent, Some(entry.text.clone()))),
                };
                let twins = role
                    .map(|role| theirs.entry((&entry.path, std::mem::discriminant(&entry.kind), role)).or_default());
                match twins {
                    Some(twins) if side == THEIRS => twins.insert(0, self.slots.len()),
                    Some(twins) => {
                        if let Some(twin) = twins.pop() {
                            let slot = &mut self.slots[twin];
                            slot.texts = match entry.kind {
                                Kind::IndexLine => both_lines(entry, slot.texts[0].entry),
                                _ => vec![agreed(None, entry, slot.texts[0].entry)],
                            };
                            (slot.blocks[OURS], self.slot_of[OURS][at]) = (Some(at), twin);
                            continue;
                        }
                    }
                    None => {}
                }
                let text = (!self.is_overruled(entry, side)).then(|| Text::of(entry, Some(side)));
                let blocks = [OURS, THEIRS].map(|other| (other == side).then_some(at));
                self.push(Slot { base: None, blocks, home: side, texts: text.into_iter().collect() });
            }
        }
    }

    /// The entries that one side wrote, as slot and place in it.
    fn written_by(&self, side: usize) -> impl Iterator<Item = (usize, usize, &'a Entry)> {
        self.slots.iter().enumerate().flat_map(move |(at, slot)| {
            let own = slot.texts.iter().enumerate().filter(move |(_, text)| text.author == Some(side));
            own.filter(|(_, text)| text.entry.kind.is_entry()).map(move |(nth, text)| (at, nth, text.entry))
        })
    }

    /// Both sides learned one fact since the base, and then corrected it in different ways.
    fn dispute_rival_corrections(&mut self) {
        let [Some(ours), Some(theirs)] = [OURS, THEIRS].map(|side| self.sides[side].story) else { return };
        let added: [HashMap<Fact, usize>; 2] = [OURS, THEIRS].map(|side| {
            let additions = self.written_by(side).filter(|(at, ..)| self.slots[*at].base.is_none());
            additions.map(|(at, _, entry)| (entry.identity().fact, at)).collect()
        });
        let mut origins: Vec<_> = ours.corrected().collect();
        origins.sort_by_key(|origin| origin.fact);
        for origin in origins {
            let ends = [(OURS, ours), (THEIRS, theirs)].map(|(side, story)| {
                let only_here =
                    story.descendants(origin).into_iter().filter(|fact| !added[1 - side].contains_key(fact));
                only_here.filter_map(|fact| added[side].get(&fact).copied()).next()
            });
            if let [Some(a), Some(b)] = ends
                && [a, b].iter().any(|at| self.slots[*at].texts[0].meta.get(Metadata::DISPUTED).is_none())
            {
                self.disputes += 1;
                for at in [a, b] {
                    self.slots[at].texts[0].meta.set(Metadata::DISPUTED, &origin.id().to_string());
                }
            }
        }
    }

    /// Makes one entry of each pair that the two sides wrote alike, among those with the same `key`.
    fn unite(&mut self, key: impl Fn(&Entry) -> (Fact, Option<(RepoPath, Vec<String>)>)) {
        let mut theirs: HashMap<_, Vec<_>> = HashMap::new();
        self.written_by(THEIRS)
            .for_each(|found| theirs.entry(key(found.2)).or_default().push((found, found.2.identity())));
        for ours in self.written_by(OURS).collect::<Vec<_>>() {
            let Some(twins) = theirs.get_mut(&key(ours.2)) else { continue };
            let identity = ours.2.identity();
            let Some(twin) = twins.iter().position(|(_, twin)| twin.same_as(identity)) else {
                continue;
            };
            let pair = [ours, twins.remove(twin).0].map(|(at, _, entry)| (at, entry));
            let stays = match pair.map(|(at, _)| self.slots[at].base.is_some()) {
                [true, false] => OURS,
                [false, true] => THEIRS,
                _ => better_place(pair[OURS].1, pair[THEIRS].1),
            };
            let [(kept, nth), (lost, other)] = [pair[stays], pair[1 - stays]].map(|(at, entry)| {
                (at, self.slots[at].texts.iter().position(|text| std::ptr::eq(text.entry, entry)).unwrap_or_default())
            });
            let gone = self.slots[lost].texts.remove(other);
            let is_echo = self.is_late_copy(pair[1 - stays].1, 1 - stays, pair[stays].1);
            let text = &mut self.slots[kept].texts[nth];
            if !is_echo {
                text.meta.unite(&gone.meta);
            }
            text.author = None;
            if self.slots[kept].base.is_none()
                && let Some(at) = self.slots[lost].blocks[1 - stays].take()
            {
                (self.slots[kept].blocks[1 - stays], self.slot_of[1 - stays][at]) = (Some(at), kept);
            }
        }
    }

    /// Whether `side` only collected what somebody on the other had chosen. After an exchange it would have known the
    /// text, and added no source. It may well be our own digest, which came along with the user's dotfiles.
    fn is_late_copy(&self, copy: &Entry, side: usize, chosen: &Entry) -> bool {
        let Some((own, other)) = self.sides[side].story.zip(self.sides[1 - side].story) else { return false };
        copy.path.learned_from().is_some()
            && !copy.details().add_to(&chosen.details())
            && !own.affirmed_since(copy, None)
            && other.affirmed_since(chosen, None)
    }

    /// Each side may have removed a different copy of one fact, and neither meant to forget it.
    fn keep_what_both_have(&mut self) {
        let (mut ours, mut result) = (Identities::default(), Identities::default());
        self.sides[OURS].blocks.iter().for_each(|entry| ours.insert(entry));
        self.slots.iter().flat_map(|slot| &slot.texts).for_each(|text| result.insert(text.entry));
        for (at, entry) in self.sides[THEIRS].blocks.iter().enumerate() {
            let slot = &mut self.slots[self.slot_of[THEIRS][at]];
            let is_kept = slot.texts.iter().any(|text| text.entry.fact == entry.fact);
            if !is_kept && ours.holds(entry) && !result.holds(entry) {
                slot.texts.push(Text::of(entry, None));
                result.insert(entry);
            }
        }
    }

    fn revive(&mut self, at: usize) {
        if self.slots[at].texts.is_empty() {
            self.slots[at].texts = self.place(&self.slots[at]).map(|entry| Text::of(entry, None)).into_iter().collect();
        }
    }

    /// Decides which files there are, and keeps their headings and index lines in step with that.
    fn settle_files(&mut self) {
        let is_header = |entry: &Entry| entry.kind == Kind::Frontmatter || is_title(entry);
        let live = || self.slots.iter().filter(|slot| !slot.texts.is_empty()).filter_map(|slot| self.place(slot));
        let with = |wanted: &dyn Fn(&Entry) -> bool| -> HashSet<&RepoPath> {
            live().filter(|entry| wanted(entry)).map(|entry| &entry.path).collect()
        };
        let filled = with(&|entry| !is_header(entry) && !matches!(entry.kind, Kind::Heading(_)));
        let (mut revived, mut emptied) = (HashMap::new(), HashSet::new());
        for path in self.sides.iter().flat_map(|side| side.files.keys()) {
            let versions = self.sides.iter().filter_map(|side| side.files.get(path));
            let is_deleted = versions.clone().count() == 1 && self.base.files.contains_key(path);
            // A note whose last entry went would still repeat it in its description and index line.
            let was_emptied =
                *path != path.scope().memory_file() && versions.clone().all(|file| file.entries().next().is_some());
            if filled.contains(path) || !(is_deleted || was_emptied) {
                self.paths.insert(path);
                if is_deleted {
                    revived.insert(path.link_target(), path);
                }
            } else if !is_deleted {
                emptied.insert(path.link_target());
            }
        }
        for at in 0..self.slots.len() {
            let Some(entry) = self.place(&self.slots[at]) else { continue };
            match target(entry) {
                Some(target) if revived.contains_key(&*target) && self.paths.contains(&entry.path) => self.revive(at),
                Some(target) if emptied.contains(&*target) => self.slots[at].texts.clear(),
                None if is_header(entry) && revived.contains_key(entry.path.link_target()) => self.revive(at),
                _ => {}
            }
        }
        for at in 0..self.slots.len() {
            let mut below = at;
            while !self.slots[below].texts.is_empty()
                && let Some(heading) = self.parent(&self.slots[below])
                && self.slots[heading].texts.is_empty()
            {
                self.revive(heading);
                below = heading;
            }
        }
    }
}

/// The contexts and notes that each text stands in. One text can have thousands, as "Status: done" does.
#[derive(Default)]
struct Identities(HashMap<Fact, HashMap<u64, HashSet<u64>>>);

impl Identities {
    fn insert(&mut self, entry: &Entry) {
        if entry.kind.is_entry() {
            let Identity { fact, context, note } = entry.identity();
            self.0.entry(fact).or_default().entry(context).or_default().insert(note);
        }
    }

    /// Whether one of these is `Identity::same_as` the entry.
    fn holds(&self, entry: &Entry) -> bool {
        let Identity { fact, context, note } = entry.identity();
        let has_note = |notes: &HashSet<u64>| note == 0 || notes.contains(&0) || notes.contains(&note);
        self.0.get(&fact).filter(|_| entry.kind.is_entry()).is_some_and(|held| match context {
            0 => held.values().any(has_note),
            _ => [0, context].iter().filter_map(|context| held.get(context)).any(has_note),
        })
    }
}

/// An entry that is disputed again stays in its first dispute.
fn dispute_id(was: &Entry) -> String {
    was.dispute().map_or_else(|| was.id().to_string(), str::to_owned)
}

/// A place that somebody chose is better than `learned/`, and that is better than the archive.
fn better_place(ours: &Entry, theirs: &Entry) -> usize {
    let rank = |entry: &Entry| (entry.path.is_archived(), entry.path.learned_from().is_some());
    if rank(ours) < rank(theirs) { OURS } else { THEIRS }
}
