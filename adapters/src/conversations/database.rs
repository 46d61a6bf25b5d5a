//! Reading a harness's SQLite database without changing it or its folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, Row};

use super::Transcript;

/// The file that has the newest rows while the harness runs.
pub fn log_of(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

/// Hands over each row of a query. One that `take` fails on is counted.
pub fn rows(
    file: &Path,
    query: &str,
    out: &mut Transcript,
    mut take: impl FnMut(&Row, &mut Transcript) -> Result<()>,
) -> Result<()> {
    // With no log, even a reader would create one, which a sandbox forbids.
    let mode = if log_of(file).exists() { "mode=ro" } else { "immutable=1" };
    let uri = format!("file:{}?{mode}", percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    let database = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    database.pragma_update(None, "temp_store", "memory")?;
    let mut statement = database.prepare(query)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        if take(row, out).is_err() {
            out.skipped += 1;
        }
    }
    Ok(())
}
