//! What a digest says of the projects: a line for each, and the notes in them that hold everywhere.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use memrepo_adapters::About;
use memrepo_memory::format::{Entry, Fact, Metadata};
use memrepo_memory::project::Checkout;
use memrepo_memory::screen::suspect;
use memrepo_memory::{RepoPath, Scope};

use super::Machine;
use crate::app::output::count;
use crate::app::routing;
use crate::render::outline::{self, Listed};
use crate::render::{Candidate, Context};
use crate::report::Reason;
use crate::repos::RepoId;

/// No digest has room for more projects than this.
const MOST_PROJECTS: usize = 30;
const TOPICS_BYTES: usize = 140;
const DESCRIPTION_BYTES: usize = 400;

/// A line for each note that is about the user or about how they like to work, wherever it was saved.
#[derive(Default)]
pub struct SharedNotes {
    pub user: Vec<Candidate>,
    /// By project, so that each gets its share.
    pub feedback: Vec<Vec<Candidate>>,
}

impl SharedNotes {
    pub fn of(cx: Context, checkouts: &[Checkout]) -> Result<Self> {
        let own = cx.repos.own();
        let mut by_scope: BTreeMap<Scope, Vec<&RepoPath>> = BTreeMap::new();
        for path in own.tip.paths().filter(|path| path.is_markdown() && !path.is_inbox() && !path.is_hidden()) {
            by_scope.entry(path.scope()).or_default().push(path);
        }
        let mut shared = Self::default();
        for (scope, notes) in by_scope {
            if scope != Scope::User && !is_shared(cx, &scope, checkouts)? {
                continue;
            }
            let project = own.projects()?.name_of(&scope);
            let mut feedback = Vec::new();
            for note in notes {
                match About::of_note(&own.tip.frontmatter(note)?) {
                    About::User => shared.user.extend(line_for(cx, note, "noted in", project)?),
                    About::Feedback => feedback.extend(line_for(cx, note, "said in", project)?),
                    About::Agent | About::Other => {}
                }
            }
            shared.feedback.push(feedback);
        }
        Ok(shared)
    }
}

/// Whether anything of a project in the user's own repo may be shown in other projects.
fn is_shared(cx: Context, scope: &Scope, checkouts: &[Checkout]) -> Result<bool> {
    if !cx.app.config.shares_project_notes() || !routing::sets_projects_apart(cx.app) {
        return Ok(cx.app.config.shares_project_notes());
    }
    Ok(!routing::is_kept_apart(cx.app, cx.repos.own().projects()?.keys_of(scope), checkouts))
}

/// A note as its description, or as its first entry if it has none.
fn line_for(cx: Context, note: &RepoPath, verb: &str, project: &str) -> Result<Option<Candidate>> {
    let Some(document) = cx.repos.own().tip.document(note)? else { return Ok(None) };
    let Some(first) = Entry::blocks_of(note, &document).find(|block| block.kind.is_entry()) else { return Ok(None) };
    let front = document.frontmatter();
    let told = front.get("description").filter(|text| !text.trim().is_empty()).unwrap_or_else(|| first.text.clone());
    let place = if project.is_empty() { String::new() } else { format!(" ({verb} {project})") };
    let mut line = Candidate::signed(&format!("{}{place}", outline::shortened(&told, DESCRIPTION_BYTES)));
    // Claude Code writes the same note about the user in each project.
    line.fact = Fact::of(&told);
    if !cx.app.config.trusts_source(front.get(Metadata::SOURCE).as_deref()) {
        line.barred = Some(Reason::UntrustedHarness);
    } else if suspect(&told).is_some() {
        // The cut may have taken what marks a secret as one.
        line.barred = Some(Reason::Screened);
    }
    line.origin = Some((RepoId::OWN, first));
    Ok(Some(line))
}

/// A line for each further repo, then for each project on this machine that has memory, the last used first.
pub fn pointers(cx: Context, machine: Machine) -> Result<Vec<Candidate>> {
    let mut lines = Vec::new();
    for (name, root, other) in cx.app.other_repos() {
        let writing = if other.read_only { String::new() } else { format!(", and `remember --to {name}` saves to it") };
        let root = root.display();
        lines.push(Candidate::signed(&format!(
            "The shared repo `{name}` is at {root}. `recall` searches it too{writing}."
        )));
    }
    let mut checkouts: Vec<&Checkout> = machine.checkouts.iter().collect();
    checkouts.sort_by_key(|checkout| Reverse(machine.used.get(&checkout.root)));
    let limit = lines.len() + MOST_PROJECTS;
    for checkout in checkouts {
        if lines.len() < limit
            && !routing::is_excluded(cx.app, checkout)
            && let Some(repo) = cx.repos.of_project(cx.app, checkout)
            && let Some(scope) = cx.repos[repo].projects()?.find(checkout)
        {
            let held = if repo == RepoId::OWN && is_shared(cx, scope, machine.checkouts)? {
                contents(cx, scope)?
            } else {
                None
            };
            let held = held.unwrap_or_else(|| "its own memory".to_owned());
            lines.push(Candidate::signed(&format!("The project at {} has {held}.", checkout.root.display())));
        }
    }
    Ok(lines)
}

/// What a project's memory holds, as "3 notes and 2 facts, on Deploys, Billing".
fn contents(cx: Context, scope: &Scope) -> Result<Option<String>> {
    let tip = &cx.repos.own().tip;
    let notes = outline::notes_of(tip, scope)?;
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
            topics += "; …";
            break;
        }
        let front = tip.frontmatter(path)?;
        let is_topic = About::of_note(&front) == About::Other && suspect(title).is_none();
        if is_topic && cx.app.config.trusts_source(front.get(Metadata::SOURCE).as_deref()) {
            topics += &format!("; {title}");
        }
    }
    if let Some(topics) = topics.strip_prefix("; ").filter(|topics| *topics != "…") {
        text += &format!(", on: {topics}");
    }
    Ok(Some(text))
}
