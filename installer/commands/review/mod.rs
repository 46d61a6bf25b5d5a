pub mod question;
mod settle;

use std::io::IsTerminal;

use anyhow::{Result, bail};
use serde_json::json;

use self::question::{Kind, Question};
use self::settle::{Choice, settle};
use super::Outcome;
use crate::app::output::count;
use crate::app::{App, Selector};
use crate::session::Session;

/// Decide what memrepo would not decide for you: conflicting versions, doubtful text and deletions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo review\n  memrepo review 3f9a1c20be47 b2e47a11 --keep\n  \
    memrepo review --all --kind held --harness hermes --drop")]
#[command(group = clap::ArgGroup::new("chosen"))]
pub struct Args {
    /// Ids from the list: of items, or of versions in a dispute
    #[arg(value_name = "ID", group = "chosen", requires = "verdict")]
    ids: Vec<String>,
    /// Every item, or every one that matches `--kind` and `--harness`
    #[arg(long, group = "chosen")]
    all: bool,
    /// Only items of this kind
    #[arg(long, value_enum, conflicts_with = "ids")]
    kind: Option<Kind>,
    /// Only items in this harness's files, and disputes that it has a side in
    #[arg(long, value_name = "HARNESS", conflicts_with = "ids")]
    harness: Option<String>,
    /// Keep the text as memory. With the id of one version in a dispute, the others are forgotten
    #[arg(long, group = "verdict", requires = "chosen")]
    keep: bool,
    /// Discard the text. The list says for each item what that removes
    #[arg(long, group = "verdict", requires = "chosen")]
    drop: bool,
    /// Record that two entries both hold, where one was shown as possibly outdating the other
    #[arg(long, group = "verdict", requires = "ids")]
    both_hold: bool,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        if let Some(harness) = &self.harness {
            Selector::parse(harness, &app.config)?;
        }
        if self.both_hold {
            return settle::both_hold(app, &self.ids);
        }
        if !self.keep && !self.drop {
            return self.list(app);
        }
        let session = Session::edit(app)?;
        let mut ids = self.ids.clone();
        if self.all {
            for question in self.questions(&session)? {
                if self.keep && question.is_secret {
                    session.app.out.warn(format!("{} holds a secret, so it is not kept", question.id));
                } else {
                    ids.push(question.id.to_string());
                }
            }
        }
        let choices: Vec<Choice> = ids.into_iter().map(|typed| Choice { typed, keep: self.keep }).collect();
        settle(session, &choices)
    }

    /// In the order of their files, and of their lines in each.
    fn questions(&self, session: &Session) -> Result<Vec<Question>> {
        let mut questions = question::all(session)?;
        questions.retain(|question| {
            self.kind.is_none_or(|kind| kind == question.kind)
                && self.harness.as_ref().is_none_or(|harness| question.concerns(harness))
        });
        Ok(questions)
    }

    fn list(&self, app: &mut App) -> Result<Outcome> {
        let session = Session::glance(app)?;
        let questions = self.questions(&session)?;
        // No lock is held while the user thinks.
        drop(session);
        let out = app.out;
        for in_file in questions.chunk_by(|a, b| a.file == b.file) {
            out.say(&in_file[0].file);
            for alike in in_file.chunk_by(|a, b| a.choices == b.choices) {
                for question in alike {
                    out.say(&question.shown);
                }
                out.say(format!("{}\n", alike[0].choices));
            }
        }
        out.emit(json!({ "items": questions.iter().map(|question| &question.json).collect::<Vec<_>>() }));
        if questions.is_empty() {
            out.say("Nothing needs a decision.");
            return Ok(Outcome::Done);
        }
        out.say(format!(
            "{} a decision: `memrepo review ID... --keep` or `--drop`, or `--all` for the ids.",
            count(questions.len(), "item needs", "items need")
        ));
        let is_watched = !out.json && !app.yes && std::io::stdout().is_terminal();
        let answer = if is_watched { out.ask("Go through them now? [y/N] ") } else { None };
        if !answer.is_some_and(|answer| answer.to_lowercase().starts_with('y')) {
            return Ok(Outcome::Done);
        }
        let choices = walk(app, &questions)?;
        if choices.is_empty() { Ok(Outcome::Done) } else { settle(Session::edit(app)?, &choices) }
    }
}

/// Asks about one item after another. What was answered before a `q` is carried out.
fn walk(app: &App, questions: &[Question]) -> Result<Vec<Choice>> {
    let mut choices = Vec::new();
    for (number, question) in (1..).zip(questions) {
        app.out.say(format!("\n{number} of {}, {}", questions.len(), question.file));
        app.out.say(format!("{}\n{}", question.shown, question.choices));
        let versions = match question.versions.len() {
            0 | 1 => String::new(),
            last => format!("keep only version 1-{last}, "),
        };
        let keep = if question.is_secret { "" } else { "[k]eep, " };
        let choice = |id: &dyn ToString, keep| Choice { typed: id.to_string(), keep };
        loop {
            let Some(answer) = app.out.ask(&format!("{versions}{keep}[d]rop, [S]kip, [q]uit? ")) else {
                bail!("nothing was changed, since there is no terminal to ask on");
            };
            let version = answer.parse::<usize>().ok().and_then(|nth| question.versions.get(nth.checked_sub(1)?));
            match (answer.to_lowercase().as_str(), version) {
                (_, Some(version)) => choices.push(choice(version, true)),
                ("k" | "keep", _) if !question.is_secret => choices.push(choice(&question.id, true)),
                ("d" | "drop", _) => choices.push(choice(&question.id, false)),
                ("" | "s" | "skip", _) => {}
                ("q" | "quit", _) => return Ok(choices),
                _ => continue,
            }
            break;
        }
    }
    Ok(choices)
}
