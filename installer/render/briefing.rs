//! A project's briefing: its own entries, its feedback and a line for every note, within a budget.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_adapters::{About, Adapter, Budget, Unit};
use memrepo_memory::format::Entry;
use memrepo_memory::project::gone::{self, Files};
use memrepo_memory::project::plain_name;
use memrepo_memory::repo::Snapshot;
use memrepo_memory::{RepoPath, Scope};
use serde_json::json;

use super::digest::{Choice, Filter, Room, Ties, in_fair_shares, lines};
use super::outline::{self, Listed, shortened};
use super::{Admitted, Candidate, Context, Escape, Gate, VERBATIM, admit_text};
use crate::app::output::count;
use crate::native::contents::SIGNATURE;
use crate::report::{Given, NotePlacement, Reason, Section};
use crate::repos::RepoId;

pub const BRIEFING_BYTES: usize = 8000;
/// What the markers and the checksum add in a file.
const WRAPPING_BYTES: usize = 100;
/// What the headings and the last line take, besides the folder's path.
const FRAME_BYTES: usize = 220;
/// The room for naming the sections that are left out.
const SECTIONS_BYTES: usize = 400;
/// The part of the room that entries may take before every note has had its line, in percent.
const ENTRIES_SHARE: usize = 35;
/// The lengths that notes' hooks are tried at, until all lines fit. Feedback, which is read and not looked up, gets twice that.
const HOOK_BYTES: [usize; 12] = [300, 240, 200, 170, 140, 120, 100, 80, 60, 45, 30, 0];

pub struct Briefing {
    repo: RepoId,
    project: String,
    /// The project's folder in the repo.
    dir: PathBuf,
    entries: Vec<Candidate>,
    notes: Vec<NoteLine>,
    /// How many notes only untrusted harnesses gave.
    untrusted: usize,
}

#[derive(Clone)]
struct NoteLine {
    path: RepoPath,
    name: String,
    /// What it is for.
    hook: String,
    is_feedback: bool,
    /// What has become of the files that the hook cites.
    gone: String,
}

/// A briefing's text, and what was chosen for it.
struct Body<'a> {
    text: String,
    entries: Choice<'a>,
    /// The notes that have a line.
    listed: HashSet<RepoPath>,
}

impl Briefing {
    /// From the files of the repo at `root`. What only untrusted harnesses gave is left to a search.
    pub fn of(gate: Gate, root: &Path, tip: &Snapshot, scope: &Scope) -> Result<Self> {
        let index = scope.memory_file();
        // A file that was collected in one go starts with its overview.
        let mut entries = in_fair_shares(vec![with_ids(gate, tip, scope)?], Ties::FirstWritten);
        super::changed::pair_up(root, &mut [&mut entries]);
        let all = outline::notes_of(gate, tip, scope)?;
        let total = all.len();
        let mut notes = Vec::new();
        for listed in all {
            notes.extend(NoteLine::of(gate, tip, listed)?);
        }
        Ok(Self {
            repo: gate.repo,
            project: plain_name(scope).to_owned(),
            dir: index.to_path(root).with_file_name(""),
            entries,
            untrusted: total - notes.len(),
            notes,
        })
    }

    /// As many entries of the root `MEMORY.md` as fit in `bytes` and are not in the reader's `digest`, under a heading.
    /// `None` if that is none.
    pub fn of_root(gate: Gate, tip: &Snapshot, digest: &str, bytes: usize) -> Result<Option<String>> {
        let title = "## Memory for every project\n";
        let mut entries = with_ids(gate, tip, &Scope::User)?;
        entries.retain(|entry| !digest.contains(&format!(" {}\n", entry.draft.text)));
        let entries = in_fair_shares(vec![entries], Ties::LastWritten);
        let mut room = Room(vec![Budget::new(bytes.saturating_sub(title.len()), Unit::Bytes)]);
        let mut choice = choice_among(&entries);
        let share = room.clone();
        choice.fill_lines(VERBATIM, &mut room, share);
        let lines = lines([&choice].into_iter());
        Ok((!lines.is_empty()).then(|| format!("{title}{}", lines.join("\n"))))
    }

    /// The same with a word on each cited file that the checkout no longer has.
    #[must_use]
    pub fn in_checkout(mut self, files: &Files) -> Self {
        for candidate in &mut self.entries {
            if let Some(remark) = gone::remark(&files.gone_in(&candidate.draft.text)) {
                candidate.remark("gone", &remark);
            }
        }
        for note in &mut self.notes {
            note.gone = gone::remark(&files.gone_in(&note.hook)).unwrap_or_default();
        }
        self
    }

    /// The same for a reader that has `digest` in its prompt. Feedback that is told there is only named here.
    #[must_use]
    pub fn beside(mut self, digest: &str) -> Self {
        for note in self.notes.iter_mut().filter(|note| note.is_feedback) {
            if digest.contains(&format!("{SIGNATURE} {} (", note.hook.split_whitespace().collect::<Vec<_>>().join(" ")))
            {
                note.hook.clear();
                note.is_feedback = false;
            }
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.notes.is_empty() && self.untrusted == 0
    }

    /// As `recall` prints it, in at most `bytes`.
    pub fn for_output(&self, bytes: usize) -> String {
        let title = format!("## Memory of the project {}\n\n", self.project);
        let body = self.body(VERBATIM, bytes.saturating_sub(title.len()));
        title + &body.text
    }

    /// As a harness loads it from `file`. `None` if there is nothing to tell.
    pub fn for_file(
        &self,
        cx: Context,
        template: &str,
        adapter: &dyn Adapter,
        file: &Path,
        given: &mut Given,
    ) -> Result<Option<String>> {
        let render = |body: &str| cx.templates.render(template, json!({ "project": self.project, "body": body }));
        let bytes = BRIEFING_BYTES.saturating_sub(render("")?.len() + WRAPPING_BYTES);
        let body = self.body(&|text| adapter.admit(text), bytes);
        given.placements.extend(body.entries.placements(file));
        for note in &self.notes {
            let refusal = || admit_text(&|text| adapter.admit(text), &note.name).err().unwrap_or(Reason::NoRoom);
            given.notes.push(NotePlacement {
                is_copy: false,
                left_out: (!body.listed.contains(&note.path)).then(refusal),
                ..NotePlacement::copy(self.repo, &note.path, file, Vec::new())
            });
        }
        let is_blank = body.entries.taken().next().is_none() && self.notes.is_empty();
        if is_blank { Ok(None) } else { render(&body.text).map(Some) }
    }

    /// Only the entries, as a note whose description starts to tell them. `None` if there are none.
    pub fn facts_as_note(&self, cx: Context, template: &str) -> Result<Option<String>> {
        let mut room = Room(vec![Budget::new(BRIEFING_BYTES, Unit::Bytes)]);
        let mut choice = choice_among(&self.entries);
        let share = room.clone();
        choice.fill_lines(VERBATIM, &mut room, share);
        let facts: Vec<&str> = choice.taken().map(|(_, draft)| draft.text.as_str()).collect();
        if facts.is_empty() {
            return Ok(None);
        }
        let description = json!(shortened(&facts.join("; "), HOOK_BYTES[0])).to_string();
        let body = lines([&choice].into_iter()).join("\n");
        let values = json!({ "project": self.project, "description_json": description, "body": body.trim() });
        cx.templates.render(template, values).map(Some)
    }

    fn body(&self, escape: Escape, bytes: usize) -> Body<'_> {
        let dir = memrepo_adapters::with_slashes(&self.dir);
        let naming = if self.entries.iter().any(|entry| entry.heading.is_some()) { SECTIONS_BYTES + 40 } else { 0 };
        let mut room = Room(vec![Budget::new(bytes.saturating_sub(FRAME_BYTES + dir.len() + naming), Unit::Bytes)]);
        let mut choice = choice_among(&self.entries);
        let share = room.percent(ENTRIES_SHARE);
        choice.fill_lines(escape, &mut room, share);
        let mut listed = HashSet::new();
        let (feedback, notes) = self.note_lines(escape, &mut room, &mut listed);
        let rest = room.clone();
        choice.fill_lines(escape, &mut room, rest);

        let unlisted = self.untrusted + self.notes.len() - feedback.len() - notes.len();
        let mut parts = Vec::new();
        if !self.notes.is_empty() {
            parts.push(format!("The files named below are in {dir}"));
        }
        for (heading, lines) in [
            ("Facts", lines([&choice].into_iter())),
            ("How the user likes to work here", feedback),
            ("Notes, to open when they bear on the task", notes),
        ] {
            if !lines.is_empty() {
                parts.push(format!("### {heading}\n{}", lines.join("\n")));
            }
        }
        if choice.left_out() + unlisted > 0 {
            let (facts, notes) = (count(choice.left_out(), "fact", "facts"), count(unlisted, "note", "notes"));
            parts.push(format!("{facts} and {notes} are left out here. `recall` with some words finds them."));
        }
        let sections = choice.headings_left_out().into_iter().filter_map(|heading| admit_text(escape, heading).ok());
        let sections: Vec<String> = sections.map(Admitted::into_inner).collect();
        if !sections.is_empty() {
            parts.push(format!("MEMORY.md has more under: {}", shortened(&sections.join("; "), SECTIONS_BYTES)));
        }
        Body { text: parts.join("\n\n"), entries: choice, listed }
    }

    /// The lines for feedback and for the other notes. All hooks are cut alike, until every note has a line if it can.
    fn note_lines(
        &self,
        escape: Escape,
        room: &mut Room,
        listed: &mut HashSet<RepoPath>,
    ) -> (Vec<String>, Vec<String>) {
        let admitted: Vec<NoteLine> = self.notes.iter().filter_map(|note| note.admitted(escape)).collect();
        let fits =
            |bytes: &usize| room.holds(&admitted.iter().map(|note| note.line(*bytes) + "\n").collect::<String>());
        let hook_bytes = HOOK_BYTES.into_iter().find(fits).unwrap_or_default();
        let mut take = |is_feedback: bool| {
            let mut lines = Vec::new();
            for note in admitted.iter().filter(|note| note.is_feedback == is_feedback) {
                let line = note.line(hook_bytes);
                if room.holds(&format!("{line}\n")) {
                    room.spend(&format!("{line}\n"));
                    lines.push(line);
                    listed.insert(note.path.clone());
                }
            }
            lines
        };
        (take(true), take(false))
    }
}

/// The entries of a scope's `MEMORY.md`, each with its id, so that it can be corrected with no further search.
fn with_ids(gate: Gate, tip: &Snapshot, scope: &Scope) -> Result<Vec<Candidate>> {
    let file = scope.memory_file();
    let mut entries = Candidate::all_in(gate, &file, &tip.document(&file)?.unwrap_or_default());
    for candidate in &mut entries {
        if let Some(id) = candidate.entry().map(Entry::id) {
            candidate.draft.meta.set("id", &id.to_string());
        }
    }
    Ok(entries)
}

fn choice_among(entries: &[Candidate]) -> Choice<'_> {
    let none = HashSet::new();
    Choice::new(Section::Project, entries, &Filter { native: &none, declined: &none }, &mut HashSet::new())
}

impl NoteLine {
    fn of(gate: Gate, tip: &Snapshot, Listed { path, title, hook }: Listed) -> Result<Option<Self>> {
        let front = tip.frontmatter(&path)?;
        if gate.check_note(&path, &front).is_err() {
            return Ok(None);
        }
        let is_feedback = About::of_note(&front) == About::Feedback;
        let hook = match front.get("description").filter(|text| !text.trim().is_empty()) {
            Some(description) if is_feedback || hook.is_empty() => description,
            _ if hook.is_empty() => title,
            _ => hook,
        };
        Ok(Some(Self { name: path.within_scope().to_owned(), path, hook, is_feedback, gone: String::new() }))
    }

    /// The hook is screened before it is cut, which could part a secret from what marks it as one.
    fn admitted(&self, escape: Escape) -> Option<Self> {
        let name = admit_text(escape, &self.name).ok()?.into_inner();
        let hook = admit_text(escape, &self.hook).map(Admitted::into_inner).unwrap_or_default();
        let gone = admit_text(escape, &self.gone).map(Admitted::into_inner).unwrap_or_default();
        Some(Self { name, hook, gone, ..self.clone() })
    }

    fn line(&self, hook_bytes: usize) -> String {
        if hook_bytes == 0 || self.hook.is_empty() {
            return format!("- {}", self.name);
        }
        let hook_bytes = if self.is_feedback { 2 * hook_bytes } else { hook_bytes };
        let gone = if self.gone.is_empty() { String::new() } else { format!(" [gone: {}]", self.gone) };
        format!("- {}: {}{gone}", self.name, shortened(&self.hook, hook_bytes))
    }
}
