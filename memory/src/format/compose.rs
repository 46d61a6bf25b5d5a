//! Builds a file from blocks. Blocks that were neighbours keep the exact bytes between them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::link::is_index_heading;
use super::parse::BOM;
use super::{Block, Document, Kind};

/// The bytes of one block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub kind: Kind,
    pub bytes: Vec<u8>,
}

impl Piece {
    pub fn heading(level: u8, text: &str) -> Self {
        Self { kind: Kind::Heading(level), bytes: format!("{} {text}", "#".repeat(level.into())).into_bytes() }
    }
}

pub struct Composer<'a> {
    /// The file whose line endings, first bytes and last bytes the result has.
    model: &'a Document,
    out: Vec<u8>,
    last: Option<Last<'a>>,
}

struct Last<'a> {
    kind: Kind,
    indent: usize,
    /// Where in `out` it starts.
    start: usize,
    origin: Option<(&'a Document, usize)>,
}

impl Last<'_> {
    /// Whether indented code after it would become part of it, with nothing but blank lines between.
    fn takes_in_indented_lines(&self, out: &[u8]) -> bool {
        self.kind.is_list_item() || (self.kind == Kind::Code && is_indented(&out[self.start..]))
    }
}

impl<'a> Composer<'a> {
    pub fn new(model: &'a Document) -> Self {
        let out = if model.bytes().starts_with(BOM) { BOM.to_vec() } else { Vec::new() };
        Self { model, out, last: None }
    }

    /// Adds a block of a document as it is.
    pub fn keep(&mut self, document: &'a Document, index: usize) {
        let block = &document.blocks()[index];
        self.push(block.kind, document.raw(block), Some((document, index)));
    }

    /// Adds a piece in the place of a block of a document, with that block's spacing.
    pub fn replace(&mut self, document: &'a Document, index: usize, piece: &Piece) {
        let origin = (document.blocks()[index].kind == piece.kind).then_some((document, index));
        self.push(piece.kind, &self.with_endings(&piece.bytes), origin);
    }

    pub fn add(&mut self, piece: &Piece) {
        self.push(piece.kind, &self.with_endings(&piece.bytes), None);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let ending = self.model.line_ending().as_bytes();
        match (self.model.blocks().last(), &self.last) {
            (Some(block), Some(_)) => self.out.extend(&self.model.bytes()[block.range.end..]),
            (None, Some(_)) => self.out.extend(ending),
            (None, None) => return self.model.bytes().to_vec(),
            (Some(_), None) => {}
        }
        self.out
    }

    fn with_endings<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        if !bytes.contains(&b'\n') || bytes.contains(&b'\r') {
            return Cow::Borrowed(bytes);
        }
        Cow::Owned(bytes.split(|b| *b == b'\n').collect::<Vec<_>>().join(self.model.line_ending().as_bytes()))
    }

    fn push(&mut self, kind: Kind, bytes: &[u8], origin: Option<(&'a Document, usize)>) {
        let ending = self.model.line_ending().as_bytes();
        let mut bytes = Cow::Borrowed(bytes);
        let mut indent = indent(&bytes);
        let gap = origin.map(|(document, index)| gap_before(document, index));
        match &self.last {
            None => self.out.extend(gap.filter(|_| origin.is_some_and(|(_, index)| index == 0)).unwrap_or_default()),
            Some(last) => {
                let follows = last.origin.zip(origin).is_some_and(|((a, i), (b, j))| std::ptr::eq(a, b) && i + 1 == j);
                let is_as_before = follows
                    && last.origin.is_some_and(|(document, index)| {
                        self::indent(document.raw(&document.blocks()[index])) == last.indent
                    });
                if !is_as_before && last.kind.is_list_item() && indent >= last.indent + 2 && kind != Kind::Code {
                    // It would become a child of an item that it did not follow before.
                    bytes = Cow::Owned(dedent(&bytes, indent - last.indent));
                    indent = last.indent;
                }
                if !follows {
                    self.out.extend(
                        closer(&self.out[last.start..], last.kind)
                            .map(|line| [ending, line.as_bytes()].concat())
                            .unwrap_or_default(),
                    );
                }
                if !follows && kind == Kind::Code && is_indented(&bytes) && last.takes_in_indented_lines(&self.out) {
                    self.out.extend([ending, ending, b"<!-- -->"].concat());
                }
                let is_blank = |gap: &&[u8]| gap.iter().filter(|b| **b == b'\n').count() > 1;
                // Only a bullet, or an item numbered 1, can start right under other text.
                let is_tight =
                    kind.is_list_item() && (last.kind.is_list_item() || matches!(last.kind, Kind::Heading(2..)));
                // Text that starts right under a changed block could run on from it: from new metadata on a line of
                // its own, or from an item that had ended in a rule or a fence.
                let own = &self.out[last.start..];
                let ends_in_metadata = own.ends_with(b"]")
                    && own.rsplit(|b| *b == b'\n').next().is_some_and(|line| line.starts_with(b"["));
                let is_bare_text = matches!(kind, Kind::Paragraph | Kind::Table | Kind::Heading(_) | Kind::Code)
                    && ![&b">"[..], b"# ", b"##", b"```", b"~~~"].iter().any(|mark| bytes.starts_with(mark));
                let needs_room = (ends_in_metadata || (last.kind.is_list_item() && is_bare_text))
                    && last.origin.is_some_and(|(document, index)| document.raw(&document.blocks()[index]) != own);
                match gap {
                    Some(gap) if follows && (!needs_room || is_tight || is_blank(&gap)) => self.out.extend(gap),
                    _ if is_tight => self.out.extend(ending),
                    gap => self.out.extend(gap.filter(is_blank).map_or_else(|| ending.repeat(2), <[u8]>::to_vec)),
                }
            }
        }
        self.last = Some(Last { kind, indent, start: self.out.len(), origin });
        self.out.extend(bytes.iter());
    }
}

fn gap_before(document: &Document, index: usize) -> &[u8] {
    let start = index.checked_sub(1).map_or(0, |before| document.blocks()[before].range.end);
    let gap = &document.bytes()[start..document.blocks()[index].range.start];
    gap.strip_prefix(BOM).unwrap_or(gap)
}

/// A fence or comment left open at the end of a file would swallow whatever is put after it.
fn closer(block: &[u8], kind: Kind) -> Option<String> {
    let text = super::decode(block);
    let text = text.trim_start_matches(' ');
    match kind {
        Kind::Code if !is_indented(block) => {
            let mut fences = super::lines::Fences::default();
            // A mark that is indented this far is code, and closes nothing.
            let margin = |line: &&str| line[..line.len() - line.trim_start().len()].replace('\t', "    ").len();
            text.lines().filter(|line| margin(line) < 4).for_each(|line| _ = fences.holds(line));
            fences.closer()
        }
        Kind::Paragraph => {
            let pairs = [
                ("<!--", "-->"),
                ("<?", "?>"),
                ("<![cdata[", "]]>"),
                ("<!", ">"),
                ("<pre", "</pre>"),
                ("<script", "</script>"),
                ("<style", "</style>"),
                ("<textarea", "</textarea>"),
            ];
            let text = text.starts_with('<').then(|| text.to_lowercase())?;
            pairs
                .iter()
                .find(|(open, _)| {
                    text.strip_prefix(open).is_some_and(|rest| match *open {
                        "<!" => rest.starts_with(|c: char| c.is_ascii_alphabetic()),
                        // `<prefix>` is no `<pre>`.
                        _ if open.ends_with(char::is_alphabetic) => {
                            rest.chars().next().is_none_or(|c| c == '>' || c.is_ascii_whitespace())
                        }
                        _ => true,
                    })
                })
                .filter(|(_, close)| !text.contains(close))
                .map(|(_, close)| (*close).to_owned())
        }
        _ => None,
    }
}

fn indent(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|b| **b == b' ').count()
}

/// Whether a block starts as indented code does.
fn is_indented(bytes: &[u8]) -> bool {
    indent(bytes) >= 4 || bytes.get(indent(bytes)) == Some(&b'\t')
}

fn dedent(bytes: &[u8], by: usize) -> Vec<u8> {
    let lines = bytes.split_inclusive(|b| *b == b'\n');
    lines.flat_map(|line| &line[indent(line).min(by)..]).copied().collect()
}

impl Document {
    /// The file with each block kept (`None`) or replaced by the pieces given, which may be none.
    pub fn rewrite(&self, mut edit: impl FnMut(usize, &Block) -> Option<Vec<Piece>>) -> Vec<u8> {
        let mut composer = Composer::new(self);
        for (index, block) in self.blocks().iter().enumerate() {
            match edit(index, block).as_deref() {
                None => composer.keep(self, index),
                Some([]) => {}
                Some([first, rest @ ..]) => {
                    composer.replace(self, index, first);
                    rest.iter().for_each(|piece| composer.add(piece));
                }
            }
        }
        composer.finish()
    }

    /// The file with pieces put before the block at `index`, or at the end.
    pub fn insert(&self, index: usize, pieces: &[Piece]) -> Vec<u8> {
        let mut composer = Composer::new(self);
        (0..index).for_each(|before| composer.keep(self, before));
        pieces.iter().for_each(|piece| composer.add(piece));
        (index..self.blocks().len()).for_each(|after| composer.keep(self, after));
        composer.finish()
    }

    /// The file with pieces at the end of a section, whose headings are added if it lacks them.
    /// No sections means the part before the first one.
    pub fn append(&self, sections: &[String], pieces: &[Piece]) -> Vec<u8> {
        self.append_all(&[(sections, pieces.to_vec())])
    }

    /// The same for many different sections in one pass.
    pub fn append_all(&self, groups: &[(&[String], Vec<Piece>)]) -> Vec<u8> {
        // New sections stand in the order of their first mention, each with its subsections.
        let mut mentions: HashMap<&[String], usize> = HashMap::new();
        let mut placed = Vec::new();
        for (number, (sections, pieces)) in groups.iter().enumerate() {
            let (at, known, level) = self.end_of(sections);
            let order: Vec<usize> = (known + 1..=sections.len())
                .map(|depth| *mentions.entry(&sections[..depth]).or_insert(number))
                .collect();
            placed.push(((at, Reverse(known), order), level, *sections, pieces));
        }
        placed.sort_by(|a, b| a.0.cmp(&b.0));
        let (mut composer, mut done, mut written) = (Composer::new(self), 0, HashSet::new());
        for ((at, Reverse(known), _), level, sections, pieces) in placed {
            (std::mem::replace(&mut done, at)..at).for_each(|index| composer.keep(self, index));
            for (depth, level) in (known..sections.len()).zip((level + 1..=6).chain(std::iter::repeat(6))) {
                if written.insert(&sections[..=depth]) {
                    composer.add(&Piece::heading(level, &sections[depth]));
                }
            }
            pieces.iter().for_each(|piece| composer.add(piece));
        }
        (done..self.blocks().len()).for_each(|index| composer.keep(self, index));
        composer.finish()
    }

    /// The block before which a section ends or would go, how many of its headings the file has, and the last one's level.
    fn end_of(&self, sections: &[String]) -> (usize, usize, u8) {
        let blocks = self.blocks();
        let is_under = |block: &Block, depth: usize| {
            let held = &block.headings.sections;
            held.len() >= depth
                && held
                    .iter()
                    .zip(&sections[..depth])
                    .all(|(a, b)| a == b || (is_index_heading(a) && is_index_heading(b)))
        };
        let known =
            (0..=sections.len()).rev().find(|depth| blocks.iter().any(|block| is_under(block, *depth))).unwrap_or(0);
        let in_index = |block: &Block| block.headings.sections.first().is_some_and(|section| is_index_heading(section));
        let last = blocks.iter().rposition(|block| match known {
            _ if known == sections.len() => is_under(block, known) && block.headings.sections.len() == known,
            // A new section goes before the index, which closes a file.
            0 => !in_index(block),
            _ => is_under(block, known),
        });
        let parent = blocks.iter().find_map(|block| match block.kind {
            Kind::Heading(level) if known > 0 && is_under(block, known) => Some(level),
            _ => None,
        });
        (last.map_or(0, |last| last + 1), known, parent.unwrap_or(1))
    }
}
