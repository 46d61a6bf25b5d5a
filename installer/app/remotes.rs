//! Which remote a repo may exchange with, on the user's word, and how the two stand.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use memrepo_memory::exchange::{Address, Attendance, Remote};
use memrepo_memory::repo::{Repo, Snapshot};
use serde::Serialize;

use super::App;
use super::config::{self, OtherRepo};
use super::output::count;

const PATIENCE: Duration = Duration::from_secs(30);
const DAY: i64 = 24 * 60 * 60;
/// How many files are named in a list of what a repo holds.
const LISTED: usize = 30;

impl App {
    /// A way for the repo at `root` to reach an address, which says nothing of whether it is authorized.
    pub fn connect(&self, address: Address, root: &Path, is_further: bool) -> Result<Remote> {
        let seconds =
            |text: &str| Duration::try_from_secs_f32(text.parse().ok().filter(|seconds| *seconds > 0.0)?).ok();
        let patience = self.env.var("MEMREPO_TIMEOUT").map_or(Some(PATIENCE), seconds);
        let patience =
            patience.context("MEMREPO_TIMEOUT is not a number of seconds: set it to one such as 60, or unset it")?;
        let is_attended =
            std::io::IsTerminal::is_terminal(&std::io::stdin()) && std::io::IsTerminal::is_terminal(&std::io::stderr());
        Ok(Remote {
            parks: false,
            refills: false,
            skips_public_check: self.config.unchecked_remotes.iter().any(|url| url == address.url()),
            address,
            apart_from: self.kept_apart(root, is_further),
            attendance: if is_attended { Attendance::Terminal } else { Attendance::Unattended(patience) },
        })
    }

    /// The remote that the user authorized for a repo, provided that its `origin` has not changed since.
    pub fn remote_of(&self, repo: &Repo) -> Result<Option<Remote>> {
        let Some(url) = self.authorized_remote(repo.root()) else { return Ok(None) };
        let authorized = Address::parse(url, repo.root())?;
        let origin = repo.origin_at(authorized.url()).with_context(|| {
            format!(
                "the origin of {0} has changed since {authorized} was authorized, so nothing was fetched or pushed: \
                 run `memrepo remote set URL --repo {1}` with the address that you mean",
                self.show(repo.root()),
                self.quote(repo.root())
            )
        })?;
        self.connect(origin, repo.root(), false).map(Some)
    }

    /// Reads an address that the user gave for the repo at `root`. A further repo, which `is_further` says that
    /// this one is about to be, shares its remote with no other.
    pub fn address_for(&self, root: &Path, given: &str, is_further: bool) -> Result<Address> {
        let address = Address::parse(given, &self.env.cwd)?;
        let identity = |url: &str, root: &Path| {
            let dir = if root.is_dir() { root } else { &self.env.home };
            Address::parse(url, dir).ok().map(|address| address.identity(dir))
        };
        let wanted = identity(address.url(), root);
        for other in self.kept_apart(root, is_further) {
            let origin = Repo::open(&other).ok().and_then(|repo| repo.origin());
            let folder = other.to_string_lossy();
            let mut known =
                self.authorized_remote(&other).into_iter().chain(origin.as_ref().map(Address::url)).chain([&*folder]);
            if known.any(|url| identity(url, &other) == wanted) {
                bail!(
                    "{address} already belongs to the repo at {}, and sharing it would mix the two: give each a remote of its own",
                    self.show(&other)
                );
            }
        }
        let is_own = !is_further && self.further_repo(root).is_none();
        if is_own && self.config.former_remotes.iter().any(|url| identity(url, root) == wanted) {
            bail!(
                "{address} belonged to a repo that you removed, and your own memory would go to all who read it: use it with `memrepo repo add`, \
                 or take it out of `former_remotes` in config.toml if you mean to unite the two"
            );
        }
        if address.had_credentials() {
            self.out.warn("the credentials in that address are not kept: set up a Git credential helper so that `memrepo sync` can sign in");
        }
        Ok(address)
    }

    /// The folder of every repo in the config, whichever one this command was given.
    pub fn configured_repos(&self) -> impl Iterator<Item = PathBuf> {
        self.config
            .repo
            .iter()
            .chain(self.config.repos.values().map(|other| &other.path))
            .map(|path| self.configured_path(path))
    }

    /// The repos that the one at `root` must not mix with. Two copies of the user's own may.
    fn kept_apart(&self, root: &Path, is_further: bool) -> Vec<PathBuf> {
        let is_further = is_further || self.further_repo(root).is_some();
        self.configured_repos()
            .filter(|other| other != root && (is_further || self.further_repo(other).is_some()))
            .collect()
    }

    /// One folder under two names would get the memory of both, and wait for its own lock.
    pub fn require_separate_folders(&self) -> Result<()> {
        let mut seen = std::collections::BTreeSet::new();
        if let Some(twice) = self.configured_repos().find(|root| !seen.insert(root.clone())) {
            bail!(
                "{} lists {} twice, which would mix two repos: give `repo` and each `path` under `repos` a folder of its own",
                self.show(&self.config_dir.join(config::FILE)),
                self.show(&twice)
            );
        }
        Ok(())
    }

    /// The settings of the further repo at `root`. They hold even where it is named with `--repo`.
    pub fn further_repo(&self, root: &Path) -> Option<&OtherRepo> {
        self.config.repos.values().find(|other| self.configured_path(&other.path) == root)
    }

    pub fn is_read_only(&self, root: &Path) -> bool {
        self.further_repo(root).is_some_and(|other| other.read_only)
    }

    /// Whether the user says that a remote is private: with `--private`, or now. `--yes` is no such word.
    pub fn is_vouched_for(&self, address: &Address, flag: bool) -> bool {
        flag || self.out.agrees(&format!("Is {address} private, so that memory may be pushed to it?"))
    }

    /// Says whether pushes to an address go without the check that it is private, in the config as it will next be saved.
    pub fn skip_public_check(&mut self, url: &str, skips: bool) {
        self.config.unchecked_remotes.retain(|held| held != url);
        self.config.unchecked_remotes.extend(skips.then(|| url.to_owned()));
    }

    /// Fetches what each shallow or partial clone lacks from its authorized remote. One that stays so is refused when it is opened.
    pub fn complete_clones(&self) {
        for root in [self.repo.clone()].into_iter().chain(self.other_repos().map(|(_, root, _)| root)) {
            if let Ok(repo) = Repo::open(&root)
                && let Ok(Some(remote)) = self.remote_of(&repo)
                && let Err(error) = remote.complete(&root)
            {
                self.out.warn(format!("{error:#}"));
            }
        }
    }

    /// Authorizes a remote for the repo at `root`, or none, in the config as it will next be saved.
    pub fn authorize(&mut self, root: &Path, address: Option<&Address>) {
        let held = self.config.remotes.keys().find(|path| self.configured_path(path) == root).cloned();
        let key = held.unwrap_or_else(|| self.show(root));
        match address {
            Some(address) => self.config.remotes.insert(key, address.url().to_owned()),
            None => self.config.remotes.remove(&key),
        };
    }
}

/// The files of a repo with the entries in each, a line a file.
pub fn contents(tip: &Snapshot) -> Result<String> {
    let mut lines = Vec::new();
    for path in tip.paths().take(LISTED) {
        let entries =
            tip.document(path)?.map(|note| format!(" ({})", count(note.entries().count(), "entry", "entries")));
        lines.push(format!("  {path}{}", entries.unwrap_or_default()));
    }
    let more = tip.paths().count().saturating_sub(LISTED);
    lines.extend((more > 0).then(|| format!("  and {}", count(more, "more file", "more files"))));
    Ok(lines.join("\n"))
}

/// What a first push takes off this machine.
pub fn what_leaves(repo: &Repo, address: &Address) -> Result<String> {
    Ok(format!(
        "These files will go to {address}, with their history, which holds what was forgotten too:\n{}",
        contents(&repo.tip()?)?
    ))
}

/// How a repo stands with its authorized remote, as far as is known without asking it.
#[derive(Serialize)]
pub struct Backlog {
    pub url: String,
    pub unpushed: usize,
    pub last_sync: Option<String>,
    /// `origin` is no longer the authorized address.
    pub origin_changed: bool,
    pub skips_public_check: bool,
    #[serde(skip)]
    age: Option<i64>,
}

impl Backlog {
    pub fn of(app: &App, repo: &Repo) -> Result<Option<Self>> {
        let Some(url) = app.authorized_remote(repo.root()) else { return Ok(None) };
        let (address, last) = (Address::parse(url, repo.root())?, repo.last_sync());
        Ok(Some(Self {
            url: address.to_string(),
            unpushed: if app.is_read_only(repo.root()) { 0 } else { repo.unpushed()? },
            last_sync: last.map(|time| format!("{time:.0}")),
            origin_changed: repo.origin_at(address.url()).is_none(),
            skips_public_check: app.config.unchecked_remotes.iter().any(|held| held == url),
            age: last.map(age),
        }))
    }

    /// For a line of `status`.
    pub fn facts(&self) -> Vec<String> {
        let unpushed = (self.unpushed > 0).then(|| format!("{} to push", count(self.unpushed, "commit", "commits")));
        let changed = self.origin_changed.then(|| "origin has changed (run `memrepo remote set URL`)".to_owned());
        let unchecked = self.skips_public_check.then(|| "not checked for being public".to_owned());
        unpushed.into_iter().chain([last_synced(self.age)]).chain(changed).chain(unchecked).collect()
    }
}

/// Warns if the repo at `root` has a remote and has not synced with it for a day.
pub fn warn_if_stale(app: &App, root: &Path) {
    let Some(repo) = app.authorized_remote(root).and_then(|_| Repo::open(root).ok()) else { return };
    let age = repo.last_sync().map(age);
    if age.is_none_or(|age| age > DAY) {
        app.out.warn(format!(
            "{} was {}, so it may lack what other machines know: run `memrepo sync`",
            app.show(root),
            last_synced(age)
        ));
    }
}

/// Says so if a repo has commits that its remote lacks.
pub fn mention_unpushed(app: &App, repo: &Repo) {
    if let Ok(Some(Backlog { unpushed: commits @ 1.., .. })) = Backlog::of(app, repo) {
        app.out.note(format!("{} waiting to be pushed: `memrepo sync`", count(commits, "commit is", "commits are")));
    }
}

/// In seconds.
fn age(time: Timestamp) -> i64 {
    Timestamp::now().as_second() - time.as_second()
}

fn last_synced(age: Option<i64>) -> String {
    let Some(age) = age else { return "never synced".to_owned() };
    let units = [(DAY, "day", "days"), (3600, "hour", "hours"), (60, "minute", "minutes")];
    let unit = units.into_iter().find(|(seconds, ..)| age >= *seconds);
    let when = unit.map(|(seconds, one, many)| format!("{} ago", count((age / seconds) as usize, one, many)));
    format!("last synced {}", when.as_deref().unwrap_or("just now"))
}
