//! `dream finish`: check the agent's work, show it, and merge it with what was remembered meanwhile.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use memrepo_memory::dream::{self, Accepted, Problem, Rules};
use memrepo_memory::format::{Entry, today};
use memrepo_memory::history::{Action, Message};
use memrepo_memory::repo::{Oid, Repo, Snapshot};
use memrepo_memory::screen::printable;
use serde_json::json;

use super::conversations::Batch;
use super::{Dream, report};
use crate::app::App;
use crate::app::output::{count, diff};
use crate::commands::Outcome;
use crate::render::Gate;
use crate::repos::OpenRepo;
use crate::session::Session;

const REFUSED: &str = "refused.md";
const PROBLEMS_SHOWN: usize = 100;

impl Dream {
    pub(super) fn finish(&self, app: &mut App, by: Option<&str>, mut takes_rewordings: bool) -> Result<Outcome> {
        let none = format!("no dream is under way: begin one with {}", self.command(app, "start"));
        let start = self.workspace.started()?.context(none.clone())?;
        // No lock is held until the user has answered, so that agents can go on remembering.
        let root = self.within.root(app)?;
        let seen = OpenRepo::new(&root, Some(Repo::open(&root)?), true)?;
        let checked_at = seen.tip.commit();
        if !checked_at.is_some_and(|tip| seen.repo().is_ok_and(|repo| repo.contains(tip, start.commit))) {
            bail!(
                "the commit that this dream began from is no longer in the repo's history: run {}, and start again",
                self.command(app, "discard")
            );
        }
        let stamp = format!("{}{}", memrepo_memory::history::BEGUN, start.time);
        let batch = Batch::of(&self.workspace)?;
        if let Some(id) = merged_as(seen.repo()?, start.commit, &stamp)? {
            if !app.dry_run {
                batch.mark_read(&self.workspace)?;
                self.workspace.discard()?;
            }
            app.out.say(format!("This dream was already merged, as {id:.7}."));
            app.out.emit(json!({ "commit": id.to_string() }));
            return Ok(Outcome::Done);
        }
        let mut base = seen.repo()?.snapshot(Some(start.commit))?;
        let (mut handed_in, problems) = self.workspace.read(&base)?;
        batch.open_projects(app, &mut base, &mut handed_in)?;
        let told = &batch.told;
        let mut verdict = if problems.is_empty() {
            judge(app, &seen, &base, &handed_in, told, takes_rewordings)?
        } else {
            Err(problems)
        };
        if let Some((_, accepted)) = verdict.as_ref().ok().filter(|(_, accepted)| !accepted.rewordings.is_empty()) {
            app.out.say(report::reworded(&accepted.rewordings));
            if !takes_rewordings && !app.yes && !app.dry_run && app.out.agrees("Take these rewordings?") {
                takes_rewordings = true;
                verdict = judge(app, &seen, &base, &handed_in, told, true)?;
            } else if !takes_rewordings {
                app.out.say(
                    "These are left out, and their originals stay. `dream finish --accept-rewordings` takes them.\n",
                );
            }
        }
        let (mut work, accepted) = match verdict {
            Ok(passed) => passed,
            Err(problems) => return self.refuse(app, &problems),
        };
        drop(seen);

        let (subject, body) = report::accepted(&accepted);
        let mut diffs = Vec::new();
        for path in work.edited() {
            diffs.push(diff(path.as_str(), base.read(path)?.as_deref(), work.read(path)?.as_deref()));
        }
        if !diffs.is_empty() {
            // Only the question needs the diff, and on stderr with `--json`. A dry run ends with it as it would be merged.
            let shown = if app.dry_run || app.yes { body.clone() } else { format!("{}\n\n{body}", diffs.join("\n")) };
            if app.out.json && !app.yes {
                app.out.note(shown)
            } else {
                app.out.say(shown)
            }
            app.confirm("Merge this dream?")
                .with_context(|| format!("the work is kept for {}", self.command(app, "finish")))?;
        }

        let mut session = Session::edit(app)?;
        let at = self.within.writable(&session)?;
        let (app, repo) = (&*session.app, &mut session.repos[at]);
        self.workspace.started()?.filter(|still| still.time == start.time).context(none)?;
        if repo.tip.commit() != checked_at {
            work = match judge(app, repo, &base, &handed_in, told, takes_rewordings)? {
                Ok((work, _)) => work,
                Err(problems) => return self.refuse(app, &problems),
            };
        }
        drop((base, handed_in));
        let git = repo.repo.as_ref().context("there is no repo")?;
        let disputes = git.replay(start.commit, &work, start.time, &mut repo.tip)?.disputes;
        let by = by.map(str::to_owned);
        let commit = repo.commit(&Message { body: body + &stamp, by, ..Message::new(Action::Dream, &subject) })?;
        // With nothing else in it, the dream is still all there to be accepted.
        let is_waiting = commit.is_none() && !takes_rewordings && !accepted.rewordings.is_empty();
        if !app.dry_run && !is_waiting {
            batch.mark_read(&self.workspace)?;
            self.workspace.discard()?;
        }
        match commit {
            Some(id) => app.out.say(format!("{subject}. `memrepo undo {id:.7}` reverses it.")),
            None if app.dry_run && !diffs.is_empty() => app.out.say("The dream passes the check."),
            None => app.out.say("The dream changed nothing."),
        }
        if batch.left > 0 && !app.dry_run {
            app.out.say(format!("{} of conversations left.", count(batch.left, "batch", "batches")));
        }
        if disputes > 0 {
            let entries = count(disputes, "entry was", "entries were");
            app.out.warn(format!(
                "{entries} also changed during the dream, and kept as disputed: settle with `memrepo review`"
            ));
        }
        let mut result = json!(accepted);
        (result["commit"], result["disputes"]) = (commit.map(|id| id.to_string()).into(), disputes.into());
        result["diff"] = diffs.join("\n").into();
        session.finish(result)
    }

    fn refuse(&self, app: &App, problems: &[Problem]) -> Result<Outcome> {
        let title = "The dream was refused, and the repo is as it was. Reasons";
        let reasons = report::section(title, problems.len(), PROBLEMS_SHOWN, problems.iter().map(ToString::to_string));
        let (checkout, [again, discard]) =
            (self.workspace.checkout(), ["finish", "discard"].map(|step| self.command(app, step)));
        app.out.complain(format!(
            "{reasons}The work is kept in {}: mend it and run {again}, or run {discard}",
            checkout.display()
        ));
        if !app.dry_run
            && let Err(error) = self.workspace.leave(REFUSED, &printable(&reasons))
        {
            app.out.warn(format!("{error:#}"));
        }
        app.out.emit(
            json!({ "error": "the dream was refused", "problems": problems, "checkout": checkout.to_string_lossy() }),
        );
        Ok(Outcome::Failed)
    }
}

/// The commit of a dream whose `finish` was stopped before it could clear the checkout away.
fn merged_as(repo: &Repo, since: Oid, stamp: &str) -> Result<Option<Oid>> {
    for commit in repo.commits(Some(since), repo.head()?.unwrap_or(since))? {
        if repo.revision(commit)?.message.body.ends_with(stamp) {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}

/// The work as it would be merged and what it does, or why it cannot be.
fn judge(
    app: &App,
    repo: &OpenRepo,
    base: &Snapshot,
    handed_in: &Snapshot,
    conversations: &[(String, String)],
    takes_rewordings: bool,
) -> Result<Result<(Snapshot, Accepted), Vec<Problem>>> {
    let mut work = handed_in.clone();
    if work.edited().next().is_none() {
        return Ok(Ok((work, Accepted::default())));
    }
    // A harness may know the user's other repos from its own prompt.
    let roots = app.other_repos().map(|(_, root, _)| root).chain([app.repo.clone()]).filter(|root| *root != repo.root);
    let others: Vec<Snapshot> = roots.filter_map(|root| Repo::open(&root).and_then(|repo| repo.tip()).ok()).collect();
    let mut foreign = HashSet::new();
    for other in &others {
        foreign.extend(other.entries()?.iter().map(|entry| entry.fact));
    }
    let is_foreign = |entry: &Entry| Ok(foreign.contains(&entry.fact));
    let is_past = |entry: &Entry| {
        let scope = entry.path.scope();
        Ok(repo.removals()?.get(&scope, entry.fact).is_some() && repo.standing(&scope, entry.fact)?.is_past())
    };
    let rules = Rules {
        today: today(),
        takes_rewordings,
        conversations,
        is_trusted: &|entry| Gate::of_authors(&app.config).trusts(entry),
        is_past: &is_past,
        is_foreign: &is_foreign,
    };
    Ok(dream::check(base, &mut work, &rules)?.map(|accepted| (work, accepted)))
}
