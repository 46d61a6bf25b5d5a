//! What must go, or be reworded, once an entry has gone.

use std::collections::BTreeMap;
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

    /// Rewords a note's description and index lines where they tell of entries that have gone, since those reach prompts.
    /// With `by_lead`, a note that has a name and has lost its first entry is taken to be told by that, in whatever words.
    pub fn retell(&mut self, note: &RepoPath, gone: &[&Entry], by_lead: bool) -> Result<()> {
        let mut lines = StaleLines::default();
        self.retell_note(note, gone, by_lead, &mut lines)?;
        self.renew(&lines)
    }

    /// Makes a correction in a note's description and index lines too, unless the note still has the old words.
    pub fn follow_swap(&mut self, note: &RepoPath, swap: &Swap) -> Result<()> {
        let document = self.editable(note)?;
        if document.entries().any(|entry| swap.has_old(&entry.text)) {
            return Ok(());
        }
        let mut front = document.frontmatter();
        if let Some(description) = front.get("description").and_then(|text| swap.made_in(&text)) {
            front.set("description", &description);
            self.set_frontmatter(note, &front)?;
        }
        for line in self.index_lines(note)? {
            let rest = Pointer::parse(&line.text).map_or("", |pointer| pointer.rest);
            if let Some((link, rest)) = line.text.strip_suffix(rest).zip(swap.made_in(rest)) {
                self.replace(&line, &[Draft { text: format!("{link}{rest}"), ..line.draft() }.piece()])?;
            }
        }
        Ok(())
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
        let lead = left.entries().find(|entry| is_authors(&entry.meta));
        let summary = lead.map(|lead| summary(&lead.text)).unwrap_or_default();
        let mut front = left.frontmatter();
        let led = |entry: &&Entry| entry.document.entries().next().is_some_and(|first| first.fact == entry.fact);
        let lost_lead = by_lead && front.get("name").is_some() && gone.iter().any(led);
        let tells = |text: &str| gone.iter().any(|entry| repeats(text, &entry.text, &left));
        let stem = note.file_name().trim_end_matches(".md");
        for key in Frontmatter::SUMMARIES {
            match (key, front.get(key)) {
                // Links go by the name, so it changes only where the file's own name gives less away.
                ("name", Some(name)) if tells(&name) && !tells(&stem.replace('_', " ")) => front.set(key, stem),
                ("name", _) => {}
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
            [_, others @ ..] if sound.is_empty() => {
                lines.to_remove.extend_from_slice(others);
                let hook = if summary.is_empty() { summary } else { format!("— {summary}") };
                lines.to_reword.push((note.clone(), Some(hook)));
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
