//! The files in which the user has written rules for one harness, which `install --instructions` shares with all.

use std::path::PathBuf;

use memrepo_adapters::{FileSpec, Shape};

use super::Harness;
use crate::app::App;

/// Has each harness's instruction files collected from, and never written.
pub fn follow(app: &App, harnesses: &mut [Harness]) {
    for at in 0..harnesses.len() {
        for file in unfollowed(app, &harnesses[at], harnesses) {
            let layout = &mut harnesses[at].layout;
            // Qwen Code's is listed already, for the one section in which it saves.
            layout.files.retain(|spec| spec.path != file || spec.shape.is_block());
            layout.files.push(FileSpec::native(file.clone(), false));
            layout.masters.push(file);
        }
    }
}

/// Those that are there and not followed yet. A harness may load our own files, or those of one that is excluded.
pub fn unfollowed(app: &App, harness: &Harness, all: &[Harness]) -> Vec<PathBuf> {
    let config = &app.config;
    let specs = || all.iter().flat_map(|harness| &harness.layout.files);
    let is_ours = |file: &PathBuf| specs().any(|spec| spec.shape == Shape::Owned && spec.path == *file);
    let excluded = config.adapters().filter(|adapter| config.excludes(adapter.name(), adapter.name()));
    let excluded: Vec<_> = excluded.flat_map(|adapter| adapter.roots(&app.env, None).unwrap_or_default()).collect();
    let mut files = harness.layout.instructions();
    files.retain(|file| !harness.layout.masters.contains(file) && !is_ours(file));
    files.retain(|file| !excluded.iter().any(|root| file.starts_with(&root.dir)));
    files
}
