//! A repo's history, read by entry.

mod abridge;
mod align;
mod changes;
mod lineage;
mod log;
mod removals;
pub(crate) mod renames;
mod revision;
mod undo;

pub(crate) use align::Alignment;
pub use align::pair_by_likeness;
pub use changes::{Change, Files, changes};
pub use lineage::Lineage;
pub use log::{Event, Record, Selection, Tally, Version};
pub use removals::{Departure, Removal, Removals};
pub use renames::{Renames, renamed_notes};
pub use revision::{Action, BEGUN, Message, Revision};
pub use undo::Replayed;
