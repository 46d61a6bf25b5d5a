//! The trailing `[key: value; key: value]` of an entry.

use std::cmp::Ordering;
use std::fmt;

use jiff::civil::Date;
use jiff::tz::TimeZone;

/// An entry's metadata, in order. A key can repeat: a fact learned twice has two sources.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata(Vec<(String, String)>);

impl Metadata {
    pub const SOURCE: &str = "source";
    pub const ADDED: &str = "added";
    /// Set by an adapter, and turned into part of the source on collection.
    pub const CONVERSATION: &str = "conversation";
    pub const DISPUTED: &str = "disputed";
    /// The last day on which an entry holds.
    pub const UNTIL: &str = "until";

    /// Whether a key tells how an entry came to be there, and nothing about the fact.
    pub fn is_provenance(key: &str) -> bool {
        [Self::SOURCE, Self::ADDED, Self::CONVERSATION, Self::DISPUTED].iter().any(|own| key.eq_ignore_ascii_case(own))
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

    /// Splits the bracket groups off the end of one line. The text comes back without final spaces.
    pub fn split(line: &str) -> (&str, Self) {
        let (mut text, mut pairs) = (line.trim_end(), Vec::new());
        while let Some(inside) = text.strip_suffix(']')
            && let Some(open) = inside.rfind(['[', ']'])
            && inside[open..].starts_with('[')
            && stands_apart(&inside[..open], &inside[open + 1..])
            && let Some(group) = parse_group(&inside[open + 1..])
        {
            pairs.extend(group.into_iter().rev());
            text = inside[..open].trim_end();
        }
        pairs.reverse();
        pairs.shrink_to_fit();
        (text, Self(pairs))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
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
        let beside = self.0.iter().rposition(|(name, _)| name.eq_ignore_ascii_case(key));
        let usual = if key == Self::SOURCE { 0 } else { self.0.len() };
        self.0.insert(beside.map_or(usual, |at| at + 1), (key.to_owned(), value));
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.remove(key);
        self.add(key, value);
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(name, _)| !name.eq_ignore_ascii_case(key));
    }

    /// Takes in everything that `other` says. Of two `added` dates the earlier stands, and of two `until` the later.
    pub fn unite(&mut self, other: &Self) {
        for (key, value) in other.pairs() {
            let held = self.0.iter_mut().find(|(name, _)| name.eq_ignore_ascii_case(key));
            let order = || parse_date(value).zip(parse_date(&held.as_ref()?.1)).map(|(new, old)| new.cmp(&old));
            let replaces = match key {
                _ if key.eq_ignore_ascii_case(Self::ADDED) => Some(order().is_some_and(Ordering::is_lt)),
                _ if key.eq_ignore_ascii_case(Self::UNTIL) => order().map(Ordering::is_gt),
                _ => None,
            };
            match (held, replaces) {
                (Some((_, held)), Some(true)) => value.clone_into(held),
                (Some(_), Some(false)) => {}
                _ => self.add(key, value),
            }
        }
    }

    /// Takes in a later word on the same fact: its sources are added, and its other values replace those held.
    pub fn restate(&mut self, later: &Self) {
        self.0.retain(|(key, held)| {
            Self::is_provenance(key) || later.get(key).is_none() || later.all(key).any(|value| value == held)
        });
        self.unite(later);
    }

    /// Three-way merge: a pair that either side dropped is gone, and one that either added is kept.
    pub fn merge(base: &Self, ours: &Self, theirs: &Self) -> Self {
        let kept = ours.0.iter().filter(|pair| theirs.0.contains(pair) || !base.0.contains(pair));
        let added = theirs.0.iter().filter(|pair| !base.0.contains(pair));
        let mut merged = Self(kept.cloned().collect());
        merged.unite(&Self(added.cloned().collect()));
        merged
    }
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

fn parse_group(group: &str) -> Option<Vec<(String, String)>> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    for part in group.split(';').filter(|part| !part.trim().is_empty()) {
        match parse_pair(part) {
            Some((key, value)) => pairs.push((key.to_owned(), decode(value))),
            // Another tool left a `;` unescaped in a value.
            None => pairs.last_mut()?.1 += &format!(";{}", decode(part.trim_end())),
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

fn decode(value: &str) -> String {
    if !value.contains('%') {
        return value.to_owned();
    }
    ESCAPES.iter().fold(value.to_owned(), |value, (plain, escaped)| value.replace(escaped, plain))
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
