//! Moving entries to `archive/YYYY-MM.md`, each with its sources and the place that it came from.

use std::collections::HashSet;

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;

use super::{Mention, is_expired, is_fixed, live_entries};
use crate::RepoPath;
use crate::format::{Entry, Kind, Metadata, link};
use crate::lint::provenance;
use crate::repo::{Placed, Snapshot};

/// The key that gives an archived entry's file and headings, as `path#heading`.
pub(super) const FROM: &str = "from";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    Expired,
    Overflow,
}

#[derive(Debug, Serialize)]
pub struct Archived {
    #[serde(flatten)]
    pub entry: Mention,
    pub reason: Reason,
}

pub(super) fn retire(snapshot: &mut Snapshot, today: Date, max_lines: Option<usize>) -> Result<Vec<Archived>> {
    let mut expired = live_entries(snapshot)?;
    expired.retain(|entry| is_expired(entry, today) && may_go(entry));
    let mut gone: Vec<_> = take_out(snapshot, &expired)?.into_iter().map(|entry| (entry, Reason::Expired)).collect();
    if let Some(most) = max_lines {
        // Topic notes are read on demand, so their length costs a prompt nothing.
        let loaded: Vec<RepoPath> =
            snapshot.paths().filter(|path| path.is_inbox() && !path.is_archived()).cloned().collect();
        for path in loaded {
            let excess = overflow(snapshot, &path, most)?;
            gone.extend(take_out(snapshot, &excess)?.into_iter().map(|entry| (entry, Reason::Overflow)));
        }
    }
    put(snapshot, gone.iter().map(|(entry, _)| entry), today)?;
    Ok(gone.iter().map(|(entry, reason)| Archived { entry: Mention::of(entry), reason: *reason }).collect())
}

/// An entry, and the paragraphs after it that only explain it.
fn with_explanations(entry: &Entry) -> impl Iterator<Item = Entry> {
    let after = (entry.index + 1..entry.document.blocks().len()).map(|index| Entry { index, ..entry.clone() });
    std::iter::once(entry.clone()).chain(after.take_while(|next| next.leans_on_previous()))
}

/// Damaged text would reach the archive with `?` in place of its bytes.
fn may_go(entry: &Entry) -> bool {
    !entry.leans_on_previous() && with_explanations(entry).all(|part| !is_fixed(&part) && !part.damaged)
}

/// The entries that must go for a file to fit: the oldest first, and then those with no date, from the end.
fn overflow(snapshot: &Snapshot, path: &RepoPath, most: usize) -> Result<Vec<Entry>> {
    let Some(document) = snapshot.document(path)? else { return Ok(Vec::new()) };
    let lines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes.trim_ascii_end()).count() + 1;
    let mut excess = lines(document.bytes()).saturating_sub(most);
    let mut entries = if excess > 0 { snapshot.entries_in(path)? } else { Vec::new() };
    entries.retain(may_go);
    entries.sort_by_cached_key(|entry| match entry.meta.date(Metadata::ADDED) {
        Some(day) => (day, entry.index),
        None => (Date::MAX, usize::MAX - entry.index),
    });
    entries.retain(|entry| {
        let is_needed = excess > 0;
        let freed = with_explanations(entry).map(|part| lines(part.raw()) + usize::from(part.kind != Kind::Item));
        excess = excess.saturating_sub(freed.sum());
        is_needed
    });
    entries.sort_by_key(|entry| entry.index);
    Ok(entries)
}

/// Removes entries with their explanations, and returns all that went.
fn take_out(snapshot: &mut Snapshot, entries: &[Entry]) -> Result<Vec<Entry>> {
    let gone: Vec<Entry> = entries.iter().flat_map(with_explanations).collect();
    let (listed, in_notes): (Vec<_>, Vec<_>) = gone.iter().cloned().partition(|entry| entry.path.is_inbox());
    snapshot.edit(&listed, |_| Vec::new())?;
    // A note may repeat its fact in its description and index line, and goes when it is empty.
    for note in in_notes.chunk_by(|a, b| a.path == b.path) {
        snapshot.forget(note)?;
    }
    if in_notes.iter().any(|entry| !snapshot.exists(&entry.path)) {
        let live = live_entries(snapshot)?;
        let linked: HashSet<&str> =
            live.iter().flat_map(|entry| link::links(&entry.text)).map(|link| link.target).collect();
        for entry in in_notes.iter().filter(|entry| linked.contains(entry.path.link_target())) {
            snapshot.ensure_note(&entry.path)?;
        }
    }
    Ok(gone)
}

/// The metadata that an entry has once it is archived.
pub(super) fn stamped(entry: &Entry, today: Date) -> Metadata {
    let mut meta = provenance(entry);
    let place = std::iter::once(entry.path.as_str()).chain(entry.headings.sections.iter().map(String::as_str));
    meta.add(FROM, &place.collect::<Vec<_>>().join("#"));
    meta.set("archived", &today.to_string());
    meta
}

/// Writes copies of entries to this month's archive.
pub(super) fn put<'a>(snapshot: &mut Snapshot, entries: impl Iterator<Item = &'a Entry>, today: Date) -> Result<()> {
    let place = |entry: &Entry| {
        let mut draft = entry.draft();
        draft.meta = stamped(entry, today);
        Placed { sections: Vec::new(), draft }
    };
    let placed: Vec<Placed> = entries.map(place).collect();
    if placed.is_empty() { Ok(()) } else { snapshot.add(&file(today)?, &placed) }
}

fn file(today: Date) -> Result<RepoPath> {
    RepoPath::new(&format!("archive/{:04}-{:02}.md", today.year(), today.month()))
}
