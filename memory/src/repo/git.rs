//! Runs the user's own `git`, so that SSH aliases, credential helpers and `insteadOf` work as they do for them.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::progress;
use crate::screen;

/// What Git sets for its hooks and aliases. Inherited, these would turn a command on another repository.
const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_REPLACE_REF_BASE",
    "GIT_CONFIG",
];
/// A command that ends sooner than this shows no progress.
const SLOW: Duration = Duration::from_secs(1);

/// A `git` command for the repository in `dir`, which leaves nothing running and reports in English.
pub fn git(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(dir).env("LANGUAGE", "en").stdin(Stdio::null());
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    for setting in [
        "core.fsync=committed",
        "maintenance.auto=false",
        "gc.autoDetach=false",
        "core.fsmonitor=false",
        "protocol.ext.allow=never",
    ] {
        command.args(["-c", setting]);
    }
    command
}

/// The same for looking into a code project, whose Git config an agent may have written. A partial clone would
/// fetch what it lacks, through any program that its config names.
pub fn git_offline(dir: &Path) -> Command {
    let mut command = git(dir);
    command.env("GIT_ALLOW_PROTOCOL", "none").env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// Whether somebody is there to answer a prompt, and otherwise how long to wait.
#[derive(Clone, Copy, Debug)]
pub enum Attendance {
    /// Git may ask for credentials, and shows its progress.
    Terminal,
    /// Git is stopped after this long with no sign of progress.
    Unattended(Duration),
}

pub(crate) struct Finished {
    /// `None` if it was stopped for making no progress.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    /// What it said besides progress, fit to print.
    pub complaint: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

enum Event {
    Out(Vec<u8>),
    Err(Vec<u8>),
    Closed,
    Exited(std::io::Result<ExitStatus>),
}

/// Runs a command to its end. Nothing that it prints is passed on with a word of `hidden` in it.
pub(crate) fn run(command: &mut Command, attendance: Attendance, hidden: &[String]) -> Result<Finished> {
    if let Attendance::Unattended(_) = attendance {
        command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
        // In a group of its own, it can be stopped together with its ssh or credential helper.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
    }
    let _pause = matches!(attendance, Attendance::Terminal).then(|| progress::pause_saying("Waiting for Git... "));
    let mut child = (command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn())
        .context("cannot run `git`, which a remote needs: install Git and put it on PATH")?;
    let (id, (sender, events)) = (child.id(), mpsc::channel());
    child.stdout.take().into_iter().for_each(|pipe| forward(pipe, Event::Out, sender.clone()));
    child.stderr.take().into_iter().for_each(|pipe| forward(pipe, Event::Err, sender.clone()));
    thread::spawn(move || sender.send(Event::Exited(child.wait())));

    let clean = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes).into_owned();
        screen::printable(&hidden.iter().fold(text, |text, word| text.replace(word, "")))
    };
    let (mut stdout, mut stderr, mut status) = (Vec::new(), Vec::new(), None);
    let (start, mut open, mut shown) = (Instant::now(), 2, 0);
    while status.is_none() || open > 0 {
        let wait = match attendance {
            // A shared SSH connection outlives Git and keeps its pipe open.
            _ if status.is_some() => Duration::from_millis(if open == 1 { 200 } else { 2000 }),
            Attendance::Terminal => SLOW,
            Attendance::Unattended(patience) => patience,
        };
        match events.recv_timeout(wait) {
            Ok(Event::Out(bytes)) => stdout.extend(bytes),
            Ok(Event::Err(bytes)) => stderr.extend(bytes),
            Ok(Event::Closed) => open -= 1,
            Ok(Event::Exited(exited)) => status = Some(exited?),
            Err(RecvTimeoutError::Timeout) if status.is_none() && matches!(attendance, Attendance::Terminal) => {}
            Err(_) if status.is_some() => break,
            Err(_) => {
                stop(id);
                // What it was writing can be cleared away only once it has gone.
                while events.recv_timeout(SLOW).is_ok_and(|event| !matches!(event, Event::Exited(_))) {}
                break;
            }
        }
        if matches!(attendance, Attendance::Terminal) && start.elapsed() >= SLOW {
            while let Some(end) = memchr::memchr2(b'\r', b'\n', &stderr[shown..]).map(|end| shown + end) {
                let _pause = progress::pause();
                _ = write!(std::io::stderr(), "{}{}", clean(&stderr[shown..end]), char::from(stderr[end]));
                shown = end + 1;
            }
        }
    }
    let lines = stderr.split(|b| b"\r\n".contains(b)).map(|line| clean(line.trim_ascii()));
    let complaint = lines.filter(|line| is_complaint(line)).take(6).collect::<Vec<_>>().join(" ");
    Ok(Finished { status, stdout: String::from_utf8_lossy(&stdout).into_owned(), complaint })
}

fn is_complaint(line: &str) -> bool {
    let line = line.strip_prefix("remote:").unwrap_or(line).trim_start();
    let routine = [
        "hint:",
        "Cloning into",
        "Enumerating",
        "Total ",
        "Delta compression",
        "From ",
        "To ",
        "error: failed to push some refs",
        "Please make sure",
        "and the repository",
    ];
    !(line.is_empty()
        || line.contains("% (")
        || line.ends_with("done.")
        || routine.iter().any(|start| line.starts_with(start)))
}

fn forward(mut pipe: impl Read + Send + 'static, wrap: fn(Vec<u8>) -> Event, sender: Sender<Event>) {
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            _ = sender.send(wrap(buffer[..length].to_vec()));
        }
        _ = sender.send(Event::Closed);
    });
}

/// Ends a child of ours and all that it started. Git gets a moment to remove its lock files.
#[cfg(unix)]
fn stop(id: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        _ = kill_process_group(group, Signal::TERM);
        thread::sleep(Duration::from_millis(100));
        _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
fn stop(id: u32) {
    _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output();
}
