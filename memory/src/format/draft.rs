//! An entry that has no place in a file yet.

use anyhow::{Result, bail};

use super::lines::{Fences, split_marker};
use super::{Document, Fact, Kind, Metadata, Piece};
use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub kind: Kind,
    /// The marker of a numbered item, such as `2.`.
    pub number: Option<String>,
    pub text: String,
    pub meta: Metadata,
}

impl Draft {
    /// A bullet that holds `text` as it is. Later lines become its children.
    pub fn bullet(text: &str) -> Self {
        Self { kind: Kind::Item, number: None, text: text.to_owned(), meta: Metadata::default() }
    }

    pub fn index_line(text: &str) -> Self {
        Self { kind: Kind::IndexLine, ..Self::bullet(text) }
    }

    /// One entry from whatever a person or a model typed. A leading bullet and trailing metadata are understood.
    pub fn from_input(input: &str) -> Result<Self> {
        if input.len() > limits::ENTRY_BYTES {
            bail!("the text is over the limit of {} MiB for one entry: split it", limits::ENTRY_BYTES >> 20);
        }
        let input = input.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n").replace('\r', "\n");
        let is_one_item = |document: &Document| matches!(document.blocks(), [only] if only.kind.is_list_item());
        let as_typed = Document::parse(input.as_str())?;
        let document = if is_one_item(&as_typed) && !input.starts_with(|c: char| c.is_ascii_digit()) {
            as_typed
        } else {
            Document::parse(Self::bullet(&input).markdown())?
        };
        match document.blocks() {
            [only] if is_one_item(&document) && !Metadata::split(&only.text).0.is_empty() => {
                Ok(Self { kind: Kind::Item, ..document.draft(only) })
            }
            _ => bail!(
                "there is no text to remember: give the fact in words, such as `memrepo remember \"Tests run with nextest\"`"
            ),
        }
    }

    /// This text in the form of the entry that it replaces: prose stays prose, and a step keeps its number.
    #[must_use]
    pub fn styled_as(self, old: &Self) -> Self {
        let is_prose =
            old.kind == Kind::Paragraph && !self.text.contains('\n') && self.text.starts_with(char::is_alphabetic);
        Self { kind: if is_prose { old.kind } else { self.kind }, number: old.number.clone(), ..self }
    }

    /// The same entry in a form that means the same wherever it is put: code is fenced and the fence
    /// closed, and HTML, which could run on, is inside a bullet.
    #[must_use]
    pub fn contained(mut self) -> Self {
        if self.kind == Kind::Code
            && (self.text.starts_with("    ") || self.text.trim_start_matches(' ').starts_with('\t'))
        {
            let fence = "`".repeat(self.text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
            self.text = format!("{fence}\n{}\n{fence}", self.text);
        } else if self.kind == Kind::Code {
            self.text = Self { meta: Metadata::default(), ..self.clone() }.markdown();
        } else if self.kind == Kind::Paragraph && self.text.trim_start().starts_with('<') {
            (self.kind, self.text) = (Kind::Item, self.text.trim_start().to_owned());
        }
        self
    }

    pub fn leans_on_previous(&self) -> bool {
        leans_on_previous(self.kind, &self.text)
    }

    pub fn fact(&self) -> Fact {
        Fact::of(&self.text)
    }

    /// The entry in Markdown, with `\n` between lines and none at the end.
    pub fn markdown(&self) -> String {
        let marker = if self.kind.is_list_item() {
            format!("{} ", self.number.as_deref().unwrap_or("-"))
        } else {
            String::new()
        };
        let margin = " ".repeat(marker.len());
        let mut lines: Vec<String> = self.text.lines().map(str::to_owned).collect();
        let mut fences = Fences::default();
        let is_code: Vec<bool> = lines.iter().map(|line| fences.holds(line)).collect();
        // Left open at the top level, a fence would swallow every entry after it.
        lines.extend(fences.closer().filter(|_| marker.is_empty()));
        if !self.meta.is_empty() {
            let in_lead = |(at, line): &(usize, &String)| {
                let continues = *at == 0
                    || self.kind == Kind::Paragraph
                    || (split_marker(line).is_none() && !line.trim_start().starts_with('|'));
                matches!(self.kind, Kind::Item | Kind::IndexLine | Kind::Paragraph)
                    && is_code.get(*at) == Some(&false)
                    && !line.trim().is_empty()
                    && continues
            };
            match lines.iter().enumerate().take_while(in_lead).count().checked_sub(1) {
                Some(last) => lines[last] = format!("{} {}", lines[last].trim_end(), self.meta),
                None => {
                    return format!(
                        "{}\n\n{}",
                        Self { meta: Metadata::default(), ..self.clone() }.markdown(),
                        self.meta
                    );
                }
            }
        }
        let indented = lines.iter().enumerate().map(|(at, line)| match at {
            0 => format!("{marker}{line}"),
            _ if line.is_empty() => String::new(),
            _ => format!("{margin}{line}"),
        });
        indented.collect::<Vec<_>>().join("\n")
    }

    pub fn piece(&self) -> Piece {
        Piece { kind: self.kind, bytes: self.markdown().into_bytes() }
    }
}

pub(super) fn leans_on_previous(kind: Kind, text: &str) -> bool {
    let label = text.strip_prefix("**").and_then(|rest| rest.split(['*', ':']).next());
    kind == Kind::Paragraph
        && label.is_some_and(|label| ["why", "how to apply"].contains(&label.to_lowercase().as_str()))
}
