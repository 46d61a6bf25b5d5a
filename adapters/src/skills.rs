//! Where skills are kept, by the conventions that several harnesses share.

use std::path::{Path, PathBuf};

use crate::{Skills, find};

/// The name of our skill, its folder and its plugin.
pub const NAME: &str = "memrepo";

/// Every harness that reads this folder gets the skill there, so that none finds two copies.
pub fn shared_dir(home: &Path) -> PathBuf {
    home.join(".agents/skills")
}

impl Skills {
    /// The skill goes in `dir`, unless one of the `other` folders of skills has it.
    pub(crate) fn new(dir: PathBuf, others: impl IntoIterator<Item = PathBuf>) -> Self {
        let others = others.into_iter().filter(|other| *other != dir);
        Self { elsewhere: others.map(|other| other.join(NAME)).collect(), dir }
    }
}

/// The cached versions of our plugin, given the `plugin@marketplace` ids that are enabled.
/// Claude Code 2.1.358 and Codex 0.177.3 lay their caches out alike.
pub fn cached_plugins<'a>(config_dir: &Path, enabled: impl Iterator<Item = &'a String>) -> Vec<PathBuf> {
    let marketplaces = enabled.filter_map(|id| id.strip_prefix(NAME)?.strip_prefix('@'));
    marketplaces.flat_map(|from| find::children(&config_dir.join("plugins/cache").join(from).join(NAME))).collect()
}
