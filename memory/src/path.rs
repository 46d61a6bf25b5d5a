//! Paths inside a memory repo, and the scope that a path gives to its entries.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// A `/`-separated path from the root of a repo. It cannot leave the repo or enter `.git`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RepoPath(Arc<str>);

/// Whose memory an entry is.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    User,
    /// The name of a folder under `projects/`.
    Project(String),
}

impl RepoPath {
    pub fn new(path: &str) -> Result<Self> {
        let escapes = |part: &str| matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git");
        let foreign = |c: char| c == '\0' || (cfg!(windows) && matches!(c, '\\' | ':'));
        if path.split('/').any(escapes) || path.contains(foreign) {
            bail!("{path:?} is not a path inside the memory repo: leave out `..`, `.git` and any leading `/`");
        }
        Ok(Self(path.into()))
    }

    /// The path of `file`, which lies under the folder `root`.
    pub fn under(root: &Path, file: &Path) -> Option<Self> {
        let parts: Option<Vec<_>> = file.strip_prefix(root).ok()?.iter().map(|part| part.to_str()).collect();
        Self::new(&parts?.join("/")).ok()
    }

    /// The root `MEMORY.md`.
    pub fn root() -> Self {
        Scope::User.memory_file()
    }

    /// Where user-wide entries collected from a harness go.
    pub fn learned(harness: &str) -> Result<Self> {
        Self::new(&format!("learned/{harness}.md"))
    }

    /// A note that we are asked to create. Its name must work on every system and inside `[[ ]]`.
    pub fn topic(topic: &str) -> Result<Self> {
        let topic: String = topic.trim().nfc().collect();
        let stem = topic.strip_suffix(".md").unwrap_or(&topic);
        let unfit = |part: &str| {
            part.starts_with(['-', '.', ' '])
                || part.len() > 200
                || part.contains(|c: char| c.is_control() || "[]#".contains(c))
                || fault_on_windows(part).is_some()
        };
        if stem.split('/').any(|part| part.is_empty() || unfit(part)) {
            bail!(
                "{topic:?} cannot name a note: use a name such as `deploys` or `team/oncall`, \
                 with no `..`, no leading `-`, `.` or `/`, and none of \\ : * ? \" < > | [ ] #"
            );
        }
        Self::new(&format!("{stem}.md"))
    }

    /// Why Git for Windows would refuse this path, and with it the whole commit.
    pub fn fault_on_windows(&self) -> Option<&'static str> {
        self.0.split('/').find_map(fault_on_windows)
    }

    /// The nearest path that every system can hold: `svelte:a11y.md` gives `svelte_a11y.md`, and `aux.md` gives `aux_.md`.
    #[must_use]
    pub fn portable(&self) -> Self {
        let portable = |part: &str| {
            let mut name = part.replace(is_reserved, "_");
            if is_device(&name) {
                name.insert(name.find('.').unwrap_or(name.len()), '_');
            }
            if name.ends_with(['.', ' ']) {
                name.push('_');
            }
            name
        };
        Self(self.0.split('/').map(portable).collect::<Vec<_>>().join("/").into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn to_path(&self, root: &Path) -> PathBuf {
        self.0.split('/').fold(root.to_owned(), |path, part| path.join(part))
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or(&self.0)
    }

    /// The folders that hold this file, outermost first, each as a whole path.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.0.match_indices('/').map(|(at, _)| &self.0[..at])
    }

    /// Names with a leading dot hold the settings of editors and Git, not memory.
    pub fn is_hidden(&self) -> bool {
        self.0.starts_with('.') || self.0.contains("/.")
    }

    pub fn is_markdown(&self) -> bool {
        self.0.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("md"))
    }

    /// How a `[[link]]` names this file: without `.md`, with any other extension.
    pub fn link_target(&self) -> &str {
        self.0.strip_suffix(".md").unwrap_or(&self.0)
    }

    pub fn is_archived(&self) -> bool {
        self.0.starts_with("archive/")
    }

    /// The harness whose entries this `learned/` file holds.
    pub fn learned_from(&self) -> Option<&str> {
        self.0.strip_prefix("learned/")?.strip_suffix(".md")
    }

    /// Whether entries land here unsorted, so that the file's name says nothing about them.
    pub fn is_inbox(&self) -> bool {
        self.learned_from().is_some() || self.is_archived() || self.within_scope() == "MEMORY.md"
    }

    pub fn scope(&self) -> Scope {
        self.in_project().map_or(Scope::User, |(name, _)| Scope::Project(name.to_owned()))
    }

    pub fn is_in_project(&self) -> bool {
        self.in_project().is_some()
    }

    /// This path as seen from its scope's folder.
    pub fn within_scope(&self) -> &str {
        self.in_project().map_or(&self.0, |(_, rest)| rest)
    }

    /// The project's name, and the rest.
    fn in_project(&self) -> Option<(&str, &str)> {
        self.0.strip_prefix("projects/")?.split_once('/')
    }
}

impl std::borrow::Borrow<str> for RepoPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

fn fault_on_windows(name: &str) -> Option<&'static str> {
    if name.contains(is_reserved) {
        Some("a name there cannot hold a control character or any of \\ : * ? \" < > |")
    } else if name.ends_with(['.', ' ']) {
        Some("a name there cannot end in a dot or a space")
    } else if is_device(name) {
        Some("that name is reserved there")
    } else {
        None
    }
}

fn is_reserved(c: char) -> bool {
    c < ' ' || "\\:*?\"<>|".contains(c)
}

/// With any extension, as in `aux.md`. `GIT~1` is the short name of `.git`.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    let number = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    number.is_some_and(|number| number.chars().count() == 1 && "0123456789¹²³".contains(number))
        || matches!(stem.as_str(), "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$" | "GIT~1")
}

impl Scope {
    /// The scope's folder with a final `/`, or nothing for the user's.
    pub fn prefix(&self) -> String {
        match self {
            Self::User => String::new(),
            Self::Project(name) => format!("projects/{name}/"),
        }
    }

    /// The `MEMORY.md` that holds this scope's index.
    pub fn memory_file(&self) -> RepoPath {
        RepoPath(format!("{}MEMORY.md", self.prefix()).into())
    }

    pub fn join(&self, relative: &str) -> Result<RepoPath> {
        RepoPath::new(&format!("{}{relative}", self.prefix()))
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl TryFrom<String> for RepoPath {
    type Error = anyhow::Error;

    fn try_from(path: String) -> Result<Self> {
        Self::new(&path)
    }
}

impl From<RepoPath> for String {
    fn from(path: RepoPath) -> Self {
        path.0.to_string()
    }
}

/// A canonical path, in the form that other programs use on Windows too.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().ok()?;
    let plain = real
        .to_str()
        .and_then(|real| real.strip_prefix(r"\\?\"))
        .filter(|rest| cfg!(windows) && !rest.starts_with("UNC"));
    Some(plain.map_or(real.clone(), PathBuf::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_cannot_escape_or_look_like_an_option() {
        for topic in ["../x", "a/../b", "/etc/x", "-rf", ".git/config", "a//b", "", "nul", "a:b", "a]]"] {
            assert!(RepoPath::topic(topic).is_err(), "{topic}");
        }
        assert_eq!(RepoPath::topic("team/on call.md").unwrap().as_str(), "team/on call.md");
        assert_eq!(RepoPath::topic("cafe\u{301}").unwrap().as_str(), "caf\u{e9}.md");
    }

    #[test]
    fn a_name_that_windows_refuses_has_a_portable_form() {
        for (name, portable) in [
            ("svelte:a11y.md", "svelte_a11y.md"),
            ("what?.md", "what_.md"),
            ("Aux.notes.md", "Aux_.notes.md"),
            ("com1/nul .md", "com1_/nul _.md"),
            ("etc./a\tb.md", "etc._/a_b.md"),
        ] {
            let path = RepoPath(name.into());
            assert!(path.fault_on_windows().is_some(), "{name}");
            assert_eq!((path.portable().as_str(), path.portable().fault_on_windows()), (portable, None));
        }
        for name in ["auxiliary.md", "com10.md", "my.aux.md", "café [1].md"] {
            assert_eq!(RepoPath(name.into()).fault_on_windows(), None, "{name}");
        }
    }

    #[test]
    fn only_a_folder_under_projects_is_a_project() {
        assert_eq!(RepoPath::new("projects/payments.md").unwrap().scope(), Scope::User);
        let note = RepoPath::new("projects/pay/a/b.md").unwrap();
        assert_eq!((note.scope(), note.within_scope()), (Scope::Project("pay".into()), "a/b.md"));
    }
}
