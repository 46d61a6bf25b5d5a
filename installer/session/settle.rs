//! Sparing the next command the folders of notes that this one has found in step with the repo.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::Session;
use crate::native::settled::Settling;

impl Session<'_> {
    /// Reads the settled folders whose projects the command has changed since they were passed over.
    pub(super) fn read_overtaken_folders(&mut self) -> Result<()> {
        for settled in self.collected.values().flat_map(|collected| &collected.settled) {
            if settled.is_overtaken(&self.repos)? {
                return self.collect();
            }
        }
        Ok(())
    }

    pub(super) fn record_settled_folders(&self) -> Result<()> {
        if self.lock.is_none() {
            return Ok(());
        }
        for (at, collected) in self.collected.iter().filter(|(_, collected)| !collected.folders.is_empty()) {
            let harness = &self.harnesses[*at];
            if !harness.report.errors.is_empty() || harness.report.skipped.is_some() {
                continue;
            }
            let unsettled = harness.report.troubled_files().chain(self.written.iter().map(|path| &**path));
            let unsettled: HashSet<&Path> = unsettled.flat_map(Path::ancestors).collect();
            let settling = Settling::new(self.app, &self.repos, &harness.record)?;
            for folder in collected.folders.iter().filter(|folder| !unsettled.contains(folder.dir.as_path())) {
                if let Some(outside) = folder.outside() {
                    settling.record(&outside, &harness.record, harness.report.given.folders.contains(&folder.dir))?;
                }
            }
        }
        Ok(())
    }
}
