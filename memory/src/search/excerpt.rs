//! Makes a real entry of a candidate by parsing only its own bytes and the headings above it.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use super::scan::{Candidate, Scan, Section, stamp};
use crate::RepoPath;
use crate::folder::{Folder, Skipped};
use crate::format::{Document, Entry, filler};

pub(super) const CHANGED: &str = "it changed during the search: search again";

/// The candidate's entry, or `None` if it turns out to be an index line.
pub(super) fn entry(
    folder: &Folder,
    path: &RepoPath,
    scan: &Scan,
    candidate: &Candidate,
) -> Result<Option<Entry>, Skipped> {
    let bytes = match folder.unsaved.get(path) {
        Some(bytes) => read(&mut Cursor::new(bytes), path, scan, candidate),
        None => {
            let (mut file, metadata) = folder.open(path)?;
            if stamp(&metadata) != scan.stamp {
                return Err(Skipped::new(path, CHANGED));
            }
            read(&mut file, path, scan, candidate)
        }
    };
    let bytes = bytes.map_err(|error| Skipped::refused(path, &error))?;
    let line = candidate.line as usize;
    let document = if path.is_markdown() { Document::excerpt(bytes, line) } else { Ok(Document::script(bytes, line)) };
    let document = Arc::new(document.map_err(|cause| Skipped::new(path, cause))?);
    let index = document.blocks().len().saturating_sub(1);
    let is_entry = document.blocks().get(index).is_some_and(|block| block.kind.is_entry());
    Ok(is_entry.then(|| Entry { path: path.clone(), document, index }))
}

/// The lead-in of the list that a candidate is an item of, if that begins within `LOOKED_BACK` bytes.
pub(super) fn lead_in(folder: &Folder, path: &RepoPath, candidate: &Candidate) -> Option<String> {
    const LOOKED_BACK: u32 = 4096;
    let range = candidate.range.start.saturating_sub(LOOKED_BACK)..candidate.range.end;
    let mut bytes = Vec::new();
    match folder.unsaved.get(path) {
        Some(unsaved) => copy(&mut Cursor::new(unsaved), &range, &mut bytes).ok()?,
        None => copy(&mut folder.open(path).ok()?.0, &range, &mut bytes).ok()?,
    }
    let first_line = if range.start == 0 { 0 } else { memchr::memchr(b'\n', &bytes)? };
    let document = Arc::new(Document::parse(&bytes[first_line..]).ok()?);
    filler::lead_in_of(&Entry::blocks_of(path, &document).last()?)
}

fn read(
    file: &mut (impl Read + Seek),
    path: &RepoPath,
    scan: &Scan,
    candidate: &Candidate,
) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let outward = std::iter::successors(Some(candidate.section), |at| Some(scan.sections[*at as usize].parent));
    let above: Vec<&Section> = outward.take_while(|at| *at > 0).map(|at| &scan.sections[at as usize]).collect();
    let (opening, headings): (Vec<&Section>, Vec<_>) = above.iter().rev().partition(|section| section.level == 0);
    opening.iter().try_for_each(|section| copy(file, &section.range, &mut bytes))?;
    if path.is_markdown() && !headings.is_empty() && !opening.iter().any(|section| section.is_title) {
        // Something stood before the first heading, which must not become the title now.
        bytes.extend(b"text\n\n");
    }
    headings.iter().try_for_each(|section| copy(file, &section.range, &mut bytes))?;
    if path.is_markdown() && bytes.is_empty() {
        // Only at the very start would a U+FEFF be taken for a byte order mark.
        bytes.push(b'\n');
    }
    copy(file, &candidate.range, &mut bytes)?;
    Ok(bytes)
}

fn copy(file: &mut (impl Read + Seek), range: &Range<u32>, bytes: &mut Vec<u8>) -> std::io::Result<()> {
    let start = bytes.len();
    bytes.resize(start + range.len(), 0);
    file.seek(SeekFrom::Start(range.start.into()))?;
    file.read_exact(&mut bytes[start..])
}
