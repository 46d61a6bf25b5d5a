//! Collecting from one file: what is new in it, and what has gone.

mod judge;
mod known;
mod layout;
mod losses;
mod matching;
mod refile;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use memrepo_adapters::{Adapter, Shape};
use memrepo_memory::format::{Draft, Entry, Fact, Frontmatter, Identity, Kind};
use memrepo_memory::repo::{Placed, Snapshot, summary};
use memrepo_memory::wording::{Neighbours, Rewrites, rewordings};
use memrepo_memory::{RepoPath, Scope};

use self::judge::Situation;
use self::losses::Lost;
use self::matching::Matching;
use super::loss::is_most;
use super::notes::LineEdits;
use super::{Context, Terms};
use crate::native::contents::{Contents, Unit};
use crate::native::{FileKind, Harness, NativeFile, NativeFolder};
use crate::render::{copies, digest};
use crate::report::Report;
use crate::repos::{RepoId, Standing};
use crate::state::ledger::{Seen, State};

/// What is known of a harness's files taken together.
#[derive(Default)]
pub struct Survey {
    /// Every text in each project's folder and outside those, with how often the harness's own files have it there.
    occurrences: HashMap<(Option<usize>, Fact), usize>,
    /// The notes that it has deleted. Where most of a folder or all of it went, that is a reset, and they are not here.
    deleted: HashSet<PathBuf>,
}

impl Survey {
    pub fn of(files: &[NativeFile]) -> Self {
        let mut survey = Self::default();
        let mut folders: HashMap<Option<&Path>, Vec<&NativeFile>> = HashMap::new();
        for file in files {
            for unit in file.units() {
                *survey.occurrences.entry((file.kind.folder(), unit.key)).or_default() += usize::from(!file.is_ours());
            }
            if !file.is_ours() && file.is_known && !file.state.reset {
                folders.entry(file.spec.path.parent()).or_default().push(file);
            }
        }
        for known in folders.into_values() {
            let mut gone = known.clone();
            gone.retain(|file| file.is_abandoned() && file.bytes.is_none() && !file.is_broken);
            let is_alone = matches!(gone[..], [only] if only.spec.path.parent().is_some_and(Path::is_dir));
            if (is_alone || gone.len() < known.len()) && !is_most(gone.len(), known.len()) {
                survey.deleted.extend(gone.iter().map(|file| file.spec.path.clone()));
            }
        }
        survey
    }
}

/// `folder` is the one whose index the file is.
pub(super) fn collect(
    cx: &mut Context,
    harness: &mut Harness,
    file: &mut NativeFile,
    folder: Option<&NativeFolder>,
    terms: Terms,
    survey: &Survey,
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
    let front = Frontmatter::at_start_of(&String::from_utf8_lossy(file.bytes.as_deref().unwrap_or_default()));
    let collector = FileCollector {
        is_told_as_apart: cx.apart.are_named_in(&front.to_string()),
        adapter: harness.adapter(),
        report: &mut harness.report,
        folder,
        repo,
        scope: folder.map_or(Scope::User, |folder| folder.scope.clone()),
        terms: Terms { is_paused: terms.is_paused || (file.is_abandoned() && file.bytes.is_some()), ..terms },
        framing: digest::framing_of(file, cx.for_rendering())?,
        added: Vec::new(),
        corrections: Vec::new(),
        line_edits: LineEdits::default(),
        identities: HashMap::new(),
        cx,
    };
    collector.read(file, &previous, survey)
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
    /// The file's frontmatter names a project that is excluded or routed.
    is_told_as_apart: bool,
    /// The text that the file's template would write around the entries.
    framing: HashSet<Fact>,
    /// Entries with their new wording. They are made together, since each edit parses the whole file again.
    corrections: Vec<(Entry, Draft)>,
    line_edits: LineEdits,
    added: Vec<Placed>,
    /// The place of each among `added`.
    identities: HashMap<Identity, usize>,
}

impl FileCollector<'_, '_> {
    fn read(mut self, file: &mut NativeFile, previous: &[Seen], survey: &Survey) -> Result<()> {
        let Some(contents) = &file.contents else { return Ok(()) };
        let matching = Matching::new(previous, contents);
        let is_deleted_master = file.state.is_master && contents.is_missing;
        let is_deleted_note = is_deleted_master || survey.deleted.contains(&file.spec.path);
        // Such an index loses every entry each time, and its order is that of the notes' times.
        let is_regenerated = self.folder.is_some_and(NativeFolder::is_index_regenerated);
        let mut replaced = self.pair(&matching, previous, &contents.units)?;
        let is_reset = matching.is_reset(previous, contents)
            && !is_regenerated
            && file.kind != FileKind::Copy
            && !is_deleted_note
            && !self.is_compacted(previous, contents)?
            && (file.is_ours() || !self.is_reworded(previous, &contents.units, &replaced)?);
        if is_reset {
            replaced.clear();
        }
        let is_reset = is_reset && !file.state.is_master;
        if is_regenerated {
            replaced.retain(|at, _| contents.units[*at].kind.is_entry());
        }
        let is_marked = self.is_marked(file, contents)?;
        let mut judged = Vec::with_capacity(contents.units.len());
        let mut follows_news = false;
        for (at, unit) in contents.units.iter().enumerate() {
            let situation = Situation {
                file,
                prior: matching.prior[at].map(|index| previous[index]),
                replaced: replaced.get(&at).map(|index| previous[*index]),
                recurs: survey.occurrences[&(file.kind.folder(), unit.key)] > 1,
                is_marked,
                follows_news,
            };
            if situation.recurs || self.is_being_corrected(&situation) {
                self.make_corrections()?;
            }
            let added = self.added.len();
            judged.push(self.judge(unit, &situation)?);
            follows_news = self.added.len() > added;
        }
        self.make_corrections()?;
        let mut lost = Lost::default();
        for (at, unit) in contents.units.iter().enumerate() {
            if matching.prior[at].is_none() && matches!(judged[at].state, State::Own) {
                lost.gained.extend(unit.draft.as_ref().map(|draft| draft.text.clone()));
            }
        }
        self.add_to_tip()?;

        let framing = contents.framing.iter().map(|key| Seen::new(*key, *key, State::Framing));
        let mut seen: Vec<Seen> = framing.chain(judged.iter().copied()).collect();
        let rewritten = self.lines_written_over(&contents.units, &judged, &matching)?;
        let is_ours = file.is_ours();
        let state = &mut file.state;
        let has_recovered =
            matching.prior.iter().flatten().any(|index| previous[*index].unsure) || !contents.framing.is_empty();
        state.reset = is_reset || (state.reset && !has_recovered);
        if state.reset {
            // A harness that was caught in mid-write, or an old copy put back, finds its entries remembered.
            let absent = (0..previous.len()).filter(|index| !matching.is_present[*index]);
            seen.extend(absent.map(|index| Seen { unsure: true, ..previous[index] }));
        } else if is_deleted_note || (!contents.is_missing && file.kind != FileKind::Unlisted && !is_regenerated) {
            let paired: HashSet<usize> = replaced.into_values().collect();
            let vanished = matching.vanished(previous).filter(|index| !paired.contains(index));
            for seen in vanished.map(|index| previous[index]) {
                // Codex's digest repeats its notes, which is no sign that a note's text has moved there.
                let is_in = |place| survey.occurrences.get(&(place, seen.key)).is_some_and(|own| *own > 0 || is_ours);
                let is_still_a_rule = state.is_master && self.cx.rules_elsewhere.contains(&seen.fact);
                if !is_in(file.kind.folder()) && !is_in(None) && !is_still_a_rule && !rewritten.contains(&seen.fact) {
                    lost.facts.insert(seen.fact);
                }
            }
            lost.had = previous.iter().filter(|seen| matches!(seen.state, State::Own | State::Placed)).count();
            lost.newest = previous.iter().rfind(|seen| seen.state == State::Own).map(|seen| seen.fact);
        }
        for unit in &judged {
            state.declined.remove(&unit.fact);
        }
        if file.kind == FileKind::Copy {
            seen.retain(|seen| !seen.state.is_ours());
        }
        state.seen = seen;
        file.judged = judged;
        self.settle_losses(file, &lost)?;
        self.refile(file, previous)?;
        self.follow_layout(file, previous)
    }

    /// The repo's lines for somebody else's notes, where the harness has put lines of its own. It did not delete those.
    fn lines_written_over(&self, units: &[Unit], judged: &[Seen], matching: &Matching) -> Result<HashSet<Fact>> {
        let mut lines = HashSet::new();
        for (at, unit) in units.iter().enumerate() {
            if unit.kind == Kind::IndexLine
                && matching.prior[at].is_none()
                && judged[at].state == State::Placed
                && let Some(note) =
                    self.folder.zip(unit.draft.as_ref()).and_then(|(folder, line)| folder.target_of(&line.text))
            {
                lines.extend(self.cx.repos[self.repo].tip.index_lines(&note)?.iter().map(|line| line.fact));
            }
        }
        Ok(lines)
    }

    /// Whether an index with none of its lines left was written anew, or emptied into notes, rather than lost.
    fn is_compacted(&self, previous: &[Seen], contents: &Contents) -> Result<bool> {
        if self.folder.is_none() || contents.is_missing {
            return Ok(false);
        }
        for seen in previous {
            if let Some(entry) = self.live_entry(seen.fact)?
                && self.in_a_note(&entry)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(!contents.units.is_empty())
    }

    /// Whether a file with none of its entries left still says most of them, with their names and numbers.
    /// A shared word is not enough here: "Lives in Lima" in a file from another profile corrects nothing.
    fn is_reworded(&self, previous: &[Seen], units: &[Unit], replaced: &HashMap<usize, usize>) -> Result<bool> {
        let mut still_said = 0;
        for (at, index) in replaced {
            if let Some(old) = self.live_entry(previous[*index].fact)?
                && let Some(new) = &units[*at].draft
            {
                still_said += usize::from(Rewrites::new(std::slice::from_ref(&new.text)).says(&old.text));
            }
        }
        Ok(2 * still_said > previous.iter().filter(|seen| seen.state != State::Framing).count())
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

    /// For each new unit that stands where an entry has gone and rewords it, that entry's place among the previous.
    fn pair(&self, matching: &Matching, previous: &[Seen], units: &[Unit]) -> Result<HashMap<usize, usize>> {
        let mut pairs = HashMap::new();
        let neighbours: Neighbours = units.iter().filter_map(|unit| Some(&*unit.draft.as_ref()?.text)).collect();
        for [gone, came] in matching.gaps(previous, units).into_values() {
            if gone.is_empty() || came.is_empty() {
                continue;
            }
            let mut candidates = Vec::new();
            for index in gone {
                match self.standing(previous[index].fact)? {
                    Standing::Current(entry) if entry.kind == Kind::IndexLine || entry.path.is_archived() => {}
                    Standing::Current(entry) if self.in_a_note(&entry)?.is_some() => {}
                    Standing::Current(entry) => candidates.push((index, entry.text.clone())),
                    // Its words are no longer known, so whatever stands there may be an edit of forgotten text.
                    _ => candidates.push((index, String::new())),
                }
            }
            let new: Vec<&str> = came.iter().filter_map(|at| Some(units[*at].draft.as_ref()?.text.as_str())).collect();
            let old: Vec<&str> = candidates.iter().map(|(_, text)| text.as_str()).collect();
            for (was, now) in rewordings(&old, &new, &neighbours) {
                pairs.insert(came[now], candidates[was].0);
            }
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
}
