//! `view` gathers what the page shows. The page's own code is in `viewer/`, where `data.js` describes these types.

mod catalogue;
mod choice;
mod harnesses;
mod history;
mod limits;
mod markup;
mod page;
mod projects;
mod questions;
mod row;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use memrepo_memory::atomic;
use memrepo_memory::screen::printable;
use memrepo_memory::shell;
use serde::Serialize;
use serde_json::json;

use self::catalogue::Catalogue;
use super::Outcome;
use crate::app::output::count;
use crate::app::{App, resolved};
use crate::repos::OWN_NAME;
use crate::session::Session;
use crate::state;

/// Look at your memory in a browser: what is known, what each agent is given, and what changed
#[derive(clap::Args)]
#[command(
    after_help = "The page is one file that only you can read. It changes nothing and contacts no address.\n\nExample:\n  memrepo view\n  memrepo view --output memory.html"
)]
pub struct Args {
    /// Write the page to this file, and do not open it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Text as all output has it, with secrets masked and hidden characters spelled out. The page takes no other.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
struct Masked(String);

impl Masked {
    fn of(text: impl AsRef<str>) -> Self {
        Self(printable(text.as_ref()))
    }
}

#[derive(Serialize)]
struct Data {
    made: String,
    /// How the commands that the page offers start.
    command: Masked,
    repos: Vec<RepoData>,
    #[serde(flatten)]
    catalogue: Catalogue,
    harnesses: Vec<harnesses::HarnessData>,
    commits: Vec<history::Commit>,
    questions: Vec<questions::QuestionData>,
    /// Rows of which one may outdate the other, the older first.
    outdated: Vec<[usize; 2]>,
    limits: Vec<Masked>,
    /// What the page lacks, a sentence each.
    gaps: Vec<Masked>,
}

#[derive(Serialize)]
struct RepoData {
    name: Masked,
    path: Masked,
    writable: bool,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let file = match &self.output {
            Some(file) => chosen_file(app, file)?,
            None => state::page(&app.state_dir),
        };
        let data = gather(app)?;
        let page = page::render(&data)?;
        let shown = app.show(&file);
        if !app.dry_run {
            self.write(&file, &page).with_context(|| format!("cannot write {shown}: name another with `--output`"))?;
        }
        let entries = data.catalogue.entries_in_use();
        let verb = if app.dry_run { "Would write" } else { "Wrote" };
        app.out.say(format!("{verb} {shown}, with {}.", count(entries, "entry", "entries")));
        for gap in &data.gaps {
            app.out.note(&gap.0);
        }
        if self.output.is_none()
            && !app.dry_run
            && let Err(error) = opener::open_browser(&file)
        {
            app.out.warn(format!("no browser could be started ({error}): open that file yourself"));
        }
        app.out.emit(json!({ "path": file, "bytes": page.len(), "entries": entries, "left_out": data.gaps }));
        Ok(Outcome::Done)
    }

    fn write(&self, file: &Path, page: &[u8]) -> std::io::Result<()> {
        if let Some(folder) = file.parent().filter(|_| self.output.is_none()) {
            atomic::create_private_dir(folder)?;
        }
        atomic::write(file, page, atomic::Options { mode: Some(0o600), ..atomic::Options::default() })
    }
}

fn chosen_file(app: &App, typed: &Path) -> Result<PathBuf> {
    let named = app.env.expand(typed);
    if named.exists() && !named.is_file() {
        bail!("{} is no regular file: name one, such as memory.html", app.show(&named));
    }
    let file = resolved(&named);
    if app.is_memory(&file) {
        bail!("{} is in a memory repo, where it would be committed and pushed: name a file outside", app.show(&file));
    }
    Ok(file)
}

fn gather(app: &mut App) -> Result<Data> {
    let roots: Vec<PathBuf> =
        [app.repo.clone()].into_iter().chain(app.other_repos().map(|(_, root, _)| root)).collect();
    let read = || roots.iter().map(|root| history::read(root)).collect::<Vec<_>>();
    std::thread::scope(|scope| {
        // The history needs nothing of the session, so it is read meanwhile.
        let reader = std::thread::Builder::new().spawn_scoped(scope, read);
        let mut session = Session::inspect(app)?;
        session.adapt()?;
        let deliveries = session.deliveries();
        let mut gaps = Vec::new();
        let mut catalogue = Catalogue::of(&session, &deliveries, &mut gaps)?;
        let harnesses = harnesses::all(&session, &deliveries, &catalogue)?;
        let questions = questions::all(&session, &catalogue)?;

        let histories = match reader {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            // A sandbox may refuse threads.
            Err(_) => read(),
        };
        let mut commits = Vec::new();
        for (root, history) in roots.iter().zip(histories) {
            if let Some(repo) = session.repos.ids().find(|id| session.repos[*id].root == *root) {
                commits.extend(history?.for_page(&session, repo, &mut catalogue, &mut gaps)?);
            }
        }
        for (name, error) in &session.repos.unusable {
            gaps.push(format!("The repo {name} is left out: {error:#}"));
        }
        Ok(Data {
            made: jiff::Timestamp::now().to_string(),
            command: command(&session),
            repos: repos(&session),
            outdated: questions::outdated(&session, &catalogue)?,
            limits: limits::in_force(&session).iter().map(Masked::of).collect(),
            catalogue,
            harnesses,
            commits,
            questions,
            gaps: gaps.iter().map(Masked::of).collect(),
        })
    })
}

fn command(session: &Session) -> Masked {
    let app = &session.app;
    Masked::of(match app.is_installed() {
        true => shell::word(&session.tool.command),
        false => format!("memrepo --repo {}", app.quote(&app.repo)),
    })
}

fn repos(session: &Session) -> Vec<RepoData> {
    let mut all = Vec::new();
    for repo in session.repos.iter() {
        all.push(RepoData {
            name: Masked::of(repo.name.as_deref().unwrap_or(OWN_NAME)),
            path: Masked::of(session.app.show(&repo.root)),
            writable: !repo.read_only,
        });
    }
    all
}
