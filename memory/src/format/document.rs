//! A Markdown file as its exact bytes and the top-level blocks found in them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Draft, Fact, Frontmatter, Metadata, Piece, lines, parse};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A list item with its children.
    Item,
    /// Prose, a quotation or HTML.
    Paragraph,
    Table,
    /// Fenced or indented code.
    Code,
    /// A list item that only points at another file.
    IndexLine,
    Heading(u8),
    Frontmatter,
    /// A comment, a rule or an empty bullet.
    Decoration,
}

impl Kind {
    /// Whether blocks of this kind state something, as opposed to arranging what others state.
    pub fn is_entry(self) -> bool {
        matches!(self, Self::Item | Self::Paragraph | Self::Table | Self::Code)
    }

    /// Whether blocks of this kind have an identity: entries and index lines.
    pub fn is_stated(self) -> bool {
        self.is_entry() || self == Self::IndexLine
    }

    pub fn is_list_item(self) -> bool {
        matches!(self, Self::Item | Self::IndexLine)
    }
}

/// The headings above a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headings {
    /// The level-1 heading that opens the file.
    pub title: Option<String>,
    /// The others, outermost first.
    pub sections: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub kind: Kind,
    /// Its whole lines in the file, less the last line ending.
    pub range: Range<usize>,
    /// The line it starts on, from 1.
    pub line: usize,
    /// What it says: without its marker or metadata, with `\n` between lines.
    pub text: String,
    pub meta: Metadata,
    pub fact: Fact,
    pub headings: Arc<Headings>,
    /// It holds bytes that are not UTF-8, which `text` shows as `?`.
    pub damaged: bool,
    /// Where the metadata stands in the file, with the space before it; or where it would go.
    pub(super) meta_range: Range<usize>,
    /// New metadata needs a line of its own, since a table row or fence cannot carry it.
    pub(super) meta_apart: bool,
}

impl Block {
    pub fn dispute(&self) -> Option<&str> {
        self.meta.get(Metadata::DISPUTED)
    }

    /// Whether this is a "**Why:**" or "**How to apply:**" paragraph, which explains the entry before it.
    pub fn leans_on_previous(&self) -> bool {
        super::draft::leans_on_previous(self.kind, &self.text)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Document {
    bytes: Vec<u8>,
    blocks: Vec<Block>,
}

impl Document {
    pub fn parse(bytes: impl Into<Vec<u8>>) -> Result<Self, Unreadable> {
        let bytes = bytes.into();
        Unreadable::check(&bytes)?;
        let blocks = parse::blocks(&bytes)?;
        Ok(Self { bytes, blocks })
    }

    /// Parts of a file that end with one block, which starts on `line` of that file.
    pub(crate) fn excerpt(bytes: Vec<u8>, line: usize) -> Result<Self, Unreadable> {
        let mut blocks = parse::blocks(&bytes).map_err(|cause| cause.moved(|_| line))?;
        if let Some(last) = blocks.last_mut() {
            last.line = line;
        }
        Ok(Self { bytes, blocks })
    }

    /// The blocks in whole lines of a file, which begin with a block, on `line`. Their headings may be incomplete.
    pub(crate) fn stretch(bytes: &[u8], range: Range<usize>, line: usize) -> Result<Vec<Block>, Unreadable> {
        if range.start == 0 {
            return parse::blocks(&bytes[range]);
        }
        // The blank line keeps a rule from passing for frontmatter.
        let in_file = |own: usize| own + line - 2;
        let mut blocks =
            parse::blocks(&[b"\n", &bytes[range.clone()]].concat()).map_err(|cause| cause.moved(in_file))?;
        for block in &mut blocks {
            block.range = block.range.start + range.start - 1..block.range.end + range.start - 1;
            block.line = in_file(block.line);
        }
        Ok(blocks)
    }

    /// Part of a file that is not Markdown, from `line` on, as one block of code.
    pub(crate) fn script(bytes: Vec<u8>, line: usize) -> Self {
        let end = bytes.trim_ascii_end().len();
        let text = String::from_utf8_lossy(&bytes[..end]).replace("\r\n", "\n");
        let block = Block {
            kind: Kind::Code,
            range: 0..end,
            line,
            fact: Fact::of(&text),
            text,
            meta: Metadata::default(),
            headings: Arc::default(),
            damaged: str::from_utf8(&bytes).is_err(),
            meta_range: end..end,
            meta_apart: true,
        };
        Self { bytes, blocks: vec![block] }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn entries(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.kind.is_entry())
    }

    pub fn raw(&self, block: &Block) -> &[u8] {
        &self.bytes[block.range.clone()]
    }

    pub fn line_ending(&self) -> &'static str {
        lines::line_ending(&self.bytes)
    }

    pub fn frontmatter(&self) -> Frontmatter {
        let first = self.blocks.first().filter(|block| block.kind == Kind::Frontmatter);
        first.map(|block| Frontmatter::parse(&block.text)).unwrap_or_default()
    }

    /// Everything after the frontmatter and the blank lines that follow it.
    pub fn body(&self) -> &[u8] {
        let first = self.blocks.iter().find(|block| block.kind != Kind::Frontmatter);
        first.map_or(&[], |block| &self.bytes[block.range.start..])
    }

    /// A block, ready to be written somewhere else.
    pub fn draft(&self, block: &Block) -> Draft {
        let first = self.raw(block).trim_ascii_start();
        let digits = first.iter().take_while(|b| b.is_ascii_digit()).count();
        let number =
            (block.kind.is_list_item() && digits > 0).then(|| String::from_utf8_lossy(&first[..=digits]).into_owned());
        Draft { kind: block.kind, number, text: block.text.clone(), meta: block.meta.clone() }
    }

    /// A block's own bytes with other metadata.
    pub fn retagged(&self, block: &Block, meta: &Metadata) -> Piece {
        if *meta == block.meta {
            return Piece { kind: block.kind, bytes: self.raw(block).to_vec() };
        }
        let old = &self.bytes[block.meta_range.clone()];
        let space = match old.iter().position(|b| *b == b'[') {
            _ if meta.is_empty() => Vec::new(),
            Some(open) => old[..open].to_vec(),
            None if block.meta_apart => self.line_ending().repeat(2).into_bytes(),
            None => b" ".to_vec(),
        };
        let (before, after) = (block.range.start..block.meta_range.start, block.meta_range.end..block.range.end);
        let bytes = [&self.bytes[before], &space, meta.to_string().as_bytes(), &self.bytes[after]].concat();
        Piece { kind: block.kind, bytes }
    }
}

/// Why a file cannot be read as Markdown. The caller names the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Utf16,
    Binary,
    /// By git-crypt.
    Encrypted,
    LfsPointer,
    /// By another filter of Git's.
    Filtered,
    TooLarge,
    EntryTooLarge {
        line: usize,
    },
    TooDeep {
        line: usize,
    },
}

impl Unreadable {
    fn moved(self, to: impl Fn(usize) -> usize) -> Self {
        match self {
            Self::EntryTooLarge { line } => Self::EntryTooLarge { line: to(line) },
            Self::TooDeep { line } => Self::TooDeep { line: to(line) },
            other => other,
        }
    }

    /// The checks that need no parsing, and so suit any text file.
    pub fn check(bytes: &[u8]) -> Result<(), Self> {
        let head = &bytes[..bytes.len().min(1024)];
        let zeros = memchr::memchr_iter(0, head).count();
        let alternate = |start: usize| head.iter().skip(start).step_by(2).filter(|b| **b == 0).count() == zeros;
        if bytes.len() > limits::FILE_BYTES {
            Err(Self::TooLarge)
        } else if head.starts_with(b"\0GITCRYPT") {
            Err(Self::Encrypted)
        } else if head.starts_with(b"version https://git-lfs.github.com/spec/") {
            Err(Self::LfsPointer)
        } else if head.starts_with(b"\xff\xfe")
            || head.starts_with(b"\xfe\xff")
            || (zeros * 4 > head.len() && (alternate(0) || alternate(1)))
        {
            Err(Self::Utf16)
        } else if zeros * 16 > head.len() {
            Err(Self::Binary)
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Utf16 => write!(f, "it is UTF-16: save it as UTF-8"),
            Self::Binary => write!(f, "it is not text: save it as UTF-8 or move it away"),
            Self::Encrypted => write!(f, "git-crypt has locked it: run `git-crypt unlock` in its repository"),
            Self::LfsPointer => {
                write!(f, "Git LFS keeps its text: run `git lfs install` and `git lfs pull` in its repository")
            }
            Self::Filtered => {
                write!(f, "its Git filter is not set up: set up the one that .gitattributes names, in its repository")
            }
            Self::TooLarge => write!(f, "it is over the limit of {} MiB: split it", limits::FILE_BYTES >> 20),
            Self::EntryTooLarge { line } => {
                write!(f, "the entry at line {line} is over the limit of {} MiB: split it", limits::ENTRY_BYTES >> 20)
            }
            Self::TooDeep { line } => {
                write!(f, "line {line} is nested past the limit of {} levels: flatten it", limits::NESTING)
            }
        }
    }
}

impl std::error::Error for Unreadable {}
