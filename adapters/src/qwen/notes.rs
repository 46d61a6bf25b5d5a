//! Qwen Code's notes. It reads frontmatter a line at a time, and passes over a note that has none of its four types.

use anyhow::Result;
use memrepo_memory::format::{Document, Frontmatter, Kind};

use crate::notes::convert;
use crate::{About, IndexKind, Links, NoteFormat};

const TYPES: [&str; 4] = ["user", "feedback", "project", "reference"];
/// The keys from which it makes a note's index line.
const LISTED: [&str; 3] = ["name", "description", "type"];
/// An index line has no room for more.
const DESCRIPTION_CHARS: usize = 150;

#[derive(Debug)]
pub struct Notes;

impl NoteFormat for Notes {
    /// Its memory agents may not change what is in `pinned/`.
    fn index_kind(&self) -> IndexKind {
        IndexKind::Regenerated { note: "pinned/memrepo-facts.md", template: "qwen/facts" }
    }

    fn note_to_repo(&self, native: &Document, like: Option<&Document>, links: &Links) -> Result<Document> {
        let mut theirs = native.frontmatter();
        // What we made up for Qwen is nothing that it has learned.
        if let Some(like) = like {
            let (held, given) = (like.frontmatter(), completed(like));
            for key in LISTED {
                if theirs.get(key) == given.get(key) {
                    theirs.copy(key, &held);
                }
            }
        }
        convert::to_repo(native, &theirs, super::NAME, like, links)
    }

    fn note_to_native(&self, note: &Document, like: Option<&Document>, links: &Links) -> Vec<u8> {
        convert::to_native(note, completed(note), ToString::to_string, like, links)
    }
}

/// A note's frontmatter with all that Qwen needs to list it, each on one line.
fn completed(note: &Document) -> Frontmatter {
    let mut front = note.frontmatter();
    let stated = |key: &str| front.get(key).filter(|value| !value.is_empty());
    let title = note.blocks().iter().find(|block| block.kind == Kind::Heading(1)).map(|title| title.text.clone());
    let name = stated("name").or(title);
    let description = stated("description").or_else(|| summary(note));
    let kind = match (stated("type").filter(|kind| TYPES.contains(&kind.as_str())), About::of_note(&front)) {
        (Some(kind), _) => kind,
        (None, About::User) => "user".to_owned(),
        (None, About::Feedback) => "feedback".to_owned(),
        (None, _) => "project".to_owned(),
    };
    for (key, value) in LISTED.into_iter().zip([name, description, Some(kind)]) {
        if let Some(value) = value {
            front.set(key, &value);
        }
    }
    front
}

fn summary(note: &Document) -> Option<String> {
    let words: Vec<&str> = note.entries().next()?.text.split_whitespace().collect();
    Some(words.join(" ").chars().take(DESCRIPTION_CHARS).collect::<String>().trim_end().to_owned())
}
