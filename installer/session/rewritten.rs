//! Following a remote whose history was rewritten, in the repo, the harnesses and the state folder.

use anyhow::Result;
use memrepo_memory::exchange::Exchanged;

use super::Session;
use crate::repos::RepoId;
use crate::state::{self, backups};

impl Session<'_> {
    /// Does nothing if the remote has lost no commit. The repos must hold no uncommitted edits.
    pub fn take_remote(&mut self, at: RepoId, done: &mut Exchanged) -> Result<()> {
        let fetch = |session: &Self| {
            let repo = session.repos[at].repo()?;
            session.app.remote_of(repo)?.map_or(Ok(None), |remote| remote.replacement(repo))
        };
        let Some(mut replacement) = self.without_locks(fetch)?? else { return Ok(()) };

        // The harnesses give up the scrubbed text first, while the old history can still tell which that is.
        replacement.bridge(self.repos[at].repo()?)?;
        self.repos[at].reload()?;
        self.collect()?;
        self.adapt()?;

        let dropped = replacement.follow(self.repos[at].repo()?, done)?;
        self.repos[at].reload()?;
        backups::remove_quoting(&self.app.state_dir, &dropped);
        _ = std::fs::remove_file(state::page(&self.app.state_dir));
        self.app.out.say(format!(
            "{} now has the remote's rewritten history, and the old one is gone from this machine.",
            self.app.show(&self.repos[at].root)
        ));
        self.collect()
    }
}
