//! Which entries `recall` has returned, and on which day: a line each, so that adding some needs no lock.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use jiff::civil::Date;
use memrepo_memory::atomic;
use memrepo_memory::format::{EntryId, today};

const FILE: &str = "recalled";
/// Past this size the file is cut down to the latest day for each of the `KEPT` latest ids, about half as much.
const MOST_BYTES: u64 = 512 << 10;
const KEPT: usize = 10_000;

/// The last day on which each id was returned. Nothing is known of the time before the earliest.
pub fn last_days(state_dir: &Path) -> HashMap<String, Date> {
    let bytes = fs::read(state_dir.join(FILE)).unwrap_or_default();
    let parse = |line: &str| line.split_once(' ').and_then(|(id, day)| Some((id.to_owned(), day.parse().ok()?)));
    String::from_utf8_lossy(&bytes).lines().filter_map(parse).collect()
}

/// Failing to note them is harmless, and usual inside a sandbox or before an install.
pub fn note(state_dir: &Path, ids: impl Iterator<Item = EntryId>) {
    let attempt = || -> io::Result<()> {
        let mut file = fs::OpenOptions::new().append(true).create(true).open(state_dir.join(FILE))?;
        let today = today();
        file.write_all(ids.map(|id| format!("{id} {today}\n")).collect::<String>().as_bytes())?;
        if file.metadata()?.len() <= MOST_BYTES {
            return Ok(());
        }
        // Windows may refuse to replace a file that is open.
        drop(file);
        let mut days: Vec<(Date, String)> = last_days(state_dir).into_iter().map(|(id, day)| (day, id)).collect();
        days.sort_unstable();
        let kept: String =
            days[days.len().saturating_sub(KEPT)..].iter().map(|(day, id)| format!("{id} {day}\n")).collect();
        atomic::write(&state_dir.join(FILE), kept.as_bytes(), atomic::Options::default())
    };
    _ = attempt();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_record_stays_small_and_keeps_the_latest() {
        let dir = tempfile::tempdir().unwrap();
        let old: String = (0..30_000).map(|number| format!("{number:012x} 2020-01-01\n")).collect();
        fs::write(dir.path().join(FILE), old + "cut sho\n").unwrap();
        let id = EntryId::from_parts(&[1]);
        note(dir.path(), [id].into_iter());
        let days = last_days(dir.path());
        assert_eq!(days.len(), KEPT);
        assert!(days[&id.to_string()].year() > 2020);
    }
}
