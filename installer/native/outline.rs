//! A project's index as a tree of sections, so that lines can be put in a chosen order under chosen headings.
//!
//! The repo lists a project's notes under `## Index`, and a harness lists them anywhere. Where that differs, a comment in
//! the repo's file marks the place of each run of lines: `<!-- index lines: 3f9a1c 20be47 -->`, by hashes of their notes.

use memrepo_memory::RepoPath;
use memrepo_memory::format::{Composer, Document, Fact, Kind, Piece, hash};

const RUN_START: &str = "<!-- index lines:";
const RUN_END: &str = "-->";

/// How a run names a note. The name itself would outlive the note's being forgotten.
pub fn note_key(note: &RepoPath) -> String {
    format!("{:06x}", hash(note.within_scope().as_bytes()) >> 40)
}

/// The comment for a run of lines.
pub fn run_of(keys: &[String]) -> Line {
    Line::new(Piece { kind: Kind::Decoration, bytes: format!("{RUN_START} {} {RUN_END}", keys.join(" ")).into() })
}

/// The notes that such a comment names.
pub fn keys_in(block: &[u8]) -> Option<Vec<&str>> {
    let keys = str::from_utf8(block).ok()?.trim().strip_prefix(RUN_START)?.strip_suffix(RUN_END)?;
    Some(keys.split_whitespace().collect())
}

pub struct Line {
    pub piece: Piece,
    /// None for one that is being added.
    pub fact: Option<Fact>,
    /// Its place among the blocks of the file that was read.
    origin: Option<usize>,
}

impl Line {
    pub fn new(piece: Piece) -> Self {
        Self { piece, fact: None, origin: None }
    }

    /// Frontmatter and the title stay at the top.
    fn is_header(&self) -> bool {
        matches!(self.piece.kind, Kind::Frontmatter | Kind::Heading(_))
    }
}

#[derive(Default)]
pub struct Section {
    pub name: String,
    heading: Option<Line>,
    pub lines: Vec<Line>,
    pub children: Vec<Self>,
    /// Where the next line and the next new section go: after the last that was visited.
    next_line: usize,
    next_child: usize,
}

impl Section {
    pub fn of(document: &Document) -> Self {
        let mut root = Self::default();
        for (index, block) in document.blocks().iter().enumerate() {
            let piece = Piece { kind: block.kind, bytes: document.raw(block).to_vec() };
            let line = Line { piece, fact: Some(block.fact), origin: Some(index) };
            // A heading is the last of its own sections, unless it is the title.
            let opens = matches!(block.kind, Kind::Heading(_)) && !block.headings.sections.is_empty();
            let mut section = &mut root;
            for _ in usize::from(opens)..block.headings.sections.len() {
                let Some(last) = section.children.len().checked_sub(1) else { break };
                section = &mut section.children[last];
            }
            if opens {
                section.children.push(Self { name: block.text.clone(), heading: Some(line), ..Self::default() });
            } else {
                section.lines.push(line);
            }
        }
        root
    }

    pub fn title(&self) -> Option<usize> {
        self.lines.iter().position(|line| line.piece.kind == Kind::Heading(1))
    }

    fn level(&self) -> u8 {
        match self.heading.as_ref().map(|heading| heading.piece.kind) {
            Some(Kind::Heading(level)) => level,
            _ => 1,
        }
    }

    pub fn has(&self, path: &[String]) -> bool {
        let Some((name, rest)) = path.split_first() else { return true };
        self.children.iter().any(|child| child.name == *name && child.has(rest))
    }

    /// The section under these headings. One that is missing is made after the last that was visited.
    pub fn visit(&mut self, path: &[String]) -> &mut Self {
        let Some((name, rest)) = path.split_first() else { return self };
        let at = self.children.iter().position(|child| child.name == *name).unwrap_or_else(|| {
            let at = self.next_child.min(self.children.len());
            // A level other than its neighbour's would make one of the two a part of the other.
            let neighbour = at.checked_sub(1).map_or(self.children.first(), |before| self.children.get(before));
            let level = neighbour.map_or(self.level() + 1, Self::level).min(6);
            let heading = Some(Line::new(Piece::heading(level, name)));
            self.children.insert(at, Self { name: name.clone(), heading, ..Self::default() });
            at
        });
        self.next_child = at + 1;
        self.children[at].visit(rest)
    }

    /// Makes the next line of this section go after the one with this text, if it has one.
    pub fn pass(&mut self, fact: Fact) -> bool {
        let found = self.lines.iter().position(|line| line.fact == Some(fact));
        self.next_line = found.map_or(self.next_line, |at| at + 1);
        found.is_some()
    }

    /// Makes the next line go last, unless some line has been passed or inserted.
    pub fn or_last(&mut self) -> &mut Self {
        if self.next_line == 0 {
            self.next_line = self.lines.len();
        }
        self
    }

    pub fn insert(&mut self, line: Line) {
        let headers = self.lines.iter().rposition(Line::is_header).map_or(0, |last| last + 1);
        let at = self.next_line.clamp(headers, self.lines.len());
        self.lines.insert(at, line);
        self.next_line = at + 1;
    }

    /// Takes out the first line with this text, here or below.
    pub fn take(&mut self, fact: Fact) -> Option<Line> {
        let is_it = |line: &Line| line.fact == Some(fact) && line.piece.kind.is_entry();
        match self.lines.iter().position(is_it) {
            Some(at) => Some(self.lines.remove(at)),
            None => self.children.iter_mut().find_map(|child| child.take(fact)),
        }
    }

    /// Calls `edit` on each section with its headings, the innermost first.
    pub fn each(&mut self, path: &mut Vec<String>, edit: &mut impl FnMut(&[String], &mut Self)) {
        for child in &mut self.children {
            path.push(child.name.clone());
            child.each(path, edit);
            path.pop();
        }
        edit(path, self);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.children.is_empty()
    }

    /// The file, in which what comes from `document` keeps its bytes and its spacing.
    pub fn bytes(&self, document: &Document) -> Vec<u8> {
        let mut composer = Composer::new(document);
        self.compose(document, &mut composer);
        composer.finish()
    }

    fn compose<'a>(&self, document: &'a Document, composer: &mut Composer<'a>) {
        for line in self.heading.iter().chain(&self.lines) {
            match line.origin {
                Some(index) => composer.keep(document, index),
                None => composer.add(&line.piece),
            }
        }
        for child in &self.children {
            child.compose(document, composer);
        }
    }
}
