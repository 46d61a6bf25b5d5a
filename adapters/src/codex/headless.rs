//! Running Codex on a dream.

use std::path::Path;

use anyhow::{Result, bail};

use crate::Headless;
use crate::config::{self, Config};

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

/// The user's config stays, since it names the model and its provider. Rules go: they lift commands out of the sandbox.
pub fn headless(dir: &Path) -> Result<Headless> {
    let mut settings: Vec<String> = SETTINGS.map(str::to_owned).into();
    let config = Config::toml(&dir.join("config.toml"))?;
    // MCP servers run outside the sandbox, and can only be switched off one by one.
    for (name, _) in config::pairs(config.get(&["mcp_servers"])) {
        if name.contains('.') {
            bail!("Codex's MCP server {name:?} cannot be switched off for a dream: take the dot out of its name");
        }
        settings.push(format!("mcp_servers.{name}.enabled=false"));
    }
    let flags = "exec --sandbox workspace-write --ignore-rules --ephemeral --skip-git-repo-check --color never";
    let mut args: Vec<String> = flags.split(' ').map(str::to_owned).collect();
    args.extend(settings.into_iter().flat_map(|setting| ["-c".to_owned(), setting]));
    let provider = config.text(&["model_provider"]).filter(|name| *name != "openai");
    let vendor = provider.map_or("OpenAI".to_owned(), |name| format!("the provider `{name}` in Codex's config"));
    Ok(Headless { program: "codex", args, variables: &[], vendor })
}
