//! Waiting until files, and their names, are on the disk.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// A file that is not there is passed over.
pub fn flush(files: &[PathBuf]) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        /// For more, flushing the whole file system once is quicker.
        const MOST_SINGLY: usize = 64;
        if let Some(file) = files.iter().skip(MOST_SINGLY).find_map(|file| File::open(file).ok()) {
            return Ok(rustix::fs::syncfs(file)?);
        }
    }
    let folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    let mut last = None;
    for file in files.iter().map(PathBuf::as_path).chain(folders).filter_map(open) {
        unless_unsupported(hand_to_drive(&file))?;
        last = Some(file);
    }
    // There the drive empties its own cache only when asked, which is slow, and covers all that came before.
    last.filter(|_| cfg!(target_vendor = "apple")).map_or(Ok(()), |file| unless_unsupported(file.sync_all()))
}

fn open(path: &Path) -> Option<File> {
    // Windows flushes only what is open for writing.
    File::options().read(true).write(cfg!(windows)).open(path).ok()
}

fn hand_to_drive(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::fs::fsync(file)?);
    #[cfg(not(unix))]
    file.sync_all()
}

/// Some network and container file systems cannot flush a folder.
fn unless_unsupported(flushed: io::Result<()>) -> io::Result<()> {
    match flushed {
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        flushed => flushed,
    }
}
