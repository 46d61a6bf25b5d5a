//! Code projects: which one a folder belongs to, and where its memory is in the repo.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::format::{Frontmatter, hash};
use crate::remote_url::RemoteUrl;
use crate::repo::Snapshot;
use crate::{RepoPath, Scope};

/// The frontmatter key in a project's `MEMORY.md` that says which project it is.
pub const KEY: &str = "project";

/// A project as it is found on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    /// The real path of the main work tree, or of the folder itself where there is no Git.
    pub root: PathBuf,
    /// The normalised address of `origin`, else of the first remote.
    pub remote: Option<String>,
    pub is_git: bool,
}

impl Checkout {
    /// The project that holds `dir`. Git's files are read directly, since libgit2 cannot open every repository.
    pub fn of(dir: &Path) -> Option<Self> {
        let dir = real_path(dir).filter(|dir| dir.is_dir())?;
        let Some((top, git_dir)) = dir.ancestors().find_map(|top| Some((top, git_dir(top)?))) else {
            return Some(Self { root: dir, remote: None, is_git: false });
        };
        // A linked work tree belongs to the checkout, or the bare repository, that it was made from.
        let common =
            fs::read_to_string(git_dir.join("commondir")).ok().and_then(|path| real_path(&git_dir.join(path.trim())));
        let root = match &common {
            Some(common) if common.ends_with(".git") => common.parent()?,
            Some(common) => common,
            None => top,
        };
        Some(Self {
            root: root.to_owned(),
            remote: remotes(common.as_ref().unwrap_or(&git_dir)).into_iter().next(),
            is_git: true,
        })
    }

    /// The normalised address of every remote. A fork's `upstream` says whose project it is.
    pub fn remotes(&self) -> Vec<String> {
        remotes(&git_dir(&self.root).unwrap_or_else(|| self.root.clone()))
    }

    /// What identifies it in the repo.
    pub fn key(&self) -> String {
        self.remote.clone().unwrap_or_else(|| self.local_key())
    }

    /// Without a remote, a project is this folder on this machine and nothing else.
    pub fn local_key(&self) -> String {
        let place = [machine_name().as_bytes(), self.root.as_os_str().as_encoded_bytes()].join(&0);
        format!("local-{:016x}", hash(&place))
    }

    /// The name of a new folder for it. The hash keeps two projects apart when two machines add them at once.
    fn folder_name(&self) -> String {
        let place = self.remote.as_ref().map_or(self.root.as_path(), Path::new);
        let name = place.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let words: Vec<&str> =
            name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
        let name: String = if words.is_empty() { "project".into() } else { words.join("-").chars().take(40).collect() };
        format!("{name}-{:06x}", hash(self.key().as_bytes()) >> 40)
    }
}

/// A canonical path, in the form that other programs use on Windows too.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().ok()?;
    let plain = real
        .to_str()
        .and_then(|real| real.strip_prefix(r"\\?\"))
        .filter(|rest| cfg!(windows) && !rest.starts_with("UNC"));
    Some(plain.map_or(real.clone(), PathBuf::from))
}

fn git_dir(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.join("HEAD").exists() {
        return Some(dot_git);
    }
    Some(top.join(fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim()))
}

/// A repository's remotes, normalised, with `origin` first.
fn remotes(git_dir: &Path) -> Vec<String> {
    let values = |config: &git2::Config, pattern: &str| {
        let mut found = Vec::new();
        if let Ok(entries) = config.entries(Some(pattern)) {
            _ = entries.for_each(|entry| {
                found.extend(
                    entry.name().ok().zip(entry.value().ok()).map(|(name, value)| (name.to_owned(), value.to_owned())),
                )
            });
        }
        found
    };
    let Ok(config) = git2::Config::open(&git_dir.join("config")) else { return Vec::new() };
    // A short name such as `work:api` stands for a longer address. A mirror for a full one does not change the project.
    let expand = |url: &str| {
        let parsed = RemoteUrl::parse(url);
        (parsed.scheme == "ssh" && !parsed.host.contains('.')).then_some(())?;
        let users = git2::Config::open_default().ok();
        let rules = [Some(&config), users.as_ref()]
            .into_iter()
            .flatten()
            .flat_map(|config| values(config, r"^url\..*\.insteadof$"));
        let (name, prefix) =
            rules.filter(|(_, prefix)| url.starts_with(prefix)).max_by_key(|(_, prefix)| prefix.len())?;
        Some(format!("{}{}", &name["url.".len()..name.len() - ".insteadof".len()], &url[prefix.len()..]))
    };
    let mut urls = values(&config, r"^remote\..*\.url$");
    urls.sort_by_key(|(name, _)| name != "remote.origin.url");
    urls.iter().map(|(_, url)| RemoteUrl::parse(expand(url).as_ref().unwrap_or(url)).normalised()).collect()
}

fn machine_name() -> String {
    #[cfg(unix)]
    let name = fs::read_to_string("/etc/machine-id")
        .ok()
        .filter(|id| !id.trim().is_empty())
        .unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into_owned());
    #[cfg(not(unix))]
    let name = std::env::var("COMPUTERNAME").unwrap_or_default();
    name
}

/// The projects that a repo holds, each as its scope and the key in its `MEMORY.md`.
#[derive(Debug, Default)]
pub struct Projects(Vec<(Scope, String)>);

impl Projects {
    /// From each project's `MEMORY.md` and its frontmatter.
    pub fn new(files: impl IntoIterator<Item = (RepoPath, Frontmatter)>) -> Self {
        Self(files.into_iter().filter_map(|(path, front)| Some((path.scope(), front.get(KEY)?))).collect())
    }

    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut files = Vec::new();
        for path in snapshot.paths().filter(|path| is_project_index(path)) {
            files.extend(snapshot.document(path)?.map(|document| (path.clone(), document.frontmatter())));
        }
        Ok(Self::new(files))
    }

    /// Where a checkout's memory is, if the repo has any. One that has gained a remote keeps its folder.
    pub fn find(&self, checkout: &Checkout) -> Option<&Scope> {
        let is = |held: &str, key: &str| held == key || RemoteUrl::parse(held).normalised() == key;
        let by_key = |key: String| self.0.iter().find(|(_, held)| is(held, &key)).map(|(scope, _)| scope);
        by_key(checkout.key()).or_else(|| by_key(checkout.local_key()))
    }

    /// Where a checkout's memory is or would go.
    pub fn scope(&self, checkout: &Checkout) -> Scope {
        self.find(checkout).cloned().unwrap_or_else(|| Scope::Project(checkout.folder_name()))
    }
}

pub fn is_project_index(path: &RepoPath) -> bool {
    path.as_str().starts_with("projects/") && path.scope() != Scope::User && path.within_scope() == "MEMORY.md"
}

impl Snapshot {
    /// Makes sure that a project has a `MEMORY.md` which names it by its current key.
    pub fn open_project(&mut self, scope: &Scope, checkout: &Checkout) -> Result<()> {
        let path = scope.memory_file();
        self.ensure_note(&path)?;
        let mut front = self.editable(&path)?.frontmatter();
        if front.get(KEY).is_none_or(|key| key.starts_with("local-") && key != checkout.key()) {
            front.set(KEY, &checkout.key());
            self.set_frontmatter(&path, &front)?;
        }
        Ok(())
    }
}
