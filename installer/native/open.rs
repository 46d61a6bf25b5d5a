//! Opening a harness: reading every file and folder of it that may be used.

use std::collections::{BTreeSet, HashSet};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_adapters::{ChosenBy, Copies, FileSpec, ProjectFolder};
use memrepo_memory::folder::Folder;
use memrepo_memory::format::Fact;
use memrepo_memory::progress;
use memrepo_memory::project::Checkout;
use memrepo_memory::{RepoPath, Scope, parallel};

use super::owners::RealFile;
use super::settled::{Outside, Settled, Settling};
use super::tree::Tree;
use super::{FileKind, FileOwners, Harness, NativeFile, NativeFolder};
use crate::app::{App, resolved, routing};
use crate::report::{Notice, Stop};
use crate::repos::{OpenRepo, RepoId, Repos};
use crate::state::stamp;

/// A harness's files and folders of notes, as they were read.
#[derive(Default)]
pub struct Opened {
    pub files: Vec<NativeFile>,
    pub folders: Vec<NativeFolder>,
    /// Projects that have no folder here yet, and had no memory in their repo when this harness was read.
    pub empty_projects: Vec<(RepoId, Checkout)>,
    pub settled: Vec<Settled>,
    /// Its work tree had uncommitted changes, so the committed files were read instead.
    pub was_dirty: bool,
}

/// Files whose text has been judged, and is in the repo or accounted for. Only these can be planned for and written.
pub struct Collected(Opened);

impl Opened {
    /// The one way to a [`Collected`]. `collector` judges every file and note, and says whether its commit was made.
    pub fn into_collected(mut self, collector: impl FnOnce(&mut Self) -> Result<bool>) -> Result<Option<Collected>> {
        Ok(collector(&mut self)?.then_some(Collected(self)))
    }

    pub fn has_same_bytes(&self, other: &Self) -> bool {
        self.bytes().eq(other.bytes())
    }

    /// The bytes of every file and note that is there.
    fn bytes(&self) -> impl Iterator<Item = &Vec<u8>> {
        let notes = self.folders.iter().flat_map(|folder| &folder.notes).map(|note| &note.bytes);
        self.files.iter().map(|file| &file.bytes).chain(notes).flatten()
    }

    /// Every folder of notes that is served, read or not.
    pub fn dirs(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter().map(|folder| &folder.dir).chain(self.settled.iter().map(|settled| &settled.folder.dir))
    }

    /// The indexes that were not read, whose records stand as they are.
    pub fn settled_indexes(&self) -> HashSet<&Path> {
        self.settled.iter().flat_map(|settled| &settled.folder.indexes).map(PathBuf::as_path).collect()
    }

    /// The folders that were not read, and the markers beside them.
    pub fn settled_places(&self) -> HashSet<&Path> {
        let places = self.settled.iter().flat_map(|settled| settled.folder.marker.iter().chain([&settled.folder.dir]));
        places.map(PathBuf::as_path).collect()
    }

    /// The folder whose index a file is.
    pub fn folder_of(&self, file: &NativeFile) -> Option<&NativeFolder> {
        file.kind.folder().map(|at| &self.folders[at])
    }
}

impl Collected {
    /// Lets a fact be placed here again, after the harness once dropped it.
    pub fn welcome(&mut self, fact: Fact) {
        for note in self.0.folders.iter_mut().flat_map(|folder| &mut folder.notes) {
            note.record.declined.remove(&fact);
        }
        for file in &mut self.0.files {
            file.state.declined.remove(&fact);
            file.state.gone.remove(&fact);
        }
    }

    /// Follows the projects to where an edit or an exchange has put them in the repo.
    pub fn refresh(&mut self, repos: &Repos) -> Result<()> {
        self.0.folders.iter_mut().try_for_each(|folder| folder.refresh(repos))
    }
}

impl Deref for Collected {
    type Target = Opened;

    fn deref(&self) -> &Opened {
        &self.0
    }
}

impl Harness {
    /// Reads every file that `owners` gives to this harness, but for those of settled folders, unless `reads_all`.
    pub fn open(&mut self, app: &App, repos: &Repos, owners: &mut FileOwners, reads_all: bool) -> Result<Opened> {
        let mut opened = self.open_folders(app, repos, reads_all)?;
        let tree = self.layout.git.as_deref().map(Tree::at);
        let copies = self.layout.copies.as_ref().map(|copies| (copies.dir.clone(), resolved(&copies.dir)));
        for (spec, kind) in self.files_to_read(&opened) {
            // There are many copies, and their folder was listed without following links.
            let in_copies = copies.as_ref().and_then(|(dir, real)| Some(real.join(spec.path.strip_prefix(dir).ok()?)));
            let real = match in_copies {
                Some(path) if kind == FileKind::Copy => RealFile { path, is_block: false },
                _ => RealFile::of(&spec),
            };
            if app.is_memory(&real.path) {
                self.report.note(Notice::LeadsIntoRepo(spec.path));
            } else if let Err(clash) = owners.take(real, &spec) {
                if spec.outlet.is_some() {
                    self.report.note(Notice::SharedFile { file: spec.path, clash });
                }
            } else {
                opened.files.push(NativeFile::open(self, app, spec, kind, tree.as_ref()));
            }
        }
        opened.was_dirty = tree.is_some_and(|tree| tree.was_dirty());
        Ok(opened)
    }

    /// Looks at the harness's own folders of notes from outside, which can be done while the repo is being opened.
    pub fn stamp_folders(&mut self) {
        let own = self.layout.projects.iter().filter(|folder| folder.chosen_by == ChosenBy::Harness);
        let own: Vec<&ProjectFolder> = own.collect();
        let stamps = parallel::map(&own, || (), |(), folder| (folder.dir.clone(), stamp_of(folder)));
        self.stamps = stamps.into_iter().collect();
    }

    fn open_folders(&mut self, app: &App, repos: &Repos, reads_all: bool) -> Result<Opened> {
        let mut opened = Opened::default();
        let present = self.layout.projects.clone().into_iter().map(|folder| (folder, false));
        let former = self.former_folders(app, repos)?.into_iter().map(|folder| (folder, true));
        let all: Vec<_> = present.chain(former).collect();
        if all.is_empty() {
            return Ok(opened);
        }
        let settling = Settling::new(app, repos, &self.record)?;
        let mut admitted = HashSet::new();
        for (at, (described, is_former)) in all.iter().enumerate() {
            progress::doing(format_args!("Reading project {} of {}", at + 1, all.len()));
            let Some(repo) = self.admit_folder(app, repos, described, &mut opened, &admitted)? else { continue };
            admitted.insert(&described.dir);
            let stamp = self.stamps.remove(&described.dir).unwrap_or_else(|| stamp_of(described));
            // The command may show what is given in its own project, or put back there what was deleted.
            if let Some(stamp) = stamp.filter(|_| !reads_all && !app.runs_in(&described.checkout)) {
                let ProjectFolder { dir, checkout, format, marker, .. } = described.clone();
                let indexes = Outside::indexes_in(&dir, format);
                let outside = Outside { dir, indexes, marker, checkout, repo, is_former: *is_former, stamp };
                if let Some(settled) = settling.find(outside, &self.record)? {
                    opened.settled.push(settled);
                    continue;
                }
            }
            if let Some(pattern) = self.other_writer(described, app) {
                self.record.excluded.insert(described.dir.clone(), pattern.clone());
                let why = Stop::Mixed { dir: described.dir.clone(), pattern };
                self.report.note(Notice::ProjectStopped { project: described.checkout.root.clone(), why });
                continue;
            }
            let mut folder = NativeFolder::open(described.clone(), repo, app, repos, &self.record, &mut self.report)?;
            folder.is_former = *is_former;
            folder.stamp = stamp;
            opened.folders.push(folder);
        }
        Ok(opened)
    }

    /// The exclusion or route of another project that the harness's records show to have saved in this folder.
    /// Two paths can give one folder name.
    fn other_writer(&self, folder: &ProjectFolder, app: &App) -> Option<String> {
        if !routing::sets_projects_apart(app) || app.allows_folder(&folder.dir) {
            return None;
        }
        let routed_apart = |place: &PathBuf| {
            let other = Checkout::of(place, &app.ssh_hosts)?;
            (routing::route(app, &other) != routing::route(app, &folder.checkout)).then(|| other.key())
        };
        let places = self.adapter().worked_in(&folder.dir);
        places.iter().find_map(|place| routing::exclusion_of_place(app, place).cloned().or_else(|| routed_apart(place)))
    }

    fn files_to_read(&self, opened: &Opened) -> Vec<(FileSpec, FileKind)> {
        let mut files: Vec<_> = self.layout.files.iter().map(|spec| (spec.clone(), FileKind::Plain)).collect();
        files.extend(self.layout.copies.iter().flat_map(existing_copies).map(|spec| (spec, FileKind::Copy)));
        let settled = opened.settled_indexes();
        for (at, folder) in opened.folders.iter().enumerate() {
            files.extend(folder.index_specs().into_iter().map(|spec| (spec, FileKind::ProjectIndex(at))));
        }
        let listed: BTreeSet<_> = files.iter().map(|(spec, _)| (spec.path.clone(), spec.shape.is_block())).collect();
        // What the ledger knows and the adapter no longer lists is emptied of our text.
        for record in self.record.files.iter().filter(|record| !settled.contains(record.path.as_path())) {
            if !listed.contains(&(record.path.clone(), record.shape.is_block())) {
                let spec =
                    FileSpec { path: record.path.clone(), shape: record.shape.clone(), outlet: None, writable: true };
                files.push((spec, FileKind::Unlisted));
            }
        }
        // The text around a block is edited before the block is.
        files.sort_by_key(|(spec, _)| spec.shape.is_block());
        files
    }

    /// The repo that a folder of notes maps to, unless the folder is to be left alone.
    fn admit_folder(
        &mut self,
        app: &App,
        repos: &Repos,
        folder: &ProjectFolder,
        opened: &mut Opened,
        admitted: &HashSet<&PathBuf>,
    ) -> Result<Option<RepoId>> {
        let (dir, checkout) = (&folder.dir, &folder.checkout);
        let stopped = |why| Notice::ProjectStopped { project: checkout.root.clone(), why };
        let exclusion = routing::exclusion_of(app, checkout);
        let is_excluded = exclusion.is_some();
        if let Some(pattern) = exclusion {
            self.record.excluded.insert(dir.clone(), pattern.clone());
        } else if !dir.exists() {
            self.record.excluded.remove(dir);
        }
        if folder.chosen_by != ChosenBy::Harness && !is_excluded && !app.allows_folder(dir) {
            self.report.note(stopped(Stop::NeedsConsent { dir: resolved(dir), chosen_by: folder.chosen_by }));
            return Ok(None);
        }
        let routed = repos.of_project(app, checkout);
        let home = &repos[routed.unwrap_or(RepoId::OWN)];
        let scope = home.projects()?.scope(checkout);
        let former = self.follow_owner(folder, home, &scope)?;
        let why = match (routed, former, self.was_excluded_by(dir, app).cloned()) {
            _ if is_excluded => Stop::Excluded,
            (_, Some(former), _) => changed_hands(folder, home, &former)?,
            (.., Some(pattern)) => Stop::Mixed { dir: dir.clone(), pattern },
            _ if app.is_memory(&resolved(dir)) => Stop::LeadsIntoRepo,
            _ if admitted.contains(dir) => return Ok(None),
            (None, ..) => Stop::RepoUnusable,
            // The command may be about to save the first fact of the project that it runs in.
            (Some(repo), ..)
                if !dir.exists() && home.projects()?.find(checkout).is_none() && !app.runs_in(checkout) =>
            {
                opened.empty_projects.push((repo, checkout.clone()));
                return Ok(None);
            }
            (Some(repo), ..) => {
                self.record.owners.insert(dir.clone(), [checkout.key(), scope.prefix()]);
                return Ok(Some(repo));
            }
        };
        if dir.exists() {
            self.report.note(stopped(why));
        }
        Ok(None)
    }

    /// Records whose notes a folder holds, and returns that project if it is no longer the one checked out there.
    /// Deleting `~/code/api` and cloning another project in its place leaves the first one's notes in the folder.
    fn follow_owner(&mut self, folder: &ProjectFolder, home: &OpenRepo, scope: &Scope) -> Result<Option<Scope>> {
        if !std::fs::read_dir(&folder.dir).is_ok_and(|mut files| files.next().is_some()) {
            self.record.owners.remove(&folder.dir);
            return Ok(None);
        }
        if let Some([key, prefix]) = self.record.owners.get(&folder.dir)
            && *prefix != scope.prefix()
            && !folder.checkout.has_key(key)
        {
            let former = RepoPath::new(&format!("{prefix}MEMORY.md"))?.scope();
            if !home.removals().is_ok_and(|past| past.aliases().are_one(&former, scope)) {
                return Ok(Some(former));
            }
        }
        self.record.owners.insert(folder.dir.clone(), [folder.checkout.key(), scope.prefix()]);
        Ok(None)
    }
}

fn stamp_of(folder: &ProjectFolder) -> Option<u64> {
    let marker = folder.marker.as_deref().map_or(Some(0), stamp::of_file)?;
    Some(stamp::of_folder(&folder.dir)? ^ marker)
}

fn changed_hands(folder: &ProjectFolder, home: &OpenRepo, former: &Scope) -> Result<Stop> {
    let heir = home.projects()?.heir(former, home.removals()?.aliases());
    let index = heir.map(|split| split.into.memory_file().to_path(&home.root));
    Ok(Stop::ChangedHands { dir: folder.dir.clone(), key: folder.checkout.key(), index })
}

/// The Markdown files that are in the folder of copies now, ours or not.
fn existing_copies(copies: &Copies) -> Vec<FileSpec> {
    let files = Folder::list(&copies.dir).map(|folder| folder.files).unwrap_or_default();
    files.iter().filter(|file| file.is_markdown()).map(|file| FileSpec::copy(file.to_path(&copies.dir))).collect()
}
