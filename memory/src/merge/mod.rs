//! The three-way merge by entry, across all the files given.
//!
//! Each side is aligned with the base (`side`), every block's fate is decided with no regard to
//! layout (`decide`), and then the files are put together again (`layout`), with descriptions that fit what is left (`summaries`).
//! A note that one side renamed takes that name on all three first (`renamed`).
//! All of that is pure. `story` and `commits` feed it from a repository.

mod commits;
mod decide;
mod layout;
mod renamed;
mod side;
mod story;
mod summaries;
mod text;
mod undo;
mod unite;

use std::collections::BTreeMap;

pub use story::Story;
pub use undo::Replayed;

use self::side::{Side, Version};
use crate::RepoPath;
use crate::history::Files;

const OURS: usize = 0;
/// Where only arrangement is at stake this side is followed, since in an exchange others already have it.
const THEIRS: usize = 1;
const SIDE_BY_SIDE: &str = ".disputed-";

#[derive(Debug, Default)]
pub struct Merged {
    /// The result for every path that was given; `None` where there is no longer a file.
    pub files: BTreeMap<RepoPath, Option<Vec<u8>>>,
    /// How many disagreements were flagged.
    pub disputes: usize,
}

/// Merges two versions of a base. A path that is absent from one of the three does not exist there.
///
/// `stories` are ours and theirs. Without them, an entry that stands where another stood is its edit.
pub fn merge(base: &Files, ours: &Files, theirs: &Files, stories: Option<&[Story; 2]>) -> Merged {
    let version = Version::of(base);
    let sides = align(&version, [ours, theirs], stories);
    let [for_base, for_ours, for_theirs] = renamed::owed(&sides);
    if for_base.is_empty() {
        return decide(&version, &sides);
    }
    let stories =
        stories.map(|stories| stories.each_ref().map(|story| story.following([&for_base, &for_ours, &for_theirs])));
    let new_base = renamed::files(base, &for_base);
    let new_ours = renamed::files(ours, &for_ours);
    let new_theirs = renamed::files(theirs, &for_theirs);
    let version = Version::of(&new_base);
    let mut aligned = align(&version, [&new_ours, &new_theirs], stories.as_ref());
    for (side, before) in aligned.iter_mut().zip(sides) {
        side.renames = before.renames;
    }
    let mut merged = decide(&version, &aligned);
    for path in base.keys().chain(ours.keys()).chain(theirs.keys()) {
        merged.files.entry(path.clone()).or_default();
    }
    merged
}

fn align<'a>(base: &Version, sides: [&'a Files; 2], stories: Option<&'a [Story; 2]>) -> [Side<'a>; 2] {
    [OURS, THEIRS].map(|side| Side::align(base, sides[side], stories.map(|stories| &stories[side])))
}

fn decide(base: &Version, sides: &[Side; 2]) -> Merged {
    let decisions = decide::Decisions::make(base, sides);
    let mut merged = layout::files(&decisions);
    summaries::retell(&decisions, &mut merged);
    merged
}

/// Where another version of `path` is kept, when the two cannot be merged. `version` tells it from a third.
pub fn side_by_side(path: &RepoPath, version: &[u8]) -> RepoPath {
    let extension = path.file_name().rfind('.').filter(|dot| *dot > 0).map_or("", |dot| &path.file_name()[dot..]);
    let stem = &path.as_str()[..path.as_str().len() - extension.len()];
    let name = format!("{stem}{SIDE_BY_SIDE}{:06x}{extension}", crate::format::hash(version) >> 40);
    RepoPath::new(&name).expect("a longer file name is still inside the repo")
}

/// The file that `path` is the other version of, if `side_by_side` named it.
pub fn original_of(path: &RepoPath) -> Option<RepoPath> {
    let (stem, rest) = path.as_str().rsplit_once(SIDE_BY_SIDE)?;
    let (digits, extension) = rest.split_at_checked(6)?;
    let is_ours = digits.bytes().all(|b| b.is_ascii_hexdigit())
        && (extension.is_empty() || extension.starts_with('.'))
        && !extension.contains('/');
    RepoPath::new(&format!("{stem}{extension}")).ok().filter(|_| is_ours)
}

#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
