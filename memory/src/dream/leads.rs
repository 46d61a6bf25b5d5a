//! What a dream points out and never decides.

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;

use super::claim::{ALIKE, Claim, Lexicon};
use super::{is_fixed, live_entries};
use crate::RepoPath;
use crate::format::{Entry, EntryId, hash, parse_date, stands_alone};
use crate::repo::Snapshot;

pub const UNUSED_DAYS: i32 = 180;
/// As many as one sitting can deal with. The next dream lists the next.
const LISTED: usize = 100;

/// Each entry is compared with this many neighbours under each of this many words, however large the repo.
const NEIGHBOURS: usize = 6;
const RARE_WORDS: usize = 3;
/// Comparing two entries takes time that grows with the product of their lengths.
const LONGEST_COMPARED: usize = 2000;

#[derive(Clone, Debug, Serialize)]
pub struct Mention {
    pub id: EntryId,
    pub path: RepoPath,
    pub line: usize,
    pub text: String,
}

impl Mention {
    pub(super) fn of(entry: &Entry) -> Self {
        Self { id: entry.id(), path: entry.path.clone(), line: entry.line, text: entry.text.clone() }
    }
}

/// The start of a list, in which each item is one entry or a pair.
#[derive(Debug, Default, Serialize)]
pub struct Listed {
    pub total: usize,
    pub items: Vec<Vec<Mention>>,
}

impl Listed {
    fn push(&mut self, entries: &[&Entry]) {
        self.total += 1;
        if self.items.len() < LISTED {
            self.items.push(entries.iter().map(|entry| Mention::of(entry)).collect());
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Leads {
    pub near_duplicates: Listed,
    pub contradictions: Listed,
    pub unfiled: Listed,
    pub unused: Listed,
}

impl Leads {
    /// Looks among the files that are `wanted`. `recalled` gives the last day on which a search returned an entry.
    pub fn of(
        snapshot: &Snapshot,
        today: Date,
        wanted: impl Fn(&RepoPath) -> bool,
        recalled: impl Fn(EntryId) -> Option<Date>,
    ) -> Result<Self> {
        let (mut leads, mut entries) = (Self::default(), live_entries(snapshot)?);
        entries.retain(|entry| wanted(&entry.path) && !entry.leans_on_previous());
        let is_old = |day: Date| (today - day).get_days() > UNUSED_DAYS;
        for entry in &entries {
            if entry.path.learned_from().is_some() {
                leads.unfiled.push(&[entry]);
            } else if !entry.path.is_inbox()
                && entry.added().as_deref().and_then(parse_date).is_some_and(is_old)
                && recalled(entry.id()).is_none_or(is_old)
                && !is_fixed(entry)
            {
                leads.unused.push(&[entry]);
            }
        }
        entries.retain(|entry| entry.dispute().is_none() && entry.text.len() <= LONGEST_COMPARED);
        let mut lexicon = Lexicon::default();
        let claims: Vec<Claim> = entries.iter().map(|entry| lexicon.claim(&entry.text)).collect();
        for (a, b) in similar_pairs(&entries, &claims, lexicon.len()) {
            let is_at_odds = claims[a].is_at_odds_with(&claims[b]);
            let list = if is_at_odds { &mut leads.contradictions } else { &mut leads.near_duplicates };
            list.push(&[&entries[a], &entries[b]]);
        }
        Ok(leads)
    }
}

/// Each entry with the one most like it, the closest pairs first. Entries that are alike share rare
/// words, so sorting them by those brings them together without comparing each with every other.
fn similar_pairs(entries: &[Entry], claims: &[Claim], stems: usize) -> Vec<(usize, usize)> {
    let mut counts = vec![0u32; stems];
    claims.iter().flat_map(Claim::stems).for_each(|stem| counts[stem as usize] += 1);
    let mut keys: Vec<(u32, u32, u32, u32)> = Vec::new();
    for (at, (entry, claim)) in entries.iter().zip(claims).enumerate() {
        let mut rare: Vec<u32> = claim.stems().filter(|stem| counts[*stem as usize] > 1).collect();
        rare.sort_unstable_by_key(|stem| (counts[*stem as usize], *stem));
        // "Status: done" is about its own heading, and projects may well differ.
        let is_label = entry.text.contains(':') && !stands_alone(&entry.text);
        let context = if is_label { entry.identity().context } else { 0 };
        let group = (hash(entry.path.scope().prefix().as_bytes()) ^ context) as u32;
        for (nth, stem) in rare.iter().take(RARE_WORDS).enumerate() {
            keys.push((group, *stem, rare.get(usize::from(nth == 0)).copied().unwrap_or_default(), at as u32));
        }
    }
    keys.sort_unstable();
    let mut best = vec![(0, 0); entries.len()];
    for sharing in keys.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        for (nth, first) in sharing.iter().enumerate() {
            for second in sharing[nth + 1..].iter().take(NEIGHBOURS).filter(|second| second.3 != first.3) {
                let (a, b) = (first.3 as usize, second.3 as usize);
                // What is said alike of two subjects is neither a duplicate nor a contradiction.
                if entries[a].fact == entries[b].fact && !entries[a].identity().may_share_subject(entries[b].identity())
                {
                    continue;
                }
                let likeness = claims[a].likeness(&claims[b]);
                (best[a], best[b]) = (best[a].max((likeness, b)), best[b].max((likeness, a)));
            }
        }
    }
    let close = best.into_iter().enumerate().filter(|(_, (likeness, _))| *likeness >= ALIKE);
    let mut pairs: Vec<_> = close.map(|(a, (likeness, b))| (std::cmp::Reverse(likeness), a.min(b), a.max(b))).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into_iter().map(|(_, a, b)| (a, b)).collect()
}
