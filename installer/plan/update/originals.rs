//! Carrying the repo's forgetting, correcting and tidying over to a harness's own entries.

use std::collections::HashSet;

use anyhow::Result;
use memrepo_memory::Scope;
use memrepo_memory::dream::live_heirs;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Draft, Entry, Fact, Kind};
use memrepo_memory::repo::Snapshot;

use super::FileUpdate;
use crate::native::contents::{Edits, UNDER, Unit, stated};
use crate::native::{NativeFile, NativeFolder, Note};
use crate::plan::Planner;
use crate::render::{Candidate, Context, Gate};
use crate::report::Notice;
use crate::repos::{RepoId, Standing};
use crate::state::ledger::{Seen, State};

/// What the repo has done with a harness's own entry.
enum Fate {
    Unchanged,
    /// It has the same words with other brackets now.
    Amended(Entry),
    Removed,
    /// It was archived or filed in a note. These entries say it now, and are not in the harness's notes.
    Tidied(Vec<Entry>),
}

/// The part of a repo that a file's entries belong to.
struct Home<'a> {
    cx: Context<'a>,
    harness: &'static str,
    folder: Option<&'a NativeFolder>,
    repo: RepoId,
    gate: Gate<'a>,
    scope: &'a Scope,
}

impl Planner<'_> {
    /// Starts a file's update with what becomes of the harness's own units.
    /// `landed` are the dreams' results that the harness's earlier files have been given.
    pub(in crate::plan) fn update<'f>(
        &mut self,
        file: &'f NativeFile,
        landed: &mut HashSet<Fact>,
    ) -> Result<FileUpdate<'f>> {
        let folder = self.collected.folder_of(file);
        let adapter = self.harness.adapter();
        let repo = folder.map_or(RepoId::OWN, |folder| folder.repo);
        let home = Home {
            cx: self.cx,
            harness: adapter.name(),
            folder,
            repo,
            gate: self.cx.gate(repo).to(adapter.name()),
            scope: folder.map_or(&Scope::User, |folder| &folder.scope),
        };
        let mut update = FileUpdate { file, adapter, refill: self.refill, edits: Edits::new(), kept: Vec::new() };
        let mut tidied = Vec::new();
        for (at, (unit, seen)) in file.units().iter().zip(&file.judged).enumerate() {
            if seen.state.is_ours() {
                continue;
            }
            let is_collected = seen.state == State::Own && !file.is_abandoned();
            let fate = if is_collected { home.fate_of(file, unit, seen)? } else { Fate::Unchanged };
            match fate {
                Fate::Unchanged if seen.state == State::Dropped && file.spec.writable => {
                    update.edits.insert(at, Vec::new());
                }
                Fate::Unchanged => update.kept.push(*seen),
                // Nothing would stand in for what is only filed elsewhere.
                _ if !self.harness.may_be_given && self.cx.repos.still_hold(seen.fact)? => update.kept.push(*seen),
                Fate::Removed if !self.harness.may_be_given && unit.kind == Kind::IndexLine && file.spec.writable => {
                    home.leave_link(&mut update, at)?;
                }
                Fate::Tidied(_) if !file.spec.writable => update.kept.push(*seen),
                Fate::Tidied(heirs) => tidied.push((at, heirs)),
                _ if !file.spec.writable => {
                    update.kept.push(*seen);
                    self.report.note(Notice::StaleInFile { file: file.spec.path.clone(), line: unit.line });
                }
                fate => {
                    let successor = home.successor(&update, unit, seen, fate)?.filter(|it| self.harness.may_have(it));
                    update.replace(at, successor.and_then(|entry| home.as_native(&update, unit, &entry)));
                }
            }
        }
        home.land(&mut update, &tidied, landed);
        Ok(update)
    }
}

impl Home<'_> {
    fn fate_of(&self, file: &NativeFile, unit: &Unit, seen: &Seen) -> Result<Fate> {
        let repo = &self.cx.repos[self.repo];
        let standing = repo.standing(self.scope, seen.fact)?;
        let is_in_use = matches!(&standing, Standing::Current(entry) if !entry.path.is_archived());
        if !is_in_use && let Some(copy) = repo.archived(self.scope, seen.fact)? {
            let mut heirs = if file.spec.writable { live_heirs(&repo.tip, &copy)? } else { Vec::new() };
            // What has left the project is no longer for its index.
            heirs.retain(|heir| self.folder.is_none() || (heir.path.scope() == *self.scope && !self.is_in_note(heir)));
            return Ok(Fate::Tidied(heirs));
        }
        let index = self.scope.memory_file();
        Ok(match standing {
            Standing::Current(entry)
                if self.is_in_note(&entry) && repo.removals()?.departure(&index, seen.fact).is_some() =>
            {
                Fate::Tidied(Vec::new())
            }
            Standing::Current(entry) if seen.details != 0 => {
                amended_since(unit, &entry, &repo.tip)?.map_or(Fate::Unchanged, Fate::Amended)
            }
            Standing::Removed => match repo.removals()?.originals_of(seen.fact) {
                [] => Fate::Removed,
                originals => Fate::Tidied(self.own_among(originals)?),
            },
            _ => Fate::Unchanged,
        })
    }

    /// The entries with these texts that the harness has written.
    fn own_among(&self, facts: &[Fact]) -> Result<Vec<Entry>> {
        let mut own = Vec::new();
        for fact in facts {
            let entry = self.cx.repos[self.repo].tip.find(self.scope, *fact)?;
            own.extend(entry.filter(|it| it.authors().includes(self.harness) && it.path.is_inbox()));
        }
        Ok(own)
    }

    /// Takes from an index line what the repo no longer says, and puts none of the repo's words in its place.
    fn leave_link(&self, update: &mut FileUpdate, at: usize) -> Result<()> {
        let line = update.file.units()[at].draft.as_ref().map_or("", |draft| &draft.text);
        let hook = Pointer::parse(line).map_or("", |pointer| pointer.rest);
        let index = self.cx.repos[self.repo].tip.read(&self.scope.memory_file())?.unwrap_or_default();
        match self.folder.zip(self.folder.and_then(|folder| folder.target_of(line))) {
            Some((folder, note)) if !String::from_utf8_lossy(&index).contains(hook) => {
                let link = folder.line_to_native(&Draft::index_line(&format!("[[{}]]", note.link_target())));
                update.kept.push(Seen::new(link.fact(), link.fact(), State::Ignored));
                update.edits.insert(at, vec![link]);
            }
            _ => update.kept.push(update.file.judged[at]),
        }
        Ok(())
    }

    /// Whether an entry is in a note of the project that the harness will have, with that entry in it.
    fn is_in_note(&self, entry: &Entry) -> bool {
        let Some(folder) = self.folder else { return false };
        let takes_it = |note: &Note| {
            let is_written = if note.bytes.is_some() { note.is_replaceable } else { note.record.absence.is_none() };
            is_written && !note.record.declined.contains_key(&entry.fact)
        };
        !entry.path.is_inbox() && self.gate.check(entry).is_ok() && folder.note_at(&entry.path).is_none_or(takes_it)
    }

    /// Puts what a dream made of the harness's entries in their place. Where that cannot be given, or would not fit,
    /// the original stays, so that the harness never simply loses a fact.
    fn land(&self, update: &mut FileUpdate, tidied: &[(usize, Vec<Entry>)], landed: &mut HashSet<Fact>) {
        let file = update.file;
        let mut given = landed.clone();
        given.extend(update.kept.iter().map(|seen| seen.fact));
        let mut rewordings = Vec::new();
        for (at, heirs) in tidied {
            let native = |heir| self.as_native(update, &file.units()[*at], heir);
            match heirs.iter().map(native).collect::<Option<Vec<_>>>() {
                Some(drafts) if drafts.is_empty() => _ = update.edits.insert(*at, Vec::new()),
                Some(mut drafts) => {
                    drafts.retain(|(_, fact)| given.insert(*fact));
                    rewordings.push((*at, drafts));
                }
                None => update.kept.push(file.judged[*at]),
            }
        }
        if rewordings.is_empty() {
            return;
        }
        let before = update.their_text();
        for (at, drafts) in &rewordings {
            update.edits.insert(*at, drafts.iter().map(|(draft, _)| draft.clone()).collect());
        }
        let after = update.their_text();
        let is_no_longer = after.len() <= before.len() && after.lines().count() <= before.lines().count();
        let fits = file.is_ours() || update.limits().holds(&after) || is_no_longer;
        for (at, drafts) in rewordings {
            if !fits {
                update.edits.remove(&at);
                update.kept.push(file.judged[at]);
                continue;
            }
            for (draft, fact) in drafts {
                update.kept.push(Seen::new(draft.fact(), fact, State::Own).saying(Some(&draft)));
                landed.extend(self.folder.is_none().then_some(fact));
            }
        }
    }

    /// The entry or index line that takes a unit's place, unless the file has that already.
    fn successor(&self, update: &FileUpdate, unit: &Unit, seen: &Seen, fate: Fate) -> Result<Option<Entry>> {
        let repo = &self.cx.repos[self.repo];
        let is_there = |fact: Fact| {
            update.file.judged.iter().chain(&update.kept).any(|seen| seen.fact == fact && !seen.state.is_ours())
        };
        if let Some(line) = unit.draft.as_ref().filter(|draft| draft.kind == Kind::IndexLine)
            && let Some(note) = self.folder.and_then(|folder| folder.target_of(&line.text))
        {
            return Ok(repo.tip.index_lines(&note)?.into_iter().find(|line| !is_there(line.fact)));
        }
        let successor = match fate {
            Fate::Amended(entry) => Some(entry),
            _ => repo.removals()?.successor(&repo.tip, self.scope, seen.fact)?,
        };
        Ok(successor.filter(|entry| entry.fact == seen.fact || !is_there(entry.fact)))
    }

    /// An entry as it would stand in the place of `unit`, with its hash in the repo, if the harness can take it.
    fn as_native(&self, update: &FileUpdate, unit: &Unit, entry: &Entry) -> Option<(Draft, Fact)> {
        let mut candidate = Candidate::of(self.gate, entry);
        if unit.draft.as_ref().is_some_and(|draft| draft.meta.get(UNDER).is_some()) {
            candidate = candidate.with_heading_inside();
        }
        let draft =
            candidate.admitted(&|text| update.adapter.admit(text)).ok().filter(|draft| update.can_hold(draft))?;
        let draft = match self.folder {
            Some(folder) => folder.line_to_native(&draft),
            None => draft.into_inner(),
        };
        Some((draft, entry.fact))
    }
}

impl FileUpdate<'_> {
    /// Puts a successor in the place of the unit `at`. With none, or no room for it, the unit is only removed.
    fn replace(&mut self, at: usize, successor: Option<(Draft, Fact)>) {
        if let Some((draft, fact)) = successor {
            let seen = Seen::new(draft.fact(), fact, State::Own).saying(Some(&draft));
            self.edits.insert(at, vec![draft]);
            if self.file.is_ours() || self.limits().holds(&self.their_text()) {
                self.kept.push(seen);
                return;
            }
        }
        self.edits.insert(at, Vec::new());
    }
}

/// The repo's version of a harness's own entry, if its brackets have been changed there. `found` has the same text.
fn amended_since(unit: &Unit, found: &Entry, tip: &Snapshot) -> Result<Option<Entry>> {
    let Some(own) = unit.draft.as_ref().filter(|own| stated(own).add_to(&found.details())) else { return Ok(None) };
    // Among several, or under other headings, the entry may be about something else.
    let Ok([only]) = <[Entry; 1]>::try_from(tip.copies_of(&found.path.scope(), own)?) else { return Ok(None) };
    let is_in_its_place = unit.sections.is_empty() || unit.sections == only.headings.sections;
    Ok((is_in_its_place && stated(own).add_to(&only.details())).then_some(only))
}
