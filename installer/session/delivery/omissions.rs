//! What was meant for a harness's prompt and is not in it, even after a sync.

use std::collections::HashSet;

use anyhow::Result;
use memrepo_memory::format::Entry;
use memrepo_memory::{RepoPath, Scope};

use super::{Deliveries, Delivery};
use crate::native::contents::SIGNATURE;
use crate::report::Reason;
use crate::repos::RepoId;

pub struct Omission<'a> {
    pub repo: RepoId,
    pub what: Omitted<'a>,
    pub why: Delivery<'a>,
    /// It would be loaded only in its project.
    pub project: Option<Scope>,
}

pub enum Omitted<'a> {
    Entry(Entry),
    /// The line that describes a note, or that names it in a briefing.
    Note(&'a RepoPath),
    IndexLine(&'a Entry),
    /// A line that says where a project or a further repo is.
    Pointer(&'a str),
}

impl<'a> Deliveries<'a> {
    /// Of what is meant for every conversation, and for those in any project.
    pub fn omissions(&self) -> Result<Vec<Omission<'a>>> {
        let given = &self.harness.report.given;
        let mut found = Vec::new();
        let project_of = |path: &RepoPath| Some(path.scope()).filter(|scope| *scope != Scope::User);
        for repo in self.session.repos.ids() {
            let tip = &self.session.repos[repo].tip;
            for path in tip.paths().filter(|path| path.is_inbox() && !path.is_archived()) {
                for entry in tip.entries_in(path)? {
                    let why = self.planned(repo, &entry)?;
                    if matches!(
                        why,
                        Delivery::LeftOut(_) | Delivery::NoDigest(_) | Delivery::NoBriefing | Delivery::KnownToLender
                    ) {
                        found.push(Omission { repo, why, project: project_of(path), what: Omitted::Entry(entry) });
                    }
                }
            }
        }
        // Two checkouts of one project lack the same lines.
        let mut listed = HashSet::new();
        for placement in self.placements.iter().copied() {
            let Some(reason) = placement.outcome.reason() else { continue };
            let why = Delivery::LeftOut(reason);
            let Some((repo, entry)) = &placement.entry else {
                if let Some(text) = placement.pointer.as_ref().filter(|_| reason == Reason::NoRoom) {
                    let text = text.trim_start_matches(SIGNATURE).trim_start();
                    found.push(Omission { repo: RepoId::OWN, what: Omitted::Pointer(text), why, project: None });
                }
                continue;
            };
            let (what, project) = if placement.is_description {
                (Omitted::Note(&entry.path), None)
            } else if !entry.kind.is_entry() {
                (Omitted::IndexLine(entry), project_of(&entry.path))
            } else {
                continue;
            };
            if listed.insert((*repo, &entry.path, Some(entry.index))) {
                found.push(Omission { repo: *repo, what, why, project });
            }
        }
        for note in given.notes.iter().filter(|note| !note.is_copy) {
            if let Some(reason) = note.left_out
                && listed.insert((note.repo, &note.path, None))
            {
                let (what, project) = (Omitted::Note(&note.path), project_of(&note.path));
                found.push(Omission { repo: note.repo, what, why: Delivery::LeftOut(reason), project });
            }
        }
        Ok(found)
    }
}
