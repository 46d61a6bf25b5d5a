//! Gemini's project memory: short entries and pointers in one file, and notes in no fixed form beside it.

use std::path::Path;

use anyhow::Result;
use memrepo_memory::format::Document;

use super::{NAME, USER_FILE};
use crate::notes::convert;
use crate::{IndexKind, Links, NoteFormat, gates};

const INDEX: &str = "MEMORY.md";

#[derive(Debug)]
pub struct Notes {
    /// Earlier versions saved in a `GEMINI.md`. That loads only while there is no `MEMORY.md`, so creating one would hide it.
    is_earlier_form: bool,
}

impl Notes {
    pub fn in_folder(dir: &Path) -> &'static Self {
        if dir.join(USER_FILE).is_file() && !dir.join(INDEX).exists() {
            &Self { is_earlier_form: true }
        } else {
            &Self { is_earlier_form: false }
        }
    }
}

impl NoteFormat for Notes {
    fn index_name(&self) -> &'static str {
        if self.is_earlier_form { USER_FILE } else { INDEX }
    }

    fn index_kind(&self) -> IndexKind {
        IndexKind::Whole
    }

    fn lists(&self) -> &'static [&'static str] {
        if self.is_earlier_form { &[] } else { &[USER_FILE] }
    }

    /// Auto Memory keeps drafts in these folders until the user approves them.
    fn may_be_note(&self, path: &str) -> bool {
        !path.starts_with("skills/") && !path.starts_with(".inbox/")
    }

    fn note_to_repo(&self, native: &Document, like: Option<&Document>, links: &Links) -> Result<Document> {
        convert::to_repo(native, &native.frontmatter(), NAME, like, links)
    }

    /// Only the index is searched for imports, so a note needs no escapes.
    fn note_to_native(&self, note: &Document, like: Option<&Document>, links: &Links) -> Vec<u8> {
        convert::to_native(note, note.frontmatter(), ToString::to_string, like, links)
    }

    fn heading_to_native(&self, heading: &str) -> String {
        gates::escape_imports(heading)
    }
}
