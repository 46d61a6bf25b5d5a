//! One unit of a file: the evidence on it, and what is done about the verdict.

use anyhow::Result;
use memrepo_adapters::About;
use memrepo_adapters::Shape;
use memrepo_memory::dream;
use memrepo_memory::format::{Draft, Entry, Fact, Identity, Kind, Metadata, stands_alone};
use memrepo_memory::history::Change;
use memrepo_memory::repo::Placed;
use memrepo_memory::screen::{asks_to_forget, redact, suspect};
use memrepo_memory::wording::meant_by;

use super::FileCollector;
use super::known::{News, is_under, says_all};
use crate::collect::loss::is_own;
use crate::collect::notes::NewLine;
use crate::collect::review::Answer;
use crate::collect::rules::{Evidence, InRepo, Obstacle, Replaced, Source, Verdict, decide};
use crate::native::contents::{SIGNATURE, UNDER, Unit, plain};
use crate::native::{NativeFile, NativeFolder};
use crate::render::as_quoted;
use crate::report::{Cause, Item, Notice};
use crate::repos::Standing;
use crate::state::ledger::{Seen, State};

/// The metadata that names the folder of a project in which an entry was learned, if that is not its root.
const FOLDER: &str = "folder";

/// Where a unit stands in its file.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub file: &'a NativeFile,
    /// What the ledger says of this text.
    pub prior: Option<Seen>,
    /// The entry that stood in its place.
    pub replaced: Option<Seen>,
    /// The harness has the same text again, here or in another file.
    pub recurs: bool,
    /// It stands in a file or block that we are known to have written.
    pub is_marked: bool,
    /// The unit before it has just been collected.
    pub follows_news: bool,
}

impl Situation<'_> {
    /// The text that the unit is an edit of.
    fn origin(&self) -> Option<Fact> {
        self.replaced.or(self.prior.filter(|prior| prior.state == State::StaleEdit)).map(|seen| seen.fact)
    }

    /// The unit's state when the harness and the repo last agreed on it, if they did.
    fn agreed(&self) -> Option<State> {
        self.prior.map(|prior| prior.state).filter(|state| matches!(state, State::Own | State::Placed))
    }

    fn is_placed(&self) -> bool {
        self.prior.map_or(self.is_marked, |prior| prior.state == State::Placed)
    }

    /// It is in a file of ours, and no list says whether we wrote it.
    fn may_be_ours(&self) -> bool {
        self.is_marked && self.file.goes_by_content() && self.prior.is_none()
    }
}

/// A unit that says something, with what the repo has to do with it.
struct Case<'a> {
    unit: &'a Unit,
    situation: &'a Situation<'a>,
    /// In the repo's form.
    draft: Draft,
    fact: Fact,
    identity: Identity,
    /// Two entries can both end in "**Why:** the job rejects it". That explains the new entry above it, so it is no duplicate.
    is_new_reason: bool,
    /// What it adds to the entries that have its text.
    news: Option<News>,
    /// The entry that now stands for the one that it is an edit of.
    rival: Option<Entry>,
    /// The archive's copy of it, which it takes back into use.
    archived: Option<Entry>,
}

impl FileCollector<'_, '_> {
    pub(super) fn judge(&mut self, unit: &Unit, situation: &Situation) -> Result<Seen> {
        let draft = match (&unit.draft, self.folder) {
            (Some(draft), Some(folder)) => Some(folder.line_to_repo(draft)),
            (draft, _) => draft.clone(),
        };
        let fact = if self.folder.is_some() { draft.as_ref().map_or(unit.key, Draft::fact) } else { unit.key };
        let seen = |fact: Fact, state: State| Seen::new(unit.key, fact, state).saying(unit.draft.as_ref());
        if let Some(prior) = situation.prior {
            if prior.state == State::Own && situation.file.is_abandoned() {
                return Ok(Seen { unsure: false, ..prior });
            }
            if let Some(state) = self.still(unit, prior)? {
                return Ok(seen(prior.fact, state));
            }
        }
        let state = match draft {
            _ if self.is_framing(unit, situation) => State::Framing,
            None if situation.is_marked
                && unit.kind == Kind::IndexLine
                && matches!(self.standing(fact)?, Standing::Current(_)) =>
            {
                State::Placed
            }
            None => State::Ignored,
            // It is filed under its project by another step, and is judged here again if it loses its tag.
            Some(_) if !unit.projects.is_empty() => State::Waiting,
            Some(draft) if self.folder.is_some_and(|folder| folder.is_echo(&draft)) => State::Placed,
            Some(_) if unit.signed && situation.file.spec.shape == Shape::Markdown => State::Ignored,
            Some(draft) => self.judge_text(unit, draft, fact, situation)?,
        };
        // The ledger keeps a stale edit under the text that it is an edit of, which the file no longer has.
        let origin = if state == State::StaleEdit { situation.origin() } else { None };
        Ok(seen(origin.unwrap_or(fact), state))
    }

    /// The state of a unit that the ledger lists and that has not changed, unless it must be judged anew.
    fn still(&self, unit: &Unit, prior: Seen) -> Result<Option<State>> {
        if matches!(prior.state, State::Own | State::Placed | State::Dropped)
            && let Some(draft) = &unit.draft
            && draft.details().digest() != prior.details
            && matches!(self.standing(prior.fact)?, Standing::Current(entry) if !says_all(&entry, draft))
        {
            return Ok(None);
        }
        Ok(match prior.state {
            State::Own => match self.standing(prior.fact)? {
                Standing::Current(entry) if self.is_buried(&entry) => None,
                Standing::Current(_) | Standing::Removed => Some(State::Own),
                Standing::Declined => Some(State::Ignored),
                Standing::Unknown => None,
            },
            // What stayed behind when its project was routed is the harness's own again once `move` has taken it along.
            State::Ignored if self.folder.is_some() && unit.draft.is_some() => match self.standing(prior.fact)? {
                Standing::Current(_) => Some(State::Own),
                _ => Some(State::Ignored),
            },
            State::Waiting | State::StaleEdit => None,
            settled => Some(settled),
        })
    }

    /// Whether a unit is our own prose, or a heading or frontmatter of ours.
    fn is_framing(&self, unit: &Unit, situation: &Situation) -> bool {
        let Situation { file, is_marked, .. } = *situation;
        if self.framing.contains(&unit.key) && (is_marked || unit.signed) {
            return true;
        }
        match &unit.draft {
            // A list has no markers, so with the ledger lost only its signature tells our pointer.
            Some(draft) => !file.is_known && file.is_list() && draft.text.starts_with(SIGNATURE),
            None => is_marked && (file.goes_by_content() || unit.kind == Kind::Frontmatter),
        }
    }

    fn judge_text(&mut self, unit: &Unit, draft: Draft, fact: Fact, situation: &Situation) -> Result<State> {
        let mut case = Case {
            identity: Identity::at(&self.inbox()?, &unit.sections, &draft.text, fact),
            is_new_reason: situation.follows_news && draft.leans_on_previous(),
            unit,
            situation,
            draft,
            fact,
            news: None,
            rival: None,
            archived: None,
        };
        let evidence = self.evidence(&mut case)?;
        case.drop_our_escapes();
        let verdict = decide(&evidence);
        if let Some(folder) = self.folder
            && case.draft.kind == Kind::IndexLine
            && matches!(verdict, Verdict::Take | Verdict::Hold(Cause::Stale))
        {
            let is_stale = verdict != Verdict::Take;
            let line = NewLine {
                harness: self.adapter.name(),
                index: situation.file,
                number: unit.line,
                draft: &case.draft,
                is_stale,
            };
            return line.collect(folder, self.cx, &mut self.line_edits, self.report);
        }
        match verdict {
            Verdict::Ours => Ok(State::Placed),
            Verdict::Known => Ok(if situation.is_placed() { State::Placed } else { State::Own }),
            Verdict::Ignore => Ok(if situation.is_marked { State::Placed } else { State::Ignored }),
            // The ledger must go on saying that it was collected, or it would be news once the pause is over.
            Verdict::Wait(_) if evidence.in_repo == InRepo::Unwound => Ok(State::Own),
            Verdict::Wait(Obstacle::Paused) => Ok(State::Waiting),
            Verdict::Wait(Obstacle::Damaged) => {
                self.report.note(Notice::DamagedEntry { file: situation.file.spec.path.clone(), line: unit.line });
                Ok(State::Waiting)
            }
            Verdict::Hold(Cause::Forget(_)) => self.ask_to_forget(&case),
            Verdict::Hold(cause) => match self.cx.reviews.ask(case.item(cause), self.report) {
                Answer::Keep if evidence.in_repo == InRepo::Removed => self.bring_back(case),
                // With our signature it would reach no prompt. Without, it is another text than the file has.
                Answer::Keep if unit.signed => {
                    case.draft.text = case.draft.text.replace(SIGNATURE, "").trim().to_owned();
                    self.accept(case).map(|_| State::Dropped)
                }
                Answer::Keep => self.accept(case),
                Answer::Drop => Ok(State::Dropped),
                Answer::Pending => Ok(case.state_while_held(&evidence)),
            },
            Verdict::Correct => {
                if evidence.in_repo == InRepo::Removed {
                    self.cx.changed_back = Some(case.identity.fact);
                }
                self.correct(case)
            }
            Verdict::Amend | Verdict::Dispute | Verdict::Take => self.accept(case),
        }
    }

    /// Shows the entry that a request to forget means. Whatever the answer, the request itself is never saved.
    fn ask_to_forget(&mut self, case: &Case) -> Result<State> {
        let mut entries = dream::live_entries(self.tip())?;
        entries.retain(|entry| self.folder.is_none() || entry.path.scope() == self.scope);
        let meant = meant_by(&case.draft.text, &entries);
        let cause = Cause::Forget(meant.map(quote));
        // An answer holds only for the entry that was shown.
        let key = case.unit.key.0 ^ meant.map_or(0, |entry| entry.fact.0);
        let item = Item::held(&case.situation.file.spec.path, key, case.unit.line, cause, &case.draft.text);
        match (self.cx.reviews.ask(item, self.report), meant) {
            (Answer::Pending, _) => return Ok(State::Waiting),
            (Answer::Keep, Some(meant)) => {
                let copies: Vec<Entry> =
                    entries.iter().filter(|entry| entry.identity().same_as(meant.identity())).cloned().collect();
                let gone = self.tip().forget(&copies)?;
                self.cx.repos[self.repo].note_removal(&gone.into_iter().map(Change::Removed).collect::<Vec<_>>())?;
            }
            _ => {}
        }
        Ok(State::Dropped)
    }

    /// A value that the harness has changed back takes the place of its own correction, and disputes anybody else's.
    fn bring_back(&mut self, mut case: Case) -> Result<State> {
        self.make_corrections()?;
        case.rival = self.heir(case.fact, &case.draft)?.or(case.rival);
        match &case.rival {
            Some(later) if is_own(self.cx.app, self.adapter.name(), later) => self.correct(case),
            _ => self.accept(case),
        }
    }

    fn correct(&mut self, mut case: Case) -> Result<State> {
        let Some(old) = case.rival.take_if(|_| case.draft.kind.is_entry() && case.news.is_none()) else {
            return self.accept(case);
        };
        let mut draft = case.draft;
        draft.meta = self.as_learned(&draft.meta);
        draft.meta.remove(UNDER);
        for key in [Metadata::ABOUT, FOLDER] {
            draft.meta.add(key, old.meta.get(key).unwrap_or_default());
        }
        draft.meta.add(Metadata::DISPUTED, old.dispute().unwrap_or_default());
        self.corrections.push((old, draft));
        self.count_collected(1);
        // In a file of ours, the correction is written where the old entry was.
        Ok(if case.situation.file.is_ours() { State::Placed } else { State::Own })
    }

    /// Whether a unit stands for an entry whose correction has not been made yet.
    pub(super) fn is_being_corrected(&self, situation: &Situation) -> bool {
        let facts = [situation.prior, situation.replaced].map(|seen| seen.map(|seen| seen.fact));
        self.corrections.iter().any(|(old, _)| facts.contains(&Some(old.fact)))
    }

    pub(super) fn make_corrections(&mut self) -> Result<()> {
        self.line_edits.make(&mut self.cx.repos[self.repo].tip)?;
        let corrections = std::mem::take(&mut self.corrections);
        if corrections.is_empty() {
            return Ok(());
        }
        let changes = self.tip().correct_each(corrections)?;
        self.cx.repos[self.repo].note_removal(&changes)
    }

    fn evidence(&self, case: &mut Case) -> Result<Evidence> {
        let (unit, situation) = (case.unit, case.situation);
        let standing = self.standing(case.fact)?;
        let is_elsewhere = matches!(standing, Standing::Unknown) && self.is_elsewhere(case.fact)?;
        // An index line needs no question of its own, since it waits for its note.
        let was_collected =
            self.terms.is_same_repo && situation.agreed() == Some(State::Own) && case.draft.kind.is_entry();
        if situation.prior.is_none() && situation.file.is_known && !situation.may_be_ours() {
            case.archived = self.cx.repos[self.repo].revivable(&self.scope, case.fact)?;
        }
        let in_repo = match standing {
            _ if case.archived.is_some() => InRepo::Never,
            Standing::Current(found) => self.compare(case, &found)?,
            Standing::Removed => InRepo::Removed,
            Standing::Declined => InRepo::Declined,
            Standing::Unknown if was_collected && !is_elsewhere => InRepo::Unwound,
            Standing::Unknown => InRepo::Never,
        };
        let names_personal_note = |folder: &NativeFolder| {
            let entry = unit.draft.as_ref().filter(|draft| draft.kind.is_entry());
            entry.is_some_and(|entry| {
                folder.notes.iter().any(|note| entry.text.contains(&note.name) && folder.is_personal(note))
            })
        };
        let with_headings = format!("{}\n{}", unit.sections.join("\n"), case.draft.markdown());
        Ok(Evidence {
            replaces: self.replaced(case)?,
            suspicion: suspect(&with_headings).or_else(|| situation.file.secret_in(unit)),
            names_apart: self.folder.is_none() && (self.is_told_as_apart || self.cx.apart.are_named_in(&with_headings)),
            asks_to_forget: asks_to_forget(&case.draft.text),
            is_elsewhere,
            may_be_ours: situation.may_be_ours(),
            is_signed: unit.signed,
            // An entry of the index that names a note about the user is likely to sum it up.
            is_personal: self.folder.is_some_and(names_personal_note),
            is_in_master: situation.file.state.is_master,
            is_damaged: unit.damaged,
            is_paused: self.terms.is_paused,
            ..Evidence::new(Source::File, in_repo)
        })
    }

    /// How a unit stands to the repo, given that `found` has its text.
    fn compare(&self, case: &mut Case, found: &Entry) -> Result<InRepo> {
        if case.is_new_reason || self.is_about_something_else(case)? || self.is_new_to_index(case)? {
            return Ok(InRepo::Never);
        }
        if case.situation.may_be_ours() {
            return Ok(InRepo::Now);
        }
        case.news = self.news(found, &case.draft, case.identity, !case.situation.is_placed())?;
        Ok(match &case.news {
            None => InRepo::Now,
            Some(News::Unheard(_)) => InRepo::Never,
            Some(News::Amends(known))
                if case.situation.agreed().is_some() && self.only_prolongs(known, &case.draft) =>
            {
                InRepo::EndingEarlier
            }
            Some(News::Amends(known)) => InRepo::WithOtherBrackets(quote(known)),
        })
    }

    /// A harness's index arrives whole on other machines, so it is collected even where one of the notes says the same.
    fn is_new_to_index(&self, case: &Case) -> Result<bool> {
        if self.folder.is_none() || !case.draft.kind.is_entry() || case.situation.prior.is_some() {
            return Ok(false);
        }
        let (repo, index) = (&self.cx.repos[self.repo], self.scope.memory_file());
        // With no ledger, it may be an old copy of an entry that has been filed since.
        let is_filed = !case.situation.file.is_known && repo.removals()?.departure(&index, case.fact).is_some();
        Ok(repo.tip.find_in(&index, case.fact)?.is_none() && !is_filed)
    }

    /// "Status: done" under "Billing" is not the "Status: done" that the repo has under "Search".
    fn is_about_something_else(&self, case: &Case) -> Result<bool> {
        let sections = &case.unit.sections;
        let needs_heading = case.situation.recurs || case.draft.number.is_some() || !stands_alone(&case.draft.text);
        if !needs_heading || sections.is_empty() || case.draft.kind == Kind::IndexLine {
            return Ok(false);
        }
        Ok(self.cx.repos[self.repo].tip.same_as(&self.inbox()?, sections, &case.draft)?.is_none())
    }

    fn replaced(&self, case: &mut Case) -> Result<Option<Replaced>> {
        let Some(origin) = case.situation.origin() else { return Ok(None) };
        case.rival = self.heir(origin, &case.draft)?;
        if case.situation.replaced.is_some() && matches!(self.standing(origin)?, Standing::Current(_)) {
            let is_its_own = case.rival.as_ref().is_some_and(|old| is_own(self.cx.app, self.adapter.name(), old));
            return Ok(Some(if is_its_own { Replaced::Own } else { Replaced::Others }));
        }
        Ok(Some(case.rival.as_ref().map_or(Replaced::Removed, |now| Replaced::CorrectedTo(quote(now)))))
    }

    fn accept(&mut self, mut case: Case) -> Result<State> {
        if case.draft.kind == Kind::IndexLine {
            // A link to one of the harness's own files means nothing in the repo.
            return Ok(State::Ignored);
        }
        case.draft.meta = self.as_learned(&case.draft.meta);
        let is_rule = case.situation.file.state.is_master && self.cx.app.config.instructions;
        let filed = if is_rule { Some(About::Rule) } else { self.adapter.about_file(&case.situation.file.spec.path) };
        if let Some(tag) = filed.and_then(|filed| case.unit.about_tag(filed))
            && !case.situation.file.is_ours()
        {
            case.draft.meta.set(Metadata::ABOUT, tag);
        }
        if let Some(part) = self.folder.and_then(|folder| folder.part.as_ref())
            && case.rival.is_none()
            && case.news.is_none()
        {
            case.draft.meta.set(FOLDER, part);
        }
        self.tip().remove(case.archived.as_slice())?;
        match case.news.take() {
            Some(News::Amends(known)) => {
                self.amend(&known, case.draft)?;
                return Ok(case.situation.agreed().unwrap_or(State::Own));
            }
            Some(News::Unheard(hidden)) => self.take_over(hidden, &mut case.draft)?,
            None => {}
        }
        if let Some(old) = case.rival.take() {
            let dispute = old.dispute().map_or_else(|| old.id().to_string(), str::to_owned);
            case.draft.meta.set(Metadata::DISPUTED, &dispute);
            self.tip().retag(&[old], |meta| meta.set(Metadata::DISPUTED, &dispute))?;
        }
        Ok(self.add(case))
    }

    /// Queues a new entry, or gives its metadata to the one with the same identity that is queued already.
    fn add(&mut self, case: Case) -> State {
        if !case.is_new_reason
            && let Some(twin) = self.identities.get(&case.identity)
        {
            let twin = &mut self.added[*twin].draft;
            if case.draft.details().add_within(&twin.details()) {
                // It amends the other, once that is in the repo.
                return State::Waiting;
            }
            twin.meta.unite(&case.draft.meta);
            return State::Own;
        }
        self.identities.insert(case.identity, self.added.len());
        self.added.push(Placed { sections: case.unit.own_sections(), draft: case.draft });
        State::Own
    }

    /// Gives a known entry the brackets of `draft`. Another heading in them moves it.
    fn amend(&mut self, known: &Entry, mut draft: Draft) -> Result<()> {
        let heading = if is_under(known, &draft) { None } else { draft.meta.get(UNDER).map(str::to_owned) };
        draft.meta.remove(UNDER);
        if let Some(heading) = heading {
            let mut moved = Draft { meta: known.meta.clone(), ..draft.clone() };
            moved.meta.restate(&draft.meta);
            moved.meta.remove(UNDER);
            let sections = heading.split(" / ").map(str::to_owned).collect();
            self.tip().replace(known, &[])?;
            self.tip().add(&known.path, &[Placed { sections, draft: moved }])?;
        } else {
            self.tip().restate(known, &draft)?;
        }
        self.count_collected(1);
        Ok(())
    }
}

impl Case<'_> {
    /// We write `\@name` where a harness would import a file. In an edit, a backslash is ours if the old text had none.
    fn drop_our_escapes(&mut self) {
        let is_ours = match &self.rival {
            Some(old) => !old.text.contains(r"\@"),
            // Outside code, Markdown reads both forms alike.
            None => !self.draft.text.contains('`'),
        };
        if is_ours {
            self.draft.text = self.draft.text.replace(r" \@", " @");
            if self.draft.text.starts_with(r"\@") {
                self.draft.text.remove(0);
            }
        }
    }

    fn item(&self, cause: Cause) -> Item {
        let (file, unit) = (&self.situation.file.spec.path, self.unit);
        match self.news {
            // Each set of brackets is a question of its own.
            Some(News::Amends(_)) => {
                Item::held(file, unit.key.0 ^ self.draft.details().digest(), unit.line, cause, &plain(&self.draft))
            }
            _ => Item::held(file, unit.key.0, unit.line, cause, &self.draft.text),
        }
    }

    /// The state by which the ledger will give the same evidence next time.
    fn state_while_held(&self, evidence: &Evidence) -> State {
        match (&evidence.in_repo, &evidence.replaces) {
            (InRepo::Unwound, _) => State::Own,
            (InRepo::WithOtherBrackets(_) | InRepo::EndingEarlier, _) => State::Waiting,
            (_, Some(Replaced::Removed | Replaced::CorrectedTo(_))) => State::StaleEdit,
            _ => State::Waiting,
        }
    }
}

/// An entry of the repo, as a reason for holding another names it.
fn quote(entry: &Entry) -> String {
    let mut draft = as_quoted(entry);
    draft.meta.remove(Metadata::DISPUTED);
    redact(&plain(&draft)).into_owned()
}
