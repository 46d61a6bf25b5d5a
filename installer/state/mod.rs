//! What memrepo keeps about this machine, in the user's state folder. Losing it loses no fact.

pub mod backups;
pub mod checkouts;
pub mod homes;
pub mod ledger;
pub mod notes;
pub mod partials;
pub mod recalled;
pub mod stamp;
pub mod watch;

/// Where `view` writes its page unless it is told otherwise.
pub fn page(state_dir: &std::path::Path) -> std::path::PathBuf {
    state_dir.join("view").join("memory.html")
}
