//! Where a file's entries start. In a note the outline does nearly all, and the parser is given only the odd stretches.

use memchr::{memchr, memchr_iter, memchr3_iter, memmem};

use super::outline::{Outline, Role};
use crate::format::armour;
use crate::format::{Document, Kind, Unreadable, bom_length, frontmatter_length};
use crate::limits;

/// A script is one entry up to this size. A longer one is cut at blank lines, or failing that at twice the size.
const SCRIPT_ENTRY: usize = 2 << 10;
/// The parser's reach past an odd line. It doubles while odd lines keep coming, but is the least possible in tests.
const REACH: usize = if cfg!(test) { 1 } else { 256 };
const FURTHEST_REACH: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Start {
    pub role: Role,
    pub offset: u32,
    pub line: u32,
}

impl Start {
    pub(super) fn of_file(bytes: &[u8]) -> Self {
        Self { role: Role::Decoration, offset: bom_length(bytes) as u32, line: 1 }
    }

    /// Whether it could be a link definition. Only under one does a block read otherwise than it would alone.
    pub(super) fn may_define(self, bytes: &[u8]) -> bool {
        self.role == Role::Entry && bytes[self.offset as usize..].trim_ascii_start().starts_with(b"[")
    }

    /// This line and those after it: each one's place, with this role, and its bytes less the `\n`.
    fn lines(self, bytes: &[u8]) -> impl Iterator<Item = (Self, &[u8])> {
        let rest = &bytes[self.offset as usize..];
        let unended = rest.last().is_some_and(|last| *last != b'\n').then_some(rest.len());
        let mut start = 0;
        memchr_iter(b'\n', rest).chain(unended).zip(self.line..).map(move |(end, line)| {
            let from = std::mem::replace(&mut start, end + 1);
            (Self { offset: self.offset + from as u32, line, ..self }, &rest[from..end])
        })
    }
}

pub(super) fn of_script(bytes: &[u8], from: Start, starts: &mut Vec<Start>) {
    let mut was_blank = false;
    for (here, line) in from.lines(bytes) {
        let size = starts.last().map_or(usize::MAX, |open| (here.offset - open.offset) as usize);
        let is_blank = line.trim_ascii().is_empty();
        if !is_blank && size > SCRIPT_ENTRY * if was_blank { 1 } else { 2 } {
            starts.push(Start { role: Role::Entry, ..here });
        }
        was_blank = is_blank;
    }
}

/// Without `is_exact`, no parser is used, and each line from the first odd one on passes for an entry.
pub(super) fn of_note(
    bytes: &[u8],
    mut from: Start,
    is_exact: bool,
    starts: &mut Vec<Start>,
) -> Result<(), Unreadable> {
    let mut reach = REACH;
    let mut oddities = [Oddity::new(bytes, odd_space), Oddity::new(bytes, key_label)];
    loop {
        let [space, key] = oddities.each_mut().map(|oddity| oddity.next(bytes, from.offset as usize));
        let settled = starts.len();
        let Some(odd) = glance(bytes, from, space.min(key), starts) else { return Ok(()) };
        if !is_exact {
            let lines = odd.lines(bytes).filter(|(_, line)| !line.trim_ascii().is_empty());
            starts.extend(lines.map(|(here, _)| Start { role: Role::Entry, ..here }));
            return Ok(());
        }
        let is_near = ((odd.offset - from.offset) as usize) < reach;
        reach = if is_near && !cfg!(test) { FURTHEST_REACH.min(reach * 2) } else { REACH };
        // The odd line may belong to the block before it.
        let open = if starts.len() > settled { starts.pop() } else { None };
        match parse_past(bytes, open.unwrap_or(from), odd.offset, reach, starts)? {
            Some(next) => from = next,
            None => return Ok(()),
        }
    }
}

/// Goes from the start of a block up to the first odd line, which it returns. The line that holds `stop` is one.
fn glance(bytes: &[u8], from: Start, stop: usize, starts: &mut Vec<Start>) -> Option<Start> {
    let mut outline = if from.line == 1 { Outline::default() } else { Outline::between_blocks() };
    for (here, line) in from.lines(bytes) {
        match outline.line(line) {
            _ if here.offset as usize + line.len() > stop => return Some(here),
            Ok(role) => starts.extend(role.map(|role| Start { role, ..here })),
            Err(_) => return Some(here),
        }
    }
    outline.finish().err().map(|_| Start { offset: bytes.len() as u32, ..from })
}

/// Parses from the start of a block until one starts after `odd`. That one is returned, if the file has any more.
fn parse_past(
    bytes: &[u8],
    from: Start,
    odd: u32,
    mut reach: usize,
    starts: &mut Vec<Start>,
) -> Result<Option<Start>, Unreadable> {
    let (start, least) = match from.line {
        1 => (0, frontmatter_length(bytes).max(odd as usize)),
        _ => (from.offset as usize, odd as usize),
    };
    loop {
        let end = end_of_line(bytes, least + reach);
        let blocks = Document::stretch(bytes, start..end, from.line as usize)?;
        let mut found: Vec<Start> = blocks
            .iter()
            .map(|block| Start { role: role(block.kind), offset: block.range.start as u32, line: block.line as u32 })
            .collect();
        if end == bytes.len() {
            starts.append(&mut found);
            return Ok(None);
        }
        if let Some(next) = take_unsettled(bytes, &mut found).filter(|next| next.offset > odd) {
            starts.append(&mut found);
            return Ok(Some(next));
        }
        reach = (end - start) * 2;
    }
}

/// Whether a file's first lines could all be frontmatter that closes later.
pub(super) fn may_be_in_frontmatter(head: &[u8]) -> bool {
    let opens = head[Start::of_file(head).offset as usize..].starts_with(b"---");
    opens && head.len() <= limits::ENTRY_BYTES && frontmatter_length(head) == 0
}

/// The offset after the line that holds `at`, or the end of the text.
pub(super) fn end_of_line(bytes: &[u8], at: usize) -> usize {
    bytes.get(at..).and_then(|rest| memchr(b'\n', rest)).map_or(bytes.len(), |length| at + length + 1)
}

/// For text that was cut short: the last start from which reading can go on afresh. Only those before it stay.
pub(super) fn take_unsettled(bytes: &[u8], starts: &mut Vec<Start>) -> Option<Start> {
    // The last block might yet prove to be part of the one before.
    starts.pop();
    let at = starts.windows(2).rposition(|pair| !pair[0].may_define(bytes))?;
    starts.drain(at + 1..).next()
}

pub(super) fn role(kind: Kind) -> Role {
    match kind {
        Kind::Heading(level) => Role::Heading(level),
        Kind::Frontmatter => Role::Frontmatter,
        Kind::Decoration => Role::Decoration,
        _ => Role::Entry,
    }
}

/// The next place of something that the outline does not look for. No byte is searched twice.
struct Oddity {
    find: fn(&[u8]) -> Option<usize>,
    at: usize,
}

impl Oddity {
    fn new(bytes: &[u8], find: fn(&[u8]) -> Option<usize>) -> Self {
        Self { find, at: find(bytes).unwrap_or(usize::MAX) }
    }

    fn next(&mut self, bytes: &[u8], from: usize) -> usize {
        if self.at < from {
            self.at = (self.find)(&bytes[from..]).map_or(usize::MAX, |at| from + at);
        }
        self.at
    }
}

/// To the parser a lone carriage return ends a line, and the other two are white space.
fn odd_space(bytes: &[u8]) -> Option<usize> {
    memchr3_iter(b'\r', 0x0b, 0x0c, bytes).find(|at| !bytes[*at..].starts_with(b"\r\n"))
}

/// The parser keeps a private key in one entry.
fn key_label(bytes: &[u8]) -> Option<usize> {
    memmem::find(bytes, armour::LABEL.as_bytes())
}
