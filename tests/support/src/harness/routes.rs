//! The ways in which the skill can be installed without the `memrepo` binary.
//!
//! Each takes the folder that [`checkout`] returns, and panics if the installer fails.

use super::{Harness, put_on_path, run_limited};
use crate::{Machine, Run};

const PLUGIN: &str = "memrepo@memrepo";

/// A Git repository outside the home that holds this project's files as they are now. Returns its path.
#[track_caller]
pub fn checkout(machine: &Machine) -> String {
    let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let copy = machine.mkdir(machine.outside("memrepo"));
    for entry in std::fs::read_dir(project).unwrap().map(Result::unwrap) {
        if entry.file_name() != "target" && entry.file_name() != ".git" {
            Run::of(machine.command("cp").arg("-R").arg(entry.path()).arg(&copy)).ok();
        }
    }
    machine.commit_all(&copy);
    copy.to_str().unwrap().into()
}

/// `npx skills add REPO -g`, for agents named as `skills` names them. With none, it detects them.
#[track_caller]
pub fn skills_add(machine: &Machine, repo: &str, agents: &[&str]) -> Run {
    let mut command = machine.command(put_on_path(machine, "skills"));
    command.env("DISABLE_TELEMETRY", "1");
    command.args(["add", repo, "-g", "-y"]);
    command.args(agents.iter().flat_map(|agent| ["-a", agent]));
    run_limited(&mut command).ok()
}

#[track_caller]
pub fn claude_plugin(machine: &Machine, repo: &str) -> Run {
    Harness::ClaudeCode.cli(machine, &["plugin", "marketplace", "add", repo]).ok();
    Harness::ClaudeCode.cli(machine, &["plugin", "install", PLUGIN]).ok()
}

#[track_caller]
pub fn codex_plugin(machine: &Machine, repo: &str) -> Run {
    Harness::Codex.cli(machine, &["plugin", "marketplace", "add", repo]).ok();
    Harness::Codex.cli(machine, &["plugin", "add", PLUGIN]).ok()
}

#[track_caller]
pub fn openclaw_plugin(machine: &Machine, repo: &str) -> Run {
    let install = ["plugins", "install", "memrepo", "--marketplace", repo];
    // Without a terminal, these flags stand in for the user's answers.
    let consent = ["--force", "--accept-capabilities"];
    Harness::OpenClaw.cli(machine, &[&install[..], &consent].concat()).ok()
}
