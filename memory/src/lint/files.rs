//! Checks on whole files: their names, their size and their bytes.

use std::collections::HashMap;

use anyhow::Result;
use memchr::memmem;
use unicode_normalization::UnicodeNormalization;

use super::{Finding, Rule, line_at};
use crate::folder::Skipped;
use crate::format::{Block, Document, Kind, Unreadable};
use crate::repo::Snapshot;
use crate::screen::{if_harmless, secrets};
use crate::{RepoPath, limits};

/// Harnesses that load a `MEMORY.md` by themselves read about this much of it.
const MEMORY_LINES: usize = 200;
const MEMORY_BYTES: usize = 25_000;

pub(super) fn check(snapshot: &Snapshot) -> Result<Vec<Finding>> {
    let mut findings = case_collisions(snapshot);
    for path in snapshot.paths() {
        if let Some(fault) = path.fault_on_windows() {
            let message = format!("Windows cannot check it out, since {fault}");
            findings.push(Finding::new(
                path,
                1,
                Rule::UnportableName,
                message,
                format!("rename it to {}", path.portable()),
            ));
        }
        if let Some(document) = snapshot.document(path)? {
            findings.extend(in_text(path, document.bytes(), document.blocks()));
            findings.extend(damage(path, &document));
            findings.extend(overlong(path, &document));
        } else if snapshot.size(path)? <= limits::FILE_BYTES {
            let bytes = snapshot.read(path)?.unwrap_or_default();
            match Unreadable::check(&bytes) {
                Ok(()) => findings.extend(in_text(path, &bytes, &[])),
                Err(cause @ Unreadable::Utf16) => findings.push(Skipped::new(path, cause).into()),
                Err(_) => {}
            }
        }
    }
    for (path, cause) in snapshot.unreadable() {
        let line = if let Unreadable::EntryTooLarge { line } | Unreadable::TooDeep { line } = cause { line } else { 1 };
        findings.push(Finding { line, ..Skipped::new(path, cause).into() });
    }
    Ok(findings)
}

fn in_text(path: &RepoPath, bytes: &[u8], blocks: &[Block]) -> Vec<Finding> {
    let conflict = |line| {
        Finding::new(
            path,
            line,
            Rule::ConflictMarker,
            "a merge left its markers here",
            "keep what is true, and delete the markers",
        )
    };
    let leaks = secrets(&String::from_utf8_lossy(bytes)).into_iter().map(|secret| {
        let hint = format!("revoke it, and note only where it is kept. {}", if_harmless(path, secret.line));
        Finding::new(path, secret.line, Rule::Secret, format!("this line holds a secret ({})", secret.kind), hint)
    });
    conflicts(bytes, blocks).into_iter().map(conflict).chain(leaks).collect()
}

/// The line of each conflict. In a block of code, markers are an example.
pub(super) fn conflicts(bytes: &[u8], blocks: &[Block]) -> Vec<usize> {
    let is_marker = |at: &usize| {
        let holder = blocks.get(blocks.partition_point(|block| block.range.end <= *at));
        matches!(bytes[..*at], [] | [.., b'\n' | b'\r'] | [0xef, 0xbb, 0xbf])
            && bytes.get(at + 7).is_none_or(u8::is_ascii_whitespace)
            && holder.is_none_or(|block| block.kind != Kind::Code)
    };
    let mut markers: Vec<usize> = [b"<<<<<<<", b">>>>>>>"]
        .into_iter()
        .flat_map(|mark| memmem::find_iter(bytes, mark))
        .filter(is_marker)
        .collect();
    markers.sort_unstable();
    let (mut lines, mut line, mut counted, mut is_open) = (Vec::new(), 1, 0, false);
    for at in markers {
        (line, counted) = (line_at(line, &bytes[counted..], at - counted), at);
        lines.extend((bytes[at] == b'<' || !is_open).then_some(line));
        is_open = bytes[at] == b'<';
    }
    lines
}

fn damage(path: &RepoPath, document: &Document) -> Option<Finding> {
    let line = line_at(1, document.bytes(), str::from_utf8(document.bytes()).err()?.valid_up_to());
    let message = "the file has bytes that are not UTF-8, which read as `?`";
    Some(Finding::new(path, line, Rule::Unreadable, message, "retype them, or save the file as UTF-8"))
}

fn overlong(path: &RepoPath, document: &Document) -> Option<Finding> {
    let bytes = Some(document.bytes().trim_ascii_end()).filter(|_| *path == path.scope().memory_file())?;
    let (lines, fitting) = (line_at(1, bytes, bytes.len()), line_at(1, bytes, bytes.len().min(MEMORY_BYTES)));
    (lines > MEMORY_LINES || bytes.len() > MEMORY_BYTES).then(|| {
        let size = bytes.len();
        let message = format!(
            "it has {lines} lines and {size} bytes, where {MEMORY_LINES} and {MEMORY_BYTES} are the most that is loaded"
        );
        let hint = "move what is not needed in every conversation to linked notes";
        Finding::new(path, fitting.min(MEMORY_LINES + 1), Rule::OverlongMemory, message, hint)
    })
}

/// Files and folders that macOS and Windows would take for one and the same.
fn case_collisions(snapshot: &Snapshot) -> Vec<Finding> {
    let (mut seen, mut findings) = (HashMap::new(), Vec::new());
    for path in snapshot.paths() {
        for name in path.folders().chain([path.as_str()]) {
            let spellings: &mut Vec<&str> = seen.entry(name.nfc().collect::<String>().to_lowercase()).or_default();
            if spellings.last() == Some(&name) {
                continue;
            }
            spellings.push(name);
            if let [first, _, ..] = spellings[..] {
                let message = format!("{name} and {first} differ only in case or in how accents are encoded");
                findings.push(Finding::new(
                    path,
                    1,
                    Rule::CaseCollision,
                    message,
                    "rename one, or macOS and Windows will keep only one",
                ));
                break;
            }
        }
    }
    findings
}
