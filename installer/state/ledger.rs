//! The ledger: what was last written to, and last seen in, each harness file. It holds hashes, never memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use memrepo_adapters::{Root, Shape};
use memrepo_memory::atomic;
use memrepo_memory::format::{Draft, Fact};
use serde::{Deserialize, Serialize, Serializer};

use super::homes::Homes;
use super::notes::NoteRecords;
use crate::app::App;
use crate::app::migrate::{self, LEDGER_VERSION};

pub const FILE: &str = "ledger.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    version: u64,
    /// The command by which digests name memrepo.
    pub tool: Option<String>,
    pub tool_copy: Option<ToolCopy>,
    /// By the name under which the config lists the harness.
    #[serde(rename = "sites")]
    pub harnesses: BTreeMap<String, Vec<HarnessRecord>>,
    /// What was last seen in the harnesses that have been uninstalled from, by which a later install tells their edits.
    /// Each is given with the repo that it was served from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub departed: Vec<(PathBuf, HarnessRecord)>,
    /// Skills folders that hold our skill.
    pub skills: BTreeSet<PathBuf>,
    /// Folders and lock files that we created, which `uninstall` removes if they are empty.
    pub created: BTreeSet<PathBuf>,
    /// For each checkout, when an agent last saved something about it, in milliseconds since 1970.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub used: BTreeMap<PathBuf, u64>,
    /// The checkouts that have memory and no remote, by which they are known again after a move.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub local_projects: BTreeMap<PathBuf, LocalProject>,
    #[serde(skip_serializing_if = "Homes::is_empty")]
    pub homes: Homes,
    /// What the file held when it was last read or written.
    #[serde(skip)]
    saved: Option<Box<Self>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LocalProject {
    pub key: String,
    /// What a rename keeps of its folder, if the system tells.
    pub identity: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCopy {
    pub path: PathBuf,
    /// From the size and time of the binary that it was copied from.
    pub stamp: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct HarnessRecord {
    pub root: Root,
    #[serde(rename = "stores", default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileRecord>,
    #[serde(default, skip_serializing_if = "NoteRecords::is_empty")]
    pub notes: NoteRecords,
    /// For each folder of project notes, the key of the project that it was seen to belong to, and its name in the repo.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub owners: BTreeMap<PathBuf, [String; 2]>,
    /// Files of ours that hold no memory, with hashes of what we wrote or were about to write there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fixed: BTreeMap<PathBuf, Vec<u64>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub granted: BTreeMap<PathBuf, Granted>,
    /// Folders of notes that only `import` reads, each with its version at the last one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub imported: BTreeMap<PathBuf, u64>,
    /// Folders of notes that an exclusion has covered, each with its pattern. Removing a work tree does not lift that.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub excluded: BTreeMap<PathBuf, String>,
    /// The checkouts that may hold a briefing for it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub briefed: BTreeSet<PathBuf>,
    /// Why the last write to it failed, in its own words where it refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

impl HarnessRecord {
    pub fn new(root: Root) -> Self {
        Self {
            root,
            files: Vec::new(),
            notes: NoteRecords::default(),
            owners: BTreeMap::new(),
            fixed: BTreeMap::new(),
            granted: BTreeMap::new(),
            imported: BTreeMap::new(),
            excluded: BTreeMap::new(),
            briefed: BTreeSet::new(),
            refusal: None,
        }
    }

    /// The same without the files that are no longer there.
    #[must_use]
    pub fn less_what_has_gone(mut self) -> Self {
        self.files.retain(|file| file.path.exists());
        for note in self.notes.outside([].iter()).into_iter().filter(|note| !note.exists()) {
            self.notes.remove(&note);
        }
        self
    }

    /// A note with nothing to remember has no record.
    pub fn set_note(&mut self, path: PathBuf, record: NoteRecord) {
        let has_version = record.agreed.is_some() || record.intended.is_some() || record.ignored.is_some();
        if has_version || record.absence.is_some() || !record.declined.is_empty() {
            self.notes.insert(path, record);
        } else {
            self.notes.remove(&path);
        }
    }
}

/// What `--allow-writes` put into a JSON file of the user's.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Granted {
    pub created: bool,
    /// The exact text of each insertion, so that taking it out restores the file's bytes.
    pub inserted: Vec<String>,
    /// The keys of each array, and the strings added to it.
    pub values: Vec<(Vec<String>, String)>,
}

/// One file of a harness.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    pub path: PathBuf,
    pub shape: Shape,
    #[serde(flatten)]
    pub state: FileState,
}

impl FileRecord {
    fn order(&self) -> (&OsStr, bool) {
        (self.path.as_os_str(), self.shape.is_block())
    }
}

#[derive(Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct FileState {
    /// The repo and project that its entries belong to, where that is not the user's own memory.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub home: String,
    /// A hash of the whole file as it was last seen or written.
    pub hash: u64,
    /// That hash is of our own writing, so the file needs no backup while it holds.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub written: bool,
    /// For a copy, the version of what it was rendered from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<Seen>,
    /// Facts that were taken out of it, and are not placed there again.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub declined: BTreeSet<Fact>,
    /// Those of them that nobody has decided about yet.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub gone: BTreeSet<Fact>,
    /// Those of them that went in a partial reset, and that an explicit `adapt` places again.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub lost: BTreeSet<Fact>,
    /// It was emptied or deleted, and stays so until an explicit `adapt`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reset: bool,
    /// The file was there before our first write, so it is never deleted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub existed: bool,
    /// It is or was one of `Layout::masters`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_master: bool,
}

/// One unit of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "&str")]
pub struct Seen {
    /// The hash of its text as the harness has it.
    pub key: Fact,
    /// The hash of its text as the repo has it, which differs where links are translated.
    /// For a stale edit, that of the text which it is an edit of.
    pub fact: Fact,
    /// The digest of what its brackets say, which neither hash covers.
    pub details: u64,
    pub state: State,
    /// A write that adds or removes it may not have happened, so its absence means nothing.
    pub unsure: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// An entry of the repo that we put there.
    Placed,
    /// Our own prose or headings.
    Framing,
    /// The harness's own, and in the repo.
    Own,
    /// The harness's own, and not in the repo yet. It is judged again each time.
    Waiting,
    /// An edit of text that the repo has removed.
    StaleEdit,
    /// The harness's own, and never to be collected.
    Ignored,
    /// The user chose to drop it: removed where we may write, and ignored elsewhere.
    Dropped,
}

impl State {
    const CODES: [(Self, char); 7] = [
        (Self::Placed, 'p'),
        (Self::Framing, 'f'),
        (Self::Own, 'o'),
        (Self::Waiting, 'w'),
        (Self::StaleEdit, 's'),
        (Self::Ignored, 'i'),
        (Self::Dropped, 'd'),
    ];

    pub fn is_ours(self) -> bool {
        matches!(self, Self::Placed | Self::Framing)
    }
}

impl Seen {
    pub fn new(key: Fact, fact: Fact, state: State) -> Self {
        Self { key, fact, details: 0, state, unsure: false }
    }

    #[must_use]
    pub fn saying(self, draft: Option<&Draft>) -> Self {
        Self { details: draft.map_or(0, |draft| draft.details().digest()), ..self }
    }
}

/// Written as the state's letter (a capital if unsure), the key, the fact if it differs, and any details after that.
impl Serialize for Seen {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { key, fact, details, state, unsure } = *self;
        let code = State::CODES.iter().find(|(held, _)| *held == state).map_or('w', |(_, code)| *code);
        let code = if unsure { code.to_ascii_uppercase() } else { code };
        match details {
            0 if fact == key => serializer.collect_str(&format_args!("{code}:{key}")),
            0 => serializer.collect_str(&format_args!("{code}:{key}:{fact}")),
            _ => serializer.collect_str(&format_args!("{code}:{key}:{fact}:{details:x}")),
        }
    }
}

impl TryFrom<&str> for Seen {
    type Error = String;

    fn try_from(text: &str) -> Result<Self, String> {
        let parse = || {
            let mut parts = text.split(':');
            let code = parts.next()?.chars().next()?;
            let state = State::CODES.iter().find(|(_, held)| held.eq_ignore_ascii_case(&code))?.0;
            let mut facts = parts.map(|hex| u64::from_str_radix(hex, 16).ok().map(Fact));
            let key = facts.next()??;
            let fact = facts.next().unwrap_or(Some(key))?;
            let details = facts.next().unwrap_or(Some(Fact(0)))?.0;
            Some(Self { key, fact, details, state, unsure: code.is_ascii_uppercase() })
        };
        parse().ok_or_else(|| text.to_owned())
    }
}

/// One note in a harness's folder of project memory.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NoteRecord {
    pub home: String,
    /// The version that the harness and the repo last agreed on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreed: Option<NoteVersion>,
    /// The version that a write was about to make it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intended: Option<NoteVersion>,
    /// The hash of a version that is the harness's to keep, and never to be collected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absence: Option<Absence>,
    /// The note of the project that the file stands for, where a harness has renamed somebody else's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// We put the file there, whoever has edited it since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub placed: bool,
    /// Entries that were deleted from it, and are not placed there again.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub declined: BTreeMap<Fact, Absence>,
    /// Entries in it that are edits of text that the repo has removed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub stale_edits: BTreeSet<Fact>,
    /// Entries in it that were collected, and whose commits have been taken out of the history.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unwound: BTreeSet<Fact>,
    /// Entries in it that are the harness's own rewording of others.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub reworded: BTreeSet<Fact>,
    /// Entries in it that an undo gave back. History says so too, until it is erased.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub given_back: BTreeSet<Fact>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NoteVersion {
    /// Of the harness's file.
    pub hash: u64,
    /// The Git id of the same note in the repo's form.
    pub blob: String,
    /// We placed it, and the harness has not touched it.
    pub ours: bool,
}

/// Why a note of the repo is not placed in a folder that once had it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    /// Deleted there, and nobody has decided about it yet.
    Gone,
    Declined,
    Reset,
}

impl Ledger {
    /// The ledger, and whether the file was damaged. A damaged one counts as lost.
    pub fn load(app: &App) -> Result<(Self, bool)> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let file = app.state_dir.join(FILE);
        let Some(bytes) = atomic::read(&file).with_context(|| format!("cannot read {}", file.display()))? else {
            return Ok((Self::default().at_home(app)?, false));
        };
        let mut ledger = serde_json::from_slice::<Self>(&bytes).ok();
        let version = ledger
            .as_ref()
            .map(|ledger| ledger.version)
            .or_else(|| Some(serde_json::from_slice::<Versioned>(&bytes).ok()?.version));
        if let Some(version) = version.filter(|version| *version > LEDGER_VERSION) {
            bail!(
                "{} has version {version}, from a newer memrepo than this one, which reads {LEDGER_VERSION}: upgrade memrepo",
                file.display()
            );
        }
        let saved = ledger.clone().map(Box::new);
        if version.is_some_and(|version| version < LEDGER_VERSION) {
            ledger = migrate::ledger(app, &bytes).and_then(|value| serde_json::from_str(&value.to_string()).ok());
        }
        let is_damaged = ledger.is_none();
        Ok((Self { saved, ..ledger.unwrap_or_default().at_home(app)? }, is_damaged))
    }

    /// Writes the file, unless it would be the same.
    pub fn save(&mut self, state_dir: &Path) -> Result<()> {
        self.version = LEDGER_VERSION;
        for harness in self.harnesses.values_mut().flatten() {
            harness.files.sort_by(|a, b| a.order().cmp(&b.order()));
        }
        let saved = self.saved.take();
        if saved.as_deref() != Some(self) {
            let file = state_dir.join(FILE);
            atomic::write(&file, &serde_json::to_vec(self)?, atomic::Options::default())
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        self.saved = Some(Box::new(self.clone()));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_of_the_first_release_is_read() {
        let stored =
            std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1/ledger-every-field.json")).unwrap();
        let mut stored: serde_json::Value = serde_json::from_slice(&stored).unwrap();
        let flat = stored["sites"]["letta:one"][0]["notes"].take();
        stored["sites"]["letta:one"][0]["notes"] = migrate::by_folder(&flat).unwrap();
        let ledger: Ledger = serde_json::from_str(&stored.to_string()).unwrap();

        assert_eq!(serde_json::to_value(&ledger).unwrap(), stored);
        for (path, record) in flat.as_object().unwrap() {
            let read = ledger.harnesses["letta:one"][0].notes.get(Path::new(path));
            assert_eq!(serde_json::to_value(read).unwrap(), *record);
        }
    }
}
