use super::InRepo::*;
use super::Verdict::*;
use super::*;

const SECRET: Suspicion = Suspicion::Secret("a token");

/// What is true of a text besides where it stands in the repo.
type Circumstance = fn(&mut Evidence);

const PLAIN: Circumstance = |_| {};
const SUSPECT: Circumstance = |text| text.suspicion = Some(SECRET);
const ELSEWHERE: Circumstance = |text| text.is_elsewhere = true;
const IN_OUR_FILE: Circumstance = |text| text.may_be_ours = true;
const IN_MASTER: Circumstance = |text| text.is_in_master = true;
const SIGNED: Circumstance = |text| text.is_signed = true;
const PERSONAL: Circumstance = |text| text.is_personal = true;
const DAMAGED: Circumstance = |text| text.is_damaged = true;
const PAUSED: Circumstance = |text| text.is_paused = true;
const EDITS_OWN: Circumstance = |text| text.replaces = Some(Replaced::Own);
const EDITS_OTHERS: Circumstance = |text| text.replaces = Some(Replaced::Others);
const FORGETS: Circumstance = |text| (text.asks_to_forget, text.suspicion) = (true, Some(Suspicion::Order));
const EDITS_REMOVED: Circumstance = |text| text.replaces = Some(Replaced::Removed);
const EDITS_CORRECTED: Circumstance = |text| text.replaces = Some(Replaced::CorrectedTo("new".into()));

/// The verdicts for a file, a note and an import.
fn verdicts(in_repo: &InRepo, circumstances: &[Circumstance]) -> [Verdict; 3] {
    [Source::File, Source::Note, Source::Import].map(|source| {
        let mut evidence = Evidence::new(source, in_repo.clone());
        for circumstance in circumstances {
            circumstance(&mut evidence);
        }
        decide(&evidence)
    })
}

fn always(verdict: Verdict) -> [Verdict; 3] {
    [verdict.clone(), verdict.clone(), verdict]
}

#[test]
fn the_rules_for_a_file_a_note_and_an_import() {
    let other_brackets = || WithOtherBrackets("old".into());
    let amends = || Hold(Cause::Amends("old".into()));
    let secret = || Hold(Cause::Suspect(SECRET));
    let order = || Hold(Cause::Suspect(Suspicion::Order));
    #[rustfmt::skip]
    let table: [(InRepo, &[Circumstance], [Verdict; 3]); 31] = [
        (Never,            &[PLAIN],                   always(Take)),
        (Never,            &[IN_OUR_FILE],             always(Take)),
        (Never,            &[EDITS_OWN],               always(Correct)),
        (Never,            &[EDITS_OTHERS],            always(Dispute)),
        (Never,            &[FORGETS],                 [Hold(Cause::Forget(None)), order(), order()]),
        (Removed,          &[IN_MASTER, EDITS_OWN],    always(Correct)),
        (Removed,          &[IN_MASTER],               always(Hold(Cause::Stale))),
        (Now,              &[PLAIN],                   always(Known)),
        (Now,              &[PAUSED, SUSPECT],         always(Known)),
        (Now,              &[IN_OUR_FILE],             always(Ours)),
        (Removed,          &[IN_OUR_FILE],             always(Ours)),
        (Declined,         &[IN_OUR_FILE],             always(Ours)),
        (Never,            &[SIGNED],                  [Hold(Cause::EditedFraming), Hold(Cause::EditedFraming), Ours]),
        (Never,            &[ELSEWHERE],               [Ignore, Hold(Cause::StaleEdit), Ignore]),
        (Never,            &[ELSEWHERE, SUSPECT],      [Ignore, secret(), Ignore]),
        (Never,            &[PAUSED, DAMAGED],         always(Wait(Obstacle::Paused))),
        (Never,            &[DAMAGED, SUSPECT],        always(Wait(Obstacle::Damaged))),
        (Never,            &[SUSPECT],                 always(secret())),
        (Removed,          &[SUSPECT],                 always(secret())),
        (EndingEarlier,    &[SUSPECT],                 always(secret())),
        (other_brackets(), &[SUSPECT],                 always(secret())),
        (other_brackets(), &[PLAIN],                   [amends(), Amend, amends()]),
        (EndingEarlier,    &[PLAIN],                   always(Amend)),
        (Removed,          &[PLAIN],                   always(Hold(Cause::Stale))),
        (Removed,          &[ELSEWHERE],               always(Hold(Cause::Stale))),
        (Declined,         &[PLAIN],                   [Hold(Cause::Stale), Hold(Cause::Stale), Take]),
        (Unwound,          &[PLAIN],                   always(Hold(Cause::Unwound))),
        (Never,            &[EDITS_REMOVED],           always(Hold(Cause::StaleEdit))),
        (Never,            &[EDITS_CORRECTED],         always(Hold(Cause::Rival("new".into())))),
        (Never,            &[EDITS_REMOVED, PERSONAL], always(Hold(Cause::StaleEdit))),
        (Never,            &[PERSONAL],                always(Hold(Cause::Personal))),
    ];
    for (row, (in_repo, circumstances, expected)) in table.iter().enumerate() {
        assert_eq!(verdicts(in_repo, circumstances), *expected, "row {}", row + 1);
    }
}

#[test]
fn nothing_suspect_damaged_or_forgotten_enters_unasked_whatever_else_is_true() {
    let others = [PLAIN, ELSEWHERE, IN_OUR_FILE, SIGNED, PERSONAL, PAUSED, EDITS_OWN, EDITS_REMOVED];
    let standings = [Never, Now, WithOtherBrackets("old".into()), EndingEarlier, Removed, Declined, Unwound];
    let barred = standings.iter().flat_map(|in_repo| [(in_repo, SUSPECT), (in_repo, DAMAGED)]);
    for (in_repo, bar) in barred.chain([(&Removed, PLAIN), (&Unwound, PLAIN)]) {
        for (one, another) in others.iter().flat_map(|one| others.map(|another| (*one, another))) {
            let verdicts = verdicts(in_repo, &[bar, one, another]);
            let enters = |verdict: &Verdict| [Take, Amend, Correct, Dispute].contains(verdict);
            assert!(!verdicts.iter().any(enters), "{in_repo:?}: {verdicts:?}");
        }
    }
}

#[test]
fn the_rules_for_what_a_harness_has_dropped() {
    let others = Loss::default();
    let own = Loss { is_own: true, ..others };
    for (loss, outcome) in [
        (own, Outcome::Archive),
        (others, Outcome::Ask),
        (Loss { is_moved: true, is_reset: true, was_asked: true, ..others }, Outcome::Move),
        (Loss { is_merged: true, is_limited: true, ..own }, Outcome::Archive),
        (Loss { is_merged: true, is_limited: true, ..others }, Outcome::Evict),
        (Loss { is_limited: true, ..own }, Outcome::Evict),
        (Loss { is_limited: true, was_asked: true, ..others }, Outcome::Evict),
        (Loss { is_reset: true, ..own }, Outcome::Reset),
        (Loss { is_disputed: true, ..own }, Outcome::Evict),
        (Loss { was_asked: true, is_merged: true, ..own }, Outcome::Ask),
        (Loss { is_paused: true, is_moved: true, ..own }, Outcome::Ask),
    ] {
        assert_eq!(decide_loss(&loss), outcome, "{loss:?}");
    }
}
