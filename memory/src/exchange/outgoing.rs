//! The gates for a push. Commits made by hand or by other tools have not met them yet.

use anyhow::{Result, bail};
use git2::Oid;

use crate::format::Unreadable;
use crate::repo::{Blob, Filter, Repo, STARTER, new_secrets};
use crate::{RepoPath, screen};

/// Fails on the first commit after `theirs` that would take a secret to the remote, even one since removed.
pub(super) fn require_no_secrets(repo: &Repo, theirs: Option<Oid>, head: Oid) -> Result<()> {
    for commit in repo.commits(theirs, head)? {
        let Some((place, kind)) = first_secret(repo, commit)? else { continue };
        // The commits before it are clean, and they record what was forgotten and what was merely collected.
        let start = repo.revision(commit)?.parents.first().copied().or(theirs);
        let reopen = reopen(start);
        bail!(
            "commit {commit:.12} holds a secret ({kind}) in {place}, so nothing was pushed. In {}, run `git {reopen}`, \
             which keeps your files as they are, take the secret out if it is still there, then run `memrepo commit` and `memrepo sync`. \
             If it is no secret, the user can say so with `memrepo harmless FILE:LINE`, or with the line's text if it is gone",
            repo.root().display()
        );
    }
    Ok(())
}

/// Fails if a commit after `theirs` holds in clear a file that `head` gives to a filter, as when it was made before
/// the folder was encrypted, or in a locked clone.
pub(super) fn require_filtered(repo: &Repo, theirs: Option<Oid>, head: Oid) -> Result<()> {
    let tip = repo.snapshot(Some(head))?;
    if !tip.has_filters() {
        return Ok(());
    }
    for commit in repo.commits(theirs, head)? {
        let parents = repo.revision(commit)?.parents;
        let merged = repo.snapshot(parents.get(1).copied())?;
        for (path, _, new) in repo.differences(parents.first().copied(), Some(commit))? {
            let (Some(blob), Some(filter)) = (new, tip.filter(&path)?) else { continue };
            let is_from_merge = merged.blob(&path).is_some_and(|held| held.id == blob.id);
            if blob.is_regular() && filter.conceals() && !is_from_merge && is_in_clear(repo, &path, blob, filter)? {
                let start = theirs.or(parents.first().copied());
                bail!(
                    "commit {commit:.12} holds {path} in clear, though .gitattributes gives it the filter `{}`, so nothing was pushed. \
                     In {}, with that filter set up, run `git {}`, which keeps your files as they are, then `memrepo commit` and `memrepo sync`",
                    filter.name,
                    repo.root().display(),
                    reopen(start)
                );
            }
        }
    }
    Ok(())
}

fn is_in_clear(repo: &Repo, path: &RepoPath, blob: Blob, filter: &Filter) -> Result<bool> {
    let raw = repo.objects.raw(blob)?;
    if raw.is_empty() || raw == STARTER.as_bytes() {
        return Ok(false);
    }
    Ok(match filter.obstacle() {
        Some(Unreadable::Encrypted) => Unreadable::check(&raw) != Err(Unreadable::Encrypted),
        Some(_) => blob.filter.is_none(),
        None if blob.obstacle().is_some() => false,
        // Reading leaves it as it is, and storing would not.
        None => repo.objects.read(path, blob)? == raw && repo.objects.cleaned_id(path, filter, &raw)? != blob.id,
    })
}

/// The Git command that takes back the commits after `start`, and leaves the files alone.
fn reopen(start: Option<Oid>) -> String {
    start.map_or("update-ref -d HEAD".to_owned(), |start| format!("reset --soft {start:.12}"))
}

fn first_secret(repo: &Repo, commit: Oid) -> Result<Option<(String, &'static str)>> {
    let revision = repo.revision(commit)?;
    let message = String::from_utf8_lossy(repo.git().find_commit(commit)?.message_bytes()).into_owned();
    if let Some(secret) = screen::secrets(&message).first() {
        return Ok(Some(("its message".into(), secret.kind)));
    }
    let read = |path: &RepoPath, blob: Option<Blob>| match blob {
        Some(blob) if blob.obstacle().is_some() => repo.objects.raw(blob),
        Some(blob) if blob.is_regular() || blob.mode == Blob::LINK => repo.objects.read(path, blob),
        _ => Ok(Vec::new()),
    };
    let merged =
        revision.parents.iter().skip(1).map(|parent| repo.snapshot(Some(*parent))).collect::<Result<Vec<_>>>()?;
    for (path, old, new) in repo.differences(revision.parents.first().copied(), Some(commit))? {
        if let Some(secret) = screen::secrets(path.as_str()).first().filter(|_| old.is_none()) {
            return Ok(Some(("a file's name".into(), secret.kind)));
        }
        let (old, new) = (read(&path, old)?, read(&path, new)?);
        let (skipped, [old, new]) = changed_lines(&old, &new);
        let mut older = merged.iter().map(|parent| read(&path, parent.blob(&path))).collect::<Result<Vec<_>>>()?;
        older.push(old.to_vec());
        if let Some(secret) = new_secrets(&older, new).first() {
            return Ok(Some((format!("{path}:{}", skipped + secret.line), secret.kind)));
        }
    }
    Ok(None)
}

/// Both versions without the lines that they start with alike, and how many those are.
fn changed_lines<'a>(old: &'a [u8], new: &'a [u8]) -> (usize, [&'a [u8]; 2]) {
    let same: usize = old.chunks(256).zip(new.chunks(256)).take_while(|(a, b)| a == b).map(|(a, _)| a.len()).sum();
    let start = memchr::memrchr(b'\n', &old[..same]).map_or(0, |at| at + 1);
    (memchr::memchr_iter(b'\n', &old[..start]).count(), [&old[start..], &new[start..]])
}
