//! Who wrote an entry or a note.

use std::fmt;

use super::{Entry, Frontmatter, Metadata};

/// Sources, such as `claude-code:4f2a` or `user`. Text that the user wrote by hand has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authors(Vec<String>);

impl Authors {
    /// The source that names the user, which is needed only beside another.
    pub const USER: &str = "user";

    /// The sources that stand in an entry's brackets.
    pub fn in_brackets(meta: &Metadata) -> Self {
        Self(meta.all(Metadata::SOURCE).map(str::to_owned).collect())
    }

    /// Who began a note. Its name, its frontmatter and each of its entries that names no source are theirs.
    pub fn of_note(front: &Frontmatter) -> Self {
        let sources = front.get(Metadata::SOURCE).unwrap_or_default();
        Self(sources.split("; ").filter(|source| !source.is_empty()).map(str::to_owned).collect())
    }

    /// The harness or person in a source: `hermes` in `hermes:work`.
    pub fn name_in(source: &str) -> &str {
        source.split_once(':').map_or(source, |(name, _)| name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The name in each source. A harness that learned a fact twice is there twice.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.sources().map(Self::name_in)
    }

    pub fn includes(&self, harness: &str) -> bool {
        self.names().any(|name| name == harness)
    }

    /// Whether this kind of harness wrote it, on any machine, and nobody else did.
    pub fn only(&self, harness: &str) -> bool {
        !self.is_empty() && self.names().all(|name| name == harness)
    }
}

impl fmt::Display for Authors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("; "))
    }
}

impl Entry {
    /// The sources in its brackets, else those of its note, else the harness whose `learned/` file it stands in.
    pub fn authors(&self) -> Authors {
        let stated = self.stated_authors();
        match self.path.learned_from() {
            Some(harness) if stated.is_empty() && !self.is_dated() => Authors(vec![harness.to_owned()]),
            _ => stated,
        }
    }

    /// The sources that its file states for it, as one text to show.
    pub fn source(&self) -> Option<String> {
        let stated = self.stated_authors();
        (!stated.is_empty()).then(|| stated.to_string())
    }

    fn stated_authors(&self) -> Authors {
        let own = Authors::in_brackets(&self.meta);
        if own.is_empty() && !self.is_dated() { Authors::of_note(&self.document.frontmatter()) } else { own }
    }

    /// `remember` dates what the user adds to a file, so the file does not speak for an entry with a date of its own.
    fn is_dated(&self) -> bool {
        self.meta.get(Metadata::ADDED).is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::RepoPath;
    use crate::format::Document;

    fn authors_of(path: &str, text: &str) -> Authors {
        let document = Arc::new(Document::parse(text).unwrap());
        Entry::blocks_of(&RepoPath::new(path).unwrap(), &document).last().unwrap().authors()
    }

    #[test]
    fn brackets_come_before_the_note_and_the_note_before_the_file() {
        let note = "---\nsource: gemini\n---\n\n";
        for (path, text, expected) in [
            ("learned/pi.md", format!("{note}- Tea [source: qwen:7; source: user]"), "qwen:7; user"),
            ("learned/pi.md", format!("{note}- Tea"), "gemini"),
            ("learned/pi.md", "- Tea".to_owned(), "pi"),
            ("drinks.md", "- Tea".to_owned(), ""),
            ("drinks.md", format!("{note}- Tea [added: 2031-01-02]"), ""),
        ] {
            assert_eq!(authors_of(path, &text).to_string(), expected, "{path}: {text}");
        }
    }

    #[test]
    fn a_harness_is_the_only_author_whatever_its_conversations() {
        for (brackets, expected) in [
            ("[source: pi:1; source: pi:2]", true),
            ("[source: pi; source: user]", false),
            ("[source: pilot]", false),
            ("", false),
        ] {
            assert_eq!(authors_of("drinks.md", &format!("- Tea {brackets}")).only("pi"), expected, "{brackets}");
        }
    }
}
