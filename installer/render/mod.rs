//! Making the text that harnesses are given. Nothing here reads or writes their files.

pub mod briefing;
mod candidate;
pub mod copies;
pub mod digest;
mod outline;
pub mod templates;

pub use candidate::{Candidate, Gate, admit, admit_by, heading_of};
pub use outline::shortened;

use crate::app::App;
use crate::repos::Repos;
use templates::Templates;

/// What text is rendered from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub app: &'a App,
    pub repos: &'a Repos,
    pub templates: &'a Templates,
}
