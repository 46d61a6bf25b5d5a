//! Which of Qwen Code's memory folders belongs to which checkout. It has one for each work tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::notes::claims;
use crate::{Budget, Context, Layout, ProjectFolder, Unit, find, transcripts};

const INDEX_LIMITS: [Budget; 2] = [Budget::new(200, Unit::Lines), Budget::new(25_000, Unit::Utf16)];
/// Where `QWEN_CODE_MEMORY_LOCAL=1` puts a project's memory.
const IN_CHECKOUT: &str = ".qwen/memory";

/// The name of a work tree's folder. It cannot be decoded, and two paths can give the same one.
fn slug(tree: &Path) -> String {
    let path = tree.to_string_lossy();
    let path = if cfg!(windows) { path.to_lowercase() } else { path.into_owned() };
    let letter = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    path.encode_utf16().map(letter).collect()
}

pub fn describe(projects: &Path, context: &Context, layout: &mut Layout) {
    let mut claimed = Vec::new();
    for checkout in context.checkouts {
        // Linked work trees come and go, so only those that it has been run in get a copy.
        let mut trees = checkout.work_trees();
        trees.retain(|tree| projects.join(slug(tree)).is_dir());
        trees.push(checkout.root.clone());
        for tree in trees {
            let dir = projects.join(slug(&tree)).join("memory");
            claimed.push(ProjectFolder {
                part: None,
                checkout: checkout.clone(),
                chosen_by: claims::chooser(projects, &dir),
                format: &super::notes::Notes,
                limits: INDEX_LIMITS.to_vec(),
                marker: None,
                dir,
            });
        }
        let local = checkout.root.join(IN_CHECKOUT);
        if holds_notes(&local) && !checkout.tracks(&format!("{IN_CHECKOUT}/{}", super::INDEX)) {
            layout.in_checkouts.push((local, checkout.clone()));
        }
    }
    claims::settle(claimed, memory_folders(projects).collect(), context.env, layout);
    layout.unmatched.retain(|dir| holds_notes(dir));
    layout.watched.push(projects.join("*/memory"));
}

fn memory_folders(projects: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    find::children(projects).into_iter().map(|project| project.join("memory"))
}

/// Qwen makes an empty index wherever it is started.
fn holds_notes(dir: &Path) -> bool {
    find::markdown(dir).iter().any(|file| find::has_text(file))
}

/// The work trees that have notes and are not among `known`.
pub fn recorded(projects: &Path, known: &[PathBuf]) -> Vec<PathBuf> {
    let explained: BTreeSet<PathBuf> = known.iter().map(|tree| projects.join(slug(tree)).join("memory")).collect();
    let unexplained = memory_folders(projects).filter(|dir| !explained.contains(dir) && holds_notes(dir));
    unexplained.flat_map(|dir| trees_of(&dir)).collect()
}

/// The work trees that a memory folder was used in. They may be gone.
/// Conversations are filed by the folder that they began in, which may lie below the tree's root.
pub fn trees_of(memory: &Path) -> BTreeSet<PathBuf> {
    let Some(project) = memory.parent() else { return BTreeSet::new() };
    let name = find::file_name(project);
    let mut trees = BTreeSet::new();
    for other in find::children(&project.with_file_name("")) {
        if find::file_name(&other).starts_with(name) {
            for start in transcripts::started_in(&other.join("chats")) {
                trees.extend(start.ancestors().find(|tree| slug(tree) == name).map(Path::to_owned));
            }
        }
    }
    trees
}
