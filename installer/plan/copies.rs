//! The folder with copies of the user-wide notes.

use std::path::Path;

use anyhow::Result;
use memrepo_memory::RepoPath;
use serde_json::json;

use super::Planner;
use super::update::FileUpdate;
use crate::app::routing::ExcludedPlaces;
use crate::native::{FileKind, NativeFile};
use crate::render::copies;
use crate::report::NotePlacement;
use crate::repos::RepoId;
use crate::state::ledger::State;

impl Planner<'_> {
    /// `unclaimed` are the files in the folder now. Those that no copy is wanted in are emptied of our text.
    pub(super) fn plan_copies(&mut self, mut unclaimed: Vec<FileUpdate>) -> Result<()> {
        if let Some(described) = &self.harness.layout.copies
            && !self.is_leaving()
        {
            let (cx, adapter) = (self.cx, self.harness.adapter());
            let (wanted, past_the_limit) = copies::wanted(described, adapter, cx)?;
            let mut left_out = Vec::new();
            let mut names = Vec::new();
            let written =
                self.collected.files.iter().filter(|file| file.kind == FileKind::Plain).flat_map(|file| &file.judged);
            let own = written.filter(|seen| seen.state == State::Own).map(|seen| seen.fact).collect();
            let excluded = ExcludedPlaces::of(cx.app, &self.inputs.excluded);
            let skipped = copies::Skipped { own: &own, excluded: &excluded };
            let exclusions = excluded.version();
            for copy in &wanted {
                let render =
                    |file: &NativeFile| copies::render(described, copy, adapter, file, skipped, cx, &mut left_out);
                let present = unclaimed.iter().find(|update| update.file.spec.path == copy.file);
                let dropped = present.iter().flat_map(|update| &update.file.state.declined).copied().collect();
                if self.plan_copy(&copy.file, Some(copy.source ^ exclusions), &mut unclaimed, render)? {
                    self.report.given.notes.push(NotePlacement::copy(RepoId::OWN, &copy.note, &copy.file, dropped));
                    names.push(&copy.name);
                }
            }
            if let Some((name, template)) = described.index {
                let render = |_: &NativeFile| cx.templates.render(template, json!({ "names": names })).map(Some);
                self.plan_copy(&described.dir.join(name), None, &mut unclaimed, render)?;
            }
            let given = &mut self.report.given;
            given.placements.append(&mut left_out);
            given.copies = names.len();
            let is_others = |note: &RepoPath| note.learned_from() != Some(adapter.name());
            given.uncopied = past_the_limit
                + wanted.iter().filter(|copy| is_others(&copy.note) && !names.contains(&&copy.name)).count();
        }
        for update in unclaimed {
            update.own(None, None, &mut self.plan)?;
        }
        Ok(())
    }

    /// Returns whether the folder will have the copy. `source` changes when its text would.
    fn plan_copy(
        &mut self,
        path: &Path,
        source: Option<u64>,
        unclaimed: &mut Vec<FileUpdate>,
        render: impl FnOnce(&NativeFile) -> Result<Option<String>>,
    ) -> Result<bool> {
        let new = NativeFile::new_copy(path);
        let update = match unclaimed.iter().position(|update| update.file.spec.path == path) {
            Some(at) => unclaimed.swap_remove(at),
            // Something is there that could not be read, such as a link.
            None if path.symlink_metadata().is_ok() => return Ok(false),
            None => self.update(&new, &mut Default::default())?,
        };
        let is_untouched = update.file.contents.is_none();
        if source.is_some() && is_untouched && update.file.state.source == source {
            return Ok(true);
        }
        let text = render(update.file)?;
        update.own(text.as_deref(), source, &mut self.plan)?;
        Ok(text.is_some())
    }
}
