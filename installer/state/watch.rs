//! What `recall` needs to tell at a glance that no harness has saved anything since the last collect.
//!
//! The file's own time is that at which the collect began. A doubt only costs `recall` a collect of its own, in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memrepo_memory::{RepoPath, atomic};
use serde::{Deserialize, Serialize};

use super::stamp::{TICK, changed_at};

const FILE: &str = "watch.json";

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    /// The files and folders in which harnesses save. A part that is `*` stands for every name.
    pub places: BTreeSet<PathBuf>,
    /// The files there that we wrote last, each with its time.
    pub written: BTreeMap<PathBuf, SystemTime>,
    /// The commit of the user's own repo that `shared` was found in.
    pub commit: String,
    /// The notes of projects that are searched from any folder.
    pub shared: Vec<RepoPath>,
}

impl Watch {
    fn load(state_dir: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(state_dir.join(FILE)).ok()?).ok()
    }

    /// The watch, if nothing that it covers has changed.
    pub fn if_quiet(state_dir: &Path) -> Option<Self> {
        let since = Self::time(state_dir)? - TICK;
        Self::load(state_dir).filter(|watch| watch.is_quiet_since(since))
    }

    fn time(state_dir: &Path) -> Option<SystemTime> {
        fs::metadata(state_dir.join(FILE)).ok()?.modified().ok()
    }

    fn is_quiet_since(&self, since: SystemTime) -> bool {
        !self.places.iter().flat_map(|place| expanded(place)).any(|place| self.has_news(&place, since))
    }

    /// Whether a path lies in a place.
    pub fn covers(place: &Path, path: &Path) -> bool {
        let mut parts = path.iter();
        place.iter().all(|wanted| parts.next().is_some_and(|part| wanted == "*" || wanted == part))
    }

    fn has_news(&self, place: &Path, since: SystemTime) -> bool {
        match fs::metadata(place) {
            Ok(found) if found.is_dir() => self.has_news_below(place, since),
            Ok(found) => self.is_news(|| place.to_owned(), &found, since),
            Err(_) => false,
        }
    }

    fn has_news_below(&self, dir: &Path, since: SystemTime) -> bool {
        fs::read_dir(dir).into_iter().flatten().flatten().any(|child| {
            let name = child.file_name();
            match child.file_type() {
                Ok(kind) if kind.is_dir() => name != ".git" && self.has_news_below(&child.path(), since),
                _ if !name.as_encoded_bytes().ends_with(b".md") => false,
                _ => child.metadata().is_ok_and(|found| self.is_news(|| child.path(), &found, since)),
            }
        })
    }

    fn is_news(&self, path: impl Fn() -> PathBuf, found: &Metadata, since: SystemTime) -> bool {
        changed_at(found).is_none_or(|changed| changed >= since && self.written.get(&path()) != Some(&changed))
    }

    /// Saves the watch for a collect that began at `since`. `read` are the places that it had to read. Failing is harmless.
    pub fn save(mut self, state_dir: &Path, since: SystemTime, read: &[&PathBuf]) {
        let old = Self::load(state_dir);
        // A command that wrote nothing new keeps the old list, so that this file need not be written either.
        if let Some(old) = &old
            && self.written.iter().all(|(path, time)| old.written.get(path) == Some(time))
        {
            self.written.clone_from(&old.written);
        }
        let file = state_dir.join(FILE);
        if old.as_ref() != Some(&self) {
            _ = atomic::write(&file, &serde_json::to_vec(&self).unwrap_or_default(), atomic::Options::default());
        } else if Self::time(state_dir).is_some_and(|saved| !read.iter().any(|place| self.has_news(place, saved))) {
            return;
        }
        _ = File::options().write(true).open(file).and_then(|file| file.set_modified(since));
    }
}

/// The paths that a place with a `*` stands for.
fn expanded(place: &Path) -> Vec<PathBuf> {
    let Some(star) = place.ancestors().find(|above| above.ends_with("*")) else { return vec![place.to_owned()] };
    let rest = place.strip_prefix(star).unwrap_or(place);
    let children = fs::read_dir(star.with_file_name("")).into_iter().flatten().flatten();
    children.map(|child| child.path().join(rest)).collect()
}
