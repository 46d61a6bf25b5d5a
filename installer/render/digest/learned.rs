//! Which of the entries that harnesses have learned belong in every prompt. Each needs a reason to enter.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use memrepo_adapters::{About, Adapter, Shape};
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Entry, Fact, Kind, filler, link};
use memrepo_memory::screen::withheld;

use crate::app::routing::{self, ExcludedPlaces};
use crate::native::{Harness, voice};
use crate::render::{Candidate, Context};
use crate::report::Reason;
use crate::repos::RepoId;
use crate::state::ledger::State;

/// The longest entry of a list of facts, in characters. A list of rules under one bullet counts line by line.
const SHORT: usize = 400;
const LONGEST: usize = 1200;
/// A section above this many bytes is a document, unless it is nothing but short entries.
const SMALL_SECTION: usize = 1500;
const TOPICS_BYTES: usize = 160;

/// The candidates of one `learned/` file.
#[derive(Default)]
pub struct Learned {
    pub user: Vec<Candidate>,
    pub other: Vec<Candidate>,
    /// A line on what its documents cover, so that a model has a reason to search.
    pub topics: Option<Candidate>,
}

/// The paths and remotes that tie a text to one project.
pub struct Places<'a> {
    pub apart: ExcludedPlaces<'a>,
    checkouts: Vec<String>,
}

impl<'a> Places<'a> {
    pub fn of(cx: Context<'a>, checkouts: &[memrepo_memory::project::Checkout]) -> Self {
        let home = crate::app::resolved(&cx.app.env.home);
        let mut spellings = Vec::new();
        for checkout in checkouts.iter().filter(|checkout| checkout.is_git && checkout.root != home) {
            spellings.extend(routing::spellings_of(cx.app, &checkout.root));
            spellings.extend(checkout.addresses().iter().map(|remote| remote.to_lowercase()));
        }
        Self { apart: ExcludedPlaces::and_routed(cx.app, checkouts), checkouts: spellings }
    }

    pub fn are_named_in(&self, text: &str) -> bool {
        text.contains(['/', '\\']) && (routing::names_any(text, &self.checkouts) || self.apart.are_named_in(text))
    }
}

impl Learned {
    pub fn of(cx: Context, path: &RepoPath, places: &Places, harnesses: &[Harness]) -> Result<Self> {
        let Some(document) = cx.repos.own().tip.document(path)? else { return Ok(Self::default()) };
        let harness = path.learned_from().unwrap_or_default();
        let adapter = memrepo_adapters::adapter(harness);
        let agents = voice::agents_blocks(document.blocks(), adapter.is_some_and(|own| own.writes_as_itself()), 1);
        let candidates = Candidate::all_in(cx.gate(RepoId::OWN), path, &document);
        let sections = Section::all_in(candidates.iter().filter_map(Candidate::entry));

        let in_files = about_own_files(harnesses, harness);
        let mut learned = Self::default();
        let mut covered = Vec::new();
        let mut is_profile = false;
        for mut candidate in candidates {
            let Some(entry) = candidate.entry().cloned() else { continue };
            let tag = About::from_tag(&entry.meta);
            let filed = in_files.get(&entry.fact).copied().or_else(|| filed_as(adapter, &entry));
            let is_document = filed.is_none() && sections.get(&Section::key(&entry)).is_some_and(Section::is_document);
            let with_lead_in = format!("{}\n{}", candidate.heading.as_deref().unwrap_or_default(), entry.text);
            let is_one_projects = || voice::is_one_projects(&with_lead_in);
            let is_of_an_agent = || voice::is_of_an_agent(&entry.text);
            let reason = match (tag, filed) {
                _ if places.apart.are_named_in(&entry.text) => Some(Reason::OneProjects),
                _ if places.are_named_in(&with_lead_in) => Some(Reason::OneProjects),
                _ if filler::follows_a_gap(&document, entry.index) => Some(Reason::Incomplete),
                (Some(About::Rule), _) => agents[entry.index].then_some(Reason::AgentsOwn),
                _ if has_dead_link(cx, &entry) => Some(Reason::TooLong),
                (Some(About::User | About::Other), _) => None,
                (Some(_), _) | (_, Some(About::Agent)) => Some(Reason::AgentsOwn),
                _ if agents[entry.index] => Some(Reason::AgentsOwn),
                (_, None) if cx.repos.own().tip.ask_once(("an agent's", &entry.text), is_of_an_agent) => {
                    Some(Reason::AgentsOwn)
                }
                _ if cx.repos.own().tip.ask_once(("one project's", &with_lead_in), is_one_projects) => {
                    Some(Reason::OneProjects)
                }
                _ if is_document || !is_short(&entry) || entry.leans_on_previous() => Some(Reason::TooLong),
                _ => None,
            };
            let is_topic = candidate.barred().is_none() && reason.is_some_and(|reason| reason != Reason::OneProjects);
            if is_topic && !agents[entry.index] && About::of_headings(&entry.headings.sections).is_none() {
                covered.push(entry);
            }
            reason.into_iter().for_each(|reason| candidate.bar(reason));
            // What is given together goes into one list.
            if !candidate.is_tied {
                is_profile = tag.or(filed).map_or(adapter.is_some_and(|own| own.lists_user_facts()), |about| {
                    matches!(about, About::User | About::Rule)
                });
            }
            let list = if is_profile { &mut learned.user } else { &mut learned.other };
            list.push(candidate);
        }
        let given = learned.user.iter().filter(|candidate| candidate.barred().is_none()).filter_map(Candidate::entry);
        let profile: HashSet<_> = given.map(|entry| entry.headings.sections.first()).collect();
        covered.retain(|entry| !profile.contains(&entry.headings.sections.first()));
        learned.topics = topics(harness, &covered);
        Ok(learned)
    }
}

/// What a harness's files on this machine say about its entries, for those that have no `about`.
fn about_own_files(harnesses: &[Harness], name: &str) -> HashMap<Fact, About> {
    let mut known = HashMap::new();
    for harness in harnesses.iter().filter(|harness| harness.adapter().name() == name) {
        for file in &harness.record.files {
            let mut own = file.state.seen.iter().filter(|seen| seen.state == State::Own).peekable();
            let is_native = own.peek().is_some()
                && file
                    .state
                    .seen
                    .iter()
                    .all(|seen| seen.state != State::Framing || matches!(file.shape, Shape::List { .. }));
            if is_native && let Some(about) = harness.adapter().about_file(&file.path) {
                known.extend(own.map(|seen| (seen.fact, about)));
            }
        }
    }
    known
}

fn filed_as(adapter: Option<&dyn Adapter>, entry: &Entry) -> Option<About> {
    let headings = &entry.headings.sections;
    adapter.map_or_else(|| About::of_headings(headings), |adapter| adapter.about_headings(headings))
}

pub(super) fn is_short(entry: &Entry) -> bool {
    let points = entry.text.lines().collect::<Vec<_>>();
    let points = points.chunk_by(|_, next| !next.trim_start().starts_with(['-', '*']));
    let longest = points.map(|lines| lines.iter().map(|line| line.trim().chars().count()).sum::<usize>()).max();
    !matches!(entry.kind, Kind::Code | Kind::Table)
        && longest.unwrap_or_default() <= SHORT
        && entry.text.chars().count() <= LONGEST
}

/// A link to one of the harness's own files, which no other agent can open.
fn has_dead_link(cx: Context, entry: &Entry) -> bool {
    let is_dead = |target: &str| {
        let is_path = (target.contains('/') || target.ends_with(".md")) && !target.contains("..");
        is_path && link::resolve(target, |path| cx.repos.own().tip.exists(path)).is_none()
    };
    let is_only_a_pointer = entry.text.starts_with("See ") && entry.text.contains(".md");
    is_only_a_pointer || link::links(&entry.text).iter().any(|link| is_dead(link.target))
}

/// What one source wrote under one top heading on one day.
#[derive(Default)]
struct Section {
    bytes: usize,
    long_bytes: usize,
    has_parts: bool,
}

type Key = Option<(String, Option<String>, Option<String>)>;

impl Section {
    /// `None` under no heading, where each entry stands by itself.
    fn key(entry: &Entry) -> Key {
        Some((entry.headings.sections.first()?.clone(), entry.source(), entry.added()))
    }

    fn all_in<'a>(entries: impl Iterator<Item = &'a Entry>) -> HashMap<Key, Self> {
        let mut sections: HashMap<Key, Self> = HashMap::new();
        for entry in entries.filter(|entry| !entry.headings.sections.is_empty()) {
            let section = sections.entry(Self::key(entry)).or_default();
            section.bytes += entry.text.len();
            section.long_bytes += if is_short(entry) { 0 } else { entry.text.len() };
            section.has_parts |= entry.headings.sections.len() > 1 || entry.kind == Kind::Code;
        }
        sections
    }

    fn is_document(&self) -> bool {
        self.bytes > SMALL_SECTION && (self.has_parts || self.long_bytes * 3 > self.bytes)
    }
}

fn topics(harness: &str, covered: &[Entry]) -> Option<Candidate> {
    let mut topics: Vec<&str> = Vec::new();
    for heading in covered.iter().filter_map(|entry| entry.headings.sections.first()) {
        let has_room = topics.concat().len() + heading.len() <= TOPICS_BYTES;
        if has_room && !topics.contains(&heading.as_str()) && !heading.contains("[[") && withheld(heading).is_none() {
            topics.push(heading);
        }
    }
    let mut line = Candidate::signed(&format!("`recall` also finds {harness}'s notes on: {}.", topics.join("; ")));
    // The harness that has those notes needs no word of them.
    line.fact = covered.first()?.fact;
    (!topics.is_empty()).then_some(line)
}
