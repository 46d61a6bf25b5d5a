//! The process's environment, read once and passed as a value.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::with_slashes;

#[derive(Clone, Debug)]
pub struct Env {
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub vars: BTreeMap<OsString, OsString>,
    /// The user has named the harness, so it counts as present before it has a folder or a program.
    pub expects_harness: bool,
}

impl Env {
    /// A variable that is set and not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(&OsString::from(name))?.to_str().map(str::trim).filter(|value| !value.is_empty())
    }

    /// The path in a variable, made absolute.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.var(name).map(|value| self.expand(value))
    }

    /// A path as people write it: from `~`, from the working folder, or absolute.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        self.cwd.join(self.expand_home(path)).components().collect()
    }

    /// The same, but a relative path stays so.
    pub fn expand_home(&self, path: impl AsRef<Path>) -> PathBuf {
        path.as_ref().strip_prefix("~").map_or_else(|_| path.as_ref().to_owned(), |rest| self.home.join(rest))
    }

    /// A path as people read it, with `~` for the home.
    pub fn abbreviate(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
            Ok(rest) => format!("~/{}", with_slashes(rest)),
            Err(_) => with_slashes(path),
        }
    }

    /// Every file by this name in a folder on PATH, in PATH's order.
    pub fn programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let path =
            self.vars.iter().find(|(key, _)| key.eq_ignore_ascii_case("PATH")).map(|(_, value)| value.as_os_str());
        let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
        let folders = std::env::split_paths(path.unwrap_or_default()).filter(|folder| folder.is_absolute());
        folders
            .flat_map(move |folder| endings.iter().map(move |ending| folder.join(format!("{name}{ending}"))))
            .filter(|file| file.is_file())
    }
}
