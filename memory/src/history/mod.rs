//! A repo's history, read by entry.

mod abridge;
mod align;
mod changes;
mod forgotten;
mod lineage;
mod log;
mod removals;
pub(crate) mod renames;
mod scrubbed;

pub(crate) use align::Alignment;
pub use changes::{Files, changes, changes_by};
pub use forgotten::forgotten;
pub use lineage::Lineage;
pub use log::{Event, Record, Selection, Tally, Version};
pub use removals::{Departure, Removal, Removals};
pub use renames::{Renames, renamed_notes};
pub use scrubbed::Scrubbed;

pub use crate::format::Change;
pub use crate::repo::{Action, BEGUN, Message, REVERTS, Revision};
