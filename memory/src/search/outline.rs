//! Finds where top-level blocks start from a glance at each line, far faster than the parser can.
//!
//! It never guesses. At any line whose meaning takes more than a glance it gives up, and that
//! stretch goes to the parser. A property test holds the two to the same answer.

use crate::format::{ODD_BULLETS, split_marker};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// An entry, or a list item that the parser may yet find to be an index line.
    Entry,
    Heading(u8),
    Frontmatter,
    Decoration,
}

/// The line needs the parser.
#[derive(Debug)]
pub(super) struct Unsure;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Open {
    #[default]
    Start,
    /// The first line was `---`.
    MaybeFrontmatter,
    Frontmatter,
    Nothing,
    Paragraph,
    Table,
    Quote,
    Comment,
    Fence {
        mark: u8,
        length: usize,
    },
    Item {
        /// The column where its text starts.
        margin: usize,
        last: Last,
    },
}

/// The last line of a list item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Last {
    /// Running text, which a line with no indent would continue.
    Prose,
    Blank,
    Other,
}

#[derive(Default)]
pub(super) struct Outline(Open);

impl Outline {
    pub(super) fn between_blocks() -> Self {
        Self(Open::Nothing)
    }

    /// Takes the next line, less its ending, and says what starts on it.
    #[inline]
    pub(super) fn line(&mut self, line: &[u8]) -> Result<Option<Role>, Unsure> {
        if let (Open::Item { .. }, [b'-', b' ', first, ..]) = (self.0, line)
            && first.is_ascii_alphabetic()
        {
            self.0 = Open::Item { margin: 2, last: Last::Prose };
            return Ok(Some(Role::Entry));
        }
        let (open, role) = step(self.0, line)?;
        self.0 = open;
        Ok(role)
    }

    pub(super) fn finish(&self) -> Result<(), Unsure> {
        if matches!(self.0, Open::MaybeFrontmatter | Open::Frontmatter | Open::Comment) { Err(Unsure) } else { Ok(()) }
    }
}

fn step(open: Open, line: &[u8]) -> Result<(Open, Option<Role>), Unsure> {
    let (mut indent, mut text) = (0, line);
    while let [space @ (b' ' | b'\t'), rest @ ..] = text {
        (indent, text) = (if *space == b' ' { indent + 1 } else { indent / 4 * 4 + 4 }, rest);
    }
    let text = text.trim_ascii_end();
    let is_dashes = indent == 0 && text == b"---";
    let next =
        match open {
            Open::Start if is_dashes => return Ok((Open::MaybeFrontmatter, Some(Role::Frontmatter))),
            Open::MaybeFrontmatter if text.first().is_some_and(u8::is_ascii_alphabetic) && text.contains(&b':') => {
                Open::Frontmatter
            }
            Open::MaybeFrontmatter => return Err(Unsure),
            Open::Frontmatter if is_dashes => Open::Nothing,
            Open::Frontmatter if text.starts_with(b"---") => return Err(Unsure),
            Open::Frontmatter => open,
            Open::Comment => comment(text)?,
            Open::Fence { mark, length }
                if indent < 4 && run(text, mark) >= length && run(text, mark) == text.len() =>
            {
                if line.contains(&b'\t') { return Err(Unsure) } else { Open::Nothing }
            }
            Open::Fence { .. } => open,
            Open::Item { margin, .. } if text.is_empty() => Open::Item { margin, last: Last::Blank },
            _ if text.is_empty() => Open::Nothing,
            Open::Item { margin, last } if indent >= margin => {
                Open::Item { margin, last: if last == Last::Prose && is_prose(text) { last } else { Last::Other } }
            }
            Open::Paragraph if indent >= 4 && is_prose(text) => open,
            _ if indent >= 4 => return Err(Unsure),
            _ => return start(open, indent, text),
        };
    Ok((next, None))
}

/// Reads a line that is not inside a container, and so may start a block.
fn start(open: Open, indent: usize, text: &[u8]) -> Result<(Open, Option<Role>), Unsure> {
    let is_after_text = matches!(open, Open::Paragraph | Open::Table);
    let (first, marks) = (text[0], run(text, text[0]));
    let is_only = |mark: u8| text.iter().all(|byte| [mark, b' ', b'\t'].contains(byte));
    let (next, role) = match first {
        b'#' if marks <= 6 && matches!(text.get(marks), None | Some(b' ')) => {
            (Open::Nothing, Role::Heading(marks as u8))
        }
        b'#' if text.contains(&b'\t') => return Err(Unsure),
        b'`' | b'~' if marks >= 3 && (first == b'~' || !text[marks..].contains(&b'`')) => {
            (Open::Fence { mark: first, length: marks }, Role::Entry)
        }
        // Under text, these make a heading of it.
        b'-' | b'=' if is_after_text && is_only(first) => return Err(Unsure),
        b'-' | b'*' | b'_' if is_only(first) && text.iter().filter(|byte| **byte == first).count() >= 3 => {
            (Open::Nothing, Role::Decoration)
        }
        b'-' | b':' if is_after_text && text.contains(&b'|') => return Err(Unsure),
        b'<' if text.starts_with(b"<!--") && indent == 0 => (comment(text)?, Role::Decoration),
        b'<' => return Err(Unsure),
        b'>' if open == Open::Quote => return Ok((open, None)),
        b'>' => (Open::Quote, Role::Entry),
        b'|' if open == Open::Table => return Ok((open, None)),
        b'|' if matches!(open, Open::Start | Open::Nothing | Open::Item { last: Last::Blank, .. }) => {
            (Open::Table, Role::Entry)
        }
        b'|' => return Err(Unsure),
        _ => match (marker(text)?, open) {
            (Some(_), _) if is_after_text && first.is_ascii_digit() && !text.starts_with(b"1.") => return Err(Unsure),
            (Some((width, is_prose)), _) => {
                let last = if is_prose { Last::Prose } else { Last::Other };
                (Open::Item { margin: indent + width, last }, Role::Entry)
            }
            (None, Open::Paragraph) => return Ok((open, None)),
            (None, Open::Item { last: Last::Prose, .. }) if is_prose(text) => return Ok((open, None)),
            (None, Open::Table | Open::Quote | Open::Item { last: Last::Prose | Last::Other, .. }) => {
                return Err(Unsure);
            }
            // A link definition, or metadata that belongs to the entry above.
            (None, _) if first == b'[' && (!text.contains(&b']') || is_definition_or_metadata(text)) => {
                return Err(Unsure);
            }
            (None, _) => (Open::Paragraph, Role::Entry),
        },
    };
    Ok((next, Some(role)))
}

fn is_definition_or_metadata(text: &[u8]) -> bool {
    text.windows(2).any(|pair| pair == b"]:") || (text.ends_with(b"]") && text.contains(&b':'))
}

fn comment(text: &[u8]) -> Result<Open, Unsure> {
    match memchr::memmem::find(text, b"-->") {
        Some(at) if at + 3 == text.len() => Ok(Open::Nothing),
        Some(_) => Err(Unsure),
        None => Ok(Open::Comment),
    }
}

/// The width of a list marker with the spaces after it, and whether running text follows.
fn marker(text: &[u8]) -> Result<Option<(usize, bool)>, Unsure> {
    if text[0].is_ascii_alphabetic() {
        return Ok(None);
    }
    // No marker is longer than this, and most lines are.
    let head = text[..text.len().min(24)].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let Some((marker, rest)) = split_marker(head) else { return Ok(None) };
    let gap = head[..head.len() - rest.len()].strip_prefix(marker).ok_or(Unsure)?;
    if gap.len() > 4 || gap.bytes().any(|byte| byte != b' ') || rest.is_empty() {
        return Err(Unsure);
    }
    // To the parser an odd bullet is `- ` and then a letter.
    let width = marker.len() + gap.len();
    Ok(Some(if marker.starts_with(ODD_BULLETS) { (2, true) } else { (width, is_prose(&text[width..])) }))
}

/// Whether a line can be nothing but running text.
fn is_prose(text: &[u8]) -> bool {
    let word = text.strip_prefix(b"**").or_else(|| text.strip_prefix(b"`")).unwrap_or(text);
    word.first().is_some_and(|first| first.is_ascii_alphabetic() || *first >= 0xe4)
}

fn run(text: &[u8], mark: u8) -> usize {
    text.iter().take_while(|byte| **byte == mark).count()
}
