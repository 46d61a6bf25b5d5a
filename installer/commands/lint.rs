use std::path::Path;

use anyhow::Result;
use memrepo_memory::folder::Folder;
use memrepo_memory::history::{Action, Message};
use memrepo_memory::lint::{self, Finding, Repair};
use memrepo_memory::repo::Repo;
use serde_json::{Value, json};

use super::Outcome;
use crate::app::App;
use crate::app::output::{count, diff};
use crate::render::Gate;
use crate::repos::RepoId;
use crate::session::Session;
use crate::state::checkouts;

/// Check the memory files for broken links, duplicates, secrets and other faults
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo lint\n  memrepo lint --repo . --fix --dry-run")]
pub struct Args {
    /// Repair links and the index, and merge exact duplicates
    #[arg(long)]
    fix: bool,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        app.require_folder()?;
        checkouts::visit(app);
        let is_git = app.repo.join(".git").exists();
        let findings = if self.fix && is_git { fix_by_commit(app)? } else { self.on_disk(app)? };
        Ok(if findings.is_empty() { Outcome::Done } else { Outcome::Noteworthy })
    }

    /// Checks the files as they are and, with `--fix`, edits them in place.
    fn on_disk(&self, app: &App) -> Result<Vec<Finding>> {
        let folder = Folder::list(&app.repo)?;
        let (loaded, skipped) = folder.snapshot()?;
        let (mut snapshot, mut repairs) = (loaded.clone(), Vec::new());
        if self.fix {
            repairs = lint::fix(&mut snapshot, &|entry| Gate::of_authors(&app.config).trusts(entry))?;
        }
        let mut diffs = Vec::new();
        if app.dry_run {
            for path in snapshot.edited() {
                let name = app.show(&path.to_path(&app.repo));
                let diff = diff(&name, loaded.read(path)?.as_deref(), snapshot.read(path)?.as_deref());
                app.out.say(&diff);
                diffs.push(json!({ "path": name, "diff": diff }));
            }
        } else {
            folder.save(&loaded, &snapshot)?;
        }
        let mut findings = lint::check(&snapshot)?;
        findings.extend(skipped.into_iter().map(Finding::from));
        drop_ignored(&app.repo, &mut findings);
        let mut result = report(app, &repairs, &findings);
        if app.dry_run {
            result["diffs"] = diffs.into();
        }
        app.out.emit(result);
        Ok(findings)
    }
}

fn fix_by_commit(app: &mut App) -> Result<Vec<Finding>> {
    let mut session = Session::edit(app)?;
    let repo = &mut session.repos[RepoId::OWN];
    let repairs = lint::fix(&mut repo.tip, &|entry| Gate::of_authors(&session.app.config).trusts(entry))?;
    repo.commit(&Message {
        by: session.app.caller().map(str::to_owned),
        body: repairs.iter().map(|repair| format!("{repair}\n")).collect(),
        ..Message::new(Action::Lint, format!("Mend {}", count(repairs.len(), "finding", "findings")))
    })?;
    let findings = lint::check(&repo.tip)?;
    let result = report(session.app, &repairs, &findings);
    session.finish(result)?;
    Ok(findings)
}

/// A file that Git ignores and does not track is no part of the memory.
fn drop_ignored(root: &Path, findings: &mut Vec<Finding>) {
    let Some(repo) = (!findings.is_empty()).then(|| Repo::open(root).ok()).flatten() else { return };
    let Ok(index) = repo.git().index() else { return };
    findings.retain(|finding| {
        let path = Path::new(&finding.path);
        index.get_path(path, 0).is_some() || !repo.git().is_path_ignored(path).unwrap_or(false)
    });
}

/// Prints for people, and returns the same for programs.
fn report(app: &App, repairs: &[Repair], findings: &[Finding]) -> Value {
    if app.out.json {
        return json!({ "findings": findings, "fixed": repairs });
    }
    repairs
        .iter()
        .for_each(|repair| app.out.say(format!("{} {repair}", if app.dry_run { "would fix" } else { "fixed" })));
    findings.iter().for_each(|finding| app.out.say(finding.to_string()));
    let found = count(findings.len(), "finding", "findings");
    match findings.iter().filter(|finding| finding.fixable).count() {
        _ if findings.is_empty() => {
            app.out.say(if repairs.is_empty() { "No findings." } else { "No findings are left." })
        }
        0 => app.out.note(found),
        fixable => app.out.note(format!("{found}, of which `memrepo lint --fix` can mend {fixable}")),
    }
    json!({})
}
