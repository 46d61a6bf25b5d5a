//! Finds any of many short texts, in either ASCII case.
//!
//! Building an automaton would take longer than a whole command's scanning does with this table.

const STARTS: usize = 1 << 12;

/// Each needle stands for a `T`.
pub(super) struct Needles<T> {
    /// Each needle under every start that it can have, in the order of the starts.
    needles: Vec<(usize, &'static [u8], T)>,
    /// For each start, how many needles stand before its first one, plus 1. It is 0 if no needle has it.
    firsts: Box<[u16; STARTS]>,
}

impl<T: Copy> Needles<T> {
    pub(super) fn new(all: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let mut needles = Vec::new();
        for (needle, value) in all {
            let needle = needle.as_bytes();
            let seconds = needle.get(1).map_or(0..=0x7f, |second| *second..=*second);
            needles.extend(seconds.map(|second| (start_of(needle[0], second), needle, value)));
        }
        needles.sort_by_key(|(start, ..)| *start);
        let mut firsts = Box::new([0; STARTS]);
        for (at, (start, ..)) in needles.iter().enumerate().rev() {
            firsts[*start] = at as u16 + 1;
        }
        Self { needles, firsts }
    }

    /// Reports where each needle stands, from left to right.
    pub(super) fn find(&self, text: &str, mut report: impl FnMut(std::ops::Range<usize>, T)) {
        let text = text.as_bytes();
        for (at, byte) in text.iter().enumerate() {
            let start = start_of(*byte, text.get(at + 1).copied().unwrap_or(0));
            let Some(first) = self.firsts[start].checked_sub(1) else { continue };
            for (_, needle, value) in self.needles[first.into()..].iter().take_while(|(held, ..)| *held == start) {
                let range = at..at + needle.len();
                if text.get(range.clone()).is_some_and(|here| here.eq_ignore_ascii_case(needle)) {
                    report(range, *value);
                }
            }
        }
    }
}

/// Twelve bits of two bytes, the same in either case.
fn start_of(first: u8, second: u8) -> usize {
    let fold = |byte: u8| usize::from((byte & 0x1f) | ((byte & 0x40) >> 1));
    fold(first) << 6 | fold(second)
}
