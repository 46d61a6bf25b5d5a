//! From the harness's notes to the repo's, by a three-way merge of each.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Document, Draft, Fact};
use memrepo_memory::history::{Change, Files, changes};
use memrepo_memory::merge::merge;
use memrepo_memory::repo::{Oid, summary};
use memrepo_memory::screen::suspect;

use super::{Note, OpenFolder, form};
use crate::engine::{Cause, Context, Item, Report};
use crate::output::count;
use crate::shelf::{Shelf, Standing};
use crate::state::ledger::{Absence, NoteVersion, State};
use crate::templates::SIGNATURE;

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
            let path = self.scope.join(&note.name)?;
            if note.bytes.is_some() {
                note.record.absence = None;
                self.collect_note(note, &path, cx, harness, report)?;
            } else {
                self.note_absence(note, &path, is_reset, cx, report)?;
            }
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

    fn note_absence(
        &self,
        note: &mut Note,
        path: &RepoPath,
        is_reset: bool,
        cx: &Context,
        report: &mut Report,
    ) -> Result<()> {
        let (record, file) = (&mut note.record, self.path_of(&note.name));
        record.ignored = None;
        let Some(document) = cx.shelves[self.shelf].tip.document(path)? else {
            (record.agreed, record.absence) = (None, None);
            return Ok(());
        };
        if record.agreed.is_some() && record.absence.is_none() {
            record.absence = Some(if is_reset { Absence::Reset } else { Absence::Gone });
        }
        let id = Item::id_of(&file, 0);
        if record.absence == Some(Absence::Gone) && cx.decided(id).is_some() {
            record.absence = Some(Absence::Declined);
        } else if record.absence == Some(Absence::Gone) {
            let text = document.entries().next().map(|lead| summary(&lead.text));
            report.items.push(Item {
                id,
                cause: Cause::Gone { shelf: self.shelf, path: path.clone(), fact: None },
                path: file,
                line: None,
                text,
            });
        }
        Ok(())
    }

    fn collect_note(
        &self,
        note: &mut Note,
        path: &RepoPath,
        cx: &mut Context,
        harness: &str,
        report: &mut Report,
    ) -> Result<()> {
        let (file, hash) = (self.path_of(&note.name), note.hash().unwrap_or_default());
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
        let native = match Document::parse(note.bytes.clone().unwrap_or_default()) {
            Ok(native) => native,
            Err(why) => {
                report.warn(format!("cannot use {}: {why}", cx.app.show(&file)));
                return Ok(());
            }
        };
        if let Some(damaged) = native.blocks().iter().find(|block| block.damaged) {
            report.note(format!(
                "{}:{} is not valid UTF-8, so it is not collected: retype that entry",
                cx.app.show(&file),
                damaged.line
            ));
        }
        let held = shelf.tip.document(path)?;
        if !self.may_collect || native.entries().next().is_none() || held.is_none() && shelf.tip.exists(path) {
            return Ok(());
        }
        let theirs =
            Arc::new(form::to_repo(&native, base.as_ref().or(held.as_ref()).map(AsRef::as_ref), &self.links, harness)?);
        let side = |document: Option<&Arc<Document>>| -> Files {
            document.map(|document| (path.clone(), document.clone())).into_iter().collect()
        };
        let edits = changes(&side(base.as_ref()), &side(Some(&theirs)));
        if let Some((cause, line, text)) = self.objection(cx, path, &native, &theirs, &edits)? {
            let item = Item::held(&file, hash, line, cause, &text);
            match cx.decided(item.id) {
                None => {
                    report.items.push(item);
                    return Ok(());
                }
                Some(true) => base = held.clone(),
                Some(false) => {
                    (note.record.agreed, note.is_replaceable) = (None, true);
                    return Ok(());
                }
            }
        }
        let shelf = &mut cx.shelves[self.shelf];
        let merged = match &held {
            Some(held) if held.bytes() == theirs.bytes() => None,
            _ => merge(&side(base.as_ref()), &side(held.as_ref()), &side(Some(&theirs)), None)
                .files
                .remove(path)
                .flatten(),
        };
        let is_news = |edit: &&Change| {
            edit.sides().1.is_some_and(|new| !matches!(shelf.tip.find(&self.scope, new.fact), Ok(Some(_))))
        };
        let news = edits.iter().filter(is_news).count();
        // A note whose every entry the repo has filed elsewhere is not brought back.
        if let Some(merged) = merged.filter(|_| held.is_some() || news > 0) {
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
        note.record.agreed = Some(NoteVersion { hash, blob: shelf.store(theirs.bytes())?.to_string(), ours: false });
        note.is_replaceable = true;
        Ok(())
    }

    /// Why a changed note must wait for review, with the line and text to show.
    fn objection(
        &self,
        cx: &Context,
        path: &RepoPath,
        native: &Document,
        theirs: &Document,
        edits: &[Change],
    ) -> Result<Option<(Cause, usize, String)>> {
        let shelf = &cx.shelves[self.shelf];
        let known = shelf.tip.document(path)?.unwrap_or_default();
        let mut suspicions = Vec::new();
        for block in
            native.blocks().iter().filter(|block| !known.blocks().iter().any(|old| known.raw(old) == native.raw(block)))
        {
            let text = String::from_utf8_lossy(native.raw(block));
            suspicions.extend(suspect(&text).map(|suspicion| (suspicion, block.line, text.into_owned())));
        }
        suspicions.extend(suspect(path.as_str()).map(|suspicion| (suspicion, 1, path.to_string())));
        if let Some((suspicion, line, text)) = suspicions.into_iter().min_by_key(|(suspicion, ..)| *suspicion) {
            return Ok(Some((Cause::Suspect(suspicion), line, text)));
        }
        let line_of = |text: &str| {
            native.entries().find(|entry| self.links.to_repo(&entry.text) == text).map_or(1, |entry| entry.line)
        };
        for edit in edits {
            let (old, Some(new)) = edit.sides() else { continue };
            let cause = match shelf.standing(&self.scope, new.fact)? {
                Standing::Current(_) => continue,
                Standing::Removed | Standing::Declined => Cause::Stale,
                Standing::Unknown if new.text.contains(SIGNATURE) => Cause::EditedFraming,
                Standing::Unknown if cx.is_elsewhere(self.shelf, &self.scope, new.fact)? => Cause::StaleEdit,
                Standing::Unknown
                    if old
                        .map(|old| shelf.standing(&self.scope, old.fact))
                        .transpose()?
                        .is_some_and(|old| old.is_past()) =>
                {
                    Cause::StaleEdit
                }
                Standing::Unknown => continue,
            };
            return Ok(Some((cause, line_of(&new.text), new.text.clone())));
        }
        // An old copy that was put back would pass for an edit that deletes everything learned since.
        let removed = edits.iter().find_map(|edit| if let Change::Removed(old) = edit { Some(old) } else { None });
        Ok(match removed {
            Some(old) if is_earlier_version(shelf, path, theirs)? => {
                Some((Cause::Stale, 1, format!("an earlier version of the note, without: {}", old.text)))
            }
            _ => None,
        })
    }

    /// Takes a new line of the harness's index, in the repo's form, as its note's line there.
    pub fn collect_index_line(&self, cx: &mut Context, line: &Draft, is_stale: bool) -> Result<State> {
        let tip = &mut cx.shelves[self.shelf].tip;
        let note = self.links.target(&line.text).filter(|path| tip.exists(path));
        let is_collected =
            |path: &RepoPath| self.notes.iter().any(|note| note.name == path.within_scope() && note.is_replaceable);
        let Some((note, pointer)) = note.filter(is_collected).zip(Pointer::parse(&line.text)) else {
            return Ok(State::Waiting);
        };
        // The line made up from a new note's description gives way even to one that the repo had before.
        if !is_stale || tip.original(&note)?.is_none() && tip.edited().any(|path| *path == note) {
            tip.index(&note, Some(pointer.rest))?;
        }
        Ok(State::Own)
    }
}

/// A version of a note that Git still has, by its id.
pub(super) fn stored(shelf: &Shelf, id: &str) -> Option<Arc<Document>> {
    let blob = shelf.repo.as_ref()?.git().find_blob(id.parse::<Oid>().ok()?).ok()?;
    Document::parse(blob.content()).ok().map(Arc::new)
}

fn is_earlier_version(shelf: &Shelf, path: &RepoPath, version: &Document) -> Result<bool> {
    let Some((repo, tip)) = shelf.repo.as_ref().zip(shelf.tip.commit()) else { return Ok(false) };
    let facts = |document: &Document| document.entries().map(|entry| entry.fact).collect::<BTreeSet<Fact>>();
    let mut versions = BTreeSet::new();
    for commit in repo.commits(None, tip)? {
        versions.extend(
            repo.git().find_commit(commit)?.tree()?.get_path(path.as_str().as_ref()).ok().map(|entry| entry.id()),
        );
    }
    versions.retain(|id| shelf.tip.blob_id(path) != Some(*id));
    Ok(versions.iter().filter_map(|id| stored(shelf, &id.to_string())).any(|old| facts(&old) == facts(version)))
}
