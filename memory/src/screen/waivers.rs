//! Where a person has overruled a screen. The screens run at every way in and out, and all must agree, so the
//! waivers hold for the whole process.
//!
//! A false alarm of the secret gate is cleared in the config, since no memory may open that gate. Text that was kept
//! in review has an empty file in the user's own repo, named by its hash, so that other machines load it too. No text
//! can claim that for itself: nothing that is collected, imported, remembered or dreamt is written to a hidden folder.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock};

use git2::{ObjectType, Oid};

use super::{Suspicion, doubtful, suspect};
use crate::format::{Metadata, split_marker};

pub(crate) const KEPT: &str = ".memrepo/kept";

pub struct Waivers {
    /// Exact values that are no secrets.
    pub harmless: Vec<String>,
    /// The user's own repo. What a team's repo has kept counts for nothing here.
    pub repo: PathBuf,
}

static WAIVERS: RwLock<Option<Waivers>> = RwLock::new(None);

impl Waivers {
    /// Puts them in force, in place of any others.
    pub fn enact(self) {
        *WAIVERS.write().unwrap_or_else(PoisonError::into_inner) = Some(self);
    }

    fn grant(test: impl FnOnce(&Self) -> bool) -> bool {
        WAIVERS.read().unwrap_or_else(PoisonError::into_inner).as_ref().is_some_and(test)
    }
}

/// The sentence with which a message tells how to clear a false alarm at a place.
pub fn if_harmless(file: impl std::fmt::Display, line: usize) -> String {
    let quoted = crate::shell::path(format!("{file}:{line}"));
    format!("If it is no secret, the user can say so with `memrepo harmless {quoted}`")
}

pub(super) fn is_harmless(value: &str) -> bool {
    // A key's lines are indented in one place and not in another.
    let is_same = |harmless: &String| harmless.split_whitespace().eq(value.split_whitespace());
    Waivers::grant(|waivers| waivers.harmless.iter().any(is_same))
}

/// Why text of the repo is not given to a harness. Unlike [`suspect`], it passes what the user has kept.
pub fn withheld(text: &str) -> Option<Suspicion> {
    let suspicion = suspect(text)?;
    let is_kept = |mark: &String| Waivers::grant(|waivers| waivers.repo.join(mark).is_file());
    let marks = marks(text);
    let is_waived = !matches!(suspicion, Suspicion::Secret(_)) && !marks.is_empty() && marks.iter().all(is_kept);
    (!is_waived).then_some(suspicion)
}

/// The files that would record the doubtful lines of a text as kept.
pub(crate) fn marks(text: &str) -> BTreeSet<String> {
    let (text, ranges) = doubtful(text);
    let mut marks = BTreeSet::new();
    for range in ranges {
        let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
        let end = text[range.end..].find('\n').map_or(text.len(), |at| range.end + at);
        let words: Vec<String> = text[start..end].lines().map(essence).collect();
        // The hash behind ids is fast, but another text can be made to share it.
        let hash = Oid::hash_object(ObjectType::Blob, words.join(" ").trim().as_bytes()).unwrap_or(Oid::ZERO_SHA1);
        marks.insert(format!("{KEPT}/{hash}"));
    }
    marks
}

/// A line without what changes on its way to a harness: its bullet or heading mark, and its sources.
fn essence(line: &str) -> String {
    let line = line.trim_start_matches(['#', '>', ' ', '\t']);
    let line = split_marker(line).map_or(line, |(_, text)| text);
    let (text, meta) = Metadata::split(line.strip_prefix("description:").unwrap_or(line));
    let doubtful_values = meta.pairs().map(|(_, value)| value).filter(|value| suspect(value).is_some());
    let words = text.trim().trim_matches('"').split_whitespace().chain(doubtful_values);
    words.collect::<Vec<_>>().join(" ")
}

pub(crate) fn harmless_values() -> Vec<String> {
    let waivers = WAIVERS.read().unwrap_or_else(PoisonError::into_inner);
    waivers.iter().flat_map(|waivers| waivers.harmless.clone()).collect()
}
