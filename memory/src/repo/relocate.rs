//! Taking entries and whole notes out of one place, and putting them in another with all that they carry.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, bail};

use super::{Placed, Snapshot};
use crate::RepoPath;
use crate::format::filler::{self, Lead};
use crate::format::link::{self, Pointer};
use crate::format::{Entry, Fact, Metadata};

/// A file on its way.
pub struct Parcel {
    pub from: RepoPath,
    bytes: Vec<u8>,
    /// What its index line said after the link.
    hook: Option<String>,
}

impl Snapshot {
    /// Removes entries, given in the order of their files, with the paragraphs that explain them.
    /// They come back by file, each with the source and day that its note gave it.
    pub fn lift_entries(&mut self, entries: &[Entry]) -> Result<Vec<(RepoPath, Vec<Placed>)>> {
        let is_same_file = |one: &Entry, next: &Entry| one.path == next.path;
        let going: Vec<Entry> = entries.chunk_by(is_same_file).flat_map(with_their_lists).collect();
        let mut lifted = self.forget(&going)?;
        lifted.sort_by(|a, b| (&a.path, a.index).cmp(&(&b.path, b.index)));
        Ok(lifted.chunk_by(is_same_file).map(|entries| (entries[0].path.clone(), self.with_context(entries))).collect())
    }

    /// What entries of one file need in order to mean the same elsewhere.
    fn with_context(&self, entries: &[Entry]) -> Vec<Placed> {
        let document = &entries[0].document;
        let leads = filler::leads(document);
        let lifted = entries.iter().filter(|entry| !matches!(leads[entry.index], Lead::Gives));
        // Where the note has gone with them, what it said of them becomes their heading.
        let description = document.frontmatter().get("description").filter(|_| !self.exists(&entries[0].path));
        let description = description.map(|text| filler::on_one_line(&text)).filter(|text| !text.is_empty());
        let description = description.filter(|text| entries.iter().all(|entry| !entry.text.starts_with(text)));
        let carry = |entry: &Entry| {
            let mut draft = entry.draft();
            for (key, value) in [(Metadata::SOURCE, entry.source()), (Metadata::ADDED, entry.added())] {
                if let (None, Some(value)) = (entry.meta.get(key), value) {
                    draft.meta.add(key, &value);
                }
            }
            draft.meta.remove(Metadata::ABOUT);
            let sections = entry.headings.sections.iter().filter(|heading| !link::is_index_heading(heading));
            let lead_in = leads[entry.index].words();
            Placed { sections: description.iter().chain(sections).cloned().chain(lead_in).collect(), draft }
        };
        lifted.map(carry).collect()
    }

    /// Adds entries to a note. One that the note has already only gains their sources.
    pub fn land_entries(&mut self, path: &RepoPath, entries: &[Placed]) -> Result<()> {
        let held: HashSet<Fact> = self.entries_in(path)?.iter().map(|entry| entry.fact).collect();
        let mut new = Vec::new();
        for placed in entries {
            if !held.contains(&placed.draft.fact()) {
                new.push(placed.clone());
                continue;
            }
            match self.same_as(path, &placed.sections, &placed.draft)? {
                Some(known) if known.path == *path && !placed.draft.leans_on_previous() => {
                    self.restate(&known, &placed.draft)?;
                }
                _ => new.push(placed.clone()),
            }
        }
        self.add(path, &new)
    }

    /// Removes files with their index lines.
    pub fn lift_notes(&mut self, paths: &[RepoPath]) -> Result<Vec<Parcel>> {
        let mut parcels = Vec::new();
        for path in paths {
            let bytes = self.read(path)?.with_context(|| format!("there is no file {path}"))?;
            let hook = self.index_line(path)?.and_then(|line| Some(Pointer::parse(&line.text)?.rest.to_owned()));
            parcels.push(Parcel { from: path.clone(), bytes, hook });
        }
        self.remove_files(paths)?;
        Ok(parcels)
    }

    /// Writes and indexes files. The same file there already is no obstacle, since a move that was stopped leaves that.
    pub fn land_notes(&mut self, paths: &[RepoPath], parcels: Vec<Parcel>) -> Result<()> {
        let mut lines = Vec::new();
        for (path, Parcel { from, bytes, hook }) in paths.iter().zip(parcels) {
            if self.read(path)?.is_some_and(|held| held != bytes) {
                bail!("{path} exists already, so nothing was moved: move the entries of {from} by their ids instead");
            }
            self.write(path, bytes)?;
            lines.push((path.clone(), hook));
        }
        self.index_each(&lines)
    }

    /// Points the links in some files at the new places of notes.
    pub fn relink(&mut self, files: &[RepoPath], moves: &[(RepoPath, RepoPath)]) -> Result<()> {
        let spellings = moves.iter().flat_map(|(old, new)| [(old.link_target(), new), (old.as_str(), new)]);
        let places: HashMap<&str, &RepoPath> = spellings.collect();
        let moved = |target: &str| Some(places.get(target)?.link_target().to_owned());
        for path in files.iter().filter(|path| path.is_markdown() && !path.is_archived()) {
            if let Some(Ok(text)) = self.read(path)?.map(String::from_utf8) {
                self.write(path, link::retarget(&text, moved))?;
            }
        }
        Ok(())
    }
}

/// These entries of one file with the rest of each list of steps. A lead-in goes with all its items, or once they all go.
pub fn with_their_lists(entries: &[Entry]) -> Vec<Entry> {
    let Some(first) = entries.first() else { return Vec::new() };
    let leads = filler::leads(&first.document);
    let mut taken: BTreeSet<usize> = entries.iter().map(|entry| entry.index).collect();
    let places: Vec<usize> = (0..leads.len()).collect();
    for steps in places.chunk_by(|_, next| filler::is_next_step(&first.document, *next)) {
        if steps.iter().any(|at| taken.contains(at)) {
            taken.extend(steps);
        }
    }
    for list in places.chunk_by(|_, next| matches!(leads[*next], Lead::Under(_))) {
        let is_whole = taken.contains(&list[0]) || list[1..].iter().all(|at| taken.contains(at));
        if matches!(leads[list[0]], Lead::Gives) && is_whole {
            taken.extend(list);
        }
    }
    taken.into_iter().map(|index| Entry { index, ..first.clone() }).collect()
}
