//! The part of the check that concerns whole files.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Problem;
use crate::lint::{self, Finding, Rule};
use crate::repo::{Snapshot, new_secrets};
use crate::{RepoPath, Scope, project};

/// Faults that leave nothing to compare entry by entry.
pub(super) fn check(base: &Snapshot, work: &Snapshot) -> Result<Vec<Problem>> {
    let ids = |snapshot: &Snapshot| work.edited().filter_map(|path| snapshot.blob_id(path)).collect::<HashSet<_>>();
    let (before, after, mut problems) = (ids(base), ids(work), Vec::new());
    let scopes: HashSet<Scope> = base.paths().map(RepoPath::scope).chain([Scope::User]).collect();
    for path in work.edited() {
        let mut refuse = |line, why: &str| problems.push(Problem::new(path, line, why));
        let (old, new) = (base.document(path)?, work.document(path)?);
        if *path == RepoPath::root() && !work.exists(path) {
            refuse(1, "is gone, and every memory repo needs it: put it back");
        } else if !scopes.contains(&path.scope()) {
            refuse(1, "is in a project that the repo does not have, where nothing would load it: put it elsewhere");
        } else if let Some(cause) = work.editable(path).err().filter(|_| !base.exists(path) || old.is_some()) {
            refuse(1, &cause.root_cause().to_string());
        } else if (old.is_none() && base.blob_id(path).is_some_and(|id| !after.contains(&id)))
            || (new.is_none() && work.blob_id(path).is_some_and(|id| !before.contains(&id)))
        {
            refuse(1, "is not a note, so a dream may move it but not add, change or remove it");
        }
        let [was, is] = [old, new].map(|document| document.and_then(|found| found.frontmatter().get(project::KEY)));
        if project::is_project_index(path) && was != is {
            refuse(1, "no longer names the same project: put its `project:` line back as it was");
        }
        for secret in new_secrets(base.read(path)?.as_slice(), &work.read(path)?.unwrap_or_default()) {
            refuse(secret.line, &format!("holds a secret ({}): take it out", secret.kind));
        }
    }
    Ok(problems)
}

/// What `lint` finds that it did not find before. A fault that only moved with its entry is not new.
pub(super) fn new_findings(base: &Snapshot, work: &Snapshot) -> Result<Vec<Problem>> {
    let grave = |snapshot: &Snapshot| -> Result<Vec<Finding>> {
        let is_mild = |rule| matches!(rule, Rule::Duplicate | Rule::OverlongMemory | Rule::UnindexedNote);
        Ok(lint::check(snapshot)?.into_iter().filter(|found| !is_mild(found.rule)).collect())
    };
    let mut findings = grave(work)?;
    let mut known: HashMap<(&str, String), usize> = HashMap::new();
    if !findings.is_empty() {
        grave(base)?.into_iter().for_each(|found| *known.entry((found.rule.into(), found.message)).or_default() += 1);
    }
    findings.retain(|found| {
        let left = known.get_mut(&(found.rule.into(), found.message.clone())).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_none()
    });
    let problem = |found: Finding| Problem::new(found.path, found.line, format!("{}; {}", found.message, found.hint));
    Ok(findings.into_iter().map(problem).collect())
}
