use std::path::Path;

use anyhow::Result;
use memrepo_memory::exchange::{Address, Exchanged, Remote};
use memrepo_memory::repo::{Found, Repo};
use serde_json::json;

use super::{Outcome, install, repo, sync};
use crate::app::App;
use crate::app::remotes::{contents, what_leaves};
use crate::app::setting::{Reach, Setting, listed};

/// Set up another machine from your remote. Memory that is already here is merged in
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo restore git@example.com:me/memory.git --private")]
#[group(skip)]
pub struct Args {
    /// Any address that Git takes
    url: String,
    /// Confirm that the remote is yours and private, so that `sync` may push to it
    #[arg(long)]
    private: bool,
    /// Push even if it can be read with no credentials from here, as behind a proxy that adds them
    #[arg(long, requires = "private")]
    skip_public_check: bool,
    /// Also take on what your other machines allow: grants, briefings, team repos and the like
    #[arg(long)]
    same_setup: bool,
    #[command(flatten)]
    install: install::Args,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let root = app.repo.clone();
        let remote = app.connect(app.address_for(&root, &self.url, false)?, &root, false)?;
        let address = &remote.address;
        if root.join(".git").exists() && !app.dry_run {
            remote.complete(&root)?;
        }
        let mut setup = self.install.propose(app, Some(address.url()))?;
        let was_authorized = app.authorized_remote(&root) == Some(address.url());
        let is_private =
            was_authorized || ((self.private || !app.dry_run) && app.is_vouched_for(address, self.private));

        let mut done = Exchanged::default();
        let scratch = app.dry_run.then(tempfile::tempdir).transpose()?;
        let fetched = scratch.as_ref().map_or_else(|| root.clone(), |scratch| scratch.path().join("repo"));
        if app.dry_run {
            let clone = remote.clone_into(&fetched)?.tip()?;
            app.out.say(format!("{address} holds:\n{}", contents(&clone)?));
            setup.incoming = Some(clone).filter(|_| setup.found == Found::Nothing);
        } else if setup.found == Found::Nothing {
            remote.clone_into(&root)?;
            // Whatever was authorized for this path was for a repo that is no longer there.
            app.authorize(&root, None);
        } else {
            let mut repo = unite(app, &remote, &mut done)?;
            if is_private {
                repo.lock()?;
                repo.set_origin(Some(address))?;
                repo.unlock();
                remote.pull(&repo, &mut done)?;
                if repo.unpushed()? > 0 {
                    app.out.note(format!(
                        "Both are now one memory here. Run `memrepo sync` to push it. {}",
                        what_leaves(&repo, address)?
                    ));
                }
            }
            sync::mention(app, done);
        }
        if is_private {
            app.authorize(&root, Some(address));
        }
        if self.skip_public_check {
            app.skip_public_check(address.url(), true);
        }
        app.heed_limits(&fetched);
        take_setup(app, &fetched, self.same_setup, address)?;
        let outcome = setup
            .carry_out(app, json!({ "url": address.url(), "authorized": is_private, "disputes": done.disputes }))?;
        if !is_private {
            app.out.note(format!(
                "`memrepo sync` will not use this remote until you run: memrepo remote set {} --private",
                address.quoted()
            ));
        }
        Ok(outcome)
    }
}

/// Offers what the user's other machines allow and this one does not. `--yes` is no answer to that.
fn take_setup(app: &mut App, fetched: &Path, is_asked: bool, address: &Address) -> Result<()> {
    let own = Reach::all_in(app);
    let mut offered: Vec<Reach> = Reach::recorded_in(fetched).into_values().collect();
    offered.retain(|reach| match reach {
        Reach::Repo(team) => !app.config.repos.contains_key(&team.name),
        other => !own.contains(other),
    });
    offered.sort_by_key(Reach::to_string);
    if offered.is_empty() {
        return Ok(());
    }
    app.out.note(format!("Your other machines also have:{}", listed(&offered)));
    if !is_asked && (app.yes || app.dry_run || !app.out.agrees("Set this machine up the same way?")) {
        app.out.note(format!("To have the same here, run: memrepo restore {} --same-setup", address.quoted()));
        return Ok(());
    }
    for reach in offered {
        reach.enable(&mut app.config);
        let Reach::Repo(team) = reach else { continue };
        let name = team.name.clone();
        match repo::Add::of(team).enlist(app) {
            Ok(_) => app.out.note(format!(
                "`{name}` is added. Trust does not travel: for its entries to enter prompts, set `trusted = true` under [repos.{name}] in config.toml."
            )),
            Err(error) => app.out.warn(format!("the repo `{name}` was not added, so its projects stay excluded: {error:#}")),
        }
    }
    Ok(())
}

/// Merges the remote into the memory that is here. Plain files stay plain files if it cannot be fetched.
fn unite(app: &App, remote: &Remote, done: &mut Exchanged) -> Result<Repo> {
    let dot_git = app.repo.join(".git");
    let is_new = !dot_git.exists();
    let mut repo = Repo::create(&app.repo)?;
    repo.unlock();
    let before = repo.head()?;
    let merged = remote.merge_once(&repo, done);
    if merged.is_err() && is_new && repo.head()? == before {
        _ = std::fs::remove_dir_all(dot_git);
    }
    merged.map(|()| repo)
}
