//! `recall --conversations`: searching what the user typed to any harness, and what it replied.

use std::collections::HashSet;

use anyhow::{Result, bail};
use jiff::tz::TimeZone;
use memrepo_adapters::{Role, Said};
use memrepo_memory::project::Checkout;
use memrepo_memory::screen::printable;
use memrepo_memory::search::{Query, Turn};
use serde_json::{Value, json};

use super::{Args, HITS};
use crate::app::App;
use crate::app::output::count;
use crate::commands::Outcome;
use crate::conversations::{Screen, Talk, Talks, as_project};

/// A hit with its heading, or as JSON. The default ten stay under 5 KB.
const HIT_BYTES: usize = 470;
const SHORTEST_TEXT: usize = 80;
/// Where few conversations match, each shows up to this many messages.
const FROM_EACH: usize = 3;

pub fn search(args: &Args, app: &App) -> Result<Outcome> {
    if !app.config.conversations {
        bail!(
            "searching conversations is off, since it shows what was typed to one vendor's agent to another's. The user can turn it on with `memrepo install --conversations`"
        );
    }
    let mut query = super::query(app, &args.query.join(" "))?;
    let here = app.checkout().and_then(|checkout| as_project(app, checkout));
    let is_here = |talk: &Talk| is_same(talk.project.as_ref(), here.as_ref());
    let Talks { all: mut talks, skipped, .. } = Talks::read(app)?;
    // What is routed to a further repo reaches no other project.
    talks.retain(|talk| is_here(talk) || talk.repo.is_none());
    talks.retain(|talk| args.source.as_ref().is_none_or(|source| talk.source().starts_with(source)));
    let elsewhere = talks.extract_if(.., |talk| !args.all_projects && !is_here(talk)).count();
    talks.iter_mut().for_each(|talk| drop_current_turn(app, talk));
    // Of two that match alike, the newer leads.
    talks.sort_by_key(|talk| std::cmp::Reverse(talk.messages.last().map(|said| said.time)));

    let hits = find(app, &talks, &mut query, args.limit.map_or(HITS, usize::from))?;
    let mut results = Vec::new();
    for (talk, said) in &hits {
        let project = talk.project.as_ref().filter(|_| !is_here(talk)).map(|project| app.show(&project.root));
        let hit = Hit { talk, said, project };
        if app.out.json {
            results.push(hit.json(&query));
        } else {
            app.out.say(hit.describe(&query));
        }
    }
    app.out.emit(json!({ "hits": results, "skipped": skipped }));
    if skipped > 0 {
        app.out.note(format!("{} torn or in an unknown form.", count(skipped, "record was", "records were")));
    }
    if !hits.is_empty() {
        return Ok(Outcome::Done);
    }
    let more = if elsewhere > 0 { format!(" `--all-projects` adds {elsewhere} more.") } else { String::new() };
    app.out.note(format!("Nothing found in {}.{more}", count(talks.len(), "conversation", "conversations")));
    Ok(Outcome::Noteworthy)
}

fn is_same(a: Option<&Checkout>, b: Option<&Checkout>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.root == b.root || (a.remote.is_some() && a.remote == b.remote),
        _ => a.is_none() && b.is_none(),
    }
}

/// The question that led to this search is no answer to it. Harnesses give their shell the conversation's id.
fn drop_current_turn(app: &App, talk: &mut Talk) {
    if app.env.vars.iter().any(|(name, value)| *value == *talk.id && name.to_string_lossy().ends_with("_ID")) {
        talk.messages.truncate(talk.messages.iter().rposition(|said| said.role == Role::User).unwrap_or_default());
    }
}

fn find<'a>(app: &App, talks: &'a [Talk], query: &mut Query, limit: usize) -> Result<Vec<(&'a Talk, &'a Said)>> {
    let turn = |said: &'a Said| Turn { text: &said.text, is_typed: said.role == Role::User };
    let turns: Vec<Vec<Turn>> = talks.iter().map(|talk| talk.messages.iter().map(turn).collect()).collect();
    let screen = Screen::of(app)?;
    // A conversation that is resumed or forked repeats its start.
    let mut seen = HashSet::new();
    let found = query.search_talks(&turns, limit, FROM_EACH, |talk, at| {
        let text = turns[talk][at].text;
        screen.admits(&talks[talk], text) && seen.insert(text)
    });
    let mut spare = limit - found.len();
    let mut hits = Vec::new();
    for hit in found {
        let further = spare.min(hit.turns.len() - 1);
        spare -= further;
        hits.extend(hit.turns[..=further].iter().map(|at| (&talks[hit.talk], &talks[hit.talk].messages[*at])));
    }
    Ok(hits)
}

struct Hit<'a> {
    talk: &'a Talk,
    said: &'a Said,
    /// Its project's folder, unless the search is made from there.
    project: Option<String>,
}

impl Hit<'_> {
    fn describe(&self, query: &Query) -> String {
        let time = self.said.time.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string();
        let who = if self.said.role == Role::User { "the user" } else { "the agent" };
        let project = self.project.as_ref().map(|dir| format!("  in {dir}")).unwrap_or_default();
        let heading = format!("{}  {time}  {who}{project}\n    ", self.talk.source());
        let text = printable(&self.said.text).split_whitespace().collect::<Vec<_>>().join(" ");
        heading.clone() + &query.passage(&text, HIT_BYTES.saturating_sub(heading.len()).max(SHORTEST_TEXT))
    }

    fn json(&self, query: &Query) -> Value {
        let Self { talk, said, project } = self;
        let mut hit = json!({ "harness": talk.harness, "conversation": talk.id, "time": said.time, "role": said.role });
        if let Some(project) = project {
            hit["project"] = project.as_str().into();
        }
        let text = printable(&said.text);
        let mut room = HIT_BYTES;
        // Escapes take room too.
        loop {
            hit["text"] = query.passage(&text, room).into();
            let excess = hit.to_string().len().saturating_sub(HIT_BYTES);
            if excess == 0 || room == SHORTEST_TEXT {
                return hit;
            }
            room = room.saturating_sub(excess).max(SHORTEST_TEXT);
        }
    }
}
