//! The words of what a repo has forgotten or corrected, for text from elsewhere that tells the same in other words.

use std::collections::HashSet;

use anyhow::Result;

use super::Action;
use crate::repo::Repo;
use crate::wording::Rewrites;

/// What has been archived is not among them. What has come back is.
pub fn forgotten(repo: &Repo) -> Result<HashSet<String>> {
    let Some(head) = repo.head()? else { return Ok(HashSet::new()) };
    let mut gone = HashSet::new();
    for commit in repo.commits(None, head)? {
        let revision = repo.revision(commit)?;
        let is_users_word = matches!(
            revision.message.action,
            Action::Forget | Action::Correct | Action::Review | Action::Commit | Action::Foreign
        );
        let ([parent], true) = (&revision.parents[..], is_users_word) else { continue };
        for change in repo.changes_roughly(Some(*parent), commit)? {
            let (Some(was), now) = change.sides() else { continue };
            let is_still_said = now.is_some_and(|now| Rewrites::new(std::slice::from_ref(&now.text)).says(&was.text));
            if was.kind.is_entry() && !is_still_said {
                gone.insert(was.text.clone());
            }
        }
    }
    Ok(gone)
}
