//! Answers that cost a read or a parse, kept inside `.git` from one command to the next. Losing them costs only time.
//!
//! A question is a hash of all that its answer depends on, so no answer goes stale. The file holds no memory.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use foldhash::{HashMap, HashMapExt};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::atomic;

/// Another release may answer otherwise.
const RELEASE: &str = env!("CARGO_PKG_VERSION");
const RECORD_BYTES: usize = 12;

/// A hash of anything, which is the same in every run.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub struct Memo {
    file: PathBuf,
    answers: OnceCell<RefCell<HashMap<u64, Answer>>>,
    has_news: Cell<bool>,
}

struct Answer {
    value: u32,
    is_used: bool,
}

impl Memo {
    pub(super) fn at(file: PathBuf) -> Self {
        Self { file, answers: OnceCell::new(), has_news: Cell::new(false) }
    }

    pub fn get(&self, question: u64) -> Option<u32> {
        let mut answers = self.answers().borrow_mut();
        let answer = answers.get_mut(&question)?;
        answer.is_used = true;
        Some(answer.value)
    }

    pub fn set(&self, question: u64, value: u32) {
        let old = self.answers().borrow_mut().insert(question, Answer { value, is_used: true });
        if old.is_none_or(|old| old.value != value) {
            self.has_news.set(true);
        }
    }

    fn answers(&self) -> &RefCell<HashMap<u64, Answer>> {
        self.answers.get_or_init(|| RefCell::new(self.read().unwrap_or_default()))
    }

    fn read(&self) -> Option<HashMap<u64, Answer>> {
        let bytes = std::fs::read(&self.file).ok()?;
        let (sum, records) = bytes.split_first_chunk()?;
        if *sum != checksum(records) {
            return None;
        }
        let mut answers = HashMap::with_capacity(records.len() / RECORD_BYTES);
        for record in records.chunks_exact(RECORD_BYTES) {
            let (question, value) = record.split_first_chunk()?;
            let value = u32::from_le_bytes(value.try_into().ok()?);
            answers.insert(u64::from_le_bytes(*question), Answer { value, is_used: false });
        }
        Some(answers)
    }

    /// Past `most` answers, only those that this command has used are kept. Failing to save is harmless.
    pub(super) fn save(&self, most: usize) {
        if !self.has_news.replace(false) {
            return;
        }
        let answers = self.answers().borrow();
        let mut records = Vec::with_capacity(answers.len() * RECORD_BYTES);
        for (question, answer) in answers.iter().filter(|(_, answer)| answer.is_used || answers.len() <= most) {
            records.extend(question.to_le_bytes());
            records.extend(answer.value.to_le_bytes());
        }
        _ = atomic::write(&self.file, &[&checksum(&records)[..], &records].concat(), atomic::Options::default());
    }
}

fn checksum(records: &[u8]) -> [u8; 8] {
    fingerprint((RELEASE, xxh3_64(records))).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_outlive_the_command_unless_the_file_is_damaged_or_too_full() {
        let dir = tempfile::tempdir().unwrap();
        let open = || Memo::at(dir.path().join("memo"));
        let first = open();
        first.set(1, 10);
        first.set(2, 20);
        first.save(2);
        let second = open();
        assert_eq!((second.get(1), second.get(3)), (Some(10), None));
        second.set(3, 30);
        second.save(2);
        assert_eq!([1, 2, 3].map(|question| open().get(question)), [Some(10), None, Some(30)]);

        let mut bytes = std::fs::read(dir.path().join("memo")).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(dir.path().join("memo"), bytes).unwrap();
        assert_eq!([1, 3].map(|question| open().get(question)), [None, None]);
    }
}
