//! A harness's way of writing a folder of notes under an index.

pub(crate) mod claims;
pub(crate) mod convert;
mod lines;
mod links;

use std::fmt::Debug;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Document, Draft, Frontmatter};

pub use links::Links;
pub(crate) use links::fold;

use crate::About;

/// How far into a note its name is looked for.
const HEAD_BYTES: usize = 2048;

/// Converts notes and index lines between a harness's form and the repo's.
/// The usual form is frontmatter over Markdown, listed in `MEMORY.md` as `- [Title](file.md) — hook`.
pub trait NoteFormat: Debug + Sync {
    /// The file in the folder that lists the notes, and may hold entries of the project's own.
    fn index_name(&self) -> &'static str {
        "MEMORY.md"
    }

    fn index_kind(&self) -> IndexKind;

    /// Other files there that hold entries of the project's own. They are read as the index is, and given nothing.
    fn lists(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a Markdown file at this path in the folder, if it is neither the index nor a list, is a note.
    fn may_be_note(&self, _path: &str) -> bool {
        true
    }

    /// The name by which other notes link to the one with these bytes, if that is not its path.
    fn name_of(&self, note: &[u8]) -> Option<String> {
        let head = String::from_utf8_lossy(&note[..note.len().min(HEAD_BYTES)]);
        Frontmatter::at_start_of(&head).get("name")
    }

    /// Whether the note with these bytes is about the user, and not about the project.
    fn is_about_user(&self, name: &str, note: &[u8]) -> bool {
        About::is_personal(name, &Frontmatter::at_start_of(&String::from_utf8_lossy(note)))
    }

    /// The harness's note as the repo would hold it. Where `like`, an earlier version there, says the same, its spelling stays.
    fn note_to_repo(&self, native: &Document, like: Option<&Document>, links: &Links) -> Result<Document>;

    /// The repo's note as the harness would hold it. `like` is the harness's present version.
    fn note_to_native(&self, note: &Document, like: Option<&Document>, links: &Links) -> Vec<u8>;

    /// An index line or entry of the harness's index, as the repo would hold it.
    fn line_to_repo(&self, line: &Draft, links: &Links) -> Draft {
        lines::to_repo(line, self.target_of(&line.text, links), links)
    }

    fn line_to_native(&self, line: &Draft, links: &Links) -> Draft {
        lines::to_native(line, self.target_of(&line.text, links), links)
    }

    /// A heading of the project's `MEMORY.md`, as the harness's index can hold it.
    fn heading_to_native(&self, heading: &str) -> String {
        heading.to_owned()
    }

    /// The note that an index line points at, in either form.
    fn target_of(&self, line: &str, links: &Links) -> Option<RepoPath> {
        lines::target_of(line, links)
    }
}

/// What a harness does with its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexKind {
    /// It loads the index up to its limits.
    Cut,
    /// It loads all of it. The limits only bound what we add.
    Whole,
    /// It also rewrites the index from the notes' frontmatter, which drops all else. So a line that has gone was not
    /// deleted, and the project's own entries go in a note of ours as well: `note`, rendered from `template`.
    Regenerated { note: &'static str, template: &'static str },
    /// We never write in the folder.
    ReadOnly,
}

/// The path in a Markdown link: `caf%C3%A9.md` is `café.md`.
pub fn percent_decoded(target: &str) -> String {
    percent_encoding::percent_decode_str(target).decode_utf8_lossy().into_owned()
}
