//! Where a harness was run, as its records of conversations say.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::find;

/// How much of a file is searched for a working folder.
const HEAD_BYTES: u64 = 256 << 10;

/// A line of a transcript (`cwd`) or of Claude Code's history (`project`).
#[derive(Deserialize)]
struct Record {
    #[serde(alias = "project")]
    cwd: PathBuf,
}

/// Where each of the conversations in a folder began.
pub fn started_in(dir: &Path) -> BTreeSet<PathBuf> {
    let transcripts = find::children(dir).into_iter().filter(|file| find::file_name(file).ends_with(".jsonl"));
    transcripts.filter_map(|file| working_folders(&file).next()).collect()
}

pub fn working_folders(file: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let lines = memrepo_memory::atomic::open(file)
        .into_iter()
        .flat_map(|file| BufReader::new(file.take(HEAD_BYTES)).split(b'\n'));
    let records = lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice::<Record>(&line).ok());
    records.map(|record| record.cwd).filter(|dir| dir.is_absolute())
}
