//! A block together with the file it stands in.

use std::ops::Deref;
use std::sync::Arc;

use super::{Block, Document, Draft, EntryId, Fact, Identity, Metadata};
use crate::RepoPath;

#[derive(Clone, Debug)]
pub struct Entry {
    pub path: RepoPath,
    pub document: Arc<Document>,
    /// Its place among the document's blocks.
    pub index: usize,
}

impl Entry {
    /// Every block of a document, entry or not.
    pub fn blocks_of(path: &RepoPath, document: &Arc<Document>) -> impl Iterator<Item = Self> + use<> {
        let (path, document) = (path.clone(), document.clone());
        (0..document.blocks().len()).map(move |index| Self { path: path.clone(), document: document.clone(), index })
    }

    /// The paragraphs after it that only explain it.
    pub fn explanations(&self) -> impl Iterator<Item = Self> {
        let after = Self::blocks_of(&self.path, &self.document).skip(self.index + 1);
        after.take_while(|next| !self.leans_on_previous() && next.leans_on_previous())
    }

    pub fn identity(&self) -> Identity {
        Identity::of(&self.path, self)
    }

    pub fn id(&self) -> EntryId {
        self.identity().id()
    }

    /// Which of the ids that name it starts as `typed` does: its own, or that for its note alone.
    pub fn id_matching(&self, typed: &str) -> Option<EntryId> {
        let identity = self.identity();
        [identity.id(), identity.id_in_note()].into_iter().find(|id| id.matches(typed))
    }

    /// Its metadata, with what its note's frontmatter says on its behalf.
    pub fn provenance(&self) -> Metadata {
        let (mut meta, front) = (self.meta.clone(), self.document.frontmatter());
        for key in [Metadata::SOURCE, Metadata::ADDED].into_iter().filter(|key| self.meta.get(key).is_none()) {
            meta.add(key, &front.get(key).unwrap_or_default());
        }
        meta
    }

    /// The texts, within their scopes, that a dream turned this archived entry into.
    pub fn heirs(&self) -> Vec<Fact> {
        let named = self.meta.all(Metadata::BECAME).filter_map(|fact| fact.to_owned().try_into().ok());
        if self.path.is_archived() { named.collect() } else { Vec::new() }
    }

    pub fn raw(&self) -> &[u8] {
        self.document.raw(self)
    }

    pub fn draft(&self) -> Draft {
        self.document.draft(self)
    }

    /// Whether its `until` has passed.
    pub fn is_expired(&self) -> bool {
        self.meta.until().is_some_and(|last| last < super::today())
    }

    /// Whether it, or its whole note, has `pinned: true`.
    pub fn is_pinned(&self) -> bool {
        let is_true = |value: &str| ["true", "yes"].iter().any(|word| value.eq_ignore_ascii_case(word));
        self.meta.all("pinned").any(is_true)
            || self.document.frontmatter().get("pinned").is_some_and(|value| is_true(&value))
    }

    /// Whether one of its sources is `wanted`, or goes on from that after a sign: `hermes` covers `hermes:work`, and
    /// `https://example.com` its pages. What stands in a harness's `learned/` file is from that harness, tagged or not.
    pub fn is_from(&self, wanted: &str) -> bool {
        let wanted = wanted.trim().to_lowercase();
        let is_wanted = |source: &str| match source.to_lowercase().strip_prefix(&wanted) {
            Some(rest) => !(rest.starts_with(char::is_alphanumeric) && wanted.ends_with(char::is_alphanumeric)),
            None => false,
        };
        self.authors().sources().chain(self.path.learned_from()).any(is_wanted)
    }

    /// When it was added, as `YYYY-MM-DD` where the spelling can be read and else as written.
    pub fn added(&self) -> Option<String> {
        let written = self
            .meta
            .get(Metadata::ADDED)
            .map(str::to_owned)
            .or_else(|| self.document.frontmatter().get(Metadata::ADDED))?;
        Some(super::parse_date(&written).map_or(written, |date| date.to_string()))
    }
}

impl Deref for Entry {
    type Target = Block;

    fn deref(&self) -> &Block {
        &self.document.blocks()[self.index]
    }
}
