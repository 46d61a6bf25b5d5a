//! Git's settings for one repository, as the user's own `git` sees them.
//!
//! libgit2 misses some of their sources, such as `GIT_CONFIG_COUNT` and `includeIf "hasconfig:…"`.

use std::collections::HashMap;
use std::path::Path;

use crate::repo::git::git;

pub(super) struct Settings(HashMap<String, String>);

impl Settings {
    /// `None` where Git is not installed.
    pub fn read(root: &Path) -> Option<Self> {
        let output = git(root).args(["config", "--null", "--list"]).output().ok()?;
        let mut values = HashMap::new();
        for setting in String::from_utf8_lossy(&output.stdout).split_terminator('\0') {
            // A key that stands alone is switched on.
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            values.insert(key.to_owned(), value.to_owned());
        }
        output.status.success().then_some(Self(values))
    }

    /// The last value of a key, whose section and name are given in lower case. An empty one counts as none.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false))
    }
}
