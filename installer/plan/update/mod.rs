//! The next contents of one file: the harness's own text kept, and ours brought up to date around it.

mod index;
mod originals;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use anyhow::Result;
use memrepo_adapters::{Adapter, Shape};
use memrepo_memory::format::{Document, Draft, Fact, Kind, hash, line_ending};

pub use self::index::IndexItem;
use super::{Plan, Write};
use crate::native::contents::{Contents, Edits, plain, survives_in_list};
use crate::native::{FileKind, NativeFile, block};
use crate::render::Candidate;
use crate::render::digest::{Choice, Filter, Room};
use crate::report::{Given, Prompt, PromptKind, Reason, Section};
use crate::state::ledger::{FileState, Seen, State};

/// How full we make a file that the harness writes to as well, so that it can still save.
pub const FILL: usize = 75;

#[derive(Clone)]
pub struct FileUpdate<'a> {
    pub file: &'a NativeFile,
    adapter: &'static dyn Adapter,
    refill: bool,
    /// What becomes of the harness's own units.
    edits: Edits,
    /// The harness's own units that will be there.
    pub kept: Vec<Seen>,
}

impl FileUpdate<'_> {
    fn can_hold(&self, draft: &Draft) -> bool {
        !self.file.is_list() || survives_in_list(draft)
    }

    pub fn limits(&self) -> Room {
        Room(self.file.spec.outlet.as_ref().map(|outlet| outlet.limits.clone()).unwrap_or_default())
    }

    /// The edits that also take out each unit of ours that `stays` does not speak for.
    fn edits_keeping(&self, mut stays: impl FnMut(usize, &Seen) -> bool) -> Edits {
        let mut edits = self.edits.clone();
        for (at, seen) in self.file.judged.iter().enumerate() {
            if seen.state.is_ours() && !stays(at, seen) {
                edits.insert(at, Vec::new());
            }
        }
        edits
    }

    fn edited(&self, edits: &Edits, added: &[Draft]) -> Vec<u8> {
        self.file.contents.as_ref().map(|contents| contents.edited(edits, added)).unwrap_or_default()
    }

    /// The file, or the inside of its block, with nothing of ours in it.
    pub fn theirs(&self) -> Vec<u8> {
        self.edited(&self.edits_keeping(|_, _| false), &[])
    }

    /// The same, as a harness measures it.
    pub fn their_text(&self) -> String {
        as_measured(&self.theirs())
    }

    /// What an entry adds to the size of a file that the harness writes to as well.
    pub fn cost(&self, draft: &Draft) -> Result<String, Reason> {
        match &self.file.spec.shape {
            _ if !self.can_hold(draft) => Err(Reason::NotOneEntry),
            Shape::List { separator, .. } => Ok(format!("\n{separator}\n{}", plain(draft))),
            _ => Ok(draft.markdown() + "\n"),
        }
    }

    /// Plans a file that the harness writes to as well: our entries go among its own, unmarked and each by itself.
    /// Returns its text, as the harness will measure it.
    pub fn share(
        &self,
        pointer: Option<&str>,
        sections: &[(Section, &[Candidate])],
        filter: &Filter,
        plan: &mut Plan,
        given: &mut Given,
    ) -> Result<String> {
        let wanted = self.choose(pointer, sections, filter, given);
        // One text may be wanted under several headings, so each that is there accounts for one.
        let mut missing: Vec<&(Draft, Seen)> = wanted.iter().collect();
        let edits = self.edits_keeping(|at, seen| {
            let meta = self.file.units()[at].draft.as_ref().map(|held| &held.meta);
            let found = missing.iter().position(|(draft, wanted)| {
                wanted.key == seen.key && wanted.details == seen.details && meta == Some(&draft.meta)
            });
            found.map(|found| missing.remove(found)).is_some()
        });
        let added: Vec<Draft> = missing.into_iter().map(|(draft, _)| draft.clone()).collect();
        let after = self.edited(&edits, &added);
        let text = as_measured(&after);
        self.finish(after, wanted.into_iter().map(|(_, seen)| seen).collect(), None, plan)?;
        Ok(text)
    }

    /// What of ours fits among the harness's own entries.
    fn choose(
        &self,
        pointer: Option<&str>,
        sections: &[(Section, &[Candidate])],
        filter: &Filter,
        given: &mut Given,
    ) -> Vec<(Draft, Seen)> {
        let mut room = self.limits().percent(FILL);
        room.spend(&self.their_text());
        let mut wanted = Vec::new();
        if let Some(pointer) = pointer.map(Draft::bullet) {
            room.spend(&self.cost(&pointer).unwrap_or_default());
            let fact = pointer.fact();
            wanted.push((pointer, Seen::new(fact, fact, State::Framing)));
        }
        let with_headings = |list: &[Candidate]| list.iter().map(Candidate::with_heading_inside).collect::<Vec<_>>();
        let sections: Vec<_> = sections.iter().map(|(section, list)| (*section, with_headings(list))).collect();
        let mut offered = HashSet::new();
        for (section, candidates) in &sections {
            let mut choice = Choice::new(*section, candidates, filter, &mut offered);
            let share = room.clone();
            choice.fill(&|text| self.adapter.admit(text), &mut room, share, |draft, _| self.cost(draft));
            given.placements.extend(choice.placements(&self.file.spec.path));
            for (candidate, draft) in choice.taken() {
                let seen = match candidate.is_signed {
                    true => Seen::new(draft.fact(), draft.fact(), State::Framing),
                    false => Seen::new(draft.fact(), candidate.fact, State::Placed),
                };
                wanted.push((draft.clone(), seen.saying(Some(draft))));
            }
        }
        wanted
    }

    /// The record that a file which the harness writes to as well will hold `text`.
    pub fn prompt(&self, kind: PromptKind, text: String) -> Prompt {
        let mut prompt = Prompt::new(kind, &self.file.spec.path, text, &self.limits().0);
        let units = self.file.units();
        for (at, (unit, seen)) in units.iter().zip(&self.file.judged).enumerate() {
            if unit.draft.is_some() && !seen.state.is_ours() && seen.state != State::Own {
                let length = units.get(at + 1).map_or(usize::MAX, |next| next.line.saturating_sub(unit.line).max(1));
                let file = String::from_utf8_lossy(self.file.bytes.as_deref().unwrap_or_default());
                prompt
                    .uncollected
                    .extend(file.lines().skip(unit.line - 1).take(length).map(|line| line.trim().to_owned()));
            }
        }
        prompt
    }

    /// What the limits leave for our text in a file or block of ours.
    pub fn room(&self, plan: &Plan) -> Result<Room> {
        let mut room = self.limits();
        room.spend(&String::from_utf8_lossy(&self.wrap(&[b"\n", &self.theirs()[..]].concat(), plan)?));
        Ok(room)
    }

    fn wrap(&self, inside: &[u8], plan: &Plan) -> Result<Vec<u8>> {
        match self.file.spec.shape {
            Shape::Block { at_top } => block::put(&plan.current(self.file).unwrap_or_default(), inside, at_top),
            _ => Ok(inside.to_vec()),
        }
    }

    /// Plans a file or block of ours: `generated`, and after it whatever others have written there.
    pub fn own(&self, generated: Option<&str>, source: Option<u64>, plan: &mut Plan) -> Result<()> {
        let rest = self.added_by_others();
        let Some(generated) = generated else {
            let after = match &self.file.spec.shape {
                Shape::Block { .. } => block::take_out(&plan.current(self.file).unwrap_or_default(), &rest)?,
                _ if rest.is_empty() => rest,
                // A harness that requires frontmatter requires it of what is left, too.
                _ => [self.frontmatter().unwrap_or_default(), rest].concat(),
            };
            return self.finish(after, Vec::new(), None, plan);
        };
        let gap: &[u8] = if rest.is_empty() { b"\n" } else { b"\n\n" };
        let after = self.wrap(&[generated.trim_end().as_bytes(), gap, &rest].concat(), plan)?;
        let mut ours = Vec::new();
        let is_listed = self.file.kind != FileKind::Copy || !rest.is_empty();
        if is_listed && plan.current(self.file).as_ref() != Some(&after) {
            ours.extend(Contents::of_ours(generated)?.as_written(usize::MAX));
        }
        self.finish(after, ours, source, plan)
    }

    /// What others wrote in a file or block of ours, without the blank lines that our text leaves around it.
    fn added_by_others(&self) -> Vec<u8> {
        let theirs = self.theirs();
        let Some(first) = theirs.iter().position(|byte| !byte.is_ascii_whitespace()) else { return Vec::new() };
        let is_anything_ours = self.file.contents.as_ref().is_none_or(|contents| !contents.framing.is_empty())
            || self.file.judged.iter().any(|seen| seen.state.is_ours());
        if !is_anything_ours {
            return theirs;
        }
        let line_start = theirs[..first].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let ending = if theirs.ends_with(b"\n") { line_ending(&theirs) } else { "" };
        [theirs[line_start..].trim_ascii_end(), ending.as_bytes()].concat()
    }

    /// The frontmatter that we wrote.
    fn frontmatter(&self) -> Option<Vec<u8>> {
        let document = Document::parse(self.file.bytes.clone()?).ok()?;
        let first = document.blocks().first()?;
        let is_ours = first.kind == Kind::Frontmatter && self.file.judged.first()?.state.is_ours();
        is_ours.then(|| [document.raw(first), b"\n"].concat())
    }

    /// Whether the file is a note of the harness's, listed in `index`, that loses or changes an entry.
    pub fn changes_note_under(&self, index: &Path) -> bool {
        let is_listed = index.parent().is_some_and(|dir| self.file.spec.path.starts_with(dir));
        is_listed && self.file.kind == FileKind::Plain && !self.edits.is_empty()
    }

    /// Plans a file of the harness's own with these contents, or its removal.
    pub fn rewrite(&self, after: Option<Vec<u8>>, plan: &mut Plan) -> Result<()> {
        self.record_write(after, Vec::new(), None, plan)
    }

    /// Plans the file's next contents. One that we made, or that is ours, goes once it is empty.
    fn finish(&self, after: Vec<u8>, ours: Vec<Seen>, source: Option<u64>, plan: &mut Plan) -> Result<()> {
        let may_go = !self.file.state.existed || self.file.spec.shape == Shape::Owned;
        let is_emptied = may_go && after.trim_ascii().is_empty() && plan.current(self.file).as_ref() != Some(&after);
        self.record_write((!is_emptied).then_some(after), ours, source, plan)
    }

    /// Adds the write to the plan, with what the ledger must say before it and after it.
    fn record_write(
        &self,
        after: Option<Vec<u8>>,
        ours: Vec<Seen>,
        source: Option<u64>,
        plan: &mut Plan,
    ) -> Result<()> {
        let file = self.file;
        let before = plan.current(file);
        let mut state = FileState { source, reset: file.state.reset && !self.refill, ..file.state.clone() };
        if after == before {
            state.seen.retain(|seen| state.reset || !seen.unsure);
            state.written |= file.kind == FileKind::Copy && self.kept.is_empty() && after.is_some();
            plan.record(file, &state, &state);
            return Ok(());
        }
        state.seen = self.read_back(after.as_deref(), ours)?;
        state.hash = after.as_deref().map_or(0, hash);
        state.written = after.is_some();
        let intent = self.intent(&state.seen);
        if state.reset {
            state.seen.extend(file.state.seen.iter().filter(|seen| seen.unsure));
        }
        plan.record(file, &intent, &state);
        plan.write(Write {
            lock: if let Shape::List { lock, .. } = &file.spec.shape { Some(lock.clone()) } else { None },
            backup: !file.state.written,
            is_shared: file.spec.shape != Shape::Owned || !self.kept.is_empty(),
            ..Write::new(file.spec.path.clone(), before, after)
        });
        Ok(())
    }

    /// The file's state until the write is known to have happened: neither what it adds nor what it removes can be missed.
    fn intent(&self, after: &[Seen]) -> FileState {
        let before = &self.file.state.seen;
        let old: HashSet<Fact> = before.iter().map(|seen| seen.key).collect();
        let new: HashSet<Fact> = after.iter().map(|seen| seen.key).collect();
        let doubted = before.iter().map(|seen| Seen { unsure: seen.unsure || !new.contains(&seen.key), ..*seen });
        let coming = after.iter().filter(|seen| !old.contains(&seen.key)).map(|seen| Seen { unsure: true, ..*seen });
        FileState { seen: doubted.chain(coming).collect(), source: None, ..self.file.state.clone() }
    }

    /// What each unit of the new contents is. One that reads back as neither theirs nor ours is judged anew next time.
    fn read_back(&self, after: Option<&[u8]>, ours: Vec<Seen>) -> Result<Vec<Seen>> {
        let is_copy = self.file.kind == FileKind::Copy;
        if is_copy && self.kept.is_empty() {
            return Ok(Vec::new());
        }
        let framing: HashSet<Fact> =
            ours.iter().filter(|seen| seen.state == State::Framing).map(|seen| seen.key).collect();
        let spec = &self.file.spec;
        let contents =
            Contents::read(Some(self.adapter), &spec.path, &spec.shape, after, |key| framing.contains(&key))?;
        let (first, second) = if self.file.is_ours() { (&ours, &self.kept) } else { (&self.kept, &ours) };
        let mut known: HashMap<Fact, VecDeque<Seen>> = HashMap::new();
        for seen in first.iter().chain(second) {
            known.entry(seen.key).or_default().push_back(*seen);
        }
        let seen = contents.keys().map(|key| {
            known.get_mut(&key).and_then(VecDeque::pop_front).unwrap_or(Seen::new(key, key, State::Waiting))
        });
        Ok(seen.filter(|seen| !is_copy || !seen.state.is_ours()).collect())
    }
}

fn as_measured(file: &[u8]) -> String {
    String::from_utf8_lossy(file).replace("\r\n", "\n").trim().to_owned()
}
