//! The page's files and entries. All else on the page refers to them by their places in these lists.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use memrepo_adapters::About;
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Document, Entry, EntryId, Fact, Identity, Kind};
use memrepo_memory::history::Version;
use memrepo_memory::lint::Links;
use serde::Serialize;

use super::Masked;
use super::choice::{self, Chosen};
use super::harnesses::Reaches;
use super::markup::{self, Node};
use super::projects::Projects;
use super::row::{Row, tell_twins_apart};
use crate::report::Section;
use crate::repos::{OpenRepo, RepoId};
use crate::session::{Deliveries, Session};

#[derive(Default, Serialize)]
pub struct Catalogue {
    files: Vec<File>,
    rows: Vec<Row>,
    #[serde(flatten)]
    reaches: Reaches,
    #[serde(skip)]
    pub projects: Projects,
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

impl Catalogue {
    /// What is left out is told in `gaps`.
    pub fn of(session: &Session, deliveries: &[Deliveries], gaps: &mut Vec<String>) -> Result<Self> {
        let mut catalogue = Self { projects: Projects::of(session)?, ..Self::default() };
        let chosen = choice::choose(session, gaps)?;
        for file in &chosen {
            catalogue.file(file.repo, &file.path);
        }
        let about_user = about_the_user(deliveries);
        let rows_in = |at: usize| Row::all_in(at, &chosen[at].path, &chosen[at].document);
        thread::scope(|scope| {
            // Masking is the dearest step, so another thread does it ahead. If a sandbox refuses one, it is done here.
            let (sender, receiver) = mpsc::channel();
            let mut places = 0..chosen.len();
            _ = thread::Builder::new().spawn_scoped(scope, move || places.all(|at| sender.send(rows_in(at)).is_ok()));
            for repo in session.repos.ids() {
                let open = &session.repos[repo];
                let links = Links::of(&open.tip)?;
                let mut identities = Vec::new();
                let first = catalogue.rows.len();
                for (at, file) in chosen.iter().enumerate().filter(|(_, file)| file.repo == repo) {
                    let entries: Vec<Entry> = open.tip.entries_in(&file.path)?;
                    let scope = file.path.scope();
                    let project = catalogue.projects.name(repo, &scope).to_owned();
                    let reaches = catalogue.reaches.of(deliveries, repo, &entries, &project)?;
                    let committed = committed_facts(open, &file.path)?;
                    let mut rows = receiver.recv().unwrap_or_else(|_| rows_in(at));
                    let presents = rows.iter_mut().filter_map(|(_, row)| row.present.as_mut());
                    for ((present, entry), reach) in presents.zip(&entries).zip(reaches) {
                        present.reach = reach;
                        present.gone = catalogue.projects.gone(repo, &scope, &entry.text);
                        if committed.as_ref().is_some_and(|facts| !facts.contains(&entry.fact)) {
                            present.flags.push("uncollected");
                        }
                        if about_user.contains(&entry.fact) || About::from_tag(&entry.meta) == Some(About::User) {
                            present.flags.push("user");
                        }
                    }
                    identities.extend(rows.iter().map(|(identity, _)| *identity));
                    catalogue.fill(at, file, rows, &links);
                }
                tell_twins_apart(&mut catalogue.rows[first..], &identities);
                gaps.extend(choice::unshown_files(open)?);
            }
            Ok(catalogue)
        })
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
        let file = self.file(repo, &version.path);
        if let Some(row) = self.row_at.get(&(file, version.id)) {
            return Ok(Some(*row));
        } else if self.files[file].blocks.is_none() && open.tip.exists(&version.path) {
            return Ok(None);
        }
        let mut row = Row::new(version.id, file, &version.text, version.source.as_deref());
        row.markup = markup::of(&row.text, &|_, _| None);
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
    pub fn file(&mut self, repo: RepoId, path: &RepoPath) -> usize {
        if let Some(at) = self.file_at.get(&(repo, path.clone())) {
            return *at;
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
            project: Masked::of(self.projects.name(repo, &path.scope())),
            kind,
            title: None,
            description: None,
            about: None,
            blocks: None,
        });
        self.files.len() - 1
    }

    /// Gives a file its contents. `rows` has one for each of its entries.
    fn fill(&mut self, at: usize, Chosen { repo, path, document }: &Chosen, rows: Vec<(Identity, Row)>, links: &Links) {
        let front = document.frontmatter();
        let mut title = None;
        let mut blocks = Vec::new();
        let mut rows = rows.into_iter();
        for block in document.blocks() {
            let find_file = |target: &str, is_relative: bool| {
                self.file_at.get(&(*repo, links.file(path, target, is_relative)?)).copied()
            };
            let other = |level: u8| {
                let text = Masked::of(&block.text);
                Block::Other { level, markup: markup::of(&text, &find_file), text }
            };
            match block.kind {
                Kind::Heading(1) if blocks.is_empty() && title.is_none() => title = Some(block.text.clone()),
                Kind::Heading(level) => blocks.push(other(level)),
                Kind::IndexLine => blocks.push(other(0)),
                kind if kind.is_entry() => {
                    let Some((identity, mut row)) = rows.next() else { break };
                    row.markup = markup::of(&row.text, &find_file);
                    blocks.push(Block::Row(self.add(*repo, identity.fact, row)));
                }
                _ => {}
            }
        }
        let file = &mut self.files[at];
        file.title = title.or(front.get("name")).map(Masked::of);
        file.description = front.get("description").map(Masked::of);
        file.about = match About::of_note(&front) {
            About::User => Some("user"),
            About::Feedback => Some("feedback"),
            About::Agent | About::Rule | About::Other => None,
        };
        file.blocks = Some(blocks);
    }
}

/// The texts that digests count as being about the user.
fn about_the_user(deliveries: &[Deliveries]) -> HashSet<Fact> {
    let placements = deliveries.iter().flat_map(|each| &each.harness.report.given.placements);
    let about_user = placements.filter(|placement| placement.section == Section::User && !placement.is_description);
    about_user.filter_map(|placement| Some(placement.entry.as_ref()?.1.fact)).collect()
}

/// What a file says in the last commit, if the collect in memory has changed it.
fn committed_facts(open: &OpenRepo, path: &RepoPath) -> Result<Option<HashSet<Fact>>> {
    if !open.tip.is_edited(path) {
        return Ok(None);
    }
    let committed = Document::parse(open.tip.original(path)?.unwrap_or_default()).unwrap_or_default();
    Ok(Some(committed.entries().map(|entry| entry.fact).collect()))
}
