//! The exchange with a remote: fetch, merge by entry, push. Nothing here forces a push, or rewrites what was pushed.
//!
//! Every step leaves a state that the next run can start from, so there is nothing to recover after a kill.
//! The repo's lock is taken for the local steps only, so that agents can save while the network is slow.

mod address;
mod apart;
mod clone;
mod complete;
mod outgoing;
mod parked;
mod public;
mod remake;
mod rewritten;
mod standing;
mod withhold;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use git2::Oid;

pub use crate::repo::git::{Attendance, git, git_offline};
pub use address::Address;
pub use rewritten::Replacement;
pub use withhold::Unwanted;

use crate::RepoPath;
use crate::history::{Action, Message};
use crate::repo::Repo;
use crate::repo::git::Finished;
use parked::Parked;
use standing::INCOMING;

/// Each rejection means that somebody else's push went through, so this many is a very busy remote.
const ATTEMPTS: u32 = 30;
/// Pushes that may fail with the remote unchanged, as one does while another holds the branch's lock.
const FRUITLESS_ATTEMPTS: u32 = 4;

/// Races that are lost before a machine pushes to a branch of its own.
const RACES: u32 = 2;

pub struct Remote {
    pub address: Address,
    pub attendance: Attendance,
    /// The folders of repos whose history must not come in through this remote.
    pub apart_from: Vec<PathBuf>,
    /// The user has said that it is private although that cannot be checked from here.
    pub skips_public_check: bool,
    /// If it has lost commits, they are united with what it has and pushed again. Otherwise that stops the exchange.
    pub refills: bool,
    /// Commits may wait on a branch of their own. For a team's repo that would be a way round a protected branch.
    pub parks: bool,
}

/// What the remote has, once that has been fetched.
struct Found {
    branch: String,
    tip: Oid,
    parked: Vec<Parked>,
}

/// What an exchange has done so far. It holds even if a later step failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Exchanged {
    /// In commits.
    pub received: usize,
    pub pushed: usize,
    pub disputes: usize,
    /// The remote no longer held what it once had.
    pub history_replaced: bool,
    /// What was pushed waits on a branch of its own.
    pub parked: bool,
    /// How many such branches could not be merged.
    pub stranded: usize,
}

/// The error for a remote that was to be fetched, and has no branch.
#[derive(Debug)]
pub struct EmptyRemote(String);

impl fmt::Display for EmptyRemote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{0} is empty, so there is no memory to fetch: to fill it, run `memrepo remote set {1}` and `memrepo sync` where your memory is",
            self.0,
            crate::shell::word(&self.0)
        )
    }
}

impl std::error::Error for EmptyRemote {}

impl Remote {
    /// Merges what the remote has, and pushes what it lacks. The repo's `origin` is this remote.
    ///
    /// `may_push` is asked after each merge, and may change the commits that are not pushed yet.
    /// `before_first_push` is called if nothing was ever exchanged with it.
    pub fn sync(
        &self,
        repo: &Repo,
        done: &mut Exchanged,
        may_push: impl Fn() -> Result<bool>,
        before_first_push: impl FnOnce(),
    ) -> Result<()> {
        let mut announce = repo.last_sync().is_none().then_some(before_first_push);
        let (mut failure, mut fruitless): (Option<(Option<Oid>, anyhow::Error)>, u32) = (None, 0);
        let mut merged = Vec::new();
        for attempt in 0..ATTEMPTS {
            let mut found = self.take_in(repo, |tip| {
                self.require_nothing_lost(repo, Some(tip), repo.synced())?;
                if let Some(head) = repo.head()?.filter(|head| !repo.contains(*head, tip)) {
                    // Taking a secret out of the history would take this merge out too, and make its facts look new.
                    outgoing::require_no_secrets(repo, Some(tip), head)?;
                }
                self.integrate(repo, tip, repo.synced(), done)
            })?;
            if found.is_none() {
                self.require_nothing_lost(repo, None, repo.synced())?;
                repo.forget_synced();
            }
            // In a crowd, merging everybody else's at each attempt would only make each longer.
            if let Some(found) = found.as_mut().filter(|_| self.parks && attempt == 0) {
                merged = self.merge_parked(repo, std::mem::take(&mut found.parked), found.tip, done)?;
            }
            if !may_push()? {
                return Ok(());
            }
            let (head, tip) =
                (repo.head()?.context("the repo has no commit yet")?, found.as_ref().map(|found| found.tip));
            if tip == Some(head) {
                self.remove_parked(repo, &merged);
                return self.finish(repo);
            }
            if let Some((_, error)) = failure.take().filter(|(seen, _)| *seen == tip) {
                fruitless += 1;
                if fruitless == FRUITLESS_ATTEMPTS
                    || !["lock", "update ref"].iter().any(|sign| error.to_string().contains(sign))
                {
                    return Err(error);
                }
            }
            if attempt == 0 {
                if !repo.tip()?.exists(&RepoPath::root()) {
                    bail!(
                        "{} has no MEMORY.md, so nothing was pushed: put it back and run `memrepo commit`",
                        repo.root().display()
                    );
                }
                self.require_private(repo)?;
            }
            outgoing::require_no_secrets(repo, tip, head)?;
            outgoing::require_filtered(repo, tip, head)?;
            announce.take().into_iter().for_each(|announce| announce());
            let branch = found.map(|found| found.branch).or_else(|| self.unborn_branch(repo));
            let branch = branch.unwrap_or_else(|| "main".into());
            let parking = tip.filter(|_| self.parks && attempt >= RACES).map(|tip| Parked::name(tip, head));
            let before = repo.synced();
            let finished = self.push(repo, [format!("{head}:refs/heads/{}", parking.as_ref().unwrap_or(&branch))])?;
            if finished.succeeded() {
                done.pushed += repo.count(tip, head)?;
                done.parked = parking.is_some();
                if done.parked {
                    self.with_origin_locked(repo, || repo.mark_parked(head))?;
                    return self.finish(repo);
                }
                self.remove_parked(repo, &merged);
                return self.with_origin_locked(repo, || {
                    // Another command may have pushed more since.
                    if !repo.synced().is_some_and(|known| repo.contains(known, head) && Some(known) != before) {
                        repo.mark_synced(&branch, head)?;
                    }
                    repo.mark_time()
                });
            }
            let error = self.failed("push to", &finished);
            if finished.status.is_none() {
                return Err(error);
            }
            failure = Some((tip, error));
            std::thread::sleep(Duration::from_millis(fastrand::u64(..25 << attempt.min(6))));
        }
        bail!("others pushed to {} first, {ATTEMPTS} times running: run `memrepo sync` again", self.address)
    }

    fn push(&self, repo: &Repo, refspecs: impl IntoIterator<Item = String>) -> Result<Finished> {
        let mut push = self.git(repo.root());
        push.args(["push", "--progress", "--no-follow-tags", "--recurse-submodules=no", "--", self.address.url()]);
        self.run(push.args(refspecs))
    }

    /// The same without the push.
    pub fn pull(&self, repo: &Repo, done: &mut Exchanged) -> Result<()> {
        self.take_in(repo, |tip| self.integrate(repo, tip, repo.synced(), done))?;
        self.finish(repo)
    }

    /// `pull` for a repo that is only read. It has nothing to give back to a rewritten remote, so it goes along.
    pub fn follow(&self, repo: &Repo, done: &mut Exchanged) -> Result<()> {
        self.take_in(repo, |tip| self.go_along(repo, tip, done))?;
        self.finish(repo)
    }

    fn go_along(&self, repo: &Repo, tip: Oid, done: &mut Exchanged) -> Result<()> {
        let (known, head) = (repo.synced(), repo.head()?);
        match known.zip(head).filter(|(known, head)| !repo.contains(tip, *known) && !repo.contains(tip, *head)) {
            None => self.integrate(repo, tip, known, done)?,
            Some((known, head)) if repo.contains(known, head) => {
                self.require_acceptable(repo, Some(head), tip, false)?;
                let received = repo.count(Some(head), tip)?;
                repo.advance(Some(head), tip)?;
                done.received += received;
                done.history_replaced = true;
            }
            Some(_) => bail!(
                "the history of {} was rewritten, and the read-only copy at {} has commits of its own, so it still holds what was erased there: \
                 to clone it again, run `memrepo repo remove NAME`, move that folder away, and repeat your `memrepo repo add`",
                self.address,
                repo.root().display()
            ),
        }
        Ok(())
    }

    /// Merges the remote's memory into a repo, this once, whatever its `origin` is.
    pub fn merge_once(&self, repo: &Repo, done: &mut Exchanged) -> Result<()> {
        let is_origin = repo.origin_at(self.address.url()).is_some();
        repo.require_whole()?;
        let Found { tip, .. } = self.fetch(repo)?.ok_or_else(|| self.is_empty())?;
        let is_the_same = |known: &Oid| is_origin || repo.git().merge_base(tip, *known).is_ok();
        repo.locked(|| self.integrate(repo, tip, repo.synced().filter(is_the_same), done))
    }

    /// Fetches, has `merge` bring the tip in under the lock, and returns what was found. `None` is an empty remote.
    fn take_in(&self, repo: &Repo, mut merge: impl FnMut(Oid) -> Result<()>) -> Result<Option<Found>> {
        for _ in 0..ATTEMPTS {
            let known = repo.synced();
            let Some(found) = self.fetch(repo)? else { return Ok(None) };
            let tip = found.tip;
            let is_taken = self.with_origin_locked(repo, || {
                // Another command has seen a later tip meanwhile, beside which ours would look like a rewind.
                if repo.synced().is_some_and(|now| Some(now) != known && !repo.contains(tip, now)) {
                    return Ok(false);
                }
                merge(tip)?;
                repo.mark_synced(&found.branch, tip).map(|()| true)
            })?;
            if is_taken {
                return Ok(Some(found));
            }
        }
        bail!(
            "other commands exchanged with {} first, {ATTEMPTS} times running: run `memrepo sync` again",
            self.address
        )
    }

    fn finish(&self, repo: &Repo) -> Result<()> {
        self.with_origin_locked(repo, || repo.mark_time())
    }

    /// Takes a local step, unless the user has dropped this remote while we waited for it.
    fn with_origin_locked<T>(&self, repo: &Repo, step: impl FnOnce() -> Result<T>) -> Result<T> {
        repo.locked(|| {
            if repo.origin_at(self.address.url()).is_none() {
                bail!(
                    "{} is no longer the remote of {}: run `memrepo sync` again",
                    self.address,
                    repo.root().display()
                );
            }
            step()
        })
    }

    fn fetch(&self, repo: &Repo) -> Result<Option<Found>> {
        // Read first, since what another command parks meanwhile is not in our listing.
        let waiting = repo.waiting();
        let found = self.fetch_branch(repo)?;
        if repo.origin_at(self.address.url()).is_some() {
            repo.recognise_former(found.as_ref().map(|found| found.tip))?;
        }
        let Some(ours) = waiting else { return Ok(found) };
        if found.as_ref().is_some_and(|found| found.parked.iter().any(|parked| parked.tip == ours)) {
            return Ok(found);
        }
        // A listing is not made in an instant, so its tip may be from before our branch was merged and removed.
        let found = self.fetch_branch(repo)?;
        repo.stop_waiting(ours, found.as_ref().map(|found| found.tip))?;
        Ok(found)
    }

    /// Asks where the remote's default branch is, and fetches it only if that is news.
    fn fetch_branch(&self, repo: &Repo) -> Result<Option<Found>> {
        let mut list = self.git(repo.root());
        let listing =
            self.ask(list.args(["ls-remote", "--symref", "--", self.address.url(), "HEAD", "refs/heads/*"]), "reach")?;
        let (mut default, mut branches) = (None, Vec::new());
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            match (value.strip_prefix("ref: refs/heads/"), name.strip_prefix("refs/heads/")) {
                (Some(branch), _) if name == "HEAD" => default = Some(branch.to_owned()),
                (None, Some(_)) if value.len() == 64 => return Err(self.uses_sha256()),
                (None, Some(branch)) => branches.extend(value.parse::<Oid>().ok().map(|tip| (branch.to_owned(), tip))),
                _ => {}
            }
        }
        let parked = branches.iter().filter_map(|(branch, tip)| Parked::of(branch, *tip)).collect();
        branches.retain(|(branch, tip)| Parked::of(branch, *tip).is_none());
        let Some((branch, tip)) = choose_branch(&branches, default.or_else(|| repo.upstream())).cloned() else {
            return Ok(None);
        };
        if repo.synced() == Some(tip) || repo.head()?.is_some_and(|head| repo.contains(head, tip)) {
            return Ok(Some(Found { branch, tip, parked }));
        }
        repo.clear_lock_of(INCOMING);
        self.fetch_into(repo, &format!("+refs/heads/{branch}:{INCOMING}"))?;
        // Another command's fetch may have been the slower one, and have put an older tip there.
        let incoming = repo.git().refname_to_id(INCOMING)?;
        Ok(Some(Found { branch, tip: if repo.contains(tip, incoming) { tip } else { incoming }, parked }))
    }

    fn fetch_into(&self, repo: &Repo, refspec: &str) -> Result<()> {
        let mut fetch = self.git(repo.root());
        fetch.args(["fetch", "--progress", "--no-tags", "--no-prune", "--no-auto-gc", "--no-recurse-submodules"]);
        fetch.args(["--", self.address.url(), refspec]);
        for _ in 1..FRUITLESS_ATTEMPTS {
            match self.ask(&mut fetch, "fetch from") {
                // Another command, or the Git of one that was killed, has made the same fetch just now.
                Err(error) if error.to_string().contains("cannot lock ref") => {}
                fetched => return fetched.map(drop),
            }
        }
        self.ask(&mut fetch, "fetch from").map(drop)
    }

    /// Brings `tip` into the history of the branch. `known` is where the remote was when it was last merged.
    fn integrate(&self, repo: &Repo, tip: Oid, known: Option<Oid>, done: &mut Exchanged) -> Result<()> {
        self.require_nothing_lost(repo, Some(tip), known)?;
        let was_replaced = repo.holds_lost(Some(tip), known)?;
        let head = repo.head()?;
        if head.is_some_and(|head| repo.contains(head, tip)) {
            done.history_replaced |= was_replaced && head != Some(tip);
            return Ok(());
        }
        self.require_acceptable(repo, head, tip, known.is_none())?;
        let received = repo.count(head, tip)?;
        match head.filter(|head| !repo.contains(tip, *head)) {
            None => repo.advance(head, tip)?,
            Some(head) => {
                let (mut merged, disputes) = repo.merged(head, tip, was_replaced)?;
                merged.ensure_root()?;
                repo.commit_merge(&mut merged, &Message::new(Action::Merge, "Merge the remote's memory"), tip)?;
                done.disputes += disputes;
                done.history_replaced |= was_replaced;
            }
        }
        done.received += received;
        Ok(())
    }

    fn require_acceptable(&self, repo: &Repo, head: Option<Oid>, tip: Oid, is_new_to_us: bool) -> Result<()> {
        self.require_memory(repo, tip, is_new_to_us)?;
        self.require_apart(repo, head, tip)?;
        self.require_plain_names(repo, head, tip)?;
        self.require_filters_kept(repo, head, tip)?;
        repo.require_clean("")
    }

    /// Without its rule, an encrypted note would be read as it is stored, and what is added to it pushed in clear.
    fn require_filters_kept(&self, repo: &Repo, head: Option<Oid>, tip: Oid) -> Result<()> {
        let base = repo.snapshot(head.and_then(|head| repo.git().merge_base(head, tip).ok()))?;
        if !base.has_filters() {
            return Ok(());
        }
        let theirs = repo.snapshot(Some(tip))?;
        for path in base.paths().filter(|path| path.is_markdown()) {
            if let (Some(was), Some(now)) = (base.blob(path), theirs.blob(path))
                && was.id == now.id
                && was.is_concealed()
                && now.filter.is_none()
                && repo.objects.read(path, was)? != repo.objects.raw(now)?
            {
                bail!(
                    "{path} is still encrypted on {}, but has lost its rule in .gitattributes, so nothing was taken from there: \
                     revert the commit that dropped the rule and push, then run `memrepo sync`",
                    self.address
                );
            }
        }
        Ok(())
    }

    fn require_memory(&self, repo: &Repo, tip: Oid, is_new_to_us: bool) -> Result<()> {
        let (files, remote) = (repo.snapshot(Some(tip))?, &self.address);
        match files.build_file() {
            Some(name) if is_new_to_us => {
                bail!(
                    "{remote} is a code project (it has a {name}), so nothing was taken from it: give the address of your memory repo"
                )
            }
            _ if files.exists(&RepoPath::root()) => Ok(()),
            _ if is_new_to_us => bail!(
                "{remote} is no memory repo (it has no MEMORY.md), so nothing was taken from it: check the address. A new remote must be empty, without even a README"
            ),
            _ => bail!(
                "{remote} no longer has a MEMORY.md, so nothing was taken from it: revert the commit that removed it there, then run `memrepo sync`"
            ),
        }
    }

    /// A file that we cannot name would be left out of the merge, and the next push would delete it.
    fn require_plain_names(&self, repo: &Repo, head: Option<Oid>, tip: Oid) -> Result<()> {
        for file in repo.snapshot(Some(tip))?.unnamed {
            let base = head.and_then(|head| repo.git().merge_base(head, tip).ok());
            if !repo.snapshot(base)?.unnamed.contains(&file) {
                bail!(
                    "{} holds {:?}, whose name is not UTF-8 or not allowed, so nothing was taken from it: rename that file with Git and push",
                    self.address,
                    file.0
                );
            }
        }
        Ok(())
    }

    fn git(&self, dir: &Path) -> Command {
        let mut command = git(dir);
        self.address.sign_in(&mut command);
        command
    }

    fn run(&self, command: &mut Command) -> Result<Finished> {
        crate::repo::git::run(command, self.attendance, &self.address.hidden())
    }

    /// What a command printed, or why it could not `verb` the remote.
    fn ask(&self, command: &mut Command, verb: &str) -> Result<String> {
        let finished = self.run(command)?;
        if finished.succeeded() { Ok(finished.stdout) } else { Err(self.failed(verb, &finished)) }
    }

    fn failed(&self, verb: &str, finished: &Finished) -> anyhow::Error {
        let said = finished.complaint.trim_end_matches('.');
        let says = |words: &[&str]| words.iter().any(|words| said.contains(words));
        let advice = match self.attendance {
            Attendance::Unattended(patience) if finished.status.is_none() => {
                return anyhow!(
                    "cannot {verb} {}: timed out after {} s with no progress. The server is stalled or Git is waiting for a password: \
                     run this in a terminal, or allow more seconds with MEMREPO_TIMEOUT",
                    self.address,
                    patience.as_secs_f32()
                );
            }
            _ if says(&[
                "could not read Username",
                "could not read Password",
                "Authentication failed",
                "Permission denied (",
                "Host key",
            ]) =>
            {
                "Set up a Git credential helper or an SSH key for it, and try `git ls-remote` on it in a terminal"
            }
            // An empty remote lists no id by which to tell.
            _ if says(&["support this repository's hash algorithm"]) => return self.uses_sha256(),
            _ if says(&["rejected", "denied", "403"]) => "Check that you may push to that branch",
            _ => "Check the address and the connection, then try again",
        };
        anyhow!("cannot {verb} {}: Git says \"{said}\". {advice}", self.address)
    }

    fn is_empty(&self) -> anyhow::Error {
        EmptyRemote(self.address.to_string()).into()
    }

    fn uses_sha256(&self) -> anyhow::Error {
        anyhow!(
            "{} uses SHA-256, which memrepo cannot read: use a repository made with `git init --object-format=sha1`",
            self.address
        )
    }
}

/// The default branch if it exists, and else the one that every machine would pick.
fn choose_branch(branches: &[(String, Oid)], default: Option<String>) -> Option<&(String, Oid)> {
    let mut names = default.as_deref().into_iter().chain(["main", "master"]);
    names.find_map(|name| branches.iter().find(|(branch, _)| branch == name)).or(branches.iter().min())
}
