//! Forgetting and correcting in a user-wide note whose description the harness copies into an index.
//! The description sums the note up, so it would keep a forgotten fact in every prompt.

use std::path::Path;

use anyhow::{Context as _, Result};
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Document, Draft, Kind, Piece};
use memrepo_memory::{RepoPath, atomic};

use super::update::FileUpdate;
use super::{Planner, Write};
use crate::render::shortened;

const DESCRIPTION_BYTES: usize = 120;

impl Planner<'_> {
    /// Plans a note that loses or changes an entry. What is left describes it, and one with nothing left goes.
    pub(super) fn plan_listed_note(&mut self, update: &FileUpdate, index: &Path) -> Result<()> {
        let note = Document::parse(update.theirs())?;
        let description = note.entries().next().map(|first| shortened(&first.text, DESCRIPTION_BYTES));
        let after = description.as_ref().map(|description| described(&note, description));
        update.rewrite(after, &mut self.plan)?;

        let Some(name) = index.parent().and_then(|dir| RepoPath::under(dir, &update.file.spec.path)) else {
            return Ok(());
        };
        let before = match self.plan.writes.iter().rfind(|write| write.path == index) {
            Some(earlier) => earlier.after.clone(),
            None => atomic::read(index).with_context(|| format!("cannot read {}", self.cx.app.show(index)))?,
        };
        let Some(lines) = before.clone().and_then(|bytes| Document::parse(bytes).ok()) else { return Ok(()) };
        let after = lines.rewrite(|_, block| {
            let pointer = Pointer::parse(&block.text).filter(|_| block.kind == Kind::IndexLine)?;
            if memrepo_adapters::percent_decoded(pointer.target) != name.as_str() {
                return None;
            }
            let line = description.iter().map(|description| {
                let text = format!("[{}]({}) — {description}", pointer.title.unwrap_or_default(), pointer.target);
                Draft::index_line(&text).piece()
            });
            Some(line.collect())
        });
        self.plan.write(Write { backup: true, is_shared: true, ..Write::new(index.to_owned(), before, Some(after)) });
        Ok(())
    }
}

fn described(note: &Document, description: &str) -> Vec<u8> {
    let mut front = note.frontmatter();
    if front.get("description").is_none() {
        return note.bytes().to_vec();
    }
    front.set("description", description);
    let bytes = front.to_string().into_bytes();
    note.rewrite(|_, block| {
        (block.kind == Kind::Frontmatter).then(|| vec![Piece { bytes: bytes.clone(), kind: block.kind }])
    })
}
