//! Scores candidates: BM25 on an entry's own words, helped by its headings and its neighbours.

use jiff::civil::Date;

use super::Hit;
use super::query::{Query, Terms, each};
use super::scan::{Candidate, Scan};
use crate::format::parse_date;

/// BM25's `k1` and `b`, at the values usual for short passages.
const SATURATION: f32 = 0.9;
const LENGTH_PENALTY: f32 = 0.4;
/// What a word that only begins like a term counts for, in occurrences.
const PARTLY: f32 = 0.4;
/// The same for a term in a heading or the file's name.
const CONTEXT: f32 = 0.6;
/// An entry that holds a term gains this much when it is also filed under one.
const ON_TOPIC: f32 = 1.3;
/// The share of a term's score that an entry gets from one and from two entries away.
const NEIGHBOURS: [f32; 2] = [0.5, 0.3];
/// The gain for each term that an entry holds, so that breadth beats one rare word.
const BREADTH: f32 = 0.15;
/// The most that age costs an entry beside the newest hit, and the days in which half of that is reached.
const AGE_PENALTY: f32 = 0.1;
const HALF_LIFE: f32 = 365.0;

/// BM25's weight for a term that this many of all the texts hold.
pub(super) fn rarity(holders: f64, all: f64) -> f32 {
    (1.0 + (all - holders + 0.5) / (holders + 0.5)).ln() as f32
}

pub(super) struct Ranking {
    /// Each term's weight times its rarity.
    pub weights: Vec<f32>,
    sufficient: Terms,
    mean_length: f32,
}

impl Ranking {
    pub(super) fn new<'a>(query: &Query, scans: impl Iterator<Item = &'a Scan>) -> Self {
        let (mut holders, mut entries, mut bytes) = ([0_u32; Query::MOST_TERMS], 0.0, 0.0);
        for scan in scans.filter(|scan| scan.entries > 0) {
            entries += f64::from(scan.entries);
            bytes += scan.stamp.0 as f64;
            for candidate in &scan.candidates {
                let context = scan.sections[candidate.section as usize].terms;
                each(candidate.marks.any() | context).for_each(|term| holders[term] += 1);
            }
        }
        let weights =
            query.terms.iter().zip(holders).map(|(term, holders)| term.weight * rarity(holders.into(), entries));
        Self { weights: weights.collect(), sufficient: query.sufficient(), mean_length: (bytes / entries) as f32 }
    }

    /// The score of each candidate of a file that is a hit, with its index.
    pub(super) fn scores<'a>(&'a self, scan: &'a Scan) -> impl Iterator<Item = (usize, f32)> + 'a {
        scan.candidates.iter().enumerate().filter_map(move |(index, candidate)| {
            let (marks, context) = (candidate.marks, scan.sections[candidate.section as usize].terms);
            let held = marks.any() | context;
            if held & self.sufficient == 0 {
                return None;
            }
            let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * candidate.range.len() as f32 / self.mean_length;
            let (mut score, mut breadth) = (0.0, 1.0);
            for term in each(held) {
                let has = |terms: Terms| (terms >> term & 1) as u8 as f32;
                let count = has(marks.once) + has(marks.twice) + PARTLY * has(marks.partly) + CONTEXT * has(context);
                score += self.weights[term] * count * (SATURATION + 1.0) / (count + SATURATION * length);
                breadth += BREADTH;
            }
            // In an inbox, entries are side by side only by chance.
            if !scan.is_inbox && held.count_ones() < self.weights.len() as u32 {
                score += self.nearby(&scan.candidates, index, held);
            }
            let is_on_topic = context & self.sufficient != 0 && marks.any() != 0;
            Some((index, score * breadth * if is_on_topic { ON_TOPIC } else { 1.0 }))
        })
    }

    /// What the entries around one add, for the terms that it lacks.
    fn nearby(&self, candidates: &[Candidate], index: usize, mut held: Terms) -> f32 {
        let (this, mut at_distance) = (&candidates[index], [0; NEIGHBOURS.len() + 1]);
        for other in candidates[index.saturating_sub(NEIGHBOURS.len())..].iter().take(2 * NEIGHBOURS.len() + 1) {
            if let Some(terms) = at_distance.get_mut(other.place.abs_diff(this.place) as usize)
                && other.section == this.section
            {
                *terms |= other.marks.once;
            }
        }
        let mut score = 0.0;
        for (terms, share) in at_distance[1..].iter().zip(NEIGHBOURS) {
            score += share * each(terms & !held).map(|term| self.weights[term]).sum::<f32>();
            held |= terms;
        }
        score
    }
}

/// Puts hits in their final order. Of two that match about as well the newer leads, as it may correct the other.
pub(super) fn prefer_recent(hits: &mut [Hit]) {
    let dates: Vec<Option<Date>> = hits.iter().map(|hit| parse_date(&hit.entry.added()?)).collect();
    let newest = dates.iter().flatten().max();
    for (hit, date) in hits.iter_mut().zip(&dates) {
        let days =
            date.zip(newest).map_or(HALF_LIFE, |(date, newest)| newest.duration_since(date).as_hours() as f32 / 24.0);
        hit.score *= 1.0 - AGE_PENALTY * (1.0 - 0.5_f32.powf(days / HALF_LIFE));
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
}
