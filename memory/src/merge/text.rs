//! The words in which a block stands in the result.

use crate::format::link::Pointer;
use crate::format::{Entry, Frontmatter, Kind, Metadata, Piece};
use crate::wording::is_respelling;

#[derive(Clone)]
pub(super) struct Text<'a> {
    pub entry: &'a Entry,
    pub meta: Metadata,
    /// Frontmatter or a title that neither side has as it is.
    blend: Option<Piece>,
    /// The one side that wrote this, where the base did not have it.
    pub author: Option<usize>,
}

impl<'a> Text<'a> {
    pub fn of(entry: &'a Entry, author: Option<usize>) -> Self {
        Self { entry, meta: entry.meta.clone(), blend: None, author }
    }

    pub fn disputed(mut self, id: &str) -> Self {
        self.meta.set(Metadata::DISPUTED, id);
        self
    }

    pub fn piece(&self) -> Piece {
        self.blend.clone().unwrap_or_else(|| self.entry.document.retagged(self.entry, &self.meta))
    }
}

/// One block that both sides have with nothing to dispute: the changed spelling, and all changes to metadata.
pub(super) fn agreed<'a>(was: Option<&Entry>, ours: &'a Entry, theirs: &'a Entry) -> Text<'a> {
    let is_ours =
        was.is_some_and(|was| theirs.raw() == was.raw() || (theirs.text == was.text && ours.text != was.text));
    let mut text = Text::of(if is_ours { ours } else { theirs }, None);
    let other = if is_ours { theirs } else { ours };
    if ours.meta != theirs.meta {
        text.meta = Metadata::merge(&was.map(|was| was.meta.clone()).unwrap_or_default(), &text.meta, &other.meta);
    }
    if ours.kind == Kind::Frontmatter {
        let [before, chosen, rival] = [was, Some(text.entry), Some(other)]
            .map(|block| block.map(|block| block.document.frontmatter()).unwrap_or_default());
        let merged = Frontmatter::merge(&before, &ours.document.frontmatter(), &theirs.document.frontmatter());
        if !merged.agrees_with(&chosen) {
            if merged.agrees_with(&rival) {
                text.entry = other
            } else {
                text.blend = Some(Piece { kind: Kind::Frontmatter, bytes: merged.to_string().into_bytes() })
            }
        }
    }
    if was.is_some_and(|was| was.fact != ours.fact) && ours.fact == theirs.fact {
        // Both made one correction, so the old text's metadata has no say.
        text.meta = theirs.meta.clone();
        text.meta.unite(&ours.meta);
    }
    text
}

/// What each side says in its own wording of one index line, the remote's first. A bare link says nothing.
pub(super) fn both_lines<'a>(ours: &'a Entry, theirs: &'a Entry) -> Vec<Text<'a>> {
    let said = |line: &Entry| {
        Pointer::parse(&line.text).map(|line| [line.title.unwrap_or_default(), line.rest].concat()).unwrap_or_default()
    };
    match (said(ours), said(theirs)) {
        (own, other) if own.is_empty() || is_respelling(&own, &other) => vec![agreed(None, ours, theirs)],
        (_, other) if other.is_empty() => vec![agreed(None, theirs, ours)],
        _ => vec![Text::of(theirs, None), Text::of(ours, None)],
    }
}

/// Two new wordings of a title. A file has one title, which can carry no tag, so both go in it.
pub(super) fn both_titles<'a>(ours: &'a Entry, theirs: &'a Entry) -> Text<'a> {
    let both = Piece::heading(1, &format!("{} / {}", theirs.text, ours.text).replace('\n', " "));
    Text { blend: (!is_respelling(&ours.text, &theirs.text)).then_some(both), ..Text::of(theirs, None) }
}
