//! What was said in the conversations that a harness keeps, without all else that it files under the user's role.

pub(crate) mod claude_code;
pub(crate) mod codex;
pub(crate) mod copilot;
mod database;
pub(crate) mod gemini;
pub(crate) mod hermes;
mod lines;
pub(crate) mod opencode;
pub(crate) mod pi;
pub(crate) mod qwen;
mod text;

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A longer message is mostly pasted material, and the rest of it is left out.
const MESSAGE_BYTES: usize = 32 << 10;

/// A file or a database that holds conversations.
#[derive(Clone, Debug)]
pub struct Store {
    pub path: PathBuf,
    /// It repeats what was typed, and matters where a conversation's own file has been deleted.
    pub is_history: bool,
    format: Format,
}

type Format = fn(&Path, &mut Transcript) -> Result<()>;

/// What a store holds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Transcript {
    pub conversations: Vec<Conversation>,
    /// How many records were torn or in an unknown form. A store that cannot be read counts as one.
    pub skipped: usize,
}

/// A conversation, or the part of one that was held in one folder.
#[derive(Debug, Serialize, Deserialize)]
pub struct Conversation {
    /// The harness's own.
    pub id: String,
    /// Where the harness was working, if it works in folders.
    pub dir: Option<PathBuf>,
    /// Oldest first.
    pub messages: Vec<Said>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Said {
    pub role: Role,
    pub time: Timestamp,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
}

impl Store {
    fn new(path: PathBuf, format: Format) -> Self {
        Self { path, is_history: false, format }
    }

    /// The files whose sizes and times tell whether it has changed.
    pub fn files(&self) -> [PathBuf; 2] {
        [self.path.clone(), database::log_of(&self.path)]
    }

    pub fn read(&self) -> Transcript {
        let mut transcript = Transcript::default();
        if (self.format)(&self.path, &mut transcript).is_err() {
            transcript.skipped += 1;
        }
        transcript
    }
}

/// Where a message belongs.
#[derive(Clone, Copy)]
struct Place<'a> {
    conversation: &'a str,
    dir: Option<&'a str>,
}

impl Transcript {
    /// Adds what a person or the model wrote in a message, which is one string or a list of parts.
    fn add(&mut self, place: Place, role: Role, time: &Value, content: &Value) {
        let (Some(time), Some(mut text)) = (time_of(time), text::written(content)) else {
            self.skipped += 1;
            return;
        };
        if text.is_empty() {
            return;
        }
        if text.len() > MESSAGE_BYTES {
            // Half a line could be half a secret, which no screen would know.
            text.truncate(memchr::memrchr(b'\n', &text.as_bytes()[..MESSAGE_BYTES]).unwrap_or(text.len()));
        }
        let said = Said { role, time, text };
        let dir = place.dir.filter(|dir| !dir.is_empty()).map(Path::new);
        match self.conversations.last_mut() {
            Some(last) if last.id == place.conversation && last.dir.as_deref() == dir => last.messages.push(said),
            _ => self.conversations.push(Conversation {
                id: place.conversation.to_owned(),
                dir: dir.map(Path::to_owned),
                messages: vec![said],
            }),
        }
    }
}

/// Harnesses write RFC 3339, or milliseconds since 1970.
fn time_of(time: &Value) -> Option<Timestamp> {
    match time.as_str() {
        Some(text) => text.parse().ok(),
        None => Timestamp::from_millisecond(time.as_f64()? as i64).ok(),
    }
}

fn stem(file: &Path) -> &str {
    crate::find::file_name(file).split('.').next().unwrap_or_default()
}

/// The files with one of these endings that lie this many folders below `dir`.
fn files_below(dir: &Path, depth: usize, endings: &[&str]) -> Vec<PathBuf> {
    let descend = |dirs: Vec<PathBuf>, _| dirs.iter().flat_map(|dir| crate::find::children(dir)).collect();
    let mut files = (0..=depth).fold(vec![dir.to_owned()], descend);
    files.retain(|file| endings.iter().any(|ending| crate::find::file_name(file).ends_with(ending)));
    files
}

fn stores(files: impl IntoIterator<Item = PathBuf>, format: Format) -> Vec<Store> {
    files.into_iter().map(|file| Store::new(file, format)).collect()
}
