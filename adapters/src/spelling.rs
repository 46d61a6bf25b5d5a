//! How the command that runs memrepo is typed. A grant is matched against the typed command, so it and the digest
//! must agree, and neither Claude Code 2.1.358 nor Codex 0.177.3 lets a command out of its sandbox if its name is quoted.

use std::path::Path;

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
        let command = &with_slashes(Path::new(command));
        let tool = typed_path(Path::new(command));
        let is_awkward = cfg!(unix) && tool != *command;
        let in_home = Path::new(command).strip_prefix(home).ok().and_then(Path::to_str);
        let in_home = in_home.filter(|rest| is_awkward && shell_quoted(rest) == *rest);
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

/// A path with `/` between its parts. Windows takes that too, and no shell or Markdown reads it as an escape.
pub fn with_slashes(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// A path as one word of this system's shells, fit to start a command.
pub fn typed_path(path: &Path) -> String {
    if cfg!(windows) { quoted_by_part(&with_slashes(path)) } else { shell_quoted(&with_slashes(path)) }
}

/// An agent on Windows may have PowerShell, `cmd` or Git Bash. The first takes a word that starts with a quote for a
/// string, and the second has no single quotes, but all three run `C:/Users/"Jo Doe"/memrepo.exe`.
fn quoted_by_part(path: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._-:".contains(c);
    let quoted = |part: &str| if part.chars().all(is_plain) { part.to_owned() } else { format!("\"{part}\"") };
    path.split('/').map(quoted).collect::<Vec<_>>().join("/")
}

/// A command as one word of a POSIX shell.
pub fn shell_quoted(command: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:@%,".contains(c);
    if command.chars().all(is_plain) { command.to_owned() } else { format!("'{}'", command.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_never_starts_with_a_quote() {
        assert_eq!(quoted_by_part("C:/Users/Zoë/.local/bin/memrepo.exe"), "C:/Users/Zoë/.local/bin/memrepo.exe");
        assert_eq!(quoted_by_part("C:/Users/Jo O'Doe/memrepo.exe"), r#"C:/Users/"Jo O'Doe"/memrepo.exe"#);
    }
}
