//! What stops nothing, but the user would not expect of this clone: notes that are locked or stay here, and unsigned commits.

use std::fs;

use anyhow::Result;

use super::{Repo, Snapshot};
use crate::atomic;
use crate::format::hash;

const TOLD: &str = "told";
/// How many ignored notes are named one by one.
const NAMED: usize = 5;

impl Repo {
    /// Each as a sentence with its fix.
    pub fn notices(&self, tip: &Snapshot) -> Result<Vec<String>> {
        let root = self.root.display();
        let seen = self.last_seen.borrow().clone();
        let seen = seen.map_or_else(|| self.work_tree(), Ok)?;
        let mut notices = Vec::new();
        if let Some((path, obstacle)) = tip.sealed().next() {
            notices.push(format!("in {root}, some notes reach no harness, such as {path}: {obstacle}"));
        }
        for path in seen.ignored.iter().take(NAMED) {
            notices.push(format!(
                "Git ignores {path}, so it stays on this machine and reaches no prompt: to share it, run `git add --force -- {}` in {root}, then `memrepo commit`",
                crate::shell::word(path)
            ));
        }
        if seen.ignored.len() > NAMED {
            let more = seen.ignored.len() - NAMED;
            notices.push(format!(
                "Git ignores {more} more of the notes in {root}: `git status --ignored` there lists them"
            ));
        }
        for path in &seen.copies {
            notices.push(format!(
                "{path} looks like a file-sync tool's copy, and is passed over: delete it or, to keep it as a note, run `git add -- {}` in {root}, then `memrepo commit`",
                crate::shell::word(path)
            ));
        }
        if let Some(cause) = self.why_unsigned() {
            notices.push(format!(
                "`commit.gpgsign` is on, but the last commit is not signed, since Git said \"{cause}\": make `git commit` work in {root}, or run `git config commit.gpgsign false` there"
            ));
        }
        Ok(notices)
    }

    /// Those of `notices` that the last call did not have.
    pub fn untold(&self, mut notices: Vec<String>) -> Vec<String> {
        let file = self.private_path(TOLD);
        let key = |notice: &String| format!("{:016x}\n", hash(notice.as_bytes()));
        let told = fs::read_to_string(&file).unwrap_or_default();
        let now: String = notices.iter().map(key).collect();
        if now != told {
            _ = atomic::write(&file, now.as_bytes(), atomic::Options::default());
        }
        notices.retain(|notice| !told.contains(&key(notice)));
        notices
    }
}
