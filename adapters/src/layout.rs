//! The words in which an adapter describes a harness to the installer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use memrepo_memory::RepoPath;
use memrepo_memory::project::Checkout;
use serde::{Deserialize, Serialize};

use crate::{Budget, Carrier, Env, NoteFormat};

/// One profile, agent or installation of a harness. The ledger stores it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Root {
    /// The folder that the harness keeps it in.
    pub dir: PathBuf,
    /// What follows the colon in `hermes:work`; none for the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The user asked for it by name, which is consent where a harness uploads its memory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_name: bool,
    /// Other paths that the environment decided when it was found, under keys of the adapter's choosing.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub paths: BTreeMap<String, PathBuf>,
}

impl Root {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), ..Self::default() }
    }

    pub(crate) fn with(mut self, key: &str, path: PathBuf) -> Self {
        self.paths.insert(key.to_owned(), path);
        self
    }
}

/// What an adapter may know besides its own harness.
pub struct Context<'a> {
    pub env: &'a Env,
    /// The code projects known on this machine.
    pub checkouts: &'a [Checkout],
    /// The command that runs memrepo, not quoted: its name, or an absolute path.
    pub tool: &'a str,
    /// The names of the harnesses being served.
    pub served: &'a [String],
    /// The user wants the digest in the prompt, by a way that the adapter does not take unasked.
    pub inline: bool,
    /// The user wants each project's briefing in its checkout.
    pub in_projects: bool,
}

impl<'a> Context<'a> {
    /// For finding out where a harness keeps its memory, with no thought of writing there.
    pub fn for_reading(env: &'a Env, checkouts: &'a [Checkout]) -> Self {
        Self { env, checkouts, tool: "memrepo", served: &[], inline: false, in_projects: false }
    }
}

/// Everything that is read or written in one root.
#[derive(Debug, Default)]
pub struct Layout {
    /// Why its memory cannot be served yet, and what to do. Only the skill is installed meanwhile.
    pub waiting: Option<String>,
    /// The setting of its own that lets people other than its owner talk to it.
    pub audience: Option<String>,
    /// Other harnesses' files that it loads when it runs in the home folder, as a chat gateway does.
    pub overhears: Vec<PathBuf>,
    pub skills: Option<Skills>,
    pub files: Vec<FileSpec>,
    /// The folders of notes that its settings tell it not to load.
    pub switched_off: Vec<PathBuf>,
    /// A file that it fills with the descriptions of those of `files` that lie in its folder or below.
    pub index_of_files: Option<PathBuf>,
    /// Files of the user's that it loads in every conversation. If another harness's digest is in one, it gets no second.
    pub also_loads: Vec<PathBuf>,
    /// What those files have it load in turn. That may be anybody's, and so is not taken for the user's rules.
    pub included: Vec<PathBuf>,
    /// The text around our block is the agent's own, and not rules that the user wrote.
    pub block_is_in_agents_file: bool,
    /// Those of `files` that the user writes by hand. What leaves one is archived, however much goes at once.
    pub masters: Vec<PathBuf>,
    /// Where the digest goes with `inline = true`, if that is not one of `files`.
    pub inline: Option<Inline>,
    /// Where a project's briefing goes with `--in-projects`.
    pub briefing: Option<Channel>,
    /// Folders in which it may start new files of memory. A part that is `*` stands for every name.
    pub watched: Vec<PathBuf>,
    pub copies: Option<Copies>,
    pub projects: Vec<ProjectFolder>,
    /// Folders of project memory that match no known checkout, or more than one.
    pub unmatched: Vec<PathBuf>,
    /// Those of them that several projects save in.
    pub shared: Vec<PathBuf>,
    /// Memory that it keeps inside checkouts, each with its checkout. A clone can bring such files, so only `import` reads them.
    pub in_checkouts: Vec<(PathBuf, Checkout)>,
    pub fixed: Vec<Fixed>,
    /// What its config must say for it to load our files.
    pub settings: Vec<JsonEdit>,
    /// What `--allow-writes` adds.
    pub grants: Vec<Grant>,
    /// Why it adds nothing, where the harness does ask before each command.
    pub no_grant: Option<&'static str>,
    /// A Git work tree. Files under it are read from `HEAD` and written by one `git commit`.
    pub git: Option<PathBuf>,
    /// Why nothing may be written just now. Reading goes on.
    pub busy: Option<String>,
    /// Files that a model regenerates, which only `import` reads.
    pub imports: Vec<PathBuf>,
    /// What `install` promises to leave alone, in a few words each.
    pub untouched: Vec<&'static str>,
    /// Things the user should know, shown by `install` and `status`.
    pub notes: Vec<String>,
}

impl Layout {
    /// The files that it loads in every conversation, and that are not among `files` on that account.
    pub fn all_loaded(&self) -> impl Iterator<Item = &PathBuf> {
        self.also_loads.iter().chain(&self.included)
    }

    /// The user-wide files that are there, in which the user writes rules for it.
    pub fn instructions(&self) -> Vec<PathBuf> {
        let with_block = self.files.iter().filter(|spec| spec.shape.is_block() && !self.block_is_in_agents_file);
        let all: BTreeSet<&PathBuf> = with_block.map(|spec| &spec.path).chain(&self.also_loads).collect();
        all.into_iter().filter(|file| file.is_file()).cloned().collect()
    }
}

#[derive(Debug)]
pub struct Skills {
    /// Our skill goes in `memrepo/` under this folder.
    pub dir: PathBuf,
    /// Other places where this harness would load a skill named `memrepo` from, such as an enabled
    /// plugin or a second skills folder. If one holds a `SKILL.md`, we add no second copy.
    pub elsewhere: Vec<PathBuf>,
}

/// A file that holds memory. Every one is collected from, and those with an `outlet` are written too.
/// A path may appear twice, once as `Block` and once as `Markdown` for the text around the block.
#[derive(Clone, Debug)]
pub struct FileSpec {
    pub path: PathBuf,
    pub shape: Shape,
    pub outlet: Option<Outlet>,
    /// Whether an entry that the repo forgets or corrects may be changed here.
    pub writable: bool,
}

impl FileSpec {
    /// An outlet that carries the digest.
    pub(crate) fn digest(path: PathBuf, shape: Shape, template: &'static str, limits: Vec<Budget>) -> Self {
        Self { path, shape, outlet: Some(Outlet { template, limits, entries: true }), writable: true }
    }

    /// A file in a folder of [`Copies`].
    pub fn copy(path: PathBuf) -> Self {
        Self { path, shape: Shape::Owned, outlet: None, writable: true }
    }

    /// The harness's own Markdown.
    pub fn native(path: PathBuf, writable: bool) -> Self {
        Self { path, shape: Shape::Markdown, outlet: None, writable }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// The whole file is ours.
    Owned,
    /// A marked block in somebody else's file. The text around it is never read as memory.
    Block { at_top: bool },
    /// Plain entries with `separator` on a line between them. Writers hold an exclusive lock on `lock`.
    List { separator: String, lock: PathBuf },
    /// The harness's own Markdown.
    Markdown,
}

impl Shape {
    /// A file can be listed twice: for our block, and the text around it.
    pub fn is_block(&self) -> bool {
        matches!(self, Self::Block { .. })
    }
}

#[derive(Clone, Debug)]
pub struct Outlet {
    /// Its name under `templates/`, without `.hbs`. For a list, it renders the pointer to the repo.
    pub template: &'static str,
    /// What the harness allows for the whole file, others' text included.
    pub limits: Vec<Budget>,
    /// Whether entries go here, or only the preamble or pointer.
    pub entries: bool,
}

/// A setting of the user's whose text the harness puts into every prompt. Our marked block goes after their own text.
#[derive(Debug)]
pub struct Inline {
    pub path: PathBuf,
    pub carrier: Carrier,
    pub outlet: Outlet,
    /// Stands in for [`Adapter::admit`](crate::Adapter::admit), since the text takes another way to the model.
    pub admit: fn(&str) -> Result<String, &'static str>,
}

/// A file in a checkout that the harness loads in that project, beside the team's and the user's own instructions.
#[derive(Clone, Debug)]
pub struct Channel {
    /// From the checkout's root. The first that neither the team nor the user has taken is used.
    pub names: &'static [&'static str],
    pub carrier: Carrier,
    pub template: &'static str,
    /// Something of the user's that such a file would hide, so that none is written.
    pub would_hide: Option<String>,
    /// When the harness loads it, if not always.
    pub condition: Option<&'static str>,
}

impl Channel {
    pub(crate) fn markdown(names: &'static [&'static str]) -> Self {
        Self { names, carrier: Carrier::Markdown, template: "shared/briefing", would_hide: None, condition: None }
    }
}

/// A folder of ours that holds copies of the user-wide notes, for the harness's own search or file tools.
#[derive(Debug)]
pub struct Copies {
    pub dir: PathBuf,
    /// Renders one copy from `path`, `name` and `body`.
    pub template: &'static str,
    /// The copy's `/`-separated path under `dir`, which ends in `.md`.
    pub name: fn(&RepoPath) -> String,
    /// A file under `dir` that lists the copies, and its template, which gets `names`.
    pub index: Option<(&'static str, &'static str)>,
    /// For each copy.
    pub limits: Vec<Budget>,
    pub max_files: usize,
    /// For all of them together.
    pub max_bytes: usize,
}

/// A folder of notes under an index, which maps both ways to `projects/<name>/`.
#[derive(Clone, Debug)]
pub struct ProjectFolder {
    pub checkout: Checkout,
    /// It need not exist yet.
    pub dir: PathBuf,
    /// The folder of the checkout that it is for, where a harness has one for each that it is started in.
    pub part: Option<String>,
    pub chosen_by: ChosenBy,
    pub format: &'static dyn NoteFormat,
    /// For the index.
    pub limits: Vec<Budget>,
    /// A file that must hold the checkout's path for the harness to find the folder, and that it has not made itself.
    pub marker: Option<PathBuf>,
}

/// How a harness names a project.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProjectTag {
    Remote(String),
    Folder(PathBuf),
}

/// Who decided where a folder of notes is. Any but the harness's own may hold files that are no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChosenBy {
    Harness,
    /// A setting or a link of the user's.
    User,
    /// A file that came with the checkout, and so may be a stranger's.
    Project,
}

/// A file of ours that holds no memory.
#[derive(Debug)]
pub struct Fixed {
    pub path: PathBuf,
    pub template: &'static str,
}

#[derive(Debug)]
pub enum Grant {
    File(Fixed),
    Json(JsonEdit),
}

/// Strings to add at `keys` in a JSON file of the user's.
#[derive(Debug)]
pub struct JsonEdit {
    pub path: PathBuf,
    pub keys: &'static [&'static str],
    pub values: Vec<String>,
    /// With this, the strings are no members of an array, but patterns: keys of an object that each have this value.
    /// The last pattern that matches decides, and a lone `"ask"` in the object's place is short for `{"*": "ask"}`.
    pub verdict: Option<&'static str>,
}

impl JsonEdit {
    pub(crate) fn list(path: PathBuf, keys: &'static [&'static str], values: Vec<String>) -> Self {
        Self { path, keys, values, verdict: None }
    }

    pub(crate) fn rules(
        path: PathBuf,
        keys: &'static [&'static str],
        patterns: Vec<String>,
        verdict: &'static str,
    ) -> Self {
        Self { path, keys, values: patterns, verdict: Some(verdict) }
    }
}
