//! Carrying out the user's answers.

use anyhow::{Result, bail};
use memrepo_memory::format::{Entry, Metadata};
use memrepo_memory::history::{Action, Message};
use memrepo_memory::repo::Kept;
use memrepo_memory::repo::Snapshot;
use memrepo_memory::screen::{Suspicion, if_harmless, withheld};
use serde_json::json;

use crate::collect::Reviews;
use crate::commands::Outcome;
use crate::report::{Cause, Item};
use crate::repos::RepoId;
use crate::session::{Dispute, Named, Session, Sides};

pub struct Choice {
    /// The id, or its start, of an item or of a version in a dispute.
    pub typed: String,
    pub keep: bool,
}

/// Nothing is changed unless every id names one thing that may be settled so.
pub fn settle(mut session: Session, choices: &[Choice]) -> Result<Outcome> {
    let disputes = session.disputes()?;
    let mut answers: Vec<(Item, bool)> = Vec::new();
    let mut overruled = Vec::new();
    for Choice { typed, keep } in choices {
        let items: Vec<&Item> = session.items().map(|(_, item)| item).filter(|item| item.id.matches(typed)).collect();
        let named: Vec<&Dispute> = disputes.iter().filter(|dispute| dispute.is_named_by(typed)).collect();
        match (&items[..], &named[..]) {
            ([], []) => overruled.push(withheld_text(&session, typed, *keep)?),
            ([], [dispute]) => session.repos[dispute.repo].require_writable()?,
            ([item, rest @ ..], []) if rest.iter().all(|other| other.id == item.id) => {
                require_allowed(&session, item, *keep)?;
                answers.push(((*item).clone(), *keep));
            }
            _ => bail!("more than one id starts with {typed:?}: give all 12 digits"),
        }
    }

    let is_forgetting = |(item, keep): &(Item, bool)| matches!(item.cause, Cause::Gone { .. }) && !keep;
    let (forgetting, collecting): (Vec<_>, Vec<_>) = answers.into_iter().partition(is_forgetting);
    let subject = if choices.len() == 1 { "Settle a review item" } else { "Settle review items" };
    let message = Message { by: session.app.caller().map(str::to_owned), ..Message::new(Action::Review, subject) };
    for (item, _) in &forgetting {
        forget_shown(&mut session, item)?;
    }
    for text in &overruled {
        Kept::of(text).record(&mut session.repos[RepoId::OWN].tip)?;
    }
    for dispute in &disputes {
        let own: Vec<&Choice> = choices.iter().filter(|choice| dispute.is_named_by(&choice.typed)).collect();
        if !own.is_empty() {
            settle_dispute(dispute, &mut session.repos[dispute.repo].tip, &own)?;
        }
    }
    for repo in session.repos.iter_mut() {
        repo.commit(&message)?;
    }
    // This comes last, since only the plan that follows it takes out what was dropped.
    if !collecting.is_empty() || !forgetting.is_empty() {
        session.collect_with(&Reviews::answering(collecting.iter().map(|(item, keep)| (item.id, *keep))))?;
    }

    for Choice { typed, keep } in choices {
        let verb = match (keep, session.preview) {
            (true, false) => "Kept",
            (true, true) => "Would keep",
            (false, false) => "Dropped",
            (false, true) => "Would drop",
        };
        session.app.out.say(format!("{verb} {typed}"));
    }
    if choices.is_empty() {
        session.app.out.say("Nothing was settled, since no such item waits.");
    }
    let ids: Vec<&str> = choices.iter().map(|choice| choice.typed.as_str()).collect();
    session.finish(json!({ "id": ids.first(), "ids": ids, "kept": choices.first().map(|choice| choice.keep) }))
}

fn require_allowed(session: &Session, item: &Item, keep: bool) -> Result<()> {
    match &item.cause {
        Cause::Suspect(Suspicion::Secret(_)) if keep => bail!(
            "a secret never goes into the repo: take it out of {} and the rest is collected, or use `--drop`. {}",
            session.app.show(&item.path),
            if_harmless(session.app.show(&item.path), item.line.unwrap_or(1))
        ),
        Cause::Gone { repo, .. } if !keep => session.repos[*repo].require_writable(),
        _ => Ok(()),
    }
}

/// The text of an entry that is in a repo but fails a screen. Keeping it lets it be given to the harnesses.
fn withheld_text(session: &Session, typed: &str, keep: bool) -> Result<String> {
    let Some(named) = session.identify(typed, None)? else {
        bail!("nothing awaits review under the id {typed:?}: `memrepo review` lists what does");
    };
    if let Named::Entries(_, entries) = &named {
        let text = String::from_utf8_lossy(entries[0].raw());
        match withheld(&text) {
            Some(Suspicion::Secret(_)) => {
                bail!("a secret is never given to a harness. {}", if_harmless(&entries[0].path, entries[0].line))
            }
            Some(_) if keep => return Ok(text.into_owned()),
            _ => {}
        }
    }
    bail!("nothing awaits review under the id {typed:?}. {}", session.describe(typed, &named))
}

/// Forgets just the entries that a `deleted` item shows, and not what their note has gained since.
fn forget_shown(session: &mut Session, item: &Item) -> Result<()> {
    let Cause::Gone { repo, entries } = &item.cause else { return Ok(()) };
    let tip = &mut session.repos[*repo].tip;
    for (path, fact) in entries {
        let found = tip.find_in(path, *fact)?;
        tip.remove(found.as_slice())?;
    }
    Ok(())
}

/// `choices` name the dispute or its versions, and all say the same.
fn settle_dispute(dispute: &Dispute, tip: &mut Snapshot, choices: &[&Choice]) -> Result<()> {
    let keep = choices[0].keep;
    match &dispute.sides {
        Sides::Files { original, other } => {
            if keep {
                tip.write(original, tip.read(other)?.unwrap_or_default())?;
            }
            tip.delete(other);
            Ok(())
        }
        Sides::Entries(entries) => {
            let is_chosen = |entry: &Entry| {
                choices
                    .iter()
                    .any(|choice| dispute.is_called(&choice.typed) || entry.id_matching(&choice.typed).is_some())
            };
            let (kept, dropped): (Vec<Entry>, Vec<Entry>) =
                entries.iter().cloned().partition(|entry| is_chosen(entry) == keep);
            // The paragraphs after the last version explain the one that stays, too.
            let (beside, apart): (Vec<Entry>, Vec<Entry>) =
                dropped.into_iter().partition(|entry| kept.iter().any(|kept| kept.path == entry.path));
            if let ([old], [new]) = (&beside[..], &kept[..])
                && !old.path.is_inbox()
            {
                tip.follow_correction(&old.path, old, &new.text)?;
            }
            tip.remove(&beside)?;
            tip.forget(&apart)?;
            // Dropping one of three versions leaves the other two in dispute.
            if keep || kept.len() == 1 { tip.retag(&kept, |meta| meta.remove(Metadata::DISPUTED)) } else { Ok(()) }
        }
    }
}

pub fn both_hold(app: &mut crate::app::App, ids: &[String]) -> Result<Outcome> {
    let [one, other] = ids else { bail!("`--both-hold` takes the ids of two entries, as `memrepo status` shows them") };
    let mut session = Session::edit(app)?;
    let (one, other) = (session.entries_to_edit(one, None)?.1, session.entries_to_edit(other, None)?.1);
    let own = &mut session.repos[crate::repos::RepoId::OWN];
    own.tip.write(&memrepo_memory::repo::both_hold([&one[0], &other[0]])?, "")?;
    let commit = own.commit(&Message::new(Action::Review, "Record that two entries both hold"))?;
    session.app.out.say("Both hold, and are not shown as a pair again.");
    session.finish(json!({ "commit": commit.map(|id| id.to_string()) }))
}
