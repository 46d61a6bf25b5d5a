//! Carrying the ledger over to a home folder that was copied or renamed, so that nothing is written to the old one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ledger::Ledger;
use crate::app::{App, resolved};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Homes {
    /// The home that holds the ledger, as it is named and as it really is. None if the ledger is outside the home.
    present: Option<[PathBuf; 2]>,
    former: BTreeSet<PathBuf>,
}

impl Homes {
    pub fn is_empty(&self) -> bool {
        self.present.is_none() && self.former.is_empty()
    }

    /// Where a folder that was recorded in a former home is now.
    pub fn locate(&self, dir: PathBuf) -> PathBuf {
        let Some([_, home]) = &self.present else { return dir };
        let mut moved = self.former.iter().filter_map(|former| carried(&dir, former, home));
        moved.find(|moved| moved.is_dir()).unwrap_or(dir)
    }
}

impl Ledger {
    /// The same ledger with its paths in the present home.
    pub(super) fn at_home(mut self, app: &App) -> Result<Self> {
        // With `XDG_STATE_HOME` elsewhere, another `HOME` is only another process's view of the same files.
        if !app.state_dir.starts_with(&app.env.home) {
            return Ok(self);
        }
        let now = [app.env.home.clone(), resolved(&app.env.home)];
        let mut homes = std::mem::take(&mut self.homes);
        let before = homes.present.take();
        if let Some(before) = before.filter(|before| before[1] != now[1]) {
            self = serde_json::from_str(&moved(serde_json::to_value(&self)?, &before, &now).to_string())?;
            homes.former.extend(before);
        }
        homes.former.retain(|former| !now.contains(former));
        self.homes = Homes { present: Some(now), ..homes };
        Ok(self)
    }
}

/// A path that was in the home `from`, as it is in `to`. One home may be inside the other.
fn carried(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    let is_there_already = to.starts_with(from) && path.starts_with(to);
    let rest = path.strip_prefix(from).ok().filter(|_| !is_there_already)?;
    Some(to.components().chain(rest.components()).collect())
}

/// JSON with every string and key that is a path in the old home carried over.
fn moved(value: Value, from: &[PathBuf; 2], to: &[PathBuf; 2]) -> Value {
    let carry = |text: String| {
        let path = from.iter().zip(to).find_map(|(from, to)| carried(Path::new(&text), from, to));
        path.map_or(text, |path| path.to_string_lossy().into_owned())
    };
    match value {
        Value::String(text) => carry(text).into(),
        Value::Array(items) => items.into_iter().map(|item| moved(item, from, to)).collect(),
        Value::Object(pairs) => pairs.into_iter().map(|(key, value)| (carry(key), moved(value, from, to))).collect(),
        other => other,
    }
}
