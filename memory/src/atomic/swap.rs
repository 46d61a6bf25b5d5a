//! Replacing or removing a file that another program may write at any moment, without losing what it wrote.
//!
//! Looking first leaves a gap before the rename. So the file is taken out of its place, and is looked at afterwards.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::{partial, read};

#[derive(Clone, Copy)]
enum Way {
    Exchange,
    UnlessTaken,
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn rename(from: &Path, to: &Path, way: Way) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let flags = match way {
        Way::Exchange => RenameFlags::EXCHANGE,
        Way::UnlessTaken => RenameFlags::NOREPLACE,
    };
    Ok(renameat_with(CWD, from, CWD, to, flags)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn rename(_: &Path, _: &Path, _: Way) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// Puts `staged` in the place of `path`, and returns whether that held `expected`. If not, it holds its own text again.
pub(super) fn replace(staged: &Path, path: &Path, expected: Option<&[u8]>, new: &[u8]) -> io::Result<bool> {
    match rename(staged, path, if expected.is_some() { Way::Exchange } else { Way::UnlessTaken }) {
        Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => Ok(false),
        // The file system can only rename plainly.
        Err(_) => fs::rename(staged, path).map(|()| true),
        Ok(()) if read(staged)?.as_deref() == expected => Ok(true),
        Ok(()) => {
            rename(staged, path, Way::Exchange)?;
            if read(staged)?.as_deref() == Some(new) { Ok(false) } else { set_aside(staged, path) }
        }
    }
}

/// Removes a file if it holds `expected`, and returns whether it did.
pub fn remove_if(path: &Path, expected: Option<&[u8]>) -> io::Result<bool> {
    if read(path)?.as_deref() != expected {
        return Ok(false);
    }
    let aside = partial(path);
    fs::rename(path, &aside)?;
    if read(&aside)?.as_deref() == expected {
        return fs::remove_file(aside).map(|()| true);
    }
    if path.exists() { set_aside(&aside, path) } else { fs::rename(aside, path).map(|()| false) }
}

/// The other program has written twice, and each version has something that the other lacks.
fn set_aside(version: &Path, path: &Path) -> io::Result<bool> {
    let kept = path.with_extension(format!("displaced-{:04x}", fastrand::u16(..)));
    fs::rename(version, &kept)?;
    Err(io::Error::other(format!(
        "it was written twice meanwhile, and one version is now {}: copy over what only that has, and delete it",
        kept.display()
    )))
}
