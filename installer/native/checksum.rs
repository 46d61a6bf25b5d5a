//! A checksum under each digest. While it holds, the text above it is a rendering of ours, even if it
//! is an old one that was put back or another machine's that came with the user's dotfiles.

use memrepo_memory::format::hash;

const START: &str = "<!-- memrepo:sum ";

fn sum(text: &[u8]) -> String {
    let mut text = text.trim_ascii().to_vec();
    if text.contains(&b'\r') {
        text.retain(|byte| *byte != b'\r');
    }
    format!("{START}{:08x} -->", hash(&text) >> 32)
}

pub fn appended_to(digest: &str) -> String {
    format!("{}\n{}\n", digest.trim_end(), sum(digest.as_bytes()))
}

pub fn is_line(line: &[u8]) -> bool {
    line.starts_with(START.as_bytes()) && line.trim_ascii_end().len() == sum(b"").len()
}

/// How many of the first lines a checksum vouches for.
pub fn vouched_lines(text: &[u8]) -> usize {
    let lines: Vec<&[u8]> = text.split_inclusive(|byte| *byte == b'\n').collect();
    let found = lines.iter().position(|line| is_line(line));
    found.filter(|at| lines[*at].trim_ascii_end() == sum(&lines[..*at].concat()).as_bytes()).unwrap_or(0)
}

/// Whether a text is one of our renderings and its checksum, with nothing added or changed.
pub fn vouches_for_all(text: &[u8]) -> bool {
    let vouched = vouched_lines(text);
    vouched > 0 && vouched + 1 == text.trim_ascii_end().split(|byte| *byte == b'\n').count()
}
