//! From the harness's notes to the repo's, by a three-way merge of each.

use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Block, Document, Entry, Fact, Metadata};
use memrepo_memory::history::{Change, changes};
use memrepo_memory::merge::merge;
use memrepo_memory::repo::Oid;

use super::edits::{Edits, side};
use super::sift::Sieve;
use super::{Note, OpenFolder, form};
use crate::engine::{Context, Report};
use crate::output::count;
use crate::shelf::{Shelf, Standing};
use crate::state::ledger::{Absence, NoteRecord, NoteVersion};

/// A note that may have something for the repo.
struct Changed {
    native: Document,
    /// The version that both last agreed on, in the repo's form.
    base: Option<Arc<Document>>,
}

impl OpenFolder {
    pub fn collect(&mut self, cx: &mut Context, harness: &str, report: &mut Report) -> Result<()> {
        let mut notes = std::mem::take(&mut self.notes);
        let home = cx.shelves[self.shelf].name.clone().unwrap_or_default();
        let had = notes.iter().filter(|note| note.record.agreed.is_some() && note.record.absence.is_none()).count();
        let is_reset = !notes.iter().any(|note| note.bytes.is_some() && note.record.agreed.is_some())
            && (had >= 2 || !self.dir.join(super::INDEX).exists());
        for note in &mut notes {
            let (hash, record) = (note.hash(), &mut note.record);
            match record.intended.take() {
                Some(intended) if Some(intended.hash) == hash => record.agreed = Some(intended),
                // A removal was under way, so its absence is our doing.
                Some(intended) if intended.blob.is_empty() && hash.is_none() => record.agreed = None,
                _ => {}
            }
            if record.home != home {
                // The project has been routed to another repo. What the old one was given stays there.
                record.ignored =
                    record.agreed.as_ref().filter(|agreed| !agreed.ours).map(|agreed| agreed.hash).or(record.ignored);
                record.agreed.take_if(|agreed| !agreed.ours || Some(agreed.hash) != hash);
                (record.home, record.absence) = (home.clone(), None);
            }
        }
        let has_absences = notes.iter().any(|note| note.bytes.is_none() && note.record.agreed.is_some());
        for note in notes.iter_mut().filter(|note| note.bytes.is_some()) {
            if let Some(changed) = self.changed(note, cx, report)? {
                self.collect_note(note, changed, has_absences, cx, harness, report)?;
            }
            // Until a note that has come back is read, it may be another by the same name.
            note.record.absence.take_if(|_| note.is_replaceable);
        }
        // Only now can a deletion be told from a move to another note.
        for note in &mut notes {
            self.list_absences(note, is_reset, cx, report)?;
        }
        let reset =
            notes.iter().filter(|note| note.bytes.is_none() && note.record.absence == Some(Absence::Reset)).count();
        if reset > 0 && !cx.refill {
            report.warn(format!(
                "{} was reset. The repo still has its {}: `memrepo adapt` refills it",
                cx.app.show(&self.dir),
                count(reset, "note", "notes")
            ));
        }
        self.notes = notes;
        let shelf = &mut cx.shelves[self.shelf];
        if self.may_collect && shelf.tip.notes(&self.scope).next().is_some() {
            shelf.tip.open_project(&self.scope, &self.checkout)?;
        }
        Ok(())
    }

    /// Reads a note, unless the repo has all of it, or it cannot or may not be collected.
    fn changed(&self, note: &mut Note, cx: &Context, report: &mut Report) -> Result<Option<Changed>> {
        let (shelf, path) = (&cx.shelves[self.shelf], &self.scope.join(&note.name)?);
        if note.record.ignored == note.hash() {
            return Ok(None);
        }
        let unchanged = note.record.agreed.as_ref().filter(|agreed| Some(agreed.hash) == note.hash());
        if unchanged.is_some_and(|agreed| {
            agreed.ours || shelf.tip.blob_id(path).is_some_and(|id| id.to_string() == agreed.blob)
        }) {
            note.is_replaceable = true;
            return Ok(None);
        }
        let mut base = note.record.agreed.as_ref().and_then(|agreed| stored(shelf, &agreed.blob));
        if let Some(agreed) = base.as_ref().filter(|_| unchanged.is_some()) {
            let standings =
                agreed.entries().map(|entry| self.standing(note, entry.fact, shelf)).collect::<Result<Vec<_>>>()?;
            if !standings.iter().any(|standing| matches!(standing, Standing::Unknown)) {
                note.is_replaceable = true;
                return Ok(None);
            }
            // The repo has been replaced by one that never had it.
            base = None;
        }
        if !self.may_collect || (shelf.tip.exists(path) && shelf.tip.document(path)?.is_none()) {
            return Ok(None);
        }
        let why = match Document::parse(note.bytes.clone().unwrap_or_default()) {
            Ok(native) if native.entries().next().is_some() => return Ok(Some(Changed { native, base })),
            Ok(_) => "it has no text below its frontmatter".to_owned(),
            Err(why) => why.to_string(),
        };
        report.note(format!("{} is not collected: {why}", cx.app.show(&self.path_of(&note.name))));
        Ok(None)
    }

    fn collect_note(
        &self,
        note: &mut Note,
        Changed { native, base }: Changed,
        has_absences: bool,
        cx: &mut Context,
        harness: &str,
        report: &mut Report,
    ) -> Result<()> {
        let (path, file) = (&self.scope.join(&note.name)?, &self.path_of(&note.name));
        let held = cx.shelves[self.shelf].tip.document(path)?;
        let like = base.as_deref().or(held.as_deref());
        let in_repo_form = |native: &Document| form::to_repo(native, like, &self.links, harness).map(Arc::new);
        let whole = in_repo_form(&native)?;
        let base = base.clone().map_or_else(|| only_given_back(&whole, &note.record), |base| Ok(Some(base)))?;
        let edits = &Edits::new(path, base.as_ref(), &whole, note.record.absence.is_some());
        let (known, foreign) = (&held.clone().unwrap_or_default(), &self.foreign_edits(path, &whole, cx)?);
        let sieve = Sieve { folder: self, cx, file, path, native: &native, known, edits, foreign };
        let Some(sifted) = sieve.sift(note, report)? else { return Ok(()) };
        let taken = in_repo_form(&sifted.sound)?;
        edits.record(&taken, &mut note.record);

        let shelf = &mut cx.shelves[self.shelf];
        let is_new = |fact: Fact| matches!(self.standing(note, fact, shelf), Ok(Standing::Unknown));
        let news = taken.entries().filter(|entry| is_new(entry.fact) || sifted.kept.contains(&entry.fact)).count();
        // A note whose every entry the repo has filed elsewhere is not brought back, unless it was renamed here.
        let may_be_renamed = has_absences && base.is_none() && taken.entries().next().is_some();
        if held.as_ref().map_or(news > 0 || may_be_renamed, |held| held.bytes() != taken.bytes()) {
            match base.map(|base| edits.for_merge(&base, &taken)).transpose()? {
                Some([base, taken]) => self.merge_into(shelf, path, Some(&base), &taken)?,
                None => self.merge_into(shelf, path, None, &taken)?,
            }
        }
        for kept in sifted.kept {
            match edits.origin_of(kept) {
                Some(corrected) => shelf.tip.retell(path, &[corrected], false)?,
                None => self.dispute_correction(shelf, path, kept)?,
            }
        }
        if news > 0 {
            *report.collected.entry(Some(self.title.clone())).or_default() += news;
        }
        // A note with blocks that wait is looked at again each time.
        let hash = note.hash().filter(|_| note.withheld.is_empty() && !note.has_dropped).unwrap_or_default();
        note.record.agreed = Some(NoteVersion { hash, blob: shelf.store(taken.bytes())?.to_string(), ours: false });
        note.is_replaceable = true;
        Ok(())
    }

    /// After a project is routed elsewhere, an edit of what the old repo has must not pass for news.
    fn foreign_edits(&self, path: &RepoPath, whole: &Arc<Document>, cx: &Context) -> Result<Vec<Change>> {
        let mut edits = Vec::new();
        for other in cx.shelves.iter().filter(|other| other.name != cx.shelves[self.shelf].name) {
            let Some(scope) = other.projects()?.find(&self.checkout) else { continue };
            let theirs = other.tip.document(&scope.join(path.within_scope())?)?;
            edits.extend(changes(&side(path, theirs.as_ref()), &side(path, Some(whole))));
        }
        edits.retain(|edit| matches!(edit, Change::Corrected { .. }));
        Ok(edits)
    }

    fn merge_into(
        &self,
        shelf: &mut Shelf,
        path: &RepoPath,
        base: Option<&Arc<Document>>,
        taken: &Arc<Document>,
    ) -> Result<()> {
        let held = shelf.tip.document(path)?;
        let mut merged = merge(&side(path, base), &side(path, held.as_ref()), &side(path, Some(taken)), None);
        let Some(bytes) = merged.files.remove(path).flatten() else { return Ok(()) };
        shelf.tip.open_project(&self.scope, &self.checkout)?;
        shelf.tip.write(path, bytes)?;
        if held.is_none() {
            let description = shelf.tip.editable(path)?.frontmatter().get("description");
            shelf.tip.index(path, description.map(|description| format!("— {description}")).as_deref())?;
        }
        Ok(())
    }

    /// Where the user keeps text beside its own correction, the two disagree.
    fn dispute_correction(&self, shelf: &mut Shelf, path: &RepoPath, kept: Fact) -> Result<()> {
        let correction = shelf.removals()?.successor_in(&shelf.tip, path, kept)?;
        let old = shelf.tip.find_in(path, kept)?;
        let Some(pair): Option<[Entry; 2]> = correction.filter(|new| new.fact != kept).zip(old).map(Into::into) else {
            return Ok(());
        };
        let dispute = pair[0].dispute().map_or_else(|| pair[0].id().to_string(), str::to_owned);
        shelf.tip.retag(&pair, |meta| meta.set(Metadata::DISPUTED, &dispute))
    }
}

/// Where the agreed version is lost, a base by which the merge still leaves out what an undo gave back.
fn only_given_back(note: &Document, record: &NoteRecord) -> Result<Option<Arc<Document>>> {
    if record.given_back.is_empty() {
        return Ok(None);
    }
    let is_other = |block: &Block| block.kind.is_entry() && !record.given_back.contains(&block.fact);
    Ok(Some(Arc::new(Document::parse(note.rewrite(|_, block| is_other(block).then(Vec::new)))?)))
}

/// A version of a note that Git still has, by its id.
pub(super) fn stored(shelf: &Shelf, id: &str) -> Option<Arc<Document>> {
    let blob = shelf.repo.as_ref()?.git().find_blob(id.parse::<Oid>().ok()?).ok()?;
    Document::parse(blob.content()).ok().map(Arc::new)
}
