//! From the harness's notes to the repo's, by a three-way merge of each.

use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Document, Draft, Entry, Fact};
use memrepo_memory::history::{Change, Files, changes};
use memrepo_memory::merge::merge;
use memrepo_memory::repo::Oid;

use super::{Note, OpenFolder, form};
use crate::engine::{Context, Report};
use crate::output::count;
use crate::shelf::{Shelf, Standing};
use crate::state::ledger::{Absence, NoteVersion, State};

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
            note.record.absence = None;
            self.collect_note(note, has_absences, cx, harness, report)?;
        }
        // Only now can a deletion be told from a move to another note.
        for note in &mut notes {
            self.list_absences(note, is_reset, cx, report)?;
        }
        let reset = notes.iter().filter(|note| note.record.absence == Some(Absence::Reset)).count();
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

    fn collect_note(
        &self,
        note: &mut Note,
        has_absences: bool,
        cx: &mut Context,
        harness: &str,
        report: &mut Report,
    ) -> Result<()> {
        let (path, file, hash) =
            (&self.scope.join(&note.name)?, self.path_of(&note.name), note.hash().unwrap_or_default());
        if note.record.ignored == Some(hash) {
            return Ok(());
        }
        let shelf = &cx.shelves[self.shelf];
        let unchanged = note.record.agreed.clone().filter(|agreed| agreed.hash == hash);
        if unchanged.as_ref().is_some_and(|agreed| {
            agreed.ours || shelf.tip.blob_id(path).is_some_and(|id| id.to_string() == agreed.blob)
        }) {
            note.is_replaceable = true;
            return Ok(());
        }
        let mut base = note.record.agreed.as_ref().and_then(|agreed| stored(shelf, &agreed.blob));
        if let Some(agreed) = base.as_ref().filter(|_| unchanged.is_some()) {
            let standings =
                agreed.entries().map(|entry| shelf.standing(&self.scope, entry.fact)).collect::<Result<Vec<_>>>()?;
            if !standings.iter().any(|standing| matches!(standing, Standing::Unknown)) {
                note.is_replaceable = true;
                return Ok(());
            }
            // The repo has been replaced by one that never had it.
            base = None;
        }
        let held = shelf.tip.document(path)?;
        let native = match Document::parse(note.bytes.clone().unwrap_or_default()) {
            _ if !self.may_collect || held.is_none() && shelf.tip.exists(path) => return Ok(()),
            Ok(native) if native.entries().next().is_some() => native,
            unfit => {
                let why =
                    unfit.map_or_else(|why| why.to_string(), |_| "it has no text below its frontmatter".to_owned());
                report.note(format!("{} is not collected: {why}", cx.app.show(&file)));
                return Ok(());
            }
        };
        let like = base.as_ref().or(held.as_ref()).map(AsRef::as_ref);
        let side = |document: Option<&Arc<Document>>| -> Files {
            document.map(|document| (path.clone(), document.clone())).into_iter().collect()
        };
        let whole = Arc::new(form::to_repo(&native, like, &self.links, harness)?);
        let edits = changes(&side(base.as_ref()), &side(Some(&whole)));
        // After a project is routed elsewhere, an edit of what the old repo has must not pass for news.
        let mut suspects = Vec::new();
        for other in cx.shelves.iter().filter(|other| other.name != shelf.name) {
            let theirs =
                other.projects()?.find(&self.checkout).map(|scope| other.tip.document(&scope.join(&note.name)?));
            let foreign = changes(&side(theirs.transpose()?.flatten().as_ref()), &side(Some(&whole)));
            suspects.extend(foreign.into_iter().filter(|edit| matches!(edit, Change::Corrected { .. })));
        }
        suspects.extend(edits.iter().cloned());
        let Some(sifted) = self.sift(note, &native, &suspects, cx, report)? else { return Ok(()) };
        let theirs = Arc::new(form::to_repo(&sifted.sound, like, &self.links, harness)?);

        // What the note lacks is kept out of the base, so that the merge leaves it in the repo.
        let has = |fact: Fact| theirs.entries().any(|entry| entry.fact == fact);
        // Where entries have also simply gone, the note was rewritten, and which took whose place is a guess.
        let is_rewritten = edits.iter().any(|edit| matches!(edit, Change::Removed(old) if old.kind.is_entry()));
        let is_deleted = |old: &Entry, new: Option<&Entry>| new.is_none_or(|new| is_rewritten && new.fact != old.fact);
        let unpaired = edits.iter().filter_map(|edit| Some((edit.sides().0?, edit.sides().1))).filter(|(old, new)| {
            old.kind.is_entry() && (is_deleted(old, *new) || new.is_some_and(|new| !has(new.fact)))
        });
        let lacking: Vec<(usize, Option<Fact>)> =
            unpaired.map(|(old, new)| (old.index, is_deleted(old, new).then_some(old.fact))).collect();
        let base = base
            .map(|base| {
                Document::parse(base.rewrite(|index, _| lacking.iter().any(|(at, _)| *at == index).then(Vec::new)))
            })
            .transpose()?
            .map(Arc::new);
        note.record.declined.extend(lacking.iter().filter_map(|(_, deleted)| Some(((*deleted)?, Absence::Gone))));
        note.record.declined.retain(|fact, _| !has(*fact));

        let shelf = &mut cx.shelves[self.shelf];
        let news = theirs
            .entries()
            .filter(|entry| {
                matches!(shelf.standing(&self.scope, entry.fact), Ok(Standing::Unknown))
                    || sifted.kept.contains(&entry.fact)
            })
            .count();
        let merged = match &held {
            Some(held) if held.bytes() == theirs.bytes() => None,
            // A note whose every entry the repo has filed elsewhere is not brought back, unless it was renamed here.
            None if news == 0 && !(has_absences && base.is_none() && theirs.entries().next().is_some()) => None,
            _ => merge(&side(base.as_ref()), &side(held.as_ref()), &side(Some(&theirs)), None)
                .files
                .remove(path)
                .flatten(),
        };
        if let Some(merged) = merged {
            shelf.tip.open_project(&self.scope, &self.checkout)?;
            shelf.tip.write(path, merged)?;
            if held.is_none() {
                shelf.tip.index(
                    path,
                    theirs.frontmatter().get("description").map(|description| format!("— {description}")).as_deref(),
                )?;
            }
        }
        if news > 0 {
            *report.collected.entry(Some(self.title.clone())).or_default() += news;
        }
        // A note with blocks that wait is looked at again each time.
        let hash = if note.withheld.is_empty() && !note.has_dropped { hash } else { 0 };
        note.record.agreed = Some(NoteVersion { hash, blob: shelf.store(theirs.bytes())?.to_string(), ours: false });
        note.is_replaceable = true;
        Ok(())
    }

    /// Takes a new line of the harness's index, in the repo's form, as its note's line there.
    pub fn collect_index_line(&self, cx: &mut Context, line: &Draft, is_stale: bool) -> Result<State> {
        let tip = &mut cx.shelves[self.shelf].tip;
        let target = self.links.target(&line.text).zip(Pointer::parse(&line.text));
        let native =
            |path: &RepoPath| self.notes.iter().find(|note| note.name == path.within_scope() && note.is_replaceable);
        let Some((path, pointer, note)) =
            target.and_then(|(path, pointer)| native(&path).map(|note| (path, pointer, note)))
        else {
            return Ok(State::Waiting);
        };
        if !tip.exists(&path) {
            return Ok(if note.has_dropped && note.withheld.is_empty() { State::Dropped } else { State::Waiting });
        }
        // The line made up from a new note's description gives way even to one that the repo had before.
        let is_new = tip.original(&path)?.is_none() && tip.edited().any(|edited| *edited == path);
        if note.is_stale && !is_stale {
            // It may repeat the forgotten text in other words.
            return Ok(State::Waiting);
        } else if !is_stale || (is_new && !note.is_stale) {
            tip.index(&path, Some(pointer.rest))?;
        }
        Ok(State::Own)
    }
}

/// A version of a note that Git still has, by its id.
pub(super) fn stored(shelf: &Shelf, id: &str) -> Option<Arc<Document>> {
    let blob = shelf.repo.as_ref()?.git().find_blob(id.parse::<Oid>().ok()?).ok()?;
    Document::parse(blob.content()).ok().map(Arc::new)
}
