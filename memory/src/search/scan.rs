//! Reads one file a piece at a time, and notes which terms each of its entries holds.

use std::fs::{File, Metadata};
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use super::matcher::{Marks, Matcher, Patterns};
use super::outline::{Outline, Role, Unsure};
use super::query::Terms;
use crate::folder::{Folder, Skipped};
use crate::format::{BOM, Document, Kind, Unreadable};
use crate::{RepoPath, limits};

/// Small enough to stay in the processor's cache through every pass over it.
const PIECE: usize = 64 << 10;
/// A script is one entry up to this size. A longer one is cut at blank lines, or failing that at twice the size.
const SCRIPT_ENTRY: usize = 2 << 10;
/// How much of a frontmatter value counts as context.
const LONGEST_SUMMARY: usize = 2 << 10;

/// An entry that holds a term, or stands under a heading or in a file that names one.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub marks: Marks,
    /// Its bytes, with the blank lines that follow.
    pub range: Range<u32>,
    pub line: u32,
    /// Its place among the file's entries.
    pub place: u32,
    /// The last of `Scan::sections` that starts before it.
    pub section: u32,
}

/// The file as a whole, its frontmatter, or a heading.
#[derive(Clone, Debug, Default)]
pub(super) struct Section {
    pub range: Range<u32>,
    /// The section that this one is part of.
    pub parent: u32,
    /// Of a heading. The title, like the frontmatter, has 0: it stands over all that follows.
    pub level: u8,
    pub is_title: bool,
    /// The terms in it and in all its parents.
    pub terms: Terms,
}

/// What tells one version of a file from the next.
pub(super) fn stamp(metadata: &Metadata) -> (u64, Option<SystemTime>) {
    (metadata.len(), metadata.modified().ok())
}

#[derive(Debug, Default)]
pub(super) struct Scan {
    pub candidates: Vec<Candidate>,
    pub sections: Vec<Section>,
    pub entries: u32,
    pub stamp: (u64, Option<SystemTime>),
    /// The file, if it had to be parsed.
    pub document: Option<Arc<Document>>,
    /// The title of an inbox ("Memory") says nothing about its entries.
    pub is_inbox: bool,
    has_body: bool,
}

/// A block whose end may not have been read yet.
struct Started {
    role: Role,
    start: u32,
    line: u32,
    marks: Marks,
}

impl Scan {
    fn new(path: &RepoPath, named: Terms) -> Self {
        Self {
            sections: vec![Section { terms: named, ..Section::default() }],
            is_inbox: path.is_inbox(),
            ..Self::default()
        }
    }

    fn close(&mut self, block: &Started, end: u32) {
        let (range, mut last) = (block.start..end, self.sections.len() - 1);
        let (level, is_title) = match block.role {
            Role::Decoration => return,
            Role::Entry => {
                if block.marks.any() | self.sections[last].terms != 0 {
                    let (marks, line) = (block.marks, block.line);
                    self.candidates.push(Candidate { marks, range, line, place: self.entries, section: last as u32 });
                }
                (self.entries, self.has_body) = (self.entries + 1, true);
                return;
            }
            Role::Frontmatter => (0, false),
            Role::Heading(1) if !self.has_body => (0, true),
            Role::Heading(level) => (level, false),
        };
        self.has_body |= block.role != Role::Frontmatter;
        while level > 0 && self.sections[last].level >= level {
            last = self.sections[last].parent as usize;
        }
        let own = if self.is_inbox && level == 0 { 0 } else { block.marks.any() };
        let terms = own | self.sections[last].terms;
        self.sections.push(Section { range, parent: last as u32, level, is_title, terms });
    }
}

pub(super) struct Scanner<'q> {
    matcher: Matcher<'q>,
    buffer: Vec<u8>,
    started: Vec<Started>,
}

impl<'q> Scanner<'q> {
    pub(super) fn new(patterns: &'q Patterns<'q>) -> Self {
        Self { matcher: Matcher::new(patterns), buffer: vec![0; PIECE], started: Vec::new() }
    }

    pub(super) fn scan(&mut self, folder: &Folder, path: &RepoPath) -> Result<Scan, Skipped> {
        let (file, metadata) = match folder.open(path) {
            // A recording or a database is not memory that was missed.
            Err(skipped) if !path.is_markdown() && skipped == Skipped::new(path, Unreadable::TooLarge) => {
                return Ok(Scan::default());
            }
            opened => opened?,
        };
        let named = self.matcher.marks(telling_name(path).as_bytes()).any();
        let mut scan = Scan { stamp: stamp(&metadata), ..Scan::new(path, named) };
        match self.glance(file, path, &mut scan)? {
            Ok(()) => Ok(scan),
            Err(Unsure) => self.parse(folder.read(path)?, path, Scan { stamp: scan.stamp, ..Scan::new(path, named) }),
        }
    }

    fn glance(&mut self, mut file: File, path: &RepoPath, scan: &mut Scan) -> Result<Result<(), Unsure>, Skipped> {
        let mut lines = Lines { outline: path.is_markdown().then(Outline::default), count: 0, was_blank: false };
        // `offset` is where in the file the buffer starts.
        let (mut size, mut offset, mut filled) = (scan.stamp.0 as usize, 0, 0);
        self.started.clear();
        while offset < size {
            if filled == self.buffer.len() {
                self.buffer.resize(filled * 2, 0);
            }
            let room = self.buffer.len().min(size - offset);
            let read = file.read(&mut self.buffer[filled..room]).map_err(|error| Skipped::refused(path, &error))?;
            let (is_first, mut from) = (offset + filled == 0, 0);
            filled += read;
            size = if read == 0 { offset + filled } else { size };
            let held = &self.buffer[..filled];
            if is_first {
                match Unreadable::check(held) {
                    Err(cause) if path.is_markdown() || cause == Unreadable::Utf16 => {
                        return Err(Skipped::new(path, cause));
                    }
                    _ if !path.is_markdown() && memchr::memchr(0, held).is_some() => return Ok(Ok(())),
                    _ => {}
                }
            }
            if offset == 0 && held.starts_with(BOM) {
                from = BOM.len();
            }
            let end =
                if offset + filled == size { filled } else { memchr::memrchr(b'\n', held).map_or(0, |at| at + 1) };
            let piece = &held[from.min(end)..end];
            if let Err(unsure) = lines.read(piece, offset + from, &mut self.started) {
                return Ok(Err(unsure));
            }
            mark(&mut self.matcher, piece, offset + from, &mut self.started);
            for pair in self.started.windows(2) {
                scan.close(&pair[0], pair[1].start);
            }
            self.started.drain(..self.started.len().saturating_sub(1));
            self.buffer.copy_within(end..filled, 0);
            (offset, filled) = (offset + end, filled - end);
            if filled + self.started.first().map_or(0, |open| offset - open.start as usize) > limits::ENTRY_BYTES {
                // The parser names the line. In any other file, this is data rather than a script.
                return Ok(if path.is_markdown() { Err(Unsure) } else { Ok(()) });
            }
        }
        self.started.iter().for_each(|last| scan.close(last, size as u32));
        Ok(lines.outline.map_or(Ok(()), |outline| outline.finish()))
    }

    fn parse(&mut self, bytes: Vec<u8>, path: &RepoPath, mut scan: Scan) -> Result<Scan, Skipped> {
        if self.matcher.marks(&bytes).any() | scan.sections[0].terms == 0 && bytes.len() <= limits::ENTRY_BYTES {
            // With nothing to find here, a rough count of the entries will do.
            scan.entries =
                bytes.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).count() as u32;
            return Ok(scan);
        }
        let document = Document::parse(bytes).map_err(|cause| Skipped::new(path, cause))?;
        self.started.clear();
        self.started.extend(document.blocks().iter().map(|block| Started {
            role: role(block.kind),
            start: block.range.start as u32,
            line: block.line as u32,
            marks: Marks::default(),
        }));
        mark(&mut self.matcher, document.bytes(), 0, &mut self.started);
        let ends = self.started.iter().skip(1).map(|next| next.start).chain([document.bytes().len() as u32]);
        self.started.iter().zip(ends).for_each(|(block, end)| scan.close(block, end));
        Ok(Scan { document: Some(Arc::new(document)), ..scan })
    }
}

pub(super) fn role(kind: Kind) -> Role {
    match kind {
        Kind::Heading(level) => Role::Heading(level),
        Kind::Frontmatter => Role::Frontmatter,
        Kind::Decoration => Role::Decoration,
        _ => Role::Entry,
    }
}

/// The part of a path that says what the file is about.
fn telling_name(path: &RepoPath) -> &str {
    let name = path.as_str().strip_prefix("projects/").unwrap_or(path.as_str());
    match path.is_inbox() {
        true if path.as_str().starts_with("projects/") => name.split('/').next().unwrap_or(name),
        true => "",
        false => name.strip_suffix(".md").unwrap_or(name),
    }
}

/// Credits each match in a piece of a file, which starts at `offset`, to the block that holds it.
fn mark(matcher: &mut Matcher, piece: &[u8], offset: usize, blocks: &mut [Started]) {
    let mut next = 0;
    matcher.scan(piece, |at, marks| {
        let start = (offset + at) as u32;
        if next > 0 && blocks[next - 1].start > start {
            next = 0;
        }
        next += blocks[next..].iter().take_while(|block| block.start <= start).count();
        let Some(block) = next.checked_sub(1).map(|holder| &mut blocks[holder]) else { return };
        if block.role != Role::Frontmatter || is_in_summary(piece, at) {
            block.marks.add(marks);
        }
    });
}

/// Whether an offset in frontmatter is in a value that says what the note is about, or when it was written.
fn is_in_summary(text: &[u8], at: usize) -> bool {
    let before = &text[at.saturating_sub(LONGEST_SUMMARY)..at];
    let line = before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..].trim_ascii_start();
    let keys = ["name:", "title:", "description:", "tags:", "aliases:", "added:"];
    keys.iter().any(|key| line.starts_with(key.as_bytes()))
}

/// Follows the lines of a note or, with no outline, of a script.
struct Lines {
    outline: Option<Outline>,
    count: u32,
    was_blank: bool,
}

impl Lines {
    fn read(&mut self, piece: &[u8], offset: usize, started: &mut Vec<Started>) -> Result<(), Unsure> {
        // To the parser a lone carriage return ends a line, and the other two are white space.
        let mut odd = memchr::memchr3_iter(b'\r', 0x0b, 0x0c, piece);
        if self.outline.is_some() && odd.any(|at| !piece[at..].starts_with(b"\r\n")) {
            return Err(Unsure);
        }
        let unended = piece.last().is_some_and(|last| *last != b'\n').then_some(piece.len());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', piece).chain(unended) {
            let line = &piece[start..end];
            self.count += 1;
            let role = match &mut self.outline {
                Some(outline) => outline.line(line)?,
                None => {
                    let size = started.last().map_or(usize::MAX, |open| offset + start - open.start as usize);
                    let was_blank = std::mem::replace(&mut self.was_blank, line.trim_ascii().is_empty());
                    (!self.was_blank && size > SCRIPT_ENTRY * if was_blank { 1 } else { 2 }).then_some(Role::Entry)
                }
            };
            if let Some(role) = role {
                started.push(Started {
                    role,
                    start: (offset + start) as u32,
                    line: self.count,
                    marks: Marks::default(),
                });
            }
            start = end + 1;
        }
        Ok(())
    }
}
