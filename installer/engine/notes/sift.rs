//! Which blocks of a changed note may go to the repo, and which wait for review.

use anyhow::Result;
use memrepo_memory::format::{Block, Document, Fact, Kind, Piece};
use memrepo_memory::history::Change;
use memrepo_memory::screen::suspect;

use super::{Note, OpenFolder};
use crate::engine::{Cause, Context, Item, Report};
use crate::shelf::Standing;
use crate::templates::SIGNATURE;

pub struct Sifted {
    /// The note without the blocks that wait or were dropped.
    pub sound: Document,
    /// What the user has just chosen to keep.
    pub kept: Vec<Fact>,
}

impl OpenFolder {
    /// Sets aside in `note` what must wait. `None` if that is its name or frontmatter, and so all of it.
    /// `edits` lead to this version from earlier ones.
    pub(super) fn sift(
        &self,
        note: &mut Note,
        native: &Document,
        edits: &[Change],
        cx: &Context,
        report: &mut Report,
    ) -> Result<Option<Sifted>> {
        let (path, file) = (self.scope.join(&note.name)?, self.path_of(&note.name));
        let known = cx.shelves[self.shelf].tip.document(&path)?.unwrap_or_default();
        let (mut out, mut kept, was_stale_edit) =
            (Vec::new(), Vec::new(), std::mem::take(&mut note.record.stale_edits));
        for (index, block) in native.blocks().iter().enumerate() {
            let fact = Fact::of(&self.links.to_repo(&block.text));
            let mut text = String::from_utf8_lossy(native.raw(block)).into_owned();
            if index == 0 && suspect(&note.name).is_some() {
                text = note.name.clone();
            }
            let cause = match suspect(&text).filter(|_| {
                !known
                    .blocks()
                    .iter()
                    .any(|old| known.raw(old) == text.as_bytes() || (old.fact == fact && old.meta == block.meta))
            }) {
                Some(suspicion) => Some(Cause::Suspect(suspicion)),
                None => self.staleness(block, fact, edits, was_stale_edit.contains(&fact), cx)?,
            };
            let item = cause.map(|cause| Item::held(&file, block.fact.0, block.line, cause, &text));
            let verdict = item.as_ref().map(|item| cx.decided(item.id));
            if block.kind == Kind::Frontmatter || text == note.name {
                match verdict {
                    Some(None) => report.items.extend(item),
                    Some(Some(false)) => note.record.ignored = note.hash(),
                    _ if block.damaged => report.note(format!(
                        "the frontmatter of {} is not valid UTF-8, so the note is not collected: retype it",
                        cx.app.show(&file)
                    )),
                    _ => continue,
                }
                return Ok(None);
            }
            let is_stale = item.as_ref().is_some_and(|item| matches!(item.cause, Cause::Stale | Cause::StaleEdit));
            match verdict {
                Some(Some(false)) => note.has_dropped = true,
                Some(None) => {
                    note.record
                        .stale_edits
                        .extend(item.as_ref().filter(|item| item.cause == Cause::StaleEdit).map(|_| fact));
                    note.withheld.push(native.raw(block).to_vec());
                    report.items.extend(item);
                }
                _ if block.damaged => {
                    report.note_damage(&cx.app.show(&file), block.line);
                    note.withheld.push(native.raw(block).to_vec());
                }
                _ => {
                    kept.extend(verdict.map(|_| fact));
                    continue;
                }
            }
            note.is_stale |= is_stale;
            out.push(index);
        }
        let sound = native.rewrite(|index, block| match block.kind {
            // The description of an old copy repeats what was forgotten, so the repo's stands.
            Kind::Frontmatter if note.is_stale => {
                let mut front = native.frontmatter();
                front.copy("description", &known.frontmatter());
                Some(vec![Piece { kind: block.kind, bytes: front.to_string().into_bytes() }])
            }
            _ => out.contains(&index).then(Vec::new),
        });
        Ok(Some(Sifted { sound: Document::parse(sound)?, kept }))
    }

    /// Why a new or changed entry must wait, apart from what the screens find.
    fn staleness(
        &self,
        block: &Block,
        fact: Fact,
        edits: &[Change],
        was_stale_edit: bool,
        cx: &Context,
    ) -> Result<Option<Cause>> {
        let standing = |fact: Fact| cx.shelves[self.shelf].standing(&self.scope, fact);
        let edit = edits.iter().map(Change::sides).find(|(_, new)| new.is_some_and(|new| new.fact == fact));
        let Some((old, _)) = edit.filter(|(old, _)| block.kind.is_entry() && old.is_none_or(|old| old.fact != fact))
        else {
            return Ok(None);
        };
        Ok(match standing(fact)? {
            Standing::Current(_) => None,
            Standing::Removed | Standing::Declined => Some(Cause::Stale),
            Standing::Unknown if block.text.contains(SIGNATURE) => Some(Cause::EditedFraming),
            Standing::Unknown => {
                let edits_past_text = old
                    .map(|old| standing(old.fact))
                    .transpose()?
                    .is_some_and(|old| !matches!(old, Standing::Current(_)));
                (was_stale_edit || edits_past_text || cx.is_elsewhere(self.shelf, &self.scope, fact)?)
                    .then_some(Cause::StaleEdit)
            }
        })
    }
}
