//! The page's files and entries. All else on the page refers to them by their places in these lists.

use std::collections::{HashMap, HashSet};

use crate::native::filler::{self, Lead};
use anyhow::Result;
use memrepo_adapters::About;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Document, Entry, EntryId, Fact, Identity, Kind, Metadata};
use memrepo_memory::history::Version;
use memrepo_memory::lint::Links;
use serde::Serialize;

use super::Masked;
use super::harnesses::Reaches;
use super::markup::{self, FindFile, Node};
use crate::app::output::{count, thousands};
use crate::report::Section;
use crate::repos::{OpenRepo, RepoId};
use crate::session::{Deliveries, Session};

/// A browser loads and searches this much without a wait.
const MOST_ENTRIES: usize = 25_000;
const MOST_BYTES: usize = 16 << 20;

#[derive(Default, Serialize)]
pub struct Catalogue {
    files: Vec<File>,
    rows: Vec<Row>,
    #[serde(flatten)]
    reaches: Reaches,
    #[serde(skip)]
    file_at: HashMap<(RepoId, RepoPath), usize>,
    /// By the place of the file, and the id.
    #[serde(skip)]
    row_at: HashMap<(usize, EntryId), usize>,
    /// The first row with each text of a scope.
    #[serde(skip)]
    row_saying: HashMap<(RepoId, Fact), usize>,
}

#[derive(Serialize)]
struct File {
    repo: u64,
    path: Masked,
    /// Empty for what is meant for every project.
    project: Masked,
    /// `memory`, `learned`, `note` or `archive`.
    kind: &'static str,
    title: Option<Masked>,
    description: Option<Masked>,
    about: Option<&'static str>,
    /// None for a file that only the history has, or that is past the page's size.
    blocks: Option<Vec<Block>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Block {
    Row(usize),
    /// A heading, or with level 0 a line of an index.
    Other {
        level: u8,
        text: Masked,
        markup: Option<Vec<Node>>,
    },
}

/// An entry as it is, or as it once was.
#[derive(Serialize)]
struct Row {
    id: EntryId,
    file: usize,
    text: Masked,
    #[serde(skip_serializing_if = "Option::is_none")]
    markup: Option<Vec<Node>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Masked>,
    /// None for a wording that is no longer there.
    #[serde(flatten)]
    present: Option<Present>,
}

#[derive(Serialize)]
struct Present {
    line: usize,
    /// Its place among the `reaches`.
    reach: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    added: Option<Masked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    under: Option<Masked>,
    /// What introduces its list. `Force-push` means the opposite without `Never do any of these:`.
    #[serde(skip_serializing_if = "Option::is_none")]
    lead: Option<Masked>,
    /// Its marker in a list: empty for a bullet, or such as `2.`.
    #[serde(skip_serializing_if = "Option::is_none")]
    marker: Option<Masked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Masked>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flags: Vec<&'static str>,
}

impl Catalogue {
    /// What is left out is told in `gaps`.
    pub fn of(session: &Session, deliveries: &[Deliveries], gaps: &mut Vec<String>) -> Result<Self> {
        let mut catalogue = Self::default();
        let chosen = choose(session, gaps)?;
        for (repo, path) in &chosen {
            catalogue.file(&session.repos[*repo], *repo, path)?;
        }
        let about_user = about_the_user(deliveries);
        for repo in session.repos.ids() {
            let open = &session.repos[repo];
            let links = Links::of(&open.tip)?;
            let mut identities = Vec::new();
            let first = catalogue.rows.len();
            for (_, path) in chosen.iter().filter(|(id, _)| *id == repo) {
                let entries = catalogue.fill(open, repo, path, &links)?;
                let committed = committed_facts(open, path)?;
                let scope = path.scope();
                let project = open.projects()?.name_of(&scope);
                let reaches = catalogue.reaches.of(deliveries, repo, &entries, project)?;
                let leads = entries.first().map(|entry| filler::leads(&entry.document)).unwrap_or_default();
                for (entry, reach) in entries.iter().zip(reaches) {
                    let mut present = Present::of(entry, leads[entry.index], reach);
                    if committed.as_ref().is_some_and(|facts| !facts.contains(&entry.fact)) {
                        present.flags.push("uncollected");
                    }
                    if about_user.contains(&entry.fact) || About::from_tag(&entry.meta) == Some(About::User) {
                        present.flags.push("user");
                    }
                    catalogue.rows[first + identities.len()].present = Some(present);
                    identities.push(entry.identity());
                }
            }
            tell_twins_apart(&mut catalogue.rows[first..], &identities);
            gaps.extend(unshown_files(open)?);
        }
        Ok(catalogue)
    }

    pub fn entries_in_use(&self) -> usize {
        self.rows.iter().filter(|row| row.present.is_some() && self.files[row.file].kind != "archive").count()
    }

    pub fn row_of(&self, repo: RepoId, entry: &Entry) -> Option<usize> {
        let file = self.file_at.get(&(repo, entry.path.clone()))?;
        self.row_at.get(&(*file, entry.id())).copied()
    }

    /// `fact` is a text within its scope.
    pub fn row_saying(&self, repo: RepoId, fact: Fact) -> Option<usize> {
        self.row_saying.get(&(repo, fact)).copied()
    }

    /// The row of an entry as a commit had it, which is added if it is not there any more. `None` if its file is left out.
    pub fn row_as_of(&mut self, open: &OpenRepo, repo: RepoId, version: &Version) -> Result<Option<usize>> {
        let file = self.file(open, repo, &version.path)?;
        if let Some(row) = self.row_at.get(&(file, version.id)) {
            return Ok(Some(*row));
        } else if self.files[file].blocks.is_none() && open.tip.exists(&version.path) {
            return Ok(None);
        }
        let find_file = |_: &str, _: bool| None;
        let row = Row::new(version.id, file, &version.text, version.source.as_deref(), &find_file);
        Ok(Some(self.add(repo, version.identity.fact, row)))
    }

    fn add(&mut self, repo: RepoId, fact: Fact, row: Row) -> usize {
        let at = self.rows.len();
        self.row_at.entry((row.file, row.id)).or_insert(at);
        self.row_saying.entry((repo, fact)).or_insert(at);
        self.rows.push(row);
        at
    }

    /// The place of a file, which is added if it has none yet.
    fn file(&mut self, open: &OpenRepo, repo: RepoId, path: &RepoPath) -> Result<usize> {
        if let Some(at) = self.file_at.get(&(repo, path.clone())) {
            return Ok(*at);
        }
        let kind = match path {
            _ if path.is_archived() => "archive",
            _ if path.learned_from().is_some() => "learned",
            _ if path.is_inbox() => "memory",
            _ => "note",
        };
        self.file_at.insert((repo, path.clone()), self.files.len());
        self.files.push(File {
            repo: repo.number(),
            path: Masked::of(path.as_str()),
            project: Masked::of(open.projects()?.name_of(&path.scope())),
            kind,
            title: None,
            description: None,
            about: None,
            blocks: None,
        });
        Ok(self.files.len() - 1)
    }

    /// Gives a file its contents, and returns the entries that now have rows.
    fn fill(&mut self, open: &OpenRepo, repo: RepoId, path: &RepoPath, links: &Links) -> Result<Vec<Entry>> {
        let at = self.file(open, repo, path)?;
        let document = open.tip.document(path)?.unwrap_or_default();
        let front = document.frontmatter();
        let mut title = None;
        let mut blocks = Vec::new();
        let mut entries = Vec::new();
        for block in Entry::blocks_of(path, &document) {
            let find_file = |target: &str, is_relative: bool| {
                self.file_at.get(&(repo, links.file(path, target, is_relative)?)).copied()
            };
            let other = |level: u8| {
                let text = Masked::of(&block.text);
                Block::Other { level, markup: markup::of(&text, &find_file), text }
            };
            match block.kind {
                Kind::Frontmatter | Kind::Decoration => {}
                Kind::Heading(1) if blocks.is_empty() && title.is_none() => title = Some(block.text.clone()),
                Kind::Heading(level) => blocks.push(other(level)),
                Kind::IndexLine => blocks.push(other(0)),
                _ => {
                    let identity = block.identity();
                    let row = Row::new(identity.id(), at, &block.text, block.source().as_deref(), &find_file);
                    blocks.push(Block::Row(self.add(repo, identity.fact, row)));
                    entries.push(block);
                }
            }
        }
        let file = &mut self.files[at];
        file.title = title.or(front.get("name")).map(Masked::of);
        file.description = front.get("description").map(Masked::of);
        file.about = match About::of_note(&front) {
            About::User => Some("user"),
            About::Feedback => Some("feedback"),
            About::Agent | About::Other => None,
        };
        file.blocks = Some(blocks);
        Ok(entries)
    }
}

impl Row {
    fn new(id: EntryId, file: usize, text: &str, source: Option<&str>, find_file: FindFile) -> Self {
        let text = Masked::of(text);
        Self { id, file, markup: markup::of(&text, find_file), text, source: source.map(Masked::of), present: None }
    }
}

impl Present {
    fn of(entry: &Entry, lead: Lead, reach: usize) -> Self {
        let lead = match lead {
            Lead::Under(words) => Some(words),
            _ => entry.headings.sections.last().map(String::as_str).filter(|heading| filler::is_lead_in(heading)),
        };
        let is_detail = |key: &str| !Metadata::is_provenance(key) && ![Metadata::DISPUTED, "became"].contains(&key);
        let details =
            entry.meta.pairs().filter(|(key, _)| is_detail(key)).map(|(key, value)| format!("{key}: {value}"));
        let unless_empty = |text: String| (!text.is_empty()).then(|| Masked::of(text));
        let is_numbered = entry.raw().trim_ascii_start().first().is_some_and(u8::is_ascii_digit);
        let number = if is_numbered { entry.draft().number.map(Masked::of) } else { None };
        Self {
            line: entry.line,
            reach,
            added: entry.added().map(Masked::of),
            under: unless_empty(entry.headings.sections.join(" › ")),
            lead: lead.map(Masked::of),
            marker: (entry.kind == Kind::Item).then(|| number.unwrap_or_default()),
            details: unless_empty(details.collect::<Vec<_>>().join("; ")),
            flags: Vec::from_iter(entry.dispute().map(|_| "disputed")),
        }
    }
}

/// The files that fit: those that prompts are made from first, and the archive last.
fn choose(session: &Session, gaps: &mut Vec<String>) -> Result<Vec<(RepoId, RepoPath)>> {
    let mut files = Vec::new();
    for repo in session.repos.ids() {
        let paths = session.repos[repo].tip.paths().filter(|path| path.is_markdown() && !path.is_hidden());
        files.extend(paths.map(|path| (repo, path.clone())));
    }
    files.sort_by_key(|(_, path)| (path.is_archived(), !path.is_inbox()));
    let mut chosen = Vec::new();
    let mut dropped = Vec::new();
    let mut room = (MOST_ENTRIES, MOST_BYTES);
    let mut lost = 0;
    for (repo, path) in files {
        let Some(document) = session.repos[repo].tip.document(&path)? else { continue };
        let entries = document.entries().count();
        if let Some(left) = room.0.checked_sub(entries).zip(room.1.checked_sub(document.bytes().len())) {
            room = left;
            chosen.push((repo, path));
        } else {
            lost += entries;
            dropped.push(session.repos[repo].label(&path));
        }
    }
    if !dropped.is_empty() {
        gaps.push(format!(
            "The page holds up to {} entries and {} MiB of text, so it leaves out {} in {}: {}. `memrepo recall` searches them all.",
            thousands(MOST_ENTRIES),
            MOST_BYTES >> 20,
            count(lost, "entry", "entries"),
            count(dropped.len(), "file", "files"),
            first_few(&dropped)
        ));
    }
    Ok(chosen)
}

fn first_few(names: &[String]) -> String {
    const NAMED: usize = 5;
    let more = if names.len() > NAMED { " and more" } else { "" };
    format!("{}{more}", names[..names.len().min(NAMED)].join(", "))
}

/// A sentence for each kind of file that a repo has and the page cannot show.
fn unshown_files(open: &OpenRepo) -> Result<Vec<String>> {
    let tip = &open.tip;
    let git = open.repo()?;
    let mut gaps = Vec::new();
    let unreadable = tip.unreadable().into_keys().chain(tip.sealed().map(|(path, _)| path.clone()));
    let unreadable: Vec<String> = unreadable.map(|path| open.label(&path)).collect();
    if !unreadable.is_empty() {
        gaps.push(format!("These cannot be read, and `memrepo lint` says why: {}.", first_few(&unreadable)));
    }
    let scripts = tip.paths().filter(|path| !path.is_markdown() && !path.is_hidden());
    let scripts: Vec<String> = scripts.map(|path| open.label(path)).collect();
    if !scripts.is_empty() {
        gaps.push(format!("Files that are not Markdown are not shown: {}.", first_few(&scripts)));
    }
    let edited = if git.is_interrupted() { 0 } else { git.uncommitted()?.len() };
    if edited > 0 {
        let files = count(edited, "file", "files");
        gaps.push(format!("Hand edits to {files} are not shown until you run `memrepo commit{}`.", open.flag()));
    }
    Ok(gaps)
}

/// The texts that digests count as being about the user.
fn about_the_user(deliveries: &[Deliveries]) -> HashSet<Fact> {
    let placements = deliveries.iter().flat_map(|each| &each.harness.report.given.placements);
    let about_user = placements.filter(|placement| placement.section == Section::User && !placement.is_description());
    about_user.filter_map(|placement| Some(placement.entry.as_ref()?.1.fact)).collect()
}

/// What a file says in the last commit, if the collect in memory has changed it.
fn committed_facts(open: &OpenRepo, path: &RepoPath) -> Result<Option<HashSet<Fact>>> {
    if !open.tip.edited().any(|edited| edited == path) {
        return Ok(None);
    }
    let committed = Document::parse(open.tip.original(path)?.unwrap_or_default()).unwrap_or_default();
    Ok(Some(committed.entries().map(|entry| entry.fact).collect()))
}

/// One sentence in two notes is two facts with one id, which `forget` refuses. Each gets the id for its note alone.
fn tell_twins_apart(rows: &mut [Row], identities: &[Identity]) {
    let mut places: Vec<usize> = (0..rows.len()).collect();
    places.sort_unstable_by_key(|at| rows[*at].id);
    for twins in places.chunk_by(|one, next| identities[*one].id() == identities[*next].id()) {
        if !Identity::are_one(twins.iter().map(|at| identities[*at])) {
            for at in twins {
                rows[*at].id = identities[*at].id_in_note();
            }
        }
    }
}
