//! The secret gate for a push. Commits made by hand or by other tools have not met it yet.

use anyhow::{Result, bail};
use git2::Oid;

use crate::repo::{Blob, Repo, new_secrets};
use crate::screen;

/// Fails on the first commit after `theirs` that would take a secret to the remote, even one since removed.
pub(super) fn require_no_secrets(repo: &Repo, theirs: Option<Oid>, head: Oid) -> Result<()> {
    for commit in repo.commits(theirs, head)? {
        let Some((place, kind)) = first_secret(repo, commit)? else { continue };
        // The commits before it are clean, and they record what was forgotten and what was merely collected.
        let start = repo.revision(commit)?.parents.first().copied().or(theirs);
        let reopen = start.map_or("update-ref -d HEAD".to_owned(), |start| format!("reset --soft {start:.12}"));
        bail!(
            "commit {commit:.12} holds a secret ({kind}) in {place}, so nothing was pushed. In {}, run `git {reopen}`, \
             which keeps your files as they are, take the secret out if it is still there, then run `memrepo commit` and `memrepo sync`",
            repo.root().display()
        );
    }
    Ok(())
}

fn first_secret(repo: &Repo, commit: Oid) -> Result<Option<(String, &'static str)>> {
    let revision = repo.revision(commit)?;
    let message = String::from_utf8_lossy(repo.git().find_commit(commit)?.message_bytes()).into_owned();
    if let Some(secret) = screen::secrets(&message).first() {
        return Ok(Some(("its message".into(), secret.kind)));
    }
    let read = |blob: Option<Blob>| -> Result<Vec<u8>> {
        let blob = blob.filter(|blob| blob.is_regular() || blob.mode == Blob::LINK);
        Ok(blob
            .map(|blob| repo.git().find_blob(blob.id))
            .transpose()?
            .map(|blob| blob.content().to_vec())
            .unwrap_or_default())
    };
    let merged =
        revision.parents.iter().skip(1).map(|parent| repo.snapshot(Some(*parent))).collect::<Result<Vec<_>>>()?;
    for (path, old, new) in repo.differences(revision.parents.first().copied(), Some(commit))? {
        if let Some(secret) = screen::secrets(path.as_str()).first().filter(|_| old.is_none()) {
            return Ok(Some(("a file's name".into(), secret.kind)));
        }
        let (old, new) = (read(old)?, read(new)?);
        let (skipped, [old, new]) = changed_lines(&old, &new);
        let mut older = merged.iter().map(|parent| read(parent.blob(&path))).collect::<Result<Vec<_>>>()?;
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
