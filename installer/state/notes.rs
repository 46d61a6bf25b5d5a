//! The ledger's records of a harness's notes. There may be ten thousand, of which a command needs a few folders'.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use memrepo_memory::repo::fingerprint;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::ledger::NoteRecord;

/// By the folder's path, as text, which is many times quicker to compare. A clone shares each folder until it changes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NoteRecords(BTreeMap<Arc<str>, Arc<FolderRecords>>);

/// One folder's records, in one form or both. Each form is made from the other when it is first needed.
#[derive(Clone, Default)]
struct FolderRecords {
    json: OnceLock<Box<RawValue>>,
    by_name: OnceLock<BTreeMap<String, NoteRecord>>,
}

impl NoteRecords {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &Path) -> Option<&NoteRecord> {
        let (dir, name) = keys(path);
        self.0.get(dir.as_str())?.by_name().get(&name)
    }

    pub fn insert(&mut self, path: PathBuf, record: NoteRecord) {
        if self.get(&path) != Some(&record) {
            self.set(&path, Some(record));
        }
    }

    pub fn remove(&mut self, path: &Path) {
        if self.get(path).is_some() {
            self.set(path, None);
        }
    }

    fn set(&mut self, path: &Path, record: Option<NoteRecord>) {
        let (dir, name) = keys(path);
        let folder = Arc::make_mut(self.0.entry(dir.as_str().into()).or_default());
        let mut by_name = folder.by_name.take().unwrap_or_default();
        match record {
            Some(record) => by_name.insert(name, record),
            None => by_name.remove(&name),
        };
        if by_name.is_empty() {
            self.0.remove(dir.as_str());
        } else {
            *folder = FolderRecords { json: OnceLock::new(), by_name: by_name.into() };
        }
    }

    /// The notes in and below a folder.
    pub fn within(&self, dir: &Path) -> Vec<PathBuf> {
        self.folders_within(dir).into_iter().flat_map(|(dir, folder)| folder.paths_in(dir)).collect()
    }

    /// A value that changes with the record of any of those.
    pub fn version_within(&self, dir: &Path) -> u64 {
        let folders = self.folders_within(dir);
        fingerprint(folders.iter().map(|(dir, folder)| (dir, folder.json().get())).collect::<Vec<_>>())
    }

    fn folders_within(&self, dir: &Path) -> Vec<(&str, &FolderRecords)> {
        let dir = dir.to_string_lossy();
        let dir = dir.trim_end_matches(MAIN_SEPARATOR);
        let mut folders = Vec::new();
        for (name, folder) in self.0.range::<str, _>((Bound::Included(dir), Bound::Unbounded)) {
            let Some(rest) = name.strip_prefix(dir) else { break };
            if rest.is_empty() || rest.starts_with(MAIN_SEPARATOR) {
                folders.push((&**name, &**folder));
            }
        }
        folders
    }

    /// The paths of the notes that are in none of these folders.
    pub fn outside<'a>(&self, dirs: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
        let dirs: HashSet<&Path> = dirs.map(PathBuf::as_path).collect();
        let mut notes = Vec::new();
        for (dir, folder) in &self.0 {
            if !Path::new(&**dir).ancestors().any(|above| dirs.contains(above)) {
                notes.extend(folder.paths_in(dir));
            }
        }
        notes
    }
}

/// A note's folder and name.
fn keys(path: &Path) -> (String, String) {
    let dir = path.parent().unwrap_or(path).to_string_lossy();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (dir.into_owned(), name.into_owned())
}

impl FolderRecords {
    /// Damaged records count as lost, as a damaged ledger does.
    fn by_name(&self) -> &BTreeMap<String, NoteRecord> {
        let parse = || self.json.get().and_then(|json| serde_json::from_str(json.get()).ok());
        self.by_name.get_or_init(|| parse().unwrap_or_default())
    }

    fn paths_in(&self, dir: &str) -> impl Iterator<Item = PathBuf> {
        self.by_name().keys().map(move |name| Path::new(dir).join(name))
    }

    fn json(&self) -> &RawValue {
        let write = || serde_json::value::to_raw_value(&self.by_name.get()).expect("every key is text");
        self.json.get_or_init(write)
    }
}

impl PartialEq for FolderRecords {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.by_name() == other.by_name()
    }
}

impl Serialize for FolderRecords {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for FolderRecords {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        Ok(Self { json: json.into(), by_name: OnceLock::new() })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(stored: &Value) -> NoteRecords {
        serde_json::from_str(&stored.to_string()).unwrap()
    }

    #[test]
    fn an_edit_is_written_and_leaves_a_clone_as_it_was() {
        let stored = json!({ "shop": { "a.md": { "home": "one" }, "b.md": { "home": "one" } } });
        let records = read(&stored);
        let (mut changed, mut shortened) = (records.clone(), records.clone());
        changed.insert("shop/a.md".into(), NoteRecord { home: "two".to_owned(), ..NoteRecord::default() });
        shortened.remove(Path::new("shop/a.md"));

        assert!(changed != records);
        assert_eq!(json!(changed), json!({ "shop": { "a.md": { "home": "two" }, "b.md": { "home": "one" } } }));
        assert_eq!(json!(shortened), json!({ "shop": { "b.md": { "home": "one" } } }));
        assert_eq!(json!(records), stored);
    }

    #[test]
    fn a_folder_has_its_subfolders_and_not_its_namesakes() {
        let note = json!({ "a.md": { "home": "one" } });
        let below = Path::new("shop").join("old");
        let records = read(&json!({ "shop": note, "shop-2": note, below.to_str().unwrap(): note }));

        assert_eq!(records.within(Path::new("shop")), [Path::new("shop/a.md"), &below.join("a.md")]);
        assert_eq!(records.outside([PathBuf::from("shop")].iter()), [Path::new("shop-2/a.md")]);
    }
}
