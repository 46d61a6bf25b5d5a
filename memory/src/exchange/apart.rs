//! Keeps repos apart: where an address really leads, and whose history is found there.

use std::path::Path;

use anyhow::{Context, Result, bail};
use git2::Oid;

use super::{Address, Remote, git};
use crate::real_path;
use crate::remote_url::RemoteUrl;
use crate::repo::Repo;

impl Address {
    /// One name for every way of writing this repository's address, after the `insteadOf` rules that hold in `dir`.
    pub fn identity(&self, dir: &Path) -> String {
        let asked = git(dir).args(["ls-remote", "--get-url", "--", self.url()]).output().ok();
        let rewritten = asked.filter(|output| output.status.success()).map(|output| output.stdout);
        identity(rewritten.as_deref().and_then(|url| str::from_utf8(url).ok()).map_or(self.url(), str::trim))
    }
}

fn identity(url: &str) -> String {
    let parts = RemoteUrl::parse(url);
    let path = Path::new(parts.path);
    let real = (parts.scheme == "file")
        .then(|| real_path(path).or_else(|| real_path(Path::new(&format!("{}.git", parts.path)))));
    match real.flatten() {
        Some(real) => RemoteUrl { path: &real.to_string_lossy(), ..parts }.normalised(),
        None => parts.normalised(),
    }
}

impl Remote {
    /// Where Git would push, provided that it is the repository that Git fetches from.
    pub(super) fn push_target(&self, repo: &Repo, real_host: impl Fn(&str) -> Option<String>) -> Result<String> {
        // We push to the address, not to `origin`, whose `pushurl` would hide a `pushInsteadOf` rule.
        let setting = format!("remote.memrepo-probe.url={}", self.address.url());
        let listing = self.ask(self.git(repo.root()).args(["-c", &setting, "remote", "-v"]), "look up")?;
        let url = |way: &str| {
            let found = listing.lines().find_map(|line| line.strip_prefix("memrepo-probe\t")?.strip_suffix(way));
            found.with_context(|| format!("Git does not say where {} leads: check `git remote -v`", self.address))
        };
        let (fetch, push) = (url(" (fetch)")?, url(" (push)")?);
        let unaliased = |url: &str| {
            let parts = RemoteUrl::parse(url);
            let host = parts.scheme.contains("ssh").then(|| real_host(parts.host)).flatten();
            host.map_or_else(|| identity(url), |host| RemoteUrl { host: &host, ..parts }.normalised())
        };
        if identity(fetch) != identity(push) && unaliased(fetch) != unaliased(push) {
            bail!(
                "Git would push {} to another repository, {}, so nothing was pushed: remove that `pushInsteadOf` rule from your Git config",
                self.address,
                identity(push)
            );
        }
        Ok(push.to_owned())
    }

    /// Fails if `tip` brings a history that `head` lacks and that began in one of the other repos.
    pub(super) fn require_apart(&self, repo: &Repo, head: Option<Oid>, tip: Oid) -> Result<()> {
        if self.apart_from.is_empty() {
            return Ok(());
        }
        let is_root = |commit: &Oid| repo.git().find_commit(*commit).is_ok_and(|commit| commit.parent_count() == 0);
        for root in repo.commits(head, tip)?.into_iter().filter(is_root) {
            for other in self.apart_from.iter().filter_map(|folder| Repo::open(folder).ok()) {
                if other.head().ok().flatten().is_some_and(|head| other.contains(head, root)) {
                    bail!(
                        "{} holds the history of the repo at {}, and using it would mix the two, so nothing was merged or pushed: give each a remote of its own",
                        self.address,
                        other.root().display()
                    );
                }
            }
        }
        Ok(())
    }
}
