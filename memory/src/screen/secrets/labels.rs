//! Values that a note calls a secret: `ROUTER_KEY=…`, "Password for the NAS: …", `| senha | … |`, "密码是…".

use std::ops::Range;

use super::value;
use super::vocabulary::{self as words, lists};

/// How many words can stand between a label and its value.
const MOST_WORDS: usize = 6;
/// What can stand around a label or a value without parting the two.
const WRAPPING: &str = "\"'`*\\«»‹›“”„‘’「」『』()（）【】";
const SIGNS: &str = ":=|：＝→⇒—–";
const STOPS: &str = ",;，；。、！？…";

/// The more that a word means besides, the more its value has to look like a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Password,
    ShortPassword,
    Token,
    Key,
}

/// How a value is tied to its label.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    /// `password: X`, "the password is X".
    Direct,
    /// "Password for the NAS: X".
    Distant,
    /// `--password X`, "the token for staging `X`".
    Loose,
}

impl Label {
    pub(super) fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let lists = [
            (words::PASSWORDS, Self::Password),
            (words::SHORT_PASSWORDS, Self::ShortPassword),
            (words::TOKENS, Self::Token),
            (words::KEYS, Self::Key),
        ];
        lists.into_iter().flat_map(|(list, label)| list.split(',').map(move |word| (word, label)))
    }

    /// What the word at this place labels, given its neighbours. `monkey`, `tokenizer` and "public key" label nothing.
    pub(super) fn in_context(self, line: &str, word: Range<usize>) -> Option<Self> {
        let before = &line[..word.start];
        // A long word can end a compound: `PGPASSWORD`, `Datenbankpasswort`.
        let starts = word.len() > 4 || is_edge(line, word.start);
        if !starts || !is_edge(line, word.end) {
            return None;
        }
        let kind = last_word(before.trim_end_matches([' ', '_', '-', '.']));
        match self {
            Self::Key if lists(words::SECRET_KINDS, kind) => Some(Self::Token),
            Self::Key | Self::Token if lists(words::OPEN_KINDS, kind) => None,
            // `DB_PASS` is no verb.
            Self::ShortPassword if before.ends_with('_') => Some(Self::Token),
            Self::ShortPassword if lists(words::PASSERS, kind) => None,
            // `key_down_event`
            Self::Key if is_name_going_on(&line[word.end..]) => None,
            _ => Some(self),
        }
    }

    /// The secret that follows a label which ends at `from`. It may stand alone on the next line, or in a block of code there.
    pub(super) fn value_after(self, text: &str, from: usize) -> Option<Range<usize>> {
        let mut at = from;
        let mut between = 0;
        let mut is_linked = false;
        let mut says_what_for = false;
        while between <= MOST_WORDS {
            let gap = Gap::at(text, at)?;
            let word = word_at(text, gap.end);
            let found = &text[word.clone()];
            // In "Key class: …" and "the key point is …" it means "main".
            if self == Self::Key && between > 0 && !says_what_for {
                return None;
            }
            let tie = match gap.has_sign || is_linked {
                true if between == 0 => Some(Tie::Direct),
                true => Some(Tie::Distant),
                false => {
                    (gap.end > from && (between == 0 || (says_what_for && gap.ends_in_quote))).then_some(Tie::Loose)
                }
            };
            // In `TOKEN_2=x`, the `_2` is the rest of the name.
            let is_name = gap.end == from && found.starts_with(|c: char| c.is_ascii());
            let value = value_at(text, gap.end);
            if !is_name && tie.is_some_and(|tie| self.takes(&text[value.clone()], tie)) {
                return Some(value);
            }
            let is_attribute = found.split(['_', '-', '.']).flat_map(pieces).any(|part| lists(words::ATTRIBUTES, part));
            if gap.has_sign || is_attribute || found.is_empty() || found.ends_with(['.', '!', '?']) {
                return None;
            }
            is_linked = lists(words::LINKS, found) || found.ends_with(words::UNSPACED_LINKS);
            let is_aside = self == Self::Key && text[..word.start].ends_with(['(', '（']);
            says_what_for |= between == 0 && (is_aside || lists(words::PREPOSITIONS, found));
            if !is_linked && !is_name {
                between += 1;
            }
            at = word.end;
        }
        None
    }

    /// The secret that fills a cell of a table, in a column that this label heads.
    pub(super) fn value_in(self, line: &str, cell: Range<usize>) -> Option<Range<usize>> {
        let value = value_at(line, Gap::at(&line[..cell.end], cell.start)?.end);
        let is_alone = line.get(value.end..cell.end)?.chars().all(is_padding);
        (is_alone && self.takes(&line[value.clone()], Tie::Distant)).then_some(value)
    }

    fn takes(self, value: &str, tie: Tie) -> bool {
        if value.len() < 6 || value::is_reference(value) || value::is_placeholder(value) {
            return false;
        }
        // "Token refresh, done in: 3f786850e3"
        if tie != Tie::Direct && value::is_commit(value) && (self != Self::Token || value.len() < 40) {
            return false;
        }
        match (self, tie) {
            (Self::Password, Tie::Direct) if value.bytes().all(|b| b.is_ascii_digit()) => true,
            (Self::Password, _) => value::could_be_chosen(value),
            (Self::ShortPassword, Tie::Direct) => value::could_be_chosen(value) && !value::is_commit(value),
            (Self::Token, Tie::Direct) => value.len() >= 8 && value::could_be_chosen(value),
            (Self::Token, _) => value::is_generated(value, 14),
            (Self::Key, Tie::Direct | Tie::Distant) | (Self::ShortPassword, Tie::Distant) => {
                value::is_generated(value, 16)
            }
            (Self::Key | Self::ShortPassword, Tie::Loose) => false,
        }
    }
}

/// The spaces and marks between two words.
struct Gap {
    end: usize,
    /// A colon or its like.
    has_sign: bool,
    ends_in_quote: bool,
}

impl Gap {
    /// `None` where the clause or the text ends.
    fn at(text: &str, start: usize) -> Option<Self> {
        let mut gap = Self { end: start, has_sign: false, ends_in_quote: false };
        let mut has_broken = false;
        loop {
            let rest = &text[gap.end..];
            let next = rest.chars().next()?;
            let is_arrow = rest.starts_with("->") || rest.starts_with("- ") || (next == '>' && gap.has_sign);
            if next == '\n' {
                let is_between = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with("```");
                let skipped: usize = rest.split_inclusive('\n').take(4).take_while(is_between).map(str::len).sum();
                if has_broken || !is_one_word(&rest[skipped..]) {
                    return None;
                }
                has_broken = true;
                gap.end += skipped;
                continue;
            } else if STOPS.contains(next) {
                return None;
            } else if SIGNS.contains(next) || is_arrow {
                gap.has_sign = true;
            } else if is_padding(next) {
                gap.ends_in_quote = "`\"“«「".contains(next);
            } else {
                return Some(gap);
            }
            gap.end += next.len_utf8();
        }
    }
}

/// Whether the first line of a text is a value and no more, not even a name for it.
fn is_one_word(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default().trim().trim_start_matches("- ");
    !line.trim_end_matches('=').contains([' ', '=', ':'])
}

fn is_name_going_on(after: &str) -> bool {
    after.strip_prefix('_').is_some_and(|rest| rest.starts_with(char::is_lowercase))
}

/// The words of `credentialsId`, or the one of `FILE`.
fn pieces(name: &str) -> Vec<&str> {
    if value::has_both_cases(name) { value::humps(name).collect() } else { vec![name] }
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || WRAPPING.contains(c)
}

/// Scripts from Thai on set no space between words, or glue particles to them.
fn is_spaced_letter(c: char) -> bool {
    c.is_alphabetic() && c < '\u{e00}'
}

fn is_edge(line: &str, at: usize) -> bool {
    let (Some(before), Some(after)) = (line[..at].chars().next_back(), line[at..].chars().next()) else { return true };
    !is_spaced_letter(before) || !is_spaced_letter(after) || (before.is_lowercase() && after.is_uppercase())
}

/// The `Public` of `ssh publicKey` or `rsaPublic`.
fn last_word(text: &str) -> &str {
    let starts = text.char_indices().rev().take(32).take_while(|(_, c)| c.is_ascii_digit() || is_spaced_letter(*c));
    let mut word = "";
    for (at, c) in starts {
        word = &text[at..];
        if c.is_uppercase() && word.contains(char::is_lowercase) {
            break;
        }
    }
    word
}

/// A word of the prose between a label and its value. A run of Chinese or Japanese ends where Latin letters start.
fn word_at(text: &str, start: usize) -> Range<usize> {
    const LONGEST: usize = 40;
    let is_unspaced = |c: char| c >= '\u{e00}';
    let starts_unspaced = text[start..].starts_with(is_unspaced);
    let is_inside =
        |c: &char| !is_padding(*c) && !SIGNS.contains(*c) && !STOPS.contains(*c) && is_unspaced(*c) == starts_unspaced;
    start..start + text[start..].chars().take(LONGEST).take_while(is_inside).map(char::len_utf8).sum::<usize>()
}

/// A value runs up to a space, a quote or another script, less the marks that close its sentence.
fn value_at(text: &str, start: usize) -> Range<usize> {
    const LONGEST: usize = 8 << 10;
    let is_latin = |c: char| c.is_ascii_graphic() || (c.is_alphabetic() && c < '\u{250}');
    let is_inside = |c: &char| is_latin(*c) && !"\"'`,;|".contains(*c);
    let length: usize = text[start..].chars().take(LONGEST).take_while(is_inside).map(char::len_utf8).sum();
    let mut value = &text[start..start + length];
    // What was cut short with an ellipsis is of no use to anyone.
    if value.ends_with("...") || value.ends_with("...)") || text[start + length..].starts_with('…') {
        return start..start;
    }
    value = value.split("\\n").next().unwrap_or(value).split("</").next().unwrap_or(value);
    start..start + value.trim_end_matches(['.', ':', '?', ')', ']', '}', '>', '*', '\\']).len()
}
