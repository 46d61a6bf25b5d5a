//! Collecting from one store: what is new in it, and what has gone.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use memrepo_adapters::{Adapter, Shape};
use memrepo_memory::format::{Fact, Identity, Kind};
use memrepo_memory::history::pair_by_likeness;
use memrepo_memory::repo::{Placed, summary};
use memrepo_memory::{RepoPath, Scope};

use crate::engine::contents::{Contents, Unit};
use crate::engine::notes::OpenFolder;
use crate::engine::store::{OpenStore, Role};
use crate::engine::{Context, Item, Report};
use crate::output::count;
use crate::shelf::Standing;
use crate::state::ledger::{Seen, State};

use super::judge::Situation;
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
    /// The ledger's account of the store was made against this very repo.
    pub is_same_repo: bool,
    /// The text that the store's template would write around the entries.
    pub framing: HashSet<Fact>,
    pub added: Vec<Placed>,
    /// The place of each among `added`.
    pub identities: HashMap<Identity, usize>,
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

    pub(super) fn standing(&self, fact: Fact) -> Result<Standing> {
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

    pub(super) fn inbox(&self) -> Result<RepoPath> {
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
