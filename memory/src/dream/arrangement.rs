//! The part of the check that concerns what stands around entries: headings, order, index lines and metadata.

use std::collections::HashSet;

use super::Problem;
use super::claim::{Cover, Lexicon};
use crate::RepoPath;
use crate::format::link::{self, Pointer};
use crate::format::{Entry, Kind};
use crate::repo::Snapshot;

fn above(entry: &Entry) -> impl Iterator<Item = &str> {
    entry.headings.title.iter().chain(&entry.headings.sections).map(String::as_str)
}

/// Why `was` may not stand under the headings of `now`: it would lose a condition, or gain one.
pub(super) fn headings(was: &Entry, now: &Entry, lexicon: &mut Lexicon) -> Option<String> {
    if was.headings == now.headings {
        return None;
    }
    let mut unmatched = |own: &Entry, other: &Entry| {
        let place = other.path.link_target().replace(['/', '_', '.'], " ");
        let said = lexicon.claim(&above(other).chain([&*place, &*other.text]).collect::<Vec<_>>().join(". "));
        above(own).find(|heading| lexicon.claim(heading).has_condition_beyond(&said)).map(str::to_owned)
    };
    if let Some(heading) = unmatched(was, now) {
        return Some(format!("is no longer under \"{heading}\": keep that heading, or say it in the entry"));
    }
    unmatched(now, was).map(|heading| format!("would hold only under \"{heading}\": put it elsewhere"))
}

/// The text of a numbered line.
fn step(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['.', ')'])?.strip_prefix(' ').filter(|_| rest.len() < line.len())
}

/// Whether the numbered steps inside `was` are in `now`, in their order.
pub(super) fn keeps_steps(was: &Entry, now: &Entry) -> bool {
    let [was, now] = [was, now].map(|entry| link::retarget(&entry.text, |_| Some(String::new())));
    let mut later = now.lines().filter_map(step);
    was.lines().filter_map(step).all(|own| later.any(|theirs| own == theirs))
}

/// Numbered steps that changed places, and headings that did. `fates` are in their old order.
pub(super) fn order(fates: &[[Entry; 2]]) -> Vec<Problem> {
    let is_step = |entry: &Entry| entry.kind == Kind::Item && step(&String::from_utf8_lossy(entry.raw())).is_some();
    let mut problems = Vec::new();
    for ([first, first_now], [next, next_now]) in fates.iter().zip(fates.iter().skip(1)) {
        if (&first.path, &first.headings) == (&next.path, &next.headings)
            && is_step(first)
            && is_step(next)
            && (first_now.path != next_now.path || first_now.index > next_now.index)
        {
            problems.push(Problem::at(next, "is a numbered step, so it must stay after the one before it"));
        }
    }
    let moves = || fates.iter().filter(|[was, now]| was.path == now.path && was.headings != now.headings);
    let made: HashSet<_> =
        moves().map(|[was, now]| (&was.path, &was.headings.sections, &now.headings.sections)).collect();
    for [was, now] in moves().filter(|[was, now]| was.headings.sections != now.headings.sections) {
        if made.contains(&(&was.path, &now.headings.sections, &was.headings.sections)) {
            problems.push(Problem::at(was, "has swapped headings with another entry: put them back"));
        }
    }
    problems
}

/// Index lines whose note stands, and whose description is no longer said in their file.
pub(super) fn descriptions(old: &[Entry], new: &[Entry], work: &Snapshot, lexicon: &mut Lexicon) -> Vec<Problem> {
    let kept: HashSet<_> = new.iter().map(|block| (&block.path, block.fact)).collect();
    let mut problems = Vec::new();
    for line in old.iter().filter(|line| line.kind == Kind::IndexLine && !kept.contains(&(&line.path, line.fact))) {
        let Some(pointer) = Pointer::parse(&line.text) else { continue };
        let targets = [pointer.target.to_owned(), line.path.scope().prefix() + pointer.target];
        let stands = targets.iter().any(|target| link::resolve(target, |path| work.exists(path)).is_some());
        let claim = lexicon.claim(pointer.rest);
        let mut beside = new.iter().filter(|block| block.path == line.path || !work.exists(&line.path));
        let mut says = |block: &Entry| {
            let text = Pointer::parse(&block.text).map_or(&*block.text, |pointer| pointer.rest);
            claim.covered_by(&lexicon.claim(text)) == Cover::Whole
        };
        if stands && claim.stems().next().is_some() && !beside.any(&mut says) {
            problems.push(Problem::at(line, "has lost its description, which agents load with the index: put it back"));
        }
    }
    problems
}

/// The phrases that a dream put into the metadata and frontmatter of trusted notes.
pub(super) fn annotations<'a>(
    old: &[Entry],
    new: &'a [Entry],
    is_trusted: &dyn Fn(&RepoPath) -> bool,
) -> Vec<(&'a Entry, String)> {
    let phrases = |block: &Entry| -> Vec<String> {
        match block.kind {
            _ if !is_trusted(&block.path) || block.path.is_archived() => Vec::new(),
            Kind::Frontmatter => String::from_utf8_lossy(block.raw()).lines().map(str::to_owned).collect(),
            _ => block.meta.pairs().map(|(_, value)| value.to_owned()).collect(),
        }
    };
    let known: HashSet<String> = old.iter().flat_map(phrases).collect();
    let all = new.iter().flat_map(|block| phrases(block).into_iter().map(move |phrase| (block, phrase)));
    all.filter(|(_, phrase)| phrase.contains(' ') && !known.contains(phrase)).collect()
}
