//! A harness that the user describes in `config.toml`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use memrepo_memory::RepoPath;
use serde::Deserialize;

use crate::{Adapter, Budget, Context, Env, FileSpec, Layout, Root, Shape, Skills, Unit, find, gates};

/// Markdown in a file with one of these endings would stop the harness from starting.
const SETTINGS: [&str; 6] = ["json", "jsonc", "json5", "toml", "yaml", "yml"];

/// A table under `[declare]`. Paths start at the home.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    /// A file that is wholly ours.
    file: Option<PathBuf>,
    /// A file of the user's that gets a marked block.
    block: Option<PathBuf>,
    /// How many characters of that file the harness loads.
    limit: Option<usize>,
    skills: Option<PathBuf>,
}

pub struct Declared {
    name: String,
    declaration: Declaration,
    /// Serves as its root, which must stay the same when the user names another file.
    config_file: PathBuf,
    /// The name of the template that the user may have written for it.
    own_template: String,
}

impl Declared {
    pub fn new(name: &str, declaration: &Declaration, config_file: &Path) -> Result<Self> {
        let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        // `learned/NAME-import.md` is where a folder called NAME is imported to.
        if !is_plain || name.ends_with("-import") || name == "shared" || RepoPath::topic(name).is_err() {
            bail!("that cannot be a harness's name: use small letters, digits and `-`, as in `my-agent`");
        }
        if crate::adapter(name).is_some() {
            bail!("{name} is built in: take the declaration out, or give it another name");
        }
        let ((Some(path), None) | (None, Some(path))) = (&declaration.file, &declaration.block) else {
            bail!("give either `file`, for a file that is memrepo's alone, or `block`, for one that has your text too");
        };
        if path.file_name().is_none() || path == Path::new("~") {
            bail!("{:?} names no file: give the one that the harness loads in every conversation", path.display());
        }
        if path.extension().is_some_and(|ending| SETTINGS.iter().any(|settings| ending.eq_ignore_ascii_case(settings)))
        {
            bail!("{} holds settings, and the digest is Markdown: give a file of instructions", path.display());
        }
        Ok(Self { declaration: declaration.clone(), ..Self::withdrawn(name, config_file) })
    }

    /// One whose declaration has gone. It lists no file, so ours are taken out of those that the ledger knows.
    pub fn withdrawn(name: &str, config_file: &Path) -> Self {
        Self {
            name: name.to_owned(),
            declaration: Declaration::default(),
            config_file: config_file.to_owned(),
            own_template: format!("{name}/digest"),
        }
    }

    /// Adapters last as long as the program does.
    pub fn leak(self) -> &'static dyn Adapter {
        let declared: &'static Self = Box::leak(Box::new(self));
        Box::leak(Box::new(declared))
    }

    fn template(&self) -> &str {
        let own = self.config_file.with_file_name("templates").join(format!("{}.hbs", self.own_template));
        if own.is_file() { &self.own_template } else { "shared/digest" }
    }
}

impl Adapter for &'static Declared {
    fn name(&self) -> &'static str {
        &self.name
    }

    /// The declaration is the user's word that it is here.
    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let env = Env { expects_harness: true, ..env.clone() };
        find::sole_root(&env, named, &self.name, &self.name, Root::at(&self.config_file))
    }

    fn describe(&self, _: &Root, context: &Context) -> Result<Layout> {
        let Declaration { file, block, limit, skills } = &self.declaration;
        let from_home = |path: &PathBuf| context.env.home.join(context.env.expand_home(path));
        let shape = if file.is_some() { Shape::Owned } else { Shape::Block { at_top: false } };
        let limits = Vec::from_iter(limit.map(|limit| Budget::new(limit, Unit::Utf16)));
        let path = file.as_ref().or(block.as_ref()).map(from_home);
        Ok(Layout {
            skills: skills.as_ref().map(|dir| Skills::new(from_home(dir), [])),
            files: Vec::from_iter(path.map(|path| FileSpec::digest(path, shape, self.template(), limits))),
            ..Layout::default()
        })
    }

    /// Nobody has seen what it expands, so it is spared all that others are known to. `#[[file:path]]` is Kiro's.
    fn admit(&self, text: &str) -> Result<String, &'static str> {
        if gates::has_substitution(text) || text.contains("#[[") {
            return Err("the harness may put a variable or a file in the place of a part of it");
        }
        Ok(gates::escape_imports(text))
    }
}
