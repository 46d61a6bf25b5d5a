//! Quoting for every command that memrepo advises, so that it works as pasted.

use std::path::Path;

/// A text as one word of a POSIX shell.
pub fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:@%,".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A path as one word of this system's shells, fit to start a command. A leading `~/` is left for the shell to expand.
pub fn path(path: impl AsRef<Path>) -> String {
    let text = with_slashes(path.as_ref());
    let quoted = if cfg!(windows) { quoted_by_part } else { word };
    match text.strip_prefix("~/") {
        Some(rest) => format!("~/{}", quoted(rest)),
        None if text == "~" => text,
        None => quoted(&text),
    }
}

/// A path with `/` between its parts. Windows takes that too, and no shell or Markdown reads it as an escape.
pub fn with_slashes(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// An agent on Windows may have PowerShell, `cmd` or Git Bash. The first takes a word that starts with a quote for a
/// string, and the second has no single quotes, but all three run `C:/Users/"Jo Doe"/memrepo.exe`.
fn quoted_by_part(path: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._-:".contains(c);
    let quoted = |part: &str| if part.chars().all(is_plain) { part.to_owned() } else { format!("\"{part}\"") };
    path.split('/').map(quoted).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_quoted_only_where_a_shell_would_change_it() {
        assert_eq!(word("/opt/bin/memrepo"), "/opt/bin/memrepo");
        assert_eq!(word("/it's here/memrepo"), r"'/it'\''s here/memrepo'");
        assert_eq!(word(""), "''");
    }

    #[cfg(unix)]
    #[test]
    fn the_home_stays_outside_the_quotes() {
        assert_eq!(path("~/my notes/$x"), "~/'my notes/$x'");
    }

    #[test]
    fn a_windows_path_never_starts_with_a_quote() {
        assert_eq!(quoted_by_part("C:/Users/Zoë/.local/bin/memrepo.exe"), "C:/Users/Zoë/.local/bin/memrepo.exe");
        assert_eq!(quoted_by_part("C:/Users/Jo O'Doe/memrepo.exe"), r#"C:/Users/"Jo O'Doe"/memrepo.exe"#);
    }
}
