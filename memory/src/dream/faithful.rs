//! Whether the new words say what the old ones did: the same negations, numbers, names and conditions.

use anyhow::Result;

use super::origins::{Fate, MOSTLY, Trace};
use super::{Problem, Rules, is_expired, live_entries, place};
use crate::format::link::{self, Pointer};
use crate::format::{Entry, Kind};
use crate::repo::Snapshot;
use crate::wording::{Finder, Qualifiers, Said, Vocabulary, sentences, share, stems};

pub(super) fn check(base: &Snapshot, work: &Snapshot, trace: &Trace, rules: &Rules) -> Result<Vec<Problem>> {
    let mut vocabulary = Vocabulary::default();
    for entry in live_entries(base)?.iter().filter(|entry| (rules.is_trusted)(entry)) {
        vocabulary.learn(&format!("{}\n{}", entry.text, context(entry)));
    }
    for (_, text) in rules.conversations {
        vocabulary.learn(text);
    }
    let mut faults: Vec<(&Entry, Option<String>)> = Vec::new();
    for was in trace.gone.iter().chain(trace.archived().map(|[was, _]| was)) {
        let fault = match was.kind {
            Kind::IndexLine => loss_in_index(was, work, trace, &vocabulary)?,
            _ => loss(was, trace, &vocabulary),
        };
        faults.push((was, fault));
    }
    for now in trace.written.iter().filter(|now| now.kind.is_entry() && !trace.lessons.contains_key(&place(now))) {
        faults.push((now, gain(now, trace, &vocabulary)));
    }
    let said_by = trace.links.iter().filter(|link| link.fate != Fate::Stands).map(|link| (&link.was, &link.now));
    for (was, now) in trace.kept.iter().map(|[was, now]| (was, now)).chain(said_by) {
        faults.push((was, change_of_heading(was, now)));
    }
    for [[first, first_now], [next, next_now]] in trace.kept.windows(2).map(|pair| [&pair[0], &pair[1]]) {
        let are_steps = (&first.path, &first.headings) == (&next.path, &next.headings)
            && [first, next].iter().all(|step| step.draft().number.is_some());
        if are_steps && first_now.path == next_now.path && first_now.index > next_now.index {
            faults.push((next, Some("is a numbered step, so it must stay after the one before it".into())));
        }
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

fn quoted(mut words: Vec<String>) -> Option<String> {
    words.dedup();
    (!words.is_empty()).then(|| format!("\"{}\"", words.join("\", \"")))
}

/// What the results of an entry leave out. Where the agent archived it, only the sentences that they draw on count.
fn loss(was: &Entry, trace: &Trace, vocabulary: &Vocabulary) -> Option<String> {
    let fate = trace.heirs(was).next()?.fate;
    let heirs: Vec<&Entry> = trace.heirs(was).map(|link| &link.now).collect();
    let said = said(&heirs);
    let at = format!("{}:{}", heirs[0].path, heirs[0].line);
    if was.kind == Kind::Code && fate == Fate::Gone {
        let is_lost = |line: &&str| !line.starts_with("```") && !heirs.iter().any(|now| now.text.contains(line));
        let line = was.text.lines().map(str::trim).find(is_lost)?;
        return Some(format!("has lost the line \"{line}\" at {at}: keep code as it is, or archive it"));
    }
    let mut parts = sentences(&was.text);
    if fate == Fate::Archived {
        let drawn_on = |theirs: &String| {
            let own = stems(theirs);
            parts.iter().max_by_key(|part| share(&own, &stems(part))).cloned()
        };
        let results = heirs.iter().flat_map(|now| sentences(&now.text));
        let results = results.filter(|theirs| share(&stems(theirs), &stems(&was.text)) >= MOSTLY || heirs.len() == 1);
        let used: Vec<String> = results.filter_map(|theirs| drawn_on(&theirs)).collect();
        parts.retain(|part| used.contains(part) && !stems(part).is_disjoint(&said.stems));
    }
    let mut lost = Vec::new();
    for sentence in &parts {
        if let Some([one, other]) = said.swaps(sentence) {
            return Some(format!("has \"{one}\" and \"{other}\" in each other's place at {at}: put them back"));
        }
        lost.extend(said.lacks_conditions(sentence));
        lost.extend(vocabulary.lost(sentence, &said));
    }
    Some(format!("has lost {} at {at}: say that there too", quoted(lost)?))
}

/// What a result says that none of its origins did.
fn gain(now: &Entry, trace: &Trace, vocabulary: &Vocabulary) -> Option<String> {
    let origins: Vec<&Entry> = trace.origins(now).map(|link| &link.was).collect();
    origins.first()?;
    let said = said(&origins);
    let results: Vec<&Entry> = origins.iter().flat_map(|was| trace.heirs(was)).map(|link| &link.now).collect();
    let replaced = said.stems.difference(&self::said(&results).stems).count();
    let mut gained = Vec::new();
    for sentence in sentences(&now.text) {
        // A paraphrase has new words in the place of old ones. An invention has them on top.
        let own = stems(&sentence);
        if share(&own, &said.stems) < MOSTLY && own.difference(&said.stems).count() > replaced + 2 {
            gained.push(sentence);
            continue;
        }
        gained.extend(said.lacks_conditions(&sentence));
        // "The user" may become the name that the repo knows them by.
        let is_new = |value: &String| value.contains(|c: char| c.is_ascii_digit()) || !vocabulary.knows(value);
        gained.extend(vocabulary.lost(&sentence, &said).into_iter().filter(is_new));
    }
    Some(format!(
        "says {}, which is not in the entries that it came from: take that out, or add their ids",
        quoted(gained)?
    ))
}

/// An index line may be reworded or dropped as long as it, or its note, still says what matters in it.
fn loss_in_index(was: &Entry, work: &Snapshot, trace: &Trace, vocabulary: &Vocabulary) -> Result<Option<String>> {
    let Some(pointer) = Pointer::parse(&was.text) else { return Ok(None) };
    let targets = [pointer.target.to_owned(), was.path.scope().prefix() + pointer.target];
    let Some(note) = targets.iter().find_map(|target| link::resolve(target, |path| work.exists(path))) else {
        return Ok(None);
    };
    let lines = trace.written.iter().filter(|now| now.path == was.path).map(|now| now.text.clone());
    let note_text = String::from_utf8_lossy(&work.read(&note)?.unwrap_or_default()).into_owned();
    let said = Said::new(&lines.chain([note_text]).collect::<Vec<_>>().join("\n\n"), note.link_target());
    let description = pointer.rest.split_once(" — ").map_or(pointer.rest, |(_title, rest)| rest);
    let mut lost = said.lacks_conditions(description);
    lost.extend(vocabulary.lost(description, &said));
    Ok(quoted(lost)
        .map(|lost| format!("has lost {lost}, which its note does not say either: keep that in one of them")))
}

/// A heading such as "Staging" or "Only at night" is a condition on the entries under it.
fn change_of_heading(was: &Entry, now: &Entry) -> Option<String> {
    if was.headings == now.headings || now.path.is_archived() {
        return None;
    }
    let unmatched = |own: &Entry, other: &Entry| {
        let said = Said::new(&format!("{}\n\n{}", other.text, context(other)), "");
        let is_lost = |heading: &&String| {
            let qualifiers = Qualifiers::of(heading, "");
            !Vocabulary::lost_places(heading, &said).is_empty()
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
        let is_for_one_place = !Vocabulary::lost_places(&was.text, &rule).is_empty();
        finder.stems[*at].len() > 1
            && finder.stems[*at].is_subset(&own)
            && (qualifiers.has_exception() || (is_for_one_place && rule.qualifiers.denies(&qualifiers)))
    };
    let rule = &live[near.into_iter().find(is_lifted)?];
    Some(format!("is an exception to the rule at {}:{}, so it must stay too", rule.path, rule.line))
}
