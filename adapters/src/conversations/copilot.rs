//! Copilot CLI: a folder for each conversation, with a log of events.

use std::path::Path;

use anyhow::Result;

use super::lines::Sieve;
use super::{Place, Role, Store, Transcript, files_below, stem};

pub fn stores(dir: &Path) -> Vec<Store> {
    super::stores(files_below(&dir.join("session-state"), 1, &["events.jsonl"]), conversation)
}

fn conversation(file: &Path, out: &mut Transcript) -> Result<()> {
    let sieve = Sieve {
        any_of: &["\"session.start\"", "\"session.context_changed\"", "\"user.message\"", "\"assistant.message\""],
        none_of: &[],
    };
    let conversation = file.parent().map(stem).unwrap_or_default();
    let mut dir = None;
    sieve.read(file, out, |record, out| {
        let data = &record["data"];
        let is_subagents = !record["agentId"].is_null() || !data["parentToolCallId"].is_null();
        let role = match record["type"].as_str() {
            Some("session.start" | "session.context_changed") => {
                dir = data["context"]["cwd"].as_str().or(data["cwd"].as_str()).map(str::to_owned);
                return;
            }
            _ if is_subagents => return,
            // A message that a skill or the harness sent names its source.
            Some("user.message") if data["source"].as_str().is_none_or(|source| source == "user") => Role::User,
            Some("assistant.message") => Role::Assistant,
            _ => return,
        };
        match dir.as_deref() {
            None => out.skipped += 1,
            dir => out.add(Place { conversation, dir }, role, &record["timestamp"], &data["content"]),
        }
    })
}
