//! A row for each simple harness. None has memory on disk, or a way to allow only some of memrepo's commands.

use super::Simple;
use crate::{conversations, gates};

/// It has not been run: this follows accounts of its docs from late 2026.
pub static CURSOR: Simple = Simple {
    name: "cursor",
    programs: &["cursor-agent", "cursor"],
    dir: ".cursor",
    // A rule must end in `.mdc`, and loads every time only with `alwaysApply`.
    file: "rules/memrepo.mdc",
    template: "cursor/digest",
    other_skills: &["plugins/local/memrepo", "~/.codex/skills"],
    reads_claude_skills: true,
    untouched: &["your other rules"],
    notes: &["Cursor may not load the digest in projects outside your home folder"],
    ..Simple::USUAL
};

/// GitHub Copilot CLI. The quirks are those of 1.0.102.
pub static COPILOT: Simple = Simple {
    name: "copilot",
    programs: &["copilot"],
    dir: ".copilot",
    variable: Some("COPILOT_HOME"),
    // These files import nothing. In `copilot-instructions.md`, `@file` is an import even after a backslash.
    file: "instructions/memrepo.instructions.md",
    template: "copilot/digest",
    also_loads: &["copilot-instructions.md"],
    admit_shared: |text| {
        let unescaped = text.replace("\\@", "@");
        if gates::escape_imports(&unescaped) == unescaped {
            Ok(text.to_owned())
        } else {
            Err("Copilot would read its `@word` as a file to import")
        }
    },
    always_shares_skills: false,
    shell_variables: &["COPILOT_CLI"],
    conversations: conversations::copilot::stores,
    untouched: &["your own instructions", "its permissions", "its hosted memory"],
    ..Simple::USUAL
};

/// The quirks are those of 3.0.76.
pub static CLINE: Simple = Simple {
    name: "cline",
    programs: &["cline"],
    dir: ".cline",
    variable: Some("CLINE_DIR"),
    file: "rules/memrepo.md",
    template: "cline/digest",
    also_loads: &["~/.agents/AGENTS.md"],
    untouched: &["your other rules"],
    ..Simple::USUAL
};
