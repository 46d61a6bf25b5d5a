//! Code projects: which one a folder belongs to, and where its memory is in the repo.

mod aliases;
pub mod gone;
mod proxy;
mod remotes;
mod splits;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, bail};

pub use self::aliases::ProjectAliases;
pub(crate) use self::aliases::relinked;
use self::remotes::Remotes;
pub use self::splits::{Split, UNITING};
use crate::format::{Frontmatter, hash};
use crate::remote_url::RemoteUrl;
use crate::repo::Snapshot;
use crate::ssh_hosts::SshHosts;
use crate::{RepoPath, Scope, atomic, real_path};

/// The frontmatter key in a project's `MEMORY.md` that says which project it is.
pub const KEY: &str = "project";
/// Its other addresses, with commas between them. A merge puts a rival value of `KEY` here too.
const ALSO: &str = "project-also";
const LOCAL: &str = "local-";

/// A project as it is found on this machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checkout {
    /// The real path of the main work tree, or of the folder itself where there is no Git.
    pub root: PathBuf,
    /// The normalised address of `origin`, else of the first remote.
    pub remote: Option<String>,
    /// That address as it was before an SSH alias or a short name in it was resolved.
    pub aliases: Vec<String>,
    /// The other remotes by the same name, such as the `upstream` of a fork.
    pub kin: Vec<String>,
    pub is_git: bool,
}

impl Checkout {
    /// The project that holds `dir`. Git's files are read directly, since libgit2 cannot open every repository.
    pub fn of(dir: &Path, hosts: &SshHosts) -> Option<Self> {
        let (root, git_dir) = locate(dir)?;
        let mut remotes = git_dir
            .as_deref()
            .and_then(Remotes::read)
            .map(|remotes| remotes.spellings(hosts))
            .unwrap_or_default()
            .into_iter();
        let mut aliases = remotes.next().unwrap_or_default();
        let remote = aliases.pop();
        let name = remote.as_deref().map(last_part);
        let kin = remotes.filter_map(|mut other| other.pop()).filter(|other| Some(last_part(other)) == name).collect();
        Some(Self { root, remote, aliases, kin, is_git: git_dir.is_some() })
    }

    /// The `root` of the project that holds `dir`.
    pub fn root_of(dir: &Path) -> Option<PathBuf> {
        locate(dir).map(|(root, _)| root)
    }

    /// Whether Git has a file, or a link or submodule in the place of its folder. Where Git cannot tell, it may have.
    pub fn tracks(&self, file: &str) -> bool {
        if !self.is_git {
            return false;
        }
        let Some(tracked) = self.tracked() else { return true };
        let file = PathBuf::from(file.to_lowercase());
        tracked.iter().any(|path| file.starts_with(String::from_utf8_lossy(path).to_lowercase()))
    }

    /// The paths in Git's index. Git itself is asked where libgit2 cannot open it, as with SHA-256 or a reftable.
    fn tracked(&self) -> Option<Vec<Vec<u8>>> {
        if let Ok(index) = git2::Repository::open(&self.root).and_then(|repo| repo.index()) {
            return Some(index.iter().map(|entry| entry.path).collect());
        }
        let listed = crate::repo::git::git_offline(&self.root).args(["ls-files", "-z"]).output().ok()?;
        let paths = listed.stdout.split(|byte| *byte == 0).filter(|path| !path.is_empty());
        listed.status.success().then(|| paths.map(<[u8]>::to_vec).collect())
    }

    /// Whether `root` is a work tree, and not a bare repository or a plain folder.
    pub fn has_work_tree(&self) -> bool {
        git_dir(&self.root).is_some_and(|dir| dir.join("HEAD").is_file())
    }

    pub fn git_dir(&self) -> PathBuf {
        git_dir(&self.root).unwrap_or_else(|| self.root.clone())
    }

    /// Every spelling of every remote. A fork's `upstream` says whose project it is.
    pub fn remotes(&self, hosts: &SshHosts) -> Vec<String> {
        Remotes::read(&self.git_dir()).map(|remotes| remotes.all(hosts)).unwrap_or_default()
    }

    /// The folders of its linked work trees, as Git has them on record.
    pub fn work_trees(&self) -> Vec<PathBuf> {
        let records = fs::read_dir(self.git_dir().join("worktrees")).into_iter().flatten().flatten();
        let tree = |record: PathBuf| {
            let dot_git = record.join(atomic::text_of(&record.join("gitdir"))?.trim());
            dot_git.parent().map(|tree| real_path(tree).unwrap_or_else(|| tree.to_owned()))
        };
        records.filter_map(|record| tree(record.path())).collect()
    }

    /// Every address that its main remote has or may have.
    pub fn addresses(&self) -> Vec<String> {
        let guesses = self.remote.iter().flat_map(|remote| proxy::guesses(remote));
        self.remote.iter().chain(&self.aliases).cloned().chain(guesses).collect()
    }

    /// Whether a project with these keys is this one, but for a forge that a proxy hides on one side.
    /// Once the project is known to be `github.com/acme/shop`, a checkout of `gitlab.com/acme/shop` is another.
    fn is_proxied(&self, held: &[String]) -> bool {
        let Some(remote) = &self.remote else { return false };
        let is_open = proxy::lacks_forge(remote) || held.iter().all(|key| proxy::lacks_forge(key));
        is_open && held.iter().any(|key| proxy::may_be_one(remote, key))
    }

    /// Whether a folder under `projects/` has its name, as one that was made by hand would: `projects/shop/`.
    pub fn goes_by(&self, scope: &Scope) -> bool {
        let Scope::Project(folder) = scope else { return false };
        let places = self.remote.iter().map(Path::new).chain([self.root.as_path()]);
        places.filter_map(Path::file_name).any(|name| name.eq_ignore_ascii_case(folder))
    }

    /// Every key that the repo may know it by, the present one first.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.remote.iter().chain(&self.aliases).cloned().chain(std::iter::once_with(|| self.local_key()))
    }

    /// Whether a key is one of `keys`. This is asked of every pair of project and checkout, so it copies none.
    pub fn has_key(&self, key: &str) -> bool {
        let is_remote = self.remote.iter().chain(&self.aliases).any(|own| own == key);
        is_remote || (key.starts_with(LOCAL) && key == self.local_key())
    }

    /// What identifies it in the repo.
    pub fn key(&self) -> String {
        self.remote.clone().unwrap_or_else(|| self.local_key())
    }

    /// Without a remote, a project is this folder on this machine and nothing else.
    fn local_key(&self) -> String {
        static MACHINE: LazyLock<String> = LazyLock::new(machine_name);
        let place = [MACHINE.as_bytes(), self.root.as_os_str().as_encoded_bytes()].join(&0);
        format!("{LOCAL}{:016x}", hash(&place))
    }

    fn folder_name(&self) -> String {
        folder_name(self.remote.as_ref().map_or(self.root.as_path(), Path::new), &self.key())
    }
}

fn last_part(address: &str) -> &str {
    address.rsplit('/').next().unwrap_or(address)
}

/// The name of a new folder for a project. The hash keeps two projects apart when two machines add them at once.
fn folder_name(place: &Path, key: &str) -> String {
    let name = place.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let name: String = if words.is_empty() { "project".into() } else { words.join("-").chars().take(40).collect() };
    format!("{name}-{:06x}", hash(key.as_bytes()) >> 40)
}

/// The root of the project that holds `dir`, and its Git folder if it has one.
fn locate(dir: &Path) -> Option<(PathBuf, Option<PathBuf>)> {
    let dir = real_path(dir).filter(|dir| dir.is_dir())?;
    let Some((top, git_dir)) = dir.ancestors().find_map(|top| Some((top, git_dir(top)?))) else {
        return Some((dir, None));
    };
    // A linked work tree belongs to the checkout, or the bare repository, that it was made from.
    let common = atomic::text_of(&git_dir.join("commondir")).and_then(|path| real_path(&git_dir.join(path.trim())));
    let root = match &common {
        Some(common) if common.ends_with(".git") => common.parent()?,
        Some(common) => common,
        None => top,
    };
    Some((root.to_owned(), Some(common.unwrap_or(git_dir))))
}

fn git_dir(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.join("HEAD").exists() {
        return Some(dot_git);
    }
    Some(top.join(atomic::text_of(&dot_git)?.strip_prefix("gitdir:")?.trim()))
}

fn machine_name() -> String {
    #[cfg(unix)]
    let name = fs::read_to_string("/etc/machine-id")
        .ok()
        .filter(|id| !id.trim().is_empty())
        .unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into_owned());
    #[cfg(not(unix))]
    let name = std::env::var("COMPUTERNAME").unwrap_or_default();
    name
}

/// The keys in the frontmatter of a project's `MEMORY.md`, the main one first.
pub(crate) fn keys_in(front: &Frontmatter) -> Vec<String> {
    let Some(main) = front.get(KEY) else { return Vec::new() };
    let lists: Vec<String> =
        front.keys().filter(|key| key.starts_with(ALSO)).filter_map(|key| front.get(key)).collect();
    let keys = [main.as_str()].into_iter().chain(lists.iter().flat_map(|list| list.split(',')));
    keys.map(|key| RemoteUrl::parse(key.trim()).normalised()).filter(|key| !key.is_empty()).collect()
}

/// Makes `main` the project's key, and keeps the other addresses, which another machine may know it by.
pub(crate) fn set_keys(front: &mut Frontmatter, main: &str, mut others: Vec<String>) {
    others.retain(|key| key != main && !key.starts_with(LOCAL));
    others.sort();
    others.dedup();
    let lists: Vec<String> = front.keys().filter(|key| key.starts_with(ALSO)).map(str::to_owned).collect();
    lists.iter().for_each(|list| front.remove(list));
    front.set(KEY, main);
    if !others.is_empty() {
        front.set(ALSO, &others.join(", "));
    }
}

/// The projects that a repo holds, each as its scope and the keys in its `MEMORY.md`.
#[derive(Debug, Default)]
pub struct Projects {
    all: Vec<(Scope, Vec<String>)>,
    /// The places of those with each key.
    by_key: HashMap<String, Vec<usize>>,
    by_scope: HashMap<Scope, usize>,
    /// The places of those that have only been seen behind a proxy.
    without_forge: Vec<usize>,
}

impl Projects {
    /// From each project's `MEMORY.md` and its frontmatter.
    pub fn new(files: impl IntoIterator<Item = (RepoPath, Frontmatter)>) -> Self {
        let mut projects = Self::default();
        for (path, front) in files {
            let (keys, at) = (keys_in(&front), projects.all.len());
            if keys.is_empty() {
                continue;
            }
            for key in &keys {
                projects.by_key.entry(key.clone()).or_default().push(at);
            }
            if keys.iter().all(|key| proxy::lacks_forge(key)) {
                projects.without_forge.push(at);
            }
            projects.by_scope.insert(path.scope(), at);
            projects.all.push((path.scope(), keys));
        }
        projects
    }

    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut files = Vec::new();
        for path in snapshot.paths().filter(|path| is_project_index(path)) {
            files.push((path.clone(), snapshot.frontmatter(path)?));
        }
        Ok(Self::new(files))
    }

    /// Where a checkout's memory is, if the repo has any. One that has gained a remote keeps its folder, and a fork
    /// with no memory of its own has that of the project which it was made from.
    pub fn find(&self, checkout: &Checkout) -> Option<&Scope> {
        if let Some(at) = checkout.keys().chain(checkout.kin.iter().cloned()).find_map(|key| self.holders(&key).next())
        {
            return Some(&self.all[at].0);
        }
        let mut proxied = self.all.iter().filter(|(_, held)| checkout.is_proxied(held));
        match (proxied.next(), proxied.next()) {
            (Some((scope, _)), None) => Some(scope),
            _ => None,
        }
    }

    fn holders(&self, key: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.by_key.get(key).into_iter().flatten().copied()
    }

    /// Every folder that has one of a checkout's keys. There is one at most, unless they await uniting.
    pub fn all_of(&self, checkout: &Checkout) -> Vec<Scope> {
        let mut own: BTreeSet<usize> = checkout.keys().flat_map(|key| self.holders(&key)).collect();
        own.extend(self.without_forge.iter().filter(|at| names_forge_of(checkout, &self.all[**at].1)));
        own.into_iter().map(|at| self.all[at].0.clone()).collect()
    }

    /// The keys in a project's `MEMORY.md`, the main one first.
    pub fn keys_of(&self, scope: &Scope) -> &[String] {
        self.by_scope.get(scope).map_or(&[], |at| &self.all[*at].1)
    }

    pub fn with_any_key(&self, keys: &[String]) -> Option<&Scope> {
        keys.iter().flat_map(|key| self.holders(key)).min().map(|at| &self.all[at].0)
    }

    /// Every project's folder, with its keys.
    pub fn iter(&self) -> impl Iterator<Item = (&Scope, &[String])> {
        self.all.iter().map(|(scope, keys)| (scope, &keys[..]))
    }

    /// What people call a project: the end of its address, or else its folder's name.
    pub fn name_of<'a>(&'a self, scope: &'a Scope) -> &'a str {
        match self.keys_of(scope).first() {
            Some(key) if !key.starts_with(LOCAL) => last_part(key),
            _ => plain_name(scope),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Where a checkout's memory is or would go.
    pub fn scope(&self, checkout: &Checkout) -> Scope {
        self.find(checkout).cloned().unwrap_or_else(|| Scope::Project(checkout.folder_name()))
    }
}

/// Whether the checkout has the full address of a project that was first seen behind a proxy.
fn names_forge_of(checkout: &Checkout, held: &[String]) -> bool {
    checkout.is_proxied(held) && !checkout.remote.as_deref().is_some_and(proxy::lacks_forge)
}

/// The name of a project's folder, without the hash that memrepo gives it.
pub fn plain_name(scope: &Scope) -> &str {
    let Scope::Project(folder) = scope else { return "" };
    let is_hash = |end: &str| end.len() == 6 && end.bytes().all(|byte| byte.is_ascii_hexdigit());
    folder.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(folder, |(name, _)| name)
}

/// Whether a key is that of a project with no remote.
pub fn is_local(key: &str) -> bool {
    key.starts_with(LOCAL)
}

pub fn is_project_index(path: &RepoPath) -> bool {
    path.as_str().ends_with("/MEMORY.md") && path.is_in_project() && path.within_scope() == "MEMORY.md"
}

impl Snapshot {
    /// Gives this repo a folder for the project that `other` has at `scope`, unless it has one, and returns that folder.
    pub fn open_project_of(&mut self, other: &Self, scope: &Scope) -> Result<Scope> {
        let keys = Projects::of(other)?.keys_of(scope).to_vec();
        if let Some(held) = Projects::of(self)?.with_any_key(&keys) {
            return Ok(held.clone());
        }
        let index = scope.memory_file();
        if self.exists(&index) {
            bail!(
                "{} is another project's folder there: rename one of the two, and run `memrepo commit`",
                scope.prefix()
            );
        }
        self.ensure_note(&index)?;
        let front = other.frontmatter(&index)?;
        if !front.is_empty() {
            self.set_frontmatter(&index, &front)?;
        }
        Ok(scope.clone())
    }

    /// Lets a project be found by one more key. The others stay, for the machines that still have it at the old path.
    pub fn add_project_key(&mut self, scope: &Scope, key: &str) -> Result<()> {
        let path = scope.memory_file();
        let mut front = self.editable(&path)?.frontmatter();
        let others = front.get(ALSO).into_iter().chain([key.to_owned()]).collect::<Vec<_>>().join(", ");
        front.set(ALSO, &others);
        self.set_frontmatter(&path, &front)
    }

    /// Makes sure that a project has a `MEMORY.md` which names it by its current key.
    pub fn open_project(&mut self, scope: &Scope, checkout: &Checkout) -> Result<()> {
        let path = scope.memory_file();
        if !self.exists(&path)
            && let Some((sealed, obstacle)) = self.sealed().find(|(sealed, _)| is_project_index(sealed))
        {
            // A second folder for the same project might not be encrypted.
            bail!("cannot tell whether {sealed} is this project's, since {obstacle}");
        }
        self.ensure_note(&path)?;
        let mut front = self.editable(&path)?.frontmatter();
        let held = keys_in(&front);
        // A name with a dot may be the real one elsewhere. One without means something on this machine only.
        let is_portable = |key: &&String| key.split('/').next().is_some_and(|host| host.contains('.'));
        let wanted: Vec<String> =
            checkout.aliases.iter().filter(is_portable).cloned().chain([checkout.key()]).collect();
        let is_its_own = || {
            held.first().is_none_or(|key| key.starts_with(LOCAL))
                || held.iter().any(|key| checkout.has_key(key))
                || names_forge_of(checkout, &held)
        };
        if !wanted.iter().all(|key| held.contains(key)) && is_its_own() {
            let main = if held.contains(&checkout.key()) { held[0].clone() } else { checkout.key() };
            set_keys(&mut front, &main, [held, wanted].concat());
            self.set_frontmatter(&path, &front)?;
        }
        Ok(())
    }
}
