//! What a digest says of the projects: a line for each, and the notes in them that hold everywhere.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use memrepo_adapters::About;
use memrepo_memory::format::{Draft, Entry, Fact, filler};
use memrepo_memory::project::{Checkout, Projects};
use memrepo_memory::repo::Snapshot;
use memrepo_memory::screen::withheld;
use memrepo_memory::wording::denies;
use memrepo_memory::{RepoPath, Scope};

use super::Machine;
use crate::app::output::count;
use crate::app::{App, routing};
use crate::native::voice;
use crate::render::outline::{self, Listed};
use crate::render::{Candidate, Context};
use crate::report::Reason;
use crate::repos::RepoId;

/// No digest has room for more projects than this.
const MOST_PROJECTS: usize = 16;
/// Once the projects that were used last offer this much of one kind of note, those of the others are not read.
const ENOUGH_BYTES: usize = 8000;
const TOPICS_BYTES: usize = 140;
const DESCRIPTION_BYTES: usize = 400;
const OPENING_BYTES: usize = 160;

/// A line for each note that is about the user or about how they like to work, wherever it was saved.
pub struct SharedNotes {
    pub user: Vec<Candidate>,
    /// By project, so that each gets its share.
    pub feedback: Vec<Vec<Candidate>>,
}

impl SharedNotes {
    /// `notes` are those that `shared_notes` gives. The projects in `here` have the first claim, in their order.
    pub fn of(cx: Context, notes: &[(RepoPath, About)], here: &[Project], reads_all: bool) -> Result<Self> {
        let turns: HashMap<&Scope, usize> = here.iter().enumerate().rev().map(|(at, own)| (own.scope, at)).collect();
        let mut groups: Vec<_> = by_scope(notes).collect();
        groups.sort_by_key(|(scope, _)| (*scope != Scope::User, turns.get(scope).copied().unwrap_or(usize::MAX)));
        let mut shared = Self { user: Vec::new(), feedback: Vec::new() };
        let (mut user, mut feedback) = (Tally::default(), Tally::default());
        for (scope, notes) in groups {
            let project = cx.repos.own().projects()?.name_of(&scope);
            let lines_about = |about: About, verb: &str, tally: &mut Tally| {
                let has_room = tally.bytes < ENOUGH_BYTES;
                let mut lines = Vec::new();
                for (note, _) in notes.iter().filter(|(_, kind)| *kind == about) {
                    let read =
                        if has_room || reads_all { line_for(cx, note, about, verb, project)? } else { Some(unread()) };
                    lines.extend(read.map(|line| tally.count(line, has_room)));
                }
                Ok::<_, anyhow::Error>(lines)
            };
            shared.user.extend(lines_about(About::User, "noted in", &mut user)?);
            shared.feedback.push(lines_about(About::Feedback, "said in", &mut feedback)?);
        }
        Ok(shared)
    }
}

/// How much the lines of one kind offer so far.
#[derive(Default)]
struct Tally {
    facts: HashSet<Fact>,
    bytes: usize,
}

impl Tally {
    fn count(&mut self, mut line: Candidate, has_room: bool) -> Candidate {
        if !has_room {
            line.bar(Reason::NoRoom);
        } else if line.barred().is_none() && self.facts.insert(line.fact) {
            self.bytes += line.draft.text.len();
        }
        line
    }
}

/// Stands for a note that is only counted.
fn unread() -> Candidate {
    Candidate::new(Draft::bullet(""))
}

fn by_scope(notes: &[(RepoPath, About)]) -> impl Iterator<Item = (Scope, &[(RepoPath, About)])> {
    notes.chunk_by(|(one, _), (next, _)| one.scope() == next.scope()).map(|notes| (notes[0].0.scope(), notes))
}

/// The notes of the user's own repo that hold in every project: those about the user, and feedback.
pub fn shared_notes(
    app: &App,
    tip: &Snapshot,
    projects: &Projects,
    checkouts: &[Checkout],
) -> Result<Vec<(RepoPath, About)>> {
    const KINDS: [About; 3] = [About::Other, About::User, About::Feedback];
    let kind_of = |note: &RepoPath| {
        let about = About::of_note(&tip.frontmatter(note)?);
        Ok(KINDS.iter().position(|kind| *kind == about).map(|at| at as u32))
    };
    let mut notes = Vec::new();
    for (note, kind) in tip.ask_each("about", kind_of)? {
        if kind > 0 && !note.is_inbox() && !note.is_hidden() {
            notes.push((note.clone(), KINDS[kind as usize]));
        }
    }
    let may_travel = |scope: &Scope| *scope == Scope::User || is_shared(app, projects.keys_of(scope), checkouts);
    Ok(by_scope(&notes).filter(|(scope, _)| may_travel(scope)).flat_map(|(_, notes)| notes).cloned().collect())
}

/// Whether anything of the project with these keys may be shown in other projects.
fn is_shared(app: &App, keys: &[String], checkouts: &[Checkout]) -> bool {
    app.config.shares_project_notes() && !routing::is_kept_apart(app, keys, checkouts)
}

/// A description may only name a subject, as "Force-pushing" does, and leave it to the note to say "never" or "only here".
fn with_opening(description: String, opening: &str) -> String {
    let is_short = opening.len() <= OPENING_BYTES && !opening.contains(['\n', '[']) && !filler::is_lead_in(opening);
    let narrows = || (denies(opening) && !denies(&description)) || voice::is_one_projects(opening);
    if is_short && narrows() { format!("{}: {opening}", description.trim_end_matches('.')) } else { description }
}

/// A note as its description, or as its first entry if it has none.
fn line_for(cx: Context, note: &RepoPath, about: About, verb: &str, project: &str) -> Result<Option<Candidate>> {
    let Some(document) = cx.repos.own().tip.document(note)? else { return Ok(None) };
    let Some(first) = Entry::blocks_of(note, &document).find(|block| block.kind.is_entry()) else { return Ok(None) };
    let front = document.frontmatter();
    let description = front.get("description").filter(|text| !text.trim().is_empty());
    let told = match description {
        Some(description) if about == About::Feedback => with_opening(description, &first.text),
        description => description.unwrap_or_else(|| first.text.clone()),
    };
    let place = if project.is_empty() { String::new() } else { format!(" ({verb} {project})") };
    let text = format!("{}{place}", outline::shortened(&told, DESCRIPTION_BYTES));
    let mut line = Candidate::telling_of(cx.gate(RepoId::OWN), &first, &text);
    // Claude Code writes the same note about the user in each project.
    line.fact = Fact::of(&told);
    if withheld(&told).is_some() {
        // The cut may have taken what marks a secret as one.
        line.bar(Reason::Screened);
    } else if note.is_in_project() {
        let is_local = || voice::code_names(&told) > 0 || words(&told).iter().any(|word| word == "here");
        let is_about_it = || voice::is_one_projects(&told) || (about == About::Feedback && is_local());
        if cx.repos.own().tip.ask_once(("one project's", &told, about == About::Feedback), is_about_it)
            || (about == About::Feedback && names_its_project(cx, note, &told, project)?)
        {
            line.bar(Reason::OneProjects);
        }
    }
    Ok(Some(line))
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect()
}

/// Whether a text has a project's name. A short name may be any word.
pub fn has_name_of(project: &str, text: &str) -> bool {
    let name = words(project).into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    name.len() > 4 && routing::mentions(&format!(" {}", words(text).join(" ").to_lowercase()), &format!(" {name}"))
}

/// Whether feedback names its project, or has a name that the lines of the project's other notes use.
fn names_its_project(cx: Context, note: &RepoPath, told: &str, project: &str) -> Result<bool> {
    if has_name_of(project, told) {
        return Ok(true);
    }
    // A capital after the first word of a sentence marks a name.
    let sentences = told.split(['.', ':', ';', '—']).flat_map(|sentence| words(sentence.trim()).into_iter().skip(1));
    let is_name = |word: &String| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let names: Vec<String> = sentences.filter(is_name).collect();
    if names.is_empty() {
        return Ok(false);
    }
    let tip = &cx.repos.own().tip;
    for Listed { path, title, hook } in outline::notes_of(cx.gate(RepoId::OWN), tip, &note.scope())? {
        if words(&format!("{title} {hook}")).iter().any(|word| names.contains(word))
            && About::of_note(&tip.frontmatter(&path)?) == About::Other
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A checkout, and where its memory is.
pub struct Project<'a> {
    checkout: &'a Checkout,
    repo: RepoId,
    scope: &'a Scope,
}

/// The projects on this machine that have memory, the last used first.
pub fn on_this_machine<'a>(cx: Context<'a>, machine: Machine<'a>) -> Result<Vec<Project<'a>>> {
    let mut projects = Vec::new();
    for checkout in machine.checkouts {
        if let Some(repo) = cx.repos.of_project(cx.app, checkout)
            && let Some(scope) = cx.repos[repo].projects()?.find(checkout)
            && !routing::is_excluded(cx.app, checkout)
        {
            projects.push(Project { checkout, repo, scope });
        }
    }
    projects.sort_by_cached_key(|project| Reverse(machine.used.get(&project.checkout.root)));
    Ok(projects)
}

/// A line for each further repo, then for each project.
pub fn pointers(cx: Context, machine: Machine, projects: &[Project]) -> Result<Vec<Candidate>> {
    let mut lines = Vec::new();
    for (name, root, other) in cx.app.other_repos() {
        let writing = if other.read_only { String::new() } else { format!(", and `remember --to {name}` saves to it") };
        let root = memrepo_adapters::with_slashes(&root);
        lines.push(Candidate::signed(&format!(
            "The shared repo `{name}` is at {root}. `recall` searches it too{writing}."
        )));
    }
    for Project { checkout, repo, scope } in projects.iter().take(MOST_PROJECTS) {
        let keys = cx.repos[*repo].projects()?.keys_of(scope);
        let held = if is_shared(cx.app, keys, machine.checkouts) { contents(cx, scope)? } else { None };
        let held = held.map(|held| format!(": {held}")).unwrap_or_default();
        let root = memrepo_adapters::with_slashes(&checkout.root);
        lines.push(Candidate::signed(&format!("The project at {root} has its own memory{held}.")));
    }
    Ok(lines)
}

/// What a project's memory holds, as "3 notes and 2 facts, on Deploys, Billing".
fn contents(cx: Context, scope: &Scope) -> Result<Option<String>> {
    let tip = &cx.repos.own().tip;
    let gate = cx.gate(RepoId::OWN);
    let notes = outline::notes_of(gate, tip, scope)?;
    let facts = tip.entries_in(&scope.memory_file())?.len();
    let mut text = match (count(notes.len(), "note", "notes"), count(facts, "fact", "facts")) {
        _ if notes.is_empty() && facts == 0 => return Ok(None),
        (notes, _) if facts == 0 => notes,
        (_, facts) if notes.is_empty() => facts,
        (notes, facts) => format!("{notes} and {facts}"),
    };
    let mut topics = String::new();
    for Listed { path, title, .. } in &notes {
        if topics.len() + title.len() > TOPICS_BYTES {
            topics += "; and more";
            break;
        }
        let front = tip.frontmatter(path)?;
        let is_topic = About::of_note(&front) == About::Other && withheld(title).is_none();
        if is_topic && gate.check_note(path, &front).is_ok() {
            topics += &format!("; {title}");
        }
    }
    if let Some(topics) = topics.strip_prefix("; ").filter(|topics| *topics != "and more") {
        text += &format!(", on {topics}");
    }
    Ok(Some(text))
}
