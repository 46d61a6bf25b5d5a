//! Which text rewords which. Collect, history and the merge all ask here.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::english::stem;
use super::{parts, stems};
use crate::format::normalise;

/// Past this many candidate pairs in one place, texts are paired in order only.
const COMPARISONS: usize = 10_000;

/// Words that any two sentences may share. "Use" and "why" are not among them: often nothing else survives a correction.
const COMMONEST: &str =
    "a an and are as at be by for from has have in is it of on or s t that the this to was were with";

/// The entries of one file, which tell a telling word from one that is everywhere, such as the user's name.
#[derive(Default)]
pub struct Neighbours<'a> {
    texts: Vec<&'a str>,
    /// How many of them have each word.
    holders: OnceCell<HashMap<String, usize>>,
}

impl<'a> FromIterator<&'a str> for Neighbours<'a> {
    fn from_iter<T: IntoIterator<Item = &'a str>>(texts: T) -> Self {
        Self { texts: texts.into_iter().collect(), holders: OnceCell::new() }
    }
}

impl Neighbours<'_> {
    fn holders_of(&self, word: &str) -> usize {
        let holders = self.holders.get_or_init(|| {
            let mut holders = HashMap::new();
            for word in self.texts.iter().flat_map(|text| words(text)) {
                *holders.entry(word).or_default() += 1;
            }
            holders
        });
        holders.get(word).copied().unwrap_or_default()
    }
}

fn words(text: &str) -> HashSet<String> {
    let text = normalise(text).to_lowercase();
    parts(&text).filter(|word| !COMMONEST.split(' ').any(|common| common == *word)).map(str::to_owned).collect()
}

/// Whether `new`, which stands where `old` stood, may be taken for a correction of it: they share a telling word, a bold
/// label, or a third of all their words.
pub fn is_rewording(old: &str, new: &str, neighbours: &Neighbours) -> bool {
    let in_new = words(new);
    // `new` is no neighbour of its own.
    let copies = neighbours.texts.iter().filter(|text| **text == new).count();
    let is_rare = |word: &String| {
        let holders = neighbours.holders_of(word) - if in_new.contains(word) { copies } else { 0 };
        holders < 2 || 4 * holders < neighbours.texts.len() - copies
    };
    let [old_words, new_words] =
        [old, new].map(|text| -> Vec<String> { words(text).into_iter().filter(is_rare).collect() });
    let [old_stems, new_stems] =
        [&old_words, &new_words].map(|words| -> HashSet<String> { words.iter().map(|word| stem(word)).collect() });
    let shared = old_stems.intersection(&new_stems).count();
    let label = |text: &str| Some(text.strip_prefix("**")?.split_once("**")?.0.to_owned());
    !stems(&old_words.join(" ")).is_disjoint(&stems(&new_words.join(" ")))
        || label(old).is_some_and(|own| label(new) == Some(own))
        || (shared > 0 && 3 * shared >= old_stems.union(&new_stems).count())
}

/// Which of the texts that came in one place reword which that went from it. An empty one that went stands for words
/// that are no longer known, which anything may reword.
pub fn rewordings(gone: &[&str], came: &[&str], around: &Neighbours) -> Vec<(usize, usize)> {
    pair_up(gone, came, |old, new| old.is_empty() || is_rewording(old, new, around))
}

/// The same where somebody has said that the new texts replace the old, whatever their words.
pub(crate) fn by_place(gone: &[&str], came: &[&str]) -> Vec<(usize, usize)> {
    pair_up(gone, came, |_, _| true)
}

/// In order if they are as many, and then the most alike.
fn pair_up(gone: &[&str], came: &[&str], may_pair: impl Fn(&str, &str) -> bool) -> Vec<(usize, usize)> {
    let is_large = gone.len() * came.len() > COMPARISONS;
    let mut pairs = Vec::new();
    if is_large || gone.len() == came.len() {
        pairs.extend((0..gone.len().min(came.len())).filter(|at| may_pair(gone[*at], came[*at])).map(|at| (at, at)));
    }
    if is_large {
        return pairs;
    }
    let (mut old_taken, mut new_taken): (HashSet<usize>, HashSet<usize>) = pairs.iter().copied().unzip();
    let mut rest = Vec::new();
    for old in (0..gone.len()).filter(|old| !old_taken.contains(old)) {
        rest.extend((0..came.len()).filter(|new| !new_taken.contains(new)).map(|new| (old, new)));
    }
    rest.sort_by_cached_key(|(old, new)| Reverse(overlap(gone[*old], came[*new])));
    for (old, new) in rest {
        if !old_taken.contains(&old) && !new_taken.contains(&new) && may_pair(gone[old], came[new]) {
            old_taken.insert(old);
            new_taken.insert(new);
            pairs.push((old, new));
        }
    }
    pairs
}

/// The share of words that two texts have in common, in thousandths.
pub(crate) fn overlap(a: &str, b: &str) -> usize {
    let [a, b] = [a, b].map(|text| text.split_whitespace().collect::<HashSet<_>>());
    1000 * a.intersection(&b).count() / a.union(&b).count().max(1)
}
