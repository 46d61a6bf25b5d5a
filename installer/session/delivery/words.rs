//! A delivery in English.

use memrepo_memory::RepoPath;
use serde::Serialize;

use super::{Deliveries, Delivery};
use crate::report::Reason;
use crate::repos::RepoId;
use crate::session::report::words;

/// What `why` and `view` say about one entry in one harness.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Told {
    /// Scripts depend on these words: `loaded`, `summarised`, `on_demand` and `not_loaded`.
    pub state: &'static str,
    pub file: Option<String>,
    pub reason: String,
}

impl Deliveries<'_> {
    /// `project` is the name of the entry's project, or empty.
    pub fn tell(&self, delivery: Delivery, project: &str) -> Told {
        let file = match delivery {
            Delivery::Given(file) | Delivery::Described(file) | Delivery::Copied(file) | Delivery::Named(file) => {
                Some(file)
            }
            Delivery::Due(file) | Delivery::Leaving(file) => Some(file),
            Delivery::NoDigest(copy) => copy,
            _ => None,
        };
        let file = file.map(|file| self.session.app.show(file));
        let reason = self.reason(delivery, file.as_deref().unwrap_or_default(), project);
        let state = ["loaded", "summarised", "on_demand", "not_loaded"][usize::from(delivery.distance())];
        Told { state, file, reason }
    }

    /// The arguments of the command that brings an entry of this file into the harness's prompt, with `{id}` and `{text}`
    /// for the entry's. There is none for what the user keeps out, or for text that has to be reworded.
    pub fn remedy(&self, delivery: Delivery, repo: RepoId, path: &RepoPath) -> Option<String> {
        const ADOPT: &str = "remember --source user -- {text}";
        const RENEW: &str = "remember --replaces {id} -- {text}";
        let (app, name) = (&self.session.app, self.harness.adapter().name());
        let is_in_root = *path == RepoPath::root();
        let remedy = match delivery {
            _ if delivery.distance() < 3 => return None,
            Delivery::Due(_) => "sync",
            Delivery::Reset => "adapt",
            Delivery::Unserved if self.harness.may_be_given => "adapt",
            Delivery::Unserved | Delivery::Excluded | Delivery::NoFact | Delivery::KnownToLender => return None,
            Delivery::LeftOut(Reason::Garbled(_) | Reason::LikeOurMarkers | Reason::NotOneEntry) => return None,
            Delivery::LeftOut(Reason::Screened | Reason::Damaged) => "lint",
            Delivery::NoDigest(_) if !app.config.options(name).inline => {
                return Some(format!("install --inline {name}"));
            }
            Delivery::LeftOut(Reason::NoRoom) if self.harness.could_be_inline(app) => {
                return Some(format!("install --inline {name}"));
            }
            Delivery::NoBriefing if self.harness.layout.briefing.is_some() && !app.config.options(name).in_projects => {
                "install --in-projects"
            }
            Delivery::LeftOut(Reason::UntrustedHarness) => ADOPT,
            // What others share is copied, and stays theirs.
            _ if repo != RepoId::OWN => ADOPT,
            // Room goes to the newest.
            Delivery::LeftOut(Reason::Expired) => RENEW,
            _ if is_in_root => RENEW,
            _ => "move {id} --user",
        };
        Some(remedy.to_owned())
    }

    fn reason(&self, delivery: Delivery, file: &str, project: &str) -> String {
        let app = &self.session.app;
        let name = self.harness.adapter().name();
        let options = app.config.options(name);
        let is_user_wide = |file| self.prompts.iter().any(|prompt| prompt.file == file && prompt.checkout.is_none());
        match delivery {
            Delivery::Given(path) if project.is_empty() || is_user_wide(path) => {
                format!("in every conversation, from {file}")
            }
            Delivery::Given(_) => format!("in every conversation in the project {project}, from {file}"),
            Delivery::Own => "in every conversation, from its own memory".to_owned(),
            Delivery::Described(_) => format!("its note's description is in every conversation, from {file}"),
            Delivery::Copied(_) => format!("the agent can open or search {file}"),
            Delivery::Named(_) => format!("its note is named in {file}, for the agent to open"),
            Delivery::Due(_) => format!("not yet: {file} is behind, and gets it with `memrepo sync`"),
            Delivery::Leaving(_) => format!("from {file}, which is behind, and loses it with `memrepo sync`"),
            Delivery::LeftOut(Reason::NoRoom) if self.harness.could_be_inline(app) => {
                format!("there is no room. `memrepo install --inline {name}` makes more")
            }
            Delivery::LeftOut(Reason::UntrustedHarness) => format!(
                "{}. `trusted = true` for that harness in config.toml lets it in",
                words::reason_for_one(Reason::UntrustedHarness)
            ),
            Delivery::LeftOut(Reason::Screened) => {
                format!("{}: see `memrepo lint`", words::reason_for_one(Reason::Screened))
            }
            Delivery::LeftOut(reason) => words::reason_for_one(reason).to_owned(),
            Delivery::Reset => "its file was emptied, and stays so until `memrepo adapt`".to_owned(),
            Delivery::SwitchedOff => format!("its settings switch off its own memory in {project}"),
            Delivery::Unserved if !self.harness.may_be_given => "it is only collected from".to_owned(),
            Delivery::Unserved => match &self.harness.report.skipped {
                Some(why) => format!("it is not served: {}", words::skip(why)),
                None => "it is given nothing just now: `memrepo status` says why".to_owned(),
            },
            Delivery::NoDigest(copy) => {
                let mut text = "it is only told where the repo is".to_owned();
                if copy.is_some() {
                    text += ", and can search a copy";
                }
                if !options.inline {
                    text += &format!(". `memrepo install --inline {name}` puts entries in its prompt");
                }
                text
            }
            Delivery::NoBriefing if self.harness.layout.briefing.is_some() && !options.in_projects => format!(
                "it gets the memory of {project} only by running `recall` there. `memrepo install --in-projects` has as much of it loaded as fits"
            ),
            Delivery::NoBriefing => format!("it gets the memory of {project} only by running `recall` there"),
            Delivery::NoCheckout => {
                format!("no checkout of {project} is known on this machine: run `memrepo sync` in one")
            }
            Delivery::Excluded => format!("config.toml excludes {project}, or routes it to another repo"),
            Delivery::KnownToLender => {
                let lender = self.lender.map_or("", |lender| &lender.report.label);
                format!("it loads the text that is written for {lender}, which has this in its own memory")
            }
            Delivery::Archived => "it is archived, so only `recall --archive` finds it".to_owned(),
            Delivery::InNote => "it is in a note that the agent finds only by `recall`".to_owned(),
            Delivery::NoFact => "it only introduces the list below it, or is a blank field".to_owned(),
        }
    }
}
