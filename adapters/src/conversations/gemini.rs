//! Gemini CLI: a file for each conversation, deleted after 30 days. Later records amend earlier ones.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use memrepo_memory::atomic;
use serde_json::{Value, json};

use super::lines::Sieve;
use super::{Place, Role, Store, Transcript, files_below, stem};
use crate::find;
use crate::gemini::projects::starts;

pub fn stores(dir: &Path) -> Vec<Store> {
    let chats = |project: &Path| files_below(&project.join("chats"), 0, &[".jsonl", ".json"]);
    super::stores(find::children(&dir.join("tmp")).iter().flat_map(|project| chats(project)), conversation)
}

#[derive(Default)]
struct Chat {
    id: Option<String>,
    is_subagent: bool,
    messages: Vec<Value>,
    /// Where the message with each id is, or was before a rewind.
    places: HashMap<String, usize>,
}

impl Chat {
    fn take(&mut self, record: &Value) {
        self.id = self.id.take().or(record["sessionId"].as_str().map(str::to_owned));
        self.is_subagent |= record["kind"] == "subagent";
        if let Some(at) = self.place_of(&record["$rewindTo"]) {
            self.messages.truncate(at);
        }
        for message in record["messages"].as_array().into_iter().flatten() {
            self.take(message);
        }
        if record["type"] != "user" && record["type"] != "gemini" {
            return;
        }
        // Where a file was attached, this is the message without the file.
        let content = record.get("displayContent").unwrap_or(&record["content"]);
        let message = json!({ "id": record["id"], "type": record["type"], "at": record["timestamp"], "text": content });
        match self.place_of(&record["id"]) {
            Some(at) => self.messages[at] = message,
            None => {
                self.places.extend(record["id"].as_str().map(|id| (id.to_owned(), self.messages.len())));
                self.messages.push(message);
            }
        }
    }

    fn place_of(&self, id: &Value) -> Option<usize> {
        let at = *self.places.get(id.as_str()?)?;
        (self.messages.get(at)?["id"] == *id).then_some(at)
    }
}

fn conversation(file: &Path, out: &mut Transcript) -> Result<()> {
    let project = file.ancestors().nth(2).context("no folder")?;
    let by_registry = || starts(project.ancestors().nth(2)?).remove(find::file_name(project));
    let dir = crate::gemini::projects::start_of(&project.join("chats")).or_else(by_registry).context("no folder")?;
    let mut chat = Chat::default();
    if file.extension().is_some_and(|ending| ending == "json") {
        chat.take(&serde_json::from_reader(std::io::BufReader::new(atomic::open(file)?))?);
    } else {
        let sieve = Sieve { any_of: &["\"sessionId\"", "\"type\"", "\"$rewindTo\""], none_of: &[] };
        sieve.read(file, out, |record, _| chat.take(record))?;
    }
    let place = Place { conversation: chat.id.as_deref().unwrap_or(stem(file)), dir: dir.to_str() };
    for message in chat.messages.iter().filter(|_| !chat.is_subagent) {
        let role = if message["type"] == "user" { Role::User } else { Role::Assistant };
        out.add(place, role, &message["at"], &message["text"]);
    }
    Ok(())
}
