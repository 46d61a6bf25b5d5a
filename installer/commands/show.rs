use anyhow::{Result, bail};
use memrepo_memory::Scope;
use memrepo_memory::project::Checkout;
use memrepo_memory::repo::summary;
use memrepo_memory::screen::redact;
use serde_json::{Value, json};

use super::{Harnesses, Outcome, entry_json};
use crate::app::App;
use crate::app::output::thousands;
use crate::report::Prompt;
use crate::repos::{OWN_NAME, RepoId};
use crate::session::report::words;
use crate::session::{Deliveries, Omission, Omitted, Session};

/// Show the exact text that each agent is given in this folder, and what is left out of it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo show --harness codex")]
pub struct Args {
    #[command(flatten)]
    harnesses: Harnesses,
    /// List each entry that is left out, and not only how many there are for each reason
    #[arg(long)]
    all: bool,
}

/// What is left out for one reason.
struct Group<'a> {
    reason: String,
    omissions: Vec<Omission<'a>>,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let only = self.harnesses.selectors(app)?;
        app.require_installed()?;
        // Every harness is read, since what one has learned changes what the others are given.
        let mut session = Session::inspect(app)?;
        session.adapt()?;
        let mut all = session.deliveries();
        for selector in &only {
            if !all.iter().any(|deliveries| deliveries.harness.is_named_by(selector)) {
                bail!("{selector} is not served here: `memrepo install --harness {selector}` adds it");
            }
        }
        all.retain(|each| only.is_empty() || only.iter().any(|selector| each.harness.is_named_by(selector)));

        let out = session.app.out;
        let here = session.app.checkout();
        let mut page = Page { session: &session, here: here.as_ref(), is_whole: self.all, printed: Vec::new() };
        let harnesses = all.iter().map(|deliveries| page.harness(deliveries)).collect::<Result<Vec<_>>>()?;
        if all.is_empty() {
            out.say("No harness is served from this repo: `memrepo install` adds those that it finds.");
        } else {
            out.say("`--all` lists what is left out, `memrepo recall WORDS` finds it, and `memrepo why ID` explains one entry.");
        }
        out.emit(json!({ "project": here.map(|checkout| checkout.root), "harnesses": harnesses }));
        Ok(Outcome::Done)
    }
}

struct Page<'a> {
    session: &'a Session<'a>,
    here: Option<&'a Checkout>,
    /// Every omission is listed.
    is_whole: bool,
    printed: Vec<&'a Prompt>,
}

impl<'a> Page<'a> {
    /// Prints one harness, and returns the same as JSON.
    fn harness(&mut self, deliveries: &Deliveries<'a>) -> Result<Value> {
        let app = &self.session.app;
        let report = &deliveries.harness.report;
        let root = self.here.map(|checkout| &checkout.root);
        let mut texts = Vec::new();
        for prompt in &deliveries.prompts {
            if prompt.checkout.is_none() || prompt.checkout.as_ref() == root {
                texts.push(self.prompt(&report.label, prompt));
            }
        }
        let mut notes = words::remarks(app, report);
        notes.extend(self.without_briefing(deliveries)?);
        if texts.is_empty() {
            app.out.say(format!("=== {} is given nothing\n", report.label));
        }
        for note in &notes {
            app.out.say(format!("{}: {note}\n", report.label));
        }
        let mut left_out = Vec::new();
        for group in self.groups(deliveries)? {
            self.print(&report.label, &group);
            if app.out.json {
                left_out.extend(group.omissions.iter().map(|omission| self.json(omission, &group.reason)));
            }
        }
        Ok(json!({ "harness": report.label, "texts": texts, "left_out": left_out, "notes": notes }))
    }

    fn prompt(&mut self, label: &str, prompt: &'a Prompt) -> Value {
        let app = &self.session.app;
        let file = app.show(&prompt.file);
        let when = if prompt.checkout.is_some() { "in this project" } else { "in every conversation" };
        let usage = prompt.usage.map(|usage| format!(" ({})", words::usage(usage))).unwrap_or_default();
        app.out.say(format!("=== {label}, {when}: {file}{usage}"));
        if prompt.is_pending {
            app.out.say("=== The file is behind. It has this text after `memrepo sync`.");
        }
        match self.printed.iter().find(|earlier| earlier.text == prompt.text) {
            Some(earlier) => app.out.say(format!("\nThe same text as in {}.\n", app.show(&earlier.file))),
            None => app.out.say(format!("\n{}\n", prompt.text.trim_end())),
        }
        self.printed.push(prompt);
        json!({
            "kind": words::prompt_kind(prompt.kind),
            "file": file,
            "project": prompt.checkout,
            "text": prompt.text,
            "used": prompt.usage.map(|usage| usage.used),
            "limit": prompt.usage.map(|usage| usage.limit.amount),
            "unit": prompt.usage.map(|usage| usage.limit.unit.name()),
            "pending": prompt.is_pending,
        })
    }

    /// The memory of the project in this folder, in one repo.
    fn project_in(&self, repo: RepoId) -> Result<Option<&'a Scope>> {
        let projects = self.session.repos[repo].projects()?;
        Ok(self.here.and_then(|checkout| projects.find(checkout)))
    }

    /// Says so if the project has memory that the harness does not load.
    fn without_briefing(&self, deliveries: &Deliveries) -> Result<Option<String>> {
        for repo in self.session.repos.ids() {
            if let Some(scope) = self.project_in(repo)?
                && let Some(why) = deliveries.why_unbriefed(repo, scope)?
            {
                let project = self.session.repos[repo].projects()?.name_of(scope);
                return Ok(Some(deliveries.tell(why, project).reason));
            }
        }
        Ok(None)
    }

    fn groups(&self, deliveries: &Deliveries<'a>) -> Result<Vec<Group<'a>>> {
        let mut groups: Vec<Group> = Vec::new();
        for omission in deliveries.omissions()? {
            let project = match &omission.project {
                Some(scope) if Some(scope) != self.project_in(omission.repo)? => continue,
                Some(scope) => self.session.repos[omission.repo].projects()?.name_of(scope),
                None => "",
            };
            let reason = deliveries.tell(omission.why, project).reason;
            match groups.iter_mut().find(|group| group.reason == reason) {
                Some(group) => group.omissions.push(omission),
                None => groups.push(Group { reason, omissions: vec![omission] }),
            }
        }
        // The short lists are the surprising ones.
        groups.sort_by_key(|group| group.omissions.len());
        Ok(groups)
    }

    fn print(&self, label: &str, Group { reason, omissions }: &Group) {
        let out = self.session.app.out;
        out.say(format!("=== {label}, {} left out: {reason}", thousands(omissions.len())));
        if !self.is_whole {
            return;
        }
        for Omission { repo, what, .. } in omissions {
            let repo = &self.session.repos[*repo];
            // Masking comes before the cut, which could part a secret from what marks it as one.
            let start = |text: &str| summary(&redact(text));
            out.say(match what {
                Omitted::Entry(entry) => format!("{}  {}: {}", entry.id(), repo.label(&entry.path), start(&entry.text)),
                Omitted::Note(path) => format!("{:12}  {}", "the note", repo.label(path)),
                Omitted::IndexLine(line) => format!("{:12}  {}", "index line", start(&line.text)),
                Omitted::Pointer(text) => format!("{:12}  {}", "a pointer", start(text)),
            });
        }
        out.say("");
    }

    fn json(&self, Omission { repo, what, .. }: &Omission, reason: &str) -> Value {
        let (kind, mut result) = match what {
            Omitted::Entry(entry) => ("entry", entry_json(entry)),
            Omitted::Note(path) => ("note", json!({ "path": path })),
            Omitted::IndexLine(line) => ("index_line", json!({ "path": line.path, "text": line.text })),
            Omitted::Pointer(text) => ("pointer", json!({ "text": text })),
        };
        result["kind"] = kind.into();
        result["repo"] = self.session.repos[*repo].name.as_deref().unwrap_or(OWN_NAME).into();
        result["reason"] = reason.into();
        result
    }
}
