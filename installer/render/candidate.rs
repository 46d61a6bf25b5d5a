//! An entry on its way to a harness.

use std::sync::Arc;

use memrepo_memory::RepoPath;
use memrepo_memory::format::link::is_index_heading;
use memrepo_memory::format::{Document, Draft, Entry, Fact, Kind, filler};

use super::gate::{Admitted, Escape, Gate, Pass};
use crate::native::contents::UNDER;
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
    /// Its turn to be chosen, the lowest first. Candidates are printed in the order of their list.
    pub rank: usize,
    /// It is one thing with the candidate before it, as a later step or an item under the same lead-in is.
    pub is_tied: bool,
    /// memrepo made it up, so it is signed: were it taken for an entry, it would be collected as news.
    pub is_signed: bool,
    /// It tells of the note that `origin` opens, and is not that entry.
    pub is_description: bool,
    pass: Pass,
}

impl Candidate {
    /// A line that has nothing of the repo but what has passed the gate, such as a note's name.
    pub fn new(draft: Draft) -> Self {
        Self {
            origin: None,
            fact: draft.fact(),
            draft,
            heading: None,
            rank: 0,
            is_tied: false,
            is_signed: false,
            is_description: false,
            pass: Pass::for_our_words(),
        }
    }

    /// A line of our own making.
    pub fn signed(text: &str) -> Self {
        Self { is_signed: true, ..Self::new(Draft::bullet(&text.split_whitespace().collect::<Vec<_>>().join(" "))) }
    }

    /// The entries of a file, each with the lead-in of its list as a last heading. Lead-ins and blanks are left out.
    pub fn all_in(gate: Gate, path: &RepoPath, document: &Arc<Document>) -> Vec<Self> {
        let mut candidates: Vec<Self> = Vec::new();
        for (entry, lead) in Entry::blocks_of(path, document).zip(filler::leads(document)) {
            if !entry.kind.is_entry() || filler::is_filler(&entry, lead) {
                continue;
            }
            let mut candidate = Self::of(gate, &entry);
            let follows = candidates.last().and_then(Self::entry).is_some_and(|last| last.index + 1 == entry.index);
            candidate.is_tied = follows && filler::is_next_step(document, entry.index);
            if let Some(words) = lead.words() {
                candidate.heading = Some(candidate.heading.map_or(words.clone(), |above| format!("{above} / {words}")));
            }
            // Collect makes a heading of a lead-in. What is added below it on another day is no part of that list.
            let is_same_list = |last: &Self| {
                last.heading == candidate.heading && last.entry().is_some_and(|last| last.added() == entry.added())
            };
            let is_led = candidate.heading.as_deref().is_some_and(filler::is_lead_in);
            candidate.is_tied |= follows && is_led && candidates.last().is_some_and(is_same_list);
            candidates.push(candidate);
        }
        candidates
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.origin.as_ref().map(|(_, entry)| entry)
    }

    pub fn of(gate: Gate, entry: &Entry) -> Self {
        Self {
            origin: Some((gate.repo, entry.clone())),
            fact: entry.fact,
            draft: bullet_of(entry),
            heading: heading_of(entry),
            rank: 0,
            is_tied: false,
            is_signed: false,
            is_description: false,
            pass: gate.pass(entry),
        }
    }

    /// A line of our own making that tells what `entry`, or its note, says.
    pub fn telling_of(gate: Gate, entry: &Entry, text: &str) -> Self {
        Self {
            origin: Some((gate.repo, entry.clone())),
            pass: gate.pass(entry),
            is_description: true,
            ..Self::signed(text)
        }
    }

    /// Why it never enters a prompt.
    pub fn barred(&self) -> Option<Reason> {
        self.pass.refusal()
    }

    /// Keeps it out of prompts, unless an earlier reason does.
    pub fn bar(&mut self, reason: Reason) {
        self.pass.refuse(reason);
    }

    /// The same with its heading as metadata, which is no part of what an entry is known by.
    pub fn with_heading_inside(&self) -> Self {
        let mut inside = self.clone();
        if put_heading_inside(&mut inside.draft, self.heading.as_deref()) {
            inside.pass.screen_again();
        }
        inside
    }

    /// The same, to stand under no heading.
    pub fn without_heading(&self) -> Self {
        Self { heading: None, ..self.with_heading_inside() }
    }

    /// Adds to its brackets.
    pub fn remark(&mut self, key: &str, value: &str) {
        self.draft.meta.set(key, value);
        self.pass.screen_again();
    }

    pub fn ranked(self, rank: usize) -> Self {
        Self { rank, ..self }
    }

    /// The entry as a harness can take it, or why it cannot.
    pub fn admitted(&self, escape: Escape) -> Result<Admitted<Draft>, Reason> {
        self.pass.admit(&self.draft, self.is_signed, escape)
    }
}

fn bullet_of(entry: &Entry) -> Draft {
    let mut draft = entry.draft();
    if !draft.kind.is_list_item() {
        draft.kind = Kind::Item;
    }
    draft.drop_origin();
    draft
}

/// Returns whether there was one to put there.
fn put_heading_inside(draft: &mut Draft, heading: Option<&str>) -> bool {
    let Some(heading) = heading.filter(|heading| !is_index_heading(heading)) else { return false };
    draft.meta.set(UNDER, heading);
    true
}

/// An entry by itself with its heading in its brackets, for a message to the user.
pub fn as_quoted(entry: &Entry) -> Draft {
    let mut draft = bullet_of(entry);
    put_heading_inside(&mut draft, heading_of(entry).as_deref());
    draft
}

/// The headings above an entry, on one line.
pub fn heading_of(entry: &Entry) -> Option<String> {
    let sections = &entry.headings.sections;
    (!sections.is_empty() && entry.kind.is_entry()).then(|| sections.join(" / "))
}
