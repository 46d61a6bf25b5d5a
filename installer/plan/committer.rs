//! Writing to a harness whose memory is a Git work tree: one ordinary commit, or nothing.
//!
//! Letta 0.32 refuses to save while its tree is dirty, so a journal in its `.git` lets the next
//! command take back files that a killed one had written and not committed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use memrepo_memory::format::hash;
use memrepo_memory::repo::Repo;
use memrepo_memory::{RepoPath, atomic, exchange};

use super::{Changed, Write};

/// How long the `git commit` of a killed command, with its validator, may take to end.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

/// Each path, with the hash of what was being written there; none for a removal.
type Journal = Vec<(RepoPath, Option<u64>)>;

fn journal_path(tree: &Path) -> PathBuf {
    tree.join(".git").join("memrepo-journal")
}

/// Takes back what a killed command wrote in a work tree and did not commit.
pub fn recover(tree: &Path) -> Result<()> {
    if journal_path(tree).exists() { roll_back(&Repo::open(tree)?) } else { Ok(()) }
}

pub(super) fn commit(tree: &Path, writes: &[&Write], write: impl Fn(&Write) -> Result<()>) -> Result<()> {
    let repo = Repo::open(tree)?;
    if !repo.uncommitted()?.is_empty() {
        bail!(Changed);
    }
    repo.clear_stale_locks()?;
    let entry = |write: &&Write| Some((RepoPath::under(tree, &write.path)?, write.after.as_deref().map(hash)));
    let journal: Journal = writes.iter().map(entry).collect::<Option<_>>().context("a file's name is not UTF-8")?;
    atomic::write(&journal_path(tree), &serde_json::to_vec(&journal)?, atomic::Options::default())?;
    match writes.iter().try_for_each(|each| write(each)).and_then(|()| run_git(&repo, &journal)) {
        Ok(()) => Ok(fs::remove_file(journal_path(tree))?),
        Err(error) => roll_back(&repo).and(Err(error)),
    }
}

/// The real `git commit`, so that the harness's own validator has its say.
fn run_git(repo: &Repo, journal: &Journal) -> Result<()> {
    let mut index = repo.git().index()?;
    let mut filtered = Vec::new();
    for (path, written) in journal {
        match written {
            Some(_) if repo.is_filtered(path)? => filtered.push(path.as_str()),
            Some(_) => index.add_path(path.as_str().as_ref())?,
            None => {
                index.remove_path(path.as_str().as_ref())?;
                atomic::prune_dirs(path.to_path(repo.root()).parent().unwrap_or(repo.root()), repo.root());
            }
        }
    }
    index.write()?;
    // libgit2 would skip their filter.
    if !filtered.is_empty() {
        let add = exchange::git(repo.root()).args(["--literal-pathspecs", "add", "--"]).args(filtered).output()?;
        if !add.status.success() {
            bail!("its Git filter failed, so nothing was changed: {}", String::from_utf8_lossy(&add.stderr).trim());
        }
    }
    memrepo_memory::crash::point();
    let mut git = exchange::git(repo.root());
    git.args([
        "-c",
        "user.name=memrepo",
        "-c",
        "user.email=memrepo@localhost",
        "-c",
        "commit.gpgsign=false",
        "-c",
        "maintenance.auto=false",
    ]);
    let output = git
        .args(["commit", "--quiet", "--message", "Update shared memory"])
        // Git keeps this lock even if we are killed, so that nothing is taken back under a commit that still runs.
        .stdin(atomic::lock(&journal_path(repo.root()), PATIENCE)?)
        .output()
        .context("cannot run `git`: install it")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        bail!(
            "Git or its validator refused, so nothing was changed. The validator needs `bash` and `node` on PATH, and said: {said}"
        );
    }
    Ok(())
}

fn roll_back(repo: &Repo) -> Result<()> {
    let file = journal_path(repo.root());
    let Some(bytes) = atomic::read(&file)? else { return Ok(()) };
    drop(atomic::lock(&file, PATIENCE)?);
    let git = repo.git().path();
    repo.clear_stale_locks()?;
    let (tip, journal) = (repo.tip()?, serde_json::from_slice::<Journal>(&bytes).unwrap_or_default());
    for (path, written) in &journal {
        let (on_disk, committed) = (path.to_path(repo.root()), tip.read(path)?);
        if atomic::read(&on_disk)?.as_deref().map(hash) == *written && committed.as_deref().map(hash) != *written {
            match committed {
                Some(bytes) => atomic::write(
                    &on_disk,
                    &bytes,
                    atomic::Options { staging: Some(git), ..atomic::Options::default() },
                )?,
                None => fs::remove_file(&on_disk)
                    .map(|()| atomic::prune_dirs(on_disk.parent().unwrap_or(repo.root()), repo.root()))?,
            }
        }
    }
    repo.git().index()?.read(true)?;
    if !journal.is_empty() {
        repo.git().reset_default(
            Some(repo.git().head()?.peel_to_commit()?.as_object()),
            journal.iter().map(|(path, _)| path.as_str()),
        )?;
    }
    Ok(fs::remove_file(file)?)
}
