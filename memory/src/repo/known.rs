//! What is known of a snapshot's notes without reading those that have not changed.

use std::hash::Hash;

use anyhow::Result;

use super::{Memo, Snapshot, fingerprint};
use crate::RepoPath;
use crate::format::Entry;

/// The memo keeps this many answers for each file, and some for versions that have gone.
const ANSWERS_A_FILE: usize = 5;
const SPARE_ANSWERS: usize = 2000;

impl Snapshot {
    /// None for a folder that is read without Git.
    pub fn memo(&self) -> Option<&Memo> {
        self.objects.as_ref().map(|objects| &objects.memo)
    }

    pub fn save_memo(&self) {
        if let Some(memo) = self.memo() {
            memo.save(ANSWERS_A_FILE * self.files.len() + SPARE_ANSWERS);
        }
    }

    /// The answer to a question of yes or no, which must hold all that the answer depends on.
    pub fn ask_once(&self, question: impl Hash, work_out: impl FnOnce() -> bool) -> bool {
        let key = fingerprint(question);
        if let Some(known) = self.memo().and_then(|memo| memo.get(key)) {
            return known == 1;
        }
        let answer = work_out();
        self.memo().inspect(|memo| memo.set(key, answer.into()));
        answer
    }

    /// For each note, the answer to a question that depends on its bytes alone. One that has none is asked again next time.
    pub fn ask_each(
        &self,
        question: &str,
        work_out: impl Fn(&RepoPath) -> Result<Option<u32>>,
    ) -> Result<Vec<(&RepoPath, u32)>> {
        let question = fingerprint(question);
        let mut answers = Vec::new();
        for (path, content) in self.files.iter().filter(|(path, content)| path.is_markdown() && content.is_readable()) {
            let key = question ^ content.version();
            if let Some(known) = self.memo().and_then(|memo| memo.get(key)) {
                answers.push((path, known));
            } else if let Some(answer) = work_out(path)? {
                self.memo().inspect(|memo| memo.set(key, answer));
                answers.push((path, answer));
            }
        }
        Ok(answers)
    }

    pub fn count_entries(&self) -> Result<usize> {
        let count = |path: &RepoPath| {
            let was_parsed = self.is_parsed(path);
            let number = self.document(path)?.map(|document| document.entries().count() as u32);
            if !was_parsed && number.is_some() {
                self.release(path);
            }
            Ok(number)
        };
        Ok(self.ask_each("entries", count)?.iter().map(|(_, number)| *number as usize).sum())
    }

    /// Every block that is one side of a dispute.
    pub fn disputed(&self) -> Result<Vec<Entry>> {
        let sides_in = |path: &RepoPath| {
            let mut near = self.blocks_near(std::iter::once(path), "disputed:")?;
            near.retain(|entry| entry.dispute().is_some());
            Ok::<_, anyhow::Error>(near)
        };
        let mut sides = Vec::new();
        for (path, number) in self.ask_each("disputes", |path| Ok(Some(sides_in(path)?.len() as u32)))? {
            if number > 0 {
                sides.extend(sides_in(path)?);
            }
        }
        Ok(sides)
    }
}
