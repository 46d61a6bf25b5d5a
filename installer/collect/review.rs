//! Putting questions to the user, and finding the answers that were given.

use memrepo_memory::format::EntryId;

use crate::report::{Item, Report};

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Keep,
    Drop,
    /// Nobody has decided yet.
    Pending,
}

/// The answers that this command was given.
#[derive(Default)]
pub struct Reviews(Vec<(EntryId, Answer)>);

impl Reviews {
    /// Each item with whether it is to be kept.
    pub fn answering(answers: impl Iterator<Item = (EntryId, bool)>) -> Self {
        Self(answers.map(|(item, keep)| (item, if keep { Answer::Keep } else { Answer::Drop })).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_answer_for(&self, item: &Item) -> bool {
        self.0.iter().any(|(id, _)| *id == item.id)
    }

    /// The answer for an item. One that has none is listed in `report`.
    pub fn ask(&self, item: Item, report: &mut Report) -> Answer {
        match self.0.iter().find(|(id, _)| *id == item.id) {
            Some((_, answer)) => *answer,
            None => {
                report.items.push(item);
                Answer::Pending
            }
        }
    }
}
