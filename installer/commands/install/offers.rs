//! What would make memory reach further on this machine, and takes the user's word.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use anyhow::Result;
use memrepo_memory::Scope;
use memrepo_memory::shell;
use serde_json::json;

use crate::app::{App, Selector};
use crate::collect::import::{Import, Origin};
use crate::commands::import;
use crate::native::{Harness, instructions};
use crate::plan::users_rules;
use crate::report::{Notice, Reason};
use crate::repos::RepoId;
use crate::session::{Opening, Purpose, Session};

pub struct Offers(Vec<Offer>);

/// Each with the names of the harnesses that it applies to.
enum Offer {
    /// With the files.
    Instructions(Vec<String>),
    Conversations(Vec<&'static str>),
    AllowWrites(Vec<&'static str>),
    InProjects(Vec<&'static str>),
    Inline(&'static str),
    Import(Selector),
}

impl Offers {
    /// Those that apply, once the harnesses have been planned.
    pub fn of(session: &Session) -> Self {
        let app = &*session.app;
        let served = || session.harnesses.iter().filter(|harness| harness.is_selected() && harness.is_ready());
        let names = |applies: &dyn Fn(&Harness) -> bool| {
            let applies = |harness: &Harness| harness.may_be_given && applies(harness);
            let mut names: Vec<_> =
                served().filter(|harness| applies(harness)).map(|harness| harness.adapter().name()).collect();
            names.dedup();
            names
        };
        let options = |harness: &Harness| app.config.options(harness.adapter().name());
        let unable = names(&|harness| !harness.layout.grants.is_empty() && !options(harness).allow_writes);
        let unbriefed = names(&|harness| {
            harness.layout.briefing.as_ref().is_some_and(|channel| channel.would_hide.is_none())
                && !options(harness).in_projects
        });
        let mut offers = Vec::new();
        let is_read = |harness: &&Harness| !app.config.excludes(harness.adapter().name(), &harness.report.label);
        let files =
            served().filter(is_read).flat_map(|harness| instructions::unfollowed(app, harness, &session.harnesses));
        let files: BTreeSet<String> =
            files.filter(|file| !users_rules(file).is_empty()).map(|file| app.show(&file)).collect();
        if !files.is_empty() {
            offers.push(Offer::Instructions(files.into_iter().collect()));
        }
        let has_talked = |harness: &&Harness| {
            harness.adapter().conversations(&harness.record.root, &app.env).iter().any(|store| store.path.is_file())
        };
        let talkers = served().filter(|_| !app.config.conversations).filter(is_read).filter(has_talked);
        let talkers: BTreeSet<_> = talkers.map(|harness| harness.adapter().name()).collect();
        if !talkers.is_empty() {
            offers.push(Offer::Conversations(talkers.into_iter().collect()));
        }
        if !unable.is_empty() {
            offers.push(Offer::AllowWrites(unable));
        }
        if !unbriefed.is_empty() {
            offers.push(Offer::InProjects(unbriefed));
        }
        offers.extend(
            names(&|harness| harness.could_be_inline(app) && lacks_room(harness)).into_iter().map(Offer::Inline),
        );
        offers.extend(
            served()
                .filter(|harness| has_more_to_import(session, harness))
                .map(|harness| Offer::Import(harness.selector.clone())),
        );
        Self(offers)
    }

    pub fn commands(&self) -> Vec<String> {
        self.0.iter().map(Offer::command).collect()
    }

    /// Asks about each on a terminal, and carries out those that are accepted. Elsewhere it names them.
    /// With `is_aside`, the install had nothing to do, and its one line of output stands alone.
    pub fn make(self, app: &mut App, is_aside: bool) -> Result<()> {
        if app.yes || app.dry_run || app.out.json || !app.out.can_ask() {
            match self.list() {
                Some(list) if is_aside && !app.out.json => app.out.note(list),
                Some(list) => app.out.say(list),
                None => {}
            }
            return Ok(());
        }
        let mut imports = Vec::new();
        for offer in self.0 {
            if app.out.agrees(&format!("\n{} {}", offer.reason(), offer.question())) {
                offer.accept(app, &mut imports);
            }
        }
        if app.config.is_changed() {
            app.save_config()?;
            let mut session = Session::open(app, Opening { purpose: Purpose::Adapt, ..Opening::default() })?;
            session.collect()?;
            session.adapt()?;
            session.print_table(false);
            session.conclude_table(json!({}))?;
        }
        for selector in &imports {
            // The install is done by now, so a no to the import's preview is no failure.
            if let Err(error) = import::Args::of(selector).run(app) {
                app.out.note(format!("{selector} was not imported: {error:#}"));
            }
        }
        Ok(())
    }

    /// Each command with its reason, if there is any.
    pub fn list(&self) -> Option<String> {
        let lines: String =
            self.0.iter().map(|offer| format!("\n  `{}`\n      {}", offer.command(), offer.reason())).collect();
        (!lines.is_empty()).then(|| format!("\nMemory would reach further with these:{lines}"))
    }
}

impl Offer {
    fn command(&self) -> String {
        match self {
            Self::Instructions(_) => "memrepo install --instructions".to_owned(),
            Self::Conversations(_) => "memrepo install --conversations".to_owned(),
            Self::AllowWrites(_) => "memrepo install --allow-writes".to_owned(),
            Self::InProjects(_) => "memrepo install --in-projects".to_owned(),
            Self::Inline(name) => format!("memrepo install --inline {name}"),
            Self::Import(selector) => format!("memrepo import {}", shell::word(&selector.to_string())),
        }
    }

    fn reason(&self) -> String {
        match self {
            Self::Instructions(files) => format!("Your rules in {} reach no other agent.", listed(files)),
            Self::Conversations(names) => format!("No agent can search your old conversations with {}.", listed(names)),
            Self::AllowWrites(names) => {
                format!("In a sandbox, {} cannot save to your memory, or must ask you each time.", listed(names))
            }
            Self::InProjects(names) => {
                format!("A project's memory reaches {} only if the agent runs `recall`.", listed(names))
            }
            Self::Inline(name) => format!("The memory files of {name} lack room for what your other agents know."),
            Self::Import(selector) => {
                format!("{selector} keeps a summary of what it has learned, which is not collected.")
            }
        }
    }

    fn question(&self) -> &'static str {
        match self {
            Self::Instructions(_) => "Give them to all your agents, and so to their vendors, and follow your edits?",
            Self::Conversations(_) => {
                "Let all your agents search them? What one finds goes to its vendor, and never into the repo."
            }
            Self::AllowWrites(_) => "Let them run memrepo's recall, remember, forget and sync unasked?",
            Self::InProjects(_) => "Put a briefing into each checkout, in a file that Git is told to ignore?",
            Self::Inline(_) => "Give it the digest through a setting in its config instead?",
            Self::Import(_) => "See what importing it would add?",
        }
    }

    fn accept(self, app: &mut App, imports: &mut Vec<Selector>) {
        match self {
            Self::Instructions(_) => app.config.instructions = true,
            Self::Conversations(_) => app.config.conversations = true,
            Self::AllowWrites(names) => names.iter().for_each(|name| app.config.options_mut(name).allow_writes = true),
            Self::InProjects(names) => names.iter().for_each(|name| app.config.options_mut(name).in_projects = true),
            Self::Inline(name) => app.config.options_mut(name).inline = true,
            Self::Import(selector) => imports.push(selector),
        }
    }
}

/// As "a, b and c".
fn listed(names: &[impl Borrow<str>]) -> String {
    match names {
        [most @ .., last] if !most.is_empty() => format!("{} and {}", most.join(", "), last.borrow()),
        _ => names.concat(),
    }
}

fn lacks_room(harness: &Harness) -> bool {
    let is_about_room = |notice: &Notice| matches!(notice, Notice::Full { .. } | Notice::NoRoomForPointer);
    harness.report.notices.iter().any(is_about_room) || harness.report.given.left_out().contains_key(&Reason::NoRoom)
}

/// An untrusted harness's files would reach no prompt, so they are not offered.
fn has_more_to_import(session: &Session, harness: &Harness) -> bool {
    let (config, name) = (&session.app.config, harness.adapter().name());
    if harness.layout.imports.is_empty() || !config.trusts(name) || config.excludes(name, &harness.report.label) {
        return false;
    }
    let origin = Origin::harness(session.app, &harness.selector);
    let import = origin
        .and_then(|origin| Import::plan(&origin, &session.repos, RepoId::OWN, Scope::User, &session.kept_apart()));
    import.is_ok_and(|import| import.total() > 0)
}
