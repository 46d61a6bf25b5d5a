//! Judging each unit of one store.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use memrepo_adapters::{Adapter, Shape};
use memrepo_memory::format::{Draft, Fact, Identity, Kind, Metadata, stands_alone};
use memrepo_memory::history::pair_by_likeness;
use memrepo_memory::repo::{Placed, summary};
use memrepo_memory::screen::suspect;
use memrepo_memory::{RepoPath, Scope};

use crate::engine::contents::{Contents, Unit};
use crate::engine::notes::{NewLine, OpenFolder};
use crate::engine::store::{OpenStore, Role};
use crate::engine::{Cause, Context, Item, Report};
use crate::output::count;
use crate::shelf::Standing;
use crate::state::ledger::{Seen, State};
use crate::templates::SIGNATURE;

use super::matching::Matching;

/// One store being collected from.
pub struct Inlet<'a, 'c> {
    pub cx: &'a mut Context<'c>,
    pub adapter: &'static dyn Adapter,
    pub report: &'a mut Report,
    pub folder: Option<&'a OpenFolder>,
    pub shelf: usize,
    pub scope: Scope,
    pub may_collect: bool,
    /// The text that the store's template would write around the entries.
    pub framing: HashSet<Fact>,
    pub added: Vec<Placed>,
    pub identities: HashSet<Identity>,
}

impl Inlet<'_, '_> {
    /// `present` has every text of the site, with how often the harness's own files have it.
    pub fn read(mut self, store: &mut OpenStore, previous: &[Seen], present: &HashMap<Fact, usize>) -> Result<()> {
        let Some(contents) = &store.contents else { return Ok(()) };
        let matching = Matching::new(previous, contents);
        let is_reset = matching.is_reset(previous, contents) && store.role != Role::Copy;
        let replaced = if is_reset { HashMap::new() } else { self.pair(&matching, previous, &contents.units)? };
        let mut judged = Vec::with_capacity(contents.units.len());
        // A file by our name that shows no sign of us is somebody's own.
        let is_marked = store.is_ours()
            && (store.is_known
                || store.store.shape != Shape::Owned
                || !contents.framing.is_empty()
                || self.holds_known_text(contents)?);
        let mut follows_news = false;
        for (at, unit) in contents.units.iter().enumerate() {
            let prior = matching.prior[at].map(|index| previous[index]);
            let situation = Situation {
                store,
                prior,
                replaced: replaced.get(&at).map(|index| previous[*index]),
                recurs: present[&unit.key] > 1,
                is_marked,
                follows_news,
            };
            let added = self.added.len();
            judged.push(self.judge(unit, &situation)?);
            follows_news = self.added.len() > added;
        }
        self.commit_to_tip()?;

        let vanished = matching
            .vanished(previous)
            .filter(|index| !replaced.values().any(|paired| paired == index))
            .map(|index| previous[index]);
        let mut seen: Vec<Seen> = contents
            .framing
            .iter()
            .map(|key| Seen::new(*key, *key, State::Framing))
            .chain(judged.iter().copied())
            .collect();
        let memory = &mut store.memory;
        memory.reset = is_reset
            || (memory.reset
                && matching.prior.iter().flatten().all(|index| !previous[*index].unsure)
                && contents.framing.is_empty());
        if memory.reset {
            // A harness that was caught in mid-write, or an old copy put back, finds its entries remembered.
            let absent = (0..previous.len()).filter(|index| !matching.is_present[*index]);
            seen.extend(absent.map(|index| Seen { unsure: true, ..previous[index] }));
        } else if !contents.is_missing && store.role != Role::Unlisted {
            for lost in vanished.filter(|lost| !present.contains_key(&lost.key)) {
                memory.declined.insert(lost.fact);
                memory.gone.insert(lost.fact);
            }
        }
        for unit in &judged {
            memory.declined.remove(&unit.fact);
        }
        seen.retain(|seen| store.role != Role::Copy || !seen.state.is_ours());
        (memory.seen, store.judged) = (seen, judged);
        self.list_gone(store)
    }

    fn holds_known_text(&self, contents: &Contents) -> Result<bool> {
        for unit in contents.units.iter().filter(|unit| unit.kind.is_stated()) {
            if self.framing.contains(&unit.key) || !matches!(self.standing(unit.key)?, Standing::Unknown) {
                return Ok(true);
            }
        }
        Ok(contents.units.iter().all(|unit| unit.draft.is_none()))
    }

    fn standing(&self, fact: Fact) -> Result<Standing> {
        self.cx.shelves[self.shelf].standing(&self.scope, fact)
    }

    /// For each new unit that stands where an entry has gone, that entry's place among the previous.
    fn pair(&self, matching: &Matching, previous: &[Seen], units: &[Unit]) -> Result<HashMap<usize, usize>> {
        let mut pairs = HashMap::new();
        for [gone, came] in
            matching.gaps(previous, units).into_values().filter(|gap| gap.iter().all(|side| !side.is_empty()))
        {
            let (mut candidates, mut texts) = (Vec::new(), Vec::new());
            for index in gone {
                match self.standing(previous[index].fact)? {
                    Standing::Current(entry) if entry.kind == Kind::IndexLine => continue,
                    Standing::Current(entry) => texts.push(entry.text.clone()),
                    _ => texts.push(String::new()),
                }
                candidates.push(index);
            }
            let new: Vec<&str> = came.iter().filter_map(|at| Some(units[*at].draft.as_ref()?.text.as_str())).collect();
            let old: Vec<&str> = texts.iter().map(String::as_str).collect();
            pairs.extend(pair_by_likeness(&old, &new).into_iter().map(|(old, new)| (came[new], candidates[old])));
        }
        Ok(pairs)
    }

    fn judge(&mut self, unit: &Unit, situation: &Situation) -> Result<Seen> {
        let Situation { store, prior, is_marked, .. } = *situation;
        let draft = unit
            .draft
            .as_ref()
            .map(|draft| self.folder.map_or_else(|| draft.clone(), |folder| folder.links.draft_to_repo(draft)));
        let fact = if self.folder.is_some() { draft.as_ref().map_or(unit.key, Draft::fact) } else { unit.key };
        if let Some(prior) = prior {
            let state = match prior.state {
                State::Own if store.role == Role::Unlisted && !store.is_ours() => Some(State::Own),
                State::Own => match self.standing(prior.fact)? {
                    Standing::Current(_) | Standing::Removed => Some(State::Own),
                    Standing::Declined => Some(State::Ignored),
                    // The repo has been replaced by one that never had it.
                    Standing::Unknown => None,
                },
                State::Waiting | State::StaleEdit => None,
                settled => Some(settled),
            };
            if let Some(state) = state {
                return Ok(Seen::new(unit.key, prior.fact, state));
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
        Ok(Seen::new(unit.key, fact, state))
    }

    /// The table of cases for text that the ledger does not vouch for. The first that fits applies.
    fn judge_new(&mut self, unit: &Unit, mut draft: Draft, fact: Fact, situation: &Situation) -> Result<State> {
        let Situation { store, prior, replaced, recurs, is_marked, .. } = *situation;
        let path = &store.store.path;
        let standing = self.standing(fact)?;
        let identity = Identity::at(&self.inbox()?, &unit.sections, &draft.text, fact);
        // A reason belongs to the fact before it, even if another fact has the same one.
        let is_new_reason = situation.follows_news && draft.leans_on_previous();
        match &standing {
            Standing::Current(_) if is_new_reason => {}
            // "Status: done" under another heading is another fact.
            Standing::Current(_)
                if (recurs || !stands_alone(&draft.text))
                    && self.cx.shelves[self.shelf].tip.same_as(&self.inbox()?, &unit.sections, &draft)?.is_none()
                    && draft.kind != Kind::IndexLine
                    && !unit.sections.is_empty() => {}
            Standing::Current(_) => return Ok(if is_marked && prior.is_none() { State::Placed } else { State::Own }),
            _ if standing.is_past() && is_marked && store.goes_by_content() && prior.is_none() => {
                return Ok(State::Placed);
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
        let old = replaced.map(|old| self.standing(old.fact)).transpose()?;
        let is_stale_edit = prior.is_some_and(|prior| prior.state == State::StaleEdit)
            || old.as_ref().is_some_and(|old| !matches!(old, Standing::Current(_)));
        let shown = draft.markdown();
        let cause = suspect(&format!("{}\n{shown}", unit.sections.join("\n"))).map(Cause::Suspect);
        let cause = cause
            .or(standing.is_past().then_some(Cause::Stale))
            .or(is_stale_edit.then_some(Cause::StaleEdit))
            .or(unit.signed.then_some(Cause::EditedFraming));
        if let Some(folder) =
            self.folder.filter(|_| draft.kind == Kind::IndexLine && matches!(cause, None | Some(Cause::Stale)))
        {
            let line = NewLine { index: store, number: unit.line, draft: &draft, is_stale: cause.is_some() };
            return folder.collect_index_line(&line, self.cx, self.report);
        }
        if let Some(cause) = cause {
            let item = Item::held(path, unit.key.0, unit.line, cause, &draft.text);
            match self.cx.decided(item.id) {
                Some(true) => {}
                Some(false) => return Ok(State::Dropped),
                None => {
                    self.report.items.push(item);
                    return Ok(if is_stale_edit { State::StaleEdit } else { State::Waiting });
                }
            }
        }
        if draft.kind == Kind::IndexLine {
            // A link to one of the harness's own files means nothing in the repo.
            return Ok(State::Ignored);
        }
        draft.meta = learned_from(self.adapter.name(), &draft.meta);
        if let Some(Standing::Current(old)) = old {
            let dispute = old.dispute().map_or_else(|| old.id().to_string(), str::to_owned);
            draft.meta.set(Metadata::DISPUTED, &dispute);
            self.cx.shelves[self.shelf].tip.retag(&[old], |meta| meta.set(Metadata::DISPUTED, &dispute))?;
        }
        if self.identities.insert(identity) || is_new_reason {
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

    fn inbox(&self) -> Result<RepoPath> {
        if self.scope == Scope::User { RepoPath::learned(self.adapter.name()) } else { Ok(self.scope.memory_file()) }
    }

    fn commit_to_tip(&mut self) -> Result<()> {
        if self.added.is_empty() {
            return Ok(());
        }
        let inbox = self.inbox()?;
        let tip = &mut self.cx.shelves[self.shelf].tip;
        if let Some(folder) = self.folder {
            tip.open_project(&self.scope, &folder.checkout)?;
        }
        tip.add(&inbox, &self.added)?;
        // An entry that read back as something else would be collected again by every command.
        let held: HashSet<Fact> = tip.editable(&inbox)?.blocks().iter().map(|block| block.fact).collect();
        if let Some(placed) = self.added.iter().find(|placed| !held.contains(&placed.draft.fact())) {
            bail!(
                "the entry {:?} cannot be kept as one entry of {inbox}: reword it in the harness's file",
                summary(&placed.draft.text)
            );
        }
        *self.report.collected.entry(self.folder.map(|folder| folder.title.clone())).or_default() += self.added.len();
        Ok(())
    }

    /// Lists what the harness dropped, and forgets about drops whose entries have left the repo too.
    fn list_gone(&mut self, store: &mut OpenStore) -> Result<()> {
        let memory = &mut store.memory;
        memory.gone.retain(|fact| memory.declined.contains(fact));
        for fact in memory.declined.clone() {
            let Standing::Current(entry) = self.standing(fact)? else {
                memory.gone.remove(&fact);
                if !self.cx.is_elsewhere(self.shelf, &self.scope, fact)? {
                    memory.declined.remove(&fact);
                }
                continue;
            };
            let id = Item::id_of(&store.store.path, !fact.0);
            if entry.kind == Kind::IndexLine || entry.path.is_archived() || self.cx.decided(id).is_some() {
                memory.gone.remove(&fact);
            } else if memory.gone.contains(&fact) {
                let entries: Vec<_> = [entry.clone()].into_iter().chain(entry.explanations()).collect();
                self.report.items.push(Item::gone(id, &store.store.path, self.shelf, &entries));
            }
        }
        if memory.reset && !self.cx.refill {
            let lost = count(
                memory
                    .seen
                    .iter()
                    .filter(|seen| seen.unsure && matches!(seen.state, State::Own | State::Placed))
                    .count(),
                "entry",
                "entries",
            );
            self.report.warn(format!(
                "{} was reset. The repo still has its {lost}: `memrepo adapt` refills it",
                self.cx.app.show(&store.store.path)
            ));
        }
        Ok(())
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

#[derive(Clone, Copy)]
struct Situation<'a> {
    store: &'a OpenStore,
    /// What the ledger says of this text.
    prior: Option<Seen>,
    /// The entry that stood in its place.
    replaced: Option<Seen>,
    /// The harness has the same text again, here or in another file.
    recurs: bool,
    /// It stands in a file or block that we are known to have written.
    is_marked: bool,
    /// The unit before it has just been collected.
    follows_news: bool,
}
