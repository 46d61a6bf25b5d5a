//! A harness's folder of one project's notes, which maps both ways to `projects/<name>/`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use memrepo_adapters::{Budget, FileSpec, IndexKind, Links, NoteFormat, Outlet, ProjectFolder, Shape};
use memrepo_memory::folder::Folder;
use memrepo_memory::format::{Block, Document, Draft, Entry, Fact, Kind, Piece, hash, link};
use memrepo_memory::history::Files;
use memrepo_memory::project::Checkout;
use memrepo_memory::{RepoPath, Scope};

use super::read_settled;
use super::settled::Outside;
use crate::app::App;
use crate::report::{Notice, Report};
use crate::repos::{OpenRepo, RepoId, Repos, Standing};
use crate::state::ledger::{HarnessRecord, NoteRecord};

pub struct NativeFolder {
    pub checkout: Checkout,
    pub dir: PathBuf,
    /// See [`ProjectFolder::part`].
    pub part: Option<String>,
    pub format: &'static dyn NoteFormat,
    /// How messages name the project.
    pub title: String,
    pub repo: RepoId,
    pub scope: Scope,
    /// The harness now keeps the project's notes elsewhere, so nothing new is placed here.
    pub is_former: bool,
    /// See [`ProjectFolder::marker`].
    pub marker: Option<PathBuf>,
    /// From its files' sizes and times just before they were read, if those can be relied on.
    pub stamp: Option<u64>,
    pub links: Links,
    pub notes: Vec<Note>,
    /// Files that are there but could not be read, and so are never written.
    pub unreadable: BTreeSet<PathBuf>,
    index_limits: Vec<Budget>,
    /// The files of notes that have just been found under another name, whose records go.
    pub vacated: Vec<PathBuf>,
    /// The entries of its own notes that the harness has just reworded, each with its new text.
    pub corrections: Vec<(Entry, Fact)>,
    /// The file and the `name` of each note where the two differ.
    renamed: Vec<(String, String)>,
}

/// A note that the folder has, or that the ledger says it had.
#[derive(Default)]
pub struct Note {
    /// Its path within the project.
    pub name: String,
    pub bytes: Option<Vec<u8>>,
    pub record: NoteRecord,
    /// The repo holds all that it says but for `withheld`, so it may be rewritten.
    pub is_replaceable: bool,
    /// Blocks that wait for review or are damaged. A rewrite keeps their bytes.
    pub withheld: Vec<Withheld>,
    /// The user has just chosen to drop a block, so it must be rewritten.
    pub has_dropped: bool,
    /// The user has just chosen to keep a block.
    pub has_kept: bool,
    /// It holds text that the repo has removed.
    pub is_stale: bool,
    /// The entries that it has lost since it was last read.
    pub lost: BTreeSet<Fact>,
}

pub struct Withheld {
    pub piece: Piece,
    /// The entry of the repo that it rewords, and in whose place it stays.
    pub stands_for: Option<Fact>,
}

impl Note {
    pub fn hash(&self) -> Option<u64> {
        self.bytes.as_deref().map(hash)
    }

    /// Whether the file was there when the folder was last read, and is not now.
    pub fn is_newly_gone(&self) -> bool {
        self.bytes.is_none() && self.record.agreed.is_some() && self.record.absence.is_none()
    }

    /// Whether the file, if there is one, is just as we placed it.
    pub fn is_ours(&self) -> bool {
        self.bytes.is_none() || self.record.agreed.as_ref().is_some_and(|agreed| agreed.ours)
    }
}

impl NativeFolder {
    pub(super) fn open(
        described: ProjectFolder,
        repo: RepoId,
        app: &App,
        repos: &Repos,
        harness: &HarnessRecord,
        report: &mut Report,
    ) -> Result<Self> {
        let ProjectFolder { checkout, dir, part, format, limits, marker, .. } = described;
        let mut folder = Self {
            title: checkout.remote.clone().unwrap_or_else(|| app.show(&checkout.root)),
            checkout,
            dir,
            part,
            format,
            repo,
            scope: Scope::User,
            is_former: false,
            marker,
            stamp: None,
            links: Links::default(),
            notes: Vec::new(),
            unreadable: BTreeSet::new(),
            index_limits: limits,
            vacated: Vec::new(),
            corrections: Vec::new(),
            renamed: Vec::new(),
        };
        folder.read_notes(harness, report)?;
        folder.follow_aliases(&repos[repo])?;
        folder.rename_unportable(&repos[repo], report)?;
        folder.refresh(repos)?;
        Ok(folder)
    }

    fn read_notes(&mut self, harness: &HarnessRecord, report: &mut Report) -> Result<()> {
        let mut names: BTreeSet<RepoPath> =
            harness.notes.within(&self.dir).iter().filter_map(|path| RepoPath::under(&self.dir, path)).collect();
        names.retain(|name| self.format.may_be_note(name.as_str()));
        if self.dir.is_dir() {
            let listing = Folder::list(&self.dir)?;
            self.unreadable.extend(listing.special.iter().map(|link| link.to_path(&self.dir)));
            for skipped in &listing.skipped {
                report.note(Notice::Unlisted { dir: self.dir.clone(), what: skipped.to_string() });
            }
            let is_note = |name: &RepoPath| name.as_str().ends_with(".md") && is_note(self.format, name.as_str());
            let copies: Vec<&RepoPath> = listing.litter.iter().filter(|name| !names.contains(*name)).collect();
            for name in copies {
                self.unreadable.insert(name.to_path(&self.dir));
                if is_note(name) && !name.is_hidden() {
                    let what =
                        format!("{name} looks like a file-sync tool's copy, and is not collected: delete or rename it");
                    report.note(Notice::Unlisted { dir: self.dir.clone(), what });
                }
            }
            names.extend(listing.files.into_iter().filter(is_note));
        }
        for name in names {
            let path = name.to_path(&self.dir);
            let record = harness.notes.get(&path).cloned().unwrap_or_default();
            match read_settled(&path, record.agreed.as_ref().map_or(0, |agreed| agreed.hash)) {
                Ok(_) if self.unreadable.contains(&path) => {}
                Ok(bytes) => self.notes.push(Note { name: name.to_string(), bytes, record, ..Note::default() }),
                Err(error) => {
                    report.note(Notice::Unusable { file: path.clone(), error: format!("{error:#}") });
                    self.unreadable.insert(path);
                }
            }
        }
        Ok(())
    }

    /// Names each file as the note that it stands for, unless either name has since been given to another note.
    /// A file that the harness began keeps its name even then.
    fn follow_aliases(&mut self, repo: &OpenRepo) -> Result<()> {
        let scope = repo.projects()?.scope(&self.checkout);
        for at in 0..self.notes.len() {
            let Some(alias) = self.notes[at].record.alias.take() else { continue };
            let Note { name, record, .. } = &self.notes[at];
            let keeps_its_name = !record.placed || !repo.tip.exists(&scope.join(name)?);
            if keeps_its_name && self.notes.iter().all(|other| other.name != alias) {
                self.notes[at].record.alias = Some(alias.clone());
                let file = std::mem::replace(&mut self.notes[at].name, alias.clone());
                self.renamed.push((file, alias));
            }
        }
        Ok(())
    }

    /// Lets `file` stand for the note `name`, in the place of the file that did.
    pub fn alias(&mut self, file: &str, name: &str, repos: &Repos) -> Result<()> {
        self.vacated.push(self.path_of(name));
        self.renamed.retain(|(_, held)| held != name);
        self.renamed.push((file.to_owned(), name.to_owned()));
        self.refresh(repos)
    }

    /// Gives `c#.md` and `svelte:a11y.md` a path in the repo that a link and Windows can hold, unless the repo has them as they are.
    fn rename_unportable(&mut self, repo: &OpenRepo, report: &mut Report) -> Result<()> {
        let scope = repo.projects()?.scope(&self.checkout);
        for at in (0..self.notes.len()).rev() {
            let file = RepoPath::new(&self.notes[at].name)?;
            let name = file.portable().as_str().replace(['#', '[', ']'], "_");
            if name == file.as_str() || repo.tip.exists(&scope.join(file.as_str())?) {
                continue;
            }
            if !self.notes.iter().any(|other| other.name == name) {
                self.notes[at].name.clone_from(&name);
                self.renamed.push((file.to_string(), name));
            } else if self.notes.remove(at).bytes.is_some() {
                let error =
                    format!("its name cannot stand in a link or on Windows, and {name} is another note's: rename it");
                report.note(Notice::Unusable { file: file.to_path(&self.dir), error });
                self.unreadable.insert(file.to_path(&self.dir));
            }
        }
        Ok(())
    }

    /// Looks up the project's place in the repo and its notes' names, which an exchange may have changed.
    pub(super) fn refresh(&mut self, repos: &Repos) -> Result<()> {
        let repo = &repos[self.repo];
        self.scope = repo.projects()?.scope(&self.checkout);
        let mut names: Vec<(String, Option<String>)> = Vec::new();
        for note in &self.notes {
            if let Some(bytes) = &note.bytes {
                names.push((note.name.clone(), self.format.name_of(bytes)));
            }
        }
        let present: BTreeSet<String> = names.iter().map(|(name, _)| name.clone()).collect();
        for path in repo.tip.notes(&self.scope).filter(|path| !present.contains(path.within_scope())) {
            let name = repo.tip.document(path)?.and_then(|document| document.frontmatter().get("name"));
            names.push((path.within_scope().to_owned(), name));
        }
        self.links = Links::new(&self.scope, &repo.tip, &names);
        for (file, name) in &self.renamed {
            self.links.rename(file, name);
        }
        Ok(())
    }

    /// The index, and the lists beside it.
    pub(super) fn index_specs(&self) -> Vec<FileSpec> {
        let writable = self.format.index_kind() != IndexKind::ReadOnly;
        let spec = |path, outlet| FileSpec { path, shape: Shape::Markdown, outlet, writable };
        let outlet = writable.then(|| Outlet { template: "", limits: self.index_limits.clone(), entries: true });
        let lists = self.format.lists().iter().map(|name| spec(self.dir.join(name), None));
        [spec(self.index_path(), outlet)].into_iter().chain(lists).collect()
    }

    /// Whether the folder can have a note at this path.
    pub fn takes_note(&self, name: &str) -> bool {
        is_note(self.format, name) && self.renamed.iter().all(|(file, _)| file != name)
    }

    /// Whether the harness rewrites the index from the notes.
    pub fn is_index_regenerated(&self) -> bool {
        matches!(self.format.index_kind(), IndexKind::Regenerated { .. })
    }

    /// Whether an index line is what the harness has made of a note of ours, and so says nothing new.
    pub fn is_echo(&self, line: &Draft) -> bool {
        if !self.is_index_regenerated() || line.kind != Kind::IndexLine {
            return false;
        }
        let Some(path) = self.target_of(&line.text) else { return false };
        !self.takes_note(path.within_scope()) || self.note_at(&path).is_some_and(Note::is_ours)
    }

    /// `None` if a change to its files might not show from outside.
    pub fn outside(&self) -> Option<Outside> {
        Some(Outside {
            dir: self.dir.clone(),
            indexes: Outside::indexes_in(&self.dir, self.format),
            marker: self.marker.clone(),
            checkout: self.checkout.clone(),
            repo: self.repo,
            is_former: self.is_former,
            stamp: self.stamp?,
        })
    }

    /// When the harness last wrote one of its notes.
    pub fn last_saved(&self) -> SystemTime {
        let own = self.notes.iter().filter(|note| !note.is_ours());
        let times = own.filter_map(|note| self.path_of(&note.name).metadata().ok()?.modified().ok());
        times.max().unwrap_or(UNIX_EPOCH)
    }

    pub fn index_path(&self) -> PathBuf {
        self.dir.join(self.format.index_name())
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.links.file_of(name).split('/').fold(self.dir.clone(), |path, part| path.join(part))
    }

    pub fn line_to_repo(&self, line: &Draft) -> Draft {
        self.format.line_to_repo(line, &self.links)
    }

    pub fn line_to_native(&self, line: &Draft) -> Draft {
        self.format.line_to_native(line, &self.links)
    }

    /// The path in the repo that an index line points at.
    pub fn target_of(&self, line: &str) -> Option<RepoPath> {
        self.format.target_of(line, &self.links)
    }

    /// Whether a text of the index leads to a note, in any spelling: `[x](./a%20b.md#top)`, `[[name]]`, or its file's name.
    pub fn mentions(&self, text: &str, note: &RepoPath) -> bool {
        let text = memrepo_adapters::percent_decoded(&self.links.to_repo(text));
        let name = note.within_scope();
        let folder = self.dir.file_name().unwrap_or_default().to_string_lossy() + "/";
        let is_in_name = |c: char| c.is_alphanumeric() || "_-./".contains(c);
        let is_whole = |(at, _): (usize, &str)| {
            let before = &text[..at];
            let starts = !before.ends_with(is_in_name) || before.ends_with(&*folder) || before.ends_with("(./");
            starts && !text[at + name.len()..].starts_with(char::is_alphanumeric)
        };
        text.match_indices(name).any(is_whole)
            || link::links(&text).iter().any(|link| link.target == note.link_target())
    }

    /// The folder's note for a path in the repo.
    pub fn note_at(&self, path: &RepoPath) -> Option<&Note> {
        self.notes.iter().find(|note| note.name == path.within_scope())
    }

    /// The hash of a block of the harness's, as the repo would have it.
    pub fn fact_of(&self, block: &Block) -> Fact {
        Fact::of(&self.links.to_repo(&block.text))
    }

    /// Where an entry of a note stands in the repo.
    pub fn standing(&self, note: &Note, fact: Fact, repo: &OpenRepo) -> Result<Standing> {
        Ok(match repo.standing_in(&self.scope.join(&note.name)?, fact)? {
            Standing::Unknown if note.record.given_back.contains(&fact) => Standing::Declined,
            standing => standing,
        })
    }

    /// The same of an entry that the repo has had. A short line may have been corrected while its note had another name.
    pub fn standing_of_collected(&self, note: &Note, fact: Fact, repo: &OpenRepo) -> Result<Standing> {
        Ok(match self.standing(note, fact, repo)? {
            Standing::Unknown if repo.removals()?.get(&self.scope, fact).is_some_and(|it| it.is_local) => {
                Standing::Removed
            }
            standing => standing,
        })
    }

    /// Whether a note is about the user while other people read the project's repo.
    pub fn is_personal(&self, note: &Note) -> bool {
        self.repo != RepoId::OWN
            && note.bytes.as_deref().is_some_and(|bytes| self.format.is_about_user(&note.name, bytes))
    }
}

fn is_note(format: &dyn NoteFormat, name: &str) -> bool {
    let is_ours = matches!(format.index_kind(), IndexKind::Regenerated { note, .. } if note == name);
    name != format.index_name() && !format.lists().contains(&name) && !is_ours && format.may_be_note(name)
}

/// One version of a note, as the merge takes it.
pub fn as_files(path: &RepoPath, version: Option<&Arc<Document>>) -> Files {
    version.map(|version| (path.clone(), version.clone())).into_iter().collect()
}

pub fn has(version: &Document, fact: Fact) -> bool {
    version.entries().any(|entry| entry.fact == fact)
}
