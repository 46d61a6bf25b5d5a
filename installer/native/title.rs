//! What a native file says that its entries are about, apart from the headings between them.

use std::ops::Range;
use std::path::Path;

use memrepo_memory::format::{Block, Document, Draft, Kind, parse_date, stands_alone};

const GENERAL_WORDS: &str = "a about agent agents and archive context daily human index instructions log long md memories \
    memory my note notes of persistent project session shared summary term the user workspace your";

const NAME_WORDS: usize = 2;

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
        let title = tops.next().filter(|first| first.headings.sections.is_empty() && telling_words(&first.text) > 0);
        // A note with frontmatter is about one subject, which its name gives. But `human.md` may have the user's name as its title.
        let has_frontmatter = !document.frontmatter().is_empty();
        if has_frontmatter && !(is_about_user && title.is_some()) {
            return Self { name: Some(stem.into_owned()), end: usize::MAX };
        }
        // Beside `# Bob`, `# Alice` is a heading like any other.
        let rival = tops.next();
        // Over the sections of a file that holds anything, a word or two only name the file.
        let has_sections = document.blocks().iter().any(|block| matches!(block.kind, Kind::Heading(2..)));
        let is_file_name = |title: &Block| {
            has_sections && memrepo_adapters::is_catch_all(path) && telling_words(&title.text) <= NAME_WORDS
        };
        let title = title.filter(|title| rival.is_some() || !is_file_name(title));
        Self { name: title.map(|title| title.text.clone()), end: rival.map_or(usize::MAX, |rival| rival.range.start) }
    }

    pub fn over(&self, block: &Block) -> Option<String> {
        self.name.clone().filter(|_| block.range.start < self.end)
    }
}

/// The entry that a heading makes when it is a sentence with nothing under it. `ours` is where our block stands.
pub fn heading_as_entry(document: &Document, index: usize, ours: &Range<usize>) -> Option<Draft> {
    let heading = &document.blocks()[index];
    let Kind::Heading(level) = heading.kind else { return None };
    let mut below = document.blocks()[index + 1..].iter();
    let next = below.find(|next| next.kind != Kind::Decoration && !ours.contains(&next.range.start));
    let is_bare = next.is_none_or(|next| matches!(next.kind, Kind::Heading(other) if other <= level));
    (is_bare && stands_alone(&heading.text) && telling_words(&heading.text) > 0).then(|| Draft::bullet(&heading.text))
}

/// How many words of a title name a subject, and not the kind of file or its day.
fn telling_words(title: &str) -> usize {
    let is_general = |word: &str| GENERAL_WORDS.split(' ').any(|general| general.eq_ignore_ascii_case(word));
    let undated = title.get(..10).and_then(parse_date).map_or(title, |_| &title[10..]);
    undated.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && !is_general(word)).count()
}
