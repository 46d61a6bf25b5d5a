//! What a dream needs of a harness: what the user said to it, and a confined way to run it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

/// A longer record is a tool's output or an image, and is passed over without being held.
const RECORD_BYTES: u64 = 1 << 20;

/// One message that the user typed.
#[derive(Debug, PartialEq, Eq)]
pub struct Said {
    /// Where the harness was working.
    pub dir: PathBuf,
    /// In RFC 3339.
    pub time: String,
    pub text: String,
}

/// A command that takes its prompt on standard input.
#[derive(Debug)]
pub struct Headless {
    pub program: &'static str,
    pub args: Vec<String>,
    pub variables: &'static [(&'static str, &'static str)],
}

/// The records of a JSON Lines file that hold one of `words`. A harness may be writing the last one just now.
pub(crate) fn records(file: &Path, words: &'static [&'static str]) -> impl Iterator<Item = Value> + use<> {
    let mut reader = File::open(file).ok().map(BufReader::new);
    let lines = std::iter::from_fn(move || {
        let (reader, mut line) = (reader.as_mut()?, Vec::new());
        if reader.take(RECORD_BYTES).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)? as u64 == RECORD_BYTES
            && !line.ends_with(b"\n")
        {
            reader.skip_until(b'\n').ok()?;
        }
        Some(String::from_utf8(line).unwrap_or_default())
    });
    lines
        .filter(|line| words.iter().any(|word| line.contains(word)))
        .filter_map(|line| serde_json::from_str(&line).ok())
}

/// The texts of a message, which is one string or a list of parts.
pub(crate) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let parts = content.as_array().into_iter().flatten().filter(|part| part["type"] == "text");
    content.as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str()))
}
