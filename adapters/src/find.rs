//! Looking for harnesses and their files on disk.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use memrepo_memory::format::Frontmatter;
use memrepo_memory::litter;

use crate::{Env, Root};

/// How far down a folder of notes is searched.
const DEPTH: usize = 8;

pub fn is_present(env: &Env, dir: &Path, program: &str) -> bool {
    env.expects_harness || dir.is_dir() || env.programs(program).next().is_some()
}

/// The root of a harness that has no profiles, if it is on this machine.
pub fn sole_root(env: &Env, named: Option<&str>, harness: &str, program: &str, root: Root) -> Result<Vec<Root>> {
    if let Some(name) = named {
        bail!("{harness} has no profiles, so `{harness}:{name}` names nothing: use `--harness {harness}`");
    }
    Ok(is_present(env, &root.dir, program).then_some(root).into_iter().collect())
}

/// Whether a profile's name is one folder name, and so cannot lead elsewhere.
pub fn is_folder_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\', ':', '\0'])
}

/// What a folder holds, in order, less hidden names and litter. A folder that cannot be read holds nothing.
pub fn children(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).collect();
    paths.retain(|path| !litter::is_litter_in(dir, file_name(path)));
    paths.sort();
    paths
}

/// The Markdown files in and below a folder. Links are not followed.
pub fn markdown(dir: &Path) -> Vec<PathBuf> {
    fn walk(dir: &Path, depth: usize, found: &mut Vec<PathBuf>) {
        for path in children(dir) {
            match path.symlink_metadata() {
                Ok(meta) if meta.is_dir() && depth < DEPTH => walk(&path, depth + 1, found),
                Ok(meta) if meta.is_file() && path.extension().is_some_and(|ending| ending == "md") => found.push(path),
                _ => {}
            }
        }
    }
    let mut found = Vec::new();
    walk(dir, 0, &mut found);
    found
}

/// The user's rules in the folder of a rule of ours, less those that load only for some files or on request.
pub fn rules_beside(ours: &Path) -> Vec<PathBuf> {
    let ending = file_name(ours).trim_start_matches("memrepo");
    let is_always_loaded = |file: &PathBuf| {
        let front = Frontmatter::at_start_of(&memrepo_memory::atomic::text_of(file).unwrap_or_default());
        let is_for_all = front.get("applyTo").is_none_or(|files| files.trim_matches(['"', '\'']) == "**");
        front
            .get("alwaysApply")
            .map_or(front.get("paths").is_none() && is_for_all && ending != ".mdc", |it| it == "true")
    };
    let mut files = ours.parent().map(children).unwrap_or_default();
    files.retain(|file| file != ours && file_name(file).ends_with(ending) && is_always_loaded(file));
    files
}

pub fn first_file(dir: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| dir.join(name)).find(|file| file.is_file())
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether a file exists and holds more than white space.
pub fn has_text(file: &Path) -> bool {
    match memrepo_memory::atomic::read_text(file) {
        Ok(bytes) => bytes.is_some_and(|bytes| !String::from_utf8_lossy(&bytes).trim().is_empty()),
        Err(_) => file.is_file(),
    }
}
