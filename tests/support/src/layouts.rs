//! The harnesses' files as they are after a first start, for tests that run no harness.

use std::path::PathBuf;

use serde_json::Value;

use crate::{Machine, Run};

const IS_MAC: bool = cfg!(target_os = "macos");

pub const REPO: &str = "agent-memory";
pub const ROOT: &str = "agent-memory/MEMORY.md";
pub const CONFIG_DIR: &str = if IS_MAC { "Library/Application Support/memrepo" } else { ".config/memrepo" };
pub const STATE_DIR: &str = if IS_MAC { CONFIG_DIR } else { ".local/state/memrepo" };
pub const CONFIG: &str =
    if IS_MAC { "Library/Application Support/memrepo/config.toml" } else { ".config/memrepo/config.toml" };
pub const LEDGER: &str =
    if IS_MAC { "Library/Application Support/memrepo/ledger.json" } else { ".local/state/memrepo/ledger.json" };
pub const CLAUDE: &str = ".claude/rules/memrepo.md";
pub const CODEX: &str = ".codex/AGENTS.md";
pub const CODEX_NOTES: &str = ".codex/memories/extensions/ad_hoc/notes";
pub const OPENCLAW: &str = ".openclaw/workspace";
pub const HERMES: &str = ".hermes/memories/MEMORY.md";
pub const HERMES_USER: &str = ".hermes/memories/USER.md";
pub const LETTA: &str = ".letta/lc-local-backend/memfs/agent-local-1/memory";

/// The folders of the five harnesses.
pub const FOLDERS: [&str; 5] = [".claude", ".codex", ".openclaw", ".hermes", ".letta"];

impl Machine {
    /// Lays out Claude Code, Codex, OpenClaw and Hermes.
    #[must_use]
    pub fn with_four(self) -> Self {
        for folder in [".claude", ".codex", ".hermes/memories"] {
            self.mkdir(folder);
        }
        self.write(format!("{OPENCLAW}/AGENTS.md"), "# Workspace\n");
        self
    }

    /// The same and a Letta agent, which has no validator.
    #[must_use]
    pub fn with_five(self) -> Self {
        // The file's name is the id in Base64.
        self.write(
            ".letta/lc-local-backend/agents/YWdlbnQtbG9jYWwtMQ.json",
            r#"{"id": "agent-local-1", "name": "demo"}"#,
        );
        self.write(format!("{LETTA}/system/persona.md"), "---\ndescription: Who I am\n---\nI am a test agent.\n");
        self.write(format!("{LETTA}/system/human.md"), "---\ndescription: The user\n---\n");
        self.commit_all(LETTA);
        self.with_four()
    }

    #[must_use]
    #[track_caller]
    pub fn installed(self) -> Self {
        self.memrepo(&["install", "--yes"]).ok();
        self
    }

    /// Makes a code project, and returns the folder in which Claude Code keeps its memory.
    pub fn checkout(&self, dir: &str, remote: Option<&str>) -> PathBuf {
        self.write(format!("{dir}/README.md"), "A project\n");
        self.commit_all(dir);
        if let Some(remote) = remote {
            self.git(dir, &["remote", "add", "origin", remote]);
        }
        let slug = self.path(dir).to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.path(".claude/projects").join(slug).join("memory")
    }

    /// Adds an entry as Hermes's own tool does.
    pub fn hermes_adds(&self, text: &str) {
        self.hermes_edits(|entries| entries.push(text.to_owned()));
    }

    pub fn hermes_entries(&self) -> Vec<String> {
        let file = std::fs::read_to_string(self.path(HERMES)).unwrap_or_default();
        file.split("\n§\n").map(|entry| entry.trim().to_owned()).filter(|entry| !entry.is_empty()).collect()
    }

    pub fn hermes_edits(&self, edit: impl FnOnce(&mut Vec<String>)) {
        let mut entries = self.hermes_entries();
        edit(&mut entries);
        self.write(HERMES, entries.join("\n§\n"));
    }

    /// Saves a fact, and returns its id.
    #[track_caller]
    pub fn remembers(&self, text: &str) -> String {
        self.memrepo(&["remember", text, "--json"]).ok().json()["id"].as_str().unwrap().to_owned()
    }

    /// The id of the entry, in any project, whose text holds `words`.
    #[track_caller]
    pub fn id_of(&self, words: &str) -> String {
        let found = self.memrepo(&["recall", words, "--all-projects", "--json"]).ok().json();
        let hit = found["hits"].as_array().unwrap().iter().find(|hit| hit["text"].as_str().unwrap().contains(words));
        hit.unwrap_or_else(|| panic!("no entry holds {words:?}"))["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn review_items(&self) -> Vec<Value> {
        self.memrepo(&["review", "--json"]).ok().json()["items"].as_array().unwrap().clone()
    }

    /// Runs, in a shell and with `--yes`, the command starting with `start` that a message gave in backticks.
    #[track_caller]
    pub fn follow_advice(&self, dir: &str, said: &Run, start: &str) -> Run {
        let text = said.text();
        let command = text.split('`').find(|part| part.starts_with(start));
        let command = command.unwrap_or_else(|| panic!("no command starts with {start:?} in:\n{text}"));
        Run::of(self.command("sh").args(["-c", &format!("{command} --yes")]).current_dir(self.path(dir))).ok()
    }

    /// Runs, in a shell and in order, every `git` and `memrepo` command that a warning or error gave in backticks.
    #[track_caller]
    pub fn follow_all_advice(&self, dir: &str, said: &Run) {
        let quoted = said.stderr.split('`').skip(1).step_by(2);
        let commands: Vec<&str> =
            quoted.filter(|part| part.starts_with("git ") || part.starts_with("memrepo ")).collect();
        assert!(!commands.is_empty(), "no command in:\n{}", said.stderr);
        for command in commands {
            Run::of(self.command("sh").args(["-c", command]).current_dir(self.path(dir))).ok();
        }
    }

    /// The text of everything in the five harnesses' folders.
    pub fn harness_text(&self) -> String {
        FOLDERS.map(|folder| self.text_under(folder)).concat()
    }

    /// A text as it would be in any home: with `~` for this one, and without the checksums that cover its path.
    pub fn without_home(&self, text: &str) -> String {
        let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("<!-- memrepo:sum "));
        lines.collect::<String>().replace(&self.home.to_str().unwrap().replace(std::path::MAIN_SEPARATOR, "/"), "~")
    }

    /// Replaces the one place where a file has `old`.
    #[track_caller]
    pub fn edit(&self, file: impl AsRef<std::path::Path>, old: &str, new: &str) {
        let text = self.read(&file);
        assert_eq!(text.matches(old).count(), 1, "{old:?} in {text}");
        self.write(file, text.replace(old, new));
    }
}

/// Something shaped like a real token, made here so that no file holds one.
pub fn fake_token() -> String {
    format!("gh{}_{}", 'p', "x7Kq2".repeat(8))
}
