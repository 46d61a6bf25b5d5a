//! The partial files that a command is about to write, so that the next can clear those that a kill left.

use std::fs;
use std::path::{Path, PathBuf};

use memrepo_memory::atomic;

const FILE: &str = "partials";

/// Runs `write` with a note of `partials` on the disk. On a full disk it goes ahead without, and may free some.
pub fn noting<T>(state_dir: &Path, partials: &[PathBuf], write: impl FnOnce() -> T) -> T {
    if partials.is_empty() {
        return write();
    }
    _ = fs::write(state_dir.join(FILE), serde_json::to_vec(partials).unwrap_or_default());
    let result = write();
    _ = fs::remove_file(state_dir.join(FILE));
    result
}

/// The state folder's lock must be held.
pub fn clear(state_dir: &Path) {
    let Ok(note) = fs::read(state_dir.join(FILE)) else { return };
    let partials: Vec<String> = serde_json::from_slice(&note).unwrap_or_default();
    partials.iter().filter(|path| path.ends_with(atomic::PARTIAL)).for_each(|path| _ = fs::remove_file(path));
    _ = fs::remove_file(state_dir.join(FILE));
}
