//! Which files belong to a project whose memory is kept out of the repo that is being imported into.

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_adapters::{ADAPTERS, Context};
use memrepo_memory::project::Checkout;

use crate::app::{App, Selector, resolved, routing};
use crate::native::discover;
use crate::state::ledger::Ledger;

const UNKNOWN: &str =
    "its project cannot be told, and may be an excluded or routed one (copy the notes elsewhere to import them)";

pub struct Apart<'a> {
    app: &'a App,
    /// The further repo that is imported into, if it is not the user's own.
    to: Option<&'a str>,
    /// Harnesses' folders, each with the cause. A relative one counts wherever it is, as in a backup.
    folders: Vec<(PathBuf, &'static str)>,
}

impl<'a> Apart<'a> {
    pub fn find(app: &'a App, to: Option<&'a str>) -> Result<Self> {
        let (mut apart, (ledger, _)) = (Self { app, to, folders: Vec::new() }, Ledger::load(app)?);
        let mut roots = Vec::new();
        for adapter in ADAPTERS {
            roots.extend(adapter.roots(&app.env, None).into_iter().flatten().map(|root| (*adapter, root)));
        }
        for (name, records) in &ledger.harnesses {
            let adapter = Selector::parse(name, &app.config).ok().map(|selector| selector.adapter);
            roots.extend(records.iter().filter_map(|record| Some((adapter?, record.root.clone()))));
        }
        let checkouts = discover::checkouts(app, &ledger, roots.iter().map(|(adapter, root)| (*adapter, root)));
        let context = Context::for_reading(&app.env, &checkouts);
        for (adapter, root) in &roots {
            let Ok(layout) = adapter.describe(root, &context) else {
                apart.folders.push((resolved(&root.dir), UNKNOWN));
                continue;
            };
            let mut found: Vec<_> = layout.unmatched.iter().map(|dir| (dir, UNKNOWN)).collect();
            for folder in &layout.projects {
                let mut owners =
                    ledger.harnesses.values().flatten().filter_map(|record| record.owners.get(&folder.dir));
                let was_anothers = owners.any(|[owner, _]| !folder.checkout.has_key(owner));
                let cause = apart.cause(&folder.checkout, routing::is_excluded(app, &folder.checkout));
                found.extend(cause.or(was_anothers.then_some(UNKNOWN)).map(|cause| (&folder.dir, cause)));
            }
            for (dir, cause) in found {
                // What a harness keeps beside a project's notes is about that project too.
                let whole = dir.strip_prefix(&root.dir).ok().and_then(Path::parent).filter(|up| up.iter().count() > 1);
                apart
                    .folders
                    .extend(whole.map(Path::to_owned).into_iter().chain([resolved(dir)]).map(|dir| (dir, cause)));
            }
        }
        Ok(apart)
    }

    fn cause(&self, checkout: &Checkout, is_excluded: bool) -> Option<&'static str> {
        match routing::route(self.app, checkout) {
            Some(repo) => (Some(repo) != self.to).then_some("its project is routed to another repo in config.toml"),
            None => is_excluded.then_some("it is excluded in config.toml"),
        }
    }

    /// Why the files in this folder stay out, if they do.
    pub fn withholds(&self, dir: &Path) -> Option<&'static str> {
        let held = self.folders.iter().find(|(folder, _)| dir.ancestors().any(|above| above.ends_with(folder)));
        held.map(|(_, cause)| *cause).or_else(|| {
            let checkout = Checkout::of(dir, &self.app.ssh_hosts)?;
            self.cause(&checkout, routing::is_excluded_at(self.app, &checkout, dir))
        })
    }
}
