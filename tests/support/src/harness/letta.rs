//! Letta's agents, and the commands with which their model edits memory.

use std::path::PathBuf;

use super::{Harness, Turn, launch, put_on_path, run_limited};
use crate::{Machine, Model};

impl Harness {
    /// As [`start`](Self::start), with a release that gives the agent the `system/` layout. Turns use the present release.
    #[track_caller]
    pub fn start_old_letta(machine: &Machine) {
        put_on_path(machine, Self::Letta.program());
        create_agent(machine, "letta-old");
    }

    /// The memory repository of the agent that [`start`](Self::start) made for Letta.
    #[track_caller]
    pub fn letta_memory(machine: &Machine) -> PathBuf {
        let agent = launch::letta_agent(machine);
        machine.path(format!(".letta/lc-local-backend/memfs/{agent}/memory"))
    }
}

#[track_caller]
pub fn create_agent(machine: &Machine, program: &str) {
    let model = Model::start();
    let mut command = launch::letta(machine, &model, program);
    command.args(["agents", "create", "--name", "main", "--pinned"]);
    run_limited(command.args(["--model", launch::LETTA_MODEL])).ok();
}

impl Turn<'_> {
    /// Has Letta write a file that is in each of its prompts, and commit it. It has no tool for that but the shell.
    pub fn letta_note(self, name: &str, body: &str) -> Self {
        let is_root_layout = Harness::letta_memory(self.machine).join("MEMORY.md").exists();
        let (folder, title) = if is_root_layout { (".", format!("name: {name}\n")) } else { ("system", String::new()) };
        let text = format!("---\n{title}description: Learned in conversation\n---\n{body}").replace('\'', r"'\''");
        self.letta_commits(&format!("printf %s '{text}' >{folder}/{name}.md"))
    }

    /// Has Letta run a command in its memory folder, and commit what that changed.
    pub fn letta_commits(self, command: &str) -> Self {
        self.shell(&format!("cd \"$MEMORY_DIR\" && {command} && git add -A && git commit -m 'Edit memory'"))
    }
}
