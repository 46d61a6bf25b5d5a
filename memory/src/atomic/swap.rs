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
///
/// The caller deletes `staged`, so only text that is known to be `expected` or `new` is left there.
pub(super) fn replace(staged: &Path, path: &Path, expected: Option<&[u8]>, new: &[u8]) -> io::Result<bool> {
    match rename(staged, path, if expected.is_some() { Way::Exchange } else { Way::UnlessTaken }) {
        Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => Ok(false),
        // The file system can only rename plainly.
        Err(_) => fs::rename(staged, path).map(|()| true),
        Ok(()) if holds(staged, expected) => Ok(true),
        Ok(()) => {
            let is_back = rename(staged, path, Way::Exchange).is_ok() && holds(staged, Some(new));
            if is_back { Ok(false) } else { set_aside(staged, path) }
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
    if holds(&aside, expected) {
        return fs::remove_file(aside).map(|()| true);
    }
    // A link fails where the place has been taken meanwhile, and a rename would not.
    match fs::hard_link(&aside, path) {
        Ok(()) => fs::remove_file(aside).map(|()| false),
        Err(_) => set_aside(&aside, path),
    }
}

fn holds(file: &Path, expected: Option<&[u8]>) -> bool {
    read(file).is_ok_and(|bytes| bytes.as_deref() == expected)
}

/// Keeps a version of the other program's that cannot go back to its place.
fn set_aside(version: &Path, path: &Path) -> io::Result<bool> {
    let kept = path.with_extension(format!("displaced-{:04x}", fastrand::u16(..)));
    fs::rename(version, &kept)?;
    Err(io::Error::other(format!(
        "it was written meanwhile, and one version is now {}: copy over what only that has, and delete it",
        kept.display()
    )))
}

#[cfg(all(test, any(target_os = "linux", target_vendor = "apple")))]
mod tests {
    use super::*;

    #[test]
    fn what_was_displaced_goes_back_though_it_cannot_be_read() {
        let dir = tempfile::tempdir().unwrap();
        let (staged, path) = (dir.path().join("staged"), dir.path().join("MEMORY.md"));
        fs::write(&staged, "new").unwrap();
        // Not even root can read a folder as a file.
        fs::create_dir(&path).unwrap();

        assert!(!replace(&staged, &path, Some(b"old"), b"new").unwrap());
        assert!(path.is_dir());
        assert_eq!(fs::read(&staged).unwrap(), b"new");
    }
}
