//! Harnesses that need only a file and a skills folder. Each is a row of `table.rs`, or a user's declaration.

mod declared;
mod table;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::declared::{Declaration, Declared};
pub use self::table::{CLINE, COPILOT, CURSOR};
use crate::{Adapter, Context, Env, FileSpec, Layout, Root, Shape, Skills, Store, find, skills};

/// The key of [`Root::paths`] that is there if the row's `variable` was set.
const MOVED: &str = "moved";

/// A path in a row starts at the harness's folder, or with `~/` at the home.
pub struct Simple {
    name: &'static str,
    programs: &'static [&'static str],
    /// Its folder, from the home.
    dir: &'static str,
    /// The variable that names another folder.
    variable: Option<&'static str>,
    /// The file of ours that it loads in every conversation.
    file: &'static str,
    template: &'static str,
    /// Other files that it loads, which another harness's digest may be in.
    also_loads: &'static [&'static str],
    /// Its [`Adapter::admit_shared`], for those files.
    admit_shared: fn(&str) -> Result<String, &'static str>,
    /// It reads `~/.agents/skills` even while `variable` is set.
    always_shares_skills: bool,
    /// Folders of skills that it reads, besides that one and its own `skills/`.
    other_skills: &'static [&'static str],
    reads_claude_skills: bool,
    shell_variables: &'static [&'static str],
    conversations: fn(&Path) -> Vec<Store>,
    untouched: &'static [&'static str],
    notes: &'static [&'static str],
}

impl Simple {
    /// What a row has unless it says otherwise.
    const USUAL: Self = Self {
        name: "",
        programs: &[],
        dir: "",
        variable: None,
        file: "",
        template: "",
        also_loads: &[],
        admit_shared: |text| Ok(text.to_owned()),
        always_shares_skills: true,
        other_skills: &[],
        reads_claude_skills: false,
        shell_variables: &[],
        conversations: |_| Vec::new(),
        untouched: &[],
        notes: &[],
    };

    fn skills(&self, root: &Root, context: &Context) -> Skills {
        let own = root.dir.join("skills");
        let mut others = paths(self.other_skills, &root.dir, context.env);
        if self.reads_claude_skills {
            others.extend(skills::claude_dir(context));
        }
        if self.always_shares_skills || !root.paths.contains_key(MOVED) {
            Skills::shared(context.env, own, others)
        } else {
            Skills::new(own, others)
        }
    }
}

impl Adapter for Simple {
    fn name(&self) -> &'static str {
        self.name
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let root = match self.variable.and_then(|variable| env.path(variable)) {
            Some(dir) => Root::at(&dir).with(MOVED, dir),
            None => Root::at(env.home.join(self.dir)),
        };
        let installed = self.programs.iter().find(|program| env.programs(program).next().is_some());
        find::sole_root(env, named, self.name, installed.unwrap_or(&self.name), root)
    }

    fn conversations(&self, root: &Root, _env: &Env) -> Vec<Store> {
        (self.conversations)(&root.dir)
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        Ok(Layout {
            skills: Some(self.skills(root, context)),
            files: vec![FileSpec::digest(root.dir.join(self.file), Shape::Owned, self.template, Vec::new())],
            also_loads: [paths(self.also_loads, &root.dir, context.env), find::rules_beside(&root.dir.join(self.file))]
                .concat(),
            untouched: self.untouched.to_vec(),
            notes: self.notes.iter().map(|note| (*note).to_owned()).collect(),
            ..Layout::default()
        })
    }

    fn admit_shared(&self, text: &str) -> Result<String, &'static str> {
        (self.admit_shared)(text)
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        self.shell_variables
    }
}

fn paths(names: &[&str], dir: &Path, env: &Env) -> Vec<PathBuf> {
    names.iter().map(|name| dir.join(env.expand_home(name))).collect()
}
