//! Reverting a commit, and carrying any edit of an older commit over to the tip.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, bail};
use git2::Oid;
use jiff::Timestamp;

use super::{Story, merge};
use crate::RepoPath;
use crate::format::{Entry, Fact};
use crate::history::{Action, Change, Files, Revision, changes};
use crate::project::UNITING;
use crate::repo::RECORDING_SETTINGS;
use crate::repo::{Repo, Snapshot};

/// What carrying an edit over did to the tip.
pub struct Replayed {
    pub changes: Vec<Change>,
    /// How many entries were also changed since, so that both versions stand, flagged.
    pub disputes: usize,
}

impl Repo {
    /// The commit that `typed` names, or else the last one made here, if it can be undone.
    pub fn undoable(&self, typed: Option<&str>) -> Result<Revision> {
        let tip = self.head()?.context("there is nothing to undo: the repo has no commit yet")?;
        let revision = match typed {
            None => self.last_made_here(tip)?,
            Some(typed) => self.revision_named(tip, typed)?.with_context(|| {
                format!("{typed:?} names no commit in this repo's history: `memrepo log` shows them")
            })?,
        };
        match revision.parents.len() {
            0 => bail!("{:.7} began the repo, so it cannot be undone: `memrepo forget` removes entries", revision.id),
            1 => Ok(revision),
            _ => bail!("{:.7} is a merge: undo the commits that it brought, which `memrepo log` shows", revision.id),
        }
    }

    /// The last commit that was made in this clone and merges nothing. Only Git's reflog tells it from one that was fetched.
    fn last_made_here(&self, tip: Oid) -> Result<Revision> {
        for step in self.git().reflog(&self.branch()?)?.iter() {
            let reason = step.message_bytes().unwrap_or_default();
            // Older releases wrote this for a commit and for a fast-forward alike.
            if reason == b"memrepo" {
                break;
            } else if [&b"commit"[..], b"revert", b"cherry-pick"].iter().any(|made| reason.starts_with(made)) {
                let Ok(made) = self.revision(step.id_new()) else { break };
                if made.parents.len() > 1 || [UNITING, RECORDING_SETTINGS].contains(&&*made.message.subject) {
                    continue;
                } else if self.contains(tip, made.id) {
                    return Ok(made);
                }
                // It was rebased or reset away, and the one before it is not the user's last.
                break;
            }
        }
        let newest = self.revisions(tip)?.next().context("there is nothing to undo")??;
        if self.git().remotes()?.is_empty() {
            return Ok(newest);
        }
        bail!(
            "the newest commit, {0:.7} ({1}), may be another machine's, and none is known as this one's last: run `memrepo undo {0:.7}`, or name another from `memrepo log`",
            newest.id,
            newest.message.action.name()
        )
    }

    /// Takes what a commit did back out of `tip`, and leaves what was done since.
    pub fn revert(&self, revision: &Revision, tip: &mut Snapshot) -> Result<Replayed> {
        let mut reverted = self.snapshot(Some(revision.id))?;
        for (path, before, _) in self.differences(revision.parents.first().copied(), Some(revision.id))? {
            reverted.put(&path, before);
        }
        self.withhold(revision.id, &mut reverted, tip)?;
        let replayed = self.replay(revision.id, &reverted, Timestamp::now(), tip)?;
        if tip.edited().any(|path| *path == RepoPath::root()) && !tip.exists(&RepoPath::root()) {
            bail!("that would remove MEMORY.md, which every memory repo needs: use `memrepo forget` on its entries");
        }
        Ok(replayed)
    }

    /// A commit that merged entries left one to stand for them all. If that one has been forgotten or corrected
    /// since, so have the others: this takes them out of `reverted`, where they would count as a fresh choice.
    fn withhold(&self, undone: Oid, reverted: &mut Snapshot, tip: &Snapshot) -> Result<()> {
        let mut gone: HashMap<Fact, Vec<Entry>> = HashMap::new();
        for change in self.changes(Some(undone), tip.commit().unwrap_or(undone))? {
            if let Change::Removed(entry) | Change::Corrected { from: entry, .. } = change
                && entry.kind.is_entry()
                && tip.find(&entry.path.scope(), entry.fact)?.is_none()
            {
                gone.entry(entry.fact.within(&entry.path.scope())).or_default().push(entry);
            }
        }
        if gone.is_empty() {
            return Ok(());
        }
        let was = self.snapshot(Some(undone))?.documents(reverted.edited())?;
        let is_withheld = |change: Change| match change {
            Change::Added(to) | Change::Corrected { to, .. } => {
                let copies = gone.get(&to.identity().fact)?;
                copies.iter().any(|copy| copy.identity().same_as(to.identity())).then_some(to)
            }
            Change::Moved { from, to } => from.heirs().iter().any(|heir| gone.contains_key(heir)).then_some(to),
            _ => None,
        };
        let restored = changes(&was, &reverted.documents(reverted.edited())?);
        reverted.forget(&restored.into_iter().filter_map(is_withheld).collect::<Vec<_>>()).map(drop)
    }

    /// Makes in `tip` the edits that `edited` has made to the commit `base`. They count as chosen at `time`.
    pub fn replay(&self, base: Oid, edited: &Snapshot, time: Timestamp, tip: &mut Snapshot) -> Result<Replayed> {
        let start = self.snapshot(Some(base))?;
        let mut paths: BTreeSet<RepoPath> = tip.edited().cloned().collect();
        paths.extend(self.differences(Some(base), tip.commit())?.into_iter().map(|(path, ..)| path));
        let is_overtaken = !paths.is_empty();
        paths.extend(edited.edited().cloned());

        let ([mut was, mut now, mut wanted], mut whole) = (<[Files; 3]>::default(), Vec::new());
        for path in paths {
            let versions = [&start, &*tip, edited];
            let held = versions.map(|version| version.blob_id(&path).or(version.blob(&path).map(|link| link.id)));
            let old = start.document(&path)?;
            // The same bytes are parsed once.
            let read = |at: usize| if held[at] == held[0] { Ok(old.clone()) } else { versions[at].document(&path) };
            let documents = [old.clone(), read(1)?, read(2)?];
            if held.iter().zip(&documents).all(|(held, document)| held.is_some() == document.is_some()) {
                for (files, document) in [&mut was, &mut now, &mut wanted].into_iter().zip(documents) {
                    files.extend(document.map(|document| (path.clone(), document)));
                }
            } else if held[1] == held[0] && edited.edited().any(|named| *named == path) {
                whole.push(path);
            } else if held[2] != held[0] && held[2] != held[1] {
                bail!(
                    "{path} was changed again since, and has no entries to merge by: edit it by hand, and run `memrepo commit`"
                );
            }
        }

        let mut disputes = 0;
        let mut result: Vec<(RepoPath, Option<Vec<u8>>)> = Vec::new();
        if is_overtaken {
            let mut stories = [Story::of(self, Some(base), tip.commit().unwrap_or(base), false)?, Story::default()];
            stories[1].note(&changes(&was, &wanted), Action::Undo, time);
            let merged = merge(&was, &now, &wanted, Some(&stories));
            (disputes, result) = (merged.disputes, merged.files.into_iter().collect());
        } else {
            whole = edited.edited().cloned().collect();
        }
        for path in whole {
            match edited.blob(&path) {
                Some(blob) => tip.put(&path, Some(blob)),
                None => result.push((path.clone(), edited.read(&path)?)),
            }
        }
        // A file may be giving way to a folder of its name.
        result.sort_by_key(|(_, bytes)| bytes.is_some());
        for (path, bytes) in result {
            match bytes {
                Some(bytes) => tip.write(&path, bytes)?,
                None if tip.exists(&path) || tip.blob(&path).is_some() => tip.delete(&path),
                None => {}
            }
        }
        if is_overtaken {
            let paths: BTreeSet<RepoPath> = now.keys().chain(wanted.keys()).cloned().collect();
            wanted = tip.documents(paths.iter())?;
        }
        Ok(Replayed { changes: changes(&now, &wanted), disputes })
    }
}

impl Snapshot {
    /// Those of these files that are readable Markdown.
    pub fn documents<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>) -> Result<Files> {
        let read = |path: &RepoPath| Ok(self.document(path)?.map(|document| (path.clone(), document)));
        paths.map(read).filter_map(Result::transpose).collect()
    }
}
