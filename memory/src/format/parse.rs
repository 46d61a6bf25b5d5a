//! Finds the top-level blocks of a file.
//!
//! The CommonMark parser never sees the file itself, but a shadow of the same length in which
//! damaged bytes and odd bullets are replaced. Its offsets therefore hold for the real bytes.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::lines::{Fences, ODD_BULLETS, indent, split_marker};
use super::{Block, Fact, Headings, Kind, Metadata, Unreadable, link};
use crate::format::armour::{self, Armour};
use crate::limits;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// How many bytes of a file are its byte order mark.
pub fn bom_length(bytes: &[u8]) -> usize {
    if bytes.starts_with(BOM) { BOM.len() } else { 0 }
}

pub(super) fn blocks(bytes: &[u8]) -> Result<Vec<Block>, Unreadable> {
    let text = decode(bytes);
    let start = bom_length(bytes);
    let front = frontmatter_end(&text, start).map(|end| (Kind::Frontmatter, start..end));
    let body = front.as_ref().map_or(start, |(_, range)| range.end);
    let mut reader = Reader {
        bytes,
        text: &text,
        blocks: Vec::new(),
        headings: Arc::default(),
        levels: Vec::new(),
        counted: (0, 1),
    };
    for (kind, range) in front.into_iter().chain(spans(&text, body)?) {
        reader.read(kind, range)?;
    }
    reader.blocks.shrink_to_fit();
    Ok(reader.blocks)
}

/// The bytes as text of the same length: `?` for each damaged byte, `\n` for a lone `\r`.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = str::from_utf8(bytes).map_or_else(
        |_| bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len())).collect(),
        Cow::Borrowed,
    );
    for at in memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')) {
        text.to_mut().replace_range(at..=at, "\n");
    }
    text
}

fn shadow(text: &str) -> Cow<'_, str> {
    let mut shadow = Cow::Borrowed(text);
    if text.is_ascii() {
        return shadow;
    }
    for (start, line) in lines_at(text, 0) {
        if let Some((marker, rest)) = split_marker(line)
            && !rest.is_empty()
        {
            let lead = start + line.len() - line.trim_start().len()..start + line.len() - rest.len();
            if marker.starts_with(ODD_BULLETS) || !text[lead.clone()].is_ascii() {
                // The padding is a letter, since spaces would move the column where children start.
                shadow.to_mut().replace_range(lead.clone(), &format!("{:x<1$}", "- ", lead.len()));
            }
        }
    }
    shadow
}

/// Each line with its offset and without its ending.
fn lines_at(text: &str, offset: usize) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(offset, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line.trim_end_matches(['\n', '\r'])))
    })
}

/// How far a file's frontmatter goes, or 0.
pub(crate) fn frontmatter_length(bytes: &[u8]) -> usize {
    let start = bom_length(bytes);
    bytes[start..].starts_with(b"---").then(|| frontmatter_end(&decode(bytes), start)).flatten().unwrap_or(0)
}

fn frontmatter_end(text: &str, start: usize) -> Option<usize> {
    let mut lines = lines_at(&text[start..], start).peekable();
    lines.next().filter(|(_, line)| line.trim_end() == "---")?;
    // Two rules with bullets between them are not frontmatter.
    lines.peek().filter(|(_, line)| {
        line.trim_end() == "---"
            || line.starts_with('#')
            || (Metadata::split(line).0.contains(':') && split_marker(line).is_none())
    })?;
    lines.find(|(_, line)| line.trim_end() == "---").map(|(at, line)| at + line.len())
}

/// The kind and whole lines of each top-level block from `start` on. No text falls between them.
fn spans(text: &str, start: usize) -> Result<Vec<(Kind, Range<usize>)>, Unreadable> {
    let shadow = shadow(&text[start..]);
    let mut starts: Vec<(Kind, Range<usize>)> = Vec::new();
    let (mut depth, mut in_list) = (0, false);
    for (event, range) in Parser::new_ext(&shadow, Options::ENABLE_TABLES).into_offset_iter() {
        let range = range.start + start..range.end + start;
        let kind = match &event {
            Event::Start(Tag::List(_)) | Event::End(_) => None,
            Event::Start(Tag::Item) if depth == 1 && in_list => Some(Kind::Item),
            _ if depth > 0 => None,
            Event::Start(Tag::Heading { level, .. }) => Some(Kind::Heading(*level as u8)),
            Event::Start(Tag::Table(_)) => Some(Kind::Table),
            Event::Start(Tag::CodeBlock(_)) => Some(Kind::Code),
            Event::Rule => Some(Kind::Decoration),
            _ => Some(Kind::Paragraph),
        };
        match event {
            Event::Start(tag) => {
                in_list = if depth == 0 { matches!(tag, Tag::List(_)) } else { in_list };
                depth += 1;
                // A level of a list is two tags.
                if depth > 2 * limits::NESTING {
                    return Err(Unreadable::TooDeep { line: text[..range.start].matches('\n').count() + 1 });
                }
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
        starts.extend(kind.map(|kind| (kind, range)));
    }
    let mut spans = Vec::with_capacity(starts.len());
    let mut done = start;
    for (kind, range) in starts {
        let Some(range) = whole_lines(text, range.start.max(done)..range.end.max(done), done) else { continue };
        // The parser reports nothing for a link definition, but somebody wrote it.
        spans.extend(whole_lines(text, done..range.start, done).map(|skipped| (Kind::Paragraph, skipped)));
        done = range.end;
        spans.push((kind, range));
    }
    spans.extend(whole_lines(text, done..text.len(), done).map(|skipped| (Kind::Paragraph, skipped)));
    Ok(if text.contains(armour::LABEL) { with_whole_keys(text, spans) } else { spans })
}

/// Entries are screened one by one, and no screen could tell the middle of a private key from other Base64.
fn with_whole_keys(text: &str, spans: Vec<(Kind, Range<usize>)>) -> Vec<(Kind, Range<usize>)> {
    let (mut joined, mut armour): (Vec<(Kind, Range<usize>)>, _) = (Vec::new(), Armour::default());
    for (kind, range) in spans {
        match (armour.continues(&text[range.clone()]), joined.last_mut()) {
            (true, Some(last)) => *last = (Kind::Paragraph, last.1.start..range.end),
            _ => joined.push((kind, range)),
        }
    }
    joined
}

/// Drops blank lines at either end of a range and widens it to whole lines, but not to before `floor`.
fn whole_lines(text: &str, range: Range<usize>, floor: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let inside = &bytes[range.clone()];
    let first = range.start + inside.iter().position(|b| !b.is_ascii_whitespace())?;
    let last = range.start + inside.trim_ascii_end().len();
    let start = memchr::memrchr(b'\n', &bytes[floor..first]).map_or(floor, |at| floor + at + 1);
    Some(start..memchr::memchr2(b'\n', b'\r', &bytes[last..]).map_or(text.len(), |at| last + at))
}

struct Reader<'a> {
    bytes: &'a [u8],
    text: &'a str,
    blocks: Vec<Block>,
    headings: Arc<Headings>,
    /// The level of each of `headings.sections`.
    levels: Vec<u8>,
    /// An offset, and the line it is on.
    counted: (usize, usize),
}

impl Reader<'_> {
    fn read(&mut self, kind: Kind, range: Range<usize>) -> Result<(), Unreadable> {
        let line =
            self.counted.1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.counted.0..range.start]).count();
        self.counted = (range.start, line);
        if range.len() > limits::ENTRY_BYTES {
            return Err(Unreadable::EntryTooLarge { line });
        }
        let raw = &self.text[range.clone()];
        if kind == Kind::Paragraph && self.attach_metadata(raw, range.end) {
            return Ok(());
        }
        let mut block = Block {
            kind: refine(kind, raw),
            line,
            text: String::new(),
            meta: Metadata::default(),
            fact: Fact(0),
            headings: self.headings.clone(),
            damaged: str::from_utf8(&self.bytes[range.clone()]).is_err(),
            meta_range: range.end..range.end,
            meta_apart: true,
            range,
        };
        match block.kind {
            Kind::Heading(level) => {
                block.text = heading_text(raw);
                self.enter(level, &block.text);
                block.headings = self.headings.clone();
            }
            Kind::Item | Kind::Paragraph | Kind::Table => read_entry(&mut block, raw),
            _ => block.text = raw.replace("\r\n", "\n"),
        }
        if block.kind == Kind::Item {
            if block.text.trim().is_empty() {
                block.kind = Kind::Decoration;
            } else if link::is_index_line(&block.text, &self.headings) {
                block.kind = Kind::IndexLine;
            }
        }
        block.fact = Fact::of(&block.text);
        self.blocks.push(block);
        Ok(())
    }

    /// Metadata in a paragraph of its own belongs to the entry before it.
    fn attach_metadata(&mut self, raw: &str, end: usize) -> bool {
        let Some(last) = self.blocks.last_mut().filter(|last| last.kind.is_entry() && last.meta.is_empty()) else {
            return false;
        };
        let (rest, meta) = Metadata::split(raw);
        if !rest.is_empty() || meta.is_empty() || raw.contains('\n') {
            return false;
        }
        (last.meta, last.meta_range, last.range.end) = (meta, last.range.end..end, end);
        true
    }

    fn enter(&mut self, level: u8, text: &str) {
        let is_first = self.blocks.iter().rev().all(|block| matches!(block.kind, Kind::Frontmatter | Kind::Decoration));
        let headings = Arc::make_mut(&mut self.headings);
        if level == 1 && is_first {
            headings.title = Some(text.to_owned());
            return;
        }
        self.levels.retain(|outer| *outer < level);
        headings.sections.truncate(self.levels.len());
        self.levels.push(level);
        headings.sections.push(text.to_owned());
    }
}

fn refine(kind: Kind, raw: &str) -> Kind {
    let raw = raw.trim();
    match kind {
        // `key: value` lines above a `---` are stray frontmatter, which CommonMark takes for a heading.
        Kind::Heading(_) if !raw.starts_with('#') && (raw.contains(": ") || raw.lines().count() > 2) => Kind::Paragraph,
        Kind::Paragraph if raw.starts_with("<!--") && raw.find("-->").is_some_and(|end| end + 3 == raw.len()) => {
            Kind::Decoration
        }
        _ => kind,
    }
}

fn heading_text(raw: &str) -> String {
    let line = raw.lines().next().unwrap_or_default().trim().trim_start_matches('#');
    let closed = line.trim_end_matches('#');
    if closed.ends_with(' ') { closed } else { line }.trim().to_owned()
}

/// Fills in the text and metadata. The entry's own metadata is the first that ends a line outside code.
fn read_entry(block: &mut Block, raw: &str) {
    let (mut fences, mut in_lead, mut margin) = (Fences::default(), block.kind != Kind::Table, 0);
    let mut previous_end = block.range.start;
    for (start, line) in lines_at(raw, block.range.start) {
        let is_first = start == block.range.start;
        let is_code = fences.holds(line);
        let mut content = &line[indent(line).min(margin)..];
        if is_first && block.kind == Kind::Item {
            content = split_marker(line).map_or(line, |(_, text)| text);
            margin = line[..line.len() - content.len()].chars().count();
        }
        let starts_block = || split_marker(content).is_some() || content.trim_start().starts_with('|');
        in_lead &=
            !is_code && !content.trim().is_empty() && (is_first || block.kind == Kind::Paragraph || !starts_block());
        let end = start + line.len();
        if block.meta.is_empty() && !is_code {
            let (text, meta) = Metadata::split(content);
            if !(meta.is_empty() || is_first && text.is_empty()) {
                let is_apart = text.trim().is_empty();
                block.meta = meta;
                block.meta_range = if is_apart { previous_end } else { end - content.len() + text.len() }..end;
                if is_apart {
                    block.text.truncate(block.text.trim_end().len());
                    continue;
                }
                content = text;
            } else if in_lead && !is_bare_mark(content) {
                let end = start + line.trim_end().len();
                (block.meta_range, block.meta_apart) = (end..end, false);
            }
        }
        if !is_first {
            block.text.push('\n');
        }
        block.text.push_str(content);
        if !line.trim().is_empty() {
            previous_end = end;
        }
    }
    block.text.truncate(block.text.trim_end().len());
}

/// Metadata after a lone `-` or `>` would turn the line into an item or a quotation of its own.
fn is_bare_mark(line: &str) -> bool {
    let line = line.trim_start_matches(['>', ' ', '\t']);
    split_marker(line).map_or(line, |(_, text)| text).is_empty()
}
