mod signals;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::Result;
use memrepo_memory::progress;

use self::signals::Relay;
use super::Outcome;
use crate::app::App;

/// How long the first sync waits for a remote that does not answer, unless `MEMREPO_TIMEOUT` says.
const PATIENCE_SECONDS: &str = "10";

/// Sync, run an agent, and sync again. It exits as the agent did
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo run -- codex\n  alias codex='memrepo run -- codex'")]
pub struct Args {
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let name = self.command[0].to_string_lossy();
        if app.dry_run {
            app.out.say(format!("Would sync, run {name}, and sync again."));
            return Ok(Outcome::Done);
        }
        let mut relay = Relay::start()?;
        let _pause = progress::pause();
        sync(app, Some(PATIENCE_SECONDS));
        if let Some(signal) = relay.received() {
            return Ok(Outcome::As(128 + signal));
        }
        // On Windows, npm installs a program as `codex.cmd`, which only a search of our own finds.
        let program = if cfg!(windows) { app.env.programs(&name).next().map(OsString::from) } else { None };
        let agent = Command::new(program.as_ref().unwrap_or(&self.command[0])).args(&self.command[1..]).spawn();
        let status = match agent.and_then(|mut agent| relay.wait(&mut agent)) {
            Ok(status) => status,
            Err(error) => {
                app.out.complain(format!("cannot run {name}: {error}. Check its spelling, and that it is on PATH"));
                // What a shell exits with.
                return Ok(Outcome::As(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }));
            }
        };
        sync(app, None);
        Ok(Outcome::As(code_of(status)))
    }
}

/// Syncs in a process of its own, which leaves the agent's input and output alone and whose failure stops nothing.
fn sync(app: &App, patience: Option<&str>) {
    let run = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("sync").arg("--repo").arg(&app.repo).stdin(Stdio::null()).stdout(io::stderr());
        if let (Some(seconds), None) = (patience, app.env.var("MEMREPO_TIMEOUT")) {
            command.env("MEMREPO_TIMEOUT", seconds);
        }
        command.status()
    };
    match run() {
        Ok(status) if status.success() => {}
        Ok(_) => app.out.warn("the sync was not complete. The next one carries on"),
        Err(error) => app.out.warn(format!("cannot run `memrepo sync`: {error}")),
    }
}

fn code_of(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
