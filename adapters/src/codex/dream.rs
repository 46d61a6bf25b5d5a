//! Codex's session files, and running it on a dream.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::config::{self, Config};
use crate::dream::{records, texts};
use crate::{Headless, Said, find};

/// Each undoes something in a user's config that would reach outside the working folder.
const SETTINGS: [&str; 16] = [
    "approval_policy=\"never\"",
    "sandbox_workspace_write.writable_roots=[]",
    "sandbox_workspace_write.network_access=false",
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.exclude_tmpdir_env_var=true",
    "web_search=\"disabled\"",
    "notify=[]",
    // An AGENTS.md among the notes is memory, and no instruction.
    "project_doc_max_bytes=0",
    "project_root_markers=[]",
    "features.memories=false",
    "features.hooks=false",
    "features.plugins=false",
    "features.apps=false",
    "features.browser_use=false",
    "features.computer_use=false",
    "features.image_generation=false",
];

/// They lie in `sessions/YYYY/MM/DD/`.
pub fn conversations(dir: &Path) -> Vec<PathBuf> {
    let descend = |dirs: Vec<PathBuf>, _| dirs.iter().flat_map(|dir| find::children(dir)).collect();
    let mut files = (0..4).fold(vec![dir.join("sessions")], descend);
    files.retain(|file| find::file_name(file).ends_with(".jsonl"));
    files
}

/// Only events are read, since the messages sent to the model give Codex's own context the user's role too.
pub fn typed(file: &Path) -> Vec<Said> {
    let (mut dir, mut said) = (None, Vec::new());
    for record in records(file, &["session_meta", "turn_context", "UserMessage", "user_message"]) {
        let payload = &record["payload"];
        let content = match (record["type"].as_str(), payload["type"].as_str()) {
            // A subagent's source is an object that names its parent, and its "user" is another model.
            (Some("session_meta"), _) if payload["source"].is_object() => break,
            (Some("session_meta" | "turn_context"), _) => {
                dir = payload["cwd"].as_str().map(PathBuf::from);
                continue;
            }
            (Some("event_msg"), Some("item_completed")) if payload["item"]["type"] == "UserMessage" => {
                &payload["item"]["content"]
            }
            (Some("event_msg"), Some("user_message")) => &payload["message"],
            _ => continue,
        };
        if let Some((dir, time)) = dir.clone().zip(record["timestamp"].as_str()) {
            said.push(Said { dir, time: time.to_owned(), text: texts(content).collect::<Vec<_>>().join("\n") });
        }
    }
    said
}

/// The user's config stays, since it names the model and its provider. Rules go: they lift commands out of the sandbox.
pub fn headless(dir: &Path) -> Result<Headless> {
    let mut settings: Vec<String> = SETTINGS.map(str::to_owned).into();
    // MCP servers run outside the sandbox, and can only be switched off one by one.
    for (name, _) in config::pairs(Config::toml(&dir.join("config.toml"))?.get(&["mcp_servers"])) {
        if name.contains('.') {
            bail!("Codex's MCP server {name:?} cannot be switched off for a dream: take the dot out of its name");
        }
        settings.push(format!("mcp_servers.{name}.enabled=false"));
    }
    let flags = "exec --sandbox workspace-write --ignore-rules --ephemeral --skip-git-repo-check --color never";
    let mut args: Vec<String> = flags.split(' ').map(str::to_owned).collect();
    args.extend(settings.into_iter().flat_map(|setting| ["-c".to_owned(), setting]));
    Ok(Headless { program: "codex", args, variables: &[] })
}
