//! Sets of patterns that cost almost nothing until a text comes close to matching.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

use super::needles::Needles;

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

struct Prepared {
    /// Each stands for the place of its rule.
    needles: Needles<usize>,
    patterns: Vec<OnceLock<Regex>>,
}

impl Rules {
    pub const fn new(rules: &'static [Rule]) -> Self {
        Self { rules, prepared: OnceLock::new() }
    }

    /// Each match, as its rule's name and the range of its first group, or else of all of it.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (&'static str, Range<usize>)> + 'a {
        let prepared = self.prepared.get_or_init(|| self.prepare());
        let mut candidates = BTreeSet::new();
        prepared.needles.find(text, |_, rule| _ = candidates.insert(rule));
        candidates.into_iter().flat_map(move |index| {
            let rule = &self.rules[index];
            let pattern =
                prepared.patterns[index].get_or_init(|| Regex::new(rule.pattern).expect("a built-in pattern is valid"));
            pattern.captures_iter(text).filter_map(|groups| Some((rule.name, groups.get(1).or(groups.get(0))?.range())))
        })
    }

    fn prepare(&self) -> Prepared {
        let rules = self.rules.iter().enumerate();
        let needles = Needles::new(rules.flat_map(|(index, rule)| rule.needs.iter().map(move |text| (*text, index))));
        Prepared { needles, patterns: self.rules.iter().map(|_| OnceLock::new()).collect() }
    }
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
