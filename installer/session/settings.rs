//! Recording this machine's settings in the user's own repo, and keeping what they exclude out of a push.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use memrepo_memory::exchange::Unwanted;
use memrepo_memory::format::Entry;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::project::Projects;
use memrepo_memory::repo::{RECORDING_SETTINGS, Repo, Snapshot};
use memrepo_memory::{RepoPath, Scope};

use super::{Purpose, Session};
use crate::app::output::count;
use crate::app::setting::{Limit, Reach, Setting, listed};
use crate::app::{Selector, routing};
use crate::repos::RepoId;

impl Session<'_> {
    /// A limit's record stays when this machine lifts it. That of anything else goes, unless another machine renews it.
    pub(super) fn record_settings(&mut self) -> Result<()> {
        if self.lock.is_none() || self.purpose == Purpose::Uninstall {
            return Ok(());
        }
        // What an exclusion finds unpushed when it arrives leaves the prompts now, and not only at the next push.
        if self.app.travel.has_arrivals() && self.app.authorized_remote(&self.app.repo).is_some() {
            self.withhold_excluded(self.repos.own().repo()?)?;
            self.repos[RepoId::OWN].reload()?;
        }
        let own = &mut self.repos[RepoId::OWN];
        let recorded = Limit::recorded_in(&own.root);
        let mut limits = Limit::all_in(self.app, &recorded);
        let mut records: Vec<_> = limits.iter().map(Setting::record).collect();
        records.extend(Reach::all_in(self.app).iter().map(Setting::record));

        let is_dropped = |path: &String| path.starts_with(Reach::FOLDER) && records.iter().all(|(own, _)| own != path);
        for path in self.app.travel.seen.clone().into_iter().filter(is_dropped) {
            self.app.travel.seen.remove(&path);
            own.tip.delete(&RepoPath::new(&path)?);
        }
        for (path, text) in records {
            let file = RepoPath::new(&path)?;
            if !own.tip.exists(&file) {
                own.tip.write(&file, text)?;
            }
            self.app.travel.seen.insert(path);
        }
        own.commit(&Message::new(Action::Lint, RECORDING_SETTINGS))?;
        self.app.keep_limits();

        limits.retain(|limit| !recorded.contains_key(&limit.record().0));
        if !limits.is_empty() {
            self.app.out.note(format!(
                "These limits now travel with your repo to your other machines. An exclusion under `exclude_here` in config.toml would not:{}",
                listed(&limits)
            ));
        }
        Ok(())
    }

    /// Refuses an edit that adds to an excluded project of a repo with these files, since no push would take it.
    pub fn require_not_excluded(&self, files: &Snapshot, scopes: &BTreeSet<Scope>) -> Result<()> {
        if !routing::excludes_projects(self.app) {
            return Ok(());
        }
        let projects = Projects::of(files)?;
        for scope in scopes {
            if routing::excludes_project(self.app, projects.keys_of(scope), &self.checkouts) {
                bail!(
                    "{} is excluded in config.toml: remove the exclusion to keep memory for it",
                    projects.name_of(scope)
                );
            }
        }
        Ok(())
    }

    /// Takes what is excluded out of the commits that a repo's remote does not have yet.
    pub fn withhold_excluded(&self, repo: &Repo) -> Result<()> {
        let app = &*self.app;
        // Excluding a harness on this machine stops the collecting. What it gave before was taken with consent.
        let harnesses: Vec<_> =
            app.arrived_exclusions().filter(|what| Selector::is_meant_by(what, &app.config)).collect();
        if harnesses.is_empty() && !routing::excludes_projects(app) {
            return Ok(());
        }
        let places = routing::ExcludedPlaces::of(app, &self.checkouts);
        let was_excluded_place = |keys: &[String]| {
            let mut known = self.ledger.local_projects.iter().filter(|(_, project)| keys.contains(&project.key));
            known.any(|(root, _)| !root.exists() && routing::exclusion_of_place(app, root).is_some())
        };
        // A pattern that the user has moved to `exclude_here` may be private itself.
        let private = app.config.exclude_here.iter().filter(|pattern| !app.config.exclude.contains(pattern));
        let records = private.map(|pattern| RepoPath::new(&Limit::Exclude(routing::portable(app, pattern)).record().0));
        let unwanted = Unwanted {
            files: &records.collect::<Result<Vec<_>, _>>()?,
            project: &|keys| routing::excludes_project(app, keys, &self.checkouts) || was_excluded_place(keys),
            entry: &|entry: &Entry| {
                let mut texts = entry.headings.sections.iter().chain([&entry.text]);
                harnesses.iter().any(|name| entry.is_from(name))
                    || (!entry.path.is_in_project() && texts.any(|text| places.are_named_in(text)))
            },
        };
        if let Some((entries, before)) = repo.withhold_from_push(&unwanted)? {
            let what =
                if entries == 0 { "A change was".to_owned() } else { count(entries, "entry was", "entries were") };
            app.out.note(format!(
                "{what} taken out of the repo before the push, since config.toml excludes where it came from. The agents keep their own copies, and so does the commit {before:.12}, which stays on this machine."
            ));
        }
        Ok(())
    }
}
