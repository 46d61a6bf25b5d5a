use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use memrepo_memory::exchange::{Address, EmptyRemote};
use memrepo_memory::repo::{Found, Repo};
use serde_json::json;

use super::Outcome;
use crate::app::config::OtherRepo;
use crate::app::remotes::Backlog;
use crate::app::routing;
use crate::app::setting::TeamRepo;
use crate::app::{App, resolved};
use crate::repos::OWN_NAME;
use crate::session::Session;

const EXAMPLE: &str =
    "Example:\n  memrepo repo add team git@example.com:acme/memory.git --private --project 'example.com/acme/*'";

/// Use other memory repos beside your own, such as a team's
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Add(Add),
    /// Show every repo, with its remote and settings
    #[command(after_help = "Example:\n  memrepo repo list --json")]
    List,
    /// Stop using a repo. Its folder stays
    #[command(after_help = "Example:\n  memrepo repo remove team")]
    Remove {
        /// As `repo list` shows it
        name: String,
    },
}

/// Clone a repo, or use a folder where it is
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Add {
    /// What to call it, as in `remember --to NAME`
    name: String,
    /// A remote's address, or a folder with a MEMORY.md
    #[arg(value_name = "URL|PATH")]
    source: String,
    /// Where to clone it [default: beside your own repo]
    #[arg(long, value_name = "PATH")]
    into: Option<PathBuf>,
    /// Confirm that only the team can read the remote, so that `sync` may push to it
    #[arg(long)]
    private: bool,
    /// Fetch it, and never write or push to it
    #[arg(long)]
    read_only: bool,
    /// Let its entries into your agents' prompts. Otherwise only `recall` finds them
    #[arg(long)]
    trusted: bool,
    /// Projects whose remote matches keep their memory in this repo. Can be repeated
    #[arg(long = "project", value_name = "PATTERN")]
    projects: Vec<String>,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        match self.action {
            Action::Add(add) => add.run(app),
            Action::List => list(app),
            Action::Remove { name } => remove(app, &name),
        }
    }
}

impl Add {
    pub fn of(team: TeamRepo) -> Self {
        let TeamRepo { name, url: source, read_only, fetch_only, projects } = team;
        Self { name, source, into: None, private: !fetch_only, read_only, trusted: false, projects }
    }

    fn run(self, app: &mut App) -> Result<Outcome> {
        app.require_installed()?;
        // What the harnesses hold so far is collected under the routes that it was written under.
        drop(Session::edit(app)?);
        let (root, address) = self.enlist(app)?;
        app.save_config()?;
        let name = &self.name;
        app.out.say(format!("{} `{name}` at {}.", if app.dry_run { "Would add" } else { "Added" }, app.show(&root)));
        let session = Session::edit(app)?;
        super::relocate::mention_left_behind(&session)?;
        session.finish(json!({ "name": name, "path": root, "url": address.as_ref().map(Address::url) }))
    }

    /// Fetches the repo, and puts it into the config, which is not saved. Returns its folder and remote.
    pub fn enlist(&self, app: &mut App) -> Result<(PathBuf, Option<Address>)> {
        let name = &self.name;
        if !name.starts_with(char::is_alphanumeric)
            || name.len() > 64
            || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        {
            bail!("{name:?} cannot name a repo: use letters, digits, `-` and `_`, as in `team`");
        }
        if name == OWN_NAME || app.config.repos.contains_key(name) {
            bail!("there is already a repo called `{name}`: choose another name");
        }
        let projects: Vec<String> =
            self.projects.iter().map(|typed| routing::storable(app, typed)).collect::<Result<_>>()?;
        let (root, address) = self.locate(app)?;
        if let Some(other) = app.configured_repos().find(|other| other.starts_with(&root) || root.starts_with(other)) {
            bail!("{} is already a memory repo here: give `{name}` a folder of its own", app.show(&other));
        }
        let found = Found::at(&root, &app.env.home)?;
        if let Some(address) = &address {
            if found != Found::Nothing && !Repo::open(&root).is_ok_and(|repo| repo.origin_at(address.url()).is_some()) {
                bail!("{} already holds other memory: choose an empty folder with `--into`", app.show(&root));
            }
            if !self.read_only && !app.is_vouched_for(address, self.private) {
                bail!(
                    "{address} was not added: pass `--private` if only those who should can read it, or `--read-only` never to push to it"
                );
            }
        }
        // An exclusion is how a project's memory waits for its repo, and it would override the route.
        for waiting in app.config.exclude.iter().filter(|pattern| projects.contains(pattern)) {
            app.out.say(format!("{waiting} is taken out of `exclude`: its memory is collected into `{name}`."));
        }
        if !app.dry_run {
            self.fetch(app, &root, address.as_ref().filter(|_| found == Found::Nothing))?;
            app.config.exclude.retain(|pattern| !projects.contains(pattern));
            let settings = OtherRepo {
                path: app.show(&root),
                read_only: self.read_only,
                fetch_only: self.read_only && !self.private,
                trusted: self.trusted,
                projects,
            };
            app.config.repos.insert(name.clone(), settings);
            if let Some(address) = &address {
                app.authorize(&root, Some(address));
                app.config.former_remotes.retain(|url| url != address.url());
            }
        }
        Ok((root, address))
    }

    /// The repo's folder, and its remote unless the source is that folder.
    fn locate(&self, app: &App) -> Result<(PathBuf, Option<Address>)> {
        let folder = resolved(&app.env.expand(&self.source));
        let is_bare = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
        if folder.is_dir() && !is_bare && self.into.is_none() {
            // Its own origin must not be another repo's either.
            Repo::open(&folder)
                .ok()
                .and_then(|repo| repo.origin())
                .map(|origin| app.address_for(&folder, origin.url(), true))
                .transpose()?;
            return Ok((folder, None));
        }
        let beside =
            || app.repo.with_file_name(format!("{}-{}", app.repo.file_name().unwrap_or_default().display(), self.name));
        let root = resolved(&self.into.as_ref().map_or_else(beside, |into| app.env.expand(into)));
        let address = app.address_for(&root, &self.source, true)?;
        Ok((root, Some(address)))
    }

    fn fetch(&self, app: &App, root: &Path, address: Option<&Address>) -> Result<()> {
        let Some(address) = address else {
            return if self.read_only { Repo::open(root) } else { Repo::create(root) }.map(drop);
        };
        match app.connect(address.clone(), root, true)?.clone_into(root) {
            Err(error) if error.is::<EmptyRemote>() && !self.read_only => Repo::create(root)?.set_origin(Some(address)),
            cloned => cloned.map(drop),
        }
    }
}

fn list(app: &App) -> Result<Outcome> {
    let others = app.other_repos().map(|(name, root, settings)| (Some(name.as_str()), root, Some(settings)));
    let width = app.other_repos().map(|(name, ..)| name.chars().count()).fold(OWN_NAME.len(), usize::max);
    let mut repos = Vec::new();
    for (name, root, settings) in [(None, app.repo.clone(), None)].into_iter().chain(others) {
        let backlog = Repo::open(&root).and_then(|repo| Backlog::of(app, &repo));
        let mut facts = match &backlog {
            Ok(Some(backlog)) => [vec![backlog.url.clone()], backlog.facts()].concat(),
            Ok(None) => vec!["no remote".to_owned()],
            Err(error) => vec![format!("{error:#}")],
        };
        let (read_only, trusted, projects) =
            settings.map_or((false, true, &[][..]), |other| (other.read_only, other.trusted, &other.projects[..]));
        facts.extend(read_only.then(|| "read-only".to_owned()));
        facts.extend((trusted && name.is_some()).then(|| "trusted".to_owned()));
        facts.extend(projects.iter().map(|pattern| format!("for {pattern}")));
        app.out.say(format!("{:width$}   {}   {}", name.unwrap_or(OWN_NAME), app.show(&root), facts.join(", ")));
        let error = backlog.as_ref().err().map(|error| format!("{error:#}"));
        repos.push(json!({ "name": name, "path": root, "remote": backlog.ok(), "read_only": read_only, "trusted": trusted, "projects": projects, "error": error }));
    }
    app.out.emit(json!({ "repos": repos }));
    Ok(Outcome::Done)
}

fn remove(app: &mut App, name: &str) -> Result<Outcome> {
    app.require_installed()?;
    let settings = app.config.repos.get(name).cloned();
    let settings =
        settings.with_context(|| format!("there is no repo called {name:?}: `memrepo repo list` shows their names"))?;
    let root = app.configured_path(&settings.path);
    drop(Session::edit(app)?);
    let unpushed =
        Repo::open(&root).and_then(|repo| Backlog::of(app, &repo)).ok().flatten().map_or(0, |backlog| backlog.unpushed);
    let origin = || Some(Repo::open(&root).ok()?.origin()?.url().to_owned());
    let former = app.authorized_remote(&root).map(str::to_owned).or_else(origin);
    let former = former.filter(|url| !app.config.former_remotes.contains(url));
    app.config.former_remotes.extend(former);
    app.config.repos.remove(name);
    app.authorize(&root, None);
    // Without this, what the harnesses hold for those projects would be collected into the user's own repo.
    let unrouted: Vec<String> =
        settings.projects.into_iter().filter(|pattern| !app.config.exclude.contains(pattern)).collect();
    app.config.exclude.extend(unrouted.iter().cloned());
    app.save_config()?;
    app.out.say(format!(
        "{} `{name}`. Its files stay in {}.",
        if app.dry_run { "Would remove" } else { "Removed" },
        app.show(&root)
    ));
    if !unrouted.is_empty() {
        app.out.say(format!(
            "Nothing is collected for {} until you route that to a repo, or take it out of `exclude` in config.toml.",
            unrouted.join(", ")
        ));
    }
    if unpushed > 0 {
        app.out.warn(format!(
            "`{name}` has commits that were never pushed: add it again and run `memrepo sync` to send them"
        ));
    }
    Session::edit(app)?.finish(json!({ "removed": name, "path": root, "excluded": unrouted }))
}
