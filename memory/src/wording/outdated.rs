//! Which short facts may outdate one another: they are about the same thing, and say something different of it.
//! This only finds candidates. Whoever reads them decides.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use super::qualifiers::{is_limiting, is_negation};
use super::{is_among, is_ideograph, stem_of, subjects, words};
use crate::format::{Entry, Kind, Metadata, hash};

/// A longer entry says many things, of which any one is seldom what has changed. In characters.
const SHORT: usize = 300;
/// How alike two facts must be, in hundredths. It was chosen on the `tune` half of `tests/data/outdated`.
const CLOSE: usize = 26;
/// The same for a pair that is shown again and again until somebody settles it.
const VERY_CLOSE: usize = 36;
/// How many words a common subject counts for.
const SUBJECT: usize = 3;
/// A word that more entries than this have does not pair them.
const COMMON: usize = 40;
/// Other languages' forms of one word mostly agree in this many letters.
const START: usize = 5;

/// Words that say that something has changed, or that any preference has, and the commonest of other languages.
const EMPTY: &str = "now new currently today longer anymore switched changed migrated instead went got days recently \
favourite favorite der die das den dem ein eine ist sind und mit für von zu im am auf bei jetzt nach gern bevorzugt möchte \
el la los las un una es son y con para por de del en se su sus al ahora prefiere le les une est et avec pour du des au à \
aux il elle préfère o os um uma é são e com da do na no nos em agora prefere di è si per che lo het een van op är och i på \
att w z na jest się и в на с по не у к из это теперь пользователь предпочитает 的 了 是 在 和 用 户 喜 欢 は を に が の で \
と て い る た し す ま れ ユ ー ザ 은 는 을 를 이 가 에 다 로 한 했";

static EMPTY_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| EMPTY.split_whitespace().collect());

/// What a fact is about, as weighted terms.
pub struct Gist {
    /// Sorted.
    terms: Vec<(u64, usize)>,
    weight: usize,
    words: Vec<String>,
    subjects: Vec<usize>,
}

impl Gist {
    pub fn of(text: &str) -> Self {
        let mut words = words(text);
        let subjects = subjects::of(text, &words);
        let mut terms = BTreeMap::new();
        for word in words.iter().filter(|word| !EMPTY_WORDS.contains(word.as_str())) {
            let is_value = word.starts_with(|c: char| c.is_ascii_digit());
            let start: String = word.chars().take(START).collect();
            let term =
                if word.len() > start.len() { stem_of(word).map(|_| hash(start.as_bytes())) } else { stem_of(word) };
            // An ideograph is about half a word. A number is what changes, and tells nothing of the subject.
            let weight = if word.starts_with(is_ideograph) { 1 } else { 2 };
            terms.extend(term.filter(|_| !is_value).map(|term| (term, weight)));
        }
        terms.extend(subjects.iter().map(|subject| (*subject as u64, 2 * SUBJECT)));
        // "Uses" and "prefers" say little, but two very short facts may have no more in common.
        terms.extend(
            words
                .first()
                .filter(|first| is_among("uses prefers likes wants", first))
                .map(|first| (hash(first.as_bytes()), 1)),
        );
        words.extend(text.split([' ', ',', '.']).filter(|name| name.ends_with(['+', '#'])).map(str::to_lowercase));
        Self { weight: terms.values().sum::<usize>().max(1), terms: terms.into_iter().collect(), words, subjects }
    }

    /// The words to search for, to find the facts that this one may outdate.
    pub fn query(&self, text: &str) -> String {
        let is_latin = text.starts_with(|c: char| c.is_ascii());
        let cues = self.subjects.iter().flat_map(|subject| subjects::cues(*subject, is_latin));
        format!("{text} {}", cues.collect::<Vec<_>>().join(" "))
    }

    /// How likely one outdates the other, in hundredths. `None` if that is too little, or if they say the same.
    pub fn closeness(&self, other: &Self) -> Option<usize> {
        let is_shared = |term: &u64| other.terms.binary_search_by_key(term, |(term, _)| *term).is_ok();
        let shared: usize = self.terms.iter().filter(|(term, _)| is_shared(term)).map(|(_, weight)| weight).sum();
        let alike = 100 * shared / (self.weight * other.weight).isqrt();
        (alike >= CLOSE && self.values() != other.values()).then_some(alike)
    }

    /// Whether one has all the words of the other, and more than a negation besides.
    fn only_adds_to(&self, other: &Self) -> bool {
        let (own, theirs) = (self.values(), other.values());
        (own.is_subset(&theirs) || theirs.is_subset(&own)) && own.symmetric_difference(&theirs).any(|word| *word != 0)
    }

    /// Every word that is no mere filler, numbers, conditions and negations among them.
    fn values(&self) -> BTreeSet<u64> {
        let value = |word: &String| match stem_of(word) {
            _ if is_negation(word) => Some(0),
            None if is_limiting(word) => Some(hash(word.as_bytes())),
            stem => stem,
        };
        self.words.iter().filter_map(value).collect()
    }
}

/// Whether an entry is a short fact that is in use and stands by itself, as one deep in a harness's document does not.
pub fn is_comparable(entry: &Entry) -> bool {
    matches!(entry.kind, Kind::Item | Kind::Paragraph)
        && entry.text.chars().nth(SHORT).is_none()
        && !entry.path.is_archived()
        && (entry.path.learned_from().is_none() || entry.headings.sections.len() < 2)
        && !entry.leans_on_previous()
        && entry.dispute().is_none()
        && !entry.is_expired()
        && entry.meta.get(Metadata::ABOUT) != Some("agent")
}

/// Those of `entries` that a new text may outdate, the likeliest first.
pub fn outdated_by(text: &str, entries: impl IntoIterator<Item = Entry>) -> Vec<Entry> {
    let gist = Gist::of(text);
    let scored = |entry: Entry| Some((Reverse(gist.closeness(&Gist::of(&entry.text))?), entry));
    let mut close: Vec<_> = entries.into_iter().filter(is_comparable).filter_map(scored).collect();
    close.sort_by_key(|(closeness, _)| *closeness);
    close.into_iter().map(|(_, entry)| entry).collect()
}

/// The places of the entries that share a prompt and may outdate each other: the older, then the newer.
/// Each entry is in one pair at most, and the likeliest pairs come first.
pub fn pairs(entries: &[&Entry]) -> Vec<[usize; 2]> {
    let mut gists: HashMap<usize, Gist> = HashMap::new();
    let mut holders: HashMap<u64, Vec<usize>> = HashMap::new();
    for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| is_comparable(entry)) {
        let gist = Gist::of(&entry.text);
        gist.terms.iter().for_each(|(term, _)| holders.entry(*term).or_default().push(at));
        gists.insert(at, gist);
    }
    holders.retain(|_, places| places.len() <= COMMON);
    let with_later_ones = |(&one, gist): (&usize, &Gist)| {
        let others = gist.terms.iter().filter_map(|(term, _)| holders.get(term)).flatten();
        let mut pairs: Vec<[usize; 2]> = others.filter(|other| **other > one).map(|&other| [one, other]).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    };
    let scored = |[one, other]: [usize; 2]| {
        let closeness = gists[&one].closeness(&gists[&other]).filter(|closeness| *closeness >= VERY_CLOSE)?;
        if gists[&one].only_adds_to(&gists[&other]) || !may_compete(entries[one], entries[other], closeness) {
            return None;
        }
        Some((Reverse(closeness), [one, other]))
    };
    let mut close: Vec<_> = gists.iter().flat_map(with_later_ones).filter_map(scored).collect();
    close.sort_unstable();
    let mut taken = BTreeSet::new();
    let mut pairs = Vec::new();
    for (_, mut pair) in close {
        if pair.iter().all(|at| !taken.contains(at)) {
            taken.extend(pair);
            // On one day, what the user said last is likelier to correct an agent than the other way round.
            pair.sort_by_key(|at| (entries[*at].added(), entries[*at].source().is_none()));
            pairs.push(pair);
        }
    }
    pairs
}

/// Entries of two projects never meet. Those of one note and day are parts of one account, unless only a value differs.
fn may_compete(one: &Entry, other: &Entry, closeness: usize) -> bool {
    let is_structured = |entry: &Entry| !entry.path.is_inbox() || !entry.headings.sections.is_empty();
    let is_one_account =
        one.path == other.path && one.added() == other.added() && (is_structured(one) || is_structured(other));
    let is_one_statement = one.headings == other.headings && closeness == 100;
    one.path.scope() == other.path.scope()
        && (!is_one_account || is_one_statement)
        && one.identity().may_share_subject(other.identity())
}
