//! Which of Claude Code's memory folders belongs to which checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use memrepo_memory::project::Checkout;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::config::Config;
use crate::notes::claims::{self, holds_notes};
use crate::transcripts::{self, working_folders};
use crate::{Budget, ChosenBy, Context, Env, Layout, ProjectFolder, Root, Unit, find};

const INDEX_LIMITS: [Budget; 2] = [Budget::new(200, Unit::Lines), Budget::new(25_000, Unit::Utf16)];
const SLUG_UNITS: usize = 200;

/// The key in `Root::paths` of the folder that `CLAUDE_CODE_REMOTE_MEMORY_DIR` names.
pub const REMOTE_MEMORY: &str = "memory";

const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
const SHARED_SETTINGS: &str = ".claude/settings.json";
const MANAGED_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

/// The name of a project's folder. It cannot be decoded, and two paths can give the same one.
fn slug(project: &Path) -> String {
    let units: Vec<u16> = project.to_string_lossy().encode_utf16().collect();
    let letter = |unit: &u16| u8::try_from(*unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = units.iter().take(SLUG_UNITS).map(letter).collect();
    if units.len() <= SLUG_UNITS {
        return name;
    }
    let hash = units.iter().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(i32::from(*unit)));
    let quotients = std::iter::successors(Some(hash.unsigned_abs()), |rest| (*rest >= 36).then_some(rest / 36));
    let digits: Vec<char> = quotients.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", digits.iter().rev().collect::<String>())
}

/// Claude Code ignores a relative `autoMemoryDirectory`, and one such as `~/` or `~/..` that is the home or above it.
fn moved_by(settings: &Config, env: &Env) -> Option<PathBuf> {
    let value = settings.text(&["autoMemoryDirectory"])?;
    if !value.starts_with("~/") && !Path::new(value).is_absolute() {
        return None;
    }
    let mut dir = PathBuf::new();
    for part in env.expand(value).components() {
        match part {
            Component::ParentDir => _ = dir.pop(),
            part => dir.push(part),
        }
    }
    (!env.home.starts_with(&dir)).then_some(dir)
}

/// The folders that hold a folder for each project, the one in use first.
pub fn homes(root: &Root) -> Vec<PathBuf> {
    root.paths.get(REMOTE_MEMORY).into_iter().chain([&root.dir]).map(|dir| dir.join("projects")).collect()
}

/// A checkout's folder of notes, and whether auto memory is on there.
fn memory_folder(projects: &Path, user: &Config, checkout: &Checkout, env: &Env) -> Result<(PathBuf, ChosenBy, bool)> {
    let name = env.var("CLAUDE_CODE_PROJECT_DIR_NAME").filter(|name| find::is_folder_name(name));
    let own = projects.join(name.map_or_else(|| slug(&checkout.root), str::to_owned));
    let local = Config::json(&checkout.root.join(LOCAL_SETTINGS))?;
    // Claude Code heeds a project's shared settings only once it has been run there.
    let shared = own.is_dir().then(|| Config::json(&checkout.root.join(SHARED_SETTINGS))).transpose()?;
    let mut all = [&local].into_iter().chain(&shared).chain([user]);
    let is_on = all.find_map(|settings| settings.get(&["autoMemoryEnabled"]).as_bool()).unwrap_or(true);
    let (dir, chosen_by) = if let Some(dir) = moved_by(&local, env) {
        let came_with_the_clone = checkout.tracks(LOCAL_SETTINGS);
        (dir, if came_with_the_clone { ChosenBy::Project } else { ChosenBy::User })
    } else if let Some(dir) = shared.as_ref().and_then(|shared| moved_by(shared, env)) {
        (dir, ChosenBy::Project)
    } else if let Some(dir) = moved_by(user, env) {
        (dir, ChosenBy::User)
    } else {
        (own.join("memory"), claims::chooser(projects, &own.join("memory")))
    };
    Ok((dir, chosen_by, is_on && env.var("CLAUDE_CODE_DISABLE_AUTO_MEMORY") != Some("1")))
}

pub fn describe(root: &Root, user: &Config, context: &Context, layout: &mut Layout) {
    let env = context.env;
    let homes = homes(root);
    let managed = Config::json(Path::new(MANAGED_SETTINGS)).ok().and_then(|policy| moved_by(&policy, env));
    let mut claimed = Vec::new();
    for checkout in context.checkouts {
        let found = match &managed {
            Some(dir) => Ok((dir.clone(), ChosenBy::User, true)),
            None => memory_folder(&homes[0], user, checkout, env),
        };
        if let Ok((dir, _, false)) = &found {
            layout.switched_off.push(dir.clone());
        }
        match found {
            Ok((dir, chosen_by, _)) => claimed.push(ProjectFolder {
                part: None,
                checkout: checkout.clone(),
                dir,
                chosen_by,
                format: &super::notes::Notes,
                limits: INDEX_LIMITS.to_vec(),
                marker: None,
            }),
            // One project's broken settings must not stop the others.
            Err(error) => layout.notes.push(format!("a project's memory is skipped: {error}")),
        }
    }
    claims::settle(claimed, native_folders(&homes).chain(moved_by(user, env)).collect(), env, layout);
}

fn native_folders(homes: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    homes.iter().flat_map(|projects| find::children(projects)).map(|project| project.join("memory"))
}

/// Only these keys are taken from `.claude.json`, which also holds the user's account.
#[derive(Deserialize)]
struct State {
    projects: BTreeMap<PathBuf, IgnoredAny>,
}

pub fn recorded(config_dir: &Path, env: &Env, known: &[PathBuf]) -> Vec<PathBuf> {
    // The file is beside the default folder, but inside one that `CLAUDE_CONFIG_DIR` names.
    let beside = (config_dir == env.home.join(".claude")).then_some(env.home.as_path());
    let states = beside.into_iter().chain([config_dir]).filter_map(|dir| {
        let text = memrepo_memory::atomic::text_of(&dir.join(".claude.json"))?;
        serde_json::from_str::<State>(text.trim_start_matches('\u{feff}')).ok()
    });
    let listed = states.flat_map(|state| state.projects.into_keys());
    let mut found: BTreeSet<PathBuf> =
        listed.filter(|dir| !known.contains(dir) && dir.is_absolute() && dir.is_dir()).collect();

    // Headless runs are not listed there.
    let explained: BTreeSet<String> = known.iter().chain(&found).map(|dir| slug(dir)).collect();
    let mut history = None;
    for project in find::children(&config_dir.join("projects")) {
        let name = find::file_name(&project);
        if explained.contains(name) || !holds_notes(&project.join("memory")) {
            continue;
        }
        let owner = |dir: &PathBuf| Checkout::root_of(dir).filter(|root| slug(root) == name);
        // Colliding projects share a folder, and finding both is what keeps their notes apart.
        let dirs = worked_in(&project.join("memory"));
        let mut owners: Vec<PathBuf> = dirs.iter().filter_map(owner).collect();
        if owners.is_empty() {
            let history: &BTreeSet<PathBuf> =
                history.get_or_insert_with(|| working_folders(&config_dir.join("history.jsonl")).collect());
            owners.extend(history.iter().filter_map(owner));
        }
        found.extend(owners);
    }
    found.into_iter().collect()
}

/// Where the conversations beside a folder of notes were held.
pub fn worked_in(memory: &Path) -> BTreeSet<PathBuf> {
    transcripts::started_in(&memory.with_file_name(""))
}
