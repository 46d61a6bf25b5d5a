//! What must go, or be reworded, once an entry has gone.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::edit::points_at;
use super::{Snapshot, index_of, summary};
use crate::RepoPath;
use crate::format::link::Pointer;
use crate::format::{Authors, Document, Draft, Entry, Frontmatter, Kind, Metadata};
use crate::wording::{Swap, repeats};

/// Index lines that tell of what has gone. They are changed together, since each edit parses the whole index again.
#[derive(Default)]
struct StaleLines {
    to_remove: Vec<Entry>,
    to_reword: Vec<(RepoPath, Option<String>)>,
}

impl Snapshot {
    /// Removes these entries and no other.
    pub fn remove(&mut self, entries: &[Entry]) -> Result<()> {
        self.edit(entries, |_| Vec::new())?;
        self.tidy_after(entries)
    }

    /// Deletes whole files, and the lines that list them.
    pub fn remove_files(&mut self, files: &[RepoPath]) -> Result<()> {
        files.iter().for_each(|file| self.delete(file));
        let lines = files.iter().map(|file| self.index_lines(file)).collect::<Result<Vec<_>>>()?;
        self.remove(&lines.concat())
    }

    /// Takes out what only made sense beside entries that have gone.
    pub(super) fn tidy_after(&mut self, gone: &[Entry]) -> Result<()> {
        for dispute in gone.iter().filter_map(|entry| entry.dispute()) {
            let rest: Vec<Entry> =
                self.disputed()?.into_iter().filter(|entry| entry.dispute() == Some(dispute)).collect();
            if rest.len() == 1 {
                self.retag(&rest, |meta| meta.remove(Metadata::DISPUTED))?;
            }
        }
        let mut by_note: BTreeMap<&RepoPath, Vec<&Entry>> = BTreeMap::new();
        for entry in gone.iter().filter(|entry| entry.path != entry.path.scope().memory_file()) {
            by_note.entry(&entry.path).or_default().push(entry);
        }
        let mut emptied = Vec::new();
        let mut lines = StaleLines::default();
        for (note, gone) in by_note {
            let Some(document) = self.document(note)? else { continue };
            if document.blocks().iter().all(|block| matches!(block.kind, Kind::Heading(_) | Kind::Frontmatter)) {
                emptied.push(note.clone());
            } else {
                self.retell_note(note, &gone, true, &mut lines)?;
            }
        }
        self.renew(&lines)?;
        if emptied.is_empty() { Ok(()) } else { self.remove_files(&emptied) }
    }

    /// A heading may say as much as what stood under it.
    pub(super) fn remove_emptied_headings(&mut self, gone: &[Entry]) -> Result<()> {
        let mut sections: BTreeMap<&RepoPath, HashSet<&String>> = BTreeMap::new();
        for entry in gone.iter().filter(|entry| !entry.headings.sections.is_empty()) {
            sections.entry(&entry.path).or_default().extend(&entry.headings.sections);
        }
        for (note, sections) in sections {
            if let Some(left) = self.document(note)? {
                self.edit(&empty_headings(note, &left, &sections), |_| Vec::new())?;
            }
        }
        Ok(())
    }

    /// Rewords a note's description and index lines where they tell of entries that have gone, since those reach prompts.
    /// With `by_lead`, a note that has a name and has lost its first entry is taken to be told by that, in whatever words.
    pub fn retell(&mut self, note: &RepoPath, gone: &[&Entry], by_lead: bool) -> Result<()> {
        let mut lines = StaleLines::default();
        self.retell_note(note, gone, by_lead, &mut lines)?;
        self.renew(&lines)
    }

    /// Makes a correction of a few words in a note's description and index lines too, unless the note still has those.
    /// A line that tells the old text in other words loses that part, unless it has just been written.
    pub fn follow_correction(&mut self, note: &RepoPath, old: &Entry, new: &str) -> Result<()> {
        let left = self.editable(note)?;
        let is_left = |swap: &Swap| left.entries().any(|entry| entry.fact != old.fact && swap.has_old(&entry.text));
        let swap = Swap::between(&old.text, new).filter(|swap| !is_left(swap));
        let swapped = |text: &str| swap.as_ref()?.made_in(text);
        let tells = |text: &str| repeats(text, &old.text, &left);
        let mut front = left.frontmatter();
        if let Some(description) = front.get("description").and_then(|text| swapped(&text)) {
            front.set("description", &description);
            self.set_frontmatter(note, &front)?;
        }
        for line in self.index_lines(note)? {
            let rest = Pointer::parse(&line.text).map_or("", |pointer| pointer.rest);
            let new_rest = match swapped(rest) {
                Some(rest) => rest,
                None if tells(hook_in(rest)) && self.is_committed(&line) => {
                    let still_true: Vec<&str> = hook_in(rest).split(", ").filter(|part| !tells(part)).collect();
                    let hooks = [still_true.join(", "), front.get("description").unwrap_or_default()];
                    let hook = hooks.into_iter().find(|hook| !hook.is_empty() && !tells(hook));
                    with_hook(rest, &hook.unwrap_or_else(|| summary(new)), tells)
                }
                None => continue,
            };
            if let Some(link) = line.text.strip_suffix(rest) {
                self.replace(&line, &[Draft { text: format!("{link}{new_rest}"), ..line.draft() }.piece()])?;
            }
        }
        Ok(())
    }

    /// Whether an index had this line before the edits that are being made.
    pub fn is_committed(&self, line: &Entry) -> bool {
        let before = || self.original(&line.path).ok().flatten().unwrap_or_default();
        !self.is_edited(&line.path) || String::from_utf8_lossy(&before()).contains(&line.text)
    }

    /// Whether a note has been given another description by the edits that are being made.
    fn is_redescribed(&self, note: &RepoPath, front: &Frontmatter) -> Result<bool> {
        let before = self.original(note)?.map(|bytes| Frontmatter::at_start_of(&String::from_utf8_lossy(&bytes)));
        Ok(before.is_some_and(|before| before.get("description") != front.get("description")))
    }

    fn renew(&mut self, lines: &StaleLines) -> Result<()> {
        if !lines.to_remove.is_empty() {
            self.remove(&lines.to_remove)?;
        }
        self.index_each(&lines.to_reword)
    }

    fn retell_note(&mut self, note: &RepoPath, gone: &[&Entry], by_lead: bool, lines: &mut StaleLines) -> Result<()> {
        let left = self.editable(note)?;
        // What is said about a note counts as its author's, so it is not made of what others have added.
        let author = Authors::of_note(&left.frontmatter());
        let is_authors = |meta: &Metadata| Authors::in_brackets(meta).names().all(|name| author.includes(name));
        let lead = left.entries().find(|entry| is_authors(&entry.meta) && !entry.leans_on_previous());
        let summary = lead.map(|lead| summary(&lead.text)).unwrap_or_default();
        let mut front = left.frontmatter();
        let led = |entry: &&Entry| entry.document.entries().next().is_some_and(|first| first.fact == entry.fact);
        let is_redescribed = self.is_redescribed(note, &front)?;
        let lost_lead = by_lead && front.get("name").is_some() && gone.iter().any(led) && !is_redescribed;
        let tells = |text: &str| gone.iter().any(|entry| repeats(text, &entry.text, &left));
        let is_made_of_gone = |text: &str| gone.iter().any(|entry| text.contains(&super::summary(&entry.text)));
        let stem = note.file_name().trim_end_matches(".md");
        for key in Frontmatter::SUMMARIES {
            match (key, front.get(key)) {
                // Links go by the name, so it changes only where the file's own name gives less away.
                ("name", Some(name)) if tells(&name) && !tells(&stem.replace('_', " ")) => front.set(key, stem),
                ("name", _) => {}
                // It was written with what the note says now.
                ("description", Some(text)) if is_redescribed && !is_made_of_gone(&text) => {}
                ("description", Some(text)) if lost_lead || tells(&text) => front.set(key, &summary),
                (_, Some(text)) if lost_lead || tells(&text) => front.remove(key),
                _ => {}
            }
        }
        if front != left.frontmatter() {
            self.set_frontmatter(note, &front)?;
        }
        let (stale, sound): (Vec<Entry>, Vec<Entry>) = self.index_lines(note)?.into_iter().partition(|line| {
            lost_lead
                || Pointer::parse(&line.text).is_some_and(|line| line.title.is_some_and(tells) || tells(line.rest))
        });
        match &stale[..] {
            [first, others @ ..] if sound.is_empty() => {
                lines.to_remove.extend_from_slice(others);
                let rest = Pointer::parse(&first.text).map_or("", |pointer| pointer.rest);
                let hook = front.get("description").filter(|_| is_redescribed).unwrap_or(summary);
                lines.to_reword.push((note.clone(), Some(with_hook(rest, &hook, tells))));
            }
            _ => lines.to_remove.extend(stale),
        }
        Ok(())
    }
}

/// The lines of a note's index that list it.
pub(crate) fn lines_for(note: &RepoPath, index: &Arc<Document>) -> Vec<Entry> {
    Entry::blocks_of(&index_of(note), index).filter(|line| points_at(line, note)).collect()
}

/// What an index line says after its link is a title, a dash and a hook. Either may be missing.
fn title_and_hook(rest: &str) -> (&str, &str) {
    rest.split_once('—').map_or(("", rest), |(title, hook)| (title.trim(), hook.trim()))
}

fn hook_in(rest: &str) -> &str {
    title_and_hook(rest).1
}

/// The same with another hook. The title stays, unless it `tells` of what has gone.
fn with_hook(rest: &str, hook: &str, tells: impl Fn(&str) -> bool) -> String {
    let title = Some(title_and_hook(rest).0).filter(|title| !tells(title)).unwrap_or_default();
    if hook.is_empty() { String::new() } else { format!("{title} — {hook}").trim_start().to_owned() }
}

/// Those of these headings that have nothing under them. A title is none of them.
fn empty_headings(note: &RepoPath, left: &Arc<Document>, sections: &HashSet<&String>) -> Vec<Entry> {
    let mut emptied = Vec::new();
    // The level of the next block that stays, where text is below any heading.
    let mut next_level = 0;
    for block in Entry::blocks_of(note, left).collect::<Vec<_>>().into_iter().rev() {
        let level = if let Kind::Heading(level) = block.kind { level } else { u8::MAX };
        if (2..u8::MAX).contains(&level) && next_level <= level && sections.contains(&block.text) {
            emptied.push(block);
        } else {
            next_level = level;
        }
    }
    emptied
}
