//! The records that Pi defined, which Letta keeps in files and OpenClaw in a database.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::lines::Sieve;
use super::{Place, Role, Store, Transcript, database, files_below, stem, stores};
use crate::config::Config;

const SIEVE: Sieve = Sieve { any_of: &["\"session\"", "\"user\"", "\"assistant\""], none_of: &["\"toolResult\""] };
const OPENCLAW_QUERY: &str = "SELECT session_id, event_json, event_zstd FROM transcript_events
    WHERE session_id NOT IN (SELECT session_id FROM session_windows WHERE spawned_by IS NOT NULL)
    ORDER BY session_id, seq";

pub fn stores_of_pi(dir: &Path) -> Vec<Store> {
    stores(files_below(&dir.join("sessions"), 1, &[".jsonl"]), in_folder)
}

/// Those of one local agent. A cloud agent's are on the server.
pub fn stores_of_letta(backend: &Path, agent: &str) -> Vec<Store> {
    let mut files = files_below(&backend.join("conversations"), 1, &["messages.jsonl"]);
    files.retain(|file| about_letta(file, "agent_id").is_some_and(|id| id == agent));
    stores(files, in_folder)
}

pub fn stores_of_openclaw(agent: &Path) -> Vec<Store> {
    let mut all = stores(files_below(&agent.join("sessions"), 0, &[".jsonl"]), openclaw_file);
    all.push(Store::new(agent.join("agent/openclaw-agent.sqlite"), openclaw_database));
    all
}

fn about_letta(messages: &Path, key: &str) -> Option<String> {
    Config::json(&messages.with_file_name("conversation.json")).ok()?.text(&[key]).map(str::to_owned)
}

fn role_of(record: &Value) -> Option<Role> {
    match record["message"]["role"].as_str() {
        Some("user") => Some(Role::User),
        Some("assistant") => Some(Role::Assistant),
        _ => None,
    }
}

/// A file whose first record names the conversation and its folder.
fn in_folder(file: &Path, out: &mut Transcript) -> Result<()> {
    let mut header = Value::Null;
    let name = about_letta(file, "id").unwrap_or_else(|| stem(file).to_owned());
    SIEVE.read(file, out, |record, out| {
        if record["type"] == "session" {
            header = record.clone();
        } else if let Some(role) = role_of(record) {
            let place = Place { conversation: header["id"].as_str().unwrap_or(&name), dir: header["cwd"].as_str() };
            out.add(place, role, &record["timestamp"], &record["message"]["content"]);
        }
    })
}

/// Anyone in a chat has the user's role. Only the owner's messages count, with the replies to them.
#[derive(Default)]
struct Chat {
    id: String,
    is_owners_turn: bool,
}

impl Chat {
    fn take(&mut self, id: &str, record: &Value, out: &mut Transcript) {
        let (Some(role), message) = (role_of(record), &record["message"]) else { return };
        if self.id != id {
            *self = Self { id: id.to_owned(), is_owners_turn: false };
        }
        if role == Role::User {
            let is_person = message["provenance"]["kind"].as_str().is_none_or(|kind| kind == "external_user");
            self.is_owners_turn = is_person && message["__openclaw"]["senderIsOwner"] == true;
        }
        if self.is_owners_turn {
            out.add(Place { conversation: id, dir: None }, role, &record["timestamp"], &message["content"]);
        }
    }
}

fn openclaw_file(file: &Path, out: &mut Transcript) -> Result<()> {
    let mut chat = Chat::default();
    SIEVE.read(file, out, |record, out| chat.take(stem(file), record, out))
}

fn openclaw_database(file: &Path, out: &mut Transcript) -> Result<()> {
    let mut chat = Chat::default();
    database::rows(file, OPENCLAW_QUERY, out, |row, out| {
        let (id, plain, packed): (String, Option<String>, Option<Vec<u8>>) = row.try_into()?;
        // A record of 1 KB or more is compressed.
        let text = match packed {
            Some(packed) => std::io::read_to_string(ruzstd::decoding::StreamingDecoder::new(&packed[..])?)?,
            None => plain.unwrap_or_default(),
        };
        let record = serde_json::from_str(&text).inspect_err(|_| chat.is_owners_turn = false)?;
        chat.take(&id, &record, out);
        Ok(())
    })
}
