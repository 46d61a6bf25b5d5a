//! Collecting from one file: what is new in it, and what has gone.

mod judge;
mod known;
mod matching;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use memrepo_adapters::{Adapter, Shape};
use memrepo_memory::format::{Fact, Identity, Kind};
use memrepo_memory::history::pair_by_likeness;
use memrepo_memory::repo::{Placed, Snapshot, summary};
use memrepo_memory::{RepoPath, Scope};

use self::judge::Situation;
use self::matching::Matching;
use super::review::Answer;
use super::{Context, Terms};
use crate::native::contents::{Contents, Unit};
use crate::native::{FileKind, Harness, NativeFile, NativeFolder};
use crate::render::{copies, digest};
use crate::report::{Item, Notice, Report};
use crate::repos::{RepoId, Standing};
use crate::state::ledger::{Seen, State};

/// Every text in a harness's files, with how often its own files have it.
pub type Occurrences = HashMap<Fact, usize>;

pub fn occurrences(files: &[NativeFile]) -> Occurrences {
    let mut counts = Occurrences::new();
    for file in files {
        for unit in file.units() {
            *counts.entry(unit.key).or_default() += usize::from(!file.is_ours());
        }
    }
    counts
}

/// `folder` is the one whose index the file is.
pub(super) fn collect(
    cx: &mut Context,
    harness: &mut Harness,
    file: &mut NativeFile,
    folder: Option<&NativeFolder>,
    terms: Terms,
    occurrences: &Occurrences,
) -> Result<()> {
    if file.contents.is_none() {
        return Ok(());
    }
    let repo = folder.map_or(RepoId::OWN, |folder| folder.repo);
    let mut previous = as_last_seen(cx, harness, file)?;
    if file.kind != FileKind::Unlisted {
        let home = cx.repos[repo].name.clone().unwrap_or_default();
        if file.is_known && file.state.home != home {
            // The project has been routed to another repo. What the old one was given stays there.
            for seen in previous.iter_mut().filter(|seen| seen.state == State::Own) {
                seen.state = State::Ignored;
            }
        }
        file.state.home = home;
    }
    let collector = FileCollector {
        adapter: harness.adapter(),
        report: &mut harness.report,
        folder,
        repo,
        scope: folder.map_or(Scope::User, |folder| folder.scope.clone()),
        terms: Terms { is_paused: terms.is_paused || file.is_abandoned(), ..terms },
        framing: digest::framing_of(file, cx.for_rendering())?,
        added: Vec::new(),
        identities: HashMap::new(),
        cx,
    };
    collector.read(file, &previous, occurrences)
}

/// The file's units when it was last seen. A checksum, or a copy's note, tells what we wrote better than the ledger does.
fn as_last_seen(cx: &Context, harness: &Harness, file: &NativeFile) -> Result<Vec<Seen>> {
    let mut previous = file.state.seen.clone();
    if let Some(described) = &harness.layout.copies
        && file.kind == FileKind::Copy
    {
        previous.splice(0..0, copies::as_written(described, file, harness.adapter(), cx.for_rendering())?);
    }
    if let Some(contents) = &file.contents
        && let Some(vouched) = contents.vouched
    {
        previous.retain(|seen| !seen.state.is_ours());
        previous.splice(0..0, contents.as_written(vouched));
    }
    Ok(previous)
}

struct FileCollector<'a, 'c> {
    cx: &'a mut Context<'c>,
    adapter: &'static dyn Adapter,
    report: &'a mut Report,
    folder: Option<&'a NativeFolder>,
    repo: RepoId,
    scope: Scope,
    terms: Terms,
    /// The text that the file's template would write around the entries.
    framing: HashSet<Fact>,
    added: Vec<Placed>,
    /// The place of each among `added`.
    identities: HashMap<Identity, usize>,
}

impl FileCollector<'_, '_> {
    fn read(mut self, file: &mut NativeFile, previous: &[Seen], occurrences: &Occurrences) -> Result<()> {
        let Some(contents) = &file.contents else { return Ok(()) };
        let matching = Matching::new(previous, contents);
        let is_reset = matching.is_reset(previous, contents) && file.kind != FileKind::Copy;
        let replaced = if is_reset { HashMap::new() } else { self.pair(&matching, previous, &contents.units)? };
        let is_marked = self.is_marked(file, contents)?;
        let mut judged = Vec::with_capacity(contents.units.len());
        let mut follows_news = false;
        for (at, unit) in contents.units.iter().enumerate() {
            let situation = Situation {
                file,
                prior: matching.prior[at].map(|index| previous[index]),
                replaced: replaced.get(&at).map(|index| previous[*index]),
                recurs: occurrences[&unit.key] > 1,
                is_marked,
                follows_news,
            };
            let added = self.added.len();
            judged.push(self.judge(unit, &situation)?);
            follows_news = self.added.len() > added;
        }
        self.add_to_tip()?;

        let framing = contents.framing.iter().map(|key| Seen::new(*key, *key, State::Framing));
        let mut seen: Vec<Seen> = framing.chain(judged.iter().copied()).collect();
        let state = &mut file.state;
        let has_recovered =
            matching.prior.iter().flatten().any(|index| previous[*index].unsure) || !contents.framing.is_empty();
        state.reset = is_reset || (state.reset && !has_recovered);
        if state.reset {
            // A harness that was caught in mid-write, or an old copy put back, finds its entries remembered.
            let absent = (0..previous.len()).filter(|index| !matching.is_present[*index]);
            seen.extend(absent.map(|index| Seen { unsure: true, ..previous[index] }));
        } else if !contents.is_missing && file.kind != FileKind::Unlisted {
            let paired: HashSet<usize> = replaced.into_values().collect();
            for index in matching.vanished(previous).filter(|index| !paired.contains(index)) {
                let lost = previous[index];
                if !occurrences.contains_key(&lost.key) {
                    state.declined.insert(lost.fact);
                    state.gone.insert(lost.fact);
                }
            }
        }
        for unit in &judged {
            state.declined.remove(&unit.fact);
        }
        if file.kind == FileKind::Copy {
            seen.retain(|seen| !seen.state.is_ours());
        }
        state.seen = seen;
        file.judged = judged;
        self.list_gone(file)
    }

    /// Whether we are known to have written the file or block. One by our name that shows no sign of us is somebody's own.
    fn is_marked(&self, file: &NativeFile, contents: &Contents) -> Result<bool> {
        if !file.is_ours() {
            return Ok(false);
        }
        if file.is_known || file.spec.shape != Shape::Owned || !contents.framing.is_empty() {
            return Ok(true);
        }
        for unit in contents.units.iter().filter(|unit| unit.kind.is_stated()) {
            if self.framing.contains(&unit.key) || !matches!(self.standing(unit.key)?, Standing::Unknown) {
                return Ok(true);
            }
        }
        Ok(contents.units.iter().all(|unit| unit.draft.is_none()))
    }

    fn standing(&self, fact: Fact) -> Result<Standing> {
        self.cx.repos[self.repo].standing(&self.scope, fact)
    }

    fn is_elsewhere(&self, fact: Fact) -> Result<bool> {
        self.cx.repos.is_elsewhere(self.repo, &self.scope, fact)
    }

    fn tip(&mut self) -> &mut Snapshot {
        &mut self.cx.repos[self.repo].tip
    }

    /// For each new unit that stands where an entry has gone, that entry's place among the previous.
    fn pair(&self, matching: &Matching, previous: &[Seen], units: &[Unit]) -> Result<HashMap<usize, usize>> {
        let mut pairs = HashMap::new();
        for [gone, came] in matching.gaps(previous, units).into_values() {
            if gone.is_empty() || came.is_empty() {
                continue;
            }
            let mut candidates = Vec::new();
            for index in gone {
                match self.standing(previous[index].fact)? {
                    Standing::Current(entry) if entry.kind == Kind::IndexLine => {}
                    Standing::Current(entry) => candidates.push((index, entry.text.clone())),
                    _ => candidates.push((index, String::new())),
                }
            }
            let new: Vec<&str> = came.iter().filter_map(|at| Some(units[*at].draft.as_ref()?.text.as_str())).collect();
            let old: Vec<&str> = candidates.iter().map(|(_, text)| text.as_str()).collect();
            pairs.extend(pair_by_likeness(&old, &new).into_iter().map(|(old, new)| (came[new], candidates[old].0)));
        }
        Ok(pairs)
    }

    /// The file in the repo that new entries go to.
    fn inbox(&self) -> Result<RepoPath> {
        if self.scope == Scope::User { RepoPath::learned(self.adapter.name()) } else { Ok(self.scope.memory_file()) }
    }

    fn count_collected(&mut self, entries: usize) {
        self.report.count_collected(self.folder.map(|folder| folder.title.as_str()), entries);
    }

    fn add_to_tip(&mut self) -> Result<()> {
        if self.added.is_empty() {
            return Ok(());
        }
        let inbox = self.inbox()?;
        let tip = &mut self.cx.repos[self.repo].tip;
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
        self.count_collected(self.added.len());
        Ok(())
    }

    /// Lists what the harness dropped, and forgets about drops whose entries have left the repo too.
    fn list_gone(&mut self, file: &mut NativeFile) -> Result<()> {
        let state = &mut file.state;
        state.gone.retain(|fact| state.declined.contains(fact));
        for fact in state.declined.clone() {
            let Standing::Current(entry) = self.standing(fact)? else {
                state.gone.remove(&fact);
                if !self.is_elsewhere(fact)? {
                    state.declined.remove(&fact);
                }
                continue;
            };
            if entry.kind == Kind::IndexLine || entry.path.is_archived() {
                state.gone.remove(&fact);
            } else if state.gone.contains(&fact) {
                let entries: Vec<_> = [entry.clone()].into_iter().chain(entry.explanations()).collect();
                let item = Item::gone(&file.spec.path, !fact.0, self.repo, &entries);
                if self.cx.reviews.ask(item, self.report) != Answer::Pending {
                    state.gone.remove(&fact);
                }
            }
        }
        if state.reset && !self.cx.refill {
            let is_lost = |seen: &&Seen| seen.unsure && matches!(seen.state, State::Own | State::Placed);
            let entries = state.seen.iter().filter(is_lost).count();
            self.report.note(Notice::FileReset { file: file.spec.path.clone(), entries });
        }
        Ok(())
    }
}
