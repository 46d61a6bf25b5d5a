//! What a command has found out about one harness, as data. `session::report` puts it into words.

mod item;
mod lag;
mod notice;
mod placement;
mod prompt;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memrepo_adapters::Budget;
use memrepo_memory::format::Fact;

pub use item::{Cause, Item};
pub use lag::{Lag, Shift};
pub use notice::{Clash, Notice, Packer, Stop, Stray};
pub use placement::{NotePlacement, Outcome, Placement, Reason, Section};
pub use prompt::{Prompt, PromptKind};

#[derive(Default)]
pub struct Report {
    /// The harness's name, with its profile.
    pub label: String,
    pub skipped: Option<Skip>,
    /// What went wrong, each with its fix.
    pub errors: Vec<String>,
    /// How many files were written, or would be.
    pub changed: usize,
    pub given: Given,
    /// How many entries were collected, or would be: user-wide under `None`, else by project.
    pub collected: BTreeMap<Option<String>, usize>,
    /// How many of its own entries it had deleted or merged, which were archived or would be.
    pub archived: usize,
    pub items: Vec<Item>,
    pub notices: Vec<Notice>,
}

/// Why nothing, or only the skill, was written.
#[derive(Clone)]
pub enum Skip {
    NotFound,
    /// It is not ready to be served, for this reason of the adapter's.
    Waiting(String),
    /// It cannot be written just now, for this reason of the adapter's.
    Busy(String),
    /// Its memory is a Git work tree with uncommitted changes.
    Uncommitted,
    /// Its files changed under every attempt to write them.
    Writing,
}

/// What the latest plan gives a harness.
#[derive(Default)]
pub struct Given {
    /// It has a file that takes the entries meant for every conversation.
    pub has_digest: bool,
    /// Its settings do not name our files until the next sync.
    pub is_unlisted: bool,
    pub prompts: Vec<Prompt>,
    pub placements: Vec<Placement>,
    pub notes: Vec<NotePlacement>,
    /// The user-wide entries that it loads from memory of its own.
    pub native: HashSet<Fact>,
    /// How full the file is that we share with it.
    pub usage: Option<Usage>,
    /// How many notes it can search or open.
    pub copies: usize,
    /// How many more there are.
    pub uncopied: usize,
    /// How many projects' memory it loads by itself.
    pub projects: usize,
    /// The folders of those that were read.
    pub folders: BTreeSet<PathBuf>,
    /// How many projects on this machine have memory.
    pub pointed_at: usize,
    /// Empty unless the command only looks.
    pub lag: Arc<Lag>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Usage {
    pub used: usize,
    pub limit: Budget,
}

impl Report {
    pub fn note(&mut self, notice: Notice) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub fn fail(&mut self, error: &anyhow::Error) {
        let text = format!("{error:#}");
        if !self.errors.contains(&text) {
            self.errors.push(text);
        }
    }

    /// Records that the plan could not be written, so that nothing in it counts as given.
    pub fn refuse(&mut self, words: String) {
        self.fail(&anyhow::anyhow!(words));
        let Given { prompts, native, .. } = std::mem::take(&mut self.given);
        self.given = Given { prompts, native, ..Given::default() };
    }

    pub fn count_collected(&mut self, project: Option<&str>, entries: usize) {
        if entries > 0 {
            *self.collected.entry(project.map(str::to_owned)).or_default() += entries;
        }
    }

    /// The files that there is something to say or ask about.
    pub fn troubled_files(&self) -> impl Iterator<Item = &Path> {
        let left_out = self.given.placements.iter().filter(|placement| placement.outcome.reason().is_some());
        let noted = self.notices.iter().filter_map(Notice::path);
        noted.chain(self.items.iter().map(|item| &*item.path)).chain(left_out.map(|placement| &*placement.file))
    }

    pub fn total_collected(&self) -> usize {
        self.collected.values().sum()
    }

    /// Whether it has writes due that cannot be made just now.
    pub fn is_busy(&self) -> bool {
        matches!(self.skipped, Some(Skip::Busy(_) | Skip::Uncommitted | Skip::Writing))
    }

    /// Whether all is well, and nothing was or is to be written.
    pub fn is_current(&self) -> bool {
        self.errors.is_empty() && self.skipped.is_none() && self.changed == 0
    }
}

impl Given {
    /// Of the entries meant for every conversation, how many the harness loads now and how many there are.
    pub fn loaded(&self) -> Option<(usize, usize)> {
        let is_meant = |placement: &&Placement| {
            placement.section.is_user_wide()
                && !matches!(placement.outcome, Outcome::LeftOut(Reason::AgentsOwn | Reason::OneProjects))
        };
        let meant = || self.placements.iter().filter(is_meant);
        let loaded = meant().filter(|placement| match placement.shift(&self.lag) {
            Some(shift) => shift == Shift::Goes,
            None => placement.outcome.reason().is_none(),
        });
        self.has_digest.then(|| (loaded.count(), meant().count()))
    }

    /// Why a fact is left out wherever it was meant to go, if it is.
    pub fn why_not(&self, fact: Fact) -> Option<Reason> {
        let is_it = |placement: &&Placement| placement.entry.as_ref().is_some_and(|(_, entry)| entry.fact == fact);
        let reasons: Option<Vec<Reason>> =
            self.placements.iter().filter(is_it).map(|placement| placement.outcome.reason()).collect();
        reasons?.first().copied()
    }

    /// How many entries were left out, by reason.
    pub fn left_out(&self) -> BTreeMap<Reason, usize> {
        let mut counts = BTreeMap::new();
        for reason in self.placements.iter().filter_map(|placement| placement.outcome.reason()) {
            *counts.entry(reason).or_default() += 1;
        }
        counts
    }
}
