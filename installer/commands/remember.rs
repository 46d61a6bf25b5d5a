use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use memrepo_memory::format::{Authors, Draft, Entry, Metadata};
use memrepo_memory::history::{Action, Message};
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::{Remembered, Snapshot, summary};
use memrepo_memory::screen::{Suspicion, suspect, withheld};
use memrepo_memory::search::{self, Query, Reach};
use memrepo_memory::wording::outdated::{Gist, outdated_by};
use memrepo_memory::{RepoPath, limits};

use super::{Outcome, entry_json};
use crate::app::App;
use crate::app::routing;
use crate::render::Gate;
use crate::render::changed;
use crate::repos::RepoId;
use crate::session::Session;

/// How many entries that the new one may outdate are shown.
const NEAR: usize = 3;

/// Save or correct a fact, for every agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo remember --project \"Tests need Postgres 17\" --source user")]
pub struct Args {
    /// The fact, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Put it in this note instead of the root MEMORY.md
    #[arg(long, conflicts_with_all = ["project", "replaces"])]
    topic: Option<String>,
    /// Put it in the memory of the code project in the current folder
    #[arg(long)]
    project: bool,
    /// Where the fact came from: a URL, a file, a person
    #[arg(long)]
    source: Option<String>,
    /// The id of the entry that this corrects, whose place it takes
    #[arg(long, value_name = "ID")]
    replaces: Option<String>,
    /// Save to this repo from `repo add` instead of your own
    #[arg(long, value_name = "REPO")]
    to: Option<String>,
    /// Pull and push too, as `sync` does. `sync_on_save = true` in config.toml makes that the default
    #[arg(long)]
    sync: bool,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let draft = self.draft(app)?;
        let topic = self.topic.as_deref().map(RepoPath::topic).transpose()?;
        let (project, to) = match self.project {
            true => routing::project_here(app, self.to.clone()).map(|(checkout, to)| (Some(checkout), to))?,
            false => (None, self.to.clone()),
        };

        let mut session = Session::edit(app)?;
        let old = self.replaces.as_deref().map(|id| session.entries_to_edit(id, to.as_deref())).transpose()?;
        let at = old.as_ref().map_or_else(|| session.repos.named(to.as_deref()), |(at, _)| Ok(*at))?;
        // The search runs while the entry is saved.
        let (root, checkout) = (session.repos[at].root.clone(), session.app.checkout());
        let text = draft.text.clone();
        let search = old
            .is_none()
            .then(|| std::thread::Builder::new().spawn(move || may_be_outdated(&root, checkout.as_ref(), &text)));
        let is_user_wide = project.is_none() && old.as_ref().is_none_or(|(_, old)| !old[0].path.is_in_project());
        if at == RepoId::OWN && is_user_wide && session.kept_apart().are_named_in(&draft.text) {
            bail!(
                "it names a project that config.toml excludes or keeps in another repo, so it was not saved: leave out that path or remote, or save it there with `--project`"
            );
        }
        if let Some((_, old)) = &old {
            session.require_not_excluded(&session.repos[at].tip, &[old[0].path.scope()].into())?;
        }
        let repo = &mut session.repos[at];
        if let Some((name, (_, old))) = repo.name.as_ref().zip(old.as_ref()).filter(|_| to.is_none()) {
            let routed = session.app.checkout().filter(|checkout| routing::route(session.app, checkout) == Some(name));
            if routed.map(|checkout| repo.projects().map(|projects| projects.scope(&checkout))).transpose()?
                != Some(old[0].path.scope())
            {
                bail!(
                    "that entry is in the repo `{name}`, where others would read the correction: add `--to {name}` if you mean that"
                );
            }
        }
        repo.require_writable()?;
        let (action, Remembered { entry, is_new, is_amended }) = match (&old, &project) {
            (Some((_, old)), _) => {
                let entry = repo.tip.correct(old, &draft)?;
                (Action::Correct, Remembered { entry, is_new: true, is_amended: false })
            }
            (None, Some(checkout)) => {
                let scope = repo.projects()?.scope(checkout);
                repo.tip.open_project(&scope, checkout)?;
                (Action::Remember, repo.tip.remember(&scope.memory_file(), &draft)?)
            }
            (None, None) => {
                let path = topic.map_or_else(RepoPath::root, |topic| repo.tip.spelled_as_held(&topic));
                (Action::Remember, repo.tip.remember(&path, &draft)?)
            }
        };
        let entry = vouch(Gate::of_authors(&session.app.config), &mut repo.tip, entry, &draft)?;
        let subject = format!("{}: {}", if old.is_some() { "Correct" } else { "Remember" }, summary(&entry.text));
        let is_shared = session.app.authorized_remote(&repo.root).is_some();
        let affirms = (!is_new && is_shared).then(|| entry.identity().fact);
        let commit = repo.commit(&Message {
            by: session.app.caller().map(str::to_owned),
            affirms,
            ..Message::new(action, subject)
        })?;

        let verb = match (is_new, old.is_some(), session.preview) {
            (false, _, true) if is_amended => "Would update",
            (false, ..) if is_amended => "Updated",
            (false, ..) => "Already known as",
            (_, _, true) => "Would save",
            (_, true, _) => "Corrected to",
            _ => "Remembered",
        };
        session.app.out.say(format!("{verb} {} in {}", entry.id(), session.repos[at].label(&entry.path)));
        if let Some(suspicion) = withheld(&draft.markdown()) {
            session.app.out.warn(format!(
                "the text {suspicion}, so `recall` will find it but no harness will be given it. The user can have it loaded with `memrepo review {} --keep`",
                entry.id()
            ));
        }
        let mut near = search.and_then(|search| search.ok()?.join().ok()).unwrap_or_default();
        let gate = Gate::of_authors(&session.app.config);
        near.retain(|other| {
            let is_settled = changed::is_settled(&session.repos[at].root, [other, &entry]);
            other.fact != entry.fact && !is_settled && gate.trusts(other) && withheld(&other.text).is_none()
        });
        near.truncate(NEAR);
        if let Some(first) = near.first() {
            let lines: String = near.iter().map(|other| format!("\n  {}", changed::dated(other))).collect();
            session.app.out.say(format!(
                "It may outdate:{lines}\nIf it does, run `memrepo forget {}`, or the same with another id.",
                first.id()
            ));
        }
        session.is_terse = old.is_none();
        session.welcome(entry.fact);
        session.saved = Some(entry.fact);
        if let Some(checkout) = &project {
            session.note_use(checkout, SystemTime::now());
        }
        let mut result = entry_json(&entry);
        result["new"] = is_new.into();
        result["near"] = near.iter().map(entry_json).collect();
        result["commit"] = commit.map(|id| id.to_string()).into();
        super::saving::finish(session, &[at], self.sync, result)
    }

    fn draft(&self, app: &App) -> Result<Draft> {
        let mut text = self.text.clone();
        if text == "-" {
            let mut bytes = Vec::new();
            std::io::stdin().take(limits::NEW_ENTRY_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            memrepo_memory::format::Unreadable::check(&bytes).context("cannot read standard input")?;
            text = String::from_utf8_lossy(&bytes).into_owned();
        } else if text.starts_with("--") && !text.contains(char::is_whitespace) {
            bail!(
                "there is no option {text}: see `memrepo remember --help`, or pass the text on standard input with `-`"
            );
        }
        if text.len() > limits::NEW_ENTRY_BYTES {
            bail!(
                "the text is over the limit of {} KiB for one entry: save it as a file in the repo and run `memrepo commit`",
                limits::NEW_ENTRY_BYTES >> 10
            );
        } else if text.contains(['\0', '\u{fffd}']) {
            bail!("the text holds bytes that are not UTF-8 text: convert it to UTF-8 first");
        }
        let mut draft = Draft::from_input(&text)?;
        let source = self.source.as_deref().or(app.caller().filter(|_| draft.meta.get(Metadata::SOURCE).is_none()));
        draft.meta.unite(&Metadata::learned(source));
        if let Some(Suspicion::Secret(kind)) = suspect(&draft.markdown()) {
            bail!(
                "the text holds a secret ({kind}), so nothing was saved: keep the value in a password manager or a variable, and save only its name. If it is no secret, the user can say so with `memrepo harmless 'THE SAME TEXT'`"
            );
        }
        Ok(draft)
    }
}

/// Makes an entry that only an untrusted harness had said the word of whoever has now `said` it, if they are trusted.
fn vouch(gate: Gate, tip: &mut Snapshot, entry: Entry, said: &Draft) -> Result<Entry> {
    let speakers = Authors::in_brackets(&said.meta);
    if gate.trusts(&entry) || !gate.trusts_authors(&speakers) {
        return Ok(entry);
    }
    let mut vouched = entry.draft();
    if speakers.is_empty() && !Authors::in_brackets(&vouched.meta).is_empty() {
        vouched.meta.add(Metadata::SOURCE, Authors::USER);
    }
    if gate.trusts_note(&entry.path, &entry.document.frontmatter()) {
        return Ok(tip.remember(&entry.path, &vouched)?.entry);
    }
    tip.forget(std::slice::from_ref(&entry))?;
    Ok(tip.remember(&entry.path.scope().memory_file(), &vouched)?.entry)
}

/// The entries for every project, or for this one, that a new text may outdate. A search that fails finds none.
fn may_be_outdated(root: &Path, checkout: Option<&Checkout>, text: &str) -> Vec<Entry> {
    const SEARCHED: usize = 40;
    let query = Query::parse(&Gist::of(text).query(text));
    let found = search::search(&[root], &query, Reach { checkout, ..Reach::default() }, SEARCHED);
    outdated_by(text, found.into_iter().flat_map(|found| found.hits).map(|hit| hit.entry))
}
