//! Claude Code's transcripts, and running it on a dream.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::dream::{records, texts};
use crate::{Headless, Said, find};

/// Subagents' transcripts lie a level deeper, and their "user" is another model.
pub fn conversations(dir: &Path) -> Vec<PathBuf> {
    let files = find::children(&dir.join("projects")).into_iter().flat_map(|project| find::children(&project));
    files.filter(|file| find::file_name(file).ends_with(".jsonl")).collect()
}

pub fn typed(file: &Path) -> Vec<Said> {
    let said = |record: Value| {
        // Tool results, summaries, expanded commands and notices are all filed under the user's role.
        let is_own = record["type"] == "user"
            && record.get("toolUseResult").is_none()
            && ["isMeta", "isSidechain", "isCompactSummary"].iter().all(|flag| record[flag] != true);
        let is_typed =
            |text: &&str| is_own && !text.trim_start().starts_with('<') && !text.starts_with("[Request interrupted");
        let text = texts(&record["message"]["content"]).filter(is_typed).collect::<Vec<_>>().join("\n");
        let (dir, time) = (record["cwd"].as_str()?.into(), record["timestamp"].as_str()?.to_owned());
        (!text.is_empty()).then_some(Said { dir, time, text })
    };
    records(file, &["\"user\""]).filter_map(said).collect()
}

/// `--restricted` keeps the file tools inside the working folder, and ignores the settings that could widen that.
/// `--safe-mode` leaves out hooks, plugins and the user's own instructions. There is no shell.
pub fn headless() -> Headless {
    let args = "--print --restricted --safe-mode --strict-mcp-config --tools Read,Edit,Write,Glob,Grep \
        --permission-mode acceptEdits --permission-prompts none --no-session-persistence";
    Headless {
        program: "claude",
        args: args.split(' ').map(str::to_owned).collect(),
        // Its memory folder is the one place outside that it would write to unasked.
        variables: &[("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")],
    }
}
