//! What the user keeps out, as config.toml has it.

use crate::app::App;
use crate::session::Session;

/// A sentence for each limit in force.
pub fn in_force(session: &Session) -> Vec<String> {
    let App { config, .. } = &*session.app;
    let mut limits = Vec::new();
    limits.extend(config.exclude.iter().map(|what| format!("Nothing is collected from {what}, on any machine.")));
    limits.extend(config.exclude_here.iter().map(|what| format!("Nothing is collected from {what} on this machine.")));
    for harness in &session.harnesses {
        let label = &harness.report.label;
        if !config.trusts(harness.adapter().name()) {
            limits.push(format!("What {label} learns reaches no other agent's prompt."));
        }
        if !harness.may_be_given {
            limits.push(format!("Nothing is given to {label}."));
        }
    }
    if !config.shares_project_notes() {
        limits.push("Notes about you stay in the project where they were saved.".to_owned());
    }
    for (name, repo) in &config.repos {
        limits
            .extend(repo.projects.iter().map(|pattern| format!("The memory of {pattern} is kept in the repo {name}.")));
        if !repo.trusted {
            limits.push(format!("The repo {name} reaches no prompt."));
        }
    }
    limits
}
