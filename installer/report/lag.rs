//! How the harnesses' files differ from what the next sync will make them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memrepo_memory::format::Entry;

/// The files that are behind, each with its text now and afterwards. Only letters and digits are kept, since
/// escapes, bullets and wrapping differ from file to file.
#[derive(Default)]
pub struct Lag(HashMap<PathBuf, [Option<String>; 2]>);

/// What a sync does to a text in a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Shift {
    Comes,
    Goes,
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

impl Lag {
    pub fn add(&mut self, file: &Path, versions: [Option<&[u8]>; 2]) {
        let versions = versions.map(|bytes| bytes.map(|bytes| letters(&String::from_utf8_lossy(bytes))));
        self.0.insert(file.to_owned(), versions);
    }

    pub fn shift(&self, file: &Path, text: &str) -> Option<Shift> {
        let [now, later] = self.0.get(file)?;
        let text = letters(text);
        let has = |version: &Option<String>| version.as_ref().is_some_and(|whole| whole.contains(&text));
        match (has(now), has(later)) {
            (false, true) => Some(Shift::Comes),
            (true, false) => Some(Shift::Goes),
            _ => now.is_none().then_some(Shift::Comes),
        }
    }

    /// The same for the line that describes the note of which `entry` is part.
    pub fn shift_of_description(&self, file: &Path, entry: &Entry) -> Option<Shift> {
        /// A long description is cut in prompts.
        const START: usize = 100;
        self.0.get(file)?;
        let first = || entry.document.entries().next().map(|first| first.text.clone());
        let told = entry.document.frontmatter().get("description").or_else(first)?;
        self.shift(file, &told.chars().take(START).collect::<String>())
    }
}
