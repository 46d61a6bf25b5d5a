//! Whether a dream's result is plainly an extract: its origins' words, in their order, with all that limits them.
//! Nothing here guesses at meaning. Any other result is shown to the user.

use std::collections::{HashMap, HashSet};

use crate::format::{Metadata, link};
use crate::wording::english::is_stop;
use crate::wording::{is_limiting, sentences, stem_of, words};

/// Words that may join the extracts of two origins.
const JOINTS: [&str; 2] = ["and", "also"];
/// What follows one of these says where, when or for what.
const PLACES: [&str; 6] = ["on", "in", "at", "during", "for", "or"];
const ARTICLES: [&str; 3] = ["a", "an", "the"];
/// "Prefers spaces to tabs" is not "Prefers tabs".
const COMPARISONS: [&str; 2] = ["to", "than"];

/// Whether a clause says the same without this word at its start. "Stopped using npm" does not.
fn is_mere_opening(word: &str) -> bool {
    const OPENINGS: &str = "always please user important remember note make sure should must generally also";
    is_stop(word) || OPENINGS.split(' ').any(|opening| opening == word)
}

/// A text's words, each with the place of its clause and its sentence.
struct Word {
    text: String,
    /// Without a final "s". Any other ending may tell the tense, as in "lived".
    stem: String,
    clause: usize,
    sentence: usize,
}

fn split(text: &str) -> Vec<Word> {
    let text = link::retarget(text, |_| Some(String::new()));
    // These signs limit as "under" and "over" do.
    let text = text.replace('<', " under ").replace(" > ", " over ").replace("!=", " not ");
    let (mut all, mut clause) = (Vec::new(), 0);
    for (sentence, said) in sentences(&text).iter().enumerate() {
        for part in said.split([',', ';', ':', '，', '；']) {
            clause += 1;
            all.extend(words(Metadata::split(part).0).into_iter().map(|text| Word {
                stem: text.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(&text).to_owned(),
                text,
                clause,
                sentence,
            }));
        }
    }
    all
}

/// The words that are more than letters. In those a sign or a capital matters: `-18`, `C++`, `-D`.
fn literals(text: &str) -> HashSet<String> {
    let text = link::retarget(Metadata::split(text).0, |_| Some(String::new()));
    let words = text.split(|c: char| c.is_whitespace() || ",;，；。、".contains(c));
    let words = words.map(|word| word.trim_matches(|c| ".:!?()[]*_`\"'".contains(c)));
    let is_plain = |part: &str| !part.is_empty() && part.chars().all(char::is_alphabetic);
    let is_literal = |word: &&str| word.contains(char::is_alphanumeric) && !word.split(['-', '\'', '’']).all(is_plain);
    words.filter(is_literal).map(str::to_owned).collect()
}

/// One origin, and which of its words the results use.
pub(super) struct Origin {
    words: Vec<Word>,
    /// Its numbers, flags and names with signs, as they are written.
    literals: HashSet<String>,
    used: HashSet<usize>,
    /// The stems of the results that draw on it, whichever origin they took them from.
    echoed: HashSet<String>,
    /// It is in the archive by the agent's choice, so whole sentences of it may be left out.
    may_lose_sentences: bool,
}

impl Origin {
    pub fn new(text: &str, may_lose_sentences: bool) -> Self {
        Self {
            words: split(text),
            literals: literals(text),
            used: HashSet::new(),
            echoed: HashSet::new(),
            may_lose_sentences,
        }
    }

    /// The places of as many of these words as it has in this order, from their start.
    fn follow(&self, wanted: &[Word]) -> Vec<usize> {
        let from = |start: usize| {
            let mut places = start..self.words.len();
            wanted.iter().map_while(|word| places.find(|at| self.words[*at].stem == word.stem)).collect::<Vec<_>>()
        };
        let starts = (0..self.words.len()).filter(|at| self.words[*at].stem == wanted[0].stem);
        // The tightest of the longest, since an earlier "the" may belong to a sentence that was left out.
        starts.take(50).map(from).max_by_key(|places| (places.len(), places[0])).unwrap_or_default()
    }

    /// Counts as used whatever an entry that was already there says too.
    pub fn said_by(&mut self, text: &str) {
        let stems: HashSet<String> = split(text).into_iter().map(|word| word.stem).collect();
        self.used.extend((0..self.words.len()).filter(|at| stems.contains(&self.words[*at].stem)));
    }

    /// Whether either has all the other's words. "Has a dog" is no duplicate of "Has a cat".
    pub fn is_duplicate_of(&self, text: &str) -> bool {
        let telling = |words: &[Word]| words.iter().filter_map(|word| stem_of(&word.text)).collect::<HashSet<_>>();
        let (own, other) = (telling(&self.words), telling(&split(text)));
        own.is_subset(&other) || other.is_subset(&own)
    }

    /// Whether the results leave out a negation, a condition, a number, or the start of a clause that they draw on.
    pub fn loses_a_limit(&self) -> bool {
        let drawn_on: HashSet<usize> = self.used.iter().map(|at| self.words[*at].sentence).collect();
        // The first and the last word that is used of each clause.
        let mut spans: HashMap<usize, (usize, usize)> = HashMap::new();
        for &at in &self.used {
            let span = spans.entry(self.words[at].clause).or_insert((at, at));
            *span = (span.0.min(at), span.1.max(at));
        }
        let is_lost = |(at, word): (usize, &Word)| {
            let is_drawn_on = drawn_on.contains(&word.sentence);
            let lead = self.words[..at].iter().rev().find(|before| !ARTICLES.contains(&&*before.text));
            let is_place = lead.is_some_and(|lead| PLACES.contains(&&*lead.text)) && !ARTICLES.contains(&&*word.text);
            // Few negations are known in other languages, so a word in their letters may be one.
            let is_unknown = is_drawn_on && !word.text.is_ascii();
            let limits = is_limiting(&word.text) || is_unknown || word.text.contains(|c: char| c.is_numeric());
            let turns = match spans.get(&word.clause) {
                Some((first, _)) if at < *first => !self.echoed.contains(&word.stem) && !is_mere_opening(&word.text),
                Some((_, last)) if at < *last => COMPARISONS.contains(&&*word.text),
                _ => false,
            };
            !self.used.contains(&at)
                && if is_drawn_on { limits || is_place || turns } else { limits && !self.may_lose_sentences }
        };
        self.words.iter().enumerate().any(is_lost)
    }
}

/// Whether a result is made of stretches of these origins, one after another, each in a clause of its own.
pub(super) fn draw(result: &str, origins: &mut [&mut Origin]) -> bool {
    let words = split(result);
    if !literals(result).iter().all(|literal| origins.iter().any(|origin| origin.literals.contains(literal))) {
        return false;
    }
    let mut unused: Vec<usize> = (0..origins.len()).collect();
    let mut at = 0;
    while at < words.len() {
        let is_joint = |next: usize| {
            words.get(next).is_none_or(|word| word.clause != words[next - 1].clause || JOINTS.contains(&&*word.text))
        };
        let stretch = |nth: usize| {
            let mut places = origins[nth].follow(&words[at..]);
            // Another origin may go on in the same clause once this one has been told to its end.
            while places.last().is_some_and(|last| last + 1 < origins[nth].words.len() && !is_joint(at + places.len()))
            {
                places.pop();
            }
            (places, nth)
        };
        match unused.iter().map(|nth| stretch(*nth)).max_by_key(|(places, _)| places.len()) {
            Some((places, nth)) if !places.is_empty() => {
                at += places.len();
                origins[nth].used.extend(places);
                origins[nth].echoed.extend(words.iter().map(|word| word.stem.clone()));
                unused.retain(|other| *other != nth);
            }
            _ if JOINTS.contains(&&*words[at].text) => at += 1,
            _ => return false,
        }
    }
    // One that the result does not draw on must have been a duplicate, and the result must have its limits too.
    unused.iter().for_each(|nth| origins[*nth].said_by(result));
    unused.iter().all(|nth| origins[*nth].is_duplicate_of(result))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_origins_words_in_their_order_and_with_their_limits_are_an_extract() {
        for (origins, result, expected) in [
            (
                &["Deploys go out on Tuesdays", "We never deploy on a public holiday"][..],
                "Deploy on Tuesdays, never on a public holiday",
                true,
            ),
            (&["Takes the blue tablets each single morning"], "Takes blue tablets each morning", true),
            (&["Has a cat", "Has a dog"], "Has a cat and a dog", true),
            (&["Prefers short answers. They are quicker to read."], "Prefers short answers", true),
            (&["Keeps each patch under 400 lines"], "Keeps each patch over 400 lines", false),
            (&["Keeps each patch under 400 lines"], "Keeps each patch 400 lines", false),
            (&["Dislikes mocks"], "Likes mocks", false),
            (&["Prefers clarity over speed"], "Prefers speed over clarity", false),
            (&["Never migrate by hand, except on staging"], "Never migrate by hand", false),
            (&["Run the suite on weekends"], "Run the suite", false),
            (&["Listens on port 8080"], "Listens on port", false),
            (&["Never deploy to staging", "Deploy to production"], "Never deploy to production", false),
            (&["It is important to lint with `kit`"], "Lint with `kit`", true),
            (&["Likes green tea", "Likes tea without sugar"], "Likes green tea without sugar", true),
            (&["The user prefers tabs"], "Prefers tabs", true),
            (&["Has a big black cat", "Has a black cat"], "Has a black cat", true),
            (&["Has a big black cat", "Is allergic, badly"], "Has a black cat", false),
            (&["Is allergic to peanuts", "Is allergic to penicillin"], "Is allergic to peanuts", false),
            (&["Please don't force-push"], "Don't force-push", true),
            (&["Stopped using npm"], "Uses npm", false),
            (&["Used to live in Leeds"], "Lives in Leeds", false),
            (&["His daughter is allergic"], "Is allergic", false),
            (&["Prefers spaces to tabs"], "Prefers tabs", false),
            (&["Mag keinen Kaffee"], "Mag Kaffee", false),
            (&["Keep it at -18 degrees"], "Keep it at 18 degrees", false),
            (&["Writes C++"], "Writes C#", false),
            (&["Run `git branch -d`"], "Run `git branch -D`", false),
            (&["不要在周五部署"], "要在周五部署", false),
            (&["The user has stopped using yarn"], "The user uses yarn", false),
            (&["Lived in Leeds"], "Lives in Leeds", false),
            (&["Force-pushing is fine for personal branches"], "Force-pushing is fine", false),
            (&["Delete old branches. Ask me first."], "Delete old branches", false),
            (&["Người dùng không ăn thịt"], "Người dùng ăn thịt", false),
            (&["Gebruikt geen Docker"], "Gebruikt Docker", false),
        ] {
            let mut origins: Vec<Origin> = origins.iter().map(|text| Origin::new(text, false)).collect();
            let is_drawn = draw(result, &mut origins.iter_mut().collect::<Vec<_>>());
            assert_eq!(is_drawn && !origins.iter().any(Origin::loses_a_limit), expected, "{result}");
        }
    }
}
