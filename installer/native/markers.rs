//! The comment lines around our text in somebody else's file, told apart from the user's examples of them.

use std::ops::Range;

use memrepo_memory::format::link::code_ranges;
use memrepo_memory::format::{bom_length, decode};

use super::checksum;

pub const BEGIN: &str = "<!-- memrepo:begin";
pub const END: &str = "<!-- memrepo:end";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Begin,
    End,
    Checksum,
}

#[derive(Clone)]
pub struct Marker {
    pub role: Role,
    pub line: usize,
    /// With its line ending, unless text follows on its line. That is somebody else's.
    pub range: Range<usize>,
    /// It stands in code or opens a sentence, as it would in a user's note about memrepo.
    is_quoted: bool,
    /// It stands in code that ends, and not after a fence that was left open.
    is_enclosed: bool,
}

/// Whether a line of a text could be taken for a marker. One that is mentioned in a sentence could not.
pub fn has_marker(text: &str) -> bool {
    let is_marker = |line: &str| line.trim_start_matches([' ', '\t', '-', '*']).starts_with("<!-- memrepo:");
    text.lines().any(is_marker)
}

/// Whether a file has the line that ends our text, other than as an example.
pub fn has_checksum(file: &[u8]) -> bool {
    all(file).iter().any(|marker| marker.role == Role::Checksum && !marker.is_quoted)
}

/// The begin and end markers of a file that are ours and no examples.
pub fn ours(file: &[u8]) -> Vec<Marker> {
    let are = |markers: &[Marker], roles: &[Role]| markers.iter().map(|marker| &marker.role).eq(roles);
    let all = all(file);
    let edges: Vec<Marker> = all.iter().filter(|marker| marker.role != Role::Checksum).cloned().collect();
    let plain: Vec<Marker> = edges.iter().filter(|marker| !marker.is_quoted).cloned().collect();
    if are(&plain, &[Role::Begin, Role::End]) {
        return plain;
    }
    // Our own block looks like code after a fence that the user left open, or inside an example.
    let is_block = |three: &&[Marker]| {
        are(three, &[Role::Begin, Role::Checksum, Role::End])
            && (!three[2].is_enclosed || checksum::vouched_lines(&file[three[0].range.end..three[1].range.end]) > 0)
    };
    let blocks: Vec<_> = all.windows(3).filter(is_block).collect();
    if let [[begin, _, end]] = blocks[..]
        && plain.iter().all(|marker| [begin.line, end.line].contains(&marker.line))
    {
        return vec![begin.clone(), end.clone()];
    }
    // Somebody has typed on the line of one of the two.
    if !plain.is_empty() && are(&edges, &[Role::Begin, Role::End]) { edges } else { plain }
}

fn all(file: &[u8]) -> Vec<Marker> {
    let bom = bom_length(file);
    let text = decode(&file[bom..]);
    let mut code = None;
    let mut markers = Vec::new();
    let mut next = 0;
    for (number, line) in text.split_inclusive('\n').enumerate() {
        let start = next;
        next += line.len();
        let Some((role, close)) = role_of(line).zip(line.find("-->")) else { continue };
        let end = start + close + "-->".len();
        let is_alone = text[end..next].trim().is_empty();
        let code = code.get_or_insert_with(|| code_ranges(&text)).iter().find(|code| code.contains(&(end - 1)));
        let is_enclosed = code.is_some_and(|code| !is_open_fence(&text[code.clone()]));
        let range = bom + start..bom + if is_alone { next } else { end };
        markers.push(Marker { role, line: number + 1, range, is_quoted: code.is_some() || !is_alone, is_enclosed });
    }
    markers
}

fn is_open_fence(code: &str) -> bool {
    ["```", "~~~"].iter().any(|mark| code.trim_start().starts_with(mark) && !code.trim_end().ends_with(mark))
}

fn role_of(line: &str) -> Option<Role> {
    let opens_with =
        |marker| line.trim_ascii_start().strip_prefix(marker).is_some_and(|rest| rest.starts_with([' ', '-']));
    if opens_with(BEGIN) {
        Some(Role::Begin)
    } else if opens_with(END) {
        Some(Role::End)
    } else {
        checksum::is_line(line.as_bytes()).then_some(Role::Checksum)
    }
}
