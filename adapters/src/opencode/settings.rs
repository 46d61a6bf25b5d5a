//! The config files of OpenCode and its forks. Several in one folder are merged, and a later one's list replaces an earlier one's.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::config::{self, Config};
use crate::{Context, Env, Grant, JsonEdit, Spellings, find};

const INSTRUCTIONS: &[&str] = &["instructions"];
const COMMANDS: &[&str] = &["permission", "bash"];

/// Another name for the same tool, under which rules can follow the user's last.
const LAST: &[&str] = &["permission", "bash*"];

pub struct Settings {
    /// Those that exist, in the order in which they are loaded.
    files: Vec<Config>,
    /// The one to create if none does.
    usual: PathBuf,
}

impl Settings {
    pub fn read(dir: &Path, names: &[&str], usual: &str) -> Result<Self> {
        let present = names.iter().map(|name| dir.join(name)).filter(|file| file.is_file());
        Ok(Self {
            files: present.map(|file| Config::json_with_variables(&file)).collect::<Result<_>>()?,
            usual: dir.join(usual),
        })
    }

    /// The file whose value at `keys` counts.
    fn deciding(&self, keys: &[&str]) -> Option<&Config> {
        self.files.iter().rfind(|file| !file.get(keys).is_null())
    }

    /// Where to add to a value. In any later file, ours would replace the user's.
    fn home_of(&self, keys: &[&str]) -> PathBuf {
        self.deciding(keys).or(self.files.last()).map_or(&self.usual, |file| &file.path).clone()
    }

    pub fn instructions(&self, files: Vec<String>) -> JsonEdit {
        JsonEdit::list(self.home_of(INSTRUCTIONS), INSTRUCTIONS, files)
    }

    /// The user-wide files in `instructions`. A name may have a `*`, as in `~/.claude/rules/*.md`.
    pub fn listed_files(&self, env: &Env) -> Vec<PathBuf> {
        let listed = self.deciding(INSTRUCTIONS).map_or(&[][..], |file| config::list(file.get(INSTRUCTIONS)));
        let mut files = Vec::new();
        for path in listed.iter().filter_map(config::text).map(|path| env.expand_home(path)) {
            let Some(dir) = path.parent().filter(|dir| dir.is_absolute()) else { continue };
            match find::file_name(&path).split_once('*') {
                Some((start, end)) => {
                    let fits = |name: &str| name.starts_with(start) && name.ends_with(end);
                    // Another harness's digest may be about to appear there.
                    let all = find::children(dir).into_iter().chain([dir.join("memrepo.md")]);
                    files.extend(all.filter(|file| fits(find::file_name(file))));
                }
                None => files.push(path),
            }
        }
        files
    }

    /// Whether the user has a rule that may bear on shell commands.
    pub fn restricts_commands(&self) -> bool {
        self.files.iter().any(|file| {
            let permission = file.get(&["permission"]);
            let is_set = |rule: &Value| !rule.is_null() && rule != "allow";
            if permission.is_string() {
                is_set(permission)
            } else {
                is_set(&permission["bash"]) || is_set(&permission["*"])
            }
        })
    }

    pub fn grants(&self, context: &Context) -> Vec<Grant> {
        let tool = Spellings::of(context.tool, &context.env.home).tool;
        let path = self.deciding(COMMANDS).map_or_else(|| self.home_of(&COMMANDS[..1]), |file| file.path.clone());
        let (path, keys) = if self.is_overruled() { (self.home_of(&COMMANDS[..1]), LAST) } else { (path, COMMANDS) };
        let rules = |patterns, verdict| Grant::Json(JsonEdit::rules(path.clone(), keys, patterns, verdict));
        // `sync *` matches a bare `sync` too, and also `sync > file`, which could write anywhere.
        let allowed = crate::GRANTED.iter().map(|verb| format!("{tool} {verb} *")).collect();
        vec![rules(allowed, "allow"), rules(vec![format!("{tool} *>*"), format!("{tool} *<*")], "ask")]
    }

    /// Whether a rule for every tool comes after those for the shell, and so decides.
    fn is_overruled(&self) -> bool {
        let tools = self.files.iter().flat_map(|file| config::pairs(file.get(&COMMANDS[..1]))).map(|(tool, _)| tool);
        let tools: Vec<_> = tools.filter(|tool| ["bash", "*"].contains(&&tool[..])).collect();
        tools.first().is_some_and(|first| *first == "bash") && tools.iter().any(|tool| *tool == "*")
    }
}
