//! A repo's history, read by entry.

mod align;
mod changes;
mod removals;
mod revision;

pub(crate) use align::Alignment;
pub use align::pair_by_likeness;
pub use changes::{Change, Files, changes};
pub use removals::{Removal, Removals};
pub use revision::{Action, Message, Revision};
