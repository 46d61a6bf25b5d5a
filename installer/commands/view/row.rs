//! One entry, as the page has it.

use std::sync::Arc;

use memrepo_memory::RepoPath;
use memrepo_memory::format::filler::{self, Lead};
use memrepo_memory::format::{Document, Entry, EntryId, Identity, Kind, Metadata};
use serde::Serialize;

use super::Masked;
use super::markup::Node;

/// An entry as it is, or as it once was.
#[derive(Serialize)]
pub struct Row {
    pub id: EntryId,
    pub file: usize,
    pub text: Masked,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markup: Option<Vec<Node>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Masked>,
    /// None for a wording that is no longer there.
    #[serde(flatten)]
    pub present: Option<Present>,
}

#[derive(Serialize)]
pub struct Present {
    line: usize,
    /// Its place among the `reaches`.
    pub reach: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    added: Option<Masked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    under: Option<Masked>,
    /// What introduces its list. `Force-push` means the opposite without `Never do any of these:`.
    #[serde(skip_serializing_if = "Option::is_none")]
    lead: Option<Masked>,
    /// Its marker in a list: empty for a bullet, or such as `2.`.
    #[serde(skip_serializing_if = "Option::is_none")]
    marker: Option<Masked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Masked>,
    /// The files that it cites and its project no longer has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gone: Option<Masked>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<&'static str>,
}

impl Row {
    pub fn new(id: EntryId, file: usize, text: &str, source: Option<&str>) -> Self {
        Self { id, file, text: Masked::of(text), markup: None, source: source.map(Masked::of), present: None }
    }

    /// A row for each entry of a file, with all that the file alone can tell: no markup and no reach yet.
    pub fn all_in(file: usize, path: &RepoPath, document: &Arc<Document>) -> Vec<(Identity, Self)> {
        let mut rows = Vec::new();
        for (entry, lead) in Entry::blocks_of(path, document).zip(filler::leads(document)) {
            if entry.kind.is_entry() {
                let identity = entry.identity();
                let mut row = Self::new(identity.id(), file, &entry.text, entry.source().as_deref());
                row.present = Some(Present::of(&entry, lead));
                rows.push((identity, row));
            }
        }
        rows
    }
}

impl Present {
    fn of(entry: &Entry, lead: Lead) -> Self {
        let flags = [
            ("disputed", entry.dispute().is_some()),
            // These tell what else a `forget` or a `move` takes along.
            ("explains", entry.leans_on_previous()),
            ("next_step", entry.kind == Kind::Item && filler::is_next_step(&entry.document, entry.index)),
            ("leads", matches!(lead, Lead::Gives)),
            ("led", matches!(lead, Lead::Under(_))),
        ];
        let lead = match lead {
            Lead::Under(words) => Some(words),
            _ => entry.headings.sections.last().map(String::as_str).filter(|heading| filler::is_lead_in(heading)),
        };
        let is_detail = |key: &str| !Metadata::is_provenance(key) && ![Metadata::DISPUTED, "became"].contains(&key);
        let details =
            entry.meta.pairs().filter(|(key, _)| is_detail(key)).map(|(key, value)| format!("{key}: {value}"));
        let unless_empty = |text: String| (!text.is_empty()).then(|| Masked::of(text));
        let is_numbered = entry.raw().trim_ascii_start().first().is_some_and(u8::is_ascii_digit);
        let number = if is_numbered { entry.draft().number.map(Masked::of) } else { None };
        Self {
            line: entry.line,
            reach: 0,
            added: entry.added().map(Masked::of),
            under: unless_empty(entry.headings.sections.join(" › ")),
            lead: lead.map(Masked::of),
            marker: (entry.kind == Kind::Item).then(|| number.unwrap_or_default()),
            details: unless_empty(details.collect::<Vec<_>>().join("; ")),
            gone: None,
            flags: flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).collect(),
        }
    }
}

/// One sentence in two notes is two facts with one id, which `forget` refuses. Each gets the id for its note alone.
pub fn tell_twins_apart(rows: &mut [Row], identities: &[Identity]) {
    let mut places: Vec<usize> = (0..rows.len()).collect();
    places.sort_unstable_by_key(|at| rows[*at].id);
    for twins in places.chunk_by(|one, next| identities[*one].id() == identities[*next].id()) {
        if !Identity::are_one(twins.iter().map(|at| identities[*at])) {
            for at in twins {
                rows[*at].id = identities[*at].id_in_note();
            }
        }
    }
}
