//! A note of ours with a project's own entries, for a harness that would wipe them from its index.

use anyhow::Result;
use memrepo_adapters::IndexKind;
use memrepo_memory::RepoPath;

use crate::native::{NativeFolder, checksum};
use crate::plan::Planner;
use crate::render::briefing::Briefing;

impl Planner<'_> {
    pub(super) fn plan_facts_note(&mut self, folder: &NativeFolder) -> Result<()> {
        let IndexKind::Regenerated { note, template } = folder.format.index_kind() else { return Ok(()) };
        let repo = &self.cx.repos[folder.repo];
        let gate = self.gate_of(folder);
        let mut text = None;
        if !self.is_leaving() && !folder.is_former && gate.is_open() {
            let briefing = Briefing::of(gate, &repo.root, &repo.tip, &folder.scope)?;
            text = briefing.facts_as_note(self.cx, template)?;
        }
        let file = RepoPath::new(note)?.to_path(&folder.dir);
        if !folder.unreadable.iter().any(|obstacle| file.starts_with(obstacle)) {
            self.generated.push((file, text.as_deref().map(checksum::appended_to), text.is_some()));
        }
        Ok(())
    }
}
