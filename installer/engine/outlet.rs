//! The next contents of one store: the harness's own text kept, and ours brought up to date around it.

use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::Result;
use memrepo_adapters::{Adapter, Shape};
use memrepo_memory::Scope;
use memrepo_memory::format::{Draft, Entry, Fact, Kind, hash};
use memrepo_memory::repo::Snapshot;

use super::contents::{Contents, Edits, Unit, plain, stated, survives_in_list};
use super::digest::{Candidate, Choice, Filter, Room, UNDER};
use super::notes::OpenFolder;
use super::store::{OpenStore, Role};
use super::{Context, Plan, Report, Write, block};
use crate::shelf::Standing;
use crate::state::ledger::{Memory, Seen, State};

/// How full we make a store that the harness writes to as well, so that it can still save.
pub const FILL: usize = 75;

pub struct Next<'a> {
    pub store: &'a OpenStore,
    adapter: &'static dyn Adapter,
    /// What becomes of the harness's own units.
    edits: Edits,
    /// The harness's own units that will be there.
    pub kept: Vec<Seen>,
}

impl<'a> Next<'a> {
    /// Carries the repo's forgetting and correcting over to the harness's own entries.
    pub fn new(
        store: &'a OpenStore,
        adapter: &'static dyn Adapter,
        folder: Option<&OpenFolder>,
        cx: &Context,
        report: &mut Report,
    ) -> Result<Self> {
        let mut next = Self { store, adapter, edits: Edits::new(), kept: Vec::new() };
        let (shelf, scope) =
            folder.map_or((&cx.shelves[0], &Scope::User), |folder| (&cx.shelves[folder.shelf], &folder.scope));
        let units = store.contents.iter().flat_map(|contents| &contents.units);
        for (at, (unit, seen)) in units.zip(&store.judged).enumerate().filter(|(_, (_, seen))| !seen.state.is_ours()) {
            let is_judged = seen.state == State::Own && (store.role != Role::Unlisted || store.is_ours());
            let (is_removed, amended) = match is_judged.then(|| shelf.standing(scope, seen.fact)).transpose()? {
                Some(Standing::Current(entry)) if seen.details != 0 => {
                    let amended = amended_since(unit, &entry, &shelf.tip)?;
                    (amended.is_some(), amended)
                }
                standing => (matches!(standing, Some(Standing::Removed)), None),
            };
            if !(is_removed || seen.state == State::Dropped) {
                next.kept.push(*seen);
            } else if !store.store.writable {
                next.kept.push(*seen);
                if is_removed {
                    report.warn(format!("{}:{} is a stale copy of something forgotten or corrected, and we never write there: have the agent remove it", cx.app.show(&store.store.path), unit.line));
                }
            } else {
                let note = folder
                    .zip(unit.draft.as_ref().filter(|draft| draft.kind == Kind::IndexLine))
                    .and_then(|(folder, line)| folder.links.target(&line.text));
                let is_there = |fact: Fact| {
                    store.judged.iter().chain(&next.kept).any(|seen| seen.fact == fact && !seen.state.is_ours())
                };
                let successor = match note {
                    _ if !is_removed || !shelf.trusted => None,
                    Some(note) => shelf.tip.index_lines(&note)?.into_iter().find(|line| !is_there(line.fact)),
                    None => amended
                        .map_or_else(|| shelf.removals()?.successor(&shelf.tip, scope, seen.fact), |now| Ok(Some(now)))?
                        .filter(|entry| cx.app.config.trusts_file(&entry.path)),
                };
                let successor =
                    successor.filter(|entry| entry.fact == seen.fact || !is_there(entry.fact)).and_then(|entry| {
                        let had_heading = unit.draft.as_ref().is_some_and(|draft| draft.meta.get(UNDER).is_some());
                        let candidate = Candidate::of(&entry);
                        let candidate = if had_heading { candidate.with_heading_inside() } else { candidate };
                        let draft = candidate.admitted(adapter).ok().filter(|draft| next.can_hold(draft))?;
                        Some((folder.map_or(draft.clone(), |folder| folder.links.draft_to_native(&draft)), entry.fact))
                    });
                next.edits.insert(at, successor.as_ref().map(|(draft, _)| draft.clone()));
                match successor {
                    Some((draft, fact)) if next.is_within_limits() => {
                        next.kept.push(Seen::new(draft.fact(), fact, State::Own).saying(Some(&draft)))
                    }
                    _ => _ = next.edits.insert(at, None),
                }
            }
        }
        Ok(next)
    }

    /// The harness's own index lines that stay, and that the repo does not have.
    pub fn uncollected_index_lines(&self) -> impl Iterator<Item = &Draft> {
        let units = self.store.contents.iter().flat_map(|contents| &contents.units).zip(&self.store.judged);
        let stays = units.filter(|(_, seen)| matches!(seen.state, State::Waiting | State::StaleEdit | State::Ignored));
        stays.filter_map(|(unit, _)| unit.draft.as_ref()).filter(|draft| draft.kind == Kind::IndexLine)
    }

    fn can_hold(&self, draft: &Draft) -> bool {
        !matches!(self.store.store.shape, Shape::List { .. }) || survives_in_list(draft)
    }

    fn is_within_limits(&self) -> bool {
        self.store.is_ours() || self.limits().holds(&self.their_text())
    }

    pub fn limits(&self) -> Room {
        Room(self.store.store.outlet.as_ref().map(|outlet| outlet.limits.clone()).unwrap_or_default())
    }

    /// The edits that also take out each unit of ours that `stays` does not speak for.
    fn edits_keeping(&self, mut stays: impl FnMut(usize, &Seen) -> bool) -> Edits {
        let ours = self.store.judged.iter().enumerate().filter(|(at, seen)| seen.state.is_ours() && !stays(*at, seen));
        self.edits.clone().into_iter().chain(ours.map(|(at, _)| (at, None))).collect()
    }

    fn edited(&self, edits: &Edits, added: &[Draft]) -> Vec<u8> {
        self.store.contents.as_ref().map(|contents| contents.edited(edits, added)).unwrap_or_default()
    }

    /// The store, or the inside of its block, with nothing of ours in it.
    fn theirs(&self) -> Vec<u8> {
        self.edited(&self.edits_keeping(|_, _| false), &[])
    }

    /// The same, as a harness measures it.
    pub fn their_text(&self) -> String {
        String::from_utf8_lossy(&self.theirs()).replace("\r\n", "\n").trim().to_owned()
    }

    /// What an entry adds to the size of a store that the harness writes to as well.
    pub fn cost(&self, draft: &Draft) -> Result<String, &'static str> {
        match &self.store.store.shape {
            Shape::List { .. } if !self.can_hold(draft) => Err("would not stay one entry there"),
            Shape::List { separator, .. } => Ok(format!("\n{separator}\n{}", plain(draft))),
            _ => Ok(draft.markdown() + "\n"),
        }
    }

    /// Plans a store that the harness writes to as well: our entries go among its own, unmarked and each by itself.
    pub fn share(
        &self,
        pointer: Option<&str>,
        lists: &[&[Candidate]],
        filter: &Filter,
        plan: &mut Plan,
        report: &mut Report,
        refill: bool,
    ) -> Result<String> {
        let mut room = self.limits().percent(FILL);
        room.spend(&self.their_text());
        let mut wanted: Vec<(Draft, Seen)> = Vec::new();
        if let Some(pointer) = pointer.map(Draft::bullet) {
            room.spend(&self.cost(&pointer).unwrap_or_default());
            wanted.push((pointer.clone(), Seen::new(pointer.fact(), pointer.fact(), State::Framing)));
        }
        let mut offered = HashSet::new();
        let lists: Vec<Vec<Candidate>> =
            lists.iter().map(|list| list.iter().map(Candidate::with_heading_inside).collect()).collect();
        for candidates in &lists {
            let mut choice = Choice::new(candidates, filter, &mut offered);
            let share = room.clone();
            choice.fill(self.adapter, &mut room, share, |draft, _| self.cost(draft));
            choice.tally(report, self.store.role == Role::Plain);
            wanted.extend(choice.taken().map(|(candidate, draft)| {
                (draft.clone(), Seen::new(draft.fact(), candidate.fact, State::Placed).saying(Some(draft)))
            }));
        }
        // One text may be wanted under several headings.
        let mut missing: Vec<&(Draft, Seen)> = wanted.iter().collect();
        let units = self.store.contents.as_ref().map_or(&[][..], |contents| &contents.units);
        let edits = self.edits_keeping(|at, seen| {
            let meta = units[at].draft.as_ref().map(|held| &held.meta);
            let found = missing.iter().position(|(draft, wanted)| {
                (wanted.key, wanted.details) == (seen.key, seen.details) && meta == Some(&draft.meta)
            });
            found.map(|found| missing.remove(found)).is_some()
        });
        let added: Vec<Draft> = missing.into_iter().map(|(draft, _)| draft.clone()).collect();
        let after = self.edited(&edits, &added);
        let text = String::from_utf8_lossy(&after).replace("\r\n", "\n").trim().to_owned();
        self.finish(after, wanted.into_iter().map(|(_, seen)| seen).collect(), None, plan, refill)?;
        Ok(text)
    }

    /// What the limits leave for our text in a file or block of ours.
    pub fn room(&self, plan: &Plan) -> Result<Room> {
        let mut room = self.limits();
        room.spend(&String::from_utf8_lossy(&self.wrap(&[b"\n", &self.theirs()[..]].concat(), plan)?));
        Ok(room)
    }

    fn wrap(&self, inside: &[u8], plan: &Plan) -> Result<Vec<u8>> {
        match self.store.store.shape {
            Shape::Block { at_top } => block::put(&plan.current(self.store).unwrap_or_default(), inside, at_top),
            _ => Ok(inside.to_vec()),
        }
    }

    /// Plans a file or block of ours: `generated`, and after it whatever others have written there.
    pub fn own(&self, generated: Option<&str>, source: Option<u64>, plan: &mut Plan, refill: bool) -> Result<()> {
        let is_anything_ours = self.store.contents.as_ref().is_none_or(|contents| !contents.framing.is_empty())
            || self.store.judged.iter().any(|seen| seen.state.is_ours());
        let theirs = self.theirs();
        let start = theirs
            .iter()
            .position(|b| !b.is_ascii_whitespace())
            .map(|first| theirs[..first].iter().rposition(|b| *b == b'\n').map_or(0, |at| at + 1));
        let rest = match start {
            Some(start) if is_anything_ours => [
                theirs[start..].trim_ascii_end(),
                if theirs.ends_with(b"\n") { memrepo_memory::format::line_ending(&theirs).as_bytes() } else { b"" },
            ]
            .concat(),
            Some(_) => theirs,
            None => Vec::new(),
        };
        let Some(generated) = generated else {
            let after = match &self.store.store.shape {
                Shape::Block { .. } => block::take_out(&plan.current(self.store).unwrap_or_default(), &rest)?,
                // A harness that requires frontmatter requires it of what is left, too.
                _ => [self.frontmatter().filter(|_| !rest.is_empty()).unwrap_or_default(), rest].concat(),
            };
            return self.finish(after, Vec::new(), None, plan, refill);
        };
        let inside = [generated.trim_end().as_bytes(), if rest.is_empty() { b"\n" } else { b"\n\n" }, &rest].concat();
        let (after, mut ours) = (self.wrap(&inside, plan)?, Vec::new());
        if (self.store.role != Role::Copy || !rest.is_empty()) && plan.current(self.store).as_ref() != Some(&after) {
            ours.extend(Contents::of_ours(generated)?.as_written(usize::MAX));
        }
        self.finish(after, ours, source, plan, refill)
    }

    fn frontmatter(&self) -> Option<Vec<u8>> {
        let document = memrepo_memory::format::Document::parse(self.store.bytes.clone()?).ok()?;
        let first = document.blocks().first().filter(|first| {
            first.kind == Kind::Frontmatter && self.store.judged.first().is_some_and(|seen| seen.state.is_ours())
        })?;
        Some([document.raw(first), b"\n"].concat())
    }

    /// Adds the write to the plan, with what the ledger must say before it and after it.
    fn finish(
        &self,
        after: Vec<u8>,
        ours: Vec<Seen>,
        source: Option<u64>,
        plan: &mut Plan,
        refill: bool,
    ) -> Result<()> {
        let (store, before) = (self.store, plan.current(self.store));
        let is_emptied = after.trim_ascii().is_empty()
            && (!store.memory.existed || store.store.shape == Shape::Owned)
            && before.as_ref() != Some(&after);
        let after = Some(after).filter(|_| !is_emptied);
        let mut memory = Memory { source, reset: store.memory.reset && !refill, ..store.memory.clone() };
        if after == before {
            memory.seen.retain(|seen| memory.reset || !seen.unsure);
            memory.written |= store.role == Role::Copy && self.kept.is_empty() && after.is_some();
            plan.record(store, &memory, &memory);
            return Ok(());
        }
        memory.seen = self.read_back(after.as_deref(), ours)?;
        (memory.hash, memory.written) = (after.as_deref().map_or(0, hash), after.is_some());
        // Until the write is known to have happened, neither what it adds nor what it removes can be missed.
        let [old, new] =
            [&store.memory.seen, &memory.seen].map(|seen| seen.iter().map(|seen| seen.key).collect::<HashSet<Fact>>());
        let doubted =
            store.memory.seen.iter().map(|seen| Seen { unsure: seen.unsure || !new.contains(&seen.key), ..*seen });
        let coming =
            memory.seen.iter().filter(|seen| !old.contains(&seen.key)).map(|seen| Seen { unsure: true, ..*seen });
        let intent = Memory { seen: doubted.chain(coming).collect(), source: None, ..store.memory.clone() };
        if memory.reset {
            memory.seen.extend(store.memory.seen.iter().filter(|seen| seen.unsure));
        }
        plan.record(store, &intent, &memory);
        let lock = if let Shape::List { lock, .. } = &store.store.shape { Some(lock.clone()) } else { None };
        let is_shared = store.store.shape != Shape::Owned || !self.kept.is_empty();
        plan.write(Write {
            lock,
            backup: !store.memory.written,
            is_shared,
            ..Write::new(store.store.path.clone(), before, after)
        });
        Ok(())
    }

    /// What each unit of the new contents is. One that reads back as neither theirs nor ours is judged anew next time.
    fn read_back(&self, after: Option<&[u8]>, ours: Vec<Seen>) -> Result<Vec<Seen>> {
        if self.store.role == Role::Copy && self.kept.is_empty() {
            return Ok(Vec::new());
        }
        let framing: HashSet<Fact> =
            ours.iter().filter(|seen| seen.state == State::Framing).map(|seen| seen.key).collect();
        let contents =
            Contents::read(Some(self.adapter), &self.store.store.path, &self.store.store.shape, after, |key| {
                framing.contains(&key)
            })?;
        let (first, second) = if self.store.is_ours() { (&ours, &self.kept) } else { (&self.kept, &ours) };
        let mut known: HashMap<Fact, VecDeque<Seen>> = HashMap::new();
        first.iter().chain(second).for_each(|seen| known.entry(seen.key).or_default().push_back(*seen));
        let seen = contents.keys().map(|key| {
            known.get_mut(&key).and_then(VecDeque::pop_front).unwrap_or(Seen::new(key, key, State::Waiting))
        });
        Ok(seen.filter(|seen| self.store.role != Role::Copy || !seen.state.is_ours()).collect())
    }
}

/// The repo's version of a harness's own entry, if its brackets have been changed there. `found` has the same text.
fn amended_since(unit: &Unit, found: &Entry, tip: &Snapshot) -> Result<Option<Entry>> {
    let Some(own) = unit.draft.as_ref().filter(|own| stated(own).add_to(&found.details())) else { return Ok(None) };
    let copies = tip.copies_of(&found.path.scope(), own)?;
    // Under other headings, or among several, the entry may be about something else.
    Ok(<[Entry; 1]>::try_from(copies).ok().map(|[only]| only).filter(|only| {
        stated(own).add_to(&only.details()) && (unit.sections.is_empty() || unit.sections == only.headings.sections)
    }))
}
