//! What an id names, whichever command printed it.

use anyhow::{Result, bail};
use memrepo_memory::format::{Entry, EntryId, Fact};
use memrepo_memory::history::{Lineage, Revision};
use memrepo_memory::repo::summary;
use memrepo_memory::search;

use super::{Dispute, Session, Sides};
use crate::report::{Cause, Item};
use crate::repos::RepoId;

pub enum Named {
    /// The entries that have the id now. There are several where one text stands in several files.
    Entries(RepoId, Vec<Entry>),
    Dispute(Dispute),
    Item(Item),
    Commit(RepoId, Revision),
    /// An entry had the id before it was moved, reworded or forgotten. `heirs` are what has become of it.
    Former {
        repo: RepoId,
        lineage: Lineage,
        heirs: Vec<Entry>,
    },
    /// `recall` finds it in a hand edit that is not committed, or in a file that is not Markdown.
    OnDisk(RepoId, Entry),
}

impl Session<'_> {
    /// Looks in the named repo, or else in all. Review items are known only after a collect.
    pub fn identify(&self, typed: &str, repo: Option<&str>) -> Result<Option<Named>> {
        let searched: Vec<RepoId> =
            if repo.is_some() { vec![self.repos.named(repo)?] } else { self.repos.ids().collect() };
        for &repo in &searched {
            let entries = self.repos[repo].tip.resolve(typed)?;
            if !entries.is_empty() {
                return Ok(Some(Named::Entries(repo, entries)));
            }
        }
        if let Some((_, item)) = self.items().find(|(_, item)| item.id.matches(typed)) {
            return Ok(Some(Named::Item(item.clone())));
        }
        // A version in a dispute can be an index line, which is no entry.
        let is_named = |dispute: &Dispute| searched.contains(&dispute.repo) && dispute.is_named_by(typed);
        if let Some(dispute) = self.disputes()?.into_iter().find(is_named) {
            return Ok(Some(Named::Dispute(dispute)));
        }
        for &repo in &searched {
            if let Some(named) = self.in_history(repo, typed)? {
                return Ok(Some(named));
            }
        }
        for &repo in &searched {
            if let Some(entry) = search::on_disk(&self.repos[repo].root, typed)? {
                return Ok(Some(Named::OnDisk(repo, entry)));
            }
        }
        Ok(None)
    }

    fn in_history(&self, repo: RepoId, typed: &str) -> Result<Option<Named>> {
        let open = &self.repos[repo];
        let Some((git, tip)) = open.repo.as_ref().zip(open.tip.commit()) else { return Ok(None) };
        if let Some(revision) = git.revision_named(tip, typed)? {
            return Ok(Some(Named::Commit(repo, revision)));
        }
        let Some(lineage) = Lineage::trace(git, tip, typed)? else { return Ok(None) };
        let mut heirs = open.tip.entries()?;
        heirs.retain(|entry| lineage.includes(entry));
        // A dream leaves the old wording in the archive, beside the new one in use.
        if heirs.iter().any(|heir| !heir.path.is_archived()) {
            heirs.retain(|heir| !heir.path.is_archived());
        }
        Ok(Some(Named::Former { repo, lineage, heirs }))
    }

    /// The entries that an id stands for, for a command that changes them. An entry is followed through moves, but not
    /// through a rewording: whoever forgets "Lives in Oslo" may not know that it now says "Lives in Bergen".
    pub fn entries_to_edit(&self, typed: &str, repo: Option<&str>) -> Result<(RepoId, Vec<Entry>)> {
        let Some(named) = self.identify(typed, repo)? else {
            match (repo, self.identify(typed, None)?) {
                (Some(name), Some(named)) => {
                    bail!("that is not in the repo `{name}`. {}", self.describe(typed, &named))
                }
                _ => bail!("no entry has the id {typed:?}: `memrepo recall WORDS` shows entries with their ids"),
            }
        };
        let is_only_moved = |lineage: &Lineage, heirs: &[Entry]| {
            heirs.iter().all(|heir| heir.fact == Fact::of(&lineage.asked_for.text))
        };
        match &named {
            Named::Entries(repo, _) => return Ok((*repo, self.repos[*repo].tip.resolve_one(typed)?)),
            Named::Former { lineage, heirs, .. } if !is_only_moved(lineage, heirs) => {}
            _ => match self.entries_of(&named)? {
                Some((repo, entries)) if !entries.is_empty() => return Ok((repo, entries)),
                _ => {}
            },
        }
        bail!("nothing was changed. {}", self.describe(typed, &named))
    }

    /// The entries of a repo's tip that something is about.
    pub fn entries_of(&self, named: &Named) -> Result<Option<(RepoId, Vec<Entry>)>> {
        Ok(match named {
            Named::Entries(repo, entries) | Named::Former { repo, heirs: entries, .. } => {
                Some((*repo, entries.clone()))
            }
            Named::Dispute(dispute) => Some((dispute.repo, dispute.versions().to_vec())),
            Named::Item(Item { cause: Cause::Gone { repo, entries }, .. }) => {
                let mut found = Vec::new();
                for (path, fact) in entries {
                    found.extend(self.repos[*repo].tip.find_in(path, *fact)?);
                }
                Some((*repo, found))
            }
            Named::Item(_) | Named::Commit(..) | Named::OnDisk(..) => None,
        })
    }

    /// What an id names, and a command that acts on that. It is for a command that cannot.
    pub fn describe(&self, typed: &str, named: &Named) -> String {
        match named {
            Named::Entries(repo, entries) => {
                let file = self.repos[*repo].label(&entries[0].path);
                format!("{typed} is an entry in {file}: `memrepo forget {typed}` removes it")
            }
            Named::Dispute(Dispute { id, .. }) | Named::Item(Item { id, .. }) => format!(
                "{typed} waits for your decision: `memrepo why {id}` shows it, and `memrepo review {id} --keep` or `--drop` settles it"
            ),
            Named::Commit(_, revision) => format!(
                "{typed} is a commit: `memrepo log {0:.7}` lists its entries, and `memrepo undo {0:.7}` takes it back",
                revision.id
            ),
            Named::Former { heirs, .. } if heirs.is_empty() => {
                format!("{typed} is no longer in the repo: `memrepo log {typed}` shows the commit to undo")
            }
            Named::Former { repo, heirs, .. } => {
                let line = |heir: &Entry| {
                    format!("\n  {}  {}: {}", heir.id(), self.repos[*repo].label(&heir.path), summary(&heir.text))
                };
                format!("{typed} has changed since, and has a new id:{}", heirs.iter().map(line).collect::<String>())
            }
            Named::OnDisk(repo, entry) => {
                let open = &self.repos[*repo];
                let place = format!("{}:{}", open.label(&entry.path), entry.line);
                let commit = format!("`memrepo commit{}`", open.flag());
                match entry.path.is_markdown() {
                    true => format!("{typed} is an edit at {place} that is not committed yet: run {commit}"),
                    false => format!("{typed} is at {place}, which is not Markdown: edit that file, and run {commit}"),
                }
            }
        }
    }
}

impl Dispute {
    /// Whether `typed` names the dispute or one of its versions.
    pub fn is_named_by(&self, typed: &str) -> bool {
        self.is_called(typed) || self.has_version(typed)
    }

    /// Whether it names the whole. So does the tag that digests show, as `[disputed: 21f923e63762]`, unless that is
    /// also the id of a version.
    pub fn is_called(&self, typed: &str) -> bool {
        let is_tag = |version: &Entry| version.dispute().is_some_and(|tag| tag.starts_with(typed));
        let is_tagged_so = EntryId::could_be(typed) && self.versions().iter().any(is_tag);
        self.id.matches(typed) || (is_tagged_so && !self.has_version(typed))
    }

    fn has_version(&self, typed: &str) -> bool {
        self.versions().iter().any(|version| version.id_matching(typed).is_some())
    }

    /// None where it is between two files.
    pub fn versions(&self) -> &[Entry] {
        match &self.sides {
            Sides::Entries(entries) => entries,
            Sides::Files { .. } => &[],
        }
    }
}
