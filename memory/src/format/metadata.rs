//! The trailing `[key: value; key: value]` of an entry.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::brackets;

/// An entry's metadata, in order. A key can repeat: a fact learned twice has two sources.
/// It is kept as a `key:value` line for each pair, since separate strings took a third of a large repo's memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata(Box<str>);

impl<'a> FromIterator<(&'a str, &'a str)> for Metadata {
    fn from_iter<T: IntoIterator<Item = (&'a str, &'a str)>>(pairs: T) -> Self {
        Self(pairs.into_iter().flat_map(|(key, value)| [key, ":", value, "\n"]).collect())
    }
}

impl Metadata {
    pub const SOURCE: &str = "source";
    pub const ADDED: &str = "added";
    /// Set by an adapter, and turned into part of the source on collection.
    pub const CONVERSATION: &str = "conversation";
    pub const DISPUTED: &str = "disputed";
    /// Whom an entry is about, as its file in the harness said: `user` or `agent`.
    pub const ABOUT: &str = "about";
    /// On an archived entry, a text that a dream turned it into.
    pub const BECAME: &str = "became";
    /// The last day on which an entry holds.
    pub const UNTIL: &str = "until";

    /// Whether a key tells how an entry came to be there, and nothing about the fact.
    pub fn is_provenance(key: &str) -> bool {
        [Self::SOURCE, Self::ADDED, Self::CONVERSATION, Self::ABOUT, Self::DISPUTED]
            .iter()
            .any(|own| key.eq_ignore_ascii_case(own))
    }

    /// The usual metadata of something learned today.
    pub fn learned(source: Option<&str>) -> Self {
        let mut meta = Self::default();
        if let Some(source) = source {
            meta.add(Self::SOURCE, source);
        }
        meta.add(Self::ADDED, &today().to_string());
        meta
    }

    /// Splits the metadata off the end of one line. The text comes back without final spaces.
    pub fn split(line: &str) -> (&str, Self) {
        // What follows metadata is metadata too, so `[source: x] [Owner: Ops]` is read whole.
        let mut groups: Vec<(&str, Self)> = final_groups(line).collect();
        while groups.last().is_some_and(|(text, pairs)| !brackets::is_metadata(text, pairs)) {
            groups.pop();
        }
        Self::joined(line, &groups)
    }

    /// Splits a line as the first stored format did: every final bracket of pairs is metadata.
    pub(super) fn split_as_formerly(line: &str) -> (&str, Self) {
        Self::joined(line, &final_groups(line).collect::<Vec<_>>())
    }

    fn joined<'a>(line: &'a str, groups: &[(&'a str, Self)]) -> (&'a str, Self) {
        let text = groups.last().map_or(line.trim_end(), |(text, _)| text);
        (text, Self(groups.iter().rev().map(|(_, pairs)| &*pairs.0).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.split_terminator('\n').filter_map(|pair| pair.split_once(':'))
    }

    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.pairs().filter(move |(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    pub fn get<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.all(key).next()
    }

    pub fn date(&self, key: &str) -> Option<Date> {
        self.get(key).and_then(parse_date)
    }

    /// The last day on which the entry holds. Of several, the latest.
    pub fn until(&self) -> Option<Date> {
        self.all(Self::UNTIL).filter_map(parse_date).max()
    }

    /// Adds a pair unless it is there already, beside others of its key.
    pub fn add(&mut self, key: &str, value: &str) {
        let value = value.split_whitespace().collect::<Vec<_>>().join(" ");
        if value.is_empty() || self.all(key).any(|held| held == value) {
            return;
        }
        let mut pairs: Vec<_> = self.pairs().collect();
        let beside = pairs.iter().rposition(|(name, _)| name.eq_ignore_ascii_case(key));
        let usual = if key == Self::SOURCE { 0 } else { pairs.len() };
        pairs.insert(beside.map_or(usual, |at| at + 1), (key, &value));
        *self = Self::from_iter(pairs);
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.remove(key);
        self.add(key, value);
    }

    pub fn remove(&mut self, key: &str) {
        *self = self.pairs().filter(|(name, _)| !name.eq_ignore_ascii_case(key)).collect();
    }

    /// Takes in everything that `other` says. Of two `added` dates the earlier stands, and of two `until` the later.
    pub fn unite(&mut self, other: &Self) {
        for (key, value) in other.pairs() {
            let held = self.pairs().position(|(name, _)| name.eq_ignore_ascii_case(key));
            let order = || parse_date(value).zip(self.date(key)).map(|(new, old)| new.cmp(&old));
            let replaces = match key {
                _ if key.eq_ignore_ascii_case(Self::ADDED) => Some(order().is_some_and(Ordering::is_lt)),
                _ if key.eq_ignore_ascii_case(Self::UNTIL) => order().map(Ordering::is_gt),
                _ => None,
            };
            match (held, replaces) {
                (Some(held), Some(true)) => {
                    *self = self
                        .pairs()
                        .enumerate()
                        .map(|(at, (name, old))| (name, if at == held { value } else { old }))
                        .collect();
                }
                (Some(_), Some(false)) => {}
                _ => self.add(key, value),
            }
        }
    }

    /// Takes in a later word on the same fact: its sources are added, and its other values replace those held.
    pub fn restate(&mut self, later: &Self) {
        let stays = |&(key, held): &(&str, &str)| {
            Self::is_provenance(key) || later.get(key).is_none() || later.all(key).any(|value| value == held)
        };
        *self = self.pairs().filter(stays).collect();
        self.unite(later);
    }

    /// Three-way merge: a pair that either side dropped is gone, and one that either added is kept.
    pub fn merge(base: &Self, ours: &Self, theirs: &Self) -> Self {
        let [before, other] = [base, theirs].map(|side| side.pairs().collect::<HashSet<_>>());
        let mut merged: Self = ours.pairs().filter(|pair| other.contains(pair) || !before.contains(pair)).collect();
        merged.unite(&theirs.pairs().filter(|pair| !before.contains(pair)).collect());
        merged
    }
}

/// The brackets of pairs that a line ends with, from the last to the first, each with the text before it.
fn final_groups(line: &str) -> impl Iterator<Item = (&str, Metadata)> {
    let mut text = line.trim_end();
    std::iter::from_fn(move || {
        let inside = text.strip_suffix(']')?;
        let open = inside.rfind(['[', ']'])?;
        let (before, group) = (&inside[..open], inside[open..].strip_prefix('[')?);
        if !stands_apart(before, group) {
            return None;
        }
        let pairs = parse_group(group)?;
        text = before.trim_end();
        Some((text, Metadata(pairs.into())))
    })
}

/// `map[key: value]` is code, but `text.[source: x]` and a second group are metadata.
fn stands_apart(before: &str, group: &str) -> bool {
    before.chars().next_back().is_none_or(|c| c.is_whitespace() || (c != '[' && starts_with_usual_key(group)))
}

fn starts_with_usual_key(group: &str) -> bool {
    let key = group.split(':').next().unwrap_or_default().trim();
    [Metadata::SOURCE, Metadata::ADDED, Metadata::DISPUTED, Metadata::UNTIL]
        .iter()
        .any(|usual| key.eq_ignore_ascii_case(usual))
}

/// The pairs between two brackets, as `Metadata` keeps them.
fn parse_group(group: &str) -> Option<String> {
    let mut pairs = String::with_capacity(group.len());
    for part in group.split(';').filter(|part| !part.trim().is_empty()) {
        match parse_pair(part) {
            Some((key, value)) => pairs.extend([key, ":", &decode(value), "\n"]),
            // Another tool left a `;` unescaped in a value.
            None => pairs.pop().map(|_| pairs.extend([";", &decode(part.trim_end()), "\n"]))?,
        }
    }
    (!pairs.is_empty()).then_some(pairs)
}

fn parse_pair(part: &str) -> Option<(&str, &str)> {
    let (key, value) = part.trim().split_once(':')?;
    let is_key = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    // Without the space, `[https://example.com]` would be a pair.
    let is_pair = value.starts_with(char::is_whitespace) || (starts_with_usual_key(key) && !value.is_empty());
    (is_key && is_pair).then(|| (key, value.trim()))
}

const ESCAPES: [(&str, &str); 3] = [(";", "%3B"), ("[", "%5B"), ("]", "%5D")];

fn decode(value: &str) -> Cow<'_, str> {
    if value.is_ascii() && memchr::memchr2(b'%', b'\n', value.as_bytes()).is_none() {
        return value.into();
    }
    let value = value.replace(['\n', '\u{a0}', '\u{202f}'], " ");
    ESCAPES.iter().fold(value, |value, (plain, escaped)| value.replace(escaped, plain)).into()
}

impl fmt::Display for Metadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, (key, value)) in self.pairs().enumerate() {
            let value = ESCAPES.iter().fold(value.to_owned(), |value, (plain, escaped)| value.replace(plain, escaped));
            write!(f, "{}{key}: {value}", if at == 0 { "[" } else { "; " })?;
        }
        f.write_str(if self.is_empty() { "" } else { "]" })
    }
}

pub fn today() -> Date {
    // Asking for the system's zone by name lists the whole zone database first, which takes milliseconds.
    let file = std::env::var_os("TZ").is_none().then(|| std::fs::read("/etc/localtime").ok()).flatten();
    let zone = file.and_then(|bytes| TimeZone::tzif("local", &bytes).ok()).unwrap_or_else(TimeZone::system);
    zone.to_datetime(jiff::Timestamp::now()).date()
}

/// Reads a date in any spelling that has one meaning. `01/02/2031` has two, and gives `None`.
pub fn parse_date(text: &str) -> Option<Date> {
    let text = text.trim().trim_matches(['"', '\'']);
    if let Some(date) = text.get(..10).and_then(|day| day.parse().ok()) {
        return Some(date);
    }
    let is_number = |word: &&str| word.bytes().all(|b| b.is_ascii_digit());
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let number = |word: &str| word.trim_end_matches(char::is_alphabetic).parse::<i16>().ok();
    let date = |year: i16, month: i16, day: i16| {
        (year >= 1000).then_some(())?;
        Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
    };
    if let Some(month) = words.iter().find_map(|word| month_number(word)) {
        let numbers: Vec<i16> = words.iter().filter_map(|word| number(word)).collect();
        return match numbers[..] {
            [year, day, ..] if year >= 1000 => date(year, month, day),
            [day, year, ..] => date(year, month, day),
            _ => None,
        };
    }
    match words[..] {
        [compact] if compact.len() == 8 && is_number(&compact) => compact.parse().ok(),
        [a, b, c, ..] if [a, b, c].iter().all(is_number) => match (number(a)?, number(b)?, number(c)?) {
            (year, month, day) if a.len() == 4 => date(year, month, day),
            (day, month, year) if day > 12 || day == month => date(year, month, day),
            (month, day, year) if day > 12 => date(year, month, day),
            _ => None,
        },
        _ => None,
    }
}

pub(crate) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

fn month_number(word: &str) -> Option<i16> {
    let word = word.to_ascii_lowercase();
    (1..).zip(MONTHS).find(|(_, month)| word.len() >= 3 && month.starts_with(&word)).map(|(number, _)| number)
}
