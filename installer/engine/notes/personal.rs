//! Claude Code keeps what it knows of the user among each project's notes. Others read a routed project's repo,
//! so each version of such a note needs the user's word.

use std::path::Path;

use memrepo_memory::format::{Document, Frontmatter};

use super::{Note, OpenFolder};
use crate::engine::{Cause, Item};

impl OpenFolder {
    fn is_personal(&self, note: &Note) -> bool {
        let is_about_user = |bytes: &[u8]| {
            let front = Frontmatter::at_start_of(&String::from_utf8_lossy(bytes));
            let inline = front.get("metadata").unwrap_or_default().replace(['"', '\'', ' ', '{', '}'], "");
            let inline = inline.split(',').find_map(|pair| pair.strip_prefix("type:"));
            front.get("type").as_deref().or(inline).is_some_and(|kind| kind.eq_ignore_ascii_case("user"))
        };
        self.shelf != 0 && note.bytes.as_deref().is_some_and(is_about_user)
    }

    /// The question about a note, with all that keeping it would share.
    pub(super) fn personal_item(&self, note: &Note, file: &Path, native: &Document) -> Option<Item> {
        let key = note.hash().filter(|_| self.is_personal(note))?;
        let description = native.frontmatter().get("description").unwrap_or_default();
        let text = format!("{description}\n{}", String::from_utf8_lossy(native.body()));
        Some(Item::held(file, key, 1, Cause::Personal, text.trim()))
    }

    /// Whether a text in the harness's index names such a note, and so is likely to sum it up.
    pub fn names_personal_note(&self, text: &str) -> bool {
        self.notes.iter().any(|note| text.contains(&note.name) && self.is_personal(note))
    }
}
