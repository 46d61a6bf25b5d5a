//! Facts that may have changed: pairs of entries of which one may outdate the other.

use std::path::Path;

use anyhow::Result;
use memrepo_memory::format::{Entry, Metadata};
use memrepo_memory::repo::{Snapshot, both_hold, summary};
use memrepo_memory::screen::withheld;
use memrepo_memory::wording::outdated;
use memrepo_memory::{RepoPath, Scope};
use serde_json::{Value, json};

use super::{Candidate, Gate};

/// Only this many of a list's candidates are compared. No digest has room for more.
const COMPARED: usize = 150;

/// The pairs that nobody has looked at, each with the older entry first.
pub struct Changed(pub Vec<[Entry; 2]>);

impl Changed {
    /// Among the entries of the files that prompts draw on, for the user and in `projects`. `root` is the repo's folder.
    pub fn find(gate: Gate, root: &Path, tip: &Snapshot, projects: &[Scope]) -> Result<Self> {
        let is_drawn_on =
            |path: &&RepoPath| path.is_inbox() && (!path.is_in_project() || projects.contains(&path.scope()));
        let mut entries = Vec::new();
        for path in tip.paths().filter(is_drawn_on) {
            let own = tip.entries_in(path)?;
            entries.extend(
                own.into_iter()
                    .rev()
                    .filter(|entry| gate.trusts(entry))
                    .take(4 * COMPARED)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev(),
            );
        }
        let pairs = outdated::pairs(&entries.iter().collect::<Vec<_>>());
        let pairs = pairs.into_iter().map(|pair| pair.map(|at| entries[at].clone()));
        let is_shown = |[old, new]: &[Entry; 2]| {
            !is_settled(root, [old, new]) && [old, new].iter().all(|entry| withheld(&entry.text).is_none())
        };
        Ok(Self(pairs.filter(is_shown).collect()))
    }

    /// The first `most`, with the commands that settle them.
    pub fn describe(&self, most: usize) -> Option<String> {
        let [old, new] = self.0.first()?.each_ref().map(Entry::id);
        let mut text = format!("Possibly outdated ({}), the older first:\n", self.0.len());
        for [old, new] in self.0.iter().take(most) {
            text += &format!("- {}\n  {}\n", dated(old), dated(new));
        }
        Some(
            text + &format!(
                "Forget the one that no longer holds, as with `memrepo forget {old}`. If both do: `memrepo review {old} {new} --both-hold`."
            ),
        )
    }

    pub fn json(&self) -> Value {
        let mention = |entry: &Entry| json!({ "id": entry.id(), "text": entry.text, "added": entry.added() });
        self.0.iter().map(|[old, new]| json!({ "old": mention(old), "new": mention(new) })).collect()
    }
}

pub fn is_settled(root: &Path, pair: [&Entry; 2]) -> bool {
    both_hold(pair).is_ok_and(|record| record.to_path(root).exists())
}

/// An entry on one line, with its id and day.
pub fn dated(entry: &Entry) -> String {
    format!("{} {} ({})", entry.id(), summary(&entry.text), entry.added().as_deref().unwrap_or("undated"))
}

/// Gives its day to each of two candidates of which one may outdate the other, and puts them next to each other.
pub fn pair_up(root: &Path, lists: &mut [&mut Vec<Candidate>]) {
    let mut places = Vec::new();
    for (list, candidates) in lists.iter().enumerate() {
        let mut open: Vec<usize> = (0..candidates.len()).collect();
        open.retain(|at| {
            candidates[*at].barred().is_none() && !candidates[*at].is_signed && candidates[*at].entry().is_some()
        });
        open.sort_by_key(|at| candidates[*at].rank);
        open.truncate(COMPARED);
        open.sort_unstable();
        places.extend(open.into_iter().map(|at| (list, at)));
    }
    let entries: Vec<Entry> = places.iter().filter_map(|(list, at)| lists[*list][*at].entry().cloned()).collect();
    let mut pairs = outdated::pairs(&entries.iter().collect::<Vec<_>>());
    // A date after brackets that are part of the text would make them read as metadata.
    pairs.retain(|pair| pair.iter().all(|at| !entries[*at].text.ends_with(']')));
    pairs.retain(|pair| !is_settled(root, pair.map(|at| &entries[at])));

    for mut pair in pairs {
        // The one in the later list joins the other.
        pair.sort_unstable();
        let find = |lists: &[&mut Vec<Candidate>], nth: usize| {
            let is_it = |other: &Entry| (&other.path, other.index) == (&entries[nth].path, entries[nth].index);
            let list = places[nth].0;
            Some((list, lists[list].iter().position(|candidate| candidate.entry().is_some_and(is_it))?))
        };
        let (Some(host), Some(guest)) = (find(lists, pair[0]), find(lists, pair[1])) else { continue };
        for (nth, (list, at)) in pair.into_iter().zip([host, guest]) {
            if let Some(day) = entries[nth].added() {
                lists[list][at].draft.meta.set(Metadata::ADDED, &day);
            }
        }
        let is_free = |(list, at): (usize, usize)| lists[list][at..].iter().take(2).all(|candidate| !candidate.is_tied);
        // Under the other's heading it would mean something else, so each has its own in its brackets.
        if is_free(host) && is_free(guest) {
            let moved = lists[guest.0].remove(guest.1);
            let hosting = &mut lists[host.0][host.1];
            let moved = if moved.heading == hosting.heading {
                moved
            } else {
                *hosting = hosting.without_heading();
                moved.without_heading()
            };
            let rank = hosting.rank;
            lists[host.0].insert(host.1 + 1, moved.ranked(rank));
        }
    }
}
