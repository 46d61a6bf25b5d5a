//! What an entry says, as far as its words show it, and whether another entry says all of that.
//!
//! The function words are English. In other languages every word counts, which only makes the check stricter.

use std::collections::HashMap;
use std::mem::take;

use crate::format::normalise;
use crate::search::english::{is_stop, stem};

/// The `likeness` from which two entries are about the same thing.
pub(super) const ALIKE: usize = 50;
/// Words that a paraphrase adds and drops freely.
const LIGHT: &str = "always ever every get gets go goes just like likes make makes need needs out please prefer \
    preferred prefers really sure use used user users uses using via want wants";
/// Words that stand for one another. The first of each set names it.
const SYNONYMS: &str = "database db,production prod,repository repo,configuration config,documentation docs,\
    short brief concise terse,answer reply replies response,manual hand,run ran execute,day daily,week weekly";
const AUXILIARIES: &str = "is are was were be do does did must should shall will can may has have";
/// Words that make a sentence allow or guess where it would require or state.
const HEDGES: &str = "may might can could some sometimes occasionally optionally usually often maybe perhaps probably";
/// Words that take back whatever else an entry says.
const RETRACTIONS: &str = "anymore formerly previously obsolete outdated superseded untrue false wrong incorrect";
const PREPOSITIONS: [&str; 7] = ["to", "from", "on", "in", "at", "for", "during"];
const NEGATING_PREFIXES: [&str; 6] = ["un", "non", "dis", "in", "im", "ir"];
/// Places that a rule may hold in alone, even where no other word marks them as a condition.
const ENVIRONMENTS: &str = "staging production prod dev local ci windows linux macos";

/// How firmly a sentence is put.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Force {
    #[default]
    Stated,
    Must,
    Should,
    May,
}

impl Force {
    fn agrees_with(self, other: Self) -> bool {
        self == other || ([self, other].contains(&Self::Stated) && ![self, other].contains(&Self::May))
    }
}

/// What a word is said under. "Deploy on staging" and "except on staging" do not share a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Mood {
    #[default]
    Plain,
    Denied,
    Except,
    Only,
    If,
    Before,
    After,
}

fn mood_after(word: &str, is_preference: bool) -> Option<Mood> {
    Some(match word {
        "no" | "not" | "never" | "cannot" | "avoid" | "avoids" | "without" | "instead" | "rather" | "nor" | "non"
        | "rarely" | "seldom" | "dislikes" | "hates" | "不" | "没" | "勿" | "别" => Mood::Denied,
        "over" | "to" if is_preference => Mood::Denied,
        "except" | "unless" | "but" | "apart" | "excluding" | "however" | "除" => Mood::Except,
        "only" => Mood::Only,
        "if" | "when" | "whenever" | "while" => Mood::If,
        "before" | "until" => Mood::Before,
        "after" => Mood::After,
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, Default)]
struct Word {
    stem: u32,
    mood: Mood,
    /// A number, a name or an identifier, for which no other word can stand.
    is_exact: bool,
    force: Force,
    /// The preposition that it follows, from 1, or 0.
    role: u8,
    /// The stem that it would negate, as "unsafe" does "safe".
    opposite: Option<u32>,
    is_environment: bool,
}

impl Word {
    const TO: u8 = 1;
    const FROM: u8 = 2;
    const ON: u8 = 3;

    /// Whether it says where or when, as in "on staging". "To" is left out, since it also begins a verb.
    fn limits(&self) -> bool {
        self.mood > Mood::Denied || self.role > Self::TO || self.is_environment
    }
}

/// The words that carry an entry's meaning, in order and each once; and whether it takes them back.
#[derive(Debug, Default)]
pub(crate) struct Claim(Box<[Word]>, bool);

/// Numbers the stems of a repo, so that claims are small and quick to compare.
#[derive(Default)]
pub(crate) struct Lexicon {
    /// By spelling. `None` for a word that carries nothing.
    known: HashMap<Box<str>, Option<u32>>,
    stems: HashMap<Box<str>, u32>,
}

impl Lexicon {
    fn number(&mut self, stem: &str) -> u32 {
        let next = self.stems.len() as u32;
        self.stems.get(stem).copied().unwrap_or_else(|| *self.stems.entry(stem.into()).or_insert(next))
    }

    fn word(&mut self, word: &str) -> Option<u32> {
        if let Some(known) = self.known.get(word) {
            return *known;
        }
        let number = (is_among("more most", word) || !(is_stop(word) || is_among(LIGHT, word))).then(|| {
            let own = stem(word);
            let is_alike = |other: &str| other.get(..1) == word.get(..1) && stem(other) == own;
            let set = SYNONYMS.split(',').find(|set| set.split(' ').any(is_alike));
            self.number(set.unwrap_or(&own))
        });
        *self.known.entry(word.into()).or_insert(number)
    }

    pub fn claim(&mut self, text: &str) -> Claim {
        let mut words: Vec<Word> = Vec::new();
        let (mut mood, mut clause, mut preferred_at, mut before) = (Mood::Plain, 0, None, String::new());
        let (mut starts_sentence, mut sentence, mut force, mut role) = (true, 0, Force::Stated, 0);
        let mut retracts = text.contains("~~");
        for piece in normalise(text).replace('’', "'").replace("n't", " do not").split(' ') {
            let core = piece.trim_matches(|c: char| "\"'()[]*,;:.!?“”".contains(c));
            let is_code = (core.len() > 1 && core.starts_with('-'))
                || core.contains(|c: char| c.is_ascii_digit() || "`_/.=@<>+#$".contains(c));
            if piece.starts_with('(') {
                clause = words.len();
            }
            if is_code && !core.contains(is_ideograph) {
                let core = core.trim_matches('`');
                let stem = match core.chars().all(char::is_alphabetic) {
                    true => self.word(&core.to_lowercase()).unwrap_or_else(|| self.number(core)),
                    false => self.number(core),
                };
                words.push(Word { stem, mood, is_exact: true, role: take(&mut role), ..Word::default() });
            } else {
                for part in parts(core) {
                    let lower = part.to_lowercase();
                    // A name may be spelled like a word that carries nothing, as Go and May are.
                    let is_name = !starts_sentence && part != "I" && part.starts_with(char::is_uppercase);
                    retracts |= is_among(RETRACTIONS, &lower) || (before == "no" && lower == "longer");
                    force = match lower.as_str() {
                        _ if is_name || force == Force::May => force,
                        "must" | "always" => Force::Must,
                        "should" => Force::Should,
                        word if is_among(HEDGES, word) => Force::May,
                        _ => force,
                    };
                    // "Prefers tabs to spaces" is a contrast, and "prefers to indent" is none.
                    if let Some(next) = mood_after(&lower, preferred_at.is_some_and(|at| at < words.len())) {
                        // "Tests are never skipped" denies as much as "never skip tests".
                        if next == Mood::Denied && is_among(AUXILIARIES, &before) {
                            words[clause..].iter_mut().for_each(|word| word.mood = next);
                        }
                        (mood, clause) = (next, words.len());
                    } else if lower == "off" {
                        words[clause..].iter_mut().for_each(|word| word.mood = Mood::Denied);
                    } else if let Some(stem) = self.word(&lower).or_else(|| is_name.then(|| self.number(&lower))) {
                        let bare = NEGATING_PREFIXES.iter().find_map(|prefix| lower.strip_prefix(prefix));
                        words.push(Word {
                            stem,
                            mood,
                            is_exact: is_name || part.starts_with(is_ideograph),
                            force,
                            role: take(&mut role),
                            opposite: bare.filter(|bare| bare.len() > 3).and_then(|bare| self.word(bare)),
                            is_environment: is_among(ENVIRONMENTS, &lower),
                        });
                    } else if let Some(at) = PREPOSITIONS.iter().position(|word| *word == lower.replace("into", "to")) {
                        role = at as u8 + 1;
                    }
                    if lower.starts_with("prefer") {
                        preferred_at = Some(words.len());
                    } else if lower == "to" {
                        preferred_at = None;
                    }
                    before = lower;
                }
            }
            starts_sentence = piece.ends_with(['.', '!', '?', ':']) || piece == "-";
            // "Not so: prefers tabs" denies what follows.
            retracts |= piece.ends_with(':') && mood == Mood::Denied;
            if starts_sentence || piece.ends_with(';') {
                words[sentence..].iter_mut().for_each(|word| word.force = force);
                (sentence, force, role) = (words.len(), Force::Stated, 0);
            }
            if (starts_sentence || piece.ends_with([',', ';', ')'])) && (words.len() > clause || mood == Mood::Plain) {
                (mood, clause, preferred_at) = (Mood::Plain, words.len(), None);
            }
        }
        words[sentence..].iter_mut().for_each(|word| word.force = force);
        let mut seen = std::collections::HashSet::new();
        words.retain(|word| seen.insert((word.stem, word.mood as u8, word.force == Force::May)));
        Claim(words.into(), retracts)
    }

    pub fn len(&self) -> usize {
        self.stems.len()
    }
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|held| held == word)
}

fn is_ideograph(c: char) -> bool {
    c >= '\u{2e80}' && c.is_alphabetic()
}

/// The words in a run of text without spaces. Each ideograph is one.
pub(crate) fn parts(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric()).flat_map(|run| run.split_inclusive(is_ideograph));
    runs.filter(|part| !part.is_empty())
}

/// How much of one entry another says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cover {
    /// It lacks or reverses something that matters.
    Lacking,
    /// Most of it, and the rest perhaps in other words.
    Loose,
    Whole,
}

impl Claim {
    pub fn stems(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|word| word.stem)
    }

    fn mentions(&self, stem: u32) -> bool {
        self.0.iter().any(|word| word.stem == stem)
    }

    fn says(&self, word: &Word) -> bool {
        self.0.iter().any(|held| (held.stem, held.mood) == (word.stem, word.mood))
    }

    fn denies(&self) -> bool {
        self.0.iter().any(|word| word.mood == Mood::Denied)
    }

    /// Whether this lifts `rule` in some case: with "except", or by saying the opposite of a place or time.
    pub fn is_exception_to(&self, rule: &Self) -> bool {
        if self.0.iter().any(|word| word.mood == Mood::Except) && rule.covered_by(self) > Cover::Lacking {
            return true;
        }
        self.denies() != rule.denies()
            && self.0.iter().any(|word| word.limits() && !rule.mentions(word.stem))
            && (self.likeness(rule) >= ALIKE || (rule.0.len() > 1 && rule.stems().all(|stem| self.mentions(stem))))
    }

    /// Whether this heading sets a condition, as "Staging" and "Only at night" do, which `other` lacks.
    pub fn has_condition_beyond(&self, other: &Self) -> bool {
        self.0.iter().any(|word| match word.mood {
            Mood::Plain => (word.is_environment || word.role == Word::ON) && !other.mentions(word.stem),
            _ => !other.says(word),
        })
    }

    /// Whether the same words are put more or less firmly, or have changed parts, as in "from A to B".
    fn is_recast_in(&self, other: &Self) -> bool {
        self.0.iter().any(|own| {
            let same = || other.0.iter().filter(|word| word.stem == own.stem);
            let is_usurper = |word: &Word| {
                word.role == own.role && self.0.iter().any(|held| held.stem == word.stem && held.role != word.role)
            };
            let is_turned = |word: &Word| own.role + word.role == Word::TO + Word::FROM && word.role != 0;
            other.mentions(own.stem)
                && (!same().any(|word| word.force.agrees_with(own.force))
                    || (own.role != 0
                        && !same().any(|word| word.role == own.role)
                        && (other.0.iter().any(is_usurper) || same().any(is_turned))))
        })
    }

    /// The share of all their words that both have, in hundredths.
    pub fn likeness(&self, other: &Self) -> usize {
        let shared = self.stems().filter(|stem| other.mentions(*stem)).count().min(other.0.len());
        100 * shared / (self.0.len() + other.0.len() - shared).max(1)
    }

    /// Whether one sentence has another word in one place, as with "edits in vim" and "edits in emacs".
    fn differs_in_value(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.stems().zip(other.stems()).any(|(own, theirs)| own != theirs && !other.mentions(own))
            && self.stems().zip(other.stems()).all(|(own, theirs)| own == theirs || !other.mentions(own))
    }

    /// Whether two entries with much the same words seem to disagree.
    pub fn is_at_odds_with(&self, other: &Self) -> bool {
        let reverses = |a: &Self, b: &Self| {
            a.0.iter().any(|word| word.mood == Mood::Denied && b.mentions(word.stem) && !b.says(word))
        };
        let has_own_value = |a: &Self, b: &Self| a.0.iter().any(|word| word.is_exact && !b.mentions(word.stem));
        reverses(self, other)
            || reverses(other, self)
            || self.differs_in_value(other)
            || (has_own_value(self, other) && has_own_value(other, self))
    }

    pub(super) fn covered_by(&self, other: &Self) -> Cover {
        let missing: Vec<&Word> = self.0.iter().filter(|word| !other.says(word)).collect();
        // "From 10 to 20" is not "from 20 to 10".
        let values = self.0.iter().filter(|word| word.is_exact);
        let places: Vec<_> = values.filter_map(|word| other.stems().position(|stem| stem == word.stem)).collect();
        let is_swapped = self.0.len() == other.0.len() && !places.is_sorted() && {
            self.0.iter().zip(&other.0).all(|(own, theirs)| own.is_exact || own.stem == theirs.stem)
        };
        if self.0.is_empty() || is_swapped || self.1 != other.1 || self.is_recast_in(other) {
            return Cover::Lacking;
        } else if missing.is_empty() {
            // A condition that only the other has narrows what this one said.
            let is_narrowed = other.0.iter().any(|word| word.mood > Mood::Denied && !self.says(word));
            return if is_narrowed { Cover::Loose } else { Cover::Whole };
        }
        let is_negated =
            |own: &Word| other.0.iter().any(|word| word.opposite == Some(own.stem) || own.opposite == Some(word.stem));
        let matters = |word: &&Word| word.is_exact || word.limits() || other.mentions(word.stem) || is_negated(word);
        // A paraphrase has other words for those it lacks. One that only lacks them says less.
        let others = other.stems().filter(|stem| !self.mentions(*stem)).count();
        let is_paraphrase = !missing.iter().any(matters)
            && missing.len() * 3 <= self.0.len()
            && others >= missing.len()
            && self.denies() == other.denies()
            && !self.differs_in_value(other);
        if is_paraphrase { Cover::Loose } else { Cover::Lacking }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paraphrase_covers_an_entry_and_a_different_claim_does_not() {
        use Cover::*;
        for (removed, kept, cover) in [
            ("Deploys go out on Tuesdays", "We deploy every Tuesday", Whole),
            ("Staging DB gets reset nightly", "The staging database is reset every night", Whole),
            ("Don't run migrations manually", "Migrations must never be run by hand", Whole),
            ("Use pnpm, not npm", "Prefers `pnpm` over npm", Whole),
            ("Never run migrations by hand", "Never run migrations by hand, except on staging", Loose),
            ("Writes services in Go", "Writes services in Rust", Lacking),
            ("Keep telemetry on", "Keep telemetry off", Lacking),
            ("Invoices are emailed to customers monthly", "Customers receive their invoices monthly", Loose),
            ("Never run migrations by hand, except on staging", "Never run migrations by hand", Lacking),
            ("Never run migrations by hand, except on staging", "Never run migrations by hand on staging", Lacking),
            ("Run the full test suite on staging", "Run the full test suite", Lacking),
            ("Deploy on Fridays", "Never deploy on Fridays", Lacking),
            ("Never deploy on Fridays", "Deploy on Fridays", Lacking),
            ("Prefers tabs over spaces", "Prefers spaces over tabs", Lacking),
            ("Edits long config files in vim", "Edits long config files in emacs", Lacking),
            ("Alice is allergic to peanuts", "Alex is allergic to peanuts", Lacking),
            ("The service listens on port 8080", "Port 9090 is where the service listens", Lacking),
            ("Raise the limit from 10 to 20", "Raise the limit from 20 to 10", Lacking),
            ("Test before you deploy", "Deploy before you test", Lacking),
            ("Copy data from production to staging", "Copy data from staging to production", Lacking),
            ("Copy data from production to staging", "Data is copied to staging from production", Whole),
            ("Copy data from the mirror", "Copy data to the mirror", Lacking),
            ("Backend reports to frontend", "Frontend reports to backend", Lacking),
            ("Must review every change", "May review some changes", Lacking),
            ("Must review every change", "Should review every change", Lacking),
            ("Must review every change", "Review every change. Typos can wait", Whole),
            ("Prefers tabs", "No longer true: prefers tabs", Lacking),
            ("Prefers tabs", "Not so: prefers tabs", Lacking),
            ("Use pnpm", "Use pnpm, not npm", Whole),
            ("Restarting the queue worker is safe", "It is quite unsafe to restart the queue worker", Lacking),
            ("Run migrations by hand on staging", "Run database migrations by hand", Lacking),
            ("Run migrations by hand on weekends", "Run database migrations by hand", Lacking),
            ("周五不部署", "周五部署", Lacking),
        ] {
            let mut lexicon = Lexicon::default();
            assert_eq!(lexicon.claim(removed).covered_by(&lexicon.claim(kept)), cover, "{removed:?} in {kept:?}");
        }
    }
}
