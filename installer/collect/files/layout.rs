//! Carrying the order and the headings of a harness's index over to the project's `MEMORY.md`.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use memrepo_memory::format::link::is_index_heading;
use memrepo_memory::format::{Document, Fact, Kind, Piece};
use memrepo_memory::screen::suspect;

use super::FileCollector;
use crate::native::contents::{UNDER, Unit};
use crate::native::outline::{Line, Section, keys_in, note_key, run_of};
use crate::native::{NativeFile, NativeFolder};
use crate::state::ledger::{Seen, State};

impl FileCollector<'_, '_> {
    pub(super) fn follow_layout(&mut self, file: &mut NativeFile, previous: &[Seen]) -> Result<()> {
        let Some(folder) = self.folder else { return Ok(()) };
        if file.spec.outlet.is_none() || folder.is_index_regenerated() {
            return Ok(());
        }
        adopt_headings(file);
        let is_changed = !file.judged.iter().map(|seen| seen.key).eq(previous.iter().map(|seen| seen.key));
        // A heading carries no source, so the gate could not keep an untrusted harness's out of prompts.
        if self.terms.is_paused || file.state.reset || !self.cx.app.config.trusts(self.adapter.name()) {
            return Ok(());
        }
        let lines = if is_changed { shared(file) } else { Vec::new() };
        let path = self.scope.memory_file();
        if lines.is_empty() || !self.tip().exists(&path) {
            return Ok(());
        }
        let before = self.tip().editable(&path)?;

        let mut outline = Section::of(&before);
        retitle(&mut outline, file);
        let regrouped = under_other_headings(file, previous);
        for (unit, seen) in lines.iter().filter(|(unit, _)| unit.kind.is_entry()) {
            let sections = unit.own_sections();
            if regrouped.contains(&unit.key)
                && !outline.visit(&sections).pass(seen.fact)
                && let Some(line) = outline.take(seen.fact)
            {
                outline.visit(&sections).lines.push(line);
            }
        }
        // The places of the lines that this index lacks, as for want of room, are kept.
        let listed: HashSet<String> = lines.iter().filter_map(|(unit, _)| key_of(unit, folder)).collect();
        let mut unlisted: HashSet<String> = self.cx.repos[self.repo].tip.notes(&self.scope).map(note_key).collect();
        unlisted.retain(|key| !listed.contains(key));
        keep_runs_of(&mut outline, &unlisted);
        sort(&mut outline, &lines);
        let sorted = Document::parse(outline.bytes(&before))?;

        let mut outline = Section::of(&sorted);
        mark_runs(&mut outline, &lines, folder);
        outline.each(&mut Vec::new(), &mut |_, section| {
            section.children.retain(|child| !child.is_empty() || is_index_heading(&child.name));
        });
        let after = Document::parse(outline.bytes(&sorted))?;
        // In odd Markdown a block can run on into its new neighbour. The order is not worth an altered entry.
        if stated(&after) == stated(&before) {
            self.tip().write(&path, after.bytes())?;
        }
        Ok(())
    }
}

fn stated(document: &Document) -> Vec<(Fact, bool)> {
    let blocks = document.blocks().iter().filter(|block| block.kind.is_stated());
    let mut facts: Vec<_> = blocks.map(|block| (block.fact, block.kind.is_entry())).collect();
    facts.sort_unstable();
    facts
}

/// How a run names the note of an index line.
fn key_of(unit: &Unit, folder: &NativeFolder) -> Option<String> {
    let line = unit.draft.as_ref().filter(|draft| draft.kind == Kind::IndexLine)?;
    Some(note_key(&folder.target_of(&line.text)?))
}

/// Takes all other notes out of the marked runs.
fn keep_runs_of(outline: &mut Section, notes: &HashSet<String>) {
    outline.each(&mut Vec::new(), &mut |_, section| {
        section.lines.retain_mut(|line| {
            let Some(keys) = keys_in(&line.piece.bytes) else { return true };
            let kept: Vec<String> = keys.into_iter().filter(|key| notes.contains(*key)).map(str::to_owned).collect();
            *line = run_of(&kept);
            !kept.is_empty()
        });
    });
}

/// A heading that we wrote becomes the harness's once it has written under it, so that it stays when we leave.
fn adopt_headings(file: &mut NativeFile) {
    let mut adopted = Vec::new();
    for (at, (unit, seen)) in file.units().iter().zip(&file.judged).enumerate() {
        let Kind::Heading(level) = unit.kind else { continue };
        let below = file.units().iter().zip(&file.judged).skip(at + 1);
        let mut below = below.take_while(|(unit, _)| !matches!(unit.kind, Kind::Heading(next) if next <= level));
        if seen.state == State::Framing && below.any(|(_, seen)| !seen.state.is_ours()) {
            adopted.push(at);
        }
    }
    for at in adopted {
        file.judged[at].state = State::Ignored;
        file.state.seen[at].state = State::Ignored;
    }
}

/// The entries and lines of the index that the repo has too, and whose headings it may be told.
pub(super) fn shared(file: &NativeFile) -> Vec<(&Unit, &Seen)> {
    let is_shared = |(unit, seen): &(&Unit, &Seen)| {
        matches!(seen.state, State::Own | State::Placed)
            && unit.draft.as_ref().is_some_and(|draft| draft.meta.get(UNDER).is_none())
            && suspect(&unit.sections.join("\n")).is_none()
    };
    file.units().iter().zip(&file.judged).filter(is_shared).collect()
}

/// The units that the harness may have put under another heading. The others stay where a dream may have put them.
pub(super) fn under_other_headings(file: &NativeFile, previous: &[Seen]) -> HashSet<Fact> {
    let headings: HashSet<Fact> =
        file.units().iter().filter(|unit| matches!(unit.kind, Kind::Heading(_))).map(|unit| unit.key).collect();
    // The ledger does not say which units were headings, but it says that they are no memory.
    let is_heading =
        |seen: &Seen| headings.contains(&seen.key) || matches!(seen.state, State::Ignored | State::Framing);
    let nearest = |units: &[Seen]| {
        let mut heading = None;
        let mut pairs = HashSet::new();
        for seen in units {
            pairs.insert((heading, seen.key));
            if is_heading(seen) {
                heading = Some(seen.key);
            }
        }
        pairs
    };
    let before = nearest(previous);
    let known: HashSet<Fact> = previous.iter().map(|seen| seen.key).collect();
    let now = nearest(&file.judged);
    let mut moved: HashSet<Fact> = now.difference(&before).map(|(_, key)| *key).collect();
    let is_new = |heading: &String| headings.contains(&Fact::of(heading)) && !known.contains(&Fact::of(heading));
    moved.extend(file.units().iter().filter(|unit| unit.sections.iter().any(is_new)).map(|unit| unit.key));
    &moved & &known
}

fn retitle(outline: &mut Section, file: &NativeFile) {
    if let Some(title) = file.contents.as_ref().and_then(|contents| contents.title())
        && suspect(title).is_none()
        && let Some(at) = outline.title()
    {
        let piece = Piece::heading(1, title);
        if outline.lines[at].piece != piece {
            outline.lines[at] = Line::new(piece);
        }
    }
}

/// Puts the sections, and the lines in each, in the index's order. What the index lacks keeps its place.
fn sort(outline: &mut Section, lines: &[(&Unit, &Seen)]) {
    let mut line_ranks: HashMap<(Vec<String>, Fact), usize> = HashMap::new();
    let mut section_ranks: HashMap<Vec<String>, usize> = HashMap::new();
    for (rank, (unit, seen)) in lines.iter().enumerate() {
        let sections = if unit.kind.is_entry() { unit.own_sections() } else { Vec::new() };
        line_ranks.entry((sections, seen.fact)).or_insert(rank);
        for depth in 1..=unit.sections.len() {
            section_ranks.entry(unit.sections[..depth].to_vec()).or_insert(rank);
        }
    }
    outline.each(&mut Vec::new(), &mut |path, section| {
        permute(&mut section.lines, |line| {
            let sections = if line.piece.kind.is_entry() { path.to_vec() } else { Vec::new() };
            line_ranks.get(&(sections, line.fact?)).copied()
        });
        permute(&mut section.children, |child| {
            section_ranks.get(&[path, std::slice::from_ref(&child.name)].concat()).copied()
        });
    });
}

/// Sorts the items that have a rank among the places that they hold.
fn permute<T>(items: &mut Vec<T>, rank: impl Fn(&T) -> Option<usize>) {
    let ranks: Vec<Option<usize>> = items.iter().map(rank).collect();
    let mut ranked: Vec<usize> = (0..items.len()).filter(|at| ranks[*at].is_some()).collect();
    ranked.sort_by_key(|at| ranks[*at]);
    let mut ranked = ranked.into_iter();
    let mut old: Vec<Option<T>> = items.drain(..).map(Some).collect();
    for (at, rank) in ranks.iter().enumerate() {
        let from = if rank.is_some() { ranked.next().unwrap_or(at) } else { at };
        items.extend(old[from].take());
    }
}

/// Marks where each run of index lines stands. The run just before the first heading needs no mark.
fn mark_runs(outline: &mut Section, lines: &[(&Unit, &Seen)], folder: &NativeFolder) {
    let last_unheaded = lines.iter().rposition(|(unit, _)| unit.sections.is_empty());
    let mut end = 0;
    for run in lines.chunk_by(|(a, _), (b, _)| !a.kind.is_entry() && !b.kind.is_entry() && a.sections == b.sections) {
        let (first, seen) = run[0];
        end += run.len();
        if first.kind.is_entry() {
            outline.visit(&first.own_sections()).pass(seen.fact);
        } else if last_unheaded != Some(end - 1) {
            let keys: Vec<String> = run.iter().filter_map(|(unit, _)| key_of(unit, folder)).collect();
            outline.visit(&first.sections).insert(run_of(&keys));
        }
    }
}
