use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use memrepo_adapters::Said;
use memrepo_memory::format::{Entry, Identity, parse_date, today};
use memrepo_memory::history::Selection;
use memrepo_memory::search::Query;
use memrepo_memory::{shell, wording};
use serde_json::{Value, json};

use super::log::{self, Logged};
use super::review::question;
use super::{Outcome, Within, dream, entry_json};
use crate::app::App;
use crate::app::output::count;
use crate::conversations::{Screen, Talks};
use crate::report::Item;
use crate::repos::{OWN_NAME, RepoId};
use crate::session::{Dispute, Named, Session, Told};

/// Explain an entry: where it came from, how it changed, which agents are told it, and why not the others
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo recall \"time zone\"\n  memrepo why 3f9a1c20be47")]
pub struct Args {
    /// Any id that memrepo has shown: of an entry, even a forgotten one, of a review item, or of a commit
    id: String,
    #[command(flatten)]
    within: Within,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut session = Session::inspect(app)?;
        let Some(named) = session.identify(&self.id, self.within.name())? else {
            bail!("nothing has ever had the id {:?}: `memrepo recall WORDS` and `memrepo log` show ids", self.id);
        };
        session.adapt()?;
        let out = session.app.out;
        let mut result = introduce(&session, &self.id, &named)?;

        let (repo, entries) = session.entries_of(&named)?.unwrap_or((RepoId::OWN, Vec::new()));
        let mut explained = Vec::new();
        let is_one_fact = |entries: &[Entry]| Identity::are_one(entries.iter().map(Entry::identity));
        for copies in entries.chunks(if is_one_fact(&entries) { entries.len().max(1) } else { 1 }) {
            explained.push(explain(&session, repo, copies)?);
        }

        let commits = history(&session, &named, repo, &entries)?;
        if !commits.is_empty() && !matches!(named, Named::Commit(..)) {
            out.say("History, newest first");
        } else if matches!(named, Named::Entries(..)) {
            out.say("It is not in the repo yet: `memrepo sync` collects it.");
        }
        for logged in &commits {
            out.say(logged.heading());
            log::print_events(out, &logged.record.events, logged.record.total());
        }

        if let (Named::Entries(..), Some(Value::Object(first))) = (&named, explained.first()) {
            for (key, value) in first {
                result[key] = value.clone();
            }
        }
        result["entries"] = explained.into();
        result["commits"] = json!(commits.iter().map(Logged::json).collect::<Vec<_>>());
        out.emit(result);
        Ok(Outcome::Done)
    }
}

/// Says what the id names, unless that is simply an entry.
fn introduce(session: &Session, typed: &str, named: &Named) -> Result<Value> {
    let out = session.app.out;
    Ok(match named {
        Named::Entries(..) => json!({ "kind": "entry" }),
        Named::Dispute(Dispute { id, .. }) | Named::Item(Item { id, .. }) => {
            let questions = question::all(session)?;
            let Some(question) = questions.into_iter().find(|question| question.id == *id) else {
                bail!("{id} has just been settled");
            };
            out.say(format!("{}\n{}\n", question.file, question.shown));
            out.say(format!("It waits for your decision, with `memrepo review {id}` and one of these:"));
            out.say(format!("{}\n", question.choices));
            question.json
        }
        Named::Commit(_, revision) => json!({ "kind": "commit", "id": revision.id.to_string() }),
        Named::Former { repo, lineage, heirs } => {
            let was = &lineage.asked_for;
            out.say(format!("{}  was in {}\n{}", was.id, session.repos[*repo].label(&was.path), indented(&was.text)));
            out.say(match heirs.len() {
                0 => "\nIt is no longer in the repo, so no agent is told it.\n",
                _ => "\nIt has changed since, to this:\n",
            });
            json!({ "kind": "former", "id": was.id, "path": was.path, "text": was.text, "source": was.source })
        }
        Named::OnDisk(_, entry) => {
            out.say(format!("{}.\n{}", session.describe(typed, named), indented(&entry.text)));
            out.say("\nNo prompt has it, but `recall` finds it.");
            let mut result = entry_json(entry);
            result["kind"] = if entry.path.is_markdown() { "uncommitted" } else { "script" }.into();
            result
        }
    })
}

/// Prints one fact and what each harness gets of it, and returns the same as JSON.
fn explain(session: &Session, repo: RepoId, copies: &[Entry]) -> Result<Value> {
    let out = session.app.out;
    let open = &session.repos[repo];
    let entry = &copies[0];
    let place = |entry: &Entry| format!("{}:{}", open.label(&entry.path), entry.line);
    let sections = entry.headings.sections.join(" > ");
    let under = if sections.is_empty() { sections } else { format!("  under {sections}") };
    out.say(format!("{}  {}{under}\n{}\n", entry.id(), place(entry), indented(&entry.text)));
    out.say(origin(entry));
    let words = source_words(session.app, &open.root, entry)?;
    if let Some(words) = &words {
        out.say(format!("There the user typed:\n{}", indented(words)));
    }
    for copy in &copies[1..] {
        out.say(format!("The same text is at {}. {}", place(copy), origin(copy)));
    }
    if entry.dispute().is_some() {
        out.say("It is one side of a dispute, and agents are shown both: see `memrepo review`.");
    }
    out.say("");

    let scope = entry.path.scope();
    let project = open.projects()?.name_of(&scope);
    let all = session.deliveries();
    let width = all.iter().map(|deliveries| deliveries.harness.report.label.chars().count()).max().unwrap_or(0);
    let mut harnesses = Vec::new();
    let mut remedies: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for deliveries in &all {
        let mut best = deliveries.of(repo, entry)?;
        for copy in &copies[1..] {
            best = std::cmp::min_by_key(best, deliveries.of(repo, copy)?, |delivery| delivery.distance());
        }
        let told = deliveries.tell(best, project);
        let label = &deliveries.harness.report.label;
        out.say(format!("{label:width$}   {:10}   {}", told.state.replace('_', " "), told.reason));
        let remedy = deliveries.remedy(best, repo, &entry.path).map(|words| {
            let words = words.replace("{id}", &entry.id().to_string()).replace("{text}", &shell::word(&entry.text));
            format!("memrepo {words}")
        });
        if let Some(command) = remedy.as_ref().filter(|command| !told.reason.contains(*command)) {
            remedies.entry(command.clone()).or_default().push(label);
        }
        let Told { state, file, reason } = told;
        harnesses.push(json!({ "harness": label, "state": state, "file": file, "reason": reason, "remedy": remedy }));
    }
    for (command, labels) in remedies {
        out.say(format!("To give it to {}: {command}", labels.join(", ")));
    }
    out.say(if all.is_empty() { "No harness is served from this repo.\n" } else { "" });

    let mut result = entry_json(entry);
    result["repo"] = open.name.as_deref().unwrap_or(OWN_NAME).into();
    result["copies"] = copies[1..].iter().map(entry_json).collect();
    result["harnesses"] = harnesses.into();
    if let Some(words) = words {
        result["typed"] = words.into();
    }
    Ok(result)
}

/// The message that a lesson was drawn from, while its conversation exists. It must be one that the user has
/// let a dream read, or lets agents search.
fn source_words(app: &App, repo: &Path, entry: &Entry) -> Result<Option<String>> {
    const SHOWN: usize = 600;
    let read = dream::workspace(app, repo).read_so_far();
    let sources = entry.source().unwrap_or_default();
    let is_talk =
        |source: &str| source.split_once(':').is_some_and(|(name, _)| memrepo_adapters::adapter(name).is_some());
    if !sources.split("; ").any(is_talk) || (read.is_empty() && !app.config.conversations) {
        return Ok(None);
    }
    let (talks, screen) = (Talks::read(app)?, Screen::of(app)?);
    let mut texts = Vec::new();
    for talk in talks.all.iter().filter(|talk| sources.split("; ").any(|source| source == talk.source())) {
        let may_show = |said: &&Said| app.config.conversations || read.contains(&dream::conversations::key(talk, said));
        texts.extend(
            talk.typed().filter(may_show).map(|said| said.text.as_str()).filter(|text| screen.admits(talk, text)),
        );
    }
    let closest = wording::closest(&entry.text, texts.iter().copied());
    Ok(closest.map(|at| Query::parse(&entry.text).passage(texts[at], SHOWN)))
}

fn origin(entry: &Entry) -> String {
    let source = entry.source().or(entry.path.learned_from().map(str::to_owned));
    let source = source.map_or("It names no source".to_owned(), |source| format!("It came from {source}"));
    let Some(added) = entry.added() else { return format!("{source}.") };
    let days = parse_date(&added).and_then(|day| usize::try_from((today() - day).get_days()).ok());
    match days {
        None => format!("{source}, and was added on {added}."),
        Some(0) => format!("{source}, and was added today."),
        Some(days) => format!("{source}, and was added {} ago, on {added}.", count(days, "day", "days")),
    }
}

fn history(session: &Session, named: &Named, repo: RepoId, entries: &[Entry]) -> Result<Vec<Logged>> {
    match named {
        Named::Commit(repo, revision) => {
            let open = &session.repos[*repo];
            Ok(log::in_repo(open.name.as_deref(), vec![open.repo()?.record_of(revision.clone(), Selection::ALL)?]))
        }
        Named::Former { lineage, .. } => {
            let open = &session.repos[repo];
            let selection = Selection { entries: std::slice::from_ref(lineage), ..Selection::ALL };
            let records = open.tip.commit().map(|tip| open.repo()?.log(tip, selection)).transpose()?;
            Ok(log::in_repo(open.name.as_deref(), records.unwrap_or_default()))
        }
        _ => log::history_of(&session.repos[repo], entries, Selection::ALL),
    }
}

fn indented(text: &str) -> String {
    format!("    {}", text.replace('\n', "\n    "))
}
