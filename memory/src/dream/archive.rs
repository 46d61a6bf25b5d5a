//! Moving entries to `archive/YYYY-MM.md`, each with its sources and the place that it came from.

use std::collections::HashSet;

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;

use super::{Mention, is_expired, is_fixed, live_entries};
use crate::format::{Draft, Entry, Fact, Kind, Metadata, link};
use crate::repo::{Placed, Snapshot};
use crate::{RepoPath, Scope};

/// The key that gives an archived entry's file and headings, as `path#heading`.
const FROM: &str = "from";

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

/// It goes a file at a time and keeps no entry, since each holds the whole of its file as it was.
pub(super) fn retire(snapshot: &mut Snapshot, today: Date, max_lines: Option<usize>) -> Result<Vec<Archived>> {
    let (mut archived, mut copies) = (Vec::new(), Vec::new());
    let paths: Vec<RepoPath> =
        snapshot.paths().filter(|path| !path.is_archived() && !path.is_hidden()).cloned().collect();
    for path in &paths {
        let mut expired = snapshot.entries_in(path)?;
        expired.retain(|entry| is_expired(entry, today) && may_go(entry));
        let expired = take_out(snapshot, &expired)?;
        // Topic notes are read on demand, so their length costs a prompt nothing.
        let excess = max_lines.filter(|_| path.is_inbox()).map(|most| overflow(snapshot, path, most)).transpose()?;
        let excess = take_out(snapshot, &excess.unwrap_or_default())?;
        for (entries, reason) in [(expired, Reason::Expired), (excess, Reason::Overflow)] {
            copies.extend(entries.iter().map(|entry| copy(entry, &[], today)));
            archived.extend(entries.iter().map(|entry| Archived { entry: Mention::of(entry), reason }));
        }
    }
    // A note that was emptied keeps its title for as long as an entry links to it.
    let emptied: Vec<&RepoPath> = paths.iter().filter(|path| !snapshot.exists(path)).collect();
    if !emptied.is_empty() {
        let live = live_entries(snapshot)?;
        let linked: HashSet<&str> =
            live.iter().flat_map(|entry| link::links(&entry.text)).map(|link| link.target).collect();
        for note in emptied.into_iter().filter(|note| linked.contains(note.link_target())) {
            snapshot.ensure_note(note)?;
        }
    }
    put(snapshot, &copies, today)?;
    Ok(archived)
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

/// Removes entries of one file with their explanations, and returns all that went.
fn take_out(snapshot: &mut Snapshot, entries: &[Entry]) -> Result<Vec<Entry>> {
    let gone: Vec<Entry> = entries.iter().flat_map(with_explanations).collect();
    if gone.iter().all(|entry| entry.path.is_inbox()) {
        snapshot.edit(&gone, |_| Vec::new())?;
    } else {
        // A note may repeat its fact in its description and index line, and goes when it is empty.
        snapshot.forget(&gone)?;
    }
    Ok(gone)
}

/// Moves entries to the archive, as when the harness that wrote them has deleted them.
pub fn retire_entries(snapshot: &mut Snapshot, entries: &[Entry], today: Date) -> Result<()> {
    snapshot.take_out(entries)?;
    for gone in entries.chunk_by(|a, b| a.path == b.path) {
        if snapshot.exists(&gone[0].path) && !gone[0].path.is_inbox() {
            snapshot.retell(&gone[0].path, &gone.iter().collect::<Vec<_>>(), false)?;
        }
    }
    put(snapshot, &entries.iter().map(|entry| copy(entry, &[], today)).collect::<Vec<_>>(), today)
}

/// The metadata that an entry has once it is archived. It names the `heirs` that say it now, so that forgetting
/// either wording can reach the other.
pub(super) fn stamped(entry: &Entry, heirs: &[&Entry], today: Date) -> Metadata {
    let mut meta = entry.provenance();
    let place = std::iter::once(entry.path.as_str()).chain(entry.headings.sections.iter().map(String::as_str));
    meta.add(FROM, &place.collect::<Vec<_>>().join("#"));
    meta.set("archived", &today.to_string());
    for heir in heirs {
        meta.add(Metadata::BECAME, &heir.identity().fact.to_string());
    }
    meta
}

/// An entry as the archive holds it.
pub(super) fn copy(entry: &Entry, heirs: &[&Entry], today: Date) -> Placed {
    Placed { sections: Vec::new(), draft: Draft { meta: stamped(entry, heirs, today), ..entry.draft() } }
}

/// The scope that an entry is of, or was of before it was archived.
pub(super) fn scope_of(entry: &Entry) -> Scope {
    homes(entry)[0].scope()
}

/// The archive's latest copy of a text that a scope once had.
pub fn archived_copy(snapshot: &Snapshot, scope: &Scope, fact: Fact) -> Result<Option<Entry>> {
    let mut latest = None;
    for path in snapshot.paths().filter(|path| path.is_archived()) {
        if snapshot.find_in(path, fact)?.is_some() {
            let copies = snapshot.entries_in(path)?;
            latest = copies.into_iter().rfind(|copy| copy.fact == fact && scope_of(copy) == *scope).or(latest);
        }
    }
    Ok(latest)
}

/// The entries in use that say what an archived one said, through any number of dreams.
pub fn live_heirs(snapshot: &Snapshot, archived: &Entry) -> Result<Vec<Entry>> {
    let mut wanted = archived.heirs();
    let mut entries = if wanted.is_empty() { Vec::new() } else { snapshot.entries()? };
    entries.sort_by_key(|entry| entry.path.is_archived());
    let mut heirs = Vec::new();
    let mut next = 0;
    while let Some(fact) = wanted.get(next).copied() {
        next += 1;
        let is_it = |entry: &&Entry| match entry.path.is_archived() {
            true => entry.fact.within(&scope_of(entry)) == fact,
            false => entry.fact.within(&entry.path.scope()) == fact,
        };
        match entries.iter().find(is_it) {
            Some(entry) if !entry.path.is_archived() => heirs.push(entry.clone()),
            Some(entry) => {
                let later: Vec<Fact> = entry.heirs().into_iter().filter(|heir| !wanted.contains(heir)).collect();
                wanted.extend(later);
            }
            None => {}
        }
    }
    Ok(heirs)
}

/// The file of an entry, and the one that it was archived from.
pub(super) fn homes(entry: &Entry) -> Vec<RepoPath> {
    let former = entry.meta.all(FROM).filter_map(|from| RepoPath::new(from.split('#').next()?).ok());
    former.chain([entry.path.clone()]).collect()
}

/// Writes copies to this month's archive.
pub(super) fn put(snapshot: &mut Snapshot, copies: &[Placed], today: Date) -> Result<()> {
    if copies.is_empty() { Ok(()) } else { snapshot.add(&file(today)?, copies) }
}

fn file(today: Date) -> Result<RepoPath> {
    RepoPath::new(&format!("archive/{:04}-{:02}.md", today.year(), today.month()))
}
