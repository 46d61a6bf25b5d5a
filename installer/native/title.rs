//! What a native file says that its entries are about, apart from the headings between them.

use std::path::Path;

use memrepo_memory::format::{Block, Document, Draft, Kind, parse_date, stands_alone};

const GENERAL_WORDS: &str = "a about agent agents and archive context daily human index instructions log long md memories \
    memory my note notes of persistent project session shared summary term the user workspace your";

/// Words that go before the headings of some blocks.
pub struct NoteTitle {
    name: Option<String>,
    /// Where in the file it stops applying.
    end: usize,
}

impl NoteTitle {
    pub fn of(path: &Path, document: &Document, is_about_user: bool) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut tops = document.blocks().iter().filter(|block| block.kind == Kind::Heading(1));
        let title = tops.next().filter(|first| first.headings.sections.is_empty() && is_telling(&first.text));
        // A note with frontmatter is about one subject, which its name gives. But `human.md` may have the user's name as its title.
        let has_frontmatter = !document.frontmatter().is_empty();
        if has_frontmatter && !(is_about_user && title.is_some()) {
            return Self { name: Some(stem.into_owned()), end: usize::MAX };
        }
        // Beside `# Bob`, `# Alice` is a heading like any other.
        let rival = tops.next();
        let title = if rival.is_some() || !memrepo_adapters::is_catch_all(path) { title } else { None };
        Self { name: title.map(|title| title.text.clone()), end: rival.map_or(usize::MAX, |rival| rival.range.start) }
    }

    pub fn over(&self, block: &Block) -> Option<String> {
        self.name.clone().filter(|_| block.range.start < self.end)
    }

    /// The entry that a note makes when a sentence for a title is all that it has.
    pub fn as_entry(&self, document: &Document) -> Option<Draft> {
        let is_alone = matches!(document.blocks(), [only] if only.kind == Kind::Heading(1));
        self.name.as_deref().filter(|name| is_alone && stands_alone(name)).map(Draft::bullet)
    }
}

/// Whether a title names a subject, and not the kind of file or its day.
fn is_telling(title: &str) -> bool {
    let is_general = |word: &str| GENERAL_WORDS.split(' ').any(|general| general.eq_ignore_ascii_case(word));
    let undated = title.get(..10).and_then(parse_date).map_or(title, |_| &title[10..]);
    !undated.split(|c: char| !c.is_alphanumeric()).all(|word| word.is_empty() || is_general(word))
}
