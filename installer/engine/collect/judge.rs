//! Judging one unit of a store.

use std::path::Path;

use anyhow::Result;
use memrepo_adapters::Shape;
use memrepo_memory::format::{Draft, Entry, Fact, Identity, Kind, Metadata, stands_alone};
use memrepo_memory::repo::Placed;
use memrepo_memory::screen::{redact, suspect};

use crate::engine::contents::{Unit, plain};
use crate::engine::digest::{Candidate, UNDER};
use crate::engine::notes::NewLine;
use crate::engine::store::{OpenStore, Role};
use crate::engine::{Cause, Item};
use crate::shelf::Standing;
use crate::state::ledger::{Seen, State};
use crate::templates::SIGNATURE;

use super::inlet::Inlet;
use super::known::{News, is_under, says_all};

impl Inlet<'_, '_> {
    pub(super) fn judge(&mut self, unit: &Unit, situation: &Situation) -> Result<Seen> {
        let Situation { store, prior, is_marked, .. } = *situation;
        let draft = unit
            .draft
            .as_ref()
            .map(|draft| self.folder.map_or_else(|| draft.clone(), |folder| folder.links.draft_to_repo(draft)));
        let fact = if self.folder.is_some() { draft.as_ref().map_or(unit.key, Draft::fact) } else { unit.key };
        let seen = |fact: Fact, state: State| Seen::new(unit.key, fact, state).saying(unit.draft.as_ref());
        if let Some(prior) = prior {
            if prior.state == State::Own && store.role == Role::Unlisted && !store.is_ours() {
                return Ok(Seen { unsure: false, ..prior });
            } else if let Some(state) = self.judge_again(unit, prior, &store.store.path)? {
                return Ok(seen(prior.fact, state));
            }
        }
        let is_recognised = is_marked && store.goes_by_content();
        let is_pointer = !store.is_known
            && matches!(store.store.shape, Shape::List { .. })
            && draft.as_ref().is_some_and(|draft| draft.text.starts_with(SIGNATURE));
        let state = match draft {
            _ if is_pointer || (self.framing.contains(&unit.key) && (is_marked || unit.signed)) => State::Framing,
            None if is_recognised || (is_marked && unit.kind == Kind::Frontmatter) => State::Framing,
            None if is_marked
                && unit.kind == Kind::IndexLine
                && matches!(self.standing(fact)?, Standing::Current(_)) =>
            {
                State::Placed
            }
            None => State::Ignored,
            Some(_) if unit.signed && store.store.shape == Shape::Markdown => State::Ignored,
            Some(draft) => self.judge_new(unit, draft, fact, situation)?,
        };
        Ok(seen(situation.origin().filter(|_| state == State::StaleEdit).unwrap_or(fact), state))
    }

    /// What a unit that the ledger lists is now, unless it must be judged anew.
    fn judge_again(&mut self, unit: &Unit, prior: Seen, path: &Path) -> Result<Option<State>> {
        if matches!(prior.state, State::Own | State::Placed | State::Dropped)
            && let Some(draft) = &unit.draft
            && draft.details().digest() != prior.details
            && matches!(self.standing(prior.fact)?, Standing::Current(entry) if !says_all(&entry, draft))
        {
            return Ok(None);
        }
        Ok(match prior.state {
            State::Own => match (self.standing(prior.fact)?, &unit.draft) {
                (Standing::Current(entry), _) if self.is_buried(&entry) => None,
                (Standing::Current(_) | Standing::Removed, _) => Some(State::Own),
                (Standing::Declined, _) => Some(State::Ignored),
                // Commits were taken back, and with them any record that it was forgotten.
                (Standing::Unknown, Some(draft))
                    if self.is_same_repo && !self.cx.is_elsewhere(self.shelf, &self.scope, prior.fact)? =>
                {
                    let cause = suspect(&draft.markdown()).map_or(Cause::Unwound, Cause::Suspect);
                    self.ask(Item::held(path, unit.key.0, unit.line, cause, &draft.text), State::Own)
                }
                // The repo has been replaced by one that never had it.
                (Standing::Unknown, _) => None,
            },
            State::Waiting | State::StaleEdit => None,
            settled => Some(settled),
        })
    }

    /// The state of a unit that needs a decision, which is `waiting` until it has one. `None` if it is to be kept.
    fn ask(&mut self, item: Item, waiting: State) -> Option<State> {
        match self.cx.decided(item.id) {
            Some(keep) => (!keep).then_some(State::Dropped),
            None => {
                self.report.items.push(item);
                Some(waiting)
            }
        }
    }

    /// The table of cases for text that the ledger does not vouch for. The first that fits applies.
    fn judge_new(&mut self, unit: &Unit, mut draft: Draft, fact: Fact, situation: &Situation) -> Result<State> {
        let Situation { store, prior, replaced, recurs, is_marked, .. } = *situation;
        let path = &store.store.path;
        let standing = self.standing(fact)?;
        let identity = Identity::at(&self.inbox()?, &unit.sections, &draft.text, fact);
        // A reason belongs to the fact before it, even if another fact has the same one.
        let is_new_reason = situation.follows_news && draft.leans_on_previous();
        let is_placed = prior.map_or(is_marked, |prior| prior.state == State::Placed);
        let is_unvouched = is_marked && store.goes_by_content() && prior.is_none();
        let mut news = None;
        match &standing {
            Standing::Current(_) if is_new_reason => {}
            // "Status: done" under another heading is another fact.
            Standing::Current(_)
                if (recurs || !stands_alone(&draft.text))
                    && self.cx.shelves[self.shelf].tip.same_as(&self.inbox()?, &unit.sections, &draft)?.is_none()
                    && draft.kind != Kind::IndexLine
                    && !unit.sections.is_empty() => {}
            Standing::Current(_) | Standing::Removed | Standing::Declined if is_unvouched => return Ok(State::Placed),
            Standing::Current(found) => {
                news = self.news(found, &draft, identity, !is_placed)?;
                if news.is_none() {
                    return Ok(if is_placed { State::Placed } else { State::Own });
                }
            }
            Standing::Unknown if self.cx.is_elsewhere(self.shelf, &self.scope, fact)? => {
                return Ok(if is_marked { State::Placed } else { State::Ignored });
            }
            _ => {}
        }
        if !self.may_collect {
            return Ok(State::Waiting);
        }
        if unit.damaged {
            self.report.note_damage(&self.cx.app.show(path), unit.line);
            return Ok(State::Waiting);
        }
        if let Some(News::Amends(known)) = &news {
            return self.amend(known, unit, draft, situation);
        }
        let old = replaced.map(|old| self.standing(old.fact)).transpose()?;
        let rival = situation.origin().map(|origin| self.heir(origin, &draft)).transpose()?.flatten();
        let is_stale_edit = prior.is_some_and(|prior| prior.state == State::StaleEdit)
            || old.as_ref().is_some_and(|old| !matches!(old, Standing::Current(_)));
        let shown = draft.markdown();
        let cause = suspect(&format!("{}\n{shown}", unit.sections.join("\n"))).map(Cause::Suspect);
        let cause = cause
            .or(standing.is_past().then_some(Cause::Stale))
            .or(is_stale_edit.then(|| rival.as_ref().map_or(Cause::StaleEdit, |now| Cause::Rival(quote(now)))))
            .or(unit.signed.then_some(Cause::EditedFraming))
            .or(self.is_personal(unit).then_some(Cause::Personal));
        if let Some(folder) =
            self.folder.filter(|_| draft.kind == Kind::IndexLine && matches!(cause, None | Some(Cause::Stale)))
        {
            let line = NewLine { index: store, number: unit.line, draft: &draft, is_stale: cause.is_some() };
            return folder.collect_index_line(&line, self.cx, self.report);
        }
        if let Some(cause) = cause {
            let item = Item::held(path, unit.key.0, unit.line, cause, &draft.text);
            if let Some(state) = self.ask(item, if is_stale_edit { State::StaleEdit } else { State::Waiting }) {
                return Ok(state);
            }
        }
        if draft.kind == Kind::IndexLine {
            // A link to one of the harness's own files means nothing in the repo.
            return Ok(State::Ignored);
        }
        draft.meta = learned_from(self.adapter.name(), &draft.meta);
        if let Some(News::Unheard(hidden)) = news {
            self.take_over(hidden, &mut draft)?;
        }
        if let Some(old) = rival {
            let dispute = old.dispute().map_or_else(|| old.id().to_string(), str::to_owned);
            draft.meta.set(Metadata::DISPUTED, &dispute);
            self.cx.shelves[self.shelf].tip.retag(&[old], |meta| meta.set(Metadata::DISPUTED, &dispute))?;
        }
        if let Some(twin) = self.identities.get(&identity).filter(|_| !is_new_reason) {
            let twin = &mut self.added[*twin].draft;
            if draft.details().add_within(&twin.details()) {
                // It amends the other, once that is in the repo.
                return Ok(State::Waiting);
            }
            twin.meta.unite(&draft.meta);
        } else {
            self.identities.insert(identity, self.added.len());
            self.added.push(Placed {
                sections: unit
                    .sections
                    .iter()
                    .filter(|section| !section.eq_ignore_ascii_case("index"))
                    .cloned()
                    .collect(),
                draft,
            });
        }
        Ok(State::Own)
    }

    fn is_personal(&self, unit: &Unit) -> bool {
        let entry = unit.draft.as_ref().filter(|draft| draft.kind.is_entry());
        self.folder.zip(entry).is_some_and(|(folder, entry)| folder.names_personal_note(&entry.text))
    }

    /// Other brackets on a known text. Both versions would have one id, so they cannot stand as a dispute.
    fn amend(&mut self, known: &Entry, unit: &Unit, mut draft: Draft, situation: &Situation) -> Result<State> {
        let suspicion = suspect(&draft.markdown()).map(Cause::Suspect);
        let is_edit = situation.prior.is_some_and(|prior| matches!(prior.state, State::Own | State::Placed));
        if suspicion.is_some() || !(is_edit && self.only_prolongs(known, &draft)) {
            let cause = suspicion.unwrap_or_else(|| Cause::Amends(quote(known)));
            let key = unit.key.0 ^ draft.details().digest();
            let item = Item::held(&situation.store.store.path, key, unit.line, cause, &plain(&draft));
            if let Some(state) = self.ask(item, State::Waiting) {
                return Ok(state);
            }
        }
        draft.meta = learned_from(self.adapter.name(), &draft.meta);
        let heading = draft.meta.get(UNDER).filter(|_| !is_under(known, &draft)).map(str::to_owned);
        draft.meta.remove(UNDER);
        let tip = &mut self.cx.shelves[self.shelf].tip;
        if let Some(heading) = heading {
            let mut moved = Draft { meta: known.meta.clone(), ..draft.clone() };
            moved.meta.restate(&draft.meta);
            moved.meta.remove(UNDER);
            tip.replace(known, &[])?;
            tip.add(
                &known.path,
                &[Placed { sections: heading.split(" / ").map(str::to_owned).collect(), draft: moved }],
            )?;
        } else {
            tip.restate(known, &draft)?;
        }
        *self.report.collected.entry(self.folder.map(|folder| folder.title.clone())).or_default() += 1;
        Ok(situation.prior.filter(|_| is_edit).map_or(State::Own, |prior| prior.state))
    }
}

/// The metadata of an entry that is being taken in from `source`, given what it came with.
pub fn learned_from(source: &str, found: &Metadata) -> Metadata {
    let conversation = found.get(Metadata::CONVERSATION).map(|id| format!("{source}:{id}"));
    let mut meta = Metadata::learned(Some(conversation.as_deref().unwrap_or(source)));
    if found.get(Metadata::ADDED).is_some() {
        meta.remove(Metadata::ADDED);
    }
    meta.unite(found);
    [Metadata::DISPUTED, Metadata::CONVERSATION].iter().for_each(|key| meta.remove(key));
    meta
}

/// An entry of the repo, as a reason for holding another names it.
fn quote(entry: &Entry) -> String {
    let mut draft = Candidate::of(entry).with_heading_inside().draft;
    draft.meta.remove(Metadata::DISPUTED);
    redact(&plain(&draft)).into_owned()
}

#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub store: &'a OpenStore,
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
}
