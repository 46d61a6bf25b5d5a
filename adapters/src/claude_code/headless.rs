//! Running Claude Code on a dream.

use crate::Headless;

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
        vendor: "Anthropic, or the provider that you have set Claude Code to use".to_owned(),
    }
}
