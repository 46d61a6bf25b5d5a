//! The files with user-wide memory: a digest in a file or block of ours, or entries among a harness's own.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use memrepo_memory::atomic;
use memrepo_memory::format::Document;
use memrepo_memory::format::{Draft, Fact};

use super::Planner;
use super::embedded::Embedding;
use super::update::{FILL, FileUpdate};
use crate::native::block;
use crate::native::{FileKind, checksum};
use crate::render::digest::{self, Filter, Room, Target};
use crate::report::{Notice, PromptKind, Usage};

/// The pointer to the repo is worth more than an entry, so it may fill a list further.
const POINTER_FILL: usize = 90;

impl Planner<'_> {
    /// Plans every file but the copies, in order.
    pub(super) fn plan_files(&mut self, updates: &[FileUpdate]) -> Result<()> {
        let adapter = self.harness.adapter();
        let mut native: HashSet<Fact> = HashSet::new();
        let mut declined: HashSet<Fact> = HashSet::new();
        for update in updates.iter().filter(|update| update.file.kind == FileKind::Plain) {
            if update.file.is_ours() || update.file.state.is_master || adapter.loads(&update.file.spec.path) {
                native.extend(update.kept.iter().map(|seen| seen.fact));
            }
            declined.extend(&update.file.state.declined);
        }
        let blocks = updates.iter().map(|update| &update.file.spec).filter(|spec| spec.shape.is_block());
        let layout = &self.harness.layout;
        let others = layout.all_loaded().filter(|file| updates.iter().all(|update| update.file.spec.path != **file));
        for file in blocks.map(|spec| &spec.path).chain(others) {
            native.extend(users_rules(file));
        }
        let filter = Filter { native: &native, declined: &declined };
        let pointer = self.place_pointer(updates)?;
        for (at, update) in updates.iter().enumerate() {
            let index = self.harness.layout.index_of_files.as_deref();
            if let Some(folder) = self.collected.folder_of(update.file)
                && update.file.spec.outlet.is_some()
            {
                self.plan_project(folder, update)?;
                self.cx.repos[folder.repo].tip.release_scope(&folder.scope);
            } else if let Some(index) = index.filter(|index| update.changes_note_under(index)) {
                self.plan_listed_note(update, index)?;
            } else if update.file.is_ours() {
                self.plan_digest(update, &filter)?;
            } else {
                let pointer = pointer.as_ref().filter(|(chosen, _)| *chosen == at).map(|(_, text)| text.as_str());
                self.plan_shared(update, pointer, &filter)?;
            }
        }
        self.plan_inline(&native)?;
        self.report.given.native = native;
        Ok(())
    }

    /// Plans the digest that goes into a setting. What the harness dropped from its files for lack of room fits there.
    fn plan_inline(&mut self, native: &HashSet<Fact>) -> Result<()> {
        let Some(inline) = &self.harness.layout.inline else { return Ok(()) };
        let adapter = self.harness.adapter();
        let is_wanted = !self.is_leaving() && self.cx.app.config.options(adapter.name()).inline;
        if !is_wanted && !Embedding::is_in(&inline.path) {
            return Ok(());
        }
        let embedding = Embedding::read(self.cx.app, &inline.path, inline.carrier)?;
        if embedding.is_edited() {
            self.report.note(Notice::BlockEdited(inline.path.clone()));
            return Ok(());
        }
        let mut text = None;
        if is_wanted {
            let room = Room(inline.outlet.limits.clone());
            let target = Target { file: &inline.path, outlet: &inline.outlet, escape: &inline.admit, room };
            let filter = Filter { native, declined: &HashSet::new() };
            text = digest::render(self.cx, target, self.inputs, &filter, &mut self.report.given)?;
        }
        self.plan.writes.extend(embedding.set(self.cx.app, text.as_deref())?);
        Ok(())
    }

    fn plan_digest(&mut self, update: &FileUpdate, filter: &Filter) -> Result<()> {
        let spec = &update.file.spec;
        let mut text = None;
        if let Some(outlet) = &spec.outlet
            && self.serves(update)
        {
            let escape = |text: &str| self.harness.admit_to(&spec.path, text);
            let target = Target { file: &spec.path, outlet, escape: &escape, room: update.room(&self.plan)? };
            text = digest::render(self.cx, target, self.inputs, filter, &mut self.report.given)?;
            if text.is_none() {
                self.report.note(Notice::NoRoomForDigest(spec.path.clone()));
            }
        }
        update.own(text.as_deref().map(checksum::appended_to).as_deref(), None, &mut self.plan)
    }

    /// Plans a file that the harness writes to as well.
    fn plan_shared(&mut self, update: &FileUpdate, pointer: Option<&str>, filter: &Filter) -> Result<()> {
        let spec = &update.file.spec;
        if !self.serves(update) || !spec.outlet.as_ref().is_some_and(|outlet| outlet.entries) {
            let text = update.share(pointer, &[], filter, &mut self.plan, &mut self.report.given)?;
            if spec.outlet.is_some() && !text.is_empty() {
                self.report.given.prompts.push(update.prompt(PromptKind::Shared, text));
            }
            return Ok(());
        }
        let sections: Vec<_> =
            self.inputs.sections().into_iter().filter(|(section, _)| section.is_user_wide()).collect();
        let text = update.share(pointer, &sections, filter, &mut self.plan, &mut self.report.given)?;
        self.report.given.has_digest = true;
        if let Some(limit) = update.limits().0.first() {
            let usage = Usage { used: limit.unit.measure(&text), limit: *limit };
            if !limit.percent(FILL).holds(&update.their_text()) {
                self.report.note(Notice::Full { file: spec.path.clone(), usage });
            }
            self.report.given.usage = Some(usage);
        }
        self.report.given.prompts.push(update.prompt(PromptKind::Shared, text));
        Ok(())
    }

    /// The pointer to the repo, and the list that gets it: the first where it fits with ease, else the first where it fits at all.
    fn place_pointer(&mut self, updates: &[FileUpdate]) -> Result<Option<(usize, String)>> {
        let mut lists = Vec::new();
        for (at, update) in updates.iter().enumerate() {
            if let Some(outlet) = &update.file.spec.outlet
                && update.file.is_list()
                && self.serves(update)
            {
                lists.push((at, digest::pointer(self.cx, outlet)?));
            }
        }
        for percent in [FILL, POINTER_FILL] {
            for (at, text) in &lists {
                let update = &updates[*at];
                let with_pointer = update.their_text() + &update.cost(&Draft::bullet(text)).unwrap_or_default();
                if update.limits().percent(percent).holds(&with_pointer) {
                    return Ok(Some((*at, text.clone())));
                }
            }
        }
        if !lists.is_empty() {
            self.report.note(Notice::NoRoomForPointer);
        }
        Ok(None)
    }
}

/// What the user has written in a file that the harness loads, around any block of ours.
pub fn users_rules(file: &Path) -> Vec<Fact> {
    let bytes = atomic::read(file).ok().flatten().unwrap_or_default();
    let document = block::take_out(&bytes, b"").ok().and_then(|theirs| Document::parse(theirs).ok());
    document.iter().flat_map(Document::entries).map(|entry| entry.fact).collect()
}
