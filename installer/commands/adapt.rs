use anyhow::{Result, bail};
use serde_json::json;

use super::{Harnesses, Outcome, install};
use crate::app::App;
use crate::session::{Opening, Purpose, Session};

/// Write each agent's memory file and skill again, as after an edit of config.toml
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo adapt --harness codex")]
pub struct Args {
    #[command(flatten)]
    harnesses: Harnesses,
    /// Change nothing, and exit with 1 if anything would change
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        app.require_installed()?;
        let only = self.harnesses.selectors(app)?;
        let unserved = if only.is_empty() { install::unserved(app) } else { Vec::new() };
        let mut session = Session::open(
            app,
            Opening { purpose: Purpose::Adapt, preview: self.check, only: only.clone(), ..Opening::default() },
        )?;
        if let Some(unknown) =
            only.iter().find(|selector| !session.harnesses.iter().any(|harness| harness.is_named_by(selector)))
        {
            bail!("{unknown} is not served here: run `memrepo install --harness {unknown}`");
        }
        session.collect()?;
        session.adapt()?;
        let is_current = session.reports().all(|report| report.changed == 0 && report.total_collected() == 0);
        if is_current && session.reports().all(|report| report.is_current()) {
            session.app.out.say("Everything is current.");
        } else {
            session.print_table(false);
        }
        install::mention(session.app, &unserved);
        Ok(match session.conclude_table(json!({ "current": is_current }))? {
            Outcome::Done if self.check && !is_current => Outcome::Noteworthy,
            outcome => outcome,
        })
    }
}
