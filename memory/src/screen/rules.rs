//! Sets of patterns that cost almost nothing until a text comes close to matching.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

pub struct Rule {
    pub name: &'static str,
    /// Every match holds one of these, in any case. The pattern is only compiled and run if one is there.
    pub needs: &'static [&'static str],
    pub pattern: &'static str,
}

pub struct Rules {
    rules: &'static [Rule],
    prepared: OnceLock<Prepared>,
}

/// Building an automaton would take longer than a whole command's scanning does with this table.
struct Prepared {
    /// Each needle under every start that it can have, with its rule, in order.
    needles: Vec<(usize, &'static [u8], usize)>,
    /// For each start, how many needles stand before its first one, plus 1. It is 0 if no needle has it.
    firsts: Box<[u16; STARTS]>,
    patterns: Vec<OnceLock<Regex>>,
}

impl Rules {
    pub const fn new(rules: &'static [Rule]) -> Self {
        Self { rules, prepared: OnceLock::new() }
    }

    /// Each match, as its rule's name and the range of its first group, or else of all of it.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (&'static str, Range<usize>)> + 'a {
        let prepared = self.prepared.get_or_init(|| self.prepare());
        prepared.candidates(text.as_bytes()).into_iter().flat_map(move |index| {
            let rule = &self.rules[index];
            let pattern =
                prepared.patterns[index].get_or_init(|| Regex::new(rule.pattern).expect("a built-in pattern is valid"));
            pattern.captures_iter(text).filter_map(|groups| Some((rule.name, groups.get(1).or(groups.get(0))?.range())))
        })
    }

    fn prepare(&self) -> Prepared {
        let each = self
            .rules
            .iter()
            .enumerate()
            .flat_map(|(index, rule)| rule.needs.iter().map(move |needle| (needle.as_bytes(), index)));
        let mut needles = Vec::new();
        for (needle, index) in each {
            let seconds = needle.get(1).map_or(0..=0x7f, |second| *second..=*second);
            needles.extend(seconds.map(|second| (start_of(needle[0], second), needle, index)));
        }
        needles.sort_unstable();
        let mut firsts = Box::new([0; STARTS]);
        needles.iter().enumerate().rev().for_each(|(at, (start, ..))| firsts[*start] = at as u16 + 1);
        Prepared { needles, firsts, patterns: self.rules.iter().map(|_| OnceLock::new()).collect() }
    }
}

impl Prepared {
    /// The rules that have a needle in the text.
    fn candidates(&self, text: &[u8]) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        for (at, byte) in text.iter().enumerate() {
            let start = start_of(*byte, text.get(at + 1).copied().unwrap_or(0));
            let Some(first) = self.firsts[start].checked_sub(1) else { continue };
            for (_, needle, rule) in self.needles[first.into()..].iter().take_while(|(held, ..)| *held == start) {
                if text.get(at..at + needle.len()).is_some_and(|here| here.eq_ignore_ascii_case(needle)) {
                    found.insert(*rule);
                }
            }
        }
        found
    }
}

const STARTS: usize = 1 << 12;

/// Twelve bits of two bytes, the same in either case.
fn start_of(first: u8, second: u8) -> usize {
    let fold = |byte: u8| usize::from((byte & 0x1f) | ((byte & 0x40) >> 1));
    fold(first) << 6 | fold(second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_needle_is_found_in_any_case_and_before_any_byte() {
        static RULES: Rules = Rules::new(&[
            Rule { name: "short", needs: &["@"], pattern: "@" },
            Rule { name: "long", needs: &["key", "keel"], pattern: "(?i)key|keel" },
        ]);
        let names = |text: &str| RULES.matches(text).map(|(name, _)| name).collect::<Vec<_>>();
        for after in ('\0'..='\u{17f}').map(String::from).chain([String::new()]) {
            assert_eq!(names(&format!("a@{after}"))[0], "short", "{after:?}");
        }
        assert_eq!([names("a KEY"), names("Keel"), names("ke")], [vec!["long"], vec!["long"], vec![]]);
    }
}
