//! Telling that files have not changed without reading them, as Git does.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use memrepo_memory::repo::fingerprint;

/// A file that was changed this recently could be changed again and keep its time.
pub const TICK: Duration = Duration::from_millis(20);
/// The same where times are in whole seconds, or in two as on FAT.
const COARSE_TICK: Duration = Duration::from_millis(2100);

/// A value that changes with any file in or below a folder. `None` if a change might not show in it.
pub fn of_folder(dir: &Path) -> Option<u64> {
    let children = match fs::read_dir(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Some(0),
        children => children.ok()?,
    };
    let now = SystemTime::now();
    let mut all: u64 = 1;
    for child in children {
        let child = child.ok()?;
        let found = child.metadata().ok()?;
        let stamp = if found.is_dir() { of_folder(&child.path())? } else { of(&found, now)? };
        all = all.wrapping_add(fingerprint((child.file_name(), stamp)));
    }
    Some(all)
}

/// The same for one file, which need not exist.
pub fn of_file(file: &Path) -> Option<u64> {
    match fs::symlink_metadata(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Some(0),
        found => of(&found.ok()?, SystemTime::now()),
    }
}

/// When a file last changed, as near as the system tells. A copy may have kept an old time of modification.
pub fn changed_at(found: &Metadata) -> Option<SystemTime> {
    last_change(found).map(|(changed, _)| changed).or_else(|| found.modified().ok().max(found.created().ok()))
}

fn of(found: &Metadata, now: SystemTime) -> Option<u64> {
    let modified = found.modified().ok().filter(|_| found.is_file())?;
    let (changed, number) = last_change(found).unwrap_or((modified, 0));
    let is_coarse = changed.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() == 0;
    let is_old = now.duration_since(changed).ok()? > if is_coarse { COARSE_TICK } else { TICK };
    is_old.then(|| fingerprint((found.len(), modified, changed, number)))
}

/// The time that no program can set back, and the file's number.
#[cfg(unix)]
fn last_change(found: &Metadata) -> Option<(SystemTime, u64)> {
    use std::os::unix::fs::MetadataExt;
    let since = Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
    Some((UNIX_EPOCH + since, found.ino()))
}

#[cfg(not(unix))]
fn last_change(_: &Metadata) -> Option<(SystemTime, u64)> {
    None
}
