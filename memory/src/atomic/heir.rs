//! What a file has besides its bytes, and how a write keeps it.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, Write};
use std::path::Path;

/// Gives `new` the owner, group, permissions and extended attributes of the file at `path`.
/// False if it cannot have them all, as when the file is another user's.
pub(super) fn inherit(new: &File, _path: &Path, old: &Metadata) -> io::Result<bool> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        use xattr::FileExt;

        let own = new.metadata()?;
        if (own.uid(), own.gid()) != (old.uid(), old.gid()) && fchown(new, Some(old.uid()), Some(old.gid())).is_err() {
            return Ok(false);
        }
        // Linux keeps access lists among these. One that we may not set, such as a security label, is the system's affair.
        for name in xattr::list(_path).into_iter().flatten() {
            if let Ok(Some(value)) = xattr::get(_path, &name) {
                _ = new.set_xattr(&name, &value);
            }
        }
    }
    new.set_permissions(old.permissions())?;
    Ok(true)
}

/// Whether the file is also known by another name, which a rename would leave with the old text.
pub(super) fn has_hard_links(_file: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(_file) > 1;
    #[cfg(not(unix))]
    false
}

/// When run as root, as with `docker exec`, gives a new file or folder to the owner of the folder that holds it.
/// A harness that runs as that user could not open it otherwise.
pub(super) fn give_to_folder_owner(_new: &Path, _place: &Path) {
    #[cfg(unix)]
    if rustix::process::geteuid().is_root()
        && let Some(Ok(folder)) = _place.parent().map(fs::metadata)
    {
        use std::os::unix::fs::{MetadataExt, lchown};
        if folder.uid() != 0 {
            _ = lchown(_new, Some(folder.uid()), Some(folder.gid()));
        }
    }
}

/// Writes into the file itself. Between any two steps it holds the old or the new text, at worst with blank lines after.
pub(super) fn overwrite(path: &Path, bytes: &[u8], is_durable: bool) -> io::Result<()> {
    let mut file = fs::OpenOptions::new().write(true).open(path)?;
    let old_length = file.seek(io::SeekFrom::End(0))?;
    let mut padded = bytes.to_vec();
    padded.resize(bytes.len().max(old_length as usize), b'\n');
    // Room is claimed first, so that a full disk leaves the old text whole.
    if let Err(error) = file.write_all(&vec![b'\n'; padded.len() - old_length as usize]) {
        _ = file.set_len(old_length);
        return Err(error);
    }
    crate::crash::point();
    file.rewind()?;
    file.write_all(&padded)?;
    crate::crash::point();
    file.set_len(bytes.len() as u64)?;
    if is_durable { file.sync_data() } else { Ok(()) }
}

#[cfg(all(test, unix))]
mod tests {
    use crate::atomic::{Options, write};

    #[test]
    fn extended_attributes_outlive_a_write() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("AGENTS.md");
        std::fs::write(&file, "old").unwrap();
        if xattr::set(&file, "user.colour", b"red").is_err() {
            return eprintln!("this file system has no extended attributes");
        }
        write(&file, b"new", Options::default()).unwrap();
        assert_eq!(std::fs::read(&file).unwrap(), b"new");
        assert_eq!(xattr::get(&file, "user.colour").unwrap().unwrap(), b"red");
    }
}
