use anyhow::Result;
use serde_json::json;

use super::{Harnesses, Outcome};
use crate::app::config::{self, HarnessOptions};
use crate::app::{App, Selector};
use crate::native::Role;
use crate::repos::RepoId;
use crate::session::report::words;
use crate::session::{Opening, Purpose, Session};
use crate::state::ledger::Ledger;

/// Take out of the agents' files exactly what memrepo put in. The repo stays, with all that they learned
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo uninstall --harness hermes")]
pub struct Args {
    #[command(flatten)]
    harnesses: Harnesses,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        know_withdrawn(app)?;
        let only = self.harnesses.selectors(app)?;
        if app.config.repo.is_some() {
            app.require_installed()?;
        }
        let mut session =
            Session::open(app, Opening { purpose: Purpose::Uninstall, only: only.clone(), ..Opening::default() })?;
        if !only.is_empty() && !session.harnesses.iter().any(|harness| harness.role == Role::Remove) {
            session.app.out.say("Nothing to remove: that harness is not served here.");
            return session.conclude_table(json!({ "removed": [] }));
        }
        session.collect()?;
        session.adapt()?;

        let (out, mut removed) = (session.app.out, Vec::new());
        for harness in session.harnesses.iter().filter(|harness| harness.role == Role::Remove) {
            let report = &harness.report;
            if let Some(why) = &report.skipped
                && report.is_busy()
            {
                out.warn(format!("{} is still served: {}", report.label, words::skip(why)));
            } else if report.errors.is_empty() {
                out.say(format!(
                    "{} {}",
                    if session.preview { "Would remove memrepo from" } else { "Removed memrepo from" },
                    report.label
                ));
                removed.push(report.label.clone());
            }
        }
        if let Some(copy) = session.tool.copy.as_ref().filter(|copy| !copy.path.exists()) {
            out.say(format!("Removed the copy of this program at {}", session.app.show(&copy.path)));
        }
        let stays = |name: &str| {
            session
                .harnesses
                .iter()
                .any(|harness| harness.selector.to_string() == name && !removed.contains(&harness.report.label))
        };
        let config = &mut session.app.config;
        config.harnesses.retain(|name| stays(name));
        let served = config.served();
        for (harness, options) in &mut config.harness {
            if !served.contains(harness) {
                *options = HarnessOptions { allow_writes: false, in_projects: false, ..*options };
            }
        }
        // An empty table under its name would make the config invalid once its declaration is deleted.
        let declared: Vec<&str> = config.declared.iter().map(|adapter| adapter.name()).collect();
        config
            .harness
            .retain(|name, options| !declared.contains(&name.as_str()) || *options != HarnessOptions::default());
        session.app.save_config()?;
        out.say(if session.repos[RepoId::OWN].repo.is_some() {
            format!("Your memory stays in {}.", session.app.show(&session.app.repo))
        } else {
            "There is no memory repo here.".to_owned()
        });
        session.conclude_table(json!({ "removed": removed }))
    }
}

/// The ledger may hold files for a harness that was once declared in the config.
fn know_withdrawn(app: &mut App) -> Result<()> {
    let (ledger, _) = Ledger::load(app)?;
    for name in ledger.harnesses.keys() {
        if Selector::parse(name, &app.config).is_err() {
            app.config.declared.add_withdrawn(Selector::harness_in(name), &app.config_dir.join(config::FILE));
        }
    }
    Ok(())
}
