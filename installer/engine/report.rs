//! What a command has to say about one site.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use memrepo_memory::RepoPath;
use memrepo_memory::format::{Entry, EntryId, Fact, hash};
use memrepo_memory::screen::{Suspicion, suspect};
use serde_json::{Value, json};

use crate::app::App;
use crate::output::{count, thousands};

#[derive(Default)]
pub struct Report {
    pub label: String,
    /// Why nothing, or only the skill, was written.
    pub skipped: Option<String>,
    /// What went wrong, each with its fix.
    pub errors: Vec<String>,
    /// How many files were written, or would be.
    pub changed: usize,
    /// Of the entries meant for every conversation, how many this harness loads and how many there are.
    pub loaded: Option<(usize, usize)>,
    /// How full its tightest store is.
    pub usage: Option<String>,
    /// How many entries or notes were left out, by reason.
    pub left_out: BTreeMap<&'static str, usize>,
    /// How many notes it can search or open.
    pub copies: usize,
    pub projects: usize,
    /// How many entries were collected, or would be: user-wide under `None`, else by project.
    pub collected: BTreeMap<Option<String>, usize>,
    pub items: Vec<Item>,
    pub notes: Vec<String>,
    /// Those of the notes that mean the harness does not show what the repo says.
    pub warnings: Vec<String>,
}

/// Something in a harness that needs a person's decision.
#[derive(Clone)]
pub struct Item {
    pub id: EntryId,
    pub cause: Cause,
    pub path: PathBuf,
    pub line: Option<usize>,
    /// None for a secret.
    pub text: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Cause {
    Suspect(Suspicion),
    /// Only the repo's history has this text.
    Stale,
    StaleEdit,
    /// An edit of text that the repo has corrected to this.
    Rival(String),
    /// The repo has this, which is the same text with other brackets.
    Amends(String),
    /// It was collected, and the commits that held it have been taken out of the history.
    Unwound,
    EditedFraming,
    /// A note about the user, in a project whose repo is not the user's own.
    Personal,
    /// The harness dropped what the repo, `shelf`, has at this path: one entry, or those of a whole note.
    Gone {
        shelf: usize,
        path: RepoPath,
        facts: Vec<Fact>,
    },
}

impl Item {
    pub fn id_of(path: &Path, key: u64) -> EntryId {
        EntryId::from_parts(&[hash(path.as_os_str().as_encoded_bytes()), key])
    }

    /// Dropping it forgets `entries`, which are of one note, so it shows them all.
    pub fn gone(id: EntryId, path: &Path, shelf: usize, entries: &[Entry]) -> Self {
        let shown = entries.iter().map(|entry| match suspect(&entry.text) {
            Some(Suspicion::Secret(_)) => "(an entry that holds a secret)",
            _ => &entry.text,
        });
        let facts = entries.iter().map(|entry| entry.fact).collect();
        let cause = Cause::Gone { shelf, path: entries[0].path.clone(), facts };
        Self { id, cause, path: path.to_owned(), line: None, text: Some(shown.collect::<Vec<_>>().join("\n")) }
    }

    pub fn held(path: &Path, key: u64, line: usize, cause: Cause, text: &str) -> Self {
        let text = (!matches!(cause, Cause::Suspect(Suspicion::Secret(_)))).then(|| text.to_owned());
        Self { id: Self::id_of(path, key), cause, path: path.to_owned(), line: Some(line), text }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Suspect(suspicion) => suspicion.fmt(f),
            Self::Stale => f.write_str("was forgotten or corrected in the repo"),
            Self::StaleEdit => {
                f.write_str("is an edit of text that was forgotten or corrected, or that another repo holds")
            }
            Self::Rival(now) => write!(f, "is an edit of text that now reads {now:?}, which keeping it would dispute"),
            Self::Amends(known) => write!(f, "differs in its brackets from {known:?}, which keeping it would update"),
            Self::Unwound => {
                f.write_str("was collected once and is gone from the history, so it may have been forgotten")
            }
            Self::EditedFraming => f.write_str("is an edit of memrepo's own text"),
            Self::Personal => {
                f.write_str("is about you, and keeping it would put it in the repo that this project is routed to")
            }
            Self::Gone { .. } => f.write_str("was deleted there, and is still in the repo"),
        }
    }
}

impl Report {
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn note_damage(&mut self, file: &str, line: usize) {
        self.note(format!("{file}:{line} is not valid UTF-8, so it is not collected: retype that entry"));
    }

    pub fn warn(&mut self, warning: String) {
        if !self.notes.contains(&warning) {
            self.warnings.push(warning.clone());
            self.notes.push(warning);
        }
    }

    pub fn fail(&mut self, error: &anyhow::Error) {
        let text = format!("{error:#}");
        if !self.errors.contains(&text) {
            self.errors.push(text);
        }
    }

    pub fn leave_out(&mut self, reason: &'static str, number: usize) {
        if number > 0 {
            *self.left_out.entry(reason).or_default() += number;
        }
    }

    pub fn total_collected(&self) -> usize {
        self.collected.values().sum()
    }

    pub fn state(&self, preview: bool) -> &'static str {
        match () {
            () if !self.errors.is_empty() => "failed",
            () if self.skipped.is_some() => "skipped",
            () if self.changed == 0 => "current",
            () if preview => "behind",
            () => "updated",
        }
    }

    /// One line, and then what else there is to know.
    pub fn lines(&self, preview: bool, width: usize, with_notes: bool) -> String {
        let mut facts = Vec::new();
        facts.extend(self.skipped.clone());
        if let Some((loaded, total)) = self.loaded {
            let usage = self.usage.as_ref().map(|usage| format!(" ({usage})")).unwrap_or_default();
            facts.push(format!("{} of {} loaded{usage}", thousands(loaded), thousands(total)));
        }
        facts.extend((self.copies > 0).then(|| format!("{} copied", count(self.copies, "note", "notes"))));
        facts.extend((self.projects > 0).then(|| count(self.projects, "project", "projects")));
        facts.extend(
            Some(self.total_collected())
                .filter(|new| *new > 0)
                .map(|new| format!("{new} {}", if preview { "new to collect" } else { "collected" })),
        );
        facts.extend((self.state(preview) == "behind").then(|| "run `memrepo adapt`".to_owned()));
        let mut details: Vec<String> = self.errors.clone();
        if with_notes {
            details.extend(
                self.left_out.iter().map(|(reason, number)| format!("{} left out: {reason}", thousands(*number))),
            );
            details.extend(self.notes.iter().cloned());
        }
        let first = format!("{:width$}   {:7}   {}", self.label, self.state(preview), facts.join(", "));
        details.iter().fold(first.trim_end().to_owned(), |text, detail| format!("{text}\n{:width$}   {detail}", ""))
    }

    pub fn json(&self, app: &App, preview: bool) -> Value {
        json!({
            "harness": self.label,
            "state": self.state(preview),
            "skipped": self.skipped,
            "errors": self.errors,
            "files_changed": self.changed,
            "loaded": self.loaded.map(|(loaded, _)| loaded),
            "total": self.loaded.map(|(_, total)| total),
            "usage": self.usage,
            "left_out": self.left_out,
            "copies": self.copies,
            "projects": self.projects,
            "collected": self.total_collected(),
            "review": self.items.iter().map(|item| json!({ "id": item.id, "path": app.show(&item.path) })).collect::<Vec<_>>(),
            "notes": self.notes,
        })
    }
}
