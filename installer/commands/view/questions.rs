//! What waits for a decision. Text that is held has not been let into the repo, so the page only says where it is.

use anyhow::Result;
use memrepo_memory::format::EntryId;
use serde::Serialize;

use super::Masked;
use super::catalogue::Catalogue;
use crate::commands::review::question::{self, Kind};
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
    keepable: bool,
    rows: Vec<usize>,
}

pub fn all(session: &Session, catalogue: &Catalogue) -> Result<Vec<QuestionData>> {
    let disputes = session.disputes()?.into_iter().map(|dispute| (dispute.id, Named::Dispute(dispute)));
    let items = session.items().map(|(_, item)| (item.id, Named::Item(item.clone())));
    let subjects: std::collections::HashMap<EntryId, Named> = disputes.chain(items).collect();
    let mut all = Vec::new();
    for question in question::all(session)? {
        let mut rows = Vec::new();
        if let Some((repo, entries)) = session.entries_of(&subjects[&question.id])? {
            rows.extend(entries.iter().filter_map(|entry| catalogue.row_of(repo, entry)));
        }
        let heading = question.shown.lines().next().unwrap_or_default();
        all.push(QuestionData {
            id: question.id,
            kind: question.kind,
            place: Masked::of(&question.file),
            reason: Masked::of(heading.split_once("  ").map_or(heading, |(_, reason)| reason)),
            choices: question.choices.lines().map(|line| Masked::of(line.trim())).collect(),
            keepable: !question.is_secret,
            rows,
        });
    }
    Ok(all)
}
