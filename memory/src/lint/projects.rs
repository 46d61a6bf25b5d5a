//! Folders under `projects/` that say they are one project.

use anyhow::Result;

use super::{Finding, Repair, Rule};
use crate::project::{Projects, Split};
use crate::repo::Snapshot;

pub(super) fn check(snapshot: &Snapshot) -> Result<Vec<Finding>> {
    let finding = |split: &Split| {
        let message = format!("{} is the same project, and only one of the two is served", split.into.prefix());
        let hint = format!("move {split}, or correct `project:`");
        Finding::new(split.from.memory_file(), 1, Rule::SplitProject, message, hint).fixable(true)
    };
    Ok(Projects::of(snapshot)?.splits().iter().map(finding).collect())
}

pub(super) fn unite(snapshot: &mut Snapshot) -> Result<Vec<Repair>> {
    let splits = Projects::of(snapshot)?.splits();
    let repair = |split: Split| {
        snapshot.unite(&split)?;
        let message = format!("moved {split}");
        Ok(Repair { path: split.from.memory_file(), line: 1, rule: Rule::SplitProject, message })
    };
    splits.into_iter().map(repair).collect()
}
