//! Settling which folders of notes are served, once each checkout has named those that it would have.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use memrepo_memory::real_path;

use crate::{ChosenBy, Env, Layout, ProjectFolder, find};

/// Fills in `projects`, `shared` and `unmatched`. `existing` are all the folders that the harness has.
pub fn settle(claimed: Vec<ProjectFolder>, mut existing: BTreeSet<PathBuf>, env: &Env, layout: &mut Layout) {
    // Links can give one folder several names, so folders are told apart by where they really are.
    let mut claims: BTreeMap<PathBuf, Vec<ProjectFolder>> = BTreeMap::new();
    for folder in claimed {
        existing.remove(&folder.dir);
        claims.entry(real_path(&folder.dir).unwrap_or_else(|| folder.dir.clone())).or_default().push(folder);
    }
    for (dir, mut folders) in claims {
        if dir.join(".git").exists() {
            // It may be the memory repo itself, which would be copied into its own `projects/`.
            layout.notes.push(format!("{} is a Git repository, so it is left alone", env.abbreviate(&folders[0].dir)));
        } else if folders.iter().all(|other| other.checkout.key() == folders[0].checkout.key()) {
            layout.projects.push(folders.swap_remove(0));
        } else {
            layout.shared.extend(folders.into_iter().map(|folder| folder.dir));
        }
    }
    existing.extend(layout.shared.iter().cloned());
    layout.unmatched = existing.into_iter().filter(|dir| holds_notes(dir)).collect();
}

/// Who chose where a folder below `projects` really is: the user, if a link takes it out of its place there.
pub fn chooser(projects: &Path, dir: &Path) -> ChosenBy {
    let below: Vec<&Path> = dir.ancestors().take_while(|above| *above != projects).collect();
    let stays_among_projects = |real: PathBuf| real.ancestors().nth(below.len()) == real_path(projects).as_deref();
    let is_linked = below.iter().any(|part| part.is_symlink());
    if is_linked && !real_path(dir).is_some_and(stays_among_projects) { ChosenBy::User } else { ChosenBy::Harness }
}

pub fn holds_notes(dir: &Path) -> bool {
    !find::markdown(dir).is_empty()
}
