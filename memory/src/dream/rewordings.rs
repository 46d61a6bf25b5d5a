//! A dream's results that are no plain extracts. They land only with the user's yes, and are otherwise taken back.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::extract::{Origin, draw};
use super::origins::{Fate, Link, Trace};
use super::{Mention, Place, faithful, place};
use crate::RepoPath;
use crate::format::link::Pointer;
use crate::format::{Entry, Kind, Piece};
use crate::repo::{Placed, Snapshot};

/// Entries that went, with those that they became.
#[derive(Debug, Serialize)]
pub struct Rewording {
    pub was: Vec<Mention>,
    pub now: Vec<Mention>,
}

/// Links that share an origin or a result, and so stand or fall together.
pub(super) struct Group(Vec<Link>);

impl Group {
    pub fn all(trace: &Trace) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for link in trace.links.iter().filter(|link| !link.now.path.is_archived()).cloned().chain(reworded_lines(trace))
        {
            let is_tied = |other: &Link| {
                place(&other.now) == place(&link.now)
                    || (place(&other.was) == place(&link.was) && link.fate != Fate::Stands)
            };
            let mut links: Vec<Link> =
                groups.extract_if(.., |group| group.0.iter().any(is_tied)).flat_map(|group| group.0).collect();
            links.push(link);
            groups.push(Self(links));
        }
        groups
    }

    /// Whether it only says again what still stands.
    pub fn is_copy(&self, trace: &Trace) -> bool {
        self.0.iter().all(|link| {
            link.fate == Fate::Stands && is_written(trace, &link.now) && !trace.lessons.contains_key(&place(&link.now))
        })
    }

    pub fn is_extract(&self, trace: &Trace) -> bool {
        let origin = |link: &Link| (place(&link.was), Origin::new(&said(&link.was), link.fate != Fate::Gone));
        let mut origins: BTreeMap<Place, Origin> = self.0.iter().map(origin).collect();
        for now in self.sides(|link| &link.now) {
            let is_its =
                |was: &Place| self.0.iter().any(|link| place(&link.was) == *was && place(&link.now) == place(now));
            let mut own: Vec<&mut Origin> =
                origins.iter_mut().filter(|(was, _)| is_its(was)).map(|(_, origin)| origin).collect();
            if !is_written(trace, now) || matches!(now.kind, Kind::Heading(_)) {
                own.iter_mut().for_each(|origin| origin.said_by(&now.text));
                if now.kind.is_entry() && !own.iter().all(|origin| origin.is_duplicate_of(&now.text)) {
                    return false;
                }
            } else if !draw(&said(now), &mut own) {
                return false;
            }
        }
        let keeps_headings =
            |link: &Link| link.fate == Fate::Stands || faithful::change_of_heading(&link.was, &link.now).is_none();
        !origins.values().any(Origin::loses_a_limit) && self.0.iter().all(keeps_headings)
    }

    fn sides<'a>(&'a self, side: fn(&'a Link) -> &'a Entry) -> Vec<&'a Entry> {
        let by_place: BTreeMap<Place, &Entry> = self.0.iter().map(side).map(|entry| (place(entry), entry)).collect();
        by_place.into_values().collect()
    }

    pub fn told(&self) -> Rewording {
        let mentions = |entries: Vec<&Entry>| entries.into_iter().map(Mention::of).collect();
        Rewording { was: mentions(self.sides(|link| &link.was)), now: mentions(self.sides(|link| &link.now)) }
    }
}

/// The words of an entry, or of what an index line says of its note.
fn said(block: &Entry) -> String {
    let pointer = Pointer::parse(&block.text).filter(|_| block.kind == Kind::IndexLine);
    pointer.map_or(&*block.text, |pointer| pointer.rest).to_owned()
}

fn is_written(trace: &Trace, now: &Entry) -> bool {
    trace.written.iter().any(|written| place(written) == place(now))
}

/// Index lines that said something of a note, and now say something else.
fn reworded_lines(trace: &Trace) -> impl Iterator<Item = Link> {
    let target =
        |line: &Entry| Some(Pointer::parse(&line.text).filter(|_| line.kind == Kind::IndexLine)?.target.to_owned());
    trace.gone.iter().filter(|was| !said(was).trim().is_empty()).filter_map(move |was| {
        let now = trace
            .written
            .iter()
            .find(|now| now.path == was.path && target(was).is_some() && target(now) == target(was))?;
        Some(Link { was: was.clone(), fate: Fate::Gone, now: now.clone() })
    })
}

/// Takes these groups' results out of what the agent handed in, and puts their origins back where they stood.
pub(super) fn take_back(groups: &[Group], trace: &Trace, base: &Snapshot, handed_in: &mut Snapshot) -> Result<()> {
    let mut replaced: BTreeMap<RepoPath, BTreeMap<usize, Vec<Piece>>> = BTreeMap::new();
    let mut homeless: Vec<&Entry> = Vec::new();
    let mut restored = BTreeSet::new();
    for Link { was, fate, now } in groups.iter().flat_map(|group| &group.0) {
        let is_result = is_written(trace, now) && now.kind.is_stated();
        if is_result {
            replaced.entry(now.path.clone()).or_default().entry(now.index).or_default();
        } else if let Some([before, _]) = trace.kept.iter().find(|[_, kept]| place(kept) == place(now)) {
            // It was there already, and only loses the mark that made it an heir.
            let piece = Piece { kind: before.kind, bytes: before.raw().to_vec() };
            replaced.entry(now.path.clone()).or_default().entry(now.index).or_insert(vec![piece]);
        }
        if *fate == Fate::Stands || !restored.insert(place(was)) {
            continue;
        }
        for [_, copy] in trace.archived().filter(|[original, _]| place(original) == place(was)) {
            replaced.entry(copy.path.clone()).or_default().insert(copy.index, Vec::new());
        }
        if is_result && now.path == was.path && now.headings == was.headings {
            let pieces = replaced.entry(now.path.clone()).or_default().entry(now.index).or_default();
            pieces.push(Piece { kind: was.kind, bytes: was.raw().to_vec() });
        } else {
            homeless.push(was);
        }
    }
    for (path, blocks) in &replaced {
        let bytes = handed_in.editable(path)?.rewrite(|index, _| blocks.get(&index).cloned());
        handed_in.write(path, bytes)?;
    }
    for was in homeless {
        if !handed_in.exists(&was.path) {
            let emptied = was.document.rewrite(|_, block| block.kind.is_entry().then(Vec::new));
            handed_in.write(&was.path, emptied)?;
        }
        handed_in.add(&was.path, &[Placed { sections: was.headings.sections.clone(), draft: was.draft() }])?;
    }
    let is_unused =
        |path: &&RepoPath| !base.exists(path) && handed_in.entries_in(path).is_ok_and(|left| left.is_empty());
    let unused: Vec<RepoPath> = replaced.keys().filter(is_unused).cloned().collect();
    handed_in.remove_files(&unused)
}
