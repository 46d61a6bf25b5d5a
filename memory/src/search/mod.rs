//! Ranked search over the files as they are now, with no index.
//!
//! Every file in reach is scanned as raw bytes (`scan`, with `starts` and `matcher`), the entries
//! that match are scored (`rank`), and only the best few are parsed (`excerpt`). A word that no file
//! holds is tried in the spelling that they do have (`spelling`).

mod dates;
mod excerpt;
mod fold;
mod languages;
mod matcher;
mod outline;
mod passage;
mod query;
mod rank;
mod reach;
mod scan;
mod spelling;
mod starts;
mod talks;

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

pub use query::Query;
pub use reach::{LeftOut, Reach, folders_of_project};
pub use spelling::Respelling;
pub use talks::{TalkHit, Turn};

use self::matcher::Patterns;
use self::rank::Ranking;
use self::reach::Covered;
use self::scan::{Scan, Scanner};
use self::starts::Start;
use crate::RepoPath;
use crate::folder::{Folder, Skipped};
use crate::format::{Document, Entry, EntryId, Identity, Kind, Metadata, filler};

/// At least this many entries are parsed and put in their final order, so that a small limit only shortens the list.
const FINALISTS: usize = 20;
/// How much one agent's own notes count.
const AGENTS_OWN: f32 = 0.4;

#[derive(Clone, Debug)]
pub struct Hit {
    /// Which of the folders searched holds it.
    pub repo: usize,
    /// Its document may be an excerpt: the frontmatter, the headings above the entry, and the entry.
    pub entry: Entry,
    /// Without it an entry may mean the opposite, as "Force-push" does under "Never:".
    pub lead_in: Option<String>,
    /// The entry's id, or the one for its note alone where another note was found to have the same text.
    pub id: EntryId,
    pub score: f32,
    /// It is in the memory of the project that the search is made from.
    pub is_current_project: bool,
}

#[derive(Debug, Default)]
pub struct Found {
    /// Best first. An entry that stands in several files of a repo is listed once.
    pub hits: Vec<Hit>,
    /// What could not be read, each with the folder that it is in.
    pub skipped: Vec<(usize, Skipped)>,
    pub left_out: LeftOut,
    /// The sources of the entries that were passed over for not having the one that was asked for.
    pub other_sources: BTreeSet<String>,
    pub respellings: Vec<Respelling>,
    /// The query as it was searched for: respelled, and with rare terms weighing more.
    pub query: Query,
}

impl Found {
    fn start(roots: &[&Path], reach: Reach) -> Result<(Self, Vec<Covered>)> {
        let mut found = Self::default();
        let mut repos = Vec::new();
        for root in roots {
            repos.push(reach.cover(root, repos.is_empty(), &mut found.left_out)?);
        }
        for (repo, covered) in repos.iter().enumerate() {
            found.skipped.extend(covered.folder.skipped.iter().map(|skipped| (repo, skipped.clone())));
        }
        Ok((found, repos))
    }

    fn admits(&mut self, entry: &Entry, reach: Reach) -> bool {
        let is_wanted = reach.source.is_none_or(|source| entry.is_from(source));
        if !is_wanted && let Some(sources) = entry.source() {
            self.other_sources.extend(sources.split("; ").map(str::to_owned));
        }
        is_wanted
    }
}

/// The entries of these folders that best match a query.
pub fn search(roots: &[&Path], query: &Query, reach: Reach, limit: usize) -> Result<Found> {
    let found = attempt(roots, query, reach, limit)?;
    // Another agent may have remembered something between the scan and the parse.
    match found.skipped.iter().any(|(_, skipped)| skipped.reason == excerpt::CHANGED) {
        true => attempt(roots, query, reach, limit),
        false => Ok(found),
    }
}

fn attempt(roots: &[&Path], query: &Query, reach: Reach, limit: usize) -> Result<Found> {
    let (mut found, repos) = Found::start(roots, reach)?;
    let files: Vec<(usize, &RepoPath)> = repos
        .iter()
        .enumerate()
        .flat_map(|(repo, covered)| covered.folder.files.iter().map(move |path| (repo, path)))
        .collect();
    let mut query = query.clone();
    let mut results = scan_all(&repos, &files, &query);
    found.respellings = respell(&repos, &files, &mut query, &mut results);
    let mut scans = Vec::with_capacity(files.len());
    for (file, scan) in results {
        match scan {
            Ok(scan) => scans.push((file, scan)),
            Err(skipped) => found.skipped.push((files[file].0, skipped)),
        }
    }
    let ranking = Ranking::new(&query, scans.iter().map(|(_, scan)| scan));
    // Positive floats sort as their bits do. Ties go to the first path, and then to the first line.
    let mut ranked = Vec::with_capacity(scans.iter().map(|(_, scan)| scan.candidates.len()).sum());
    for (at, (file, scan)) in scans.iter().enumerate().filter(|(_, (_, scan))| !scan.candidates.is_empty()) {
        let (repo, path) = files[*file];
        let weight = repos[repo].weight(path);
        let key = |(index, score): (usize, f32)| {
            ((score * weight).to_bits(), Reverse((*file as u32, index as u32)), at as u32)
        };
        ranked.extend(ranking.scores(scan).map(key));
    }
    let (mut ranked, mut seen) = (BinaryHeap::from(ranked), HashMap::new());
    let mut demoted = HashSet::new();
    while found.hits.len() < limit.max(FINALISTS)
        && let Some((score, Reverse((file, index)), at)) = ranked.pop()
    {
        let ((repo, path), scan) = (files[file as usize], &scans[at as usize].1);
        match excerpt::entry(&repos[repo].folder, path, scan, &scan.candidates[index as usize]) {
            Ok(Some(entry)) if filler::says_nothing(&entry) => {}
            // Only the entry itself tells that it is one agent's own, so it queues again with a lower score.
            Ok(Some(entry)) if entry.meta.get(Metadata::ABOUT) == Some("agent") && demoted.insert((file, index)) => {
                ranked.push(((f32::from_bits(score) * AGENTS_OWN).to_bits(), Reverse((file, index)), at));
            }
            Ok(Some(entry)) if found.admits(&entry, reach) => {
                let identity = entry.identity();
                let twins: &mut Vec<Identity> = seen.entry((repo, identity.id())).or_default();
                if !twins.iter().any(|twin| twin.note == identity.note) {
                    twins.push(identity);
                    let is_current_project = repos[repo].current.contains(&path.scope());
                    let is_listed = entry.kind == Kind::Item;
                    let candidate = &scan.candidates[index as usize];
                    found.hits.push(Hit {
                        lead_in: is_listed.then(|| excerpt::lead_in(&repos[repo].folder, path, candidate)).flatten(),
                        repo,
                        entry,
                        id: identity.id(),
                        score: f32::from_bits(score),
                        is_current_project,
                    });
                }
            }
            Ok(_) => {}
            Err(skipped) => found.skipped.push((repo, skipped)),
        }
    }
    // The copies of one fact are one hit. The same text in the notes on two subjects is two.
    found.hits.retain_mut(|hit| {
        let (identity, twins) = (hit.entry.identity(), &seen[&(hit.repo, hit.id)]);
        let is_one_fact = Identity::are_one(twins.iter().copied());
        hit.id = if is_one_fact { hit.id } else { identity.id_in_note() };
        !is_one_fact || twins[0] == identity
    });
    rank::prefer_recent(&mut found.hits);
    found.hits.truncate(limit);
    found.skipped.sort();
    found.skipped.dedup();
    for (term, weight) in query.terms.iter_mut().zip(ranking.weights) {
        term.weight = weight;
    }
    found.query = query;
    Ok(found)
}

/// Respells the words that no file holds, and scans again the files that have them in their right spelling.
fn respell(
    repos: &[Covered],
    files: &[(usize, &RepoPath)],
    query: &mut Query,
    results: &mut [(usize, Result<Scan, Skipped>)],
) -> Vec<Respelling> {
    let sightings: Vec<_> = results.iter().filter_map(|(_, scan)| Some(&scan.as_ref().ok()?.sightings)).collect();
    let respellings = spelling::respell(query, &sightings);
    if respellings.is_empty() {
        return respellings;
    }
    let is_outdated = |at: &usize| results[*at].1.as_ref().is_ok_and(|scan| scan.sightings.bear_on(query));
    let outdated: Vec<usize> = (0..results.len()).filter(is_outdated).collect();
    let again: Vec<_> = outdated.iter().map(|at| files[results[*at].0]).collect();
    for (file, scan) in scan_all(repos, &again, query) {
        results[outdated[file]].1 = scan;
    }
    respellings
}

/// Each result comes with the file's index.
fn scan_all(repos: &[Covered], files: &[(usize, &RepoPath)], query: &Query) -> Vec<(usize, Result<Scan, Skipped>)> {
    let patterns = Patterns::new(query);
    let scans = crate::parallel::map(
        files,
        || Scanner::new(&patterns),
        |scanner, (repo, path)| scanner.scan(&repos[*repo].folder, path),
    );
    scans.into_iter().enumerate().collect()
}

/// The memory that applies in a checkout, whatever the task: its project's `MEMORY.md`, the root one,
/// and then the project's other notes. With a source, all else in reach follows. Every score is 0.
pub fn overview(roots: &[&Path], reach: Reach, limit: usize) -> Result<Found> {
    let (mut found, repos) = Found::start(roots, reach)?;
    let mut files = Vec::new();
    for (repo, covered) in repos.iter().enumerate() {
        for path in covered.folder.files.iter().filter(|path| path.is_markdown()) {
            let scope = path.scope();
            let order =
                match (covered.current.contains(&scope), *path == scope.memory_file(), scope == crate::Scope::User) {
                    (true, true, _) => 0,
                    (false, true, true) => 1,
                    (true, false, _) => 2,
                    (false, _, false) if reach.other_projects || reach.source.is_some() => 3,
                    _ if path.is_archived() => 5,
                    _ if reach.source.is_some() => 4,
                    _ => continue,
                };
            files.push((order, repo, path));
        }
    }
    files.sort_unstable();
    for (_, repo, path) in files {
        if found.hits.len() >= limit {
            break;
        }
        let folder = &repos[repo].folder;
        let bytes = folder.unsaved.get(path).cloned().map_or_else(|| folder.read(path), Ok);
        match bytes.and_then(|bytes| Document::parse(bytes).map_err(|cause| Skipped::new(path, cause))) {
            Ok(document) => {
                let is_current_project = repos[repo].current.contains(&path.scope());
                let document = Arc::new(document);
                for (entry, lead) in Entry::blocks_of(path, &document).zip(filler::leads(&document)) {
                    if entry.kind.is_entry() && !filler::says_nothing(&entry) && found.admits(&entry, reach) {
                        found.hits.push(Hit {
                            repo,
                            id: entry.id(),
                            entry,
                            lead_in: lead.words(),
                            score: 0.0,
                            is_current_project,
                        });
                    }
                }
            }
            Err(skipped) => found.skipped.push((repo, skipped)),
        }
    }
    found.hits.truncate(limit);
    Ok(found)
}

/// The hit with an id among the files as they are on the disk. A search shows ids that no commit has as an entry's:
/// those of hand edits, and of the parts of a file that is not Markdown.
pub fn on_disk(root: &Path, typed: &str) -> Result<Option<Entry>> {
    let folder = Folder::list_where(root, |dir| !dir.is_hidden())?;
    for path in &folder.files {
        let Ok(bytes) = folder.read(path) else { continue };
        let documents = if path.is_markdown() { Vec::from_iter(Document::parse(bytes).ok()) } else { parts_of(&bytes) };
        for document in documents {
            let mut entries = Entry::blocks_of(path, &Arc::new(document)).filter(|entry| entry.kind.is_entry());
            if let Some(entry) = entries.find(|entry| entry.id_matching(typed).is_some()) {
                return Ok(Some(entry));
            }
        }
    }
    Ok(None)
}

/// A file that is not Markdown, cut where a search cuts it.
fn parts_of(script: &[u8]) -> Vec<Document> {
    let mut starts = Vec::new();
    starts::of_script(script, Start::of_file(script), &mut starts);
    let ends = starts.iter().skip(1).map(|next| next.offset as usize).chain([script.len()]);
    let part = |(start, end): (&Start, usize)| {
        Document::script(script[start.offset as usize..end].to_vec(), start.line as usize)
    };
    starts.iter().zip(ends).map(part).collect()
}

#[cfg(test)]
mod tests;
