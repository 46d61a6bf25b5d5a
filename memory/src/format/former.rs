//! Entries in the first stored format, where any final bracket is metadata: `Decoded as [String: Any]` is known as
//! `Decoded as`, and is stored as `Decoded as [source: x; String: Any]`. Repos still hold such entries.

use super::brackets::is_metadata;
use super::lines::Fences;
use super::{Document, Draft, Fact, Metadata};

impl Draft {
    /// The entry as that format reads it, if that differs.
    pub fn as_formerly_read(&self) -> Option<Self> {
        if !self.text.contains(']') {
            return None;
        }
        let mut former = self.clone();
        let mut fences = Fences::default();
        let mut lines = Vec::new();
        for line in self.text.lines() {
            let (text, meta) = Metadata::split_as_formerly(line);
            if fences.holds(line) || meta.is_empty() {
                lines.push(line);
            } else {
                former.meta.unite(&meta);
                lines.push(text);
            }
        }
        former.text = lines.join("\n");
        (former.fact() != self.fact()).then_some(former)
    }

    /// The text that the entry came from, if its ending is stored as metadata.
    pub fn as_told(&self) -> Option<Fact> {
        let rest: Metadata = self.meta.pairs().filter(|(key, _)| !Metadata::is_provenance(key)).collect();
        if self.reads_back(&rest) {
            return None;
        }
        let told = Self { meta: rest, ..self.clone() };
        Document::parse(told.markdown()).ok()?.blocks().first().map(|block| block.fact)
    }

    /// Drops the source and the date, unless the rest of the bracket would then read as part of the text.
    pub fn drop_origin(&mut self) {
        let mut rest = self.meta.clone();
        rest.remove(Metadata::SOURCE);
        rest.remove(Metadata::ADDED);
        rest.remove(Metadata::ABOUT);
        if self.reads_back(&rest) {
            self.meta = rest;
        }
    }

    /// Whether this bracket would be read as the entry's metadata.
    fn reads_back(&self, meta: &Metadata) -> bool {
        meta.is_empty() || self.text.lines().all(|line| is_metadata(line, meta))
    }
}
