//! Deciding whether a folder can be a memory repo, and making it one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{Action, Message};
use super::{Repo, Snapshot};
use crate::real_path;
use crate::{RepoPath, atomic};

pub(crate) const STARTER: &str = "# Memory\n\n## Index\n";
const BUILD_FILES: [&str; 7] =
    ["Cargo.toml", "package.json", "pyproject.toml", "go.mod", "pom.xml", "CMakeLists.txt", "Gemfile"];
/// Where `.git` is put together, so that it appears whole or not at all.
const WORKSHOP: &str = ".memrepo-init";

/// What stands at a path that is fit for a memory repo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// No folder, or one with no files and no commits.
    Nothing,
    /// Memory files that have never been committed.
    Files,
    Repo,
}

impl Found {
    /// Looks at `root` without changing it. The error says why it is unfit.
    pub fn at(root: &Path, home: &Path) -> Result<Self> {
        let place = root.display();
        let real = root
            .ancestors()
            .find_map(|dir| Some(real_path(dir)?.join(root.strip_prefix(dir).ok()?)))
            .unwrap_or_else(|| root.to_owned());
        let home = real_path(home).unwrap_or_else(|| home.to_owned());
        // A home that is itself a repository of dotfiles is no code project.
        if let Some(project) = real.ancestors().skip(1).find(|dir| !home.starts_with(dir) && dir.join(".git").exists())
        {
            bail!(
                "{place} is inside the code project {}, and memory needs a repository of its own: choose another folder with `--repo`",
                project.display()
            );
        }
        let names: Vec<_> = match fs::read_dir(root) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Self::Nothing),
            listing => listing
                .with_context(|| format!("cannot use {place} as a folder: choose another with `--repo`"))?
                .flatten()
                .map(|entry| entry.file_name())
                .collect(),
        };
        let has = |name: &str| names.iter().any(|held| held == name);
        let repo = has(".git").then(|| Repo::open(root)).transpose()?;
        let has_commits = repo.as_ref().map(Repo::head).transpose()?.flatten().is_some();
        if let Some(build) = BUILD_FILES.iter().find(|name| has(name)) {
            bail!(
                "{place} is a code project (it has a {build}), and memory needs a repository of its own: choose another folder with `--repo`"
            );
        }
        let is_committed =
            || repo.as_ref().is_some_and(|repo| repo.tip().is_ok_and(|tip| tip.exists(&RepoPath::root())));
        if home.starts_with(&real) {
            bail!("{place} holds your whole home: choose a folder of its own with `--repo`");
        } else if has_commits && (has("MEMORY.md") || is_committed()) {
            Ok(Self::Repo)
        } else if has("MEMORY.md") {
            Ok(Self::Files)
        } else if !has_commits
            && names
                .iter()
                .all(|name| name == ".git" || name == WORKSHOP || crate::litter::is_litter(&name.to_string_lossy()))
        {
            Ok(Self::Nothing)
        } else {
            bail!(
                "{place} is not empty and is no memory repo (it has no MEMORY.md): choose an empty folder with `--repo`, or add a MEMORY.md to adopt it"
            )
        }
    }
}

impl Repo {
    /// Gives `root` a `.git` if it has none, and returns it locked. It may have no commit yet.
    pub fn init(root: &Path) -> Result<Self> {
        let failed = || format!("cannot create a repo at {}: choose a writable folder with `--repo`", root.display());
        atomic::create_private_dir(root).with_context(failed)?;
        let workshop = root.join(WORKSHOP);
        _ = fs::remove_dir_all(&workshop);
        if !root.join(".git").exists() {
            // The user's template folder could bring hooks.
            git2::Repository::init_opts(
                &workshop,
                git2::RepositoryInitOptions::new().initial_head("main").external_template(false),
            )
            .with_context(failed)?;
            fs::rename(workshop.join(".git"), root.join(".git"))
                .and_then(|()| fs::remove_dir(workshop))
                .with_context(failed)?;
        }
        let mut repo = Self::open(root)?;
        repo.lock()?;
        Ok(repo)
    }

    /// Creates or adopts the repo at a path that `Found::at` accepts, and returns it locked.
    pub fn create(root: &Path) -> Result<Self> {
        let had_git = root.join(".git").exists();
        let repo = Self::init(root)?;
        if repo.head()?.is_none() {
            let first = repo.with_hand_edits().and_then(|mut first| {
                first.ensure_root()?;
                repo.commit(&mut first, &Message::new(Action::Create, "Start the memory repo"))
            });
            if first.is_err() && !had_git && repo.head()?.is_none() {
                _ = fs::remove_dir_all(root.join(".git"));
            }
            first?;
        }
        Ok(repo)
    }
}

impl Snapshot {
    /// A file at the root that marks these files as a code project.
    pub fn build_file(&self) -> Option<&'static str> {
        BUILD_FILES.into_iter().find(|name| RepoPath::new(name).is_ok_and(|path| self.exists(&path)))
    }

    /// Adds the root `MEMORY.md` that the format requires, if it is missing.
    pub fn ensure_root(&mut self) -> Result<()> {
        if self.exists(&RepoPath::root()) { Ok(()) } else { self.write(&RepoPath::root(), STARTER) }
    }
}
