use anyhow::{Result, bail};
use memrepo_memory::exchange::{Exchanged, Remote};
use memrepo_memory::repo::Repo;
use serde_json::{Value, json};

use super::Outcome;
use crate::app::App;
use crate::app::output::count;
use crate::app::remotes::{Backlog, what_leaves};
use crate::repos::RepoId;
use crate::session::Session;

/// Gather what each agent has learned, merge with your remote, and update every agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo sync")]
pub struct Args {
    /// Do everything local, and contact no remote
    #[arg(long)]
    offline: bool,
    /// Follow a remote whose history was rewritten. Only what this machine had not pushed is kept
    #[arg(long, conflicts_with_all = ["offline", "keep_mine"])]
    take_remote: bool,
    /// Push again what such a remote has lost
    #[arg(long, conflicts_with = "offline")]
    keep_mine: bool,
}

/// How far a sync goes, and what it does about a remote that has lost commits.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Offline,
    Usual,
    TakeRemote,
    KeepMine,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mode = match self {
            _ if self.offline || app.dry_run => Mode::Offline,
            Self { take_remote: true, .. } => {
                app.require_outside_grant("sync --take-remote").map(|()| Mode::TakeRemote)?
            }
            Self { keep_mine: true, .. } => app.require_outside_grant("sync --keep-mine").map(|()| Mode::KeepMine)?,
            _ => Mode::Usual,
        };
        if mode != Mode::Offline {
            app.complete_clones();
        }
        let mut session = Session::edit(app)?;
        let mut repos = Vec::new();
        for at in session.repos.ids() {
            repos.push(sync_repo(&mut session, at, mode)?);
        }
        repos.extend(
            session.repos.unusable.iter().map(|(name, error)| json!({ "name": name, "error": format!("{error:#}") })),
        );
        let has_failed = repos.iter().any(|repo| !repo["error"].is_null());
        let outcome = session.finish(json!({ "repos": repos }))?;
        Ok(if has_failed { Outcome::Failed } else { outcome })
    }
}

/// Exchanges one repo with its remote, if it has one, and prints its line. Returns the same as JSON, in which
/// `error` says why the exchange failed. The session must hold no uncommitted edits.
pub fn sync_repo(session: &mut Session, at: RepoId, mode: Mode) -> Result<Value> {
    let is_online = mode != Mode::Offline;
    let mut done = Exchanged::default();
    let has_remote = session.app.authorized_remote(&session.repos[at].root).is_some();
    let outcome = if is_online && has_remote { exchange_until_level(session, at, mode, &mut done)? } else { Ok(()) };
    let error = outcome.err().map(|failure| format!("{failure:#}"));
    let repo = &session.repos[at];
    let mut result = report(session.app, repo.repo()?, done, is_online && error.is_none())?;
    if let Some(error) = &error {
        session.app.out.complain(error);
    }
    result["name"] = repo.name.clone().into();
    result["error"] = error.into();
    Ok(result)
}

/// The inner error is the remote's, which does not stop the rest of the command.
fn exchange_until_level(session: &mut Session, at: RepoId, mode: Mode, done: &mut Exchanged) -> Result<Result<()>> {
    if mode == Mode::TakeRemote
        && let Err(failure) = session.take_remote(at, done)
    {
        return Ok(Err(failure));
    }
    // A limit that arrives holds the push back. What arrives can also call for a commit, which should leave too.
    for _ in 0..3 {
        let exchanged = session.without_locks(|session| {
            exchange(session, at, mode, done)?;
            let is_held_back = at == RepoId::OWN && session.app.has_new_limits();
            Ok(session.repos[at].repo()?.head()?.filter(|_| !is_held_back))
        })?;
        match exchanged {
            Ok(head) if head == session.repos[at].tip.commit() => break,
            Ok(_) => {}
            Err(failure) => return Ok(Err(failure)),
        }
    }
    Ok(Ok(()))
}

fn exchange(session: &Session, at: RepoId, mode: Mode, done: &mut Exchanged) -> Result<()> {
    let (app, repo) = (&*session.app, session.repos[at].repo()?);
    let may_push = || {
        if at == RepoId::OWN && app.has_new_limits() {
            return Ok(false);
        }
        session.withhold_excluded(repo).map(|()| true)
    };
    match app.remote_of(repo)?.map(|remote| Remote {
        refills: mode == Mode::KeepMine,
        parks: repo.root() == app.repo,
        ..remote
    }) {
        None => Ok(()),
        Some(remote) if app.is_read_only(repo.root()) => remote.follow(repo, done),
        Some(remote) if app.further_repo(repo.root()).is_some_and(|other| other.fetch_only) => {
            remote.pull(repo, done)?;
            if repo.unpushed()? > 0 {
                bail!(
                    "{0} was authorized for fetching only, so nothing was pushed: if only those who should can read it, run `memrepo remote set {1} --private --repo {2}`",
                    remote.address,
                    remote.address.quoted(),
                    app.quote(repo.root())
                );
            }
            Ok(())
        }
        Some(remote) => remote.sync(repo, done, may_push, || {
            what_leaves(repo, &remote.address).into_iter().for_each(|list| app.out.note(list))
        }),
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
        (unpushed > 0 && !done.parked).then(|| format!("{} not pushed", commits(unpushed))),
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
    if done.parked {
        app.out.note("Others kept pushing first, so this went to a branch of its own there. The next `memrepo sync` on any machine merges it.");
    }
    if done.stranded > 0 {
        let branches = count(done.stranded, "branch", "branches");
        app.out.warn(format!(
            "{branches} under memrepo/parked/ on the remote could not be merged, and may hold a secret or scrubbed history: look with Git, and delete or merge by hand"
        ));
    }
    if done.history_replaced {
        app.out.warn("the remote's history was rewritten or rewound, and what it lacked goes back to it");
    }
    if done.disputes > 0 {
        app.out.note(format!(
            "{} kept with both sides: `memrepo review`",
            count(done.disputes, "dispute was", "disputes were")
        ));
    }
}
