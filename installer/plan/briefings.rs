//! A project's briefing in its checkout, in a file that does not leave with the code.
//!
//! A checkout is not ours. We never touch a file that Git tracks or that the user made, and follow no link.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use memrepo_adapters::Channel;
use memrepo_memory::project::Checkout;
use memrepo_memory::{atomic, exchange};

use super::Write;
use super::embedded::Embedding;
use crate::app::App;
use crate::report::{Notice, Packer, Report};

/// Stands above each line that we add to `.git/info/exclude`.
const COMMENT: &str = "# memrepo's briefing, which `memrepo uninstall` removes";

/// The file that holds a harness's briefing in one checkout, or is to.
pub struct BriefingFile<'a> {
    checkout: &'a Checkout,
    channel: &'a Channel,
    name: &'static str,
}

impl<'a> BriefingFile<'a> {
    /// Ours, if there is one. Else, with `may_add`, the first name that is free.
    pub fn find(checkout: &'a Checkout, channel: &'a Channel, may_add: bool) -> Option<Self> {
        let all = || {
            channel
                .names
                .iter()
                .map(|name| Self { checkout, channel, name })
                .filter(|file| !file.is_linked() && !file.is_blocked())
        };
        let is_ours = |file: &Self| Embedding::is_in(&file.path());
        let is_free = |file: &Self| may_add && file.path().symlink_metadata().is_err() && !file.is_tracked();
        all().find(is_ours).or_else(|| all().find(is_free))
    }

    pub fn path(&self) -> PathBuf {
        self.name.split('/').fold(self.checkout.root.clone(), |path, part| path.join(part))
    }

    pub fn root(&self) -> &Path {
        &self.checkout.root
    }

    /// A clone can bring `.codex` as a link to any folder, the user's own `~/.codex` too.
    fn is_linked(&self) -> bool {
        self.path().ancestors().take_while(|path| *path != self.checkout.root).any(Path::is_symlink)
    }

    /// In a submodule, `.git` is a file.
    fn is_blocked(&self) -> bool {
        self.path().ancestors().skip(1).any(Path::is_file)
    }

    fn is_in_git_folder(&self) -> bool {
        self.name.starts_with(".git/")
    }

    fn is_tracked(&self) -> bool {
        self.checkout.tracks(self.name)
    }

    /// Whether Git ignores it. A `!` line in a `.gitignore` overrules `.git/info/exclude`, which libgit2 does not see.
    pub fn is_ignored(&self) -> bool {
        if self.is_in_git_folder() {
            return true;
        }
        let mut git = exchange::git_offline(&self.checkout.root);
        git.args(["check-ignore", "--quiet", self.name]).output().is_ok_and(|output| output.status.success())
    }

    /// The ignore file in the briefing's own folder, which overrules the project's and which npm reads too.
    fn shield(&self) -> Option<(PathBuf, Option<Vec<u8>>, Vec<u8>)> {
        let (folder, file) = self.name.rsplit_once('/').filter(|_| !self.is_in_git_folder())?;
        let path = self.path().with_file_name(".gitignore");
        let ours = format!("{COMMENT}\n/{file}\n/.gitignore\n").into_bytes();
        let before = atomic::read(&path).ok().filter(|_| !path.is_symlink())?;
        let is_free = match &before {
            Some(bytes) => *bytes == ours,
            None => !self.checkout.tracks(&format!("{folder}/.gitignore")),
        };
        is_free.then_some((path, before, ours))
    }

    /// The write that puts that file there or takes it away, unless somebody else has one there.
    pub fn set_shield(&self, is_wanted: bool) -> Option<Write> {
        let (path, before, ours) = self.shield()?;
        (before.is_some() != is_wanted).then(|| Write::new(path, before, is_wanted.then_some(ours)))
    }

    /// The tool that would take it along with the code.
    pub fn packer(&self) -> Option<Packer> {
        super::packers::that_takes(&self.checkout.root, self.name, self.shield().is_some())
    }

    /// The write that puts the briefing there, or takes it out.
    pub fn set(&self, app: &App, briefing: Option<&str>, report: &mut Report) -> Result<Option<Write>> {
        let embedding = Embedding::read(app, &self.path(), self.channel.carrier)?;
        if embedding.is_edited() {
            report.note(Notice::BlockEdited(self.path()));
            return Ok(None);
        }
        if embedding.has_other_text() {
            report.note(Notice::BesideBriefing { file: self.path(), project: self.checkout.root.clone() });
        }
        let write = embedding.set(app, briefing)?;
        // Somebody has added our file to Git since.
        if write.is_some() && self.is_tracked() {
            report.note(Notice::NoBriefing(self.checkout.root.clone()));
            return Ok(None);
        }
        Ok(write)
    }
}

/// The write after which a checkout's `.git/info/exclude` has our line for `listed`, and for no other name of the channel.
/// Ours go first, so that taking them out leaves the rest as it was, with or without a final newline.
pub fn exclusion(checkout: &Checkout, channel: &Channel, listed: Option<&BriefingFile>) -> Result<Option<Write>> {
    let path = exclude_file(checkout);
    if path.ancestors().take(2).any(Path::is_symlink) {
        return Ok(None);
    }
    let before = atomic::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut after = before.clone().unwrap_or_default();
    for name in channel.names {
        let lines = format!("{COMMENT}\n/{name}\n").into_bytes();
        let found = after.windows(lines.len()).position(|window| window == lines);
        match (found, listed.is_some_and(|file| file.name == *name && !file.is_in_git_folder())) {
            (Some(at), false) => _ = after.drain(at..at + lines.len()),
            (None, true) => _ = after.splice(0..0, lines),
            _ => {}
        }
    }
    if before.as_deref().unwrap_or_default() == after {
        return Ok(None);
    }
    Ok(Some(Write { is_shared: true, ..Write::new(path, before, (!after.is_empty()).then_some(after)) }))
}

pub fn exclude_file(checkout: &Checkout) -> PathBuf {
    checkout.git_dir().join("info").join("exclude")
}
