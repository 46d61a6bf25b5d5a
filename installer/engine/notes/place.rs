//! From the repo's notes to the harness's folder.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::atomic;
use memrepo_memory::format::{Document, Fact, Kind, hash};
use memrepo_memory::merge::merge;
use memrepo_memory::screen::suspect;

use super::collect::stored;
use super::edits::{has, side};
use super::{INDEX, Note, OpenFolder, form};
use crate::engine::digest::{DELETED, SCREENED};
use crate::engine::{Context, Plan, Report, Write};
use crate::shelf::{Shelf, Standing};
use crate::state::ledger::{Absence, NoteRecord, NoteVersion};

impl Note {
    /// Whether the file, if there is one, is just as we placed it.
    fn is_ours(&self) -> bool {
        self.bytes.is_none() || self.record.agreed.as_ref().is_some_and(|agreed| agreed.ours)
    }
}

impl OpenFolder {
    /// Plans the notes, and returns those that the folder will then have in step with the repo.
    pub fn plan(
        &self,
        cx: &Context,
        is_leaving: bool,
        plan: &mut Plan,
        report: &mut Report,
    ) -> Result<BTreeSet<RepoPath>> {
        let shelf = &cx.shelves[self.shelf];
        let mut names: BTreeSet<&str> =
            shelf.tip.notes(&self.scope).map(RepoPath::within_scope).filter(|name| *name != INDEX).collect();
        names.extend(self.notes.iter().map(|note| note.name.as_str()));
        let (mut present, is_served) = (BTreeSet::new(), !is_leaving && shelf.trusted);
        for name in names {
            let record = NoteRecord { home: shelf.name.clone().unwrap_or_default(), ..NoteRecord::default() };
            let unknown = Note { name: name.to_owned(), record, ..Note::default() };
            let note = self.notes.iter().find(|note| note.name == name).unwrap_or(&unknown);
            let is_wanted = note.record.absence.is_none_or(|absence| absence == Absence::Reset && cx.refill);
            let is_there = match &note.bytes {
                _ if self.unreadable.iter().any(|obstacle| self.path_of(name).starts_with(obstacle)) => {
                    note.bytes.is_some()
                }
                Some(_) if !note.is_replaceable => self.plan_in_place(note, cx, plan, report).map(|()| true)?,
                None if !is_served || !is_wanted => false,
                _ => self.plan_note(note, note.is_ours() && !is_served, shelf, plan, report)?,
            };
            if is_there {
                present.insert(self.scope.join(name)?);
            }
        }
        Ok(present)
    }

    /// Plans a note that may be written whole, and returns whether the folder will have it.
    fn plan_note(
        &self,
        note: &Note,
        is_withdrawn: bool,
        shelf: &Shelf,
        plan: &mut Plan,
        report: &mut Report,
    ) -> Result<bool> {
        let path = self.scope.join(&note.name)?;
        let agreed = note.record.agreed.as_ref().filter(|_| note.bytes.is_some());
        let is_in_step = agreed.zip(shelf.tip.blob_id(&path)).is_some_and(|(agreed, id)| agreed.blob == id.to_string());
        if (is_in_step && !is_withdrawn && !note.has_dropped)
            || (shelf.tip.exists(&path) && shelf.tip.document(&path)?.is_none())
        {
            return Ok(note.bytes.is_some());
        }
        if !(shelf.tip.exists(&path) || note.is_ours() || note.has_dropped || shelf.removals()?.knows(&path)) {
            // The repo never had this note, so nothing that happened there removes it.
            return Ok(true);
        }
        let base = agreed.and_then(|agreed| stored(shelf, &agreed.blob));
        let held = shelf.tip.document(&path)?.filter(|_| !is_withdrawn);
        if let Some((base, held)) = base.as_ref().zip(held.as_ref()).filter(|_| !shelf.trusted && !note.is_ours())
            && [(base, held), (held, base)]
                .iter()
                .all(|(one, other)| one.entries().any(|entry| !has(other, entry.fact)))
        {
            report.warn(format!(
                "{} of {} was corrected in a repo that is not trusted, so it loses the old text without getting the new: `memrepo recall` has that, and `trusted = true` places it",
                note.name, self.title
            ));
        }
        let mut wanted =
            held.map(|held| shown(&held, base.as_deref(), &note.record, shelf.trusted, report)).transpose()?;
        let given_back = base.as_deref().filter(|_| !note.is_ours()).map(|base| self.given_back(note, base, shelf));
        let given_back = given_back.transpose()?.unwrap_or_default();
        if let Some(base) = base.as_ref().filter(|_| !given_back.is_empty()) {
            wanted = with_given_back(&path, wanted.as_ref(), base, &given_back)?;
        }
        let wanted = wanted.filter(|wanted| wanted.entries().next().is_some());
        let is_same = match (&wanted, &base) {
            // An undo takes the note's description back too, but the harness may keep that.
            (Some(wanted), Some(base)) => {
                wanted.body().trim_ascii() == base.body().trim_ascii()
                    && (!given_back.is_empty() || wanted.frontmatter().agrees_with(&base.frontmatter()))
            }
            (None, Some(base)) => base.entries().next().is_none(),
            (wanted, None) => wanted.is_none() && note.bytes.is_none(),
        };
        let record = NoteRecord { given_back: given_back.iter().map(|(own, _)| *own).collect(), ..note.record.clone() };
        if note.has_dropped || !is_same {
            self.plan_write(note, record, wanted.as_ref(), shelf, plan)?;
        } else {
            plan.after.set_note(self.path_of(&note.name), record);
        }
        Ok(wanted.is_some() || !note.withheld.is_empty())
    }

    /// The entries of a note that an undo gave back to the harness, each with the text that the repo went back to.
    fn given_back(&self, note: &Note, base: &Document, shelf: &Shelf) -> Result<Vec<(Fact, Option<Fact>)>> {
        let mut found = Vec::new();
        for fact in base.entries().map(|entry| entry.fact) {
            if matches!(self.standing(note, fact, shelf)?, Standing::Declined) {
                let removal = shelf.removals()?.get_in(&self.scope.join(&note.name)?, fact);
                found.push((fact, removal.and_then(|removal| removal.successor)));
            }
        }
        Ok(found)
    }

    fn plan_write(
        &self,
        note: &Note,
        record: NoteRecord,
        wanted: Option<&Document>,
        shelf: &Shelf,
        plan: &mut Plan,
    ) -> Result<()> {
        let (file, after, ours) = (self.path_of(&note.name), self.render(note, wanted)?, note.is_ours());
        let blob = after.as_ref().map(|_| shelf.store(wanted.map_or(&[], Document::bytes))).transpose()?;
        let version = NoteVersion {
            hash: after.as_deref().filter(|_| note.withheld.is_empty()).map_or(0, hash),
            blob: blob.map(|id| id.to_string()).unwrap_or_default(),
            ours,
        };
        let record = NoteRecord { placed: record.placed || note.bytes.is_none(), ..record };
        plan.intent.set_note(file.clone(), NoteRecord { intended: Some(version.clone()), ..record.clone() });
        plan.after.set_note(
            file.clone(),
            NoteRecord { agreed: after.is_some().then_some(version), absence: None, ignored: None, ..record },
        );
        let is_shared = !note.withheld.is_empty();
        plan.write(Write { backup: !ours, is_shared, ..Write::new(file, note.bytes.clone(), after) });
        Ok(())
    }

    /// The harness's file: `wanted`, with each block that waits in the place of what it rewords, or else at the end.
    fn render(&self, note: &Note, wanted: Option<&Document>) -> Result<Option<Vec<u8>>> {
        let native = note.bytes.clone().and_then(|bytes| Document::parse(bytes).ok());
        let eol = native.as_ref().map_or("\n", Document::line_ending).as_bytes();
        let mut text = wanted.map(|wanted| form::to_native(wanted, native.as_ref(), &self.links));
        let mut waiting: Vec<_> = note.withheld.iter().collect();
        if let Some(text) = text.as_mut().filter(|_| !waiting.is_empty()) {
            *text = Document::parse(text.clone())?.rewrite(|_, block| {
                let at = waiting.iter().position(|waiting| waiting.stands_for == Some(self.fact_of(block)))?;
                Some(vec![waiting.remove(at).piece.clone()])
            });
        }
        let rest = waiting.iter().map(|block| [&block.piece.bytes, eol].concat());
        let parts: Vec<Vec<u8>> = text.into_iter().chain(rest).collect();
        Ok((!parts.is_empty()).then(|| parts.join(eol)))
    }
}

/// The repo's note with what was given back to the harness still where `base` has it, and not what that had replaced.
fn with_given_back(
    path: &RepoPath,
    note: Option<&Document>,
    base: &Arc<Document>,
    given_back: &[(Fact, Option<Fact>)],
) -> Result<Option<Document>> {
    let without = |note: &Document, is_out: &dyn Fn(Fact) -> bool| {
        Document::parse(note.rewrite(|_, block| is_out(block.fact).then(Vec::new))).map(Arc::new)
    };
    let shared = without(base, &|fact| given_back.iter().any(|(own, _)| *own == fact))?;
    let is_replaced = |fact| !has(base, fact) && given_back.iter().any(|(_, replaced)| *replaced == Some(fact));
    let note = note.map(|note| without(note, &is_replaced)).transpose()?;
    let mut merged = merge(&side(path, Some(&shared)), &side(path, note.as_ref()), &side(path, Some(base)), None);
    Ok(merged.files.remove(path).flatten().map(Document::parse).transpose()?)
}

/// A note without what the harness deleted from it, and without new text that is not trusted or fails a screen.
fn shown(
    note: &Document,
    base: Option<&Document>,
    record: &NoteRecord,
    is_trusted: bool,
    report: &mut Report,
) -> Result<Document> {
    Ok(Document::parse(note.rewrite(|_, block| {
        let raw = note.raw(block);
        let reason = match str::from_utf8(raw) {
            _ if record.declined.contains_key(&block.fact) => DELETED,
            _ if base.is_some_and(|base| base.blocks().iter().any(|old| base.raw(old) == raw)) => return None,
            _ if !is_trusted && block.kind != Kind::Frontmatter => "from a repo that is not trusted",
            Ok(text) if suspect(text).is_none() => return None,
            _ => SCREENED,
        };
        report.leave_out(reason, usize::from(block.kind.is_entry()));
        Some(Vec::new())
    }))?)
}

/// Takes our untouched notes out of folders that are no longer served.
pub fn retire(served: &[OpenFolder], plan: &mut Plan) -> Result<()> {
    let left: Vec<PathBuf> = plan
        .after
        .notes
        .keys()
        .filter(|path| !served.iter().any(|folder| path.starts_with(&folder.dir)))
        .cloned()
        .collect();
    for path in left {
        let (record, bytes) = (&plan.after.notes[&path], atomic::read(&path)?);
        let is_ours = [&record.agreed, &record.intended]
            .into_iter()
            .flatten()
            .any(|version| version.ours && Some(version.hash) == bytes.as_deref().map(hash));
        if is_ours || bytes.is_none() {
            plan.after.notes.remove(&path);
            plan.intent.notes.remove(&path);
            plan.write(Write::new(path, bytes, None));
        }
    }
    Ok(())
}
