//! Merges two commits: Markdown by entry, and everything else as whole files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use git2::Oid;
use jiff::Timestamp;

use super::{Story, merge, renamed, side_by_side};
use crate::RepoPath;
use crate::format::{Draft, Entry};
use crate::history::Files;
use crate::repo::{Blob, Placed, Repo, Snapshot};

impl Repo {
    /// The merge of `theirs` into `ours` as edits to `ours`, and how many disputes it flags.
    ///
    /// If their history `was_replaced`, what it lacks was not removed by anybody, so the two are united.
    pub fn merged(&self, ours: Oid, theirs: Oid, was_replaced: bool) -> Result<(Snapshot, usize)> {
        let base = match self.git().merge_base(ours, theirs) {
            Err(error) if error.code() == git2::ErrorCode::NotFound => None,
            found => Some(found?).filter(|_| !was_replaced),
        };
        let stories = [Story::of(self, base, ours, false)?, Story::of(self, base, theirs, was_replaced)?];
        self.merged_over(base, [ours, theirs], stories)
    }

    /// `onto` with what `theirs` has changed since `base`. `scrub` stands for the history of `onto`, which need not have `base`.
    pub(crate) fn transplanted(
        &self,
        base: Option<Oid>,
        theirs: Oid,
        onto: Oid,
        scrub: &Story,
    ) -> Result<(Snapshot, usize)> {
        self.merged_over(base, [onto, theirs], [scrub.clone(), Story::of(self, base, theirs, false)?])
    }

    /// `ours` with the difference between `base` and `theirs`, whatever their histories say.
    pub(crate) fn overtaken(&self, base: Option<Oid>, ours: Oid, theirs: Oid) -> Result<(Snapshot, usize)> {
        self.merged_over(base, [ours, theirs], [Story::of(self, base, ours, false)?, Story::default()])
    }

    fn merged_over(
        &self,
        base: Option<Oid>,
        [ours, theirs]: [Oid; 2],
        stories: [Story; 2],
    ) -> Result<(Snapshot, usize)> {
        let versions = [self.snapshot(base)?, self.snapshot(Some(ours))?, self.snapshot(Some(theirs))?];
        let mut paths = BTreeSet::new();
        for tip in [ours, theirs] {
            paths.extend(self.differences(base, Some(tip))?.into_iter().map(|(path, ..)| path));
        }
        let (mut notes, mut result, mut disputes) = (<[Files; 3]>::default(), BTreeMap::new(), 0);
        for path in &paths {
            let blobs = versions.each_ref().map(|version| version.blob(path));
            let documents = versions.iter().map(|version| version.document(path)).collect::<Result<Vec<_>>>()?;
            if blobs.iter().zip(&documents).all(|(blob, document)| blob.is_some() == document.is_some()) {
                for (files, document) in notes.iter_mut().zip(documents) {
                    files.extend(document.map(|document| (path.clone(), document)));
                }
            } else {
                disputes += whole_file(path, blobs, &mut result);
            }
        }

        let namesakes = renamed::of_namesakes(&notes[0], &notes[1], &notes[2]);
        if !namesakes.is_empty() {
            notes[1] = renamed::files(&notes[1], &namesakes);
        }

        let [mut our_story, mut their_story] = stories;
        if their_story.has_dreamt() {
            our_story.note_missing(&self.changes_roughly(base, ours)?, Timestamp::MIN);
        }
        if our_story.has_dreamt() {
            their_story.note_missing(&self.changes_roughly(base, theirs)?, Timestamp::MIN);
        }
        our_story.discount_duplicates(&versions[1], &their_story)?;
        their_story.discount_duplicates(&versions[2], &our_story)?;
        let tainted = &our_story.heirs_of_forgotten(&their_story) | &their_story.heirs_of_forgotten(&our_story);
        let bystanders = [our_story.bystanders(&their_story), their_story.bystanders(&our_story)].concat();
        let merged = merge(&notes[0], &notes[1], &notes[2], Some(&[our_story, their_story]));
        for (path, bytes) in merged.files {
            let [was, ours, theirs] = versions.each_ref().map(|version| version.blob(&path).map(|blob| blob.mode));
            let mode = if ours == was { theirs.or(ours) } else { ours.or(theirs) }.unwrap_or(Blob::PLAIN);
            result.insert(path, bytes.map(|bytes| self.git().blob(&bytes).map(|id| Blob::new(id, mode))).transpose()?);
        }
        disputes += merged.disputes + make_way_for_folders(&mut result);

        let [_, mut snapshot, _] = versions;
        for (path, blob) in result {
            if snapshot.blob(&path) != blob {
                snapshot.put(&path, blob);
            }
        }
        if !tainted.is_empty() {
            let mut heirs = snapshot.entries()?;
            heirs
                .retain(|entry| !entry.path.is_archived() && tainted.contains(&entry.fact.within(&entry.path.scope())));
            snapshot.remove(&heirs)?;
        }
        bystanders.iter().try_for_each(|was| bring_back(&mut snapshot, was))?;
        Ok((snapshot, disputes))
    }
}

/// Takes an entry out of the archive, and puts it where it was.
fn bring_back(files: &mut Snapshot, was: &Entry) -> Result<()> {
    let mut copies = Vec::new();
    for path in files.paths().filter(|path| path.is_archived()) {
        copies.extend(files.find_in(path, was.fact)?);
    }
    if copies.is_empty() || !files.copies_of(&was.path.scope(), &was.draft())?.is_empty() {
        return Ok(());
    }
    files.remove(&copies)?;
    let draft = Draft { meta: was.provenance(), ..was.draft() };
    files.add(&was.path, &[Placed { sections: was.headings.sections.clone(), draft }])
}

type Tree = BTreeMap<RepoPath, Option<Blob>>;

/// Merges a file that has no entries to go by, and returns 1 if that is a dispute.
fn whole_file(path: &RepoPath, [was, ours, theirs]: [Option<Blob>; 3], result: &mut Tree) -> usize {
    let id = |blob: Option<Blob>| blob.map(|blob| (blob.id, blob.is_regular()));
    let (kept, beside) = match (ours, theirs) {
        _ if ours == was => (theirs, None),
        _ if theirs == was || id(ours) == id(theirs) => (ours, None),
        (Some(_), Some(_)) if id(ours) == id(was) => (theirs, None),
        (Some(_), Some(_)) if id(theirs) == id(was) => (ours, None),
        (Some(_), Some(_)) => (theirs, ours),
        // Changed against deleted: under its other name it is both kept and flagged.
        _ => (None, ours.or(theirs)),
    };
    result.insert(path.clone(), kept);
    result.extend(beside.map(|blob| (side_by_side(path, blob.id.as_bytes()), Some(blob))));
    beside.is_some().into()
}

/// Renames each file whose name the other side gave to a folder, and counts them.
fn make_way_for_folders(result: &mut Tree) -> usize {
    let files = || result.iter().filter_map(|(path, blob)| Some((path, (*blob)?)));
    let folders: BTreeSet<&str> =
        files().flat_map(|(path, _)| path.as_str().match_indices('/').map(|(at, _)| &path.as_str()[..at])).collect();
    let in_the_way: Vec<_> =
        files().filter(|(path, _)| folders.contains(path.as_str())).map(|(path, blob)| (path.clone(), blob)).collect();
    for (path, blob) in &in_the_way {
        result.insert(path.clone(), None);
        result.insert(side_by_side(path, blob.id.as_bytes()), Some(*blob));
    }
    in_the_way.len()
}
