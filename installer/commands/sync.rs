use anyhow::{Result, bail};
use memrepo_memory::exchange::Exchanged;
use memrepo_memory::repo::Repo;
use serde_json::{Value, json};

use super::Outcome;
use crate::app::App;
use crate::app::output::count;
use crate::app::remotes::{Backlog, what_leaves};
use crate::session::Session;

/// Collect from the harnesses, exchange with each authorized remote, and bring the harnesses up to date
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo sync")]
pub struct Args {
    /// Do everything local, and contact no remote
    #[arg(long)]
    offline: bool,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut session = Session::edit(app)?;
        let (mut repos, mut has_failed) = (Vec::new(), !session.repos.unusable.is_empty());
        let is_online = !(self.offline || session.app.dry_run);
        for at in session.repos.ids() {
            let (mut done, mut error) = (Exchanged::default(), None);
            // What arrives can call for a commit, as when a project has two folders, and that should leave too.
            for _ in 0..2 {
                let repo = &mut session.repos[at];
                error = is_online.then(|| exchange(session.app, repo.repo()?, &mut done)).and_then(Result::err);
                // A merge may have been made even if the push then failed.
                if repo.repo()?.head()? == repo.tip.commit() {
                    break;
                }
                repo.reload()?;
                let merged = repo.tip.commit();
                // The harnesses went on writing meanwhile, and what they hold is now judged by a new tip.
                session.collect()?;
                if error.is_some() || session.repos[at].tip.commit() == merged {
                    break;
                }
            }
            let (app, repo) = (&*session.app, &session.repos[at]);
            let mut result = report(app, repo.repo()?, done, is_online && error.is_none())?;
            result["name"] = repo.name.clone().into();
            result["error"] = error.map(|error| format!("{error:#}")).inspect(|error| app.out.complain(error)).into();
            has_failed |= !result["error"].is_null();
            repos.push(result);
        }
        repos.extend(
            session.repos.unusable.iter().map(|(name, error)| json!({ "name": name, "error": format!("{error:#}") })),
        );
        let outcome = session.finish(json!({ "repos": repos }))?;
        Ok(if has_failed { Outcome::Failed } else { outcome })
    }
}

fn exchange(app: &App, repo: &Repo, done: &mut Exchanged) -> Result<()> {
    match app.remote_of(repo)? {
        None => Ok(()),
        Some(remote) if app.is_read_only(repo.root()) => remote.follow(repo, done),
        Some(remote) if app.further_repo(repo.root()).is_some_and(|other| other.fetch_only) => {
            remote.pull(repo, done)?;
            if repo.unpushed()? > 0 {
                bail!(
                    "{0} was authorized for fetching only, so nothing was pushed: if only those who should can read it, run `memrepo remote set {0} --private --repo {1}`",
                    remote.address,
                    app.show(repo.root())
                );
            }
            Ok(())
        }
        Some(remote) => remote
            .sync(repo, done, || what_leaves(repo, &remote.address).into_iter().for_each(|list| app.out.note(list))),
    }
}

/// Prints one line for a repo, and returns the same as JSON.
fn report(app: &App, repo: &Repo, done: Exchanged, is_complete: bool) -> Result<Value> {
    let backlog = Backlog::of(app, repo)?;
    let commits = |number: usize| count(number, "commit", "commits");
    let unpushed = backlog.as_ref().map_or(0, |backlog| backlog.unpushed);
    let has_followed = done.history_replaced && app.is_read_only(repo.root());
    let facts = [
        has_followed.then(|| "followed the remote's rewritten history".to_owned()),
        (done.received > 0).then(|| format!("received {}", commits(done.received))),
        (done.pushed > 0).then(|| format!("pushed {}", commits(done.pushed))),
        (unpushed > 0).then(|| format!("{} not pushed", commits(unpushed))),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let line = match () {
        () if backlog.is_none() => "on this machine only (`memrepo remote set URL` names a private remote)",
        () if !facts.is_empty() => &facts,
        () if is_complete => "up to date",
        () => "nothing to push, and nothing was fetched",
    };
    app.out.say(format!("{}   {line}", app.show(repo.root())));
    mention(app, Exchanged { history_replaced: done.history_replaced && !has_followed, ..done });
    let mut result = json!(done);
    (result["path"], result["remote"]) = (repo.root().to_string_lossy().into(), json!(backlog));
    Ok(result)
}

/// Says what a merge leaves for the user to know.
pub fn mention(app: &App, done: Exchanged) {
    if done.history_replaced {
        app.out.warn("the remote's history was rewritten or rewound, so nothing that it lacks was removed here. This machine's history goes back to it with a push");
    }
    if done.disputes > 0 {
        app.out.note(format!(
            "{} kept with both sides: `memrepo review`",
            count(done.disputes, "dispute was", "disputes were")
        ));
    }
}
