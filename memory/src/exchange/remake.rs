//! Making an unpushed commit again with some of its text left out, so that its message does not quote that either.

use anyhow::Result;
use git2::Oid;

use crate::format::Fact;
use crate::history::Action;
use crate::repo::{Repo, Snapshot};

impl Repo {
    /// No branch moves. If the commit would change nothing, the result is its parent.
    pub(super) fn remake(&self, original: Oid, files: &mut Snapshot, parents: &[Oid]) -> Result<Oid> {
        let mut revision = self.revision(original)?;
        let copy = self.recommit(&revision, files, parents)?;
        let quotes = matches!(revision.message.action, Action::Remember | Action::Correct | Action::Dream);
        if !quotes || parents.contains(&copy) || self.facts_changed(copy)? == self.facts_changed(original)? {
            return Ok(copy);
        }
        revision.message = revision.message.without_quotes();
        self.recommit(&revision, files, parents)
    }

    fn facts_changed(&self, commit: Oid) -> Result<Vec<Fact>> {
        let parent = self.revision(commit)?.parents.first().copied();
        let changes = self.changes_roughly(parent, commit)?;
        Ok(changes.iter().flat_map(|change| change.entries()).map(|entry| entry.fact).collect())
    }
}
