//! Qwen Code: a file for each conversation, by project.

use std::path::Path;

use anyhow::Result;

use super::lines::Sieve;
use super::{Place, Role, Store, Transcript, files_below, stem};
use crate::find;

pub fn stores(projects: &Path) -> Vec<Store> {
    let chats = |project: &Path| files_below(&project.join("chats"), 0, &[".jsonl"]);
    super::stores(find::children(projects).iter().flat_map(|project| chats(project)), conversation)
}

fn conversation(file: &Path, out: &mut Transcript) -> Result<()> {
    Sieve { any_of: &["\"user\"", "\"assistant\""], none_of: &["\"tool_result\""] }.read(file, out, |record, out| {
        // Older releases name no provenance, and give their own messages a subtype.
        let is_typed = record.get("provenance").map_or(record["subtype"].is_null(), |origin| origin == "real_user");
        let role = match record["type"].as_str() {
            _ if record["isSidechain"] == true => return,
            Some("user") if is_typed => Role::User,
            Some("assistant") => Role::Assistant,
            _ => return,
        };
        match record["cwd"].as_str() {
            None => out.skipped += 1,
            dir => out.add(
                Place { conversation: stem(file), dir },
                role,
                &record["timestamp"],
                &record["message"]["parts"],
            ),
        }
    })
}
