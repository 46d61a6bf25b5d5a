//! Claude Code's notes, whose frontmatter it adds to and nests.

use anyhow::Result;
use memrepo_memory::format::Document;

use crate::notes::convert;
use crate::{IndexKind, Links, NoteFormat};

pub const CONVERSATION: &str = "originSessionId";
/// What Claude Code 2.1 adds or renews on every write. A change in these alone is no edit.
const VOLATILE: [&str; 3] = ["node_type", "modified", CONVERSATION];
/// The keys that it keeps at the top level. It moves all others under `metadata`.
const TOP: [&str; 2] = ["name", "description"];

#[derive(Debug)]
pub struct Notes;

impl NoteFormat for Notes {
    fn index_kind(&self) -> IndexKind {
        IndexKind::Cut
    }

    /// It syncs `team/` with a server, for a whole team. A copy made elsewhere would stop that sync.
    fn may_be_note(&self, path: &str) -> bool {
        !path.starts_with("team/")
    }

    fn note_to_repo(&self, native: &Document, like: Option<&Document>, links: &Links) -> Result<Document> {
        let mut theirs = native.frontmatter();
        let source = match theirs.get(CONVERSATION) {
            Some(id) => format!("{}:{id}", super::NAME),
            None => super::NAME.to_owned(),
        };
        let held = like.map(Document::frontmatter).unwrap_or_default();
        for key in VOLATILE {
            theirs.copy(key, &held);
        }
        convert::to_repo(native, &theirs, &source, like, links)
    }

    fn note_to_native(&self, note: &Document, like: Option<&Document>, links: &Links) -> Vec<u8> {
        let mut front = note.frontmatter();
        let theirs = like.map(Document::frontmatter).unwrap_or_default();
        for key in VOLATILE {
            front.copy(key, &theirs);
        }
        convert::to_native(note, front, |front| front.nested(&TOP), like, links)
    }
}
