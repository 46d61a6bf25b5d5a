//! How the command that runs memrepo is typed. A grant is matched against the typed command, so it and the digest
//! must agree, and neither Claude Code 2.1.358 nor Codex 0.177.3 lets a command out of its sandbox if its name is quoted.

use std::path::Path;

use memrepo_memory::shell;
use serde::Serialize;

/// What templates can call the tool. All forms are the same unless its path needs quotes.
#[derive(Serialize)]
pub struct Spellings {
    pub tool: String,
    /// From `~`, where that makes quotes needless. Claude Code matches this, and Codex does not.
    pub tool_from_home: String,
    /// As an argument of `env`. Codex matches this, and Claude Code does not.
    pub tool_through_env: String,
    /// The words of `tool_through_env`, as JSON strings with commas between.
    pub tool_words: String,
    /// `tool`, to stand between the double quotes of a JSON or TOML string.
    pub tool_in_string: String,
}

impl Spellings {
    pub fn of(command: &str, home: &Path) -> Self {
        let command = &shell::with_slashes(Path::new(command));
        let tool = shell::path(command);
        let is_awkward = cfg!(unix) && tool != *command;
        let in_home = Path::new(command).strip_prefix(home).ok().and_then(Path::to_str);
        let in_home = in_home.filter(|rest| is_awkward && shell::word(rest) == *rest);
        let json = serde_json::Value::from(command.as_str());
        Self {
            tool_from_home: in_home.map_or_else(|| tool.clone(), |rest| format!("~/{rest}")),
            tool_through_env: if is_awkward { format!("env {tool}") } else { tool.clone() },
            tool_words: if is_awkward { format!("\"env\", {json}") } else { json.to_string() },
            tool_in_string: tool.replace('\\', r"\\").replace('"', "\\\""),
            tool,
        }
    }
}
