//! A harness's way of writing a folder of notes under an index.

mod links;

use std::fmt::Debug;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Document, Draft};

pub use links::Links;
pub(crate) use links::fold;

/// Converts notes and index lines between a harness's form and the repo's.
pub trait NoteFormat: Debug + Sync {
    /// The file in the folder that lists the notes.
    fn index_name(&self) -> &'static str;

    /// The name by which other notes link to the one with these bytes, if that is not its path.
    fn name_of(&self, note: &[u8]) -> Option<String>;

    /// Whether the note with these bytes is about the user, and not about the project.
    fn is_about_user(&self, note: &[u8]) -> bool;

    /// The harness's note as the repo would hold it. Where `like`, an earlier version there, says the same, its spelling stays.
    fn note_to_repo(&self, native: &Document, like: Option<&Document>, links: &Links) -> Result<Document>;

    /// The repo's note as the harness would hold it. `like` is the harness's present version.
    fn note_to_native(&self, note: &Document, like: Option<&Document>, links: &Links) -> Vec<u8>;

    /// An index line or entry of the harness's index, as the repo would hold it.
    fn line_to_repo(&self, line: &Draft, links: &Links) -> Draft;

    fn line_to_native(&self, line: &Draft, links: &Links) -> Draft;

    /// The note that an index line points at, in either form.
    fn target_of(&self, line: &str, links: &Links) -> Option<RepoPath>;
}
