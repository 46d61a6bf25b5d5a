//! Making the text that harnesses are given. Nothing here reads or writes their files.

pub mod briefing;
mod candidate;
pub mod changed;
pub mod copies;
pub mod digest;
pub mod gate;
mod outline;
pub mod templates;

pub use candidate::{Candidate, as_quoted, heading_of};
pub use gate::{Admitted, Escape, Gate, VERBATIM, admit_text};
pub use outline::shortened;

use crate::app::App;
use crate::repos::{RepoId, Repos};
use templates::Templates;

/// What text is rendered from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub app: &'a App,
    pub repos: &'a Repos,
    pub templates: &'a Templates,
}

impl<'a> Context<'a> {
    pub fn gate(self, repo: RepoId) -> Gate<'a> {
        Gate::new(&self.app.config, self.repos, repo)
    }
}
