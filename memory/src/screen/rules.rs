//! Sets of patterns that cost almost nothing until a text comes close to matching.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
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

struct Prepared {
    needles: AhoCorasick,
    /// The rule behind each needle.
    owners: Vec<usize>,
    patterns: Vec<OnceLock<Regex>>,
}

impl Rules {
    pub const fn new(rules: &'static [Rule]) -> Self {
        Self { rules, prepared: OnceLock::new() }
    }

    /// Each match, as its rule's name and the range of its first group, or else of all of it.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (&'static str, Range<usize>)> + 'a {
        let prepared = self.prepared.get_or_init(|| self.prepare());
        let mut candidates: Vec<usize> =
            prepared.needles.find_overlapping_iter(text).map(|hit| prepared.owners[hit.pattern()]).collect();
        candidates.sort_unstable();
        candidates.dedup();
        candidates.into_iter().flat_map(move |index| {
            let rule = &self.rules[index];
            let pattern =
                prepared.patterns[index].get_or_init(|| Regex::new(rule.pattern).expect("a built-in pattern is valid"));
            pattern.captures_iter(text).filter_map(|groups| Some((rule.name, groups.get(1).or(groups.get(0))?.range())))
        })
    }

    fn prepare(&self) -> Prepared {
        let (owners, needles): (Vec<usize>, Vec<&str>) = self
            .rules
            .iter()
            .enumerate()
            .flat_map(|(index, rule)| rule.needs.iter().map(move |needle| (index, *needle)))
            .unzip();
        let needles = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(needles)
            .expect("the built-in needles are few and short");
        Prepared { needles, owners, patterns: self.rules.iter().map(|_| OnceLock::new()).collect() }
    }
}
