//! Entries that say exactly the same, and merging them with every source kept.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Finding, Notes, Repair, Rule};
use crate::format::{Authors, Details, Entry, Fact, Identity, Kind, Metadata};
use crate::repo::Snapshot;
use crate::{RepoPath, Scope, limits};

/// Text with fewer characters than this ("none", "run the tests") recurs without being the same fact.
const SHORT: usize = 24;

/// Whether an entry can go without changing what those around it mean.
pub fn can_go_alone(entry: &Entry) -> bool {
    let next = entry.document.blocks().get(entry.index + 1);
    let is_fact = match entry.kind {
        Kind::Item | Kind::IndexLine => entry.draft().number.is_none(),
        Kind::Paragraph => entry.text.len() >= SHORT && !entry.leans_on_previous(),
        _ => false,
    };
    is_fact
        && !entry.damaged
        && entry.dispute().is_none()
        && !entry.text.trim_end_matches('*').ends_with([':', '：'])
        && !next.is_some_and(|next| next.leans_on_previous())
}

/// Each set of entries that say the same, with the one to keep first.
fn groups(notes: &Notes) -> Vec<Vec<Entry>> {
    let mut keyed: Vec<(Fact, Entry, usize)> = Vec::new();
    // Counts the lists, so that a short item repeats only within its own.
    let mut list = 0;
    for entry in notes.live() {
        list += usize::from(entry.index == 0 || !entry.kind.is_list_item());
        let is_short = entry.text.len() < SHORT && !(entry.path.is_inbox() && entry.headings.sections.is_empty());
        let within = if is_short || entry.kind == Kind::IndexLine { list } else { 0 };
        keyed.extend(entry.kind.is_stated().then(|| (entry.fact.within(&entry.path.scope()), entry, within)));
    }
    keyed.sort_by_key(|(fact, _, within)| (*fact, *within));
    let mut groups = Vec::new();
    for alike in keyed.chunk_by(|a, b| (a.0, a.2) == (b.0, b.2)).filter(|alike| alike.len() > 1) {
        // An entry that expires does not say the same as one that stays, nor does `[host: a]` as `[host: b]`.
        let mut by_context: BTreeMap<Details, BTreeMap<_, Vec<Entry>>> = BTreeMap::new();
        for (_, entry, _) in alike.iter().filter(|(_, entry, _)| can_go_alone(entry)) {
            let Identity { context, note, .. } = entry.identity();
            by_context.entry(entry.details()).or_default().entry((context, note)).or_default().push(entry.clone());
        }
        for contexts in by_context.into_values() {
            // Text under no heading repeats that under one, and text in an inbox that in a note. With two, nothing says which.
            let firsts = || contexts.values().map(|copies| &copies[0]);
            // A harness loads a project's `MEMORY.md` only while there is room, so the note needs its own copy.
            let is_in_project_note = firsts().any(|entry| entry.path.scope() != Scope::User && !entry.path.is_inbox());
            match contexts.len() > 1 && !is_in_project_note && Identity::are_one(firsts().map(Entry::identity)) {
                true => groups.push(contexts.into_values().flatten().collect::<Vec<_>>()),
                false => groups.extend(contexts.into_values().filter(|group| group.len() > 1)),
            }
        }
    }
    for group in &mut groups {
        group.sort_by_cached_key(place);
    }
    groups.sort_by_cached_key(|group| place(&group[0]));
    groups
}

/// The copy that is always loaded stays, then one that somebody filed, and one in `learned/` comes last.
fn place(entry: &Entry) -> (bool, bool, RepoPath, usize) {
    (
        entry.path != entry.path.scope().memory_file(),
        entry.path.learned_from().is_some(),
        entry.path.clone(),
        entry.index,
    )
}

pub(super) fn check(notes: &Notes) -> Vec<Finding> {
    let mut findings = Vec::new();
    for group in groups(notes) {
        let message = format!("this repeats {}:{}", group[0].path, group[0].line);
        let finding = |copy: &Entry| {
            Finding::new(&copy.path, copy.line, Rule::Duplicate, &message, "keep one, with the sources of both")
        };
        findings.extend(group[1..].iter().map(|copy| finding(copy).fixable(true)));
    }
    findings
}

/// Keeps one of each set of exact duplicates, which takes on the metadata of the others.
/// It is one that `is_trusted`, if there is any, since prompts would otherwise lose the fact.
pub fn merge_duplicates(snapshot: &mut Snapshot, is_trusted: &dyn Fn(&Entry) -> bool) -> Result<Vec<Repair>> {
    let (mut repairs, mut edits) = (Vec::new(), Vec::new());
    for mut copies in groups(&Notes::of(snapshot)?) {
        copies.sort_by_key(|copy| !is_trusted(copy));
        let kept = copies.remove(0);
        let own = kept.provenance();
        let mut united = own.clone();
        if own.get(Metadata::SOURCE).is_none() && is_trusted(&kept) && !copies.iter().all(is_trusted) {
            united.add(Metadata::SOURCE, kept.path.learned_from().unwrap_or(Authors::USER));
        }
        for copy in copies {
            // Sources without end would make an entry too large to read back. The remaining copies stay.
            if united.pairs().map(|(key, value)| key.len() + value.len()).sum::<usize>() > limits::NEW_ENTRY_BYTES {
                break;
            }
            united.unite(&copy.provenance());
            // Its children may have sources that those of the kept entry lack.
            if copy.text != kept.text {
                copy.text.lines().for_each(|line| united.unite(&Metadata::split(line).1));
            }
            repairs.push(Repair::at(&copy, Rule::Duplicate, format!("merged into {}:{}", kept.path, kept.line)));
            edits.push((Vec::new(), copy));
        }
        if united != own {
            edits.push((vec![kept.document.retagged(&kept, &united)], kept));
        }
    }
    super::replace_all(snapshot, edits)?;
    Ok(repairs)
}
