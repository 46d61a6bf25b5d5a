//! Each thing that waits for a decision, as the user is shown it.

use anyhow::Result;
use memrepo_memory::format::{Entry, EntryId};
use memrepo_memory::screen::{Suspicion, if_harmless};
use serde::Serialize;
use serde_json::{Value, json};

use crate::commands::entry_json;
use crate::report::{Cause, Item};
use crate::session::report::words;
use crate::session::{Dispute, Session, Sides};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Two versions of an entry
    Dispute,
    /// Text in an agent's memory that was kept out of the repo, or a request to forget
    Held,
    /// Entries that an agent deleted, though you or another agent saved them
    Deleted,
    /// Two versions of a file
    File,
}

pub struct Question {
    pub id: EntryId,
    pub kind: Kind,
    /// The heading that it is listed under.
    pub file: String,
    line: usize,
    harnesses: Vec<String>,
    pub shown: String,
    /// What `--keep` and `--drop` would do.
    pub choices: String,
    /// The ids of the sides of a dispute.
    pub versions: Vec<EntryId>,
    pub is_secret: bool,
    pub json: Value,
}

/// In the order of their files, and of their lines in each.
pub fn all(session: &Session) -> Result<Vec<Question>> {
    let mut questions: Vec<Question> = session.disputes()?.iter().map(|each| of_dispute(session, each)).collect();
    for (harness, item) in session.items() {
        // A text that stands twice in a file is one item.
        if questions.iter().all(|question| question.id != item.id) {
            questions.push(of_item(session, harness, item));
        }
    }
    questions.sort_by_cached_key(|it| (matches!(it.kind, Kind::Held | Kind::Deleted), it.file.clone(), it.line));
    Ok(questions)
}

impl Question {
    /// A bare name covers all of a harness's profiles.
    pub fn concerns(&self, harness: &str) -> bool {
        self.harnesses.iter().any(|own| own == harness || own.split(':').next() == Some(harness))
    }
}

fn indented(text: &str) -> String {
    format!("    {}", text.replace('\n', "\n    "))
}

fn choices(keep: &str, drop: &str) -> String {
    format!("  --keep {keep}\n  --drop {drop}")
}

fn of_dispute(session: &Session, Dispute { repo, id, sides }: &Dispute) -> Question {
    let repo = &session.repos[*repo];
    let entries = match sides {
        Sides::Entries(entries) => entries,
        Sides::Files { original, other } => {
            return Question {
                id: *id,
                kind: Kind::File,
                file: format!("{} in the repo", repo.label(original)),
                line: 0,
                harnesses: Vec::new(),
                shown: format!("{id}  {} is another version of {original}", repo.label(other)),
                choices: choices("puts the other version in its place", "deletes the other version"),
                versions: Vec::new(),
                is_secret: false,
                json: json!({ "id": id, "kind": Kind::File, "repo": repo.name, "path": other, "original": original }),
            };
        }
    };
    let (mut shown, choices) = match entries.len() {
        1 => (
            format!("{id}  disputed: changed in one place and removed in another"),
            choices("keeps the changed entry", "forgets it"),
        ),
        _ => (
            format!("{id}  disputed"),
            choices(
                "with a version's id keeps that one and forgets the rest; with the dispute's id it keeps them all",
                "with a version's id forgets that one; with the dispute's id it forgets them all",
            ),
        ),
    };
    for (number, entry) in (1..).zip(entries) {
        let from = entry.source().map(|source| format!(", from {source}")).unwrap_or_default();
        let place = format!("{}:{}", repo.label(&entry.path), entry.line);
        shown += &format!("\n  {}  version {number}, {place}{from}\n{}", entry.id(), indented(&entry.text));
    }
    let sources: Vec<String> = entries.iter().filter_map(Entry::source).collect();
    let versions: Vec<_> = entries.iter().map(entry_json).collect();
    Question {
        id: *id,
        kind: Kind::Dispute,
        file: format!("{} in the repo", repo.label(&entries[0].path)),
        line: entries[0].line,
        harnesses: sources.iter().flat_map(|all| all.split("; ")).map(str::to_owned).collect(),
        shown,
        choices,
        versions: entries.iter().map(Entry::id).collect(),
        is_secret: false,
        json: json!({ "id": id, "kind": Kind::Dispute, "repo": repo.name, "versions": versions }),
    }
}

fn of_item(session: &Session, harness: &str, item: &Item) -> Question {
    let (kind, word) =
        if matches!(item.cause, Cause::Gone { .. }) { (Kind::Deleted, "deleted") } else { (Kind::Held, "held") };
    let path = session.app.show(&item.path);
    let name = item.path.file_name().unwrap_or_default().to_string_lossy();
    let line = item.line.map(|line| format!(":{line}")).unwrap_or_default();
    let reason = words::cause(&item.cause);
    let mut shown = format!("{}  {word}, {name}{line}: it {reason}", item.id);
    let text = item.text.clone().unwrap_or_else(|| if_harmless(&path, item.line.unwrap_or(1)));
    shown += &format!("\n{}", indented(&text));
    Question {
        id: item.id,
        kind,
        file: format!("{path} ({harness})"),
        line: item.line.unwrap_or(usize::MAX),
        harnesses: vec![harness.to_owned()],
        shown,
        choices: choices_for(&item.cause),
        versions: Vec::new(),
        is_secret: matches!(item.cause, Cause::Suspect(Suspicion::Secret(_))),
        json: json!({
            "id": item.id, "kind": kind, "harness": harness, "path": path, "line": item.line, "reason": reason,
            "text": item.text,
        }),
    }
}

fn choices_for(cause: &Cause) -> String {
    const REMOVES: &str = "takes it out of that file, or ignores it where memrepo never writes";
    match cause {
        Cause::Suspect(Suspicion::Secret(_)) => choices("is refused, since a secret never goes into the repo", REMOVES),
        Cause::Stale | Cause::Unwound => choices("brings it back into the repo, for every agent", REMOVES),
        Cause::Suspect(_) | Cause::Apart | Cause::StaleEdit | Cause::EditedFraming => {
            choices("saves it in the repo, for every agent", REMOVES)
        }
        Cause::Rival(_) => choices("saves it beside the correction, as a dispute", REMOVES),
        Cause::Amends(_) => choices("gives the repo's entry these brackets", "puts the repo's brackets back"),
        Cause::Personal => choices("shares it with everyone who reads that repo", "keeps it out of that repo"),
        Cause::Forget(Some(_)) => choices("forgets that entry everywhere", "leaves the entry, and ignores the request"),
        Cause::Forget(None) => choices("closes the request, and saves nothing", "does the same"),
        Cause::Gone { .. } => choices("leaves it in the repo, and out of that file", "forgets it everywhere"),
    }
}
