//! Takes what the user excludes out of the commits that have not been pushed, and leaves the rest of them as they are.
//!
//! An excluded project goes back to what the remote has of it, less what the user has removed since.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use git2::Oid;

use crate::format::{Entry, Fact};
use crate::history::{Action, Change};
use crate::project::Projects;
use crate::repo::{Placed, Repo, Snapshot};
use crate::{RepoPath, Scope};

pub struct Unwanted<'a> {
    /// Whole files, unless the remote has them.
    pub files: &'a [RepoPath],
    /// Given the keys that the repo knows a project by.
    pub project: &'a dyn Fn(&[String]) -> bool,
    pub entry: &'a dyn Fn(&Entry) -> bool,
}

/// What the unpushed commits did that must not leave. Every text is within its scope.
#[derive(Default)]
struct Withheld {
    /// The excluded projects in which they did more than forget.
    projects: BTreeSet<Scope>,
    /// The files outside those projects that have held any of `texts`.
    files: BTreeSet<RepoPath>,
    /// What they brought in, with what that was reworded into.
    texts: HashSet<Fact>,
    /// The entry that each correction began as.
    originals: HashMap<Fact, Entry>,
    /// What the user has forgotten or moved away.
    removed: HashSet<Fact>,
    /// The entries that were moved into an excluded project, as they were and as they became.
    moved_in: Vec<[Entry; 2]>,
}

impl Repo {
    /// Returns how many entries went, and the commit that still has them. A ref that is never pushed keeps that.
    pub fn withhold_from_push(&self, unwanted: &Unwanted) -> Result<Option<(usize, Oid)>> {
        self.locked(|| {
            let Some(head) = self.head()? else { return Ok(None) };
            let commits = self.commits(self.synced(), head)?;
            let (pushed, tip) = (self.snapshot(self.synced())?, self.snapshot(Some(head))?);
            let withheld = self.find_unwanted(&commits, &pushed, unwanted)?;
            let private: Vec<_> =
                unwanted.files.iter().filter(|file| tip.exists(file) && !pushed.exists(file)).collect();
            if withheld.projects.is_empty() && withheld.files.is_empty() && private.is_empty() {
                return Ok(None);
            }
            let mut copies: HashMap<Oid, Oid> = HashMap::new();
            for commit in commits {
                let parents = self.revision(commit)?.parents;
                let new_parents: Vec<Oid> = parents.iter().map(|old| *copies.get(old).unwrap_or(old)).collect();
                let shared = self.synced().and_then(|synced| self.git().merge_base(commit, synced).ok());
                let mut files = self.snapshot(Some(commit))?;
                withheld.take_from(&mut files, &self.snapshot(shared)?)?;
                private.iter().for_each(|file| files.delete(file));
                if new_parents != parents || is_changed(&files)? {
                    copies.insert(commit, self.remake(commit, &mut files, &new_parents)?);
                }
            }
            let Some(new) = copies.get(&head) else { return Ok(None) };
            self.git().reference(&format!("refs/memrepo-withheld/{head}"), head, true, "memrepo sync")?;
            self.advance(Some(head), *new)?;
            Ok(Some((withheld.texts.len(), head)))
        })
    }

    fn find_unwanted(&self, commits: &[Oid], pushed: &Snapshot, unwanted: &Unwanted) -> Result<Withheld> {
        let mut withheld = Withheld::default();
        let mut is_excluded: BTreeMap<Scope, bool> = BTreeMap::new();
        for &commit in commits {
            let revision = self.revision(commit)?;
            let (parent, action) = (revision.parents.first().copied(), revision.message.action);
            if revision.parents.len() > 1 {
                continue;
            }
            for (path, ..) in self.differences(parent, Some(commit))? {
                let scope = path.scope();
                if path.is_in_project() && !is_excluded.contains_key(&scope) {
                    is_excluded
                        .insert(scope.clone(), (unwanted.project)(&self.keys_of(&scope, [Some(commit), parent])?));
                }
                if action != Action::Forget && is_excluded.get(&scope) == Some(&true) {
                    withheld.projects.insert(scope);
                }
            }
            let changes = self.changes_roughly(parent, commit)?;
            // An entry that is rewritten by hand looks like one removed and another added.
            let may_rewrite = changes.iter().any(|change| matches!(change, Change::Added(_)));
            let removes = matches!(action, Action::Forget | Action::Move) || (action.is_deliberate() && !may_rewrite);
            for change in &changes {
                withheld.follow(change, removes);
                withheld.note(change, action, pushed, unwanted)?;
            }
        }
        Ok(withheld)
    }

    /// From the first of these commits that has the project.
    fn keys_of(&self, scope: &Scope, commits: [Option<Oid>; 2]) -> Result<Vec<String>> {
        let index = scope.memory_file();
        for commit in commits {
            let files = self.snapshot(commit)?;
            if files.exists(&index) {
                return Ok(Projects::new([(index.clone(), files.frontmatter(&index)?)]).keys_of(scope).to_vec());
            }
        }
        Ok(Vec::new())
    }
}

fn text_of(entry: &Entry) -> Fact {
    entry.fact.within(&entry.path.scope())
}

fn is_changed(files: &Snapshot) -> Result<bool> {
    for path in files.edited() {
        if files.original(path)? != files.read(path)? {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Withheld {
    /// Records what became of an entry. With `removes`, one that has gone was meant to.
    fn follow(&mut self, change: &Change, removes: bool) {
        let (Some(from), to) = change.sides() else { return };
        let original = self.originals.get(&text_of(from)).unwrap_or(from).clone();
        match to {
            Some(to) if to.path.scope() == from.path.scope() => _ = self.originals.insert(text_of(to), original),
            Some(to) if self.projects.contains(&to.path.scope()) => self.moved_in.push([from.clone(), to.clone()]),
            Some(to) if to.path.is_archived() => {}
            _ if removes => self.removed.extend([text_of(from), text_of(&original)]),
            _ => {}
        }
    }

    /// Records an entry that must not leave.
    fn note(&mut self, change: &Change, action: Action, pushed: &Snapshot, unwanted: &Unwanted) -> Result<()> {
        let (from, to) = change.sides();
        let Some(to) = to.filter(|to| to.kind.is_entry()) else { return Ok(()) };
        let is_of_excluded = self.projects.contains(&to.path.scope());
        let is_intake = matches!(action, Action::Collect | Action::Import | Action::Remember | Action::Correct);
        // Moving an entry out of its project is the user's choice.
        let descends = action != Action::Move && from.into_iter().chain([to]).any(|entry| self.has(entry));
        let is_unwanted = is_of_excluded || descends || (is_intake && (unwanted.entry)(to));
        if is_unwanted && pushed.find(&to.path.scope(), to.fact)?.is_none() {
            self.texts.insert(text_of(to));
            self.texts.extend(to.heirs());
            if !is_of_excluded {
                self.files.insert(to.path.clone());
            }
        }
        Ok(())
    }

    fn has(&self, entry: &Entry) -> bool {
        self.texts.contains(&text_of(entry))
    }

    /// `pushed` is the last commit before `files` that the remote has.
    fn take_from(&self, files: &mut Snapshot, pushed: &Snapshot) -> Result<()> {
        for [from, to] in &self.moved_in {
            let home = from.path.scope();
            let has_moved = files.find(&to.path.scope(), to.fact)?.is_some() && files.find(&home, from.fact)?.is_none();
            if has_moved && from.kind.is_entry() && !self.has(from) {
                files.add(&from.path, &[Placed { sections: from.headings.sections.clone(), draft: from.draft() }])?;
            }
        }
        for project in &self.projects {
            self.put_back(project, files, pushed)?;
        }
        self.files.iter().try_for_each(|path| self.take_from_file(path, files, pushed))
    }

    /// A correction gives way to what it corrected, and any other entry goes.
    fn take_from_file(&self, path: &RepoPath, files: &mut Snapshot, pushed: &Snapshot) -> Result<()> {
        let mut corrections = Vec::new();
        for entry in files.entries_in(path)?.into_iter().filter(|entry| self.has(entry)) {
            let Some(original) = self.originals.get(&text_of(&entry)).filter(|it| !self.has(it)) else { continue };
            // A merge disputes the correction of what another machine has forgotten or corrected too.
            if entry.dispute().is_none() || pushed.find(&path.scope(), original.fact)?.is_some() {
                corrections.push((entry, original.draft()));
            }
        }
        files.reword(corrections.clone())?;
        if !corrections.is_empty() && !path.is_inbox() {
            files.retell(path, &corrections.iter().map(|(entry, _)| entry).collect::<Vec<_>>(), false)?;
        }
        let mut entries = files.entries_in(path)?;
        entries.retain(|entry| self.has(entry));
        files.remove(&entries)
    }

    fn put_back(&self, project: &Scope, files: &mut Snapshot, pushed: &Snapshot) -> Result<()> {
        let paths_in = |version: &Snapshot| -> Vec<RepoPath> {
            version.paths().filter(|path| path.scope() == *project).cloned().collect()
        };
        let (now, before) = (paths_in(files), paths_in(pushed));
        let (mut gone, mut is_any_left) = (Vec::new(), false);
        for path in &before {
            for entry in pushed.entries_in(path)? {
                if self.removed.contains(&text_of(&entry)) && files.find(project, entry.fact)?.is_none() {
                    gone.push(entry);
                } else {
                    is_any_left = true;
                }
            }
        }
        if now.is_empty() && !is_any_left {
            return Ok(());
        }
        let new: Vec<RepoPath> = now.into_iter().filter(|path| !pushed.exists(path)).collect();
        files.remove_files(&new)?;
        for path in &before {
            files.put(path, pushed.blob(path));
        }
        files.remove(&gone)
    }
}
