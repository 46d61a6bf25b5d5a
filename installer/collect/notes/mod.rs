//! From a harness's notes to the repo's, by a three-way merge of each.

mod absence;
mod authors;
mod edits;
mod index;
mod sift;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Block, Document, Entry, Fact, Metadata};
use memrepo_memory::history::{Change, changes};
use memrepo_memory::merge::merge;
use memrepo_memory::screen::secrets;
use memrepo_memory::wording::{Rewrites, repeats};

use self::authors::Rights;
use self::edits::Edits;
pub use self::index::{LineEdits, NewLine};
use self::sift::ChangedNote;
use super::loss::is_most;
use super::{Context, Terms};
use crate::native::{Harness, NativeFile, NativeFolder, Note, as_files, has};
use crate::report::{Notice, Report};
use crate::repos::{OpenRepo, Standing};
use crate::state::ledger::{Absence, NoteRecord, NoteVersion};

/// `index` is the folder's index, to which entries may have moved.
pub(super) fn collect(
    cx: &mut Context,
    harness: &mut Harness,
    folder: &mut NativeFolder,
    index: Option<&NativeFile>,
    terms: Terms,
) -> Result<()> {
    let mut notes = std::mem::take(&mut folder.notes);
    let home = cx.repos[folder.repo].name.clone().unwrap_or_default();
    for note in &mut notes {
        catch_up(note, &home);
    }
    let name = harness.adapter().name();
    let report = &mut harness.report;
    let mut collector = NoteCollector::new(cx, name, folder, index, terms, report);
    collector.moved = collector.find_moved(&notes);
    let mut aliases = collector.follow_renames(&mut notes)?;
    aliases.extend(collector.set_namesakes_apart(&mut notes, harness.may_be_given)?);
    let moved = collector.moved;
    for (file, note) in &aliases {
        folder.alias(file, note, cx.repos)?;
    }
    let mut collector = NoteCollector { moved, ..NoteCollector::new(cx, name, folder, index, terms, report) };
    let is_reset = is_reset(folder, &notes);
    for note in notes.iter_mut().filter(|note| note.bytes.is_some()) {
        if let Some(versions) = collector.changed(note)? {
            collector.collect(note, versions)?;
        }
        // Until a note that has come back is read, it may be another by the same name.
        if note.is_replaceable {
            note.record.absence = None;
        }
    }
    let unlisted = std::mem::take(&mut collector.unlisted);
    collector.repo_mut().tip.index_each(&unlisted)?;
    // Only now can a deletion be told from a move to another note.
    for note in &mut notes {
        collector.settle_losses(note, is_reset)?;
    }
    folder.corrections = collector.corrections;
    let lost = notes.iter().filter(|note| note.bytes.is_none() && note.record.absence == Some(Absence::Reset)).count();
    if lost > 0 && !cx.refill {
        report.note(Notice::FolderReset { dir: folder.dir.clone(), notes: lost });
    }
    folder.notes = notes;
    let tip = &mut cx.repos[folder.repo].tip;
    if !terms.is_paused && tip.notes(&folder.scope).next().is_some() {
        tip.open_project(&folder.scope, &folder.checkout)?;
    }
    Ok(())
}

/// Corrects the descriptions and index lines that the harness has left as they were. Its indexes must have been read.
pub(super) fn follow_corrections(cx: &mut Context, folder: &mut NativeFolder) -> Result<()> {
    if folder.corrections.is_empty() {
        return Ok(());
    }
    let (repo, index) = (&mut cx.repos[folder.repo], folder.scope.memory_file());
    let before = repo.tip.document(&index)?;
    for (old, corrected) in std::mem::take(&mut folder.corrections) {
        if let Some(entry) = repo.tip.find(&folder.scope, corrected)? {
            repo.tip.follow_correction(&entry.path, &old, &entry.text)?;
        }
    }
    note_changes(repo, &index, before.as_ref(), &index)
}

/// Makes known to the rest of this collect what has left a file that was `before` at `old`, and is now at `new`.
fn note_changes(repo: &mut OpenRepo, old: &RepoPath, before: Option<&Arc<Document>>, new: &RepoPath) -> Result<()> {
    let after = repo.tip.document(new)?;
    repo.note_removal(&changes(&as_files(old, before), &as_files(new, after.as_ref())))
}

/// Whether all or most of the notes that the folder had have gone at once. One note alone was deleted, unless the index went with it.
fn is_reset(folder: &NativeFolder, notes: &[Note]) -> bool {
    let had = notes.iter().filter(|note| note.record.agreed.is_some() && note.record.absence.is_none()).count();
    let is_any_left = notes.iter().any(|note| note.bytes.is_some() && note.record.agreed.is_some());
    let gone = notes.iter().filter(|note| note.is_newly_gone()).count();
    is_most(gone, had) || (!is_any_left && (had >= 2 || !folder.index_path().exists()))
}

/// Brings a note's record up to date with a write that was interrupted, and with the repo that it now belongs to.
fn catch_up(note: &mut Note, home: &str) {
    let hash = note.hash();
    let record = &mut note.record;
    match record.intended.take() {
        Some(intended) if Some(intended.hash) == hash => record.agreed = Some(intended),
        // A removal was under way, so its absence is our doing.
        Some(intended) if intended.blob.is_empty() && hash.is_none() => record.agreed = None,
        _ => {}
    }
    if record.home != home {
        // The project has been routed to another repo. What the old one was given stays there.
        if let Some(agreed) = record.agreed.as_ref().filter(|agreed| !agreed.ours) {
            record.ignored = Some(agreed.hash);
        }
        record.agreed.take_if(|agreed| !agreed.ours || Some(agreed.hash) != hash);
        home.clone_into(&mut record.home);
        record.absence = None;
    }
}

struct NoteCollector<'a, 'c> {
    cx: &'a mut Context<'c>,
    harness: &'static str,
    folder: &'a NativeFolder,
    index: Option<&'a NativeFile>,
    terms: Terms,
    /// Text that has only changed files, and so neither rewords nor is reworded by what stands in its place.
    moved: BTreeSet<Fact>,
    /// The entries that each note has gained in this collect.
    gained: BTreeMap<RepoPath, BTreeSet<Fact>>,
    /// The new notes with their descriptions. They are listed together, since each edit parses the whole index again.
    unlisted: Vec<(RepoPath, Option<String>)>,
    corrections: Vec<(Entry, Fact)>,
    report: &'a mut Report,
}

/// The versions of a note that may have something for the repo.
struct Versions {
    native: Document,
    /// The one that both last agreed on, in the repo's form.
    base: Option<Arc<Document>>,
    /// The harness has not touched it since.
    is_unchanged: bool,
}

impl<'a, 'c> NoteCollector<'a, 'c> {
    fn new(
        cx: &'a mut Context<'c>,
        harness: &'static str,
        folder: &'a NativeFolder,
        index: Option<&'a NativeFile>,
        terms: Terms,
        report: &'a mut Report,
    ) -> Self {
        Self {
            cx,
            harness,
            folder,
            index,
            terms,
            moved: BTreeSet::new(),
            gained: BTreeMap::new(),
            unlisted: Vec::new(),
            corrections: Vec::new(),
            report,
        }
    }

    fn repo(&self) -> &OpenRepo {
        &self.cx.repos[self.folder.repo]
    }

    fn repo_mut(&mut self) -> &mut OpenRepo {
        &mut self.cx.repos[self.folder.repo]
    }

    /// Reads a note, unless the repo has all of it, or it cannot or may not be collected.
    fn changed(&mut self, note: &mut Note) -> Result<Option<Versions>> {
        let repo = self.repo();
        let path = &self.folder.scope.join(&note.name)?;
        if note.record.ignored == note.hash() && !self.has_arrived(note, path)? {
            let text = String::from_utf8_lossy(note.bytes.as_deref().unwrap_or_default());
            if !secrets(&format!("{}\n{text}", note.name)).is_empty() {
                self.report.note(Notice::SecretStays(self.folder.path_of(&note.name)));
            }
            return Ok(None);
        }
        let unchanged = note.record.agreed.as_ref().filter(|agreed| Some(agreed.hash) == note.hash());
        let is_in_repo = |agreed: &NoteVersion| repo.tip.blob_id(path).is_some_and(|id| id.to_string() == agreed.blob);
        if unchanged.is_some_and(|agreed| agreed.ours || is_in_repo(agreed)) {
            note.is_replaceable = true;
            return Ok(None);
        }
        let is_unchanged = unchanged.is_some();
        let base = note.record.agreed.as_ref().and_then(|agreed| repo.stored(&agreed.blob));
        if let Some(agreed) = &base
            && is_unchanged
            && self.lost_without_trace(note, agreed)?.is_empty()
        {
            note.is_replaceable = true;
            return Ok(None);
        }
        if self.terms.is_paused || (repo.tip.exists(path) && repo.tip.document(path)?.is_none()) {
            return Ok(None);
        }
        let file = self.folder.path_of(&note.name);
        match Document::parse(note.bytes.clone().unwrap_or_default()) {
            Ok(native) if native.entries().next().is_some() => {
                return Ok(Some(Versions { native, base, is_unchanged }));
            }
            Ok(_) => self.report.note(Notice::EmptyNote(file)),
            Err(why) => self.report.note(Notice::UnreadableNote { file, why: why.to_string() }),
        }
        Ok(None)
    }

    /// Whether the repo has come to hold all of a note that was not to be collected, as after `move --to team`.
    fn has_arrived(&self, note: &Note, path: &RepoPath) -> Result<bool> {
        let Some(held) = self.repo().tip.document(path)? else { return Ok(false) };
        let native = Document::parse(note.bytes.clone().unwrap_or_default()).unwrap_or_default();
        Ok(note.record.agreed.is_none() && native.entries().all(|entry| has(&held, self.folder.fact_of(entry))))
    }

    /// The entries of a version of a note that neither the repo nor its history has.
    fn unknown_in(&self, note: &Note, version: &Document) -> Result<Vec<Fact>> {
        let mut unknown = Vec::new();
        for entry in version.entries() {
            if matches!(self.folder.standing(note, entry.fact, self.repo())?, Standing::Unknown) {
                unknown.push(entry.fact);
            }
        }
        Ok(unknown)
    }

    /// The entries of an agreed version that have gone from the repo and its history.
    fn lost_without_trace(&self, note: &Note, agreed: &Document) -> Result<Vec<Fact>> {
        let mut lost = Vec::new();
        for entry in agreed.entries() {
            if matches!(self.folder.standing_of_collected(note, entry.fact, self.repo())?, Standing::Unknown) {
                lost.push(entry.fact);
            }
        }
        Ok(lost)
    }

    /// The note in the repo that a file's edits go to: its own, or the one that its author has renamed that to.
    fn home_of(&self, note: &Note, base: Option<&Document>) -> Result<RepoPath> {
        let (tip, scope) = (&self.repo().tip, &self.folder.scope);
        let own = scope.join(&note.name)?;
        let Some(base) = base.filter(|_| !tip.exists(&own)) else { return Ok(own) };
        for entry in base.entries() {
            let Some(found) = tip.find(scope, entry.fact)? else { continue };
            let is_new_here = !self.folder.path_of(found.path.within_scope()).exists();
            if is_new_here && !found.path.is_inbox() && !found.path.is_archived() {
                return Ok(found.path);
            }
        }
        Ok(own)
    }

    fn collect(&mut self, note: &mut Note, Versions { native, base, is_unchanged }: Versions) -> Result<()> {
        let folder = self.folder;
        let path = &self.home_of(note, base.as_deref())?;
        let held = self.repo().tip.document(path)?;
        let like = base.clone().or(held.clone());
        let rights = Rights::of(self.cx.app, self.harness, held.as_deref().or(base.as_deref()));
        let in_repo_form = |native: &Document| {
            let version = folder.format.note_to_repo(native, like.as_deref(), &folder.links)?;
            rights.permitted(version, like.as_deref()).map(Arc::new)
        };
        let whole = in_repo_form(&native)?;
        let agreed = if base.is_none() && is_unchanged { Some(whole.clone()) } else { base };
        let base = match agreed.map(|agreed| self.less_what_is_lost(note, agreed, held.is_some())).transpose()? {
            Some(Some(base)) => Some(base),
            _ => only_given_back(&whole, &note.record)?,
        };
        let mut edits = Edits::new(path, base.as_ref(), &whole, &note.record, &self.moved);
        let changed = ChangedNote {
            folder,
            cx: self.cx,
            file: &folder.path_of(&note.name),
            path,
            native: &native,
            known: &held.clone().unwrap_or_default(),
            harness: self.harness,
            edits: &edits,
            foreign: &self.foreign_edits(path, &whole)?,
        };
        let Some(sifted) = changed.sift(note, self.report)? else { return Ok(()) };
        let taken = in_repo_form(&sifted.sound)?;
        edits.dispute(&sifted.disputed);
        edits.record(&taken, note);

        let unknown = self.unknown_in(note, &taken)?;
        let is_news = |fact: &Fact| {
            unknown.contains(fact) || sifted.kept.contains(fact) || sifted.revived.iter().any(|it| it.fact == *fact)
        };
        let news: BTreeSet<Fact> = taken.entries().map(|entry| entry.fact).filter(is_news).collect();
        // A note whose every entry the repo has filed elsewhere is not brought back.
        if held.as_ref().map_or(!news.is_empty(), |held| held.bytes() != taken.bytes()) {
            // The merge may make a description of an entry, and so must know whose it is.
            let signed = Arc::new(self.signed(path, base.as_deref(), &taken)?);
            match base.map(|base| edits.for_merge(&base, &signed)).transpose()? {
                Some([base, signed]) => self.merge(path, Some(&base), &signed)?,
                None => self.merge(path, None, &signed)?,
            }
        }
        self.repo_mut().tip.remove(&sifted.revived)?;
        for (old, new) in edits.rivals() {
            self.flag(path, old, path, new)?;
        }
        let had = |fact: &Fact| held.as_ref().is_some_and(|held| has(held, *fact));
        self.gained.insert(path.clone(), taken.entries().map(|entry| entry.fact).filter(|fact| !had(fact)).collect());
        self.retell(path, &taken, &edits, &sifted.kept)?;
        if rights == Rights::Owner {
            let correction = |new: &Block| Some((edits.origin_of(new.fact)?.clone(), new.fact));
            self.corrections.extend(taken.entries().filter_map(correction));
        }
        for kept in sifted.kept.into_iter().filter(|kept| edits.origin_of(*kept).is_none()) {
            self.dispute_correction(path, kept)?;
        }
        self.report.count_collected(Some(&folder.title), news.len());
        // With no hash to match, a note with blocks that wait is looked at again each time.
        let is_settled = note.withheld.is_empty() && !note.has_dropped;
        let hash = if is_settled { note.hash().unwrap_or_default() } else { 0 };
        let blob = self.repo().store(taken.bytes())?.to_string();
        note.record.agreed = Some(NoteVersion { hash, blob, ours: false });
        note.is_replaceable = true;
        Ok(())
    }

    /// Rewords a note's description and index line where they state only what the harness has just corrected,
    /// or tell of what the user has let it correct.
    fn retell(&mut self, path: &RepoPath, taken: &Document, edits: &Edits, kept: &[Fact]) -> Result<()> {
        let mut pairs = taken.entries().filter_map(|new| Some((edits.origin_of(new.fact)?, new))).peekable();
        let repo = self.repo_mut();
        if pairs.peek().is_none() || !repo.tip.exists(path) {
            return Ok(());
        }
        let note = repo.tip.editable(path)?;
        let description = note.frontmatter().get("description").unwrap_or_default();
        let says = |one: &String, other: &str| Rewrites::new(std::slice::from_ref(one)).says(other);
        let is_outdated =
            |old: &String| says(&description, old) && says(old, &description) && repeats(&description, old, &note);
        let told = pairs.filter(|(old, new)| kept.contains(&new.fact) || is_outdated(&old.text));
        let told: Vec<&Entry> = told.map(|(old, _)| old).collect();
        if told.is_empty() {
            return Ok(());
        }
        let index = path.scope().memory_file();
        let before = repo.tip.document(&index)?;
        repo.tip.retell(path, &told, false)?;
        note_changes(repo, &index, before.as_ref(), &index)
    }

    /// The base for a merge. What the repo has lost without a trace, as by `git reset`, cannot count as agreed:
    /// the merge would take it for removed, and drop it from the harness's note.
    fn less_what_is_lost(
        &self,
        note: &mut Note,
        agreed: Arc<Document>,
        repo_has_the_note: bool,
    ) -> Result<Option<Arc<Document>>> {
        let lost = self.lost_without_trace(note, &agreed)?;
        if lost.is_empty() {
            return Ok(Some(agreed));
        }
        // A new repo in the old one's place is refilled with no question.
        if !self.terms.is_same_repo {
            return Ok(None);
        }
        note.record.unwound.extend(&lost);
        let rest = Document::parse(agreed.rewrite(|_, block| lost.contains(&block.fact).then(Vec::new)))?;
        Ok(repo_has_the_note.then(|| Arc::new(rest)))
    }

    /// After a project is routed elsewhere, an edit of what the old repo has must not pass for news.
    fn foreign_edits(&self, path: &RepoPath, whole: &Arc<Document>) -> Result<Vec<Change>> {
        let mut edits = Vec::new();
        for other in self.cx.repos.iter().filter(|other| other.name != self.repo().name) {
            let Some(scope) = other.projects()?.find(&self.folder.checkout) else { continue };
            let theirs = other.tip.document(&scope.join(path.within_scope())?)?;
            edits.extend(changes(&as_files(path, theirs.as_ref()), &as_files(path, Some(whole))));
        }
        edits.retain(|edit| matches!(edit, Change::Corrected { .. }));
        Ok(edits)
    }

    fn merge(&mut self, path: &RepoPath, base: Option<&Arc<Document>>, taken: &Arc<Document>) -> Result<()> {
        let folder = self.folder;
        let units = self.index.iter().flat_map(|index| index.units()).filter(|unit| unit.kind.is_entry());
        let is_linked = units.filter_map(|unit| unit.draft.as_ref()).any(|entry| folder.mentions(&entry.text, path));
        let tip = &mut self.cx.repos[folder.repo].tip;
        let held = tip.document(path)?;
        let mut merged =
            merge(&as_files(path, base), &as_files(path, held.as_ref()), &as_files(path, Some(taken)), None);
        let Some(bytes) = merged.files.remove(path).flatten() else { return Ok(()) };
        tip.open_project(&folder.scope, &folder.checkout)?;
        tip.write(path, bytes)?;
        if held.is_none() && !is_linked {
            let description = tip.editable(path)?.frontmatter().get("description");
            self.unlisted.push((path.clone(), description.map(|description| format!("— {description}"))));
        }
        // The harness may have another folder for the project, with the note as it was.
        note_changes(self.repo_mut(), path, held.as_ref(), path)
    }

    /// Where the user keeps text beside its own correction, the two disagree.
    fn dispute_correction(&mut self, path: &RepoPath, kept: Fact) -> Result<()> {
        let repo = self.repo_mut();
        let correction = repo.removals()?.successor_in(&repo.tip, path, kept)?.filter(|new| new.fact != kept);
        correction.map_or(Ok(()), |correction| self.flag(&correction.path, correction.fact, path, kept))
    }

    /// Flags the entry that the repo had, and the one that disagrees with it, as one dispute.
    fn flag(&mut self, home: &RepoPath, held: Fact, path: &RepoPath, rival: Fact) -> Result<()> {
        let tip = &mut self.repo_mut().tip;
        let (Some(held), Some(rival)) = (tip.find_in(home, held)?, tip.find_in(path, rival)?) else { return Ok(()) };
        let dispute = held.dispute().map_or_else(|| held.id().to_string(), str::to_owned);
        tip.retag(&[held, rival], |meta| meta.set(Metadata::DISPUTED, &dispute))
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
