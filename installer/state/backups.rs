//! Copies of files as they were before memrepo changed somebody else's version of them.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use memrepo_memory::atomic;
use memrepo_memory::format::hash;
use memrepo_memory::screen::{redact, secrets};

/// A backup goes once it is this old, unless it is among the newest few of its file.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const ALWAYS_KEPT: usize = 3;
const MOST: usize = 50;

/// Saves `bytes` under `backups/<file name>-<hash of its path>/`, with any secret masked.
pub fn save(state_dir: &Path, file: &Path, bytes: &[u8]) -> io::Result<()> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let dir = state_dir.join("backups").join(format!("{name}-{:08x}", hash(file.as_os_str().as_encoded_bytes()) >> 32));
    let text = String::from_utf8_lossy(bytes);
    let masked = (!secrets(&text).is_empty()).then(|| redact(&text));
    let stamp = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ").to_string();
    atomic::write(
        &dir.join(stamp),
        masked.as_ref().map_or(bytes, |masked| masked.as_bytes()),
        atomic::Options::default(),
    )?;
    let mut all: Vec<_> = fs::read_dir(dir)?.flatten().collect();
    all.sort_by_key(|entry| std::cmp::Reverse(entry.file_name()));
    for (rank, old) in all.iter().enumerate().skip(ALWAYS_KEPT) {
        if rank >= MOST || old.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            fs::remove_file(old.path())?;
        }
    }
    Ok(())
}

/// Deletes the backups that hold the first line of any of these texts.
pub fn remove_quoting(state_dir: &Path, texts: &HashSet<String>) {
    let list = |dir: &Path| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in list(&state_dir.join("backups")).flat_map(|dir| list(&dir)) {
        let backup = atomic::text_of(&file).unwrap_or_default();
        if texts.iter().filter_map(|text| text.lines().next()).any(|line| backup.contains(line)) {
            _ = fs::remove_file(file);
        }
    }
}
