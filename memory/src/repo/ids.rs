//! Finding entries by id. The first question reads them all, and any number of others cost next to nothing.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::Snapshot;
use crate::format::{Entry, EntryId, Identity};

/// Each entry under both of its ids.
pub(super) type Ids = BTreeMap<EntryId, Vec<Entry>>;

impl Snapshot {
    /// The entries that `typed` is the id of. There are several where one text stands in several files.
    pub fn resolve(&self, typed: &str) -> Result<Vec<Entry>> {
        let Some(lowest) = EntryId::lowest_matching(typed) else { return Ok(Vec::new()) };
        let ids = match self.ids.get() {
            Some(ids) => ids,
            None => {
                let ids = self.by_id()?;
                self.ids.get_or_init(|| ids.into())
            }
        };
        let mut named = ids.range(lowest..).take_while(|(id, _)| id.matches(typed));
        let found = named.next().map(|(_, entries)| entries.clone());
        if named.next().is_some() {
            bail!("more than one id starts with {typed:?}: give all 12 digits");
        }
        Ok(found.unwrap_or_default())
    }

    /// The copies of the one fact that `typed` names. An id that the entries of several notes share is refused.
    pub fn resolve_one(&self, typed: &str) -> Result<Vec<Entry>> {
        let found = self.resolve(typed)?;
        if !Identity::are_one(found.iter().map(Entry::identity)) {
            let line = |entry: &Entry| format!("\n  {}  {}:{}", entry.identity().id_in_note(), entry.path, entry.line);
            let choices: String = found.iter().map(line).collect();
            bail!("several notes have the text of {typed}, so nothing was changed: choose by these ids{choices}");
        }
        Ok(found)
    }

    fn by_id(&self) -> Result<Ids> {
        let mut ids = Ids::new();
        for entry in self.entries()? {
            let identity = entry.identity();
            if identity.id_in_note() != identity.id() {
                ids.entry(identity.id_in_note()).or_default().push(entry.clone());
            }
            ids.entry(identity.id()).or_default().push(entry);
        }
        Ok(ids)
    }
}
