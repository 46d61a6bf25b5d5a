//! A file of plain entries with a separator line between them.

use memrepo_memory::format::{bom_length, line_ending};

/// Joining the parts again gives the file's exact bytes.
#[derive(Clone)]
pub struct List {
    /// A byte-order mark, blank lines and stray separators before the first entry.
    head: Vec<u8>,
    /// Each entry, after the bytes that part it from the one before.
    entries: Vec<(Vec<u8>, Vec<u8>)>,
    /// The same after the last. New entries go before it, as a blank line beside a separator jams Hermes 0.19's tool.
    tail: Vec<u8>,
    joint: Vec<u8>,
}

impl List {
    pub fn parse(file: &[u8], separator: &str) -> Self {
        let eol = line_ending(file);
        let mut list = Self {
            head: Vec::new(),
            entries: Vec::new(),
            tail: Vec::new(),
            joint: format!("{eol}{separator}{eol}").into_bytes(),
        };
        let mut at = bom_length(file);
        let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
        let mut is_open = false;
        for line in with_line_feeds(file)[at..].split_inclusive(|b| *b == b'\n') {
            let text = &line[..line.iter().rposition(|b| !b"\r\n".contains(b)).map_or(0, |last| last + 1)];
            // An editor can leave spaces beside a separator.
            if String::from_utf8_lossy(text).trim() == separator {
                is_open = false;
            } else if !text.trim_ascii().is_empty() {
                match spans.last_mut().filter(|_| is_open) {
                    Some(span) => span.end = at + text.len(),
                    None => spans.push(at..at + text.len()),
                }
                is_open = true;
            }
            at += line.len();
        }
        let mut done = spans.first().map_or(bom_length(file), |first| first.start);
        list.head = file[..done].to_vec();
        for span in spans {
            list.entries.push((file[done..span.start].to_vec(), file[span.clone()].to_vec()));
            done = span.end;
        }
        list.tail = file[done..].to_vec();
        if list.entries.is_empty()
            && String::from_utf8_lossy(&list.tail).trim_start_matches([' ', '\t']).starts_with(separator)
        {
            // Nothing may be put straight before a separator.
            list.head.append(&mut list.tail);
            if !list.head.ends_with(b"\n") {
                list.head.extend(eol.as_bytes());
            }
        }
        list
    }

    /// Each entry with the line that it starts on.
    pub fn entries(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let lines = |bytes: &[u8]| with_line_feeds(bytes).iter().filter(|b| **b == b'\n').count();
        self.entries.iter().scan(1 + lines(&self.head), move |line, (before, text)| {
            let start = *line + lines(before);
            *line = start + lines(text);
            Some((start, text.as_slice()))
        })
    }

    /// Gives an entry other text. One that is left empty is dropped with its separator.
    pub fn set(&mut self, index: usize, text: &[u8]) {
        self.entries[index].1 = text.trim_ascii_end().to_vec();
    }

    /// Puts any number of entries in the place of one.
    pub fn replace(&mut self, index: usize, texts: &[String]) {
        let eol = line_ending(&self.joint);
        let texts: Vec<Vec<u8>> = texts.iter().map(|text| text.replace('\n', eol).into_bytes()).collect();
        self.set(index, &texts.join(&self.joint[..]));
    }

    pub fn push(&mut self, text: &str) {
        let eol = line_ending(&self.joint);
        self.entries.push((self.joint.clone(), text.replace('\n', eol).into_bytes()));
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut out = self.head.clone();
        for (at, (before, text)) in self.entries.iter().filter(|(_, text)| !text.is_empty()).enumerate() {
            out.extend(if at == 0 { &[][..] } else { before });
            out.extend(text);
        }
        out.extend(&self.tail);
        out
    }
}

/// The same bytes at the same places, but for a line feed wherever a lone carriage return ends a line.
pub fn with_line_feeds(bytes: &[u8]) -> Vec<u8> {
    let is_lone = |at: usize| bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
    (0..bytes.len()).map(|at| if is_lone(at) { b'\n' } else { bytes[at] }).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_entry_comes_out_without_a_trace(first in "(\u{feff})?[ab]", bits in prop::collection::vec(prop::sample::select(vec!["a", "\r", "\n", "\r\n", "§", "\n§\n", "\n§ \n", " "]), 0..8)) {
            let file = first + &bits.concat();
            let mut list = List::parse(file.as_bytes(), "§");
            prop_assert_eq!(list.bytes(), file.as_bytes());
            list.push("ours");
            let mut list = List::parse(&list.bytes(), "§");
            let ours = list.entries().position(|(_, text)| text == b"ours").unwrap();
            list.set(ours, b"");
            prop_assert_eq!(list.bytes(), file.as_bytes());
        }
    }
}
