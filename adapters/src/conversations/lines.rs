//! Reading JSON Lines files, of which about one byte in a hundred is talk.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use memchr::memmem::Finder;
use serde_json::Value;

use super::Transcript;

/// A message with a few pasted images fits. A longer record is passed over without being held.
const RECORD_BYTES: u64 = 16 << 20;

/// Which records are worth parsing. Each word is a whole JSON string with its quotes, so no text can pass for it.
pub struct Sieve {
    pub any_of: &'static [&'static str],
    pub none_of: &'static [&'static str],
}

impl Sieve {
    /// Hands over each record that passes. The harness may be writing the last one just now.
    pub fn read(&self, file: &Path, out: &mut Transcript, mut take: impl FnMut(&Value, &mut Transcript)) -> Result<()> {
        let mut source: Box<dyn Read> = Box::new(memrepo_memory::atomic::open(file)?);
        if file.extension().is_some_and(|ending| ending == "zst") {
            source = Box::new(ruzstd::decoding::StreamingDecoder::new(source)?);
        }
        let mut reader = BufReader::with_capacity(128 << 10, source);
        let [wanted, unwanted] =
            [self.any_of, self.none_of].map(|words| words.iter().map(Finder::new).collect::<Vec<_>>());
        let mut sift = |line: &[u8]| {
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            let has = |words: &[Finder]| words.iter().any(|word| word.find(line).is_some());
            if !line.ends_with(b"}") {
                out.skipped += usize::from(!line.is_empty());
            } else if !has(&unwanted) && has(&wanted) {
                match serde_json::from_str(&String::from_utf8_lossy(line)) {
                    Ok(record) => take(&record, out),
                    Err(_) => out.skipped += 1,
                }
            }
        };
        let mut long_line = Vec::new();
        loop {
            let buffer = reader.fill_buf()?;
            if let Some(end) = memchr::memchr(b'\n', buffer) {
                sift(&buffer[..end]);
                reader.consume(end + 1);
                continue;
            }
            long_line.clear();
            if (&mut reader).take(RECORD_BYTES).read_until(b'\n', &mut long_line)? == 0 {
                return Ok(());
            }
            if !long_line.ends_with(b"\n") {
                reader.skip_until(b'\n')?;
            }
            sift(&long_line);
        }
    }
}
