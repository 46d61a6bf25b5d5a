//! How `remember` and `forget` end: with an exchange, or with a word that one is due.

use anyhow::Result;
use serde_json::Value;

use super::{Outcome, sync};
use crate::app::remotes;
use crate::repos::RepoId;
use crate::session::Session;

/// `edited` are the repos that were committed to. A save that was to be pushed and was not exits with 2,
/// since on a machine that will be thrown away it is not safe yet.
pub fn finish(mut session: Session, edited: &[RepoId], is_asked: bool, mut result: Value) -> Result<Outcome> {
    if !is_asked && !session.app.config.sync_on_save {
        for repo in edited {
            remotes::mention_unpushed(session.app, session.repos[*repo].repo()?);
        }
        return session.finish(result);
    }
    let mode = if session.app.dry_run { sync::Mode::Offline } else { sync::Mode::Usual };
    let mut repos = Vec::new();
    for repo in edited {
        repos.push(sync::sync_repo(&mut session, *repo, mode)?);
    }
    let has_failed = repos.iter().any(|repo| !repo["error"].is_null());
    if has_failed {
        session.app.out.note("It is saved on this machine only. `memrepo sync` tries again.");
    }
    result["repos"] = repos.into();
    let outcome = session.finish(result)?;
    Ok(if has_failed { Outcome::Failed } else { outcome })
}
