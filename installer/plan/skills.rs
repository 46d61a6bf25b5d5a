//! The skill's folder. A manifest inside it says which files are ours, so no ledger is needed to tell.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use memrepo_adapters::Skills;
use memrepo_memory::format::hash;
use memrepo_memory::{RepoPath, atomic};

use super::Write;
use crate::app::App;
use crate::native::Harness;
use crate::report::Notice;

static SKILL: Dir = include_dir!("$CARGO_MANIFEST_DIR/skill/memrepo");

const NAME: &str = "memrepo";
const MANIFEST: &str = ".memrepo.json";

/// For each file, the hashes of what we wrote there and of what we were about to write.
type Manifest = BTreeMap<RepoPath, BTreeSet<u64>>;

/// The folder that many harnesses read, where the skill goes when there is no harness yet.
pub fn shared_dir(app: &App) -> PathBuf {
    memrepo_adapters::shared_skills_dir(&app.env.home)
}

/// Whether a skill by our name is in this folder, and came by another route.
fn is_foreign(skill: &Path) -> bool {
    skill.is_symlink() || (skill.join("SKILL.md").exists() && !skill.join(MANIFEST).exists())
}

/// Where a harness already gets the skill from, if not from us.
pub fn other_source(skills: &Skills) -> Option<PathBuf> {
    skills
        .elsewhere
        .iter()
        .cloned()
        .chain([skills.dir.join(NAME)])
        .find(|skill| skill.join("SKILL.md").exists() && is_foreign(skill))
}

/// A skills folder to look after.
pub struct SkillsFolder {
    pub dir: PathBuf,
    pub is_wanted: bool,
    /// The place of the harness that it is reported under.
    pub harness: Option<usize>,
}

/// Harnesses share folders, so one keeps the skill for as long as any that stays reads it there.
pub fn folders(
    app: &App,
    harnesses: &mut [Harness],
    installed: &BTreeSet<PathBuf>,
    needs_shared: bool,
    is_last_leaving: bool,
) -> Vec<SkillsFolder> {
    let mut looked_after: BTreeMap<PathBuf, Option<usize>> = BTreeMap::new();
    let mut needed = BTreeSet::new();
    for (at, harness) in harnesses.iter_mut().enumerate() {
        let Some(skills) = &harness.layout.skills else { continue };
        if harness.is_selected() {
            looked_after.entry(skills.dir.clone()).or_insert(Some(at));
        }
        match other_source(skills) {
            Some(other) => harness.report.note(Notice::OtherSkill(other)),
            None if harness.gets_nothing() => {}
            None => _ = needed.insert(skills.dir.clone()),
        }
    }
    if needs_shared {
        needed.insert(shared_dir(app));
        looked_after.entry(shared_dir(app)).or_default();
    }
    if is_last_leaving {
        for dir in installed.iter().cloned().chain([shared_dir(app)]) {
            looked_after.entry(dir).or_default();
        }
    }
    let folder = |(dir, harness)| SkillsFolder { is_wanted: needed.contains(&dir), dir, harness };
    looked_after.into_iter().map(folder).collect()
}

fn embedded() -> Result<BTreeMap<RepoPath, &'static [u8]>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![&SKILL]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            files.insert(RepoPath::new(&file.path().to_string_lossy().replace('\\', "/"))?, file.contents());
        }
    }
    Ok(files)
}

/// The writes that put the skill into a skills folder or take it out. A file that somebody edited stays.
pub fn plan(dir: &Path, is_wanted: bool) -> Result<Vec<Write>> {
    let (skill, mut writes) = (dir.join(NAME), Vec::new());
    let manifest_path = skill.join(MANIFEST);
    let read = |path: &Path| atomic::read_text(path).with_context(|| format!("cannot read {}", path.display()));
    let old_bytes = read(&manifest_path)?;
    if is_foreign(&skill) || (!is_wanted && old_bytes.is_none()) {
        return Ok(writes);
    }
    let old: Manifest = old_bytes.as_ref().and_then(|bytes| serde_json::from_slice(bytes).ok()).unwrap_or_default();
    let (files, mut new) = (embedded()?, old.clone());
    for name in files.keys().chain(old.keys()).collect::<BTreeSet<_>>() {
        let (before, ours) = (read(&name.to_path(&skill))?, files.get(name).copied());
        let after = ours.filter(|_| is_wanted).map(<[u8]>::to_vec);
        new.entry(name.clone()).or_default().extend(ours.map(hash));
        if before != after && before.as_ref().is_none_or(|before| new[name].contains(&hash(before))) {
            writes.push(Write { mode: Some(0o644), ..Write::new(name.to_path(&skill), before, after) });
        }
    }
    // The manifest comes first and goes last, so a half-installed skill is still known to be ours.
    let new_bytes = is_wanted.then(|| serde_json::to_vec(&new)).transpose()?;
    if new_bytes != old_bytes {
        writes.insert(if is_wanted { 0 } else { writes.len() }, Write::new(manifest_path, old_bytes, new_bytes));
    }
    Ok(writes)
}

/// Removes the skill's own folders once they are empty.
pub fn prune(dir: &Path) {
    if !dir.join(NAME).is_symlink() {
        SKILL.dirs().for_each(|folder| atomic::prune_dirs(&dir.join(NAME).join(folder.path()), dir));
    }
}
