//! Which of Claude Code's memory folders belongs to which checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::project::Checkout;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::config::Config;
use crate::{Budget, Context, Env, ProjectFolder, Site, Unit, find};

const INDEX_LIMITS: [Budget; 2] = [Budget::new(200, Unit::Lines), Budget::new(25_000, Unit::Utf16)];
const SLUG_UNITS: usize = 200;
/// How much of a transcript or of the history is searched for a working folder.
const HEAD_BYTES: u64 = 256 << 10;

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

/// A relative `autoMemoryDirectory` is ignored.
fn moved_by(settings: &Config, env: &Env) -> Option<PathBuf> {
    let value = settings.text(&["autoMemoryDirectory"])?;
    (value.starts_with("~/") || Path::new(value).is_absolute()).then(|| env.expand(value))
}

fn memory_folder(config_dir: &Path, user: &Config, checkout: &Checkout, env: &Env) -> Result<PathBuf> {
    let name = env.var("CLAUDE_CODE_PROJECT_DIR_NAME").filter(|name| find::is_folder_name(name));
    let own = config_dir.join("projects").join(name.map_or_else(|| slug(&checkout.root), str::to_owned));
    // A cloned project chooses what its shared settings say, so they wait until Claude Code has been run there.
    let files = ["settings.local.json"].into_iter().chain(own.is_dir().then_some("settings.json"));
    for file in files {
        if let Some(dir) = moved_by(&Config::json(&checkout.root.join(".claude").join(file))?, env) {
            return Ok(dir);
        }
    }
    Ok(moved_by(user, env).unwrap_or_else(|| own.join("memory")))
}

pub fn describe(config_dir: &Path, user: &Config, context: &Context, site: &mut Site) {
    let env = context.env;
    let managed = Config::json(Path::new(MANAGED_SETTINGS)).ok().and_then(|policy| moved_by(&policy, env));
    let mut claims: BTreeMap<PathBuf, Vec<&Checkout>> = BTreeMap::new();
    for checkout in context.checkouts {
        match managed.clone().map_or_else(|| memory_folder(config_dir, user, checkout, env), Ok) {
            Ok(dir) => claims.entry(dir).or_default().push(checkout),
            // One project's broken settings must not stop the others.
            Err(error) => site.notes.push(format!("a project's memory is skipped: {error}")),
        }
    }
    let mut unmatched: BTreeSet<PathBuf> = native_folders(config_dir).chain(moved_by(user, env)).collect();
    for (dir, checkouts) in claims {
        let (first, others) = (checkouts[0], &checkouts[1..]);
        if dir.join(".git").exists() {
            // It may be the memory repo itself, which would be copied into its own `projects/`.
            site.notes.push(format!("{} is a Git repository, so it is left alone", env.abbreviate(&dir)));
            unmatched.remove(&dir);
        } else if others.iter().all(|other| other.key() == first.key()) {
            unmatched.remove(&dir);
            site.projects.push(ProjectFolder { checkout: first.clone(), dir, limits: INDEX_LIMITS.to_vec() });
        } else {
            unmatched.insert(dir);
        }
    }
    site.unmatched = unmatched.into_iter().filter(|dir| holds_notes(dir)).collect();
}

fn native_folders(config_dir: &Path) -> impl Iterator<Item = PathBuf> {
    find::children(&config_dir.join("projects")).into_iter().map(|project| project.join("memory"))
}

fn holds_notes(dir: &Path) -> bool {
    !find::markdown(dir).is_empty()
}

/// Only these keys are taken from `.claude.json`, which also holds the user's account.
#[derive(Deserialize)]
struct State {
    projects: BTreeMap<PathBuf, IgnoredAny>,
}

/// A line of a transcript (`cwd`) or of the history (`project`).
#[derive(Deserialize)]
struct Record {
    #[serde(alias = "project")]
    cwd: PathBuf,
}

pub fn recorded(config_dir: &Path, env: &Env, known: &[PathBuf]) -> Vec<PathBuf> {
    // The file is beside the default folder, but inside one that `CLAUDE_CONFIG_DIR` names.
    let beside = (config_dir == env.home.join(".claude")).then_some(env.home.as_path());
    let states = beside.into_iter().chain([config_dir]).filter_map(|dir| {
        let text = fs::read_to_string(dir.join(".claude.json")).ok()?;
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
        let transcripts = find::children(&project).into_iter().filter(|file| find::file_name(file).ends_with(".jsonl"));
        // Colliding projects share a folder, and finding both is what keeps their notes apart.
        let dirs: BTreeSet<PathBuf> = transcripts.filter_map(|file| working_folders(&file).next()).collect();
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

fn working_folders(file: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let lines = File::open(file).into_iter().flat_map(|file| BufReader::new(file.take(HEAD_BYTES)).split(b'\n'));
    let records = lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice::<Record>(&line).ok());
    records.map(|record| record.cwd).filter(|dir| dir.is_absolute())
}
