//! Codex: a file for each conversation, by day.

use std::path::Path;

use anyhow::Result;

use super::lines::Sieve;
use super::{Place, Role, Store, Transcript, files_below, stem};

pub fn stores(dir: &Path) -> Vec<Store> {
    let endings = [".jsonl", ".jsonl.zst"];
    let by_day = files_below(&dir.join("sessions"), 3, &endings);
    let archived = files_below(&dir.join("archived_sessions"), 0, &endings);
    super::stores([by_day, archived].concat(), conversation)
}

/// Only events are read, since the messages sent to the model give Codex's own context the user's role too.
fn conversation(file: &Path, out: &mut Transcript) -> Result<()> {
    let sieve = Sieve {
        none_of: &["\"response_item\""],
        any_of: &[
            "\"session_meta\"",
            "\"turn_context\"",
            "\"UserMessage\"",
            "\"AgentMessage\"",
            "\"user_message\"",
            "\"agent_message\"",
        ],
    };
    let (mut id, mut dir, mut is_subagent) = (None, None, false);
    sieve.read(file, out, |record, out| {
        let payload = &record["payload"];
        if matches!(record["type"].as_str(), Some("session_meta" | "turn_context")) {
            // A subagent's source is an object that names its parent, and its "user" is another model.
            is_subagent |= payload["source"].is_object();
            id = id.take().or(payload["id"].as_str().map(str::to_owned));
            dir = payload["cwd"].as_str().map(str::to_owned).or(dir.take());
            return;
        }
        let (role, content) = match (payload["type"].as_str(), payload["item"]["type"].as_str()) {
            _ if is_subagent => return,
            (Some("item_completed"), Some("UserMessage")) => (Role::User, &payload["item"]["content"]),
            (Some("item_completed"), Some("AgentMessage")) => (Role::Assistant, &payload["item"]["content"]),
            (Some("user_message"), _) => (Role::User, &payload["message"]),
            (Some("agent_message"), _) => (Role::Assistant, &payload["message"]),
            _ => return,
        };
        let conversation = id.as_deref().unwrap_or(stem(file));
        match dir.as_deref() {
            None => out.skipped += 1,
            dir => out.add(Place { conversation, dir }, role, &record["timestamp"], content),
        }
    })
}
