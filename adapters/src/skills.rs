//! Where skills are kept, by the conventions that several harnesses share.

use std::path::{Path, PathBuf};

use crate::{Context, Env, Skills, claude_code, codex, find};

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

    /// For a harness that reads both the shared folder and its `own`. Codex lists a name once for each place
    /// that has it, so the shared folder stays empty where Codex has the skill by another route.
    pub(crate) fn shared(env: &Env, own: PathBuf, others: impl IntoIterator<Item = PathBuf>) -> Self {
        let shared = shared_dir(&env.home);
        let dir = if codex::has_skill_of_its_own(env) { own.clone() } else { shared.clone() };
        Self::new(dir, [own, shared].into_iter().chain(others))
    }
}

/// Claude Code's skills, for the harnesses that read them too. While we serve Claude Code the skill there is
/// ours, and may go again, so it cannot stand in for theirs.
pub fn claude_dir(context: &Context) -> Option<PathBuf> {
    let is_served = context.served.iter().any(|name| name == claude_code::NAME);
    (!is_served).then(|| context.env.home.join(".claude/skills"))
}

/// The cached versions of our plugin, given the `plugin@marketplace` ids that are enabled.
/// Claude Code 2.1.358 and Codex 0.177.3 lay their caches out alike.
pub fn cached_plugins<'a>(config_dir: &Path, enabled: impl Iterator<Item = &'a String>) -> Vec<PathBuf> {
    let marketplaces = enabled.filter_map(|id| id.strip_prefix(NAME)?.strip_prefix('@'));
    marketplaces.flat_map(|from| find::children(&config_dir.join("plugins/cache").join(from).join(NAME))).collect()
}
