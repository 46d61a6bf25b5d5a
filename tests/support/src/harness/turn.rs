//! One headless turn of a harness, and what came of it.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Harness, launch, run_limited};
use crate::{Call, Machine, Model, Request, Run, Transcript};

/// A turn being prepared. The model makes the scripted calls in order, and then ends the turn.
#[must_use = "nothing happens until `run` or `save`"]
pub struct Turn<'a> {
    pub(super) harness: Harness,
    pub(super) machine: &'a Machine,
    pub(super) dir: PathBuf,
    model: Model,
    message: String,
    args: Vec<String>,
    code: Option<i32>,
}

impl<'a> Turn<'a> {
    pub(super) fn new(harness: Harness, machine: &'a Machine) -> Self {
        Self {
            harness,
            machine,
            dir: match harness {
                Harness::GitAgent => machine.path(Harness::GITAGENT_FOLDER),
                _ => machine.outside("work"),
            },
            model: Model::start(),
            // Cline takes a single word for a subcommand.
            message: if harness == Harness::Cline { "Hello there." } else { "Hello." }.into(),
            code: Some(0),
            args: Vec::from_iter(launch::unrecorded(harness).map(str::to_owned)),
        }
    }

    /// The folder to work in, which is made if it is missing. For GitAgent it is the agent's folder.
    /// Without this, or with `""`, it is a neutral folder outside the home (GitAgent: its default folder).
    pub fn in_dir(mut self, dir: impl AsRef<Path>) -> Self {
        if !dir.as_ref().as_os_str().is_empty() {
            self.dir = self.machine.path(dir);
        }
        self
    }

    /// What the user says.
    pub fn message(mut self, text: &str) -> Self {
        self.message = text.into();
        self
    }

    /// The exit code to expect, if not 0. Kilo exits with 1 once it has refused a call.
    pub fn exits(mut self, code: i32) -> Self {
        self.code = Some(code);
        self
    }

    /// For a turn in which the harness may or may not refuse a call.
    pub fn any_exit(mut self) -> Self {
        self.code = None;
        self
    }

    /// Has the harness keep the conversation, as it does for a user.
    pub fn recorded(mut self) -> Self {
        self.args.retain(|arg| Some(arg.as_str()) != launch::unrecorded(self.harness));
        self
    }

    /// More arguments for the harness.
    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(|arg| arg.to_string()));
        self
    }

    /// Has the model call one of the harness's tools.
    pub fn call(self, name: &str, arguments: Value) -> Self {
        self.model.call(name, arguments);
        self
    }

    /// Has the model make a call that depends on the request it answers.
    pub fn call_with(self, step: impl FnOnce(&Request) -> Call + Send + 'static) -> Self {
        self.model.call_with(step);
        self
    }

    /// Has the model end its answer. The calls after this go to whoever asks next, such as a background agent.
    pub fn answer(self) -> Self {
        self.model.pause();
        self
    }

    /// Has the model run a shell command, with only the permissions that the machine's config grants.
    ///
    /// Claude Code refuses a command that would need approval; `.args(&["--allowedTools", "Bash"])` gives it.
    /// Codex runs it in its sandbox, which is read-only by default; see [`Self::workspace_write`].
    #[track_caller]
    pub fn shell(self, command: &str) -> Self {
        match self.harness {
            Harness::ClaudeCode => self.call("Bash", json!({"command": command})),
            // A login shell would replace the machine's PATH, and a slow command would return early.
            Harness::Codex => {
                self.call("exec_command", json!({"cmd": command, "login": false, "yield_time_ms": 30_000}))
            }
            Harness::Gemini | Harness::Qwen => self.call("run_shell_command", json!({"command": command})),
            Harness::OpenCode | Harness::Kilo | Harness::Copilot => {
                self.call("bash", json!({"command": command, "description": "Run a command"}))
            }
            Harness::Letta => self.call("Bash", json!({"command": command, "description": "Run a command"})),
            Harness::Cline => self.call("run_commands", json!({"commands": [command]})),
            other => panic!("the shell tool of {other:?} has no shorthand: use `call`"),
        }
    }

    /// Lets Codex's sandbox write in the working folder, as in a trusted project.
    /// That mode would also open `/tmp`, where scratch homes are, so `/tmp` is closed again.
    #[track_caller]
    pub fn workspace_write(self) -> Self {
        assert_eq!(self.harness, Harness::Codex);
        let close_tmp = "sandbox_workspace_write.exclude_slash_tmp=true";
        self.args(&["--sandbox", "workspace-write", "-c", close_tmp])
    }

    /// Has OpenClaw search its memory. The tool is deferred, so it is reached through `tool_call`.
    pub(super) fn memory_search(self, query: &str) -> Self {
        self.call("tool_call", json!({"id": "memory_search", "args": {"query": query}}))
    }

    /// Runs the turn. Panics unless the harness reached the model, took every scripted call and exited as expected.
    #[track_caller]
    pub fn run(self) -> Outcome {
        let dir = self.machine.mkdir(&self.dir);
        let mut launch = launch::turn(self.harness, self.machine, &self.model, &dir, &self.message);
        let mut run = run_limited(launch.command.args(&self.args));
        if let Some(code) = self.code {
            run = run.exits(code);
        }
        let (transcript, unplayed) = (self.model.transcript(), self.model.unplayed());
        assert!(
            transcript.requests.iter().any(Request::offers_tools) && unplayed == 0,
            "`{}` made {} requests and left {unplayed} calls unplayed. It printed:\n{}",
            run.command,
            transcript.requests.len(),
            run.text()
        );
        Outcome { run, transcript }
    }
}

/// A finished turn. It has the methods of [`Transcript`]: `prompt`, `sent` and `tool_results`.
#[derive(Debug)]
pub struct Outcome {
    /// What the harness printed.
    pub run: Run,
    transcript: Transcript,
}

impl Deref for Outcome {
    type Target = Transcript;

    fn deref(&self) -> &Transcript {
        &self.transcript
    }
}
