//! Takes what the user excludes out of the commits that have not been pushed, and leaves the rest of them as they are.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use git2::Oid;

use crate::format::{Entry, Fact, Kind};
use crate::history::Action;
use crate::project::Projects;
use crate::repo::{Repo, Snapshot};
use crate::{RepoPath, Scope};

pub struct Unwanted<'a> {
    /// Given the keys that the repo knows a project by.
    pub project: &'a dyn Fn(&[String]) -> bool,
    pub entry: &'a dyn Fn(&Entry) -> bool,
}

/// What the unpushed commits brought in that must not leave.
#[derive(Default)]
struct Withheld {
    /// Those of excluded projects that the remote does not have.
    files: BTreeSet<RepoPath>,
    /// The other files of those projects that were changed.
    changed: BTreeSet<RepoPath>,
    /// By the files that have held them.
    facts: BTreeMap<RepoPath, HashSet<Fact>>,
    /// Each within its scope, with what they were reworded into.
    texts: HashSet<Fact>,
}

impl Repo {
    /// Returns how many entries went, and the commit that still has them. A ref that is never pushed keeps that.
    pub fn withhold_from_push(&self, unwanted: &Unwanted) -> Result<Option<(usize, Oid)>> {
        self.locked(|| {
            let Some(head) = self.head()? else { return Ok(None) };
            let commits = self.commits(self.synced(), head)?;
            let pushed = self.snapshot(self.synced())?;
            let withheld = self.find_unwanted(&commits, &pushed, unwanted)?;
            if withheld.files.is_empty() && withheld.changed.is_empty() && withheld.facts.is_empty() {
                return Ok(None);
            }
            let mut copies: HashMap<Oid, Oid> = HashMap::new();
            for commit in commits {
                let parents = self.revision(commit)?.parents;
                let new_parents: Vec<Oid> = parents.iter().map(|old| *copies.get(old).unwrap_or(old)).collect();
                let mut files = self.snapshot(Some(commit))?;
                withheld.take_from(&mut files, &pushed)?;
                if files.edited().next().is_some() || new_parents != parents {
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
        let mut is_excluded: HashMap<Scope, bool> = HashMap::new();
        for &commit in commits {
            let revision = self.revision(commit)?;
            let parent = revision.parents.first().copied();
            if revision.parents.len() > 1 {
                continue;
            }
            for (path, ..) in self.differences(parent, Some(commit))?.into_iter().filter(|(.., new)| new.is_some()) {
                let scope = path.scope();
                if path.is_in_project() && !is_excluded.contains_key(&scope) {
                    let index = scope.memory_file();
                    let front = self.snapshot(Some(commit))?.frontmatter(&index)?;
                    is_excluded
                        .insert(scope.clone(), (unwanted.project)(Projects::new([(index, front)]).keys_of(&scope)));
                }
                if is_excluded.get(&scope) == Some(&true) {
                    let files = if pushed.exists(&path) { &mut withheld.changed } else { &mut withheld.files };
                    files.insert(path);
                }
            }
            let action = revision.message.action;
            let is_intake = matches!(action, Action::Collect | Action::Import | Action::Remember | Action::Correct);
            for change in self.changes_roughly(parent, commit)? {
                let (from, Some(to)) = change.sides() else { continue };
                let is_of_excluded = is_excluded.get(&to.path.scope()) == Some(&true);
                let descends = from.into_iter().chain([to]).any(|entry| withheld.texts.contains(&text_of(entry)));
                // Moving an entry out of its project is the user's choice.
                let is_unwanted = (descends && action != Action::Move)
                    || withheld.files.contains(&to.path)
                    || (is_intake && (is_of_excluded || (unwanted.entry)(to)));
                if is_unwanted && to.kind.is_entry() && pushed.find(&to.path.scope(), to.fact)?.is_none() {
                    withheld.facts.entry(to.path.clone()).or_default().insert(to.fact);
                    withheld.texts.insert(text_of(to));
                    withheld.texts.extend(to.heirs());
                }
            }
        }
        Ok(withheld)
    }
}

fn text_of(entry: &Entry) -> Fact {
    entry.fact.within(&entry.path.scope())
}

impl Withheld {
    fn take_from(&self, files: &mut Snapshot, pushed: &Snapshot) -> Result<()> {
        let whole: Vec<RepoPath> = self.files.iter().filter(|path| files.exists(path)).cloned().collect();
        files.remove_files(&whole)?;
        for (path, facts) in &self.facts {
            let mut entries = files.entries_in(path)?;
            entries.retain(|entry| facts.contains(&entry.fact));
            files.remove(&entries)?;
        }
        self.changed.iter().try_for_each(|path| take_new_titles(files, pushed, path))
    }
}

/// Takes out of a note the headings, index lines and description that the remote does not have.
fn take_new_titles(files: &mut Snapshot, pushed: &Snapshot, path: &RepoPath) -> Result<()> {
    let Some((now, before)) = files.document(path)?.zip(pushed.document(path)?) else { return Ok(()) };
    let known: HashSet<&str> = before.blocks().iter().map(|block| block.text.as_str()).collect();
    let titles = Entry::blocks_of(path, &now).filter(|block| matches!(block.kind, Kind::Heading(_) | Kind::IndexLine));
    let new: Vec<Entry> = titles.filter(|title| !known.contains(title.text.as_str())).collect();
    files.edit(&new, |_| Vec::new())?;

    let mut front = before.frontmatter();
    if !front.agrees_with(&now.frontmatter()) {
        // The old description may tell of something that has been forgotten since.
        front.remove("description");
        files.set_frontmatter(path, &front)?;
    }
    Ok(())
}
