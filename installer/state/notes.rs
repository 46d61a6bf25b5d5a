//! The ledger's records of a harness's notes. There may be ten thousand, of which a command changes a few.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ledger::NoteRecord;

/// By the note's path, as text, which is many times quicker to compare. A clone shares them until it is changed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NoteRecords(Arc<BTreeMap<Arc<str>, Arc<NoteRecord>>>);

impl NoteRecords {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &Path) -> Option<&NoteRecord> {
        self.0.get(key(path).as_str()).map(|record| &**record)
    }

    pub fn insert(&mut self, path: PathBuf, record: NoteRecord) {
        if self.get(&path) != Some(&record) {
            Arc::make_mut(&mut self.0).insert(key(&path).into(), Arc::new(record));
        }
    }

    pub fn remove(&mut self, path: &Path) {
        if self.get(path).is_some() {
            Arc::make_mut(&mut self.0).remove(key(path).as_str());
        }
    }

    /// Those in and below a folder.
    pub fn within(&self, dir: &Path) -> impl Iterator<Item = (&str, &NoteRecord)> {
        let start = folder_key(dir);
        let from_start = self.0.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
        from_start.take_while(move |(path, _)| path.starts_with(&start)).map(|(path, record)| (&**path, &**record))
    }

    /// The paths of those that are in none of these folders.
    pub fn outside<'a>(&self, dirs: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
        let mut dirs: Vec<String> = dirs.map(|dir| folder_key(dir)).collect();
        dirs.sort();
        dirs.dedup_by(|inner, outer| inner.starts_with(outer.as_str()));
        let is_inside = |path: &str| {
            let before = &dirs[..dirs.partition_point(|dir| dir.as_str() <= path)];
            before.last().is_some_and(|dir| path.starts_with(dir))
        };
        self.0.keys().filter(|path| !is_inside(path)).map(|path| PathBuf::from(&**path)).collect()
    }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn folder_key(dir: &Path) -> String {
    format!("{}{MAIN_SEPARATOR}", key(dir).trim_end_matches(MAIN_SEPARATOR))
}
