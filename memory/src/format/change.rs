//! What happened to an entry between two versions.

use super::Entry;

/// What happened to one entry or index line.
#[derive(Clone, Debug)]
pub enum Change {
    Added(Entry),
    Removed(Entry),
    /// Other text stands in its place.
    Corrected {
        from: Entry,
        to: Entry,
    },
    /// It is in another file or under other headings. Its metadata may differ too.
    Moved {
        from: Entry,
        to: Entry,
    },
    /// Only its metadata differs.
    Retagged {
        from: Entry,
        to: Entry,
    },
}

impl Change {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        <[_; 2]>::from(self.sides()).into_iter().flatten()
    }

    /// The entry as it was, and as it is.
    pub fn sides(&self) -> (Option<&Entry>, Option<&Entry>) {
        match self {
            Self::Added(entry) => (None, Some(entry)),
            Self::Removed(entry) => (Some(entry), None),
            Self::Corrected { from, to } | Self::Moved { from, to } | Self::Retagged { from, to } => {
                (Some(from), Some(to))
            }
        }
    }
}
