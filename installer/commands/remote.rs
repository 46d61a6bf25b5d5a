use anyhow::{Result, bail};
use memrepo_memory::repo::Repo;
use serde_json::json;

use super::Outcome;
use crate::app::App;
use crate::app::remotes::{Backlog, what_leaves};

/// Set, show or remove the private Git remote that `sync` uses
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo remote set git@example.com:me/memory.git --private")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Authorize a remote and make it `origin`. Nothing is sent until `memrepo sync`
    #[command(after_help = "Example:\n  memrepo remote set git@example.com:me/memory.git --private")]
    Set {
        /// Any address that Git takes
        url: String,
        /// Confirm that the remote is yours and private
        #[arg(long)]
        private: bool,
        /// Push even if it can be read with no credentials from here, as behind a proxy that adds them
        #[arg(long, requires = "private")]
        skip_public_check: bool,
    },
    /// Show the remote, what is not pushed and the last sync
    #[command(after_help = "Example:\n  memrepo remote show --json")]
    Show,
    /// Stop syncing with the remote, which keeps what it has
    #[command(after_help = "Example:\n  memrepo remote remove")]
    Remove,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut repo = Repo::open(&app.repo)?;
        match self.action {
            Action::Set { url, private, skip_public_check } => set(app, &mut repo, &url, private, skip_public_check)?,
            Action::Show => show(app, &repo)?,
            Action::Remove => remove(app, &mut repo)?,
        }
        Ok(Outcome::Done)
    }
}

fn set(app: &mut App, repo: &mut Repo, url: &str, private: bool, skip_public_check: bool) -> Result<()> {
    let address = app.address_for(&app.repo, url, false)?;
    if !app.is_read_only(&app.repo) {
        app.out.note(what_leaves(repo, &address)?);
        if !app.is_vouched_for(&address, private) {
            bail!("{address} was not authorized: pass `--private` if it is yours and nobody else can read it");
        }
    }
    if app.dry_run {
        app.out.say(format!("Would authorize {address}. This was a dry run: nothing was changed."));
    } else {
        repo.lock()?;
        let old = repo.origin().filter(|old| old.url() != address.url());
        repo.set_origin(Some(&address))?;
        app.authorize(repo.root(), Some(&address));
        app.skip_public_check(address.url(), skip_public_check);
        let fetch_only = app.is_read_only(&app.repo) && !private;
        let name = app.config.repos.iter().find(|(_, other)| app.configured_path(&other.path) == app.repo);
        if let Some(other) = name.map(|(name, _)| name.clone()).and_then(|name| app.config.repos.get_mut(&name)) {
            other.fetch_only = fetch_only;
        }
        app.save_config()?;
        let instead = old.map(|old| format!(" in place of {old}")).unwrap_or_default();
        app.out.say(format!("Authorized {address}{instead}. Run `memrepo sync` to exchange with it."));
    }
    app.out.emit(json!({ "url": address.url(), "authorized": !app.dry_run }));
    Ok(())
}

fn show(app: &App, repo: &Repo) -> Result<()> {
    let Some(backlog) = Backlog::of(app, repo)? else {
        let origin = repo.origin().map(|origin| origin.to_string());
        app.out.say(format!(
            "No remote is authorized. To name yours: memrepo remote set {} --private",
            memrepo_memory::shell::word(origin.as_deref().unwrap_or("URL"))
        ));
        app.out.emit(json!({ "url": null, "authorized": false, "origin": origin }));
        return Ok(());
    };
    app.out.say(format!("{}   {}", backlog.url, backlog.facts().join(", ")));
    let mut result = json!(backlog);
    result["authorized"] = (!backlog.origin_changed).into();
    app.out.emit(result);
    Ok(())
}

fn remove(app: &mut App, repo: &mut Repo) -> Result<()> {
    let url = Backlog::of(app, repo)?.map(|backlog| backlog.url);
    match &url {
        None => app.out.say("No remote is authorized."),
        Some(url) if app.dry_run => app.out.say(format!("Would drop {url}. This was a dry run: nothing was changed.")),
        Some(url) => {
            repo.lock()?;
            app.authorize(repo.root(), None);
            app.skip_public_check(url, false);
            app.save_config()?;
            // An origin that the user has pointed elsewhere is theirs.
            if repo.origin_at(url).is_some() {
                repo.set_origin(None)?;
            }
            app.out.say(format!("Dropped {url}. It keeps what was pushed to it."));
        }
    }
    app.out.emit(json!({ "removed": url }));
    Ok(())
}
