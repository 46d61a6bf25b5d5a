use anyhow::Result;
use serde_json::json;

use super::{Harnesses, Outcome};
use crate::app::App;
use crate::session::{Opening, Purpose, Session};

/// Collect once more, then take out exactly what memrepo put in. The repo stays
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo uninstall --harness hermes")]
pub struct Args {
    #[command(flatten)]
    harnesses: Harnesses,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let only = self.harnesses.selectors()?;
        if app.config.repo.is_some() {
            app.require_installed()?;
        }
        let mut session =
            Session::open(app, Opening { purpose: Purpose::Uninstall, only: only.clone(), ..Opening::default() })?;
        if !only.is_empty() && !session.places.iter().any(|place| place.is_leaving) {
            session.app.out.say("Nothing to remove: that harness is not served here.");
            return session.conclude_table(json!({ "removed": [] }));
        }
        session.collect()?;
        session.adapt()?;

        let (out, mut removed) = (session.app.out, Vec::new());
        for place in session.places.iter().filter(|place| place.is_leaving) {
            let report = &place.report;
            if let Some(why) = report.skipped.as_ref().filter(|_| place.is_busy) {
                out.warn(format!("{} is still served: {why}", report.label));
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
                .places
                .iter()
                .any(|place| place.selector.to_string() == name && !removed.contains(&place.report.label))
        };
        let config = &mut session.app.config;
        config.harnesses.retain(|name| stays(name));
        let served = config.served();
        for (harness, options) in &mut config.harness {
            options.allow_writes &= served.contains(harness);
        }
        session.app.save_config()?;
        out.say(if session.shelves[0].repo.is_some() {
            format!("Your memory stays in {}.", session.app.show(&session.app.repo))
        } else {
            "There is no memory repo here.".to_owned()
        });
        session.conclude_table(json!({ "removed": removed }))
    }
}
