//! Entries that a harness has tied to a project in a file that is otherwise about no project.

use std::collections::BTreeMap;

use anyhow::Result;
use memrepo_adapters::{Adapter, ProjectTag};
use memrepo_memory::format::Metadata;
use memrepo_memory::project::Checkout;
use memrepo_memory::remote_url::RemoteUrl;
use memrepo_memory::{RepoPath, Scope};

use super::{Importer, Origin};
use crate::app::{App, routing};
use crate::native::contents::Unit;
use crate::repos::{RepoId, Repos, Standing};

/// Such entries, each with the name of its file.
pub type Tagged<'a> = Vec<(RepoPath, &'a Unit)>;

pub struct Filing<'a> {
    pub app: &'a App,
    pub checkouts: &'a [Checkout],
    pub adapter: &'static dyn Adapter,
}

#[derive(Default)]
pub struct Filed {
    /// How many entries were added, by the project's address or folder.
    pub added: BTreeMap<String, usize>,
    /// What was left out, each with its place and the cause.
    pub skipped: Vec<String>,
}

impl Filing<'_> {
    /// Adds to the tips what is new to each project. Nothing of an excluded one is taken.
    pub fn file(&self, tagged: Tagged, repos: &mut Repos) -> Result<Filed> {
        let mut by_tags: BTreeMap<&[ProjectTag], Tagged> = BTreeMap::new();
        for (name, unit) in tagged {
            by_tags.entry(&unit.projects).or_default().push((name, unit));
        }
        let mut filed = Filed::default();
        for (tags, units) in by_tags {
            let Some((checkout, repo)) = self.home_of(tags, repos) else { continue };
            let scope = repos[repo].projects()?.scope(&checkout);
            let name = self.adapter.name();
            let is_trusted = self.app.config.trusts(name);
            // A note keeps it out of the prompts of every machine that shares the remote, whatever its release.
            let destination =
                if is_trusted { scope.memory_file() } else { scope.join(&format!("learned-by-{name}.md"))? };
            let origin = Origin::empty(self.adapter);
            let apart = routing::ExcludedPlaces::of(self.app, self.checkouts);
            let mut importer = Importer::new(&origin, repos, repo, scope.clone(), &apart)?;
            for (name, unit) in units {
                // The repo may have it already as a fact about no project.
                if matches!(repos.own().standing(&Scope::User, unit.key)?, Standing::Unknown) {
                    importer.take(&name, unit, &destination, None)?;
                }
            }
            let import = importer.import;
            filed.skipped.extend(import.skipped.iter().cloned());
            if import.total() == 0 {
                continue;
            }
            let tip = &mut repos[repo].tip;
            tip.open_project(&scope, &checkout)?;
            import.apply(tip)?;
            if !is_trusted {
                let mut front = tip.editable(&destination)?.frontmatter();
                front.set(Metadata::SOURCE, name);
                tip.set_frontmatter(&destination, &front)?;
            }
            repos[repo].reread_projects();
            let title = checkout.remote.clone().unwrap_or_else(|| self.app.show(&checkout.root));
            *filed.added.entry(title).or_default() += import.total();
        }
        Ok(filed)
    }

    /// The project and repo that an entry with these tags goes to. With several, a routed one decides.
    fn home_of(&self, tags: &[ProjectTag], repos: &Repos) -> Option<(Checkout, RepoId)> {
        let mut named: Vec<Checkout> = tags.iter().flat_map(|tag| self.checkouts_of(tag)).collect();
        let is_excluded = |checkout: &Checkout| {
            routing::excludes_key(self.app, &checkout.key())
                || (checkout.root.is_absolute() && routing::is_excluded(self.app, checkout))
        };
        if named.iter().any(is_excluded) {
            return None;
        }
        named.sort_by_key(|checkout| routing::route(self.app, checkout).is_none());
        let checkout = named.into_iter().next()?;
        let repo = repos.of_project(self.app, &checkout).filter(|repo| !repos[*repo].read_only)?;
        Some((checkout, repo))
    }

    /// The checkouts here that a tag means, or else one that stands for the project.
    fn checkouts_of(&self, tag: &ProjectTag) -> Vec<Checkout> {
        match tag {
            ProjectTag::Folder(dir) => {
                let gone = || Checkout { root: dir.clone(), ..Checkout::default() };
                vec![Checkout::of(dir, &self.app.ssh_hosts).unwrap_or_else(gone)]
            }
            ProjectTag::Remote(address) => {
                let key = RemoteUrl::parse(address).normalised();
                let here = self.checkouts.iter().filter(|checkout| checkout.has_key(&key));
                let mut found: Vec<Checkout> = here.cloned().collect();
                found.push(Checkout { remote: Some(key), is_git: true, ..Checkout::default() });
                found
            }
        }
    }
}
