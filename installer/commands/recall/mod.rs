mod briefing;
mod conversations;
mod hits;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use memrepo_memory::project::gone::Files;
use memrepo_memory::repo::Repo;
use memrepo_memory::search::{self, Found, Query, Reach, Respelling};
use serde_json::json;

use self::hits::Hits;
use super::Outcome;
use crate::app::output::count;
use crate::app::{App, Selector, remotes};
use crate::render::changed::Changed;
use crate::repos::OWN_NAME;
use crate::session::Fresh;
use crate::state::{checkouts, recalled};

const HITS: usize = 10;
/// How many pairs of facts that may have changed are shown.
const PAIRS: usize = 2;
const OVERVIEW: usize = 50;
const SOURCES_NAMED: usize = 8;

/// Search memory by keywords or a question
#[derive(clap::Args)]
#[command(
    after_help = "It matches words, not meanings, so give the question and two rewordings of it in one call.\n\nExample:\n  memrepo recall \"which test fails at times\" \"flaky test\" \"random failure\"\n  memrepo recall build_time --all-projects --json\n  memrepo recall --source hermes"
)]
pub struct Args {
    /// Keywords or a question, then the same in other words. With none, an overview of the current project's memory
    query: Vec<String>,
    /// The most entries to show [default: 10, or 50 with no query]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Search other projects' memory too
    #[arg(long)]
    all_projects: bool,
    /// Search archive/ too, which has what was tidied away or what an agent deleted
    #[arg(long)]
    archive: bool,
    /// Search what you typed to your agents, and their replies, in place of memory
    #[arg(long, requires = "query", conflicts_with = "archive")]
    conversations: bool,
    /// Only entries from this source: a harness's name, or the start of any other
    #[arg(long, value_name = "SOURCE", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    source: Option<String>,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        if self.conversations {
            return conversations::search(&self, app);
        }
        let repos = repos(app)?;
        let roots: Vec<&Path> = repos.iter().map(|(_, root)| root.as_path()).collect();
        for root in &roots {
            remotes::warn_if_stale(app, root);
        }
        let checkout = checkouts::visit(app);
        let fresh = Fresh::find(app).unwrap_or_else(|error| {
            app.out.warn(format!("what agents saved since the last sync was not searched: {error:#}"));
            Fresh::default()
        });
        let text = self.query.join(" ");
        let has_options = self.limit.is_some() || self.all_projects || self.archive || self.source.is_some();
        let is_bare = text.trim().is_empty() && !has_options;
        let briefing = match &checkout {
            Some(checkout) if is_bare => briefing::text(app, &repos, checkout, &fresh)?,
            _ => None,
        };
        let changed = if is_bare { briefing::changed(app, checkout.as_ref())? } else { Changed(Vec::new()) };
        if let Some(briefing) = &briefing
            && !app.out.json
        {
            app.out.say(briefing);
            changed.describe(PAIRS).into_iter().for_each(|pairs| app.out.say(format!("\n{pairs}")));
            mention_what_waits(app, &fresh, true);
            return Ok(Outcome::Done);
        }

        let reach = Reach {
            checkout: checkout.as_ref(),
            other_projects: self.all_projects,
            archive: self.archive,
            source: self.source.as_deref(),
            shared: &fresh.shared,
            unsaved: &fresh.tips,
        };
        let limit = self.limit.map(usize::from);
        let found = match text.trim() {
            "" => overview(app, &roots, reach, limit.unwrap_or(OVERVIEW))?,
            text => search::search(&roots, &query(app, text)?, reach, limit.unwrap_or(HITS))?,
        };
        let hits = Hits { repos: &repos, fresh: &fresh, code: Files::of(&app.env.cwd) };
        for (repo, skipped) in &found.skipped {
            app.out.warn(format!("{} was not searched: {}", hits.label(*repo, &skipped.path), skipped.reason));
        }
        for Respelling { typed, meant } in &found.respellings {
            app.out.note(format!("No entry says `{typed}`, so `{meant}` was searched for too."));
        }
        if app.out.json {
            let mut result = json!({ "hits": hits.json(&found) });
            if let Some(briefing) = briefing {
                result["briefing"] = briefing.into();
            }
            if is_bare {
                result["changed"] = changed.json();
            }
            app.out.emit(result);
        } else {
            hits.print(app.out, &found);
            changed.describe(PAIRS).into_iter().for_each(|pairs| app.out.say(format!("\n{pairs}")));
        }
        mention_what_waits(app, &fresh, is_bare);
        if found.hits.is_empty() {
            app.out.note(nothing(app, &found, text.trim().is_empty(), reach.source));
            return Ok(Outcome::Noteworthy);
        }
        if !app.dry_run {
            recalled::note(&app.state_dir, found.hits.iter().map(|hit| hit.entry.id()));
        }
        Ok(Outcome::Done)
    }
}

/// The folders to search with their names, the user's own first.
fn repos(app: &App) -> Result<Vec<(String, PathBuf)>> {
    app.require_folder()?;
    let mut repos = vec![(OWN_NAME.to_owned(), app.repo.clone())];
    for (name, root, _) in app.other_repos() {
        match root.read_dir() {
            Ok(_) => repos.push((name.clone(), root)),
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

/// Says what has not reached the repo, or its remote.
fn mention_what_waits(app: &App, fresh: &Fresh, is_briefing: bool) {
    if fresh.uncollected > 0 {
        let entries = count(fresh.uncollected, "entry", "entries");
        app.out
            .note(format!("This covers {entries} that agents saved since the last sync. `memrepo sync` shares them."));
    } else if is_briefing && let Ok(repo) = Repo::open(&app.repo) {
        remotes::mention_unpushed(app, &repo);
    }
}

/// Says that there is no hit, and where else to look.
fn nothing(app: &App, found: &Found, is_overview: bool, source: Option<&str>) -> String {
    let mut text = match source {
        Some(source) => format!("Nothing found from the source {source:?}.{}", other_sources(app, found)),
        None if is_overview => {
            "No MEMORY.md has an entry for this folder. Give a query to search the other notes.".to_owned()
        }
        None => "Nothing found. Try other words.".to_owned(),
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

/// A sentence that names the sources that would have given a hit, harnesses first. Empty if there are none.
fn other_sources(app: &App, found: &Found) -> String {
    let mut names = BTreeSet::new();
    for source in &found.other_sources {
        // A harness's source may name a conversation, as `claude-code:1f0c` does.
        names.insert(
            Selector::parse(source, &app.config).map_or((1, source.as_str()), |harness| (0, harness.adapter.name())),
        );
    }
    let shown: Vec<&str> = names.iter().take(SOURCES_NAMED).map(|(_, name)| *name).collect();
    let more = if names.len() > shown.len() { ", and more" } else { "" };
    if shown.is_empty() { String::new() } else { format!(" These have entries: {}{more}.", shown.join(", ")) }
}
