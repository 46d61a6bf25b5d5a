//! Putting a snapshot's edits among Git's objects, each through the filter that the new commit gives its path.

use anyhow::{Result, bail};

use super::attributes::{ATTRIBUTES, AttributeFiles};
use super::filter::Filter;
use super::snapshot::Content;
use super::{Blob, Repo, Snapshot};
use crate::RepoPath;

/// What each edited path now holds.
pub(super) type Stored = Vec<(RepoPath, Option<Blob>)>;

impl Repo {
    pub(super) fn store(&self, snapshot: &mut Snapshot, is_merge: bool) -> Result<Stored> {
        let has_new_rules = snapshot.edited().any(|path| path.file_name() == ATTRIBUTES);
        if has_new_rules {
            self.take_new_rules(snapshot)?;
        }
        let mut stored = Vec::new();
        for (path, before) in &snapshot.edited {
            let Some(content) = snapshot.files.get(path) else {
                stored.push((path.clone(), None));
                continue;
            };
            let filter = if content.is_regular() { snapshot.filter(path)? } else { None };
            if filter.is_none() && content.is_regular() && !has_new_rules {
                self.require_unfiltered(path)?;
            }
            let blob = match content {
                Content::Written { bytes, mode } => self.objects.write(path, bytes, *mode, filter)?,
                Content::Stored(blob) if is_carried(*blob, *before, filter, is_merge) => Blob { filter, ..*blob },
                Content::Stored(blob) => {
                    self.objects.write(path, &self.objects.read(path, *blob)?, blob.mode, filter)?
                }
            };
            stored.push((path.clone(), Some(blob)));
        }
        Ok(stored)
    }

    /// Counts each file as edited whose filter has changed, so that a rule for `private/**` also encrypts the notes
    /// that are there already.
    fn take_new_rules(&self, snapshot: &mut Snapshot) -> Result<()> {
        let mut files = AttributeFiles::new();
        for path in snapshot.paths().filter(|path| path.file_name() == ATTRIBUTES) {
            files.push((path.clone(), self.git().blob(&snapshot.read(path)?.unwrap_or_default())?));
        }
        snapshot.attributes = self.objects.attributes(&files)?;
        let mut affected = Vec::new();
        for (path, content) in snapshot.files.iter() {
            if let Content::Stored(blob) = content
                && blob.is_regular()
                && blob.filter != snapshot.filter(path)?
            {
                affected.push((path.clone(), *blob));
            }
        }
        for (path, blob) in affected {
            snapshot.put(&path, Some(blob));
        }
        Ok(())
    }

    /// A rule that no commit holds cannot be followed when the file is read again, here or on another machine.
    fn require_unfiltered(&self, path: &RepoPath) -> Result<()> {
        if let Some(filter) = self.objects.filter_in_work_tree(path)? {
            bail!(
                "Git gives {path} the filter `{}` by a rule that is not committed as text, so nothing was committed: \
                 in {}, add the line `.gitattributes !filter` to that file, then run `git add --force .gitattributes` and `memrepo commit`",
                filter.name,
                self.root.display()
            );
        }
        Ok(())
    }
}

/// Whether a stored file stays as it is at a path that has `filter`, and that held `before`.
fn is_carried(blob: Blob, before: Option<Blob>, filter: Option<&Filter>, is_merge: bool) -> bool {
    // Only the rules have changed, and the new filter cannot be run here.
    let must_wait = filter.and_then(Filter::obstacle).is_some() && before.is_some_and(|before| before.id == blob.id);
    // A merge decrypts nothing, not even the side of a dispute whose new name no rule covers.
    let would_expose = is_merge && blob.is_concealed() && filter.is_none();
    blob.filter == filter || blob.obstacle().is_some() || must_wait || would_expose
}
