//! Real harnesses, run headless on a [`Machine`] against the mock [`Model`].
//!
//! ```no_run
//! # use memrepo_test_support::{Harness, Machine};
//! # let machine = Machine::new("memrepo");
//! Harness::Hermes.start(&machine);
//! Harness::Hermes.save(&machine, "", "Deploys go out on Tuesdays");
//! let outcome = Harness::Hermes.turn(&machine).run();
//! assert!(outcome.prompt().contains("Tuesdays"));
//! ```
//!
//! The harnesses come from `scripts/install-harnesses`, and refuse to run outside
//! `scripts/loopback-only`. Folders are named relative to the machine's home, or absolutely.

mod kilo;
mod launch;
mod letta;
pub mod npm;
mod programs;
pub mod routes;
mod save;
mod turn;

use std::path::Path;

use crate::{Machine, Model, Run};
pub use programs::{installed, put_on_path, run_limited};
pub use turn::{Outcome, Turn};

/// A harness that can be run without an account.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    ClaudeCode,
    Codex,
    OpenClaw,
    Hermes,
    Letta,
    Pi,
    DeepAgents,
    GitAgent,
    Droid,
    Gemini,
    OpenCode,
    Copilot,
    Cline,
    Qwen,
    Kilo,
}

impl Harness {
    /// Where [`start`](Self::start) makes GitAgent's folder, and where its turns run by default.
    pub const GITAGENT_FOLDER: &str = "assistant";

    /// The name that memrepo's `--harness` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::DeepAgents => "deepagents",
            _ => self.program(),
        }
    }

    /// The name of its executable.
    pub fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::OpenClaw => "openclaw",
            Self::Hermes => "hermes",
            Self::Letta => "letta",
            Self::Pi => "pi",
            Self::DeepAgents => "dcode",
            Self::GitAgent => "gitagent",
            Self::Droid => "droid",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Copilot => "copilot",
            Self::Cline => "cline",
            Self::Qwen => "qwen",
            Self::Kilo => "kilo",
        }
    }

    /// Uses the harness for the first time, so that it makes its own folders: OpenClaw's workspace,
    /// a pinned Letta agent, [GitAgent's folder](Self::GITAGENT_FOLDER). It is on PATH afterwards.
    #[track_caller]
    pub fn start(self, machine: &Machine) {
        if self == Self::Letta {
            letta::create_agent(machine, self.program());
        } else {
            self.turn(machine).run();
        }
    }

    /// Prepares one turn of a new conversation.
    pub fn turn(self, machine: &Machine) -> Turn<'_> {
        Turn::new(self, machine)
    }

    /// Has the harness, working in `dir`, save a fact with its own tool, and checks that it did.
    /// [`Turn::save`] says where the fact lands.
    #[track_caller]
    pub fn save(self, machine: &Machine, dir: impl AsRef<Path>, fact: &str) -> Outcome {
        self.turn(machine).in_dir(dir).save(fact)
    }

    /// A conversation in which OpenClaw searches its memory for each query, and finds something for at least one.
    ///
    /// Its index is built during the first search, and after a search that fails it refuses others for a minute
    /// (2026.9.6). So a conversation with no hit at all is held again. Files that it cannot find fail every time.
    #[track_caller]
    pub fn openclaw_searches(machine: &Machine, queries: &[&str]) -> Outcome {
        let mut answers = String::new();
        for _ in 0..3 {
            let outcome = queries.iter().copied().fold(Self::OpenClaw.turn(machine), Turn::memory_search).run();
            if outcome.tool_results().iter().any(|result| result.contains("startLine")) {
                return outcome;
            }
            answers += &format!("{}\n{}\n", outcome.tool_results().concat(), outcome.run.text());
        }
        panic!("OpenClaw found nothing for {queries:?}. It answered:\n{answers}");
    }

    /// Runs one of the harness's own subcommands, such as `plugin list`, with no model.
    #[track_caller]
    pub fn cli(self, machine: &Machine, args: &[&str]) -> Run {
        run_limited(launch::bare(self, machine).args(args))
    }

    /// Puts Claude Code or Codex on PATH and points it at `model`, for when another program starts it.
    /// Claude Code is pointed by the machine's environment, and Codex by `~/.codex/config.toml`.
    #[track_caller]
    pub fn connect(self, machine: &mut Machine, model: &Model) {
        launch::connect(self, machine, model);
    }
}
