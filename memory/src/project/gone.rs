//! Files that a text cites, and that a checkout's Git history once had and it no longer does.
//!
//! libgit2 reads the history, so nothing that the checkout's config names is ever run.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{Commit, ObjectType, Oid, Repository, Tree};
use serde::Serialize;

/// How far back the first parents are followed.
const COMMITS: usize = 3000;
const RENAMES: usize = 8;

#[derive(Debug, PartialEq, Serialize)]
pub struct Gone {
    /// As it is cited.
    pub path: String,
    /// Its name now, if Git can tell.
    pub now: Option<String>,
}

/// One work tree's files. Each part is read only once a text needs it.
pub struct Files {
    dir: PathBuf,
    repo: OnceCell<Option<Repository>>,
    tracked: OnceCell<ByName<()>>,
    /// Each with the commit that last took it out.
    deleted: OnceCell<ByName<Oid>>,
    renames: RefCell<HashMap<Oid, HashMap<String, String>>>,
}

/// Paths by their last part.
type ByName<T> = HashMap<String, Vec<(String, T)>>;

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Notes often leave out the first folders of a path.
fn ending_in<'a, T>(paths: &'a ByName<T>, cited: &'a str) -> impl Iterator<Item = &'a (String, T)> {
    let fits = move |(path, _): &&(String, T)| {
        path.strip_suffix(cited).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    paths.get(name_of(cited)).into_iter().flatten().filter(fits)
}

impl Files {
    /// `dir` is any folder in the work tree.
    pub fn of(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            repo: OnceCell::new(),
            tracked: OnceCell::new(),
            deleted: OnceCell::new(),
            renames: RefCell::default(),
        }
    }

    pub fn gone_in(&self, text: &str) -> Vec<Gone> {
        let mut gone: Vec<Gone> = Vec::new();
        for cited in cited_in(text) {
            if gone.iter().all(|known| known.path != cited) {
                gone.extend(self.fate_of(cited));
            }
        }
        gone
    }

    fn fate_of(&self, cited: &str) -> Option<Gone> {
        let repo = self.repo.get_or_init(|| Repository::discover(&self.dir).ok()).as_ref()?;
        let root = repo.workdir()?;
        let within = Path::new(cited).strip_prefix(root).ok().and_then(Path::to_str).unwrap_or(cited);
        if within.starts_with(['/', '~']) || root.join(within).exists() {
            return None;
        }
        let tracked = self.tracked.get_or_init(|| tracked(repo));
        if ending_in(tracked, within).next().is_some() {
            return None;
        }
        let deleted = self.deleted.get_or_init(|| deleted(repo));
        let former: Vec<_> = ending_in(deleted, within).collect();
        // Git may have been told to ignore it since.
        if former.is_empty() || former.iter().any(|(path, _)| root.join(path).exists()) {
            return None;
        }
        let mut last = former[0].clone();
        let mut now = None;
        for _ in 0..RENAMES {
            let mut renames = self.renames.borrow_mut();
            let of_commit = renames.entry(last.1).or_insert_with(|| renamed(repo, last.1).unwrap_or_default());
            let Some(next) = of_commit.get(&last.0).cloned() else { break };
            match ending_in(deleted, &next).find(|(path, _)| *path == next && !root.join(path).exists()) {
                Some(later) => last = later.clone(),
                None => {
                    now = root.join(&next).exists().then(|| next.clone());
                    break;
                }
            }
        }
        Some(Gone { path: cited.to_owned(), now })
    }
}

/// The words that name a file: by its extension, or as `Dockerfile` does.
fn cited_in(text: &str) -> impl Iterator<Item = &str> {
    let is_in_path = |c: char| c.is_alphanumeric() || "/._-~@".contains(c);
    let words = text.split(move |c| !is_in_path(c));
    // A path may touch the words of a script that has no spaces, and may have brackets, as `app/[id]/page.tsx` does.
    let runs = text.split(move |c: char| !c.is_ascii() || !(is_in_path(c) || "[]()".contains(c)));
    let is_file = |word: &&str| match name_of(word).rsplit_once('.') {
        Some((stem, extension)) => {
            (stem.len() > 1 || word.contains('/')) && extension.starts_with(|c: char| c.is_ascii_lowercase())
        }
        None => word.ends_with("file") && name_of(word).starts_with(char::is_uppercase),
    };
    words.chain(runs).map(|word| word.trim_end_matches('.').trim_start_matches("./")).filter(is_file)
}

fn tracked(repo: &Repository) -> ByName<()> {
    let mut paths = ByName::new();
    for entry in repo.index().iter().flat_map(git2::Index::iter) {
        let path = String::from_utf8_lossy(&entry.path).into_owned();
        paths.entry(name_of(&path).to_owned()).or_default().push((path, ()));
    }
    paths
}

/// The latest first.
fn deleted(repo: &Repository) -> ByName<Oid> {
    let mut paths = ByName::new();
    let head = repo.head().and_then(|head| head.peel_to_commit()).ok();
    for commit in std::iter::successors(head, |commit: &Commit| commit.parent(0).ok()).take(COMMITS) {
        let Ok(before) = commit.parent(0).and_then(|parent| parent.tree()) else { break };
        let mut note = |path: String| paths.entry(name_of(&path).to_owned()).or_default().push((path, commit.id()));
        missing_from(repo, &before, commit.tree().ok().as_ref(), "", &mut note);
    }
    paths
}

/// Reports the files of `old` that `new` lacks. Folders that are the same in both are not opened.
fn missing_from(repo: &Repository, old: &Tree, new: Option<&Tree>, folder: &str, note: &mut dyn FnMut(String)) {
    for entry in old {
        let later = new.and_then(|new| new.get_name_bytes(entry.name_bytes()));
        if later.as_ref().is_some_and(|later| later.id() == entry.id()) {
            continue;
        }
        let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
        if entry.kind() != Some(ObjectType::Tree) {
            later.is_none().then(|| note(path));
        } else if let Ok(inner) = repo.find_tree(entry.id()) {
            let later = later.and_then(|later| repo.find_tree(later.id()).ok());
            missing_from(repo, &inner, later.as_ref(), &format!("{path}/"), note);
        }
    }
}

/// The new name of each file that a commit renamed.
fn renamed(repo: &Repository, commit: Oid) -> Option<HashMap<String, String>> {
    let commit = repo.find_commit(commit).ok()?;
    let (old, new) = (commit.parent(0).ok()?.tree().ok()?, commit.tree().ok()?);
    let mut diff = repo.diff_tree_to_tree(Some(&old), Some(&new), None).ok()?;
    diff.find_similar(Some(git2::DiffFindOptions::new().renames(true))).ok()?;
    let name = |file: git2::DiffFile| String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned();
    let renames = diff.deltas().filter(|delta| delta.status() == git2::Delta::Renamed);
    Some(renames.map(|delta| (name(delta.old_file()), name(delta.new_file()))).collect())
}

/// As "a.ts is now b.ts, c.ts was deleted".
pub fn remark(gone: &[Gone]) -> Option<String> {
    let told = gone.iter().map(|Gone { path, now }| match now {
        Some(now) => format!("{path} is now {now}"),
        None => format!("{path} was deleted"),
    });
    (!gone.is_empty()).then(|| told.collect::<Vec<_>>().join(", "))
}
