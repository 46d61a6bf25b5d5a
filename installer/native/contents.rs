//! A file's bytes as units: the pieces that are collected, kept, corrected or removed one by one.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use memrepo_adapters::{About, Adapter, ProjectTag, Shape};
use memrepo_memory::format::{Block, Details, Document, Draft, Fact, Kind, Piece, Unreadable};

use super::list::{List, with_line_feeds};
use super::title::{NoteTitle, heading_as_entry};
use super::{block, checksum, markers, voice};
use crate::state::ledger::{Seen, State};
use memrepo_memory::format::filler::{self, Lead};
use memrepo_memory::wording::Rewrites;

/// Opens each line of our own prose in a harness's file, so that it is never collected as memory.
pub const SIGNATURE: &str = "[memrepo]";

/// Whether a text holds a line of our prose, even an edited one. "Logs start with [memrepo] in CI" does not, nor does
/// the link `[memrepo](…)`.
pub fn is_signed(text: &str) -> bool {
    text.match_indices(SIGNATURE).any(|(at, _)| {
        let opens_line =
            text[..at].trim_end_matches([' ', '>', '-', '*']).chars().next_back().is_none_or(|c| c == '\n');
        let after = text[at + SIGNATURE.len()..].strip_prefix(char::is_whitespace);
        after.is_some_and(|words| opens_line || !words.starts_with(char::is_lowercase))
    })
}

/// The metadata that gives an entry's heading where it cannot stand under it.
pub const UNDER: &str = "under";

pub struct Unit {
    /// The hash of its text.
    pub key: Fact,
    pub kind: Kind,
    /// What it says; none for headings, comments and whatever else is not memory.
    pub draft: Option<Draft>,
    pub sections: Vec<String>,
    /// The projects that the harness has tied it to.
    pub projects: Vec<ProjectTag>,
    /// The lead-in of the list that it is an item of.
    lead_in: Option<String>,
    /// It states no fact of its own: it only leads into a list, or is blank.
    is_filler: bool,
    pub line: usize,
    pub damaged: bool,
    /// It speaks as or to one agent, or stands under an opening that does. Known only in files about the user.
    is_agents: bool,
    /// It holds our signature.
    pub signed: bool,
    /// Which entry of a list it is in, and which block of that entry or of the document.
    at: (usize, Option<usize>),
}

/// What becomes of units, by their place among all: other entries, or nothing.
pub type Edits = BTreeMap<usize, Vec<Draft>>;

pub struct Contents {
    pub units: Vec<Unit>,
    /// The hashes of our own lines of prose, which are set aside before a file or block of ours is parsed.
    pub framing: Vec<Fact>,
    /// How many of the first units an intact checksum vouches for.
    pub vouched: Option<usize>,
    /// The file, or the block that we had in it, is not there.
    pub is_missing: bool,
    body: Body,
}

enum Body {
    Document(Document),
    /// With a document for each entry that is hand-written Markdown.
    List(List, Vec<Option<Document>>),
}

impl Contents {
    /// `is_framing` says whether a signed line is one that we wrote, as opposed to an edit of one.
    pub fn read(
        adapter: Option<&dyn Adapter>,
        path: &Path,
        shape: &Shape,
        file: Option<&[u8]>,
        is_framing: impl Fn(Fact) -> bool,
    ) -> Result<Self> {
        let bytes = file.unwrap_or_default();
        Unreadable::check(bytes)?;
        let mut contents = Self {
            units: Vec::new(),
            framing: Vec::new(),
            is_missing: file.is_none(),
            vouched: None,
            body: Body::Document(Document::default()),
        };
        contents.body = match shape {
            Shape::List { separator, .. } => contents.read_list(List::parse(bytes, separator))?,
            Shape::Markdown => contents.read_markdown(adapter, path, bytes)?,
            Shape::Owned => contents.read_ours(bytes, 0, is_framing)?,
            Shape::Block { .. } => {
                let inside = block::Block::find(bytes)?.map(|block| block.inside);
                contents.is_missing = inside.is_none();
                if contents.is_missing && markers::has_checksum(bytes) {
                    bail!(
                        "memrepo's text is there without its two markers: delete it, from its heading to the line `<!-- memrepo:sum … -->`"
                    );
                }
                let inside = inside.unwrap_or_default();
                contents.read_ours(
                    &bytes[inside.clone()],
                    bytes[..inside.start].iter().filter(|b| **b == b'\n').count(),
                    is_framing,
                )?
            }
        };
        Ok(contents)
    }

    /// Readies the units for a file in which each entry stands among strangers. A lead-in becomes a heading,
    /// which stays with its items wherever they go, and what is blank is no entry.
    pub fn detach(&mut self) {
        for unit in &mut self.units {
            unit.sections.extend(unit.lead_in.take());
            if unit.is_filler {
                unit.draft = None;
            }
        }
    }

    fn read_markdown(&mut self, adapter: Option<&dyn Adapter>, path: &Path, bytes: &[u8]) -> Result<Body> {
        let document = Document::parse(bytes)?;
        let ours = block::Block::find(bytes)?.map_or(0..0, |block| block.whole);
        let is_about_user = adapter.is_some_and(|adapter| adapter.about_file(path) == Some(About::User));
        let title = NoteTitle::of(path, &document, is_about_user);
        let inside = document.blocks().iter().filter(|block| ours.contains(&block.range.start));
        let our_headings: Vec<&String> =
            inside.filter(|block| matches!(block.kind, Kind::Heading(_))).map(|heading| &heading.text).collect();
        let leads = filler::leads(&document);
        let is_agents_hand = adapter.is_some_and(|adapter| adapter.writes_as_itself());
        let agents =
            if is_about_user { voice::agents_blocks(document.blocks(), is_agents_hand, 0) } else { Vec::new() };
        for (index, block) in document.blocks().iter().enumerate() {
            if ours.contains(&block.range.start) {
                continue;
            }
            let draft = match adapter {
                _ if !block.kind.is_stated() => None,
                Some(adapter) => adapter.read(path, &document, block),
                // Such a line has the harness load other files.
                None if block.text.split_whitespace().all(|word| word.starts_with('@')) => None,
                None => Some(document.draft(block)),
            };
            let mut unit = Unit::new(block, draft, (0, Some(index)), 0).led_by(block, leads[index]);
            if let Some(adapter) = adapter.filter(|_| unit.draft.is_some()) {
                unit.projects = adapter.projects_of(&document, block);
            }
            unit.is_agents = agents.get(index) == Some(&true);
            unit.sections.retain(|section| block.range.start < ours.end || !our_headings.contains(&section));
            self.units.push(unit.titled(&title, &document, index, &ours));
        }
        Ok(Body::Document(document))
    }

    fn read_ours(&mut self, bytes: &[u8], lines_before: usize, is_framing: impl Fn(Fact) -> bool) -> Result<Body> {
        let bytes = &with_line_feeds(bytes);
        let mut rest = Vec::with_capacity(bytes.len());
        let vouched = checksum::vouched_lines(bytes);
        for (number, line) in bytes.split_inclusive(|b| *b == b'\n').enumerate() {
            let prose = line
                .strip_prefix(b"> ")
                .or_else(|| line.strip_prefix(b"- "))
                .filter(|prose| prose.starts_with(SIGNATURE.as_bytes()));
            match prose
                .map(|prose| Fact::of(&String::from_utf8_lossy(prose)))
                .filter(|fact| number < vouched || is_framing(*fact))
            {
                Some(fact) => {
                    self.framing.push(fact);
                    rest.extend(&line[line.trim_ascii_end().len()..]);
                }
                None if checksum::is_line(line) => rest.extend(&line[line.trim_ascii_end().len()..]),
                None => rest.extend(line),
            }
        }
        let document = Document::parse(rest)?;
        self.vouched = (vouched > 0).then(|| document.blocks().partition_point(|block| block.line <= vouched));
        // Our own headings say nothing about what is added below them, but one that came with it does.
        let mut sections = Vec::new();
        for (index, block) in document.blocks().iter().enumerate() {
            if matches!(block.kind, Kind::Heading(_)) && self.vouched.is_some_and(|ours| index >= ours) {
                sections = vec![block.text.clone()];
            }
            let draft = block.kind.is_entry().then(|| document.draft(block));
            self.units
                .push(Unit { sections: sections.clone(), ..Unit::new(block, draft, (0, Some(index)), lines_before) });
        }
        Ok(Body::Document(document))
    }

    fn read_list(&mut self, list: List) -> Result<Body> {
        let mut documents = Vec::new();
        for (at, (line, bytes)) in list.entries().enumerate() {
            let document = Document::parse(bytes)?;
            if is_hand_written(&document) {
                let title = NoteTitle::of(Path::new(""), &document, true);
                for (index, (block, lead)) in document.blocks().iter().zip(filler::leads(&document)).enumerate() {
                    let draft = block.kind.is_entry().then(|| document.draft(block));
                    let unit = Unit::new(block, draft, (at, Some(index)), line - 1).led_by(block, lead);
                    self.units.push(unit.titled(&title, &document, index, &(0..0)));
                }
                documents.push(Some(document));
            } else {
                let text = String::from_utf8_lossy(bytes);
                let draft = Draft::from_input(&text).ok();
                let key = draft.as_ref().map_or_else(|| Fact::of(&text), Draft::fact);
                let (damaged, signed) = (str::from_utf8(bytes).is_err(), is_signed(&text));
                self.units.push(Unit {
                    key,
                    kind: Kind::Item,
                    draft,
                    sections: Vec::new(),
                    projects: Vec::new(),
                    lead_in: None,
                    is_agents: false,
                    is_filler: filler::is_blank(Kind::Item, &text),
                    line,
                    damaged,
                    signed,
                    at: (at, None),
                });
                documents.push(None);
            }
        }
        Ok(Body::List(list, documents))
    }

    /// The units of text that we have just rendered.
    pub fn of_ours(text: &str) -> Result<Self> {
        Self::read(None, Path::new(""), &Shape::Owned, Some(text.as_bytes()), |_| true)
    }

    /// Our lines of prose and the first `units` units, as the ledger lists what we wrote.
    pub fn as_written(&self, units: usize) -> impl Iterator<Item = Seen> {
        let state = |unit: &Unit| if unit.kind.is_stated() { State::Placed } else { State::Framing };
        let prose = self.framing.iter().map(|key| Seen::new(*key, *key, State::Framing));
        prose.chain(
            self.units
                .iter()
                .take(units)
                .map(move |unit| Seen::new(unit.key, unit.key, state(unit)).saying(unit.draft.as_ref())),
        )
    }

    /// The title of a Markdown file that has just one.
    pub fn title(&self) -> Option<&str> {
        let Body::Document(document) = &self.body else { return None };
        let mut tops = document.blocks().iter().filter(|block| block.kind == Kind::Heading(1));
        let title = tops.next().filter(|first| first.headings.sections.is_empty() && !first.damaged)?;
        tops.next().is_none().then_some(&title.text)
    }

    /// The hashes of our lines of prose, then those of the units.
    pub fn keys(&self) -> impl Iterator<Item = Fact> {
        self.framing.iter().copied().chain(self.units.iter().map(|unit| unit.key))
    }

    /// The bytes after some edits and with entries added. For a block, only its inside.
    pub fn edited(&self, edits: &Edits, added: &[Draft]) -> Vec<u8> {
        let by_place: BTreeMap<_, _> = edits.iter().map(|(unit, draft)| (self.units[*unit].at, draft)).collect();
        let rewrite = |entry: usize, document: &Document| {
            let edit_of = |index: usize| by_place.get(&(entry, Some(index))).copied();
            let is_removed = |index: usize| edit_of(index).is_some_and(Vec::is_empty);
            let stranded = stranded_lead_ins(document, is_removed);
            document.rewrite(|index, old| {
                if stranded.contains(&index) {
                    return Some(Vec::new());
                } else if old.kind == Kind::Frontmatter && edit_of(index).is_none() {
                    return redescribed(document, edit_of);
                }
                let new = edit_of(index)?;
                // A corrected paragraph stays a paragraph, and a numbered step keeps its number.
                Some(new.iter().map(|new| new.clone().styled_as(&document.draft(old)).piece()).collect())
            })
        };
        match &self.body {
            Body::Document(document) if added.is_empty() => rewrite(0, document),
            Body::Document(document) => {
                let kept = Document::parse(rewrite(0, document)).unwrap_or_else(|_| document.clone());
                // At the end, they would fall under the last of its own headings.
                kept.append(&[], &added.iter().map(Draft::piece).collect::<Vec<_>>())
            }
            Body::List(list, documents) => {
                let mut list = list.clone();
                for ((entry, block), new) in &by_place {
                    match documents[*entry].as_ref().filter(|_| block.is_some()) {
                        Some(document) => list.set(*entry, &unless_only_headings(rewrite(*entry, document))),
                        None => list.replace(*entry, &new.iter().map(plain).collect::<Vec<_>>()),
                    }
                }
                added.iter().for_each(|draft| list.push(&plain(draft)));
                list.bytes()
            }
        }
    }
}

impl Unit {
    /// With the file's title among its headings. A heading that has nothing under it is an entry.
    fn titled(mut self, title: &NoteTitle, document: &Document, index: usize, ours: &Range<usize>) -> Self {
        let block = &document.blocks()[index];
        let is_title = block.kind == Kind::Heading(1) && block.headings.sections.is_empty();
        if let Some(entry) = heading_as_entry(document, index, ours) {
            self.kind = entry.kind;
            self.draft = Some(entry);
            self.sections.pop();
        }
        if !is_title && let Some(title) = title.over(block) {
            self.sections.insert(0, title);
        }
        self
    }

    /// The `about` that it gets from a file that is about `filed`. In the repo `about: user` enters every prompt, so it
    /// is not given to what a harness has merely put in the user's file.
    pub fn about_tag(&self, filed: About) -> Option<&'static str> {
        let text = &self.draft.as_ref()?.text;
        match filed {
            About::User if self.is_agents || voice::is_one_agents(text, false) => About::Agent.tag(),
            About::User if voice::is_one_projects(text) || matches!(self.kind, Kind::Code | Kind::Table) => None,
            About::Rule if voice::is_one_projects(text) => None,
            filed => filed.tag(),
        }
    }

    /// Its headings as the repo keeps them, where "Index" would make a link of an entry.
    pub fn own_sections(&self) -> Vec<String> {
        self.sections.iter().filter(|section| !section.eq_ignore_ascii_case("index")).cloned().collect()
    }

    fn new(block: &Block, draft: Option<Draft>, at: (usize, Option<usize>), lines_before: usize) -> Self {
        let draft = draft.map(Draft::contained);
        Self {
            key: draft.as_ref().filter(|draft| draft.text != block.text).map_or(block.fact, Draft::fact),
            kind: block.kind,
            draft,
            sections: block.headings.sections.clone(),
            projects: Vec::new(),
            lead_in: None,
            is_agents: false,
            is_filler: filler::is_blank(block.kind, &block.text),
            line: lines_before + block.line,
            damaged: block.damaged,
            signed: is_signed(&block.text),
            at,
        }
    }

    fn led_by(mut self, block: &Block, lead: Lead) -> Self {
        self.is_filler = filler::is_filler(block, lead);
        self.lead_in = lead.words();
        self
    }
}

/// New frontmatter, if the description says what only entries that are going have said. Letta shows it in the prompt.
/// `edit_of` gives what takes a block's place.
fn redescribed<'a>(document: &Document, edit_of: impl Fn(usize) -> Option<&'a Vec<Draft>>) -> Option<Vec<Piece>> {
    let mut front = document.frontmatter();
    let description = front.get("description").filter(|text| text.contains(' '))?;
    let (mut going, mut staying) = (Vec::new(), Vec::new());
    for (index, entry) in document.blocks().iter().enumerate().filter(|(_, block)| block.kind.is_entry()) {
        match edit_of(index) {
            Some(drafts) => {
                going.push(entry.text.clone());
                staying.extend(drafts.iter().map(|draft| draft.text.clone()));
            }
            None => staying.push(entry.text.clone()),
        }
    }
    if !Rewrites::new(&going).says(&description) || Rewrites::new(&staying).says(&description) {
        return None;
    }
    // Letta refuses a file without one.
    front.set("description", "Notes");
    Some(vec![Piece { kind: Kind::Frontmatter, bytes: front.to_string().into_bytes() }])
}

/// The places of the lead-ins that lose all their items. Left behind, one would lead into whatever is saved next.
fn stranded_lead_ins(document: &Document, is_removed: impl Fn(usize) -> bool) -> HashSet<usize> {
    let leads = filler::leads(document);
    let mut stranded = HashSet::new();
    for (at, lead) in leads.iter().enumerate() {
        let mut items = (at + 1..leads.len()).take_while(|next| matches!(leads[*next], Lead::Under(_)));
        if matches!(lead, Lead::Gives) && items.all(&is_removed) {
            stranded.insert(at);
        }
    }
    stranded
}

/// An entry of a list goes with its last fact. A heading that was left behind would be read as a new one.
fn unless_only_headings(entry: Vec<u8>) -> Vec<u8> {
    let has_fact = |document: Document| document.blocks().iter().any(|block| block.kind.is_stated());
    if Document::parse(entry.clone()).map_or(true, has_fact) { entry } else { Vec::new() }
}

/// What the brackets of a harness's entry say, less the heading that we put there in a list.
pub fn stated(draft: &Draft) -> Details {
    draft.details().without(UNDER)
}

/// An entry as a list holds it: no bullet.
pub fn plain(draft: &Draft) -> String {
    if draft.meta.is_empty() { draft.text.clone() } else { Draft { kind: Kind::Paragraph, ..draft.clone() }.markdown() }
}

/// Whether an entry in a list would be read back as one entry that says the same.
pub fn survives_in_list(draft: &Draft) -> bool {
    let text = plain(draft);
    Document::parse(text.as_str()).is_ok_and(|document| !is_hand_written(&document))
        && Draft::from_input(&text).is_ok_and(|read| read.fact() == draft.fact() && read.meta == draft.meta)
}

/// A person's Markdown holds many facts, where an entry that the harness wrote holds one.
fn is_hand_written(document: &Document) -> bool {
    let blocks = document.blocks();
    blocks.len() > 1
        && (blocks[0].kind == Kind::Item || blocks.iter().any(|block| matches!(block.kind, Kind::Heading(_))))
}
