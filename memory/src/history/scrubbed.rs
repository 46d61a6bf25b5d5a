//! What a clone keeps of a history that was scrubbed: hashes, by which stale copies and conversations are still told.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};
use git2::Oid;
use serde::{Deserialize, Serialize};

use super::{Removal, Removals};
use crate::atomic;
use crate::format::Fact;
use crate::project::Projects;
use crate::repo::Repo;
use crate::wording::Wording;

const FILE: &str = "scrubbed.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Scrubbed {
    /// All that the old history had removed.
    pub(super) removed: HashMap<Fact, Removal>,
    /// The words of the texts that the new history lacks.
    pub wordings: BTreeSet<Wording>,
}

impl Scrubbed {
    pub fn of(repo: &Repo) -> Self {
        let text = atomic::text_of(&repo.private_path(FILE));
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    /// To be called while `head` is still the old history's.
    pub(crate) fn record(repo: &Repo, head: Oid, dropped: &HashSet<String>) -> Result<()> {
        let mut all = Self::of(repo);
        all.removed = Removals::of(repo, head, &Projects::of(&repo.tip()?)?, false)?.removed;
        all.wordings.extend(dropped.iter().flat_map(|text| Wording::all_in(text)));
        let file = repo.private_path(FILE);
        atomic::write(&file, &serde_json::to_vec(&all)?, atomic::Options::default())
            .with_context(|| format!("cannot write {}", file.display()))
    }
}
