//! Whether entries that keep their words still say the same where a dream has put them.

use anyhow::Result;

use super::extract::Origin;
use super::origins::Trace;
use super::{Problem, Rules, is_expired, live_entries};
use crate::format::Entry;
use crate::format::Kind;
use crate::format::link::{self, Pointer};
use crate::repo::Snapshot;
use crate::wording::{Finder, Qualifiers, Said, lost_places, sentences, stems};

pub(super) fn check(work: &Snapshot, trace: &Trace, rules: &Rules) -> Result<Vec<Problem>> {
    let mut faults: Vec<(&Entry, Option<String>)> = Vec::new();
    for [was, now] in &trace.kept {
        faults.push((was, change_of_heading(was, now)));
    }
    for [[first, first_now], [next, next_now]] in trace.kept.windows(2).map(|pair| [&pair[0], &pair[1]]) {
        let are_steps = (&first.path, &first.headings) == (&next.path, &next.headings)
            && [first, next].iter().all(|step| step.draft().number.is_some());
        if are_steps && first_now.path == next_now.path && first_now.index > next_now.index {
            faults.push((next, Some("is a numbered step, so it must stay after the one before it".into())));
        }
    }
    for was in &trace.gone {
        faults.push((was, loss_in_index(was, work, trace)?));
    }
    let live = live_entries(work)?;
    let finder = Finder::of(live.iter().map(|entry| entry.text.as_str()));
    for [was, _] in trace.archived().filter(|[was, _]| (rules.is_trusted)(was) && !is_expired(was, rules.today)) {
        if trace.heirs(was).next().is_none() {
            faults.push((was, orphaned_rule(was, &live, &finder)));
        }
    }
    Ok(faults.into_iter().filter_map(|(entry, why)| Some(Problem::at(entry, why?))).collect())
}

/// The headings and the file name that speak for an entry.
fn context(entry: &Entry) -> String {
    let headings = entry.headings.title.iter().chain(&entry.headings.sections).map(String::as_str);
    headings.chain([entry.path.link_target()]).collect::<Vec<_>>().join(". ")
}

fn said(entries: &[&Entry]) -> Said {
    let texts: Vec<&str> = entries.iter().map(|entry| entry.text.as_str()).collect();
    let contexts: Vec<String> = entries.iter().map(|entry| context(entry)).collect();
    Said::new(&texts.join("\n\n"), &contexts.join(". "))
}

/// An index line may be dropped as long as its note has the limits that it stated.
fn loss_in_index(was: &Entry, work: &Snapshot, trace: &Trace) -> Result<Option<String>> {
    let Some(pointer) = Pointer::parse(&was.text).filter(|_| was.kind == Kind::IndexLine) else { return Ok(None) };
    let targets = [pointer.target.to_owned(), was.path.scope().prefix() + pointer.target];
    let note = targets.iter().find_map(|target| link::resolve(target, |path| work.exists(path)));
    let is_reworded = trace.written.iter().any(|now| now.path == was.path && now.text.contains(pointer.target));
    let Some(note) = note.filter(|_| !is_reworded) else { return Ok(None) };
    let mut origin = Origin::new(pointer.rest, false);
    origin.said_by(&String::from_utf8_lossy(&work.read(&note)?.unwrap_or_default()));
    Ok(origin.loses_a_limit().then(|| "has a condition or number that its note lacks: keep that in one of them".into()))
}

/// A heading such as "Staging" or "Only at night" is a condition on the entries under it.
pub(super) fn change_of_heading(was: &Entry, now: &Entry) -> Option<String> {
    if was.headings == now.headings || now.path.is_archived() {
        return None;
    }
    let unmatched = |own: &Entry, other: &Entry| {
        let said = Said::new(&format!("{}\n\n{}", other.text, context(other)), "");
        let is_lost = |heading: &&String| {
            let qualifiers = Qualifiers::of(heading, "");
            !lost_places(heading, &said).is_empty()
                || (qualifiers.limits() && !qualifiers.lost_in(&said.qualifiers).is_empty())
        };
        own.headings.title.iter().chain(&own.headings.sections).find(is_lost).cloned()
    };
    if let Some(heading) = unmatched(was, now) {
        return Some(format!("is no longer under \"{heading}\": keep that heading, or say it in the entry"));
    }
    unmatched(now, was).map(|heading| format!("would hold only under \"{heading}\": put it elsewhere"))
}

/// Archiving "Never migrate by hand, except on staging" beside "Never migrate by hand" loses the condition too.
fn orphaned_rule(was: &Entry, live: &[Entry], finder: &Finder) -> Option<String> {
    let (own, qualifiers) = (stems(&was.text), Qualifiers::of(&was.text, ""));
    let near = finder.near(&own).into_iter().filter(|at| live[*at].path.scope() == was.path.scope());
    let near: Vec<usize> = near.collect();
    if near.iter().any(|at| own.is_subset(&finder.stems[*at])) || sentences(&was.text).len() > 1 {
        return None;
    }
    let is_lifted = |at: &usize| {
        let rule = said(&[&live[*at]]);
        let is_for_one_place = !lost_places(&was.text, &rule).is_empty();
        finder.stems[*at].len() > 1
            && finder.stems[*at].is_subset(&own)
            && (qualifiers.has_exception() || (is_for_one_place && rule.qualifiers.denies(&qualifiers)))
    };
    let rule = &live[near.into_iter().find(is_lifted)?];
    Some(format!("is an exception to the rule at {}:{}, so it must stay too", rule.path, rule.line))
}
