//! The order in which the candidates of one section are chosen.

use std::cmp::Reverse;

use jiff::civil::Date;
use memrepo_memory::format::parse_date;

use crate::render::Candidate;

/// In bytes.
const LONG: usize = 300;
/// How many bytes of short entries each other profile may give before a long entry has its turn.
const HEAD_START: usize = 1500;

/// Which of the entries of one day is chosen first.
#[derive(Clone, Copy)]
pub enum Ties {
    /// But for the long ones, which come after the rest.
    FirstWritten,
    LastWritten,
}

/// Joins the candidates of several sources, and ranks them so that each source gets as many bytes as any other
/// for as long as it has more. Otherwise one harness's 200 remarks would crowd out another's four.
pub fn in_fair_shares(sources: Vec<Vec<Candidate>>, ties: Ties) -> Vec<Candidate> {
    let mut all = Vec::new();
    for mut candidates in sources {
        let mut bytes = 0;
        for at in newest_first(&candidates, ties) {
            let candidate = &mut candidates[at];
            let is_long = matches!(ties, Ties::FirstWritten) && candidate.draft.text.len() > LONG;
            candidate.rank = bytes + if is_long { HEAD_START } else { 0 };
            if candidate.barred().is_none() {
                bytes += candidate.draft.text.len();
            }
        }
        all.append(&mut candidates);
    }
    all
}

/// The places of the candidates. One with no day was written by hand, and comes first in its written order.
fn newest_first(candidates: &[Candidate], ties: Ties) -> Vec<usize> {
    let mut keys: Vec<(Reverse<Date>, usize)> = Vec::with_capacity(candidates.len());
    for (at, candidate) in candidates.iter().enumerate() {
        let day = candidate.entry().and_then(|entry| parse_date(&entry.added()?));
        keys.push(match (day, ties, keys.last()) {
            // Numbered steps stay together and in order, so all count as being where the first is.
            (.., Some(previous)) if candidate.is_tied => *previous,
            (None, ..) => (Reverse(Date::MAX), at),
            (Some(day), Ties::FirstWritten, _) if candidate.draft.text.len() > LONG => {
                (Reverse(day), candidates.len() + at)
            }
            (Some(day), Ties::FirstWritten, _) => (Reverse(day), at),
            (Some(day), Ties::LastWritten, _) => (Reverse(day), candidates.len() - at),
        });
    }
    let mut places: Vec<usize> = (0..candidates.len()).collect();
    places.sort_by_key(|at| keys[*at]);
    places
}
