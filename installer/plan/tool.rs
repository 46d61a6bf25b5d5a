//! Making sure that agents can run memrepo later, even if this run came from `cargo run` or `npx`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memrepo_memory::atomic;
use memrepo_memory::format::hash;

use super::Write;
use crate::app::{App, resolved};
use crate::state::ledger::{Ledger, ToolCopy};

const NAME: &str = "memrepo";

pub struct Tool {
    /// How digests name it: `memrepo`, or a path.
    pub command: String,
    /// The copy that `command` names, if it is ours.
    pub copy: Option<ToolCopy>,
    /// The binary to make that copy from, if it is missing or old.
    pub source: Option<PathBuf>,
}

impl Tool {
    /// The command that was chosen before, unless it is to be chosen `afresh`. Others keep it, so that
    /// digests do not change with the PATH of whoever runs us.
    pub fn find(app: &App, ledger: &Ledger, afresh: bool) -> Result<Self> {
        let copy = ledger.tool_copy.clone();
        if let Some(command) = ledger.tool.clone().filter(|_| !afresh) {
            return Ok(Self { command, copy, source: None });
        }
        let running = resolved(&std::env::current_exe().context("cannot tell where the running memrepo is")?);
        let bin = dirs::executable_dir()
            .unwrap_or_else(|| app.env.home.join(".local").join("bin"))
            .join(format!("{NAME}{}", std::env::consts::EXE_SUFFIX));
        let named = |path: &Path| path.to_string_lossy().into_owned();
        if let Some(ours) = copy.as_ref().filter(|copy| resolved(&copy.path) == running) {
            return Ok(Self { command: ledger.tool.clone().unwrap_or_else(|| named(&ours.path)), copy, source: None });
        }
        if app.env.programs(NAME).next().is_some_and(|first| resolved(&first) == running) {
            return Ok(Self { command: NAME.to_owned(), copy, source: None });
        }
        if resolved(&bin) == running || !afresh {
            return Ok(Self { command: named(if bin.exists() { &bin } else { &running }), copy, source: None });
        }
        let found = fs::metadata(&running)?;
        let stamp = hash(format!("{} {:?}", found.len(), found.modified()?).as_bytes());
        let is_free = |path: &Path| path.symlink_metadata().is_err() || fs::read(path).ok() == fs::read(&running).ok();
        // A memrepo that the user put in their bin folder is theirs, whatever its version.
        let path = copy.as_ref().map(|copy| copy.path.clone()).unwrap_or_else(|| {
            if is_free(&bin) {
                bin.clone()
            } else {
                app.state_dir.join("bin").join(bin.file_name().unwrap_or_default())
            }
        });
        let is_current = path.exists() && copy.is_some_and(|copy| copy.stamp == stamp);
        Ok(Self {
            command: named(&path),
            source: (!is_current).then_some(running),
            copy: Some(ToolCopy { path, stamp }),
        })
    }

    /// The write that makes the copy, or that removes it when nothing is served any more.
    pub fn plan(&self, is_wanted: bool) -> Result<Option<Write>> {
        let Some(copy) = self.copy.as_ref().filter(|_| !is_wanted || self.source.is_some()) else { return Ok(None) };
        let (before, after) =
            (atomic::read(&copy.path)?, self.source.as_ref().filter(|_| is_wanted).map(fs::read).transpose()?);
        // Windows cannot delete a program while it runs.
        let is_stuck =
            cfg!(windows) && std::env::current_exe().is_ok_and(|running| resolved(&running) == resolved(&copy.path));
        Ok((before != after && !is_stuck)
            .then(|| Write { mode: Some(0o755), ..Write::new(copy.path.clone(), before, after) }))
    }
}
