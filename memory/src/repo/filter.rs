//! The user's clean and smudge filters, such as git-crypt and Git LFS. libgit2 skips them, so Git runs them for us.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use git2::Oid;

use super::objects::Objects;
use super::settings::Settings;
use crate::format::Unreadable;
use crate::repo::git::git;
use crate::{RepoPath, screen};

/// What the attribute `filter=NAME` stands for in this clone.
#[derive(Debug, PartialEq, Eq)]
pub struct Filter {
    pub name: String,
    cleans: bool,
    smudges: bool,
}

impl Filter {
    pub(super) fn new(name: &str, settings: Option<&Settings>) -> Self {
        let has = |key: &str| settings.is_some_and(|settings| settings.get(&format!("filter.{name}.{key}")).is_some());
        Self { name: name.to_owned(), cleans: has("clean") || has("process"), smudges: has("smudge") || has("process") }
    }

    /// Why its files can be neither read nor written here, if it is not set up.
    /// Git would then store them as they are, which is how a locked git-crypt clone comes to push clear text.
    pub fn obstacle(&self) -> Option<Unreadable> {
        if self.cleans || self.smudges {
            None
        } else if self.name == "lfs" {
            Some(Unreadable::LfsPointer)
        } else if self.name.starts_with("git-crypt") {
            Some(Unreadable::Encrypted)
        } else {
            Some(Unreadable::Filtered)
        }
    }

    /// Whether it may be there to keep text from the remote. Only of LFS is it known that it is not.
    pub fn conceals(&self) -> bool {
        self.name != "lfs"
    }
}

impl Objects {
    /// Stores `bytes` as `git add` would.
    pub fn clean(&self, path: &RepoPath, filter: &Filter, bytes: &[u8]) -> Result<Oid> {
        self.hash(path, filter, bytes, &["-w"])
    }

    /// The id that `clean` would give.
    pub fn cleaned_id(&self, path: &RepoPath, filter: &Filter, bytes: &[u8]) -> Result<Oid> {
        self.hash(path, filter, bytes, &[])
    }

    fn hash(&self, path: &RepoPath, filter: &Filter, bytes: &[u8], flags: &[&str]) -> Result<Oid> {
        let (mut command, _attributes) = self.git_with(path, filter, filter.cleans)?;
        command.args(["hash-object", "--stdin", &format!("--path={path}")]).args(flags);
        let printed = self.run(command, bytes, path, filter)?;
        Ok(String::from_utf8_lossy(&printed).trim().parse()?)
    }

    /// The bytes that `git checkout` would write.
    pub(super) fn smudge(&self, path: &RepoPath, filter: &Filter, blob: Oid) -> Result<Vec<u8>> {
        let (mut command, _attributes) = self.git_with(path, filter, filter.smudges)?;
        command.args(["cat-file", "--filters", &format!("--path={path}"), &blob.to_string()]);
        self.run(command, &[], path, filter)
    }

    /// A Git that applies `filter` to `path`, with a folder that must outlast it.
    fn git_with(
        &self,
        path: &RepoPath,
        filter: &Filter,
        has_command: bool,
    ) -> Result<(Command, Option<tempfile::TempDir>)> {
        let mut command = git(&self.root);
        command.env("GIT_TERMINAL_PROMPT", "0");
        if has_command {
            // Git passes the text on unchanged when a filter fails that is not required.
            command.args(["-c", &format!("filter.{}.required=true", filter.name)]);
        }
        if self.filter_in_work_tree(path)? == Some(filter) {
            return Ok((command, None));
        }
        // Git goes by the work tree's attributes, and these bytes belong to a commit with others.
        let stand_in = tempfile::tempdir()?;
        std::fs::write(stand_in.path().join(".gitattributes"), format!("* filter={}\n", filter.name))?;
        command.current_dir(stand_in.path()).env("GIT_DIR", self.git.path()).env("GIT_WORK_TREE", stand_in.path());
        Ok((command, Some(stand_in)))
    }

    fn run(&self, mut command: Command, input: &[u8], path: &RepoPath, filter: &Filter) -> Result<Vec<u8>> {
        if let Some(obstacle) = filter.obstacle() {
            bail!("cannot use {}: {obstacle}", path.to_path(&self.root).display());
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot run `git`, which a filter needs: put it on PATH")?;
        if let Some(mut pipe) = child.stdin.take() {
            // If Git has stopped reading, its exit status says why.
            _ = pipe.write_all(input);
        }
        let output = child.wait_with_output()?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            bail!(
                "Git's filter `{0}` failed on {path}, saying \"{1}\": in {2}, check that the commands in `git config --get-regexp {3}` work",
                filter.name,
                screen::printable(said.lines().next().unwrap_or_default()),
                self.root.display(),
                crate::shell::word(&format!("filter.{}", filter.name))
            );
        }
        Ok(output.stdout)
    }
}
