//! What waits for a decision. Text that is held has not been let into the repo, so the page only says where it is.

use std::collections::HashMap;

use anyhow::Result;
use memrepo_memory::Scope;
use memrepo_memory::format::{Entry, EntryId};
use serde::Serialize;

use super::Masked;
use super::catalogue::Catalogue;
use crate::commands::review::question::{self, Kind};
use crate::render::Gate;
use crate::render::changed::Changed;
use crate::repos::RepoId;
use crate::session::{Named, Session};

#[derive(Serialize)]
pub struct QuestionData {
    id: EntryId,
    kind: Kind,
    place: Masked,
    /// Its first line in `review`, less the id.
    reason: Masked,
    /// What `--keep` and `--drop` would do.
    choices: Vec<Masked>,
    /// For a secret, the file and line that `harmless` takes.
    secret_at: Option<Masked>,
    rows: Vec<usize>,
}

pub fn all(session: &Session, catalogue: &Catalogue) -> Result<Vec<QuestionData>> {
    let disputes = session.disputes()?.into_iter().map(|dispute| (dispute.id, Named::Dispute(dispute)));
    let items = session.items().map(|(_, item)| (item.id, Named::Item(item.clone())));
    let subjects: HashMap<EntryId, Named> = disputes.chain(items).collect();
    let mut all = Vec::new();
    for question in question::all(session)? {
        let mut rows = Vec::new();
        if let Some((repo, entries)) = session.entries_of(&subjects[&question.id])? {
            rows.extend(entries.iter().filter_map(|entry| catalogue.row_of(repo, entry)));
        }
        let heading = question.shown.lines().next().unwrap_or_default();
        let (path, line) = (question.json["path"].as_str().unwrap_or_default(), question.json["line"].as_u64());
        all.push(QuestionData {
            id: question.id,
            kind: question.kind,
            place: Masked::of(&question.file),
            reason: Masked::of(heading.split_once("  ").map_or(heading, |(_, reason)| reason)),
            choices: question.choices.lines().map(|line| Masked::of(line.trim())).collect(),
            secret_at: question.is_secret.then(|| Masked::of(format!("{path}:{}", line.unwrap_or(1)))),
            rows,
        });
    }
    Ok(all)
}

/// For the user and in every project.
pub fn outdated(session: &Session, catalogue: &Catalogue) -> Result<Vec<[usize; 2]>> {
    let (own, gate) = (session.repos.own(), Gate::of_authors(&session.app.config));
    let projects: Vec<Scope> = own.projects()?.iter().map(|(scope, _)| scope.clone()).collect();
    let Changed(pairs) = Changed::find(gate, &own.root, &own.tip, &projects)?;
    let row = |entry: &Entry| catalogue.row_of(RepoId::OWN, entry);
    Ok(pairs.iter().filter_map(|[old, new]| Some([row(old)?, row(new)?])).collect())
}
