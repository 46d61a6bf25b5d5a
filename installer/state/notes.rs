//! The ledger's records of a harness's notes. There may be ten thousand, of which a command changes a few.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;

use super::ledger::NoteRecord;

/// By the note's path, as text, which is many times quicker to compare. A clone shares them until it is changed.
#[derive(Clone, Default)]
pub struct NoteRecords {
    by_path: Arc<ByPath>,
    /// The text that they were read from, while they are unchanged. Copying it is far quicker than writing it anew.
    json: Option<Arc<RawValue>>,
}

type ByPath = BTreeMap<Arc<str>, Arc<NoteRecord>>;

impl NoteRecords {
    pub fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    pub fn get(&self, path: &Path) -> Option<&NoteRecord> {
        self.by_path.get(key(path).as_str()).map(|record| &**record)
    }

    pub fn insert(&mut self, path: PathBuf, record: NoteRecord) {
        if self.get(&path) != Some(&record) {
            self.edit().insert(key(&path).into(), Arc::new(record));
        }
    }

    pub fn remove(&mut self, path: &Path) {
        if self.get(path).is_some() {
            self.edit().remove(key(path).as_str());
        }
    }

    fn edit(&mut self) -> &mut ByPath {
        self.json = None;
        Arc::make_mut(&mut self.by_path)
    }

    /// Those in and below a folder.
    pub fn within(&self, dir: &Path) -> impl Iterator<Item = (&str, &NoteRecord)> {
        let start = folder_key(dir);
        let from_start = self.by_path.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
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
        self.by_path.keys().filter(|path| !is_inside(path)).map(|path| PathBuf::from(&**path)).collect()
    }
}

impl PartialEq for NoteRecords {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.by_path, &other.by_path) || self.by_path == other.by_path
    }
}

impl Serialize for NoteRecords {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.json {
            Some(json) => json.serialize(serializer),
            None => self.by_path.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for NoteRecords {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Arc::<RawValue>::deserialize(deserializer)?;
        let by_path = serde_json::from_str(json.get()).map_err(de::Error::custom)?;
        Ok(Self { by_path, json: Some(json) })
    }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn folder_key(dir: &Path) -> String {
    format!("{}{MAIN_SEPARATOR}", key(dir).trim_end_matches(MAIN_SEPARATOR))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_edit_is_written_and_leaves_a_clone_as_it_was() {
        let stored = json!({ "a.md": { "home": "one" }, "b.md": { "home": "one" } });
        let read: NoteRecords = serde_json::from_str(&stored.to_string()).unwrap();
        let (mut changed, mut shortened) = (read.clone(), read.clone());
        changed.insert("a.md".into(), NoteRecord { home: "two".to_owned(), ..NoteRecord::default() });
        shortened.remove(Path::new("a.md"));

        assert!(changed != read && shortened != read);
        assert_eq!(json!(changed), json!({ "a.md": { "home": "two" }, "b.md": { "home": "one" } }));
        assert_eq!(json!(shortened), json!({ "b.md": { "home": "one" } }));
        assert_eq!(json!(read), stored);
    }
}
