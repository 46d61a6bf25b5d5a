//! Numbers, names and identifiers: the words for which no other word can stand.

use std::collections::BTreeSet;

use super::{Said, is_among, parts, stem_of, words};
use crate::format::{MONTHS, link};

/// Places that a rule may hold in alone. They count as names, however they are written.
const ENVIRONMENTS: &str = "staging production prod ci windows linux macos";
const NUMERALS: [&str; 13] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
/// After these, a sentence's first word is somebody or something: "Alice is", "Alice's".
const SAID_OF_A_NAME: &str = "is was has s likes prefers uses works lives owns wants says";

pub(super) fn flattened(text: &str) -> String {
    text.to_lowercase().replace(['`', '*'], "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The runs of digits in a text, without leading zeros or the comma of "8,000".
fn digits(text: &str) -> Vec<String> {
    let text = text.replace(",000", "000");
    let runs = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
    runs.map(|run| format!("{:0>1}", run.trim_start_matches('0'))).collect()
}

/// Every number of a text, in digits, also where it is spelled out or is a month.
pub(super) fn numbers_in(text: &str) -> BTreeSet<String> {
    let mut numbers: BTreeSet<String> = digits(text).into_iter().collect();
    for word in words(text) {
        let numeral = NUMERALS.iter().position(|numeral| *numeral == word);
        let month = MONTHS.iter().position(|month| *month == word || month[..3] == word).map(|at| at + 1);
        numbers.extend(numeral.or(month).map(|number| number.to_string()));
    }
    numbers
}

/// The numbers, names and identifiers of a sentence that `said` lacks.
pub(crate) fn lost_values(sentence: &str, said: &Said) -> Vec<String> {
    // Whether a link still leads somewhere is checked apart.
    let sentence = link::retarget(sentence, |_| Some(String::new()));
    let mut lost = Vec::new();
    let mut prose = String::new();
    for (at, stretch) in sentence.split('`').enumerate() {
        if at % 2 == 0 {
            prose += stretch;
        } else {
            prose += " code ";
            if !said.text.contains(&flattened(stretch)) {
                lost.push(stretch.to_owned());
            }
        }
    }
    let pieces: Vec<&str> = prose.split([' ', '—', '(', ')']).filter(|piece| !piece.is_empty()).collect();
    for (at, piece) in pieces.iter().enumerate() {
        let core = piece.trim_matches(|c: char| !c.is_alphanumeric());
        let is_numeral = NUMERALS[2..].contains(&core);
        let is_kept = if is_numeral || core.contains(|c: char| c.is_ascii_digit()) {
            numbers_in(core).is_subset(&said.numbers)
        } else if is_identifier(piece, core) {
            said.text.contains(&flattened(core))
        } else {
            let name = parts(core).next().unwrap_or_default();
            !is_name(name, &pieces, at) || said.has_word(name)
        };
        if !is_kept {
            lost.push(core.to_owned());
        }
    }
    lost
}

/// Whether `word`, which starts the piece `at` of a sentence, is a name.
fn is_name(word: &str, pieces: &[&str], at: usize) -> bool {
    let lower = word.to_lowercase();
    if is_among(ENVIRONMENTS, &lower) {
        return true;
    } else if lower == word || word.chars().count() < 2 {
        return false;
    }
    let is_common = stem_of(&lower).is_none();
    if word.chars().skip(1).any(char::is_uppercase) {
        // "GitHub" and "AWS" are names, and "ALWAYS" is not.
        return !is_common || word.to_uppercase() != word;
    }
    let before = at.checked_sub(1).map(|before| pieces[before].trim_matches('*'));
    let is_in_prose = before.is_some_and(|before| {
        before.ends_with(',') || (before.starts_with(char::is_lowercase) && before.ends_with(char::is_alphabetic))
    });
    let is_label = pieces[at..].iter().take(4).any(|piece| piece.trim_end_matches('*').ends_with([':', '>']));
    let is_value = before.is_some_and(|before| before.ends_with(':')) && at + 2 >= pieces.len();
    let is_subject = words(&pieces[at..pieces.len().min(at + 2)].join(" "))
        .get(1)
        .is_some_and(|next| is_among(SAID_OF_A_NAME, next));
    let follows_name = before.is_some_and(|before| before.starts_with(char::is_uppercase) && !before.ends_with(':'));
    is_in_prose || (!is_common && !is_label && (is_value || is_subject || follows_name))
}

/// The places that a heading names, such as "Staging", and that `said` does not.
pub(crate) fn lost_places(heading: &str, said: &Said) -> Vec<String> {
    words(heading).into_iter().filter(|word| is_among(ENVIRONMENTS, word) && !said.has_word(word)).collect()
}

/// A path, an address, a flag or a name in code, written without backticks. "And/or" and "e.g." are none.
fn is_identifier(piece: &str, core: &str) -> bool {
    let has_suffix = core.rsplit_once('.').is_some_and(|(name, suffix)| name.len() > 1 && suffix.len() > 1);
    piece.starts_with("--") && !core.is_empty()
        || core.contains(['_', '@', '='])
        || core.matches('/').count() > 1 && piece.starts_with(['/', '~'])
        || has_suffix
}

impl Said {
    fn has_word(&self, word: &str) -> bool {
        let lower = word.to_lowercase();
        let month = MONTHS.iter().position(|month| *month == lower).map(|at| (at + 1).to_string());
        self.words.contains(&lower)
            || stem_of(&lower).is_some_and(|stem| self.stems.contains(&stem))
            || month.is_some_and(|month| self.numbers.contains(&month))
    }
}
