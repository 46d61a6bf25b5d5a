//! Following a note or an entry that has been moved.

use anyhow::Result;

use super::Snapshot;
use crate::RepoPath;
use crate::format::{Authors, Entry, link};

impl Snapshot {
    /// Gives a note another name, and makes the links in its scope follow.
    pub fn rename(&mut self, old: &RepoPath, new: &RepoPath) -> Result<()> {
        self.write(new, self.read(old)?.unwrap_or_default())?;
        self.delete(old);
        let renamed = |target: &str| (target == old.link_target()).then(|| new.link_target().to_owned());
        for path in self.notes(&old.scope()).cloned().collect::<Vec<_>>() {
            if let Ok(text) = String::from_utf8(self.read(&path)?.unwrap_or_default()) {
                self.write(&path, link::retarget(&text, renamed))?;
            }
        }
        Ok(())
    }

    /// Takes out an entry that has been moved to where `copy` stands. The copy gets its sources and other brackets.
    pub fn give_way(&mut self, entry: &Entry, copy: &Entry) -> Result<()> {
        let (moved, there) = (entry.provenance(), copy.provenance());
        let is_same_author = Authors::in_brackets(&moved).names().eq(Authors::in_brackets(&there).names());
        // One harness's conversations are not worth a bracket on each line that it moves.
        if !is_same_author || entry.details().add_to(&copy.details()) {
            self.retag(std::slice::from_ref(copy), |meta| meta.unite(&moved))?;
        }
        self.take_out(std::slice::from_ref(entry))
    }

    /// Removes entries, and each note that they leave empty. Descriptions stay as their author left them.
    pub(crate) fn take_out(&mut self, entries: &[Entry]) -> Result<()> {
        self.edit(entries, |_| Vec::new())?;
        for note in entries.iter().map(|entry| &entry.path).filter(|path| **path != path.scope().memory_file()) {
            let Some(left) = self.document(note)? else { continue };
            if left.blocks().iter().all(|block| !block.kind.is_stated()) {
                self.delete(note);
                self.remove(&self.index_lines(note)?)?;
            }
        }
        Ok(())
    }
}
