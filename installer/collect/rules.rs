//! Which text may enter the repo, and what becomes of text that a harness has dropped.
//! Callers gather the evidence, ask [`decide`] or [`decide_loss`], and then act.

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
    /// The repo has it, and this harness is its only source.
    Own,
    /// The repo has it from the user or from another harness.
    Others,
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
    /// It reads "Forget that ...".
    pub asks_to_forget: bool,
    /// Another of the user's repos has it, or had it.
    pub is_elsewhere: bool,
    /// It stands in a file or block that we wrote, and nothing says what we wrote there.
    pub may_be_ours: bool,
    /// It holds the signature of our own prose.
    pub is_signed: bool,
    /// It is about the user, and other people read the repo.
    pub is_personal: bool,
    /// It is user-wide, and names a project that is excluded or routed.
    pub names_apart: bool,
    /// It stands in a file that the user writes by hand.
    pub is_in_master: bool,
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
    /// It takes the place of the entry that it is an edit of.
    Correct,
    /// It stands beside that entry, and both are flagged.
    Dispute,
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
            asks_to_forget: false,
            is_elsewhere: false,
            may_be_ours: false,
            is_signed: false,
            is_personal: false,
            names_apart: false,
            is_in_master: false,
            is_damaged: false,
            is_paused: false,
        }
    }
}

/// The first row that fits applies.
pub fn decide(text: &Evidence) -> Verdict {
    use Source::{File, Import, Note};
    use Verdict::{Amend, Correct, Dispute, Hold, Ignore, Known, Ours, Take, Wait};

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
        // "Forget that I use pnpm" is never a fact. The question is about the entry that it means.
        (File, .., Some(Suspicion::Order)) if text.asks_to_forget => Hold(Cause::Forget(None)),
        (.., Some(suspicion)) => Hold(Cause::Suspect(suspicion)),

        _ if text.names_apart => Hold(Cause::Apart),
        // A note is merged, which settles its brackets too. And a later `until` contradicts nothing.
        (Note, InRepo::WithOtherBrackets(_), ..) | (_, InRepo::EndingEarlier, ..) => Amend,
        // `[port: 5432]` and `[port: 5433]` would have one id, so the two cannot stand as a dispute.
        (_, InRepo::WithOtherBrackets(known), ..) => Hold(Cause::Amends(known.clone())),

        // Importing again after an `undo` is the user's own wish.
        (Import, InRepo::Declined, ..) => Take,
        // So is changing a rule back in their own file.
        (_, InRepo::Removed, Some(Replaced::Own), _) if text.is_in_master => Correct,
        // A stale copy must not bring back what was forgotten or corrected.
        (_, InRepo::Removed | InRepo::Declined, ..) => Hold(Cause::Stale),
        // The record that it was forgotten may have gone with the commits that `git reset` took.
        (_, InRepo::Unwound, ..) => Hold(Cause::Unwound),
        // Nor may an edit of a stale copy: "Lives in Oslo, Norway" after "Lives in Oslo" was forgotten.
        (_, _, Some(Replaced::Removed), _) => Hold(Cause::StaleEdit),
        (_, _, Some(Replaced::CorrectedTo(now)), _) => Hold(Cause::Rival(now.clone())),

        _ if text.is_signed => Hold(Cause::EditedFraming),
        _ if text.is_personal => Hold(Cause::Personal),
        // A harness may revise what it wrote. Between two authors no winner is picked.
        (_, _, Some(Replaced::Own), _) => Correct,
        (_, _, Some(Replaced::Others), _) => Dispute,
        _ => Take,
    }
}

/// All that is known of an entry that the repo has, and that a harness's file or note no longer does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Loss {
    /// The harness has it word for word in another file of the project.
    pub is_moved: bool,
    /// Text that the harness has just written says the same in other words.
    pub is_merged: bool,
    /// This harness is its only source.
    pub is_own: bool,
    /// Most of the store went at once.
    pub is_reset: bool,
    /// The file has a size limit, and the entry may have gone to make room.
    pub is_limited: bool,
    pub is_disputed: bool,
    /// It went before this command, and the ledger has a question about it.
    pub was_asked: bool,
    pub is_paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// The repo keeps one copy, where the harness has it now.
    Move,
    Archive,
    /// It stays in the repo, and `adapt` places it again.
    Reset,
    /// It stays in the repo, and is not placed there again.
    Evict,
    Ask,
}

/// The first row that fits applies.
pub fn decide_loss(loss: &Loss) -> Outcome {
    // A question that was once put is never answered for the user by archiving.
    let may_archive = loss.is_own && !loss.is_disputed && !loss.was_asked && !loss.is_paused;
    match loss {
        Loss { is_moved: true, is_paused: false, .. } => Outcome::Move,
        // Left in use, "Has a cat" would stand in every digest beside "Has a cat and a dog".
        Loss { is_merged: true, .. } if may_archive => Outcome::Archive,
        Loss { is_reset: true, .. } => Outcome::Reset,
        // Making room says nothing against a fact. And a dispute is a question already.
        Loss { is_limited: true, .. } | Loss { is_disputed: true, .. } => Outcome::Evict,
        _ if may_archive => Outcome::Archive,
        _ => Outcome::Ask,
    }
}

#[cfg(test)]
mod tests;
