//! The screened text of each store, kept in the state folder so that only what has changed is read again.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use memrepo_adapters::{Store, Transcript};
use memrepo_memory::format::hash;
use memrepo_memory::screen::suspect;
use memrepo_memory::{atomic, parallel};
use serde::{Deserialize, Serialize};

use super::project_at;
use crate::app::App;

const FOLDER: &str = "conversations";

#[derive(Default, Serialize, Deserialize)]
pub struct Screened {
    pub transcript: Transcript,
    /// How many messages the screens took out.
    pub screened: usize,
}

pub struct Cache<'a> {
    app: &'a App,
    dir: PathBuf,
    /// All that decides what is kept of a store, besides the store itself.
    rules: String,
    /// Only with the user's lasting yes is there a second copy of their words.
    may_write: bool,
}

impl<'a> Cache<'a> {
    pub fn of(app: &'a App) -> Self {
        let config = &app.config;
        let exclusions: Vec<&String> = config.exclusions().collect();
        let rules = format!("{} {exclusions:?} {:?} {:?}", env!("CARGO_PKG_VERSION"), config.repos, config.harmless);
        let dir = app.state_dir.join(FOLDER);
        let may_write = config.conversations && !app.dry_run && atomic::create_private_dir(&dir).is_ok();
        Self { app, dir, rules, may_write }
    }

    /// What each store holds now. Copies of what has changed or gone are removed.
    pub fn read(&self, stores: &[&Store]) -> Vec<Screened> {
        let named: Vec<(&Store, PathBuf)> = stores.iter().map(|store| (*store, self.file_for(store))).collect();
        if self.may_write {
            let wanted: HashSet<&PathBuf> = named.iter().map(|(_, file)| file).collect();
            let held = fs::read_dir(&self.dir).into_iter().flatten().flatten().map(|file| file.path());
            held.filter(|file| !wanted.contains(file)).for_each(|file| _ = fs::remove_file(file));
        }
        parallel::map(&named, HashMap::new, |verdicts, (store, file)| {
            let held = fs::read_to_string(file).ok().and_then(|text| serde_json::from_str(&text).ok());
            held.unwrap_or_else(|| self.refill(store, file, verdicts))
        })
    }

    /// Its name changes with the store and with the rules.
    fn file_for(&self, store: &Store) -> PathBuf {
        let stamps =
            store.files().map(|file| fs::metadata(file).ok().map(|about| (about.len(), about.modified().ok())));
        self.dir.join(format!("{:016x}", hash(format!("{:?} {stamps:?} {}", store.path, self.rules).as_bytes())))
    }

    /// `verdicts` says of each folder seen so far whether it is kept out.
    fn refill(&self, store: &Store, file: &Path, verdicts: &mut HashMap<PathBuf, bool>) -> Screened {
        let mut read = Screened { transcript: store.read(), screened: 0 };
        for part in &mut read.transcript.conversations {
            let is_out = |dir: &PathBuf| project_at(self.app, dir).is_none();
            if part.dir.clone().is_some_and(|dir| *verdicts.entry(dir).or_insert_with_key(is_out)) {
                (part.dir, part.messages) = (None, Vec::new());
            }
            read.screened += part.messages.extract_if(.., |said| suspect(&said.text).is_some()).count();
        }
        read.transcript.conversations.retain(|part| !part.messages.is_empty());
        if self.may_write {
            // A copy that is cut short does not parse, and is made again.
            _ = fs::write(file, serde_json::to_vec(&read).unwrap_or_default());
        }
        read
    }
}

pub fn clear(state_dir: &Path) {
    _ = fs::remove_dir_all(state_dir.join(FOLDER));
}
