//! `dream --with`: both steps, around a confined run of a harness.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use memrepo_adapters::Headless;
use memrepo_memory::shell;
use serde_json::json;

use super::conversations::Batch;
use super::{Dream, Reading};
use crate::app::App;
use crate::app::Selector;
use crate::app::output::count;
use crate::commands::Outcome;
use crate::session::{Opening, Session};

const PROMPT: &str = "Tidy the memory notes in this folder. Read .dream/brief.md and follow it. If .dream/refused.md \
    exists, an earlier try was refused: mend what it lists. Edit only files in this folder, and do not run memrepo. \
    Your work is checked and merged after you stop.";
/// How much of a failed harness's output is shown.
const LAST_WORDS: u64 = 2000;

impl Dream {
    pub(super) fn with(&self, app: &mut App, harness: &str, reading: Option<Reading>, seconds: u64) -> Result<Outcome> {
        let adapter = Selector::parse(harness, &app.config)?.adapter;
        let root = adapter.roots(&app.env, None)?.into_iter().next();
        let headless = root.map(|root| adapter.headless(&root)).transpose()?.flatten().with_context(|| {
            format!("{harness} is not on this machine, or cannot be confined to a folder: use claude-code or codex, or ask it for a dream in a conversation")
        })?;
        let program = app.env.programs(headless.program).next();
        let program =
            program.with_context(|| format!("`{}` is not on PATH: install it, or add its folder", headless.program))?;

        let patience = Duration::from_secs(seconds);
        let runner = Runner { name: adapter.name(), program, headless, patience };
        let batches = self.batches(&Session::open(app, Opening { preview: true, ..Opening::default() })?, reading)?;
        let Some(batches) = batches.filter(|batches| !batches.is_empty()) else {
            return self.once(app, &runner, None);
        };
        app.out.note(format!(
            "{} that you typed ({} KB) will go to {}, in {}, each with the repo.",
            count(batches.iter().map(|batch| batch.told.len()).sum(), "message", "messages"),
            batches.iter().map(|batch| batch.text.len()).sum::<usize>().div_ceil(1000),
            runner.headless.vendor,
            count(batches.len(), "batch", "batches")
        ));
        app.confirm("Go ahead?")?;
        self.work_through(app, &runner, &batches)
    }

    /// Each batch is a dream of its own, so a run that is stopped loses one at most.
    fn work_through(&self, app: &mut App, runner: &Runner, batches: &[Batch]) -> Result<Outcome> {
        for batch in batches {
            app.out.is_interim = batch.left > 0 && !app.dry_run;
            let outcome = self.once(app, runner, Some(batch));
            let was_interim = std::mem::take(&mut app.out.is_interim);
            let outcome = outcome?;
            if !was_interim {
                return Ok(outcome);
            } else if self.workspace.started()?.is_some() {
                bail!(
                    "this batch waits, and {} after it: settle it, and run this again",
                    count(batch.left, "other", "others")
                );
            }
        }
        Ok(Outcome::Done)
    }

    fn once(&self, app: &mut App, runner: &Runner, batch: Option<&Batch>) -> Result<Outcome> {
        let Runner { name, program, headless, patience } = runner;
        let mut session = Session::edit(app)?;
        self.prepare(&mut session, batch)?;
        let checkout = self.workspace.checkout();
        if session.preview {
            let words = headless.args.iter().map(|arg| shell::word(arg)).collect::<Vec<_>>().join(" ");
            session.app.out.say(format!("Would run in {}: {} {words}", checkout.display(), program.display()));
            return session.finish(json!({ "program": program.to_string_lossy(), "args": headless.args }));
        }
        // The run takes minutes, in which other agents must be able to remember. Finishing adapts.
        drop(session);
        app.out.note(format!("Running {name} in {}", app.show(&checkout)));
        run(program, headless, &checkout, *patience).with_context(|| {
            format!("{name} did not complete the dream. Run this again to go on, or {}", self.command(app, "discard"))
        })?;
        self.finish(app, Some(name), false)
    }
}

struct Runner {
    name: &'static str,
    program: PathBuf,
    headless: Headless,
    patience: Duration,
}

fn run(program: &Path, headless: &Headless, checkout: &Path, patience: Duration) -> Result<()> {
    if checkout.is_symlink() {
        bail!("{} has become a link", checkout.display());
    }
    // Files, not pipes: a child that the harness leaves behind would hold a pipe open.
    let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(PROMPT.as_bytes()).and_then(|()| input.rewind())?;
    let mut command = Command::new(program);
    command.args(&headless.args).envs(headless.variables.iter().copied()).current_dir(checkout).env("PWD", checkout);
    command.stdin(input).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let (mut child, start) =
        (command.spawn().with_context(|| format!("cannot run {}", program.display()))?, Instant::now());
    memrepo_memory::progress::doing("Waiting for the agent");
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if start.elapsed() < patience => std::thread::sleep(Duration::from_millis(100)),
            None => {
                stop(&mut child)?;
                bail!("it was stopped after {} seconds, which `--timeout` can raise", patience.as_secs());
            }
        }
    };
    if status.success() {
        return Ok(());
    }
    let (length, mut said) = (output.metadata()?.len(), Vec::new());
    output.seek(SeekFrom::Start(length.saturating_sub(LAST_WORDS))).and_then(|_| output.read_to_end(&mut said))?;
    // Half a line could be half a secret, which the screen would not know.
    let said = String::from_utf8_lossy(&said);
    let whole = if length > LAST_WORDS { said.split_once('\n').map_or("", |(_, rest)| rest) } else { &said };
    bail!("it ended with {status}, and said:\n{}", whole.trim())
}

/// Asks first, since npm's launchers pass that on to the real program, and a kill would leave it running.
fn stop(child: &mut std::process::Child) -> Result<()> {
    #[cfg(unix)]
    if rustix::process::kill_process(rustix::process::Pid::from_child(child), rustix::process::Signal::TERM).is_ok() {
        let start = Instant::now();
        while child.try_wait()?.is_none() && start.elapsed() < Duration::from_secs(5) {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    child.kill()?;
    Ok(child.wait().map(drop)?)
}
