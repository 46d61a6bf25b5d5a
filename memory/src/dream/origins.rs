//! Which entries each result of a dream came from: as the agent marked them, or else as their words show.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::{Place, Problem, Rules, live_entries, place};
use crate::format::{Entry, Kind, Metadata, Piece, normalise, stands_alone};
use crate::history::Alignment;
use crate::repo::Snapshot;
use crate::wording::{Finder, Qualifiers, Stems, likeness, parts, sentences, share, stems};
use crate::{RepoPath, Scope};

/// The share of a sentence's words, in hundredths, from which another text is taken to say it.
pub(super) const MOSTLY: usize = 50;
/// The same for a paraphrase that has more to go by, such as standing in the same place.
const PARTLY: usize = 30;

/// The ids in `[from: 3f9a1c20 b2e47a11]`, which are taken out of `work`, by the entry that they stood on.
pub(super) fn take_marks(base: &Snapshot, work: &mut Snapshot) -> Result<BTreeMap<Place, Vec<String>>> {
    let mut marks: BTreeMap<Place, Vec<String>> = BTreeMap::new();
    let edited: Vec<RepoPath> = work.edited().cloned().collect();
    let before: Vec<u8> = base.documents(edited.iter())?.values().flat_map(|file| file.bytes().to_vec()).collect();
    let before = String::from_utf8_lossy(&before);
    let is_id = |word: &str| (4..=12).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_hexdigit());
    let ids = |value: &str| -> Vec<String> { parts(value).map(str::to_owned).collect() };
    // An entry may have had `[from: 2024]` all along.
    let is_mark = |(key, value): &(&str, &str)| {
        *key == "from" && ids(value).iter().all(|id| is_id(id)) && !before.contains(&format!("from: {value}"))
    };
    for (path, document) in work.documents(edited.iter())? {
        let bytes = document.rewrite(|index, block| {
            let mut text = String::new();
            for line in str::from_utf8(document.raw(block)).ok()?.split_inclusive('\n') {
                let (words, meta) = Metadata::split(line);
                let (found, rest): (Vec<_>, Vec<_>) = meta.pairs().partition(is_mark);
                if found.is_empty() {
                    text += line;
                    continue;
                }
                marks.entry((path.clone(), index)).or_default().extend(found.iter().flat_map(|(_, value)| ids(value)));
                text += format!("{words} {}", Metadata::from_iter(rest)).trim_end();
                text += &line[line.trim_end().len()..];
            }
            let is_marked = marks.contains_key(&(path.clone(), index));
            is_marked.then(|| vec![Piece { kind: block.kind, bytes: text.trim_end().into() }])
        });
        work.write(&path, bytes)?;
    }
    Ok(marks)
}

/// What became of an entry of the base.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    /// Its words are gone, so its results must say all that matters in them.
    Gone,
    /// The agent archived it, so its results may leave out whole sentences.
    Archived,
    Stands,
}

#[derive(Clone)]
pub(super) struct Link {
    pub was: Entry,
    pub fate: Fate,
    pub now: Entry,
}

/// The two versions of the files that a dream edited, block against block.
pub(super) struct Trace {
    pub old: Vec<Entry>,
    pub new: Vec<Entry>,
    /// Each entry that still has its words, as it was and as it is, in their old order.
    pub kept: Vec<[Entry; 2]>,
    /// The entries and index lines whose words are gone.
    pub gone: Vec<Entry>,
    /// The blocks of any kind whose words are new.
    pub written: Vec<Entry>,
    pub links: Vec<Link>,
    /// The new entries that come from a conversation, each with its source.
    pub lessons: BTreeMap<Place, String>,
}

impl Trace {
    pub fn of(base: &Snapshot, work: &Snapshot) -> Result<Self> {
        let blocks = |snapshot: &Snapshot| -> Result<Vec<Entry>> {
            let documents = snapshot.documents(work.edited())?;
            Ok(documents.iter().flat_map(|(path, document)| Entry::blocks_of(path, document)).collect())
        };
        let (old, new) = (blocks(base)?, blocks(work)?);
        let mut alignment = Alignment::by_text(&old, &new);
        alignment.pair_by(|block| block.kind.is_entry().then_some(block.fact));
        let (mut kept, mut gone) = (Vec::new(), Vec::new());
        for (was, partner) in old.iter().zip(&alignment.forward) {
            match partner {
                Some(now) if was.kind.is_entry() => kept.push([was.clone(), new[*now].clone()]),
                None if was.kind.is_stated() => gone.push(was.clone()),
                _ => {}
            }
        }
        let written = new.iter().zip(&alignment.backward).filter(|(_, partner)| partner.is_none());
        let written = written.map(|(block, _)| block.clone()).collect();
        Ok(Self { old, new, kept, gone, written, links: Vec::new(), lessons: BTreeMap::new() })
    }

    pub fn archived(&self) -> impl Iterator<Item = &[Entry; 2]> {
        self.kept.iter().filter(|[was, now]| now.path.is_archived() && !was.path.is_archived())
    }

    pub fn origins(&self, now: &Entry) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.now.index == now.index && link.now.path == now.path)
    }

    pub fn heirs(&self, was: &Entry) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.was.index == was.index && link.was.path == was.path)
    }

    fn link(&mut self, was: &Entry, now: &Entry) {
        let is_it = |other: &Entry| other.index == was.index && other.path == was.path;
        let fate = if self.gone.iter().any(is_it) {
            Fate::Gone
        } else if self.archived().any(|[other, _]| is_it(other)) {
            Fate::Archived
        } else {
            Fate::Stands
        };
        if !self.heirs(was).any(|link| place(&link.now) == place(now)) {
            self.links.push(Link { was: was.clone(), fate, now: now.clone() });
        }
    }

    /// Links the marked entries, and returns the marks that name no entry.
    pub fn follow_marks(&mut self, base: &Snapshot, marks: &BTreeMap<Place, Vec<String>>) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        let entries = if marks.is_empty() { Vec::new() } else { live_entries(base)? };
        let ids: Vec<_> = entries.iter().map(|entry| [entry.id(), entry.identity().id_in_note()]).collect();
        for now in self.new.clone() {
            for typed in marks.get(&place(&now)).into_iter().flatten() {
                let named = (0..entries.len()).filter(|at| ids[*at].iter().any(|id| id.matches(typed)));
                let named: Vec<&Entry> = named.map(|at| &entries[at]).collect();
                if named.is_empty() || named.iter().any(|entry| entry.fact != named[0].fact) {
                    problems
                        .push(Problem::at(&now, format!("is from `{typed}`, which is not one id in .dream/ids.md")));
                }
                for was in named {
                    self.link(was, &now);
                }
            }
        }
        Ok(problems)
    }

    /// Finds, for each sentence of an entry that is gone, the entry that says it now.
    pub fn find_heirs(&mut self, work: &Snapshot) -> Result<()> {
        let mut blocks = self.written.clone();
        blocks.retain(|block| block.kind != Kind::Frontmatter);
        // Giving an entry another's sources is a way to say that it stands for both.
        blocks.extend(self.kept.iter().filter(|[was, now]| was.meta != now.meta).map(|[_, now]| now.clone()));
        blocks.retain(|block| !block.path.is_archived() || self.written.iter().any(|it| place(it) == place(block)));
        let written = blocks.len();
        let taken: HashSet<Place> = blocks.iter().map(place).collect();
        blocks.extend(live_entries(work)?.into_iter().filter(|entry| !taken.contains(&place(entry))));
        let finder = Finder::of(blocks.iter().map(|block| block.text.as_str()));
        for was in self.gone.clone().iter().filter(|was| was.kind.is_entry()) {
            let all = sentences(&was.text);
            for sentence in &all {
                let own = stems(sentence);
                if self.heirs(was).any(|link| share(&own, &stems(&link.now.text)) >= MOSTLY) {
                    continue;
                }
                // A word or two are in many entries by chance.
                let least = if own.len() < 3 && all.len() > 1 { 100 } else { MOSTLY };
                let says_it = |at: &usize| {
                    let now = &blocks[*at];
                    let shared = share(&own, &finder.stems[*at]);
                    let is_in_reach = [was.path.scope(), Scope::User].contains(&now.path.scope());
                    is_in_reach
                        && if *at < written && now.fact != was.fact {
                            shared >= least
                        } else {
                            shared == 100 && repeats(was, sentence, now)
                        }
                };
                let rank = |at: &usize| {
                    let (now, theirs) = (&blocks[*at], &finder.stems[*at]);
                    let is_near = (now.path == was.path, now.headings == was.headings);
                    (
                        share(&own, theirs),
                        now.kind.is_entry(),
                        likeness(&stems(&was.text), theirs),
                        is_near,
                        Reverse(*at),
                    )
                };
                if let Some(at) = finder.near(&own).into_iter().filter(says_it).max_by_key(rank) {
                    self.link(was, &blocks[at]);
                }
            }
        }
        Ok(())
    }

    /// Finds, for each sentence of a new entry, the entry or the conversation that it was drawn from.
    pub fn find_origins(&mut self, base: &Snapshot, rules: &Rules) -> Result<()> {
        let mut entries: Vec<Entry> = self.gone.iter().filter(|was| was.kind.is_entry()).cloned().collect();
        entries.extend(self.archived().map(|[was, _]| was.clone()));
        let left = entries.len();
        entries.extend(live_entries(base)?);
        let finder = Finder::of(entries.iter().map(|entry| entry.text.as_str()));
        for now in self.written.clone().iter().filter(|now| now.kind.is_entry()) {
            let whole = stems(&now.text);
            let told = rules
                .conversations
                .iter()
                .map(|(source, text)| (now.source().as_ref() == Some(source), share(&whole, &stems(text)), source));
            let told = told.filter(|(is_cited, shared, _)| *shared >= if *is_cited { 1 } else { MOSTLY }).max();
            if let Some((true, _, source)) = told {
                self.lessons.insert(place(now), source.clone());
                continue;
            }
            for own in sentences(&now.text).iter().map(|sentence| stems(sentence)) {
                let known: Stems = self.origins(now).flat_map(|link| stems(&link.was.text)).collect();
                let rank = |at: &usize| {
                    let theirs = &finder.stems[*at];
                    (share(&own, theirs), *at < left, likeness(&own, theirs), Reverse(*at))
                };
                let is_drawn_on = |at: &usize| share(&own, &finder.stems[*at]) >= if *at < left { MOSTLY } else { 67 };
                if share(&own, &known) < MOSTLY
                    && let Some(at) = finder.near(&own).into_iter().filter(is_drawn_on).max_by_key(rank)
                {
                    self.link(&entries[at], now);
                }
            }
            if self.origins(now).next().is_some() {
                continue;
            } else if let Some((.., source)) = told {
                self.lessons.insert(place(now), source.clone());
                continue;
            }
            // A free paraphrase still shows by the brackets that the agent copied, or by standing under the same heading.
            let is_paraphrased = |at: &usize| {
                let was = &entries[*at];
                let is_in_place = was.path == now.path && was.headings == now.headings;
                let has_brackets = now.meta.get(Metadata::SOURCE).is_some() && was.source() == now.source();
                (has_brackets && self.heirs(was).next().is_none())
                    || (is_in_place && share(&whole, &finder.stems[*at]) >= PARTLY)
            };
            let rank =
                |at: &usize| (likeness(&whole, &finder.stems[*at]), Reverse(entries[*at].line.abs_diff(now.line)));
            if let Some(at) = (0..left).filter(is_paraphrased).max_by_key(rank) {
                self.link(&entries[at], now);
            }
        }
        Ok(())
    }
}

/// Whether an entry that was already there, and has every word of a sentence, says it. "Close the browser tabs" does not
/// say "Prefers tabs", and a line in the note on one person does not say the same line in the note on another.
fn repeats(was: &Entry, sentence: &str, now: &Entry) -> bool {
    let is_one_subject = was.identity().may_share_subject(now.identity())
        || (was.path.scope() != Scope::User && stands_alone(&was.text));
    let is_elsewhere = was.path == now.path && was.headings != now.headings && !stands_alone(&was.text);
    let own = Qualifiers::of(sentence, "");
    let is_alike = |theirs: &String| {
        let is_quoted = normalise(theirs).contains(&normalise(sentence));
        let is_narrower = !Qualifiers::of(theirs, "").lost_in(&own).is_empty() && was.source() == now.source();
        let is_opposite = Qualifiers::of(theirs, "").denies(&own);
        (is_quoted || likeness(&stems(sentence), &stems(theirs)) >= MOSTLY)
            && !is_opposite
            && (is_quoted || !is_narrower)
    };
    is_one_subject && !is_elsewhere && sentences(&now.text).iter().any(is_alike)
}
