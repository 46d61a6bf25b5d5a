//! Hashes of the words of what a scrub has taken out of the history, so that conversations which tell it stay hidden.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use memrepo_memory::atomic;
use memrepo_memory::wording::Wording;

const FILE: &str = "scrubbed.json";

pub fn wordings(state_dir: &Path) -> Vec<Wording> {
    let text = atomic::text_of(&state_dir.join(FILE));
    text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

pub fn add(state_dir: &Path, texts: &HashSet<String>) -> Result<()> {
    let mut all: BTreeSet<Wording> = wordings(state_dir).into_iter().collect();
    all.extend(texts.iter().flat_map(|text| Wording::all_in(text)));
    let file = state_dir.join(FILE);
    atomic::write(&file, &serde_json::to_vec(&all)?, atomic::Options::default())
        .with_context(|| format!("cannot write {}", file.display()))
}
