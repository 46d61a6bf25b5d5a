//! What each harness is given, and how far each entry gets in each.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::Entry;
use serde::Serialize;

use super::Masked;
use super::catalogue::Catalogue;
use crate::report::{Lag, Prompt, Shift};
use crate::repos::RepoId;
use crate::session::report::words;
use crate::session::{Deliveries, Delivery, Omitted, Session};

/// Stands in a harness's text for a line that has not been let into the repo.
const HELD: &str = "[not shown: this line is held for review, or is not collected]";

#[derive(Serialize)]
pub struct HarnessData {
    name: Masked,
    /// Why it does not have what it should, each with its fix.
    troubles: Vec<Masked>,
    /// A sync would change its files.
    behind: bool,
    notes: Vec<Masked>,
    texts: Vec<Text>,
    omitted: Vec<Omissions>,
}

#[derive(Serialize)]
struct Text {
    kind: &'static str,
    file: Masked,
    /// The checkout in which it is loaded, and that project's name.
    checkout: Option<Masked>,
    project: Masked,
    text: Masked,
    usage: Option<Usage>,
    pending: bool,
    /// The places of the lines that the file gets with the next sync.
    due: Vec<usize>,
}

#[derive(Serialize)]
struct Usage {
    used: usize,
    limit: usize,
    unit: &'static str,
}

/// What is left out for one reason.
#[derive(Serialize)]
struct Omissions {
    reason: Masked,
    /// Empty for what is meant for every conversation.
    project: Masked,
    rows: Vec<usize>,
    /// What is no entry, in words.
    lines: Vec<Masked>,
}

pub fn all(session: &Session, deliveries: &[Deliveries], catalogue: &Catalogue) -> Result<Vec<HarnessData>> {
    let mut harnesses = Vec::new();
    for each in deliveries {
        let report = &each.harness.report;
        harnesses.push(HarnessData {
            name: Masked::of(&report.label),
            troubles: words::troubles(session.app, report).iter().map(Masked::of).collect(),
            behind: report.changed > 0,
            notes: words::remarks(session.app, report).iter().map(Masked::of).collect(),
            texts: each
                .prompts
                .iter()
                .map(|prompt| text(session, catalogue, &report.given.lag, prompt))
                .collect::<Result<_>>()?,
            omitted: omitted(session, each, catalogue)?,
        });
    }
    Ok(harnesses)
}

fn text(session: &Session, catalogue: &Catalogue, lag: &Lag, prompt: &Prompt) -> Result<Text> {
    let app = &session.app;
    let mut project = Masked::default();
    if let Some(checkout) = session.checkouts.iter().find(|checkout| Some(&checkout.root) == prompt.checkout.as_ref()) {
        let repo = session.repos.of_project(app, checkout).unwrap_or(RepoId::OWN);
        project = Masked::of(catalogue.projects.name(repo, &session.repos[repo].projects()?.scope(checkout)));
    }
    let is_due = |(_, line): &(usize, &str)| lag.shift(&prompt.file, line) == Some(Shift::Comes);
    Ok(Text {
        kind: words::prompt_kind(prompt.kind),
        file: Masked::of(app.show(&prompt.file)),
        checkout: prompt.checkout.as_ref().map(|root| Masked::of(app.show(root))),
        project,
        text: Masked::of(without_held_lines(prompt)),
        usage: prompt.usage.map(|it| Usage { used: it.used, limit: it.limit.amount, unit: it.limit.unit.name() }),
        pending: prompt.is_pending,
        due: prompt.text.lines().enumerate().filter(is_due).map(|(at, _)| at).collect(),
    })
}

fn without_held_lines(prompt: &Prompt) -> String {
    // Blank lines and separators say nothing, and stand elsewhere in the text too.
    let held: HashSet<&str> =
        prompt.uncollected.iter().map(String::as_str).filter(|line| line.contains(char::is_alphanumeric)).collect();
    let shown = |line: &str| if held.contains(line.trim()) { format!("{HELD}\n") } else { line.to_owned() };
    prompt.text.split_inclusive('\n').map(shown).collect()
}

fn omitted(session: &Session, deliveries: &Deliveries, catalogue: &Catalogue) -> Result<Vec<Omissions>> {
    let mut groups: Vec<Omissions> = Vec::new();
    let mut places: HashMap<(Delivery, String), usize> = HashMap::new();
    for omission in deliveries.omissions()? {
        let repo = &session.repos[omission.repo];
        let project = match &omission.project {
            Some(scope) => catalogue.projects.name(omission.repo, scope),
            None => "",
        };
        let at = *places.entry((omission.why, project.to_owned())).or_insert_with(|| {
            // Deliveries that differ only in their file have one reason.
            let reason = Masked::of(deliveries.tell(omission.why, project).reason);
            let project = Masked::of(project);
            groups.iter().position(|group| group.reason == reason && group.project == project).unwrap_or_else(|| {
                groups.push(Omissions { reason, project, rows: Vec::new(), lines: Vec::new() });
                groups.len() - 1
            })
        });
        let group = &mut groups[at];
        match &omission.what {
            Omitted::Entry(entry) => group.rows.extend(catalogue.row_of(omission.repo, entry)),
            Omitted::Note(path) => group.lines.push(Masked::of(format!("The line for {}", repo.label(path)))),
            Omitted::IndexLine(line) => group.lines.push(Masked::of(format!("The index line {}", line.text))),
            Omitted::Pointer(text) => group.lines.push(Masked::of(text)),
        }
    }
    // The short lists are the surprising ones.
    groups.sort_by_key(|group| group.rows.len() + group.lines.len());
    Ok(groups)
}

/// How far entries get. Thousands fare alike, so each sentence and each list of sentences is kept once.
#[derive(Default, Serialize)]
pub struct Reaches {
    verdicts: Vec<Verdict>,
    /// Each has the place of a verdict for every harness.
    reaches: Vec<Vec<usize>>,
    #[serde(skip)]
    verdict_at: HashMap<Verdict, usize>,
    #[serde(skip)]
    reach_at: HashMap<Vec<usize>, usize>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Verdict {
    state: &'static str,
    reason: Masked,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<Masked>,
}

impl Reaches {
    /// The place among the reaches of each of one file's entries.
    pub fn of(&mut self, all: &[Deliveries], repo: RepoId, entries: &[Entry], project: &str) -> Result<Vec<usize>> {
        let mut known: HashMap<Vec<Delivery>, usize> = HashMap::new();
        let mut places = Vec::with_capacity(entries.len());
        for entry in entries {
            let fates = all.iter().map(|each| each.of(repo, entry)).collect::<Result<Vec<_>>>()?;
            places.push(
                *known.entry(fates).or_insert_with_key(|fates| self.place_of(all, fates, (repo, &entry.path), project)),
            );
        }
        Ok(places)
    }

    fn place_of(
        &mut self,
        all: &[Deliveries],
        fates: &[Delivery],
        (repo, path): (RepoId, &RepoPath),
        project: &str,
    ) -> usize {
        let mut reach = Vec::new();
        for (deliveries, fate) in all.iter().zip(fates) {
            let told = deliveries.tell(*fate, project);
            let remedy = deliveries.remedy(*fate, repo, path).map(Masked::of);
            let verdict = Verdict { state: told.state, reason: Masked::of(told.reason), remedy };
            reach.push(interned(verdict, &mut self.verdicts, &mut self.verdict_at));
        }
        interned(reach, &mut self.reaches, &mut self.reach_at)
    }
}

fn interned<T: Clone + Eq + std::hash::Hash>(value: T, list: &mut Vec<T>, places: &mut HashMap<T, usize>) -> usize {
    *places.entry(value).or_insert_with_key(|value| {
        list.push(value.clone());
        list.len() - 1
    })
}
