//! Ranks whole conversations, with the matching and the formula that rank entries.

use super::matcher::{Matcher, Patterns};
use super::query::{Query, Terms, each};
use super::rank::rarity;
use crate::parallel;

/// BM25's `k1` and `b`. These values and those below are tuned on half of LongMemEval.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.4;
/// What a word counts for in a reply, and one that only begins like a term.
const REPLY: f32 = 0.25;
const PARTLY: f32 = 0.4;
/// What its best message adds to a conversation, so that terms which are said together beat those which are hours apart.
const TOGETHER: f32 = 0.5;
/// The share of the query's weight that one message must hold, for its conversation to be a hit at all.
const ENOUGH: f32 = 0.15;
/// Rarity is judged among at least this many conversations, since a few say nothing about a word.
const FEWEST: f64 = 30.0;

/// One message of a conversation.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub text: &'a str,
    pub is_typed: bool,
}

/// A conversation that matches.
#[derive(Debug)]
pub struct TalkHit {
    /// Its place among those that were searched.
    pub talk: usize,
    /// The places of its best messages, the best first.
    pub turns: Vec<usize>,
    score: f32,
}

struct Tally {
    length: f32,
    /// How often each term occurs.
    counts: Vec<f32>,
    /// Each message that has any: its place, its terms, and those that it has only in part.
    turns: Vec<(usize, Terms, Terms)>,
}

impl Tally {
    fn of(turns: &[Turn], terms: usize, matcher: &mut Matcher) -> Self {
        let mut tally = Self { length: 0.0, counts: vec![0.0; terms], turns: Vec::new() };
        for (at, turn) in turns.iter().enumerate() {
            let weight = if turn.is_typed { 1.0 } else { REPLY };
            let (mut whole, mut partly) = (0, 0);
            matcher.scan(turn.text.as_bytes(), |_, marks| {
                each(marks.once).for_each(|term| tally.counts[term] += weight);
                each(marks.partly & !marks.once).for_each(|term| tally.counts[term] += weight * PARTLY);
                whole |= marks.once;
                partly |= marks.partly;
            });
            tally.length += weight * turn.text.len() as f32;
            if whole | partly != 0 {
                tally.turns.push((at, whole, partly & !whole));
            }
        }
        tally
    }
}

impl Query {
    /// The conversations that match best, each with at most `each_has` messages. Only the messages that would be
    /// shown are put to `admits`, which gets the places of a conversation and a message. Rare terms weigh more afterwards.
    pub fn search_talks(
        &mut self,
        talks: &[Vec<Turn>],
        limit: usize,
        each_has: usize,
        mut admits: impl FnMut(usize, usize) -> bool,
    ) -> Vec<TalkHit> {
        let tallies = self.tally(talks);
        let total = (talks.len() as f64).max(FEWEST);
        for (at, term) in self.terms.iter_mut().enumerate() {
            term.weight *= rarity(tallies.iter().filter(|tally| tally.counts[at] > 0.0).count() as f64, total);
        }
        let mean_length = tallies.iter().map(|tally| tally.length).sum::<f32>() / talks.len() as f32;
        let judge = |(talk, tally)| self.judge(talk, &talks[talk], tally, mean_length);
        let mut ranked: Vec<TalkHit> = tallies.iter().enumerate().filter_map(judge).collect();
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        let shown = |hit: TalkHit| {
            let turns: Vec<usize> =
                hit.turns.into_iter().filter(|turn| admits(hit.talk, *turn)).take(each_has).collect();
            (!turns.is_empty()).then_some(TalkHit { turns, ..hit })
        };
        ranked.into_iter().filter_map(shown).take(limit).collect()
    }

    fn tally(&self, talks: &[Vec<Turn>]) -> Vec<Tally> {
        // Talk is full of typos and of words that no note has, so nothing is respelled.
        let mut query = self.clone();
        query.terms.iter_mut().for_each(|term| term.doubtful = None);
        let patterns = Patterns::new(&query);
        parallel::map(talks, || Matcher::new(&patterns), |matcher, turns| Tally::of(turns, query.terms.len(), matcher))
    }

    fn weight_of(&self, terms: Terms) -> f32 {
        each(terms).map(|term| self.terms[term].weight).sum()
    }

    fn judge(&self, talk: usize, turns: &[Turn], tally: &Tally, mean_length: f32) -> Option<TalkHit> {
        let sufficient = self.sufficient();
        let enough = ENOUGH * self.weight_of(sufficient);
        let mut best: Vec<(f32, usize)> = Vec::new();
        for (at, whole, partly) in &tally.turns {
            let held = self.weight_of(*whole) + PARTLY * self.weight_of(*partly);
            if held >= enough && (whole | partly) & sufficient != 0 {
                best.push((if turns[*at].is_typed { held } else { held * REPLY.sqrt() }, *at));
            }
        }
        best.sort_by(|a, b| b.0.total_cmp(&a.0));
        let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * tally.length / mean_length;
        let mut score = TOGETHER * best.first()?.0;
        for (term, count) in self.terms.iter().zip(&tally.counts) {
            score += term.weight * count * (SATURATION + 1.0) / (count + SATURATION * length);
        }
        Some(TalkHit { talk, turns: best.into_iter().map(|(_, at)| at).collect(), score })
    }
}
