//! The latest commits, with each change tied to the page's rows.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::history::{Action, BEGUN, REVERTS, Record, Selection};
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
    records: Vec<(Record, Extras)>,
    is_cut: bool,
}

/// What a commit's events do not tell.
struct Extras {
    /// None for the user.
    author: Option<String>,
    descriptions: Vec<(RepoPath, [String; 2])>,
}

#[derive(Serialize)]
pub struct Commit {
    id: String,
    repo: u64,
    time: String,
    action: &'static str,
    by: Option<Masked>,
    /// Who made it, unless the user did.
    author: Option<Masked>,
    subject: Masked,
    /// A dream's own account.
    report: Option<Masked>,
    undoable: bool,
    undone: bool,
    /// Each note whose description it changed, with the old and the new.
    descriptions: Vec<(usize, [Masked; 2])>,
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
    let user = repo.user()?;
    let mut room = MOST_CHANGES;
    for revision in repo.revisions(tip)? {
        if history.records.len() == MOST_COMMITS || room == 0 {
            history.is_cut = true;
            break;
        }
        let record = repo.record_of(revision?, Selection { events: room, ..Selection::ALL })?;
        room -= record.events.len();
        history.is_cut |= record.events.len() < record.total();
        let revision = &record.revision;
        let author = repo.author_of(revision.id)?;
        let extras = Extras {
            author: (!author.is(&user)).then_some(author.name),
            descriptions: repo.descriptions_changed(revision)?,
        };
        history.records.push((record, extras));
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
        let mut undone = HashSet::new();
        for (record, extras) in &self.records {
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
            // A rewording is one change, which shows the new words beside the old.
            let reworded: HashSet<usize> = changes.iter().flat_map(|change| change.heirs.clone()).collect();
            let twice =
                changes.extract_if(.., |change| change.kind == "added" && reworded.contains(&change.row)).count();
            let revision = &record.revision;
            let message = &revision.message;
            let report = message.body.split(BEGUN).next().filter(|_| message.action == Action::Dream);
            let is_undone = undone.contains(&*revision.id.to_string());
            if !is_undone {
                undone.extend(message.body.split_once(REVERTS).and_then(|(_, rest)| rest.split(['.', ',']).next()));
            }
            let mut descriptions = Vec::new();
            for (path, texts) in &extras.descriptions {
                descriptions.push((catalogue.file(repo, path), texts.each_ref().map(Masked::of)));
            }
            commits.push(Commit {
                id: format!("{:.7}", revision.id),
                repo: repo.number(),
                time: revision.time.to_string(),
                action: message.action.name(),
                by: message.by.as_ref().map(Masked::of),
                subject: Masked::of(&message.subject),
                report: report.map(|report| Masked::of(report.trim())),
                undoable: revision.parents.len() == 1 && !open.read_only && !is_undone,
                undone: is_undone,
                descriptions,
                author: extras.author.as_ref().map(Masked::of),
                total: record.total() - twice,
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
