use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use memrepo_adapters::{ADAPTERS, Root};
use memrepo_memory::history::{Action, Message};
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::summary;
use memrepo_memory::{Scope, limits, shell};
use serde_json::json;

use super::Outcome;
use crate::app::Selector;
use crate::app::output::count;
use crate::app::routing;
use crate::app::{App, resolved};
use crate::collect::import::tagged::Filing;
use crate::collect::import::{Import, Origin};
use crate::report::Report;
use crate::session::{Opening, Session};

/// How many of a file's new entries the preview shows. `--dry-run` shows all.
const SHOWN: usize = 3;

/// Bring in notes that `sync` does not gather, such as a folder of Markdown. It shows them first
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  memrepo import codex\n  memrepo import ~/old-agent/memory\n  pbpaste | memrepo import - --yes"
)]
pub struct Args {
    /// A folder or file of Markdown, a list with a fact on each line, claude.ai's memories.json, `-` for standard input, or a harness
    #[arg(value_name = "HARNESS|PATH")]
    what: String,
    /// Import into the memory of the code project in the current folder
    #[arg(long)]
    project: bool,
}

impl Args {
    pub fn of(harness: &Selector) -> Self {
        Self { what: harness.to_string(), project: false }
    }

    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let mut origin = self.origin(app)?;
        let (checkout, to) = if self.project {
            routing::project_here(app, None).map(|(checkout, to)| (Some(checkout), to))?
        } else {
            (None, None)
        };
        if self.project && !app.config.trusts(&origin.name) {
            bail!(
                "{0} is not trusted, and a project's memory enters prompts: leave out `--project`, or set `trusted = true` under `[harness.{0}]` in config.toml",
                origin.name.trim_end_matches("-import")
            );
        }
        let path = resolved(&app.env.expand(Path::new(&self.what)));
        if let Some(checkout) = &checkout
            && let Some(outcome) = assign_folder(app, &path, checkout)?
        {
            return Ok(outcome);
        }
        origin.keep_apart(app, to.as_deref())?;
        let import = |session: &mut Session| {
            session.collect()?;
            let at = session.repos.named(to.as_deref())?;
            let repo = &session.repos[at];
            let scope = checkout
                .as_ref()
                .map(|checkout| repo.projects().map(|projects| projects.scope(checkout)))
                .transpose()?;
            let mut plan =
                Import::plan(&origin, &session.repos, at, scope.unwrap_or(Scope::User), &session.kept_apart())?;
            if let Some(adapter) = origin.adapter {
                let filing = Filing { app: session.app, checkouts: &session.checkouts, adapter };
                plan.file_tagged(&filing, &mut session.repos)?;
            }
            Ok::<_, anyhow::Error>((plan, at))
        };

        // The question is asked with no lock held, since other agents may be writing.
        let (preview, _) = import(&mut Session::open(app, Opening { preview: true, ..Opening::default() })?)?;
        show(app, &preview);
        if preview.total() > 0 {
            app.confirm("Import them?")?;
        }
        let mut session = Session::open(app, Opening::default())?;
        let (plan, at) = import(&mut session)?;
        let repo = &mut session.repos[at];
        if let Some(checkout) = checkout.as_ref().filter(|_| plan.total() > 0) {
            repo.tip.open_project(&plan.scope, checkout)?;
        }
        plan.apply(&mut repo.tip)?;
        let by = origin.adapter.map(|adapter| adapter.name().to_owned());
        let message = Message { by, ..Message::new(Action::Import, format!("Import from {}", origin.name)) };
        for repo in session.repos.iter_mut() {
            repo.commit(&message)?;
        }
        for harness in &mut session.harnesses {
            harness.mark_imported(&path);
        }
        if plan.total() == 0 && !plan.skipped.is_empty() {
            session.app.out.say("Nothing was imported.");
        } else if plan.total() == 0 && !plan.has_entries {
            session
                .app
                .out
                .say(format!("Nothing was imported: {} has no file with an entry that `import` reads.", self.what));
        } else {
            say_total(&session, plan.total());
        }
        say_reach(session.app, &origin, &plan);
        let outcome =
            session.finish(json!({ "imported": plan.total(), "known": plan.known, "skipped": plan.skipped }))?;
        Ok(if plan.has_unreadable && !plan.has_entries { Outcome::Failed } else { outcome })
    }

    fn origin(&self, app: &App) -> Result<Origin> {
        let path = resolved(&app.env.expand(Path::new(&self.what)));
        if self.what == "-" {
            let mut bytes = Vec::new();
            std::io::stdin().take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            return Origin::typed(bytes);
        }
        if let Ok(selector) = Selector::parse(&self.what, &app.config) {
            let origin = Origin::harness(app, &selector);
            // `import gemini` may mean a folder by that name.
            if origin.is_ok() || !path.exists() {
                return origin;
            }
        }
        if !path.exists() {
            bail!("{:?} is neither a harness nor a file or folder: check the spelling", self.what);
        } else if path.starts_with(&app.repo) {
            bail!("{} is in the memory repo already: run `memrepo commit` to commit new files there", app.show(&path));
        }
        if let Some(rules) = Origin::rules_at(app, &path).filter(|_| !self.project) {
            return Ok(rules);
        }
        let mut origin = Origin::path(&path).with_context(|| format!("cannot read {}", app.show(&path)))?;
        // An untrusted harness's files stay its own, by whatever name they are asked for.
        let overlaps = |root: &Root| {
            [(&path, &resolved(&root.dir)), (&resolved(&root.dir), &path)]
                .iter()
                .any(|(inner, outer)| inner.starts_with(outer))
        };
        let mut untrusted = ADAPTERS.iter().filter(|adapter| !app.config.trusts(adapter.name()));
        if let Some(adapter) =
            untrusted.find(|adapter| adapter.roots(&app.env, None).unwrap_or_default().iter().any(overlaps))
        {
            (origin.name, origin.adapter) = (adapter.name().to_owned(), Some(*adapter));
        }
        Ok(origin)
    }
}

/// If `path` is a folder that a harness kept for this project under another name, collects it as the project's,
/// which keeps its notes whole and follows their changes.
fn assign_folder(app: &mut App, path: &Path, checkout: &Checkout) -> Result<Option<Outcome>> {
    let assign = |session: &mut Session| {
        session.collect()?;
        let total = |session: &Session| session.reports().map(Report::total_collected).sum::<usize>();
        let before = total(session);
        let mut is_assigned = false;
        for harness in session.harnesses.iter_mut().filter(|harness| harness.is_ready()) {
            is_assigned |= harness.assign(path, checkout, session.app, &session.repos)?;
        }
        if is_assigned {
            session.collect()?;
        }
        Ok::<_, anyhow::Error>(is_assigned.then(|| total(session) - before))
    };
    let Some(new) = assign(&mut Session::open(app, Opening { preview: true, ..Opening::default() })?)? else {
        return Ok(None);
    };
    let (dir, root) = (app.show(path), app.show(&checkout.root));
    app.out.say(format!("{dir}: {} for the project at {root}", count(new, "new entry", "new entries")));
    app.confirm("Import them?")?;
    let mut session = Session::open(app, Opening::default())?;
    let imported = assign(&mut session)?.unwrap_or_default();
    say_total(&session, imported);
    session.finish(json!({ "imported": imported, "known": 0, "skipped": [] })).map(Some)
}

fn say_total(session: &Session, imported: usize) {
    let verb = if session.preview { "Would import" } else { "Imported" };
    session.app.out.say(match imported {
        0 => "Nothing new to import.".to_owned(),
        new => format!("{verb} {}.", count(new, "entry", "entries")),
    });
}

/// Says which prompts the new entries reach, and how to change that.
fn say_reach(app: &App, origin: &Origin, plan: &Import) {
    let (loaded, filed): (Vec<_>, Vec<_>) = plan.additions.keys().partition(|path| path.learned_from().is_some());
    if !app.config.trusts(&origin.name) && plan.total() > 0 {
        let name = origin.name.trim_end_matches("-import");
        return app.out.say(format!(
            "They reach no prompt, since {name} is not trusted: `recall` finds them. `trusted = true` under `[harness.{name}]` in config.toml changes that."
        ));
    }
    if !plan.filed.is_empty() || (plan.scope != Scope::User && !filed.is_empty()) {
        app.out.say("A project's entries reach its briefing, in that project only. `memrepo move ID --user` gives one to every prompt.");
    } else if let Some(note) = filed.first() {
        let note = shell::word(note.as_str());
        app.out.say(format!(
            "No prompt has the entries under imported/: agents find them with `recall`. To give a note's to every agent: `memrepo move {note} --user`"
        ));
    }
    if let Some(note) = loaded.first() {
        app.out.say(format!(
            "The entries in {note} reach every agent's prompt if they hold everywhere and there is room: `memrepo show` tells. `memrepo move ID --topic NAME` keeps one for `recall` only."
        ));
    }
    if origin.is_rules && !app.config.instructions && plan.total() > 0 {
        app.out.say("This is a copy. `memrepo install --instructions` follows your edits too.");
    }
}

fn show(app: &App, plan: &Import) {
    for (path, entries) in &plan.additions {
        app.out.say(format!("{path}: {}", count(entries.len(), "new entry", "new entries")));
        entries.iter().take(SHOWN).for_each(|placed| app.out.say(format!("  - {}", summary(&placed.draft.text))));
        if entries.len() > SHOWN {
            app.out.say(format!("  and {} more (`--dry-run` shows all)", entries.len() - SHOWN));
        }
    }
    for (project, entries) in &plan.filed {
        app.out.say(format!("the project {project}: {}", count(*entries, "new entry", "new entries")));
    }
    plan.attachments.keys().for_each(|path| app.out.say(format!("{path}: copied as it is")));
    if plan.known > 0 {
        app.out.say(format!("{} in the repo already.", count(plan.known, "entry is", "entries are")));
    }
    plan.skipped.iter().for_each(|why| app.out.warn(format!("left out {why}")));
}
