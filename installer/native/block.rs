//! Our marked block in somebody else's file. Taking it out gives back the file's exact bytes.

use std::ops::Range;

use anyhow::{Result, bail};
use memrepo_memory::format::{BOM, bom_length, line_ending};

use super::markers::{self, BEGIN, END, Role};

/// In the first marker: the file had no final newline, so one was added before the block.
const NO_FINAL_NEWLINE: &str = " no-eol";

pub struct Block {
    /// From the first marker's line to the end of the second marker and its line ending.
    pub whole: Range<usize>,
    /// Between the markers' lines.
    pub inside: Range<usize>,
    added_newline: bool,
}

impl Block {
    pub fn find(file: &[u8]) -> Result<Option<Self>> {
        let ours = markers::ours(file);
        let [begins, ends] = [Role::Begin, Role::End].map(|role| {
            let found = ours.iter().filter(|marker| marker.role == role);
            found.map(|marker| (marker.line, marker.range.clone())).collect::<Vec<_>>()
        });
        match (&begins[..], &ends[..]) {
            ([], []) => Ok(None),
            ([(_, begin)], [(_, end)]) if begin.start < end.start => {
                let added_newline = String::from_utf8_lossy(&file[begin.clone()]).contains(NO_FINAL_NEWLINE);
                Ok(Some(Self { whole: begin.start..end.end, inside: begin.end..end.start, added_newline }))
            }
            ([(line, _)], []) => bail!(
                "the marker at line {line} has no end marker: put the line `{END} -->` back after memrepo's text, or delete the block"
            ),
            ([], [(line, _)]) => bail!(
                "the end marker at line {line} has no begin marker: put the line `{BEGIN} -->` back before memrepo's text, or delete the block"
            ),
            _ => {
                let lines = |found: &[(usize, Range<usize>)]| {
                    found.iter().map(|(line, _)| line.to_string()).collect::<Vec<_>>().join(", ")
                };
                bail!(
                    "memrepo's markers are doubled or out of order (begin at line {}; end at line {}): leave one begin marker and one end marker after it",
                    lines(&begins),
                    lines(&ends)
                )
            }
        }
    }
}

/// The file with `inside`, whose lines end in `\n` or in the file's own ending, as its block.
pub fn put(file: &[u8], inside: &[u8], at_top: bool) -> Result<Vec<u8>> {
    let found = Block::find(file)?;
    // A block keeps the line ending that it was given.
    let eol = line_ending(&file[found.as_ref().map_or(0, |block| block.whole.start)..]).as_bytes();
    let lines = inside.split_inclusive(|b| *b == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line));
    let inside: Vec<u8> = lines.flat_map(|line| [line.strip_suffix(b"\r").unwrap_or(line), eol].concat()).collect();
    if let Some(block) = found {
        let ends_its_line = matches!(file[..block.inside.start], [.., b'\n' | b'\r']);
        return Ok([
            &file[..block.inside.start],
            if ends_its_line { b"" } else { eol },
            &inside,
            &file[block.inside.end..],
        ]
        .concat());
    }
    let (bom, text) = file.split_at(bom_length(file));
    let lacks_newline = !at_top && !text.is_empty() && !text.ends_with(b"\n");
    let begin = format!("{BEGIN}{} -->", if lacks_newline { NO_FINAL_NEWLINE } else { "" });
    let block = [begin.as_bytes(), eol, &inside, END.as_bytes(), b" -->", eol].concat();
    let gap = eol.repeat(usize::from(!text.is_empty()) + usize::from(lacks_newline));
    Ok(if at_top { [bom, &block, &gap, text].concat() } else { [file, &gap, &block].concat() })
}

/// The file without its block, and with `kept`, which others wrote inside it, in its place.
pub fn take_out(file: &[u8], kept: &[u8]) -> Result<Vec<u8>> {
    let Some(block) = Block::find(file)? else { return Ok(file.to_vec()) };
    let (mut before, mut after) = (&file[..block.whole.start], &file[block.whole.end..]);
    if !kept.is_empty() {
        return Ok([before, kept, after].concat());
    }
    // The ending of the marker's own line is the one that was used around it.
    let eol = line_ending(&file[block.whole.start..]).as_bytes();
    if before.is_empty() || before == BOM {
        after = after.strip_prefix(eol).unwrap_or(after);
    } else if let Some(shorter) = before.strip_suffix(eol).filter(|shorter| shorter.ends_with(b"\n")) {
        before = shorter.strip_suffix(eol).filter(|_| block.added_newline && after.is_empty()).unwrap_or(shorter);
    }
    Ok([before, after].concat())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::native::checksum;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_block_comes_out_without_a_trace(bits in prop::collection::vec(prop::sample::select(vec![BOM, b"a", b"\n", b"\r\n", b"\r", b" ", b"\xff", b"-->"]), 0..8), at_top: bool) {
            let file = bits.concat();
            let once = put(&file, b"one\n", at_top).unwrap();
            let twice = put(&once, b"two\n\nlines\n", at_top).unwrap();
            prop_assert_eq!(put(&twice, b"one\n", at_top).unwrap(), once);
            prop_assert_eq!(take_out(&twice, b"").unwrap(), file);
        }
    }

    #[test]
    fn markers_that_the_user_quotes_are_the_users_text() {
        let example = format!("{BEGIN} -->\nan example\n{END} -->\n");
        let ours = checksum::appended_to("- A query\n  ```\n  SELECT 1\n  ```");
        for file in [
            format!("```\n{example}```\n"),
            format!("- Like this:\n  ~~~md\n  {}~~~\n", example.replace('\n', "\n  ")),
            format!("Like this:\n\n    {}\n", example.replace('\n', "\n    ")),
            format!("{BEGIN} --> opens it, and\n{END} --> closes it\n"),
            format!("```\n{example}```\n\n```\nnever closed\n"),
            format!("```\n{}```\n", checksum::appended_to("an example")),
            format!("```\n{}```\n", example.replace("example\n", "example\n<!-- memrepo:sum 0123abcd -->\n")),
        ] {
            assert!(
                Block::find(file.as_bytes()).unwrap().is_none() && !markers::has_checksum(file.as_bytes()),
                "{file}"
            );
            for at_top in [false, true] {
                let served = put(file.as_bytes(), ours.as_bytes(), at_top).unwrap();
                assert_eq!(&served[Block::find(&served).unwrap().unwrap().inside], ours.as_bytes(), "{file}");
                assert_eq!(take_out(&served, b"").unwrap(), file.as_bytes());
            }
        }
    }

    #[test]
    fn a_block_after_a_lone_carriage_return_is_stable() {
        let once = put(b"mine\r", b"ours\n", false).unwrap();
        assert_eq!(put(&once, b"ours\n", false).unwrap(), once);
    }

    #[test]
    fn lines_added_around_and_inside_a_block_stay() {
        let file = [&put(b"mine", b"ours\n", false).unwrap()[..], b"later\n"].concat();
        assert_eq!(take_out(&file, b"").unwrap(), b"mine\nlater\n");
        assert_eq!(take_out(&file, b"- inside\n").unwrap(), b"mine\n\n- inside\nlater\n");
    }
}
