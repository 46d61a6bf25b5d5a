//! File writes that are whole or absent, whenever the process stops, and that keep all else about the file.

mod flush;
mod heir;
mod swap;

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use self::flush::flush;
pub use self::swap::remove_if;
use crate::format::Unreadable;
use crate::limits;

/// The ending of a file that is being written. One that a kill left behind is replaced by the next write.
pub const PARTIAL: &str = ".memrepo-tmp";

/// Opens a file for reading. A pipe or a device is refused, since reading it may never end.
pub fn open(path: &Path) -> io::Result<File> {
    let found = fs::metadata(path)?;
    // People link a file to this one to keep it empty.
    let is_null = || path.canonicalize().is_ok_and(|real| real == Path::new("/dev/null"));
    if !found.is_file() && !found.is_dir() && !is_null() {
        return Err(io::Error::other("it is a pipe, socket or device where a file should be"));
    }
    File::open(path)
}

/// A file's bytes, or `None` if there is no such file.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match open(path).and_then(|mut file| file.read_to_end(&mut bytes)) {
        Ok(_) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The same for a file that should be text. One past the limit is refused unread.
pub fn read_text(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if fs::metadata(path).is_ok_and(|found| found.len() > limits::FILE_BYTES as u64) {
        return Err(io::Error::other(Unreadable::TooLarge));
    }
    let bytes = read(path)?;
    bytes.as_deref().map(Unreadable::check).transpose().map_err(io::Error::other)?;
    Ok(bytes)
}

/// The text of a file, if it can be read.
pub fn text_of(path: &Path) -> Option<String> {
    io::read_to_string(open(path).ok()?).ok()
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Where the partial file goes, if not beside the target. It must be on the same file system.
    pub staging: Option<&'a Path>,
    /// Unix permissions, for a file that is to be made anew. Without them it keeps its permissions, owner and
    /// hard links, and a new one is private.
    pub mode: Option<u32>,
    /// Flush to the disk before the rename, for text that exists nowhere else.
    pub durable: bool,
}

/// Where a write to `path` is staged by default.
pub fn partial(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}{PARTIAL}", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// Writes beside the target, then renames. A symbolic link at `path` is replaced, not followed.
///
/// A file that a rename would not replace in full is written in place: one with hard links, one that is mounted by
/// itself as in a container, or one that is another user's.
pub fn write(path: &Path, bytes: &[u8], options: Options) -> io::Result<()> {
    put(path, bytes, options, None).map(drop)
}

/// The same if the file holds `expected`, or with `None` is not there. Returns whether it was written.
pub fn write_if(path: &Path, expected: Option<&[u8]>, bytes: &[u8], options: Options) -> io::Result<bool> {
    put(path, bytes, options, Some(expected))
}

fn put(path: &Path, bytes: &[u8], options: Options, condition: Option<Option<&[u8]>>) -> io::Result<bool> {
    let partial = options.staging.map_or_else(|| partial(path), |dir| dir.join(PARTIAL));
    create_parents(path)?;
    _ = fs::remove_file(&partial);
    let attempt = || {
        let old = fs::symlink_metadata(path).ok().filter(|old| old.is_file() && options.mode.is_none());
        let can_rename = match stage(&partial, path, old.as_ref(), bytes, options) {
            // The folder above a mounted file is often not writable.
            Err(error) if old.is_some() && matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => false,
            staged => staged?,
        };
        crate::crash::point();
        if let Some(expected) = condition
            && read(path)?.as_deref() != expected
        {
            return Ok(false);
        }
        if can_rename {
            let renamed = match condition {
                Some(expected) => swap::replace(&partial, path, expected, bytes),
                None => fs::rename(&partial, path).map(|()| true),
            };
            match renamed {
                Err(error) if old.is_some() && matches!(error.kind(), ResourceBusy | CrossesDevices) => {}
                renamed => return renamed,
            }
        }
        heir::overwrite(path, bytes, options.durable).map(|()| true)
    };
    let outcome = attempt();
    _ = fs::remove_file(&partial);
    outcome
}

/// Writes the partial file, and returns whether it can stand in for `old` in every way.
fn stage(partial: &Path, path: &Path, old: Option<&Metadata>, bytes: &[u8], options: Options) -> io::Result<bool> {
    if old.is_some_and(heir::has_hard_links) {
        return Ok(false);
    }
    let mut file = private().write(true).create_new(true).open(partial)?;
    file.write_all(bytes)?;
    match old {
        Some(old) if !heir::inherit(&file, path, old)? => return Ok(false),
        Some(_) => {}
        None => heir::give_to_folder_owner(partial, path),
    }
    #[cfg(unix)]
    if let Some(mode) = options.mode {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    }
    if options.durable {
        file.sync_data()?;
    }
    Ok(true)
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Creates the folders above `path` that are missing.
pub fn create_parents(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |parent| create_dir(parent, &fs::DirBuilder::new()))
}

/// Creates a folder that only the user can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    create_dir(path, &builder)
}

fn create_dir(path: &Path, builder: &fs::DirBuilder) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    create_parents(path)?;
    match builder.create(path) {
        // Another command was quicker.
        Err(_) if path.is_dir() => Ok(()),
        created => created.map(|()| heir::give_to_folder_owner(path, path)),
    }
}

/// Takes an exclusive lock, which ends with the file handle or the process and so is never stale.
pub fn lock(path: &Path, patience: Duration) -> io::Result<File> {
    let is_new = path.symlink_metadata().is_err();
    let file = private().write(true).create(true).open(path)?;
    if is_new {
        heir::give_to_folder_owner(path, path);
    }
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(fs::TryLockError::Error(error)) => return Err(error),
            Err(fs::TryLockError::WouldBlock) if start.elapsed() > patience => {
                return Err(io::Error::new(
                    io::ErrorKind::TimedOut,
                    "another program holds the lock: try again when it has finished",
                ));
            }
            Err(fs::TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(fastrand::u64(2..20))),
        }
    }
}

/// Removes `dir` and its parents for as long as they are empty, up to but not including `top`.
pub fn prune_dirs(dir: &Path, top: &Path) {
    for dir in dir.ancestors().take_while(|dir| *dir != top && dir.starts_with(top)) {
        if fs::remove_dir(dir).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
            return;
        }
    }
}
