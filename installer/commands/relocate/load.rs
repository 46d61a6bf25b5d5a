//! What the arguments of `move` and `forget` name.

use anyhow::{Context, Result, bail};
use memrepo_adapters::About;
use memrepo_memory::format::{Entry, Metadata};
use memrepo_memory::repo::Snapshot;
use memrepo_memory::shell;
use memrepo_memory::{RepoPath, Scope};

use crate::app::output::count;
use crate::app::routing;
use crate::repos::RepoId;
use crate::session::Session;

/// Things of one repo that are to be moved.
pub struct Load {
    pub repo: RepoId,
    /// In the order of their files.
    pub entries: Vec<Entry>,
    pub notes: Vec<RepoPath>,
    /// The notes about the user in a project's folder that was named. They are not taken along unasked.
    pub personal: Vec<RepoPath>,
    /// The project whose folder was named.
    pub project: Option<Scope>,
}

impl Load {
    fn empty(repo: RepoId) -> Self {
        Self { repo, entries: Vec::new(), notes: Vec::new(), personal: Vec::new(), project: None }
    }

    /// What the repo `arrived` holds is passed over.
    pub fn named(session: &Session, names: &[String], from: Option<&str>, arrived: Option<RepoId>) -> Result<Self> {
        let mut all: Option<Self> = None;
        for name in names {
            let one = Self::find(session, name, from)?;
            if Some(one.repo) == arrived {
                continue;
            }
            let all = all.get_or_insert_with(|| Self::empty(one.repo));
            if all.repo != one.repo {
                bail!("{name} is in another repo than {}: move from one repo at a time", names[0]);
            }
            all.entries.extend(one.entries);
            all.notes.extend(one.notes);
            all.personal.extend(one.personal);
        }
        let mut all =
            all.context("it is in that repo already: say where it should go with `--user`, `--project` or `--topic`")?;
        all.notes.sort();
        all.notes.dedup();
        all.personal.retain(|note| !all.notes.contains(note));
        all.entries.retain(|entry| all.notes.binary_search(&entry.path).is_err());
        all.entries.sort_by_key(|entry| (entry.path.clone(), entry.index));
        all.entries.dedup_by_key(|entry| (entry.path.clone(), entry.index));
        if let Some(entry) = all.entries.iter().find(|entry| entry.meta.get(Metadata::DISPUTED).is_some()) {
            bail!("{} is one side of a dispute: settle that first, with `memrepo review`", entry.id());
        }
        Ok(all)
    }

    /// Leaves behind the entries of notes about the user, which are shared only when the note is named by its path.
    pub fn keep_back_personal(&mut self) -> Result<()> {
        let is_personal = |entry: &mut Entry| About::is_personal(entry.path.file_name(), &entry.document.frontmatter());
        self.personal.extend(self.entries.extract_if(.., is_personal).map(|entry| entry.path));
        self.personal.sort();
        self.personal.dedup();
        if let Some(note) = self.personal.first().filter(|_| self.entries.is_empty() && self.notes.is_empty()) {
            bail!("{note} is about you, so nothing was moved. To share it, move it by that path");
        }
        Ok(())
    }

    pub fn find(session: &Session, name: &str, from: Option<&str>) -> Result<Self> {
        if name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let (repo, entries) = session.entries_to_edit(name, from)?;
            return Ok(Self { entries, ..Self::empty(repo) });
        }
        let repos = &session.repos;
        // `recall` shows a path of a further repo as `team:deploys.md`.
        let (from, path) = name.split_once(':').map_or((from, name), |(repo, path)| (Some(repo), path));
        let searched: Vec<RepoId> = if from.is_some() { vec![repos.named(from)?] } else { repos.ids().collect() };
        let path = path.trim_end_matches('/');
        for repo in searched {
            let tip = &repos[repo].tip;
            let index = RepoPath::new(&format!("{path}/MEMORY.md"))?;
            if index.scope().memory_file() == index && tip.exists(&index) {
                return Self::of_project(repo, tip, &index.scope());
            }
            for file in [RepoPath::new(path)?, RepoPath::new(&format!("{path}.md"))?] {
                if tip.exists(&file) && file.is_inbox() {
                    return Ok(Self { entries: tip.entries_in(&file)?, ..Self::empty(repo) });
                } else if tip.exists(&file) {
                    return Ok(Self { notes: vec![file], ..Self::empty(repo) });
                }
            }
        }
        bail!(
            "{name:?} is neither an id nor the path of a note or project in the repo: `memrepo recall WORDS` shows both"
        )
    }

    fn of_project(repo: RepoId, tip: &Snapshot, scope: &Scope) -> Result<Self> {
        let mut load =
            Self { entries: tip.entries_in(&scope.memory_file())?, project: Some(scope.clone()), ..Self::empty(repo) };
        for path in tip.paths().filter(|path| path.scope() == *scope && !path.is_inbox()) {
            let is_personal = path.is_markdown() && About::is_personal(path.file_name(), &tip.frontmatter(path)?);
            if is_personal { load.personal.push(path.clone()) } else { load.notes.push(path.clone()) }
        }
        Ok(load)
    }
}

/// Names each project that is routed to a further repo and still has memory in the user's own.
pub fn mention_left_behind(session: &Session) -> Result<()> {
    if !routing::sets_projects_apart(session.app) {
        return Ok(());
    }
    let own = session.repos.own();
    for (scope, keys) in own.projects()?.iter() {
        let Some(repo) = routing::route_by_keys(session.app, keys, &session.checkouts) else { continue };
        let load = Load::of_project(RepoId::OWN, &own.tip, scope)?;
        if load.entries.is_empty() && load.notes.is_empty() {
            continue;
        }
        let folder = scope.prefix();
        let folder = folder.trim_end_matches('/');
        let held =
            format!("{} and {}", count(load.notes.len(), "note", "notes"), count(load.entries.len(), "fact", "facts"));
        let mut line =
            format!("What your own repo already holds about {} stays there: {held}.", own.projects()?.name_of(scope));
        if routing::excludes_project(session.app, keys, &session.checkouts) {
            line += " It is excluded in config.toml, which overrides the route.";
        } else if !session.app.config.repos[repo].read_only {
            line += &format!(" `memrepo move {} --to {repo}` takes it along.", shell::word(folder));
        }
        session.app.out.say(line);
    }
    Ok(())
}

/// Names each excluded harness or project that still has memory in the user's own repo.
pub fn mention_excluded(session: &Session) -> Result<()> {
    let mention = |name: &str, path: &str| {
        let forget = format!("memrepo forget {}", shell::word(path));
        session
            .app
            .out
            .say(format!("{name} is excluded, and your repo already has memory of it: `{forget}` removes that."));
    };
    let tip = &session.repos.own().tip;
    for path in tip.notes(&Scope::User) {
        if let Some(harness) = path.learned_from().filter(|name| session.app.config.excludes(name, name)) {
            mention(harness, path.as_str());
        }
    }
    let projects = session.repos.own().projects()?;
    for (scope, keys) in projects.iter() {
        if routing::excludes_project(session.app, keys, &session.checkouts) {
            mention(projects.name_of(scope), scope.prefix().trim_end_matches('/'));
        }
    }
    Ok(())
}
