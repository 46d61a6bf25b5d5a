use anyhow::Result;
use serde_json::json;

use super::{Outcome, install, relocate};
use crate::app::App;
use crate::app::output::count;
use crate::app::remotes::Backlog;
use crate::render::Gate;
use crate::render::changed::Changed;
use crate::session::{Opening, Purpose, Session, call_to_review};

/// How many pairs of facts that may have changed are shown.
const PAIRS: usize = 5;

/// Count what each agent loads, what is left out and why, and what waits for a sync or for you
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo status --json")]
pub struct Args {}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let opening = Opening { purpose: Purpose::Inspect, lists_uncommitted: true, ..Opening::default() };
        let mut session = Session::open(app, opening)?;
        let out = session.app.out;
        let mut repos = Vec::new();
        let mut searchable = 0;
        for repo in session.repos.iter() {
            let git = repo.repo()?;
            let (entries, uncommitted) = (repo.tip.count_entries()?, &repo.uncommitted);
            searchable += entries;
            let mut facts = vec![count(entries, "entry", "entries")];
            facts.extend((!uncommitted.is_empty()).then(|| {
                format!("{} (run `memrepo commit`)", count(uncommitted.len(), "uncommitted file", "uncommitted files"))
            }));
            let backlog = Backlog::of(session.app, git)?;
            facts.extend(backlog.iter().flat_map(Backlog::facts));
            out.say(format!("{}   {}", session.app.show(&repo.root), facts.join(", ")));

            repos.push(
                json!({ "name": repo.name, "path": repo.root, "entries": entries, "uncommitted": uncommitted, "remote": backlog }),
            );
        }
        session.collect()?;
        session.adapt()?;
        if session.reports().next().is_some() {
            out.say("");
            session.print_table(true);
            out.say(format!(
                "\n\"Loaded\" counts what is meant for every conversation. `recall` searches everything ({}), each project's part in that project.",
                count(searchable, "entry", "entries")
            ));
        } else {
            out.say("No harness is served from this repo: `memrepo install` adds those that it finds.");
        }
        relocate::mention_left_behind(&session)?;
        if let Some(offers) = install::Offers::of(&session).list() {
            out.say(offers);
        }
        let own = session.repos.own();
        let here =
            session.app.checkout().map(|checkout| own.projects().map(|all| all.all_of(&checkout))).transpose()?;
        let changed =
            Changed::find(Gate::of_authors(&session.app.config), &own.root, &own.tip, &here.unwrap_or_default())?;
        changed.describe(PAIRS).into_iter().for_each(|pairs| out.say(format!("\n{pairs}")));
        let waiting = session.waiting()?.len();
        if waiting > 0 {
            out.say(format!("\n{}", call_to_review(waiting)));
        }
        if session.app.is_installed() || session.app.config.repo.is_none() {
            install::mention(session.app, &install::unserved(session.app));
        }
        session.conclude(json!({ "repos": repos, "review": waiting, "changed": changed.json() }))?;
        Ok(Outcome::Done)
    }
}
