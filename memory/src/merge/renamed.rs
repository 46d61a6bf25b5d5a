//! Gives a note that one side renamed its new name in all three versions, so that it is merged as one note.
//!
//! Otherwise what the other side added to `old.md`, or changed in its description, would be left behind there.

use std::sync::Arc;

use super::side::Side;
use super::{OURS, THEIRS};
use crate::RepoPath;
use crate::format::{Authors, Document, Kind, Piece, link};
use crate::history::{Files, Renames};

/// The new names that the base, ours and theirs have yet to take. Of two new names for one note, theirs stands.
pub(super) fn owed(sides: &[Side; 2]) -> [Renames; 3] {
    let mut for_base = Renames::new();
    let mut for_sides = [Renames::new(), Renames::new()];
    for side in [THEIRS, OURS] {
        let other = &sides[1 - side];
        for (from, to) in &sides[side].renames {
            let there = other.renames.get(from).unwrap_or(from);
            let is_taken = there != to && other.files.contains_key(to);
            if is_taken || for_base.contains_key(from) {
                continue;
            }
            for_base.insert(from.clone(), to.clone());
            if there != to {
                for_sides[1 - side].insert(there.clone(), to.clone());
            }
        }
    }
    let [ours, theirs] = for_sides;
    [for_base, ours, theirs]
}

/// New names for those of our notes that another author has begun under the same name on their side.
/// In one file, every paragraph would count as written by one of them.
pub(super) fn of_namesakes(base: &Files, ours: &Files, theirs: &Files) -> Renames {
    let mut renames = Renames::new();
    for (path, own) in ours.iter().filter(|(path, _)| !base.contains_key(*path) && !path.is_inbox()) {
        let Some(other) = theirs.get(path).filter(|other| other.body() != own.body()) else { continue };
        let [own, other] = [own, other].map(|note| Authors::of_note(&note.frontmatter()));
        let Some(name) = own.names().next().filter(|name| !other.is_empty() && !other.includes(name)) else { continue };
        let Ok(new) = RepoPath::new(&format!("{}-{}.md", path.link_target(), name.replace('/', "-"))) else { continue };
        if !base.contains_key(&new) && !ours.contains_key(&new) {
            renames.insert(path.clone(), new.portable());
        }
    }
    renames
}

/// The files under their new names, with the index lines that lead to them.
pub(super) fn files(files: &Files, renames: &Renames) -> Files {
    let mut renamed = Files::new();
    for (path, document) in files {
        renamed.insert(renames.get(path).unwrap_or(path).clone(), relinked(document, renames));
    }
    renamed
}

/// A text whose links lead to the new names.
pub(super) fn links(text: &str, renames: &Renames) -> String {
    link::retarget(text, |target| {
        let (_, to) = renames.iter().find(|(from, _)| from.link_target() == target)?;
        Some(to.link_target().to_owned())
    })
}

fn relinked(document: &Arc<Document>, renames: &Renames) -> Arc<Document> {
    let bytes = document.rewrite(|_, block| {
        let line = str::from_utf8(document.raw(block)).ok()?;
        (block.kind == Kind::IndexLine).then(|| vec![Piece { kind: block.kind, bytes: links(line, renames).into() }])
    });
    if bytes != document.bytes()
        && let Ok(changed) = Document::parse(bytes)
    {
        return Arc::new(changed);
    }
    document.clone()
}
