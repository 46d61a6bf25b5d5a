//! Kilo's project memory: three files of `- key :: text` bullets, from which it makes what its prompt gets.

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::format::{Document, Draft};
use memrepo_memory::project::Checkout;

use crate::about::words;
use crate::config::Config;
use crate::notes::{claims, convert};
use crate::{Context, IndexKind, Layout, Links, NoteFormat, ProjectFolder, find};

const FILES: [&str; 3] = ["project.md", "corrections.md", "environment.md"];

#[derive(Debug)]
struct Files;

impl NoteFormat for Files {
    fn index_name(&self) -> &'static str {
        FILES[0]
    }

    fn index_kind(&self) -> IndexKind {
        IndexKind::ReadOnly
    }

    fn lists(&self) -> &'static [&'static str] {
        &FILES[1..]
    }

    /// All else there sums up conversations.
    fn may_be_note(&self, _: &str) -> bool {
        false
    }

    fn note_to_repo(&self, native: &Document, like: Option<&Document>, links: &Links) -> Result<Document> {
        convert::to_repo(native, &native.frontmatter(), super::NAME, like, links)
    }

    fn note_to_native(&self, note: &Document, like: Option<&Document>, links: &Links) -> Vec<u8> {
        convert::to_native(note, note.frontmatter(), ToString::to_string, like, links)
    }
}

/// The project that a memory folder is for. Its work trees share the folder.
pub fn project_of(dir: &Path) -> Option<PathBuf> {
    let manifest = Config::json(&dir.join("manifest.json")).ok()?;
    manifest.text(&["canonical"]).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub fn describe(folders: &Path, context: &Context, layout: &mut Layout) {
    let existing = find::children(folders);
    let mut claimed = Vec::new();
    for dir in &existing {
        let root = project_of(dir).and_then(|project| Checkout::root_of(&project));
        if let Some(checkout) = context.checkouts.iter().find(|checkout| Some(&checkout.root) == root.as_ref()) {
            claimed.push(ProjectFolder {
                part: None,
                checkout: checkout.clone(),
                dir: dir.clone(),
                chosen_by: claims::chooser(folders, dir),
                format: &Files,
                limits: Vec::new(),
                marker: None,
            });
        }
    }
    claims::settle(claimed, existing.into_iter().collect(), context.env, layout);
    layout.unmatched.retain(|dir| FILES.iter().any(|file| has_entries(&dir.join(file))));
    layout.watched.extend(FILES.map(|file| folders.join("*").join(file)));
}

/// A new file has headings only.
fn has_entries(file: &Path) -> bool {
    memrepo_memory::atomic::text_of(file).is_some_and(|text| text.contains(" :: "))
}

/// An entry with its key in words, as `staging db: Listens on 5433`. A key that only repeats the text is dropped.
pub fn without_key(draft: Draft) -> Draft {
    let Some((key, text)) = draft.text.split_once(" :: ") else { return draft };
    if key.contains(char::is_whitespace) || text.trim().is_empty() {
        return draft;
    }
    let (key, said) = (words(key), words(text));
    let is_needed = key.iter().any(|part| !said.iter().any(|word| word.starts_with(part)));
    let text = if is_needed { format!("{}: {}", key.join(" "), text.trim()) } else { text.trim().to_owned() };
    Draft { text, ..draft }
}
