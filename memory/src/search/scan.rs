//! Reads one file, and notes which terms each of its entries holds.

use std::fs::{File, Metadata};
use std::io::Read;
use std::ops::Range;
use std::time::SystemTime;

use super::matcher::{Marks, Matcher, Patterns};
use super::outline::Role;
use super::query::Terms;
use super::starts::{self, Start};
use crate::folder::{Folder, Skipped};
use crate::format::{Document, Unreadable};
use crate::{RepoPath, limits};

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
        let (file, metadata) = match folder.open(path) {
            // A recording or a database is not memory that was missed.
            Err(skipped) if !path.is_markdown() && skipped == Skipped::new(path, Unreadable::TooLarge) => {
                return Ok(Scan::default());
            }
            opened => opened?,
        };
        let named = self.matcher.marks(telling_name(path).as_bytes()).any();
        let mut scan = Scan { stamp: stamp(&metadata), ..Scan::new(path, named) };
        if self.read_text(file, metadata.len(), path)? {
            self.find_matches();
            self.find_starts(path, named).map_err(|cause| Skipped::new(path, cause))?;
            self.credit(&mut scan);
        }
        Ok(scan)
    }

    /// Whether the file is text. Of one that is not, only the first piece is read.
    fn read_text(&mut self, file: File, size: u64, path: &RepoPath) -> Result<bool, Skipped> {
        self.bytes.clear();
        self.bytes.reserve(size as usize);
        let read_to = |bytes: &mut Vec<u8>, end: u64| {
            (&file).take(end - bytes.len() as u64).read_to_end(bytes).map_err(|error| Skipped::refused(path, &error))
        };
        read_to(&mut self.bytes, size.min(PIECE as u64))?;
        match Unreadable::check(&self.bytes) {
            Err(cause) if path.is_markdown() || cause == Unreadable::Utf16 => Err(Skipped::new(path, cause)),
            _ if !path.is_markdown() && memchr::memchr(0, &self.bytes).is_some() => Ok(false),
            _ => read_to(&mut self.bytes, size).map(|_| true),
        }
    }

    fn find_matches(&mut self) {
        self.matches.clear();
        let mut start = 0;
        while start < self.bytes.len() {
            let beyond = self.bytes.get(start + PIECE..).unwrap_or_default();
            let end = self.bytes.len() - beyond.len() + memchr::memchr(b'\n', beyond).map_or(beyond.len(), |at| at + 1);
            let first = self.matches.len();
            self.matcher.scan(&self.bytes[start..end], |at, marks| self.matches.push(((start + at) as u32, marks)));
            self.matches[first..].sort_by_key(|(at, _)| *at);
            start = end;
        }
    }

    fn find_starts(&mut self, path: &RepoPath, named: Terms) -> Result<(), Unreadable> {
        self.starts.clear();
        if !path.is_markdown() {
            starts::of_script(&self.bytes, &mut self.starts);
            return Ok(());
        }
        // With nothing to find here, a rough count of the entries will do.
        starts::of_note(&self.bytes, named != 0 || !self.matches.is_empty(), &mut self.starts)?;
        let is_too_large = |(_, range): &(Start, Range<u32>)| range.len() > limits::ENTRY_BYTES;
        match self.blocks().find(is_too_large) {
            // Only the parser knows whether the rest is blank lines.
            Some(_) => Document::parse(&self.bytes[..]).map(drop),
            None => Ok(()),
        }
    }

    /// Each block's start, and its bytes up to the next.
    fn blocks(&self) -> impl Iterator<Item = (Start, Range<u32>)> {
        let ends = self.starts.iter().skip(1).map(|next| next.offset).chain([self.bytes.len() as u32]);
        self.starts.iter().zip(ends).map(|(start, end)| (*start, start.offset..end))
    }

    /// Credits each match to the block that holds it.
    fn credit(&self, scan: &mut Scan) {
        let (mut matches, mut definition) = (self.matches.iter().peekable(), None);
        for (start, mut range) in self.blocks() {
            let own = (scan.is_markdown && start.may_define(&self.bytes)).then_some(range.start);
            range.start =
                std::mem::replace(&mut definition, own).filter(|_| start.role == Role::Entry).unwrap_or(range.start);
            let mut marks = Marks::default();
            while let Some((at, found)) = matches.next_if(|(at, _)| *at < range.end) {
                if start.role != Role::Frontmatter || is_in_summary(&self.bytes, *at as usize) {
                    marks.add(*found);
                }
            }
            // In a file that is not Markdown, a line this long is data and no script.
            if scan.is_markdown || range.len() <= limits::ENTRY_BYTES {
                scan.close(start, range, marks);
            }
        }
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
    let line = before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..].trim_ascii_start();
    let keys = ["name:", "title:", "description:", "tags:", "aliases:", "added:"];
    keys.iter().any(|key| line.starts_with(key.as_bytes()))
}
