use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use memrepo_memory::format::Metadata;
use memrepo_memory::screen::printable;
use memrepo_memory::search::{self, Found, Hit, Query, Reach, Respelling};
use serde_json::json;

use super::{Outcome, entry_json};
use crate::app::App;
use crate::app::output::count;
use crate::repos::OWN_NAME;
use crate::state::{checkouts, recalled};

const HITS: usize = 10;
const OVERVIEW: usize = 50;
/// The bytes of an entry that a reader is shown. JSON has them all.
const TEXT_BYTES: usize = 400;
/// A long heading line takes from the text's room, so that the default ten hits stay under 5 KB.
const HIT_BYTES: usize = 480;
/// The bytes shown of an entry's headings, and of its sources.
const NOTE_BYTES: usize = 70;

/// Find the entries that best match keywords or a question
#[derive(clap::Args)]
#[command(
    after_help = "It matches words, not meanings, so give the question and two rewordings of it in one call.\n\nExample:\n  memrepo recall \"which test fails at times\" \"flaky test\" \"random failure\"\n  memrepo recall build_time --all-projects --json"
)]
pub struct Args {
    /// Keywords or a question, then the same in other words. With none, the memory for the current folder
    query: Vec<String>,
    /// The most entries to show [default: 10, or 50 with no query]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Search other projects' memory too
    #[arg(long)]
    all_projects: bool,
    /// Search what dreams have moved to archive/ too
    #[arg(long)]
    archive: bool,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let repos = repos(app)?;
        let roots: Vec<&Path> = repos.iter().map(|(_, root)| root.as_path()).collect();
        roots.iter().for_each(|root| crate::app::remotes::warn_if_stale(app, root));
        let checkout = checkouts::visit(app);
        let reach = Reach { checkout: checkout.as_ref(), other_projects: self.all_projects, archive: self.archive };
        let (text, limit) = (self.query.join(" "), self.limit.map(usize::from));
        let found = match text.trim() {
            "" => overview(app, &roots, reach, limit.unwrap_or(OVERVIEW))?,
            text => search::search(&roots, &query(app, text)?, reach, limit.unwrap_or(HITS))?,
        };
        let label =
            |repo: usize, path: &str| if repo == 0 { path.to_owned() } else { format!("{}:{path}", repos[repo].0) };
        for (repo, skipped) in &found.skipped {
            app.out.warn(format!("{} was not searched: {}", label(*repo, &skipped.path), skipped.reason));
        }
        for Respelling { typed, meant } in &found.respellings {
            app.out.note(format!("No entry says `{typed}`, so `{meant}` was searched for too."));
        }
        if app.out.json {
            let hits = found.hits.iter().map(|hit| {
                let mut fields = entry_json(&hit.entry);
                fields["id"] = json!(hit.id);
                fields["score"] = json!((f64::from(hit.score) * 1e4).round() / 1e4);
                if repos.len() > 1 {
                    fields["repo"] = json!(repos[hit.repo].0);
                }
                fields
            });
            app.out.emit(json!({ "hits": hits.collect::<Vec<_>>() }));
        } else {
            let mut is_any_cut = false;
            for hit in &found.hits {
                let (text, is_cut) = describe(hit, &label(hit.repo, hit.entry.path.as_str()), &found.query);
                app.out.say(text);
                is_any_cut |= is_cut;
            }
            if is_any_cut {
                app.out.note("Long entries are cut at `…`. `--json` has them whole.");
            }
        }
        if found.hits.is_empty() {
            app.out.note(nothing(&found, text.trim().is_empty()));
            return Ok(Outcome::Noteworthy);
        }
        if !app.dry_run {
            recalled::note(&app.state_dir, found.hits.iter().map(|hit| hit.entry.id()));
        }
        Ok(Outcome::Done)
    }
}

/// The folders to search with their names, the user's own first.
fn repos(app: &App) -> Result<Vec<(&str, PathBuf)>> {
    app.require_folder()?;
    let mut repos = vec![(OWN_NAME, app.repo.clone())];
    for (name, root, _) in app.other_repos() {
        match root.read_dir() {
            Ok(_) => repos.push((name, root)),
            Err(error) => app.out.warn(format!("the repo `{name}` at {} was not searched: {error}", app.show(&root))),
        }
    }
    Ok(repos)
}

fn query(app: &App, text: &str) -> Result<Query> {
    let query = Query::parse(text);
    if query.is_empty() {
        bail!("the query has no letter or digit to search for: give some words, as in `memrepo recall deploy steps`");
    }
    if query.is_cut {
        app.out.warn(format!("only the first {} terms were searched for", Query::MOST_TERMS));
    }
    Ok(query)
}

fn overview(app: &App, roots: &[&Path], reach: Reach, limit: usize) -> Result<Found> {
    let mut found = search::overview(roots, reach, limit.saturating_add(1))?;
    if found.hits.len() > limit {
        found.hits.truncate(limit);
        app.out.note(format!("There are more than these {limit}: give a query, or a higher `--limit`."));
    }
    Ok(found)
}

/// A hit for a reader, and whether its text had to be cut.
fn describe(hit: &Hit, path: &str, query: &Query) -> (String, bool) {
    let entry = &hit.entry;
    // Masking comes before each cut, which could part a secret from what marks it as one.
    let brief = |note: &str| query.passage(&printable(note), NOTE_BYTES);
    let sections = brief(&entry.headings.sections.join(" > "));
    let details = entry.meta.pairs().filter(|(key, _)| !Metadata::is_provenance(key));
    let details: Vec<String> = details.map(|(key, value)| format!("{key}: {value}")).collect();
    let notes = [
        (!sections.is_empty()).then(|| format!("under {sections}")),
        entry.source().map(|source| format!("source: {}", brief(&source))),
        entry.added().map(|added| format!("added: {added}")),
        (!details.is_empty()).then(|| brief(&details.join("  "))),
        entry.dispute().map(|_| "disputed: see `memrepo review`".to_owned()),
        entry.damaged.then(|| "`?` stands for bytes that are not UTF-8".to_owned()),
    ];
    let notes: String = notes.into_iter().flatten().map(|note| format!("  {note}")).collect();
    let heading = format!("{}  {path}:{}{notes}\n    ", hit.id, entry.line);
    let text = printable(&entry.text).replace('\n', "\n    ");
    let room = HIT_BYTES.saturating_sub(heading.len()).clamp(TEXT_BYTES / 4, TEXT_BYTES);
    (heading + &query.passage(&text, room), text.len() > room)
}

/// Says that there is no hit, and where else to look.
fn nothing(found: &Found, is_overview: bool) -> String {
    let mut text = match is_overview {
        true => "No MEMORY.md has an entry for this folder. Give a query to search the other notes.".to_owned(),
        false => "Nothing found. Try other words.".to_owned(),
    };
    if found.left_out.projects > 0 {
        text +=
            &format!(" `--all-projects` adds {}.", count(found.left_out.projects, "other project", "other projects"));
    }
    if found.left_out.archive {
        text += " `--archive` adds the archive.";
    }
    text
}
