//! Finding the harnesses and reading their files. Nothing here writes.

pub mod block;
pub mod checksum;
pub mod contents;
pub mod discover;
mod file;
mod folder;
pub mod instructions;
mod list;
pub mod markers;
mod open;
pub mod outline;
mod owners;
mod readers;
pub mod settled;
mod strays;
mod title;
pub mod tree;
pub mod voice;

use std::collections::HashMap;
use std::path::PathBuf;

use memrepo_adapters::{Adapter, Layout};
use memrepo_memory::format::Entry;

pub use file::{FileKind, NativeFile, read_settled};
pub use folder::{NativeFolder, Note, Withheld, as_files, has};
pub use open::{Collected, Opened};
pub use owners::FileOwners;
pub use readers::share_digests;

use crate::app::{App, Selector};
use crate::report::Report;
use crate::state::ledger::HarnessRecord;

/// One profile, agent or installation of a harness, during one command.
pub struct Harness {
    pub selector: Selector,
    pub layout: Layout,
    pub record: HarnessRecord,
    pub presence: Presence,
    pub role: Role,
    /// It may be given memory, whatever this command does with it.
    pub may_be_given: bool,
    pub report: Report,
    readers: Vec<readers::Reader>,
    /// Those of its folders of notes that were taken ahead, each for one use.
    stamps: HashMap<PathBuf, Option<u64>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    /// It is here, and its configuration could be read.
    Ready,
    /// The ledger keeps it, but it cannot be served just now.
    Unreachable,
    /// The ledger does not keep it, so it is looked for afresh each time: it is absent, not started yet, or uninstalled.
    Unrecorded,
}

/// What this command does with a harness.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Serve,
    /// Everything of ours is to be taken out.
    Remove,
    Untouched,
}

impl Harness {
    pub fn adapter(&self) -> &'static dyn Adapter {
        self.selector.adapter
    }

    pub fn is_ready(&self) -> bool {
        self.presence == Presence::Ready
    }

    pub fn is_recorded(&self) -> bool {
        self.presence != Presence::Unrecorded
    }

    /// Whether this command works on it.
    pub fn is_selected(&self) -> bool {
        self.role != Role::Untouched
    }

    /// Whether it is to hold nothing of ours.
    pub fn gets_nothing(&self) -> bool {
        self.role == Role::Remove || !self.may_be_given
    }

    /// One that is only collected from may still have what it alone has said, as on another machine.
    pub fn may_have(&self, entry: &Entry) -> bool {
        self.may_be_given || entry.authors().only(self.adapter().name())
    }

    /// Whether `inline = true` would give it a whole digest, in place of what fits in its own files.
    pub fn could_be_inline(&self, app: &App) -> bool {
        self.layout.inline.is_some() && !app.config.options(self.adapter().name()).inline
    }

    /// A bare name covers all of a harness's profiles.
    pub fn is_named_by(&self, selector: &Selector) -> bool {
        let names = [&self.selector.named, &self.record.root.name];
        selector.adapter.name() == self.adapter().name()
            && (selector.named.is_none() || names.contains(&&selector.named))
    }
}
