//! The patterns that exclude projects or route them to a repo.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use memrepo_memory::project::Checkout;
use memrepo_memory::remote_url::RemoteUrl;
use memrepo_memory::screen;
use wildmatch::WildMatch;

use super::{App, Selector, resolved};

/// `*` stands for anything, and a pattern covers all that lies below it.
fn matches(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.replace('\\', "/"), text.replace('\\', "/"));
    let pattern = pattern.trim_end_matches('/');
    [pattern.to_owned(), format!("{pattern}/*")].iter().any(|form| WildMatch::new_case_insensitive(form).matches(&text))
}

/// The folder that a pattern names, if it starts like a path.
fn as_path(app: &App, pattern: &str) -> Option<PathBuf> {
    (pattern.starts_with('~') || Path::new(pattern).is_absolute()).then(|| app.configured_path(pattern))
}

fn covers_folder(app: &App, pattern: &str, dir: &Path) -> bool {
    as_path(app, pattern).is_some_and(|path| matches(&path.to_string_lossy(), &dir.to_string_lossy()))
}

fn covers_remote(app: &App, pattern: &str, remote: &str) -> bool {
    let pattern = RemoteUrl::parse(pattern).normalised();
    // An alias by itself stands for one account at a host, and not for all the projects there.
    let owned =
        pattern.split_once('/').filter(|(host, path)| !host.is_empty() && path.starts_with(|c| !"*?".contains(c)));
    let resolved = |(host, path)| app.ssh_hosts.resolve(&RemoteUrl { scheme: "ssh", user: None, host, path });
    // People name a repository as `owner/name`.
    let is_hostless =
        pattern.split_once('/').is_some_and(|(first, _)| !first.is_empty() && !first.contains(['.', '~', '*']));
    let by_name = is_hostless && remote.split_once('/').is_some_and(|(_, name)| matches(&pattern, name));
    by_name || matches(&pattern, remote) || owned.and_then(resolved).is_some_and(|pattern| matches(&pattern, remote))
}

/// The exclusions that are about projects.
fn exclusions(app: &App) -> impl Iterator<Item = &String> {
    app.config.exclusions().filter(|name| !Selector::is_meant_by(name, &app.config))
}

pub fn excludes_projects(app: &App) -> bool {
    exclusions(app).next().is_some()
}

/// Whether any project might be excluded or routed.
pub fn sets_projects_apart(app: &App) -> bool {
    excludes_projects(app) || app.other_repos().any(|(.., other)| !other.projects.is_empty())
}

/// Whether what is said or kept in `dir`, a folder of this checkout, is excluded.
pub fn is_excluded_at(app: &App, checkout: &Checkout, dir: &Path) -> bool {
    exclusion_at(app, checkout, dir).is_some()
}

fn exclusion_at<'a>(app: &'a App, checkout: &Checkout, dir: &Path) -> Option<&'a String> {
    let places = LazyCell::new(|| (resolved(dir), checkout.remotes(&app.ssh_hosts)));
    exclusions(app).find(|pattern| {
        [&checkout.root, &places.0].iter().any(|dir| covers_folder(app, pattern, dir))
            || places.1.iter().any(|remote| covers_remote(app, pattern, remote))
    })
}

/// The exclusion that covers a folder which a harness was run in. The folder may be gone.
pub fn exclusion_of_place<'a>(app: &'a App, place: &Path) -> Option<&'a String> {
    let gone = || Checkout { root: place.to_owned(), ..Checkout::default() };
    exclusion_at(app, &Checkout::of(place, &app.ssh_hosts).unwrap_or_else(gone), place)
}

pub fn is_excluded(app: &App, checkout: &Checkout) -> bool {
    exclusion_of(app, checkout).is_some()
}

/// The exclusion that covers any part of a checkout. A harness keeps one memory for all the work trees and
/// subfolders of a project, and its notes do not say where they were written.
pub fn exclusion_of<'a>(app: &'a App, checkout: &Checkout) -> Option<&'a String> {
    let trees = LazyCell::new(|| [checkout.work_trees(), vec![checkout.root.clone()]].concat());
    let covers_part = |pattern: &&String| {
        let Some(path) = as_path(app, pattern).filter(|_| checkout.is_git) else { return false };
        // The folder may be a pattern, or be on another branch. It may also be a project of its own.
        let is_its_own = || path.ancestors().find_map(Checkout::root_of).is_some_and(|root| root == checkout.root);
        trees.iter().any(|tree| covers_folder(app, pattern, tree) || (path.starts_with(tree) && is_its_own()))
    };
    exclusion_at(app, checkout, &checkout.root).or_else(|| exclusions(app).find(covers_part))
}

/// Whether a project that a repo knows by `keys` is excluded as a whole.
pub fn excludes_project(app: &App, keys: &[String], checkouts: &[Checkout]) -> bool {
    keys.iter().any(|key| excludes_key(app, key))
        || checkouts_of(keys, checkouts).any(|checkout| is_excluded_at(app, checkout, &checkout.root))
}

/// The paths and remotes by which a text can name a project that is kept out of the user's own repo.
pub struct ExcludedPlaces<'a> {
    app: &'a App,
    patterns: Vec<&'a String>,
    /// In lower case. A path may hold spaces, so these are looked for in the whole text and not word by word.
    spellings: Vec<String>,
}

impl<'a> ExcludedPlaces<'a> {
    pub fn of(app: &'a App, checkouts: &[Checkout]) -> Self {
        let is_apart = |checkout: &&Checkout| is_excluded_at(app, checkout, &checkout.root);
        Self::new(app, exclusions(app).collect(), checkouts.iter().filter(is_apart))
    }

    /// With those of the projects that are routed to a further repo.
    pub fn and_routed(app: &'a App, checkouts: &[Checkout]) -> Self {
        let routes = app.other_repos().flat_map(|(.., other)| &other.projects);
        let is_apart =
            |checkout: &&Checkout| route(app, checkout).is_some() || is_excluded_at(app, checkout, &checkout.root);
        Self::new(app, exclusions(app).chain(routes).collect(), checkouts.iter().filter(is_apart))
    }

    fn new<'c>(app: &'a App, patterns: Vec<&'a String>, checkouts: impl Iterator<Item = &'c Checkout>) -> Self {
        let folders = patterns.iter().filter_map(|pattern| as_path(app, pattern));
        let mut spellings: Vec<String> = folders.flat_map(|dir| spellings_of(app, &dir)).collect();
        for checkout in checkouts {
            spellings.extend(spellings_of(app, &checkout.root));
            spellings.extend(checkout.addresses().iter().map(|remote| remote.to_lowercase()));
        }
        Self { app, patterns, spellings }
    }

    /// A value that changes with them, and is 0 if there are none.
    pub fn version(&self) -> u64 {
        if self.patterns.is_empty() { 0 } else { memrepo_memory::repo::fingerprint((&self.patterns, &self.spellings)) }
    }

    pub fn are_named_in(&self, text: &str) -> bool {
        if self.patterns.is_empty() {
            return false;
        }
        let covers = |word: &str| {
            let folder = as_path(self.app, word).filter(|_| word.len() > 1);
            let remote = RemoteUrl::parse(word).normalised();
            self.patterns.iter().any(|pattern| match &folder {
                Some(dir) => covers_folder(self.app, pattern, dir),
                None => covers_remote(self.app, pattern, &remote),
            })
        };
        let text = &text.replace("${HOME}", "~").replace("$HOME", "~");
        names_any(text, &self.spellings) || places_in(text).any(covers)
    }
}

/// Whether a text has one of these paths or remotes, which are in lower case.
pub fn names_any(text: &str, places: &[String]) -> bool {
    let lower = text.to_lowercase();
    // `git@host:owner/name` is `host/owner/name`.
    let forms = [lower.replace(':', "/"), lower];
    places.iter().any(|place| forms.iter().any(|form| mentions(form, place)))
}

/// A pattern as it holds on a machine whose home is elsewhere.
pub fn portable(app: &App, pattern: &str) -> String {
    if Path::new(pattern).is_absolute() { app.show(Path::new(pattern)) } else { pattern.to_owned() }
}

/// A folder as people and agents write it, in lower case.
pub fn spellings_of(app: &App, dir: &Path) -> [String; 2] {
    [dir.to_string_lossy().to_lowercase(), app.show(dir).to_lowercase()]
}

/// Whether a text has a path or remote whole: `~/work` is not in `~/workshop`.
pub fn mentions(text: &str, place: &str) -> bool {
    let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "-_".contains(c));
    text.match_indices(place).any(|(at, _)| !goes_on(&text[at + place.len()..]))
}

/// The words of a text that could be a path or a remote.
fn places_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "`\"'()[]<>,;=*，。".contains(c));
    words.map(|word| word.trim_end_matches(['.', ':', '!', '?'])).filter(|word| word.contains(['/', '\\']))
}

/// Refuses a pattern that could never match, since the user would believe it to be at work.
pub fn require_matchable(what: &str) -> Result<()> {
    if !what.contains(['/', '\\', '*', '.', '~']) {
        bail!(
            "{what:?} would match nothing: give a remote such as `example.com/{what}` or `*/{what}`, or a path such as `~/{what}`. An exclusion can also name a harness"
        );
    }
    Ok(())
}

/// A pattern for projects as it is saved: a path means the same from any folder, and a URL loses its credentials.
pub fn storable(app: &App, typed: &str) -> Result<String> {
    let parts = RemoteUrl::parse(typed);
    if typed.starts_with('.') || Path::new(typed).is_absolute() || app.env.cwd.join(typed).is_dir() {
        Ok(app.show(&resolved(&app.env.expand(typed))))
    } else if parts.host.is_empty() {
        require_matchable(typed).map(|()| typed.to_owned())
    } else if parts.path.contains('@') || !screen::secrets(parts.path).is_empty() {
        bail!("a pattern holds a credential that cannot be taken out of it: write it like `example.com/acme/*`")
    } else {
        Ok(parts.normalised())
    }
}

/// The name of the repo that a project's memory is routed to, if not the user's own.
pub fn route<'a>(app: &'a App, checkout: &Checkout) -> Option<&'a str> {
    let covers = |pattern: &String| {
        covers_folder(app, pattern, &checkout.root)
            || checkout.addresses().iter().any(|remote| covers_remote(app, pattern, remote))
    };
    let mut routed = app.other_repos().filter(|(_, _, other)| other.projects.iter().any(covers));
    routed.next().map(|(name, ..)| name.as_str())
}

/// Those of `checkouts` that are of the project which a repo knows by `keys`. There may be none.
fn checkouts_of<'a>(keys: &'a [String], checkouts: &'a [Checkout]) -> impl Iterator<Item = &'a Checkout> {
    checkouts.iter().filter(|checkout| keys.iter().any(|key| checkout.has_key(key)))
}

/// The same as `route`, for a project that a repo knows by `keys`.
pub fn route_by_keys<'a>(app: &'a App, keys: &[String], checkouts: &[Checkout]) -> Option<&'a str> {
    let covers = |pattern: &String| keys.iter().any(|key| covers_remote(app, pattern, key));
    let by_key = app.other_repos().find(|(.., other)| other.projects.iter().any(covers));
    by_key.map(|(name, ..)| name.as_str()).or_else(|| checkouts_of(keys, checkouts).find_map(|own| route(app, own)))
}

/// Whether a project that a repo knows by `keys` is excluded or routed, so that its notes reach no other project.
pub fn is_kept_apart(app: &App, keys: &[String], checkouts: &[Checkout]) -> bool {
    sets_projects_apart(app)
        && (route_by_keys(app, keys, checkouts).is_some()
            || keys.iter().any(|key| excludes_key(app, key))
            || checkouts_of(keys, checkouts).any(|checkout| is_excluded(app, checkout)))
}

/// Whether an exclusion covers the remote that a project is known by.
pub fn excludes_key(app: &App, key: &str) -> bool {
    exclusions(app).any(|pattern| covers_remote(app, pattern, key))
}

/// The project that `--project` means, and the repo that its memory goes to: `to`, else the one it is routed to.
pub fn project_here(app: &App, to: Option<String>) -> Result<(Checkout, Option<String>)> {
    let checkout = app.checkout().filter(|checkout| checkout.is_git || checkout.root != resolved(&app.env.home));
    let checkout = checkout
        .context("this folder is no code project: run it in the project's checkout, or leave out `--project`")?;
    if is_excluded_at(app, &checkout, &app.env.cwd) {
        bail!("{} is excluded in config.toml: remove the exclusion to keep memory for it", app.show(&app.env.cwd));
    }
    let to = to.or_else(|| route(app, &checkout).map(str::to_owned));
    Ok((checkout, to))
}
