//! Reads one file, and notes which terms each of its entries holds.

use std::fs::Metadata;
use std::io::{self, Read};
use std::ops::Range;
use std::time::SystemTime;

use memchr::{memchr, memrchr};

use super::matcher::{Marks, Matcher, Patterns};
use super::outline::Role;
use super::query::Terms;
use super::spelling::Sightings;
use super::starts::{self, Start};
use crate::folder::{Folder, Skipped};
use crate::format::{Document, Unreadable};
use crate::{RepoPath, limits};

/// How much of a file is read at a time. Fresh memory for all of a large one would cost more than the search.
/// It is tiny in tests, so that their short notes cross its edges.
const WINDOW: usize = if cfg!(test) { 40 } else { 256 << 10 };
/// Small enough to stay in the processor's cache while it is folded and searched.
const PIECE: usize = 64 << 10;
/// How much of a frontmatter value counts as context.
const LONGEST_SUMMARY: usize = 2 << 10;

/// An entry that holds a term, or stands under a heading or in a file that names one.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub marks: Marks,
    /// Its bytes, with the blank lines that follow, and any link definition that decides what it is.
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
    /// The title of an inbox ("Memory") says nothing about its entries.
    pub is_inbox: bool,
    pub sightings: Sightings,
    is_markdown: bool,
    has_body: bool,
}

impl Scan {
    fn new(path: &RepoPath, named: Terms) -> Self {
        Self {
            sections: vec![Section { terms: named, ..Section::default() }],
            is_inbox: path.is_inbox(),
            is_markdown: path.is_markdown(),
            ..Self::default()
        }
    }

    fn close(&mut self, block: Start, range: Range<u32>, marks: Marks) {
        let mut last = self.sections.len() - 1;
        let (level, is_title) = match block.role {
            Role::Decoration => return,
            Role::Entry => {
                if marks.any() | self.sections[last].terms != 0 {
                    let line = block.line;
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
        let own = if self.is_inbox && level == 0 { 0 } else { marks.any() };
        let terms = own | self.sections[last].terms;
        self.sections.push(Section { range, parent: last as u32, level, is_title, terms });
    }
}

pub(super) struct Scanner<'q> {
    matcher: Matcher<'q>,
    bytes: Vec<u8>,
    matches: Vec<(u32, Marks)>,
    starts: Vec<Start>,
}

impl<'q> Scanner<'q> {
    pub(super) fn new(patterns: &'q Patterns<'q>) -> Self {
        Self { matcher: Matcher::new(patterns), bytes: Vec::new(), matches: Vec::new(), starts: Vec::new() }
    }

    pub(super) fn scan(&mut self, folder: &Folder, path: &RepoPath) -> Result<Scan, Skipped> {
        let scan = self.read(folder, path);
        let sightings = self.matcher.sightings();
        Ok(Scan { sightings, ..scan? })
    }

    fn read(&mut self, folder: &Folder, path: &RepoPath) -> Result<Scan, Skipped> {
        if let Some(bytes) = folder.unsaved.get(path) {
            return self.read_from(&bytes[..], (bytes.len() as u64, None), path);
        }
        let (file, metadata) = match folder.open(path) {
            // A recording or a database is not memory that was missed.
            Err(skipped) if !path.is_markdown() && skipped == Skipped::new(path, Unreadable::TooLarge) => {
                return Ok(Scan::default());
            }
            opened => opened?,
        };
        self.read_from(file, stamp(&metadata), path)
    }

    fn read_from(
        &mut self,
        file: impl Read,
        stamp: (u64, Option<SystemTime>),
        path: &RepoPath,
    ) -> Result<Scan, Skipped> {
        let named = self.matcher.marks(telling_name(path).as_bytes()).any();
        let mut scan = Scan { stamp, ..Scan::new(path, named) };
        self.bytes.clear();
        let (mut file, mut from, mut base) = (file.take(stamp.0), None, 0);
        loop {
            let is_last = self.read_on(&mut file).map_err(|error| Skipped::refused(path, &error))?;
            if from.is_none() && !is_text(&self.bytes, path)? {
                return Ok(scan);
            }
            let start = *from.get_or_insert_with(|| Start::of_file(&self.bytes));
            let end = if is_last { self.bytes.len() } else { memrchr(b'\n', &self.bytes).map_or(0, |at| at + 1) };
            let end = end.max(start.offset as usize);
            if !is_last && base == 0 && starts::may_be_in_frontmatter(&self.bytes[..end]) {
                continue;
            }
            self.find_matches(start.offset as usize..end);
            // With nothing to find here, a rough count of the entries will do.
            let is_exact = named != 0 || !self.matches.is_empty() || !is_last || base > 0;
            if !self.find_starts(start, end, path, is_exact).map_err(|cause| Skipped::new(path, cause))? {
                return Ok(scan);
            }
            if is_last {
                self.credit(&mut scan, end as u32, base);
                return Ok(scan);
            }
            if let Some(next) = starts::take_unsettled(&self.bytes, &mut self.starts) {
                self.credit(&mut scan, next.offset, base);
                // One byte stays, so that what follows is not taken for the start of a file.
                self.bytes.drain(..next.offset as usize - 1);
                (from, base) = (Some(Start { offset: 1, ..next }), base + next.offset - 1);
            }
        }
    }

    /// Adds a window's worth of bytes, or more while they hold a single block. Returns whether the file has ended.
    fn read_on(&mut self, file: &mut io::Take<impl Read>) -> io::Result<bool> {
        let wanted = WINDOW.max(self.bytes.len());
        self.bytes.reserve(wanted.min(file.limit() as usize));
        Ok(file.take(wanted as u64).read_to_end(&mut self.bytes)? < wanted)
    }

    fn find_matches(&mut self, Range { mut start, end }: Range<usize>) {
        self.matches.clear();
        while start < end {
            let (stop, first) = (starts::end_of_line(&self.bytes[..end], start + PIECE), self.matches.len());
            self.matcher.scan(&self.bytes[start..stop], |at, marks| self.matches.push(((start + at) as u32, marks)));
            self.matches[first..].sort_by_key(|(at, _)| *at);
            start = stop;
        }
    }

    /// False for a file that is not Markdown and has a line so long that it is data and no script.
    fn find_starts(&mut self, from: Start, end: usize, path: &RepoPath, is_exact: bool) -> Result<bool, Unreadable> {
        self.starts.clear();
        match path.is_markdown() {
            true => starts::of_note(&self.bytes[..end], from, is_exact, &mut self.starts)?,
            false => starts::of_script(&self.bytes[..end], from, &mut self.starts),
        }
        let is_large = self.bytes.len() > limits::ENTRY_BYTES
            && (self.starts.is_empty()
                || self.blocks(self.bytes.len() as u32).any(|(_, range)| range.len() > limits::ENTRY_BYTES));
        if is_large && path.is_markdown() {
            // Only the parser knows whether the rest is blank lines.
            Document::stretch(&self.bytes, from.offset as usize..self.bytes.len(), from.line as usize)?;
        }
        Ok(!is_large || path.is_markdown())
    }

    /// Each block's start, and its bytes up to the next.
    fn blocks(&self, end: u32) -> impl Iterator<Item = (Start, Range<u32>)> {
        let ends = self.starts.iter().skip(1).map(|next| next.offset).chain([end]);
        self.starts.iter().zip(ends).map(|(start, end)| (*start, start.offset..end))
    }

    /// Credits each match to the block that holds it. `base` is where in the file the bytes start.
    fn credit(&self, scan: &mut Scan, end: u32, base: u32) {
        let (mut matches, mut definition) = (self.matches.iter().peekable(), None);
        for (start, range) in self.blocks(end) {
            let mut marks = Marks::default();
            while let Some((at, found)) = matches.next_if(|(at, _)| *at < range.end) {
                if start.role != Role::Frontmatter || is_in_summary(&self.bytes, *at as usize) {
                    marks.add(*found);
                }
            }
            let own = (scan.is_markdown && start.may_define(&self.bytes)).then_some(range.start);
            let lead = std::mem::replace(&mut definition, own).filter(|_| start.role == Role::Entry);
            scan.close(start, base + lead.unwrap_or(range.start)..base + range.end, marks);
        }
    }
}

/// Goes by a file's first bytes.
fn is_text(head: &[u8], path: &RepoPath) -> Result<bool, Skipped> {
    match Unreadable::check(head) {
        Err(cause) if path.is_markdown() || cause == Unreadable::Utf16 => Err(Skipped::new(path, cause)),
        Err(Unreadable::LfsPointer) => Ok(false),
        _ => Ok(path.is_markdown() || memchr(0, head).is_none()),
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

/// Whether an offset in frontmatter is in a value that says what the note is about, or when it was written.
fn is_in_summary(text: &[u8], at: usize) -> bool {
    let before = &text[at.saturating_sub(LONGEST_SUMMARY)..at];
    let line = before[memrchr(b'\n', before).map_or(0, |end| end + 1)..].trim_ascii_start();
    let keys = ["name:", "title:", "description:", "tags:", "aliases:", "added:"];
    keys.iter().any(|key| line.starts_with(key.as_bytes()))
}
