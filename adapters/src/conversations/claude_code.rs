//! Claude Code: a file for each conversation, deleted after 30 days, and a history of prompts that stays.

use std::path::Path;

use anyhow::Result;

use super::lines::Sieve;
use super::{Place, Role, Store, Transcript, files_below, stem};

/// Subagents' files lie a level deeper, and their "user" is another model.
pub fn stores(dir: &Path) -> Vec<Store> {
    let mut stores = super::stores(files_below(&dir.join("projects"), 1, &[".jsonl"]), conversation);
    stores.push(Store { is_history: true, ..Store::new(dir.join("history.jsonl"), history) });
    stores
}

fn conversation(file: &Path, out: &mut Transcript) -> Result<()> {
    const NOT_TALK: [&str; 5] = ["isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "toolUseResult"];
    let sieve = Sieve {
        none_of: &["\"tool_use_id\"", "\"parentToolUseID\""],
        any_of: &["\"user\"", "\"text\"", "\"queued_command\""],
    };
    sieve.read(file, out, |record, out| {
        if NOT_TALK.iter().any(|mark| record.get(mark).is_some_and(|value| value != false)) {
            return;
        }
        let (message, attachment) = (&record["message"], &record["attachment"]);
        let (role, content) = match record["type"].as_str() {
            Some("user") if record["promptSource"] != "system" => (Role::User, &message["content"]),
            Some("assistant") if message["model"] != "<synthetic>" => (Role::Assistant, &message["content"]),
            // What is sent while it works has no record of the user's.
            Some("attachment") if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" => {
                (Role::User, &attachment["prompt"])
            }
            _ => return,
        };
        match record["cwd"].as_str() {
            None => out.skipped += 1,
            dir => out.add(Place { conversation: stem(file), dir }, role, &record["timestamp"], content),
        }
    })
}

fn history(file: &Path, out: &mut Transcript) -> Result<()> {
    Sieve { any_of: &["\"display\""], none_of: &[] }.read(file, out, |record, out| {
        let first = record["display"].as_str().and_then(|text| text.split_whitespace().next()).unwrap_or_default();
        let is_command = first.starts_with('!') || first.strip_prefix('/').is_some_and(|name| !name.contains('/'));
        let conversation = record["sessionId"].as_str().unwrap_or("history");
        match record["project"].as_str() {
            _ if is_command => {}
            None => out.skipped += 1,
            dir => out.add(Place { conversation, dir }, Role::User, &record["timestamp"], &record["display"]),
        }
    })
}
