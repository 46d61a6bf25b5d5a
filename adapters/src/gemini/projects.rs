//! Which of Gemini's memory folders belongs to which checkout. It has one for each folder that it was started in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use memrepo_memory::format::hash;
use memrepo_memory::project::Checkout;
use memrepo_memory::real_path;

use super::notes::Notes;
use crate::config::{self, Config};
use crate::notes::claims;
use crate::{Budget, Context, Layout, ProjectFolder, Unit, find};

/// Beside a memory folder, with the path that it is for.
const MARKER: &str = ".project_root";
/// The index loads whole. Three quarters of this, which is what we may fill, hold a full index of Claude Code's.
const INDEX_LIMIT: Budget = Budget::new(34_000, Unit::Utf16);

/// The folders that Gemini was started in, by the name of its own folder for each.
pub fn starts(dir: &Path) -> BTreeMap<String, PathBuf> {
    let mut starts = BTreeMap::new();
    // Gemini starts a new registry in the place of a broken one, and believes a marker over either.
    if let Ok(registry) = Config::json(&dir.join("projects.json")) {
        for (path, name) in config::pairs(registry.get(&["projects"])) {
            starts.extend(config::text(name).map(|name| (name.to_owned(), PathBuf::from(path))));
        }
    }
    for folder in find::children(&dir.join("tmp")) {
        if let Some(path) = start_of(&folder.join("memory")) {
            starts.insert(find::file_name(&folder).to_owned(), path);
        }
    }
    starts.retain(|name, path| find::is_folder_name(name) && path.is_absolute());
    starts
}

/// The folder that a memory folder's marker names.
pub fn start_of(memory: &Path) -> Option<PathBuf> {
    memrepo_memory::atomic::text_of(&memory.with_file_name(MARKER)).map(|path| PathBuf::from(path.trim()))
}

pub fn describe(dir: &Path, context: &Context, layout: &mut Layout) {
    let tmp = dir.join("tmp");
    let mut names: BTreeMap<PathBuf, Vec<(String, Option<String>)>> = BTreeMap::new();
    for (name, start) in starts(dir) {
        if let Some(root) = Checkout::root_of(&start) {
            let below = real_path(&start).and_then(|real| Some(crate::with_slashes(real.strip_prefix(&root).ok()?)));
            // A linked work tree is not below the root, and is not the root either.
            names.entry(root).or_default().push((name, below));
        }
    }
    let mut claimed = Vec::new();
    for checkout in context.checkouts {
        let ours = name_in_advance(&checkout.root);
        let mut names = names.remove(&checkout.root).unwrap_or_default();
        if !names.iter().any(|(_, below)| below.as_deref() == Some("")) {
            names.push((ours.clone(), None));
        }
        for (name, below) in names {
            let memory = tmp.join(&name).join("memory");
            claimed.push(ProjectFolder {
                checkout: checkout.clone(),
                part: below.filter(|below| !below.is_empty()),
                chosen_by: claims::chooser(&tmp, &memory),
                format: Notes::in_folder(&memory),
                limits: vec![INDEX_LIMIT],
                marker: (name == ours).then(|| tmp.join(&name).join(MARKER)),
                dir: memory,
            });
        }
    }
    let existing = find::children(&tmp).into_iter().map(|folder| folder.join("memory")).collect();
    claims::settle(claimed, existing, context.env, layout);
    layout.watched.push(tmp.join("*/memory"));
}

/// For a checkout that Gemini has not been started in. It adopts a folder of any name whose marker has the path.
/// The hash keeps the name from ever being the one that it gives another project.
fn name_in_advance(root: &Path) -> String {
    let name = find::file_name(root).to_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(4);
    let hash = format!("{:08x}", hash(root.as_os_str().as_encoded_bytes()) >> 32);
    words.chain([hash.as_str()]).collect::<Vec<_>>().join("-")
}
