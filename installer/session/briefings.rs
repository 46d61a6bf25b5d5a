//! Keeping each project's briefing in its checkout, for the harnesses that have `in_projects`.
//!
//! Harnesses share a checkout's `.git/info/exclude`, so each write is made before the next is planned.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use memrepo_adapters::{Budget, Channel, Unit};
use memrepo_memory::project::Checkout;
use memrepo_memory::project::gone::Files;
use memrepo_memory::repo::fingerprint;
use memrepo_memory::{parallel, progress};
use serde_json::json;

use super::{Purpose, Session};
use crate::app::{resolved, routing};
use crate::native::checksum;
use crate::native::settled::settings_version;
use crate::plan::briefings::{self, BriefingFile};
use crate::plan::packers;
use crate::render;
use crate::render::briefing::{BRIEFING_BYTES, Briefing};
use crate::report::{Given, NotePlacement, Notice, Placement, Prompt, PromptKind, Report};
use crate::state::stamp;

impl Session<'_> {
    pub(super) fn adapt_briefings(&mut self) -> Result<()> {
        for at in 0..self.harnesses.len() {
            let harness = &mut self.harnesses[at];
            let Some(channel) = harness.layout.briefing.clone() else { continue };
            if !harness.is_selected() {
                continue;
            }
            let is_asked = !harness.gets_nothing() && self.app.config.options(harness.adapter().name()).in_projects;
            match (&channel.would_hide, channel.condition) {
                (Some(what), _) if is_asked => harness.report.note(Notice::BriefingWouldHide(what.clone())),
                (_, Some(when)) if is_asked => harness.report.note(Notice::BriefingCondition(when)),
                _ => {}
            }
            let is_on = is_asked && channel.would_hide.is_none();
            let checkouts = self.checkouts_to_brief(at, is_on);
            let setting = if is_on && !checkouts.is_empty() { self.briefing_setting(&channel) } else { None };
            let foreseen = if is_on { self.foresee_folders(at, &channel, &checkouts)? } else { Vec::new() };
            let stamp =
                |(): &mut (), checkout: &Checkout| Some(fingerprint((setting?, stamps_of(&channel, checkout)?)));
            let stamps = parallel::map(&checkouts, || (), stamp);
            for (number, (checkout, stamp)) in checkouts.iter().zip(stamps).enumerate() {
                progress::doing(format_args!("Briefing project {} of {}", number + 1, checkouts.len()));
                // One checkout that cannot be written does not stop the others.
                if let Err(error) = self.brief_unless_settled(at, &channel, checkout, is_on, stamp) {
                    self.harnesses[at].report.fail(&error);
                }
            }
            for dir in foreseen.iter().filter(|dir| !dir.exists()) {
                self.ledger.created.remove(dir);
            }
        }
        Ok(())
    }

    /// Records the folders that first briefings may need. Else the whole ledger would be saved for each of them.
    fn foresee_folders(&mut self, at: usize, channel: &Channel, checkouts: &[Checkout]) -> Result<Vec<PathBuf>> {
        let mut folders = Vec::new();
        for checkout in checkouts.iter().filter(|each| !self.harnesses[at].record.briefed.contains(&each.root)) {
            let Some(repo) = self.repos.of_project(self.app, checkout) else { continue };
            if self.repos[repo].projects()?.find(checkout).is_some() {
                for file in [checkout.root.join(channel.names[0]), briefings::exclude_file(checkout)] {
                    let missing = file.ancestors().skip(1).take_while(|dir| dir.symlink_metadata().is_err());
                    folders.extend(missing.map(Path::to_owned));
                }
            }
        }
        if !folders.is_empty() {
            self.ledger.created.extend(folders.iter().cloned());
            self.save_ledger()?;
        }
        Ok(folders)
    }

    /// An uninstall looks in every checkout, since the ledger may have been lost.
    fn checkouts_to_brief(&self, at: usize, is_on: bool) -> Vec<Checkout> {
        let briefed = &self.harnesses[at].record.briefed;
        let mut checkouts =
            if is_on || self.purpose == Purpose::Uninstall { self.checkouts.clone() } else { Vec::new() };
        let known: BTreeSet<_> = checkouts.iter().map(|checkout| checkout.root.clone()).collect();
        checkouts.extend(briefed.difference(&known).filter_map(|root| Checkout::of(root, &self.app.ssh_hosts)));
        // In a home that is a Git repository, `.codex/config.toml` is the user's own, and loads in every project.
        let home = resolved(&self.app.env.home);
        checkouts.retain(|checkout| checkout.has_work_tree() && checkout.root != home);
        checkouts
    }

    /// A value that changes with whatever bears on all of a harness's briefings. `None` if its template is broken.
    fn briefing_setting(&self, channel: &Channel) -> Option<u64> {
        let frame = self.templates.render(channel.template, json!({ "project": "P", "body": "B" })).ok()?;
        Some(fingerprint((settings_version(self.app, &self.repos).ok()?, frame, channel.names)))
    }

    /// Passes over a briefing whose project and file are as they were when it last needed neither a write nor a word.
    fn brief_unless_settled(
        &mut self,
        at: usize,
        channel: &Channel,
        checkout: &Checkout,
        is_on: bool,
        stamp: Option<u64>,
    ) -> Result<()> {
        let is_recorded = self.harnesses[at].record.briefed.contains(&checkout.root);
        let may_pass = is_recorded && !self.reads_all && !self.app.runs_in(checkout);
        let question = stamp.filter(|_| may_pass).and_then(|stamp| self.briefing_question(stamp, checkout));
        let Some(question) = question else { return self.brief(at, channel, checkout, is_on) };
        if self.repos.own().tip.memo().and_then(|memo| memo.get(question)).is_some() {
            self.harnesses[at].report.given.projects += 1;
            return Ok(());
        }
        let news = |report: &Report| (report.changed, report.notices.len(), report.errors.len());
        let report = &self.harnesses[at].report;
        let (before, placed) = (news(report), report.given.placements.len());
        self.brief(at, channel, checkout, is_on)?;
        let report = &self.harnesses[at].report;
        let is_whole = report.given.placements[placed..].iter().all(|placement| placement.outcome.reason().is_none());
        if let Some(memo) = self.repos.own().tip.memo().filter(|_| is_whole && news(report) == before) {
            memo.set(question, 0);
        }
        Ok(())
    }

    fn briefing_question(&self, stamp: u64, checkout: &Checkout) -> Option<u64> {
        let repo = &self.repos[self.repos.of_project(self.app, checkout)?];
        let scope = repo.projects().ok()?.find(checkout).filter(|_| !routing::is_excluded(self.app, checkout))?;
        Some(fingerprint((stamp, &repo.root, repo.tip.version_of(scope), &checkout.root)))
    }

    fn brief(&mut self, at: usize, channel: &Channel, checkout: &Checkout, is_on: bool) -> Result<()> {
        let mut given = Given::default();
        let briefing = if is_on { self.briefing_for(at, channel, checkout, &mut given)? } else { None };
        if briefing.is_none() {
            self.harnesses[at].report.given.placements.append(&mut given.placements);
        }
        if briefing.is_none()
            && self.purpose != Purpose::Uninstall
            && !self.harnesses[at].record.briefed.contains(&checkout.root)
        {
            return Ok(());
        }
        let mut is_any_left = false;
        // Tools that make a work tree copy the ignored files into it. Such a copy is kept true, and none is made.
        for tree in checkout.work_trees() {
            let copy = Checkout { root: tree, ..checkout.clone() };
            if let Some(file) = BriefingFile::find(&copy, channel, false) {
                self.fill(at, &file, briefing.as_deref())?;
                is_any_left |= file.path().exists();
            }
        }
        match BriefingFile::find(checkout, channel, briefing.is_some()) {
            Some(file) => {
                self.harnesses[at].record.briefed.insert(checkout.root.clone());
                // The file is ignored before it exists, so that no `git add` can catch it.
                if briefing.is_some() && file.packer().is_none() {
                    let listing = briefings::exclusion(checkout, channel, Some(&file))?;
                    self.apply_simply(Ok(Vec::from_iter(listing)), Some(at))?;
                }
                if let Some(prompt) = self.fill(at, &file, briefing.as_deref())? {
                    record(
                        &mut self.harnesses[at].report,
                        Prompt { checkout: Some(checkout.root.clone()), ..prompt },
                        given,
                    );
                    return Ok(());
                }
                // A block that was edited stays, and so must stay ignored.
                is_any_left |= file.path().exists();
            }
            None if briefing.is_some() => self.harnesses[at].report.note(Notice::NoBriefing(checkout.root.clone())),
            None => {}
        }
        if is_any_left && !self.preview {
            return Ok(());
        }
        let unlisting = briefings::exclusion(checkout, channel, None)?;
        if self.apply_simply(Ok(Vec::from_iter(unlisting)), Some(at))? {
            self.harnesses[at].record.briefed.remove(&checkout.root);
        }
        Ok(())
    }

    /// Writes a briefing, if it would stay behind when the code leaves. Otherwise the file is emptied of ours.
    fn fill(&mut self, at: usize, file: &BriefingFile, briefing: Option<&str>) -> Result<Option<Prompt>> {
        if let Some(briefing) = briefing {
            let obstacle = match file.packer() {
                Some(with) => Some(Notice::BriefingWouldLeave { file: file.path(), with }),
                None => {
                    self.apply_simply(Ok(Vec::from_iter(file.set_shield(true))), Some(at))?;
                    (!self.preview && !file.is_ignored()).then(|| Notice::NoBriefing(file.root().to_owned()))
                }
            };
            let report = &mut self.harnesses[at].report;
            if let Some(notice) = obstacle {
                report.note(notice);
            } else {
                let write = file.set(self.app, Some(briefing), report)?;
                let limit = Budget::new(BRIEFING_BYTES, Unit::Bytes);
                let prompt = Prompt::new(PromptKind::Briefing, &file.path(), checksum::appended_to(briefing), &[limit]);
                let prompt = Prompt { is_pending: write.is_some(), ..prompt };
                self.apply_simply(Ok(Vec::from_iter(write)), Some(at))?;
                return Ok(Some(prompt));
            }
        }
        let write = file.set(self.app, None, &mut self.harnesses[at].report)?;
        let is_all_ours = write.as_ref().map_or(!file.path().exists(), |write| write.after.is_none());
        let unshield = file.set_shield(false).filter(|_| is_all_ours);
        self.apply_simply(Ok(write.into_iter().chain(unshield).collect()), Some(at))?;
        Ok(None)
    }

    /// `None` if the project has no memory that may enter a prompt.
    fn briefing_for(
        &self,
        at: usize,
        channel: &Channel,
        checkout: &Checkout,
        given: &mut Given,
    ) -> Result<Option<String>> {
        let Some(id) = self.repos.of_project(self.app, checkout) else { return Ok(None) };
        let repo = &self.repos[id];
        let Some(scope) = repo.projects()?.find(checkout) else { return Ok(None) };
        let cx = render::Context { app: self.app, repos: &self.repos, templates: &self.templates };
        let gate = cx.gate(id);
        if !gate.is_open() || routing::is_excluded(self.app, checkout) {
            return Ok(None);
        }
        let digest = self.harnesses[at].report.given.prompts.iter().find(|prompt| prompt.kind == PromptKind::Digest);
        let briefing = Briefing::of(gate, &repo.root, &repo.tip, scope)?
            .beside(digest.map_or("", |digest| &digest.text))
            .in_checkout(&Files::of(&checkout.root));
        repo.tip.release_scope(scope);
        let file = checkout.root.join(channel.names[0]);
        briefing.for_file(cx, channel.template, self.harnesses[at].adapter(), &file, given)
    }
}

/// Those of the files in a checkout that bear on its briefing.
fn stamps_of(channel: &Channel, checkout: &Checkout) -> Option<Vec<u64>> {
    let mut files = packers::build_files(&checkout.root);
    files.extend([briefings::exclude_file(checkout), checkout.git_dir().join("logs/HEAD")]);
    files.extend([".gitignore", ".dockerignore", "package.json"].map(|name| checkout.root.join(name)));
    for tree in checkout.work_trees().iter().chain([&checkout.root]) {
        for file in channel.names.iter().map(|name| tree.join(name)) {
            files.extend([file.with_file_name(".gitignore"), file.with_file_name(".npmignore"), file]);
        }
    }
    files.iter().map(|file| stamp::of_file(file)).collect()
}

/// Adds a briefing to what a harness is given. Which of the channel's files it goes into was not known when it was rendered.
fn record(report: &mut Report, prompt: Prompt, rendered: Given) {
    report.given.projects += 1;
    if report.notices.contains(&Notice::BlockEdited(prompt.file.clone())) {
        return;
    }
    let file: Arc<Path> = prompt.file.as_path().into();
    let given = &mut report.given;
    given.placements.extend(rendered.placements.into_iter().map(|entry| Placement { file: file.clone(), ..entry }));
    given.notes.extend(rendered.notes.into_iter().map(|note| NotePlacement { file: file.clone(), ..note }));
    given.prompts.push(prompt);
}
