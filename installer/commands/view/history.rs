//! The latest commits, with each change tied to the page's rows.

use std::path::Path;

use anyhow::Result;
use memrepo_memory::history::{Action, BEGUN, Record, Selection};
use memrepo_memory::repo::Repo;
use serde::Serialize;

use super::Masked;
use super::catalogue::Catalogue;
use crate::app::output::count;
use crate::repos::RepoId;
use crate::session::Session;

/// For each repo.
const MOST_COMMITS: usize = 500;
const MOST_CHANGES: usize = 30_000;

/// Newest first.
#[derive(Default)]
pub struct History {
    records: Vec<Record>,
    is_cut: bool,
}

#[derive(Serialize)]
pub struct Commit {
    id: String,
    repo: u64,
    time: String,
    action: &'static str,
    by: Option<Masked>,
    subject: Masked,
    /// A dream's own account.
    report: Option<Masked>,
    undoable: bool,
    /// Counts the changes that the page lacks too.
    total: usize,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    kind: &'static str,
    row: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<usize>,
    /// The entries that say it now, after a dream.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    heirs: Vec<usize>,
}

pub fn read(root: &Path) -> Result<History> {
    let repo = Repo::open(root)?;
    let mut history = History::default();
    let Some(tip) = repo.head()? else { return Ok(history) };
    let mut room = MOST_CHANGES;
    for revision in repo.revisions(tip)? {
        if history.records.len() == MOST_COMMITS || room == 0 {
            history.is_cut = true;
            break;
        }
        let record = repo.record_of(revision?, Selection { events: room, ..Selection::ALL })?;
        room -= record.events.len();
        history.is_cut |= record.events.len() < record.total();
        history.records.push(record);
    }
    Ok(history)
}

impl History {
    pub fn for_page(
        &self,
        session: &Session,
        repo: RepoId,
        catalogue: &mut Catalogue,
        gaps: &mut Vec<String>,
    ) -> Result<Vec<Commit>> {
        let open = &session.repos[repo];
        let mut commits = Vec::new();
        for record in &self.records {
            let mut changes = Vec::with_capacity(record.events.len());
            let mut heirs = Vec::new();
            for event in &record.events {
                let Some(row) = catalogue.row_as_of(open, repo, &event.entry)? else { continue };
                let was = event.was.as_ref().map(|was| catalogue.row_as_of(open, repo, was)).transpose()?.flatten();
                if event.change == "archived" {
                    heirs.push((changes.len(), &event.heirs));
                }
                changes.push(Change { kind: event.change, row, was, heirs: Vec::new() });
            }
            // The new wording may be a later change of the same commit, so it has a row only now.
            for (at, facts) in heirs {
                changes[at].heirs = facts.iter().filter_map(|fact| catalogue.row_saying(repo, *fact)).collect();
            }
            let revision = &record.revision;
            let message = &revision.message;
            let report = message.body.split(BEGUN).next().filter(|_| message.action == Action::Dream);
            commits.push(Commit {
                id: format!("{:.7}", revision.id),
                repo: repo.number(),
                time: revision.time.to_string(),
                action: message.action.name(),
                by: message.by.as_ref().map(Masked::of),
                subject: Masked::of(&message.subject),
                report: report.map(|report| Masked::of(report.trim())),
                undoable: revision.parents.len() == 1 && !open.read_only,
                total: record.total(),
                changes,
            });
        }
        if self.is_cut {
            gaps.push(format!(
                "The history of {} is cut after its latest {}. `memrepo log{}` has the rest.",
                session.app.show(&open.root),
                count(commits.len(), "commit", "commits"),
                open.flag()
            ));
        }
        Ok(commits)
    }
}
