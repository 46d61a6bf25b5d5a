//! Hermes Agent. The quirks are those of 0.19.0.

mod scan;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use crate::config::{self, Config};
use crate::{
    Adapter, Budget, Carrier, Context, Env, FileSpec, Inline, Layout, Outlet, Root, Shape, Skills, Store, Unit,
    conversations, find,
};

pub const SEPARATOR: &str = "§";

const HINT: [&str; 2] = ["agent", "environment_hint"];

/// One of the two memory files, and its keys under `memory` in `config.yaml`.
struct MemoryFile {
    name: &'static str,
    switch: &'static str,
    limit: &'static str,
    default_limit: usize,
    takes_entries: bool,
}

const FILES: [MemoryFile; 2] = [
    MemoryFile {
        name: "MEMORY.md",
        switch: "memory_enabled",
        limit: "memory_char_limit",
        default_limit: 2200,
        takes_entries: true,
    },
    MemoryFile {
        name: "USER.md",
        switch: "user_profile_enabled",
        limit: "user_char_limit",
        default_limit: 1375,
        takes_entries: false,
    },
];

pub struct Hermes;

impl Adapter for Hermes {
    fn name(&self) -> &'static str {
        "hermes"
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let default = match env.path("LOCALAPPDATA") {
            Some(local) if cfg!(windows) => local.join("hermes"),
            _ => env.home.join(".hermes"),
        };
        let home = env.path("HERMES_HOME").unwrap_or_else(|| default.clone());
        let above_profile = home.parent().filter(|parent| parent.ends_with("profiles")).and_then(Path::parent);
        let top = if home.starts_with(&default) { &default } else { above_profile.unwrap_or(&home) };

        // The active profile wins even over a `HERMES_HOME` that names the top folder.
        let active = memrepo_memory::atomic::text_of(&top.join("active_profile")).unwrap_or_default();
        let active = active.trim_start_matches('\u{feff}').trim();
        let root = match named {
            Some(name) => profile(env, top, name)?,
            None if above_profile.is_some() => {
                Root { name: Some(find::file_name(&home).to_owned()), ..Root::at(&home) }
            }
            None if !matches!(active, "" | "default") => profile(env, top, active)?,
            None => Root::at(&home),
        };
        Ok(find::is_present(env, &root.dir, "hermes").then_some(root).into_iter().collect())
    }

    fn conversations(&self, root: &Root, _env: &Env) -> Vec<Store> {
        conversations::hermes::stores(&root.dir)
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let config = Config::yaml(&root.dir.join("config.yaml"))?;
        let mut layout = Layout {
            skills: Some(skills(&root.dir, &config, context.env)),
            inline: Some(inline(&config)),
            audience: crate::audience::of_hermes(&root.dir, &config),
            // It loads these from the folder that it is started in.
            overhears: [".cursor/rules", "AGENTS.md", "CLAUDE.md"].map(|name| context.env.home.join(name)).into(),
            untouched: vec![
                "SOUL.md",
                if context.inline { "the rest of config.yaml" } else { "config.yaml" },
                "its own entries",
            ],
            ..Layout::default()
        };
        let shown = context.env.abbreviate(&config.path);
        for file in FILES {
            let limit = config.count(&["memory", file.limit])?.unwrap_or(file.default_limit);
            let is_on = config.get(&["memory"]).get(file.switch).is_none_or(is_true);
            if !is_on {
                layout.notes.push(format!("{} is not loaded: `memory.{}` is off in {shown}", file.name, file.switch));
            }
            let folder = root.dir.join("memories");
            // Plain Markdown here would be one entry, and replacing a word of it would erase the rest.
            layout.files.push(FileSpec {
                path: folder.join(file.name),
                shape: Shape::List {
                    separator: SEPARATOR.to_owned(),
                    lock: folder.join(format!("{}.lock", file.name)),
                },
                outlet: (is_on && !context.inline).then(|| Outlet {
                    template: "hermes/pointer",
                    limits: vec![Budget::new(limit, Unit::CodePoints)],
                    entries: file.takes_entries,
                }),
                writable: true,
            });
        }
        if context.inline && context.env.var("HERMES_ENVIRONMENT_HINT").is_some() {
            layout.notes.push("HERMES_ENVIRONMENT_HINT is set, which hides the digest: unset it".to_owned());
        }
        let is_inline = context.inline || config.text(&HINT).is_some_and(|hint| hint.contains("memrepo:begin"));
        if !is_inline && layout.files.iter().all(|file| file.outlet.is_none()) {
            let waiting =
                format!("its memory is off: set `memory.memory_enabled` in {shown}, then run `memrepo adapt`");
            return Ok(Layout { waiting: Some(waiting), files: Vec::new(), inline: None, notes: Vec::new(), ..layout });
        }
        Ok(layout)
    }

    fn admit(&self, text: &str) -> Result<String, &'static str> {
        if text.lines().any(|line| line.trim() == SEPARATOR) {
            Err("a line that is only § would split it in two")
        } else if scan::blocks(text) {
            Err("Hermes's content scan would block it")
        } else {
            Ok(text.to_owned())
        }
    }
}

/// The two memory files are usually full. This setting reaches the prompt whole, and is not scanned.
fn inline(config: &Config) -> Inline {
    Inline {
        path: config.path.clone(),
        carrier: Carrier::Yaml { mapping: HINT[0], key: HINT[1] },
        outlet: Outlet { template: "hermes/digest", limits: Vec::new(), entries: true },
        admit: |text| match text.contains("${") {
            true => Err("Hermes would put a variable's value in the place of its `${…}`"),
            false => Ok(text.to_owned()),
        },
    }
}

fn profile(env: &Env, top: &Path, name: &str) -> Result<Root> {
    let name = name.to_lowercase();
    if name == "default" {
        return Ok(Root::at(top));
    }
    let dir = top.join("profiles").join(&name);
    if !find::is_folder_name(&name) || !dir.is_dir() {
        bail!(
            "Hermes has no profile {name:?} in {}: see `hermes profile list`, and choose one with `hermes profile use`",
            env.abbreviate(&top.join("profiles"))
        );
    }
    Ok(Root { name: Some(name), ..Root::at(dir) })
}

/// Hermes takes whatever Python takes for true.
fn is_true(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == 0 || *value == "")
}

/// A profile sees only its own skills, in categories or not, and `~/.agents/skills` only if its config lists that.
fn skills(dir: &Path, config: &Config, env: &Env) -> Skills {
    let own = dir.join("skills");
    let from_home = Env { cwd: dir.to_owned(), ..env.clone() };
    let listed = config::list(config.get(&["skills", "external_dirs"])).iter().filter_map(config::text);
    let external = listed.map(|path| from_home.expand(path.replace("${HOME}", "~").replace("$HOME", "~")));
    let has_ours = |category: &PathBuf| category.join(crate::skills::NAME).is_dir();
    let categories = find::children(&own).into_iter().filter(has_ours);
    Skills::new(own, external.chain(categories))
}
