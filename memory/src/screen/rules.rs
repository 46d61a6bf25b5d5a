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
    /// Each needle after its start, with its rule, in order.
    needles: Vec<(usize, &'static [u8], usize)>,
    /// Whether any needle has this start.
    starts: Vec<bool>,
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
        let mut needles: Vec<(usize, &[u8], usize)> =
            each.map(|(needle, index)| (start_of(needle), needle, index)).collect();
        needles.sort_unstable();
        let mut starts = vec![false; STARTS];
        needles.iter().for_each(|(start, ..)| starts[*start] = true);
        Prepared { needles, starts, patterns: self.rules.iter().map(|_| OnceLock::new()).collect() }
    }
}

impl Prepared {
    /// The rules that have a needle in the text.
    fn candidates(&self, text: &[u8]) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        for at in 0..text.len() {
            let rest = &text[at..];
            for start in [start_of(rest), start_of(&rest[..1])].into_iter().filter(|start| self.starts[*start]) {
                let alike = self.needles[self.needles.partition_point(|(held, ..)| *held < start)..].iter();
                let is_here =
                    |needle: &[u8]| rest.get(..needle.len()).is_some_and(|head| head.eq_ignore_ascii_case(needle));
                found.extend(
                    alike
                        .take_while(|(held, ..)| *held == start)
                        .filter(|(_, needle, _)| is_here(needle))
                        .map(|(.., rule)| *rule),
                );
            }
        }
        found
    }
}

const STARTS: usize = 1 << 12;

/// Twelve bits of the first two bytes, the same in either case.
fn start_of(bytes: &[u8]) -> usize {
    let fold = |at: usize| bytes.get(at).map_or(0, |byte| usize::from((byte & 0x1f) | ((byte & 0x40) >> 1)));
    fold(0) << 6 | fold(1)
}
