use std::collections::BTreeMap;

use anyhow::{Result, bail};
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Entry, EntryId, Metadata, hash};
use memrepo_memory::history::{Action, Message};
use memrepo_memory::merge::original_of;
use memrepo_memory::repo::Snapshot;
use memrepo_memory::screen::{Kept, Suspicion, if_harmless, withheld};
use serde_json::{Value, json};

use super::{Outcome, entry_json};
use crate::app::App;
use crate::collect::Reviews;
use crate::report::{Cause, Item};
use crate::repos::RepoId;
use crate::session::report::words;
use crate::session::{Opening, Purpose, Session};

/// List and settle disputes, held entries, and entries that a harness deleted
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo review\n  memrepo review 3f9a1c20be47 --keep")]
pub struct Args {
    /// An item, or one version in a dispute
    #[arg(requires = "verdict")]
    id: Option<String>,
    /// Have it in the repo. For one version in a dispute, drop the others
    #[arg(long, group = "verdict", requires = "id")]
    keep: bool,
    /// Do not have it in the repo
    #[arg(long, group = "verdict", requires = "id")]
    drop: bool,
}

/// A disagreement that a repo holds both sides of.
pub struct Dispute {
    repo: RepoId,
    id: EntryId,
    sides: Sides,
}

enum Sides {
    Entries(Vec<Entry>),
    Files { original: RepoPath, other: RepoPath },
}

pub fn disputes(session: &Session) -> Result<Vec<Dispute>> {
    let mut found = Vec::new();
    for repo in session.repos.ids() {
        let tip = &session.repos[repo].tip;
        let mut by_tag: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
        for entry in tip.disputed()? {
            by_tag.entry(entry.dispute().unwrap_or_default().to_owned()).or_default().push(entry);
        }
        // The tag may be the id of one of the versions, so the dispute as a whole gets another.
        let id = |name: &str| EntryId::from_parts(&[repo.number(), hash(name.as_bytes())]);
        found.extend(by_tag.into_iter().map(|(tag, entries)| Dispute {
            repo,
            id: id(&tag),
            sides: Sides::Entries(entries),
        }));
        let files = tip.paths().filter_map(|other| {
            Some(Dispute {
                repo,
                id: id(other.as_str()),
                sides: Sides::Files { original: original_of(other)?, other: other.clone() },
            })
        });
        found.extend(files);
    }
    Ok(found)
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        match &self.id {
            Some(id) => settle(Session::edit(app)?, id, self.keep),
            None => list(Session::open(app, Opening { purpose: Purpose::Inspect, ..Opening::default() })?),
        }
    }
}

fn list(mut session: Session) -> Result<Outcome> {
    session.collect()?;
    let (app, mut items) = (&*session.app, Vec::<Value>::new());
    let indented = |text: &str| text.replace('\n', "\n    ");
    for Dispute { repo, id, sides } in disputes(&session)? {
        let repo = &session.repos[repo];
        match sides {
            Sides::Entries(entries) => {
                app.out.say(format!(
                    "{id}  disputed{}",
                    if entries.len() == 1 { ": changed in one place and removed in another" } else { "" }
                ));
                entries.iter().for_each(|entry| {
                    app.out.say(format!(
                        "  {}  {}:{}\n    {}",
                        entry.id(),
                        repo.label(&entry.path),
                        entry.line,
                        indented(&entry.text)
                    ))
                });
                items.push(json!({ "id": id, "kind": "dispute", "repo": repo.name, "versions": entries.iter().map(entry_json).collect::<Vec<_>>() }));
            }
            Sides::Files { original, other } => {
                app.out.say(format!(
                    "{id}  {} is another version of {original}. Keeping it replaces that",
                    repo.label(&other)
                ));
                items.push(json!({ "id": id, "kind": "file", "repo": repo.name, "path": other, "original": original }));
            }
        }
    }
    for (harness, item) in session.items() {
        let (kind, path) =
            (if matches!(item.cause, Cause::Gone { .. }) { "deleted" } else { "held" }, app.show(&item.path));
        let line = item.line.map(|line| format!(":{line}")).unwrap_or_default();
        let reason = words::cause(&item.cause);
        app.out.say(format!("{}  {kind}, {harness}, {path}{line}: it {reason}", item.id));
        if matches!(item.cause, Cause::Suspect(Suspicion::Secret(_))) {
            app.out.say(format!("    {}", if_harmless(&path, item.line.unwrap_or(1))));
        }
        item.text.iter().for_each(|text| app.out.say(format!("    {}", indented(text))));
        items.push(json!({ "id": item.id, "kind": kind, "harness": harness, "path": path, "line": item.line, "reason": reason, "text": item.text }));
    }
    app.out.say(match items.len() {
        0 => "Nothing needs a decision.",
        _ => "\n`memrepo review ID --keep` has it in the repo, and `--drop` does not. Keeping one version of a dispute drops the others.",
    });
    app.out.emit(json!({ "items": items }));
    Ok(Outcome::Done)
}

fn settle(mut session: Session, typed: &str, keep: bool) -> Result<Outcome> {
    let items: Vec<Item> =
        session.items().map(|(_, item)| item).filter(|item| item.id.matches(typed)).cloned().collect();
    let is_named = |dispute: &Dispute| {
        dispute.id.matches(typed)
            || matches!(&dispute.sides, Sides::Entries(entries) if entries.iter().any(|entry| entry.id().matches(typed)))
    };
    let disputes: Vec<Dispute> = disputes(&session)?.into_iter().filter(is_named).collect();
    let message =
        Message { by: session.app.caller().map(str::to_owned), ..Message::new(Action::Review, "Settle a review item") };
    match (&items[..], &disputes[..]) {
        ([], []) if keep && keep_withheld(&mut session, typed, &message)? => {}
        ([], []) => bail!("nothing awaits review under the id {typed:?}: `memrepo review` lists what does"),
        ([], [dispute]) => {
            let repo = &mut session.repos[dispute.repo];
            repo.require_writable()?;
            dispute.settle(&mut repo.tip, typed, keep)?;
            repo.commit(&message)?;
        }
        ([item, rest @ ..], []) if rest.iter().all(|other| other.id == item.id) => match &item.cause {
            Cause::Suspect(Suspicion::Secret(_)) if keep => bail!(
                "a secret never goes into the repo: take it out of {} and the rest is collected, or use `--drop`. {}",
                session.app.show(&item.path),
                if_harmless(session.app.show(&item.path), item.line.unwrap_or(1))
            ),
            Cause::Gone { repo, path, facts } if !keep => {
                let repo = &mut session.repos[*repo];
                repo.require_writable()?;
                let (mut entries, mut shown) = (repo.tip.entries_in(path)?, facts.clone());
                entries.retain(|entry| {
                    shown.iter().position(|fact| *fact == entry.fact).map(|at| shown.remove(at)).is_some()
                });
                repo.tip.remove(&entries)?;
                repo.commit(&message)?;
                session.collect()?;
            }
            _ => session.collect_with(&Reviews::answering(item.id, keep))?,
        },
        _ => bail!("more than one id starts with {typed:?}: give all 12 digits"),
    }
    let verb = match (keep, session.preview) {
        (true, false) => "Kept",
        (true, true) => "Would keep",
        (false, false) => "Dropped",
        (false, true) => "Would drop",
    };
    session.app.out.say(format!("{verb} {typed}"));
    session.finish(json!({ "id": typed, "kept": keep }))
}

/// Lets an entry that is in a repo, but fails a screen, be given to the harnesses. False if the id names no such entry.
fn keep_withheld(session: &mut Session, typed: &str, message: &Message) -> Result<bool> {
    let Ok((_, entries)) = session.repos.resolve(typed, None) else { return Ok(false) };
    let text = String::from_utf8_lossy(entries[0].raw());
    match withheld(&text) {
        None => Ok(false),
        Some(Suspicion::Secret(_)) => {
            bail!("a secret is never given to a harness. {}", if_harmless(&entries[0].path, entries[0].line))
        }
        Some(_) => {
            let own = &mut session.repos[RepoId::OWN];
            Kept::of(&text).record(&mut own.tip)?;
            own.commit(message).map(|_| true)
        }
    }
}

impl Dispute {
    fn settle(&self, tip: &mut Snapshot, typed: &str, keep: bool) -> Result<()> {
        match &self.sides {
            Sides::Files { original, other } => {
                if keep {
                    tip.write(original, tip.read(other)?.unwrap_or_default())?;
                }
                tip.delete(other);
                Ok(())
            }
            Sides::Entries(entries) => {
                let is_named = |entry: &Entry| self.id.matches(typed) || entry.id().matches(typed);
                let (kept, dropped): (Vec<Entry>, Vec<Entry>) =
                    entries.iter().cloned().partition(|entry| is_named(entry) == keep);
                // The paragraphs after the last version explain the one that stays, too.
                let (beside, apart): (Vec<Entry>, Vec<Entry>) =
                    dropped.into_iter().partition(|entry| kept.iter().any(|kept| kept.path == entry.path));
                tip.remove(&beside)?;
                tip.forget(&apart)?;
                // Dropping one of three versions leaves the other two in dispute.
                if keep || kept.len() == 1 { tip.retag(&kept, |meta| meta.remove(Metadata::DISPUTED)) } else { Ok(()) }
            }
        }
    }
}
