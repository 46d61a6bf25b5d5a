//! Which text may enter the repo. Callers gather the evidence, ask [`decide`], and then act.

use memrepo_memory::screen::Suspicion;

use crate::report::Cause;

/// The way by which a text arrives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// An entry of a harness's file, which is judged by itself.
    File,
    /// A block of a project's note, which is merged with the repo's version.
    Note,
    Import,
}

/// What the repo knows of a text.
#[derive(Clone, Debug, PartialEq)]
pub enum InRepo {
    Never,
    Now,
    /// The same words with other brackets, as in this entry: `Freeze starts [until: 2031-05-01]`.
    WithOtherBrackets(String),
    /// The same, where all that the harness did to its own copy was to put off the last day.
    EndingEarlier,
    /// It was forgotten or corrected.
    Removed,
    /// It was collected, and `undo` gave it back.
    Declined,
    /// It was collected, and the commits that held it have been taken out of the history.
    Unwound,
}

/// What became of the entry that a text is an edit of.
#[derive(Clone, Debug, PartialEq)]
pub enum Replaced {
    StillThere,
    Removed,
    /// The repo has corrected it to this.
    CorrectedTo(String),
}

/// All that a verdict depends on.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub source: Source,
    pub in_repo: InRepo,
    pub replaces: Option<Replaced>,
    pub suspicion: Option<Suspicion>,
    /// Another of the user's repos has it, or had it.
    pub is_elsewhere: bool,
    /// It stands in a file or block that we wrote, and nothing says what we wrote there.
    pub may_be_ours: bool,
    /// It holds the signature of our own prose.
    pub is_signed: bool,
    /// It is about the user, and other people read the repo.
    pub is_personal: bool,
    /// It holds bytes that are not UTF-8.
    pub is_damaged: bool,
    /// Nothing is taken from there just now: the harness is excluded, or the repo is read-only or out of reach.
    pub is_paused: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The repo has it already.
    Known,
    /// We wrote it there.
    Ours,
    /// It belongs to another repo, and is never taken into this one.
    Ignore,
    /// It stays where it is, and is judged again next time.
    Wait(Obstacle),
    /// The user decides. An import, which has no review, leaves it out and says why.
    Hold(Cause),
    /// Its brackets update the repo's entry.
    Amend,
    Take,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Paused,
    Damaged,
}

impl Evidence {
    /// For sound text that replaces nothing.
    pub fn new(source: Source, in_repo: InRepo) -> Self {
        Self {
            source,
            in_repo,
            replaces: None,
            suspicion: None,
            is_elsewhere: false,
            may_be_ours: false,
            is_signed: false,
            is_personal: false,
            is_damaged: false,
            is_paused: false,
        }
    }
}

/// The first row that fits applies.
pub fn decide(text: &Evidence) -> Verdict {
    use Source::{File, Import, Note};
    use Verdict::{Amend, Hold, Ignore, Known, Ours, Take, Wait};

    match (text.source, &text.in_repo, &text.replaces, text.suspicion) {
        // With the ledger lost, "Lives in Oslo" in our own digest is no news, even if it has been forgotten since.
        (_, InRepo::Now | InRepo::Removed | InRepo::Declined, ..) if text.may_be_ours => Ours,
        // An import has no ledger to tell an edit of our preamble from a copy of it.
        (Import, ..) if text.is_signed => Ours,
        (_, InRepo::Now, ..) => Known,

        // A trusted team's "Releases go out on Tuesdays" is in every digest, and must not come back as the user's own.
        (File | Import, InRepo::Never, ..) if text.is_elsewhere => Ignore,
        // A note is rewritten from the repo's version, so a block that was ignored would be lost.
        (Note, InRepo::Never, _, None) if text.is_elsewhere => Hold(Cause::StaleEdit),

        _ if text.is_paused => Wait(Obstacle::Paused),
        // Taking it would change its bytes, and so what it says.
        _ if text.is_damaged => Wait(Obstacle::Damaged),
        (.., Some(suspicion)) => Hold(Cause::Suspect(suspicion)),

        // A note is merged, which settles its brackets too. And a later `until` contradicts nothing.
        (Note, InRepo::WithOtherBrackets(_), ..) | (_, InRepo::EndingEarlier, ..) => Amend,
        // `[port: 5432]` and `[port: 5433]` would have one id, so the two cannot stand as a dispute.
        (_, InRepo::WithOtherBrackets(known), ..) => Hold(Cause::Amends(known.clone())),

        // Importing again after an `undo` is the user's own wish.
        (Import, InRepo::Declined, ..) => Take,
        // A stale copy must not bring back what was forgotten or corrected.
        (_, InRepo::Removed | InRepo::Declined, ..) => Hold(Cause::Stale),
        // The record that it was forgotten may have gone with the commits that `git reset` took.
        (_, InRepo::Unwound, ..) => Hold(Cause::Unwound),
        // Nor may an edit of a stale copy: "Lives in Oslo, Norway" after "Lives in Oslo" was forgotten.
        (_, _, Some(Replaced::Removed), _) => Hold(Cause::StaleEdit),
        (_, _, Some(Replaced::CorrectedTo(now)), _) => Hold(Cause::Rival(now.clone())),

        _ if text.is_signed => Hold(Cause::EditedFraming),
        _ if text.is_personal => Hold(Cause::Personal),
        _ => Take,
    }
}

#[cfg(test)]
mod tests;
