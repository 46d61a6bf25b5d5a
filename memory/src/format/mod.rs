//! Reading and writing the Markdown of a memory repo: written strictly, read generously.

pub(crate) mod armour;
mod authors;
mod brackets;
mod change;
mod compose;
mod details;
mod document;
mod draft;
mod entry;
pub mod filler;
mod former;
mod frontmatter;
mod identity;
mod lines;
pub mod link;
mod metadata;
mod parse;

pub use authors::Authors;
pub use change::Change;
pub use compose::{Composer, Piece};
pub use details::Details;
pub use document::{Block, Document, Headings, Kind, Unreadable};
pub use draft::Draft;
pub use entry::Entry;
pub use frontmatter::Frontmatter;
pub use identity::{EntryId, Fact, Identity, hash, normalise, stands_alone};
pub use lines::line_ending;
pub use metadata::{Metadata, parse_date, today};
pub use parse::{BOM, bom_length, decode};
pub(crate) use {
    lines::{ODD_BULLETS, split_marker},
    metadata::MONTHS,
    parse::frontmatter_length,
};

#[cfg(test)]
mod tests;
