//! What every command starts from: the environment, the options and the config.

pub mod config;
mod declared;
pub mod grant;
pub mod migrate;
mod options;
pub mod output;
pub mod remotes;
pub mod routing;
mod selector;
pub mod setting;
mod travel;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail};
use memrepo_adapters::Env;
use memrepo_memory::project::Checkout;
use memrepo_memory::real_path;
use memrepo_memory::screen::Waivers;
use memrepo_memory::shell;
use memrepo_memory::ssh_hosts::SshHosts;

use self::config::{Config, OtherRepo};
pub use self::options::Options;
use self::output::Output;
pub use self::selector::Selector;

pub struct App {
    pub env: Env,
    pub out: Output,
    pub yes: bool,
    pub dry_run: bool,
    pub config: Config,
    pub config_dir: PathBuf,
    pub state_dir: PathBuf,
    /// The user's own memory repo, or the one given with `--repo`.
    pub repo: PathBuf,
    pub ssh_hosts: SshHosts,
    pub travel: travel::Travel,
    real_home: PathBuf,
    /// That of the project which the command runs in.
    project_root: OnceLock<Option<PathBuf>>,
    /// Where the config's paths lead. They are asked for often, and each answer takes a system call for every folder.
    configured: Mutex<BTreeMap<String, PathBuf>>,
}

impl App {
    pub fn new(options: Options) -> Result<Self> {
        let home = folder_in("USERPROFILE")
            .or_else(dirs::home_dir)
            .context("cannot tell where the home folder is: set HOME")?;
        let cwd = std::env::current_dir().unwrap_or_else(|_| home.clone());
        let env = Env { home, cwd, vars: std::env::vars_os().collect(), expects_harness: false };
        let own = |base: Option<PathBuf>| base.unwrap_or_else(|| env.home.clone()).join("memrepo");
        let config_dir = own(folder_in("APPDATA").or_else(dirs::config_dir));
        let state_dir = own(folder_in("LOCALAPPDATA").or_else(dirs::state_dir).or_else(dirs::data_local_dir));
        let config = Config::load(&config_dir)?;
        let repo = options.repo.or_else(|| env.path("MEMREPO_DIR")).map(|path| env.expand(path));
        let repo = repo.or_else(|| config.repo.as_ref().map(|path| env.home.join(env.expand_home(path))));
        let repo = resolved(&repo.unwrap_or_else(|| env.home.join("agent-memory")));
        Waivers { harmless: config.harmless.clone(), repo: repo.clone() }.enact();
        let mut app = Self {
            travel: travel::Travel::default(),
            real_home: resolved(&env.home),
            ssh_hosts: SshHosts::under(&env.home),
            project_root: OnceLock::new(),
            configured: Mutex::default(),
            env,
            out: Output { json: options.json, is_interim: false },
            yes: options.yes,
            dry_run: options.dry_run,
            config,
            config_dir,
            state_dir,
            repo,
        };
        app.begin_travel();
        Ok(app)
    }

    /// A path from the config, where a relative one starts at the home.
    pub fn configured_path(&self, path: &str) -> PathBuf {
        let resolve = || resolved(&self.env.home.join(self.env.expand_home(path)));
        let mut known = self.configured.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(path.to_owned()).or_insert_with(resolve).clone()
    }

    /// Whether `repo` is the one that this machine's harnesses are served from.
    pub fn is_installed(&self) -> bool {
        self.config.repo.as_ref().is_some_and(|path| self.configured_path(path) == self.repo)
    }

    pub fn require_installed(&self) -> Result<()> {
        match &self.config.repo {
            _ if self.is_installed() => Ok(()),
            Some(other) => bail!(
                "the harnesses here are served from {other}, not {}: leave out `--repo`, or switch with `memrepo install --repo {}`",
                self.show(&self.repo),
                self.quote(&self.repo)
            ),
            None => bail!("memrepo is not installed here yet: run `memrepo install`, or `memrepo restore URL`"),
        }
    }

    /// For the commands that read any folder, installed or not.
    pub fn require_folder(&self) -> Result<()> {
        if !self.repo.is_dir() {
            bail!(
                "there is no folder at {}: name one with `--repo`, or run `memrepo install` to create it",
                self.show(&self.repo)
            );
        }
        Ok(())
    }

    /// The further repos, by name. They go with the installed repo only.
    pub fn other_repos(&self) -> impl Iterator<Item = (&String, PathBuf, &OtherRepo)> {
        let applies = self.config.repo.is_none() || self.is_installed();
        self.config
            .repos
            .iter()
            .filter(move |_| applies)
            .map(|(name, other)| (name, self.configured_path(&other.path), other))
    }

    /// The address that the user authorized for the repo at `root`.
    pub fn authorized_remote(&self, root: &Path) -> Option<&str> {
        self.config.remotes.iter().find(|(path, _)| self.configured_path(path) == root).map(|(_, url)| url.as_str())
    }

    /// Whether the user has agreed to a folder of notes. It counts by where it leads, since a link can be changed.
    pub fn allows_folder(&self, dir: &Path) -> bool {
        let real = resolved(dir);
        self.config.folders.iter().any(|allowed| self.configured_path(allowed) == real)
    }

    /// Allows a folder in the config as it will next be saved.
    pub fn allow_folder(&mut self, dir: &Path) {
        if !self.allows_folder(dir) {
            self.config.folders.push(self.show(&resolved(dir)));
        }
    }

    /// Writes what changed in the config, keeping the user's comments. A dry run writes nothing.
    pub fn save_config(&mut self) -> Result<()> {
        if !self.dry_run && (self.config.is_changed() || self.config.is_outdated) {
            for remark in self.config.write(&self.config_dir)? {
                self.out.warn(remark);
            }
        }
        Ok(())
    }

    /// Rewrites a config in an earlier format. One that cannot be written, as under a dotfile manager, is read as if it were.
    pub fn migrate_config(&mut self) {
        if self.config.is_outdated {
            let before = self.config.clone();
            if self.save_config().is_err() {
                self.config = before;
            }
        }
    }

    /// The code project that the command runs in. A memory repo is none.
    pub fn checkout(&self) -> Option<Checkout> {
        Checkout::of(&self.env.cwd, &self.ssh_hosts).filter(|checkout| !self.is_memory(&checkout.root))
    }

    pub fn runs_in(&self, checkout: &Checkout) -> bool {
        self.project_root.get_or_init(|| Checkout::root_of(&self.env.cwd)).as_ref() == Some(&checkout.root)
    }

    /// Whether a real path lies in one of the memory repos.
    pub fn is_memory(&self, path: &Path) -> bool {
        path.starts_with(&self.repo) || self.other_repos().any(|(_, root, _)| path.starts_with(root))
    }

    /// A path as people read it.
    pub fn show(&self, path: &Path) -> String {
        let from_real_home = path.strip_prefix(&self.real_home).ok().map(|rest| self.env.home.join(rest));
        self.env.abbreviate(from_real_home.as_deref().unwrap_or(path))
    }

    /// A path as one word of a command that a message advises.
    pub fn quote(&self, path: &Path) -> String {
        shell::path(self.show(path))
    }

    /// The harness in whose shell this command runs, where it can be told.
    pub fn caller(&self) -> Option<&'static str> {
        let is_caller = |adapter: &&&dyn memrepo_adapters::Adapter| {
            adapter.shell_variables().iter().any(|name| self.env.var(name).is_some())
        };
        memrepo_adapters::ADAPTERS.iter().find(is_caller).map(|adapter| adapter.name())
    }

    /// Asks a question that `--yes` answers. Without a terminal it is an error that names the flag.
    pub fn confirm(&self, question: &str) -> Result<()> {
        if self.yes || self.dry_run {
            return Ok(());
        }
        if !self.out.can_ask() {
            bail!("nothing was changed, since there is no terminal to ask on: pass `--yes` to go ahead");
        }
        if !self.out.agrees(question) {
            bail!("nothing was changed");
        }
        Ok(())
    }
}

/// The folder that one of Windows's variables names. The harnesses go by these, while `dirs` asks the system.
fn folder_in(variable: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(std::env::var_os(variable)?);
    (cfg!(windows) && folder.is_absolute()).then_some(folder)
}

/// A path with every link followed, a dangling one too, whether or not its end exists yet.
pub fn resolved(path: &Path) -> PathBuf {
    fn follow(path: &Path, hops: usize) -> PathBuf {
        if let Some(real) = real_path(path) {
            return real;
        }
        match (path.parent(), path.file_name(), std::fs::read_link(path)) {
            (Some(parent), _, Ok(target)) if hops > 0 => follow(&parent.join(target), hops - 1),
            (Some(parent), Some(name), _) => follow(parent, hops).join(name),
            _ => path.to_owned(),
        }
    }
    follow(path, 16)
}
