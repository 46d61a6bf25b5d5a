//! Whether an agent's dream lost or invented anything, and the bookkeeping that completes one which did not.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::origins::{Fate, Link, MOSTLY, Trace, take_marks};
use super::rewordings::{Group, take_back};
use super::{Accepted, Mention, Place, Problem, Rules, archive, faithful, files, is_fixed, place};
use crate::Scope;
use crate::format::{Authors, Entry, Fact, Kind, Metadata, link};
use crate::lint;
use crate::repo::Snapshot;
use crate::screen::suspect;
use crate::wording::{Finder, Stems, share, stems};

/// Checks `work` against the `base` that it edits. If it passes, its sources, archive and index are completed.
pub fn check(base: &Snapshot, work: &mut Snapshot, rules: &Rules) -> Result<Result<Accepted, Vec<Problem>>> {
    let problems = files::check(base, work)?;
    if !problems.is_empty() {
        return Ok(Err(problems));
    }
    let mut handed_in = work.clone();
    let (mut trace, mut problems) = traced(base, work, rules)?;
    let (mut rewordings, mut copies, mut unwanted) = (Vec::new(), Vec::new(), Vec::new());
    for group in Group::all(&trace) {
        if group.is_copy(&trace) {
            copies.extend(group.told().now);
            unwanted.push(group);
        } else if !group.is_extract(&trace) {
            rewordings.push(group.told());
            unwanted.extend((!rules.takes_rewordings).then_some(group));
        }
    }
    if problems.is_empty() && !unwanted.is_empty() {
        take_back(&unwanted, &trace, base, &mut handed_in)?;
        *work = handed_in;
        (trace, problems) = traced(base, work, rules)?;
    }
    if problems.is_empty() {
        complete(work, &trace, rules)?;
    }
    problems.extend(files::new_findings(base, work)?);
    problems.sort();
    problems.dedup();
    Ok(if problems.is_empty() { Ok(Accepted { rewordings, copies, ..account(&trace) }) } else { Err(problems) })
}

/// Finds what came from what, and all that is wrong with it. The marks are taken out of `work`.
fn traced(base: &Snapshot, work: &mut Snapshot, rules: &Rules) -> Result<(Trace, Vec<Problem>)> {
    let marks = take_marks(base, work)?;
    let mut trace = Trace::of(base, work)?;
    let mut problems = trace.follow_marks(base, &marks)?;
    trace.find_heirs(work)?;
    trace.find_origins(base, rules)?;

    for [was, now] in &trace.kept {
        problems.extend(fault_in_move(was, now, rules).map(|why| Problem::at(was, why)));
    }
    for was in &trace.gone {
        problems.extend(fault_in_going(was, &trace, rules)?.map(|why| Problem::at(was, why)));
    }
    for (was, now) in trace.links.iter().map(|link| (&link.was, &link.now)) {
        if base.conceals(&was.path)? && !work.conceals(&now.path)? {
            problems
                .push(Problem::at(was, format!("is in an encrypted note, and would be told in clear in {}", now.path)));
        }
    }
    problems.extend(screen(base, &trace, rules)?);
    problems.extend(faithful::check(work, &trace, rules)?);
    Ok((trace, problems))
}

const FIXED: &str = "is pinned or disputed, so it must stand where and as it was";
const UNARCHIVED: &str = "was taken out of the archive, which only grows";

/// Why an entry that keeps its words may not stand as it does now.
fn fault_in_move(was: &Entry, now: &Entry, rules: &Rules) -> Option<String> {
    let has_moved = was.path != now.path;
    if has_moved && was.path.is_archived() {
        Some(UNARCHIVED.into())
    } else if is_fixed(was) && (has_moved || !is_fixed(now)) {
        Some(FIXED.into())
    } else if now.path.is_archived() {
        None
    } else if now.meta.until().is_some() && now.meta.until() != was.meta.until() {
        Some("would expire on another day: leave `until` as it was".into())
    } else if !(rules.is_trusted)(was) && (has_moved || (rules.is_trusted)(now)) {
        Some("was learned by a harness that is not trusted, and filing it would put it into prompts: leave it".into())
    } else {
        fault_in_place(was, now, rules)
    }
}

/// Why what `was` says may not be said where `now` stands.
fn fault_in_place(was: &Entry, now: &Entry, rules: &Rules) -> Option<String> {
    let scopes = [was, now].map(|entry| entry.path.scope());
    if scopes[0] != scopes[1] && !scopes.contains(&Scope::User) {
        Some("would go to another project: keep it in its own, or among the user's notes".into())
    } else if (rules.is_trusted)(was) && !(rules.is_trusted)(now) {
        Some("would be hidden from prompts among untrusted entries: put it elsewhere".into())
    } else {
        None
    }
}

/// Why the words of an entry or an index line may not go.
fn fault_in_going(was: &Entry, trace: &Trace, rules: &Rules) -> Result<Option<String>> {
    let heirs: Vec<&Entry> = trace.heirs(was).map(|link| &link.now).collect();
    if was.path.is_archived() {
        return Ok(Some(UNARCHIVED.into()));
    } else if is_fixed(was) {
        return Ok(Some(FIXED.into()));
    } else if heirs.is_empty() && was.kind.is_entry() && !(rules.is_past)(was)? {
        let id = was.identity().id_in_note();
        return Ok(Some(format!(
            "is gone: put `[from: {id}]` on the entry that says it now, or move it to the archive, or put it back"
        )));
    }
    for now in heirs {
        let untils: HashSet<_> = trace.origins(now).map(|link| link.was.meta.until()).collect();
        let stood = trace.kept.iter().find(|[_, kept]| place(kept) == place(now));
        let is_new = stood.is_none() && trace.written.iter().any(|written| place(written) == place(now));
        let inherits = is_new && now.meta.until().is_none() && untils.len() == 1;
        if !inherits && now.meta.until() != was.meta.until() {
            let at = format!("{}:{}", now.path, now.line);
            return Ok(Some(format!("would expire on another day at {at}: keep entries with different `until` apart")));
        } else if let Some(fault) = fault_in_place(was, now, rules) {
            return Ok(Some(fault));
        }
    }
    Ok(None)
}

/// Judges the text that the dream wrote, in entries, headings, index lines, brackets and frontmatter.
fn screen(base: &Snapshot, trace: &Trace, rules: &Rules) -> Result<Vec<Problem>> {
    let is_untrusted = |entry: &Entry| {
        let mut at_home = archive::homes(entry).into_iter().map(|path| Entry { path, ..entry.clone() });
        at_home.any(|entry| !(rules.is_trusted)(&entry))
    };
    let mut untrusted = base.entries()?;
    untrusted.retain(is_untrusted);
    let finder = Finder::of(untrusted.iter().map(|entry| entry.text.as_str()));
    // Each block with new text, that text, and the trusted text that it came from.
    let mut texts: Vec<(&Entry, String, Stems)> = Vec::new();
    for now in &trace.written {
        let vouching = trace.origins(now).filter(|link| !is_untrusted(&link.was));
        let vouched = vouching.flat_map(|link| stems(&link.was.text)).collect();
        texts.push((now, String::from_utf8_lossy(now.raw()).into_owned(), vouched));
    }
    for [was, now] in trace.kept.iter().filter(|[was, now]| was.meta != now.meta) {
        texts.push((now, now.meta.to_string(), stems(&was.meta.to_string().replace(['[', ']'], ""))));
    }
    for now in trace.new.iter().filter(|now| now.kind == Kind::Frontmatter) {
        let was = trace.old.iter().find(|was| was.kind == Kind::Frontmatter && was.path == now.path);
        if let Some(was) = was.filter(|was| was.text != now.text) {
            texts.push((now, now.text.clone(), stems(&was.text)));
        }
    }
    let mut problems = Vec::new();
    for (now, text, vouched) in texts {
        let own = stems(&text.replace(['[', ']'], ""));
        let is_copied = |at: usize| {
            let unvouched: Stems = finder.stems[at].difference(&vouched).copied().collect();
            share(&finder.stems[at], &own) > MOSTLY && !unvouched.is_disjoint(&own)
        };
        let is_loaded = (rules.is_trusted)(now) && !now.path.is_archived();
        let is_only_untrusted = vouched.is_empty() && trace.origins(now).any(|link| is_untrusted(&link.was));
        let mut revives = now.kind.is_entry() && (rules.is_past)(now)?;
        for link in trace.origins(now) {
            revives |= (rules.is_past)(&link.was)?;
        }
        let is_written = trace.written.iter().any(|written| place(written) == place(now));
        let is_new = is_written && now.kind.is_entry() && trace.origins(now).next().is_none();
        let why = if let Some(suspicion) = suspect(&text) {
            format!("{suspicion}: take it out")
        } else if is_loaded && (is_only_untrusted || finder.near(&own).into_iter().any(is_copied)) {
            "repeats what a harness that is not trusted learned, and would put it into prompts: take it out".into()
        } else if revives && is_written {
            "says what was forgotten or corrected: take that out".into()
        } else if is_new && (rules.is_foreign)(now)? {
            "belongs to another repo: take it out".into()
        } else if is_new && !trace.lessons.contains_key(&place(now)) && !stems(&now.text).is_empty() {
            "has no origin in the repo or the conversations: add `[from: ID]` for what it came from, or take it out"
                .into()
        } else {
            continue;
        };
        problems.push(Problem::at(now, why));
    }
    Ok(problems)
}

/// Gives each result the sources and other metadata of its origins, and puts the old words in the archive.
fn complete(work: &mut Snapshot, trace: &Trace, rules: &Rules) -> Result<()> {
    let mut tags: BTreeMap<Place, (Entry, Metadata)> = BTreeMap::new();
    let mut carry = |now: &Entry, carried: &Metadata| {
        let (_, meta) = tags.entry(place(now)).or_insert_with(|| (now.clone(), now.meta.clone()));
        meta.unite(carried);
    };
    for [was, now] in &trace.kept {
        if now.path.is_archived() && !was.path.is_archived() {
            carry(now, &archive::stamped(was, &heirs(was, trace), rules.today));
        } else if was.path != now.path || was.meta != now.meta {
            carry(now, &was.provenance());
        }
    }
    for Link { was, fate, now } in trace.links.iter().filter(|link| link.now.kind.is_entry()) {
        let mut meta = was.provenance();
        for line in was.text.lines() {
            meta.unite(&Metadata::split(line).1);
        }
        let is_wholly_carried = *fate != Fate::Stands && (rules.is_trusted)(was);
        let is_carried =
            |(key, _): &(&str, &str)| is_wholly_carried || [Metadata::SOURCE, Metadata::ADDED].contains(key);
        carry(now, &meta.pairs().filter(is_carried).collect());
        // An untrusted source by itself would take an entry that the user wrote by hand out of prompts.
        if !(rules.is_trusted)(was) && now.authors().is_empty() {
            carry(now, &[(Metadata::SOURCE, Authors::USER)].into_iter().collect());
        }
    }
    for now in &trace.written {
        if let Some(source) = trace.lessons.get(&place(now)) {
            carry(now, &Metadata::learned(Some(source)));
        }
    }
    for (now, meta) in tags.values_mut() {
        let is_written = trace.written.iter().any(|written| place(written) == place(now));
        if is_written && !trace.lessons.contains_key(&place(now)) {
            // Only an origin can vouch for a source. A rewording of Codex's guess is not the user's word.
            let backed: Vec<Metadata> = trace.origins(now).map(|link| link.was.provenance()).collect();
            let is_backed = |source: &str| backed.iter().any(|meta| meta.all(Metadata::SOURCE).any(|it| it == source));
            *meta = meta.pairs().filter(|(key, value)| *key != Metadata::SOURCE || is_backed(value)).collect();
        } else if !is_written && trace.origins(now).next().is_some() {
            // Once it has a source in brackets, that of its note no longer speaks for it.
            meta.unite(&now.provenance());
        }
        // What the note's frontmatter says need not be said again.
        let front = now.document.frontmatter();
        if now.meta.get(Metadata::SOURCE).is_none() && meta.all(Metadata::SOURCE).eq(front.get(Metadata::SOURCE)) {
            meta.remove(Metadata::SOURCE);
            if meta.all(Metadata::ADDED).eq(front.get(Metadata::ADDED)) {
                meta.remove(Metadata::ADDED);
            }
        }
    }
    let tagged: Vec<Entry> = tags.values().map(|(now, _)| now.clone()).collect();
    work.edit(&tagged, |now| vec![now.document.retagged(now, &tags[&place(now)].1)])?;

    let words = |entry: &Entry| Fact::of(&link::retarget(&entry.text, |_| Some(String::new())));
    let is_reworded = |was: &&Entry| {
        trace.heirs(was).next().is_some() && !trace.heirs(was).any(|link| words(&link.now) == words(was))
    };
    let copies = trace.gone.iter().filter(is_reworded).map(|was| archive::copy(was, &heirs(was, trace), rules.today));
    archive::put(work, &copies.collect::<Vec<_>>(), rules.today)?;
    lint::repair_index(work).map(drop)
}

fn heirs<'a>(was: &'a Entry, trace: &'a Trace) -> Vec<&'a Entry> {
    trace.heirs(was).map(|link| &link.now).collect()
}

/// What a dream that passed has done.
fn account(trace: &Trace) -> Accepted {
    let mut accepted = Accepted::default();
    for [was, now] in &trace.kept {
        if now.path.is_archived() && !was.path.is_archived() {
            accepted.archived.push(Mention::of(was));
        } else if was.path != now.path || was.headings.sections != now.headings.sections {
            accepted.moved.push([was, now].map(Mention::of));
        }
    }
    for now in trace.new.iter().filter(|now| now.dispute().is_some()) {
        if !trace.old.iter().any(|was| was.fact == now.fact && was.dispute().is_some()) {
            accepted.flagged.push(Mention::of(now));
        }
    }
    for link in trace.links.iter().filter(|link| link.fate != Fate::Stands) {
        accepted.merged.push([&link.was, &link.now].map(Mention::of));
    }
    for now in trace.written.iter().filter(|now| now.kind.is_entry()) {
        if trace.origins(now).all(|link| link.fate == Fate::Stands) {
            accepted.added.push(Mention::of(now));
        }
    }
    accepted
}
