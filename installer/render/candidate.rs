//! An entry on its way to a harness, and what may never get there.

use std::cell::OnceCell;
use std::sync::Arc;

use memrepo_adapters::Adapter;
use memrepo_memory::RepoPath;
use memrepo_memory::format::link::is_index_heading;
use memrepo_memory::format::{Document, Draft, Entry, Fact, Kind};
use memrepo_memory::screen::withheld;

use crate::native::contents::{SIGNATURE, UNDER, is_signed};
use crate::native::filler::{self, Lead};
use crate::native::markers;
use crate::report::Reason;
use crate::repos::RepoId;

/// Gives a text in a form that reaches the model intact by one way into its prompt, or says why there is none.
pub type Gate<'a> = &'a dyn Fn(&str) -> Result<String, &'static str>;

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
    /// Its turn to be chosen, the lowest first. Candidates are printed in the order of their list.
    pub rank: usize,
    /// It is a later step of the candidate before it, and is given only with that.
    pub is_next_step: bool,
    /// memrepo made it up, so it is signed: were it taken for an entry, it would be collected as news.
    pub is_signed: bool,
    /// The screens' verdict, which is the same for every harness.
    screened: OnceCell<Result<(), Reason>>,
}

impl Candidate {
    pub fn new(draft: Draft) -> Self {
        Self {
            origin: None,
            fact: draft.fact(),
            draft,
            heading: None,
            barred: None,
            rank: 0,
            is_next_step: false,
            is_signed: false,
            screened: OnceCell::new(),
        }
    }

    /// A line of our own making.
    pub fn signed(text: &str) -> Self {
        Self { is_signed: true, ..Self::new(Draft::bullet(&text.split_whitespace().collect::<Vec<_>>().join(" "))) }
    }

    /// The entries of a file, each with the lead-in of its list as a last heading. Lead-ins and blanks are left out.
    pub fn all_in(repo: RepoId, path: &RepoPath, document: &Arc<Document>) -> Vec<Self> {
        let mut candidates: Vec<Self> = Vec::new();
        for (entry, lead) in Entry::blocks_of(path, document).zip(filler::leads(document)) {
            if !entry.kind.is_entry() || matches!(lead, Lead::Gives) || filler::is_blank(&entry.text) {
                continue;
            }
            let mut candidate = Self::of(repo, &entry);
            if let Lead::Under(words) = lead {
                candidate.heading =
                    Some(candidate.heading.map_or(words.to_owned(), |above| format!("{above} / {words}")));
            }
            let is_later_step = candidate.draft.number.as_deref().is_some_and(|number| !matches!(number, "1." | "1)"));
            candidate.is_next_step = is_later_step && candidates.last().is_some_and(|last| last.draft.number.is_some());
            candidates.push(candidate);
        }
        candidates
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.origin.as_ref().map(|(_, entry)| entry)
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
            rank: 0,
            is_next_step: false,
            is_signed: false,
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
        self.admitted_by(&|text| adapter.admit(text))
    }

    pub fn admitted_by(&self, gate: Gate) -> Result<Draft, Reason> {
        if let Some(reason) = self.barred {
            return Err(reason);
        }
        (*self.screened.get_or_init(|| screen(&self.draft.markdown())))?;
        let text = gate(&self.draft.text).map_err(Reason::Garbled)?;
        let text = if self.is_signed { format!("{SIGNATURE} {text}") } else { text };
        let draft = Draft { text, ..self.draft.clone() };
        // Only the text is escaped, so brackets such as `[see: the @notes.md file]` would still load a file.
        if !draft.meta.is_empty() && gate(&draft.markdown()).map_err(Reason::Garbled)? != draft.markdown() {
            return Err(Reason::Garbled("the harness would read an `@word` in its brackets as a file to import"));
        }
        Ok(draft)
    }
}

/// The headings above an entry, on one line.
pub fn heading_of(entry: &Entry) -> Option<String> {
    let sections = &entry.headings.sections;
    (!sections.is_empty() && entry.kind.is_entry()).then(|| sections.join(" / "))
}

/// Any text from the repo as a harness can take it, or why it cannot.
pub fn admit(adapter: &dyn Adapter, text: &str) -> Result<String, Reason> {
    admit_by(&|text| adapter.admit(text), text)
}

pub fn admit_by(gate: Gate, text: &str) -> Result<String, Reason> {
    screen(text)?;
    gate(text).map_err(Reason::Garbled)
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
