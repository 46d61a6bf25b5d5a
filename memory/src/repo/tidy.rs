//! What must go, or be reworded, once an entry has gone.

use anyhow::Result;

use super::{Snapshot, summary};
use crate::format::{Entry, Kind, Metadata};

impl Snapshot {
    /// Takes out what only made sense beside entries that have gone.
    pub(super) fn tidy_after(&mut self, gone: &[Entry]) -> Result<()> {
        for dispute in gone.iter().filter_map(|entry| entry.dispute()) {
            let rest: Vec<Entry> =
                self.disputed()?.into_iter().filter(|entry| entry.dispute() == Some(dispute)).collect();
            if rest.len() == 1 {
                self.retag(&rest, |meta| meta.remove(Metadata::DISPUTED))?;
            }
        }
        for entry in gone.iter().filter(|entry| entry.path != entry.path.scope().memory_file()) {
            let Some(document) = self.document(&entry.path)? else { continue };
            let line = self.index_line(&entry.path)?;
            let Some(lead) = document.entries().next() else {
                if document.blocks().iter().all(|block| matches!(block.kind, Kind::Heading(_) | Kind::Frontmatter)) {
                    self.delete(&entry.path);
                    self.edit(line.as_slice(), |_| Vec::new())?;
                }
                continue;
            };
            // A one-fact note repeats the fact in its description and index line, and those reach prompts.
            let mut front = document.frontmatter();
            let was_lead = front.get("name").is_some()
                && entry.document.entries().next().is_some_and(|first| first.fact == entry.fact);
            let old = crate::format::normalise(&entry.text);
            let summary = summary(&lead.text);
            if front.get("description").is_some_and(|description| was_lead || description.contains(&old)) {
                front.set("description", &summary);
                self.set_frontmatter(&entry.path, &front)?;
            }
            if line.is_some_and(|line| was_lead || (old.contains(' ') && line.text.contains(&old))) {
                self.index(&entry.path, Some(&format!("— {summary}")))?;
            }
        }
        Ok(())
    }
}
