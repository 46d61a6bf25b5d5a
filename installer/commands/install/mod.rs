mod offers;
mod summary;

use std::path::PathBuf;

use anyhow::{Result, bail};
use memrepo_memory::folder::Folder;
use memrepo_memory::repo::{Found, Repo, Snapshot};
use serde_json::{Value, json};

pub use self::offers::Offers;
use self::summary::{choose_exclusions, summarise};
use super::{Harnesses, Outcome};
use crate::app::{App, Selector, resolved, routing};
use crate::plan::skills;
use crate::report::Skip;
use crate::repos::RepoId;
use crate::session::report::words;
use crate::session::{Opening, Purpose, Session};

/// Set up the memory repo, and connect the agents on this machine to it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo install --exclude 'example.com/my-employer'")]
pub struct Args {
    #[command(flatten)]
    harnesses: Harnesses,
    /// Let sandboxed agents run recall, remember, forget and sync without asking
    #[arg(long)]
    allow_writes: bool,
    /// Have agents load each project's memory by themselves, from a file in its checkout that Git is told to ignore
    #[arg(long)]
    in_projects: bool,
    /// Give every agent the rules in your user-wide instruction files, such as ~/.claude/CLAUDE.md, and follow their edits
    #[arg(long)]
    instructions: bool,
    /// Let every agent search what you typed to the others, with `recall --conversations`
    #[arg(long)]
    conversations: bool,
    /// Put memory straight into the prompt of hermes (through its config.yaml) or openclaw (where group chats see it)
    #[arg(long, value_name = "HARNESS")]
    inline: Vec<String>,
    /// Collect from this harness, and give it nothing. The default for one that other people can talk to
    #[arg(long, value_name = "HARNESS")]
    collect_only: Vec<String>,
    /// Collect nothing from this harness, remote pattern or path. Can be repeated
    #[arg(long, value_name = "WHAT")]
    exclude: Vec<String>,
    /// Collect and write the notes in this folder, where a setting has moved a harness's memory. Can be repeated
    #[arg(long, value_name = "PATH")]
    allow_folder: Vec<PathBuf>,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let setup = self.propose(app, None)?;
        setup.carry_out(app, json!({}))
    }

    /// Shows what an install would do and asks, writing nothing. `from` is where the repo is to be cloned from.
    pub fn propose(self, app: &mut App, from: Option<&str>) -> Result<Setup> {
        if let Some((name, _)) =
            app.config.repos.iter().find(|(_, other)| app.repo.starts_with(app.configured_path(&other.path)))
        {
            bail!(
                "{} belongs to the repo `{name}`, and your own memory would go to all who read that: leave out `--repo`, or name another folder",
                app.show(&app.repo)
            );
        }
        let mut setup = Setup {
            found: Found::at(&app.repo, &app.env.home)?,
            only: self.configure(app)?,
            incoming: None,
            owes_summary: false,
        };
        let mut session = setup.open(app, true)?;
        // The plan names these folders, so agreeing to it allows them. What a project names takes `--allow-folder`.
        session.allow_users_folders();
        let is_new = session.app.config.is_changed() || setup.found != Found::Repo || from.is_some();
        for harness in session.harnesses.iter().filter(|harness| harness.is_ready()) {
            if session.app.repo.starts_with(resolved(&harness.record.root.dir))
                || harness.layout.files.iter().any(|spec| spec.path.starts_with(&session.app.repo))
            {
                bail!(
                    "{} is a folder that {} manages, and memory needs one of its own: choose another with `--repo`",
                    session.app.show(&session.app.repo),
                    harness.report.label
                );
            }
        }
        if !is_new && !session.has_new_roots() {
            return Ok(setup);
        }
        if session.app.yes && from.is_none() {
            setup.owes_summary = true;
            return Ok(setup);
        }
        session.collect()?;
        let sources = summarise(&session, setup.found, from);
        drop(session);
        choose_exclusions(app, &sources)?;
        app.confirm("Go ahead?")?;
        Ok(setup)
    }

    /// Puts the choices into the config, which is not saved yet. Returns the harnesses that were named.
    fn configure(&self, app: &mut App) -> Result<Vec<Selector>> {
        let mut only = self.harnesses.selectors(app)?;
        for selector in only.iter_mut().filter(|selector| selector.named.is_some()) {
            // The adapter's own spelling of the name works from any folder.
            let root = selector.adapter.roots(&app.env, selector.named.as_deref())?.into_iter().next();
            selector.named = root.and_then(|root| root.name).or(selector.named.take());
        }
        let added: Vec<String> = if only.is_empty() {
            unserved(app).into_iter().map(str::to_owned).collect()
        } else {
            only.iter().map(Selector::to_string).collect()
        };
        if !app.is_installed() {
            app.config.repo = Some(app.show(&app.repo));
        }
        app.config.instructions |= self.instructions;
        app.config.conversations |= self.conversations;
        let mut excluded = Vec::new();
        for what in &self.exclude {
            let is_harness = Selector::is_meant_by(what, &app.config);
            if is_harness {
                excluded.push(what.clone());
            }
            // Beside a checkout called `kilo` the word may mean either, and leaving one in could leak it.
            if !is_harness || app.env.cwd.join(what).join(".git").exists() {
                excluded.push(routing::storable(app, what)?);
            }
        }
        for (list, new) in [(&mut app.config.harnesses, &added), (&mut app.config.exclude, &excluded)] {
            for item in new {
                if !list.contains(item) {
                    list.push(item.clone());
                }
            }
        }
        for dir in &self.allow_folder {
            app.allow_folder(&app.env.expand(dir));
        }
        for name in if only.is_empty() { app.config.harnesses.clone() } else { added } {
            let adapter = Selector::parse(&name, &app.config)?.adapter;
            if self.allow_writes {
                app.config.options_mut(adapter.name()).allow_writes = true;
            }
            if self.in_projects {
                app.config.options_mut(adapter.name()).in_projects = true;
            }
        }
        for name in &self.collect_only {
            let adapter = Selector::parse(name, &app.config)?.adapter;
            app.config.options_mut(adapter.name()).collect_only = Some(true);
        }
        app.heed_limits(&app.repo.clone());
        for name in &self.inline {
            let adapter = Selector::parse(name, &app.config)?.adapter;
            app.config.options_mut(adapter.name()).inline = true;
        }
        Ok(only)
    }
}

/// An install that the user has agreed to.
pub struct Setup {
    pub found: Found,
    /// What a dry run would have cloned.
    pub incoming: Option<Snapshot>,
    only: Vec<Selector>,
    /// Nobody is asked, so the plan is told from the real collect, which saves making it twice.
    owes_summary: bool,
}

impl Setup {
    fn open<'a>(&self, app: &'a mut App, preview: bool) -> Result<Session<'a>> {
        // A repo that was just made or cloned is clean, and checking a large one takes time.
        let allow_dirty = self.found != Found::Repo;
        let mut session = Session::open(
            app,
            Opening { purpose: Purpose::Install, preview, only: self.only.clone(), allow_dirty, ..Opening::default() },
        )?;
        let own = &mut session.repos[RepoId::OWN];
        if session.preview && self.found == Found::Files {
            own.tip = Folder::list(&own.root)?.snapshot()?.0;
        }
        if session.preview {
            own.tip = self.incoming.clone().unwrap_or(std::mem::take(&mut own.tip));
            own.tip.ensure_root()?;
            own.reread_projects();
        } else if self.found == Found::Nothing {
            own.tip.mirror(&own.root);
        }
        Ok(session)
    }

    /// Installs. `result` is the start of the command's JSON.
    pub fn carry_out(self, app: &mut App, mut result: Value) -> Result<Outcome> {
        if !app.dry_run {
            Repo::create(&app.repo)?;
            app.save_config()?;
        }
        let mut session = self.open(app, false)?;
        session.collect()?;
        if self.owes_summary {
            summarise(&session, self.found, None);
        }
        session.adapt()?;
        let had_nothing_to_do = self.found == Found::Repo
            && session.reports().all(|report| report.is_current() && report.total_collected() == 0);
        self.tell(&session, had_nothing_to_do);
        super::relocate::mention_excluded(&session)?;
        result["repo"] = session.app.repo.to_string_lossy().into();
        result["tool"] = session.tool.command.as_str().into();
        let lacks_one = self.lacks_a_named_harness(&session);
        let offers = Offers::of(&session);
        result["offers"] = offers.commands().into();
        let outcome = session.conclude_table(result)?;
        // The questions are asked with no lock held, since agents may be writing.
        drop(session);
        offers.make(app, had_nothing_to_do)?;
        Ok(if lacks_one { Outcome::Failed } else { outcome })
    }

    fn tell(&self, session: &Session, had_nothing_to_do: bool) {
        let app = &*session.app;
        let out = app.out;
        if had_nothing_to_do {
            out.say("Everything is current.");
        } else {
            out.say(format!("Memory is in {}.", app.show(&app.repo)));
            session.print_table(true);
        }
        let has_failed = session.reports().any(|report| !report.errors.is_empty());
        if !session.harnesses.iter().any(|harness| harness.is_recorded() || harness.layout.waiting.is_some()) {
            out.say(format!("No harness was found. The skill is in {}. Install a harness and start it once, then run `memrepo install` again.", app.show(&skills::shared_dir(app))));
        } else if self.found == Found::Nothing && !app.dry_run && !has_failed {
            out.say(format!(
                "New conversations will have it. Save a fact with: {} remember \"Prefers metric units\"",
                memrepo_memory::shell::path(&session.tool.command)
            ));
        }
    }

    fn lacks_a_named_harness(&self, session: &Session) -> bool {
        let mut is_any_unserved = false;
        for report in session.reports() {
            // A set-up script must not pass for a success when the harness that it names has no memory.
            if let Some(why @ (Skip::NotFound | Skip::Waiting(_))) = &report.skipped
                && !self.only.is_empty()
            {
                session.app.out.complain(format!(
                    "{} was named, and is not served: {}",
                    report.label,
                    words::skip(why)
                ));
                is_any_unserved = true;
            }
        }
        is_any_unserved
    }
}

/// The harnesses that are on this machine and not in the config.
pub fn unserved(app: &App) -> Vec<&'static str> {
    let served = app.config.served();
    let is_served = |name: &str| served.iter().any(|served| served == name);
    let here = app.config.adapters().filter(|adapter| {
        !is_served(adapter.name()) && adapter.roots(&app.env, None).map_or(true, |roots| !roots.is_empty())
    });
    here.map(|adapter| adapter.name()).collect()
}

pub fn mention(app: &App, unserved: &[&str]) {
    if !unserved.is_empty() {
        app.out.note(format!("Found here but not served: {}. `memrepo install` adds them.", unserved.join(", ")));
    }
}
