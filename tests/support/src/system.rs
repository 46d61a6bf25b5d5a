//! What the tests do differently on each system.

use std::io;
use std::path::Path;

/// On Windows this needs Developer Mode or an administrator, as on GitHub's runners.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    {
        let target: std::path::PathBuf = target.as_ref().components().collect();
        match link.as_ref().with_file_name(&target).is_dir() {
            true => std::os::windows::fs::symlink_dir(target, link),
            false => std::os::windows::fs::symlink_file(target, link),
        }
    }
}

/// Git for Windows goes by a script's first line alone.
pub fn make_executable(_file: impl AsRef<Path>) {
    #[cfg(unix)]
    std::fs::set_permissions(_file, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
