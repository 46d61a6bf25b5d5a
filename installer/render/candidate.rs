//! An entry on its way to a harness, and what may never get there.

use std::cell::OnceCell;

use memrepo_adapters::Adapter;
use memrepo_memory::format::link::is_index_heading;
use memrepo_memory::format::{Draft, Entry, Fact, Kind};
use memrepo_memory::screen::withheld;

use crate::native::contents::{UNDER, is_signed};
use crate::native::markers;
use crate::report::Reason;
use crate::repos::RepoId;

#[derive(Clone)]
pub struct Candidate {
    /// None for a line that memrepo makes up.
    pub origin: Option<(RepoId, Entry)>,
    /// The hash of its text in the repo.
    pub fact: Fact,
    /// A bullet, with only the metadata that bears on its meaning.
    pub draft: Draft,
    pub heading: Option<String>,
    /// Why it never enters a prompt.
    pub barred: Option<Reason>,
    /// The screens' verdict, which is the same for every harness.
    screened: OnceCell<Result<(), Reason>>,
}

impl Candidate {
    pub fn new(draft: Draft) -> Self {
        Self { origin: None, fact: draft.fact(), draft, heading: None, barred: None, screened: OnceCell::new() }
    }

    pub fn of(repo: RepoId, entry: &Entry) -> Self {
        let mut draft = entry.draft();
        if !draft.kind.is_list_item() {
            draft.kind = Kind::Item;
        }
        draft.drop_origin();
        Self {
            origin: Some((repo, entry.clone())),
            fact: entry.fact,
            draft,
            heading: heading_of(entry),
            barred: entry.damaged.then_some(Reason::Damaged),
            screened: OnceCell::new(),
        }
    }

    /// The same with its heading as metadata, which is no part of what an entry is known by.
    pub fn with_heading_inside(&self) -> Self {
        let mut inside = self.clone();
        if let Some(heading) = self.heading.as_ref().filter(|heading| !is_index_heading(heading)) {
            inside.draft.meta.set(UNDER, heading);
            inside.screened.take();
        }
        inside
    }

    /// The entry as this harness can take it, or why it cannot.
    pub fn admitted(&self, adapter: &dyn Adapter) -> Result<Draft, Reason> {
        if let Some(reason) = self.barred {
            return Err(reason);
        }
        (*self.screened.get_or_init(|| screen(&self.draft.markdown())))?;
        if !self.draft.meta.is_empty() {
            adapter.admit(&self.draft.markdown()).map_err(Reason::Garbled)?;
        }
        let text = adapter.admit(&self.draft.text).map_err(Reason::Garbled)?;
        Ok(Draft { text, ..self.draft.clone() })
    }
}

/// The headings above an entry, on one line.
pub fn heading_of(entry: &Entry) -> Option<String> {
    let sections = &entry.headings.sections;
    (!sections.is_empty() && entry.kind.is_entry()).then(|| sections.join(" / "))
}

/// Any text from the repo as a harness can take it, or why it cannot.
pub fn admit(adapter: &dyn Adapter, text: &str) -> Result<String, Reason> {
    screen(text)?;
    adapter.admit(text).map_err(Reason::Garbled)
}

fn screen(text: &str) -> Result<(), Reason> {
    if withheld(text).is_some() {
        Err(Reason::Screened)
    } else if markers::has_marker(text) || is_signed(text) {
        Err(Reason::LikeOurMarkers)
    } else {
        Ok(())
    }
}
