//! The signals that reach `memrepo run`. They are meant for the agent, and the last sync must still happen.

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::Arc;

use anyhow::{Context, Result};
use signal_hook::consts::*;

/// Ctrl-C reaches the whole job, so it needs no passing on.
fn outlive(signal: i32) -> Result<()> {
    signal_hook::flag::register(signal, Arc::default()).context("cannot handle signals")?;
    Ok(())
}

/// Passes on the signals with which an editor or a supervisor ends a program.
#[cfg(unix)]
pub struct Relay(signal_hook::iterator::Signals);

#[cfg(unix)]
impl Relay {
    pub fn start() -> Result<Self> {
        outlive(SIGINT)?;
        outlive(SIGQUIT)?;
        let mut signals = vec![SIGCHLD, SIGTERM];
        if !ignores_hangups() {
            signals.push(SIGHUP);
        }
        Ok(Self(signal_hook::iterator::Signals::new(signals).context("cannot handle signals")?))
    }

    /// A request to end that came while there was no agent.
    pub fn received(&mut self) -> Option<i32> {
        self.0.pending().find(|signal| *signal != SIGCHLD)
    }

    pub fn wait(&mut self, agent: &mut Child) -> io::Result<ExitStatus> {
        use rustix::process::{Pid, Signal, kill_process};
        loop {
            if let Some(status) = agent.try_wait()? {
                return Ok(status);
            }
            for signal in self.0.wait() {
                match signal {
                    SIGTERM => _ = kill_process(Pid::from_child(agent), Signal::TERM),
                    SIGHUP => _ = kill_process(Pid::from_child(agent), Signal::HUP),
                    _ => {}
                }
            }
        }
    }
}

/// Under `nohup`, the agent must inherit that the signal is ignored. A child inherits it too, and so can tell.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    std::process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().is_ok_and(|status| status.success())
}

#[cfg(not(unix))]
pub struct Relay;

#[cfg(not(unix))]
impl Relay {
    pub fn start() -> Result<Self> {
        outlive(SIGINT)?;
        Ok(Self)
    }

    pub fn received(&mut self) -> Option<i32> {
        None
    }

    pub fn wait(&mut self, agent: &mut Child) -> io::Result<ExitStatus> {
        agent.wait()
    }
}
